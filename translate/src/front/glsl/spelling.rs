//! The names of GLSL's types, read and written.

use crate::tree::*;

/// Of vectors and matrices.
const PREFIXES: [(&str, Scalar); 7] = [
    ("f16", Scalar::Half),
    ("f32", Scalar::Float),
    ("i32", Scalar::Int),
    ("u32", Scalar::Uint),
    ("b", Scalar::Bool),
    ("i", Scalar::Int),
    ("u", Scalar::Uint),
];

/// The type that a GLSL type word names.
pub fn type_named(word: &str) -> Option<Type> {
    use Scalar::*;
    Some(match word {
        "void" => Type::Void,
        "bool" => Type::BOOL,
        "int" | "int32_t" => Type::INT,
        "uint" | "uint32_t" => Type::UINT,
        "float" | "float32_t" => Type::FLOAT,
        "float16_t" => Type::Scalar(Half),
        "sampler" => Type::Sampler { comparison: false },
        "samplerShadow" => Type::Sampler { comparison: true },
        _ => {
            let prefixed = PREFIXES
                .iter()
                .find_map(|&(prefix, scalar)| Some((word.strip_prefix(prefix)?, scalar)));
            let (rest, scalar) = prefixed.unwrap_or((word, Float));
            match *rest.as_bytes() {
                [b'v', b'e', b'c', n @ b'2'..=b'4'] => Type::Vector(scalar, n - b'0'),
                [b'm', b'a', b't', n @ b'2'..=b'4'] if scalar.is_float() => {
                    Type::Matrix(scalar, n - b'0', n - b'0')
                }
                [b'm', b'a', b't', c @ b'2'..=b'4', b'x', r @ b'2'..=b'4'] if scalar.is_float() => {
                    Type::Matrix(scalar, c - b'0', r - b'0')
                }
                _ => Type::Texture(texture_named(word)?),
            }
        }
    })
}

pub fn type_name(module: &Module, ty: &Type) -> String {
    match ty {
        Type::Void => "void".into(),
        Type::Scalar(scalar) | Type::Atomic(scalar) => scalar_names(*scalar).0.into(),
        Type::Vector(scalar, width) => format!("{}vec{width}", scalar_names(*scalar).1),
        Type::Matrix(scalar, columns, rows) if columns == rows => {
            format!("{}mat{columns}", scalar_names(*scalar).1)
        }
        Type::Matrix(scalar, columns, rows) => {
            format!("{}mat{columns}x{rows}", scalar_names(*scalar).1)
        }
        Type::Array(element, length) => {
            let mut text = type_name(module, element);
            let count = if length.count == 0 {
                "[]".into()
            } else {
                format!("[{}]", length.count)
            };
            text.insert_str(text.find('[').unwrap_or(text.len()), &count);
            text
        }
        Type::Struct(id) => module[*id].name.to_string(),
        Type::Texture(texture) => texture_name(texture),
        Type::Sampler { comparison: false } => "sampler".into(),
        Type::Sampler { comparison: true } => "samplerShadow".into(),
        Type::Error => "?".into(),
    }
}

/// The scalar's name, and the prefix of its vectors.
fn scalar_names(scalar: Scalar) -> (&'static str, &'static str) {
    match scalar {
        Scalar::Bool => ("bool", "b"),
        Scalar::Int => ("int", "i"),
        Scalar::Uint => ("uint", "u"),
        Scalar::Float => ("float", ""),
        Scalar::Half => ("float16_t", "f16"),
    }
}

const KINDS: [(&str, TextureKind); 4] = [
    ("sampler", TextureKind::Combined),
    ("texture", TextureKind::Separate),
    ("image", TextureKind::Image),
    ("subpassInput", TextureKind::Subpass),
];

const DIMENSIONS: [(&str, Dimension); 6] = [
    ("2DRect", Dimension::Rectangle),
    ("1D", Dimension::One),
    ("2D", Dimension::Two),
    ("3D", Dimension::Three),
    ("Cube", Dimension::Cube),
    ("ExternalOES", Dimension::Two),
];

fn texture_named(word: &str) -> Option<TextureType> {
    let (scalar, kind, mut rest) = [("", Scalar::Float), ("i", Scalar::Int), ("u", Scalar::Uint)]
        .iter()
        .find_map(|&(prefix, scalar)| {
            let rest = word.strip_prefix(prefix)?;
            KINDS
                .iter()
                .find_map(|&(name, kind)| Some((scalar, kind, rest.strip_prefix(name)?)))
        })?;
    let mut take = |part: &str| rest.strip_prefix(part).map(|after| rest = after).is_some();
    let dimension = match kind {
        TextureKind::Subpass => Dimension::Two,
        _ => DIMENSIONS.iter().find(|(name, _)| take(name))?.1,
    };
    let (multisampled, arrayed, shadow) = (take("MS"), take("Array"), take("Shadow"));
    let valid = rest.is_empty()
        && (!multisampled || dimension == Dimension::Two)
        && (!arrayed || !matches!(dimension, Dimension::Three | Dimension::Rectangle))
        && (!shadow
            || (kind == TextureKind::Combined
                && scalar == Scalar::Float
                && dimension != Dimension::Three
                && !multisampled));
    valid.then_some(TextureType {
        kind,
        scalar,
        dimension,
        arrayed,
        shadow,
        multisampled,
        storage: Storage::default(),
        element: None,
    })
}

fn texture_name(texture: &TextureType) -> String {
    let when = |on: bool, part: &'static str| if on { part } else { "" };
    fn word_for<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
        let entry = table.iter().find(|entry| entry.1 == value);
        entry.map_or("", |entry| entry.0)
    }
    let dimension = word_for(&DIMENSIONS, texture.dimension);
    [
        when(texture.scalar == Scalar::Int, "i"),
        when(texture.scalar == Scalar::Uint, "u"),
        word_for(&KINDS, texture.kind),
        when(texture.kind != TextureKind::Subpass, dimension),
        when(texture.multisampled, "MS"),
        when(texture.arrayed, "Array"),
        when(texture.shadow, "Shadow"),
    ]
    .concat()
}
