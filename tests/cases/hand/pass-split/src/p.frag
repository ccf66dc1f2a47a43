#version 450
layout(binding=0) uniform sampler2D picture;
layout(location=0) out vec4 color;
vec4 tinted(ivec2 at) { return 0.75 * texelFetch(picture, max(at, 0), 0); }
void main() {
  ivec2 at = ivec2(gl_FragCoord.xy);
  color = 0.4 * tinted(at) + 0.6 * tinted(at - 1);
}
