// SPDX-License-Identifier: MIT OR Apache-2.0
#pragma once

// The side of a tile, in pixels.
#define TILE 8
// A tile's mask has a bit for each lamp.
#define MAX_LAMPS 32u

// Direct3D packs these into 32 bytes: `size` follows `reach` in the first register, and
// `lampCount` takes what `ambient` leaves of the second.
cbuffer View : register(b0)
{
    float reach;
    float2 size;
    float3 ambient;
    uint lampCount;
};

// 24 bytes, with no padding. The position is in parts of the picture, and Z is the height above it.
struct Lamp
{
    float3 position;
    float3 color;
};

StructuredBuffer<Lamp> Lamps : register(t0);

uint TileIndex(uint2 tile)
{
    uint columns = (uint(size.x) + TILE - 1) / TILE;
    return tile.y * columns + tile.x;
}

// From 1 under the lamp to 0 at `reach`.
float Falloff(float distance, float softness = 2)
{
    float left = saturate(1 - distance / reach);
    return pow(left, softness);
}
