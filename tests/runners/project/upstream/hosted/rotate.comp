#version 450
layout(local_size_x = 64) in;
layout(std140, binding = 0) uniform Turn { uint step; };
layout(std430, binding = 1) readonly buffer From { uint before[]; };
layout(std430, binding = 2) buffer To { uint after[]; };
layout(std430, binding = 3) buffer Quads { uvec4 draws[2]; };
void main() {
    uint at = gl_GlobalInvocationID.x;
    after[at] = before[(at + step) % 64u];
    if (at == 0u) draws[1] = uvec4(3u, before[0] % 4u, 0u, 0u);
}
