//! The range of the results that several replays give for one channel.

use super::case::is_near;

/// A few replays miss the extremes, so their range grows at each end by this multiple of its width.
const WIDENING: f64 = 1.0;

#[derive(Clone, Copy)]
pub(super) struct Spread {
    pub low: f64,
    pub high: f64,
    /// The value that is sought lies among them.
    pub covers: bool,
}

impl Spread {
    pub const EMPTY: Self = Self {
        low: f64::INFINITY,
        high: f64::NEG_INFINITY,
        covers: false,
    };

    pub fn add(&mut self, result: f64, sought: f64, tolerance: f64) {
        if result.is_finite() {
            (self.low, self.high) = (self.low.min(result), self.high.max(result));
        }
        let margin = WIDENING * (self.high - self.low) + tolerance;
        self.covers |= is_near(result, sought, tolerance)
            || (sought.is_finite() && (self.low - margin..=self.high + margin).contains(&sought));
    }
}
