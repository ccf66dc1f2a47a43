// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Locking upscaler, pass 4 of 5, at render size.
// Finds where each pixel was a frame ago, and whether something hid it then.
// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// What every pass of the locking upscaler shares.
// Positions are in render pixels, y down, with no jitter. View space has y down and z forward.

struct Params {
    viewToPreviousView: mat4x4f,
    previousViewToView: mat4x4f,
    renderSize: vec2f,
    outputSize: vec2f,
    jitter: vec2f, // from a texel's centre to its sample, in render pixels
    tanHalfFov: vec2f,
    depthToInverse: vec2f, // 1 / view distance = depth * x + y
    exposureChange: f32, // this frame's exposure over the last one's
    keepHistory: f32, // 0 on the first frame and after a camera cut, else 1
}
@group(0) @binding(0) var<uniform> params: Params;

fn onGrid(texel: vec2i, size: vec2f) -> bool {
    return all(texel >= vec2i(0)) & all(texel < vec2i(size));
}

// Depth is 0 at the near plane and 1 at the far one.
fn viewDistance(depth: f32) -> f32 {
    return 1.0 / (depth * params.depthToInverse.x + params.depthToInverse.y);
}

// A point is a position and a view distance. This gives the same point as another camera sees it.
fn reproject(point: vec3f, toOtherView: mat4x4f) -> vec3f {
    let slope = (point.xy / params.renderSize * 2.0 - 1.0) * params.tanHalfFov;
    let other = (toOtherView * vec4f(slope * point.z, point.z, 1.0)).xyz;
    let ndc = other.xy / (other.z * params.tanHalfFov);
    return vec3f((ndc * 0.5 + 0.5) * params.renderSize, other.z);
}

// The motion in NDC of a point that stands still in the world.
fn cameraMotion(point: vec3f) -> vec2f {
    return 2.0 * (point.xy - reproject(point, params.viewToPreviousView).xy) / params.renderSize;
}

fn lockPoint(texel: vec2i, lock: vec4f) -> vec3f {
    return vec3f(vec2f(texel) + lock.xy, lock.z);
}

// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// The opaque surface under a texel.

@group(0) @binding(1) var SceneDepth: texture_2d<f32>;
// Motion since the last frame in NDC, packed. Zero where only the camera moved.
@group(0) @binding(2) var SceneVelocity: texture_2d<f32>;

fn surfacePoint(texel: vec2i) -> vec3f {
    return vec3f(vec2f(texel) + 0.5 + params.jitter, viewDistance(1.0 - textureLoad(SceneDepth, texel, 0).r)); // rewrite: reversed-depth
}

// In NDC.
fn surfaceMotion(texel: vec2i, point: vec3f) -> vec2f {
    let stored = textureLoad(SceneVelocity, texel, 0).xy;
    return 2.0 * stored; // rewrite: uv-motion
}

@group(0) @binding(3) var Locks: texture_2d<f32>;
@group(0) @binding(4) var PreviousGuide: texture_2d<f32>;
@group(0) @binding(6) var PreviousGuide_sampler: sampler;
// xy: motion in NDC. z: 1 where history can be trusted, down to 0. w: view distance.
@group(0) @binding(5) var Guide: texture_storage_2d<rgba16float, write>;

// What stood here a frame ago, over the distance of what stands here now:
// at HIDDEN or less it was another surface, and at SAME or more it was this one.
const HIDDEN: f32 = 0.7;
const SAME: f32 = 0.96;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) gl_GlobalInvocationID: vec3u) {
    let texel = vec2i(gl_GlobalInvocationID.xy);
    if !onGrid(texel, params.renderSize) {
        return;
    }
    let own = surfacePoint(texel);

    // An edge moves with what is in front, so find the nearest surface and the nearest live lock.
    var surface = own;
    var source = texel;
    var feature = vec3f(0.0);
    var locked = false;
    for (var y = -1; y <= 1; y++) {
        for (var x = -1; x <= 1; x++) {
            let neighbour = clamp(texel + vec2i(x, y), vec2i(0), vec2i(params.renderSize) - 1);
            let point = surfacePoint(neighbour);
            if point.z < surface.z {
                surface = point;
                source = neighbour;
            }
            let lock = textureLoad(Locks, neighbour, 0);
            if lock.w > 0.0 && (!locked || lock.z < feature.z) {
                feature = lockPoint(neighbour, lock);
                locked = true;
            }
        }
    }

    // The lock competes as a surface, with the motion of its own distance.
    var motion: vec2f;
    if locked && feature.z < surface.z {
        motion = cameraMotion(feature);
    } else {
        motion = surfaceMotion(source, surface);
    }

    // A thin feature comes and goes from the depth buffer, which is no disocclusion.
    var trust = 1.0;
    if !locked {
        let distances = textureGather(3, PreviousGuide, PreviousGuide_sampler, own.xy / params.renderSize - 0.5 * motion);
        let farthest = max(max(distances.x, distances.y), max(distances.z, distances.w));
        trust = smoothstep(HIDDEN, SAME, farthest / surface.z);
    }
    textureStore(Guide, texel, vec4f(motion, trust, own.z));
}
