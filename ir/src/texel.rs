//! How a format stores a value, and how finely it resolves one.

use half::f16;
use shaderport_webgpu::{Format, Scalar};

use crate::packed;
pub use crate::packed::{is_irregular, pack, unpack};

/// Four channels. Those that a format lacks read as 0, 0, 0, 1.
pub type Texel = [f64; 4];

/// What one channel holds once `value` is stored in it.
pub fn stored(value: f64, format: Format, channel: usize) -> f64 {
    match is_irregular(format) {
        true => unpack(pack([value; 4], format), format)[channel],
        false if channel >= format.channels() => f64::from(channel == 3),
        false => from_bits(to_bits(value, format), format),
    }
}

/// The largest value that the bits of a channel that is not a float can hold.
#[inline]
pub(crate) fn largest(format: Format) -> f64 {
    let signed = matches!(format.scalar(), Scalar::Snorm | Scalar::Sint);
    f64::from(u32::MAX >> (32 - format.bits() + u32::from(signed)))
}

#[inline]
pub fn to_bits(value: f64, format: Format) -> u32 {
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

#[inline]
pub fn from_bits(bits: u32, format: Format) -> f64 {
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
#[inline]
pub fn unit_in_last_place(value: f64, format: Format) -> f64 {
    let power_of_two = f64::from_bits(value.to_bits() & f64::INFINITY.to_bits());
    match format.scalar() {
        Scalar::Float if format.bits() == 16 => {
            power_of_two.max(f16::MIN_POSITIVE.to_f64_const()) / 1024.0
        }
        Scalar::Float if format.is_packed() => {
            power_of_two.max(f16::MIN_POSITIVE.to_f64_const()) / packed::COARSEST_FLOAT_STEPS
        }
        Scalar::Float => power_of_two * f64::from(f32::EPSILON),
        Scalar::Unorm if format.is_srgb() => packed::srgb_step(value),
        Scalar::Unorm | Scalar::Snorm => 1.0 / largest(format),
        _ => 0.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_place_follows_the_exponent() {
        assert_eq!(unit_in_last_place(-1.5, Format::R16Float), 2f64.powi(-10));
        assert_eq!(unit_in_last_place(0.0, Format::R16Float), 2f64.powi(-24));
        assert_eq!(unit_in_last_place(300.0, Format::R32Float), 2f64.powi(-15));
        assert_eq!(unit_in_last_place(300.0, Format::R32Uint), 0.0);
    }
}
