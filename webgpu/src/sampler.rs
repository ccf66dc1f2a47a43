//! The state of a sampler.

use std::str::FromStr;

use crate::named::named;

named! {
    /// A sampler's filter.
    #[non_exhaustive]
    Filter {
        /// The nearest texel.
        Nearest "nearest",
        /// Bilinear.
        Linear "linear",
    }
}

named! {
    /// What a sampler does past the edge.
    #[non_exhaustive]
    Wrap {
        /// Repeats the edge texel.
        Clamp "clamp",
        /// Tiles.
        Repeat "repeat",
        /// Tiles, mirrored.
        Mirror "mirror",
        /// Transparent black. WebGPU has no such sampler, so the host's clamps and the WGSL does the rest.
        Border "border",
    }
}

named! {
    /// A test of a new depth against a stored one, by its WebGPU name.
    #[non_exhaustive]
    Compare {
        /// It never passes.
        Never "never",
        /// The new depth is less.
        Less "less",
        /// They are equal.
        Equal "equal",
        /// The new depth is less or equal.
        LessEqual "less-equal",
        /// The new depth is greater.
        Greater "greater",
        /// They differ.
        NotEqual "not-equal",
        /// The new depth is greater or equal.
        GreaterEqual "greater-equal",
        /// It always passes.
        Always "always",
    }
}

/// How a host samples one texture. The WGSL follows it in the reads that WGSL has no sampler for.
///
/// It parses from words with commas between them, such as `repeat,linear,mip-nearest,less,unorm`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SamplerState {
    /// Within a level. Default: nearest.
    pub filter: Filter,
    /// Between levels. Default: as `filter`.
    pub mip_filter: Filter,
    /// On every axis. Default: clamp.
    pub wrap: Wrap,
    /// For a shadow sampler. Default: less or equal.
    pub compare: Compare,
    /// The texture holds depths in fixed point, so a reference is clamped to 0..1 before it is compared.
    pub unorm: bool,
    /// The texture has no alpha channel, so alpha is 1 on its border too.
    pub opaque: bool,
}

impl Default for SamplerState {
    fn default() -> Self {
        Self {
            filter: Filter::Nearest,
            mip_filter: Filter::Nearest,
            wrap: Wrap::Clamp,
            compare: Compare::LessEqual,
            unorm: false,
            opaque: false,
        }
    }
}

impl FromStr for SamplerState {
    type Err = String;

    fn from_str(words: &str) -> Result<Self, String> {
        let (mut state, mut mip_filter) = (Self::default(), None);
        for word in words.split(',').map(str::trim) {
            if let Ok(filter) = word.parse() {
                state.filter = filter;
            } else if let Some(Ok(filter)) = word.strip_prefix("mip-").map(str::parse) {
                mip_filter = Some(filter);
            } else if let Ok(wrap) = word.parse() {
                state.wrap = wrap;
            } else if let Ok(compare) = word.parse() {
                state.compare = compare;
            } else if word == "unorm" {
                state.unorm = true;
            } else if word == "opaque" {
                state.opaque = true;
            } else {
                return Err(format!(
                    "`{word}` says nothing of a sampler; the words are clamp, repeat, mirror, border, nearest, linear, \
                     mip-nearest, mip-linear, unorm, opaque, and a comparison such as less-equal"
                ));
            }
        }
        state.mip_filter = mip_filter.unwrap_or(state.filter);
        Ok(state)
    }
}
