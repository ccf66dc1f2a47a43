#version 450
#include <common.glsl>
layout(local_size_x = 8, local_size_y = 8) in;
void main() {
    imageStore(w_shown, ivec2(gl_GlobalInvocationID.xy), texelFetch(t_spare, ivec2(0), 0));
}
