//! The proofs of a candidate's passes, and the search that is aimed at those with none.

use super::Recording;
use crate::backend::side::{Port, Side};
use crate::prove::{Pass, PassProof};
use crate::run::lock_step::calls_in;
use crate::{Check, Error, Outcome, Proof, ProofLevel};

pub(super) struct Proofs<'a> {
    recording: &'a Recording<'a>,
    sides: [&'a Side<'a>; 2],
    /// Each with its pass's index.
    all: Vec<(usize, PassProof<'a>)>,
}

impl<'a> Proofs<'a> {
    /// Of the passes for which one `is_due`.
    pub fn new(
        recording: &'a Recording<'a>,
        port: &'a Port<'a>,
        is_due: impl Fn(usize) -> bool,
    ) -> Self {
        let devices = &recording.devices;
        let (Ok(upstream), Ok(reference)) = (&devices.upstream, &devices.reference) else {
            unreachable!("upstream has run for the recording")
        };
        let (job, sides) = (devices.job, [upstream, port]);
        let due = (0..port.passes.len()).filter(|&index| is_due(index));
        let prove = |index| (index, PassProof::new(Pass { job, sides, index }, reference));
        Self {
            recording,
            sides,
            all: due.map(prove).collect(),
        }
    }

    pub fn level(&self) -> ProofLevel {
        let levels = self.all.iter().map(|(_, own)| own.proof.level);
        levels.min().unwrap_or(ProofLevel::Exact)
    }

    /// By pass. One that was not due has none.
    pub fn by_pass(&self) -> Vec<Proof> {
        let mut proofs = vec![Proof::default(); self.sides[0].passes.len()];
        for (index, own) in &self.all {
            proofs[*index].clone_from(&own.proof);
        }
        proofs
    }

    /// The first `proof` check that fails.
    pub fn refute(self) -> Result<Option<Check>, Error> {
        for (index, mut own) in self.all {
            let mut frames = (self.recording.episodes.iter()).flat_map(|(_, frames)| frames);
            if own.wants_search()
                && let Some(calls) = frames.find_map(|frame| calls_in(frame, self.sides, index))
            {
                own.search(&calls?);
            }
            let check = own.check(None, false);
            if let Some(check) = check.filter(|check| check.outcome == Outcome::Failed) {
                return Ok(Some(check));
            }
        }
        Ok(None)
    }
}
