//! Textures full of noise, so that any wrong texel, layer or level shows.

use crate::noise;
use shaderport_manifest::{Dimension, Format as TextureFormat};
use shaderport_oracle::testing::runner::{self, Texels};

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Flat,
    Array,
    Volume,
    Cube,
    CubeArray,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Rgba8,
    Rgba32Int,
    Rgba32Uint,
    Rgba32Float,
    R32Float,
    R32Uint,
    Depth16,
}

#[derive(Clone, Copy)]
pub struct Texture {
    pub shape: Shape,
    pub format: Format,
    pub levels: u32,
}

impl Format {
    fn webgpu(self) -> TextureFormat {
        match self {
            Self::Rgba8 => TextureFormat::Rgba8Unorm,
            Self::Rgba32Int => TextureFormat::Rgba32Sint,
            Self::Rgba32Uint => TextureFormat::Rgba32Uint,
            Self::Rgba32Float => TextureFormat::Rgba32Float,
            Self::R32Float => TextureFormat::R32Float,
            Self::R32Uint => TextureFormat::R32Uint,
            Self::Depth16 => TextureFormat::Depth16Unorm,
        }
    }

    /// Internal format, pixel format and pixel type.
    pub(super) fn gl(self) -> (u32, u32, u32) {
        match self {
            Self::Rgba8 => (glow::RGBA8, glow::RGBA, glow::UNSIGNED_BYTE),
            Self::Rgba32Int => (glow::RGBA32I, glow::RGBA_INTEGER, glow::INT),
            Self::Rgba32Uint => (glow::RGBA32UI, glow::RGBA_INTEGER, glow::UNSIGNED_INT),
            Self::Rgba32Float => (glow::RGBA32F, glow::RGBA, glow::FLOAT),
            Self::R32Float => (glow::R32F, glow::RED, glow::FLOAT),
            Self::R32Uint => (glow::R32UI, glow::RED_INTEGER, glow::UNSIGNED_INT),
            Self::Depth16 => (
                glow::DEPTH_COMPONENT16,
                glow::DEPTH_COMPONENT,
                glow::UNSIGNED_SHORT,
            ),
        }
    }

    pub(super) fn is_filtered(self) -> bool {
        matches!(self, Self::Rgba8 | Self::Depth16)
    }
}

impl Texture {
    /// Width, height, and depth or layers. Only cubes are square, so swapped axes show.
    pub(super) fn size(&self, level: u32) -> [u32; 3] {
        match self.shape {
            Shape::Flat => [64 >> level, 16 >> level, 1],
            Shape::Array => [64 >> level, 16 >> level, 3],
            Shape::Volume => [64 >> level, 16 >> level, 8 >> level],
            Shape::Cube => [16 >> level, 16 >> level, 6],
            Shape::CubeArray => [16 >> level, 16 >> level, 12],
        }
    }

    pub(super) fn texels(&self) -> Texels {
        let [width, height, layers] = self.size(0);
        let dimension = match self.shape {
            Shape::Flat => Dimension::D2,
            Shape::Array => Dimension::D2Array,
            Shape::Volume => Dimension::D3,
            Shape::Cube => Dimension::Cube,
            Shape::CubeArray => Dimension::CubeArray,
        };
        let words = (0..self.levels).flat_map(|level| self.words(level));
        Texels {
            size: [width, height].into(),
            format: self.format.webgpu(),
            shape: runner::MeasuredShape {
                dimension,
                layers,
                levels: self.levels,
                ..runner::MeasuredShape::FLAT
            },
            bytes: words.flat_map(u32::to_le_bytes).collect(),
        }
    }

    pub(super) fn words(&self, level: u32) -> Vec<u32> {
        let count =
            self.size(level).iter().product::<u32>() * self.format.webgpu().bytes() as u32 / 4;
        let word = |bits: u32| match self.format {
            Format::Rgba8 | Format::Depth16 => bits,
            Format::Rgba32Int => (bits % 2000).wrapping_sub(1000),
            Format::Rgba32Uint | Format::R32Uint => bits % 1000,
            Format::Rgba32Float | Format::R32Float => ((bits % 1024) as f32 / 64.0).to_bits(),
        };
        (0..count)
            .map(|index| word(noise(index ^ (level << 24))))
            .collect()
    }
}
