//! What ran, the search for the rest, and results that depend on the order of atomics.

use shaderport_oracle::{Coverage, Outcome, Verdict};

use crate::project::{Project, fails, judged, passes, replaced};

/// A fragment pass that starts with `c`, a texel of `In`, and writes it after `body`.
fn picture(manifest: &str, globals: &str, body: &str) -> Project {
    let manifest = format!(
        "texture.out = {{}}\n{manifest}\n[[pass]]\nname = 'p'\nfragment = 'p.frag'\nwrite.Out = 'out'"
    );
    let input = if manifest.contains("input.In") {
        ""
    } else {
        "input.In = {}\n"
    };
    let glsl = format!(
        "uniform sampler2D In; layout(location = 0) out vec4 Out; {globals}
        void main() {{ vec4 c = texelFetch(In, ivec2(gl_FragCoord.xy), 0);
        {body}
        Out = c; }}"
    );
    Project::new(&format!("{input}{manifest}"), &[("p.frag", &glsl)])
}

fn coverage(verdict: &Verdict) -> &Coverage {
    verdict
        .coverage
        .as_ref()
        .unwrap_or_else(|| panic!("{verdict}"))
}

/// The verdict on the generated port with one edit, judged as a port written by hand with no guide.
fn with_edit(project: &Project, from: &str, to: &str) -> Verdict {
    let mut wgsl = project.generate();
    wgsl.files["p.wgsl"] = replaced(&wgsl.files["p.wgsl"], from, to);
    wgsl.origins.clear();
    judged(&project.job_of(wgsl))
}

#[test]
fn what_never_ran_is_listed_at_upstreams_lines_and_gated() {
    let body = "if (gain > 5.0) {\n c.r = 0.0; }\n c.g = gain < 9.0 ? c.g : 1.0;\n if (c.a < 0.2) discard;";
    let project = |least| {
        let manifest = format!("uniforms.gain.range = [0, 1]\nverify.min-coverage = {least}");
        picture(&manifest, "uniform float gain;", body)
    };
    let verdict = project(100).verdict();
    let found = coverage(&verdict);
    let lines: Vec<_> = (found.unreached.iter())
        .map(|line| (line.file.as_str(), line.line, line.is_statement()))
        .collect();
    assert_eq!(
        lines,
        [("p.frag", 5, true), ("p.frag", 6, false)],
        "{verdict}"
    );
    assert_eq!(found.reached + 2, found.statements);
    assert!(
        verdict.to_string().contains("never ran: p.frag:5"),
        "{verdict}"
    );
    fails(&verdict, "coverage");
    passes(&project(50).verdict());
}

#[test]
fn the_search_meets_several_conditions_at_once_and_does_so_again() {
    let project = picture(
        "uniforms = { mode = {}, flags = {}, on = {}, limit = {} }",
        "uniform int mode; uniform uint flags; uniform bool on; uniform float limit; const uint FOG = 64u;",
        "if (!on && mode == 17) { if ((flags & FOG) != 0u) { if (limit > 300.0) c *= 0.75; } }",
    );
    let verdict = project.verdict();
    passes(&verdict);
    assert_eq!(coverage(&verdict).unreached, [], "{verdict}");
    assert_eq!(project.verdict().coverage, verdict.coverage);
    let wrong = with_edit(&project, "0.75", "0.5");
    assert!(
        fails(&wrong, "upstream").summary.contains("`mode` = 17"),
        "{wrong}"
    );
}

#[test]
fn a_branch_that_only_upstream_has_is_tried() {
    let project = picture(
        "uniforms.mode = {}",
        "uniform int mode;",
        "if (mode == 41) c *= 0.5;",
    );
    let verdict = with_edit(&project, "uniforms.mode == 41", "false");
    fails(&verdict, "upstream");
}

#[test]
fn a_free_bound_or_index_is_never_compared_out_of_range() {
    let verdict = picture(
        "uniforms = { taps = {}, stride = {}, weights = {} }\nverify.min-coverage = 0",
        "uniform int taps, stride; uniform float weights[5];",
        "for (int i = 0; i < taps; i++) c *= weights[i];\nfor (int i = 0; i < 4; i += stride) c += 0.1;",
    )
    .verdict();
    passes(&verdict);
    assert!(coverage(&verdict).search.set_aside >= 3, "{verdict}");
    assert_eq!(verdict.warnings, [""; 0]);
}

#[test]
fn a_target_that_shows_nothing_is_no_pass() {
    for (body, cause) in [
        ("if (c.a > -100.0) discard;", "changes no texel"),
        ("c.g = sqrt(-1.0 - c.g * c.g);", "only NaN"),
        ("c *= 3e-7;", "within the tolerance"),
    ] {
        let verdict = picture("input.In.range = [0, 1]", "", body).verdict();
        assert_eq!(verdict.outcome(), Outcome::Skipped, "{verdict}");
        assert!(verdict.to_string().contains(cause), "{verdict}");
    }
}

#[test]
fn one_value_all_over_passes_only_with_a_proof() {
    let project = picture("input.In.range = [0, 1]", "", "c = vec4(0.5);");
    passes(&project.verdict());
    let mut wgsl = project.generate();
    let unproved = "vec4f(0.5 * cos(1e-9 * gl_FragCoord.x))";
    wgsl.files["p.wgsl"] = replaced(&wgsl.files["p.wgsl"], "vec4f(0.5)", unproved);
    let verdict = judged(&project.job_of(wgsl));
    assert_eq!(verdict.outcome(), Outcome::Skipped, "{verdict}");
    assert!(
        verdict.to_string().contains("writes one value"),
        "{verdict}"
    );
}

#[test]
fn every_convention_needs_its_rewrite() {
    for convention in [
        "host.channels = 'zw'",
        "host.exposure = 'frame'",
        "host.nan = true",
    ] {
        let verdict = picture(&format!("input.In.{convention}"), "", "").verdict();
        fails(&verdict, "upstream");
    }
}

#[test]
fn a_key_that_names_no_uniform_gets_a_warning() {
    let manifest = "uniforms = { gain = 2, gian = 3, spare = 1 }";
    let verdict = picture(manifest, "uniform float gain, spare;", "c *= gain;").verdict();
    assert_eq!(
        verdict.warnings,
        ["`gian` under `uniforms` matches no uniform; did you mean `gain`?"]
    );
}

fn list(body: &str) -> Project {
    let manifest =
        "buffer.Src.bytes = '4 * 4096'\nbuffer.Dst = { bytes = '8 + 8 * 4096', clear = true }
        [[pass]]\nname = 'p'\ncompute = 'p.comp'\ndispatch = '4096'\nwrite.Dst = 'Dst'";
    let glsl = format!(
        "layout(local_size_x = 64) in; struct Item {{ uint id; float weight; }};
        layout(std430, binding = 0) readonly buffer Src {{ float src[]; }};
        layout(std430, binding = 1) buffer Dst {{ uint count; uint last; Item items[]; }};
        void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}"
    );
    Project::new(manifest, &[("p.comp", &glsl)])
}

#[test]
fn an_append_list_is_compared_as_a_set_of_records() {
    let project = list("if (src[i] > 0.5) items[atomicAdd(count, 1u)] = Item(i, src[i] * 3.0);");
    passes(&with_edit(
        &project,
        "gl_GlobalInvocationID.x",
        "4095u - gl_GlobalInvocationID.x",
    ));
    fails(&with_edit(&project, "Item(i,", "Item(i ^ 1u,"), "upstream");
}

#[test]
fn a_linked_list_in_another_order_is_not_failed() {
    let project = list("items[i] = Item(atomicExchange(last, i), src[i]);");
    let verdict = with_edit(
        &project,
        "gl_GlobalInvocationID.x",
        "4095u - gl_GlobalInvocationID.x",
    );
    assert_eq!(verdict.outcome(), Outcome::Skipped, "{verdict}");
    assert!(
        verdict.to_string().contains("order of atomics"),
        "{verdict}"
    );
}
