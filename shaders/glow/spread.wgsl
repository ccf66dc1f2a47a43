// One turn of the blur, on one listed tile. Three turns reach seven texels, which is less than a tile.

// The picture is cut into square tiles, and only those near a bright texel are worked on.
const TILE: i32 = 8;

struct Settings {
    // Radiance above this glows.
    threshold: f32,
    // How far apart this turn's taps are, in texels.
    spacing: i32,
}
@group(0) @binding(0) var<uniform> settings: Settings;

@group(0) @binding(1) var Narrow: texture_2d<f32>;
@group(0) @binding(2) var Wide: texture_storage_2d<rgba16float, write>;

struct List {
    listed: array<u32>,
}
@group(0) @binding(3) var<storage, read> list: List;

@compute @workgroup_size(TILE, TILE)
fn main(
    @builtin(workgroup_id) gl_WorkGroupID: vec3u,
    @builtin(local_invocation_id) gl_LocalInvocationID: vec3u,
) {
    let tile = list.listed[gl_WorkGroupID.x];
    let texel = TILE * vec2i(i32(tile & 0xffffu), i32(tile >> 16u)) + vec2i(gl_LocalInvocationID.xy);
    let last = vec2i(textureDimensions(Wide)) - 1;
    if any(texel > last) {
        return;
    }
    var sum = vec4f(0.0);
    for (var y = -1; y <= 1; y++) {
        for (var x = -1; x <= 1; x++) {
            let weight = f32((2 - abs(x)) * (2 - abs(y))) / 16.0;
            sum += weight * textureLoad(Narrow, clamp(texel + settings.spacing * vec2i(x, y), vec2i(0), last), 0);
        }
    }
    textureStore(Wide, texel, sum);
}
