#version 450
#extension GL_EXT_samplerless_texture_functions : require
#include <common.glsl>
layout(local_size_x = 16) in;
void main() {
    ivec2 at = ivec2(gl_WorkGroupID.xy << 2u) + ivec2(gl_LocalInvocationID.x % 4u, gl_LocalInvocationID.x / 4u);
    vec4 color = textureLod(sampler2D(t_input_color, linearMirror), vec2(at) / 64.0, 0.0);
    imageStore(w_glow_mip0, at, color);
    if (at % 2 == ivec2(0)) imageStore(w_glow_mip1, at / 2, 0.5 * color);
}
