#version 450
#extension GL_EXT_samplerless_texture_functions : require
#include <common.glsl>
layout(local_size_x = 8, local_size_y = 8) in;
void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec4 glow = textureLod(sampler2D(t_glow_mips, linearMirror), vec2(at) / 128.0, 1.0);
    vec4 color = glow + 0.5 * texelFetch(t_afterimage, at, 0) + float(texelFetch(t_darkest, at / 2, 0).r) / 256.0;
    imageStore(w_afterimage, at, color);
    imageStore(w_shown, at, sqrt(abs(color)));
}
