#version 450
// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Locking upscaler, pass 4 of 5, at render size.
// Finds where each pixel was a frame ago, and whether something hid it then.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "surface.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 3) uniform sampler2D Locks;
layout(binding = 4) uniform sampler2D PreviousGuide;
// xy: motion in NDC. z: 1 where history can be trusted, down to 0. w: view distance.
layout(binding = 5, rgba16f) uniform writeonly image2D Guide;

// What stood here a frame ago, over the distance of what stands here now:
// at HIDDEN or less it was another surface, and at SAME or more it was this one.
const float HIDDEN = 0.7;
const float SAME = 0.96;

void main()
{
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    if (!onGrid(texel, params.renderSize)) {
        return;
    }
    vec3 own = surfacePoint(texel);

    // An edge moves with what is in front, so find the nearest surface and the nearest live lock.
    vec3 surface = own;
    ivec2 source = texel;
    vec3 feature = vec3(0.0);
    bool locked = false;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            ivec2 neighbour = clamp(texel + ivec2(x, y), ivec2(0), ivec2(params.renderSize) - 1);
            vec3 point = surfacePoint(neighbour);
            if (point.z < surface.z) {
                surface = point;
                source = neighbour;
            }
            vec4 lock = texelFetch(Locks, neighbour, 0);
            if (lock.w > 0.0 && (!locked || lock.z < feature.z)) {
                feature = lockPoint(neighbour, lock);
                locked = true;
            }
        }
    }

    // The lock competes as a surface, with the motion of its own distance.
    vec2 motion = locked && feature.z < surface.z ? cameraMotion(feature) : surfaceMotion(source, surface);

    // A thin feature comes and goes from the depth buffer, which is no disocclusion.
    float trust = 1.0;
    if (!locked) {
        vec4 distances = textureGather(PreviousGuide, own.xy / params.renderSize - 0.5 * motion, 3);
        float farthest = max(max(distances.x, distances.y), max(distances.z, distances.w));
        trust = smoothstep(HIDDEN, SAME, farthest / surface.z);
    }
    imageStore(Guide, texel, vec4(motion, trust, own.z));
}
