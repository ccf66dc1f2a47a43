#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding=0) uniform sampler2D sourceTex;
layout(binding=1, rgba16f) uniform writeonly image2D Out;
void store(ivec2 at) {
  vec2 uv = (vec2(at) + 0.5) / vec2(imageSize(Out));
  imageStore(Out, at, 0.5 * textureLodOffset(sourceTex, uv, 0.0, ivec2(1, 0)));
}
void main() {
  ivec2 at = ivec2(gl_WorkGroupID.xy * uvec2(16, 8) + gl_LocalInvocationID.xy);
  store(at);
  store(at + ivec2(8, 0));
}
