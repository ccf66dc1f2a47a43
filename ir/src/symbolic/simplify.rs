//! Makes the term of an operation, in one form for the several ways to spell it.
//!
//! Every rule here is an identity. A rule that is missing costs a proof, and one that is wrong
//! proves a wrong port, so the tests hold each to the numbers that [`Op::apply`] gives.

use rustc_hash::FxHashSet;

use super::field::Fingerprint;
use super::range::Range;
use super::term::{Algebra, Form, Term, Terms};
use crate::code::op::Kind::{self, Bool, Float, Half, Sint, Uint};
use crate::code::op::Op::{self, *};

const EXPONENT_BITS: f64 = 0x7f80_0000 as f64;
const LONGEST_TABLE: f64 = 32.0;
/// A float from here on has no fraction, so adding one is how a shader rounds.
const ROUNDING_ADDEND: f64 = (1 << 23) as f64;

impl Terms {
    /// On 32-bit floats.
    pub fn float(&mut self, op: Op, args: &[Term]) -> Term {
        self.alike(op, Float, args)
    }

    /// On unsigned integers.
    pub fn integer(&mut self, op: Op, args: &[Term]) -> Term {
        self.alike(op, Uint, args)
    }

    /// With operands of `kind`, and a result of that kind unless it is a comparison.
    pub fn alike(&mut self, op: Op, kind: Kind, args: &[Term]) -> Term {
        let compares = matches!(op, Less | LessEqual | Equal | NotEqual | IsNan | IsInf);
        self.operate(op, if compares { Bool } else { kind }, kind, args)
    }

    pub fn with_number(&mut self, op: Op, kind: Kind, term: Term, number: f64) -> Term {
        let number = self.constant(kind, number);
        self.alike(op, kind, &[term, number])
    }

    /// Applies `op` to the unsigned integer `term` and the constant `number`.
    pub fn by(&mut self, op: Op, term: Term, number: u32) -> Term {
        self.with_number(op, Uint, term, number.into())
    }

    /// `kind` is that of the result, and `from` that of the first operand.
    pub fn operate(&mut self, op: Op, kind: Kind, from: Kind, args: &[Term]) -> Term {
        if from == Bool || op == Select {
            return self.logic(op, args);
        }
        if (op, from) == (Bitcast(Half), Float) {
            let half = self.operate(Convert, Half, Float, args);
            return self.operate(op, kind, Half, &[half]);
        }
        let mut unknown = (0..args.len()).filter(|&at| self.as_number(args[at]).is_none());
        let is_test = matches!(op, Less | LessEqual | Equal | NotEqual | Convert | Round);
        match (unknown.next(), unknown.next()) {
            (None, _) => return self.fold(op, kind, from, args),
            // A flag that is kept as a number.
            (Some(at), None) if is_test && self.node(args[at]).is_table => {
                let mut args = args.to_vec();
                return self.map_leaves(args[at], &mut |terms, leaf| {
                    args[at] = leaf;
                    terms.fold(op, kind, from, &args)
                });
            }
            _ => {}
        }
        let is_natural = args.iter().all(|&arg| self.range(arg).is_natural());
        let minds_sign = matches!(
            op,
            Less | LessEqual
                | Min
                | Max
                | Divide
                | Remainder
                | Modulo
                | ShiftRight
                | Abs
                | Sign
                | HighestBit
                | MultiplyHigh
                | Convert
        );
        let from = if from == Sint && (is_natural || !minds_sign) {
            Uint
        } else {
            from
        };
        let kind = match (op, kind) {
            (Less | LessEqual | Equal | NotEqual | IsNan | IsInf, _) => Bool,
            (Convert, Sint) if from.is_float() && !self.fits_either_sign(args[0]) => Sint,
            (_, Sint | Uint) if from == Sint => Sint,
            (_, Sint) => Uint,
            _ => kind,
        };
        let rewritten = match op {
            Convert | Bitcast(_) => self.converted(op, kind, from, args[0]),
            _ if kind == Bool => self.compared(op, from, args),
            _ if kind.is_float() => self.on_floats(op, kind, args),
            _ => self.on_integers(op, from, args),
        };
        rewritten.unwrap_or_else(|| self.plain(op, kind, from, args))
    }

    fn fits_either_sign(&self, float: Term) -> bool {
        self.range(float).is_natural() && self.range(float).high < i32::MAX.into()
    }

    fn fold(&mut self, op: Op, kind: Kind, from: Kind, args: &[Term]) -> Term {
        let mut numbers = [0.0; 4];
        for (number, &arg) in numbers.iter_mut().zip(args) {
            *number = self.as_number(arg).unwrap_or_default();
            if from == Uint {
                *number = Uint.number(Uint.bits(*number));
            }
        }
        self.constant(kind, op.apply(kind, numbers))
    }

    fn logic(&mut self, op: Op, args: &[Term]) -> Term {
        let first = self.condition(args[0]);
        if op == Select {
            let otherwise = self.not(first);
            let accept = self.restrict(args[1], first);
            let reject = self.restrict(args[2], otherwise);
            return self.choose(first, accept, reject);
        }
        let last = self.condition(args[args.len() - 1]);
        let opposite = self.not(last);
        match op {
            Not => opposite,
            And => self.and(first, last),
            Or => self.or(first, last),
            Equal => self.choose(first, last, opposite),
            NotEqual | Xor => self.choose(first, opposite, last),
            // A conversion: the number is the same choice between 1 and 0.
            _ => first,
        }
    }

    /// Sums and products that are equal as polynomials are one term.
    fn plain(&mut self, op: Op, kind: Kind, from: Kind, args: &[Term]) -> Term {
        let mut args = args.to_vec();
        if op.commutes() {
            args.sort_unstable();
        }
        let op = if matches!(op, Bitcast(_)) {
            Bitcast(from)
        } else {
            op
        };
        let Some(fingerprint) = self.polynomial(op, kind, &args) else {
            let term = self.make(Form::Op(op, kind, from), &args);
            return if kind == Bool {
                self.condition(term)
            } else {
                term
            };
        };
        if let Some(number) = fingerprint.integer().filter(|_| kind == Uint) {
            return self.number(number.into());
        }
        for &arg in &args {
            let key = (kind == Float, self.node(arg).fingerprint);
            // A float that cancels to a constant may be how a shader tests for NaN.
            if self.as_number(arg).is_none() {
                self.by_fingerprint.entry(key).or_insert(arg);
            }
        }
        if let Some(&known) = self.by_fingerprint.get(&(kind == Float, fingerprint)) {
            return known;
        }
        let term = self.make_with(Form::Op(op, kind, from), &args, Some(fingerprint));
        self.by_fingerprint
            .insert((kind == Float, fingerprint), term);
        term
    }

    /// An identity over the integers also holds where they wrap.
    fn polynomial(&self, op: Op, kind: Kind, args: &[Term]) -> Option<Fingerprint> {
        if kind != Uint && (kind, self.algebra) != (Float, Algebra::Real) {
            return None;
        }
        let [a, b] = [args[0], args[args.len() - 1]].map(|arg| self.node(arg).fingerprint);
        let rounds = |&arg: &Term| {
            self.as_number(arg)
                .is_some_and(|it| it.abs() >= ROUNDING_ADDEND)
        };
        match op {
            Add | Subtract if kind == Float && args.iter().any(rounds) => None,
            Add => Some(a.plus(b)),
            Subtract => Some(a.plus(b.negate())),
            Negate => Some(a.negate()),
            Multiply => Some(a.multiply(b)),
            Divide if kind == Float => a.divide(b),
            _ => None,
        }
    }

    /// `a - b`, if that is the same for every input.
    pub fn distance(&self, a: Term, b: Term) -> Option<i32> {
        self.polynomial(Subtract, Uint, &[a, b])?.integer()
    }

    /// The factors of a float that may be zero. Each is squared, so that its sign does not count.
    pub fn vanishing_factors(&self, product: Term) -> Vec<Fingerprint> {
        let (mut open, mut seen, mut factors) = (vec![product], FxHashSet::default(), Vec::new());
        while let Some(term) = open.pop() {
            let node = self.node(term);
            match node.form {
                _ if !seen.insert(term) || node.range.low > 0.0 || node.range.high < 0.0 => {}
                Form::Op(Multiply | Negate, ..) => open.extend(self.args(term)),
                Form::Op(Divide, ..) => open.push(self.args(term)[0]),
                _ => factors.push(node.fingerprint.multiply(node.fingerprint)),
            }
        }
        factors
    }

    /// The operands of `term`, if it is this operation.
    pub fn operands(&self, term: Term, op: Op) -> Option<&[Term]> {
        matches!(self.form(term), Form::Op(own, ..) if own == op).then(|| self.args(term))
    }

    fn converted(&mut self, op: Op, kind: Kind, from: Kind, value: Term) -> Option<Term> {
        if kind == from || !(kind.is_float() || from.is_float() || kind == Bool) {
            return Some(value);
        }
        match (op, kind, self.form(value)) {
            (Convert, Bool, _) => Some(self.alike(NotEqual, from, &[value, Term::FALSE])),
            (Bitcast(_), Float | Half, Form::Op(Bitcast(_), _, was)) if was == kind => {
                Some(self.args(value)[0])
            }
            (Bitcast(_), Uint, Form::Op(Bitcast(_), Float, _)) => Some(self.args(value)[0]),
            (Convert, Half, Form::Op(Convert, Float, Half)) => Some(self.args(value)[0]),
            _ => None,
        }
    }

    fn compared(&mut self, op: Op, from: Kind, args: &[Term]) -> Option<Term> {
        let (a, b) = (args[0], args[args.len() - 1]);
        let (left, right) = (self.range(a), self.range(b));
        let are_bounded = self.are_bounded([a, b], from == Uint && op != Equal);
        let opposite = |terms: &mut Self, op, args: [Term; 2]| {
            let opposite = terms.alike(op, from, &args);
            terms.not(opposite)
        };
        Some(match op {
            IsNan | IsInf => {
                let wide = self.operate(Convert, Float, from, &[a]);
                let bits = self.operate(Bitcast(Float), Uint, Float, &[wide]);
                let size = self.with_number(And, Uint, bits, i32::MAX.into());
                let infinity = self.number(EXPONENT_BITS);
                self.integer(if op == IsNan { Less } else { Equal }, &[infinity, size])
            }
            NotEqual => opposite(self, Equal, [a, b]),
            LessEqual if are_bounded || !from.is_float() => opposite(self, Less, [b, a]),
            Less if are_bounded && left.high < right.low => Term::TRUE,
            Less if a == b || (are_bounded && left.low >= right.high) => Term::FALSE,
            Equal if are_bounded && (left.high < right.low || right.high < left.low) => Term::FALSE,
            _ if from.is_float() => return None,
            Equal => match self.distance(a, b) {
                Some(0) => Term::TRUE,
                Some(_) => Term::FALSE,
                None => self.solved(a, b).or_else(|| self.solved(b, a))?,
            },
            Less if from == Uint && self.is_clamped_below(a, b) => Term::TRUE,
            Less if from == Uint && b == Term::FALSE => Term::FALSE,
            Less if from == Uint && b == Term::TRUE => self.integer(Equal, &[a, Term::FALSE]),
            Less => {
                let largest = if from == Uint { -1 } else { i32::MAX };
                let bound = self
                    .as_number(a)
                    .filter(|&bound| bound != f64::from(largest))?;
                let next = self.constant(from, bound + 1.0);
                opposite(self, Less, [b, next])
            }
            _ => return None,
        })
    }

    /// Whether the ranges of two terms tell their order.
    fn are_bounded(&self, both: [Term; 2], is_unsigned: bool) -> bool {
        let tells = |range: Range| range.is_natural() || (range.is_known() && !is_unsigned);
        both.into_iter().all(|term| tells(self.range(term)))
    }

    /// The operation and the two operands of `term`, if it has two unsigned ones.
    fn unsigned_pair(&self, term: Term) -> Option<(Op, [Term; 2])> {
        match (self.form(term), self.args(term)) {
            (Form::Op(op, _, Uint), &[a, b]) => Some((op, [a, b])),
            _ => None,
        }
    }

    /// Swaps the operands if the first is a constant.
    fn constant_last(&self, [a, b]: [Term; 2]) -> [Term; 2] {
        self.as_number(a).map_or([a, b], |_| [b, a])
    }

    /// Whether `index` is `min(x, count - 1)` or the like, which is less than `count`.
    fn is_clamped_below(&self, index: Term, count: Term) -> bool {
        let is_last =
            |&it: &Term| self.range(it).is_natural() && self.distance(count, it) > Some(0);
        self.form(index) == Form::Op(Min, Uint, Uint) && self.args(index).iter().any(is_last)
    }

    /// `x` and `n`, if `term` is the unsigned `x / n` for a constant `n`.
    fn quotient(&self, term: Term) -> Option<(Term, u32)> {
        let (op, [dividend, by]) = self.unsigned_pair(term)?;
        match (op, Uint.bits(self.as_number(by)?)) {
            (Divide, by @ 1..) => Some((dividend, by)),
            (ShiftRight, by) => Some((dividend, 1u32.checked_shl(by)?)),
            _ => None,
        }
    }

    /// `term == number` as a test of what `term` was made from by adding a constant or by a bound that is not reached.
    fn solved(&mut self, term: Term, number: Term) -> Option<Term> {
        let (op, operands) = self.unsigned_pair(term)?;
        if let Some(table) = self.as_number(number).and_then(|_| self.tabulated(term, 3)) {
            return Some(self.integer(Equal, &[table, number]));
        }
        let [inner, constant] = self.constant_last(operands);
        let [number, constant] = [self.as_number(number)?, self.as_number(constant)?];
        match op {
            Add => Some(self.with_number(Equal, Uint, inner, number - constant)),
            Min if (0.0..constant).contains(&number) => {
                Some(self.with_number(Equal, Uint, inner, number))
            }
            _ => None,
        }
    }

    /// A sum or product of clamped indexes into short arrays, as a choice among the numbers that it can be.
    fn tabulated(&mut self, term: Term, depth: u32) -> Option<Term> {
        let Some((op, [a, b])) = self.unsigned_pair(term) else {
            return self.as_number(term).map(|_| term);
        };
        if op == Min {
            let [index, last] = self.constant_last([a, b]);
            let count = self
                .as_number(last)
                .filter(|last| (0.0..=LONGEST_TABLE).contains(last))?;
            // Terms do not know that the tests exclude each other, so they come in a port's usual order.
            return Some((0..count as u32).rev().fold(last, |rest, at| {
                let (is_there, at) = (self.by(Equal, index, at), self.number(at.into()));
                self.choose(is_there, at, rest)
            }));
        }
        let depth = depth
            .checked_sub(1)
            .filter(|_| matches!(op, Add | Multiply))?;
        let (a, b) = (self.tabulated(a, depth)?, self.tabulated(b, depth)?);
        Some(self.map_leaves(a, &mut |terms, a| {
            terms.map_leaves(b, &mut |terms, b| terms.integer(op, &[a, b]))
        }))
    }

    /// The operand that `min` or `max` always gives.
    fn extreme(&self, op: Op, from: Kind, a: Term, b: Term) -> Option<Term> {
        let (left, right) = (self.range(a), self.range(b));

        let [less, greater] = match self.are_bounded([a, b], from == Uint) {
            _ if a == b => [a, b],
            true if left.high <= right.low => [a, b],
            true if right.high <= left.low => [b, a],
            _ => return None,
        };
        Some(if op == Min { less } else { greater })
    }

    /// `max(min(x, high), low)` as `min(max(x, low), high)`, where the bounds are known to be in order.
    fn reordered_clamp(&mut self, op: Op, from: Kind, a: Term, b: Term) -> Option<Term> {
        let mut ways = [[a, b], [b, a]]
            .into_iter()
            .filter(|_| op == Max && from == Sint);
        let [value, low, high] = ways.find_map(|[inner, low]| {
            let (Form::Op(Min, _, Sint), &[x, y]) = (self.form(inner), self.args(inner)) else {
                return None;
            };
            let mut orders = [[x, low, y], [y, low, x]].into_iter();
            orders.find(|[_, low, high]| self.range(*low).high <= self.range(*high).low)
        })?;
        let raised = self.alike(Max, from, &[value, low]);
        Some(self.alike(Min, from, &[raised, high]))
    }

    fn on_floats(&mut self, op: Op, kind: Kind, args: &[Term]) -> Option<Term> {
        let is_real = (kind, self.algebra) == (Float, Algebra::Real);
        Some(match (op, args) {
            (Multiply, &[Term::TRUE, a]) | (Multiply | Divide, &[a, Term::TRUE]) => a,
            // Dividing by a power of two is exact, and so is its reciprocal.
            (Divide, &[a, by]) => {
                let by = self.as_number(by).filter(|by| {
                    kind == Float && by.abs().log2().fract() == 0.0 && by.abs().log2().abs() < 100.0
                })?;
                self.with_number(Multiply, kind, a, by.recip())
            }
            (Negate, &[a]) => self.operands(a, Negate)?[0],
            (Min | Max, &[a, b]) => self.extreme(op, kind, a, b)?,
            (Step, &[edge, value]) => self.alike(LessEqual, kind, &[edge, value]),
            (SmoothStep, &[start, end, value]) => {
                let [past, width] = [value, end].map(|to| self.alike(Subtract, kind, &[to, start]));
                let share = self.alike(Divide, kind, &[past, width]);
                let share = self.alike(Max, kind, &[share, Term::FALSE]);
                let share = self.alike(Min, kind, &[share, Term::TRUE]);
                let square = self.alike(Multiply, kind, &[share, share]);
                let three = self.number(3.0);
                let twice = self.with_number(Multiply, kind, share, 2.0);
                let rest = self.alike(Subtract, kind, &[three, twice]);
                self.alike(Multiply, kind, &[square, rest])
            }
            (Mix, &[a, b, share]) if is_real => {
                let way = self.float(Subtract, &[b, a]);
                let gone = self.float(Multiply, &[way, share]);
                self.float(Add, &[a, gone])
            }
            (Abs, &[a]) if is_real && self.range(a).is_natural() => a,
            (Fract, &[a]) if is_real => {
                let whole = self.float(Floor, &[a]);
                self.float(Subtract, &[a, whole])
            }
            (InverseSqrt, &[a]) if is_real => {
                let root = self.float(Sqrt, &[a]);
                self.float(Divide, &[Term::TRUE, root])
            }
            _ => return None,
        })
    }

    fn on_integers(&mut self, op: Op, from: Kind, args: &[Term]) -> Option<Term> {
        let (a, b) = (args[0], args[args.len() - 1]);
        if op.commutes() && self.as_number(a).is_some() {
            return self.on_integers(op, from, &[b, a]);
        }
        let number = self.as_number(b).map(|number| Uint.bits(number));
        let fits = |terms: &Self, mask: u32| {
            let range = terms.range(a);
            mask == u32::MAX
                || ((mask + 1).is_power_of_two() && range.is_natural() && range.high <= mask.into())
        };
        let divisor = match (op, from) {
            (Divide, Uint) => number,
            (ShiftRight, Uint) => number.and_then(|by| 1u32.checked_shl(by)),
            _ => None,
        };
        if let Some(((dividend, first), second @ 2..)) = self.quotient(a).zip(divisor)
            && let Some(both) = first.checked_mul(second)
        {
            return Some(self.by(Divide, dividend, both));
        }
        Some(match (op, number) {
            (Min | Max, _) => {
                (self.extreme(op, from, a, b)).or_else(|| self.reordered_clamp(op, from, a, b))?
            }
            (Within, _) => self.integer(Min, args),
            (Not, _) => self.operands(a, Not)?[0],
            (Abs, _) if from == Uint => a,
            (Modulo, _) if from == Uint => self.integer(Remainder, args),
            (And | Or, _) if a == b => a,
            (Or | Xor | ShiftLeft | ShiftRight, Some(0)) | (Divide, Some(1)) => a,
            (And, Some(0)) => Term::FALSE,
            (And, Some(mask)) if fits(self, mask) => a,
            (ShiftLeft, Some(by)) => self.by(Multiply, a, 1 << (by % 32)),
            (ShiftRight, Some(31)) if from == Uint && self.hidden_value(a).is_some() => Term::FALSE,
            (ShiftRight, Some(by @ 32..)) => {
                self.with_number(ShiftRight, from, a, (by % 32).into())
            }
            (Divide, Some(by)) if from == Uint && by.is_power_of_two() => {
                self.by(ShiftRight, a, by.ilog2())
            }
            (Remainder, Some(by)) if from == Uint && by.is_power_of_two() => {
                self.by(And, a, by - 1)
            }
            // A shift takes the low five bits of its count.
            (ShiftLeft | ShiftRight, None) => {
                let [x, y] = self.operands(b, And)?.try_into().ok()?;
                let is_mask = |it| self.as_number(it) == Some(31.0);
                let [_, count] = [[x, y], [y, x]].into_iter().find(|it| is_mask(it[0]))?;
                self.alike(op, from, &[a, count])
            }
            (ExtractBits, Some(count @ 1..32)) => {
                let offset = self
                    .as_number(args[1])
                    .filter(|at| (0.0..=f64::from(32 - count)).contains(at))?;
                let lowered = self.with_number(ShiftRight, Uint, a, offset);
                self.by(And, lowered, (1 << count) - 1)
            }
            _ => return None,
        })
    }

    /// The `x` of `min(x, ~x)`. That has no top bit, and a port shifts it to get a zero which
    /// compilers do not see through, so that `x` stays as it was computed.
    pub(super) fn hidden_value(&self, term: Term) -> Option<Term> {
        let (op, [a, b]) = self.unsigned_pair(term)?;
        (op == Min && self.operands(b, Not)? == [a]).then_some(a)
    }
}
