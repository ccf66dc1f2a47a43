#version 450
layout(binding=0) uniform sampler2D picture;
layout(location=0) out vec2 slope;
layout(location=1) out vec2 gloss;
void main() {
  vec4 c = texelFetch(picture, ivec2(gl_FragCoord.xy), 0);
  slope = c.xy;
  gloss = 0.5 * c.zx;
}
