//! Texture formats, by their WebGPU names, and what each can be used for.

use crate::Feature;
use crate::named::named;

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

/// What a pass does with a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// Loads from it, or samples the nearest texel.
    Sample,
    /// Samples it with a linear filter and no comparison.
    Filter,
    /// Has it as an attachment.
    Draw,
    /// Blends into it.
    Blend,
    /// Gives it four samples.
    Multisample,
    /// Has it as an image that is only read or only written.
    Store,
    /// Has it as an image that is both read and written.
    ReadWrite,
    /// Runs atomic operations on it.
    Atomic,
}

/// Which targets allow something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    /// All.
    Core,
    /// Those that name the feature.
    With(Feature),
    /// None.
    Never,
}

impl Support {
    /// Whether a target allows it. `features` has the implied ones too.
    pub fn is_in(self, features: &[Feature]) -> bool {
        match self {
            Self::Core => true,
            Self::With(feature) => features.contains(&feature),
            Self::Never => false,
        }
    }
}

// What core WebGPU allows of a format. The other usages follow from these and its numbers.
const SAMPLE: u8 = 1;
const DRAW: u8 = 2;
const MULTISAMPLE: u8 = 4;
const STORE: u8 = 8;

macro_rules! formats {
    ($($variant:ident $name:literal $glsl:expr, [$($bits:literal),*] $scalar:ident ($core:expr);)*) => {
        named! {
            /// A texture format.
            #[non_exhaustive]
            Format { $($variant $name,)* }
        }

        impl Format {
            /// The variant of `wgpu::TextureFormat`.
            #[doc(hidden)]
            pub fn wgpu_name(self) -> &'static str {
                match self { $(Self::$variant => stringify!($variant)),* }
            }

            /// The bits of each channel: red, green, blue, alpha.
            #[inline]
            pub fn channel_bits(self) -> &'static [u32] {
                match self { $(Self::$variant => &[$($bits),*]),* }
            }

            /// How each channel is stored.
            #[inline]
            pub fn scalar(self) -> Scalar {
                match self { $(Self::$variant => Scalar::$scalar),* }
            }

            /// The bytes of one texel.
            #[inline]
            pub fn bytes(self) -> usize {
                match self { $(Self::$variant => (0 $(+ $bits)*) / 8),* }
            }

            fn qualifier(self) -> Option<&'static str> {
                match self { $(Self::$variant => $glsl),* }
            }

            fn core_usages(self) -> u8 {
                match self { $(Self::$variant => $core),* }
            }
        }
    };
}

formats! {
    R8Unorm "r8unorm" Some("r8"), [8] Unorm (SAMPLE | DRAW | MULTISAMPLE);
    Rg8Unorm "rg8unorm" Some("rg8"), [8, 8] Unorm (SAMPLE | DRAW | MULTISAMPLE);
    Rgba8Unorm "rgba8unorm" Some("rgba8"), [8, 8, 8, 8] Unorm (SAMPLE | DRAW | MULTISAMPLE | STORE);
    R8Snorm "r8snorm" Some("r8_snorm"), [8] Snorm (SAMPLE);
    Rg8Snorm "rg8snorm" Some("rg8_snorm"), [8, 8] Snorm (SAMPLE);
    Rgba8Snorm "rgba8snorm" Some("rgba8_snorm"), [8, 8, 8, 8] Snorm (SAMPLE | STORE);
    R8Uint "r8uint" Some("r8ui"), [8] Uint (SAMPLE | DRAW | MULTISAMPLE);
    Rg8Uint "rg8uint" Some("rg8ui"), [8, 8] Uint (SAMPLE | DRAW | MULTISAMPLE);
    Rgba8Uint "rgba8uint" Some("rgba8ui"), [8, 8, 8, 8] Uint (SAMPLE | DRAW | MULTISAMPLE | STORE);
    R8Sint "r8sint" Some("r8i"), [8] Sint (SAMPLE | DRAW | MULTISAMPLE);
    Rg8Sint "rg8sint" Some("rg8i"), [8, 8] Sint (SAMPLE | DRAW | MULTISAMPLE);
    Rgba8Sint "rgba8sint" Some("rgba8i"), [8, 8, 8, 8] Sint (SAMPLE | DRAW | MULTISAMPLE | STORE);
    R16Float "r16float" Some("r16f"), [16] Float (SAMPLE | DRAW | MULTISAMPLE);
    Rg16Float "rg16float" Some("rg16f"), [16, 16] Float (SAMPLE | DRAW | MULTISAMPLE);
    Rgba16Float "rgba16float" Some("rgba16f"), [16, 16, 16, 16] Float (SAMPLE | DRAW | MULTISAMPLE | STORE);
    R16Uint "r16uint" Some("r16ui"), [16] Uint (SAMPLE | DRAW | MULTISAMPLE);
    Rg16Uint "rg16uint" Some("rg16ui"), [16, 16] Uint (SAMPLE | DRAW | MULTISAMPLE);
    Rgba16Uint "rgba16uint" Some("rgba16ui"), [16, 16, 16, 16] Uint (SAMPLE | DRAW | MULTISAMPLE | STORE);
    R16Sint "r16sint" Some("r16i"), [16] Sint (SAMPLE | DRAW | MULTISAMPLE);
    Rg16Sint "rg16sint" Some("rg16i"), [16, 16] Sint (SAMPLE | DRAW | MULTISAMPLE);
    Rgba16Sint "rgba16sint" Some("rgba16i"), [16, 16, 16, 16] Sint (SAMPLE | DRAW | MULTISAMPLE | STORE);
    R32Float "r32float" Some("r32f"), [32] Float (SAMPLE | DRAW | MULTISAMPLE | STORE);
    Rg32Float "rg32float" Some("rg32f"), [32, 32] Float (SAMPLE | DRAW | STORE);
    Rgba32Float "rgba32float" Some("rgba32f"), [32, 32, 32, 32] Float (SAMPLE | DRAW | STORE);
    R32Uint "r32uint" Some("r32ui"), [32] Uint (SAMPLE | DRAW | STORE);
    Rg32Uint "rg32uint" Some("rg32ui"), [32, 32] Uint (SAMPLE | DRAW | STORE);
    Rgba32Uint "rgba32uint" Some("rgba32ui"), [32, 32, 32, 32] Uint (SAMPLE | DRAW | STORE);
    R32Sint "r32sint" Some("r32i"), [32] Sint (SAMPLE | DRAW | STORE);
    Rg32Sint "rg32sint" Some("rg32i"), [32, 32] Sint (SAMPLE | DRAW | STORE);
    Rgba32Sint "rgba32sint" Some("rgba32i"), [32, 32, 32, 32] Sint (SAMPLE | DRAW | STORE);
    R16Unorm "r16unorm" Some("r16"), [16] Unorm (0);
    Rg16Unorm "rg16unorm" Some("rg16"), [16, 16] Unorm (0);
    Rgba16Unorm "rgba16unorm" Some("rgba16"), [16, 16, 16, 16] Unorm (0);
    R16Snorm "r16snorm" Some("r16_snorm"), [16] Snorm (0);
    Rg16Snorm "rg16snorm" Some("rg16_snorm"), [16, 16] Snorm (0);
    Rgba16Snorm "rgba16snorm" Some("rgba16_snorm"), [16, 16, 16, 16] Snorm (0);
    Bgra8Unorm "bgra8unorm" Some("bgra8"), [8, 8, 8, 8] Unorm (SAMPLE | DRAW | MULTISAMPLE);
    Rgb10a2Unorm "rgb10a2unorm" Some("rgb10_a2"), [10, 10, 10, 2] Unorm (SAMPLE | DRAW | MULTISAMPLE);
    Rgb10a2Uint "rgb10a2uint" Some("rgb10_a2ui"), [10, 10, 10, 2] Uint (SAMPLE | DRAW | MULTISAMPLE);
    Rg11b10Ufloat "rg11b10ufloat" Some("r11f_g11f_b10f"), [11, 11, 10] Float (SAMPLE);
    Depth16Unorm "depth16unorm" None, [16] Unorm (SAMPLE | DRAW | MULTISAMPLE);
    Depth32Float "depth32float" None, [32] Float (SAMPLE | DRAW | MULTISAMPLE);
    // A device may store these two as `depth32float`, and no host sees their bits.
    Depth24Plus "depth24plus" None, [32] Float (SAMPLE | DRAW | MULTISAMPLE);
    Depth24PlusStencil8 "depth24plus-stencil8" None, [32] Float (SAMPLE | DRAW | MULTISAMPLE);
    Rgba8UnormSrgb "rgba8unorm-srgb" None, [8, 8, 8, 8] Unorm (SAMPLE | DRAW | MULTISAMPLE);
    Bgra8UnormSrgb "bgra8unorm-srgb" None, [8, 8, 8, 8] Unorm (SAMPLE | DRAW | MULTISAMPLE);
}

impl Format {
    /// The format with this WebGPU name or GLSL qualifier.
    pub fn from_name(name: &str) -> Option<Self> {
        let is_named = |format: &Self| format.name() == name || format.qualifier() == Some(name);
        Self::ALL.iter().copied().find(is_named)
    }

    /// The GLSL image layout qualifier. A depth or sRGB format has none, and gives its WebGPU name.
    pub fn glsl_name(self) -> &'static str {
        self.qualifier().unwrap_or(self.name())
    }

    /// How many channels a texel has.
    #[inline]
    pub fn channels(self) -> usize {
        self.channel_bits().len()
    }

    /// How many bits the first channel has. Only in a packed format do the others differ.
    #[inline]
    pub fn bits(self) -> u32 {
        self.channel_bits()[0]
    }

    /// Whether a shader reads integers from it.
    #[inline]
    pub fn is_integer(self) -> bool {
        matches!(self.scalar(), Scalar::Uint | Scalar::Sint)
    }

    /// Whether it is for depth attachments and shadow maps.
    pub fn is_depth(self) -> bool {
        matches!(self, Self::Depth16Unorm | Self::Depth32Float) || self.is_depth24()
    }

    /// Whether a device need keep only 24 bits of its depth.
    #[inline]
    pub fn is_depth24(self) -> bool {
        matches!(self, Self::Depth24Plus | Self::Depth24PlusStencil8)
    }

    /// Whether its colour is stored on the sRGB curve. A shader reads and writes linear values.
    #[inline]
    pub fn is_srgb(self) -> bool {
        matches!(self, Self::Rgba8UnormSrgb | Self::Bgra8UnormSrgb)
    }

    /// Whether an image can have it, on some target or once it is lowered.
    pub fn is_storable(self) -> bool {
        self.qualifier().is_some()
    }

    /// Whether its channels share one 32-bit word.
    #[inline]
    pub fn is_packed(self) -> bool {
        !self.bits().is_multiple_of(8)
    }

    /// Which targets allow a texture of this format to be used so.
    #[doc(hidden)]
    pub fn support(self, usage: Usage) -> Support {
        let core = |usages: u8| self.core_usages() & usages != 0;
        let is_wide_float = (self.scalar(), self.bits()) == (Scalar::Float, 32);
        let tier1 = Support::With(Feature::TextureFormatsTier1);
        match usage {
            Usage::Filter | Usage::Blend if self.is_integer() || self.is_depth() => Support::Never,
            Usage::Store | Usage::ReadWrite | Usage::Atomic if !self.is_storable() => {
                Support::Never
            }
            Usage::Filter if is_wide_float => Support::With(Feature::Float32Filterable),
            Usage::Blend if is_wide_float => Support::With(Feature::Float32Blendable),
            Usage::Sample | Usage::Filter if core(SAMPLE) => Support::Core,
            Usage::Draw | Usage::Blend if core(DRAW) => Support::Core,
            Usage::Multisample if core(MULTISAMPLE) => Support::Core,
            Usage::Store if core(STORE) => Support::Core,
            Usage::ReadWrite if self.channel_bits() == [32] => Support::Core,
            Usage::Atomic if self.channel_bits() == [32] && self.is_integer() => {
                Support::With(Feature::TextureAtomics)
            }
            Usage::Draw | Usage::Blend | Usage::Multisample if self == Self::Rg11b10Ufloat => {
                Support::With(Feature::Rg11b10UfloatRenderable)
            }
            Usage::Draw | Usage::Blend | Usage::Multisample if !core(DRAW) => tier1,
            Usage::Sample => tier1,
            Usage::Store if self != Self::Bgra8Unorm => tier1,
            Usage::ReadWrite if self.is_read_write_in_tier2() => {
                Support::With(Feature::TextureFormatsTier2)
            }
            Usage::Filter | Usage::Store | Usage::ReadWrite => {
                Support::With(Feature::AdapterFormats)
            }
            Usage::Draw | Usage::Blend | Usage::Multisample | Usage::Atomic => Support::Never,
        }
    }

    fn is_read_write_in_tier2(self) -> bool {
        let is_norm = matches!(self.scalar(), Scalar::Unorm | Scalar::Snorm);
        matches!(self, Self::R8Unorm | Self::Rgba8Unorm)
            || !(is_norm || self.is_packed() || self.channels() == 2)
    }

    /// The constant of `wgpu::Features` without which wgpu has no such texture.
    #[doc(hidden)]
    pub fn wgpu_feature(self) -> Option<&'static str> {
        (self.core_usages() == 0).then_some("TEXTURE_FORMAT_16BIT_NORM")
    }

    /// The bytes that colour targets of these formats count towards `max-color-attachment-bytes-per-sample`.
    #[doc(hidden)]
    pub fn attachment_bytes(targets: impl IntoIterator<Item = Self>) -> u32 {
        targets.into_iter().fold(0, |total: u32, format| {
            let (alignment, cost) = match format {
                _ if format.is_packed() => (4, 8),
                Self::Rgba8Unorm | Self::Rgba8Snorm | Self::Bgra8Unorm => (1, 8),
                _ if format.is_srgb() => (1, 8),
                _ => (format.bits() / 8, format.bytes() as u32),
            };
            total.next_multiple_of(alignment) + cost
        })
    }
}
