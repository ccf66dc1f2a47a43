//! Replays texels on which the GPUs agree: to find faults below the tolerance, and to test the replay.

use shaderport_ir::code::Modelled;
use shaderport_ir::replay::{Arithmetic, Run};

use super::Fidelity;
use super::case::{Case, PORT, Replayed, TexelPair, UPSTREAM, is_near, try_both};
use super::rounding::{Batch, CLEARLY, RETRIES, guide, texels};

/// Whether the two sides compute different things at a texel on which their GPUs agree.
pub(super) fn hides_fault(case: &Case<'_>, texel_pair: &TexelPair) -> Modelled<bool> {
    let (units, only) = (case.units(texel_pair)?, [texel_pair]);
    let batch = Batch::new(case, &units, &only);
    let beside = |upstream: &Run<'_>, arithmetic: Arithmetic<'_>| -> Modelled<[Replayed; 2]> {
        let port = match case.is_rounded() {
            true => case.record(PORT, &units[PORT], arithmetic)?,
            false => batch.run(PORT, arithmetic)?,
        };
        let theirs = case.replayed(UPSTREAM, upstream, texel_pair);
        Ok([theirs, case.unrounded(&port, texel_pair, theirs.texel)])
    };
    let pair = |arithmetic| beside(&batch.run(UPSTREAM, arithmetic)?, arithmetic);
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
    let reproduced = try_both(|side| batch.is_reproduced(side))?;
    Ok(differing.iter().any(|channel| guided.contains(channel)) && reproduced == [true; 2])
}

pub(super) fn test_fidelity(
    case: &Case<'_>,
    texel_pair: &TexelPair,
    fidelity: &mut Fidelity,
) -> Modelled<()> {
    let (units, only) = (case.units(texel_pair)?, [texel_pair]);
    let batch = Batch::new(case, &units, &only);
    for (side, name) in [(UPSTREAM, "upstream"), (PORT, "the port")] {
        let run = batch.run(side, Arithmetic::ROUNDED)?;
        let plain = case.replayed(side, &run, texel_pair);
        if plain.undefined.is_some() {
            continue;
        }
        let (held, at, replayed) = (texel_pair.held[side], texel_pair.at[side], plain.texel);
        let is_reproduced = batch.is_reproduced(side)?;
        let is_held = |channel: usize| {
            let tolerance = case.tolerance(side, texel_pair, held[channel]);
            is_near(replayed[channel], held[channel], tolerance)
        };
        fidelity.places += 1;
        fidelity.reproduced += u64::from(is_reproduced);
        fidelity.at_once += u64::from(texel_pair.channels().all(is_held));
        if !is_reproduced {
            let miss = format!("{name} has {held:?} at {at:?}, and its replay {replayed:?}");
            fidelity.misses.push(miss);
        }
    }
    Ok(())
}
