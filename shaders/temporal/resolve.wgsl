// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Temporal upscaler, pass 2 of 2, at output size.
// Each pixel is a running weighted mean of the jittered samples that fell near it.

@group(0) @binding(1) var SceneColor: texture_2d<f32>;
// From pass 1, unfiltered.
@group(0) @binding(2) var Guide: texture_2d<f32>;
@group(0) @binding(4) var Guide_sampler: sampler;
// This pass's own output from the last frame, with a linear filter.
@group(0) @binding(3) var History: texture_2d<f32>;
@group(0) @binding(5) var History_sampler: sampler;

struct ResolveParams {
    renderSize: vec2f,
    outputSize: vec2f,
    jitter: vec2f, // from a texel's centre to its sample, in render pixels
    areaRatio: f32, // output pixels per render pixel
    keepHistory: f32, // 0 on the first frame and after a camera cut, else 1
}
@group(0) @binding(0) var<uniform> params: ResolveParams;

struct FragmentOutput {
    // rgb: the mean. a: the weight behind it.
    @location(0) Resolved: vec4f,
}

// A sample's weight is the sum of two Gaussians. The sharp one is an output pixel wide and
// makes the detail. The soft one is a render pixel wide and fills in until detail arrives.
const SHARP_FALLOFF: f32 = 5.5;
const SOFT_FALLOFF: f32 = 3.2;
const SOFT_WEIGHT: f32 = 0.03;

// The share of its weight that history keeps each frame. Moving it blurs it, so it keeps less.
const KEEP_STILL: f32 = 0.97;
const KEEP_MOVING: f32 = 0.62;
// The speed halfway between the two, in output pixels a frame.
const HALFWAY_SPEED: f32 = 0.8;

fn sampleWeight(offset: vec2f) -> f32 {
    let squared = dot(offset, offset);
    return exp2(-SHARP_FALLOFF * params.areaRatio * squared) + SOFT_WEIGHT * exp2(-SOFT_FALLOFF * squared);
}

// Catmull-Rom from five linear reads: the inner 2x2 texels share one, and the corners are dropped.
fn readHistory(position: vec2f) -> vec4f {
    let base = floor(position - 0.5) + 0.5;
    let t = position - base;
    let bend = 0.5 * t * (1.0 - t);
    let lowWeight = bend * (t - 1.0);
    let highWeight = -bend * t;
    let innerWeight = 1.0 + bend;

    let low = (base - 1.0) / params.outputSize;
    let high = (base + 2.0) / params.outputSize;
    let inner = (base + t * (0.5 + t * (2.0 - 1.5 * t)) / innerWeight) / params.outputSize;

    // Each arm of the cross, relative to a weight of 1 for its middle.
    let arms = vec4f(lowWeight, highWeight) / innerWeight.xyxy;
    let middle = textureSampleLevel(History, History_sampler, inner, 0.0);
    var sum = middle.rgb;
    sum += arms.x * textureSampleLevel(History, History_sampler, vec2f(low.x, inner.y), 0.0).rgb;
    sum += arms.y * textureSampleLevel(History, History_sampler, vec2f(inner.x, low.y), 0.0).rgb;
    sum += arms.z * textureSampleLevel(History, History_sampler, vec2f(high.x, inner.y), 0.0).rgb;
    sum += arms.w * textureSampleLevel(History, History_sampler, vec2f(inner.x, high.y), 0.0).rgb;

    // The weight skips the negative lobes, which could take it below zero.
    return vec4f(sum / (1.0 + dot(arms, vec4f(1.0))), middle.a);
}

@fragment
fn main(@builtin(position) gl_FragCoord: vec4f) -> FragmentOutput {
    var out: FragmentOutput;
    // This pixel's centre on the grid of this frame's samples.
    let position = gl_FragCoord.xy / params.outputSize * params.renderSize - params.jitter;
    let centre = vec2i(floor(position));

    // Weigh the nine nearest samples, and note the range of their colours.
    var fresh = vec4f(0.0);
    var darkest = load_clamped(SceneColor, centre, 0).rgb; // rewrite: clamped-loads
    var brightest = darkest;
    for (var y = -1; y <= 1; y++) {
        for (var x = -1; x <= 1; x++) {
            let texel = centre + vec2i(x, y);
            let tap = load_clamped(SceneColor, texel, 0).rgb; // rewrite: clamped-loads
            fresh += vec4f(tap, 1.0) * sampleWeight(vec2f(texel) + 0.5 - position);
            darkest = min(darkest, tap);
            brightest = max(brightest, tap);
        }
    }

    let guide = textureSampleLevel(Guide, Guide_sampler, (vec2f(centre) + 0.5) / params.renderSize, 0.0).xyz;
    let travel = 0.5 * guide.xy * params.outputSize;
    let previous = gl_FragCoord.xy - travel;
    let history = readHistory(previous);

    let speed = length(travel);
    let keep = mix(KEEP_STILL, KEEP_MOVING, speed / (speed + HALFWAY_SPEED));
    var weight = history.a * keep * guide.z * params.keepHistory;
    if any(previous < vec2f(0.0)) || any(previous > params.outputSize) {
        weight = 0.0; // it came from off the screen
    }

    // History outside the range of what is here now belongs to something that has left.
    let plausible = clamp(history.rgb, darkest, brightest);

    let total = weight + fresh.a;
    out.Resolved = vec4f((plausible * weight + fresh.rgb) / total, total);
    return out;
}

fn load_clamped(image: texture_2d<f32>, at: vec2i, level: i32) -> vec4f {
    let last = vec2i(textureDimensions(image, level)) - 1;
    return textureLoad(image, max(min(at, last), vec2i(0)), level);
}
