// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// The opaque surface under a texel.

layout(binding = 1) uniform sampler2D SceneDepth;
// Motion since the last frame in NDC, packed. Zero where only the camera moved.
layout(binding = 2) uniform sampler2D SceneVelocity;

vec3 surfacePoint(ivec2 texel)
{
    return vec3(vec2(texel) + 0.5 + params.jitter, viewDistance(texelFetch(SceneDepth, texel, 0).r));
}

vec2 unpackVelocity(vec2 stored)
{
    return (stored - 0.5) * 4.0;
}

// In NDC.
vec2 surfaceMotion(ivec2 texel, vec3 point)
{
    vec2 stored = texelFetch(SceneVelocity, texel, 0).xy;
    if (stored.x > 0.0) {
        return unpackVelocity(stored);
    } else {
        return cameraMotion(point);
    }
}
