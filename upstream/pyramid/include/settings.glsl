// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors

#ifndef SETTINGS_GLSL
#define SETTINGS_GLSL

// Each kind of resource has a range of bindings, as where one source also serves Direct3D.
#define TEXTURE(slot) set = 0, binding = slot
#define SAMPLER(slot) set = 0, binding = 1000 + slot
#define IMAGE(slot) set = 0, binding = 2000 + slot

#define LEVELS 6

layout(set = 0, binding = 3000, std140) uniform Settings
{
    ivec2 renderSize;
    // How far the exposure moves towards this frame's, from 0 to 1.
    float adaptation;
    // The exposed luminance above which a pixel glows.
    float threshold;
    float bloomStrength;
} settings;

#endif // SETTINGS_GLSL
