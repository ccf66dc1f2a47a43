#version 320 es
// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Temporal upscaler, pass 2 of 2, at output size.
// Each pixel is a running weighted mean of the jittered samples that fell near it.

precision mediump float;
precision highp int;

layout(binding = 1) uniform mediump sampler2D SceneColor;
// From pass 1, unfiltered.
layout(binding = 2) uniform mediump sampler2D Guide;
// This pass's own output from the last frame, with a linear filter.
layout(binding = 3) uniform mediump sampler2D History;

layout(std140, binding = 0) uniform ResolveParams {
    highp vec2 renderSize;
    highp vec2 outputSize;
    highp vec2 jitter; // from a texel's centre to its sample, in render pixels
    float areaRatio;   // output pixels per render pixel
    float keepHistory; // 0 on the first frame and after a camera cut, else 1
} params;

// rgb: the mean. a: the weight behind it.
layout(location = 0) out mediump vec4 Resolved;

// A sample's weight is the sum of two Gaussians. The sharp one is an output pixel wide and
// makes the detail. The soft one is a render pixel wide and fills in until detail arrives.
const float SHARP_FALLOFF = 5.5;
const float SOFT_FALLOFF = 3.2;
const float SOFT_WEIGHT = 0.03;

// The share of its weight that history keeps each frame. Moving it blurs it, so it keeps less.
const float KEEP_STILL = 0.97;
const float KEEP_MOVING = 0.62;
// The speed halfway between the two, in output pixels a frame.
const float HALFWAY_SPEED = 0.8;

float sampleWeight(highp vec2 offset)
{
    float squared = dot(offset, offset);
    return exp2(-SHARP_FALLOFF * params.areaRatio * squared) + SOFT_WEIGHT * exp2(-SOFT_FALLOFF * squared);
}

// Catmull-Rom from five linear reads: the inner 2x2 texels share one, and the corners are dropped.
vec4 readHistory(highp vec2 position)
{
    highp vec2 base = floor(position - 0.5) + 0.5;
    highp vec2 t = position - base;
    highp vec2 bend = 0.5 * t * (1.0 - t);
    highp vec2 lowWeight = bend * (t - 1.0);
    highp vec2 highWeight = -bend * t;
    highp vec2 innerWeight = 1.0 + bend;

    highp vec2 low = (base - 1.0) / params.outputSize;
    highp vec2 high = (base + 2.0) / params.outputSize;
    highp vec2 inner = (base + t * (0.5 + t * (2.0 - 1.5 * t)) / innerWeight) / params.outputSize;

    // Each arm of the cross, relative to a weight of 1 for its middle.
    vec4 arms = vec4(lowWeight, highWeight) / innerWeight.xyxy;
    vec4 middle = textureLod(History, inner, 0.0);
    vec3 sum = middle.rgb;
    sum += arms.x * textureLod(History, vec2(low.x, inner.y), 0.0).rgb;
    sum += arms.y * textureLod(History, vec2(inner.x, low.y), 0.0).rgb;
    sum += arms.z * textureLod(History, vec2(high.x, inner.y), 0.0).rgb;
    sum += arms.w * textureLod(History, vec2(inner.x, high.y), 0.0).rgb;

    // The weight skips the negative lobes, which could take it below zero.
    return vec4(sum / (1.0 + dot(arms, vec4(1.0))), middle.a);
}

void main()
{
    // This pixel's centre on the grid of this frame's samples.
    highp vec2 position = gl_FragCoord.xy / params.outputSize * params.renderSize - params.jitter;
    ivec2 centre = ivec2(floor(position));

    // Weigh the nine nearest samples, and note the range of their colours.
    vec4 fresh = vec4(0.0);
    vec3 darkest = texelFetch(SceneColor, centre, 0).rgb;
    vec3 brightest = darkest;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            ivec2 texel = centre + ivec2(x, y);
            vec3 tap = texelFetch(SceneColor, texel, 0).rgb;
            fresh += vec4(tap, 1.0) * sampleWeight(vec2(texel) + 0.5 - position);
            darkest = min(darkest, tap);
            brightest = max(brightest, tap);
        }
    }

    highp vec3 guide = textureLod(Guide, (vec2(centre) + 0.5) / params.renderSize, 0.0).xyz;
    highp vec2 travel = 0.5 * guide.xy * params.outputSize;
    highp vec2 previous = gl_FragCoord.xy - travel;
    vec4 history = readHistory(previous);

    float speed = length(travel);
    float keep = mix(KEEP_STILL, KEEP_MOVING, speed / (speed + HALFWAY_SPEED));
    float weight = history.a * keep * guide.z * params.keepHistory;
    if (any(lessThan(previous, vec2(0.0))) || any(greaterThan(previous, params.outputSize))) {
        weight = 0.0; // it came from off the screen
    }

    // History outside the range of what is here now belongs to something that has left.
    vec3 plausible = clamp(history.rgb, darkest, brightest);

    float total = weight + fresh.a;
    Resolved = vec4((plausible * weight + fresh.rgb) / total, total);
}
