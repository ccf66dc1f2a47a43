//! A texture's bytes, as wgpu lays them out.

use glam::UVec2;
use half::f16;
pub(crate) use shaderport_ir::texel::{Texel, from_bits, to_bits, unit_in_last_place};
use shaderport_ir::texel::{is_irregular, pack, unpack};
use shaderport_manifest::{Format, Scalar};

use super::shape::MeasuredShape;

/// A texture, or a buffer as one row of `r32uint`. `get` and `raw` see its first plane.
#[derive(Clone, Debug, PartialEq)]
pub struct Texels {
    pub size: UVec2,
    pub format: Format,
    pub shape: MeasuredShape,
    pub bytes: Vec<u8>,
}

impl Texels {
    pub fn new(size: UVec2, format: Format, shape: MeasuredShape, bytes: Vec<u8>) -> Self {
        Self {
            size,
            format,
            shape,
            bytes,
        }
    }

    /// Zeros that are never written take no memory.
    pub fn zeroed(size: UVec2, format: Format, shape: MeasuredShape) -> Self {
        Self::new(
            size,
            format,
            shape,
            vec![0; shape.texels(size) * format.bytes()],
        )
    }

    pub fn from_fn(size: UVec2, format: Format, texel: impl FnMut(u32, u32) -> Texel) -> Self {
        let mut texels = Self::zeroed(size, format, MeasuredShape::FLAT);
        // Floats are most of the oracle's own time, so they get loops of their own.
        match (format.scalar(), format.bits()) {
            _ if is_irregular(format) => {
                let mut texel = texel;
                let words = (0..size.y).flat_map(|y| (0..size.x).map(move |x| (x, y)));
                let words = words.map(|(x, y)| pack(texel(x, y), format));
                texels.bytes = words.flat_map(u32::to_le_bytes).collect();
            }
            // The coarsest that a device may keep.
            _ if format.is_depth24() => texels.fill(texel, |value| {
                let steps = f64::from((1 << 24) - 1);
                (((value.clamp(0.0, 1.0) * steps).round() / steps) as f32).to_le_bytes()
            }),
            (Scalar::Float, 16) => texels.fill(texel, |value| {
                f16::from_f32_const(value as f32).to_le_bytes()
            }),
            (Scalar::Float, _) => texels.fill(texel, |value| (value as f32).to_le_bytes()),
            (_, 8) => texels.fill(texel, |value| [to_bits(value, format) as u8]),
            (_, 16) => texels.fill(texel, |value| (to_bits(value, format) as u16).to_le_bytes()),
            _ => texels.fill(texel, |value| to_bits(value, format).to_le_bytes()),
        }
        texels
    }

    fn fill<const BYTES: usize>(
        &mut self,
        mut texel: impl FnMut(u32, u32) -> Texel,
        store: impl Fn(f64) -> [u8; BYTES],
    ) {
        let channels = self.format.channels();
        let rows = self
            .bytes
            .as_chunks_mut()
            .0
            .chunks_exact_mut(self.size.x.max(1) as usize * channels);
        for (y, row) in (0..).zip(rows) {
            for (x, stored) in (0..).zip(row.chunks_exact_mut(channels)) {
                for (stored, value) in stored.iter_mut().zip(texel(x, y)) {
                    *stored = store(value);
                }
            }
        }
    }

    pub fn raw(&self, x: u32, y: u32) -> &[u8] {
        let length = self.format.bytes();
        &self.bytes[(y as usize * self.size.x as usize + x as usize) * length..][..length]
    }

    pub fn get(&self, x: u32, y: u32) -> Texel {
        fn load<const BYTES: usize>(raw: &[u8], value: impl Fn([u8; BYTES]) -> f64) -> Texel {
            let stored = raw.as_chunks().0;
            std::array::from_fn(|channel| {
                stored
                    .get(channel)
                    .map_or(f64::from(channel == 3), |bytes| value(*bytes))
            })
        }
        let (raw, format) = (self.raw(x, y), self.format);
        match (format.scalar(), format.bits()) {
            _ if is_irregular(format) => unpack(bytemuck::pod_read_unaligned(raw), format),
            (Scalar::Float, 16) => {
                load(raw, |bytes| f16::from_le_bytes(bytes).to_f32_const().into())
            }
            (Scalar::Float, _) => load(raw, |bytes| f32::from_le_bytes(bytes).into()),
            (_, 8) => load(raw, |[byte]| from_bits(byte.into(), format)),
            (_, 16) => load(raw, |bytes| {
                from_bits(u16::from_le_bytes(bytes).into(), format)
            }),
            _ => load(raw, |bytes| from_bits(u32::from_le_bytes(bytes), format)),
        }
    }
}

/// The 32-bit float format with the same channels.
pub(crate) fn widened(format: Format) -> Format {
    match format.channels() {
        _ if format.is_integer() => format,
        1 => Format::R32Float,
        2 => Format::Rg32Float,
        _ => Format::Rgba32Float,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_have_the_bits_that_a_gpu_gives_them() {
        for (format, value, bytes) in [
            (Format::R16Float, -2.0, &[0x00, 0xc0][..]),
            (Format::R8Unorm, 0.2, &[51]),
            (Format::R8Snorm, -1.0, &[0x81]),
            (Format::R16Sint, -2.0, &[0xfe, 0xff]),
            (Format::R32Uint, 4294967295.0, &[0xff; 4]),
        ] {
            let texels = Texels::from_fn(UVec2::ONE, format, |_, _| [value; 4]);
            assert_eq!(texels.bytes, bytes, "{format}");
            assert_eq!(texels.get(0, 0), [value, 0.0, 0.0, 1.0], "{format}");
        }
    }
}
