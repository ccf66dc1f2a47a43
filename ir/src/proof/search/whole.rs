//! Tells whether a difference between two invocations is one between their dispatches.
//!
//! A port may share the work out in another way, so that what upstream's invocation writes is
//! written by another of the port's. Then the two invocations differ, and the results do not.

use super::judge::{Mismatch, Trial};
use crate::analysis::order::{Dependence, dependences};
use crate::proof::problem::{Bound, PORT, Problem, UPSTREAM};

use crate::replay::inputs::{Cell, Contents};
use crate::replay::{Arithmetic, Grid, Run, Unit};

/// For each side of a whole dispatch.
const STEPS: u64 = 20_000_000;
/// In words. A list that is written this near its end may have run over.
const LONGEST_RECORD: u32 = 64;
/// No disturbed replays follow, so this share of a float is left to rounding.
const TOLERANCE: f64 = 1e-3;

/// How the order of upstream's atomics bears on each memory. With `None` it may on any.
pub(super) fn orders(problem: &Problem<'_>) -> Option<Vec<Dependence>> {
    let side = &problem.sides[UPSTREAM];
    let mut orders = vec![Dependence::default(); problem.memories.len()];
    for (binding, order) in dependences(side.shader).ok()?.bindings {
        if let Bound::Memory(memory) = side.bound[binding] {
            orders[memory] = order;
        }
    }
    Some(orders)
}

fn are_apart(is_float: bool, [a, b]: [f64; 2]) -> bool {
    match is_float && a.is_finite() && b.is_finite() {
        true => (a - b).abs() > TOLERANCE * a.abs().max(b.abs()),
        false => !crate::are_equal(a, b),
    }
}

impl Trial<'_> {
    /// Whether the mismatch that `runs` showed is still there once the whole dispatch has run. `None` if
    /// that is too large to run, or if the order of atomics may decide what is stored.
    pub fn lasts(
        &self,
        Mismatch { cell, kind, .. }: Mismatch,
        runs: [&Run<'_>; 2],
        orders: Option<&[Dependence]>,
        steps: &mut u64,
    ) -> Option<bool> {
        let Unit::At(..) = self.unit else {
            return Some(true);
        };
        let order = orders?[cell.memory];
        let is_moved = order.head || order.tail;
        let is_settled =
            |run: &&Run<'_>| run.written.contains_key(&cell) && !run.updated.contains(&cell.memory);
        if runs.iter().all(is_settled) && !is_moved {
            return Some(true);
        }
        if order.value {
            return None;
        }
        let mut whole = |side: usize| {
            let jobs = Grid::of(&self.inputs[side])?.jobs();
            if u64::from(jobs) * runs[side].steps > STEPS {
                return None;
            }
            let mut run = self.start(side, Arithmetic::Exact);
            run.max_steps = STEPS;
            let ended = run.run(&Unit::Jobs((0..jobs).collect()));
            *steps += run.steps;
            ended.ok().map(|()| run)
        };
        let wholes = [whole(UPSTREAM)?, whole(PORT)?];
        if !is_moved {
            let values = wholes.each_ref().map(|run| run.holds(cell, kind).number);
            return Some(are_apart(kind.is_float(), values));
        }
        // Of a list that runs over, the order also decides what is left out.
        let Contents::Words(words, _) = self.inputs[UPSTREAM].memories[cell.memory].contents else {
            return Some(false);
        };
        let is_near_the_end =
            |own: &Cell| own.memory == cell.memory && own.at[0] + LONGEST_RECORD >= words;
        if wholes[UPSTREAM].written.keys().any(is_near_the_end) {
            return Some(false);
        }
        // Only which element holds what is open, so the two have the same values in some order.
        let [theirs, ours] = wholes.each_ref().map(|run| {
            let cells = run.written.keys().filter(|own| own.memory == cell.memory);
            let cells = cells.filter(|&&own| self.kind(own) == Some(kind));
            let mut numbers = Vec::from_iter(cells.map(|&own| run.holds(own, kind).number));
            numbers.sort_by(f64::total_cmp);
            numbers
        });
        let mut pairs = theirs.iter().zip(&ours);
        Some(theirs.len() != ours.len() || pairs.any(|(&a, &b)| are_apart(kind.is_float(), [a, b])))
    }
}
