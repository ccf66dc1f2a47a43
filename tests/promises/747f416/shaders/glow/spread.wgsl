@group(0) @binding(0) var Bright: texture_2d<f32>;
@group(0) @binding(1) var Glow: texture_storage_2d<rgba16float, write>;

struct Count {
    lit: atomic<u32>,
}
@group(0) @binding(2) var<storage, read_write> count: Count;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) gl_GlobalInvocationID: vec3u) {
    let at = vec2i(gl_GlobalInvocationID.xy);
    if any(at >= vec2i(textureDimensions(Glow))) {
        return;
    }
    let sum = load_clamped(Bright, at, 0) + load_clamped(Bright, at + vec2i(1, 0), 0); // rewrite: clamped-loads
    textureStore(Glow, at, 0.5 * sum);
    if at.x == at.y {
        _ = atomicAdd(&count.lit, 1u);
    }
}

fn load_clamped(image: texture_2d<f32>, at: vec2i, level: i32) -> vec4f {
    let last = vec2i(textureDimensions(image, level)) - 1;
    return textureLoad(image, clamp(at, vec2i(0), last), level);
}
