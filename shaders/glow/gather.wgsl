// Keeps what is above the threshold, and marks each tile that has any.

// The picture is cut into square tiles, and only those near a bright texel are worked on.
const TILE: i32 = 8;

struct Settings {
    // Radiance above this glows.
    threshold: f32,
    // How far apart this turn's taps are, in texels.
    spacing: i32,
}
@group(0) @binding(0) var<uniform> settings: Settings;

@group(0) @binding(1) var Scene: texture_2d<f32>;
@group(0) @binding(2) var Bright: texture_storage_2d<rgba16float, write>;

struct Lit {
    lit: array<atomic<u32>>,
}
@group(0) @binding(3) var<storage, read_write> lit: Lit;

@compute @workgroup_size(TILE, TILE)
fn main(
    @builtin(global_invocation_id) gl_GlobalInvocationID: vec3u,
    @builtin(workgroup_id) gl_WorkGroupID: vec3u,
    @builtin(num_workgroups) gl_NumWorkGroups: vec3u,
) {
    let texel = vec2i(gl_GlobalInvocationID.xy);
    if any(texel >= vec2i(textureDimensions(Bright))) {
        return;
    }
    let excess = max(textureLoad(Scene, texel, 0).rgb - settings.threshold, vec3f(0.0));
    textureStore(Bright, texel, vec4f(excess, 0.0));
    if any(excess > vec3f(0.0)) {
        _ = atomicOr(&lit.lit[gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x], 1u);
    }
}
