#version 450
// One turn of the blur, on one listed tile. Three turns reach seven texels, which is less than a tile.
#include "tiles.glsl"

layout(local_size_x = TILE, local_size_y = TILE) in;

layout(binding = 1) uniform sampler2D Narrow;
layout(binding = 2, rgba16f) uniform writeonly image2D Wide;
layout(std430, binding = 3) readonly buffer List { uint listed[]; };

void main() {
    uint tile = listed[gl_WorkGroupID.x];
    ivec2 texel = TILE * ivec2(tile & 0xffffu, tile >> 16) + ivec2(gl_LocalInvocationID.xy);
    ivec2 last = imageSize(Wide) - 1;
    if (any(greaterThan(texel, last))) return;
    vec4 sum = vec4(0.0);
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            float weight = float((2 - abs(x)) * (2 - abs(y))) / 16.0;
            sum += weight * texelFetch(Narrow, clamp(texel + spacing * ivec2(x, y), ivec2(0), last), 0);
        }
    }
    imageStore(Wide, texel, sum);
}
