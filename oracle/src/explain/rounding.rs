//! Tells rounding from faults. A difference is rounding only if both of these are shown:
//!
//! 1. **The two sides compute the same there.** In full precision the replays agree, once values
//!    within a few units in the last place are made equal. No magnifying step can hide a fault here,
//!    since nothing larger is ever made equal.
//! 2. **Each GPU's value is one that its shader may give.** It lies among the results of replays in
//!    which every operation errs by what a GPU is allowed. A wrong replay cannot excuse anything.

use std::collections::HashMap;

use itertools::{Itertools, izip};

use super::case::{Case, PORT, Replayed, TexelPair, UPSTREAM, imitation, is_near, try_both};
use super::spread::Spread;
use super::undefined::Doubt;
use crate::ProofLevel;
use crate::scene::encode::texels::Texel;
use shaderport_ir::code::Modelled;
use shaderport_ir::replay::{Arithmetic, Filtering, Guide, Run, Unit};

/// Retries with slightly moved values, for a value that lies on a threshold.
pub(super) const RETRIES: u64 = 6;
/// The most replays that imitate a GPU, for each side. Most values need two or three.
const IMITATIONS: u64 = 128;
const FEW_IMITATIONS: u64 = 16;
/// From this imitation on, filters have no error. Otherwise a value that needs two rare errors of
/// arithmetic at once would hardly be found.
const FIRST_WITH_STEADY_FILTER: u64 = 96;
/// A value is chaotic if a GPU's errors spread it over this many times the tolerance.
const CHAOTIC: f64 = 16.0;
/// A faint difference is a fault if it is this many times what rounding does to the same value.
pub(super) const CLEARLY: f64 = 8.0;

/// Why a texel differs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Explanation {
    /// A few units in the last place, which a later step magnifies.
    Rounding,
    /// Rounding too, but it takes the port far from the true result and leaves upstream there.
    Imprecise,
    /// Taken for rounding, since a sample of the frame's differences was.
    Sampled,
    /// Something that GLSL leaves undefined, and that upstream does on the way, accounts for it.
    Undefined(String),
    /// The pass is proved, and upstream's result depends on the order of its invocations.
    Race,
    /// The pass is proved and the replays agree, but a GPU does not give what its shader computes.
    Driver,
    /// The replays differ, or the port alone races, or the results differ whatever order the atomics take.
    Fault,
    /// No replay can tell, for this reason.
    Unknown(String),
}

impl Explanation {
    /// Whether the difference counts against the port.
    pub fn is_outlier(&self) -> bool {
        matches!(self, Self::Fault | Self::Unknown(_))
    }
}

/// A texel on which the replays agree, and at which a GPU's value is none that its imitations give.
#[derive(Clone, Copy)]
pub(super) struct Departure {
    pub of_port: bool,
    /// The imitations are so far apart that any few of them may miss a GPU's value.
    pub is_chaotic: bool,
}

/// Finds the cause of a [`Departure`].
pub(super) type OnDeparture<'a> = &'a dyn Fn(&TexelPair, Departure) -> Explanation;

/// Which of the two conditions above are tested.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    Both,
    /// Only that the two sides compute the same.
    Agreement,
}

/// Explains `texel_pairs[first]`, and each other texel in `pending` that the same invocations write.
/// `pending` maps upstream's coordinates to an index, and loses those that are explained.
pub(super) fn explain(
    case: &Case<'_>,
    texel_pairs: &[TexelPair],
    first: usize,
    pending: &mut HashMap<[u32; 3], usize>,
    depth: Depth,
    on_departure: OnDeparture<'_>,
) -> Modelled<Vec<(usize, Explanation)>> {
    pending.remove(&texel_pairs[first].at[UPSTREAM]);
    let units = case.units(&texel_pairs[first])?;
    let exact = [UPSTREAM, PORT].map(|side| case.run(side, &units[side], Arithmetic::Exact));
    let [upstream, port] = exact;
    let exact = [upstream?, port?];
    let mut batch = vec![first];
    if !case.inputs[UPSTREAM].shader().has_device_atomics
        && exact[UPSTREAM].updated.is_empty()
        && !case.is_attachment()
    {
        let writes = |side: usize, index: usize| {
            let cell = case.cell(side, &texel_pairs[index], 0);
            exact[side].written.contains_key(&cell)
        };
        let places = exact[UPSTREAM].written.keys().filter(|it| it.channel == 0);
        let others = places.filter_map(|cell| pending.get(&cell.at).copied());
        let others = others.filter(|&index| writes(UPSTREAM, index) && writes(PORT, index));
        batch.extend(others.sorted().dedup());
        for &index in &batch {
            pending.remove(&texel_pairs[index].at[UPSTREAM]);
        }
    }
    let own: Vec<&TexelPair> = batch.iter().map(|&index| &texel_pairs[index]).collect();
    let explanations = Batch::new(case, &units, &own).explain(&exact, depth, on_departure)?;
    let is_open = explanations[0].is_outlier() || explanations[0] == Explanation::Driver;
    if is_open && case.widen()? {
        return explain(case, texel_pairs, first, pending, depth, on_departure);
    }
    Ok(batch.into_iter().zip(explanations).collect())
}

/// The values of a recorded run, to which the other side's are snapped if they are a few units in the last place away.
pub(super) fn guide(run: &Run<'_>) -> Guide {
    run.graph
        .as_ref()
        .map_or_else(|| Guide::new([]), |graph| graph.guide())
}

pub(super) fn texels(replayed: &[Replayed; 2]) -> [Texel; 2] {
    replayed.map(|replayed| replayed.texel)
}

/// Texels that the same invocations write, so that one replay serves all.
pub(super) struct Batch<'a> {
    pub case: &'a Case<'a>,
    pub units: &'a [Unit; 2],
    texel_pairs: &'a [&'a TexelPair],
}

impl<'a> Batch<'a> {
    pub fn new(case: &'a Case<'a>, units: &'a [Unit; 2], texel_pairs: &'a [&TexelPair]) -> Self {
        Self {
            case,
            units,
            texel_pairs,
        }
    }

    pub fn run<'r>(&'r self, side: usize, arithmetic: Arithmetic<'r>) -> Modelled<Run<'r>> {
        self.case.run(side, &self.units[side], arithmetic)
    }

    /// What two runs leave at each texel.
    fn replayed(&self, runs: [&Run<'_>; 2]) -> Vec<[Replayed; 2]> {
        let both = |it| [UPSTREAM, PORT].map(|side| self.case.replayed(side, runs[side], it));
        self.texel_pairs.iter().copied().map(both).collect()
    }

    fn explain(
        &self,
        exact: &[Run<'_>; 2],
        depth: Depth,
        on_departure: OnDeparture<'_>,
    ) -> Modelled<Vec<Explanation>> {
        let (case, texel_pairs) = (self.case, self.texel_pairs);
        let replayed = self.replayed(exact.each_ref());
        let mut agrees: Vec<bool> = izip!(texel_pairs, &replayed)
            .map(|(texel_pair, replayed)| case.are_within_tolerance(texel_pair, texels(replayed)))
            .collect();
        if case.level == ProofLevel::Real {
            self.find_nearness(&replayed, &mut agrees)?;
        }
        self.find_agreement(&mut agrees)?;
        let doubts = |is_open: &dyn Fn(usize) -> bool| -> Vec<Doubt<'_>> {
            let doubt = |index: usize| {
                let (texel_pair, replayed) = (texel_pairs[index], replayed[index]);
                // What upstream leaves unwritten may be so for a reason that is undefined.
                let steering = exact[UPSTREAM].undefined_steering;
                let what = replayed[UPSTREAM].undefined.max(steering)?;
                Some(Doubt {
                    index,
                    texel_pair,
                    replayed,
                    what,
                })
            };
            let open = (0..texel_pairs.len()).filter(|&index| is_open(index));
            open.filter_map(doubt).collect()
        };
        let unimitated = |&agrees: &bool| match (agrees, depth) {
            (false, _) => Some(Explanation::Fault),
            (true, Depth::Agreement) => Some(Explanation::Sampled),
            (true, Depth::Both) => None,
        };
        let mut known: Vec<Option<Explanation>> = agrees.iter().map(unimitated).collect();
        let excuse = |known: &mut [Option<Explanation>], excused: Vec<&Doubt<'_>>| {
            for Doubt { index, what, .. } in excused {
                let cause = format!("upstream {}", what.describe());
                known[*index] = Some(Explanation::Undefined(cause));
            }
        };
        let disagreeing = doubts(&|index| !agrees[index]);
        excuse(&mut known, self.reconciled(&disagreeing));
        // No imitation finds an undefined result, so only a few are spent before that is looked for.
        if !doubts(&|index| known[index].is_none()).is_empty() {
            self.imitate(FEW_IMITATIONS, &mut known)?;
            let agreeing = doubts(&|index| known[index].is_none());
            excuse(&mut known, self.affected(&agreeing));
        }
        let departures = self.imitate(IMITATIONS, &mut known)?;
        let all = izip!(known, texel_pairs, departures).map(|(known, texel_pair, departure)| {
            known.unwrap_or_else(|| on_departure(texel_pair, departure))
        });
        let all = izip!(all, texel_pairs, &replayed).map(|(own, texel_pair, exact)| match own {
            Explanation::Rounding if self.is_imprecise(texel_pair, exact) => Explanation::Imprecise,
            other => other,
        });
        Ok(all.collect())
    }

    /// Whether only the port's GPU is far from its replay in full precision. The same operations cannot cause that.
    fn is_imprecise(&self, texel_pair: &TexelPair, exact: &[Replayed; 2]) -> bool {
        let is_within = |side: usize, tolerances: f64| {
            texel_pair.channels().all(|channel| {
                let (truth, held) = (exact[side].texel[channel], texel_pair.held[side][channel]);
                is_near(
                    truth,
                    held,
                    tolerances * self.case.tolerance(side, texel_pair, truth),
                )
            })
        };
        self.case.level != ProofLevel::Exact
            && is_within(UPSTREAM, 1.0)
            && !is_within(PORT, CHAOTIC)
    }

    /// Explains as rounding each texel that has no explanation yet, if imitations give both GPUs' values.
    /// Gives how they depart at the others.
    fn imitate(&self, count: u64, known: &mut [Option<Explanation>]) -> Modelled<Vec<Departure>> {
        let mut reproduced = [(); 2].map(|()| Vec::from_iter(known.iter().map(Option::is_some)));
        let spreads = try_both(|side| self.reproduce(side, count, &mut reproduced[side]))?;
        let departure = |(index, texel_pair): (usize, &&TexelPair)| {
            if reproduced.iter().all(|side| side[index]) {
                known[index].get_or_insert(Explanation::Rounding);
            }
            let is_chaotic = |side: usize| {
                texel_pair.channels().all(|channel| {
                    let Spread { low, high, covers } = spreads[side][index][channel];
                    covers || high - low > CHAOTIC * self.case.tolerance(side, texel_pair, high)
                })
            };
            Departure {
                of_port: !reproduced[PORT][index],
                is_chaotic: is_chaotic(UPSTREAM) && is_chaotic(PORT),
            }
        };
        Ok(self.texel_pairs.iter().enumerate().map(departure).collect())
    }

    /// Marks the texels on which the `exact` replays are no further apart than rounding moves them. That is
    /// all that two sides have in common which are equal only in real arithmetic.
    fn find_nearness(&self, exact: &[[Replayed; 2]], agrees: &mut [bool]) -> Modelled<()> {
        for seed in 0..2 * RETRIES {
            if !agrees.contains(&false) {
                break;
            }
            let runs = try_both(|side| self.run(side, Arithmetic::Wobbling(seed)))?;
            let wobbled = self.replayed(runs.each_ref());
            for (index, texel_pair) in self.texel_pairs.iter().enumerate() {
                let channels = |of| self.case.side_by_side(texel_pair, texels(of));
                let mut channels = channels(&exact[index]).zip(channels(&wobbled[index]));
                agrees[index] |= channels.all(|((_, expected, found), (_, theirs, ours))| {
                    let moved = (theirs - expected).abs() + (ours - found).abs();
                    let moved = if moved.is_finite() { moved } else { 0.0 };
                    let tolerance = self.case.tolerance(PORT, texel_pair, expected);
                    is_near(expected, found, tolerance + CLEARLY * moved)
                });
            }
        }
        Ok(())
    }

    /// Marks the texels on which the port agrees with upstream when upstream's values guide it.
    fn find_agreement(&self, agrees: &mut [bool]) -> Modelled<()> {
        let case = self.case;
        for attempt in 0..=RETRIES {
            if !agrees.contains(&false) {
                break;
            }
            let arithmetic = match attempt {
                0 => Arithmetic::Exact,
                _ => Arithmetic::Wobbling(attempt),
            };
            let upstream = case.record(UPSTREAM, &self.units[UPSTREAM], arithmetic)?;
            let guide = guide(&upstream);
            let port = self.run(PORT, Arithmetic::Guided(&guide))?;
            let replayed = self.replayed([&upstream, &port]);
            for (texel_pair, found, agrees) in izip!(self.texel_pairs, &replayed, &mut *agrees) {
                // Where results are as good as random, a coarse format would let a retry agree by luck.
                *agrees |= match attempt {
                    0 => case.are_within_tolerance(texel_pair, texels(found)),
                    _ => case.differing(texel_pair, texels(found)).is_empty(),
                };
            }
        }
        Ok(())
    }

    /// Whether each of a side's values on the GPU lies among those of its imitations.
    pub fn is_reproduced(&self, side: usize) -> Modelled<bool> {
        let mut reproduced = vec![false; self.texel_pairs.len()];
        self.reproduce(side, IMITATIONS, &mut reproduced)?;
        Ok(!reproduced.contains(&false))
    }

    /// Marks the texels at which the GPU's value lies among those of `count` imitations.
    fn reproduce(&self, side: usize, count: u64, marks: &mut [bool]) -> Modelled<Vec<[Spread; 4]>> {
        let mut spreads = vec![[Spread::EMPTY; 4]; self.texel_pairs.len()];
        for number in 0..count {
            if !marks.contains(&false) {
                break;
            }
            // Errors add up where a compiler reorders, so later tries allow some more.
            let scale = match number {
                0 | 1 => 0.0,
                2..16 => 1.0,
                _ => [0.05, 1.0, 2.0, 4.0][number as usize % 4],
            };
            let filter = match number {
                FIRST_WITH_STEADY_FILTER.. => Filtering::Nearest,
                _ if number % 3 == 0 => Filtering::Inexact,
                _ => Filtering::InexactInSteps,
            };
            let run = self.run(side, imitation(number, scale, filter))?;
            for (texel_pair, spreads, mark) in izip!(self.texel_pairs, &mut spreads, &mut *marks) {
                let texel = self.case.replayed(side, &run, texel_pair).texel;
                for channel in texel_pair.channels() {
                    let held = texel_pair.held[side][channel];
                    let tolerance = self.case.tolerance(side, texel_pair, held);
                    spreads[channel].add(texel[channel], held, tolerance);
                }
                *mark |= texel_pair.channels().all(|channel| spreads[channel].covers);
            }
        }
        Ok(spreads)
    }
}
