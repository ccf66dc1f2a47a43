#version 450
layout(binding = 0) uniform Settings { vec4 tint; };
layout(location = 0) out vec4 c;
void main() { c = 0.01 * gl_FragCoord * tint; }
