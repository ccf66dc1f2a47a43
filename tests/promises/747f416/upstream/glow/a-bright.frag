#version 450
layout(binding = 0) uniform Settings { float threshold; vec3 tint; };
layout(binding = 1) uniform sampler2D Scene;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 Bright;

float weigh(float light) { return max(light - threshold, 0.0); }

void main() {
    vec4 color = texture(Scene, uv);
    if (threshold < 0.0) color.r = weigh(color.g);
    Bright = vec4(max(color.rgb - threshold, 0.0) * tint, 1.0);
}
