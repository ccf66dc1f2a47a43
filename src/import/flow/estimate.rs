//! Sums up each term of a symbolic run as a polynomial, with the textures and inputs that reach it.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use shaderport_ir::code::op::{Kind, Op};
use shaderport_ir::code::types::Type;
use shaderport_ir::code::{BuiltIn, Slot};
use shaderport_ir::symbolic::{Form, Input, Lod, MemoryId, Term};

use super::run::Run;
use super::{Polynomial, Symbol};

/// Each pass carries a source through one more of a loop's variables. Few shaders hand one on further.
const LOOP_PASSES: usize = 3;
/// A longer array of uniforms is a table, whose numbers are no sizes or offsets.
const LONGEST_TRACKED_ARRAY: u32 = 4;

/// What is known of one number in a shader.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Estimate {
    /// It ignores rounding and clamping. Of a choice it is the alternative that says most about a position.
    pub polynomial: Polynomial,
    /// The polynomial leaves out such a rounding, clamp or choice.
    pub rough: bool,
    /// The last thing done to it was to clamp it.
    pub clamped: bool,
    /// It is the bits of a float in this texture.
    pub bits_of: Option<Rc<str>>,
    /// The textures whose contents reach it.
    pub sources: BTreeSet<Rc<str>>,
    /// The locations of the stage inputs that reach it.
    pub inputs: BTreeSet<u32>,
}

impl Estimate {
    pub(super) fn of(polynomial: Polynomial) -> Self {
        Self {
            polynomial,
            ..Self::default()
        }
    }

    /// `polynomial`, computed from `operands`.
    fn derived(polynomial: Polynomial, operands: &[&Self]) -> Self {
        let mut result = Self::of(polynomial);
        let is_constant = result.polynomial.as_constant().is_some();
        for operand in operands {
            // Two texels of one texture share a symbol, so terms that cancel need not be equal.
            result.rough |=
                operand.rough || (is_constant && operand.polynomial.as_constant().is_none());
            result.inputs.extend(&operand.inputs);
            result.sources.extend(operand.sources.iter().cloned());
        }
        result
    }

    fn roughened(self, clamped: bool) -> Self {
        Self {
            rough: true,
            clamped,
            ..self
        }
    }

    /// Its value, if that is the same in every invocation.
    pub fn known(&self) -> Option<f64> {
        self.polynomial.as_constant().filter(|_| !self.rough)
    }

    /// The texture and the channel, if it is a texel as it was read.
    pub(super) fn raw_texel(&self) -> Option<(&Rc<str>, usize)> {
        match self.polynomial.as_affine() {
            Some((Symbol::Texel(texture, channel), 1.0, 0.0)) => Some((texture, *channel)),
            _ => None,
        }
    }

    /// One or the other.
    pub(super) fn either(&self, other: &Self) -> Self {
        let rank = |estimate: &Self| {
            let has = |wanted: fn(&Symbol) -> bool| estimate.polynomial.symbols().any(wanted);
            (
                has(|symbol| matches!(symbol, Symbol::Texel(..))),
                has(Symbol::is_position),
                has(|symbol| *symbol != Symbol::Other),
                has(|_| true),
                estimate.polynomial.offset() != 0.0,
            )
        };
        let chosen = if rank(other) > rank(self) {
            other
        } else {
            self
        };
        let mut result = Self::derived(chosen.polynomial.clone(), &[self, other]);
        result.bits_of = self
            .bits_of
            .clone()
            .filter(|_| self.bits_of == other.bits_of);
        match self.polynomial == other.polynomial {
            true => result.clamped = self.clamped && other.clamped,
            false => result.rough = true,
        }
        result
    }
}

pub(super) struct Estimates {
    known: HashMap<Term, Estimate>,
    other: Estimate,
}

impl std::ops::Index<Term> for Estimates {
    type Output = Estimate;

    fn index(&self, term: Term) -> &Estimate {
        self.known.get(&term).unwrap_or(&self.other)
    }
}

impl Estimates {
    /// `live` has each term after its arguments.
    pub fn of(run: &Run, live: &[Term]) -> Self {
        let mut this = Self {
            known: HashMap::new(),
            other: Estimate::of(Polynomial::other()),
        };
        let has_loops = !run.outcome.loops.is_empty();
        for _ in 0..if has_loops { LOOP_PASSES } else { 1 } {
            for &term in live {
                let estimate = this.estimate(run, term);
                this.known.insert(term, estimate);
            }
        }
        this
    }

    fn estimate(&self, run: &Run, term: Term) -> Estimate {
        let args: Vec<&Estimate> = run.terms.args(term).iter().map(|&arg| &self[arg]).collect();
        let symbol = |symbol| Estimate::of(Polynomial::symbol(symbol));
        let texel = |memory, channel| Estimate {
            sources: [run.name(memory)].into(),
            ..symbol(Symbol::Texel(run.name(memory), channel))
        };
        let either = |choices: &[&Estimate]| {
            (choices[1..].iter()).fold(choices[0].clone(), |all, one| all.either(one))
        };
        match run.terms.form(term) {
            Form::Constant(bits) => Estimate::of(Polynomial::constant(f64::from_bits(bits))),
            Form::Input(Input::Wire {
                slot, component, ..
            }) => match (slot, component as usize) {
                (Slot::BuiltIn(BuiltIn::Position | BuiltIn::GlobalId), axis) => {
                    symbol(Symbol::Pixel(axis))
                }
                (Slot::BuiltIn(BuiltIn::GroupId), axis) => symbol(Symbol::Group(axis)),
                (Slot::Location(location), index) => Estimate {
                    inputs: [location].into(),
                    ..symbol(Symbol::Varying(location, index))
                },
                _ => self.other.clone(),
            },
            Form::Word(memory, _) => symbol(uniform(run, memory, args[2]).unwrap_or(Symbol::Other)),
            Form::Size(memory, axis @ 0..2) => symbol(Symbol::Size(run.name(memory), axis.into())),
            Form::Texel(memory, channel) => texel(memory, channel.into()),
            Form::Sample(sample) => match (sample.lod, args[args.len() - 1].known()) {
                (Lod::Gather, Some(channel)) => texel(sample.memory, channel as usize),
                _ => texel(sample.memory, sample.channel.into()),
            },
            Form::Choice | Form::Element => either(&args[1..]),
            Form::Carried => match run.outcome.carried(term) {
                Some(([first, next], _)) => self[first].either(&self[next]).roughened(false),
                None => self.other.clone(),
            },
            Form::Op(op, _, from) => operate(op, from, &args),
            Form::Derivative(..) => Estimate::derived(Polynomial::other(), &args),
            _ => self.other.clone(),
        }
    }
}

fn operate(op: Op, from: Kind, args: &[&Estimate]) -> Estimate {
    let (first, last) = (args[0], args[args.len() - 1]);
    let (a, b) = (&first.polynomial, &last.polynomial);
    let exact = |polynomial| Estimate::derived(polynomial, args);
    match (op, last.known()) {
        (Op::Add, _) => exact(a.plus(b, 1.0)),
        (Op::Subtract, _) => exact(a.plus(b, -1.0)),
        (Op::Negate, _) => exact(Polynomial::default().plus(a, -1.0)),
        (Op::Multiply, _) => exact(a.times(b)),
        (Op::Divide, _) => exact(a.times(&b.reciprocal())),
        (Op::ShiftRight, Some(bits)) => exact(a.times(&Polynomial::constant((-bits).exp2()))),
        (Op::Convert, _) => first.clone(),
        // Every word of a buffer is an integer until it is cast.
        (Op::Bitcast(_), _)
            if from == Kind::Uint
                && matches!(a.as_affine(), Some((Symbol::Uniform(..), 1.0, 0.0))) =>
        {
            first.clone()
        }
        (Op::Bitcast(_), _) if from == Kind::Float => Estimate {
            bits_of: first.raw_texel().map(|(texture, _)| texture.clone()),
            ..exact(Polynomial::other())
        },
        (Op::Floor | Op::Ceil | Op::Round | Op::Trunc, _) => first.clone().roughened(false),
        (Op::Min | Op::Max, _) => {
            // A clamp is a `min` of a `max`, which is rough. A search among texels is none.
            let is_clamp = args
                .iter()
                .any(|arg| arg.rough && arg.raw_texel().is_none());
            first.either(last).roughened(is_clamp)
        }
        _ => exact(Polynomial::other()),
    }
}

/// The field of a uniform block that has a word at `address`, and which of its numbers that is.
fn uniform(run: &Run, memory: MemoryId, address: &Estimate) -> Option<Symbol> {
    let address = address.known()? as u32;
    let field = run.uniform_field(run.binding(memory)?, address)?;
    // A matrix times a position would look like a sum of positions times sizes.
    let is_tracked = match &field.ty {
        Type::Sequence { item, count, .. } => {
            *count <= LONGEST_TRACKED_ARRAY
                && !run.matrices.contains(&field.name)
                && matches!(**item, Type::Scalar(_) | Type::Sequence { .. })
        }
        other => matches!(other, Type::Scalar(_)),
    };
    let numbers = is_tracked.then(|| field.ty.scalars())?;
    let index = (numbers.iter()).position(|(_, offset)| field.offset + offset == address)?;
    Some(Symbol::Uniform(field.name.as_str().into(), index))
}
