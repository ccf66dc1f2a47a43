#version 450
layout(local_size_x=1) in;
layout(std430, binding=0) readonly buffer Src { float src[]; };
layout(std430, binding=1) buffer Dst { float dst[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  dst[i] = src[i] + 1e-9 * src[i | 1u];
}
