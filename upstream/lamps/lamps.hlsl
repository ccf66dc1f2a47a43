// SPDX-License-Identifier: MIT OR Apache-2.0
// Tiled lighting of a flat picture. `Cull` finds the lamps that reach each tile, and `Shade` adds up only those.
#include "lamps.hlsli"

Texture2D<float3> Albedo : register(t1);
StructuredBuffer<uint> Masks : register(t2);
RWStructuredBuffer<uint> NewMasks : register(u0);

// One invocation for each tile.
[numthreads(8, 8, 1)]
void Cull(uint2 tile : SV_DispatchThreadID)
{
    if (any(tile * TILE >= size))
        return;
    float2 low = tile * TILE / size;
    float2 high = (tile + 1) * TILE / size;
    uint mask = 0;
    for (uint i = 0; i < min(lampCount, MAX_LAMPS); i++)
    {
        float2 centre = Lamps[i].position.xy;
        if (distance(centre, clamp(centre, low, high)) < reach)
            mask |= 1u << i;
    }
    NewMasks[TileIndex(tile)] = mask;
}

float4 Shade(float4 pixel : SV_Position) : SV_Target
{
    uint2 at = pixel.xy;
    float3 light = ambient;
    // Each turn takes the lowest bit off.
    for (uint mask = Masks[TileIndex(at / TILE)]; mask != 0; mask &= mask - 1)
    {
        Lamp lamp = Lamps[firstbitlow(mask)];
        float3 toLamp = lamp.position - float3(pixel.xy / size, 0);
        light += lamp.color * normalize(toLamp).z * Falloff(length(toLamp.xy));
    }
    return float4(Albedo[at] * light, 1);
}
