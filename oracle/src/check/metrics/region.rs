//! Parts of a picture that are measured on their own.

use super::{Shot, luminance};
use crate::scene::{Grid, Image, Mask};

/// The width of the border ring, in output pixels.
const BORDER: u32 = 2;
/// The span of luminance in a 3x3 neighbourhood of the truth that makes an edge.
const EDGE: f64 = 0.1;

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Region {
    Whole,
    Border,
    Edges,
    Disoccluded,
    Smoke,
    /// `bounds` is left, top, width and height as fractions of the picture.
    Rectangle {
        name: String,
        bounds: [f64; 4],
    },
}

impl Region {
    pub const BUILT_IN: [Region; 5] = [
        Self::Whole,
        Self::Border,
        Self::Edges,
        Self::Disoccluded,
        Self::Smoke,
    ];

    pub fn name(&self) -> &str {
        match self {
            Self::Whole => crate::Measurement::WHOLE,
            Self::Border => "border",
            Self::Edges => "edges",
            Self::Disoccluded => "disoccluded",
            Self::Smoke => "smoke",
            Self::Rectangle { name, .. } => name,
        }
    }

    pub fn mask(&self, shot: &Shot) -> Mask {
        let Grid { width, height, .. } = shot.truth.image;
        match *self {
            Self::Whole => shot.truth.image.map(|_| true),
            Self::Border => Grid::from_fn(width, height, |x, y| {
                x.min(y).min(width - 1 - x).min(height - 1 - y) < BORDER
            }),
            Self::Edges => edges(&shot.displayed().1),
            Self::Disoccluded => shot.truth.disoccluded.clone(),
            Self::Smoke => shot.truth.smoke.clone(),
            Self::Rectangle {
                bounds: [left, top, across, down],
                ..
            } => Grid::from_fn(width, height, |x, y| {
                let centre = |at: u32, length: u32| (f64::from(at) + 0.5) / f64::from(length);
                (left..left + across).contains(&centre(x, width))
                    && (top..top + down).contains(&centre(y, height))
            }),
        }
    }
}

pub(super) fn edges(exact: &Image) -> Mask {
    let light = exact.map(luminance);
    Grid::from_fn(light.width, light.height, |x, y| {
        let (low, high) = range(&light, x, y, 1);
        high - low > EDGE
    })
}

pub(super) fn range(light: &Grid<f64>, x: u32, y: u32, radius: i64) -> (f64, f64) {
    let widen = |(low, high): (f64, f64), &value: &f64| (low.min(value), high.max(value));
    light
        .around(x, y, radius)
        .fold((f64::INFINITY, f64::NEG_INFINITY), widen)
}

pub(super) fn grow(mask: &Mask, radius: i64) -> Mask {
    Grid::from_fn(mask.width, mask.height, |x, y| {
        mask.around(x, y, radius).any(|&inside| inside)
    })
}
