//! Which differences pass: those that something undefined, a race in upstream or rounding accounts for.

use shaderport_oracle::{Outcome, Verdict};

use crate::project::{Project, fails, judged, passes};
use crate::traces::{edited, figure, first, picture, workgroups};

fn verdict(project: &Project, edits: &[(&str, &str)]) -> Verdict {
    judged(&edited(project, edits))
}

#[test]
fn a_negative_remainder_excuses_either_sign_and_nothing_between() {
    let project =
        picture("int x = int(gl_FragCoord.x) - 12;\nColor = vec4(float(x % 5), uv, 1.0);");
    passes(&project.verdict());
    passes(&verdict(&project, &[("x % 5", "(x % 5 + 5) % 5")]));
    let between = verdict(&project, &[("x % 5", "max(x % 5, 0)")]);
    assert!(
        first(fails(&between, "upstream"))
            .port
            .source
            .contains("max("),
        "{between}"
    );
}

#[test]
fn a_load_outside_excuses_only_what_depends_on_it() {
    let project = picture(
        "ivec2 at = ivec2(gl_FragCoord.xy) - ivec2(2, 0);
        float tap = texelFetch(Image, at, 0).r;
        Color = vec4(tap, tap > 0.3 ? 1.0 : 0.9, uv);",
    );
    let clamped = ("Image, at,", "Image, max(at, vec2i(0)),");
    let right = verdict(&project, &[clamped]);
    passes(&right);
    assert!(figure(&right, "undefined") > 0.0, "{right}");
    // No texel gives 9, and only those that are read outside get it.
    let wrong = (
        "select(0.9, 1.0,",
        "select(1.0, 9.0, at.x < 0) * select(0.9, 1.0,",
    );
    fails(&verdict(&project, &[clamped, wrong]), "upstream");
}

#[test]
fn stores_of_halves_and_of_fragments_are_replayed() {
    let shader = "#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
        #extension GL_EXT_shader_16bit_storage : require
        layout(local_size_x = 64) in;
        layout(std430, binding = 0) buffer Dst { float16_t dst[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            dst[i] = float16_t(float(i) * (i == 77u ? 0.75 : 0.5));
        }";
    let manifest = "verify.frames = 1\ntarget.features = ['f16']\nbuffer.Dst = { bytes = '2 * 256', clear = true }\n\
        [[pass]]\nname = 'p'\ncompute = 'p.comp'\ndispatch = '256'\nwrite.Dst = 'Dst'";
    let halves = Project::new(manifest, &[("p.comp", shader)]);
    let shader = "layout(location = 0) out vec4 Color; layout(std430, binding = 0) buffer Dst { float dst[]; };
        void main() {
            Color = gl_FragCoord;
            if (gl_FragCoord.y < 1.0 && gl_FragCoord.x < 64.0) dst[uint(gl_FragCoord.x)] = 0.75 * gl_FragCoord.x;
        }";
    let manifest = "verify.frames = 1\ntexture.out = {}\nbuffer.Dst = { bytes = '4 * 64', clear = true }\n\
        [[pass]]\nname = 'p'\nfragment = 'p.frag'\nwrite = { Color = 'out', Dst = 'Dst' }";
    for project in [halves, Project::new(manifest, &[("p.frag", shader)])] {
        let verdict = verdict(&project, &[("0.75", "0.875")]);
        assert!(
            first(fails(&verdict, "upstream"))
                .port
                .source
                .contains("0.875"),
            "{verdict}"
        );
    }
}

/// Whichever order the driver takes, the port's second write is seen in some of the words.
#[test]
fn a_race_that_only_the_port_has_is_no_pass() {
    let project = workgroups("dst[i] = src[i];");
    let verdict = verdict(
        &project,
        &[(
            "= src.src[i];",
            "= src.src[i]; dst.dst[(i + 64u) % 256u] = 7.0;",
        )],
    );
    assert_eq!(verdict.outcome(), Outcome::Failed, "{verdict}");
}

/// The trials that show it are dropped, since they cannot be compared. Only the aimed search is left.
#[test]
fn the_order_of_atomics_hides_no_rare_fault() {
    let shader = "layout(local_size_x = 64) in;
        layout(std430, binding = 0) readonly buffer Src { uint src[]; };
        layout(std430, binding = 1) buffer Count { uint count; };
        layout(std430, binding = 2) buffer Dst { uint dst[]; };
        void main() {
            uint at = atomicAdd(count, 1u), value = src[gl_GlobalInvocationID.x];
            dst[at] = at + (value == 12345u ? 7u : 3u * value);
        }";
    let manifest = "verify.frames = 1\nbuffer.Src = { bytes = '4 * 64' }\n\
        buffer.Count = { bytes = '4', clear = true }\nbuffer.Dst = { bytes = '4 * 256', clear = true }\n\
        [[pass]]\nname = 'p'\ncompute = 'p.comp'\ndispatch = '64'\nread.Src = 'Src'\nwrite = { Count = 'Count', Dst = 'Dst' }";
    let project = Project::new(manifest, &[("p.comp", shader)]);
    let verdict = verdict(&project, &[("7u", "8u")]);
    let mut checks = verdict.checks.iter();
    let proof = checks.find(|check| check.kind == shaderport_oracle::CheckKind::Proof);
    let outcome = proof.map(|check| check.outcome);
    assert_eq!(outcome, Some(Outcome::Skipped), "{verdict}");
}
