//! The names of HLSL's types, read and written, and the names of what WebGPU lacks.

use crate::tree::Precision::{Full, Half, Minimum};
use crate::tree::*;

/// A name comes before those that it begins with.
const SCALARS: [(&str, Scalar, Precision); 15] = [
    ("float32_t", Scalar::Float, Full),
    ("float16_t", Scalar::Half, Full),
    ("float", Scalar::Float, Full),
    ("int32_t", Scalar::Int, Full),
    ("int", Scalar::Int, Full),
    ("uint32_t", Scalar::Uint, Full),
    ("uint", Scalar::Uint, Full),
    ("dword", Scalar::Uint, Full),
    ("bool", Scalar::Bool, Full),
    ("half", Scalar::Float, Half),
    ("min16float", Scalar::Float, Minimum),
    ("min10float", Scalar::Float, Minimum),
    ("min16int", Scalar::Int, Minimum),
    ("min12int", Scalar::Int, Minimum),
    ("min16uint", Scalar::Uint, Minimum),
];

/// The scalar, vector or matrix that a word names. With `narrow`, the short floats have 16 bits.
pub(super) fn numeric(word: &str, narrow: bool) -> Option<Declared> {
    let shaped = |&(name, scalar, precision): &(&str, Scalar, Precision)| {
        let (scalar, precision) = match (scalar, precision) {
            (Scalar::Float, Half | Minimum) if narrow => (Scalar::Half, Full),
            other => other,
        };
        let ty = match *word.strip_prefix(name)?.as_bytes() {
            [] => Type::Scalar(scalar),
            [width @ b'1'..=b'4'] => Type::of_width(scalar, width - b'0'),
            [rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => {
                Type::Matrix(scalar, rows - b'0', columns - b'0')
            }
            _ => return None,
        };
        Some(Declared {
            ty,
            precision,
            transposed: None,
        })
    };
    SCALARS.iter().find_map(shaped)
}

/// The texture that a word names, with four floats in a texel.
pub(super) fn texture(word: &str) -> Option<TextureType> {
    let (kind, rest) = [
        ("Texture", TextureKind::Separate),
        ("RWTexture", TextureKind::Image),
        ("SubpassInput", TextureKind::Subpass),
    ]
    .into_iter()
    .find_map(|(name, kind)| Some((kind, word.strip_prefix(name)?)))?;
    let (rest, arrayed) = rest
        .strip_suffix("Array")
        .map_or((rest, false), |rest| (rest, true));
    let (rest, multisampled) = rest
        .strip_suffix("MS")
        .map_or((rest, false), |rest| (rest, true));
    let dimension = match (kind, rest) {
        (TextureKind::Subpass, "") if !arrayed => Dimension::Two,
        (TextureKind::Subpass, _) => return None,
        (_, "2D") => Dimension::Two,
        _ if multisampled => return None,
        (_, "1D") => Dimension::One,
        (_, "3D") if !arrayed => Dimension::Three,
        (TextureKind::Separate, "Cube") => Dimension::Cube,
        _ => return None,
    };
    Some(TextureType {
        kind,
        scalar: Scalar::Float,
        dimension,
        arrayed,
        shadow: false,
        multisampled,
        storage: Storage::default(),
        element: Some(Element {
            channels: 4,
            is_half: false,
            normalised: None,
        }),
    })
}

pub(super) fn buffer(word: &str) -> Option<BufferKind> {
    let writable = !matches!(word, "StructuredBuffer" | "Buffer" | "ByteAddressBuffer");
    Some(match word {
        "ConstantBuffer" => BufferKind::Constants,
        "ByteAddressBuffer" | "RWByteAddressBuffer" => BufferKind::Raw { writable },
        "StructuredBuffer"
        | "RWStructuredBuffer"
        | "AppendStructuredBuffer"
        | "ConsumeStructuredBuffer"
        | "Buffer"
        | "RWBuffer" => BufferKind::Structured { writable },
        _ => return None,
    })
}

pub(super) fn other(word: &str) -> Option<Type> {
    Some(match word {
        "void" => Type::Void,
        "SamplerState" | "sampler" => Type::Sampler { comparison: false },
        "SamplerComparisonState" => Type::Sampler { comparison: true },
        _ => return None,
    })
}

pub(super) fn type_name(module: &Module, ty: &Type) -> String {
    let scalar_name = |scalar: &Scalar| match scalar {
        Scalar::Bool => "bool",
        Scalar::Int => "int",
        Scalar::Uint => "uint",
        Scalar::Float => "float",
        Scalar::Half => "float16_t",
    };
    match ty {
        Type::Void => "void".into(),
        Type::Scalar(scalar) | Type::Atomic(scalar) => scalar_name(scalar).into(),
        Type::Vector(scalar, width) => format!("{}{width}", scalar_name(scalar)),
        Type::Matrix(scalar, rows, columns) => format!("{}{rows}x{columns}", scalar_name(scalar)),
        Type::Array(element, length) => {
            let mut text = type_name(module, element);
            let count = match length.count {
                0 => "[]".into(),
                count => format!("[{count}]"),
            };
            text.insert_str(text.find('[').unwrap_or(text.len()), &count);
            text
        }
        Type::Struct(id) => module[*id].name.to_string(),
        Type::Texture(texture) => {
            let element = type_name(module, &super::textures::element_type(texture));
            format!("{}<{element}>", texture_name(texture))
        }
        Type::Sampler { comparison: false } => "SamplerState".into(),
        Type::Sampler { comparison: true } => "SamplerComparisonState".into(),
        Type::Error => "?".into(),
    }
}

fn texture_name(texture: &TextureType) -> String {
    let when = |on: bool, part: &'static str| if on { part } else { "" };
    let stem = match texture.dimension {
        _ if texture.kind == TextureKind::Subpass => "SubpassInput",
        Dimension::One => "Texture1D",
        Dimension::Two | Dimension::Rectangle => "Texture2D",
        Dimension::Three => "Texture3D",
        Dimension::Cube => "TextureCube",
    };
    let writable = when(texture.kind == TextureKind::Image, "RW");
    [
        writable,
        stem,
        when(texture.multisampled, "MS"),
        when(texture.arrayed, "Array"),
    ]
    .concat()
}

/// The beginnings of built-in names whose whole feature WebGPU lacks.
#[rustfmt::skip]
static MISSING: &[(&[&str], &str)] = &[
    (&["double", "float64_t", "asdouble"], "64-bit floats (`double`)"),
    (&["int64_t", "uint64_t"], "64-bit integers"),
    (&["int16_t", "uint16_t", "int8_t", "uint8_t", "asint16", "asuint16", "asfloat16", "pack_", "unpack_"], "8-bit or 16-bit integers"),
    (&["PointStream", "LineStream", "TriangleStream"], "geometry shaders"),
    (&["InputPatch", "OutputPatch", "Process2DQuadTess", "ProcessIsolineTess", "ProcessQuadTess", "ProcessTriTess"], "tessellation"),
    (&["SetMeshOutputCounts", "DispatchMesh"], "mesh shaders"),
    (&["RaytracingAccelerationStructure", "RayQuery", "RayDesc", "TraceRay", "DispatchRays", "BuiltInTriangleIntersection", "RAY_FLAG_", "WorldRay", "ObjectRay", "RayT", "SubobjectToExports", "GlobalRootSignature", "LocalRootSignature", "TriangleHitGroup", "RaytracingShaderConfig", "RaytracingPipelineConfig"], "ray tracing"),
    (&["RasterizerOrdered"], "rasterizer-ordered views"),
    (&["FeedbackTexture"], "sampler feedback"),
    (&["ResourceDescriptorHeap", "SamplerDescriptorHeap"], "descriptor heaps"),
    (&["CheckAccessFullyMapped"], "sparse textures"),
    (&["CalculateLevelOfDetail"], "level-of-detail queries"),
    (&["EvaluateAttribute"], "interpolation at a chosen position"),
    (&["GetAttributeAtVertex"], "per-vertex inputs"),
    (&["GetRenderTargetSample", "GetSamplePosition"], "sample positions or counts"),
    (&["IsHelperLane"], "test for helper invocations"),
    (&["WaveMatch", "WaveMultiPrefix"], "counterpart of this wave operation"),
    (&["InterlockedCompareExchangeFloat", "InterlockedCompareStoreFloat", "InterlockedExchangeFloat"], "floating-point atomics"),
    (&["msad4"], "sum of absolute differences"),
    (&["printf", "errorf"], "debug printing"),
    (&["tbuffer", "TextureBuffer"], "texture buffers"),
    (&["tex1D", "tex2D", "tex3D", "texCUBE", "sampler1D", "sampler2D", "sampler3D", "samplerCUBE"], "combined samplers of Direct3D 9"),
    (&["technique"], "effect techniques"),
    (&["vk::"], "Vulkan intrinsics"),
];

/// The feature that an undeclared name belongs to, when WebGPU lacks it.
pub(super) fn missing_feature(name: &str) -> Option<&'static str> {
    let found = MISSING
        .iter()
        .find(|(starts, _)| starts.iter().any(|start| name.starts_with(start)));
    found.map(|entry| entry.1)
}
