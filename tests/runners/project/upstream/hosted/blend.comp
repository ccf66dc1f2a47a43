#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(std140, binding = 0) uniform Packed { uint halves; uint signs; };
layout(binding = 1) uniform sampler2D In;
layout(binding = 2) uniform sampler2D Last;
layout(binding = 3) uniform sampler2D Older;
layout(binding = 4) uniform sampler2D OlderIn;
layout(std430, binding = 5) readonly buffer Keys { uint keys[]; };
layout(binding = 6, rgba16f) uniform writeonly image2D Trail;
layout(binding = 7, r32f) uniform image2D Total;
void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(at, imageSize(Trail)))) return;
    vec4 now = texelFetch(In, at, 0) - 0.5 * texelFetch(OlderIn, at, 0);
    vec4 old = 0.25 * texelFetch(Last, at, 0) + 0.5 * texelFetch(Older, at, 0);
    vec4 given = vec4(unpackHalf2x16(halves), unpackSnorm2x16(signs)) + float(keys[at.x % 64]) / 1024.0;
    float total = 0.5 * imageLoad(Total, at).r + now.r;
    imageStore(Total, at, vec4(total));
    imageStore(Trail, at, old + 0.25 * (now + given + total));
}
