#version 450
layout(location = 0) out vec4 c;
void main() { c = 0.01 * gl_FragCoord; }
