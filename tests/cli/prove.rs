//! `prove`: one GLSL file against one WGSL file.

use crate::sandbox::{Run, Sandbox};

const BANDS: &str = "#version 450
layout(constant_id = 0) const float GAIN = 1.0;
layout(binding = 0) uniform texture2D base;
layout(binding = 1) uniform texture2D detail;
layout(binding = 2) uniform Look { float exposure; };
layout(location = 0) out vec4 color;
void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    vec4 level = texelFetch(base, at, 0) - texelFetch(detail, at, 0);
    float band = mod(exposure, 4.0);
    color = level * band * GAIN;
}
";

const BANDS_BY_HAND: &str = "@id(0) override GAIN: f32 = 1.0;
@group(0) @binding(0) var base: texture_2d<f32>;
@group(0) @binding(1) var detail: texture_2d<f32>;
@group(0) @binding(2) var<uniform> exposure: f32;
fn glsl_mod(x: f32, y: f32) -> f32 { return x - y * floor(x / y); }
@fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4f {
    let level = textureLoad(base, vec2i(p.xy), 0) - textureLoad(detail, vec2i(p.xy), 0);
    let band = glsl_mod(exposure, 4.0);
    return level * band * GAIN;
}
";

const ROTATE: &str = "#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Words { uint words[]; };
shared uint tile[4];
void main() {
    tile[gl_LocalInvocationIndex] = words[gl_GlobalInvocationID.x];
    barrier();
    words[gl_GlobalInvocationID.x] = tile[gl_LocalInvocationIndex ^ 1u];
}
";

const ROTATE_BY_HAND: &str = "@group(0) @binding(0) var<storage, read_write> words: array<u32>;
var<workgroup> tile: array<u32, 4>;
@compute @workgroup_size(4)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    tile[lane] = words[id.x];
    workgroupBarrier();
    words[id.x] = tile[lane ^ 1u];
}
";

pub fn prove(name: &str, [glsl, wgsl]: [&str; 2], edits: &[[&str; 2]], flags: &str) -> Run {
    let folder = Sandbox::new();
    folder.write(name, glsl);
    folder.write("a.wgsl", wgsl);
    edits
        .iter()
        .for_each(|[old, new]| folder.edit("a.wgsl", old, new));
    folder.run(&format!("prove {name} a.wgsl{flags}"))
}

fn bands(edits: &[[&str; 2]]) -> Run {
    prove("a.frag", [BANDS, BANDS_BY_HAND], edits, "")
}

fn rotate(edits: &[[&str; 2]]) -> Run {
    prove("a.comp", [ROTATE, ROTATE_BY_HAND], edits, "")
}

#[test]
fn a_port_by_hand_is_proved_at_its_level() {
    bands(&[])
        .exits(0)
        .says("a.wgsl: proved  the same operations on every input");
    rotate(&[]).exits(0).says("the same operations");
    bands(&[["level * band * GAIN", "level * (band * GAIN)"]])
        .exits(0)
        .says("equal but for rounding");
}

#[test]
fn a_slip_fails_with_an_input_and_both_lines() {
    let edit = [["glsl_mod(exposure, 4.0)", "exposure % 4.0"]];
    bands(&edit)
        .exits(1)
        .says("FAILED  they differ where `exposure` = -")
        .says("a.frag:10")
        .says("a.wgsl:8");
    let json = prove("a.frag", [BANDS, BANDS_BY_HAND], &edit, " --json")
        .exits(1)
        .json();
    assert_eq!(json["level"], "none");
    assert_eq!(json["divergence"]["port"]["line"], 8);
}

#[test]
fn a_slip_before_a_hash_is_not_taken_for_rounding() {
    let hashed = |text: &str| {
        text.replace(
            "level * band",
            "level * fract(sin(band * 917.3 + 4111.1) * 43758.5453)",
        )
    };
    let sides = [hashed(BANDS), hashed(BANDS_BY_HAND)];
    let sides = sides.each_ref().map(String::as_str);
    prove("a.frag", sides, &[[" + 4111.1", " - 4111.1"]], "")
        .exits(1)
        .says("a.wgsl:9");
    prove(
        "a.frag",
        sides,
        &[["band * 917.3", "(band + floor(fract(band))) * 917.3"]],
        "",
    )
    .exits(3);
}

#[test]
fn a_helper_is_not_trusted_by_its_name() {
    bands(&[["x - y * floor(x / y)", "x % y"]])
        .exits(1)
        .says("a.wgsl:5");
}

#[test]
fn a_host_binds_by_number_whatever_the_names() {
    bands(&[
        ["@binding(0) var base", "@binding(1) var base"],
        ["@binding(1) var detail", "@binding(0) var detail"],
    ])
    .exits(1)
    .says("port      a.wgsl:2")
    .says("`base` is at binding 1");
}

#[test]
fn a_port_with_numbers_of_its_own_is_paired_by_name_or_by_use_and_told_so() {
    let moved = ["@binding(0) var base", "@binding(7) var base"];
    bands(&[moved])
        .exits(0)
        .says("the port's `base` at group 0, binding 7 is upstream's `base`");
    let renamed = [
        moved,
        ["base", "t0"],
        ["base", "t0"],
        ["detail", "t1"],
        ["detail", "t1"],
    ];
    bands(&renamed)
        .exits(0)
        .says("the port's `t0` at group 0, binding 7 is upstream's `base`");
}

#[test]
fn an_override_is_not_taken_at_its_default() {
    bands(&[[" * GAIN;", ";"]]).exits(1).says("`GAIN` = ");
}

#[test]
fn a_barrier_must_order_what_upstreams_does() {
    rotate(&[["workgroupBarrier", "storageBarrier"]])
        .exits(1)
        .says("the port races");
    rotate(&[["workgroupBarrier();", ""]])
        .exits(1)
        .says("the port races");
}

#[test]
fn a_port_that_shares_the_work_out_otherwise_is_not_said_to_differ() {
    let mirrored = [
        ["words[id.x];", "words[id.x ^ 3u];"],
        ["words[id.x] =", "words[id.x ^ 3u] ="],
    ];
    let alone = |text: &str| {
        text.replace("barrier();", "")
            .replace("workgroupBarrier();", "")
            .replace(" ^ 1u]", "] + 1u")
    };
    let sides = [alone(ROTATE), alone(ROTATE_BY_HAND)];
    let sides = sides.each_ref().map(String::as_str);
    prove("a.comp", sides, &mirrored, "")
        .exits(3)
        .says("showed no difference");
    prove("a.comp", sides, &mirrored[1..], "").exits(1);
}

#[test]
fn what_is_neither_proved_nor_refuted_is_not_a_pass() {
    let same = ["tile[lane ^ 1u]", "tile[(lane | 1u) - (lane & 1u)]"];
    rotate(&[same])
        .exits(3)
        .says("not proved")
        .says("showed no difference")
        .says("a.wgsl:7");
}

#[test]
fn invalid_wgsl_is_bad_input_with_its_line() {
    bands(&[["let band", "lett band"]])
        .exits(2)
        .says("a.wgsl:8");
}

/// The bodies of a fragment shader with two textures and the input `v`, which gives `o`.
fn fragment(glsl: &str, wgsl: &str) -> Run {
    let glsl = format!(
        "#version 450
layout(binding = 0) uniform sampler2D a;
layout(binding = 1) uniform sampler2D b;
layout(location = 0) in vec4 v;
layout(location = 0) out float o;
void main() {{ {glsl} }}"
    );
    let wgsl = format!(
        "@group(0) @binding(0) var a: texture_2d<f32>;
@group(0) @binding(1) var b: texture_2d<f32>;
@group(0) @binding(2) var a_sampler: sampler;
@group(0) @binding(3) var b_sampler: sampler;
@fragment fn main(@location(0) v: vec4f) -> @location(0) f32 {{ {wgsl} }}"
    );
    prove("a.frag", [&glsl, &wgsl], &[], "")
}

/// The bodies of a compute shader with `words`, `tile`, `lane` and the uniform `n`.
fn compute(glsl: &str, wgsl: &str) -> Run {
    let glsl = format!(
        "#version 450
#extension GL_KHR_shader_subgroup_arithmetic : enable
layout(local_size_x = 4) in;
layout(binding = 0) buffer Words {{ uint words[]; }};
layout(binding = 1) uniform Count {{ uint n; }};
shared uint tile[4];
void main() {{ uint lane = gl_LocalInvocationIndex; {glsl} }}"
    );
    let wgsl = format!(
        "@group(0) @binding(0) var<storage, read_write> words: array<u32>;
@group(0) @binding(1) var<uniform> n: u32;
var<workgroup> tile: array<u32, 4>;
@compute @workgroup_size(4) fn main(@builtin(local_invocation_index) lane: u32) {{ {wgsl} }}"
    );
    prove("a.comp", [&glsl, &wgsl], &[], "")
}

#[test]
fn an_integer_in_the_bits_of_a_float_is_not_matched_to_its_neighbour() {
    let port = |id| format!("var id = {id}u; return bitcast<f32>(id);");
    fragment("o = uintBitsToFloat(1u);", &port(1)).exits(0);
    fragment("o = uintBitsToFloat(1u);", &port(3)).exits(1);
}

#[test]
fn a_divisor_that_may_be_zero_does_not_cancel_in_the_port_alone() {
    let port = "return v.x * v.y / v.y;";
    fragment("o = v.x / v.y * v.y;", port).exits(0);
    fragment("o = v.x;", port).exits(1);
    fragment("o = v.x; if (v.y != 0.0) o = v.x * v.y / v.y;", port).exits(1);
}

#[test]
fn a_texture_keeps_the_sampler_that_is_named_after_it() {
    let upstream = "o = texture(a, v.xy).x + texture(b, v.xy).x;";
    let port =
        |a, b| format!("return textureSample(a, {a}, v.xy).x + textureSample(b, {b}, v.xy).x;");
    fragment(upstream, &port("a_sampler", "b_sampler")).exits(0);
    fragment(upstream, &port("b_sampler", "a_sampler")).exits(1);
}

#[test]
fn a_derivative_does_not_move_into_a_loop() {
    fragment(
        "float x = v.x; for (;;) { if (x > 9.0) break; x += v.y; } o = dFdx(x);",
        "var x = v.x; var d = 0.0; loop { d = dpdx(x); if x > 9.0 { break; } x += v.y; } return d;",
    )
    .exits(1);
}

#[test]
fn a_subgroup_operation_rests_on_when_its_loop_ends() {
    let upstream = "uint sum, i = 0u; do { sum = subgroupAdd(1u); } while (++i < n + lane); words[lane] = sum;";
    let port = |end| {
        format!(
            "var sum = 0u; var i = 0u; loop {{ sum = subgroupAdd(1u); i++; if i >= {end} {{ break; }} }} words[lane] = sum;"
        )
    };
    compute(upstream, &port("n + lane")).exits(0);
    compute(upstream, &port("n")).exits(1);
}

#[test]
fn a_barrier_must_order_as_much_on_every_path() {
    let around = |barrier| format!("tile[lane] = n; {barrier} words[lane] = tile[lane ^ 1u];");
    let port = around("if n == 0u { workgroupBarrier(); } else { storageBarrier(); }");
    compute(&around("barrier();"), &port).exits(1);
}

#[test]
fn a_fence_is_no_barrier_where_part_of_a_workgroup_takes_it() {
    let when =
        |test, barrier| format!("if ({test}) {{ words[0] = n; {barrier}(); words[1] = n; }}");
    let pair = |test| {
        compute(
            &when(test, "memoryBarrierBuffer"),
            &when(test, "storageBarrier"),
        )
    };
    pair("n == 0u").exits(0);
    pair("lane == 0u").exits(3);
}

#[test]
fn a_sum_that_is_there_to_round_is_not_cancelled() {
    let run = fragment("o = (v.x + 12582912.0) - 12582912.0;", "return v.x;");
    run.exits(3).says("not proved");
}

#[test]
fn a_shader_with_no_output_still_shows_where_it_discards() {
    let glsl = "#version 450\nlayout(location = 0) in float alpha;\nvoid main() { if (alpha < 0.5) discard; }";
    let wgsl = "@fragment fn main(@location(0) alpha: f32) {\nif alpha < 0.5 { discard; }\n}";
    prove("a.frag", [glsl, wgsl], &[], "").exits(0);
    prove("a.frag", [glsl, wgsl], &[["0.5", "0.25"]], "")
        .exits(1)
        .says("upstream discards the fragment")
        .says("a.wgsl:2");
}

#[test]
fn a_smoothstep_that_is_turned_round_hides_no_slip() {
    let glsl = "#version 450\nlayout(location = 0) in float x; layout(location = 0) out float y;\nvoid main() { y = 2.0 * smoothstep(0.5, 0.0, x); }";
    let wgsl = "@fragment fn main(@location(0) x: f32) -> @location(0) f32 {\nlet t = saturate((x - 0.5) / -0.5);\nreturn 3.0 * (t * t * (3.0 - 2.0 * t));\n}";
    prove("a.frag", [glsl, wgsl], &[], "").exits(1);
}

#[test]
fn a_dropped_subgroup_barrier_is_not_proved() {
    let glsl = ROTATE.replace("barrier();", "subgroupBarrier();").replace(
        "450\n",
        "450\n#extension GL_KHR_shader_subgroup_basic : require\n",
    );
    let dropped = [["workgroupBarrier();", ""]];
    prove(
        "a.comp",
        [&glsl, ROTATE_BY_HAND],
        &dropped,
        " --feature subgroups",
    )
    .exits(3)
    .says("subgroup barriers");
}

#[test]
fn a_port_may_not_count_on_its_index_being_clamped() {
    let glsl = "#version 450\nlayout(binding = 0) uniform Look { vec4 tints[4]; uint pick; };\nlayout(location = 0) out vec4 color;\nvoid main() { color = tints[min(pick, 3u)]; }";
    let wgsl = "struct Look { tints: array<vec4f, 4>, pick: u32 }\n@group(0) @binding(0) var<uniform> look: Look;\n@fragment fn main() -> @location(0) vec4f { return look.tints[min(look.pick, 3u)]; }";
    let dropped = [["min(look.pick, 3u)", "look.pick"]];
    prove("a.frag", [glsl, wgsl], &[], "").exits(0);
    assert_ne!(prove("a.frag", [glsl, wgsl], &dropped, "").code, Some(0));
    let unclamped = glsl.replace("min(pick, 3u)", "pick");
    prove("a.frag", [&unclamped, wgsl], &dropped, "").exits(0);
}

#[test]
fn an_array_of_blocks_keeps_its_binding() {
    let glsl = "#version 450
layout(binding = 0) uniform Tint { vec4 tint; } tints[1];
layout(binding = 1) uniform Gain { vec4 gain; };
layout(location = 0) out vec4 o;
void main() { o = tints[0].tint - gain; }";
    let wgsl = "@group(0) @binding(0) var<uniform> tints: vec4f;
@group(0) @binding(1) var<uniform> gain: vec4f;
@fragment fn main() -> @location(0) vec4f { return tints - gain; }";
    prove("a.frag", [glsl, wgsl], &[], "").exits(0);
    let moved = [["@binding(0)", "@binding(5)"]];
    prove("a.frag", [glsl, wgsl], &moved, "").says("at group 0, binding 5");
}

const SKINNED: [&str; 2] = [
    "#version 450
layout(location = 0) in vec3 place;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec3 lit;
const float TURN = 3.14159265;
void main() {
    mat3 spin;
    spin[0] = normal.yzx;
    spin[1] = place;
    spin[2] = vec3(0.0, 0.0, 1.0);
    vec3 axis = normalize(spin * normal);
    lit = cross(axis, place) * (2.0 * TURN);
    gl_Position = vec4(place + float(gl_InstanceIndex), 1.0);
}",
    "struct In {
    @location(0) place: vec3f,
    @location(1) normal: vec3f,
}
struct Out { @builtin(position) at: vec4f, @location(0) lit: vec3f }
const TURN = 3.14159265;
@vertex fn main(in: In, @builtin(instance_index) copy: u32) -> Out {
    var spin: mat3x3f;
    spin[0] = in.normal.yzx;
    spin[1] = in.place;
    spin[2] = vec3f(0.0, 0.0, 1.0);
    let axis = normalize(spin * in.normal);
    let lit = cross(axis, in.place) * (2.0 * TURN);
    let at = vec4f(in.place + f32(i32(copy)), 1.0);
    return Out(at, lit);
}",
];

/// The port's line of each fault that is named.
fn lines(edits: &[[&str; 2]]) -> Vec<u64> {
    let json = prove("a.vert", SKINNED, edits, " --json").exits(1).json();
    let further = json["further_divergences"].as_array().into_iter().flatten();
    let all = [&json["divergence"]].into_iter().chain(further);
    let mut lines = Vec::from_iter(all.map(|it| it["port"]["line"].as_u64().unwrap()));
    lines.sort_unstable();
    lines
}

#[test]
fn a_wrong_location_or_built_in_is_named_at_its_declaration() {
    let swapped = [["(0) place", "(1) place"], ["(1) normal", "(0) normal"]];
    assert_eq!(lines(&swapped), [2]);
    assert_eq!(lines(&[["instance_index", "vertex_index"]]), [7]);
}

#[test]
fn a_slip_that_makes_no_value_of_its_own_is_named_at_its_line() {
    assert_eq!(lines(&[["spin[1] =", "spin[0] ="]]), [10]);
    assert_eq!(lines(&[["normalize(", "("]]), [12]);
}

#[test]
fn a_faint_slip_is_named_and_a_right_constant_is_not() {
    assert_eq!(lines(&[["vec3f(0.0, 0.0", "vec3f(0.0, 0.00001"]]), [11]);
    assert_eq!(lines(&[["2.0 * TURN", "2.1 * TURN"]]), [13]);
    assert_eq!(lines(&[["3.14159265", "3.14"]]), [6]);
}

#[test]
fn every_separate_fault_is_named_in_one_run() {
    let edits = [[".yzx", ".zyx"], ["in.place + ", "in.place - "]];
    assert_eq!(lines(&edits), [9, 14]);
}

#[test]
fn no_input_settles_a_built_in_output_that_only_one_side_writes() {
    let glsl = "#version 450
layout(location = 0) out vec4 o;
void main() { o = vec4(1.0); }";
    let masked_glsl = glsl.replace("o = ", "gl_SampleMask[0] = 1; o = ");
    let wgsl = "@fragment fn main() -> @location(0) vec4f { return vec4f(1.0); }";
    let masked_wgsl = "struct Out { @location(0) o: vec4f, @builtin(sample_mask) mask: u32 }
@fragment fn main() -> Out { return Out(vec4f(1.0), 1u); }";
    for sides in [[masked_glsl.as_str(), wgsl], [glsl, masked_wgsl]] {
        prove("a.frag", sides, &[], "")
            .exits(3)
            .says("settled this");
    }
}
