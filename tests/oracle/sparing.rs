//! What is kept from the GPU, and what becomes of a run that loses its device.

use shaderport_oracle::testing::verify_on_lost_device;
use shaderport_oracle::{Check, CheckKind, Outcome, Verdict};

use crate::project::{Project, judged, passes, replaced};

/// `body` starts on line 4 of `p.frag`.
fn picture(body: &str) -> Project {
    let manifest = "verify = { frames = 1, trials = 2 }\ninput.Image = {}\ntexture.out = { format = 'rgba16float' }\n\
        [[pass]]\nname = 'p'\nfragment = 'p.frag'\nwrite.Color = 'out'";
    let shader = format!(
        "layout(location = 0) out vec4 Color; uniform sampler2D Image;\n\
         void main() {{ ivec2 at = ivec2(gl_FragCoord.xy); Color = texelFetch(Image, at, 0);\n{body}\n}}"
    );
    Project::new(manifest, &[("p.frag", &shader)])
}

/// The skipped `run` check, which must be the only one.
#[track_caller]
fn stopped(verdict: &Verdict) -> &Check {
    let all = Vec::from_iter(verdict.checks.iter().map(|own| (own.kind, own.outcome)));
    assert_eq!(all, [(CheckKind::Run, Outcome::Skipped)], "{verdict}");
    &verdict.checks[0]
}

#[test]
fn a_loop_of_upstream_that_never_ends_at_one_pixel_is_named_and_not_the_loop_inside_it() {
    // Mesa ends it by itself on both sides alike, so the two would agree.
    let verdict = picture(
        "while (at == ivec2(71, 23) && Color.a < 2.0) {\nfor (int i = 0; i < at.y; i++) Color = sin(Color);\n}\n\
         for (int i = 0; i < 3 * at.x; i++) Color = Color.gbar;",
    )
    .verdict();
    let summary = &stopped(&verdict).summary;
    assert!(
        summary.contains("a loop of upstream") && summary.contains("p.frag:4  while"),
        "{summary}"
    );
}

#[test]
fn a_loop_that_data_bounds_runs_unless_the_port_has_broken_it() {
    let project = picture("for (int i = 0; i < at.x % 5; i += 1) Color *= 0.5;");
    let mut job = project.job();
    passes(&judged(&job));
    job.wgsl.files["p.wgsl"] = replaced(&job.wgsl.files["p.wgsl"], "i += 1", "i += 0");
    let verdict = judged(&job);
    let summary = &stopped(&verdict).summary;
    assert!(
        summary.contains("a loop of the port") && summary.contains("i += 0"),
        "{summary}"
    );
}

#[test]
fn an_index_past_a_private_or_a_workgroups_array_stays_inside_in_upstream() {
    let manifest = "verify = { frames = 1, trials = 0 }\nbuffer.Dst = { bytes = '4 * 64', clear = true }\n\
        [[pass]]\nname = 'p'\ncompute = 'p.comp'\ndispatch = '64'\nwrite.Dst = 'Dst'";
    let shader = "layout(local_size_x = 64) in; shared uint tile[64]; layout(std430, binding = 0) buffer Dst { uint dst[]; };
        void main() { uint l = gl_LocalInvocationIndex, own[40];
            for (uint i = 0u; i < 40u; i++) own[i] = i + l;
            tile[l] = l + 1u; barrier();
            dst[l] = 1000u * own[l] + tile[2u * l]; }";
    let verdict = Project::new(manifest, &[("p.comp", shader)]).verdict();
    passes(&verdict);
    let excused = |check: &Check| check.figures.get("undefined").is_some_and(|n| *n > 0.0);
    assert!(!verdict.checks.iter().any(excused), "{verdict}");
}

#[test]
fn a_lost_device_ends_its_run_and_spares_the_next() {
    let job = picture("Color *= 0.5;").job();
    for is_reference in [false, true] {
        let verdict = verify_on_lost_device(&job, is_reference);
        let summary = &stopped(&verdict).summary;
        assert!(summary.starts_with("the device was lost"), "{summary}");
    }
    passes(&judged(&job));
}
