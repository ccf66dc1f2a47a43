#version 330 core
#include "lib/blur.glsl"
in vec2 uv;
out vec4 fragColor;
uniform sampler2D source;
uniform vec2 texelSize;

void main() {
    fragColor = blur(source, uv, vec2(0.0, texelSize.y));
}
