// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Locking upscaler, pass 2 of 5, over the last frame's grid.
// No motion vector points at a feature that no sample hit, so each lock is thrown forward
// by the two cameras and its own distance, and claims the texel where it lands.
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

// A lock remembers a feature that is finer than a pixel through the frames in which no sample hits it.
// It is a vec4: its position inside its texel, its own view distance, and the frames it has left to live.
// A claim on a texel is a lock's life above the index of the texel that held the lock a frame ago.
const LIFE_SHIFT: u32 = 27u;

fn onGrid(texel: vec2i, size: vec2f) -> bool {
    return all(texel >= vec2i(0)) & all(texel < vec2i(size));
}

fn indexOf(texel: vec2i) -> u32 {
    return u32(texel.y * i32(params.renderSize.x) + texel.x);
}

// A point is a position and a view distance. This gives the same point as another camera sees it.
fn reproject(point: vec3f, toOtherView: mat4x4f) -> vec3f {
    let slope = (point.xy / params.renderSize * 2.0 - 1.0) * params.tanHalfFov;
    let other = (toOtherView * vec4f(slope * point.z, point.z, 1.0)).xyz;
    let ndc = other.xy / (other.z * params.tanHalfFov);
    return vec3f((ndc * 0.5 + 0.5) * params.renderSize, other.z);
}

fn lockPoint(texel: vec2i, lock: vec4f) -> vec3f {
    return vec3f(vec2f(texel) + lock.xy, lock.z);
}

@group(0) @binding(1) var PreviousLocks: texture_2d<f32>;
// One for each texel. Zeroed before this pass.
struct Claims {
    claims: array<atomic<u32>>,
}
@group(0) @binding(2) var<storage, read_write> claims: Claims;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) gl_GlobalInvocationID: vec3u) {
    let texel = vec2i(gl_GlobalInvocationID.xy);
    if !onGrid(texel, params.renderSize) {
        return;
    }
    let lock = textureLoad(PreviousLocks, texel, 0);
    if lock.w == 0.0 {
        return;
    }
    let point = reproject(lockPoint(texel, lock), params.previousViewToView);
    let landing = vec2i(floor(point.xy));
    if point.z > 0.0 && onGrid(landing, params.renderSize) {
        // Life is in the top bits, so the longest-lived wins, whatever the order of threads.
        _ = atomicMax(&claims.claims[indexOf(landing)], (u32(lock.w) << LIFE_SHIFT) | indexOf(texel));
    }
}
