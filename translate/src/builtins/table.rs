//! The built-in functions other than texture calls. Rows of one name stand together.

use super::Fold::{Each, Never, Whole};
use super::Wgsl::*;
use super::helpers::*;
use super::{Builtin, Fold, Wgsl};
use crate::tree::Binary;

const fn row(name: &'static str, signatures: &'static str, wgsl: Wgsl, fold: Fold) -> Builtin {
    Builtin {
        name,
        signatures,
        wgsl,
        fold,
    }
}

const fn barrier(workgroup: bool, storage: bool, texture: bool) -> Wgsl {
    Barrier {
        workgroup,
        storage,
        texture,
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn normalize(a: &[Vec<f64>]) -> Vec<f64> {
    a[0].iter().map(|x| x / dot(&a[0], &a[0]).sqrt()).collect()
}

fn distance(a: &[Vec<f64>]) -> Vec<f64> {
    vec![
        a[0].iter()
            .zip(&a[1])
            .map(|(p, q)| (p - q).powi(2))
            .sum::<f64>()
            .sqrt(),
    ]
}

fn cross(a: &[Vec<f64>]) -> Vec<f64> {
    [(1, 2), (2, 0), (0, 1)]
        .map(|(i, j)| a[0][i] * a[1][j] - a[0][j] * a[1][i])
        .to_vec()
}

fn smoothstep(a: &[f64]) -> f64 {
    let t = ((a[2] - a[0]) / (a[1] - a[0])).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

fn truth(value: bool) -> f64 {
    f64::from(u8::from(value))
}

fn bits(value: f64) -> u32 {
    value as i64 as u32
}

fn highest_bit(a: &[f64]) -> f64 {
    31.0 - f64::from(if a[0] < 0.0 { !bits(a[0]) } else { bits(a[0]) }.leading_zeros())
}

fn lowest_bit(a: &[f64]) -> f64 {
    if a[0] == 0.0 {
        -1.0
    } else {
        bits(a[0]).trailing_zeros().into()
    }
}

#[rustfmt::skip]
pub(super) static TABLE: &[Builtin] = &[
    row("radians", "G(G)", Same, Each(|a| a[0].to_radians())),
    row("degrees", "G(G)", Same, Each(|a| a[0].to_degrees())),
    row("sin", "G(G)", Same, Each(|a| a[0].sin())),
    row("cos", "G(G)", Same, Each(|a| a[0].cos())),
    row("tan", "G(G)", Same, Each(|a| a[0].tan())),
    row("asin", "G(G)", Same, Each(|a| a[0].asin())),
    row("acos", "G(G)", Same, Each(|a| a[0].acos())),
    row("atan", "G(G)", Same, Each(|a| a[0].atan())),
    row("atan", "G(G,G)", Named("atan2"), Each(|a| a[0].atan2(a[1]))),
    row("sinh", "G(G)", Same, Each(|a| a[0].sinh())),
    row("cosh", "G(G)", Same, Each(|a| a[0].cosh())),
    row("tanh", "G(G)", Same, Each(|a| a[0].tanh())),
    row("asinh", "G(G)", Same, Each(|a| a[0].asinh())),
    row("acosh", "G(G)", Same, Each(|a| a[0].acosh())),
    row("atanh", "G(G)", Same, Each(|a| a[0].atanh())),

    row("pow", "G(G,G)", Same, Each(|a| a[0].powf(a[1]))),
    row("exp", "G(G)", Same, Each(|a| a[0].exp())),
    row("log", "G(G)", Same, Each(|a| a[0].ln())),
    row("exp2", "G(G)", Same, Each(|a| a[0].exp2())),
    row("log2", "G(G)", Same, Each(|a| a[0].log2())),
    row("sqrt", "G(G)", Same, Each(|a| a[0].sqrt())),
    row("inversesqrt", "G(G)", Named("inverseSqrt"), Each(|a| a[0].sqrt().recip())),

    row("abs", "fi:G(G)", Same, Each(|a| a[0].abs())),
    row("sign", "fi:G(G)", Same, Each(|a| truth(a[0] > 0.0) - truth(a[0] < 0.0))),
    row("floor", "G(G)", Same, Each(|a| a[0].floor())),
    row("trunc", "G(G)", Same, Each(|a| a[0].trunc())),
    row("round", "G(G)", Same, Each(|a| a[0].round_ties_even())),
    row("roundEven", "G(G)", Named("round"), Each(|a| a[0].round_ties_even())),
    row("ceil", "G(G)", Same, Each(|a| a[0].ceil())),
    row("fract", "G(G)", Same, Each(|a| a[0] - a[0].floor())),
    row("mod", "G(G,G) G(G,g)", Helper("mod", MOD), Each(|a| a[0] - a[1] * (a[0] / a[1]).floor())),
    row("modf", "G(G,>G)", Helper("modf", MODF), Never),
    row("min", "fiu:G(G,G) fiu:G(G,g)", Broadcast, Each(|a| a[0].min(a[1]))),
    row("max", "fiu:G(G,G) fiu:G(G,g)", Broadcast, Each(|a| a[0].max(a[1]))),
    row("clamp", "fiu:G(G,G,G) fiu:G(G,g,g)", Broadcast, Each(|a| a[0].max(a[1]).min(a[2]))),
    row("mix", "G(G,G,G) G(G,G,g)", Same, Each(|a| a[0] * (1.0 - a[2]) + a[1] * a[2])),
    row("mix", "fiub:G(G,G,B)", Named("select"), Each(|a| if a[2] == 0.0 { a[0] } else { a[1] })),
    row("step", "G(G,G) G(g,G)", Broadcast, Each(|a| truth(a[1] >= a[0]))),
    row("smoothstep", "G(G,G,G) G(g,g,G)", Broadcast, Each(smoothstep)),
    row("isnan", "B(F)", Helper("is_nan", IS_NAN), Each(|a| truth(a[0].is_nan()))),
    row("isinf", "B(F)", Helper("is_inf", IS_INF), Each(|a| truth(a[0].is_infinite()))),
    row("floatBitsToInt", "I(F)", Bitcast, Never),
    row("floatBitsToUint", "U(F)", Bitcast, Never),
    row("intBitsToFloat", "F(I)", Bitcast, Never),
    row("uintBitsToFloat", "F(U)", Bitcast, Never),
    row("fma", "G(G,G,G)", Same, Each(|a| a[0] * a[1] + a[2])),
    row("frexp", "F(F,>I)", Helper("frexp", FREXP), Never),
    row("frexp", "h:G(G,>I)", Helper("frexp", FREXP_HALF), Never),
    row("ldexp", "G(G,I)", Same, Each(|a| a[0] * a[1].exp2())),

    row("packUnorm2x16", "uint(vec2)", Named("pack2x16unorm"), Never),
    row("packSnorm2x16", "uint(vec2)", Named("pack2x16snorm"), Never),
    row("packUnorm4x8", "uint(vec4)", Named("pack4x8unorm"), Never),
    row("packSnorm4x8", "uint(vec4)", Named("pack4x8snorm"), Never),
    row("packHalf2x16", "uint(vec2)", Named("pack2x16float"), Never),
    row("unpackUnorm2x16", "vec2(uint)", Named("unpack2x16unorm"), Never),
    row("unpackSnorm2x16", "vec2(uint)", Named("unpack2x16snorm"), Never),
    row("unpackUnorm4x8", "vec4(uint)", Named("unpack4x8unorm"), Never),
    row("unpackSnorm4x8", "vec4(uint)", Named("unpack4x8snorm"), Never),
    row("unpackHalf2x16", "vec2(uint)", Named("unpack2x16float"), Never),
    row("packFloat2x16", "uint(f16vec2)", Helper("pack", PACK_HALF_BITS), Never),
    row("unpackFloat2x16", "f16vec2(uint)", Helper("unpack_halves", UNPACK_HALF_BITS), Never),

    row("length", "g(G)", Same, Whole(|a| vec![dot(&a[0], &a[0]).sqrt()])),
    row("distance", "g(G,G)", Same, Whole(distance)),
    row("dot", "g(g,g)", Operator(Binary::Multiply), Never),
    row("dot", "g(V,V)", Same, Whole(|a| vec![dot(&a[0], &a[1])])),
    row("cross", "vec3(vec3,vec3)", Same, Whole(cross)),
    row("normalize", "g(g)", Named("sign"), Whole(normalize)),
    row("normalize", "V(V)", Same, Whole(normalize)),
    row("faceforward", "g(g,g,g)", Helper("face_forward", FACE_FORWARD), Never),
    row("faceforward", "V(V,V,V)", Named("faceForward"), Never),
    row("reflect", "g(g,g)", Helper("reflect", REFLECT), Never),
    row("reflect", "V(V,V)", Same, Never),
    row("refract", "g(g,g,g)", Helper("refract", REFRACT), Never),
    row("refract", "V(V,V,g)", Same, Never),

    row("matrixCompMult", "M(M,M)", ComponentProduct, Never),
    row("outerProduct", "M(C,R)", OuterProduct, Never),
    row("transpose", "T(M)", Same, Never),
    row("determinant", "g(S)", Same, Never),
    row("inverse", "mat2(mat2)", Helper("inverse", INVERSE_2), Never),
    row("inverse", "mat3(mat3)", Helper("inverse", INVERSE_3), Never),
    row("inverse", "mat4(mat4)", Helper("inverse", INVERSE_4), Never),

    row("lessThan", "fiu:B(V,V)", Operator(Binary::Less), Never),
    row("lessThanEqual", "fiu:B(V,V)", Operator(Binary::LessEqual), Never),
    row("greaterThan", "fiu:B(V,V)", Operator(Binary::Greater), Never),
    row("greaterThanEqual", "fiu:B(V,V)", Operator(Binary::GreaterEqual), Never),
    row("equal", "fiub:B(V,V)", Operator(Binary::Equal), Never),
    row("notEqual", "fiub:B(V,V)", Operator(Binary::NotEqual), Never),
    row("any", "b:g(V)", Same, Whole(|a| vec![truth(a[0].contains(&1.0))])),
    row("all", "b:g(V)", Same, Whole(|a| vec![truth(!a[0].contains(&0.0))])),
    row("not", "b:V(V)", Not, Each(|a| 1.0 - a[0])),

    row("uaddCarry", "U(U,U,>U)", Helper("add_carry", ADD_CARRY), Never),
    row("usubBorrow", "U(U,U,>U)", Helper("subtract_borrow", SUBTRACT_BORROW), Never),
    row("umulExtended", "void(U,U,>U,>U)", Helper("multiply_extended", MULTIPLY_EXTENDED), Never),
    row("imulExtended", "void(I,I,>I,>I)", Helper("multiply_extended", MULTIPLY_EXTENDED), Never),
    row("bitfieldExtract", "iu:G(G,int,int)", Unsigned("extractBits", 1), Never),
    row("bitfieldInsert", "iu:G(G,G,int,int)", Unsigned("insertBits", 2), Never),
    row("bitfieldReverse", "iu:G(G)", Named("reverseBits"), Each(|a| bits(a[0]).reverse_bits().into())),
    row("bitCount", "iu:I(G)", Cast("countOneBits"), Each(|a| bits(a[0]).count_ones().into())),
    row("findLSB", "iu:I(G)", Cast("firstTrailingBit"), Each(lowest_bit)),
    row("findMSB", "iu:I(G)", Cast("firstLeadingBit"), Each(highest_bit)),

    row("dFdx", "F(F)", Derivative("dpdx"), Never),
    row("dFdy", "F(F)", Derivative("dpdy"), Never),
    row("fwidth", "F(F)", Derivative("fwidth"), Never),
    row("dFdxFine", "F(F)", Derivative("dpdxFine"), Never),
    row("dFdyFine", "F(F)", Derivative("dpdyFine"), Never),
    row("fwidthFine", "F(F)", Derivative("fwidthFine"), Never),
    row("dFdxCoarse", "F(F)", Derivative("dpdxCoarse"), Never),
    row("dFdyCoarse", "F(F)", Derivative("dpdyCoarse"), Never),
    row("fwidthCoarse", "F(F)", Derivative("fwidthCoarse"), Never),
    row("interpolateAtCentroid", "F(F)", Refused("interpolation at a chosen position"), Never),
    row("interpolateAtSample", "F(F,int)", Refused("interpolation at a chosen position"), Never),
    row("interpolateAtOffset", "F(F,vec2)", Refused("interpolation at a chosen position"), Never),

    row("atomicAdd", "iu:g(&g,g)", Atomic("atomicAdd"), Never),
    row("atomicAdd", "g(&g,g)", Refused("floating-point atomics"), Never),
    row("atomicMin", "iu:g(&g,g)", Atomic("atomicMin"), Never),
    row("atomicMax", "iu:g(&g,g)", Atomic("atomicMax"), Never),
    row("atomicAnd", "iu:g(&g,g)", Atomic("atomicAnd"), Never),
    row("atomicOr", "iu:g(&g,g)", Atomic("atomicOr"), Never),
    row("atomicXor", "iu:g(&g,g)", Atomic("atomicXor"), Never),
    row("atomicExchange", "iu:g(&g,g)", Atomic("atomicExchange"), Never),
    row("atomicCompSwap", "iu:g(&g,g,g)", Atomic("atomicCompareExchangeWeak"), Never),

    row("barrier", "void()", barrier(true, false, false), Never),
    row("memoryBarrier", "void()", barrier(true, true, true), Never),
    row("groupMemoryBarrier", "void()", barrier(true, true, true), Never),
    row("memoryBarrierShared", "void()", barrier(true, false, false), Never),
    row("memoryBarrierBuffer", "void()", barrier(false, true, false), Never),
    row("memoryBarrierImage", "void()", barrier(false, false, true), Never),

    row("subgroupElect", "bool()", Subgroup("subgroupElect"), Never),
    row("subgroupBarrier", "void()", Refused("subgroup barriers"), Never),
    row("subgroupAll", "bool(bool)", Subgroup("subgroupAll"), Never),
    row("subgroupAny", "bool(bool)", Subgroup("subgroupAny"), Never),
    row("subgroupBallot", "uvec4(bool)", Subgroup("subgroupBallot"), Never),
    row("subgroupBallotBitCount", "uint(uvec4)", Helper("ballot_count", BALLOT_COUNT), Never),
    row("subgroupBallotBitExtract", "bool(uvec4,uint)", Helper("ballot_bit", BALLOT_BIT), Never),
    row("subgroupBallotFindLSB", "uint(uvec4)", Helper("ballot_first", BALLOT_FIRST), Never),
    row("subgroupBallotFindMSB", "uint(uvec4)", Helper("ballot_last", BALLOT_LAST), Never),
    row("subgroupBallotInclusiveBitCount", "uint(uvec4)", ComposedSubgroup, Never),
    row("subgroupBallotExclusiveBitCount", "uint(uvec4)", ComposedSubgroup, Never),
    row("subgroupInverseBallot", "bool(uvec4)", ComposedSubgroup, Never),
    row("subgroupAllEqual", "fiub:bool(G)", ComposedSubgroup, Never),
    row("allInvocationsEqualARB", "bool(bool)", ComposedSubgroup, Never),
    row("allInvocationsARB", "bool(bool)", Subgroup("subgroupAll"), Never),
    row("anyInvocationARB", "bool(bool)", Subgroup("subgroupAny"), Never),
    row("readInvocationARB", "fiu:G(G,uint)", Subgroup("subgroupShuffle"), Never),
    row("readFirstInvocationARB", "fiu:G(G)", Subgroup("subgroupBroadcastFirst"), Never),
    row("subgroupBroadcast", "fiub:G(G,uint)", Subgroup("subgroupShuffle"), Never),
    row("subgroupBroadcastFirst", "fiub:G(G)", Subgroup("subgroupBroadcastFirst"), Never),
    row("subgroupShuffle", "fiub:G(G,uint)", Subgroup("subgroupShuffle"), Never),
    row("subgroupShuffleXor", "fiub:G(G,uint)", Subgroup("subgroupShuffleXor"), Never),
    row("subgroupShuffleUp", "fiub:G(G,uint)", Subgroup("subgroupShuffleUp"), Never),
    row("subgroupShuffleDown", "fiub:G(G,uint)", Subgroup("subgroupShuffleDown"), Never),
    row("subgroupAdd", "fiu:G(G)", Subgroup("subgroupAdd"), Never),
    row("subgroupMul", "fiu:G(G)", Subgroup("subgroupMul"), Never),
    row("subgroupMin", "fiu:G(G)", Subgroup("subgroupMin"), Never),
    row("subgroupMax", "fiu:G(G)", Subgroup("subgroupMax"), Never),
    row("subgroupAnd", "iub:G(G)", Subgroup("subgroupAnd"), Never),
    row("subgroupOr", "iub:G(G)", Subgroup("subgroupOr"), Never),
    row("subgroupXor", "iub:G(G)", Subgroup("subgroupXor"), Never),
    row("subgroupInclusiveAdd", "fiu:G(G)", Subgroup("subgroupInclusiveAdd"), Never),
    row("subgroupInclusiveMul", "fiu:G(G)", Subgroup("subgroupInclusiveMul"), Never),
    row("subgroupExclusiveAdd", "fiu:G(G)", Subgroup("subgroupExclusiveAdd"), Never),
    row("subgroupExclusiveMul", "fiu:G(G)", Subgroup("subgroupExclusiveMul"), Never),
    row("subgroupInclusiveMin", "fiu:G(G)", ComposedSubgroup, Never),
    row("subgroupInclusiveMax", "fiu:G(G)", ComposedSubgroup, Never),
    row("subgroupInclusiveAnd", "iub:G(G)", ComposedSubgroup, Never),
    row("subgroupInclusiveOr", "iub:G(G)", ComposedSubgroup, Never),
    row("subgroupInclusiveXor", "iub:G(G)", ComposedSubgroup, Never),
    row("subgroupExclusiveMin", "fiu:G(G)", ComposedSubgroup, Never),
    row("subgroupExclusiveMax", "fiu:G(G)", ComposedSubgroup, Never),
    row("subgroupExclusiveAnd", "iub:G(G)", ComposedSubgroup, Never),
    row("subgroupExclusiveOr", "iub:G(G)", ComposedSubgroup, Never),
    row("subgroupExclusiveXor", "iub:G(G)", ComposedSubgroup, Never),
    row("subgroupQuadBroadcast", "fiub:G(G,uint)", Subgroup("quadBroadcast"), Never),
    row("subgroupQuadSwapHorizontal", "fiub:G(G)", Subgroup("quadSwapX"), Never),
    row("subgroupQuadSwapVertical", "fiub:G(G)", Subgroup("quadSwapY"), Never),
    row("subgroupQuadSwapDiagonal", "fiub:G(G)", Subgroup("quadSwapDiagonal"), Never),

    row("nonuniformEXT", "fiu:G(G)", Identity, Never),
];

/// The beginnings of built-in names whose whole feature WebGPU lacks.
#[rustfmt::skip]
static MISSING: &[(&[&str], &str)] = &[
    (&["EmitVertex", "EndPrimitive", "EmitStreamVertex", "EndStreamPrimitive", "gl_Layer", "gl_ViewportIndex"], "geometry shaders or layered rendering"),
    (&["double", "dvec", "dmat", "float64_t", "f64", "packDouble", "unpackDouble"], "64-bit floats (`double`)"),
    (&["int64_t", "uint64_t", "i64vec", "u64vec", "ballotARB", "gl_SubGroup"], "64-bit integers"),
    (&["int16_t", "uint16_t", "i16vec", "u16vec", "int8_t", "uint8_t", "i8vec", "u8vec"], "8-bit or 16-bit integers"),
    (&["accelerationStructure", "rayQuery", "traceRay"], "ray tracing"),
    (&["sparse"], "sparse textures"),
    (&["textureQueryLod", "textureQueryLOD"], "level-of-detail queries"),
    (&["textureClamp", "textureOffsetClamp", "textureGradClamp"], "minimum level-of-detail clamp on a single read"),
    (&["samplerBuffer", "isamplerBuffer", "usamplerBuffer", "imageBuffer", "iimageBuffer", "uimageBuffer", "textureBuffer", "itextureBuffer", "utextureBuffer"], "texel buffers"),
    (&["atomic_uint"], "atomic counters as parameters"),
    (&["debugPrintf"], "debug printing"),
    
    (&["beginInvocationInterlock", "endInvocationInterlock"], "fragment shader interlock"),
    (&["gl_ShadingRate", "gl_PrimitiveShadingRate", "gl_FragmentSize", "gl_InvocationsPerPixel"], "variable-rate shading"),
    (&["gl_FragSizeEXT", "gl_FragInvocationCount"], "fragment density maps"),
    (&["gl_DrawID", "gl_BaseVertex", "gl_BaseInstance"], "draw parameters"),
    (&["gl_CullDistance"], "cull distances"),
    (&["gl_HelperInvocation", "helperInvocation"], "test for helper invocations"),
    (&["gl_SamplePosition", "gl_NumSamples"], "sample positions or counts"),
    (&["gl_ClipVertex", "gl_BackColor", "gl_BackSecondaryColor"], "fixed-function clipping or two-sided colours"),
    (&["gl_LastFrag"], "framebuffer fetch"),
    (&["subgroup", "gl_Subgroup"], "counterpart of this subgroup operation"),
    (&["noise1", "noise2", "noise3", "noise4"], "noise functions"),
];

/// The feature that an undeclared name belongs to, when WebGPU lacks it.
pub(crate) fn missing_feature(name: &str) -> Option<&'static str> {
    MISSING
        .iter()
        .find(|(starts, _)| starts.iter().any(|start| name.starts_with(start)))
        .map(|entry| entry.1)
}
