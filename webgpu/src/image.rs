//! What stands in for a GLSL image that the target cannot bind as it is.

use std::fmt;

use crate::{Dimension, Format, Scalar, Support, Usage};

/// The bytes that WebGPU's copies between buffers and textures pad each row to.
pub const COPY_ROW_ALIGNMENT: u32 = 256;

/// An image, an array of images or several of one format, as one binding of the port.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct LoweredImage {
    /// The format that upstream reads and writes.
    pub format: Format,
    /// The format that holds the same values in the port. Channels that `format` lacks hold 0, and alpha 1.
    pub stored: Format,
    /// How upstream addresses it.
    pub dimension: Dimension,
    /// Whether the shader depends on what it holds.
    pub read: bool,
    /// Whether the shader may change it.
    pub written: bool,
    /// Why it is lowered.
    pub reason: Reason,
    /// What the host binds.
    pub form: Form,
}

/// What the target lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[non_exhaustive]
pub enum Reason {
    /// Storage textures of this format.
    Format,
    /// Storage textures of this format that are both read and written.
    ReadWrite,
    /// Atomic operations on textures, or their results.
    Atomics,
    /// A way for one workgroup to see what another wrote to a texture.
    Coherent,
    /// Room for another storage texture.
    Limit,
    /// Nothing in this pass, but another pass of the port has the image in a buffer, where it then stays.
    OtherPass,
}

/// What a host binds for a lowered image.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(tag = "kind", rename_all = "kebab-case")
)]
#[non_exhaustive]
pub enum Form {
    /// A storage texture of the stored format.
    Widened,
    /// A sampled texture, which the shader only loads from.
    Sampled,
    /// A storage buffer.
    Buffer(ImageBuffer),
}

/// A storage buffer that holds a header, then the texels of each image as the bytes of the stored format.
///
/// The header of one image is its width, height and depth as `i32`. That of several has a fourth `i32`
/// for each: the index of its first texel. Layers and the faces of a cube count as depth.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ImageBuffer {
    /// Each image as the GLSL names it: `trail`, or `mips[3]`.
    pub images: Vec<String>,
    /// Rows are padded to a multiple of this many bytes.
    pub row_alignment: u32,
}

/// The contents of an [`ImageBuffer`] for images of given sizes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BufferLayout {
    /// What the buffer starts with.
    pub header: Vec<i32>,
    /// Where each image lies.
    pub places: Vec<Place>,
    /// The size of the whole buffer.
    pub bytes: u64,
}

/// Where an image lies in its buffer, as a copy to or from a texture is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// Of its first texel, in bytes.
    pub offset: u64,
    /// From one row to the next. Layers follow each other with no further gap.
    pub bytes_per_row: u32,
}

impl ImageBuffer {
    #[doc(hidden)]
    pub fn new(images: Vec<String>, row_alignment: u32) -> Self {
        Self {
            images,
            row_alignment,
        }
    }

    /// Where the texels start, in bytes.
    pub fn texels_offset(&self, stored: Format) -> u32 {
        match self.images.len() {
            1 => 12u32.next_multiple_of(stored.bytes() as u32),
            count => 16 * count as u32,
        }
    }

    /// `sizes` has the width, height and depth of each of [`Self::images`].
    pub fn layout(&self, stored: Format, sizes: &[[u32; 3]]) -> BufferLayout {
        let (start, texel) = (self.texels_offset(stored).into(), stored.bytes() as u32);
        let mut layout = BufferLayout {
            header: Vec::new(),
            places: Vec::new(),
            bytes: start,
        };
        for &[width, height, depth] in sizes {
            layout
                .header
                .extend([width, height, depth].map(u32::cast_signed));
            let first_texel = (layout.bytes - start) / u64::from(texel);
            (layout.header).extend((sizes.len() > 1).then_some(first_texel as i32));
            let bytes_per_row = (width * texel).next_multiple_of(self.row_alignment);
            layout.places.push(Place {
                offset: layout.bytes,
                bytes_per_row,
            });
            layout.bytes += u64::from(bytes_per_row) * u64::from(height) * u64::from(depth);
        }
        layout
    }
}

impl LoweredImage {
    /// An image that is neither read nor written yet.
    #[doc(hidden)]
    pub fn new(format: Format, dimension: Dimension, reason: Reason, form: Form) -> Self {
        let stays = form == Form::Sampled && format.support(Usage::Sample) == Support::Core;
        Self {
            format,
            stored: if stays { format } else { format.in_core() },
            dimension,
            read: false,
            written: false,
            reason,
            form,
        }
    }

    /// What the host must do, in words.
    #[doc(hidden)]
    pub fn host_part(&self) -> String {
        let stored = self.stored;
        let Some(buffer) = self.buffer() else {
            return match self.form {
                Form::Sampled => "bind it as an unfilterable texture".into(),
                _ => format!("create its texture as `{stored}`, and clear it with an alpha of 1"),
            };
        };
        let header = match buffer.images.len() {
            1 => "the width, height and depth",
            _ => "each image's width, height, depth and first texel's index",
        };
        format!(
            "the buffer holds {header} as `i32`, then from byte {} the texels, in rows padded to {} bytes",
            buffer.texels_offset(stored),
            buffer.row_alignment,
        )
    }

    /// Its buffer, if it is one.
    pub fn buffer(&self) -> Option<&ImageBuffer> {
        match &self.form {
            Form::Buffer(buffer) => Some(buffer),
            _ => None,
        }
    }
}

/// What it has become and why, to follow "`name` is".
impl fmt::Display for LoweredImage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { format, stored, .. } = self;
        match self.form {
            Form::Widened => write!(f, "an `{stored}` storage texture"),
            Form::Sampled => write!(f, "a sampled `{stored}` texture"),
            Form::Buffer(_) => write!(f, "a storage buffer of `{stored}` texels"),
        }?;
        match self.reason {
            Reason::Format => write!(f, ", since core WebGPU cannot store `{format}`"),
            Reason::ReadWrite => write!(
                f,
                ", since core WebGPU cannot both read and write `{format}`"
            ),
            Reason::Atomics => write!(f, ", since the target lacks these atomics on textures"),
            Reason::Coherent => write!(f, ", since only atomics pass between workgroups"),
            Reason::OtherPass => write!(f, ", since another pass has it so"),
            Reason::Limit => write!(f, ", since the target has too few storage textures"),
        }
    }
}

impl Format {
    /// The smallest storage format of core WebGPU that holds every value of this one, and filters if any does.
    pub fn in_core(self) -> Format {
        use Format::*;
        if self.support(Usage::Store) == Support::Core {
            return self;
        }
        match (self.scalar(), self.bits(), self.channels()) {
            (Scalar::Unorm, 8, _) => Rgba8Unorm,
            (Scalar::Snorm, 8, _) => Rgba8Snorm,
            (Scalar::Uint, 8, _) => Rgba8Uint,
            (Scalar::Sint, 8, _) => Rgba8Sint,
            (Scalar::Uint, ..) => Rgba16Uint,
            (Scalar::Sint, ..) => Rgba16Sint,
            (Scalar::Float, ..) => Rgba16Float,
            (_, _, 1) => R32Float,
            (_, _, 2) => Rg32Float,
            _ => Rgba32Float,
        }
    }
}
