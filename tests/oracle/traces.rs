//! The replay on the CPU: that it computes what a GPU does, and what it makes of differences.

use shaderport_oracle::{Check, Divergence, Job, Outcome, Recording, Verdict};

use crate::project::{Project, fails, judged, passes, replaced};

const PICTURE: &str = "verify.frames = 2\ninput.Image = { filter = 'linear' }\ntexture.out = { format = 'rgba16float' }\n\
    [[pass]]\nname = 'p'\nfragment = 'p.frag'\nwrite.Color = 'out'";

const BUFFERS: &str = "verify.frames = 1\nbuffer.Src.bytes = '4 * 256'\nbuffer.Dst = { bytes = '4 * 4096', clear = true }\n\
    [[pass]]\nname = 'p'\ncompute = 'p.comp'\ndispatch = '256'\nread.Src = 'Src'\nwrite.Dst = 'Dst'";

/// `body` starts on line 4 of `p.frag`.
pub fn picture(body: &str) -> Project {
    let shader = format!(
        "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 Color; uniform sampler2D Image;\nvoid main() {{\n{body}\n}}"
    );
    Project::new(PICTURE, &[("p.frag", &shader)])
}

pub fn workgroups(body: &str) -> Project {
    let shader = format!(
        "layout(local_size_x = 64) in; shared float tile[64];\n\
         layout(std430, binding = 0) readonly buffer Src {{ float src[]; }};\n\
         layout(std430, binding = 1) coherent buffer Dst {{ float dst[]; }};\n\
         void main() {{ uint i = gl_GlobalInvocationID.x, l = gl_LocalInvocationIndex;\n{body}\n}}"
    );
    Project::new(BUFFERS, &[("p.comp", &shader)])
}

/// The project's port with edits in `p.wgsl`.
pub fn edited(project: &Project, edits: &[(&str, &str)]) -> Job {
    let mut wgsl = project.generate();
    for (from, to) in edits {
        wgsl.files["p.wgsl"] = replaced(&wgsl.files["p.wgsl"], from, to);
    }
    project.job_of(wgsl)
}

pub fn figure(verdict: &Verdict, name: &str) -> f64 {
    verdict
        .checks
        .iter()
        .filter_map(|check| check.figures.get(name))
        .sum()
}

#[track_caller]
pub fn first(check: &Check) -> &Divergence {
    check
        .divergences
        .first()
        .unwrap_or_else(|| panic!("no line is named:\n{check}"))
}

#[track_caller]
fn assert_replay_is_faithful(job: &Job) {
    let reference = Recording::record(job).unwrap().unwrap();
    let fidelity = reference.fidelity().unwrap();
    assert!(
        fidelity.places >= 100 && fidelity.reproduced == fidelity.places,
        "{fidelity:?}"
    );
    assert!(
        fidelity.at_once * 100 >= fidelity.places * 90,
        "{fidelity:?}"
    );
}

#[test]
fn the_replay_gives_the_gpus_values_for_arithmetic_bits_and_workgroups() {
    let project = workgroups(
        "float x = src[i], y = src[(i + 7u) % 256u] + 0.25; uint bits = floatBitsToUint(x); int n = int(bits >> 8) - 4000000;
        tile[l] = x; barrier();
        vec3 v = vec3(x, y, tile[63u - l]), w = normalize(v.zxy + 0.1);
        mat3 m = mat3(v, w, cross(v, w)) + mat3(2.0); float whole; int exponent;
        float all[16] = float[](
            determinant(inverse(m) * transpose(m)) + (v * m).y + (outerProduct(v, w) * v).z,
            dot(reflect(v, w), refract(w, normalize(v + 0.2), 0.8)) + faceforward(v, w, v).x + distance(v, w),
            mod(x - 0.7, y) + smoothstep(0.1, 0.9, x) + mix(x, y, 0.3) + step(0.5, x) + sign(x - 0.5),
            modf(y * 5.0, whole) + whole + frexp(y * 9.0, exponent) + ldexp(x, exponent) + round(x * 7.0) + trunc(-3.0 * y),
            pow(y, x) + exp(x) + log2(y) + inversesqrt(y) + degrees(x) + tanh(x) + asinh(y),
            sin(x) + cos(y) + atan(x, y) + acos(x * 0.9),
            float(bitfieldExtract(n, 3, 9) + findMSB(n) + findLSB(bits) + bitCount(bits)),
            float(bitfieldInsert(bitfieldReverse(bits), 5u, 2, 4) >> 12), float((n >> 3) / 7 ^ n & 255), float(abs(n) % 11),
            unpackUnorm4x8(packUnorm4x8(v.xyzx)).z, unpackSnorm2x16(packSnorm2x16(v.xy - 0.5)).x,
            unpackHalf2x16(packHalf2x16(v.yz)).y, v[i % 3u], m[i % 3u][l & 1u], 0.0);
        switch (i % 4u) { case 0u: all[15] += 1.0; case 1u: all[15] += 2.0; break; default: all[15] = x > 0.5 && y > 0.5 ? 4.0 : 5.0; }
        for (uint k = 0u; k < 16u; k++) { if (k == 16u - i) continue; dst[16u * i + k] = all[k]; }",
    );
    assert_replay_is_faithful(&project.job());
}

#[test]
fn the_replay_gives_the_gpus_values_for_every_kind_of_texture_and_for_derivatives() {
    let manifest = "verify.frames = 1\ninput.Flat = { filter = 'linear', levels = 'all' }\ninput.Cube.filter = 'linear'\n\
        input.Volume.filter = 'linear'\ninput.Layers = {}\ninput.Shadow.filter = 'linear'\n\
        texture.a.format = 'rgba16float'\ntexture.b.format = 'rgba16float'\n\
        [[pass]]\nname = 'p'\nfragment = 'p.frag'\nread.Flat = { texture = 'Flat', wrap = 'mirror' }\nwrite = { A = 'a', B = 'b' }";
    let shader = "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 A; layout(location = 1) out vec4 B;
        uniform sampler2D Flat; uniform samplerCube Cube; uniform sampler3D Volume; uniform sampler2DArray Layers; uniform sampler2DShadow Shadow;
        void main() {
            vec3 ray = vec3(sin(uv.x * 6.3), uv.y * 3.0 - 1.5, cos(uv.x * 6.3));
            A = vec4(textureLod(Flat, uv * 3.1 - 1.0, 1.25).r, texture(Cube, ray).g, texture(Volume, vec3(uv, uv.x * uv.y)).b, texture(Layers, vec3(uv * 0.93, uv.x * 4.1)).a);
            B = vec4(texture(Shadow, vec3(uv * 0.93, 0.5)), textureGatherOffset(Flat, uv * 0.93, ivec2(1, -2), 2).z,
                texelFetch(Flat, ivec2(uv * 9.0), 2).r + float(textureSize(Flat, 1).y), 50.0 * (dFdxFine(ray.x * uv.y) + dFdyFine(ray.y)));
            if (uv.x + uv.y > 1.7) discard;
        }";
    assert_replay_is_faithful(&Project::new(manifest, &[("p.frag", shader)]).job());
}

const HASH: &str = "float h = fract(sin(dot(uv, vec2(12.9898, 78.233))) * 43758.5453);\nColor = vec4(0.5 * h, uv, 1.0);";
/// The same sum in another order, which rounds differently.
const REORDERED: (&str, &str) = (
    "dot(in.uv, vec2f(12.9898, 78.233))",
    "(in.uv.x / 0.0769834793 + (in.uv.y * 70.0 + in.uv.y * 8.233))",
);

#[test]
fn a_hash_that_magnifies_rounding_passes_and_its_texels_are_counted_apart() {
    let verdict = judged(&edited(&picture(HASH), &[REORDERED]));
    passes(&verdict);
    assert!(
        figure(&verdict, "rounding") > 5000.0 && figure(&verdict, "outliers") == 0.0,
        "{verdict}"
    );
}

#[test]
fn a_slip_of_one_percent_is_a_fault_before_a_hash_and_after_it() {
    for slip in [("43758.5453", "44196.13"), ("0.5 * h", "0.505 * h")] {
        let verdict = judged(&edited(&picture(HASH), &[REORDERED, slip]));
        assert!(
            first(fails(&verdict, "upstream"))
                .port
                .source
                .contains(slip.1),
            "{verdict}"
        );
    }
}

#[test]
fn one_wrong_texel_among_thousands_that_differ_by_rounding_is_a_fault() {
    let wrong = (
        "0.5 * h",
        "select(0.5, 0.4, all(vec2i(in.uv * vec2f(109, 65)) == vec2i(40, 30))) * h",
    );
    let verdict = judged(&edited(&picture(HASH), &[REORDERED, wrong]));
    assert_eq!(
        first(fails(&verdict, "upstream")).texel,
        Some([40, 30]),
        "{verdict}"
    );
}

#[test]
fn a_fault_below_the_targets_tolerance_fails() {
    let project = picture("float blend = 0.08;\nColor = vec4(1.0) + blend * texture(Image, uv);");
    let verdict = judged(&edited(&project, &[("0.08", "0.0808")]));
    let divergence = first(fails(&verdict, "upstream"));
    assert!(divergence.port.source.contains("0.0808"), "{verdict}");
    assert_eq!(divergence.port.value.as_deref(), Some("0.0808"));
}

#[test]
fn two_faults_give_two_lines_with_their_callers_and_the_one_with_more_texels_first() {
    let shader = "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 Color; uniform sampler2D Image;
        float brighter(float a, float b) {
            return max(a, b);
        }
        void main() {
            vec4 c = texture(Image, uv);
            if (uv.x < 0.3) {
                Color = vec4(brighter(c.r + 2.0, c.g));
            } else {
                Color = c * uv.y;
            }
        }";
    let project = Project::new(PICTURE, &[("p.frag", shader)]);
    let verdict = judged(&edited(
        &project,
        &[("max(", "min("), ("c * in.uv.y", "c * in.uv.x")],
    ));
    let check = fails(&verdict, "upstream");
    let lines: Vec<_> = check
        .divergences
        .iter()
        .map(|found| found.upstream.line)
        .collect();
    assert_eq!(lines, [11, 4], "{verdict}");
    assert_eq!(check.divergences[1].upstream.callers[0].line, 9);
    assert!(
        check.divergences[1].port.callers[0]
            .source
            .contains("brighter(c.r")
    );
    assert!(
        verdict
            .to_string()
            .contains("the port takes `.x` where upstream takes `.y`"),
        "{verdict}"
    );
}

#[test]
fn a_plain_relation_between_the_values_is_said() {
    let project = picture(
        "float v = texelFetch(Image, ivec2(gl_FragCoord.xy) / 2 + 1, 0).r;\nfloat w = v + uv.x;\nColor = vec4(sqrt(w * w + w + 1.0));",
    );
    for (from, to, relation) in [
        ("v + in.uv.x", "(v + in.uv.x) / 2.0", "half of upstream's"),
        ("v + in.uv.x", "-(v + in.uv.x)", "upstream's negated"),
        ("v + in.uv.x", "1.0 - (v + in.uv.x)", "1 minus upstream's"),
        ("2 + 1", "2 + 2", "one texel off"),
    ] {
        let verdict = judged(&edited(&project, &[(from, to)]));
        let divergence = first(fails(&verdict, "upstream"));
        assert!(divergence.port.source.contains(to), "{verdict}");
        assert!(
            divergence
                .relation
                .as_ref()
                .is_some_and(|said| said.ends_with(relation)),
            "{verdict}"
        );
    }
}

#[test]
fn a_uniform_at_the_wrong_offset_is_named_with_its_key() {
    let shader = "layout(location = 0) out vec4 Color; layout(std140, binding = 0) uniform Params { float gain; float bias; } params;
        void main() { Color = vec4(gl_FragCoord.x * params.gain + params.bias); }";
    let manifest = "verify.frames = 1\ntexture.out.format = 'rgba16float'\nuniforms = { gain = '0.3', bias = '0.7' }\n\
        [[pass]]\nname = 'p'\nfragment = 'p.frag'\nwrite.Color = 'out'";
    let project = Project::new(manifest, &[("p.frag", shader)]);
    let mut job = edited(&project, &[("bias: f32", "@align(8) bias: f32")]);
    // The shipped layout would refuse the larger block.
    job.wgsl.layouts.clear();
    let verdict = judged(&job);
    let divergence = first(fails(&verdict, "upstream"));
    assert_eq!(
        divergence.key.as_deref(),
        Some("uniforms.bias"),
        "{verdict}"
    );
    assert!(
        verdict
            .to_string()
            .contains("at byte 4, and the port reads byte 8"),
        "{verdict}"
    );
}

#[test]
fn the_provoking_vertex_is_named() {
    let manifest = "verify.frames = 1\ntexture.out.format = 'rgba16float'\n[[pass]]\nname = 'p'\nvertex = 'p.vert'\nfragment = 'p.frag'\n\
        clip = { upstream = 'gl', host = 'webgpu' }\nattribute.position = 'clip_position.xy'\nwrite.Color = 'out'";
    let vertex = "#version 330\nin vec2 position; flat out float a;\nvoid main() { a = abs(position.y) * 0.1 + 0.53; gl_Position = vec4(position, 0, 1); }";
    let fragment =
        "#version 330\nflat in float a; out vec4 Color;\nvoid main() { Color = vec4(a); }";
    let verdict = Project::new(manifest, &[("p.vert", vertex), ("p.frag", fragment)]).verdict();
    let cause = first(fails(&verdict, "upstream")).cause.clone();
    assert!(
        cause.is_some_and(|cause| cause.contains("provoking vertex")),
        "{verdict}"
    );
}

const EXCHANGE: &str = "tile[l] = src[i];\nbarrier();\ndst[i] = tile[l ^ 1u];\nmemoryBarrierBuffer(); barrier();\nbarrier();\ndst[256u + i] = dst[i ^ 2u];";

#[test]
fn a_barrier_that_is_missing_or_of_the_wrong_kind_fails() {
    let project = workgroups(EXCHANGE);
    for (from, to, fault) in [
        (
            "workgroupBarrier();",
            "",
            "a barrier is missing: the port races on workgroup memory",
        ),
        (
            "workgroupBarrier();",
            "storageBarrier();",
            "of the wrong kind: the port races on workgroup memory",
        ),
        (
            "storageBarrier();",
            "",
            "of the wrong kind: the port races on `Dst`",
        ),
    ] {
        let verdict = judged(&edited(&project, &[(from, to)]));
        let check = fails(&verdict, "barriers");
        assert!(check.summary.contains(fault), "{verdict}");
        assert!(
            first(check).upstream.source.contains("barrier()"),
            "{verdict}"
        );
    }
}

#[test]
fn barriers_may_be_merged_as_long_as_they_order_the_same() {
    let project = workgroups(EXCHANGE);
    let mut wgsl = project.generate();
    let (first, rest) = wgsl.files["p.wgsl"]
        .split_once("storageBarrier();")
        .unwrap();
    wgsl.files["p.wgsl"] = format!(
        "{first}storageBarrier();{}",
        rest.replace("workgroupBarrier();", "")
    );
    let verdict = judged(&project.job_of(wgsl));
    passes(&verdict);
    assert!(
        verdict
            .checks
            .iter()
            .any(|check| (check.kind.name(), check.outcome) == ("barriers", Outcome::Passed))
    );
}

#[test]
fn the_replay_gives_a_neighbour_no_weight_at_a_texels_centre() {
    let manifest = PICTURE.replace(
        "filter = 'linear'",
        "filter = 'linear', value = 'mod(texel.x, 2.0)'",
    );
    let shader = "layout(location = 0) out vec4 Color; uniform sampler2D Image;
        void main() { Color = vec4(texture(Image, gl_FragCoord.xy / vec2(textureSize(Image, 0))).r == 0.0); }";
    let job = Project::new(&manifest, &[("p.frag", shader)]).job();
    let fidelity = Recording::record(&job)
        .unwrap()
        .unwrap()
        .fidelity()
        .unwrap();
    assert!(
        fidelity.places >= 100 && fidelity.misses.is_empty(),
        "{fidelity:?}"
    );
}

#[test]
fn the_replay_blends_the_three_faces_at_a_cubes_corner() {
    let manifest = PICTURE.replace(
        "filter = 'linear'",
        "filter = 'linear', size = [1, 1], value = 'layer * layer'",
    );
    let shader = "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 Color; uniform samplerCube Image;
        void main() { Color = texture(Image, vec3(0.2 + 0.7 * uv, 1.0)); }";
    assert_replay_is_faithful(&Project::new(&manifest, &[("p.frag", shader)]).job());
}

#[test]
fn rounding_in_an_integer_is_told_from_a_fault() {
    let shader = format!(
        "layout(location = 0) in vec2 uv; layout(location = 0) out uint Color;\nvoid main() {{\n{}\n}}",
        HASH.replace("vec4(0.5 * h, uv, 1.0)", "uint(500.0 * h) << 10")
    );
    let manifest = PICTURE.replace("rgba16float", "r32uint");
    let project = Project::new(&manifest, &[("p.frag", &shader)]);
    let with = |edits: &[(&str, &str)]| judged(&edited(&project, edits));
    let verdict = with(&[REORDERED]);
    passes(&verdict);
    assert!(figure(&verdict, "rounding") > 1000.0, "{verdict}");
    let verdict = with(&[REORDERED, ("500.0", "505.0")]);
    assert!(
        first(fails(&verdict, "upstream"))
            .port
            .source
            .contains("505.0"),
        "{verdict}"
    );
}

/// The first line of the verdict on each edit is the edited one.
#[track_caller]
fn assert_named(project: &Project, edits: &[(&str, &str)]) {
    for &(from, to) in edits {
        let verdict = judged(&edited(project, &[(from, to)]));
        let named = first(fails(&verdict, "upstream"));
        assert!(named.port.source.contains(to), "`{to}`: {verdict}");
    }
}

#[test]
fn a_fault_in_a_condition_is_named_there_and_not_where_it_shows() {
    let shader = "layout(location = 0) out vec4 Color; uniform sampler2D Image;
        bool isInside(ivec2 at) {
            return all(lessThan(at, ivec2(90, 50)));
        }
        void main() {
            ivec2 at = ivec2(gl_FragCoord.xy);
            float sum = 0.0;
            bool isLit = false;
            for (int x = 0; x <= 2; x++) {
                vec4 tap = texelFetch(Image, at / 2 + ivec2(x, 0), 0);
                sum += tap.g;
                isLit = isLit || (tap.r > 0.5 && length(tap.gb) < 0.9);
            }
            if (!isInside(at)) {
                sum *= 0.3;
            }
            if (!isLit) {
                sum = sqrt(sum) + 0.7;
            }
            Color = vec4(sum);
        }";
    let edits = [
        ("if !isInside(at)", "if isInside(at)"),
        ("x <= 2", "x > 2"),
        ("isLit = false", "isLit = true"),
        ("0.5 && length", "0.5 || length"),
        ("isLit || (", "isLit && ("),
    ];
    assert_named(&Project::new(PICTURE, &[("p.frag", shader)]), &edits);
}

#[test]
fn a_loop_that_runs_on_is_named() {
    let project = workgroups(
        "float sum = 0.0;\nfor (int k = 0; k < 3; k++) {\nsum += src[i] * 0.37;\n}\ndst[i] = sum;",
    );
    assert_named(&project, &[("k < 3", "k < 30000")]);
}

#[test]
fn a_fault_in_a_function_that_wgsl_lacks_is_named_inside_it() {
    let project = picture(
        "vec4 c = texture(Image, uv);\nColor = vec4(inverse(mat2(c) + mat2(9.0, 0.3, 0.7, 8.0)));",
    );
    assert_named(&project, &[("-m[0][1]", "-m[1][0]")]);
}

/// The port's logarithm rounds to either side of the threshold, and that shows only while the filter gives exactly zero.
#[test]
fn rounding_at_a_threshold_passes_though_it_shows_only_behind_an_exact_sample() {
    let manifest = PICTURE.replace(
        "filter = 'linear'",
        "filter = 'linear', format = 'rgba16float', value = '0.0'",
    );
    let shader = "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 Color; uniform sampler2D Image;
        void main() {
            float steps = floor(gl_FragCoord.x) + 100.0;
            bool isAbove = abs(steps) > steps;
            Color = vec4(uv, isAbove && texture(Image, uv) == vec4(0.0), 1.0);
        }";
    let project = Project::new(&manifest, &[("p.frag", shader)]);
    let verdict = judged(&edited(
        &project,
        &[("abs(steps)", "exp2(log2(steps * 4.0) - 2.0)")],
    ));
    passes(&verdict);
    assert!(figure(&verdict, "rounding") > 100.0, "{verdict}");
}
