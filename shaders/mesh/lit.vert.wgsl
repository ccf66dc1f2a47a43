// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// The mesh as the camera sees it.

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
    @location(8) inNormal: vec3f,
    @location(9) inTangent: vec4f,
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

struct Camera {
    projection: mat4x4f,
    view: mat4x4f,
    lightFromWorld: mat4x4f,
}
@group(0) @binding(1) var<uniform> camera: Camera;

struct VertexOutput {
    @location(0) texCoord: vec2f,
    @location(1) worldPosition: vec3f,
    @location(2) worldNormal: vec3f,
    @location(3) worldTangent: vec4f,
    @location(4) lightClip: vec4f,

    @builtin(position) gl_Position: vec4f,
}

@vertex
fn main(input: VertexInput) -> VertexOutput {
    in = input;
    inPlacement = mat4x4f(in.inPlacement_0, in.inPlacement_1, in.inPlacement_2, in.inPlacement_3);
    var out: VertexOutput;
    let model = worldFromModel();
    let world = model * vec4f(in.inPosition, 1.0);
    out.texCoord = in.inTexCoord;
    out.worldPosition = world.xyz;
    // Bones stretch, so a normal takes the inverse transpose.
    out.worldNormal = transpose(inverse_mat3x3f(mat3x3f(model[0].xyz, model[1].xyz, model[2].xyz))) * in.inNormal;
    out.worldTangent = vec4f(mat3x3f(model[0].xyz, model[1].xyz, model[2].xyz) * in.inTangent.xyz, in.inTangent.w);
    out.lightClip = camera.lightFromWorld * world;
    out.gl_Position = camera.projection * camera.view * world;
    out.gl_Position.y = -out.gl_Position.y; // rewrite: y-flip
    return out;
}

fn inverse_mat3x3f(m: mat3x3f) -> mat3x3f {
    let cofactors = mat3x3f(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    return transpose(cofactors) * (1.0 / dot(m[0], cofactors[0]));
}
