#version 450
#ifdef SUBGROUPS
#extension GL_KHR_shader_subgroup_arithmetic : require
#endif
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, r32f) writeonly uniform image2D Seen;
layout(binding = 1) uniform sampler2D Color;
void main() {
#ifdef SUBGROUPS
    float form = subgroupMax(2.0);
#else
    float form = 1.0;
#endif
    ivec2 p = ivec2(gl_GlobalInvocationID.xy);
    if (all(lessThan(p, imageSize(Seen)))) imageStore(Seen, p, form + texelFetch(Color, p, 0));
}
