//! Terms, and the store that makes each of them once.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::field::Fingerprint;
use super::range::Range;
use crate::code::op::{Kind, Op};
use crate::code::{Collective, Grain, Interpolation, Modelled, Sampling, Slot};

pub const OUT_OF_STEPS: &str = "a shader that takes this many steps";
/// Two compilers fold a constant up to this many units in the last place apart.
const FOLDING_ERROR: u32 = 4;

/// An index into [`Terms`]. A term's arguments have lower ones than it has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(pub(super) u32);

impl Term {
    /// Also the number 0, of any kind.
    pub const FALSE: Self = Self(0);
    /// Also the number 1.
    pub const TRUE: Self = Self(1);
    pub const START: Self = Self(2);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum MemoryId {
    /// A buffer or a texture, by the number that the [`super::Host`] gives it.
    Bound(u32),
    /// A variable of the workgroup. They are numbered in the order of their first use.
    Workgroup(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Wire {
        slot: Slot,
        component: u32,
        kind: Kind,
        interpolation: Interpolation,
        sampling: Sampling,
    },
    /// An override, by the number that the host gives it.
    Override(u32),
    /// Anything else that the host has a number for.
    Fact(u32),
}

/// How a sample chooses its mip level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lod {
    /// The last argument is the level.
    Level,
    /// The last arguments are both gradients, and then the bias.
    Gradients,
    /// There is no level. The last argument is the channel.
    Gather,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sample {
    pub memory: MemoryId,
    pub sampler: u32,
    /// For a gather, which of its four texels.
    pub channel: u8,
    /// How many there are, with the layer.
    pub coordinates: u8,
    pub compares: bool,
    pub lod: Lod,
}

/// What a term is, with its arguments in brackets.
///
/// A memory's *state* is [`Form::Start`] or the last store to it, and the *clock* is
/// [`Form::Start`] or the last barrier. Either may be a [`Form::Choice`] among such terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// The bits of an `f64`. Integers count as signed, and booleans as 0 and 1.
    Constant(u64),
    Input(Input),
    /// With the kinds of its result and of its first operand. Integers are `Uint` unless their sign matters.
    Op(Op, Kind, Kind),
    /// `[test, if it holds, if not]`. The test is no choice itself, and on any way down through
    /// choices the tests are in rising order. A condition is a choice between 1 and 0.
    Choice,
    /// `[index, each element..]`
    Element,
    /// `[value]`, along an axis.
    Derivative(u8, Grain),
    /// `[value, the condition on which a lane takes part, the loop around it, a shuffle's lane]`
    Subgroup(Collective, Kind),
    /// `[coordinates.., three offsets, any reference, what its Lod says..]`
    Sample(Sample),
    /// `[level]`, along an axis. The one after the texture's own counts its layers.
    Size(MemoryId, u8),
    Levels(MemoryId),
    Samples(MemoryId),
    /// The bytes of a buffer.
    Bytes(MemoryId),
    /// A memory or the clock when the invocation starts.
    Start,
    /// `[clock]`
    Barrier,
    /// `[state, clock, address]`. It is a `Uint` of 32 bits, or a `Half`.
    Word(MemoryId, Kind),
    /// `[state, clock, x, y, z or layer or sample, level]`, one channel.
    Texel(MemoryId, u8),
    /// `[state, clock, address, value]`, of the same kinds as a word.
    StoreWord(MemoryId, Kind),
    /// `[state, clock, x, y, z or layer, each channel..]`
    StoreTexel(MemoryId),
    /// `[state, clock, address or x, y, z, operand, any expected value]`, as a new state.
    Atomic(MemoryId, Option<Op>, Kind),
    /// `[atomic]`: the value that it found.
    Found,
    /// `[the loop around it, the condition on which it is entered]`, and how many came before with both the same.
    Loop(u32),
    /// What a variable holds as a turn starts: the current turn, or after the loop the last one.
    /// Its arguments only name it. [`super::Loop::carried`] says what it is.
    Carried,
    /// `[value]`, as a line gives it that may give anything.
    Rewritten,
}

/// Which identities make two terms one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algebra {
    /// Those that change no bit of a result.
    Exact,
    /// Also those of sums, products and quotients of real numbers.
    Real,
}

pub(super) struct Node {
    pub form: Form,
    args: (u32, u32),
    pub fingerprint: Fingerprint,
    pub range: Range,
    /// It is a constant, or a choice among constants.
    pub is_table: bool,
    /// It is 0, 1, or a choice among those.
    pub is_condition: bool,
    /// Every invocation of a draw or dispatch has the same value.
    pub is_uniform: bool,
}

pub struct Terms {
    pub algebra: Algebra,
    nodes: Vec<Node>,
    args: Vec<Term>,
    by_form: FxHashMap<(Form, Box<[Term]>), Term>,
    /// Sums and products, by whether they are of floats.
    pub(super) by_fingerprint: FxHashMap<(bool, Fingerprint), Term>,
    pub(super) choices: FxHashMap<[Term; 3], Term>,
    pub(super) restrictions: FxHashMap<[Term; 2], Term>,
    /// The fractions that the first shader has, as the bits of their magnitudes: 32-bit, then 16-bit.
    fractions: [BTreeSet<u32>; 2],
    is_second_shader: bool,
    /// Whether a constant of the second shader was taken for one of the first.
    pub has_matched_constants: bool,
    steps_left: u64,
}

/// Whether two compilers could have folded one expression to these.
pub fn are_near(a: f64, b: f64) -> bool {
    let bits = |number| Kind::Float.bits(number);
    is_fraction(a) && is_fraction(b) && bits(a).abs_diff(bits(b)) <= FOLDING_ERROR
}

/// Folding leaves whole numbers exact, and a subnormal is an integer that is kept in a float's bits.
fn is_fraction(number: f64) -> bool {
    number.fract() != 0.0 && (number as f32).is_normal()
}

impl Terms {
    /// All work on them stops after `steps`.
    pub fn new(algebra: Algebra, steps: u64) -> Self {
        let mut terms = Self {
            algebra,
            nodes: Vec::new(),
            args: Vec::new(),
            by_form: FxHashMap::default(),
            by_fingerprint: FxHashMap::default(),
            choices: FxHashMap::default(),
            restrictions: FxHashMap::default(),
            fractions: Default::default(),
            is_second_shader: false,
            has_matched_constants: false,
            steps_left: steps,
        };
        terms.number(0.0);
        terms.number(1.0);
        terms.make(Form::Start, &[]);
        terms
    }

    /// From now on, a fraction that is nearly one of those made so far is taken for it.
    pub fn begin_second_shader(&mut self) {
        self.is_second_shader = true;
    }

    /// Counts a step. Once none is left, the terms that are made mean nothing.
    pub fn spend(&mut self) -> bool {
        self.steps_left = self.steps_left.saturating_sub(1);
        self.steps_left > 0
    }

    pub fn check_steps(&self) -> Modelled<()> {
        match self.steps_left {
            0 => Err(OUT_OF_STEPS.into()),
            _ => Ok(()),
        }
    }

    pub(super) fn node(&self, term: Term) -> &Node {
        &self.nodes[term.0 as usize]
    }

    pub fn form(&self, term: Term) -> Form {
        self.node(term).form
    }

    pub fn args(&self, term: Term) -> &[Term] {
        let (start, end) = self.node(term).args;
        &self.args[start as usize..end as usize]
    }

    pub fn range(&self, term: Term) -> Range {
        self.node(term).range
    }

    pub fn is_uniform(&self, term: Term) -> bool {
        self.node(term).is_uniform
    }

    pub fn as_number(&self, term: Term) -> Option<f64> {
        match self.form(term) {
            Form::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub fn number(&mut self, number: f64) -> Term {
        let number = if number.is_nan() { f64::NAN } else { number };
        self.make(Form::Constant(number.to_bits()), &[])
    }

    /// `number`, rounded or wrapped to `kind`.
    pub fn constant(&mut self, kind: Kind, number: f64) -> Term {
        let mut bits = kind.bits(number);
        if kind.is_float() && is_fraction(kind.number(bits)) {
            let (sign, reach) = match kind {
                Kind::Half => (bits & 1 << 15, 1),
                _ => (bits & 1 << 31, FOLDING_ERROR),
            };
            let (known, size) = (
                &mut self.fractions[usize::from(kind == Kind::Half)],
                bits ^ sign,
            );
            let near = known.range(size.saturating_sub(reach)..=size + reach);
            match near.min_by_key(|near| near.abs_diff(size)) {
                _ if !self.is_second_shader => drop(known.insert(size)),
                Some(&nearest) => {
                    self.has_matched_constants |= nearest != size;
                    bits = sign | nearest;
                }
                None => {}
            }
        }
        let signed = if kind == Kind::Uint { Kind::Sint } else { kind };
        self.number(signed.number(bits))
    }

    /// A value that only the host knows, within `range`.
    pub fn unknown(&mut self, form: Form, args: &[Term], range: Range) -> Term {
        if range.low == range.high {
            return self.number(range.low);
        }
        let term = self.make(form, args);
        self.assume(term, range);
        term
    }

    /// A word of a memory that nothing writes.
    pub fn unwritten_word(&mut self, memory: usize, address: Term) -> Term {
        let form = Form::Word(MemoryId::Bound(memory as u32), Kind::Uint);
        self.make(form, &[Term::START, Term::START, address])
    }

    /// Takes it for granted that a term is within `range`.
    pub fn assume(&mut self, term: Term, range: Range) {
        if self.as_number(term).is_none() {
            self.nodes[term.0 as usize].range = range;
        }
    }

    /// From now on, floats that cancel to 1 in real algebra are that number, as the length of a unit vector is.
    pub fn cancel_to_one(&mut self) {
        let one = self.node(Term::TRUE).fingerprint;
        self.by_fingerprint.insert((true, one), Term::TRUE);
    }

    /// The term as it is given, with no simplification.
    pub fn make(&mut self, form: Form, args: &[Term]) -> Term {
        self.make_with(form, args, None)
    }

    pub(super) fn make_with(
        &mut self,
        form: Form,
        args: &[Term],
        fingerprint: Option<Fingerprint>,
    ) -> Term {
        let (key, term) = ((form, Box::from(args)), Term(self.nodes.len() as u32));
        if let Some(&known) = self.by_form.get(&key) {
            return known;
        }
        self.by_form.insert(key, term);
        let branches = || args[1..].iter().map(|&arg| self.node(arg));
        let (is_table, is_condition) = match form {
            Form::Constant(_) => (true, term <= Term::TRUE),
            Form::Choice => (
                branches().all(|node| node.is_table),
                branches().all(|node| node.is_condition),
            ),
            _ => (false, false),
        };
        let varies = matches!(
            form,
            Form::Input(Input::Wire { .. })
                | Form::Subgroup(..)
                | Form::Barrier
                | Form::Found
                | Form::Carried
        );
        let start = self.args.len() as u32;
        self.args.extend(args);
        self.nodes.push(Node {
            form,
            args: (start, self.args.len() as u32),
            fingerprint: fingerprint.unwrap_or_else(|| match form {
                Form::Constant(bits) => Fingerprint::of_number(f64::from_bits(bits), term),
                _ => Fingerprint::of_unknown(term),
            }),
            range: self.range_of(form, args),
            is_table,
            is_condition,
            is_uniform: !varies && args.iter().all(|&arg| self.is_uniform(arg)),
        });
        term
    }

    /// The value of a term of operations and choices, where `given` has one for each of its inputs.
    pub fn evaluate(&mut self, root: Term, given: &dyn Fn(Term) -> Option<f64>) -> f64 {
        let mut values = FxHashMap::<Term, Term>::default();
        for term in self.closure([root], |_| Vec::new()) {
            let args = Vec::from_iter(self.args(term).iter().map(|arg| values[arg]));
            let value = match (given(term), self.form(term)) {
                (Some(number), _) => self.number(number),
                (_, Form::Op(op, kind, from)) => self.operate(op, kind, from, &args),
                (_, Form::Choice) => args[if args[0] == Term::FALSE { 2 } else { 1 }],
                _ => term,
            };
            values.insert(term, value);
        }
        self.as_number(values[&root]).unwrap_or(f64::NAN)
    }

    /// All that `roots` are made from, themselves included, each after its arguments.
    /// `more` gives what else a loop rests on, and what stands for a carried variable's arguments.
    pub fn closure(
        &self,
        roots: impl IntoIterator<Item = Term>,
        more: impl Fn(Term) -> Vec<Term>,
    ) -> Vec<Term> {
        let (mut open, mut seen) = (Vec::from_iter(roots), FxHashSet::default());
        while let Some(term) = open.pop() {
            if seen.insert(term) {
                match self.form(term) {
                    Form::Carried => open.extend(more(term)),
                    Form::Loop(_) => open.extend(self.args(term).iter().copied().chain(more(term))),
                    _ => open.extend(self.args(term)),
                }
            }
        }
        let mut all = Vec::from_iter(seen);
        all.sort_unstable();
        all
    }
}
