//! A texture's bytes, as both APIs lay them out, and how finely its format resolves a value.

use glam::UVec2;
use half::f16;
use shaderport_manifest::{Format, Scalar};

use super::packed;
use super::shape::Shape;

/// Four channels. Those that a format lacks read as 0, 0, 0, 1.
pub(crate) type Texel = [f64; 4];

/// A texture, or a buffer as one row of `r32uint`. `get` and `raw` see its first plane.
#[derive(Clone, Debug, PartialEq)]
pub struct Texels {
    pub size: UVec2,
    pub format: Format,
    pub shape: Shape,
    pub bytes: Vec<u8>,
}

pub(crate) fn texel_bytes(format: Format) -> usize {
    format.bytes()
}

impl Texels {
    /// With no bytes yet.
    pub(crate) fn unfilled(size: UVec2, format: Format, shape: Shape) -> Self {
        Self {
            size,
            format,
            shape,
            bytes: Vec::new(),
        }
    }

    pub fn zeroed(size: UVec2, format: Format) -> Self {
        Self {
            bytes: vec![0; Shape::FLAT.texels(size) * format.bytes()],
            ..Self::unfilled(size, format, Shape::FLAT)
        }
    }

    pub fn from_fn(size: UVec2, format: Format, texel: impl FnMut(u32, u32) -> Texel) -> Self {
        let mut texels = Self::zeroed(size, format);
        // Floats are most of the oracle's own time, so they get loops of their own.
        match (format.scalar(), format.bits()) {
            _ if packed::is_irregular(format) => {
                let mut texel = texel;
                let words = (0..size.y).flat_map(|y| (0..size.x).map(move |x| (x, y)));
                let words = words.map(|(x, y)| packed::pack(texel(x, y), format));
                texels.bytes = words.flat_map(u32::to_le_bytes).collect();
            }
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
        let length = texel_bytes(self.format);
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
            _ if packed::is_irregular(format) => {
                packed::unpack(bytemuck::pod_read_unaligned(raw), format)
            }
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

pub(crate) fn is_integer(format: Format) -> bool {
    matches!(format.scalar(), Scalar::Uint | Scalar::Sint)
}

/// The 32-bit float format with the same channels.
pub(crate) fn widened(format: Format) -> Format {
    match format.channels() {
        _ if is_integer(format) => format,
        1 => Format::R32Float,
        2 => Format::Rg32Float,
        _ => Format::Rgba32Float,
    }
}

/// The largest value that the bits of a channel that is not a float can hold.
fn largest(format: Format) -> f64 {
    let signed = matches!(format.scalar(), Scalar::Snorm | Scalar::Sint);
    f64::from(u32::MAX >> (32 - format.bits() + u32::from(signed)))
}

pub(crate) fn to_bits(value: f64, format: Format) -> u32 {
    let top = largest(format);
    match format.scalar() {
        Scalar::Float if format.bits() == 16 => f16::from_f32(value as f32).to_bits().into(),
        Scalar::Float => (value as f32).to_bits(),
        Scalar::Unorm => (value.clamp(0.0, 1.0) * top).round() as u32,
        Scalar::Snorm => (value.clamp(-1.0, 1.0) * top).round() as i32 as u32,
        Scalar::Uint => value.clamp(0.0, top).round() as u32,
        _ => value.clamp(-top - 1.0, top).round() as i32 as u32,
    }
}

pub(crate) fn from_bits(bits: u32, format: Format) -> f64 {
    let spare = 32 - format.bits();
    let signed = f64::from((bits << spare) as i32 >> spare);
    match format.scalar() {
        Scalar::Float if format.bits() == 16 => f16::from_bits(bits as u16).to_f32().into(),
        Scalar::Float => f32::from_bits(bits).into(),
        Scalar::Unorm => f64::from(bits) / largest(format),
        Scalar::Snorm => (signed / largest(format)).max(-1.0),
        Scalar::Uint => bits.into(),
        _ => signed,
    }
}

/// One unit in the last place of `format`, at `value`. Integers have none to spare.
pub(crate) fn unit_in_last_place(value: f64, format: Format) -> f64 {
    let power_of_two = f64::from_bits(value.to_bits() & f64::INFINITY.to_bits());
    match format.scalar() {
        Scalar::Float if format.bits() == 16 => {
            power_of_two.max(f16::MIN_POSITIVE.to_f64_const()) / 1024.0
        }
        Scalar::Float if format.is_packed() => {
            power_of_two.max(f16::MIN_POSITIVE.to_f64_const()) / packed::COARSEST_FLOAT_STEPS
        }
        Scalar::Float => power_of_two * f64::from(f32::EPSILON),
        Scalar::Unorm | Scalar::Snorm => 1.0 / largest(format),
        _ => 0.0,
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

    #[test]
    fn the_last_place_follows_the_exponent() {
        assert_eq!(unit_in_last_place(-1.5, Format::R16Float), 2f64.powi(-10));
        assert_eq!(unit_in_last_place(0.0, Format::R16Float), 2f64.powi(-24));
        assert_eq!(unit_in_last_place(300.0, Format::R32Float), 2f64.powi(-15));
        assert_eq!(unit_in_last_place(300.0, Format::R32Uint), 0.0);
    }
}
