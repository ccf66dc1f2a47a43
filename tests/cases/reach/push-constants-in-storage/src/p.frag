#version 450
layout(push_constant) uniform Push { float gains[2]; };
layout(location = 0) out vec4 color;
void main() { color = vec4(gains[0], gains[1], gl_FragCoord.xy); }
