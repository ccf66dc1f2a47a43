//! What a change to a port does, from replays of the port before and after it.

use std::collections::HashSet;

use super::case::{Case, TexelPair, is_near};
use super::locate::Line;
use crate::SourceLine;
use shaderport_ir::code::Modelled;
use shaderport_ir::replay::Arithmetic;
use shaderport_ir::replay::graph::{Graph, NodeId};

const BEFORE: usize = 0;
const AFTER: usize = 1;
/// A run that takes this many times the steps that it took before has found a loop that hardly ends.
const ENDLESS: u64 = 200;

/// For the places of one frame.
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

/// The case's first side is the port as it was. `name` finds a line of the changed one.
pub(super) fn greatest(
    case: &Case<'_>,
    texel_pairs: &[TexelPair],
    name: impl Fn(Line) -> SourceLine,
) -> Modelled<Effect> {
    let mut affordable = case.within(STEPS, texel_pairs);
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
    let old = case.replayed(BEFORE, &before, texel_pair).texel;
    let new = case.replayed(AFTER, &after, texel_pair).texel;
    let moved = texel_pair
        .channels()
        .filter(|&channel| !is_near(old[channel], new[channel], 1e-9 * old[channel].abs()));
    let share = moved.map(|channel| ((new[channel] - old[channel]) / old[channel]).abs());
    let share = share.map(|share| share.min(1.0));
    if let Some(share) = share.max_by(f64::total_cmp) {
        return Ok(Effect::Result(share));
    }
    let graphs = before.graph.zip(after.graph);
    Ok(graphs.map_or(Effect::SameValues, |(old, new)| within(&old, &new, name)))
}

fn within(before: &Graph, after: &Graph, name: &impl Fn(Line) -> SourceLine) -> Effect {
    let key = |graph: &Graph, id: NodeId| (Line::of(&graph[id]), graph[id].number.to_bits());
    // Runs with equally many values can be compared position by position.
    let is_parallel = before.nodes.len() == after.nodes.len();
    let known: HashSet<_> = before.ids().map(|id| key(before, id)).collect();
    let is_changed = |id: NodeId| match is_parallel {
        true => before[id].number != after[id].number && key(before, id) != key(after, id),
        false => id != 0 && !known.contains(&key(after, id)),
    };
    let takes_changed = |&id: &NodeId| after.args(id).iter().any(|&arg| is_changed(arg));
    let absorbs = |id: &NodeId| takes_changed(id) && !is_changed(*id) && after[*id].site.line > 0;
    let is_made = |id: NodeId| is_changed(id) && !after[id].is_constant();
    match after.ids().rev().find(absorbs) {
        Some(id) => Effect::LostAt(name(Line::of(&after[id]))),
        None if after.ids().any(is_made) => Effect::Unused,
        None => Effect::SameValues,
    }
}
