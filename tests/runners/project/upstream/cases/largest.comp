#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba16f) writeonly uniform image2D Seen;
layout(binding = 1) uniform sampler2D Color;
layout(binding = 2) uniform sampler2D Before;
layout(binding = 3) uniform Sizes { ivec2 size; ivec2 sizeBefore; };
void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(p, size))) return;
    vec4 before = texelFetch(Before, (2 * p + 1) * sizeBefore / (2 * size), 0);
    imageStore(Seen, p, vec4(texelFetch(Color, p, 0).r, before.r, sizeBefore.x, before.a + 0.125));
}
