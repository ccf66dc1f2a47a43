//! The oracle's pictures as PNGs that a page can hold.

use std::collections::HashMap;

use base64::Engine;
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use serde::{Deserialize, Serialize};
use shaderport_manifest::{Manifest, TextureRole};
use shaderport_oracle::Picture;
use shaderport_oracle::scene::Grid;

/// Keeps the page small. A target's worst picture is always shown.
const TEXELS_PER_TARGET: usize = 120_000;
/// What the pictures over `TEXELS_PER_TARGET` share. A texel of noise takes up to 20 bytes of the page.
const TEXELS_OF_LARGE_PICTURES: usize = 600_000;
const NOT_FINITE: [u8; 3] = [255, 0, 255];
/// The error map's steps: the most that an error over its tolerance is in each, its label and its colour.
const ERROR_STEPS: [(f32, &str, [u8; 3]); 7] = [
    (0.0, "0", [0, 0, 0]),
    (1.0, "≤ 1", [72, 72, 72]),
    (10.0, "≤ 10", [255, 226, 110]),
    (100.0, "≤ 100", [255, 150, 40]),
    (1000.0, "≤ 1000", [235, 60, 40]),
    (f32::MAX, "more", [150, 16, 40]),
    (f32::INFINITY, "NaN, int", NOT_FINITE),
];
const CHANNELS: [&str; 4] = ["red", "green", "blue", "alpha"];

/// One frame of one target. The pictures are base64.
#[derive(Serialize, Deserialize)]
pub struct Comparison {
    label: String,
    outliers: usize,
    /// The one to show first: `colour`, or a channel if no other differs.
    channel: String,
    /// For `colour` and each channel, what its black and white stand for.
    scales: Vec<(String, String)>,
    /// The first three channels, and the fourth.
    reference: [String; 2],
    port: [String; 2],
    error: String,
}

/// Each step of the error map, with its CSS colour.
pub fn error_scale() -> Vec<(&'static str, String)> {
    let step = |&(_, label, [red, green, blue]): &(f32, &'static str, [u8; 3])| {
        (label, format!("#{red:02x}{green:02x}{blue:02x}"))
    };
    ERROR_STEPS.iter().map(step).collect()
}

/// The pictures with the most outliers first, and among equals the result before other targets.
pub fn comparisons(pictures: &[Picture], manifest: &Manifest) -> Vec<Comparison> {
    let is_color = |picture: &Picture| {
        let mut textures = manifest.textures.iter();
        textures.any(|(name, texture)| {
            name.as_str() == picture.target && texture.role == Some(TextureRole::Result)
        })
    };
    let outliers = |picture: &Picture| {
        picture
            .error
            .cells
            .iter()
            .filter(|error| is_outlier(**error))
            .count()
    };
    let mut worst_first: Vec<&Picture> = pictures.iter().collect();
    worst_first
        .sort_by_cached_key(|picture| std::cmp::Reverse((outliers(picture), is_color(picture))));
    let mut spent = HashMap::<_, usize>::new();
    worst_first.retain(|picture| {
        let spent = spent.entry((&picture.pass, &picture.target)).or_default();
        let fits = *spent < TEXELS_PER_TARGET;
        *spent += picture.error.cells.len();
        fits
    });
    let is_large = |picture: &Picture| picture.error.cells.len() > TEXELS_PER_TARGET;
    let large = worst_first.iter().filter(|picture| is_large(picture));
    let views: usize = large
        .map(|picture| 1 + usize::from(outliers(picture) > 0))
        .sum();
    let share = (TEXELS_OF_LARGE_PICTURES / views.max(1)).max(1);
    let compare = |(picture, view): (&Picture, View)| {
        let shading = Shading::of(picture, is_color(picture));
        let both = |side: &Grid<[f32; 4]>| {
            let side = view.of(side);
            [0, 3].map(|first| png(&side, |texel| shading.shade(texel, first)))
        };
        Comparison {
            label: format!(
                "{} → {}, {}, frame {}{}",
                picture.pass, picture.target, picture.scene, picture.frame, view.note
            ),
            outliers: outliers(picture),
            channel: lone_channel(picture).unwrap_or("colour").to_owned(),
            scales: shading.scales(),
            reference: both(&picture.reference),
            port: both(&picture.port),
            error: png(&view.of(&picture.error), |error| {
                let step = ERROR_STEPS.iter().find(|step| *error <= step.0);
                step.map_or(NOT_FINITE, |step| step.2)
            }),
        }
    };
    let views = worst_first.into_iter().flat_map(|picture| {
        let texels = if is_large(picture) { share } else { usize::MAX };
        View::all(&picture.error, texels)
            .into_iter()
            .map(move |view| (picture, view))
    });
    views.map(compare).collect()
}

/// Which of a picture's texels are shown.
struct View {
    /// The end of its label.
    note: String,
    /// For each texel shown, the one of the picture.
    sources: Grid<(u32, u32)>,
}

impl View {
    /// The whole picture in about `texels` and, if that shrinks it, the part around its worst outlier unshrunk.
    fn all(errors: &Grid<f32>, texels: usize) -> Vec<Self> {
        let (width, height) = (errors.width, errors.height);
        let step = (errors.cells.len().div_ceil(texels) as f64).sqrt().ceil() as u32;
        let by_error =
            |a: &(u32, u32), b: &(u32, u32)| errors[*a].abs().total_cmp(&errors[*b].abs());
        // Each block shows its worst texel, so no outlier is averaged away.
        let sources = Grid::from_fn(width.div_ceil(step), height.div_ceil(step), |x, y| {
            let rows = y * step..height.min((y + 1) * step);
            let block = rows.flat_map(|row| {
                (x * step..width.min((x + 1) * step)).map(move |column| (column, row))
            });
            block.max_by(by_error).expect("a block has a texel")
        });
        if step == 1 {
            return vec![Self {
                note: String::new(),
                sources,
            }];
        }
        let worst = sources.cells.iter().copied().max_by(by_error);
        let (across, down) = (sources.width, sources.height);
        let detail = worst
            .filter(|worst| is_outlier(errors[*worst]))
            .map(|(x, y)| {
                let left = x.saturating_sub(across / 2).min(width - across);
                let top = y.saturating_sub(down / 2).min(height - down);
                Self {
                    note: format!(", unshrunk from texel ({left}, {top})"),
                    sources: Grid::from_fn(across, down, |x, y| (left + x, top + y)),
                }
            });
        let note = format!(", the worst texel of each {step} x {step}");
        [Self { note, sources }].into_iter().chain(detail).collect()
    }

    fn of<T: Copy>(&self, picture: &Grid<T>) -> Grid<T> {
        self.sources.map(|source| picture[*source])
    }
}

fn is_outlier(error: f32) -> bool {
    error > 1.0 || error.is_nan()
}

/// The channel that holds nearly all of the difference at the outliers, if one does.
fn lone_channel(picture: &Picture) -> Option<&'static str> {
    let sides = picture.reference.cells.iter().zip(&picture.port.cells);
    let outliers = sides.zip(&picture.error.cells);
    let mut sums = [0.0f64; 4];
    for ((theirs, ours), _) in outliers.filter(|(_, error)| is_outlier(**error)) {
        for (sum, (a, b)) in sums.iter_mut().zip(theirs.iter().zip(ours)) {
            if a != b && !(a.is_nan() && b.is_nan()) {
                *sum += f64::from(((a - b).abs() / a.abs().max(b.abs())).min(1.0));
            }
        }
    }
    let total: f64 = sums.iter().sum();
    let lone = sums.iter().position(|sum| *sum > 0.9 * total)?;
    Some(CHANNELS[lone])
}

/// How a target's values become bytes.
struct Shading {
    /// By channel, what black and white stand for. None for light, which has a gamma of 2.2.
    ranges: [Option<(f32, f32)>; 4],
}

impl Shading {
    fn of(picture: &Picture, is_color: bool) -> Self {
        let range = |channel: usize| {
            let values = picture.reference.cells.iter().map(|texel| texel[channel]);
            let finite = values.filter(|value| value.is_finite());
            let (low, high) = finite.fold((0.0f32, 0.0f32), |(low, high), value| {
                (low.min(value), high.max(value))
            });
            (low, if high > low { high } else { 1.0 })
        };
        let ranges =
            [0, 1, 2, 3].map(|channel| (channel == 3 || !is_color).then(|| range(channel)));
        Self { ranges }
    }

    /// The three channels from `first` on. The fourth by itself is grey.
    fn shade(&self, texel: &[f32; 4], first: usize) -> [u8; 3] {
        let channels = [0, 1, 2].map(|step| (first + step).min(3));
        if channels.iter().any(|&channel| !texel[channel].is_finite()) {
            return NOT_FINITE;
        }
        channels.map(|channel| match self.ranges[channel] {
            Some((low, high)) => byte((texel[channel] - low) / (high - low)),
            None => byte(texel[channel].max(0.0).powf(1.0 / 2.2)),
        })
    }

    fn scales(&self) -> Vec<(String, String)> {
        let scale = |range: Option<(f32, f32)>| match range {
            Some((low, high)) => format!("from {low:.4} to {high:.4}"),
            None => "from 0 to 1, with a gamma of 2.2".to_owned(),
        };
        let colour = match self.ranges[0] {
            Some(_) => "each channel scaled to fit".to_owned(),
            None => scale(None),
        };
        let channels = CHANNELS.iter().zip(self.ranges);
        let channels = channels.map(|(name, range)| (name.to_string(), scale(range)));
        channels.chain([("colour".to_owned(), colour)]).collect()
    }
}

fn byte(unit: f32) -> u8 {
    (unit * 255.0).round() as u8
}

fn png<T>(picture: &Grid<T>, shade: impl Fn(&T) -> [u8; 3]) -> String {
    let pixels: Vec<u8> = picture.cells.iter().flat_map(shade).collect();
    let mut bytes = Vec::new();
    PngEncoder::new(&mut bytes)
        .write_image(
            &pixels,
            picture.width,
            picture.height,
            ExtendedColorType::Rgb8,
        )
        .expect("a target has texels, and memory takes any write");
    base64::engine::general_purpose::STANDARD.encode(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_picture_is_shrunk_without_losing_its_one_outlier() {
        let errors = Grid::from_fn(
            1921,
            1080,
            |x, y| if (x, y) == (1920, 7) { f32::NAN } else { 0.5 },
        );
        let views = View::all(&errors, 50_000);
        assert_eq!(views.len(), 2);
        for view in &views {
            let shown = view.of(&errors).cells;
            assert!(shown.len() <= 50_000, "{}", shown.len());
            assert_eq!(shown.iter().filter(|error| is_outlier(**error)).count(), 1);
        }
        assert_eq!(
            View::all(&errors, usize::MAX)[0].sources.size(),
            errors.size()
        );
    }
}
