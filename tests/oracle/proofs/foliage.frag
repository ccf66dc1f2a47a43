#version 450
layout(constant_id = 0) const int TAPS = 3;
layout(constant_id = 1) const int BANDS = 4;
layout(binding = 0) uniform texture2D leaves;
layout(binding = 1) uniform texture2D mask;
layout(binding = 2) uniform sampler smooth_;
layout(binding = 3) uniform Look { vec4 tint; vec2 wind; float cutoff; uint flags; };
layout(location = 0) in vec2 uv;
layout(location = 1) in vec2 slope;
layout(location = 0) out vec4 color;

float band(float level) {
    if (level < 0.0) return 0.0;
    return floor(mod(level * float(BANDS), 2.0)) * 0.5;
}

void main() {
    vec4 leaf = texture(sampler2D(leaves, smooth_), uv + wind * 0.5);
    float cover = 0.0;
    for (int tap = 0; tap < TAPS; tap++) {
        float there = textureLod(sampler2D(mask, smooth_), uv + slope * float(tap), 0.0).r;
        if (there > cutoff) break;
        cover += there;
    }
    if (leaf.a < cutoff && (flags & 2u) != 0u) discard;
    float light = max(abs(slope.x) - 1.0, min(slope.y, cover));
    color = vec4(mix(leaf.rgb, tint.rgb, band(light)), 1.0 - cover);
}
