//! Tries a proof, then the search, and says what came of them in the shaders' own names and lines.

use shaderport_ir::code::types::Type;
use shaderport_ir::code::{BuiltIn, Site, Slot};
use shaderport_ir::proof::{
    self, Finding, Leaf, Level, Mismatch, Obstacle, PORT, Problem, UPSTREAM, Witness,
};
use shaderport_ir::replay::inputs::{Alone, Cell};

use super::declarations::{Misdeclared, misdeclared};
use crate::verdict::divergence::{spell, spell_apart};
use crate::{Divergence, SourceLine, explain};
use crate::{InputValue, Proof, ProofLevel, StoppedAt};

/// More inputs than these do not help a reader.
const MOST_INPUTS: usize = 4;

/// Gives a side's line by its number.
pub(super) type Lines<'a> = &'a dyn Fn(usize, u32) -> SourceLine;

impl Proof {
    /// Of two that could not be compared.
    pub(super) fn none(cause: String) -> Self {
        let stopped_at = Some(StoppedAt {
            cause,
            ..StoppedAt::default()
        });
        Self {
            stopped_at,
            ..Self::default()
        }
    }

    /// As far as the proof went, before any search.
    pub(super) fn of(attempt: &proof::Proof, lines: Lines<'_>) -> Self {
        Self {
            level: match attempt.level {
                Level::Exact => ProofLevel::Exact,
                Level::Real => ProofLevel::Real,
                Level::None => ProofLevel::None,
            },
            premises: attempt.premises.clone(),
            stopped_at: attempt
                .obstacle
                .as_ref()
                .map(|obstacle| stopped_at(obstacle, obstacle.places.first(), lines)),
            ..Self::default()
        }
    }

    /// Adds what a search that is aimed at `obstacle` finds. Gives the port's lines on which it compared the two.
    pub(super) fn search(
        &mut self,
        problem: &Problem<'_>,
        obstacle: &Obstacle,
        allows_non_finite: bool,
        lines: Lines<'_>,
    ) -> Vec<Site> {
        if obstacle.is_of_interface || !problem.is_searchable() {
            return Vec::new();
        }
        let searched = proof::search(problem, obstacle, allows_non_finite);
        let place = searched.unreached.first().or(obstacle.places.first());
        self.stopped_at = Some(StoppedAt {
            trials: searched.trials,
            is_reached: searched.unreached.is_empty()
                && searched.trials > 0
                && !obstacle.has_unpaired_built_in,
            ..stopped_at(obstacle, place, lines)
        });
        let Some(witness) = searched.witnesses.first() else {
            if let Some(stop) = self.stopped_at.as_mut().filter(|_| searched.has_doubt) {
                stop.cause = "two invocations write different things, in a dispatch that is too large to replay whole or whose results depend on the order of atomics".into();
                stop.is_reached = false;
            }
            return Vec::from_iter(searched.reached);
        };
        let nearest = obstacle.places.first().copied().unwrap_or_default();
        let at = |sites: [Site; 2]| Divergence {
            upstream: lines(UPSTREAM, sites[UPSTREAM].line.max(1)),
            port: lines(PORT, sites[PORT].line.max(1)),
            ..Divergence::default()
        };
        let mut located =
            explain::locate_witnesses(problem, &searched.witnesses, lines).into_iter();
        let (difference, mut divergence) = match witness.finding {
            Finding::Mismatch(mismatch) => (
                mismatched(problem, mismatch),
                located.next().unwrap_or_else(|| at(nearest)),
            ),
            Finding::Race(race) => {
                let [earlier, later] = [race.earlier, race.later]
                    .map(|it| format!("invocation {} on line {}", it.invocation, it.site.line));
                let cause = format!(
                    "the port races, and upstream does not: nothing orders {earlier} and {later}"
                );
                (cause, at([nearest[UPSTREAM], race.later.site]))
            }
            Finding::LostUpdate(cell) => {
                let cause = format!(
                    "two workgroups update {}, upstream with an atomic and the port with none",
                    cell_name(problem, cell)
                );
                (cause, at(nearest))
            }
            Finding::Endless => ("upstream ends, and the port runs on".into(), at(nearest)),
        };
        match misdeclared(problem) {
            Some(Misdeclared { site, cause }) => {
                let callers = vec![std::mem::replace(
                    &mut divergence.port,
                    lines(PORT, site.line),
                )];
                (divergence.port.callers, divergence.upstream.value) = (callers, None);
                (divergence.relation, divergence.cause) = (None, Some(cause));
            }
            None => self.further_divergences = located.collect(),
        }
        (self.difference, self.divergence) = (Some(difference), Some(divergence));
        for &(leaf, number) in &witness.inputs {
            let input = input(problem, witness, leaf, number);
            let is_new = self.input.len() < MOST_INPUTS
                && self.input.iter().all(|known| known.name != input.name);
            self.input.extend(is_new.then_some(input));
        }
        Vec::new()
    }
}

/// A host need not keep NaN from a shader that tests for it.
pub(super) fn tests_for_nan(obstacle: &Obstacle) -> bool {
    let infinity = f64::from(f32::INFINITY.to_bits());
    obstacle
        .numbers
        .iter()
        .any(|&number| (number - infinity).abs() <= 1.0)
}

fn stopped_at(obstacle: &Obstacle, place: Option<&[Site; 2]>, lines: Lines<'_>) -> StoppedAt {
    let place = place.filter(|sites| sites.iter().any(|site| site.line > 0));
    let line = |side: usize| place.map(|sites| lines(side, sites[side].line.max(1)));
    StoppedAt {
        cause: obstacle.cause.clone(),
        upstream: line(UPSTREAM),
        port: line(PORT),
        ..StoppedAt::default()
    }
}

fn channel_name(channel: usize) -> char {
    ['x', 'y', 'z', 'w'][channel % 4]
}

fn texel_name(problem: &Problem<'_>, memory: usize, [x, y, z]: [u32; 3]) -> String {
    let layer = if z > 0 {
        format!(", {z}")
    } else {
        String::new()
    };
    format!(
        "texel ({}, {}{layer}) of `{}`",
        x as i32, y as i32, problem.memories[memory].name
    )
}

fn word_name(problem: &Problem<'_>, memory: usize, index: u32) -> String {
    let memory = &problem.memories[memory];
    match memory.ty.scalar_at(4 * index) {
        Some((path, _)) => format!(
            "`{}`",
            format!("{}{path}", memory.name).trim_start_matches('.')
        ),
        None => format!("the padding at byte {} of `{}`", 4 * index, memory.name),
    }
}

fn cell_name(problem: &Problem<'_>, cell: Cell) -> String {
    match problem.memories.get(cell.memory).map(|memory| &memory.ty) {
        Some(Type::Handle(_)) => format!(
            "{} of {}",
            channel_name(cell.channel),
            texel_name(problem, cell.memory, cell.at)
        ),
        Some(_) => word_name(problem, cell.memory, cell.at[0]),
        None => {
            let mut outputs = problem.sides[UPSTREAM].shader.outputs.iter();
            let wire = outputs.find(|wire| Alone::cell(cell.memory, wire) == cell);
            format!(
                "`{}.{}`",
                wire.map_or("", |wire| &wire.name),
                channel_name(cell.channel)
            )
        }
    }
}

fn mismatched(problem: &Problem<'_>, Mismatch { cell, values, .. }: Mismatch) -> String {
    match values {
        [Some(theirs), Some(ours)] => {
            let name = cell_name(problem, cell);
            let [theirs, ours] = spell_apart([theirs, ours]);
            format!("{name} is {theirs} upstream, and {ours} in the port")
        }
        [None, _] => "upstream discards the fragment, and the port does not".into(),
        _ => "the port discards the fragment, and upstream does not".into(),
    }
}

/// A whole texel or vector, where the leaf is part of one.
fn input(
    problem: &Problem<'_>,
    Witness { world, .. }: &Witness,
    leaf: Leaf,
    number: f64,
) -> InputValue {
    let upstream = problem.sides[UPSTREAM].shader;
    let (name, numbers): (String, Vec<f64>) = match leaf {
        Leaf::Override(index) => (
            format!("`{}`", upstream.overrides[index].name),
            vec![number],
        ),
        Leaf::Word(memory, index) => {
            let kind = problem.memories[memory].ty.kind_at(4 * index);
            let held = kind.map_or(number, |kind| {
                kind.number(world.word(problem, memory, index))
            });
            (word_name(problem, memory, index), vec![held])
        }
        Leaf::Texel(memory, at, _) => {
            let at = at.unwrap_or_default();
            (
                texel_name(problem, memory, at),
                world.texel(problem, memory, 0, at).into(),
            )
        }
        Leaf::Size(memory, _) => {
            let name = format!("the size of `{}`", problem.memories[memory].name);
            (
                name,
                world.size(problem, memory)[..2]
                    .iter()
                    .map(|&side| side.into())
                    .collect(),
            )
        }
        Leaf::Wire(slot, component) => {
            let wires = problem.sides.iter().flat_map(|side| &side.shader.inputs);
            let own: Vec<_> = wires.filter(|wire| wire.slot == slot).collect();
            let name = match (own.iter().find(|wire| !wire.name.is_empty()), slot) {
                (Some(wire), _) => wire.name.clone(),
                (_, Slot::BuiltIn(BuiltIn::Lane)) => "the lane".into(),
                _ => format!("{slot:?}"),
            };
            match own.iter().any(|wire| wire.component > 0) {
                true => (
                    format!("`{name}.{}`", channel_name(component as usize)),
                    vec![number],
                ),
                false => (format!("`{name}`"), vec![number]),
            }
        }
    };
    let spelled: Vec<_> = numbers.into_iter().map(spell_input).collect();
    let value = match &spelled[..] {
        [one] => one.clone(),
        several => format!("({})", several.join(", ")),
    };
    InputValue { name, value }
}

/// With the digits that give the same 32 bits again.
fn spell_input(number: f64) -> String {
    match number {
        0.0 if number.is_sign_negative() => "-0".into(),
        _ if number.fract() == 0.0 || spell(number).parse() == Ok(number as f32) => spell(number),
        _ => (number as f32).to_string(),
    }
}
