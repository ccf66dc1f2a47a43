#version 450
// Lists each tile that is lit or lies beside one, and asks for a workgroup for each.

layout(local_size_x = 8, local_size_y = 8) in;

layout(std140, binding = 0) uniform Grid { ivec2 tiles; };
layout(std430, binding = 1) readonly buffer Lit { uint lit[]; };
layout(std430, binding = 2) buffer List { uint listed[]; };
layout(std430, binding = 3) buffer Work { uint workgroups[3]; };

void main() {
    ivec2 tile = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(tile, tiles))) return;
    uint isReached = 0u;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            ivec2 neighbour = clamp(tile + ivec2(x, y), ivec2(0), tiles - 1);
            isReached |= lit[neighbour.y * tiles.x + neighbour.x];
        }
    }
    if (isReached != 0u) listed[atomicAdd(workgroups[0], 1u)] = uint(tile.y << 16 | tile.x);
    if (tile == ivec2(0)) {
        workgroups[1] = 1u;
        workgroups[2] = 1u;
    }
}
