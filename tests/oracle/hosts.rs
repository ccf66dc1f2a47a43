//! What a manifest says of its host, and the checks of the frame that need no second side.

use shaderport_oracle::testing::gpu;
use shaderport_oracle::{Outcome, Verdict};

use crate::project::{MANIFEST, Project, fails, judged, passes};

const QUICK: &str = "verify = { frames = 2, trials = 12, scenes = ['still'] }";
const IMAGES: &str = "layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D In;
layout(binding = 1, rgba16f) uniform writeonly image2D Out;";

/// A compute shader that stores `value`, in which `uv` is the centre of the texel.
fn filter(uniforms: &str, value: &str) -> String {
    format!(
        "{IMAGES}\n{uniforms}\nvoid main() {{
            ivec2 at = ivec2(gl_GlobalInvocationID.xy);
            vec2 uv = (vec2(at) + 0.5) / vec2(imageSize(Out));
            if (all(lessThan(at, imageSize(Out)))) imageStore(Out, at, {value});
        }}"
    )
}

fn summary(verdict: &Verdict, kind: &str) -> String {
    fails(verdict, kind).summary.clone()
}

/// Two copies, the first into `middle`.
fn chain() -> Project {
    let manifest = format!(
        "{QUICK}\ninput.Scene = {{}}\ntexture.middle = {{}}\ntexture.end = {{ role = 'result' }}
        pass = [
            {{ name = 'a', compute = 'p.comp', read.In = 'Scene', write.Out = 'middle' }},
            {{ name = 'b', compute = 'p.comp', read.In = 'middle', write.Out = 'end' }},
        ]"
    );
    Project::new(
        &manifest,
        &[("p.comp", &filter("", "textureLod(In, uv, 0.0)"))],
    )
}

#[test]
fn a_pass_that_samples_what_none_wrote_fails_unless_the_clear_is_declared() {
    let _gpu = gpu();
    let halved = chain().edit(MANIFEST, "name = 'a',", "name = 'a', dispatch = [48, 32],");
    assert!(summary(&halved.verdict(), "frame").contains("only 48x32 of the 109x65 texels"));
    passes(
        &halved
            .edit(MANIFEST, "middle = {}", "middle = { clear-value = 0 }")
            .verdict(),
    );
}

#[test]
fn a_loop_that_needs_the_clear_hides_no_unwritten_texels() {
    let _gpu = gpu();
    let search = filter("", "vec4(search(at))").replace(
        "void main",
        "float search(ivec2 at) { float sum = 0.0; while (texelFetch(In, ivec2(100, 60), 0).x != 0.0 && sum >= 0.0) sum += 1.0; return sum + texelFetch(In, at / 4, 0).x; }\nvoid main",
    );
    let project = chain()
        .edit(MANIFEST, "trials = 12", "trials = 0")
        .edit(MANIFEST, "name = 'a',", "name = 'a', dispatch = [48, 32],")
        .edit(
            MANIFEST,
            "'b', compute = 'p.comp'",
            "'b', compute = 'search.comp'",
        );
    project.write("upstream/search.comp", &format!("#version 450\n{search}"));
    assert!(
        summary(&project.verdict(), "frame")
            .contains("the end of a loop depends on texels that no pass wrote")
    );
}

#[test]
fn an_adapter_with_too_few_lanes_judges_nothing() {
    let _gpu = gpu();
    let manifest = "verify = { frames = 1, trials = 0 }\nbuffer.Sums = { bytes = 512 }
        target = { features = ['subgroups'], min-subgroup-size = 128 }\nexpect = [{ of = 'Sums', each = 'value == 128' }]
        pass = [{ name = 'a', compute = 'p.comp', dispatch = 128, write.Sums = 'Sums' }]";
    let shader = "#extension GL_KHR_shader_subgroup_arithmetic : require
        layout(local_size_x = 128) in;\nlayout(binding = 0) buffer Sums { uint sums[]; };
        void main() { sums[gl_LocalInvocationIndex] = subgroupAdd(1u); }";
    let project = Project::new(manifest, &[("p.comp", shader)]);
    let verdict = project.verdict();
    assert_eq!(verdict.outcome(), Outcome::Skipped);
    assert!(
        verdict.to_string().contains("`min-subgroup-size` is 128"),
        "{verdict}"
    );
    let mut job = project.job();
    job.no_gpu = true;
    passes(&judged(&job));
    let odd = project.edit(MANIFEST, "size = 128", "size = 12");
    assert!(odd.refusal().contains("a power of two"));
}

#[test]
fn a_store_to_a_level_that_the_chain_lacks_is_dropped() {
    let _gpu = gpu();
    let manifest =
        "verify = { frames = 1, trials = 0 }\ntexture.chain = { size = [2, 2], levels = 'all' }
        expect = [{ of = 'chain', each = 'value.x == level + 1' }]
        pass = [{ name = 'a', compute = 'p.comp', dispatch = [2, 2], write.levels = 'chain' }]";
    let shader = "layout(local_size_x = 2, local_size_y = 2) in;\nlayout(binding = 0, rgba16f) uniform writeonly image2D levels[3];
        void main() {
            imageStore(levels[0], ivec2(gl_LocalInvocationID.xy), vec4(1));
            if (gl_LocalInvocationIndex == 0u) { imageStore(levels[1], ivec2(0), vec4(2)); imageStore(levels[2], ivec2(0), vec4(3)); }
        }";
    let verdict = Project::new(manifest, &[("p.comp", shader)]).verdict();
    assert_eq!(verdict.failures().count(), 0, "{verdict}");
    assert!(verdict.to_string().contains("passed  expect"), "{verdict}");
}

#[test]
fn an_output_that_nothing_reads_and_an_input_that_stands_in_for_it_fail() {
    let _gpu = gpu();
    let unlinked = chain()
        .edit(MANIFEST, "read.In = 'middle'", "read.In = 'r_Middle'")
        .append("input.r_Middle = {}");
    let verdict = unlinked.verdict();
    let subjects = Vec::from_iter(verdict.failures().map(|own| own.subject.as_deref()));
    assert_eq!(subjects, [Some("middle"), Some("r_Middle")], "{verdict}");
    let apart = chain().edit(MANIFEST, "read.In = 'middle'", "read.In = 'Scene'");
    passes(
        &apart
            .edit(MANIFEST, "middle = {}", "middle = { exported = true }")
            .verdict(),
    );
}

#[test]
fn a_spatial_upscaler_is_held_to_bilinear() {
    let _gpu = gpu();
    let manifest = "verify = { frames = 1, trials = 0, scenes = ['still'], ratios = [2] }
        input.In = { role = 'color', filter = 'linear' }\ntexture.end = { role = 'result', size = 'output' }
        pass = [{ name = 'a', compute = 'p.comp', write.Out = 'end' }]";
    let verdict = |value| Project::new(manifest, &[("p.comp", &filter("", value))]).verdict();
    let sharpened = "textureLod(In, uv, 0.0) * 1.4 - 0.1 * (textureLodOffset(In, uv, 0.0, ivec2(1, 0)) + textureLodOffset(In, uv, 0.0, ivec2(-1, 0))
        + textureLodOffset(In, uv, 0.0, ivec2(0, 1)) + textureLodOffset(In, uv, 0.0, ivec2(0, -1)))";
    let sharp = verdict(sharpened);
    passes(&sharp);
    let figures = &sharp.checks.last().unwrap().figures;
    assert!(figures["psnr"] > figures["psnr-with-bilinear"], "{sharp}");
    assert!(summary(&verdict("textureLod(In, uv * 2.0, 0.0)"), "truth").contains("is not scaled"));
    fails(
        &verdict("textureLod(In, uv + 0.5 / vec2(textureSize(In, 0)), 0.0)"),
        "truth",
    );
}

#[test]
fn a_history_that_needs_its_clear_fails_after_a_cut_without_it() {
    let _gpu = gpu();
    let uniforms = "layout(binding = 2) uniform sampler2D Old;\nlayout(binding = 3) uniform U { float keeps; };";
    let mean = "vec4(mix(keeps * texelFetch(Old, at, 0).rgb, texelFetch(In, at, 0).rgb, 1.0 / (texelFetch(Old, at, 0).a + 1.0)), texelFetch(Old, at, 0).a + 1.0)";
    let manifest = format!(
        "{QUICK}\ninput.In = {{ role = 'color' }}\ntexture.mean = {{ role = 'result' }}\nuniforms.keeps = '!reset'
        pass = [{{ name = 'a', compute = 'p.comp', read.Old = {{ texture = 'mean', frame = 'previous' }}, write.Out = 'mean' }}]"
    );
    let project = Project::new(&manifest, &[("p.comp", &filter(uniforms, mean))]);
    assert!(fails(&project.verdict(), "cut").figures["brightness"] < 0.25);
    passes(
        &project
            .edit(
                MANIFEST,
                "role = 'result'",
                "role = 'result', clear-on-reset = true",
            )
            .verdict(),
    );
}

/// An odd-even sort of 16 keys, which needs 16 turns.
fn sort() -> Project {
    let manifest = "verify = { frames = 1, trials = 0 }
        buffer.keys = { bytes = 64, range = [0, 1000], in-place = true }\nbuffer.other = { bytes = 64 }
        repeat.round = { passes = ['a'], times = 17, swap = [['keys', 'other']] }
        uniforms.phase = 'round % 2'\nexpect = [{ of = 'keys', sorted = true, permutes = 'keys' }]
        pass = [{ name = 'a', compute = 'p.comp', dispatch = 16, read.From = 'keys', write.To = 'other' }]";
    let shader = "layout(local_size_x = 16) in;\nlayout(binding = 0) uniform U { int phase; };
        layout(binding = 1) readonly buffer From { uint a[]; };\nlayout(binding = 2) buffer To { uint b[]; };
        void main() {
            int at = int(gl_LocalInvocationID.x), other = clamp(((at + phase) ^ 1) - phase, 0, 15);
            b[at] = at < other ? min(a[at], a[other]) : max(a[at], a[other]);
        }";
    Project::new(manifest, &[("p.comp", shader)])
}

#[test]
fn a_sort_passes_only_with_enough_turns_and_all_its_keys() {
    let _gpu = gpu();
    passes(&sort().verdict());
    let short = sort().edit(MANIFEST, "times = 17", "times = 3");
    assert!(summary(&short.verdict(), "expect").contains("it is not sorted"));
    let lossy = sort()
        .edit("upstream/p.comp", "at < other ?", "at < 16 ?")
        .edit(MANIFEST, "sorted = true, ", "");
    assert!(summary(&lossy.verdict(), "expect").contains("does not hold the words"));
}

#[test]
fn the_search_tries_a_parameters_range_and_nothing_outside_it() {
    let _gpu = gpu();
    let manifest = "verify = { frames = 1, trials = 24 }\ninput.In = {}\ntexture.end = {}
        parameter.gain = { default = 1, range = [0.5, 2] }\nparameter.on = { default = false }
        values.same = 'gain'\nuniforms.gain = 'same'
        pass = [{ name = 'a', compute = 'p.comp', when = 'on', write.Out = 'end' }]";
    let shader = filter(
        "layout(binding = 2) uniform U { float gain; };",
        "gain * texelFetch(In, at, 0)",
    );
    let project = Project::new(manifest, &[("p.comp", &shader)]);
    let with_gain = |gain: &str| {
        let mut wgsl = project.generate();
        let text = &mut wgsl.files["a.wgsl"];
        let start = text[..text.find(".gain * ").unwrap()].rfind(' ').unwrap() + 1;
        let read = text[start..].split(' ').next().unwrap().to_owned();
        *text = text.replace(&read, &gain.replace("GAIN", &read));
        judged(&project.job_of(wgsl))
    };
    passes(&with_gain("min(GAIN, 2.0)"));
    assert!(summary(&with_gain("min(GAIN, 1.9)"), "upstream").contains("`gain`"));
    let never = project
        .edit(MANIFEST, "when = 'on'", "when = 'gain > 2'")
        .verdict();
    assert_eq!(never.outcome(), Outcome::Skipped);
    assert!(
        never.to_string().contains("the pass ran in no scene"),
        "{never}"
    );
}

#[test]
fn mistakes_in_what_a_host_does_are_refused_by_name() {
    for (from, to, message) in [
        ("times = 17", "times = 257", "the limit of 256"),
        ("repeat.round", "repeat.frame", "`frame` is a built-in fact"),
        (
            "['keys', 'other']",
            "['other', 'keys']",
            "must come first in its pair",
        ),
        (
            "{ bytes = 64 }",
            "{ bytes = 128 }",
            "take each other's place",
        ),
        (
            "dispatch = 16",
            "indirect = 'other'",
            "its own `indirect` arguments",
        ),
        (
            "read.From = 'keys'",
            "read.From = { buffer = 'keys', frames-ago = 9 }",
            "the limit of 8",
        ),
        (
            "uniforms.phase",
            "values = { a = 'b', b = 1 }\nuniforms.phase",
            "must be named above it",
        ),
        (
            "uniforms.phase",
            "parameter.p = { default = 2, range = [0, 1] }\nuniforms.phase",
            "outside its `range`",
        ),
        (
            "uniforms.phase",
            "parameter.p = { default = 2 }\nuniforms.phase",
            "needs a `range`",
        ),
    ] {
        let refusal = sort().edit(MANIFEST, from, to).refusal();
        assert!(refusal.contains(message), "{refusal}");
    }
    let in_place = chain().edit(MANIFEST, "middle = {}", "middle = { in-place = 'Scene' }");
    assert!(in_place.refusal().contains("overwritten in place"));
    let converted = chain().edit(MANIFEST, "middle = {}", "middle = { host = 'compressed' }");
    let copied = converted.edit(
        MANIFEST,
        "write.Out = 'end'",
        "when = 'reset', write.Out = { texture = 'end', otherwise = 'middle' }",
    );
    assert!(copied.refusal().contains("a copy cannot convert"));
}

#[test]
fn a_trial_has_room_for_every_level_that_the_wiring_names() {
    let _gpu = gpu();
    let project = chain()
        .edit(
            MANIFEST,
            "middle = {}",
            "middle = { size = 'floor(render / 2)', levels = 'all' }",
        )
        .edit(
            MANIFEST,
            "write.Out = 'middle'",
            "write.Out = { texture = 'middle', level = 5 }",
        )
        .edit(
            MANIFEST,
            "read.In = 'middle'",
            "read.In = { texture = 'middle', level = 5 }",
        );
    assert_eq!(project.verdict().failures().count(), 0);
}
