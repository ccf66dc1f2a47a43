//! Counts a target's differences over the frames of a scene, each under its cause.

use std::collections::HashMap;

use crate::Outlier;
use crate::compare::{BORDER_WIDTH, Comparison, Difference, Pair};
use crate::explain::Explanation;

/// The allowance: the share of texels that may differ for no known cause, such as ties at thresholds.
pub(crate) const LIMIT: f64 = 0.0005;
/// The ring is a few hundred texels whatever the image's size, so one tie weighs more there.
pub(crate) const BORDER_LIMIT: f64 = 0.005;
/// A tie moves with the inputs. A place that differs in this many frames has no allowance.
pub(crate) const RECURRENCES: u32 = 3;
/// Beyond this many places, a frame is past any allowance that recurrence could take away.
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
pub(crate) enum Refusal {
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
    pub refusal: Option<Refusal>,
    pub rounding: u64,
    pub sampled: u64,
    pub undefined: u64,
    /// Words that were compared as a set.
    pub unordered: u64,
    /// The first thing undefined that upstream did, and why the first outlier was not judged.
    pub what_is_undefined: Option<String>,
    pub why_unjudged: Option<String>,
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
        self.refusal.is_some()
            || self.interior.share() > LIMIT * growth
            || self.border.share() > BORDER_LIMIT * growth
    }

    pub fn refuse(&mut self, refusal: Refusal) {
        self.refusal = self.refusal.max(Some(refusal));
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
        for (difference, explanation) in comparison.ruled(explanations) {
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
            Explanation::Fault => self.refuse(Refusal::Fault),
            _ if difference.excess.is_infinite() => self.refuse(Refusal::Exact),
            _ if self.recurrences.len() < MAX_REMEMBERED => {
                let (frames, last) = self
                    .recurrences
                    .entry(difference.texel)
                    .or_insert((1, self.clock));
                *frames += u32::from(std::mem::replace(last, self.clock) != self.clock);
                if *frames >= RECURRENCES {
                    self.refuse(Refusal::Recurring);
                }
            }
            _ => {}
        }
        if let Explanation::Unjudged(why) = explanation {
            self.why_unjudged.get_or_insert_with(|| why.clone());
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

    fn unjudged() -> Explanation {
        Explanation::Unjudged(String::new())
    }

    #[test]
    fn two_units_in_the_last_place_pass_and_three_do_not() {
        for (format, step) in [
            (Format::R16Float, 1.0 / 1024.0),
            (Format::R8Unorm, -1.0 / 255.0),
        ] {
            let outliers = |steps: f64| {
                tally(8, format, 1, unjudged(), |_, _, _| 1.0 + steps * step).outliers()
            };
            assert_eq!([outliers(2.0), outliers(3.0)], [0, 64], "{format}");
        }
    }

    #[test]
    fn a_wrong_edge_fails_however_large_the_image() {
        let column = |at| {
            tally(1000, Format::R8Unorm, 1, unjudged(), move |_, x, y| {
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
        assert!(!fails(Format::R32Float, unjudged(), 2.0, 1));
        assert!(!fails(Format::R32Float, Explanation::Rounding, 2.0, 0));
        assert!(fails(Format::R32Float, unjudged(), 2.0, 0));
        assert!(fails(Format::R32Float, Explanation::Fault, 2.0, 1));
        assert!(fails(Format::R32Float, unjudged(), f64::NAN, 1));
        assert!(fails(Format::R32Float, Explanation::Sampled, f64::NAN, 1));
        assert!(fails(Format::R32Uint, unjudged(), 2.0, 1));
    }
}
