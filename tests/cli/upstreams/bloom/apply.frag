#version 330 core
in vec2 uv;
out vec4 fragColor;
uniform sampler2D scene;
uniform sampler2D blurV;
uniform float strength;

void main() {
    fragColor = texture(scene, uv) + strength * texture(blurV, uv);
}
