#version 450
#extension GL_GOOGLE_include_directive : require
// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Gathers what is brighter than the threshold from every level. Coarser levels spread it further.

#include "include/settings.glsl"
#include "include/light.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(TEXTURE(0)) uniform texture2D Chain;
layout(SAMPLER(0)) uniform sampler LinearClamp;
layout(IMAGE(0), rg16f) readonly uniform image2D Meter;
// It has the size of the chain's first level.
layout(IMAGE(1), r11f_g11f_b10f) writeonly uniform image2D Bloom;

void main()
{
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec2 uv = (vec2(at) + 0.5) / vec2(imageSize(Bloom));
    float exposure = imageLoad(Meter, ivec2(0)).r;

    vec3 glow = vec3(0.0);
    for (int level = 0; level < LEVELS; level++)
    {
        vec3 exposed = exposure * textureLod(sampler2D(Chain, LinearClamp), uv, float(level)).rgb;
        // A soft knee, so that a lamp does not pop as it crosses the threshold.
        float brightness = luminance(exposed);
        glow += exposed * brightness / (brightness + settings.threshold);
    }
    imageStore(Bloom, at, vec4(glow / float(LEVELS), 1.0));
}
