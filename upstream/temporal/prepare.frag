#version 320 es
// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Temporal upscaler, pass 1 of 2, at render size.
// Finds where each pixel was a frame ago, and whether something hid it then.

precision mediump float;
precision highp int;

// 0 at the near plane, 1 at the far one.
layout(binding = 1) uniform highp sampler2D SceneDepth;
// Motion since the last frame in NDC, packed. Zero where only the camera moved.
layout(binding = 2) uniform highp sampler2D SceneVelocity;
// This pass's own output from the last frame.
layout(binding = 3) uniform mediump sampler2D PreviousGuide;

layout(std140, binding = 0) uniform PrepareParams {
    highp mat4 clipToPreviousClip; // neither side is jittered
    highp vec2 texelSize;          // 1 / render size
    highp vec2 jitter;             // from a texel's centre to its sample, in render pixels
    highp vec2 depthToInverse;     // 1 / view distance = depth * x + y
} params;

// xy: motion in NDC. z: 1 where history can be trusted, down to 0. w: view distance.
layout(location = 0) out mediump vec4 Guide;

// What stood here a frame ago, over the distance of what stands here now:
// at HIDDEN or less it was another surface, and at SAME or more it was this one.
const float HIDDEN = 0.7;
const float SAME = 0.96;

highp vec2 unpackVelocity(highp vec2 stored)
{
    return (stored - 0.5) * 4.0;
}

// The motion of a point that stands still in the world.
highp vec2 cameraMotion(ivec2 texel, highp float depth)
{
    highp vec2 ndc = (vec2(texel) + 0.5 + params.jitter) * params.texelSize * 2.0 - 1.0;
    highp vec4 previous = params.clipToPreviousClip * vec4(ndc, depth, 1.0);
    return ndc - previous.xy / previous.w;
}

highp float viewDistance(highp float depth)
{
    return 1.0 / (depth * params.depthToInverse.x + params.depthToInverse.y);
}

// A candidate is a texel offset in xy and its depth in z. The earlier one wins a tie.
highp vec3 nearer(highp vec3 best, highp vec3 candidate)
{
    return candidate.z < best.z ? candidate : best;
}

void main()
{
    ivec2 texel = ivec2(gl_FragCoord.xy);

    // Two gathers that share this texel cover its four sides and two of its corners.
    highp vec2 corner = vec2(texel) * params.texelSize;
    highp vec4 before = textureGather(SceneDepth, corner, 0);
    highp vec4 after = textureGather(SceneDepth, corner + params.texelSize, 0);

    // An edge moves with the surface in front, so follow the nearest neighbour.
    // Sides come before corners: a texel past the border then always ties, and loses.
    highp vec3 nearest = vec3(0.0, 0.0, before.y);
    nearest = nearer(nearest, vec3(-1.0, 0.0, before.x));
    nearest = nearer(nearest, vec3(0.0, -1.0, before.z));
    nearest = nearer(nearest, vec3(1.0, 0.0, after.z));
    nearest = nearer(nearest, vec3(0.0, 1.0, after.x));
    nearest = nearer(nearest, vec3(-1.0, -1.0, before.w));
    nearest = nearer(nearest, vec3(1.0, 1.0, after.y));
    ivec2 source = texel + ivec2(nearest.xy);

    highp vec2 stored = texelFetch(SceneVelocity, source, 0).xy;
    highp vec2 motion;
    if (stored.x > 0.0) {
        motion = unpackVelocity(stored);
    } else {
        motion = cameraMotion(source, nearest.z);
    }

    // Disoccluded: even the farthest thing around the old position was in front of this surface.
    // Setting nearest against farthest keeps jitter from tripping the test along a still edge.
    highp vec2 previousUv = (gl_FragCoord.xy + params.jitter) * params.texelSize - 0.5 * motion;
    vec4 distances = textureGather(PreviousGuide, previousUv, 3);
    float farthest = max(max(distances.x, distances.y), max(distances.z, distances.w));
    float trust = smoothstep(HIDDEN, SAME, farthest / viewDistance(nearest.z));

    Guide = vec4(motion, trust, viewDistance(before.y));
}
