//! Tells rounding from faults. A difference is rounding only if both of these are shown:
//!
//! 1. **The two sides compute the same there.** In full precision the replays agree, once values
//!    within a few units in the last place are made equal. No magnifying step can hide a fault here,
//!    since nothing larger is ever made equal.
//! 2. **Each GPU's value is one that its shader may give.** It lies among the results of replays in
//!    which every operation errs by what a GPU is allowed. A wrong replay cannot excuse anything.

use std::collections::HashMap;

use super::Fidelity;
use super::case::{Case, PORT, Replayed, TexelPair, UPSTREAM, is_near};
use crate::scene::encode::texels::Texel;
use shaderport_ir::code::Modelled;
use shaderport_ir::replay::{Arithmetic, Filtering, Run, Unit};

/// Retries with slightly moved values, for a value that lies on a threshold.
const RETRIES: u64 = 6;
/// The most replays that imitate a GPU, for each side. Most values need two or three.
const IMITATIONS: u64 = 128;
/// From this imitation on, filters have no error. Otherwise a value that needs two rare errors of
/// arithmetic at once would hardly be found.
const FIRST_WITH_STEADY_FILTER: u64 = 96;
/// A few imitations miss the extremes, so their range grows at each end by this multiple of its width.
const WIDENING: f64 = 1.0;
/// A faint difference is a fault if it is this many times what rounding does to the same value.
const CLEARLY: f64 = 8.0;

/// Why a texel differs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Explanation {
    /// A few units in the last place, which a later step magnifies.
    Rounding,
    /// Taken for rounding, since a sample of the frame's differences was.
    Sampled,
    /// Upstream does what GLSL leaves undefined on the way to it.
    Undefined(String),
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
) -> Modelled<Vec<(usize, Explanation)>> {
    pending.remove(&texel_pairs[first].at[UPSTREAM]);
    let units = case.units(&texel_pairs[first])?;
    let exact = [UPSTREAM, PORT].map(|side| case.run(side, &units[side], Arithmetic::Exact));
    let [upstream, port] = exact;
    let exact = [upstream?, port?];
    let mut batch = vec![first];
    if !case.inputs[UPSTREAM].shader().has_device_atomics
        && matches!(units[UPSTREAM], Unit::Jobs(_))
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
    let explanations = explain_together(case, &units, &exact, &own, depth)?;
    if explanations[0].is_outlier() && case.widen()? {
        return explain(case, texel_pairs, first, pending, depth);
    }
    Ok(batch.into_iter().zip(explanations).collect())
}

fn explain_together(
    case: &Case<'_>,
    units: &[Unit; 2],
    exact: &[Run<'_>; 2],
    texel_pairs: &[&TexelPair],
    depth: Depth,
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
    find_agreement(case, units, texel_pairs, &mut agrees)?;
    // A texel that needs no imitation counts as reproduced, so that no replay is spent on it.
    let is_moot = |index: usize| !agrees[index] || depth == Depth::Agreement;
    let mut reproduced =
        [UPSTREAM, PORT].map(|_| (0..texel_pairs.len()).map(is_moot).collect::<Vec<_>>());
    for side in [UPSTREAM, PORT] {
        reproduce(case, side, &units[side], texel_pairs, &mut reproduced[side])?;
    }
    let explanation = |index: usize| {
        let undefined = replayed[index][UPSTREAM]
            .undefined
            .filter(|what| agrees[index] || what.is_ports_choice());
        match undefined {
            _ if agrees[index] && depth == Depth::Agreement => Explanation::Sampled,
            _ if agrees[index] && reproduced.iter().all(|side| side[index]) => {
                Explanation::Rounding
            }
            Some(what) => Explanation::Undefined(format!("upstream {}", what.describe())),
            None => Explanation::Fault,
        }
    };
    Ok((0..texel_pairs.len()).map(explanation).collect())
}

fn both(case: &Case<'_>, runs: [&Run<'_>; 2], texel_pair: &TexelPair) -> [Replayed; 2] {
    [UPSTREAM, PORT].map(|side| case.replayed(side, runs[side], texel_pair))
}

/// The values of a recorded run, to which the other side's are snapped if they are a few units in the last place away.
fn guide(run: &Run<'_>) -> Vec<f64> {
    run.graph.as_ref().map_or(Vec::new(), |graph| graph.guide())
}

fn texels(replayed: &[Replayed; 2]) -> [Texel; 2] {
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

/// The results that imitations of a GPU have given for one channel.
#[derive(Clone, Copy)]
struct Spread {
    low: f64,
    high: f64,
    covers_gpu_value: bool,
}

/// Marks the texels at which the GPU's value lies among those of its imitations.
fn reproduce(
    case: &Case<'_>,
    side: usize,
    unit: &Unit,
    texel_pairs: &[&TexelPair],
    reproduced: &mut [bool],
) -> Modelled<()> {
    let nothing = Spread {
        low: f64::INFINITY,
        high: f64::NEG_INFINITY,
        covers_gpu_value: false,
    };
    let mut spreads = vec![[nothing; 4]; texel_pairs.len()];
    for seed in 0..IMITATIONS {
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
                let (spread, held, number) = (
                    &mut spreads[channel],
                    texel_pair.held[side][channel],
                    texel[channel],
                );
                if number.is_finite() {
                    (spread.low, spread.high) = (spread.low.min(number), spread.high.max(number));
                }
                let tolerance = case.tolerance(side, texel_pair, held);
                let margin = WIDENING * (spread.high - spread.low) + tolerance;
                spread.covers_gpu_value |= is_near(number, held, tolerance)
                    || (held.is_finite()
                        && (spread.low - margin..=spread.high + margin).contains(&held));
            }
            *reproduced |= texel_pair
                .channels()
                .all(|channel| spreads[channel].covers_gpu_value);
        }
    }
    Ok(())
}

/// Whether the two sides compute different things at a texel on which their GPUs agree.
pub(super) fn hides_fault(case: &Case<'_>, texel_pair: &TexelPair) -> Modelled<bool> {
    let units = case.units(texel_pair)?;
    let beside = |upstream: &Run<'_>, arithmetic: Arithmetic<'_>| -> Modelled<[Replayed; 2]> {
        let port = match case.is_rounded() {
            true => case.record(PORT, &units[PORT], arithmetic)?,
            false => case.run(PORT, &units[PORT], arithmetic)?,
        };
        let theirs = case.replayed(UPSTREAM, upstream, texel_pair);
        Ok([theirs, case.unrounded(&port, texel_pair, theirs.texel)])
    };
    let pair = |arithmetic| {
        beside(
            &case.run(UPSTREAM, &units[UPSTREAM], arithmetic)?,
            arithmetic,
        )
    };
    let exact = pair(Arithmetic::Exact)?;
    let mut differing = case.faintly_differing(texel_pair, texels(&exact));
    if differing.is_empty() || exact.iter().any(|replayed| replayed.undefined.is_some()) {
        return Ok(false);
    }
    let exact: Vec<_> = case.side_by_side(texel_pair, texels(&exact)).collect();
    for seed in 0..2 * RETRIES {
        let wobbled = case.side_by_side(texel_pair, texels(&pair(Arithmetic::Wobbling(seed))?));
        for ((channel, expected, found), (_, exact_expected, exact_found)) in wobbled.zip(&exact) {
            let moved = (expected - exact_expected).abs() + (found - exact_found).abs();
            let is_clear = (exact_expected - exact_found).abs() > CLEARLY * moved;
            differing.retain(|&other| other != channel || is_clear);
        }
    }
    if differing.is_empty() {
        return Ok(false);
    }
    let upstream = case.record(UPSTREAM, &units[UPSTREAM], Arithmetic::Exact)?;
    let guide = guide(&upstream);
    let guided = beside(&upstream, Arithmetic::Guided(&guide))?;
    let guided = case.faintly_differing(texel_pair, texels(&guided));
    let mut reproduced = [[false]; 2];
    for side in [UPSTREAM, PORT] {
        reproduce(
            case,
            side,
            &units[side],
            &[texel_pair],
            &mut reproduced[side],
        )?;
    }
    Ok(differing.iter().any(|channel| guided.contains(channel)) && reproduced == [[true]; 2])
}

pub(super) fn test_fidelity(
    case: &Case<'_>,
    texel_pair: &TexelPair,
    fidelity: &mut Fidelity,
) -> Modelled<()> {
    for (side, unit) in case.units(texel_pair)?.iter().enumerate() {
        let plain = case.replayed(
            side,
            &case.run(
                side,
                unit,
                Arithmetic::Gpu {
                    seed: 0,
                    scale: 0.0,
                    filter: Filtering::Inexact,
                },
            )?,
            texel_pair,
        );
        if plain.undefined.is_some() {
            continue;
        }
        let held = texel_pair.held[side];
        let mut reproduced = [false];
        reproduce(case, side, unit, &[texel_pair], &mut reproduced)?;
        let is_held = |channel: usize| {
            is_near(
                plain.texel[channel],
                held[channel],
                case.tolerance(side, texel_pair, held[channel]),
            )
        };
        fidelity.places += 1;
        fidelity.reproduced += u64::from(reproduced[0]);
        fidelity.at_once += u64::from(texel_pair.channels().all(is_held));
        if !reproduced[0] {
            let (name, at, replayed) = (
                ["upstream", "the port"][side],
                texel_pair.at[side],
                plain.texel,
            );
            fidelity.misses.push(format!(
                "{name} has {held:?} at {at:?}, and its replay {replayed:?}"
            ));
        }
    }
    Ok(())
}
