//! SPIR-V and WGSL as one typed, structured, scalar code, and what can be learned by running it.
//!
//! [`front`] compiles either language to [`code`]. One [`machine`] executes that: on numbers in
//! [`replay`], and on terms in [`symbolic`], which [`analysis`] reads and [`proof`] compares.
//! Nothing here is shared with the translator, so a verdict cannot share one of its bugs. All work is
//! bounded in steps and not by the clock.
//!
//! This crate serves shaderport's own, and is not stable.

pub mod analysis;
pub mod code;
pub mod front;
pub mod machine;
mod packed;
pub mod proof;
pub mod replay;
pub mod symbolic;
pub mod texel;

/// SplitMix64's finaliser.
pub fn scramble(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// Equality by which NaN is itself.
pub fn are_equal(a: f64, b: f64) -> bool {
    a == b || (a.is_nan() && b.is_nan())
}
