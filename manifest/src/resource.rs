//! The textures and buffers that passes read and write.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::convention::words;
use crate::{Convention, Dimension, Filter, Format, Text};

/// A texture that the host provides. A sampler of the same name reads it with no wiring.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
#[schemars(!default)]
#[non_exhaustive]
pub struct Input {
    /// Which fact of the scene it holds. With no role it gets a seeded pattern.
    pub role: Option<Role>,
    /// `"render"` (the default), `"output"`, `[width, height]` or an expression.
    pub size: Option<Text>,
    /// Default: `r32float` for depth, `rg32float` for motion, else `rgba16float`.
    pub format: Option<Format>,
    /// What upstream means by it.
    pub upstream: Convention,
    /// What the host means by it. Default: the same as upstream.
    pub host: Option<Convention>,
    /// What upstream expects of a load past the edge.
    pub outside: Option<Outside>,
    /// The filter of reads that name none. Default `nearest`.
    pub filter: Option<Filter>,
    /// The host may leave it out, and then binds one texel of zeros.
    pub optional: bool,
    /// The bounds of its seeded pattern. Default 0 to 1, or 0 to 255 for integers.
    pub range: Option<[f64; 2]>,
    /// Default: as the shaders declare it.
    pub dimension: Option<Dimension>,
    /// The layers of an array (default 4), its cubes (2) or the slices of a volume (8).
    pub layers: Option<u32>,
    /// Its mip levels: a number, an expression or `"all"`.
    pub levels: Option<Text>,
    /// The host makes each level after the first by averaging the one above.
    pub generate_levels: bool,
    /// 1 or 4. Default: as the shaders declare it.
    pub samples: Option<u32>,
    /// The length of an array of textures. Default: as the shaders declare it.
    pub count: Option<u32>,
    /// A PNG, an EXR or raw bytes that it holds, from the project's root.
    pub file: Option<Text>,
    /// What each texel holds: an expression over `texel`, `uv`, `layer`, `level` and `element`.
    pub value: Option<Text>,
}

impl Input {
    /// What the host's texture means: `host`, or else `upstream`.
    pub fn host_convention(&self) -> &Convention {
        self.host.as_ref().unwrap_or(&self.upstream)
    }

    /// The declared format, or the default for its role.
    pub fn format(&self) -> Format {
        self.format.unwrap_or(match self.role {
            Some(Role::Depth) => Format::R32Float,
            Some(Role::Motion) => Format::Rg32Float,
            _ => Format::Rgba16Float,
        })
    }
}

/// A texture that a pass writes.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
#[schemars(!default)]
#[non_exhaustive]
pub struct Texture {
    /// `"render"` (the default), `"output"`, `[width, height]` or an expression.
    pub size: Option<Text>,
    /// Default `rgba16float`.
    pub format: Option<Format>,
    /// `result` marks the picture that the host shows.
    pub role: Option<TextureRole>,
    /// What upstream means by it.
    pub upstream: Convention,
    /// What the host means by it. Default: the same as upstream.
    pub host: Option<Convention>,
    /// What upstream expects of a load past the edge.
    pub outside: Option<Outside>,
    /// The filter of reads that name none. Default `nearest`.
    pub filter: Option<Filter>,
    /// Only the port has this texture (a rewrite adds it). It holds what upstream writes to the
    /// texture named here, in this one's `host` convention.
    pub from: Option<Text>,
    /// The host may leave out the pass that writes it, and then binds one texel of zeros.
    pub optional: bool,
    /// A difference up to this is no outlier. For arithmetic that magnifies rounding; the verdict warns of it.
    pub tolerance: Option<f64>,
    /// Default: as the shaders declare it.
    pub dimension: Option<Dimension>,
    /// The layers of an array (default 4), its cubes (2) or the slices of a volume (8).
    pub layers: Option<u32>,
    /// Its mip levels: a number, an expression or `"all"`.
    pub levels: Option<Text>,
    /// The host makes each level after the first by averaging the one above.
    pub generate_levels: bool,
    /// 1 or 4. Default: as the shaders declare it.
    pub samples: Option<u32>,
    /// The length of an array of textures. Default: as the shaders declare it.
    pub count: Option<u32>,
    /// It keeps its contents from frame to frame. Otherwise the host clears it before each.
    pub keep: bool,
    /// What it is cleared to. Default 0, or 1 for a depth format.
    pub clear_value: Option<Text>,
    /// In a frame with `reset`, the host clears its history and what it keeps.
    pub clear_on_reset: bool,
    /// It is this input itself, which passes then write in place.
    pub in_place: Option<Text>,
    /// The host reads it, so no pass needs to.
    pub exported: bool,
}

impl Texture {
    /// The declared format, or the default.
    pub fn format(&self) -> Format {
        self.format.unwrap_or(Format::Rgba16Float)
    }
}

/// A storage buffer. It keeps its contents from frame to frame unless `clear` is set.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
#[schemars(!default)]
#[non_exhaustive]
pub struct Buffer {
    /// Its size: an expression such as `"4 * output_size.x * output_size.y"`.
    pub bytes: Option<Text>,
    /// How its 32-bit words are seeded and compared. Default: as the shader declares them.
    pub element: Option<Element>,
    /// The host clears it at the start of every frame.
    pub clear: bool,
    /// In a frame with `reset`, the host gives it and its history their first contents again.
    pub clear_on_reset: bool,
    /// The host fills it before every frame, and passes write it in place.
    pub in_place: bool,
    /// It starts with seeded values between these two, as does any buffer that no pass writes.
    pub range: Option<[f64; 2]>,
    /// What every word starts as, and is cleared to. Default 0.
    pub clear_value: Option<Text>,
    /// Raw bytes that it starts with, from the project's root.
    pub file: Option<Text>,
    /// What each word starts as: an expression over `index`.
    pub value: Option<Text>,
}

words! {
    /// The fact of a scene that an input holds.
    Role {
        /// The jittered frame.
        Color,
        /// The jittered frame before transparent draws.
        OpaqueColor,
        /// The depth buffer.
        Depth,
        /// Motion since the previous frame, without jitter.
        Motion,
        /// How much of each pixel transparent draws cover.
        Reactive,
    }
}

words! {
    /// What a written texture is to the host.
    TextureRole {
        /// The picture that it shows.
        Result,
    }
}

words! {
    /// What upstream expects of a load past the edge.
    Outside {
        /// The nearest texel inside.
        Clamp,
    }
}

words! {
    /// The type of a buffer's words.
    Element {
        /// `float`.
        F32,
        /// `int`.
        I32,
        /// `uint`.
        U32,
    }
}
