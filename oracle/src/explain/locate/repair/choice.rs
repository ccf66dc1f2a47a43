//! Chooses the repair to blame, where the one with the best score is only a symptom.

use shaderport_ir::replay::graph::What;

use super::score::Trial;
use crate::explain::case::PORT;
use crate::explain::locate::suspects::Source;
use crate::explain::locate::traced::Traced;

/// A repair with this share of the best score is as likely to be the fault.
const RIVAL: f64 = 0.5;
/// One with less than this share mends the result only by luck.
const LUCKY: f64 = 0.22;

pub(super) struct Choice<'a> {
    pub port: &'a Traced,
    pub trials: &'a [Trial],
    /// No conversion lowers a score, or makes a value that is right look wrong.
    pub is_bare: bool,
}

/// Of two that score the same, the earlier in the run.
pub(super) fn highest<'a>(trials: impl DoubleEndedIterator<Item = &'a Trial>) -> Option<&'a Trial> {
    (trials.rev()).max_by(|a, b| {
        a.score
            .total_cmp(&b.score)
            .then(b.position.cmp(&a.position))
    })
}

impl<'a> Choice<'a> {
    pub fn blamed(&self) -> Option<Trial> {
        let best = highest(self.trials.iter())?;
        if let Some(wrong_use) = self.wrong_use(best) {
            return Some(wrong_use.clone());
        }
        let best = self.cause(best).unwrap_or(best);
        // An inverted test may only make up for a fault elsewhere.
        let unsure = |test: &Trial| Trial {
            is_proof: false,
            ..test.clone()
        };
        Some(self.own_test(best).map_or_else(|| best.clone(), unsure))
    }

    fn highest(&self, accepts: impl Fn(&Trial) -> bool) -> Option<&'a Trial> {
        highest(self.trials.iter().filter(|trial| accepts(trial)))
    }

    fn is_read(&self, trial: &Trial) -> bool {
        let (_, source) = self.port.forwarding_path(trial.suspect.nodes[PORT]);
        self.port.is_texel(source)
    }

    fn has_a_right_use(&self, trial: &Trial) -> bool {
        trial.spoils && (self.is_bare || self.is_read(trial))
    }

    fn is_lucky(&self, trial: &Trial, best: &Trial) -> bool {
        self.is_bare && trial.score < LUCKY * best.score
    }

    /// Where one use of a value is right and another is wrong, the use is blamed and not the value.
    fn wrong_use(&self, best: &Trial) -> Option<&'a Trial> {
        let mut reads = self.trials.iter().filter(|trial| self.is_read(trial));
        let has_two_uses =
            self.has_a_right_use(best) || (!best.suspect.is_root && reads.any(|read| read.spoils));
        self.highest(|trial| {
            has_two_uses
                && trial.suspect.source == Source::Outputs
                && !trial.spoils
                && trial.score >= RIVAL * best.score
        })
    }

    /// A harmless difference further on can lower the true fault's score, so a confirmed cause of `best` wins.
    fn cause(&self, best: &Trial) -> Option<&'a Trial> {
        if best.suspect.is_root {
            return None;
        }
        let dependencies = self.port.dependencies(best.suspect.nodes[PORT], |_| true);
        self.highest(|trial| {
            let (suspect, node) = (&trial.suspect, trial.suspect.nodes[PORT]);
            // A column of a matrix is repaired a part at a time, so no repair of it mends the result.
            let is_wrong_pick = self.is_bare
                && (suspect.is_root && suspect.source == Source::Outputs)
                && matches!(self.port.node(node).what, What::Pick(_));
            (trial.is_proof || is_wrong_pick)
                && !(self.has_a_right_use(trial) || self.is_lucky(trial, best))
                && (suspect.source == Source::FirstDifference || dependencies.contains_key(&node))
        })
    }

    /// If inverting a test that only the port has mends the result, the test is blamed and not the value that it chose.
    fn own_test(&self, best: &Trial) -> Option<&'a Trial> {
        self.highest(|trial| {
            !best.suspect.is_root
                && trial.suspect.source == Source::Condition
                && trial.is_conclusive(self.port)
                && !self.is_lucky(trial, best)
        })
    }
}
