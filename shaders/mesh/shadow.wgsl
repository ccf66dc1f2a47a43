// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Only depth is written. Light passes where the surface is cut out.

@group(0) @binding(1) var Albedo: texture_2d<f32>;
@group(0) @binding(3) var Albedo_sampler: sampler;

struct FragmentInput {
    @location(0) texCoord: vec2f,
}

@fragment
fn main(in: FragmentInput) {
    if textureSample(Albedo, Albedo_sampler, in.texCoord).a < 0.15 {
        discard;
    }
}
