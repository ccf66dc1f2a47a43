// HLSL whose WGSL is the point, or that is refused. lowerings.glsl says how to read this file.

//== registers.frag.hlsl
cbuffer Frame : register(b0) { float gain; };
Texture2D color : register(t0);
Texture2D layers[2] : register(t4, space1);
SamplerState point_clamp : register(s0);
[[vk::binding(7, 2)]] RWStructuredBuffer<uint> hits : register(u0);
Texture2D<float> anywhere;
float4 main(float2 uv : TEXCOORD) : SV_Target1 {
    hits[0] = 1;
    return color.Sample(point_clamp, uv) * layers[1].Sample(point_clamp, uv) * anywhere.Load(0) * gain;
}
//> has: @group(0) @binding(0) var<uniform> frame: Frame;
//> has: @group(0) @binding(100) var color: texture_2d<f32>;
//> has: @group(1) @binding(5) var layers_1:
//> has: @group(0) @binding(300) var point_clamp: sampler;
//> has: @group(2) @binding(7) var<storage, read_write> hits: array<u32>;
//> has: @group(0) @binding(1) var anywhere:
//> has: @location(1) SV_Target1: vec4f,

//== signature.vert.hlsl
struct VSInput {
    float3 position : POSITION; // in model space
    uint instance : SV_InstanceID;
};
struct VSOutput {
    // For the rasteriser.
    float4 position : SV_Position;
    nointerpolation float fade : FADE;
    noperspective centroid float2 uv : TEXCOORD3;
};
cbuffer Camera { float4x4 view; float4x4 bones[2]; };
float3 turn(float4x4 m, float3 v) { return mul((float3x3)m, v); }
VSOutput main(VSInput input) {
    VSOutput output = (VSOutput)0;
    float4x4 skin = bones[0] * 0.5 + bones[input.instance] * 0.5;
    output.position = mul(view, mul(skin, float4(turn(view, input.position), 1)));
    return output;
}
//> has: fn main(input: VSInput, @builtin(instance_index) instance: u32) -> VSOutput {
//> has: @location(0) position: vec3f, // in model space
//> has: // For the rasteriser.\n    @builtin(position) position: vec4f,
//> has: @location(0) @interpolate(flat) fade: f32,
//> has: @location(1) @interpolate(linear, centroid) uv: vec2f,
//> has: output.position = camera.view * (skin * vec4f(turn(camera.view, input.position), 1));
//> lacks: transpose

//== struct-used-whole.frag.hlsl
struct Varyings { float4 position : SV_Position; float2 uv : TEXCOORD; uint layer : SV_RenderTargetArrayIndex; };
float4 shade(Varyings v) { return v.uv.xyxy * v.position.w; }
void main(Varyings v, bool front : SV_IsFrontFace, out float4 color : SV_Target, out float depth : SV_Depth) {
    clip(v.uv - 0.5);
    color = shade(v);
    if (!front) { depth = 0; return; }
    depth = 1;
}
//> has: 1.0 / position.w
//> has: @builtin(frag_depth) depth: f32,
//> has: if any(v.uv - 0.5 < vec2f(0.0)) {\n        discard;

//== only-entry-of-its-stage.comp.hlsl
#define QUOTE(x) #x
Texture2D other : register(t0);
RWTexture2D<float3> image : register(u0);
float4 Pixel() : SV_Target { return other[uint2(0, 0)]; }
[maxvertexcount(3)] void Geometry(triangle float4 corners[3] : P, inout TriangleStream<float4> stream) {}
[RootSignature("DescriptorTable(UAV(u" QUOTE(0) ")), \
CBV(b0)")]
[numthreads(8, 8, 1)]
void Fill(uint2 at : SV_DispatchThreadID) { image[at] = 1; }
//> has: @binding(0) var image: texture_storage_2d<rgba32float, write>
//> has: fn main(
//> lacks: Pixel

//== two-entries.comp.hlsl
[numthreads(1, 1, 1)] void First() {}
[numthreads(1, 1, 1)] void Second() {}
//> shows: `-E NAME` picks one of First, Second

//== texels.comp.hlsl
Texture2D<float2> motion;
Texture2DArray<uint> ids;
Texture2DMS<float4> samples;
RWTexture2D<unorm float> shade;
RWTexture2D<uint> counts;
[[vk::image_format("rgba8ui")]] RWTexture3D<uint4> volume;
[numthreads(8, 8, 1)]
void main(uint3 at : SV_DispatchThreadID) {
    uint width, height, levels;
    motion.GetDimensions(1, width, height, levels);
    shade[at.xy] += motion[at.xy].y + motion.Load(int3(at.xy, levels - 1)).x + samples.Load(at.xy, 2).r;
    InterlockedMax(counts[at.xy], ids[at] + width);
    volume[at] = height;
}
//> has: load_or_zero(motion, at.xy).y
//> has: load_level_or_zero(motion, at.xy, i32(levels - 1u)).x
//> has: u32(sample) < textureNumSamples(image)
//> has: u32(layer) < textureNumLayers(image)
//> has: textureStore(shade, at.xy, saturate(
//> has: min(vec4u(height), vec4u(255u))

//== sampling.frag.hlsl
Texture2D<float> shadow;
TextureCubeArray<float3> probes;
Texture2D color;
SamplerState plain;
SamplerComparisonState compare;
float4 tap(Texture2D from, SamplerState how, float2 uv, float level = 2) { return from.SampleLevel(how, uv, level, int2(1, -1)); }
float4 main(float4 at : TEXCOORD) : SV_Target {
    float lit = shadow.SampleCmpLevelZero(compare, at.xy, at.z) + shadow.GatherCmp(compare, at.xy, at.z).x;
    return lit * tap(color, plain, at.xy) + color.GatherGreen(plain, at.xy) + probes.SampleBias(plain, at, 1).rgbr;
}
//> has: var shadow: texture_depth_2d;
//> has: textureSampleCompareLevel(shadow, compare, in.at.xy, in.at.z)
//> has: textureSampleLevel(from_, how, uv, level, vec2i(1, -1))
//> has: textureGather(1, color, plain, in.at.xy)

//== counters.comp.hlsl
struct Particle { float3 at; float age; };
ConsumeStructuredBuffer<Particle> alive : register(u0);
[[vk::counter_binding(9)]] AppendStructuredBuffer<Particle> kept : register(u1);
Buffer<float2> ages : register(t3);
[numthreads(64, 1, 1)]
void main() { Particle p = alive.Consume(); p.age += ages.Load(3).x; kept.Append(p); }
//> has: @binding(2) var<storage, read_write> alive_counter: atomic<u32>;
//> has: @binding(9) var<storage, read_write> kept_counter: atomic<u32>;
//> has: var<storage, read> ages: array<vec2f>;

//== globals.frag.hlsl
// How bright.
float gain; // linear
row_major float2x2 turn;
static const float HALF = 0.5;
[[vk::constant_id(3)]] const bool FLIP = false;
float4 main(float2 uv : TEXCOORD) : SV_Target { return mul(uv, turn).xyxy * (FLIP ? gain : HALF); }
//> has: // How bright.\nstruct Globals {\n    gain: f32, // linear
//> has: @id(3) override FLIP: bool = false;

//== initial-value.frag.hlsl
const float GAIN = 2;
float4 main() : SV_Target { return GAIN; }
//> refused: `GAIN` is zero unless the host sets it

//== sixteen-bits.comp.hlsl f16
#define __HLSL_ENABLE_16_BIT 1
struct Sample { half3 color; half weight; float depth; };
RWStructuredBuffer<Sample> samples;
[numthreads(1, 1, 1)]
void main() { half weight = samples[0].weight; samples[0].color *= max(weight * 2.0, 0.5); }
//> has: color: array<f16, 3>,
//> has: max(weight * 2.0h, 0.5h)

//== unused-wide-types.frag.hlsl
typedef uint64_t Key;
struct Wide { double value; };
RaytracingAccelerationStructure scene;
Key hash(Key key) { return key * 3; }
float4 main() : SV_Target { return 1; }
//> lacks: hash

//== used-wide-type.frag.hlsl
typedef uint64_t Key;
float4 main() : SV_Target { Key key = 1; return key; }
//> refused: WebGPU has no 64-bit integers

//== inheritance.frag.hlsl
struct Base { float x; };
struct Derived : Base { float y; };
float4 main() : SV_Target { Derived d; return d.y; }
//> refused: does not translate inheritance

//== operator.frag.hlsl
struct Dual { float x; Dual operator+(Dual other) { return other; } };
float4 main() : SV_Target { Dual d; return d.x; }
//> refused: overloaded operators

//== layer.vert.hlsl
void main(out float4 position : SV_Position, out uint layer : SV_RenderTargetArrayIndex) { position = 0; layer = 0; }
//> refused: `SV_RenderTargetArrayIndex` coming out of a vertex shader

//== wave-without-feature.comp.hlsl
RWBuffer<uint> sums;
[numthreads(64, 1, 1)] void main() { sums[0] = WaveActiveSum(1u); }
//> refused: core WebGPU has no subgroup operations

//== derivatives-in-compute.comp.hlsl
Texture2D color; SamplerState how; RWTexture2D<float4> image;
[numthreads(2, 2, 1)] void main(uint2 at : SV_DispatchThreadID) { image[at] = color.Sample(how, at); }
//> refused: `Sample` in a compute shader

//== flat-struct.frag.hlsl
#define WHOLE true
struct In { float fade : FADE; };
#if WHOLE
float4 main(nointerpolation In input) : SV_Target { return input.fade + 1.xxxx; }
#endif
//> has: @interpolate(flat) fade

//== chained-texels.comp.hlsl
RWTexture2D<float2> first, second;
[numthreads(1, 1, 1)] void main(uint2 at : SV_DispatchThreadID) { first[at] = second[at] = at; }
//> has: textureStore(second, at, texel);\n    textureStore(first, at, vec4f(texel.xy, 0, 0));

//== empty-struct.frag.hlsl
struct Nothing {};
float4 main() : SV_Target { Nothing nothing; return 1; }
//> refused: structs with no members

//== too-few-numbers.frag.hlsl
float4 main() : SV_Target { return float4(1, 2, 3); }
//> refused: `float4` holds 4 numbers, and this gives 3

//== misspelt.frag.hlsl
float4 main(float4 color : COLOR) : SV_Target { return saturat(color); }
//> shows: did you mean `saturate`?
