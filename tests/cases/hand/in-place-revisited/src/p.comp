#version 450
layout(local_size_x=64) in;
layout(std430, binding=0) readonly buffer Src { float src[]; };
layout(std430, binding=1) buffer Dst { float dst[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i >= 32u) return;
  for (uint k = 0u; k < 2u; k++) dst[2u * i + k] = src[2u * i + k] * 2.0 + 1.0;
}
