#version 330 core
// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Batched sprites. Blend with ONE, ONE_MINUS_SRC_ALPHA, for colour and alpha alike.

// Not premultiplied.
uniform sampler2D Atlas;

in vec2 uv;
in vec4 tint;

layout(location = 0) out vec4 Color;

void main()
{
    vec4 straight = texture(Atlas, uv) * tint;

    // Premultiplied here, and only here: bytes that were premultiplied would band as they fade.
    Color = vec4(straight.rgb * straight.a, straight.a);
}
