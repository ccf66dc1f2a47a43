#version 330 core
// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Batched sprites: six vertices a quad, already placed in pixels by the batcher.

layout(location = 0) in vec2 position;
layout(location = 1) in vec2 texCoord;
// Four normalised bytes, not premultiplied: fading a sprite changes one byte.
layout(location = 2) in vec4 color;

uniform mat4 clipFromPixel;

out vec2 uv;
out vec4 tint;

void main()
{
    uv = texCoord;
    tint = color;
    gl_Position = clipFromPixel * vec4(position, 0.0, 1.0);
}
