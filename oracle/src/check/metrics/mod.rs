//! How far a result is from the truth, over the whole frame or one region.
//!
//! Brightness, trail and kept light are measured on linear radiance. The rest see the picture as a display shows
//! it: exposed, then clamped to 0..1. A NaN in the result makes the figure NaN, which no limit accepts.

mod artefacts;
mod bound;
mod difference;
mod perceptual;
mod region;
#[cfg(test)]
mod tests;

use std::iter::zip;

use glam::DVec3;

pub use bound::{Bound, survey};
pub use difference::{brightness, mean_squared_error, psnr};
pub use region::Region;

use crate::named::named_enum;
use crate::scene::{Grid, Image, Mask, Scene, Truth};

named_enum! {
    Metric, "metric" {
        /// Mean luminance over the truth's.
        Brightness "brightness",
        /// The mean, over pixels and channels, of the absolute difference.
        MeanDifference "mean-difference",
        /// The 99th percentile of each pixel's largest channel difference.
        P99Difference "p99-difference",
        /// In decibels, with a peak of 1.
        Psnr "psnr",
        /// Structural similarity of sRGB-encoded luminance, with an 11x11 Gaussian window.
        Ssim "ssim",
        /// Mean CIEDE2000.
        DeltaE "delta-e",
        /// Mean LDR-FLIP at 67 pixels a degree.
        Flip "flip",
        /// On edges, the mean change of luminance between frames that the truth does not have.
        Flicker "flicker",
        /// Pixels brighter or darker than anything near them in the truth, per megapixel.
        Halos "halos",
        /// Pixels of one-pixel lines that the truth does not have, per megapixel.
        Outlines "outlines",
        /// Mean light left where lamps have just been, over the mean light where they are.
        Trail "trail",
        /// The share of the lamps' light that the result shows.
        LightKept "light-kept",
    }
}

impl Metric {
    /// How many of a run's last frames it looks at.
    pub fn frames(self) -> usize {
        match self {
            Self::Flicker => 3,
            Self::Trail | Self::LightKept => 8,
            _ => 1,
        }
    }

    /// The figure for the end of `shots`, or `None` when the region holds nothing to measure.
    pub fn measure(self, shots: &[Shot], region: &Region) -> Option<f64> {
        self.measure_each(shots, std::slice::from_ref(region))[0]
    }

    /// As [`Metric::measure`], computing the error map once.
    fn measure_each(self, shots: &[Shot], regions: &[Region]) -> Vec<Option<f64>> {
        let shots = &shots[shots.len().saturating_sub(self.frames())..];
        let Some(last) = shots.last() else {
            return vec![None; regions.len()];
        };
        let each = |figure: &dyn Fn(&Mask) -> Option<f64>| {
            Vec::from_iter(regions.iter().map(|region| figure(&region.mask(last))))
        };
        let means = |map: Grid<f64>| each(&|mask| mean(within(&map, mask)));
        let (shown, exact) = &last.displayed();
        match self {
            Self::Brightness => each(&|mask| {
                let light = |image: &Image| mean(within(&image.map(luminance), mask));
                ratio(light(&last.result)?, light(&last.truth.image)?)
            }),
            Self::MeanDifference => means(compare(shown, exact, |a, b| {
                (a - b).abs().element_sum() / 3.0
            })),
            Self::P99Difference => {
                let largest = difference::largest(shown, exact);
                each(&|mask| difference::percentile(within(&largest, mask), 0.99))
            }
            Self::Psnr => {
                let squared = difference::squared(shown, exact);
                each(&|mask| mean(within(&squared, mask)).map(difference::decibels))
            }
            Self::Ssim => means(perceptual::ssim(shown, exact)),
            Self::DeltaE => means(perceptual::delta_e(shown, exact)),
            Self::Flip => means(perceptual::flip(shown, exact)),
            Self::Halos => means(artefacts::halos(shown, exact)),
            Self::Outlines => means(artefacts::outlines(shown, exact)),
            Self::Flicker => each(&|mask| artefacts::flicker(shots, mask)),
            Self::Trail => each(&|mask| artefacts::trail(shots, mask)),
            Self::LightKept => each(&|mask| artefacts::light_kept(shots, mask)),
        }
    }
}

/// One frame's result beside its truth, at the same size.
#[derive(Clone, Debug)]
pub struct Shot {
    pub result: Image,
    pub truth: Truth,
    pub exposure: f64,
}

impl Shot {
    /// The last `count` frames of a run that gave `results`, one for each frame from the first.
    /// A result of another size than the scene's output is stretched to it.
    pub fn last(count: usize, scene: &Scene, results: &[Image]) -> Vec<Shot> {
        let shot = |(index, result): (u32, &Image)| Shot {
            result: if result.size() == scene.output_size {
                result.clone()
            } else {
                result.stretched(scene.output_size)
            },
            truth: scene.truth(index),
            exposure: scene.exposure(index),
        };
        let earlier = results.len().saturating_sub(count);
        zip(0.., results).skip(earlier).map(shot).collect()
    }

    /// The result and the truth as a display shows them.
    fn displayed(&self) -> (Image, Image) {
        // The scalar clamp keeps NaN, where glam's would hide it.
        let show =
            |radiance: &DVec3| (*radiance * self.exposure).map(|channel| channel.clamp(0.0, 1.0));
        (self.result.map(show), self.truth.image.map(show))
    }
}

/// Rec. 709.
fn luminance(colour: &DVec3) -> f64 {
    colour.dot(DVec3::new(0.2126, 0.7152, 0.0722))
}

fn compare<T: Copy, U>(a: &Grid<T>, b: &Grid<T>, pixel: impl Fn(T, T) -> U) -> Grid<U> {
    assert_eq!(
        a.size(),
        b.size(),
        "only pictures of one size can be compared"
    );
    a.with_cells(zip(&a.cells, &b.cells).map(|(&a, &b)| pixel(a, b)))
}

fn within<'a>(map: &'a Grid<f64>, mask: &'a Mask) -> impl Iterator<Item = f64> + 'a {
    zip(&map.cells, &mask.cells).filter_map(|(&value, inside)| inside.then_some(value))
}

fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values
        .into_iter()
        .fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    ratio(sum, count)
}

fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole != 0.0).then(|| part / whole)
}
