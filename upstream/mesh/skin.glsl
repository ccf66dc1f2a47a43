// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// What both passes need to place a vertex in the world.

layout(location = 0) in vec3 inPosition;
layout(location = 1) in uvec4 inJoints;
layout(location = 2) in vec4 inWeights;
// One for each instance.
layout(location = 3) in mat4 inPlacement;

layout(set = 0, binding = 0) uniform Skeleton
{
    mat4 bones[4];
} skeleton;

mat4 worldFromModel()
{
    mat4 skin = inWeights.x * skeleton.bones[inJoints.x];
    for (int i = 1; i < 4; i++)
    {
        skin += inWeights[i] * skeleton.bones[inJoints[i]];
    }
    return inPlacement * skin;
}
