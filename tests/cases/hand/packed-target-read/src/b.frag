#version 450
layout(binding=0) uniform sampler2D slope;
layout(binding=1) uniform sampler2D gloss;
layout(location=0) out vec4 color;
void main() {
  ivec2 at = ivec2(gl_FragCoord.xy);
  color = vec4(texelFetch(slope, at, 0).xy + texelFetch(gloss, at, 0).xy, 0.0, 1.0);
}
