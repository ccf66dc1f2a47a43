//! Plain per-pixel differences.

use super::{compare, luminance, mean};
use crate::scene::{Grid, Image};

/// Mean luminance.
pub fn brightness(image: &Image) -> f64 {
    mean(image.cells.iter().map(luminance)).unwrap_or(0.0)
}

/// Over all pixels and channels of two pictures of one size.
pub fn mean_squared_error(a: &Image, b: &Image) -> f64 {
    mean(squared(a, b).cells).unwrap_or(0.0)
}

/// In decibels, with a peak of 1.
pub fn psnr(a: &Image, b: &Image) -> f64 {
    decibels(mean_squared_error(a, b))
}

/// Equal pictures score 200 dB, since JSON has no infinity.
pub(super) fn decibels(mean_squared_error: f64) -> f64 {
    -10.0 * (mean_squared_error + 1e-20).log10()
}

pub(super) fn squared(a: &Image, b: &Image) -> Grid<f64> {
    compare(a, b, |a, b| a.distance_squared(b) / 3.0)
}

pub(super) fn largest(a: &Image, b: &Image) -> Grid<f64> {
    compare(a, b, |a, b| {
        if (a - b).is_nan() {
            f64::NAN
        } else {
            (a - b).abs().max_element()
        }
    })
}

/// By nearest rank.
pub(super) fn percentile(values: impl Iterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    if values.iter().any(|value| value.is_nan()) {
        return Some(f64::NAN);
    }
    let rank = ((share * values.len() as f64).ceil() as usize).checked_sub(1)?;
    Some(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
}
