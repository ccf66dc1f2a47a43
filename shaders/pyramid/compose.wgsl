// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Exposes the frame, adds its bloom, and compresses the sum for display.

// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors

struct Settings {
    renderSize: vec2i,
    // How far the exposure moves towards this frame's, from 0 to 1.
    adaptation: f32,
    // The exposed luminance above which a pixel glows.
    threshold: f32,
    bloomStrength: f32,
}
// lowered: binding 3000 in the GLSL
@group(0) @binding(5) var<uniform> settings: Settings;

// Brings radiance below 1, and keeps its hue.
fn compress(radiance: vec3f) -> vec3f {
    return radiance / (1.0 + max(radiance.r, max(radiance.g, radiance.b)));
}

@group(0) @binding(0) var Scene: texture_2d<f32>;
@group(0) @binding(1) var Bloom: texture_2d<f32>;
// lowered: binding 1000 in the GLSL
@group(0) @binding(2) var LinearClamp: sampler;
// lowered: `Meter` is a sampled `rg16float` texture, since core WebGPU cannot store `rg16float`
// lowered: binding 2000 in the GLSL
@group(0) @binding(3) var Meter: texture_2d<f32>;
// lowered: binding 2001 in the GLSL
@group(0) @binding(4) var Display: texture_storage_2d<rgba8unorm, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) gl_GlobalInvocationID: vec3u) {
    let at = vec2i(gl_GlobalInvocationID.xy);
    if any(at >= settings.renderSize) {
        return;
    }

    let exposed = textureLoad(Meter, vec2i(0), 0).r * textureLoad(Scene, at, 0).rgb;
    // A texel of the bloom covers 2x2 pixels, and the padding lies past the frame.
    let uv = (vec2f(at) + 0.5) / vec2f(2 * vec2i(textureDimensions(Bloom, 0)));
    let glow = textureSampleLevel(Bloom, LinearClamp, uv, 0.0).rgb;
    textureStore(Display, at, vec4f(compress(exposed + settings.bloomStrength * glow), 1.0));
}
