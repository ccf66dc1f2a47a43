// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Batched sprites: six vertices a quad, already placed in pixels by the batcher.

struct VertexInput {
    @location(0) position: vec2f,
    @location(1) texCoord: vec2f,
    // Four normalised bytes, not premultiplied: fading a sprite changes one byte.
    @location(2) color: vec4f,
}

struct Uniforms {
    clipFromPixel: mat4x4f,
}
@group(0) @binding(0) var<uniform> uniforms: Uniforms;

struct VertexOutput {
    @location(0) uv: vec2f,
    @location(1) tint: vec4f,

    @builtin(position) gl_Position: vec4f,
}

@vertex
fn main(in: VertexInput) -> VertexOutput {
    var out: VertexOutput;
    out.uv = in.texCoord;
    out.tint = in.color;
    out.gl_Position = uniforms.clipFromPixel * vec4f(in.position, 0.0, 1.0);
    return out;
}
