#version 450
// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Locking upscaler, pass 5 of 5, at output size.
// Each pixel is a running weighted mean of the jittered samples that fell near it.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

// Exposed, and finite.
layout(binding = 1) uniform sampler2D SceneColor;
layout(binding = 2) uniform sampler2D Guide;
layout(binding = 3) uniform sampler2D Locks;
layout(binding = 4) uniform sampler2D Reactive;
// This pass's own output from the last frame, with a linear filter.
layout(binding = 5) uniform sampler2D History;
// rgb: the mean, exposed. a: the weight behind it.
layout(binding = 6, rgba16f) uniform writeonly image2D Resolved;

// A sample's weight is the sum of two Gaussians. The sharp one is an output pixel wide and
// makes the detail. The soft one is a render pixel wide and fills in until detail arrives.
const float SHARP_FALLOFF = 5.5;
const float SOFT_FALLOFF = 3.2;
const float SOFT_WEIGHT = 0.015;
// Where history is dropped on purpose no detail will arrive, so the soft one takes over.
const float REACTIVE_WEIGHT = 0.5;
// The luma at which a sample counts half, so that one glint cannot flood its pixel.
const float HIGHLIGHT = 16.0;

// The share of its weight that history keeps each frame. Moving it blurs it, so it keeps less.
const float KEEP_STILL = 0.97;
const float KEEP_MOVING = 0.55;
// The speed halfway between the two, in output pixels a frame.
const float HALFWAY_SPEED = 1.5;

// Catmull-Rom from nine linear reads: the inner two texels of each axis share one.
vec3 historyColor(vec2 position)
{
    vec2 base = floor(position - 0.5) + 0.5;
    vec2 t = position - base;
    vec2 bend = 0.5 * t * (1.0 - t);
    vec2 weights[3] = vec2[](bend * (t - 1.0), 1.0 + bend, -bend * t);
    vec2 offsets[3] = vec2[](vec2(-1.0), t * (0.5 + t * (2.0 - 1.5 * t)) / weights[1], vec2(2.0));

    vec3 sum = vec3(0.0);
    for (int y = 0; y < 3; y++) {
        for (int x = 0; x < 3; x++) {
            vec2 uv = (base + vec2(offsets[x].x, offsets[y].y)) / params.outputSize;
            sum += weights[x].x * weights[y].y * textureLod(History, uv, 0.0).rgb;
        }
    }
    return max(sum, 0.0);
}

void main()
{
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (!onGrid(pixel, params.outputSize)) {
        return;
    }
    vec2 ratio = params.outputSize / params.renderSize;
    vec2 position = (vec2(pixel) + 0.5) / ratio;
    ivec2 centre = ivec2(floor(position - params.jitter));

    // Read by UV, so that one texel of zeros can stand in for the mask.
    vec2 centreUv = (vec2(centre) + 0.5) / params.renderSize;
    float reactive = textureLod(Reactive, centreUv, 0.0).r;
    float softWeight = mix(SOFT_WEIGHT, REACTIVE_WEIGHT, reactive);

    // Weigh the nine nearest samples, note the range of their colours, and look for a lock.
    vec4 fresh = vec4(0.0);
    vec3 darkest = texelFetch(SceneColor, centre, 0).rgb;
    vec3 brightest = darkest;
    bool spared = false;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            ivec2 texel = centre + ivec2(x, y);
            vec3 tap = texelFetch(SceneColor, texel, 0).rgb;
            vec2 offset = vec2(texel) + 0.5 + params.jitter - position;
            float sharp = exp2(-SHARP_FALLOFF * dot(offset * ratio, offset * ratio));
            float soft = exp2(-SOFT_FALLOFF * dot(offset, offset));
            fresh += vec4(tap, 1.0) * (sharp + softWeight * soft) / (1.0 + luma(tap) / HIGHLIGHT);
            darkest = min(darkest, tap);
            brightest = max(brightest, tap);

            if (onGrid(texel, params.renderSize)) {
                // Only within one output pixel: any wider, and the feature's wake is spared too.
                vec4 lock = texelFetch(Locks, texel, 0);
                vec2 apart = abs(lockPoint(texel, lock).xy - position) * ratio;
                spared = spared || (lock.w > 0.0 && max(apart.x, apart.y) < 1.0);
            }
        }
    }

    vec3 guide = textureLod(Guide, centreUv, 0.0).xyz;
    vec2 travel = 0.5 * guide.xy * params.outputSize;
    vec2 previous = vec2(pixel) + 0.5 - travel;

    float speed = length(travel);
    float keep = mix(KEEP_STILL, KEEP_MOVING, speed / (speed + HALFWAY_SPEED)) * guide.z * (1.0 - reactive);
    float weight = textureLod(History, previous / params.outputSize, 0.0).a * keep * params.keepHistory;
    if (!onGrid(ivec2(floor(previous)), params.outputSize)) {
        weight = 0.0; // it came from off the screen
    }

    // History outside the range of what is here now belongs to something that has left,
    // unless a lock says that it is still here and this frame's samples missed it.
    vec3 history = historyColor(previous) * params.exposureChange;
    if (!spared) {
        history = clamp(history, darkest, brightest);
    }

    float total = weight + fresh.a;
    imageStore(Resolved, pixel, vec4((history * weight + fresh.rgb) / total, total));
}
