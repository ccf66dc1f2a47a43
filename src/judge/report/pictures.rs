//! The oracle's pictures as PNGs that a page can hold.

use std::collections::HashMap;

use base64::Engine;
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use serde::{Deserialize, Serialize};
use shaderport_manifest::{Manifest, TextureRole};
use shaderport_oracle::Picture;
use shaderport_oracle::scene::Grid;

/// Keeps the page small. A target's worst picture is always shown, however large.
const TEXELS_PER_TARGET: usize = 120_000;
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
    let compare = |picture: &Picture| {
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
                "{} → {}, {}, frame {}",
                picture.pass, picture.target, picture.scene, picture.frame
            ),
            outliers: outliers(picture),
            is_color: is_color(picture),
            reference: png(&picture.reference, shade),
            port: png(&picture.port, shade),
            error: png(&picture.error, |error| {
                if is_outlier(*error) {
                    OUTLIER
                } else {
                    [byte(error * 0.5); 3]
                }
            }),
        }
    };
    worst_first.into_iter().map(compare).collect()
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
