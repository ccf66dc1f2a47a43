#version 450
layout(binding = 0) uniform Settings { vec4 tint; mat4 idle; };
layout(location = 0) in vec4 position;
void main() { gl_Position = position; }
