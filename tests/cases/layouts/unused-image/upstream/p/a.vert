#version 450
layout(rgba8, binding = 0) uniform image2D unusedImage;
layout(location = 0) in vec4 position;
void main() { gl_Position = position; }
