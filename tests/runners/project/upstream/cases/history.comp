#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, r32f) writeonly uniform image2D Sum;
layout(binding = 1) uniform sampler2D Before;
layout(binding = 2) uniform sampler2D Table;
layout(binding = 3) uniform P { float restart; };
void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID.xy);
    imageStore(Sum, p, texelFetch(Before, p, 0) + texelFetch(Table, ivec2(0), 1) + restart);
}
