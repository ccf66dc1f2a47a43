#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba16f) writeonly uniform image2D Seen;
layout(binding = 1) uniform sampler2D Depth;
layout(binding = 2) uniform sampler2D Before;
void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(p, imageSize(Seen)))) return;
    imageStore(Seen, p, vec4(texelFetch(Depth, p, 0).r, texelFetch(Before, p, 0).r, 0.0, 1.0));
}
