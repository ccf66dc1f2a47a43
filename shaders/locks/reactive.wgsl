// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Locking upscaler, pass 1 of 5, at render size. Optional: with no mask, bind one texel of zeros.
// Transparent draws leave no depth or motion, so history cannot follow them. This marks where they are.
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

// After and before transparent draws, both exposed.
@group(0) @binding(1) var SceneColor: texture_2d<f32>;
@group(0) @binding(2) var OpaqueColor: texture_2d<f32>;
// 0 where history may be kept, up to 1 where only this frame counts.
@group(0) @binding(3) var Reactive: texture_storage_2d<r32float, write>;

// The relative change of colour that gives a mask of one half.
const HALFWAY_CHANGE: f32 = 0.015;

fn largest(color: vec3f) -> f32 {
    return max(color.r, max(color.g, color.b));
}

struct Uniforms {
    // rewrite: exposure
    frameExposure: f32,
}
@group(0) @binding(4) var<uniform> uniforms: Uniforms;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) gl_GlobalInvocationID: vec3u) {
    let texel = vec2i(gl_GlobalInvocationID.xy);
    if !onGrid(texel, params.renderSize) {
        return;
    }
    let value = load_clamped(SceneColor, texel, 0).rgb; // rewrite: clamped-loads
    let after = select(value, vec3f(0.0), is_nan_vec3f(value)) * uniforms.frameExposure; // rewrite: exposure, nan-scrub
    let value_2 = textureLoad(OpaqueColor, texel, 0).rgb;
    let before = select(value_2, vec3f(0.0), is_nan_vec3f(value_2)) * uniforms.frameExposure; // rewrite: exposure, nan-scrub

    // Absolute in the dark, relative in highlights.
    let change = largest(abs(after - before)) / (1.0 + largest(before));
    textureStore(Reactive, texel, vec4f(change / (change + HALFWAY_CHANGE)));
}

fn load_clamped(image: texture_2d<f32>, at: vec2i, level: i32) -> vec4f {
    let last = vec2i(textureDimensions(image, level)) - 1;
    return textureLoad(image, max(min(at, last), vec2i(0)), level);
}

fn is_nan_vec3f(x: vec3f) -> vec3<bool> {
    return (bitcast<vec3u>(x) & vec3u(0x7fffffff)) > vec3u(0x7f800000);
}
