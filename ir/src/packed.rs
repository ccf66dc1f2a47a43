//! The 32-bit formats whose channels differ in width, are out of order or lie on a curve.

use half::f16;
use shaderport_webgpu::{Format, Scalar};

use crate::texel::Texel;

/// The steps between two powers of two in a 10-bit float.
pub(super) const COARSEST_FLOAT_STEPS: f64 = 32.0;
/// The bits of a half float, less its sign. The small floats are its leading bits.
const UNSIGNED_HALF_BITS: u32 = 15;

pub fn is_irregular(format: Format) -> bool {
    format.is_packed() || format == Format::Bgra8Unorm || format.is_srgb()
}

fn to_srgb(linear: f64) -> f64 {
    match linear <= 0.0031308 {
        true => 12.92 * linear,
        false => 1.055 * linear.powf(1.0 / 2.4) - 0.055,
    }
}

fn from_srgb(stored: f64) -> f64 {
    match stored <= 0.04045 {
        true => stored / 12.92,
        false => ((stored + 0.055) / 1.055).powf(2.4),
    }
}

/// The step from a linear value to the next that an sRGB channel holds. It is never less than alpha's.
pub(super) fn srgb_step(linear: f64) -> f64 {
    let (linear, even) = (linear.abs().min(1.0), 1.0 / 255.0);
    (from_srgb(to_srgb(linear) + even) - linear).max(even)
}

/// Each channel with its first bit and its width.
fn fields(format: Format) -> impl Iterator<Item = (usize, u32, u32)> {
    let order = match format {
        Format::Bgra8Unorm | Format::Bgra8UnormSrgb => [2, 1, 0, 3],
        _ => [0, 1, 2, 3],
    };
    let widths = order.into_iter().zip(format.channel_bits());
    widths.scan(0, |next, (channel, &bits)| {
        *next += bits;
        Some((channel, *next - bits, bits))
    })
}

pub fn pack(texel: Texel, format: Format) -> u32 {
    let field = |(channel, first, bits): (usize, u32, u32)| {
        let (value, top) = (texel[channel], f64::from((1u32 << bits) - 1));
        let stored = match format.scalar() {
            _ if format.is_srgb() && channel < 3 => {
                (to_srgb(value.clamp(0.0, 1.0)) * top).round() as u32
            }
            Scalar::Unorm => (value.clamp(0.0, 1.0) * top).round() as u32,
            Scalar::Float if value.is_nan() => top as u32,
            Scalar::Float => {
                let dropped = UNSIGNED_HALF_BITS - bits;
                let half = u32::from(f16::from_f64(value.max(0.0).abs()).to_bits());
                (half + (1 << dropped >> 1)) >> dropped
            }
            _ => value.clamp(0.0, top).round() as u32,
        };
        stored << first
    };
    fields(format).map(field).sum()
}

pub fn unpack(word: u32, format: Format) -> Texel {
    let mut texel = [0.0, 0.0, 0.0, 1.0];
    for (channel, first, bits) in fields(format) {
        let top = (1u32 << bits) - 1;
        let stored = word >> first & top;
        texel[channel] = match format.scalar() {
            _ if format.is_srgb() && channel < 3 => from_srgb(f64::from(stored) / f64::from(top)),
            Scalar::Unorm => f64::from(stored) / f64::from(top),
            Scalar::Float => f16::from_bits((stored << (UNSIGNED_HALF_BITS - bits)) as u16).into(),
            _ => stored.into(),
        };
    }
    texel
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_channel_has_the_bits_that_a_gpu_gives_it() {
        for (format, texel, word) in [
            (Format::Bgra8Unorm, [1.0, 0.2, 0.0, 0.4], 0x66ff_3300),
            (
                Format::Rgb10a2Unorm,
                [1.0, 0.0, 1.0 / 1023.0, 1.0],
                0xc010_03ff,
            ),
            (Format::Rgb10a2Uint, [1.0, 2.0, 3.0, 2.0], 0x8030_0801),
            (
                Format::Rg11b10Ufloat,
                [1.0, 2.0, 1.5, 1.0],
                0x3c0 | 0x400 << 11 | 0x1f0 << 22,
            ),
            (
                Format::Bgra8UnormSrgb,
                [from_srgb(188.0 / 255.0), 0.0, 1.0, 0.4],
                0x66bc_00ff,
            ),
        ] {
            assert_eq!(pack(texel, format), word, "{format}");
            assert_eq!(unpack(word, format), texel, "{format}");
        }
        assert_eq!(pack([0.5; 4], Format::Rgba8UnormSrgb), 0x80bc_bcbc);
    }
}
