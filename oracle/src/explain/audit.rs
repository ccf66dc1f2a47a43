//! Replays texels on which the GPUs agree: to find faults below the tolerance, and to test the replay.

use shaderport_ir::code::Modelled;
use shaderport_ir::replay::{Arithmetic, Filtering, Run};

use super::Fidelity;
use super::case::{Case, PORT, Replayed, TexelPair, UPSTREAM, is_near};
use super::rounding::{CLEARLY, IMITATIONS, RETRIES, guide, reproduce, texels};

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
            IMITATIONS,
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
        reproduce(case, side, unit, &[texel_pair], IMITATIONS, &mut reproduced)?;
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
