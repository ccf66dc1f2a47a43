//! Counts a target's differences over the frames of a scene, each under its cause.

use crate::Outlier;
use crate::compare::{BORDER_WIDTH, Comparison, Difference, Pair};
use crate::explain::Explanation;

/// Differences at more than this share of the texels are no rare accident.
const COMMON: f64 = 0.5;

/// What is known of one target over the frames of one scene.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    /// No fault of the port's code can be why the target differs.
    pub is_proved: bool,
    pub compared: u64,
    /// The outliers, which nothing explains away: those that a replay shows, and those of no known cause.
    pub faults: u64,
    pub unknown: u64,
    /// Of the texels that were compared, and of the outliers, those on the border.
    pub border_compared: u64,
    pub border_outliers: u64,
    pub rounding: u64,
    /// Of those, the ones that the port alone has rounded far off.
    pub imprecise: u64,
    pub sampled: u64,
    pub undefined: u64,
    pub race: u64,
    pub driver: u64,
    /// Words that were compared as a set.
    pub unordered: u64,
    /// The first thing undefined that upstream did, and why the first outlier of no known cause has none.
    pub what_is_undefined: Option<String>,
    pub why_unknown: Option<String>,
    /// How far from the edge the innermost outlier is, counting the edge itself as 1.
    pub reach: u32,
    /// Outliers that equal upstream's texel in the opposite row.
    pub flipped: u64,
}

impl Tally {
    pub fn outliers(&self) -> u64 {
        self.faults + self.unknown
    }

    /// For any cause, excused or not.
    pub fn has_differed(&self) -> bool {
        self.outliers() + self.rounding + self.sampled + self.undefined + self.race + self.driver
            > 0
    }

    /// Whether the port loses precision that upstream keeps. A threshold that rounding tips does so only here and there.
    pub fn loses_precision(&self) -> bool {
        let is_common = (self.rounding + self.sampled) as f64 > COMMON * self.compared as f64;
        is_common && 2 * self.imprecise > self.rounding
    }

    /// Gives the frame's first fault, or else its first outlier.
    pub fn add(
        &mut self,
        pair: &Pair<'_>,
        comparison: &Comparison,
        explanations: &[Explanation],
        frame: u32,
    ) -> Option<Outlier> {
        self.compared += comparison.compared.iter().sum::<u64>();
        self.border_compared += comparison.compared[1];
        let mut first = None;
        for (difference, explanation) in comparison.explained(explanations) {
            let [x, y] = difference.texel;
            let is_number = |values: [f64; 4]| values.map(f64::is_finite);
            match explanation {
                Explanation::Rounding => self.rounding += 1,
                Explanation::Imprecise => {
                    self.rounding += 1;
                    self.imprecise += 1;
                }
                Explanation::Race => self.race += 1,
                Explanation::Driver => self.driver += 1,
                Explanation::Sampled
                    if self.is_proved
                        || is_number(pair.expected(x, y).0) == is_number(pair.found(x, y)) =>
                {
                    self.sampled += 1
                }
                Explanation::Undefined(what) => {
                    self.undefined += 1;
                    self.what_is_undefined.get_or_insert_with(|| what.clone());
                }
                unexcused => {
                    self.add_outlier(pair, difference, unexcused);
                    let own = (*unexcused != Explanation::Fault, y, x);
                    first = Some(first.map_or(own, |known| own.min(known)));
                }
            }
        }
        first.map(|(_, y, x)| pair.outlier(frame, [x, y]))
    }

    fn add_outlier(&mut self, pair: &Pair<'_>, difference: &Difference, explanation: &Explanation) {
        let why = match explanation {
            Explanation::Fault => None,
            Explanation::Unknown(why) => Some(why.as_str()),
            _ => Some("only one side has a number there, and no full replay of it was made"),
        };
        match why {
            None => self.faults += 1,
            Some(why) => {
                self.unknown += 1;
                self.why_unknown.get_or_insert_with(|| why.to_owned());
            }
        }
        let depth = pair.depth(difference.texel);
        self.border_outliers += u64::from(depth <= BORDER_WIDTH);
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

    /// A square of 1.0 against one in which one texel is `value`.
    fn tally(format: Format, value: f64, explanation: Explanation) -> Tally {
        let size = UVec2::splat(100);
        let codec = Codec::new(&Convention::default(), None, size, 1.0);
        let texel = |x, y| [if [x, y] == [50, 50] { value } else { 1.0 }; 4];
        let pair = Pair {
            reference: &Texels::from_fn(size, format, |_, _| [1.0; 4]),
            theirs: codec,
            port: &Texels::from_fn(size, format, texel),
            ours: codec,
            has_alpha: true,
            ignored: [false; 4],
            stated_tolerance: 0.0,
            buffer: None,
        };
        let mut tally = Tally::default();
        tally.add(&pair, &pair.compare(), &[explanation], 0);
        tally
    }

    #[test]
    fn two_units_in_the_last_place_pass_and_three_do_not() {
        for (format, step) in [
            (Format::R16Float, 1.0 / 1024.0),
            (Format::R8Unorm, -1.0 / 255.0),
        ] {
            let faults = |steps: f64| tally(format, 1.0 + steps * step, Explanation::Fault).faults;
            assert_eq!([faults(2.0), faults(3.0)], [0, 1], "{format}");
        }
    }

    #[test]
    fn a_sample_excuses_a_number_and_no_nan() {
        let unknown = |value| tally(Format::R32Float, value, Explanation::Sampled).unknown;
        assert_eq!([unknown(2.0), unknown(f64::NAN)], [0, 1]);
    }
}
