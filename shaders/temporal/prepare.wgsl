// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Temporal upscaler, pass 1 of 2, at render size.
// Finds where each pixel was a frame ago, and whether something hid it then.

// 0 at the near plane, 1 at the far one.
@group(0) @binding(1) var SceneDepth: texture_2d<f32>;
@group(0) @binding(4) var SceneDepth_sampler: sampler;
// Motion since the last frame in NDC, packed. Zero where only the camera moved.
@group(0) @binding(2) var SceneVelocity: texture_2d<f32>;
// This pass's own output from the last frame.
@group(0) @binding(3) var PreviousGuide: texture_2d<f32>;
@group(0) @binding(5) var PreviousGuide_sampler: sampler;

struct PrepareParams {
    clipToPreviousClip: mat4x4f, // neither side is jittered
    texelSize: vec2f, // 1 / render size
    jitter: vec2f, // from a texel's centre to its sample, in render pixels
    depthToInverse: vec2f, // 1 / view distance = depth * x + y
}
@group(0) @binding(0) var<uniform> params: PrepareParams;

struct FragmentOutput {
    // xy: motion in NDC. z: 1 where history can be trusted, down to 0. w: view distance.
    @location(0) Guide: vec4f,
}

// What stood here a frame ago, over the distance of what stands here now:
// at HIDDEN or less it was another surface, and at SAME or more it was this one.
const HIDDEN: f32 = 0.7;
const SAME: f32 = 0.96;

fn viewDistance(depth: f32) -> f32 {
    return 1.0 / (depth * params.depthToInverse.x + params.depthToInverse.y);
}

// A candidate is a texel offset in xy and its depth in z. The earlier one wins a tie.
fn nearer(best: vec3f, candidate: vec3f) -> vec3f {
    return select(best, candidate, candidate.z < best.z);
}

@fragment
fn main(@builtin(position) gl_FragCoord: vec4f) -> FragmentOutput {
    var out: FragmentOutput;
    let texel = vec2i(gl_FragCoord.xy);

    // Two gathers that share this texel cover its four sides and two of its corners.
    let corner = vec2f(texel) * params.texelSize;
    let before = 1.0 - textureGather(0, SceneDepth, SceneDepth_sampler, corner); // rewrite: reversed-depth
    let after = 1.0 - textureGather(0, SceneDepth, SceneDepth_sampler, corner + params.texelSize); // rewrite: reversed-depth

    // An edge moves with the surface in front, so follow the nearest neighbour.
    // Sides come before corners: a texel past the border then always ties, and loses.
    var nearest = vec3f(0.0, 0.0, before.y);
    nearest = nearer(nearest, vec3f(-1.0, 0.0, before.x));
    nearest = nearer(nearest, vec3f(0.0, -1.0, before.z));
    nearest = nearer(nearest, vec3f(1.0, 0.0, after.z));
    nearest = nearer(nearest, vec3f(0.0, 1.0, after.x));
    nearest = nearer(nearest, vec3f(-1.0, -1.0, before.w));
    nearest = nearer(nearest, vec3f(1.0, 1.0, after.y));
    let source = texel + vec2i(nearest.xy);

    let stored = textureLoad(SceneVelocity, source, 0).xy;
    var motion: vec2f;
    motion = 2.0 * stored; // rewrite: uv-motion

    // Disoccluded: even the farthest thing around the old position was in front of this surface.
    // Setting nearest against farthest keeps jitter from tripping the test along a still edge.
    let previousUv = (gl_FragCoord.xy + params.jitter) * params.texelSize - 0.5 * motion;
    let distances = textureGather(3, PreviousGuide, PreviousGuide_sampler, previousUv);
    let farthest = max(max(distances.x, distances.y), max(distances.z, distances.w));
    let trust = smoothstep(HIDDEN, SAME, farthest / viewDistance(nearest.z));

    out.Guide = vec4f(motion, trust, viewDistance(before.y));
    return out;
}
