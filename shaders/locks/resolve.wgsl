// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Locking upscaler, pass 5 of 5, at output size.
// Each pixel is a running weighted mean of the jittered samples that fell near it.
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

fn luma(color: vec3f) -> f32 {
    return dot(color, vec3f(0.25, 0.5, 0.25));
}

fn lockPoint(texel: vec2i, lock: vec4f) -> vec3f {
    return vec3f(vec2f(texel) + lock.xy, lock.z);
}

// Exposed, and finite.
@group(0) @binding(1) var SceneColor: texture_2d<f32>;
@group(0) @binding(2) var Guide: texture_2d<f32>;
@group(0) @binding(9) var Guide_sampler: sampler;
@group(0) @binding(3) var Locks: texture_2d<f32>;
@group(0) @binding(4) var Reactive: texture_2d<f32>;
@group(0) @binding(10) var Reactive_sampler: sampler;
// This pass's own output from the last frame, with a linear filter.
@group(0) @binding(5) var History: texture_2d<f32>;
@group(0) @binding(11) var History_sampler: sampler;
// rgb: the mean, exposed. a: the weight behind it.
@group(0) @binding(6) var Resolved: texture_storage_2d<rgba16float, write>;
@group(0) @binding(7) var Radiance: texture_storage_2d<rgba16float, write>; // rewrite: exposure

// A sample's weight is the sum of two Gaussians. The sharp one is an output pixel wide and
// makes the detail. The soft one is a render pixel wide and fills in until detail arrives.
const SHARP_FALLOFF: f32 = 5.5;
const SOFT_FALLOFF: f32 = 3.2;
const SOFT_WEIGHT: f32 = 0.015;
// Where history is dropped on purpose no detail will arrive, so the soft one takes over.
const REACTIVE_WEIGHT: f32 = 0.5;
// The luma at which a sample counts half, so that one glint cannot flood its pixel.
const HIGHLIGHT: f32 = 16.0;

// The share of its weight that history keeps each frame. Moving it blurs it, so it keeps less.
const KEEP_STILL: f32 = 0.97;
const KEEP_MOVING: f32 = 0.55;
// The speed halfway between the two, in output pixels a frame.
const HALFWAY_SPEED: f32 = 1.5;

// Catmull-Rom from nine linear reads: the inner two texels of each axis share one.
fn historyColor(position: vec2f) -> vec3f {
    let base = floor(position - 0.5) + 0.5;
    let t = position - base;
    let bend = 0.5 * t * (1.0 - t);
    let weights = array<vec2f, 3>(bend * (t - 1.0), 1.0 + bend, -bend * t);
    let offsets = array<vec2f, 3>(vec2f(-1.0), t * (0.5 + t * (2.0 - 1.5 * t)) / weights[1], vec2f(2.0));

    var sum = vec3f(0.0);
    for (var y = 0; y < 3; y++) {
        for (var x = 0; x < 3; x++) {
            let uv = (base + vec2f(offsets[x].x, offsets[y].y)) / params.outputSize;
            sum += weights[x].x * weights[y].y * textureSampleLevel(History, History_sampler, uv, 0.0).rgb;
        }
    }
    return max(sum, vec3f(0.0));
}

struct Uniforms {
    // rewrite: exposure
    frameExposure: f32,
}
@group(0) @binding(8) var<uniform> uniforms: Uniforms;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) gl_GlobalInvocationID: vec3u) {
    let pixel = vec2i(gl_GlobalInvocationID.xy);
    if !onGrid(pixel, params.outputSize) {
        return;
    }
    let ratio = params.outputSize / params.renderSize;
    let position = (vec2f(pixel) + 0.5) / ratio;
    let centre = vec2i(floor(position - params.jitter));

    // Read by UV, so that one texel of zeros can stand in for the mask.
    let centreUv = (vec2f(centre) + 0.5) / params.renderSize;
    let reactive = textureSampleLevel(Reactive, Reactive_sampler, centreUv, 0.0).r;
    let softWeight = mix(SOFT_WEIGHT, REACTIVE_WEIGHT, reactive);

    // Weigh the nine nearest samples, note the range of their colours, and look for a lock.
    var fresh = vec4f(0.0);
    let value = load_clamped(SceneColor, centre, 0).rgb; // rewrite: clamped-loads
    var darkest = select(value, vec3f(0.0), is_nan_vec3f(value)) * uniforms.frameExposure; // rewrite: exposure, nan-scrub
    var brightest = darkest;
    var spared = false;
    for (var y = -1; y <= 1; y++) {
        for (var x = -1; x <= 1; x++) {
            let texel = centre + vec2i(x, y);
            let value_2 = load_clamped(SceneColor, texel, 0).rgb; // rewrite: clamped-loads
            let tap = select(value_2, vec3f(0.0), is_nan_vec3f(value_2)) * uniforms.frameExposure; // rewrite: exposure, nan-scrub
            let offset = vec2f(texel) + 0.5 + params.jitter - position;
            let sharp = exp2(-SHARP_FALLOFF * dot(offset * ratio, offset * ratio));
            let soft = exp2(-SOFT_FALLOFF * dot(offset, offset));
            fresh += vec4f(tap, 1.0) * (sharp + softWeight * soft) / (1.0 + luma(tap) / HIGHLIGHT);
            darkest = min(darkest, tap);
            brightest = max(brightest, tap);

            if onGrid(texel, params.renderSize) {
                // Only within one output pixel: any wider, and the feature's wake is spared too.
                let lock = textureLoad(Locks, texel, 0);
                let apart = abs(lockPoint(texel, lock).xy - position) * ratio;
                spared = spared || (lock.w > 0.0 && max(apart.x, apart.y) < 1.0);
            }
        }
    }

    let guide = textureSampleLevel(Guide, Guide_sampler, centreUv, 0.0).xyz;
    let travel = 0.5 * guide.xy * params.outputSize;
    let previous = vec2f(pixel) + 0.5 - travel;

    let speed = length(travel);
    let keep = mix(KEEP_STILL, KEEP_MOVING, speed / (speed + HALFWAY_SPEED)) * guide.z * (1.0 - reactive);
    var weight = textureSampleLevel(History, History_sampler, previous / params.outputSize, 0.0).a * keep * params.keepHistory;
    if !onGrid(vec2i(floor(previous)), params.outputSize) {
        weight = 0.0; // it came from off the screen
    }

    // History outside the range of what is here now belongs to something that has left,
    // unless a lock says that it is still here and this frame's samples missed it.
    var history = historyColor(previous) * params.exposureChange;
    if !spared {
        history = clamp(history, darkest, brightest);
    }

    let total = weight + fresh.a;
    let texel_2 = vec4f((history * weight + fresh.rgb) / total, total);
    textureStore(Resolved, pixel, texel_2);
    textureStore(Radiance, pixel, vec4f(texel_2.rgb / uniforms.frameExposure, texel_2.a)); // rewrite: exposure
}

fn load_clamped(image: texture_2d<f32>, at: vec2i, level: i32) -> vec4f {
    let last = vec2i(textureDimensions(image, level)) - 1;
    return textureLoad(image, max(min(at, last), vec2i(0)), level);
}

fn is_nan_vec3f(x: vec3f) -> vec3<bool> {
    return (bitcast<vec3u>(x) & vec3u(0x7fffffff)) > vec3u(0x7f800000);
}
