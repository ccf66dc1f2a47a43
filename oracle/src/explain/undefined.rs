//! Replays upstream with other results for what GLSL leaves undefined, to see how much those can explain.

use shaderport_ir::code::op::Undefined;
use shaderport_ir::replay::{Arithmetic, Outcomes, Run};

use super::case::{PORT, Replayed, TexelPair, UPSTREAM, is_near};
use super::rounding::Batch;
use super::spread::Spread;
use crate::scene::encode::texels::Texel;

/// The most replays with arbitrary results.
const ARBITRARY: u64 = 40;

/// One texel, with what both sides leave there when undefined results are the usual ones.
pub(super) struct Doubt<'a> {
    /// Among the texels that are explained together.
    pub index: usize,
    pub texel_pair: &'a TexelPair,
    pub replayed: [Replayed; 2],
    /// What upstream does on the way to it.
    pub what: Undefined,
}

impl Batch<'_> {
    /// Shows `settles` what upstream leaves at each texel under one set of outcomes after another, until it
    /// returns true for that texel. Gives the texels for which it did.
    fn search<'d, 'a>(
        &self,
        doubts: &'d [Doubt<'a>],
        only_ports_choices: bool,
        mut settles: impl FnMut(usize, Outcomes, Texel) -> bool,
    ) -> Vec<&'d Doubt<'a>> {
        let plain = [
            (Outcomes::Usual, true),
            (Outcomes::Nearest, false),
            (Outcomes::Nearest, true),
        ];
        let arbitrary = (0..ARBITRARY).map(|seed| {
            let outcomes = Outcomes::Arbitrary {
                seed,
                only_ports_choices,
            };
            (outcomes, seed % 2 == 1)
        });
        let may_vary =
            !only_ports_choices || doubts.iter().any(|doubt| doubt.what.is_ports_choice());
        let mut settled = vec![false; doubts.len()];
        for (outcomes, truncates) in plain.into_iter().chain(arbitrary.filter(|_| may_vary)) {
            if !settled.contains(&false) {
                break;
            }
            let mut run = Run::new(&self.case.inputs[UPSTREAM], Arithmetic::Exact);
            (run.outcomes, run.truncates_modulo) = (outcomes, truncates);
            // An arbitrary bound may keep a loop going, and further ones would cost as much.
            if self.case.finish(&mut run, &self.units[UPSTREAM]).is_err() {
                break;
            }
            for (index, doubt) in doubts.iter().enumerate() {
                let texel = self.case.replayed(UPSTREAM, &run, doubt.texel_pair).texel;
                settled[index] = settled[index] || settles(index, outcomes, texel);
            }
        }
        let all = doubts.iter().zip(settled);
        all.filter_map(|(doubt, is_settled)| is_settled.then_some(doubt))
            .collect()
    }

    /// Of texels on which the replays agree, those at which upstream's result changes with what is undefined.
    pub(super) fn affected<'d, 'a>(&self, doubts: &'d [Doubt<'a>]) -> Vec<&'d Doubt<'a>> {
        self.search(doubts, false, |index, _, texel| {
            let doubt @ Doubt { texel_pair, .. } = &doubts[index];
            let usual = doubt.replayed[UPSTREAM].texel;
            // A barrier has no result that could be changed.
            doubt.what == Undefined::Barrier
                || texel_pair.channels().any(|channel| {
                    let tolerance = self.case.tolerance(UPSTREAM, texel_pair, usual[channel]);
                    !is_near(usual[channel], texel[channel], tolerance)
                })
        })
    }

    /// Of texels on which they disagree, those at which upstream gives the port's result with some outcome
    /// that a port may choose. Where any number may come, a few are tried, and the port's result must lie
    /// among theirs.
    pub(super) fn reconciled<'d, 'a>(&self, doubts: &'d [Doubt<'a>]) -> Vec<&'d Doubt<'a>> {
        // By `truncates_modulo`, since no result lies between those of the two remainders.
        let mut spreads = vec![[[Spread::EMPTY; 4]; 2]; doubts.len()];
        self.search(doubts, true, |index, outcomes, texel| {
            let texel_pair = doubts[index].texel_pair;
            let texels = [texel, doubts[index].replayed[PORT].texel];
            let Outcomes::Arbitrary { seed, .. } = outcomes else {
                return self.case.are_within_tolerance(texel_pair, texels);
            };
            let spreads = &mut spreads[index][seed as usize % 2];
            for (channel, expected, found) in self.case.side_by_side(texel_pair, texels) {
                spreads[channel].add(
                    expected,
                    found,
                    self.case.tolerance(PORT, texel_pair, found),
                );
            }
            texel_pair.channels().all(|channel| spreads[channel].covers)
        })
    }
}
