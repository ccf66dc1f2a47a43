//! Counts the texels on which a port's target differs from upstream's.

use glam::UVec2;
use shaderport_manifest::{Format, Scalar};

use crate::Outlier;
use crate::encode::codec::Codec;
use crate::encode::texels::{Texel, Texels, from_bits, is_integer, unit_in_last_place};
use crate::plan::interface::WordTypes;
use crate::scene::Grid;

/// A texel is an outlier past this many units in the last place.
pub(crate) const UNITS: f64 = 2.0;
/// The least tolerance of a float. Near zero its last place is far finer than the rounding of the
/// 32-bit arithmetic that computed it.
pub(crate) const HALF_FLOOR: f64 = 1e-6;
pub(crate) const FLOAT_FLOOR: f64 = 1e-5;
/// The share of texels that may be outliers, since a value on a threshold can round either way.
pub(crate) const LIMIT: f64 = 0.0005;
/// The same for the border ring. It has only a few hundred texels, so one outlier weighs more there.
pub(crate) const BORDER_LIMIT: f64 = 0.005;
pub(crate) const BORDER_WIDTH: u32 = 2;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Count {
    pub compared: u64,
    pub outliers: u64,
}

impl Count {
    pub fn share(self) -> f64 {
        self.outliers as f64 / self.compared.max(1) as f64
    }
}

/// What is known of one target over the frames of one scene.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub interior: Count,
    pub border: Count,
    /// How far from the edge the innermost outlier is, counting the edge itself as 1.
    pub reach: u32,
    /// Outliers that are NaN or infinite in the port alone.
    pub not_finite: u64,
    /// Outliers that the port left as they were before the pass, or zero.
    pub blank: u64,
    /// Outliers that equal upstream's texel in the opposite row.
    pub flipped: u64,
    /// Outliers by channel.
    pub channels: [u64; 4],
    /// The least and greatest of port over upstream among the outliers.
    pub factors: Option<[f64; 2]>,
    pub first: Option<Outlier>,
}

/// Upstream's target and the port's, each with its own convention.
pub(crate) struct Pair<'a> {
    pub reference: &'a Texels,
    pub theirs: Codec,
    pub port: &'a Texels,
    pub ours: Codec,
    /// Whether upstream defines the fourth channel.
    pub has_alpha: bool,
    /// The manifest's own tolerance, or 0.
    pub allowance: f64,
}

fn tolerance(value: f64, format: Format) -> f64 {
    let floor = match (format.scalar(), format.bits()) {
        (Scalar::Float, 16) => HALF_FLOOR,
        (Scalar::Float, _) => FLOAT_FLOOR,
        _ => 0.0,
    };
    // The slack keeps an exact two steps of an 8-bit format inside.
    (UNITS * unit_in_last_place(value, format) * (1.0 + 1e-9)).max(floor)
}

/// The difference over its tolerance: above 1 is an outlier.
fn excess(expected: f64, found: f64, tolerance: f64) -> f64 {
    if expected == found || (expected.is_nan() && found.is_nan()) {
        0.0
    } else if expected.is_finite() && found.is_finite() {
        (expected - found).abs() / tolerance
    } else {
        f64::INFINITY
    }
}

impl Pair<'_> {
    /// What the port should hold at a texel, and how far from it each channel may be.
    fn expected(&self, x: u32, y: u32) -> (Texel, Texel) {
        let Self {
            reference,
            theirs,
            port,
            ours,
            ..
        } = self;
        let stored = reference.get(x, theirs.row(ours.row(y, port.size), port.size));
        let expected = theirs.translate(stored, ours);
        let mut slack = expected.map(|value| tolerance(value, port.format).max(self.allowance));
        // Upstream's own rounding, as large as it looks in the host's convention.
        for sign in [-1.0, 1.0] {
            let moved = theirs.translate(
                stored.map(|value| value + sign * tolerance(value, reference.format)),
                ours,
            );
            (0..4).for_each(|c| slack[c] = slack[c].max((moved[c] - expected[c]).abs()));
        }
        (expected, slack)
    }

    fn channels(&self) -> usize {
        self.reference
            .format
            .channels()
            .min(self.port.format.channels())
            .min(if self.has_alpha { 4 } else { 3 })
    }

    fn excesses(&self, expected: (Texel, Texel), found: Texel) -> Texel {
        std::array::from_fn(|c| {
            if c < self.channels() {
                excess(expected.0[c], found[c], expected.1[c])
            } else {
                0.0
            }
        })
    }

    /// Upstream, the port and the error, for a report.
    pub fn pictures(&self) -> (Grid<[f32; 4]>, Grid<[f32; 4]>, Grid<f32>) {
        let UVec2 {
            x: width,
            y: height,
        } = self.port.size;
        let error = |x, y| {
            self.excesses(self.expected(x, y), self.port.get(x, y))
                .into_iter()
                .fold(0.0, f64::max) as f32
        };
        (
            Grid::from_fn(width, height, |x, y| {
                self.expected(x, y).0.map(|value| value as f32)
            }),
            Grid::from_fn(width, height, |x, y| {
                self.port.get(x, y).map(|value| value as f32)
            }),
            Grid::from_fn(width, height, error),
        )
    }
}

fn spell(values: &[f64], whole: bool) -> String {
    let spell = |value: &f64| match value.abs() {
        _ if whole => value.to_string(),
        size if size != 0.0 && size < 0.01 => format!("{value:.3e}"),
        _ => format!("{value:.4}"),
    };
    values.iter().map(spell).collect::<Vec<_>>().join(" ")
}

impl Tally {
    pub fn outliers(&self) -> u64 {
        self.interior.outliers + self.border.outliers
    }

    pub fn compared(&self) -> u64 {
        self.interior.compared + self.border.compared
    }

    /// Whether the outliers of `frames` frames exceed a limit even if `frames_left` more have none.
    pub fn is_over(&self, frames: u32, frames_left: u32) -> bool {
        let growth = f64::from(frames + frames_left) / f64::from(frames);
        self.interior.share() > LIMIT * growth || self.border.share() > BORDER_LIMIT * growth
    }

    pub fn add_texture(&mut self, pair: &Pair<'_>, frame: u32) {
        let size = pair.port.size;
        let inner = size.saturating_sub(UVec2::splat(2 * BORDER_WIDTH));
        let inner = u64::from(inner.x) * u64::from(inner.y);
        self.interior.compared += inner;
        self.border.compared += u64::from(size.x) * u64::from(size.y) - inner;
        let alike = pair.reference.format == pair.port.format
            && pair.theirs.same_numbers(&pair.ours)
            && pair.theirs.same_rows(&pair.ours);
        if alike && pair.reference.bytes == pair.port.bytes {
            return;
        }
        for (x, y) in (0..size.y).flat_map(|y| (0..size.x).map(move |x| (x, y))) {
            if !alike || pair.reference.raw(x, y) != pair.port.raw(x, y) {
                self.add_texel(pair, frame, x, y);
            }
        }
    }

    fn add_texel(&mut self, pair: &Pair<'_>, frame: u32, x: u32, y: u32) {
        let (size, channels) = (pair.port.size, pair.channels());
        let (expected, found) = (pair.expected(x, y), pair.port.get(x, y));
        let wrong = pair.excesses(expected, found).map(|excess| excess > 1.0);
        if !wrong.contains(&true) {
            return;
        }
        let expected = expected.0;
        let depth = 1 + x.min(y).min(size.x - 1 - x).min(size.y - 1 - y);
        let (count, region) = if depth <= BORDER_WIDTH {
            (&mut self.border, "border")
        } else {
            (&mut self.interior, "interior")
        };
        count.outliers += 1;
        self.reach = self.reach.max(depth);
        self.not_finite +=
            u64::from((0..channels).any(|c| expected[c].is_finite() && !found[c].is_finite()));
        self.blank += u64::from(found[..channels].iter().all(|value| *value == 0.0));
        self.flipped += u64::from(
            pair.excesses(pair.expected(x, size.y - 1 - y), found)
                .iter()
                .all(|excess| *excess <= 1.0),
        );
        for c in (0..channels).filter(|&c| wrong[c]) {
            self.channels[c] += 1;
            // Tiny values are too coarsely stored to tell a factor.
            if expected[c].abs() > 1e-4 {
                let factor = found[c] / expected[c];
                let [low, high] = self.factors.unwrap_or([factor; 2]);
                self.factors = Some([low.min(factor), high.max(factor)]);
            }
        }
        let whole = is_integer(pair.port.format);
        self.first.get_or_insert_with(|| Outlier {
            frame,
            texel: [x, y],
            region: region.into(),
            upstream: spell(&expected[..channels], whole),
            port: spell(&found[..channels], whole),
        });
    }

    /// Only words that either side changed count, so that a sparse buffer cannot dilute its faults.
    pub fn add_buffer(
        &mut self,
        [before, reference, port]: [&Texels; 3],
        words: &WordTypes,
        frame: u32,
    ) {
        for index in 0..before.size.x {
            let [before, expected, found] = [before, reference, port]
                .map(|texels| bytemuck::pod_read_unaligned::<u32>(texels.raw(index, 0)));
            if expected == before && found == before {
                continue;
            }
            self.interior.compared += 1;
            let format = words.at(index as usize).format();
            let [expected, found] = [expected, found].map(|bits| from_bits(bits, format));
            if excess(expected, found, tolerance(expected, format)) > 1.0 {
                self.interior.outliers += 1;
                self.reach = u32::MAX;
                let [upstream, port] =
                    [expected, found].map(|value| spell(&[value], is_integer(format)));
                self.first.get_or_insert(Outlier {
                    frame,
                    texel: [index, 0],
                    region: "buffer".into(),
                    upstream,
                    port,
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use shaderport_manifest::Convention;

    use super::*;

    /// Compares a square of 1.0 with one whose texels `change` gives.
    fn tally(side: u32, format: Format, change: impl Fn(u32, u32) -> f64) -> Tally {
        let size = UVec2::splat(side);
        let codec = Codec::new(&Convention::default(), None, size, 1.0);
        let reference = Texels::from_fn(size, format, |_, _| [1.0; 4]);
        let port = Texels::from_fn(size, format, |x, y| [change(x, y); 4]);
        let mut tally = Tally::default();
        tally.add_texture(
            &Pair {
                reference: &reference,
                theirs: codec,
                port: &port,
                ours: codec,
                has_alpha: true,
                allowance: 0.0,
            },
            0,
        );
        tally
    }

    #[test]
    fn two_units_in_the_last_place_pass_and_three_do_not() {
        for (format, step) in [
            (Format::R16Float, 1.0 / 1024.0),
            (Format::R8Unorm, -1.0 / 255.0),
        ] {
            assert_eq!(
                tally(8, format, |_, _| 1.0 + 2.0 * step).outliers(),
                0,
                "{format}"
            );
            assert_eq!(
                tally(8, format, |_, _| 1.0 + 3.0 * step).outliers(),
                64,
                "{format}"
            );
        }
        assert_eq!(tally(8, Format::R32Uint, |_, _| 2.0).outliers(), 64);
        assert_eq!(tally(8, Format::R32Float, |_, _| f64::NAN).not_finite, 64);
    }

    #[test]
    fn a_wrong_edge_fails_however_large_the_image() {
        let edge = tally(1000, Format::R8Unorm, |x, y| f64::from(x > 0 || y > 100));
        assert!((edge.outliers() as f64) < LIMIT * edge.compared() as f64);
        assert!(edge.is_over(1, 0));
        assert!(!tally(1000, Format::R8Unorm, |x, y| f64::from(x != 500 || y > 100)).is_over(1, 0));
    }
}
