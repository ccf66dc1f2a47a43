#version 450

layout(binding = 0) uniform sampler2D picture;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    // Darker toward the corners.
    float falloff = 1.0 - STRENGTH * length(uv - 0.5);
    color = texture(picture, uv) * falloff;
}
