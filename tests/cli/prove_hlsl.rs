//! `prove` on HLSL: a port written by hand is held to Direct3D's bytes and meaning.

use crate::sandbox::{Run, Sandbox};

const SCATTER: &str = "cbuffer Look : register(b0) { float gain; float2 shift; half bias; };
struct Probe { float3 at; float3 tint; };
StructuredBuffer<Probe> probes : register(t1);
Texture2D<float> depth : register(t2);
RWTexture2D<unorm float2> result : register(u3);
AppendStructuredBuffer<uint> found : register(u4);
float Fetch(Texture2D<float> from, int2 at) { return from[at]; }
[numthreads(8, 8, 1)]
void Scatter(uint2 id : SV_DispatchThreadID) {
    float near = Fetch(depth, int2(id) - 1) * gain;
    result[id] = float2(near + shift.y, probes[id.x].tint.z + bias);
    if (near > 0.5) found.Append(f32tof16(near));
}
[numthreads(1, 1, 1)]
void Other() {}
";

const SCATTER_BY_HAND: &str = "struct Look { gain: f32, shift_x: f32, shift_y: f32, bias: f32 }
@group(0) @binding(0) var<uniform> look: Look;
@group(0) @binding(1) var<storage> probes: array<f32>;
@group(0) @binding(2) var depth: texture_2d<f32>;
@group(0) @binding(3) var result: texture_storage_2d<rg32float, write>;
@group(0) @binding(4) var<storage, read_write> found: array<u32>;
@group(0) @binding(5) var<storage, read_write> found_counter: array<atomic<u32>>;
@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let at = vec2i(id.xy) - 1;
    let near = select(0.0, textureLoad(depth, at, 0).x, all(vec2u(at) < textureDimensions(depth))) * look.gain;
    var tint = 0.0;
    if id.x < arrayLength(&probes) / 6 { tint = probes[6 * id.x + 5]; }
    textureStore(result, id.xy, vec4f(saturate(vec2f(near + look.shift_y, tint + look.bias)), 0, 0));
    if near > 0.5 {
        let slot = atomicAdd(&found_counter[0], 1);
        if slot < arrayLength(&found) { found[slot] = pack2x16float(vec2f(near, 0)); }
    }
}
";

fn prove(edit: Option<[&str; 2]>) -> Run {
    crate::prove::prove(
        "a.hlsl",
        [SCATTER, SCATTER_BY_HAND],
        edit.as_slice(),
        " --stage compute -E Scatter",
    )
}

#[test]
fn a_port_with_direct3ds_bytes_and_guards_is_proved() {
    prove(None).exits(0).says("the same operations");
}

#[test]
fn the_only_entry_point_need_not_be_named() {
    let folder = Sandbox::new();
    folder.write("a.hlsl", SCATTER);
    folder.edit("a.hlsl", "[numthreads(1, 1, 1)]", "");
    folder.write("a.wgsl", SCATTER_BY_HAND);
    folder.run("prove a.hlsl a.wgsl").exits(0);
}

#[test]
fn an_image_in_a_buffer_needs_one_guard_and_no_second() {
    let folder = Sandbox::new();
    let main = "[numthreads(8, 8, 1)] void main(uint2 id : SV_DispatchThreadID) { sum[id] = sum[id + 1]; }";
    folder.write("a.hlsl", format!("RWTexture2D<float4> sum;\n{main}"));
    folder.run("translate a.hlsl -o a.wgsl").exits(0);
    folder.run("prove a.hlsl a.wgsl").exits(0);
    folder.edit(
        "a.wgsl",
        "return vec4f(0.0, 0.0, 0.0, 0.0)",
        "return sum.texels[0]",
    );
    folder.run("prove a.hlsl a.wgsl").exits(3);
}

#[test]
fn a_load_that_lost_its_guard_fails() {
    let texture = "all(vec2u(at) < textureDimensions(depth))";
    for guard in [texture, "id.x < arrayLength(&probes) / 6"] {
        prove(Some([guard, "true"])).exits(1).says("a.hlsl:");
    }
}

#[test]
fn wgsls_own_layouts_and_a_store_that_does_not_saturate_fail() {
    for edit in [
        ["gain: f32,", "@size(8) gain: f32,"],
        ["6 * id.x + 5", "8 * id.x + 6"],
        ["saturate(", "("],
    ] {
        prove(Some(edit)).exits(1);
    }
}

#[test]
fn an_image_with_no_format_must_hold_its_element() {
    let narrow = prove(Some(["rg32float", "r32float"]));
    narrow.exits(3).says("`result` must be rg32float");
}

#[test]
fn a_matrix_is_packed_by_the_pragma_that_is_in_force() {
    let pragma = "#pragma pack_matrix(row_major)";
    let block = "cbuffer C : register(b0) { float4x4 m; };";
    let main = "RWStructuredBuffer<float> o : register(u1);
[numthreads(1, 1, 1)] void main() { o[0] = m[0][1]; }";
    let by_rows = "struct C { m: mat4x4f }
@group(0) @binding(0) var<uniform> c: C;
@group(0) @binding(1) var<storage, read_write> o: array<f32>;
@compute @workgroup_size(1) fn main() { o[0] = c.m[0][1]; }";
    for (start, status) in [
        (format!("{pragma}\n{block}"), 0),
        (format!("#if 0\n{pragma}\n#endif\n{block}"), 1),
        (format!("{block}\n{pragma}"), 3),
    ] {
        crate::prove::prove(
            "a.comp.hlsl",
            [&format!("{start}\n{main}"), by_rows],
            &[],
            "",
        )
        .exits(status);
    }
}

#[test]
fn slangs_errors_name_the_included_file() {
    let folder = Sandbox::new();
    folder.write(
        "a.comp.hlsl",
        "#include \"b.hlsli\"\n[numthreads(1, 1, 1)] void main() { f(); }",
    );
    folder.write("b.hlsli", "\nfloat f() { return missing; }");
    folder.write("a.wgsl", "@compute @workgroup_size(1) fn main() {}");
    let refused = folder.run("prove a.comp.hlsl a.wgsl");
    refused.exits(3).says("b.hlsli:2: undefined identifier");
}
