#version 300 es
precision highp float;
uniform sampler2D Scene;
uniform sampler2D Mask;
uniform float gain;
in vec2 uv;
out vec4 color;
float lift(float x) {
    return x * gain + 0.25;
}
void main() {
    color = texture(Scene, uv);
    color.r = lift(color.r);
#ifdef MASKED
    color *= 1.0 - texture(Mask, uv).r;
#endif
    if (gain > 5.0) color.g = 0.0;
}
