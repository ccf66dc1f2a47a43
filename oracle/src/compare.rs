//! Finds the texels on which a port's target differs from upstream's.

use glam::UVec2;
use shaderport_manifest::{Format, Scalar};
use shaderport_plan::interface::WordTypes;

use crate::scene::encode::codec::Codec;
use crate::scene::encode::texels::{Texel, Texels, from_bits, unit_in_last_place};
use crate::{Area, Outlier};

/// A texel is an outlier past this many units in the last place.
pub(crate) const UNITS: f64 = 2.0;
/// The least tolerance of a float. Near zero its last place is far finer than the rounding of the
/// 32-bit arithmetic that computed it.
pub(crate) const HALF_FLOOR: f64 = 1e-6;
pub(crate) const FLOAT_FLOOR: f64 = 1e-5;
pub(crate) const BORDER_WIDTH: u32 = 2;
/// The most differences of one frame that are replayed.
pub(crate) const MOST_EXPLAINED: usize = 1 << 18;

/// A texel, or a buffer's word, that is further from upstream's than the tolerance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Difference {
    /// In the port's memory. In a buffer, the word's index and 0.
    pub texel: [u32; 2],
    pub channels: [bool; 4],
    /// The largest difference over its tolerance. Infinite for an integer, and for a number on one side only.
    pub excess: f32,
}

/// One frame of one target.
pub(crate) struct Comparison {
    /// How many texels or words were compared, inside and on the border.
    pub compared: [u64; 2],
    /// The worst first. The first [`MOST_EXPLAINED`] stand for all.
    pub differences: Vec<Difference>,
}

impl Comparison {
    /// Each difference with its explanation. `explanations` are those of the first, and the last stands for the rest.
    pub fn explained<'r, R>(
        &'r self,
        explanations: &'r [R],
    ) -> impl Iterator<Item = (&'r Difference, &'r R)> + Clone {
        let all = explanations
            .iter()
            .chain(explanations.last().into_iter().cycle());
        self.differences.iter().zip(all)
    }
}

/// Upstream's target and the port's, each with its own convention.
#[derive(Clone, Copy)]
pub(crate) struct Pair<'a> {
    pub reference: &'a Texels,
    pub theirs: Codec,
    pub port: &'a Texels,
    pub ours: Codec,
    /// Whether upstream defines the fourth channel.
    pub has_alpha: bool,
    /// Channels in which a port written by hand keeps something else.
    pub ignored: [bool; 4],
    /// The manifest's own tolerance, or 0.
    pub stated_tolerance: f64,
    /// Of a buffer: what it held before the pass, and the types of its words.
    pub buffer: Option<(&'a Texels, &'a WordTypes)>,
}

pub(crate) fn tolerance(value: f64, format: Format) -> f64 {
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
    if shaderport_ir::are_equal(expected, found) {
        0.0
    } else if expected.is_finite() && found.is_finite() {
        (expected - found).abs() / tolerance
    } else {
        f64::INFINITY
    }
}

impl Pair<'_> {
    /// What the port should hold at a texel, and how far from it each channel may be.
    pub fn expected(&self, x: u32, y: u32) -> (Texel, Texel) {
        if self.buffer.is_some() {
            let expected = self.get(self.reference, x, y);
            return (
                expected,
                expected.map(|value| tolerance(value, self.format(x))),
            );
        }
        let Self {
            reference,
            theirs,
            port,
            ours,
            ..
        } = self;
        let stored = reference.get(x, theirs.row(ours.row(y, port.size), port.size));
        let expected = theirs.translate(stored, ours);
        let mut slack =
            expected.map(|value| tolerance(value, port.format).max(self.stated_tolerance));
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

    pub fn format(&self, x: u32) -> Format {
        let word = |(_, words): (_, &WordTypes)| words.at(x as usize).format();
        self.buffer.map_or(self.port.format, word)
    }

    pub fn get(&self, texels: &Texels, x: u32, y: u32) -> Texel {
        match self.buffer {
            Some(_) => {
                [from_bits(
                    bytemuck::pod_read_unaligned(texels.raw(x, y)),
                    self.format(x),
                ); 4]
            }
            None => texels.get(x, y),
        }
    }

    pub fn compared_channels(&self) -> [bool; 4] {
        std::array::from_fn(|channel| channel < self.channels() && !self.ignored[channel])
    }

    pub fn found(&self, x: u32, y: u32) -> Texel {
        self.get(self.port, x, y)
    }

    /// How far a texel is from the edge, counting the edge itself as 1. A buffer has no edge.
    pub fn depth(&self, [x, y]: [u32; 2]) -> u32 {
        let size = self.port.size;
        match self.buffer {
            Some(_) => u32::MAX,
            None => 1 + x.min(y).min(size.x - 1 - x).min(size.y - 1 - y),
        }
    }

    pub fn compare(&self) -> Comparison {
        let Self {
            reference, port, ..
        } = self;
        let size = port.size;
        let compared = match self.buffer {
            // Only words that either side changed count, so that a sparse buffer cannot dilute its faults.
            Some((before, _)) => {
                let is_changed = |&x: &u32| {
                    [reference, port]
                        .iter()
                        .any(|side| side.raw(x, 0) != before.raw(x, 0))
                };
                [(0..size.x).filter(is_changed).count() as u64, 0]
            }
            None => {
                let inner = size.saturating_sub(UVec2::splat(2 * BORDER_WIDTH));
                let area = |size: UVec2| u64::from(size.x) * u64::from(size.y);
                [area(inner), area(size) - area(inner)]
            }
        };
        let alike = reference.format == port.format
            && self.theirs.same_numbers(&self.ours)
            && self.theirs.same_rows(&self.ours);
        let mut differences = Vec::new();
        if !alike || reference.bytes != port.bytes {
            let texels = (0..size.y).flat_map(|y| (0..size.x).map(move |x| (x, y)));
            let unequal = texels.filter(|&(x, y)| !alike || reference.raw(x, y) != port.raw(x, y));
            differences.extend(unequal.filter_map(|(x, y)| self.difference(x, y)));
            let place = |difference: &Difference| (difference.texel[1], difference.texel[0]);
            differences.sort_unstable_by(|a, b| {
                b.excess.total_cmp(&a.excess).then(place(a).cmp(&place(b)))
            });
            // Half of those that may be replayed are the worst, and half are spread over the rest.
            let (worst, stride) = (MOST_EXPLAINED / 2, differences.len() / MOST_EXPLAINED * 2);
            for index in (0..worst).filter(|_| stride > 0) {
                differences.swap(worst + index, worst + index * (stride - 1));
            }
        }
        Comparison {
            compared,
            differences,
        }
    }

    /// A normalized format clamps what upstream writes, while the port converts it first. So a channel
    /// at the format's end may stand for a value far past it: gives those, in the host's convention.
    fn unclamped(&self, x: u32, y: u32) -> Vec<Texel> {
        const FAR: f64 = 1e4;
        let Self {
            theirs, ours, port, ..
        } = self;
        let low = match self.reference.format.scalar() {
            _ if theirs.same_numbers(ours) => return Vec::new(),
            Scalar::Unorm => 0.0,
            Scalar::Snorm => -1.0,
            _ => return Vec::new(),
        };
        let stored = self
            .reference
            .get(x, theirs.row(ours.row(y, port.size), port.size));
        let far = stored.map(|value| match value {
            1.0 => FAR,
            _ if value == low => -FAR,
            _ => value,
        });
        let colour = [far[0], far[1], far[2], stored[3]];
        [colour, far].map(|far| theirs.translate(far, ours)).into()
    }

    fn difference(&self, x: u32, y: u32) -> Option<Difference> {
        let ((mut expected, slack), found) = (self.expected(x, y), self.found(x, y));
        for far in self.unclamped(x, y) {
            for c in 0..4 {
                let is_between = (expected[c]..=far[c]).contains(&found[c])
                    || (far[c]..=expected[c]).contains(&found[c]);
                expected[c] = if is_between { found[c] } else { expected[c] };
            }
        }
        let excesses = self.excesses((expected, slack), found);
        let excess = excesses.into_iter().fold(0.0, f64::max);
        (excess > 1.0).then(|| Difference {
            texel: [x, y],
            channels: excesses.map(|excess| excess > 1.0),
            excess: if excess.is_finite() {
                (excess as f32).min(f32::MAX)
            } else {
                f32::INFINITY
            },
        })
    }

    pub fn outlier(&self, frame: u32, texel: [u32; 2]) -> Outlier {
        let [x, y] = texel;
        let spell = |values: Texel| spell(&values[..self.channels()], self.format(x).is_integer());
        let area = match self.depth(texel) {
            u32::MAX => Area::Buffer,
            0..=BORDER_WIDTH => Area::Border,
            _ => Area::Interior,
        };
        Outlier {
            frame,
            texel,
            area,
            plane: None,
            upstream: spell(self.expected(x, y).0),
            port: spell(self.found(x, y)),
        }
    }

    pub fn channels(&self) -> usize {
        self.reference
            .format
            .channels()
            .min(self.port.format.channels())
            .min(if self.has_alpha { 4 } else { 3 })
    }

    pub fn excesses(&self, expected: (Texel, Texel), found: Texel) -> Texel {
        let compared = self.compared_channels();
        std::array::from_fn(|c| {
            if compared[c] {
                excess(expected.0[c], found[c], expected.1[c])
            } else {
                0.0
            }
        })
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
