#version 450
layout(local_size_x = 4, local_size_y = 4) in;
uniform sampler2D In, Other, Plain, Table;
layout(rgba16f) uniform writeonly image3D Volume;

#ifdef BLURRED
#include "blurred.glsl"
#endif

void main() {
    ivec3 at = ivec3(gl_GlobalInvocationID);
    vec2 uv = (vec2(at.xy) + 0.3) / 8.0;
    vec4 sum = textureLod(In, uv, 3.0) + texelFetch(Other, at.xy, 0) + texelFetch(Plain, at.xy, 0);
    imageStore(Volume, at, sum + float(at.z) * texelFetch(Table, at.xy % ivec2(4, 2), 0));
}
