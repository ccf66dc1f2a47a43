// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors

#ifndef LIGHT_GLSL
#define LIGHT_GLSL

// The luminance that the meter takes for black.
const float DARKEST = 1.0 / 64.0;
// What the mean luminance is exposed to.
const float MIDDLE_GREY = 0.18;

float luminance(vec3 radiance)
{
    return dot(radiance, vec3(0.2126, 0.7152, 0.0722));
}

// Stops above black. A mean of these is not thrown by one small lamp.
float toStops(vec3 radiance)
{
    return log2(1.0 + luminance(radiance) / DARKEST);
}

float exposureFor(float stops)
{
    return MIDDLE_GREY / (DARKEST * exp2(stops));
}

// Brings radiance below 1, and keeps its hue.
vec3 compress(vec3 radiance)
{
    return radiance / (1.0 + max(radiance.r, max(radiance.g, radiance.b)));
}

#endif // LIGHT_GLSL
