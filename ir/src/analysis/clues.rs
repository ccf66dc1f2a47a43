//! What a pass does with each input: the constants that it tests it against, and the conditions
//! that it decides. A search draws its values from these. A false clue costs one trial and no more.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::op::{Kind, Op};
use crate::code::{Binding, Override, Shader, Slot, Wire};
use crate::symbolic::{self, Algebra, Form, Host, Input, Memory, MemoryId, Term, Terms};

/// A test behind more operations than this, which cannot be undone, says little about an input.
const MAX_DISTANCE: u32 = 6;
/// How many terms are searched for the inputs behind one.
const MAX_VISITED: usize = 400;

/// In the order of how likely a value at it is to reach new code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Test {
    Equality,
    Mask,
    Remainder,
    Order,
    /// A bound of `min`, `max`, `clamp` or an array.
    Limit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clue {
    pub test: Test,
    /// In the input's own units: it is 3 for `2 * x + 1 < 7`.
    pub constant: f64,
    /// The operations between the input and the test that could not be undone.
    pub distance: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Origin<'a> {
    /// With the byte offset of a word, taking each computed index as 0. It is 0 for a texture.
    Memory(&'a Binding, u32),
    Override(&'a Override),
}

#[derive(Debug, Default)]
pub struct Uses {
    pub clues: Vec<Clue>,
    pub is_divisor: bool,
    /// The index of the shader, and the line, of each condition that depends on it.
    pub conditions: BTreeSet<(usize, u32)>,
}

/// `shaders` are a compute shader, or a vertex and then a fragment shader. One that cannot be run on
/// symbols gives no clues.
pub fn uses<'a>(shaders: &[&'a Shader]) -> Vec<(Origin<'a>, Uses)> {
    let mut pass = Pass {
        terms: Terms::new(Algebra::Exact, super::STEPS),
        bindings: Vec::new(),
        overrides: Vec::new(),
        carried: FxHashMap::default(),
        offsets: FxHashMap::default(),
        found: BTreeMap::new(),
    };
    let (mut varyings, mut roots, mut conditions) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (index, &shader) in shaders.iter().enumerate() {
        let host = Stage {
            shader,
            first_binding: pass.bindings.len(),
            first_override: pass.overrides.len(),
            varyings: &varyings,
        };
        // Unrolling would give a clue for each turn of a loop.
        let Ok(outcome) = symbolic::run(&mut pass.terms, shader, &host, 0) else {
            continue;
        };
        pass.bindings.extend(&shader.bindings);
        pass.overrides.extend(&shader.overrides);
        roots.extend(outcome.roots());
        let tested = outcome.conditions.iter();
        conditions.extend(tested.map(|(condition, site)| (*condition, index, site.line)));
        varyings = shader.outputs.iter().zip(outcome.outputs).collect();
        (pass.carried).extend(outcome.loops.into_iter().flat_map(|each| each.carried));
        pass.offsets.extend(outcome.offsets);
    }
    for (condition, shader, line) in conditions {
        roots.push(condition);
        for (source, _) in pass.sources(condition, true) {
            let uses = pass.found.entry(source).or_default();
            uses.conditions.insert((shader, line));
        }
    }
    let carried = |term| pass.carried.get(&term).map_or(Vec::new(), Vec::from);
    for term in pass.terms.closure(roots, carried) {
        pass.read(term);
    }
    let origin = |source| match source {
        Source::Memory(id, offset) => Origin::Memory(pass.bindings[id as usize], offset),
        Source::Override(number) => Origin::Override(pass.overrides[number as usize]),
    };
    let found = pass.found.into_iter();
    found.map(|(source, uses)| (origin(source), uses)).collect()
}

/// Numbers a shader's bindings and overrides after those of the stage before, and takes its outputs.
struct Stage<'a> {
    shader: &'a Shader,
    first_binding: usize,
    first_override: usize,
    varyings: &'a [(&'a Wire, Term)],
}

impl Host for Stage<'_> {
    fn memory(&self, binding: usize) -> Memory {
        Memory {
            is_written: self.shader.bindings[binding].is_writable,
            ..Memory::unwritten((self.first_binding + binding) as u32)
        }
    }

    fn sampler(&self, binding: usize) -> u32 {
        binding as u32
    }

    fn override_number(&self, index: usize) -> Option<u32> {
        Some((self.first_override + index) as u32)
    }

    fn input(&self, terms: &mut Terms, shader: &Shader, wire: &Wire) -> Term {
        let feeds = |from: &Wire| (from.slot, from.component) == (wire.slot, wire.component);
        let fed = self.varyings.iter().find(|(from, _)| feeds(from));
        match (wire.slot, fed) {
            (Slot::Location(_), Some(&(_, term))) => term,
            _ => symbolic::default_input(terms, shader, wire),
        }
    }
}

/// An [`Origin`], by the numbers that [`Stage`] gives.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Memory(u32, u32),
    Override(u32),
}

/// A term as `scale * x + shift`, where `distance` other operations are taken to pass `x` on as it is.
#[derive(Clone, Copy)]
struct Relation {
    scale: f64,
    shift: f64,
    distance: u32,
}

struct Pass<'a> {
    terms: Terms,
    bindings: Vec<&'a Binding>,
    overrides: Vec<&'a Override>,
    carried: FxHashMap<Term, [Term; 2]>,
    offsets: FxHashMap<(MemoryId, Term), u32>,
    found: BTreeMap<Source, Uses>,
}

impl Pass<'_> {
    /// Notes the test that `term` is, if it is one.
    fn read(&mut self, term: Term) {
        let Form::Op(op, _, from) = self.terms.form(term) else {
            return;
        };
        if matches!(op, Op::Divide | Op::Remainder) {
            for (source, _) in self.sources(self.terms.args(term)[1], false) {
                self.found.entry(source).or_default().is_divisor = true;
            }
        }
        let args = self.terms.args(term);
        let (test, &[a, b]) = (match op {
            Op::Equal => (Test::Equality, args),
            Op::Less | Op::LessEqual => (Test::Order, args),
            Op::Min | Op::Max => (Test::Limit, args),
            Op::And => (Test::Mask, args),
            Op::Remainder => (Test::Remainder, args),
            // The remainder of floats is spelled with the whole part of a quotient.
            Op::Floor | Op::Trunc => (
                Test::Remainder,
                self.terms.operands(args[0], Op::Divide).unwrap_or_default(),
            ),
            _ => return,
        }) else {
            return;
        };
        let ways = if test == Test::Remainder { 1 } else { 2 };
        for [tested, against] in [[a, b], [b, a]].into_iter().take(ways) {
            for mut constant in self.values(against) {
                // Equality is of `Uint` for either sign.
                if from == Kind::Uint && test != Test::Equality {
                    constant = from.number(from.bits(constant));
                }
                self.note(tested, test, constant);
            }
        }
    }

    /// A constant's value, an override's default, or the least and the greatest of a table.
    fn values(&self, term: Term) -> Vec<f64> {
        let range = self.terms.range(term);
        match self.terms.form(term) {
            Form::Constant(bits) => vec![f64::from_bits(bits)],
            Form::Input(Input::Override(number)) => vec![self.overrides[number as usize].value],
            Form::Choice | Form::Element if range.is_known() => vec![range.low, range.high],
            _ => Vec::new(),
        }
    }

    fn note(&mut self, tested: Term, test: Test, constant: f64) {
        for (source, relation) in self.sources(tested, false) {
            let shift = match test {
                Test::Mask | Test::Remainder => 0.0,
                _ => relation.shift,
            };
            let clue = Clue {
                test,
                constant: (constant - shift) / relation.scale + 0.0,
                distance: relation.distance,
            };
            let clues = &mut self.found.entry(source).or_default().clues;
            if clue.constant.is_finite() && clues.last() != Some(&clue) {
                clues.push(clue);
            }
        }
    }

    /// The nearest inputs whose values `term` is made of. With `steering`, also those that only
    /// bear on it, as conditions, addresses and divisors do; their relations then mean nothing.
    fn sources(&mut self, term: Term, steering: bool) -> Vec<(Source, Relation)> {
        let same = Relation {
            scale: 1.0,
            shift: 0.0,
            distance: 0,
        };
        let (mut open, mut seen) = (VecDeque::from([(term, same)]), FxHashSet::default());
        let mut found = Vec::new();
        while let Some((term, relation)) = open.pop_front()
            && seen.len() < MAX_VISITED
            && self.terms.spend()
        {
            if relation.distance > MAX_DISTANCE || !seen.insert(term) {
                continue;
            }
            found.extend(self.source(term).map(|source| (source, relation)));
            let (parts, relation) = match self.carried.get(&term) {
                Some(both) => (&both[..], relation),
                None if steering => (self.terms.args(term), relation),
                None => self.parts(term, relation),
            };
            open.extend(parts.iter().map(|&part| (part, relation)));
        }
        found
    }

    fn source(&self, term: Term) -> Option<Source> {
        let (memory, offset) = match self.terms.form(term) {
            Form::Input(Input::Override(number)) => return Some(Source::Override(number)),
            Form::Word(memory, _) => (
                memory,
                *self.offsets.get(&(memory, self.terms.args(term)[2]))?,
            ),
            Form::Texel(memory, _) => (memory, 0),
            Form::Sample(sample) => (sample.memory, 0),
            _ => return None,
        };
        match memory {
            MemoryId::Bound(id) => Some(Source::Memory(id, offset)),
            MemoryId::Workgroup(_) => None,
        }
    }

    /// The arguments whose values `term` passes on, and `relation` carried over to them.
    fn parts(&self, term: Term, relation: Relation) -> (&[Term], Relation) {
        let args = self.terms.args(term);
        let linear = |scale: f64, shift: f64| Relation {
            scale: relation.scale * scale,
            shift: relation.shift + relation.scale * shift,
            ..relation
        };
        let loose = Relation {
            distance: relation.distance + 1,
            ..relation
        };
        let (op, kind) = match self.terms.form(term) {
            Form::Op(op, kind, _) => (op, kind),
            Form::Choice | Form::Element => return (&args[1..], relation),
            // A load has the values of the stores before it.
            Form::Word(..) | Form::Subgroup(..) => return (&args[..1], relation),
            Form::StoreWord(..) => return (args, loose),
            _ => return (&[], relation),
        };
        let [first, last] = [0, args.len() - 1].map(|at| self.terms.as_number(args[at]));
        match (op, first.or(last)) {
            (Op::Bitcast(_), _) if !kind.is_float() => (args, loose),
            (Op::Convert | Op::Bitcast(_), _) | (Op::Min | Op::Max, Some(_)) => (args, relation),
            (Op::Negate, _) => (args, linear(-1.0, 0.0)),
            (Op::Add, Some(by)) => (args, linear(1.0, by)),
            (Op::Subtract, Some(by)) if last.is_some() => (args, linear(1.0, -by)),
            (Op::Subtract, Some(from)) => (args, linear(-1.0, from)),
            (Op::Multiply, Some(by)) => (args, linear(by, 0.0)),
            (Op::Divide, Some(by)) if last.is_some() => (args, linear(1.0 / by, 0.0)),
            (Op::ShiftRight, Some(by)) if last.is_some() => (args, linear((-by).exp2(), 0.0)),
            // Zero is a clue that a divisor must not get.
            (Op::Divide | Op::Remainder, _) => (&args[..1], loose),
            _ => (args, loose),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The uses of the uniform `mode` and of the uniform `gain`, which also goes through a varying.
    fn of(body: &str) -> [Uses; 2] {
        let text = format!(
            "struct U {{ mode: i32, gain: f32 }} @group(0) @binding(0) var<uniform> u: U;
            struct V {{ @builtin(position) at: vec4f, @location(0) twice: f32 }}
            @vertex fn corner() -> V {{ return V(vec4(0.0), 2.0 * u.gain); }}
            fn has(bits: i32) -> bool {{ return ((bits >> 2u) & 8) != 0; }}
            @fragment fn main(v: V) -> @location(0) f32 {{ var c = 1.0;
            {body}
            return c; }}"
        );
        let shaders = super::super::compiled(&text);
        let mut both = [Uses::default(), Uses::default()];
        for (origin, uses) in uses(&[&shaders[0], &shaders[1]]) {
            let Origin::Memory(_, offset) = origin else {
                unreachable!("it has no override");
            };
            let own = &mut both[offset as usize / 4];
            own.clues.extend(uses.clues);
            own.conditions.extend(uses.conditions);
            own.is_divisor |= uses.is_divisor;
        }
        both
    }

    fn has(uses: &Uses, test: Test, constant: f64) -> bool {
        (uses.clues.iter()).any(|clue| (clue.test, clue.constant) == (test, constant))
    }

    #[test]
    fn tests_are_solved_for_the_input_through_calls_and_varyings() {
        let [mode, gain] = of("switch u.mode { case -2 { c = 3.0; } default {} }
            if has(u.mode) && v.twice + 1.0 > 9.0 { c = u.gain % 7.0; }");
        assert!(has(&mode, Test::Equality, -2.0), "{mode:?}");
        assert!(has(&mode, Test::Mask, 32.0), "{mode:?}");
        assert!(has(&gain, Test::Order, 4.0), "{gain:?}");
        assert!(has(&gain, Test::Remainder, 7.0), "{gain:?}");
        assert!(mode.clues.iter().all(|clue| clue.test != Test::Order));
    }

    #[test]
    fn conditions_have_the_lines_that_use_them_and_divisors_are_known() {
        let [mode, gain] = of("let on = u.mode == 1;
            if v.at.x > 3.0 { c = max(c / u.gain, 0.0); }
            else if on { c = 2.0; }");
        assert_eq!(mode.conditions, [(1, 6), (1, 8)].into());
        assert!(gain.is_divisor && !mode.is_divisor);
        assert!(gain.clues.is_empty(), "{gain:?}");
    }
}
