#version 450
#extension GL_GOOGLE_include_directive : require
// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// The mesh as the camera sees it.

#include "skin.glsl"

layout(location = 7) in vec2 inTexCoord;
layout(location = 8) in vec3 inNormal;
layout(location = 9) in vec4 inTangent;

layout(set = 0, binding = 1) uniform Camera
{
    mat4 projection;
    mat4 view;
    mat4 lightFromWorld;
} camera;

layout(location = 0) out vec2 texCoord;
layout(location = 1) out vec3 worldPosition;
layout(location = 2) out vec3 worldNormal;
layout(location = 3) out vec4 worldTangent;
layout(location = 4) out vec4 lightClip;

void main()
{
    mat4 model = worldFromModel();
    vec4 world = model * vec4(inPosition, 1.0);
    texCoord = inTexCoord;
    worldPosition = world.xyz;
    // Bones stretch, so a normal takes the inverse transpose.
    worldNormal = transpose(inverse(mat3(model))) * inNormal;
    worldTangent = vec4(mat3(model) * inTangent.xyz, inTangent.w);
    lightClip = camera.lightFromWorld * world;
    gl_Position = camera.projection * camera.view * world;
}
