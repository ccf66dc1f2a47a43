// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Batched sprites. Blend with ONE, ONE_MINUS_SRC_ALPHA, for colour and alpha alike.

// Not premultiplied.
@group(0) @binding(1) var Atlas: texture_2d<f32>;
@group(0) @binding(2) var Atlas_sampler: sampler;

struct FragmentInput {
    @location(0) uv: vec2f,
    @location(1) tint: vec4f,
}

struct FragmentOutput {
    @location(0) Color: vec4f,
}

@fragment
fn main(in: FragmentInput) -> FragmentOutput {
    var out: FragmentOutput;
    let straight = textureSample(Atlas, Atlas_sampler, in.uv) * in.tint;

    // Premultiplied here, and only here: bytes that were premultiplied would band as they fade.
    out.Color = vec4f(straight.rgb * straight.a, straight.a);
    return out;
}
