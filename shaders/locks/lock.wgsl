// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Locking upscaler, pass 3 of 5, at render size.
// Ages the locks that arrive, and makes a new one wherever a sample hits a thin feature.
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

fn luma(color: vec3f) -> f32 {
    return dot(color, vec3f(0.25, 0.5, 0.25));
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

// With 0 the carry pass can be left out. Locks then move with whatever is behind them, and leave trails.

@group(0) @binding(3) var SceneColor: texture_2d<f32>;
@group(0) @binding(4) var PreviousLocks: texture_2d<f32>;
@group(0) @binding(5) var Locks: texture_storage_2d<rgba16float, write>;

struct Claims {
    claims: array<u32>,
}
@group(0) @binding(6) var<storage, read> claims: Claims;

// Frames that a lock outlives its last hit. It must fit above LIFE_SHIFT.
const LIFE: f32 = 12.0;
// A thin feature is this many times as bright as all its neighbours, after adding DARK to them.
const CONTRAST: f32 = 2.0;
const DARK: f32 = 0.02;
// Render pixels a frame by which a feature may stray from the cameras' motion and still count as fixed.
const STRAY: f32 = 0.1;
// A surface at less than this share of a lock's distance hides it.
const HIDING: f32 = 0.9;

// The last frame's lock that is now in this texel, or zeros.
fn arrivingLock(texel: vec2i, surface: vec3f) -> vec4f {
    let claim = claims.claims[indexOf(texel)];
    if claim == 0u {
        return vec4f(0.0);
    }
    let index = claim & ((1u << LIFE_SHIFT) - 1u);
    let width = u32(params.renderSize.x);
    let origin = vec2i(i32(index % width), i32(index / width));
    let lock = textureLoad(PreviousLocks, origin, 0);
    let point = reproject(lockPoint(origin, lock), params.previousViewToView);
    // The distance is this frame's. The old one would drift under an orbit or a dolly.
    return vec4f(point.xy - vec2f(texel), point.z, lock.w);
}

fn hitsThinFeature(texel: vec2i, surface: vec3f) -> bool {
    var own = 0.0;
    var brightestNeighbour = 0.0;
    for (var y = -1; y <= 1; y++) {
        for (var x = -1; x <= 1; x++) {
            let value = load_clamped(SceneColor, texel + vec2i(x, y), 0).rgb; // rewrite: clamped-loads
            let light = luma(select(value, vec3f(0.0), is_nan_vec3f(value)) * uniforms.frameExposure); // rewrite: exposure, nan-scrub
            if x == 0 && y == 0 {
                own = light;
            } else {
                brightestNeighbour = max(brightestNeighbour, light);
            }
        }
    }
    // Only the cameras move a lock, so it would lose a feature that moves on its own.
    let stray = 0.5 * (surfaceMotion(texel, surface) - cameraMotion(surface)) * params.renderSize;
    return own > CONTRAST * (brightestNeighbour + DARK) && length(stray) < STRAY;
}

struct Uniforms {
    // rewrite: exposure
    frameExposure: f32,
}
@group(0) @binding(7) var<uniform> uniforms: Uniforms;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) gl_GlobalInvocationID: vec3u) {
    let texel = vec2i(gl_GlobalInvocationID.xy);
    if !onGrid(texel, params.renderSize) {
        return;
    }
    let surface = surfacePoint(texel);

    var lock = arrivingLock(texel, surface);
    lock.w = lock.w * params.keepHistory - 1.0;
    let alive = lock.w > 0.0 && surface.z > HIDING * lock.z;

    if hitsThinFeature(texel, surface) {
        // A sample can hit any part of the feature. Averaging hits finds its middle.
        let hit = 0.5 + params.jitter;
        lock = vec4f(select(hit, mix(lock.xy, hit, 0.35), alive), surface.z, LIFE);
    } else if !alive {
        lock = vec4f(0.0);
    }
    textureStore(Locks, texel, lock);
}

fn load_clamped(image: texture_2d<f32>, at: vec2i, level: i32) -> vec4f {
    let last = vec2i(textureDimensions(image, level)) - 1;
    return textureLoad(image, max(min(at, last), vec2i(0)), level);
}

fn is_nan_vec3f(x: vec3f) -> vec3<bool> {
    return (bitcast<vec3u>(x) & vec3u(0x7fffffff)) > vec3u(0x7f800000);
}
