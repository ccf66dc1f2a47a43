#version 450
// Keeps what is above the threshold, and marks each tile that has any.
#include "tiles.glsl"

layout(local_size_x = TILE, local_size_y = TILE) in;

layout(binding = 1) uniform sampler2D Scene;
layout(binding = 2, rgba16f) uniform writeonly image2D Bright;
layout(std430, binding = 3) buffer Lit { uint lit[]; };

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(texel, imageSize(Bright)))) return;
    vec3 excess = max(texelFetch(Scene, texel, 0).rgb - threshold, 0.0);
    imageStore(Bright, texel, vec4(excess, 0.0));
    if (any(greaterThan(excess, vec3(0.0)))) {
        atomicOr(lit[gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x], 1u);
    }
}
