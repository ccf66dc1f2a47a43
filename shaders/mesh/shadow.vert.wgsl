// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// The mesh as the light sees it.

// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// What both passes need to place a vertex in the world.

struct VertexInput {
    @location(0) inPosition: vec3f,
    @location(1) inJoints: vec4u,
    @location(2) inWeights: vec4f,
    // One for each instance.
    @location(3) inPlacement_0: vec4f,
    @location(4) inPlacement_1: vec4f,
    @location(5) inPlacement_2: vec4f,
    @location(6) inPlacement_3: vec4f,
    @location(7) inTexCoord: vec2f,
}
var<private> in: VertexInput;
var<private> inPlacement: mat4x4f;

struct Skeleton {
    bones: array<mat4x4f, 4>,
}
@group(0) @binding(0) var<uniform> skeleton: Skeleton;

fn worldFromModel() -> mat4x4f {
    var skin = in.inWeights.x * skeleton.bones[in.inJoints.x];
    for (var i = 1; i < 4; i++) {
        skin += in.inWeights[i] * skeleton.bones[in.inJoints[i]];
    }
    return inPlacement * skin;
}

struct Light {
    lightFromWorld: mat4x4f,
}
@group(0) @binding(2) var<uniform> light: Light;

struct VertexOutput {
    @location(0) texCoord: vec2f,

    @builtin(position) gl_Position: vec4f,
}

@vertex
fn main(input: VertexInput) -> VertexOutput {
    in = input;
    inPlacement = mat4x4f(in.inPlacement_0, in.inPlacement_1, in.inPlacement_2, in.inPlacement_3);
    var out: VertexOutput;
    out.texCoord = in.inTexCoord;
    out.gl_Position = light.lightFromWorld * worldFromModel() * vec4f(in.inPosition, 1.0);
    out.gl_Position.y = -out.gl_Position.y; // rewrite: y-flip
    return out;
}
