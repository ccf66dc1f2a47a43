#version 450
layout(binding=0) uniform sampler2D picture;
layout(location=0) out vec4 color;
vec2 search(int step) {
  vec4 found = texelFetch(picture, ivec2(gl_FragCoord.xy) / step, 0) * 0.3;
  return found.zw;
}
void main() {
  vec4 d = vec4(0.0);
  d.xz = search(1);
  d.yw = search(2);
  color = vec4(d.xy, d.zw * 3.0);
}
