@id(4) override STEPS: i32 = 1;

struct Light {
    color: vec3f,
    kind: i32,
}

struct Frame {
    taps: array<vec4f, 3>,
    normals: mat3x3f,
    wide: mat3x4f,
    lights: array<Light, 2>,
    match_: u32,
    frame: u32,
    offset: vec2i,
    bits: u32,
}
@group(1) @binding(0) var<uniform> given: Frame;

@group(0) @binding(0) var Source: texture_2d<f32>;
@group(0) @binding(1) var Last: texture_2d<f32>;
@group(0) @binding(2) var Signed: texture_storage_2d<rgba8snorm, write>;
@group(0) @binding(3) var Volume: texture_storage_3d<rgba16float, write>;

struct Weights {
    weights: vec4f,
}
@group(0) @binding(4) var<storage, read> weights: Weights;

struct Earlier {
    earlier: vec4f,
}
@group(0) @binding(5) var<storage, read> earlier: Earlier;

struct Counts {
    counts: array<atomic<u32>, 8>,
}
@group(0) @binding(6) var<storage, read_write> counts: Counts;

struct Sums {
    sums: vec4f,
}
@group(0) @binding(7) var<storage, read_write> sums: Sums;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) gl_GlobalInvocationID: vec3u) {
    let at = vec2i(gl_GlobalInvocationID.xy);
    if any(at >= vec2i(textureDimensions(Signed))) {
        return;
    }
    var color = textureLoad(Source, at, 0).rgb - 0.5 * textureLoad(Last, at, 0).rgb;
    color = given.normals * color * given.taps[at.x % 3].x + transpose(mat3x2f(given.wide[0].xy, given.wide[1].xy, given.wide[2].xy)) * vec2f(0.01, 0.1);
    color += given.lights[at.y % 2].color * 0.1 * f32(given.lights[at.y % 2].kind);
    // Some texels keep their clear value.
    if at.x % 4 != 0 {
        textureStore(Signed, at, vec4f(color * 0.3, f32(STEPS) / 8.0));
    }
    if all(at < vec2i(6, 5)) {
        textureStore(Volume, vec3i(at, at.x % 4), vec4f(color, 1.0));
    }
    _ = atomicAdd(&counts.counts[at.x % 8], given.frame + u32(given.match_ != 0u) + (given.bits >> 24u));
    if all(at == vec2i(0)) {
        sums.sums = 0.5 * earlier.earlier + weights.weights + vec4f(vec2f(given.offset), 0, 0);
    }
}
