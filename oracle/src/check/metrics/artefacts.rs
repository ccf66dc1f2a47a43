//! The faults that temporal filters are known for.

use itertools::Itertools;

use super::region::{edges, grow, range};
use super::{Shot, compare, luminance, mean, ratio, within};
use crate::scene::{Grid, Image, Mask};

/// How far luminance must leave the truth's range to be a halo.
const HALO: f64 = 0.05;
/// How far a pixel must stand out from both its neighbours to be part of a line.
const LINE: f64 = 0.1;

pub(super) fn halos(shown: &Image, exact: &Image) -> Grid<f64> {
    let (shown, exact) = (shown.map(luminance), exact.map(luminance));
    per_megapixel(&shown, |x, y| {
        let (low, high) = range(&exact, x, y, 2);
        shown[(x, y)] < low - HALO || shown[(x, y)] > high + HALO
    })
}

pub(super) fn outlines(shown: &Image, exact: &Image) -> Grid<f64> {
    let (shown, exact) = (shown.map(luminance), exact.map(luminance));
    // A true line may be fainter than its image, and a pixel to one side.
    let excused = grow(&lines(&exact, LINE / 2.0), 1);
    let drawn = lines(&shown, LINE);
    per_megapixel(&shown, |x, y| drawn[(x, y)] && !excused[(x, y)])
}

/// A map whose mean is the count of `found` pixels in a million.
fn per_megapixel(shown: &Grid<f64>, found: impl Fn(u32, u32) -> bool + Sync) -> Grid<f64> {
    Grid::from_fn(shown.width, shown.height, |x, y| {
        if shown[(x, y)].is_nan() {
            f64::NAN
        } else {
            1e6 * f64::from(found(x, y))
        }
    })
}

/// Pixels above or below both their neighbours along an axis.
fn lines(light: &Grid<f64>, contrast: f64) -> Mask {
    Grid::from_fn(light.width, light.height, |x, y| {
        let rise = |dx, dy| light[(x, y)] - light.clamped(i64::from(x) + dx, i64::from(y) + dy);
        [(rise(-1, 0), rise(1, 0)), (rise(0, -1), rise(0, 1))]
            .into_iter()
            .any(|(one, other)| one.min(other) > contrast || one.max(other) < -contrast)
    })
}

pub(super) fn flicker(shots: &[Shot], region: &Mask) -> Option<f64> {
    let errors = shots.iter().map(|shot| {
        let (shown, exact) = shot.displayed();
        let error = compare(&shown, &exact, |shown, exact| luminance(&(shown - exact)));
        (error, edges(&exact))
    });
    let mut changes = Vec::new();
    for ((before, _), (now, edges)) in errors.tuple_windows() {
        let change = compare(&now, &before, |now, before| (now - before).abs());
        changes.extend(within(&change, &both(&edges, region)));
    }
    mean(changes)
}

/// The wake is what lamps covered in earlier shots, less a pixel's margin around where they are now.
pub(super) fn trail(shots: &[Shot], region: &Mask) -> Option<f64> {
    let (mut left, mut lit) = (Vec::new(), Vec::new());
    let mut visited = region.map(|_| false);
    for shot in shots {
        let lamps = &shot.truth.lamps;
        let wake = compare(&visited, &grow(lamps, 1), |visited, near| visited && !near);
        let excess = compare(&shot.result, &shot.truth.image, |ours, exact| {
            luminance(&(ours - exact)).clamp(0.0, f64::INFINITY)
        });
        left.extend(within(&excess, &both(&wake, region)));
        lit.extend(within(&shot.result.map(luminance), &both(lamps, region)));
        visited = compare(&visited, lamps, |visited, now| visited || now);
    }
    ratio(mean(left)?, mean(lit)?)
}

pub(super) fn light_kept(shots: &[Shot], region: &Mask) -> Option<f64> {
    let (mut kept, mut cast) = (0.0, 0.0);
    for shot in shots {
        let near = both(&grow(&shot.truth.lamps, 1), region);
        kept += within(&shot.result.map(luminance), &near).sum::<f64>();
        cast += within(&shot.truth.image.map(luminance), &near).sum::<f64>();
    }
    ratio(kept, cast)
}

fn both(a: &Mask, b: &Mask) -> Mask {
    compare(a, b, |a, b| a && b)
}
