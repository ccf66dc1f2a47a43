#version 450
// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Locking upscaler, pass 1 of 5, at render size. Optional: with no mask, bind one texel of zeros.
// Transparent draws leave no depth or motion, so history cannot follow them. This marks where they are.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

// After and before transparent draws, both exposed.
layout(binding = 1) uniform sampler2D SceneColor;
layout(binding = 2) uniform sampler2D OpaqueColor;
// 0 where history may be kept, up to 1 where only this frame counts.
layout(binding = 3, r32f) uniform writeonly image2D Reactive;

// The relative change of colour that gives a mask of one half.
const float HALFWAY_CHANGE = 0.015;

float largest(vec3 color)
{
    return max(color.r, max(color.g, color.b));
}

void main()
{
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    if (!onGrid(texel, params.renderSize)) {
        return;
    }
    vec3 after = texelFetch(SceneColor, texel, 0).rgb;
    vec3 before = texelFetch(OpaqueColor, texel, 0).rgb;

    // Absolute in the dark, relative in highlights.
    float change = largest(abs(after - before)) / (1.0 + largest(before));
    imageStore(Reactive, texel, vec4(change / (change + HALFWAY_CHANGE)));
}
