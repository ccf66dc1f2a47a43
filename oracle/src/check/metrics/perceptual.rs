//! Error maps that model what a viewer sees. Inputs are linear, in 0..1.

use flip_rs::{DEFAULT_PPD, RgbImage, ldr_flip};
use glam::{DVec3, DVec4};
use lab::Lab;

use super::{compare, luminance};
use crate::scene::{Grid, Image};

/// Wang, Bovik, Sheikh and Simoncelli (2004), with their window and constants.
pub(super) fn ssim(a: &Image, b: &Image) -> Grid<f64> {
    const C1: f64 = 0.01 * 0.01;
    const C2: f64 = 0.03 * 0.03;
    let moments = compare(a, b, |a, b| {
        let (a, b) = (srgb(luminance(&a)), srgb(luminance(&b)));
        DVec4::new(a, b, a * a + b * b, a * b)
    });
    blur(&blur(&moments, (1, 0)), (0, 1)).map(|local| {
        let [a, b, squares, product] = local.to_array();
        let (variances, covariance) = (squares - a * a - b * b, product - a * b);
        (2.0 * a * b + C1) * (2.0 * covariance + C2) / ((a * a + b * b + C1) * (variances + C2))
    })
}

/// Eleven taps of a Gaussian with a deviation of 1.5 along one axis, mirrored at the edge.
fn blur(grid: &Grid<DVec4>, (step_x, step_y): (i64, i64)) -> Grid<DVec4> {
    let taps: Vec<(i64, f64)> = (-5..=5)
        .map(|tap| (tap, (-(tap * tap) as f64 / 4.5).exp()))
        .collect();
    let total: f64 = taps.iter().map(|(_, weight)| weight).sum();
    let mirror = |at: i64, length: u32| at.max(-1 - at).min(2 * i64::from(length) - 1 - at);
    Grid::from_fn(grid.width, grid.height, |x, y| {
        let weighted = taps.iter().map(|&(tap, weight)| {
            let (x, y) = (i64::from(x) + tap * step_x, i64::from(y) + tap * step_y);
            *grid.clamped(mirror(x, grid.width), mirror(y, grid.height)) * weight
        });
        weighted.sum::<DVec4>() / total
    })
}

pub(super) fn delta_e(a: &Image, b: &Image) -> Grid<f64> {
    let lab = |colour: DVec3| Lab::from_rgb_normalized(&encode(&colour));
    compare(a, b, |a, b| empfindung::cie00::diff(lab(a), lab(b)).into())
}

pub(super) fn flip(shown: &Image, exact: &Image) -> Grid<f64> {
    let picture = |image: &Image| {
        let channels = image.cells.iter().flat_map(encode).collect();
        RgbImage::new(image.width as usize, image.height as usize, channels)
    };
    let errors = || ldr_flip(&picture(exact)?, &picture(shown)?, DEFAULT_PPD);
    match errors() {
        Ok(errors) => shown.with_cells(errors.pixels().iter().map(|&error| error.into())),
        // FLIP refuses a picture that holds NaN.
        Err(_) => shown.map(|_| f64::NAN),
    }
}

fn encode(colour: &DVec3) -> [f32; 3] {
    colour.map(srgb).as_vec3().to_array()
}

fn srgb(linear: f64) -> f64 {
    if linear <= 0.003_130_8 {
        12.92 * linear
    } else {
        1.055 * linear.powf(1.0 / 2.4) - 0.055
    }
}
