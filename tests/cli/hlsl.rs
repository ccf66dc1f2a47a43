//! HLSL through `add` and `check`. These need slangc, and no GPU.

use crate::sandbox::Sandbox;

const EFFECT: &str = "struct Constants { float gain; float2 viewportSize; };
cbuffer Frame : register(b0) { Constants frame; };
Texture2D<float> source : register(t0);
RWTexture2D<float> outBright : register(u0);
Texture2D<float> srcBright : register(t0);
SamplerState linearClamp : register(s0);
[numthreads(8, 8, 1)]
void Brighten(uint2 id : SV_DispatchThreadID) { outBright[id] = frame.gain * source[id + 1]; }
float4 Show(float4 at : SV_Position) : SV_Target {
    return srcBright.SampleLevel(linearClamp, at.xy / frame.viewportSize, 0);
}
";

fn added(file: &str, text: &str, flags: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(&format!("../fx/{file}"), text);
    sandbox.run(&format!("add ../fx{flags}")).exits(0);
    sandbox
}

#[test]
fn each_entry_point_of_a_file_is_a_pass_and_a_struct_of_constants_is_taken_apart() {
    let sandbox = added("effect.hlsl", EFFECT, "");
    let manifest = sandbox.read("shaders/fx/port.toml");
    for line in [
        "entry = \"Brighten\"",
        "entry = \"Show\"",
        "read.srcBright = \"outBright\"",
        "format = \"r16float\"",
        "\"frame.viewportSize\" = \"render_size\"",
    ] {
        assert!(manifest.contains(line), "{line} is not in {manifest}");
    }
    let checked = sandbox.run("check --no-gpu").exits(0);
    checked.says("Brighten: proved").says("Show: proved");
}

#[test]
fn a_port_that_drops_a_guard_fails_with_no_gpu_to_show_it() {
    let sandbox = added("effect.hlsl", EFFECT, " --pass Brighten");
    let wgsl = sandbox.read("shaders/fx/Brighten.wgsl");
    let unguarded = wgsl.replace(
        "load_or_zero(source, id + 1u)",
        "textureLoad(source, id + 1u, 0)",
    );
    assert_ne!(wgsl, unguarded);
    sandbox.write("hand/Brighten.wgsl", unguarded);
    let verified = sandbox.run("verify fx --no-gpu --wgsl hand");
    verified.exits(1).says("effect.hlsl:8");
}

#[test]
fn stages_link_by_semantic_and_hlsl_is_known_by_its_text() {
    let draw = "float4x4 worldViewProj;
        struct Varyings { float4 at : SV_Position; float2 uv : TEXCOORD0; float3 normal : NORMAL; };
        Varyings DrawVS(float3 position : POSITION, float3 normal : NORMAL, float2 uv : TEXCOORD0) {
            Varyings own = { mul(worldViewProj, float4(position, 1)), uv, normal };
            return own;
        }
        float4 DrawPS(float3 facing : NORMAL, float2 place : TEXCOORD) : SV_Target { return float4(place, facing.zx); }";
    let sandbox = added("draw.frag", draw, "");
    let manifest = sandbox.read("shaders/fx/port.toml");
    assert!(manifest.contains("vertex-entry = \"DrawVS\""), "{manifest}");
    sandbox.run("check --no-gpu").exits(0).says("draw: proved");
}

#[test]
fn each_function_of_a_library_is_proved() {
    let library = "struct Ray { float3 origin; float steps[2]; };
        namespace Grade { float3 Apply(float3x2 m, float2 v, out bool big) { big = v.x > 1; return mul(m, v); } }
        Ray Advance(Ray ray, int by) { ray.origin += ray.steps[by & 1]; return ray; }
        float4 Tap(Texture2D picture, SamplerState how, float2 uv) { return picture.SampleLevel(how, uv, 0); }";
    let checked = added("grade.hlsli", library, " --library").run("check --no-gpu");
    let checked = checked.exits(0).says("Grade_Apply: proved");
    checked.says("Advance: proved").says("Tap: proved");
}

/// As DXC names things, and with a second entry point. It stores `scale * 2` where the source below does.
const READY: &str = "OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %other \"Other\"
    OpEntryPoint GLCompute %fill \"Fill\" %id
    OpExecutionMode %other LocalSize 1 1 1
    OpExecutionMode %fill LocalSize 64 1 1
    OpName %Look \"type.Look\"
    OpMemberName %Look 0 \"scale\"
    OpName %look \"Look\"
    OpName %Numbers \"type.RWStructuredBuffer.uint\"
    OpName %numbers \"numbers\"
    OpDecorate %id BuiltIn LocalInvocationIndex
    OpDecorate %Look Block
    OpMemberDecorate %Look 0 Offset 0
    OpDecorate %Numbers BufferBlock
    OpMemberDecorate %Numbers 0 Offset 0
    OpDecorate %array ArrayStride 4
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
    %factor = OpConstant %uint 2
    %array = OpTypeRuntimeArray %uint
    %Look = OpTypeStruct %uint
    %Numbers = OpTypeStruct %array
    %to_look = OpTypePointer Uniform %Look
    %to_numbers = OpTypePointer Uniform %Numbers
    %to_word = OpTypePointer Uniform %uint
    %to_id = OpTypePointer Input %uint
    %look = OpVariable %to_look Uniform
    %numbers = OpVariable %to_numbers Uniform
    %id = OpVariable %to_id Input
    %other = OpFunction %void None %signature
    %1 = OpLabel
    OpReturn
    OpFunctionEnd
    %fill = OpFunction %void None %signature
    %2 = OpLabel
    %from = OpAccessChain %to_word %look %zero
    %scale = OpLoad %uint %from
    %value = OpIMul %uint %scale %factor
    %index = OpLoad %uint %id
    %to = OpAccessChain %to_word %numbers %zero %index
    OpStore %to %value
    OpReturn
    OpFunctionEnd";

#[test]
fn ready_spirv_takes_the_compilers_place() {
    let source = "cbuffer Look { uint scale; }; RWStructuredBuffer<uint> numbers;
        [numthreads(64, 1, 1)] void Fill(uint index : SV_GroupIndex) { numbers[index] = scale * 2; }";
    let sandbox = added("fill.hlsl", source, "");
    let key = "entry = \"Fill\"";
    sandbox.edit(
        "shaders/fx/port.toml",
        key,
        &format!("{key}\nspirv = \"fill.spv\""),
    );
    let verify = |assembly: &str| {
        sandbox.write("../fill.spvasm", assembly);
        let mut assembler = std::process::Command::new("spirv-as");
        assembler
            .args(["--target-env", "spv1.0"])
            .arg(sandbox.path("../fill.spvasm"));
        let binary = sandbox.path("upstream/fx/fill.spv");
        assert!(assembler.arg("-o").arg(binary).status().unwrap().success());
        sandbox.run("verify fx --no-gpu")
    };
    verify(READY).exits(0).says("fill: proved");
    verify(&READY.replace("%uint 2", "%uint 3")).exits(1);
    let broken = verify(&READY.replace("%scale %factor", "%scale %missing"));
    broken.exits(3).says("fill.spv: it uses the id");
}

#[test]
fn a_load_out_of_range_is_zero_under_the_hosts_depth_too() {
    let shader = "Texture2D<float> depth; RWTexture2D<float> nearest;
        [numthreads(8, 8, 1)] void main(int2 id : SV_DispatchThreadID) {
            nearest[id] = min(depth[id], min(depth[id + 1], depth.Load(int3(id, 0), int2(-1, 0))));
        }";
    let sandbox = added("near.hlsl", shader, " --host depth=reversed");
    assert!(
        sandbox
            .read("shaders/fx/port.toml")
            .contains("reversed-depth")
    );
    sandbox.run("check --no-gpu").exits(0);
}

#[test]
fn a_pass_is_tried_with_the_vertex_shader_that_it_keeps() {
    let shader = "Texture2D picture; SamplerState how;
        float4 CoverVS(uint id : SV_VertexID, out float2 uv : TEXCOORD0) : SV_Position {
            uv = float2(id & 1, id >> 1) * 2; return float4(uv * 2 - 1, 0, 1);
        }
        float4 CopyPS(float4 at : SV_Position, float2 uv : TEXCOORD0) : SV_Target { return picture.Sample(how, uv); }
        float4 StrayPS(float4 at : SV_Position, float2 st : OTHER) : SV_Target { return picture.Sample(how, st); }";
    let sandbox = added("cover.hlsl", shader, "");
    let manifest = sandbox.read("shaders/fx/port.toml");
    assert_eq!(manifest.matches("[[pass]]").count(), 1, "{manifest}");
}

#[test]
fn a_store_of_halves_is_rounded_and_saturated() {
    let shader =
        "Texture2D<half2> picture; RWTexture2D<unorm half> low; RWTexture2D<snorm half2> wide;
        [numthreads(8, 8, 1)] void main(uint2 id : SV_DispatchThreadID) {
            float2 value = float2(picture[id]) * 6 - 3; low[id] = value.x; wide[id] = value;
        }";
    let sandbox = added("fit.hlsl", shader, " --feature f16 -D__HLSL_ENABLE_16_BIT");
    sandbox.run("check --no-gpu").exits(0).says(": proved");
}

#[test]
fn an_effect_in_place_with_offsets_in_a_loop_passes() {
    let shader = "Texture2D<float4> inoutColorReadonly; RWTexture2D<float4> inoutColorWriteonly;
        float4 tap(int2 at, int2 offset) { return inoutColorReadonly.Load(int3(at, 0), offset); }
        [numthreads(8, 8, 1)] void Soften(int2 id : SV_DispatchThreadID) {
            float4 sum = 0;
            [unroll] for (int i = -1; i <= 1; i++) sum += tap(id, int2(i, 1));
            if (sum.x > 1.5) inoutColorWriteonly[id] = sum / 3;
        }";
    let sandbox = added("soften.hlsl", shader, "");
    let manifest = sandbox.read("shaders/fx/port.toml");
    assert!(
        manifest.contains("onto = \"inoutColorReadonly\""),
        "{manifest}"
    );
    assert!(manifest.contains("not confirmed: its name says that it is changed in place"));
    assert_eq!(manifest.matches("rgba32float").count(), 2, "{manifest}");
    sandbox.run("check --no-gpu").exits(0);
}
