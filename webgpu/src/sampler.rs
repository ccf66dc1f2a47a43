//! The state of a sampler.

use std::fmt;
use std::str::FromStr;

macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$meta:meta])* $variant:ident $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$meta])* #[cfg_attr(feature = "serde", serde(rename = $word))] $variant,)*
        }

        impl $name {
            fn from_word(word: &str) -> Option<Self> {
                match word { $($word => Some(Self::$variant),)* _ => None }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $word),* })
            }
        }
    };
}

words! {
    /// A sampler's filter.
    Filter {
        /// The nearest texel.
        Nearest "nearest",
        /// Bilinear.
        Linear "linear",
    }
}

words! {
    /// What a sampler does past the edge.
    Wrap {
        /// Repeats the edge texel.
        Clamp "clamp",
        /// Tiles.
        Repeat "repeat",
        /// Tiles, mirrored.
        Mirror "mirror",
    }
}

words! {
    /// A test of a new depth against a stored one, by its WebGPU name.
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
}

impl Default for SamplerState {
    fn default() -> Self {
        Self {
            filter: Filter::Nearest,
            mip_filter: Filter::Nearest,
            wrap: Wrap::Clamp,
            compare: Compare::LessEqual,
            unorm: false,
        }
    }
}

impl FromStr for SamplerState {
    type Err = String;

    fn from_str(words: &str) -> Result<Self, String> {
        let (mut state, mut mip_filter) = (Self::default(), None);
        for word in words.split(',').map(str::trim) {
            if let Some(filter) = Filter::from_word(word) {
                state.filter = filter;
            } else if let Some(filter) = word.strip_prefix("mip-").and_then(Filter::from_word) {
                mip_filter = Some(filter);
            } else if let Some(wrap) = Wrap::from_word(word) {
                state.wrap = wrap;
            } else if let Some(compare) = Compare::from_word(word) {
                state.compare = compare;
            } else if word == "unorm" {
                state.unorm = true;
            } else {
                return Err(format!(
                    "`{word}` says nothing of a sampler; the words are clamp, repeat, mirror, nearest, linear, \
                     mip-nearest, mip-linear, unorm, and a comparison such as less-equal"
                ));
            }
        }
        state.mip_filter = mip_filter.unwrap_or(state.filter);
        Ok(state)
    }
}
