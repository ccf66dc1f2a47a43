cbuffer Frame : register(b0) {
    float time;
    float strength;
};
Texture2D picture : register(t1);
SamplerState bilinear : register(s2);

struct Varyings {
    float4 position : SV_Position;
    float2 uv : TEXCOORD0;
};

// One triangle that covers the target.
Varyings VSMain(uint id : SV_VertexID) {
    Varyings result;
    result.uv = float2(id & 2, (id << 1) & 2);
    result.position = float4(result.uv * float2(2, -2) + float2(-1, 1), 0, 1);
    return result;
}

float4 PSMain(Varyings input) : SV_Target {
    float2 away = input.uv - 0.5;
    float wave = sin(40 * length(away) - 4 * time);
    float2 uv = input.uv + 0.1 * strength * wave * away;
    float3 color = picture.Sample(bilinear, uv).rgb;
    return float4(saturate(color + 0.2 * strength * wave), 1);
}
