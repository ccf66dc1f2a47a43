//! How WGSL spells types.

use crate::tree::*;
use itertools::Itertools;

/// The scalar's name, and the suffix of its vectors' short names.
fn scalar_name(scalar: Scalar) -> (&'static str, &'static str) {
    match scalar {
        Scalar::Bool => ("bool", "<bool>"),
        Scalar::Int => ("i32", "i"),
        Scalar::Uint => ("u32", "u"),
        Scalar::Float => ("f32", "f"),
        Scalar::Half => ("f16", "h"),
    }
}

pub(crate) fn type_name(module: &Module, ty: &Type) -> String {
    match ty {
        Type::Scalar(scalar) => scalar_name(*scalar).0.into(),
        Type::Vector(scalar, width) => format!("vec{width}{}", scalar_name(*scalar).1),
        Type::Matrix(scalar, columns, rows) => {
            format!("mat{columns}x{rows}{}", scalar_name(*scalar).1)
        }
        Type::Atomic(scalar) => format!("atomic<{}>", scalar_name(*scalar).0),
        Type::Array(element, length) => {
            let kind = if element.is_opaque() {
                "binding_array"
            } else {
                "array"
            };
            let element = type_name(module, element);
            match length.name {
                Some(id) => format!("{kind}<{element}, {}>", module[id].name),
                None if length.count == 0 => format!("{kind}<{element}>"),
                None => format!("{kind}<{element}, {}>", length.count),
            }
        }
        Type::Struct(id) if module[*id].bare.is_some() => {
            type_name(module, &module[*id].fields[0].ty)
        }
        Type::Struct(id) => module[*id].name.to_string(),
        Type::Texture(texture) => texture_name(texture),
        Type::Sampler { comparison: false } => "sampler".into(),
        Type::Sampler { comparison: true } => "sampler_comparison".into(),
        Type::Void | Type::Error => String::new(),
    }
}

fn texture_name(texture: &TextureType) -> String {
    let is_image = texture.kind == TextureKind::Image;
    let dimension = match (texture.dimension, texture.arrayed) {
        (Dimension::One, _) => "1d",
        (Dimension::Three, _) => "3d",
        (Dimension::Two | Dimension::Rectangle, false) => "2d",
        (Dimension::Cube, false) if !is_image => "cube",
        (Dimension::Cube, true) if !is_image => "cube_array",
        _ => "2d_array",
    };
    let scalar = scalar_name(texture.scalar).0;
    let access = match (texture.storage.read, texture.storage.written) {
        _ if texture.storage.atomic => "atomic",
        (true, true) => "read_write",
        (true, false) => "read",
        (false, _) => "write",
    };
    match texture.storage.format {
        Some(format) if is_image => format!("texture_storage_{dimension}<{format}, {access}>"),
        _ if texture.shadow => format!("texture_depth_{dimension}"),
        _ if texture.multisampled => format!("texture_multisampled_{dimension}<{scalar}>"),
        _ => format!("texture_{dimension}<{scalar}>"),
    }
}

/// The words of a text, joined so that they can be part of a name.
pub(crate) fn identifier_of(text: &str) -> String {
    text.split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .join("_")
}
