//! Texture and image functions, against the GL driver.

use crate::gpu::{Format, Job, Resource, Shape, TARGET_SIZE, Texture, same, show};
use crate::{assert_no_faults, tint};

/// Filter weights have 8 bits, and a level of detail is only approximate.
const TOLERANCE: f32 = 0.02;

/// Stores each expression at each pixel. No coordinate falls on a texel boundary, where ties go either way.
fn probe_job(sampler: &str, resource: &Resource, probes: &[&str]) -> Job {
    let count = probes.len();
    let stores: String = (0..)
        .zip(probes)
        .map(|(index, probe)| format!("    results[first + {index}] = vec4({probe});\n"))
        .collect();
    let glsl = format!(
        "#version 450
layout(binding = 0) uniform {sampler} t;
layout(std430, binding = 1) buffer Results {{ vec4 results[]; }};
layout(location = 0) out vec4 color;
const ivec2 CORNERS[4] = ivec2[](ivec2(-2, 1), ivec2(3, 0), ivec2(0, -3), ivec2(1, 2));
void main() {{
    ivec2 at = ivec2(gl_FragCoord.xy);
    int first = (at.y * {TARGET_SIZE} + at.x) * {count};
    vec2 uv = gl_FragCoord.xy * vec2(0.0531, 0.0493) + vec2(0.0113, 0.0371);
    vec3 uvw = vec3(uv, 0.913 - 0.71 * uv.x);
    vec3 direction = vec3(uv * 1.1 - 0.53, at.y < 8 ? 1.0 : -1.0);
    float layer = float(at.x / 2) * 0.61 - 0.93;
    float depth = 0.2 + 0.6 * uv.y;
    float q = 1.7;
    vec2 dx = vec2(0.05, 0.0), dy = vec2(0.0, 0.02);
    int level = at.y / 6;
    // Mesa takes one level for 4 by 4 pixels, and its logarithm is exact only at a power of two.
    float between = float(at.x / 4) * 0.9 - 0.6;
    vec2 halved = gl_FragCoord.xy / 32.0 + 0.0113;
    ivec2 moving = at % 5 - 2;
    ivec2 steps[3] = ivec2[](ivec2(-1, 4), ivec2(2, 2), ivec2(-1, -3)), changed[2] = ivec2[](ivec2(0), ivec2(1));
    changed[1] = moving;
{stores}    color = vec4(1.0);
}}
"
    );
    let words = vec![0; (TARGET_SIZE * TARGET_SIZE * 4) as usize * count];
    Job::fragment(&glsl)
        .bind(0, resource.clone())
        .bind(1, Resource::Storage(words))
}

fn probe_faults(sampler: &str, resource: &Resource, probes: &[&str]) -> Vec<String> {
    let pair = match (probe_job(sampler, resource, probes).run_both(), probes) {
        (Ok(pair), _) => pair,
        (Err(fault), [probe]) => return vec![format!("{sampler}: {probe}: {fault}")],
        (Err(fault), _) => {
            let alone: Vec<_> = probes
                .iter()
                .flat_map(|probe| probe_faults(sampler, resource, &[probe]))
                .collect();
            return if alone.is_empty() { vec![fault] } else { alone };
        }
    };
    let (gl, wgpu) = (&pair.gl[0], &pair.wgpu[0]);
    let mut faults = tint::rejections(&pair.modules(sampler));
    for (index, probe) in probes.iter().enumerate() {
        let mut words = (0..gl.len()).filter(|word| word / 4 % probes.len() == index);
        assert!(
            words.clone().any(|word| gl[word] != 0),
            "{probe} is zero everywhere"
        );
        if let Some(word) = words.find(|&word| !same(gl[word], wgpu[word], TOLERANCE)) {
            let pixel = word / 4 / probes.len();
            faults.push(format!(
                "{sampler}: {probe}, pixel {pixel}: GL {}, wgpu {}",
                show(gl[word]),
                show(wgpu[word])
            ));
        }
    }
    faults
}

/// `probes` holds one expression a line.
#[track_caller]
fn check(sampler: &str, shape: Shape, format: Format, probes: &str) {
    let resource = Resource::Sampled(Texture {
        shape,
        format,
        levels: 3,
    });
    let probes: Vec<_> = probes.lines().map(str::trim).collect();
    assert_no_faults(probe_faults(sampler, &resource, &probes));
}

const FLAT_EXACT: &str = "texelFetch(t, at / 4, level)
    texelFetchOffset(t, at / 8, level, ivec2(2, 1))
    textureSize(t, level), textureQueryLevels(t), 0
    textureGather(t, uv)
    textureGather(t, uv, 2)
    textureGatherOffset(t, uv, ivec2(-3, 2), 1)
    textureGatherOffset(t, uv, moving)
    textureGatherOffset(t, uv, CORNERS[at.x % 4], 3)
    textureGatherOffset(t, uv, steps[at.y % 3], 3)
    textureGatherOffset(t, uv, steps[at.x % 3])
    textureGatherOffset(t, uv, changed[at.y % 2])
    textureGatherOffsets(t, uv, CORNERS, 1)
    textureLod(t, uv, float(level))
    textureLodOffset(t, uv, 1.0, ivec2(2, -1))
    textureProjLod(t, vec3(uv * q, q), 1.0)
    texture(t, uv * 0.2)";

#[test]
fn flat() {
    let sampled = "texture(t, uv)
        texture(t, uv, -0.6)
        textureLod(t, uv, uv.x * 2.0)
        textureGrad(t, uv, dx, dy)
        textureOffset(t, uv, ivec2(-8, 7))
        textureOffset(t, uv, ivec2(1, -2), -1.0)
        textureGradOffset(t, uv, dx, dy, ivec2(3, 1))
        textureProj(t, vec3(uv, q))
        textureProj(t, vec4(uv, 9.0, q))
        textureProj(t, vec3(uv, q), 0.5)
        textureProjOffset(t, vec4(uv, 9.0, q), ivec2(1, 2))
        textureProjLodOffset(t, vec3(uv, q), 0.5, ivec2(-1, 2))
        textureProjGrad(t, vec3(uv, q), dx, dy)
        textureProjGradOffset(t, vec4(uv, 9.0, q), dx, dy, ivec2(2, 2))
        textureLodOffset(t, uv, 1.0, ivec2(12, -9))
        textureLodOffset(t, uv, between, ivec2(12, -9))
        textureOffset(t, halved, ivec2(-11, 2), 0.4)
        at.x < 8 ? texture(t, uv) : vec4(0.5)";
    check(
        "sampler2D",
        Shape::Flat,
        Format::Rgba8,
        &format!("{sampled}\n{FLAT_EXACT}"),
    );
}

#[test]
fn offsets_from_a_table_stay_constants() {
    let wgsl = |offset: &str| {
        let glsl = format!(
            "#version 450
            layout(binding = 0) uniform sampler2D t;
            layout(location = 0) out vec4 color;
            void main() {{
                ivec2 near[2] = ivec2[](ivec2(-1, 0), ivec2(3, 2)), far[2] = ivec2[](ivec2(0), ivec2(8));
                color = textureGatherOffset(t, gl_FragCoord.xy, {offset}[int(gl_FragCoord.x)]);
            }}"
        );
        Job::fragment(&glsl).translate().unwrap().concat()
    };
    assert!(
        wgsl("near").contains("uv, vec2i(3, 2));") && !wgsl("near").contains("offset_footprint")
    );
    assert!(wgsl("far").contains("offset_footprint"));
}

#[test]
fn flat_integers() {
    let chosen = "texture(t, uv)
        texture(t, uv, -1.0)
        textureLod(t, uv, between)
        textureGrad(t, uv, dx, dy)
        textureGradOffset(t, uv, dx * 0.5, dy, ivec2(3, 1))
        textureProjOffset(t, vec3(uv, q), ivec2(1, 2))";
    check(
        "isampler2D",
        Shape::Flat,
        Format::Rgba32Int,
        &format!("{chosen}\n{FLAT_EXACT}"),
    );
    check("usampler2D", Shape::Flat, Format::Rgba32Uint, FLAT_EXACT);
}

const ARRAY_EXACT: &str = "texelFetch(t, ivec3(at / 4, at.x % 3), level)
    texelFetchOffset(t, ivec3(at / 8, 2), level, ivec2(2, 1))
    textureSize(t, level), textureQueryLevels(t)
    textureLod(t, vec3(uv, layer), 1.0)
    textureGather(t, vec3(uv, layer), 1)
    textureGatherOffset(t, vec3(uv, layer), ivec2(2, -1))
    textureGatherOffset(t, vec3(uv, layer), moving, 2)
    textureGatherOffset(t, vec3(uv, layer), steps[at.x % 3], 1)
    textureGatherOffsets(t, vec3(uv, layer), CORNERS)";

#[test]
fn array() {
    let sampled = "texture(t, vec3(uv, layer))
        texture(t, vec3(uv, layer), -0.6)
        textureGrad(t, vec3(uv, layer), dx, dy)
        textureOffset(t, vec3(uv, layer), ivec2(2, -1))
        textureLodOffset(t, vec3(uv, layer), 0.5, ivec2(2, -1))
        textureGradOffset(t, vec3(uv, layer), dx, dy, ivec2(2, -1))";
    check(
        "sampler2DArray",
        Shape::Array,
        Format::Rgba8,
        &format!("{sampled}\n{ARRAY_EXACT}"),
    );
    check(
        "usampler2DArray",
        Shape::Array,
        Format::Rgba32Uint,
        ARRAY_EXACT,
    );
}

#[test]
fn volume() {
    let exact = "texelFetch(t, ivec3(at / 4, at.x % 2), level)
        texelFetchOffset(t, ivec3(at / 8, 0), level, ivec3(2, 1, 1))
        textureSize(t, level), textureQueryLevels(t)
        textureLod(t, uvw, 1.0)";
    let sampled = "texture(t, uvw)
        texture(t, uvw, -0.6)
        textureGrad(t, uvw, vec3(dx, 0.0), vec3(dy, 0.1))
        textureOffset(t, uvw, ivec3(2, -1, 1))
        textureLodOffset(t, uvw, 0.5, ivec3(2, -1, 1))
        textureProj(t, vec4(uvw, q))
        textureProjLod(t, vec4(uvw, q), 0.5)";
    check(
        "sampler3D",
        Shape::Volume,
        Format::Rgba8,
        &format!("{sampled}\n{exact}"),
    );
    let chosen = "texture(t, uvw)\ntextureLodOffset(t, uvw, 1.0, ivec3(2, -1, 1))";
    check(
        "isampler3D",
        Shape::Volume,
        Format::Rgba32Int,
        &format!("{chosen}\n{exact}"),
    );
}

#[test]
fn cube() {
    let probes = "texture(t, direction)
        texture(t, direction.zxy, 1.6)
        textureLod(t, direction.yzx, 0.5)
        textureGrad(t, direction, vec3(dx, 0.0) * 6.0, vec3(dy, 0.0))
        textureGather(t, direction, 2)
        textureSize(t, level), textureQueryLevels(t), 0";
    check("samplerCube", Shape::Cube, Format::Rgba8, probes);
    let probes = "texture(t, vec4(direction, layer))
        textureLod(t, vec4(direction.yzx, layer), 0.5)
        textureGather(t, vec4(direction, layer), 1)
        textureSize(t, level), 0";
    check("samplerCubeArray", Shape::CubeArray, Format::Rgba8, probes);
}

#[test]
fn shadow() {
    let probes = "texture(t, vec3(uv * 0.2, depth))
        texture(t, vec3(uv, depth))
        textureLod(t, vec3(uv, depth), 0.0)
        textureLod(t, vec3(uv, depth), 1.0)
        textureLodOffset(t, vec3(uv, depth), between, ivec2(2, -1))
        texture(t, vec3(halved, depth), 0.4)
        textureGrad(t, vec3(uv, depth), vec2(0.0, 0.125), dy)
        textureOffset(t, vec3(uv * 0.2, depth), ivec2(2, 1))
        textureLodOffset(t, vec3(uv, depth), 0.0, ivec2(2, -1))
        textureProj(t, vec4(uv * 0.2, depth, q))
        textureProjOffset(t, vec4(uv * 0.2, depth, q), ivec2(1, 3))
        textureProjLod(t, vec4(uv, depth, q), 0.0)
        textureGather(t, uv, depth)
        textureGatherOffset(t, uv, depth, ivec2(-2, 1))
        textureGatherOffset(t, uv, depth, moving)
        textureGatherOffsets(t, uv, depth, CORNERS)
        textureSize(t, level), 0, 0";
    check("sampler2DShadow", Shape::Flat, Format::Depth16, probes);
    let probes = "texture(t, vec4(uv * 0.2, layer, depth))
        textureOffset(t, vec4(uv * 0.2, layer, depth), ivec2(2, 1))
        textureGrad(t, vec4(uv, layer, depth), vec2(0.0625, 0.0), dy)
        textureGather(t, vec3(uv, layer), depth)
        textureSize(t, level), 0";
    check(
        "sampler2DArrayShadow",
        Shape::Array,
        Format::Depth16,
        probes,
    );
    let probes = "texture(t, vec4(direction, depth))
        textureGather(t, direction, depth)";
    check("samplerCubeShadow", Shape::Cube, Format::Depth16, probes);
    let probes = "texture(t, vec4(direction, layer), depth)";
    check(
        "samplerCubeArrayShadow",
        Shape::CubeArray,
        Format::Depth16,
        probes,
    );
}

#[test]
fn multisampled() {
    let fill = Job::fragment(
        "#version 450
        out vec4 color;
        void main() { color = vec4(floor(gl_FragCoord.xy) / 16.0, float(gl_SampleID) / 4.0, 1.0); }",
    );
    let probes = [
        "texelFetch(t, at.yx, at.x % 4)",
        "textureSize(t), textureSamples(t), 0",
    ];
    assert_no_faults(probe_faults(
        "sampler2DMS",
        &Resource::Multisampled(fill.into()),
        &probes,
    ));
}

#[test]
fn samplers_pass_through_functions_and_compute_samples_level_zero() {
    let texture = |format| {
        Resource::Sampled(Texture {
            shape: Shape::Flat,
            format,
            levels: 3,
        })
    };
    Job::compute(
        "#version 450
        layout(local_size_x = 8) in;
        layout(binding = 0) uniform sampler2D smoothed;
        layout(binding = 1) uniform sampler2D blocky;
        layout(std430, binding = 2) buffer Results { vec4 results[]; };
        vec4 tap(vec2 uv, sampler2D source) { return texture(source, uv); }
        vec4 fetch(sampler2D source) { return texelFetch(source, textureSize(source, 1) - 1, 1); }
        vec4 both(sampler2D a, sampler2D b, vec2 uv) { return tap(uv, a) - 2.0 * tap(uv, b) + fetch(b); }
        void main() {
            uint id = gl_LocalInvocationIndex;
            vec2 uv = vec2(0.113, 0.097) * float(id + 1u);
            results[id] = both(smoothed, blocky, uv);
            results[id + 8u] = both(blocky, smoothed, uv);
        }",
    )
    .bind(0, texture(Format::Rgba8))
    .bind(1, texture(Format::Rgba32Float))
    .bind(2, Resource::Storage(vec![0; 64]))
    .assert_sides_agree(TOLERANCE);
}

fn image(shape: Shape, format: Format) -> Resource {
    Resource::Image(Texture {
        shape,
        format,
        levels: 1,
    })
}

#[test]
fn images() {
    Job::compute(
        "#version 450
        layout(local_size_x = 8, local_size_y = 4, local_size_z = 2) in;
        layout(binding = 0, rgba32f) uniform image2D onlyRead;
        layout(binding = 1, rgba32i) uniform iimage2DArray onlyWritten;
        layout(binding = 2, r32f) uniform image3D both;
        layout(binding = 3, rgba8) writeonly uniform image2D bytes;
        layout(binding = 4, r32ui) readonly uniform uimage2DArray layers;
        void main() {
            ivec3 at = ivec3(gl_GlobalInvocationID);
            vec4 texel = imageLoad(onlyRead, at.yx);
            imageStore(onlyWritten, at + ivec3(0, 0, 1), ivec4(texel) - ivec4(imageSize(onlyWritten), imageSize(onlyRead).x));
            imageStore(both, at.zxy, imageLoad(both, at.zxy).rrrr * 2.0 + vec4(imageSize(both).z) + vec4(imageLoad(layers, at)));
            if (at.z == 0) imageStore(bytes, at.xy, vec4(at.xyx, 300) / 255.0);
        }",
    )
    .bind(0, image(Shape::Flat, Format::Rgba32Float))
    .bind(1, image(Shape::Array, Format::Rgba32Int))
    .bind(2, image(Shape::Volume, Format::R32Float))
    .bind(3, image(Shape::Flat, Format::Rgba8))
    .bind(4, image(Shape::Array, Format::R32Uint))
    .assert_sides_agree(0.0);
}

/// Texture atomics are wgpu's own, so Tint is not asked.
#[test]
fn image_atomics() {
    let pair = Job::compute(
        "#version 450
        layout(local_size_x = 8, local_size_y = 4) in;
        layout(binding = 0, r32ui) uniform uimage2D counts;
        void main() {
            int x = int(gl_LocalInvocationID.x);
            uint value = gl_LocalInvocationIndex * 37u;
            imageAtomicAdd(counts, ivec2(x, 0), value);
            imageAtomicMin(counts, ivec2(x, 1), value);
            imageAtomicMax(counts, ivec2(x, 2), value);
            imageAtomicAnd(counts, ivec2(x, 3), ~value);
            imageAtomicOr(counts, ivec2(x, 4), value);
            imageAtomicXor(counts, ivec2(x, 5), value);
        }",
    )
    .bind(0, image(Shape::Flat, Format::R32Uint))
    .with_all_features()
    .run_both()
    .unwrap_or_else(|fault| panic!("{fault}"));
    assert!(pair.gl == pair.wgpu, "{}", pair.wgsl[0]);
}
