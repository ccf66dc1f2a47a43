//! What a change to a port does, from replays of the port before and after it.

use std::collections::HashSet;

use super::case::{Case, TexelPair, is_near};
use super::locate::Line;
use crate::SourceLine;
use crate::scene::noise::scramble;
use shaderport_ir::code::Modelled;
use shaderport_ir::replay::Arithmetic;
use shaderport_ir::replay::graph::{Graph, NodeId, What};

const BEFORE: usize = 0;
const AFTER: usize = 1;
/// A run that takes this many times the steps that it took before has found a loop that hardly ends.
const ENDLESS: u64 = 200;

/// How many places of each frame are replayed, if the steps last. The first two are corners.
const PLACES: u64 = 16;
const STEPS: u64 = 1_000_000;

/// The largest effect that a mutation had in the replays. The variants are in order of size.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Why it could not be replayed.
    Unknown(String),
    /// No operand or result changed.
    SameValues,
    /// Some values changed, but no output depends on them.
    Unused,
    /// A value changed, and this is the last line that absorbs the change, as a `max` may.
    LostAt(SourceLine),
    /// An output changed by this share of its value, up to 1.
    Result(f64),
    /// A loop no longer ends.
    Endless,
}

impl Effect {
    /// The greater of the two, or this one.
    pub fn or_greater(self, other: Self) -> Self {
        let rank = |effect: &Self| match *effect {
            Self::Unknown(_) => 0.0,
            Self::SameValues => 1.0,
            Self::Unused => 2.0,
            Self::LostAt(_) => 3.0,
            Self::Result(share) => 4.0 + share,
            Self::Endless => 6.0,
        };
        if rank(&other) > rank(&self) {
            other
        } else {
            self
        }
    }
}

pub(super) fn places([width, height]: [u32; 2], seed: u64) -> impl Iterator<Item = [u32; 2]> {
    (0..PLACES).map(
        move |index| match (index, scramble(scramble(seed).wrapping_add(index))) {
            (0, _) => [0, 0],
            (1, _) => [width - 1, height - 1],
            (_, bits) => [bits as u32 % width, (bits >> 32) as u32 % height],
        },
    )
}

/// The case's first side is the port as it was. `name` finds a line of the changed one.
pub(super) fn greatest(
    case: &Case<'_>,
    texel_pairs: &[TexelPair],
    name: impl Fn(Line) -> SourceLine,
) -> Modelled<Effect> {
    let mut affordable = texel_pairs.iter().take_while(|_| case.steps.get() < STEPS);
    affordable.try_fold(Effect::SameValues, |greatest, texel_pair| {
        Ok(greatest.or_greater(at(case, texel_pair, &name)?))
    })
}

fn at(
    case: &Case<'_>,
    texel_pair: &TexelPair,
    name: &impl Fn(Line) -> SourceLine,
) -> Modelled<Effect> {
    let units = case.units(texel_pair)?;
    let before = case.record(BEFORE, &units[BEFORE], Arithmetic::Exact)?;
    let after = match case.run(AFTER, &units[AFTER], Arithmetic::Exact) {
        Ok(run) if run.steps > ENDLESS * before.steps => return Ok(Effect::Endless),
        Err(cause) if cause == shaderport_ir::replay::TOO_LONG => return Ok(Effect::Endless),
        _ => case.record(AFTER, &units[AFTER], Arithmetic::Exact)?,
    };
    let (old, new) = (
        case.replayed(BEFORE, &before, texel_pair).texel,
        case.replayed(AFTER, &after, texel_pair).texel,
    );
    let moved = texel_pair
        .channels()
        .filter(|&channel| !is_near(old[channel], new[channel], 1e-9 * old[channel].abs()));
    let share = moved.map(|channel| {
        ((new[channel] - old[channel]) / old[channel])
            .abs()
            .min(1.0)
    });
    if let Some(share) = share.max_by(f64::total_cmp) {
        return Ok(Effect::Result(share));
    }
    Ok(before
        .graph
        .zip(after.graph)
        .map_or(Effect::SameValues, |(before, after)| {
            within(&before, &after, name)
        }))
}

fn within(before: &Graph, after: &Graph, name: &impl Fn(Line) -> SourceLine) -> Effect {
    let key = |graph: &Graph, id: NodeId| {
        (
            graph[id].step.stage,
            graph[id].site,
            graph[id].number.to_bits(),
        )
    };
    let ids = |graph: &Graph| 1..graph.nodes.len() as NodeId;
    // Runs with equally many values can be compared position by position.
    let is_parallel = before.nodes.len() == after.nodes.len();
    let known: HashSet<_> = ids(before).map(|id| key(before, id)).collect();
    let is_changed = |id: NodeId| match is_parallel {
        true => before[id].number != after[id].number && key(before, id) != key(after, id),
        false => id != 0 && !known.contains(&key(after, id)),
    };
    let takes_changed = |&id: &NodeId| after.args(id).iter().any(|&arg| is_changed(arg));
    let absorbs = |id: &NodeId| takes_changed(id) && !is_changed(*id) && after[*id].site.line > 0;
    let is_made = |id: NodeId| is_changed(id) && !matches!(after[id].what, What::Constant(_));
    match ids(after).rev().find(absorbs) {
        Some(id) => Effect::LostAt(name(Line {
            stage: after[id].step.stage.into(),
            site: after[id].site,
        })),
        None if ids(after).any(is_made) => Effect::Unused,
        None => Effect::SameValues,
    }
}
