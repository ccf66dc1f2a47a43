#version 450
layout(location = 0) out vec4 Color;
void main() { Color = vec4(1.0, 0.5, 0.25, 1.0); }
