//! Seeded numbers and the jitter sequence.

use glam::{DVec2, DVec3};
pub(crate) use shaderport_ir::scramble;

/// Halton points fall exactly on texel boundaries at 1.5x and 2x, where two drivers break ties differently.
const TIE_BREAK: DVec2 = DVec2::new(0.0037, 0.0023);

/// SplitMix64's increment.
pub(crate) const GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

pub(super) fn hash(seed: u64, key: u64) -> u64 {
    scramble(seed ^ key.wrapping_add(1).wrapping_mul(GAMMA))
}

/// Three independent numbers in 0..1.
pub(super) fn random(seed: u64, key: u64) -> DVec3 {
    let bits = hash(seed, key);
    let part = |shift: u32| f64::from((bits >> shift) as u16) / 65536.0;
    DVec3::new(part(0), part(16), part(32))
}

/// The sample's offset from the texel centre in one phase of the Halton (2, 3) sequence.
pub(super) fn jitter(phase: u32) -> DVec2 {
    DVec2::new(halton(phase + 1, 2), halton(phase + 1, 3)) - 0.5 + TIE_BREAK
}

fn halton(mut index: u32, base: u32) -> f64 {
    let (mut sum, mut place) = (0.0, 1.0);
    while index > 0 {
        place /= f64::from(base);
        sum += place * f64::from(index % base);
        index /= base;
    }
    sum
}
