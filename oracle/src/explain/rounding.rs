//! Tells rounding from faults. A difference is rounding only if both of these are shown:
//!
//! 1. **The two sides compute the same there.** In full precision the replays agree, once values
//!    within a few units in the last place are made equal. No magnifying step can hide a fault here,
//!    since nothing larger is ever made equal.
//! 2. **Each GPU's value is one that its shader may give.** It lies among the results of replays in
//!    which every operation errs by what a GPU is allowed. A wrong replay cannot excuse anything.

use std::collections::HashMap;

use super::case::{Case, PORT, Replayed, TexelPair, UPSTREAM, is_near};
use super::spread::Spread;
use super::undefined::{self, Doubt};
use crate::scene::encode::texels::Texel;
use shaderport_ir::code::Modelled;
use shaderport_ir::replay::{Arithmetic, Filtering, Run, Unit};

/// Retries with slightly moved values, for a value that lies on a threshold.
pub(super) const RETRIES: u64 = 6;
/// The most replays that imitate a GPU, for each side. Most values need two or three.
pub(super) const IMITATIONS: u64 = 128;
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
            exact[side]
                .written
                .contains_key(&case.cell(side, &texel_pairs[index], 0))
        };
        let places = exact[UPSTREAM]
            .written
            .keys()
            .filter(|cell| cell.channel == 0);
        batch.extend(
            places
                .filter_map(|cell| pending.get(&cell.at))
                .filter(|&&index| writes(UPSTREAM, index) && writes(PORT, index)),
        );
        batch[1..].sort_unstable();
        batch.dedup();
        for &index in &batch {
            pending.remove(&texel_pairs[index].at[UPSTREAM]);
        }
    }
    let own: Vec<&TexelPair> = batch.iter().map(|&index| &texel_pairs[index]).collect();
    let explanations = explain_together(case, &units, &exact, &own, depth, on_departure)?;
    let is_open = explanations[0].is_outlier() || explanations[0] == Explanation::Driver;
    if is_open && case.widen()? {
        return explain(case, texel_pairs, first, pending, depth, on_departure);
    }
    Ok(batch.into_iter().zip(explanations).collect())
}

fn explain_together(
    case: &Case<'_>,
    units: &[Unit; 2],
    exact: &[Run<'_>; 2],
    texel_pairs: &[&TexelPair],
    depth: Depth,
    on_departure: OnDeparture<'_>,
) -> Modelled<Vec<Explanation>> {
    let replayed: Vec<[Replayed; 2]> = texel_pairs
        .iter()
        .map(|texel_pair| both(case, exact.each_ref(), texel_pair))
        .collect();
    let mut agrees: Vec<bool> = texel_pairs
        .iter()
        .zip(&replayed)
        .map(|(texel_pair, replayed)| case.are_within_tolerance(texel_pair, texels(replayed)))
        .collect();
    if case.is_regrouped {
        find_nearness(case, units, texel_pairs, &replayed, &mut agrees)?;
    }
    find_agreement(case, units, texel_pairs, &mut agrees)?;
    let doubts = |is_open: &dyn Fn(usize) -> bool| -> Vec<Doubt<'_>> {
        let doubt = |index: usize| {
            let (texel_pair, replayed) = (texel_pairs[index], replayed[index]);
            // What upstream leaves unwritten may be so for a reason that is undefined.
            let what = replayed[UPSTREAM]
                .undefined
                .max(exact[UPSTREAM].undefined_steering)?;
            Some(Doubt {
                index,
                texel_pair,
                replayed,
                what,
            })
        };
        (0..texel_pairs.len())
            .filter(|&index| is_open(index))
            .filter_map(doubt)
            .collect()
    };
    let unimitated = |&agrees: &bool| match (agrees, depth) {
        (false, _) => Some(Explanation::Fault),
        (true, Depth::Agreement) => Some(Explanation::Sampled),
        (true, Depth::Both) => None,
    };
    let mut known: Vec<Option<Explanation>> = agrees.iter().map(unimitated).collect();
    let excuse = |known: &mut [Option<Explanation>], excused: Vec<&Doubt<'_>>| {
        for Doubt { index, what, .. } in excused {
            known[*index] = Some(Explanation::Undefined(format!(
                "upstream {}",
                what.describe()
            )));
        }
    };
    let disagreeing = doubts(&|index| !agrees[index]);
    excuse(
        &mut known,
        undefined::reconciled(case, &units[UPSTREAM], &disagreeing),
    );
    // No imitation finds an undefined result, so only a few are spent before that is looked for.
    if !doubts(&|index| known[index].is_none()).is_empty() {
        imitate(case, units, texel_pairs, FEW_IMITATIONS, &mut known)?;
        let agreeing = doubts(&|index| known[index].is_none());
        excuse(
            &mut known,
            undefined::affected(case, &units[UPSTREAM], &agreeing),
        );
    }
    let departures = imitate(case, units, texel_pairs, IMITATIONS, &mut known)?;
    let all = known.into_iter().zip(texel_pairs).zip(departures);
    let explanation = |((known, texel_pair), departure): ((Option<_>, &&TexelPair), _)| {
        known.unwrap_or_else(|| on_departure(texel_pair, departure))
    };
    Ok(all.map(explanation).collect())
}

/// Explains as rounding each texel that has no explanation yet, if imitations give both GPUs' values.
/// Gives how they depart at the others.
fn imitate(
    case: &Case<'_>,
    units: &[Unit; 2],
    texel_pairs: &[&TexelPair],
    imitations: u64,
    known: &mut [Option<Explanation>],
) -> Modelled<Vec<Departure>> {
    let mut reproduced = [(); 2].map(|()| Vec::from_iter(known.iter().map(Option::is_some)));
    let mut spreads = Vec::new();
    for side in [UPSTREAM, PORT] {
        spreads.push(reproduce(
            case,
            side,
            &units[side],
            texel_pairs,
            imitations,
            &mut reproduced[side],
        )?);
    }
    let departure = |(index, texel_pair): (usize, &&TexelPair)| {
        if reproduced.iter().all(|side| side[index]) {
            known[index].get_or_insert(Explanation::Rounding);
        }
        let is_chaotic = |side: usize| {
            texel_pair.channels().all(|channel| {
                let Spread { low, high, covers } = spreads[side][index][channel];
                covers || high - low > CHAOTIC * case.tolerance(side, texel_pair, high)
            })
        };
        Departure {
            of_port: !reproduced[PORT][index],
            is_chaotic: is_chaotic(UPSTREAM) && is_chaotic(PORT),
        }
    };
    Ok(texel_pairs.iter().enumerate().map(departure).collect())
}

/// Marks the texels on which the `exact` replays are no further apart than rounding moves them. That is
/// all that two sides have in common which are equal only in real arithmetic.
fn find_nearness(
    case: &Case<'_>,
    units: &[Unit; 2],
    texel_pairs: &[&TexelPair],
    exact: &[[Replayed; 2]],
    agrees: &mut [bool],
) -> Modelled<()> {
    for seed in 0..2 * RETRIES {
        if !agrees.contains(&false) {
            break;
        }
        let wobbling = |side: usize| case.run(side, &units[side], Arithmetic::Wobbling(seed));
        let runs = [wobbling(UPSTREAM)?, wobbling(PORT)?];
        for ((texel_pair, exact), agrees) in texel_pairs.iter().zip(exact).zip(agrees.iter_mut()) {
            let wobbled =
                case.side_by_side(texel_pair, texels(&both(case, runs.each_ref(), texel_pair)));
            let mut channels = case.side_by_side(texel_pair, texels(exact)).zip(wobbled);
            *agrees |= channels.all(|((_, expected, found), (_, theirs, ours))| {
                let moved = (theirs - expected).abs() + (ours - found).abs();
                let moved = if moved.is_finite() { moved } else { 0.0 };
                is_near(
                    expected,
                    found,
                    case.tolerance(PORT, texel_pair, expected) + CLEARLY * moved,
                )
            });
        }
    }
    Ok(())
}

fn both(case: &Case<'_>, runs: [&Run<'_>; 2], texel_pair: &TexelPair) -> [Replayed; 2] {
    [UPSTREAM, PORT].map(|side| case.replayed(side, runs[side], texel_pair))
}

/// The values of a recorded run, to which the other side's are snapped if they are a few units in the last place away.
pub(super) fn guide(run: &Run<'_>) -> Vec<f64> {
    run.graph.as_ref().map_or(Vec::new(), |graph| graph.guide())
}

pub(super) fn texels(replayed: &[Replayed; 2]) -> [Texel; 2] {
    replayed.map(|replayed| replayed.texel)
}

/// Marks the texels on which the port agrees with upstream when upstream's values guide it.
fn find_agreement(
    case: &Case<'_>,
    units: &[Unit; 2],
    texel_pairs: &[&TexelPair],
    agrees: &mut [bool],
) -> Modelled<()> {
    for attempt in 0..=RETRIES {
        if !agrees.contains(&false) {
            break;
        }
        let arithmetic = if attempt == 0 {
            Arithmetic::Exact
        } else {
            Arithmetic::Wobbling(attempt)
        };
        let upstream = case.record(UPSTREAM, &units[UPSTREAM], arithmetic)?;
        let guide = guide(&upstream);
        let port = case.run(PORT, &units[PORT], Arithmetic::Guided(&guide))?;
        for (texel_pair, agrees) in texel_pairs.iter().zip(agrees.iter_mut()) {
            let found = texels(&both(case, [&upstream, &port], texel_pair));
            // Where results are as good as random, a coarse format would let a retry agree by luck.
            *agrees |= match attempt {
                0 => case.are_within_tolerance(texel_pair, found),
                _ => case.differing(texel_pair, found).is_empty(),
            };
        }
    }
    Ok(())
}

/// Marks the texels at which the GPU's value lies among those of its imitations.
pub(super) fn reproduce(
    case: &Case<'_>,
    side: usize,
    unit: &Unit,
    texel_pairs: &[&TexelPair],
    imitations: u64,
    reproduced: &mut [bool],
) -> Modelled<Vec<[Spread; 4]>> {
    let mut spreads = vec![[Spread::EMPTY; 4]; texel_pairs.len()];
    for seed in 0..imitations {
        if !reproduced.contains(&false) {
            break;
        }
        // Errors add up where a compiler reorders, so later tries allow some more.
        let scale = match seed {
            0 | 1 => 0.0,
            2..16 => 1.0,
            _ => [0.05, 1.0, 2.0, 4.0][seed as usize % 4],
        };
        let filter = match seed {
            FIRST_WITH_STEADY_FILTER.. => Filtering::Nearest,
            _ if seed % 3 == 0 => Filtering::Inexact,
            _ => Filtering::InexactInSteps,
        };
        let run = case.run(
            side,
            unit,
            Arithmetic::Gpu {
                seed: seed << 32,
                scale,
                filter,
            },
        )?;
        for ((texel_pair, spreads), reproduced) in texel_pairs
            .iter()
            .zip(&mut spreads)
            .zip(reproduced.iter_mut())
        {
            let texel = case.replayed(side, &run, texel_pair).texel;
            for channel in texel_pair.channels() {
                let held = texel_pair.held[side][channel];
                spreads[channel].add(texel[channel], held, case.tolerance(side, texel_pair, held));
            }
            *reproduced |= texel_pair.channels().all(|channel| spreads[channel].covers);
        }
    }
    Ok(spreads)
}
