// Lists each tile that is lit or lies beside one, and asks for a workgroup for each.

struct Grid {
    tiles: vec2i,
}
@group(0) @binding(0) var<uniform> grid: Grid;

struct Lit {
    lit: array<u32>,
}
@group(0) @binding(1) var<storage, read> lit: Lit;

struct List {
    listed: array<u32>,
}
@group(0) @binding(2) var<storage, read_write> list: List;

struct Work {
    workgroups: array<atomic<u32>, 3>,
}
@group(0) @binding(3) var<storage, read_write> work: Work;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) gl_GlobalInvocationID: vec3u) {
    let tile = vec2i(gl_GlobalInvocationID.xy);
    if any(tile >= grid.tiles) {
        return;
    }
    var isReached = 0u;
    for (var y = -1; y <= 1; y++) {
        for (var x = -1; x <= 1; x++) {
            let neighbour = clamp(tile + vec2i(x, y), vec2i(0), grid.tiles - 1);
            isReached |= lit.lit[neighbour.y * grid.tiles.x + neighbour.x];
        }
    }
    if isReached != 0u {
        list.listed[atomicAdd(&work.workgroups[0], 1u)] = u32((tile.y << 16u) | tile.x);
    }
    if all(tile == vec2i(0)) {
        atomicStore(&work.workgroups[1], 1u);
        atomicStore(&work.workgroups[2], 1u);
    }
}
