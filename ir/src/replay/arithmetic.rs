//! How a replay rounds.

use half::f16;

use super::Guide;
use crate::code::op::{Kind, UNIT};
use crate::scramble;

/// A guided value moves by at most this many units in the last place.
const REACH: f64 = 4.0;
/// A tremble is this share of a wobble: still far more than 64-bit arithmetic errs by.
const TREMBLE: f64 = 1.0 / 1048576.0;

#[derive(Clone, Copy)]
pub enum Arithmetic<'a> {
    /// In 64 bits.
    Exact,
    /// The same, but a value that is within [`REACH`] of one of the guide's magnitudes becomes
    /// that one. What the two sides round differently then stays equal, however much a later step
    /// would magnify it. Any larger difference is left as it is.
    Guided(&'a Guide),
    /// In 64 bits, with each inexact result off by up to one unit of a 32-bit float.
    Wobbling(u64),
    /// As much as 64 bits could be off, so that a hash does not turn it into noise. Only halves, and the
    /// constants with these magnitudes, wobble in full.
    Trembling(u64, &'a [f64]),
    /// In 32 bits, with each result off by up to `scale` times what a GPU is allowed.
    Gpu {
        seed: u64,
        scale: f64,
        filter: Filtering,
    },
}

/// How an imitated GPU places a sample between texels, or between levels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Filtering {
    Inexact,
    /// And is then rounded to a step, so that a neighbour's weight can be exactly zero.
    InexactInSteps,
    /// At the nearest step, as most GPUs do, and with no error in the blend: zeros stay zero.
    Nearest,
}

/// From -1 to 1.
fn signed(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1u64 << 52) as f64 - 1.0
}

impl Arithmetic<'_> {
    /// In 32 bits, with every result correctly rounded.
    pub const ROUNDED: Self = Self::Gpu {
        seed: 0,
        scale: 0.0,
        filter: Filtering::Inexact,
    };

    /// Whether it imitates a GPU that makes no error.
    pub fn is_correctly_rounded(&self) -> bool {
        matches!(self, Self::Gpu { scale: 0.0, .. })
    }

    /// A share of `allowed`, either way, where a GPU is imitated.
    pub fn random_error(&mut self, allowed: f64) -> f64 {
        match self {
            Self::Gpu { seed, scale, .. } if allowed > 0.0 && allowed.is_finite() => {
                *seed = seed.wrapping_add(1);
                signed(scramble(*seed)) * allowed * *scale
            }
            _ => 0.0,
        }
    }

    /// What a GPU is free to do either way.
    pub fn chooses(&mut self) -> bool {
        self.random_error(1.0) > 0.0
    }

    /// A stored integer over `top`. Every other imitation multiplies by the reciprocal, as some GPUs do.
    pub fn fraction(&self, exact: f64, top: f64) -> f64 {
        match self {
            Self::Gpu { seed, .. } if (seed >> 32) % 2 == 1 => {
                f64::from((exact * top) as f32 * (top as f32).recip())
            }
            _ => exact,
        }
    }

    /// A place in a texture, or among its levels, which a GPU may miss by `allowed` and hold in multiples of `step`.
    pub fn place(&mut self, exact: f64, allowed: f64, step: f64) -> f64 {
        let inexact = exact + self.random_error(allowed);
        let rounded = |place: f64| (place / step).round() * step;
        match self {
            Self::Gpu {
                filter: Filtering::InexactInSteps,
                ..
            } => rounded(inexact),
            Self::Gpu {
                filter: Filtering::Nearest,
                ..
            } => rounded(exact),
            // A varying or a uniform comes rounded to 32 bits, and a neighbour's weight shows that.
            Self::Trembling(seed, _) => {
                exact * (1.0 + UNIT * signed(scramble(*seed ^ scramble(exact.to_bits()))))
            }
            // A texel's centre that was rounded to 32 bits is still its centre.
            Self::Exact | Self::Guided(_)
                if (rounded(exact) - exact).abs() <= 2.0 * UNIT * exact.abs() =>
            {
                rounded(exact)
            }
            _ => inexact,
        }
    }

    /// What a filter adds to its blend of texels.
    pub fn filter_error(&mut self, allowed: f64) -> f64 {
        match self {
            Self::Gpu {
                filter: Filtering::Nearest,
                ..
            } => 0.0,
            _ => self.random_error(allowed),
        }
    }

    /// The value that stands for a float `exact`, which a GPU may miss by `allowed`.
    pub fn settle(&mut self, kind: Kind, exact: f64, allowed: f64) -> f64 {
        let size = exact.abs();
        let (unit, allowed) = match kind {
            Kind::Half => (f16::EPSILON.to_f64(), allowed * 4096.0),
            _ => (UNIT, allowed),
        };
        // A GPU may fuse operations on halves, or round them towards zero.
        let is_inexact_half = kind == Kind::Half && f16::from_f64(exact).to_f64() != exact;
        let moved = match *self {
            _ if !exact.is_finite() => return exact,
            Self::Exact => exact,
            Self::Guided(guide) => {
                let is_reached = |known: &f64| (known - size).abs() <= REACH * unit * size;
                let reached = guide.nearest(size).filter(is_reached);
                reached.map_or(exact, |known| known.copysign(exact))
            }
            // A sum would lose its sign.
            Self::Wobbling(_) | Self::Trembling(..) if exact == 0.0 => exact,
            Self::Trembling(seed, constants) => {
                let error = match kind {
                    _ if allowed == 0.0 && constants.contains(&size) => unit * size,
                    Kind::Half => allowed.min(unit * size),
                    _ => allowed.min(unit * size) * TREMBLE,
                };
                exact + error * signed(scramble(seed ^ scramble(size.to_bits())))
            }
            Self::Wobbling(seed) => {
                exact + allowed.min(unit * size) * signed(scramble(seed ^ scramble(size.to_bits())))
            }
            Self::Gpu { .. } if is_inexact_half => {
                exact + self.random_error(allowed.max(unit * size))
            }
            Self::Gpu { .. } => f64::from((exact + self.random_error(allowed)) as f32),
        };
        let in_range = f64::from(f32::MIN_POSITIVE)..=f64::from(f32::MAX);
        match kind {
            Kind::Half => f16::from_f64(moved).to_f64(),
            _ if in_range.contains(&moved.abs()) => moved,
            _ if moved != 0.0 && moved.abs() < 1.0 && self.chooses() => 0.0,
            _ => f64::from(moved as f32),
        }
    }

    /// The same for a value that the oracle rounded to a format whose last place there is `step`.
    pub fn converted(&mut self, stored: f64, step: f64) -> f64 {
        match *self {
            Self::Wobbling(seed) if stored.is_finite() => {
                stored + 0.5 * step * signed(scramble(seed ^ scramble(stored.to_bits())))
            }
            _ => self.settle(Kind::Float, stored, 0.0),
        }
    }
}
