// SPDX-License-Identifier: MIT OR Apache-2.0
// Tiled lighting of a flat picture. `Cull` finds the lamps that reach each tile, and `Shade` adds up only those.
// SPDX-License-Identifier: MIT OR Apache-2.0

// The side of a tile, in pixels.
const TILE = 8;

// Direct3D packs these into 32 bytes: `size` follows `reach` in the first register, and
// `lampCount` takes what `ambient` leaves of the second.
struct View {
    reach: f32,
    size_x: f32,
    size_y: f32,
    ambient: vec3f,
    lampCount: u32,
}
@group(0) @binding(0) var<uniform> view: View;

struct Lamp_stored {
    position: array<f32, 3>,
    color: array<f32, 3>,
}
// 24 bytes, with no padding. The position is in parts of the picture, and Z is the height above it.
struct Lamp {
    position: vec3f,
    color: vec3f,
}

@group(0) @binding(100) var<storage, read> Lamps: array<Lamp_stored>;

fn TileIndex(tile: vec2u) -> u32 {
    let columns = (u32(view.size_x) + u32(TILE) - 1u) / u32(TILE);
    return tile.y * columns + tile.x;
}

// From 1 under the lamp to 0 at `reach`.
fn Falloff(distance: f32, softness: f32) -> f32 {
    let left = saturate(1.0 - distance / view.reach);
    return pow(left, softness);
}

@group(0) @binding(1) var Albedo: texture_2d<f32>;
@group(0) @binding(2) var<storage, read> Masks: array<u32>;

struct FragmentOutput {
    @location(0) SV_Target: vec4f,
}

@fragment
fn main(@builtin(position) pixel: vec4f) -> FragmentOutput {
    var out: FragmentOutput;
    let at = vec2u(pixel.xy);
    var light = view.ambient;
    // Each turn takes the lowest bit off.
    for (var mask = load_Masks(TileIndex(at / u32(TILE))); mask != 0u; mask &= mask - 1u) {
        let lamp = load_Lamps(firstTrailingBit(mask));
        let toLamp = lamp.position - vec3f(pixel.xy / vec2f(view.size_x, view.size_y), 0);
        light += lamp.color * normalize(toLamp).z * Falloff(length(toLamp.xy), 2.0);
    }
    out.SV_Target = vec4f(load_or_zero(Albedo, at).xyz * light, 1);
    return out;
}

// Out of range, a load from a buffer gives zero and a store does nothing.
fn load_Masks(index: u32) -> u32 {
    if index < arrayLength(&Masks) {
        return Masks[index];
    }
    return 0u;
}

fn load_Lamps(index: u32) -> Lamp {
    if index < arrayLength(&Lamps) {
        return Lamp(vec3f(Lamps[index].position[0], Lamps[index].position[1], Lamps[index].position[2]), vec3f(Lamps[index].color[0], Lamps[index].color[1], Lamps[index].color[2]));
    }
    return Lamp();
}

fn load_or_zero(image: texture_2d<f32>, at: vec2u) -> vec4f {
    let inside = all(at < textureDimensions(image));
    return select(vec4f(), textureLoad(image, at, 0), inside);
}
