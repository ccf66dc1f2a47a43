//! Bounds on a term's value, which settle comparisons and show where a sign cannot matter.

use super::term::{Form, Term, Terms};
use crate::code::op::{Kind, Op};

/// An integer counts as signed. A float with two finite bounds is no NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: f64,
    pub high: f64,
}

impl Range {
    pub const ANY: Self = Self::new(f64::NEG_INFINITY, f64::INFINITY);

    pub const fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    pub fn is_known(self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    pub fn is_natural(self) -> bool {
        self.low >= 0.0 && self.is_known()
    }

    fn around(numbers: impl IntoIterator<Item = f64>) -> Self {
        let empty = Self::new(f64::INFINITY, f64::NEG_INFINITY);
        (numbers.into_iter()).fold(empty, |all, number| match number.is_finite() {
            true => Self::new(all.low.min(number), all.high.max(number)),
            false => Self::ANY,
        })
    }
}

impl Terms {
    pub(super) fn range_of(&self, form: Form, args: &[Term]) -> Range {
        match form {
            Form::Constant(bits) => Range::around([f64::from_bits(bits)]),
            Form::Choice | Form::Element => {
                let ranges = args[1..].iter().map(|&arg| self.range(arg));
                Range::around(ranges.flat_map(|range| [range.low, range.high]))
            }
            Form::Op(op, kind, from) => {
                let [a, b] = [args[0], args[args.len() - 1]].map(|arg| self.range(arg));
                let range = bounds(op, kind, from, a, b);
                let (top, slack) = match kind {
                    Kind::Float => (f32::MAX.into(), 1e-6),
                    Kind::Half => (65000.0, 4e-3),
                    _ => (i32::MAX.into(), 0.0),
                };
                let is_rounded = matches!(
                    op,
                    Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Convert
                );
                // The slack is that of rounding. It also covers a tiny value that is flushed to zero.
                let widened = |bound: f64, outwards: f64| match is_rounded && slack > 0.0 {
                    true if bound != 0.0 => {
                        bound + outwards * (slack * bound.abs()).max(slack * slack)
                    }
                    _ => bound,
                };
                match -top <= range.low && range.high <= top {
                    true => Range::new(widened(range.low, -1.0), widened(range.high, 1.0)),
                    false => Range::ANY,
                }
            }
            _ => Range::ANY,
        }
    }
}

/// Before the result is rounded or wraps. `a` and `b` bound the first and the last operand.
fn bounds(op: Op, kind: Kind, from: Kind, a: Range, b: Range) -> Range {
    use Op::*;
    let natural = |high: f64| Range::new(0.0, high);
    let at_corners = || {
        let corners = [a.low, a.high].map(|a| [b.low, b.high].map(|b| [a, b, 0.0, 0.0]));
        let real = if kind.is_float() { kind } else { Kind::Float };
        Range::around(
            corners
                .as_flattened()
                .iter()
                .map(|args| op.apply(real, *args)),
        )
    };
    let is_unsigned = from == Kind::Uint;
    let highs = [a, b].into_iter().filter(|range| range.is_natural());
    let least_high = highs.map(|range| range.high).reduce(f64::min);
    match op {
        And => least_high.map_or(Range::ANY, natural),
        Min if is_unsigned => least_high.map_or(Range::ANY, natural),
        Remainder if is_unsigned && b.is_natural() && b.low > 0.0 => natural(b.high - 1.0),
        ShiftRight if is_unsigned && b.low == b.high && b.low > 0.0 => {
            let whole = if a.is_natural() {
                a
            } else {
                natural(u32::MAX.into())
            };
            let [low, high] = [whole.low, whole.high].map(|end| (end / b.low.exp2()).floor());
            Range::new(low, high)
        }
        CountBits => natural(32.0),
        Min | Max if from == Kind::Sint => {
            let whole = |range: Range| {
                [
                    range.low.max(-f64::from(i32::MAX) - 1.0),
                    range.high.min(i32::MAX.into()),
                ]
            };
            let [low, high] =
                [0, 1].map(|end| op.apply(kind, [whole(a)[end], whole(b)[end], 0.0, 0.0]));
            Range::new(low, high)
        }
        _ if !a.is_known() || !b.is_known() => Range::ANY,
        Add | Subtract | Multiply | Negate | Floor | Ceil | Round | Trunc => at_corners(),
        _ if is_unsigned && !(a.is_natural() && b.is_natural()) => Range::ANY,
        Min | Max => at_corners(),
        Abs => natural(a.high.max(-a.low)),
        Or | Xor if is_unsigned => natural(a.high + b.high),
        Divide if kind.is_float() && (b.low > 0.0 || b.high < 0.0) => at_corners(),
        Divide if is_unsigned && b.low > 0.0 => {
            Range::new((a.low / b.high).floor(), (a.high / b.low).floor())
        }
        Convert if kind.is_float() => a,
        Convert if kind == Kind::Sint || a.low >= 0.0 => Range::new(a.low.trunc(), a.high.trunc()),
        _ => Range::ANY,
    }
}
