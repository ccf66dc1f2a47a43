//! Holds the rules that make terms to the numbers: a random expression and its term agree on every input that is tried.

use super::{Algebra, Form, Input, Range, Term, Terms};
use crate::code::op::Kind::{self, Bool, Float, Sint, Uint};
use crate::code::op::Op::{self, *};
use crate::scramble;

const ON_INTEGERS: [Op; 16] = [
    Add, Subtract, Multiply, Divide, Remainder, Modulo, Min, Max, And, Or, Xor, ShiftLeft,
    ShiftRight, Less, LessEqual, Equal,
];
const ON_FLOATS: [Op; 11] = [
    Add, Subtract, Multiply, Divide, Min, Max, Step, Less, LessEqual, Equal, NotEqual,
];
const INTEGERS: [f64; 12] = [
    0.0,
    1.0,
    2.0,
    3.0,
    7.0,
    8.0,
    31.0,
    255.0,
    -1.0,
    -9.0,
    2147483647.0,
    -2147483648.0,
];
const FLOATS: [f64; 11] = [
    0.0,
    1.0,
    -1.0,
    0.5,
    2.0,
    -2.5,
    300.0,
    3e9,
    -3e38,
    f64::INFINITY,
    f64::NAN,
];
/// The inputs. The last two are bounded, as a size and a colour are.
const INPUTS: [(Kind, Option<[f64; 2]>); 7] = [
    (Sint, None),
    (Sint, None),
    (Uint, None),
    (Float, None),
    (Float, None),
    (Uint, Some([1.0, 255.0])),
    (Float, Some([0.0, 1.0])),
];
const WORLDS: usize = 24;

/// A term, and what plain arithmetic gives in each world. `None` is undefined.
#[derive(Clone)]
struct Value {
    term: Term,
    kind: Kind,
    numbers: [Option<f64>; WORLDS],
}

struct Expressions {
    terms: Terms,
    values: Vec<Value>,
    seed: u64,
}

fn wrapped(kind: Kind, number: f64) -> f64 {
    kind.number(kind.bits(number))
}

fn edges(kind: Kind) -> &'static [f64] {
    if kind == Float { &FLOATS } else { &INTEGERS }
}

impl Expressions {
    fn new(seed: u64) -> Self {
        let mut own = Self {
            terms: Terms::new(Algebra::Exact, u64::MAX),
            values: Vec::new(),
            seed: seed << 20,
        };
        for (number, (kind, bounds)) in (0..).zip(INPUTS) {
            let form = Form::Input(Input::Fact(number));
            let term = match bounds {
                Some([low, high]) => own.terms.unknown(form, &[], Range::new(low, high)),
                None => own.terms.make(form, &[]),
            };
            let mut allowed = edges(kind).to_vec();
            allowed.retain(|it| bounds.is_none_or(|[low, high]| (low..=high).contains(it)));
            let numbers = std::array::from_fn(|_| Some(wrapped(kind, own.pick(&allowed))));
            own.values.push(Value {
                term,
                kind,
                numbers,
            });
        }
        own
    }

    fn pick<T: Clone>(&mut self, among: &[T]) -> T {
        self.seed += 1;
        among[(scramble(self.seed) % among.len() as u64) as usize].clone()
    }

    /// An earlier value of `kind`, or a finite constant.
    fn operand(&mut self, kind: Kind) -> Value {
        let earlier = Vec::from_iter(self.values.iter().filter(|it| it.kind == kind).cloned());
        if !earlier.is_empty() && self.pick(&[true, true, false]) {
            return self.pick(&earlier);
        }
        let number = wrapped(
            kind,
            self.pick(&edges(kind)[..if kind == Float { 9 } else { 12 }]),
        );
        Value {
            term: self.terms.constant(kind, number),
            kind,
            numbers: [Some(number); WORLDS],
        }
    }

    fn grow(&mut self) -> Value {
        let from = self.pick(&[Sint, Uint, Float]);
        let (op, kind, kinds) = match self.pick(&[0, 0, 0, 0, 1, 2, 3, 4]) {
            0 => match self.pick(if from == Float {
                &ON_FLOATS[..]
            } else {
                &ON_INTEGERS
            }) {
                op @ (Less | LessEqual | Equal | NotEqual) => (op, Bool, vec![from; 2]),
                op => (op, from, vec![from; 2]),
            },
            1 if from == Float => (
                self.pick(&[Negate, Abs, Floor, Fract, Sign]),
                from,
                vec![from],
            ),
            1 => (
                self.pick(&[Negate, Abs, Not, HighestBit, CountBits]),
                from,
                vec![from],
            ),
            2 => (Select, from, vec![Bool, from, from]),
            3 if from == Float => (Convert, self.pick(&[Sint, Uint]), vec![from]),
            3 => self.pick(&[
                (Convert, Float, vec![from]),
                (
                    Bitcast(from),
                    if from == Sint { Uint } else { Sint },
                    vec![from],
                ),
            ]),
            _ => self.pick(&[
                (And, Bool, vec![Bool; 2]),
                (Or, Bool, vec![Bool; 2]),
                (IsNan, Bool, vec![Float]),
                (IsInf, Bool, vec![Float]),
            ]),
        };
        let operands = Vec::from_iter(kinds.iter().map(|&kind| self.operand(kind)));
        let args = Vec::from_iter(operands.iter().map(|it| it.term));
        let numbers = std::array::from_fn(|world| {
            let mut args = [0.0; 4];
            for (arg, operand) in args.iter_mut().zip(&operands) {
                *arg = operand.numbers[world]?;
            }
            let result = op.apply(kind, args);
            op.undefined(kind, args, result)
                .is_none()
                .then(|| wrapped(kind, result))
        });
        self.values.push(Value {
            term: self.terms.operate(op, kind, kinds[0], &args),
            kind,
            numbers,
        });
        self.values[self.values.len() - 1].clone()
    }

    fn evaluate(&self, term: Term, world: usize) -> f64 {
        let arg = |at: usize| {
            self.terms
                .args(term)
                .get(at)
                .map_or(0.0, |&arg| self.evaluate(arg, world))
        };
        match self.terms.form(term) {
            Form::Constant(bits) => f64::from_bits(bits),
            Form::Input(Input::Fact(input)) => self.values[input as usize].numbers[world].unwrap(),
            Form::Choice => arg(if arg(0) != 0.0 { 1 } else { 2 }),
            Form::Op(op, kind, from) => wrapped(
                kind,
                op.apply(kind, [0, 1, 2, 3].map(|at| wrapped(from, arg(at)))),
            ),
            form => unreachable!("{form:?}"),
        }
    }

    fn show(&self, term: Term) -> String {
        let args = Vec::from_iter(self.terms.args(term).iter().map(|&arg| self.show(arg)));
        match self.terms.as_number(term) {
            Some(number) => number.to_string(),
            None => format!("{:?}[{}]", self.terms.form(term), args.join(", ")),
        }
    }
}

#[test]
fn a_term_has_the_value_of_its_expression() {
    for seed in 0..4000 {
        let mut expressions = Expressions::new(seed);
        for _ in 0..14 {
            let Value {
                term,
                kind,
                numbers,
            } = expressions.grow();
            for (world, expected) in numbers
                .into_iter()
                .enumerate()
                .filter_map(|(world, it)| Some((world, it?)))
            {
                let found = wrapped(kind, expressions.evaluate(term, world));
                let inputs = || {
                    Vec::from_iter(
                        expressions.values[..INPUTS.len()]
                            .iter()
                            .map(|it| it.numbers[world]),
                    )
                };
                assert!(
                    found == expected || (found.is_nan() && expected.is_nan()),
                    "seed {seed}: {} is {found} and not {expected} on {:?}",
                    expressions.show(term),
                    inputs(),
                );
            }
        }
    }
}
