//! Texture types, and the parts of a texture or image call.

use super::{Atomic, Scalar};
use shaderport_webgpu::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dimension {
    One,
    Two,
    Three,
    Cube,
    /// Two-dimensional, addressed in texels.
    Rectangle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TextureKind {
    /// `sampler2D`: a texture with its sampler.
    Combined,
    /// `texture2D`.
    Separate,
    /// `image2D`.
    Image,
    /// `subpassInput`.
    Subpass,
}

/// The texel format and access of a storage texture. They are no part of a GLSL type.
#[derive(Clone, Copy, Debug, Default, Eq)]
pub(crate) struct Storage {
    /// The WGSL format.
    pub format: Option<&'static str>,
    pub read: bool,
    pub written: bool,
    pub atomic: bool,
}

impl Storage {
    /// The WGSL name of a storage format, given by any of its names.
    pub fn format_named(name: &str) -> Option<&'static str> {
        let storable = Format::from_name(name).filter(|format| format.is_storable());
        storable.map(Format::name)
    }
}

impl PartialEq for Storage {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TextureType {
    pub kind: TextureKind,
    pub scalar: Scalar,
    pub dimension: Dimension,
    pub arrayed: bool,
    pub shadow: bool,
    pub multisampled: bool,
    pub storage: Storage,
    pub element: Option<Element>,
}

/// What one texel is declared as, in a language that says so. A store saturates to it, and to the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Element {
    pub channels: u8,
    /// Its numbers are 16-bit floats, though the texture's own are wider.
    pub is_half: bool,
    pub normalised: Option<Normalised>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Normalised {
    /// From 0 to 1.
    Unsigned,
    /// From -1 to 1.
    Signed,
}

impl TextureType {
    /// The components of a position in one layer.
    pub fn axes(&self) -> u8 {
        match self.dimension {
            Dimension::One => 1,
            Dimension::Two | Dimension::Rectangle => 2,
            Dimension::Three | Dimension::Cube => 3,
        }
    }

    /// The components of one layer's size.
    pub fn size_axes(&self) -> u8 {
        if self.dimension == Dimension::Cube {
            2
        } else {
            self.axes()
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TextureAction {
    /// A filtered read.
    Sample,
    /// One channel of four texels.
    Gather,
    /// `texelFetch`, `imageLoad` or `subpassLoad`.
    Load,
    Store,
    Atomic(Atomic),
    Size,
    Levels,
    Samples,
}

/// What an argument of a texture call means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Texture,
    /// With the layer, the depth reference and the projective divisor where GLSL packs them in.
    Position,
    Reference,
    Level,
    Bias,
    GradientX,
    GradientY,
    Offset,
    /// Four offsets, one for each gathered texel.
    Offsets,
    Channel,
    SampleIndex,
    Value,
}

/// A call of a texture or image function. The first argument is the texture.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TextureCall {
    pub action: TextureAction,
    pub projective: bool,
    /// A load past the edge gives the nearest texel inside.
    pub clamped: bool,
    /// One for each argument.
    pub roles: Vec<Role>,
}

impl TextureAction {
    pub fn writes(self) -> bool {
        matches!(self, Self::Store | Self::Atomic(_))
    }

    pub fn is_atomic(self) -> bool {
        matches!(self, Self::Atomic(_))
    }
}

impl TextureCall {
    pub fn index_of(&self, role: Role) -> Option<usize> {
        self.roles.iter().position(|&other| other == role)
    }
}
