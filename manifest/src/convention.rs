//! What one side means by the numbers in a texture.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Text;
use crate::value::or_short;

/// A closed list of words.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$meta:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        #[non_exhaustive]
        pub enum $name { $($(#[$meta])* $variant,)* }
    };
}
pub(crate) use words;

/// What one side means by a texture. A single word stands for the key that it belongs to:
/// `"reversed"` is `{ depth = "reversed" }`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
#[schemars(transform = or_short, !default)]
#[non_exhaustive]
pub struct Convention {
    /// Depth: where the near plane is. Default `standard`.
    pub depth: Option<Depth>,
    /// Motion: its unit. Default `uv`.
    pub units: Option<Units>,
    /// Motion: which way positive Y points in the picture. Default `down`.
    pub y: Option<YAxis>,
    /// Motion: which way the vector points. Default `forward`.
    pub direction: Option<Direction>,
    /// Stored as `value * scale + bias`. Default 1.
    pub scale: Option<f64>,
    /// Stored as `value * scale + bias`. Default 0.
    pub bias: Option<f64>,
    /// Colour: linear radiance, or compressed into 0 to 1. Default `linear`.
    pub tone: Option<Tone>,
    /// Colour: radiance is multiplied by this before any compression: a number, or `"frame"` for
    /// the frame's own exposure. Default 1.
    pub exposure: Option<Text>,
    /// Compressed colour: the largest value that is expanded again. Default 0.999.
    pub ceiling: Option<f64>,
    /// Colour: compressed by another curve than that of `tone`.
    pub curve: Option<Curve>,
    /// Colour: whether it is multiplied by alpha. Default `straight`.
    pub alpha: Option<Alpha>,
    /// Whether a texel may be NaN. A side that says nothing gets zero in its place.
    pub nan: Option<bool>,
    /// Which row of the picture comes first in memory. Default `top-down`.
    pub rows: Option<Rows>,
    /// The channels that hold the depth, motion or colour, such as `"zw"`. Default: the first.
    pub channels: Option<String>,
}

/// A tone curve and its inverse, as expressions over the `vec3` named `value`.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Curve {
    /// From exposed radiance to what is stored.
    pub compress: Text,
    /// The reverse.
    pub expand: Text,
}

/// The words that can stand alone, with the key that each belongs to.
pub(crate) const SINGLE_WORDS: &[(&str, &str)] = &[
    ("standard", "depth"),
    ("reversed", "depth"),
    ("ndc", "units"),
    ("uv", "units"),
    ("pixels", "units"),
    ("linear", "tone"),
    ("compressed", "tone"),
    ("straight", "alpha"),
    ("premultiplied", "alpha"),
    ("top-down", "rows"),
    ("bottom-up", "rows"),
];

words! {
    /// Where the near plane is.
    Depth {
        /// Near is 0, far is 1.
        Standard,
        /// Near is 1, far is 0.
        Reversed,
    }
}

words! {
    /// The unit of a motion vector.
    Units {
        /// The picture is 2 wide and 2 high.
        Ndc,
        /// The picture is 1 wide and 1 high.
        Uv,
        /// Texels of the texture that holds the vector.
        Pixels,
    }
}

words! {
    /// Which way positive Y points in the picture.
    YAxis {
        /// Towards the bottom.
        Down,
        /// Towards the top.
        Up,
    }
}

words! {
    /// Which way a motion vector points.
    Direction {
        /// Where the point is, minus where it was.
        Forward,
        /// Where the point was, minus where it is.
        Backward,
    }
}

words! {
    /// How radiance is stored.
    Tone {
        /// As it is.
        Linear,
        /// Each colour channel `c` as `c / (1 + c)`.
        Compressed,
    }
}

words! {
    /// Whether colour is multiplied by alpha.
    Alpha {
        /// It is not.
        Straight,
        /// It is.
        Premultiplied,
    }
}

words! {
    /// Which row of the picture comes first in memory.
    Rows {
        /// The top row.
        TopDown,
        /// The bottom row.
        BottomUp,
    }
}
