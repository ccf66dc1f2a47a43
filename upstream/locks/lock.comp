#version 450
// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Locking upscaler, pass 3 of 5, at render size.
// Ages the locks that arrive, and makes a new one wherever a sample hits a thin feature.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "surface.glsl"

// With 0 the carry pass can be left out. Locks then move with whatever is behind them, and leave trails.
#ifndef CARRY
#define CARRY 1
#endif

layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 3) uniform sampler2D SceneColor;
layout(binding = 4) uniform sampler2D PreviousLocks;
layout(binding = 5, rgba16f) uniform writeonly image2D Locks;
#if CARRY
layout(std430, binding = 6) readonly buffer Claims {
    uint claims[];
};
#endif

// Frames that a lock outlives its last hit. It must fit above LIFE_SHIFT.
const float LIFE = 12.0;
// A thin feature is this many times as bright as all its neighbours, after adding DARK to them.
const float CONTRAST = 2.0;
const float DARK = 0.02;
// Render pixels a frame by which a feature may stray from the cameras' motion and still count as fixed.
const float STRAY = 0.1;
// A surface at less than this share of a lock's distance hides it.
const float HIDING = 0.9;

// The last frame's lock that is now in this texel, or zeros.
vec4 arrivingLock(ivec2 texel, vec3 surface)
{
#if CARRY
    uint claim = claims[indexOf(texel)];
    if (claim == 0u) {
        return vec4(0.0);
    }
    uint index = claim & ((1u << LIFE_SHIFT) - 1u);
    uint width = uint(params.renderSize.x);
    ivec2 origin = ivec2(index % width, index / width);
    vec4 lock = texelFetch(PreviousLocks, origin, 0);
    vec3 point = reproject(lockPoint(origin, lock), params.previousViewToView);
    // The distance is this frame's. The old one would drift under an orbit or a dolly.
    return vec4(point.xy - vec2(texel), point.z, lock.w);
#else
    ivec2 origin = ivec2(floor(vec2(texel) + 0.5 - 0.5 * surfaceMotion(texel, surface) * params.renderSize));
    vec4 lock = onGrid(origin, params.renderSize) ? texelFetch(PreviousLocks, origin, 0) : vec4(0.0);
    return vec4(lock.xy, surface.z, lock.w);
#endif
}

bool hitsThinFeature(ivec2 texel, vec3 surface)
{
    float own = 0.0;
    float brightestNeighbour = 0.0;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            float light = luma(texelFetch(SceneColor, texel + ivec2(x, y), 0).rgb);
            if (x == 0 && y == 0) {
                own = light;
            } else {
                brightestNeighbour = max(brightestNeighbour, light);
            }
        }
    }
    // Only the cameras move a lock, so it would lose a feature that moves on its own.
    vec2 stray = 0.5 * (surfaceMotion(texel, surface) - cameraMotion(surface)) * params.renderSize;
    return own > CONTRAST * (brightestNeighbour + DARK) && length(stray) < STRAY;
}

void main()
{
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    if (!onGrid(texel, params.renderSize)) {
        return;
    }
    vec3 surface = surfacePoint(texel);

    vec4 lock = arrivingLock(texel, surface);
    lock.w = lock.w * params.keepHistory - 1.0;
    bool alive = lock.w > 0.0 && surface.z > HIDING * lock.z;

    if (hitsThinFeature(texel, surface)) {
        // A sample can hit any part of the feature. Averaging hits finds its middle.
        vec2 hit = 0.5 + params.jitter;
        lock = vec4(alive ? mix(lock.xy, hit, 0.35) : hit, surface.z, LIFE);
    } else if (!alive) {
        lock = vec4(0.0);
    }
    imageStore(Locks, texel, lock);
}
