//! The texture and image functions.

use super::Signature;
use crate::tree::Role::*;
use crate::tree::TextureAction::{self, *};
use crate::tree::{
    Atomic as A, Dimension, Direction, Role, Scalar, TextureCall, TextureKind, TextureType, Type,
};

/// A function's name and action, its arguments after the texture, and the one that may follow them.
type Row = (&'static str, TextureAction, &'static [Role], Option<Role>);

#[rustfmt::skip]
static TABLE: &[Row] = &[
    ("texture", Sample, &[Position], Some(Bias)),
    ("textureProj", Sample, &[Position], Some(Bias)),
    ("textureOffset", Sample, &[Position, Offset], Some(Bias)),
    ("textureProjOffset", Sample, &[Position, Offset], Some(Bias)),
    ("textureLod", Sample, &[Position, Level], None),
    ("textureProjLod", Sample, &[Position, Level], None),
    ("textureLodOffset", Sample, &[Position, Level, Offset], None),
    ("textureProjLodOffset", Sample, &[Position, Level, Offset], None),
    ("textureGrad", Sample, &[Position, GradientX, GradientY], None),
    ("textureProjGrad", Sample, &[Position, GradientX, GradientY], None),
    ("textureGradOffset", Sample, &[Position, GradientX, GradientY, Offset], None),
    ("textureProjGradOffset", Sample, &[Position, GradientX, GradientY, Offset], None),
    ("textureGather", Gather, &[Position], Some(Channel)),
    ("textureGatherOffset", Gather, &[Position, Offset], Some(Channel)),
    ("textureGatherOffsets", Gather, &[Position, Offsets], Some(Channel)),
    ("texelFetch", Load, &[Position, Level], None),
    ("texelFetchOffset", Load, &[Position, Level, Offset], None),
    ("textureSize", Size, &[Level], None),
    ("textureQueryLevels", Levels, &[], None),
    ("textureSamples", Samples, &[], None),
    ("subpassLoad", Load, &[Position], None),
    ("imageLoad", Load, &[Position], None),
    ("imageStore", Store, &[Position, Value], None),
    ("imageSize", Size, &[], None),
    ("imageAtomicAdd", Atomic(A::Add), &[Position, Value], None),
    ("imageAtomicMin", Atomic(A::Min), &[Position, Value], None),
    ("imageAtomicMax", Atomic(A::Max), &[Position, Value], None),
    ("imageAtomicAnd", Atomic(A::And), &[Position, Value], None),
    ("imageAtomicOr", Atomic(A::Or), &[Position, Value], None),
    ("imageAtomicXor", Atomic(A::Xor), &[Position, Value], None),
    ("imageAtomicExchange", Atomic(A::Exchange), &[Position, Value], None),
    ("imageAtomicCompSwap", Atomic(A::CompSwap), &[Position, Value, Value], None),
];

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    TABLE.iter().map(|row| row.0)
}

const VENDORS: [&str; 3] = ["EXT", "ARB", "OES"];
const DIMENSIONS: [&str; 6] = ["2DRect", "2DArray", "1D", "2D", "3D", "Cube"];

/// The row of a function, which may go by a legacy name such as `texture2DLodEXT`.
fn row(name: &str) -> Option<&'static Row> {
    if let Some(row) = TABLE.iter().find(|row| row.0 == name) {
        return Some(row);
    }
    if !name.starts_with("tex") && !name.starts_with("shadow") {
        return None;
    }
    let without_vendor = VENDORS.iter().find_map(|vendor| name.strip_suffix(vendor));
    let name = without_vendor.unwrap_or(name);
    let (stem, rest) = DIMENSIONS.iter().find_map(|own| name.split_once(own))?;
    let stem = match stem {
        "shadow" => "texture",
        "texture" | "texelFetch" | "textureSize" => stem,
        _ => return None,
    };
    (TABLE.iter()).find(|row| row.0.strip_prefix(stem) == Some(rest))
}

pub(crate) fn is_function(name: &str) -> bool {
    row(name).is_some()
}

/// The one form of the function that takes this texture and this many arguments.
pub(crate) fn resolve(name: &str, args: &[Type]) -> Option<(TextureCall, Signature)> {
    let &(name, action, required, optional) = row(name)?;
    let Type::Texture(texture) = *args.first()? else {
        return None;
    };
    let suits = match texture.kind {
        TextureKind::Image => name.starts_with("image"),
        TextureKind::Subpass => name.starts_with("subpass"),
        TextureKind::Combined => name.starts_with("tex"),
        TextureKind::Separate => name.starts_with("tex") && !matches!(action, Sample | Gather),
    };
    let projective = name.contains("Proj");
    let cube = texture.dimension == Dimension::Cube;
    let impossible = (texture.multisampled && matches!(action, Sample | Gather | Levels))
        || (!texture.multisampled && action == Samples)
        || (cube && (name.contains("Offset") || name == "texelFetch"))
        || (projective && (cube || texture.arrayed))
        || (action == Gather && matches!(texture.dimension, Dimension::One | Dimension::Three))
        || (matches!(action, Atomic(_)) && texture.scalar == Scalar::Float)
        || (action == Load && texture.shadow);
    if !suits || impossible {
        return None;
    }

    let single_level = texture.multisampled || texture.dimension == Dimension::Rectangle;
    let mut roles = [&[Texture], required].concat();
    roles.retain(|&role| !(role == Level && single_level));
    if texture.shadow && (action == Gather || (action == Sample && cube && texture.arrayed)) {
        roles.insert(2, Reference);
    }
    if texture.multisampled && matches!(action, Load | Store) {
        roles.insert(roles.len().min(2), SampleIndex);
    }
    if args.len() > roles.len() {
        roles.extend(optional);
    }
    let call = TextureCall {
        action,
        projective,
        clamped: false,
        roles,
    };
    let param = |&role: &Role| (parameter(&call, &texture, role, args), Direction::In);
    let params = call.roles.iter().map(param).collect();
    let result = match action {
        Sample if texture.shadow => Type::FLOAT,
        Sample | Gather | Load => Type::Vector(texture.scalar, 4),
        Store => Type::Void,
        Atomic(_) => Type::Scalar(texture.scalar),
        Size => Type::of_width(Scalar::Int, texture.size_axes() + u8::from(texture.arrayed)),
        Levels | Samples => Type::INT,
    };
    Some((call, Signature { result, params }))
}

fn parameter(call: &TextureCall, texture: &TextureType, role: Role, args: &[Type]) -> Type {
    let (axes, layer) = (texture.axes(), u8::from(texture.arrayed));
    let has_four = args.get(1).and_then(Type::width) == Some(4);
    let filtered = matches!(call.action, Sample | Gather);
    match role {
        Texture => Type::Texture(*texture),
        Position if !filtered => Type::of_width(Scalar::Int, (axes + layer).min(3)),
        Position if call.projective && (texture.shadow || has_four) => {
            Type::Vector(Scalar::Float, 4)
        }
        Position if call.projective => Type::Vector(Scalar::Float, axes + 1),
        Position if texture.shadow && call.action == Sample => {
            Type::Vector(Scalar::Float, (axes + layer + 1).clamp(3, 4))
        }
        Position => Type::of_width(Scalar::Float, axes + layer),
        Level if filtered => Type::FLOAT,
        Reference | Bias => Type::FLOAT,
        GradientX | GradientY => Type::of_width(Scalar::Float, axes),
        Offset => Type::of_width(Scalar::Int, axes),
        Offsets => Type::array(Type::Vector(Scalar::Int, 2), 4),
        Level | Channel | SampleIndex => Type::INT,
        Value if call.action == Store => Type::Vector(texture.scalar, 4),
        Value => Type::Scalar(texture.scalar),
    }
}
