// SPDX-License-Identifier: MIT OR Apache-2.0
// Tiled lighting of a flat picture. `Cull` finds the lamps that reach each tile, and `Shade` adds up only those.
// SPDX-License-Identifier: MIT OR Apache-2.0

// The side of a tile, in pixels.
const TILE = 8;
// A tile's mask has a bit for each lamp.
const MAX_LAMPS = 32u;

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

// 24 bytes, with no padding. The position is in parts of the picture, and Z is the height above it.
struct Lamp {
    position: array<f32, 3>,
    color: array<f32, 3>,
}

@group(0) @binding(100) var<storage, read> Lamps: array<Lamp>;

fn TileIndex(tile: vec2u) -> u32 {
    let columns = (u32(view.size_x) + u32(TILE) - 1u) / u32(TILE);
    return tile.y * columns + tile.x;
}

@group(0) @binding(200) var<storage, read_write> NewMasks: array<u32>;

// One invocation for each tile.
@compute @workgroup_size(8, 8, 1)
fn main(@builtin(global_invocation_id) global_invocation_id: vec3u) {
    let tile = global_invocation_id.xy;
    if any(vec2f(tile * u32(TILE)) >= vec2f(view.size_x, view.size_y)) {
        return;
    }
    let low = vec2f(tile * u32(TILE)) / vec2f(view.size_x, view.size_y);
    let high = vec2f((tile + 1u) * u32(TILE)) / vec2f(view.size_x, view.size_y);
    var mask = 0u;
    for (var i = 0u; i < min(view.lampCount, MAX_LAMPS); i++) {
        let centre = load_Lamps_position(i).xy;
        if distance(centre, clamp(centre, low, high)) < view.reach {
            mask |= 1u << i;
        }
    }
    store_NewMasks(TileIndex(tile), mask);
}

// Out of range, a load from a buffer gives zero and a store does nothing.
fn load_Lamps_position(index: u32) -> vec3f {
    if index < arrayLength(&Lamps) {
        return vec3f(Lamps[index].position[0], Lamps[index].position[1], Lamps[index].position[2]);
    }
    return vec3f();
}

fn store_NewMasks(index: u32, value: u32) {
    if index < arrayLength(&NewMasks) {
        NewMasks[index] = value;
    }
}
