//! Texture formats, by their WebGPU names.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

/// How a format stores each channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scalar {
    /// 0 to 1 in even steps.
    Unorm,
    /// -1 to 1 in even steps.
    Snorm,
    /// Floating point.
    Float,
    /// Unsigned integer.
    Uint,
    /// Signed integer.
    Sint,
}

macro_rules! formats {
    ($($variant:ident $name:literal $glsl:literal $channels:literal $bits:literal $scalar:ident,)*) => {
        /// A texture format.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
        #[non_exhaustive]
        pub enum Format {
            $(#[doc = concat!("GLSL's `", $glsl, "`.")] #[serde(rename = $name)] $variant,)*
        }

        impl Format {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The WebGPU name, as a manifest spells it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            /// The GLSL image layout qualifier.
            pub fn glsl_name(self) -> &'static str {
                match self { $(Self::$variant => $glsl),* }
            }

            /// How many channels a texel has.
            pub fn channels(self) -> usize {
                match self { $(Self::$variant => $channels),* }
            }

            /// How many bits each channel has.
            pub fn bits(self) -> u32 {
                match self { $(Self::$variant => $bits),* }
            }

            /// How each channel is stored.
            pub fn scalar(self) -> Scalar {
                match self { $(Self::$variant => Scalar::$scalar),* }
            }
        }
    };
}

formats! {
    R8Unorm "r8unorm" "r8" 1 8 Unorm,
    Rg8Unorm "rg8unorm" "rg8" 2 8 Unorm,
    Rgba8Unorm "rgba8unorm" "rgba8" 4 8 Unorm,
    R8Snorm "r8snorm" "r8_snorm" 1 8 Snorm,
    Rg8Snorm "rg8snorm" "rg8_snorm" 2 8 Snorm,
    Rgba8Snorm "rgba8snorm" "rgba8_snorm" 4 8 Snorm,
    R8Uint "r8uint" "r8ui" 1 8 Uint,
    Rg8Uint "rg8uint" "rg8ui" 2 8 Uint,
    Rgba8Uint "rgba8uint" "rgba8ui" 4 8 Uint,
    R8Sint "r8sint" "r8i" 1 8 Sint,
    Rg8Sint "rg8sint" "rg8i" 2 8 Sint,
    Rgba8Sint "rgba8sint" "rgba8i" 4 8 Sint,
    R16Float "r16float" "r16f" 1 16 Float,
    Rg16Float "rg16float" "rg16f" 2 16 Float,
    Rgba16Float "rgba16float" "rgba16f" 4 16 Float,
    R16Uint "r16uint" "r16ui" 1 16 Uint,
    Rg16Uint "rg16uint" "rg16ui" 2 16 Uint,
    Rgba16Uint "rgba16uint" "rgba16ui" 4 16 Uint,
    R16Sint "r16sint" "r16i" 1 16 Sint,
    Rg16Sint "rg16sint" "rg16i" 2 16 Sint,
    Rgba16Sint "rgba16sint" "rgba16i" 4 16 Sint,
    R32Float "r32float" "r32f" 1 32 Float,
    Rg32Float "rg32float" "rg32f" 2 32 Float,
    Rgba32Float "rgba32float" "rgba32f" 4 32 Float,
    R32Uint "r32uint" "r32ui" 1 32 Uint,
    Rg32Uint "rg32uint" "rg32ui" 2 32 Uint,
    Rgba32Uint "rgba32uint" "rgba32ui" 4 32 Uint,
    R32Sint "r32sint" "r32i" 1 32 Sint,
    Rg32Sint "rg32sint" "rg32i" 2 32 Sint,
    Rgba32Sint "rgba32sint" "rgba32i" 4 32 Sint,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
