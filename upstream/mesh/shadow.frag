#version 450
// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Only depth is written. Light passes where the surface is cut out.

layout(set = 0, binding = 1) uniform sampler2D Albedo;

layout(location = 0) in vec2 texCoord;

void main()
{
    if (texture(Albedo, texCoord).a < 0.15)
    {
        discard;
    }
}
