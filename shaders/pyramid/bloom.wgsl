// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Gathers what is brighter than the threshold from every level. Coarser levels spread it further.

// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors

const LEVELS = 6;

struct Settings {
    renderSize: vec2i,
    // How far the exposure moves towards this frame's, from 0 to 1.
    adaptation: f32,
    // The exposed luminance above which a pixel glows.
    threshold: f32,
    bloomStrength: f32,
}
// lowered: binding 3000 in the GLSL
@group(0) @binding(4) var<uniform> settings: Settings;

fn luminance(radiance: vec3f) -> f32 {
    return dot(radiance, vec3f(0.2126, 0.7152, 0.0722));
}

@group(0) @binding(0) var Chain: texture_2d<f32>;
// lowered: binding 1000 in the GLSL
@group(0) @binding(1) var LinearClamp: sampler;
// lowered: `Meter` is a sampled `rg16float` texture, since core WebGPU cannot store `rg16float`
// lowered: binding 2000 in the GLSL
@group(0) @binding(2) var Meter: texture_2d<f32>;
// It has the size of the chain's first level.
// lowered: `Bloom` is an `rgba16float` storage texture, since core WebGPU cannot store `rg11b10ufloat`
// lowered: binding 2001 in the GLSL
@group(0) @binding(3) var Bloom: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) gl_GlobalInvocationID: vec3u) {
    let at = vec2i(gl_GlobalInvocationID.xy);
    let uv = (vec2f(at) + 0.5) / vec2f(textureDimensions(Bloom));
    let exposure = textureLoad(Meter, vec2i(0), 0).r;

    var glow = vec3f(0.0);
    for (var level = 0; level < LEVELS; level++) {
        let exposed = exposure * textureSampleLevel(Chain, LinearClamp, uv, f32(level)).rgb;
        // A soft knee, so that a lamp does not pop as it crosses the threshold.
        let brightness = luminance(exposed);
        glow += exposed * brightness / (brightness + settings.threshold);
    }
    textureStore(Bloom, at, as_rg11b10ufloat(vec4f(glow / f32(LEVELS), 1.0)));
}

// What an `rg11b10ufloat` texel keeps of a value.
fn as_rg11b10ufloat(value: vec4f) -> vec4f {
    let bits = bitcast<vec3u>(value.rgb);
    let finite = clamp(value.rgb, vec3f(0), vec3f(65024, 65024, 64512));
    let normal = bitcast<vec3f>(bitcast<vec3u>(finite) & vec3u(0xfffe0000, 0xfffe0000, 0xfffc0000));
    let steps = vec3f(0x1p20, 0x1p20, 0x1p19);
    let cut = select(normal, floor(finite * steps) / steps, finite < vec3f(0x1p-14));
    let is_nan = (bits & vec3u(0x7fffffff)) > vec3u(0x7f800000);
    return vec4f(select(cut, value.rgb, is_nan | (bits == vec3u(0x7f800000))), 1);
}
