//! Counts a target's differences over the frames of a scene, each under its cause.

use std::collections::HashMap;

use crate::Outlier;
use crate::compare::{BORDER_WIDTH, Comparison, Difference, Pair};
use crate::explain::Explanation;

/// The allowance: the share of texels that may differ for no known cause, such as a value that rounds to
/// either side of a threshold.
pub(crate) const LIMIT: f64 = 0.0005;
/// The border is only a few hundred texels whatever the image's size, so it gets a larger share.
pub(crate) const BORDER_LIMIT: f64 = 0.005;
/// Rounding at a threshold hits other texels as the inputs move. So a texel that differs in this many
/// frames has no allowance.
pub(crate) const RECURRENCES: u32 = 3;
/// Bounds the memory for that. A frame with more outliers is over the allowance anyway.
const MAX_REMEMBERED: usize = 1 << 16;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Count {
    pub compared: u64,
    /// Differences that nothing explains away.
    pub outliers: u64,
}

impl Count {
    pub fn share(self) -> f64 {
        self.outliers as f64 / self.compared.max(1) as f64
    }
}

/// Why outliers get no allowance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum NoAllowance {
    /// One frame is over the allowance, which the other frames would dilute.
    OneFrame,
    Recurring,
    /// An integer differs, or a number is on one side only.
    Exact,
    Fault,
}

/// What is known of one target over the frames of one scene.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub interior: Count,
    pub border: Count,
    pub no_allowance: Option<NoAllowance>,
    pub rounding: u64,
    pub sampled: u64,
    pub undefined: u64,
    /// Words that were compared as a set.
    pub unordered: u64,
    /// The first thing undefined that upstream did, and why the first outlier was not judged.
    pub what_is_undefined: Option<String>,
    pub why_unknown: Option<String>,
    /// In how many frames each place was an outlier, and the last of them.
    recurrences: HashMap<[u32; 2], (u32, u32)>,
    /// Counts the frames, whose own numbers start again in each trial.
    pub clock: u32,
    /// How far from the edge the innermost outlier is, counting the edge itself as 1.
    pub reach: u32,
    /// Outliers that equal upstream's texel in the opposite row.
    pub flipped: u64,
    pub first: Option<Outlier>,
}

impl Tally {
    pub fn outliers(&self) -> u64 {
        self.interior.outliers + self.border.outliers
    }

    pub fn compared(&self) -> u64 {
        self.interior.compared + self.border.compared
    }

    /// Whether it fails even if `frames_left` more frames like the last `frames` are clean.
    pub fn fails(&self, [frames, frames_left]: [u32; 2]) -> bool {
        let growth = f64::from(frames + frames_left) / f64::from(frames);
        self.no_allowance.is_some()
            || self.interior.share() > LIMIT * growth
            || self.border.share() > BORDER_LIMIT * growth
    }

    pub fn deny_allowance(&mut self, no_allowance: NoAllowance) {
        self.no_allowance = self.no_allowance.max(Some(no_allowance));
    }

    /// Gives the new outliers.
    pub fn add(
        &mut self,
        pair: &Pair<'_>,
        comparison: &Comparison,
        explanations: &[Explanation],
        frame: u32,
    ) -> u64 {
        self.interior.compared += comparison.compared[0];
        self.border.compared += comparison.compared[1];
        let (earlier, mut first) = (self.outliers(), None::<[u32; 2]>);
        for (difference, explanation) in comparison.explained(explanations) {
            let [x, y] = difference.texel;
            let is_number = |values: [f64; 4]| values.map(f64::is_finite);
            match explanation {
                Explanation::Rounding => self.rounding += 1,
                Explanation::Sampled
                    if is_number(pair.expected(x, y).0) == is_number(pair.found(x, y)) =>
                {
                    self.sampled += 1
                }
                Explanation::Undefined(what) => {
                    self.undefined += 1;
                    self.what_is_undefined.get_or_insert_with(|| what.clone());
                }
                unexcused => {
                    self.add_outlier(pair, difference, unexcused);
                    first = first
                        .filter(|&[left, top]| (top, left) < (y, x))
                        .or(Some([x, y]));
                }
            }
        }
        if self.first.is_none() {
            self.first = first.map(|texel| pair.outlier(frame, texel));
        }
        self.outliers() - earlier
    }

    fn add_outlier(&mut self, pair: &Pair<'_>, difference: &Difference, explanation: &Explanation) {
        match explanation {
            Explanation::Fault => self.deny_allowance(NoAllowance::Fault),
            _ if difference.excess.is_infinite() => self.deny_allowance(NoAllowance::Exact),
            _ if self.recurrences.len() < MAX_REMEMBERED => {
                let (frames, last) = self
                    .recurrences
                    .entry(difference.texel)
                    .or_insert((1, self.clock));
                *frames += u32::from(std::mem::replace(last, self.clock) != self.clock);
                if *frames >= RECURRENCES {
                    self.deny_allowance(NoAllowance::Recurring);
                }
            }
            _ => {}
        }
        if let Explanation::Unknown(why) = explanation {
            self.why_unknown.get_or_insert_with(|| why.clone());
        }
        let depth = pair.depth(difference.texel);
        match depth <= BORDER_WIDTH {
            true => self.border.outliers += 1,
            false => self.interior.outliers += 1,
        }
        self.reach = self.reach.max(depth);
        let [x, y] = difference.texel;
        let opposite = pair.excesses(pair.expected(x, pair.port.size.y - 1 - y), pair.found(x, y));
        self.flipped += u64::from(opposite.iter().all(|excess| *excess <= 1.0));
    }
}

#[cfg(test)]
mod tests {
    use glam::UVec2;
    use shaderport_manifest::{Convention, Format};

    use super::*;
    use crate::scene::encode::codec::Codec;
    use crate::scene::encode::texels::Texels;

    /// Frames of a square of 1.0 against one in which `change` has had its way.
    fn tally(
        side: u32,
        format: Format,
        frames: u32,
        explanation: Explanation,
        change: impl Fn(u32, u32, u32) -> f64,
    ) -> Tally {
        let size = UVec2::splat(side);
        let codec = Codec::new(&Convention::default(), None, size, 1.0);
        let reference = Texels::from_fn(size, format, |_, _| [1.0; 4]);
        let mut tally = Tally::default();
        for frame in 0..frames {
            tally.clock = frame;
            let pair = Pair {
                reference: &reference,
                theirs: codec,
                port: &Texels::from_fn(size, format, |x, y| [change(frame, x, y); 4]),
                ours: codec,
                has_alpha: true,
                ignored: [false; 4],
                allowance: 0.0,
                buffer: None,
            };
            tally.add(
                &pair,
                &pair.compare(),
                std::slice::from_ref(&explanation),
                frame,
            );
        }
        tally
    }

    fn unknown() -> Explanation {
        Explanation::Unknown(String::new())
    }

    #[test]
    fn two_units_in_the_last_place_pass_and_three_do_not() {
        for (format, step) in [
            (Format::R16Float, 1.0 / 1024.0),
            (Format::R8Unorm, -1.0 / 255.0),
        ] {
            let outliers = |steps: f64| {
                tally(8, format, 1, unknown(), |_, _, _| 1.0 + steps * step).outliers()
            };
            assert_eq!([outliers(2.0), outliers(3.0)], [0, 64], "{format}");
        }
    }

    #[test]
    fn a_wrong_edge_fails_however_large_the_image() {
        let column = |at| {
            tally(1000, Format::R8Unorm, 1, unknown(), move |_, x, y| {
                f64::from(x != at || y > 100)
            })
        };
        assert!((column(0).outliers() as f64) < LIMIT * column(0).compared() as f64);
        assert!(column(0).fails([1, 0]));
        assert!(!column(500).fails([1, 0]));
    }

    #[test]
    fn one_texel_passes_only_as_rounding_or_as_a_number_that_moves_about() {
        let fails = |format, explanation, value: f64, moves: u32| {
            let change = |frame, x, y| {
                if [x, y] == [50 + moves * frame, 50] {
                    value
                } else {
                    1.0
                }
            };
            tally(100, format, 4, explanation, change).fails([4, 0])
        };
        assert!(!fails(Format::R32Float, unknown(), 2.0, 1));
        assert!(!fails(Format::R32Float, Explanation::Rounding, 2.0, 0));
        assert!(fails(Format::R32Float, unknown(), 2.0, 0));
        assert!(fails(Format::R32Float, Explanation::Fault, 2.0, 1));
        assert!(fails(Format::R32Float, unknown(), f64::NAN, 1));
        assert!(fails(Format::R32Float, Explanation::Sampled, f64::NAN, 1));
        assert!(fails(Format::R32Uint, unknown(), 2.0, 1));
    }
}
