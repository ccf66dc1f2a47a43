//! HLSL on the GPU: every intrinsic against values from its definition, and constant buffers against Direct3D's bytes.

use crate::gpu::{Job, Resource, TARGET_SIZE, same};
use crate::{assert_no_faults, tint};

/// Statements, an expression whose components are read in order, and those. `one` is 1 and `bit` is `1u`.
type Row = (&'static str, &'static str, &'static [f32]);

const ALL_ONES: f32 = u32::MAX as f32;

#[rustfmt::skip]
const ARITHMETIC: &[Row] = &[
    ("", "radians(90 * one)", &[std::f32::consts::FRAC_PI_2]),
    ("", "degrees(one)", &[57.29578]),
    ("", "sin(float2(one, 2))", &[0.841471, 0.909297]),
    ("", "cos(one)", &[0.540302]),
    ("float2 r = one; sincos(r.x, r.x, r.y);", "r", &[0.841471, 0.540302]),
    ("", "tan(one)", &[1.557408]),
    ("", "asin(0.6 * one)", &[0.643501]),
    ("", "acos(0.6 * one)", &[0.927295]),
    ("", "atan(2 * one)", &[1.107149]),
    ("", "atan2(one, -2)", &[2.677945]),
    ("", "float3(sinh(one), cosh(one), tanh(one))", &[1.175201, 1.543081, 0.761594]),
    ("", "pow(float2(2, 9) * one, 1.5)", &[2.828427, 27.0]),
    ("", "float2(exp(2 * one), exp2(3 * bit))", &[7.389056, 8.0]),
    ("", "float3(log(5 * one), log2(32 * one), log10(1000 * one))", &[1.609438, 5.0, 3.0]),
    ("", "float3(sqrt(9 * one), rsqrt(4 * one), rcp(8 * one))", &[3.0, 0.5, 0.125]),
    ("", "ldexp(3 * one, 1.5)", &[8.485281]),
    ("float e; float m = frexp(12 * one, e);", "float2(m, e)", &[0.75, 4.0]),
    ("", "float3(mad(2 * one, 3, 4), mad(2 * bit, 3u, 5u), fma(one, 2, 7))", &[10.0, 11.0, 9.0]),
    ("", "float2(abs(-2.5 * one), abs(-3 * (int)bit))", &[2.5, 3.0]),
    ("", "float3(sign(float2(-4, 0) * one) / 2, sign(7 * bit))", &[0.0, 0.0, 1.0]),
    ("", "float3(floor(-1.5 * one), ceil(-1.5 * one), trunc(-1.5 * one))", &[-2.0, -1.0, -1.0]),
    ("", "round(float3(0.5, 1.5, -2.6) * one)", &[0.0, 2.0, -3.0]),
    ("", "float2(frac(-1.25 * one), fmod(-5.5 * one, 2))", &[0.75, -1.5]),
    ("float w; float f = modf(-2.25 * one, w);", "float2(f, w)", &[-0.25, -2.0]),
    ("", "float3(min(float2(1, 5) * one, 2), max(bit, 7))", &[1.0, 2.0, 7.0]),
    ("", "clamp(int3(-5, 2, 9) * (int)bit, 0, 4)", &[0.0, 2.0, 4.0]),
    ("", "saturate(float3(-1, 0.25, 3) * one)", &[0.0, 0.25, 1.0]),
    ("", "float4(lerp(float2(0, 4), 8, 0.25 * one), lerp(0, 4, float2(0.5, 2) * one))", &[2.0, 5.0, 2.0, 8.0]),
    ("", "step(1, float3(0, 1, 2) * one)", &[0.0, 1.0, 1.0]),
    ("", "smoothstep(0, 4, float2(1, 9) * one)", &[0.15625, 1.0]),
    ("float3 v = asfloat(uint3(0x7fc00000, 0x7f800000, 0) * bit);", "float3(isnan(v)) + 2 * isinf(v) + 4 * isfinite(v)", &[1.0, 2.0, 4.0]),
    ("", "float3(any(float2(0, one)), all(int2(0, bit)), any(one))", &[1.0, 0.0, 1.0]),
    ("", "float2(any(float2x2(0, 0, one, 0)), all(float2x2(1, 1, one, 0)))", &[1.0, 0.0]),
    ("", "float4(and(bool2(one, 0), true), or(bool2(one, 0), false))", &[1.0, 0.0, 1.0, 0.0]),
    ("", "select(bool2(one, 0), 3, float2(5, 7))", &[3.0, 7.0]),
    ("", "float2(length(float2(3, 4) * one), distance(float2(1, 1), float2(6, 13) * one))", &[5.0, 13.0]),
    ("", "float2(dot(float3(one, 2, 3), 2), dot(uint2(bit, 2), uint2(3, 4)))", &[12.0, 11.0]),
    ("", "cross(float3(one, 0, 0), float3(0, 2, 0))", &[0.0, 0.0, 2.0]),
    ("", "normalize(float2(3, 4) * one)", &[0.6, 0.8]),
    ("", "faceforward(float2(1, 2), float2(one, 0), float2(1, 0))", &[-1.0, -2.0]),
    ("", "reflect(float2(one, -1), float2(0, 1))", &[1.0, 1.0]),
    ("", "refract(float2(0.8, -0.6) * one, float2(0, 1), 0.75)", &[0.6, -0.8]),
    ("", "lit(0.5 * one, 0.5, 2)", &[1.0, 0.5, 0.25, 1.0]),
    ("", "lit(-one, 0.5, 2)", &[1.0, 0.0, 0.0, 1.0]),
    ("", "dst(float4(one, 2, 3, 4), float4(5, 6, 7, 8))", &[1.0, 12.0, 3.0, 8.0]),
    ("", "mul(float2(one, 2), float2x3(1, 2, 3, 4, 5, 6))", &[9.0, 12.0, 15.0]),
    ("", "mul(float2x2(one, 2, 3, 4), float2x2(0, 1, 1, 0))[0]", &[2.0, 1.0]),
    ("", "float3(mul(2, float2(one, 2)), mul(float2(one, 2), float2(3, 4)))", &[2.0, 4.0, 11.0]),
    ("", "transpose(float2x3(one, 2, 3, 4, 5, 6))[2]", &[3.0, 6.0]),
    ("", "determinant(float2x2(one, 2, 3, 4))", &[-2.0]),
    ("", "abs(float2x2(-one, 2, -3, 4))[1]", &[3.0, 4.0]),
    ("", "float3(asfloat(0x40200000 * bit), asint(0xffffffffu * bit), asuint(one) >> 23)", &[2.5, -1.0, 127.0]),
    ("", "f32tof16(float2(1, -2) * one)", &[15360.0, 49152.0]),
    ("", "f16tof32(uint2(0xffff3e00, 0xc000) * bit)", &[1.5, -2.0]),
    ("", "D3DCOLORtoUBYTE4(float4(1, 0.5, 0, 0.2) * one)", &[0.0, 127.0, 255.0, 51.0]),
    ("", "float2(countbits(0xf0f * bit), reversebits(0x40000000 * bit))", &[8.0, 2.0]),
    ("", "float3(firstbithigh(20 * bit), firstbithigh(-8 * (int)bit), firstbithigh(bit - 1))", &[4.0, 2.0, ALL_ONES]),
    ("", "float2(firstbitlow(20 * bit), firstbitlow(bit - 1))", &[2.0, ALL_ONES]),
    ("", "dot2add(half2(one, 2), half2(3, 4), 5)", &[16.0]),
    ("", "float2(dot4add_u8packed(0xff020304 * bit, 0x01010101, 1), dot4add_i8packed(0xff020304 * bit, 0x01010101, 1))", &[265.0, 9.0]),
    ("", "NonUniformResourceIndex(3 * bit)", &[3.0]),
];

/// Each starts with `word` at 12.
#[rustfmt::skip]
const MEMORY: &[Row] = &[
    ("InterlockedAdd(word, 5, old);", "uint2(old, word)", &[12.0, 17.0]),
    ("InterlockedMin(word, 5, old);", "uint2(old, word)", &[12.0, 5.0]),
    ("InterlockedMax(word, 15, old);", "uint2(old, word)", &[12.0, 15.0]),
    ("InterlockedAnd(word, 6);", "word", &[4.0]),
    ("InterlockedOr(word, 6);", "word", &[14.0]),
    ("InterlockedXor(word, 6);", "word", &[10.0]),
    ("InterlockedExchange(word, 3, old);", "uint2(old, word)", &[12.0, 3.0]),
    ("InterlockedCompareExchange(word, 11, 3, old);", "uint2(old, word)", &[12.0, 12.0]),
    ("InterlockedCompareStore(word, 12, 3);", "word", &[3.0]),
    ("GroupMemoryBarrier(); DeviceMemoryBarrier(); AllMemoryBarrier();", "word", &[12.0]),
    ("GroupMemoryBarrierWithGroupSync(); DeviceMemoryBarrierWithGroupSync(); AllMemoryBarrierWithGroupSync();", "word", &[12.0]),
];

/// As the third of four invocations sees them. `own` is 2, 3, 5 and 7 in turn.
#[rustfmt::skip]
const WAVES: &[Row] = &[
    ("", "uint3(WaveGetLaneIndex(), WaveGetLaneCount() >= 4, WaveIsFirstLane())", &[2.0, 1.0, 0.0]),
    ("", "uint2(WaveActiveAllTrue(own > 2), WaveActiveAnyTrue(own > 5))", &[0.0, 1.0]),
    ("", "WaveActiveAllEqual(uint2(own, bit))", &[0.0, 1.0]),
    ("", "WaveActiveBallot(own > 2).xy", &[14.0, 0.0]),
    ("", "uint2(WaveActiveCountBits(own > 2), WavePrefixCountBits(own > 2))", &[3.0, 1.0]),
    ("", "uint2(WaveReadLaneAt(own, 3), WaveReadLaneFirst(own))", &[7.0, 2.0]),
    ("", "uint4(WaveActiveSum(own), WaveActiveProduct(own), WaveActiveMin(own), WaveActiveMax(own))", &[17.0, 210.0, 2.0, 7.0]),
    ("", "uint3(WaveActiveBitAnd(own + 8), WaveActiveBitOr(own), WaveActiveBitXor(own))", &[8.0, 7.0, 3.0]),
    ("", "uint2(WavePrefixSum(own), WavePrefixProduct(own))", &[5.0, 6.0]),
    ("", "uint4(QuadReadLaneAt(own, 1), QuadReadAcrossX(own), QuadReadAcrossY(own), QuadReadAcrossDiagonal(own))", &[3.0, 7.0, 2.0, 3.0]),
];

/// At the first pixel, where `plane` is 2 x + 3 y.
#[rustfmt::skip]
const PIXELS: &[Row] = &[
    ("", "float3(ddx(plane), ddx_fine(plane), ddx_coarse(plane))", &[2.0, 2.0, 2.0]),
    ("", "float4(ddy(plane), ddy_fine(plane), ddy_coarse(plane), fwidth(plane))", &[3.0, 3.0, 3.0, 5.0]),
    ("clip(float2(one, 0));", "one", &[1.0]),
    ("clip(float2(one, -1));", "one", &[0.0]),
];

const VARIABLES: &str = "float one = asfloat(data[0]); uint bit = one, old;";
const CONSTANTS: &str = "const float one = 1; const uint bit = 1;";

/// Runs the rows in the function that `head` opens, each after `each`. The invocation for which `writes` holds reports.
fn faults(rows: &[Row], head: &str, each: &str, job: impl Fn(&str) -> Job) -> Vec<String> {
    let (mut code, mut next) = (String::new(), 1);
    for (statements, value, expected) in rows {
        let width = expected.len();
        code += &format!("{{ {each} {statements} float{width} value = {value};\n");
        code += &format!("if (writes) for (int i = 0; i < {width}; i++) data[{next} + i] = asuint(value[i]); }}\n").replace("value[i]", if width == 1 { "value" } else { "value[i]" });
        next += width;
    }
    let text = format!("RWStructuredBuffer<uint> data : register(u0);\n{head}\n{code}}}");
    let words = [1f32.to_bits()].into_iter().chain(vec![0; next]).collect();
    let job = job(&text).bind(0, Resource::Storage(words));
    let wgsl = job.translate().unwrap_or_else(|errors| panic!("{errors}"));
    let written = job
        .run_wgsl(&wgsl)
        .unwrap_or_else(|cause| panic!("{cause}"))
        .remove(0);
    let mut found = written[1..].iter().copied();
    let fault = |(statements, value, expected): &Row| {
        let own = Vec::from_iter(found.by_ref().take(expected.len()));
        let holds =
            (own.iter().zip(*expected)).all(|(&own, wanted)| same(own, wanted.to_bits(), 2e-4));
        let own = Vec::from_iter(own.into_iter().map(f32::from_bits));
        (!holds).then(|| format!("{statements} {value}: expected {expected:?}, found {own:?}"))
    };
    let browser = (
        "rows".to_owned(),
        tint::for_a_browser(&wgsl[wgsl.len() - 1]),
    );
    rows.iter()
        .filter_map(fault)
        .chain(tint::rejections(&[browser]))
        .collect()
}

const ALONE: &str =
    "groupshared uint word;\n[numthreads(1, 1, 1)] void main() { bool writes = true;";

#[test]
fn arithmetic_intrinsics_at_run_time_and_on_constants() {
    let found =
        [VARIABLES, CONSTANTS].map(|inputs| faults(ARITHMETIC, ALONE, inputs, Job::compute));
    assert_no_faults(found.concat());
}

#[test]
fn interlocked_functions_and_barriers() {
    assert_no_faults(faults(MEMORY, ALONE, "uint old; word = 12;", Job::compute));
}

#[test]
fn wave_and_quad_intrinsics() {
    let head = "[numthreads(4, 1, 1)] void main(uint index : SV_GroupIndex) {
        uint own = uint4(2, 3, 5, 7)[index]; bool writes = index == 2;";
    assert_no_faults(faults(WAVES, head, VARIABLES, |text| {
        Job::compute(text).with_all_features()
    }));
}

#[test]
fn pixel_intrinsics() {
    let head = "void main(float4 at : SV_Position, out float4 color : SV_Target) {
        float plane = 2 * at.x + 3 * at.y; bool writes = all(at.xy < 1); color = 0;";
    assert_no_faults(faults(PIXELS, head, VARIABLES, Job::fragment));
}

#[test]
fn the_tables_call_every_intrinsic() {
    let rows = [ARITHMETIC, MEMORY, WAVES, PIXELS].concat();
    let text: String = rows
        .iter()
        .map(|row| format!(" {} {}", row.0, row.1))
        .collect();
    let words =
        Vec::from_iter(text.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
    let mut missing = shaderport_translate::intrinsic_names();
    missing.retain(|name| !words.contains(name));
    assert_eq!(missing, [""; 0]);
}

#[test]
fn a_pixel_has_the_w_of_clip_space() {
    let vertex = "float4 main(uint id : SV_VertexID) : SV_Position { return 4 * float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0.5, 1); }";
    let job = Job::draw(
        vertex,
        "float4 main(float4 at : SV_Position) : SV_Target { return at; }",
    );
    let target = job.run_wgsl(&job.translate().unwrap()).unwrap().remove(0);
    let last = TARGET_SIZE as f32 - 0.5;
    assert_eq!(
        target[target.len() - 4..],
        [last, last, 0.5, 4.0].map(f32::to_bits)
    );
}

/// Members, and scalars in them with the offsets that Direct3D gives those. `i` is 1.
#[rustfmt::skip]
const CONSTANT_BUFFERS: &[(&str, &[(&str, u32)])] = &[
    ("float a; float2 b; float c; float d[2]; float e; float3 f; float g;",
        &[("a", 0), ("b.x", 4), ("b[i]", 8), ("c", 12), ("d[i - 1]", 16), ("d[i]", 32), ("e", 36), ("f.z", 56), ("g", 60)]),
    ("float a; float3 b; float2 c; float3 d;", &[("b.zx.x", 12), ("c.y", 20), ("d.x", 32)]),
    ("float3x3 m; float after; row_major float3x2 r; float2 packed;",
        &[("m[0][1]", 16), ("m[i][2]", 36), ("mul(m, float3(0, 0, 1)).z", 40), ("after", 44), ("r[2][i]", 84), ("packed.y", 92)]),
    ("float2x4 m; float4x2 n[2];", &[("m._24", 52), ("m[0].y", 16), ("n[i][3][1]", 124)]),
    ("float a; struct { float x; float2 y; } s; float b; struct { float x; float3 y; } many[2];",
        &[("s.y.x", 20), ("b", 28), ("many[i].y.z", 60), ("many[0].x", 32)]),
    ("float late : packoffset(c2.y); float2 early : packoffset(c0.y); float4 between : packoffset(c1);",
        &[("late", 36), ("early.y", 8), ("between.w", 28)]),
];

#[test]
fn constant_buffers_have_direct3ds_bytes() {
    let fault = |(members, reads): &(&str, &[(&str, u32)])| {
        let stores: String = (reads.iter().zip(0..))
            .map(|((read, _), at)| format!("found[{at}] = {read};"))
            .collect();
        let text = format!(
            "cbuffer Block : register(b1) {{ {members} }};\nRWStructuredBuffer<uint> found : register(u0);
            [numthreads(1, 1, 1)] void main() {{ uint i = found[0]; {stores} }}"
        );
        // Each float holds its own offset.
        let offsets = (0..64).map(|word| (4.0 * word as f32).to_bits()).collect();
        let job = Job::compute(&text)
            .bind(0, Resource::Storage(vec![1; reads.len()]))
            .bind(1, Resource::Uniform(offsets));
        let wgsl = job.translate().unwrap_or_else(|errors| panic!("{errors}"));
        let found = job
            .run_wgsl(&wgsl)
            .unwrap_or_else(|cause| panic!("{cause}"))
            .remove(0);
        let mut faults = tint::rejections(&[(members.to_string(), wgsl[0].clone())]);
        faults.extend(
            (!found.iter().eq(reads.iter().map(|read| &read.1)))
                .then(|| format!("{members}: found {found:?}")),
        );
        faults
    };
    assert_no_faults(CONSTANT_BUFFERS.iter().flat_map(fault));
}
