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
/// What the pictures over `TEXELS_PER_TARGET` share. A texel takes at most 12 bytes of the page.
const TEXELS_OF_LARGE_PICTURES: usize = 1_000_000;
const NOT_FINITE: [u8; 3] = [255, 0, 255];
const OUTLIER: [u8; 3] = [255, 64, 48];

/// One frame of one target. The three pictures are base64.
#[derive(Serialize, Deserialize)]
pub struct Comparison {
    label: String,
    outliers: usize,
    is_color: bool,
    reference: String,
    port: String,
    error: String,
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
        let ranges = channel_ranges(&picture.reference);
        let shade = |texel: &[f32; 4]| match texel.iter().all(|value| value.is_finite()) {
            true if is_color(picture) => {
                [0, 1, 2].map(|channel| byte(texel[channel].max(0.0).powf(1.0 / 2.2)))
            }
            true => [0, 1, 2].map(|channel| {
                byte((texel[channel] - ranges[channel].0) / (ranges[channel].1 - ranges[channel].0))
            }),
            false => NOT_FINITE,
        };
        Comparison {
            label: format!(
                "{} → {}, {}, frame {}{}",
                picture.pass, picture.target, picture.scene, picture.frame, view.note
            ),
            outliers: outliers(picture),
            is_color: is_color(picture),
            reference: png(&view.of(&picture.reference), shade),
            port: png(&view.of(&picture.port), shade),
            error: png(&view.of(&picture.error), |error| {
                if is_outlier(*error) {
                    OUTLIER
                } else {
                    [byte(error * 0.5); 3]
                }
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

fn channel_ranges(picture: &Grid<[f32; 4]>) -> [(f32, f32); 3] {
    [0, 1, 2].map(|channel| {
        let finite = picture
            .cells
            .iter()
            .map(|texel| texel[channel])
            .filter(|value| value.is_finite());
        finite.fold((0.0f32, f32::MIN_POSITIVE), |(low, high), value| {
            (low.min(value), high.max(value))
        })
    })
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
