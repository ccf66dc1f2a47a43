// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// What every pass of the locking upscaler shares.
// Positions are in render pixels, y down, with no jitter. View space has y down and z forward.

layout(std140, binding = 0) uniform Params {
    mat4 viewToPreviousView;
    mat4 previousViewToView;
    vec2 renderSize;
    vec2 outputSize;
    vec2 jitter;         // from a texel's centre to its sample, in render pixels
    vec2 tanHalfFov;
    vec2 depthToInverse; // 1 / view distance = depth * x + y
    float exposureChange; // this frame's exposure over the last one's
    float keepHistory;    // 0 on the first frame and after a camera cut, else 1
} params;

// A lock remembers a feature that is finer than a pixel through the frames in which no sample hits it.
// It is a vec4: its position inside its texel, its own view distance, and the frames it has left to live.

// A claim on a texel is a lock's life above the index of the texel that held the lock a frame ago.
const uint LIFE_SHIFT = 27u;

bool onGrid(ivec2 texel, vec2 size)
{
    return all(greaterThanEqual(texel, ivec2(0))) && all(lessThan(texel, ivec2(size)));
}

uint indexOf(ivec2 texel)
{
    return uint(texel.y * int(params.renderSize.x) + texel.x);
}

float luma(vec3 color)
{
    return dot(color, vec3(0.25, 0.5, 0.25));
}

// Depth is 0 at the near plane and 1 at the far one.
float viewDistance(float depth)
{
    return 1.0 / (depth * params.depthToInverse.x + params.depthToInverse.y);
}

// A point is a position and a view distance. This gives the same point as another camera sees it.
vec3 reproject(vec3 point, mat4 toOtherView)
{
    vec2 slope = (point.xy / params.renderSize * 2.0 - 1.0) * params.tanHalfFov;
    vec3 other = (toOtherView * vec4(slope * point.z, point.z, 1.0)).xyz;
    vec2 ndc = other.xy / (other.z * params.tanHalfFov);
    return vec3((ndc * 0.5 + 0.5) * params.renderSize, other.z);
}

// The motion in NDC of a point that stands still in the world.
vec2 cameraMotion(vec3 point)
{
    return 2.0 * (point.xy - reproject(point, params.viewToPreviousView).xy) / params.renderSize;
}

vec3 lockPoint(ivec2 texel, vec4 lock)
{
    return vec3(vec2(texel) + lock.xy, lock.z);
}
