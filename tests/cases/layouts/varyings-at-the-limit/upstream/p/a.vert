#version 450
layout(location = 0) in vec4 position;
layout(location = 0) out vec4 v[15];
void main() {
    for (int i = 0; i < 15; i++) v[i] = vec4(i);
    gl_Position = position;
}
