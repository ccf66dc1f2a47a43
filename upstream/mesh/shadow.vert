#version 450
#extension GL_GOOGLE_include_directive : require
// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// The mesh as the light sees it.

#include "skin.glsl"

layout(location = 7) in vec2 inTexCoord;

layout(push_constant) uniform Light
{
    mat4 lightFromWorld;
};

layout(location = 0) out vec2 texCoord;

void main()
{
    texCoord = inTexCoord;
    gl_Position = lightFromWorld * worldFromModel() * vec4(inPosition, 1.0);
}
