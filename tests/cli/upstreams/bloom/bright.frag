#version 330 core
// Copyright (c) the shaderport contributors
in vec2 uv;
out vec4 fragColor;
uniform sampler2D scene;
uniform float threshold;

void main() {
    fragColor = max(texture(scene, uv) - threshold, 0.0);
}
