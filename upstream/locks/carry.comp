#version 450
// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Locking upscaler, pass 2 of 5, over the last frame's grid.
// No motion vector points at a feature that no sample hit, so each lock is thrown forward
// by the two cameras and its own distance, and claims the texel where it lands.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 1) uniform sampler2D PreviousLocks;
// One for each texel. Zeroed before this pass.
layout(std430, binding = 2) buffer Claims {
    uint claims[];
};

void main()
{
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    if (!onGrid(texel, params.renderSize)) {
        return;
    }
    vec4 lock = texelFetch(PreviousLocks, texel, 0);
    if (lock.w == 0.0) {
        return;
    }
    vec3 point = reproject(lockPoint(texel, lock), params.previousViewToView);
    ivec2 landing = ivec2(floor(point.xy));
    if (point.z > 0.0 && onGrid(landing, params.renderSize)) {
        // Life is in the top bits, so the longest-lived wins, whatever the order of threads.
        atomicMax(claims[indexOf(landing)], uint(lock.w) << LIFE_SHIFT | indexOf(texel));
    }
}
