//! The oracle's pictures as PNGs that a page can hold, with the values of their texels.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use shaderport_manifest::Manifest;
use shaderport_oracle::{Check, CheckKind, Grid, Outcome, Picture, Verdict};

/// Keeps the page small. A target's worst picture is always shown.
const TEXELS_PER_TARGET: usize = 120_000;
/// The texels that all shrunk pictures have together. A texel of noise takes up to 50 bytes of the page.
pub const TEXELS_OF_LARGE_PICTURES: usize = 600_000;
const NOT_FINITE: [u8; 3] = [255, 0, 255];
/// The error map's steps: the upper bound of the error divided by its tolerance, a label and a colour.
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
    /// The index of its check in the verdict, if that failed.
    pub failure: Option<usize>,
    outliers: u64,
    /// The one to show first: `colour`, or a channel if no other differs.
    channel: String,
    /// For `colour` and each channel, what its black and white stand for.
    scales: Vec<(String, String)>,
    /// The first three channels, and the fourth.
    reference: [String; 2],
    port: [String; 2],
    error: String,
    size: [u32; 2],
    /// As in [`Picture`].
    corner: [u32; 2],
    step: u32,
    /// The texel on which the zoom starts.
    start: [u32; 2],
    values: String,
}

/// Each step of the error map, with its CSS colour.
pub fn error_scale() -> Vec<(&'static str, String)> {
    let step = |&(_, label, [red, green, blue]): &(f32, &'static str, [u8; 3])| {
        (label, format!("#{red:02x}{green:02x}{blue:02x}"))
    };
    ERROR_STEPS.iter().map(step).collect()
}

/// First the failures, and of those the ones that name a line. Then by their outliers, and among equals the result
/// before other targets.
pub fn comparisons(verdict: &Verdict, manifest: &Manifest) -> Vec<Comparison> {
    let failure = |picture: &Picture| {
        verdict
            .checks
            .iter()
            .position(|check| fails_in(check, picture))
    };
    let check = |picture: &Picture| failure(picture).map(|index| &verdict.checks[index]);
    let is_color = |picture: &Picture| {
        manifest
            .result()
            .is_some_and(|name| name.as_str() == picture.target)
    };
    let mut worst_first: Vec<&Picture> = verdict.pictures.iter().collect();
    worst_first.sort_by_cached_key(|picture| {
        let names_line = check(picture).map(|check| !check.divergences.is_empty());
        Reverse((names_line, picture.outliers, is_color(picture)))
    });
    let mut spent = HashMap::<_, usize>::new();
    worst_first.retain(|picture| {
        let spent = spent.entry((&picture.pass, &picture.target)).or_default();
        let fits = *spent < TEXELS_PER_TARGET;
        *spent += picture.error.cells.len();
        fits
    });
    let compare = |picture: &Picture| {
        let shading = Shading::of(picture, is_color(picture));
        let both = |side: &Grid<[f32; 4]>| {
            [0, 3].map(|first| png(side, |texel| shading.shade(texel, first)))
        };
        Comparison {
            label: format!(
                "{} → {}, {}, frame {}{}",
                picture.pass,
                picture.target,
                picture.scene,
                picture.frame,
                picture
                    .view
                    .iter()
                    .map(|view| format!(", {view}"))
                    .collect::<String>()
            ),
            failure: failure(picture),
            size: [picture.error.width, picture.error.height],
            corner: picture.corner,
            step: picture.step,
            start: start(picture, check(picture)),
            values: values(picture),
            outliers: picture.outliers,
            channel: lone_channel(picture).unwrap_or("colour").to_owned(),
            scales: shading.scales(),
            reference: both(&picture.reference),
            port: both(&picture.port),
            error: png(&picture.error, |error| {
                let step = ERROR_STEPS.iter().find(|step| *error <= step.0);
                step.map_or(NOT_FINITE, |step| step.2)
            }),
        }
    };
    let views = worst_first
        .into_iter()
        .flat_map(|picture| [picture].into_iter().chain(picture.detail.as_deref()));
    views.map(compare).collect()
}

fn fails_in(check: &Check, picture: &Picture) -> bool {
    (check.kind, check.outcome) == (CheckKind::Upstream, Outcome::Failed)
        && check.pass.as_ref() == Some(&picture.pass)
        && check.subject.as_ref() == Some(&picture.target)
        && (check.scene.as_ref()).is_some_and(|scene| scene.to_string() == picture.scene)
}

/// A texel that the check names, if the picture shows it as an outlier. Otherwise the worst, or the middle if all agree.
fn start(picture: &Picture, check: Option<&Check>) -> [u32; 2] {
    let Grid { width, height, .. } = picture.error;
    let traced = check.iter().flat_map(|check| &check.divergences);
    let traced = traced.filter_map(|fault| Some((fault.frame, fault.texel?)));
    let first = check.and_then(|check| check.first.as_ref());
    let mut named = traced.chain(first.map(|first| (first.frame, first.texel)));
    let shown = |(frame, texel): (u32, [u32; 2])| {
        let along =
            |axis: usize| Some(texel[axis].checked_sub(picture.corner[axis])? / picture.step);
        let (x, y) = (along(0)?, along(1)?);
        let is_inside = frame == picture.frame && x < width && y < height;
        (is_inside && Picture::is_outlier(picture.error[(x, y)])).then_some([x, y])
    };
    let errors = (0..)
        .zip(&picture.error.cells)
        .filter(|(_, error)| **error != 0.0);
    let worst = errors.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
    let worst = worst.map(|(at, _)| [at % width, at / width]);
    (named.find_map(shown).or(worst)).unwrap_or([width / 2, height / 2])
}

/// Both sides' channels and the error, for `decodeValues` in viewer.js.
///
/// They deflate well in this form: the port's bits as their difference from upstream's, the error rounded up to 8 bits,
/// and each byte of a texel in a plane of its own.
fn values(picture: &Picture) -> String {
    let sides = picture.reference.cells.iter().zip(&picture.port.cells);
    let texel = |((theirs, ours), error): ((&[f32; 4], &[f32; 4]), &f32)| -> [u32; 9] {
        std::array::from_fn(|word| match word {
            0..4 => theirs[word].to_bits(),
            4..8 => theirs[word - 4].to_bits() ^ ours[word - 4].to_bits(),
            _ if error.is_finite() => error.to_bits().next_multiple_of(1 << 16),
            _ => error.to_bits(),
        })
    };
    let texels = Vec::from_iter(sides.zip(&picture.error.cells).map(texel));
    let mut packed = ZlibEncoder::new(Vec::new(), Compression::default());
    for (word, byte) in (0..9).cartesian_product(0..4) {
        let plane = Vec::from_iter(texels.iter().map(|own| own[word].to_le_bytes()[byte]));
        packed.write_all(&plane).expect("memory takes any write");
    }
    BASE64.encode(packed.finish().expect("memory takes any write"))
}

/// The channel that holds nearly all of the difference at the outliers, if one does.
fn lone_channel(picture: &Picture) -> Option<&'static str> {
    let sides = picture.reference.cells.iter().zip(&picture.port.cells);
    let outliers = sides.zip(&picture.error.cells);
    let mut sums = [0.0f64; 4];
    for ((theirs, ours), _) in outliers.filter(|(_, error)| Picture::is_outlier(**error)) {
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
    BASE64.encode(bytes)
}
