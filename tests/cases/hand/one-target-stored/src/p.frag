#version 450
layout(binding=0) uniform sampler2D picture;
layout(location=0) out vec4 A;
layout(location=1) out vec4 B;
void main() {
  vec4 c = texelFetch(picture, ivec2(gl_FragCoord.xy), 0);
  if (c.r < 0.5) discard;
  A = c;
  B = 0.5 * c;
}
