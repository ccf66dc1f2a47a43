// SPDX-License-Identifier: MIT OR Apache-2.0
// A depth-aware blur, with a comment in every place that people put one.
#version 320 es
precision mediump float; // enough for colour

#define RADIUS 2 // taps on each side
#define FALLOFF 8.0/255.0
#define LUMA(c) dot(c, vec3(.299, .587, .114))

/* The host fills this
   once a frame. */
layout(set = 0, binding = 0) uniform readonly Params {
    vec2 texel;   // 1 / size
    // How much depth may differ.
    float slack;
} params;

layout(set = 0, binding = 1) uniform mediump sampler2D SceneColor;
layout(set = 0, binding = 2) uniform highp sampler2D SceneDepth;

in highp vec2 uv;
layout(location = 0) out vec4 blurred;

/// The weight of a tap.
float weigh(float distance /* in texels */, float gap) {
    return exp2(-distance * FALLOFF) // space
         * step(gap, params.slack);  // depth
}

void main() {
    // Nearest of the four corners.
    vec4 corners = textureGather(SceneDepth, uv, 0);
    float nearest = min(min(corners.x, corners.y), min(corners.z, corners.w));

    vec4 sum = vec4(0);
    for (int i = -RADIUS; i <= RADIUS; ++i) { // along x only
        vec2 at = uv + highp vec2(i, 0) * params.texel;
        float weight = weigh(abs(float(i)), abs(texture(SceneDepth, at).r - nearest));
        sum.xyz += texture(SceneColor, at).rgb * weight;
        sum.w += weight;
        // Nothing else per tap.
    }

    if (sum.w < 1e-4) {
        discard; // no tap agrees
    } else if (LUMA(sum.rgb) > 0x10 * sum.w) {
        /* too bright */
        sum.rgb = sum.www;
    }
    blurred = sum / sum.w;
}
// The end.
