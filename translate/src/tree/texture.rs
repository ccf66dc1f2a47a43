//! Texture types, and the parts of a texture or image call.

use super::Scalar;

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

impl TextureType {
    pub fn from_glsl(word: &str) -> Option<TextureType> {
        let (scalar, kind, mut rest) =
            [("", Scalar::Float), ("i", Scalar::Int), ("u", Scalar::Uint)]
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
        })
    }

    pub fn glsl(&self) -> String {
        let when = |on: bool, part: &'static str| if on { part } else { "" };
        let kind = KINDS
            .iter()
            .find(|(_, kind)| *kind == self.kind)
            .map_or("", |entry| entry.0);
        let dimension = DIMENSIONS
            .iter()
            .find(|(_, dimension)| *dimension == self.dimension)
            .map_or("", |entry| entry.0);
        [
            when(self.scalar == Scalar::Int, "i"),
            when(self.scalar == Scalar::Uint, "u"),
            kind,
            when(self.kind != TextureKind::Subpass, dimension),
            when(self.multisampled, "MS"),
            when(self.arrayed, "Array"),
            when(self.shadow, "Shadow"),
        ]
        .concat()
    }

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TextureAction {
    /// A filtered read.
    Sample,
    /// One channel of four texels.
    Gather,
    /// `texelFetch`, `imageLoad` or `subpassLoad`.
    Load,
    Store,
    Atomic,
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
    /// The GLSL function, under its modern name.
    pub name: &'static str,
    pub action: TextureAction,
    pub projective: bool,
    /// A load past the edge gives the nearest texel inside.
    pub clamped: bool,
    /// One for each argument.
    pub roles: Vec<Role>,
}

impl TextureCall {
    pub fn index_of(&self, role: Role) -> Option<usize> {
        self.roles.iter().position(|&other| other == role)
    }
}
