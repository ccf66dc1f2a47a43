#version 450
#define TAU 6.2831853

layout(binding = 0) uniform Frame {
    vec2 resolution;
    float time;
    float rings;
    float warp;
    vec3 tint;
};
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

vec3 palette(float t) {
    vec3 phase = vec3(0.0, 0.12, 0.25);
    return 0.5 + 0.5 * cos(TAU * (t + phase));
}

void main() {
    vec2 p = (uv - 0.5) * resolution / resolution.y;
    // Bend the plane a few times over.
    for (int i = 1; i <= 4; i++) {
        p += 0.1 * warp * sin(p.yx * 4 * i + time) / i;
    }
    // Rings that run outward.
    float radius = length(p);
    float ring = mod(radius * rings - 0.3 * time, 1.0);
    float glow = 0.08 / (abs(ring - 0.5) + 0.06);
    color = vec4(palette(radius) * glow, 1);
    color.rgb += ring > 0.5 ? 0.3 * tint : vec3(0);
}
