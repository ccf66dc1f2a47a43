//! Tells whether two replays of one world differ by more than rounding, where upstream is defined.

use std::collections::BTreeSet;

use shaderport_webgpu::Format;

use super::world::format_of;
use crate::code::op::{Kind, UNIT, Undefined};
use crate::code::types::Type;
use crate::code::{BuiltIn, Slot};
use crate::proof::problem::{Memory, PORT, Problem, UPSTREAM};
use crate::replay::inputs::{Alone, Cell, Inputs, Work};
use crate::replay::{Arithmetic, Guide, Outcomes, Run, Unit};
use crate::texel;

/// How often each side is replayed with its roundings disturbed.
const DISTURBANCES: u64 = 12;
/// A difference counts once it is this many times what those did.
const MARGIN: f64 = 3.0;

/// How many other workgroups are run to find one that writes the same cell.
const OTHER_WORKGROUPS: usize = 16;

/// A cell that the two sides leave differently.
#[derive(Clone, Copy, Debug)]
pub struct Mismatch {
    pub cell: Cell,
    pub kind: Kind,
    /// `None` is an output of a fragment that was discarded.
    pub values: [Option<f64>; 2],
}

/// One world on both sides.
pub(super) struct Trial<'a> {
    pub problem: &'a Problem<'a>,
    pub inputs: &'a [Inputs<'a>; 2],
    pub unit: &'a Unit,
    pub most_steps: u64,
}

fn are_equal(values: [Option<f64>; 2]) -> bool {
    values[0] == values[1] || values.iter().all(|value| value.is_some_and(f64::is_nan))
}

/// The colour target of a cell that is one of the stage's outputs.
fn target(cell: Cell) -> Option<Slot> {
    (cell.at[1] == 0).then_some(Slot::Location(cell.at[0]))
}

impl Problem<'_> {
    /// WGSL may give anything for a read outside. Where upstream gives zero, a port must not get that by luck.
    fn outcomes(&self, side: usize) -> Outcomes {
        match side == PORT && self.sides[UPSTREAM].shader.is_robust {
            true => Outcomes::Arbitrary {
                seed: 1,
                only_ports_choices: true,
            },
            false => Outcomes::Usual,
        }
    }
}

impl<'a> Trial<'a> {
    pub fn start<'r>(&'r self, side: usize, arithmetic: Arithmetic<'r>) -> Run<'r> {
        let mut run = Run::new(&self.inputs[side], arithmetic);
        run.max_steps = self.most_steps;
        run.outcomes = self.problem.outcomes(side);
        run
    }

    /// As upstream declares it. `None` is an output that only the port has.
    pub fn kind(&self, cell: Cell) -> Option<Kind> {
        match self.memory(cell).map(|memory| &memory.ty) {
            Some(Type::Handle(texture)) => texture.map(|texture| texture.kind),
            Some(buffer) => match buffer.kind_at(4 * cell.at[0]) {
                Some(Kind::Half) | None => Some(Kind::Uint),
                kind => kind,
            },
            None if cell == Alone::survival(cell.memory) => Some(Kind::Uint),
            None => {
                let [theirs, ours] = self.problem.sides.each_ref().map(|side| {
                    let mut outputs = side.shader.outputs.iter();
                    outputs.find(|wire| Alone::cell(cell.memory, wire) == cell)
                });
                let wire = ours.and(theirs)?;
                let is_ignored = self.problem.ignored.contains(&(wire.slot, wire.component));
                (!is_ignored && wire.slot != Slot::BuiltIn(BuiltIn::PointSize)).then_some(wire.kind)
            }
        }
    }

    /// `None` where the cell is one of the stage's outputs.
    fn memory(&self, cell: Cell) -> Option<&Memory> {
        self.problem.memories.get(cell.memory)
    }

    /// What a cell is rounded to.
    fn format(&self, cell: Cell) -> Option<Format> {
        match self.memory(cell) {
            Some(memory) => memory
                .ty
                .texture()
                .map(|_| format_of(self.problem, cell.memory)),
            None => self.problem.domain.targets.get(&target(cell)?).copied(),
        }
    }

    fn is_tolerated(&self, cell: Cell, values: [Option<f64>; 2]) -> bool {
        let of_outputs = &self.problem.domain.tolerances;
        let tolerance = match self.memory(cell) {
            Some(memory) => memory.tolerances.get(cell.channel),
            None => target(cell).and_then(|slot| of_outputs.get(&slot)),
        };
        match (tolerance, values) {
            (Some(&f64::INFINITY), _) => true,
            (Some(&tolerance), [Some(theirs), Some(ours)]) => (theirs - ours).abs() <= tolerance,
            _ => false,
        }
    }

    /// A cell that upstream updates with atomics alone, and that the port writes plainly from this workgroup and from another.
    pub fn lost_update(&self, [theirs, ours]: [&Run<'_>; 2], steps: &mut u64) -> Option<Cell> {
        let (Unit::At([x, y, z], local), Work::Dispatch([count, ..])) =
            (self.unit, &self.inputs[PORT].work)
        else {
            return None;
        };
        let is_plain = |cell: &&Cell| {
            theirs.updated.contains(&cell.memory) && !ours.updated.contains(&cell.memory)
        };
        let cell = *ours.written.keys().filter(is_plain).min()?;
        let mut others = (0..*count)
            .filter(|other| other != x)
            .take(OTHER_WORKGROUPS);
        let is_shared = others.any(|other| {
            let mut run = self.start(PORT, Arithmetic::Exact);
            let ended = run.run(&Unit::At([other, *y, *z], *local));
            *steps += run.steps;
            ended.is_ok() && run.written.contains_key(&cell)
        });
        is_shared.then_some(cell)
    }

    fn left(&self, run: &Run<'_>, cell: Cell, kind: Kind) -> Option<f64> {
        let is_there = cell.memory < self.problem.memories.len() || run.written.contains_key(&cell);
        let number = run.holds(cell, kind).number;
        is_there.then(|| {
            if kind.is_float() {
                number
            } else {
                kind.number(kind.bits(number))
            }
        })
    }

    /// The cells that differ at all, and whether upstream is defined wherever they do.
    pub fn mismatches(&self, runs: [&Run<'_>; 2]) -> (Vec<Mismatch>, bool) {
        let written = runs.iter().flat_map(|run| run.written.keys());

        let (mut found, mut is_defined) = (Vec::new(), true);
        for &cell in BTreeSet::from_iter(written) {
            let Some(kind) = self.kind(cell) else {
                continue;
            };
            let values = runs.map(|run| self.left(run, cell, kind));
            let format = self.format(cell);
            let stored = |value: Option<f64>| {
                Some(format.map_or(value?, |format| {
                    texel::stored(value.unwrap_or(0.0), format, cell.channel)
                }))
            };
            if are_equal(values.map(stored)) || self.is_tolerated(cell, values) {
                continue;
            }
            // What upstream leaves unwritten may be so for a reason that is undefined.
            let undefined = match runs[UPSTREAM].written.get(&cell) {
                Some((value, _)) => value.undefined,
                None => runs[UPSTREAM].undefined_steering,
            };
            let undefined = undefined.filter(|what| match what {
                // A compiler has two choices, and both are tried.
                Undefined::NegativeRemainder => false,
                // Many shaders turn a `smoothstep` round, and drivers follow its formula there.
                Undefined::Edges => !values.iter().flatten().all(|value| value.is_finite()),
                _ => true,
            });
            is_defined &= undefined.is_none();
            if undefined.is_none() {
                found.push(Mismatch { cell, kind, values });
            }
        }
        (found, is_defined)
    }

    /// The magnitudes of the constants that only one side has, and that may have been rounded.
    fn own_fractions(&self, side: usize) -> Vec<f64> {
        let [mut own, others] = [side, 1 - side].map(|side| {
            let shader = self.problem.sides[side].shader;
            let numbers = shader
                .constants
                .iter()
                .map(|it| shader.registers[it.register as usize].abs());
            Vec::from_iter(numbers.filter(|number| (1024.0 * number).fract() != 0.0))
        });
        own.retain(|number| !others.contains(number));
        own
    }

    /// Those of `mismatches` that rounding does not explain. `guide` has the values of upstream's run.
    pub fn confirmed(
        &self,
        mut mismatches: Vec<Mismatch>,
        guide: &Guide,
        steps: &mut u64,
    ) -> Option<Vec<Mismatch>> {
        let mut replay = |mut run: Run<'_>, mismatches: &[Mismatch]| {
            let ended = run.run(self.unit).ok();
            *steps += run.steps;
            let left = mismatches
                .iter()
                .map(|it| self.left(&run, it.cell, it.kind));
            ended.map(|()| Vec::from_iter(left).into_iter())
        };
        let gap = |it: &Mismatch, values: [Option<f64>; 2]| match values {
            _ if are_equal(values) => 0.0,
            [Some(a), Some(b)] if a.is_finite() && b.is_finite() => {
                let unit = if it.kind.is_float() { UNIT } else { 0.0 };
                ((a - b).abs() - 2.0 * unit * a.abs().max(b.abs())).max(0.0)
            }
            _ => f64::INFINITY,
        };
        mismatches.retain(|it| gap(it, it.values) > 0.0);
        if mismatches.is_empty() {
            return None;
        }
        // Constants that were folded differently become upstream's.
        let mut guided = replay(self.start(PORT, Arithmetic::Guided(guide)), &mismatches)?;
        mismatches.retain(|it| gap(it, [it.values[UPSTREAM], guided.next().flatten()]) > 0.0);
        let mut truncating = self.start(UPSTREAM, Arithmetic::Exact);
        truncating.truncates_modulo = true;
        let mut other = replay(truncating, &mismatches)?;
        mismatches.retain_mut(|it| {
            let values = [other.next().flatten(), it.values[PORT]];
            if gap(it, values) < gap(it, it.values) {
                it.values = values;
            }
            gap(it, values) > 0.0
        });
        let own = [UPSTREAM, PORT].map(|side| self.own_fractions(side));
        for seed in 0..DISTURBANCES {
            for side in [UPSTREAM, PORT] {
                if mismatches.is_empty() {
                    return None;
                }
                let trembling = self.start(side, Arithmetic::Trembling(seed, &own[side]));
                let mut moved = replay(trembling, &mismatches)?;
                mismatches.retain(|it| {
                    let by = gap(it, [it.values[side], moved.next().flatten()]);
                    by.is_finite() && MARGIN * by < gap(it, it.values)
                });
            }
        }
        Some(mismatches)
    }
}
