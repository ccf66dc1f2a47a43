#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding=0) uniform sampler2D picture;
layout(binding=1, rgba16f) uniform writeonly image2D Out;
void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  imageStore(Out, at, 0.5 * textureLod(picture, (vec2(at) + 0.5) / vec2(imageSize(Out)), 0.0));
}
