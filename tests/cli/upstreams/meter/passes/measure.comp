#version 450
#extension GL_EXT_samplerless_texture_functions : require
#include <common.glsl>
layout(local_size_x = 8, local_size_y = 8) in;
void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(at, textureSize(t_input_color, 0)))) return;
    imageAtomicMin(w_darkest, at / 2, uint(abs(texelFetch(t_input_color, at, 0).g) * 100.0));
}
