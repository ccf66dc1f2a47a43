#version 450
#extension GL_GOOGLE_include_directive : require
// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Exposes the frame, adds its bloom, and compresses the sum for display.

#include "include/settings.glsl"
#include "include/light.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(TEXTURE(0)) uniform texture2D Scene;
layout(TEXTURE(1)) uniform texture2D Bloom;
layout(SAMPLER(0)) uniform sampler LinearClamp;
layout(IMAGE(0), rg16f) readonly uniform image2D Meter;
layout(IMAGE(1), rgba8) writeonly uniform image2D Display;

void main()
{
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(at, settings.renderSize)))
        return;

    vec3 exposed = imageLoad(Meter, ivec2(0)).r * texelFetch(sampler2D(Scene, LinearClamp), at, 0).rgb;
    // A texel of the bloom covers 2x2 pixels, and the padding lies past the frame.
    vec2 uv = (vec2(at) + 0.5) / vec2(2 * textureSize(sampler2D(Bloom, LinearClamp), 0));
    vec3 glow = textureLod(sampler2D(Bloom, LinearClamp), uv, 0.0).rgb;
    imageStore(Display, at, vec4(compress(exposed + settings.bloomStrength * glow), 1.0));
}
