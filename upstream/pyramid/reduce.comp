#version 450
#extension GL_GOOGLE_include_directive : require
// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Builds the whole mip chain in one dispatch. Each workgroup takes 32x32 pixels down to one texel.
// The last one to finish builds the top level from those, and meters the frame.

#include "include/settings.glsl"
#include "include/light.glsl"

#define SIDE 16
#define THREADS (SIDE * SIDE)

layout(local_size_x = SIDE, local_size_y = SIDE) in;

layout(TEXTURE(0)) uniform texture2D Scene;
layout(SAMPLER(0)) uniform sampler PointClamp;
// Mean radiance, and in alpha mean stops. The first level has half the frame's size, padded to whole tiles.
layout(IMAGE(0), rgba16f) coherent uniform image2D Levels[LEVELS];
// How many workgroups have finished. The last one sets it back to zero.
layout(IMAGE(6), r32ui) coherent uniform uimage2D Finished;
// The exposure, and the stops that it is adapted to.
layout(IMAGE(7), rg16f) uniform image2D Meter;

shared vec4 tile[SIDE][SIDE];
shared float sums[THREADS];
shared bool isLast;

// The padding repeats the edge's colour, and adds nothing to the meter.
vec4 pixel(ivec2 at)
{
    ivec2 inside = min(at, settings.renderSize - 1);
    vec3 radiance = texelFetch(sampler2D(Scene, PointClamp), inside, 0).rgb;
    return vec4(radiance, at == inside ? toStops(radiance) : 0.0);
}

// Halves the tile to side x side texels. Those threads get their texel, and any other gets zero.
vec4 halve(ivec2 thread, int side)
{
    bool isActive = thread.x < side && thread.y < side;
    vec4 mean = vec4(0.0);
    barrier();
    if (isActive)
    {
        ivec2 at = 2 * thread;
        mean = 0.25 * (tile[at.y][at.x] + tile[at.y][at.x + 1] + tile[at.y + 1][at.x] + tile[at.y + 1][at.x + 1]);
    }
    barrier();
    if (isActive)
        tile[thread.y][thread.x] = mean;
    return mean;
}

// Builds this thread's share of the top level, and gives the sum of its stops.
float buildTop(int index)
{
    ivec2 size = imageSize(Levels[5]);
    float sum = 0.0;
    for (int i = index; i < size.x * size.y; i += THREADS)
    {
        ivec2 at = ivec2(i % size.x, i / size.x);
        vec4 mean = 0.25 * (imageLoad(Levels[4], 2 * at) + imageLoad(Levels[4], 2 * at + ivec2(1, 0))
            + imageLoad(Levels[4], 2 * at + ivec2(0, 1)) + imageLoad(Levels[4], 2 * at + 1));
        imageStore(Levels[5], at, mean);
        sum += mean.a;
    }
    return sum;
}

void adapt(float stops)
{
    vec2 before = imageLoad(Meter, ivec2(0)).rg;
    // An exposure of zero means that no frame was metered yet.
    float adapted = before.r > 0.0 ? mix(before.g, stops, settings.adaptation) : stops;
    imageStore(Meter, ivec2(0), vec4(exposureFor(adapted), adapted, 0.0, 0.0));
}

void main()
{
    ivec2 thread = ivec2(gl_LocalInvocationID.xy);
    ivec2 group = ivec2(gl_WorkGroupID.xy);
    int index = int(gl_LocalInvocationIndex);

    ivec2 at = group * SIDE + thread;
    vec4 mean = 0.25 * (pixel(2 * at) + pixel(2 * at + ivec2(1, 0)) + pixel(2 * at + ivec2(0, 1)) + pixel(2 * at + 1));
    imageStore(Levels[0], at, mean);
    tile[thread.y][thread.x] = mean;

    int farthest = max(thread.x, thread.y);
    mean = halve(thread, 8);
    if (farthest < 8)
        imageStore(Levels[1], group * 8 + thread, mean);
    mean = halve(thread, 4);
    if (farthest < 4)
        imageStore(Levels[2], group * 4 + thread, mean);
    mean = halve(thread, 2);
    if (farthest < 2)
        imageStore(Levels[3], group * 2 + thread, mean);
    mean = halve(thread, 1);

    if (index == 0)
        imageStore(Levels[4], group, mean);
    // That texel must be visible before this workgroup is counted.
    memoryBarrierImage();
    barrier();
    if (index == 0)
        isLast = imageAtomicAdd(Finished, ivec2(0), 1u) + 1u == gl_NumWorkGroups.x * gl_NumWorkGroups.y;
    barrier();
    if (!isLast)
        return;

    sums[index] = buildTop(index);
    for (int stride = THREADS / 2; stride > 0; stride /= 2)
    {
        barrier();
        if (index < stride)
            sums[index] += sums[index + stride];
    }
    if (index == 0)
    {
        // A texel of the top level stands for 64x64 pixels.
        adapt(sums[0] * 4096.0 / float(settings.renderSize.x * settings.renderSize.y));
        imageAtomicExchange(Finished, ivec2(0), 0u);
    }
}
