#version 450
layout(location = 0) in vec4 v[15];
layout(location = 0) out vec4 c;
void main() {
    c = 0.01 * gl_FragCoord * float(gl_FrontFacing || v[0].x < 1.0);
    for (int i = 0; i < 15; i++) c += v[i];
}
