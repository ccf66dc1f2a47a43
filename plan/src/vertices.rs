//! The data behind each vertex input, and the buffers that hold it.

use std::fmt;

use serde::{Serialize, Serializer};
use shaderport_manifest::{
    self as manifest, Attribute, Error, Format, Manifest, Pass, Text, VertexStep, element_of,
};

use crate::Expression;
use crate::interface::{Number, Varying, look_up};
use crate::types::Scalar;

/// A vertex input and the data behind it.
#[derive(Clone, Debug)]
pub struct VertexLink {
    pub value: Expression,
    pub location: u32,
    /// Which column of a matrix, or element of an array, this location holds.
    pub column: usize,
    /// The texel format that starts with the same bytes.
    pub format: Format,
    pub components: usize,
    pub per_instance: bool,
}

/// Vertex inputs that are interleaved in one buffer.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct VertexBuffer {
    /// In bytes.
    pub stride: u32,
    /// Whether it steps with the instance, and not with the vertex.
    pub per_instance: bool,
    /// By location.
    pub attributes: Vec<VertexAttribute>,
}

/// One input in a vertex buffer.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct VertexAttribute {
    /// Its `@location`.
    pub location: u32,
    /// In bytes.
    pub offset: u32,
    /// How it is stored.
    pub format: VertexFormat,
}

/// How a vertex input is stored. `Display` gives WebGPU's name for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VertexFormat {
    /// Four bytes, read as 0 to 1.
    Unorm8x4,
    /// From one to four 32-bit numbers.
    Words(Scalar, u32),
}

impl VertexFormat {
    /// The size of one value.
    pub fn bytes(self) -> u32 {
        match self {
            Self::Unorm8x4 => 4,
            Self::Words(_, count) => 4 * count,
        }
    }
}

impl fmt::Display for VertexFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (word, count) = match *self {
            Self::Unorm8x4 => ("unorm8", 4),
            Self::Words(Scalar::I32, count) => ("sint32", count),
            Self::Words(Scalar::U32, count) => ("uint32", count),
            Self::Words(_, count) => ("float32", count),
        };
        match count {
            1 => f.write_str(word),
            _ => write!(f, "{word}x{count}"),
        }
    }
}

impl Serialize for VertexFormat {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The input's entry under `attribute`, and its index if it is a column of a matrix or an element of an array.
fn given<'a>(
    pass: Option<&'a Pass>,
    input: &Varying,
) -> (Option<(&'a Text, &'a Attribute)>, Option<usize>) {
    let named = |name: &str| pass?.attributes.get_key_value(name);
    let own = pass.and_then(|pass| look_up(&pass.attributes, &input.names));
    let mut names = input.names.iter().filter(|_| own.is_none());
    let indexed = names.find_map(|name| {
        let (whole, index) = element_of(name)?;
        (name.ends_with(']') || named(whole).is_some())
            .then(|| (named(whole), Some(index as usize)))
    });
    indexed.unwrap_or((own, None))
}

impl VertexLink {
    /// `pass` is absent for a shader with no manifest.
    pub fn new(pass: Option<&Pass>, input: &Varying) -> Self {
        use manifest::VertexFormat::*;
        let (given, column) = given(pass, input);
        let given = given.map(|(_, given)| given);
        let is_matrix = column.is_some() && input.number == Number::Float;
        let default = Expression::new(match input.number {
            _ if is_matrix => "pose",
            Number::Float => "seeded",
            _ => "floor(4 * seeded)",
        });
        let (format, components) = match (given.and_then(|given| given.format), input.number) {
            (_, Number::Sint) => (Format::Rgba32Sint, input.components),
            (_, Number::Uint) => (Format::Rgba32Uint, input.components),
            (None, _) => (Format::Rgba32Float, input.components),
            (Some(Unorm8x4), _) => (Format::Rgba8Unorm, 4),
            (Some(Float32), _) => (Format::Rgba32Float, 1),
            (Some(Float32x2), _) => (Format::Rgba32Float, 2),
            (Some(Float32x3), _) => (Format::Rgba32Float, 3),
            (Some(_), _) => (Format::Rgba32Float, 4),
        };
        let step = given.and_then(|given| given.step);
        Self {
            value: given.map_or(default, |given| Expression::of(&given.value)),
            location: input.location,
            column: column.unwrap_or(0),
            format,
            components,
            per_instance: step.map_or(is_matrix, |step| step == VertexStep::Instance),
        }
    }

    pub(crate) fn checked(
        manifest: &Manifest,
        pass: &Pass,
        input: &Varying,
    ) -> Result<Self, Error> {
        let name = &input.names[0];
        if pass.attributes.is_empty() {
            let problem = format!("pass `{}`: vertex input `{name}` has no data", pass.name);
            let help = format!(
                "add `attribute.{name} = \"..\"`, such as `clip_position`, or `position` of a mesh"
            );
            return Err(manifest.error(pass.name.span(), problem).help(help));
        }
        match given(Some(pass), input).0 {
            Some((key, given)) if given.format.is_some() && input.number != Number::Float => {
                let problem = format!("`{name}` is an integer, so it takes no `format`");
                Err(manifest.error(key.span(), problem))
            }
            _ => Ok(Self::new(Some(pass), input)),
        }
    }
}

/// One buffer for the inputs of each vertex, and one for those of each instance.
pub fn buffers(links: &[VertexLink]) -> Vec<VertexBuffer> {
    let mut links: Vec<_> = links.iter().collect();
    links.sort_by_key(|link| (link.per_instance, link.location));
    let buffer = |links: &[&VertexLink]| {
        let (mut stride, mut attributes) = (0, Vec::new());
        for link in links {
            let format = match link.format {
                Format::Rgba8Unorm => VertexFormat::Unorm8x4,
                Format::Rgba32Sint => VertexFormat::Words(Scalar::I32, link.components as u32),
                Format::Rgba32Uint => VertexFormat::Words(Scalar::U32, link.components as u32),
                _ => VertexFormat::Words(Scalar::F32, link.components as u32),
            };
            attributes.push(VertexAttribute {
                location: link.location,
                offset: stride,
                format,
            });
            stride += format.bytes();
        }
        VertexBuffer {
            stride,
            per_instance: links[0].per_instance,
            attributes,
        }
    };
    links
        .chunk_by(|a, b| a.per_instance == b.per_instance)
        .map(buffer)
        .collect()
}
