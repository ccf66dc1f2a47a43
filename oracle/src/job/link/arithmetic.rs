//! The value of a condition whose macros are expanded, by C's rules. A float may be tested and compared too.

/// The loosest come first.
const OPERATORS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

#[derive(Clone, Copy)]
enum Number {
    Whole(i64),
    Float(f64),
}
use Number::{Float, Whole};

impl Number {
    fn parse(literal: &str) -> Option<Self> {
        let lower = literal.to_ascii_lowercase();
        let digits = lower.trim_end_matches(['u', 'i', 'l']);
        let whole = |digits, radix| i64::from_str_radix(digits, radix).ok().map(Whole);
        match digits.strip_prefix("0x") {
            Some(hex) => whole(hex, 16),
            None if !digits.starts_with(|c: char| c.is_ascii_digit() || c == '.') => {
                literal.parse::<bool>().ok().map(Self::from)
            }
            None if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
                whole(digits, if digits.starts_with('0') { 8 } else { 10 })
            }
            None => digits.trim_end_matches(['f', 'h']).parse().ok().map(Float),
        }
    }

    fn float(self) -> f64 {
        match self {
            Whole(number) => number as f64,
            Float(number) => number,
        }
    }

    fn is_true(self) -> bool {
        self.float() != 0.0
    }

    fn with(self, operator: &str, other: Self) -> Option<Self> {
        let order = match (self, other) {
            (Whole(left), Whole(right)) => left.cmp(&right),
            _ => self.float().partial_cmp(&other.float())?,
        };
        Some(match (operator, self, other) {
            ("||", ..) => (self.is_true() || other.is_true()).into(),
            ("&&", ..) => (self.is_true() && other.is_true()).into(),
            ("==", ..) => order.is_eq().into(),
            ("!=", ..) => order.is_ne().into(),
            ("<", ..) => order.is_lt().into(),
            (">", ..) => order.is_gt().into(),
            ("<=", ..) => order.is_le().into(),
            (">=", ..) => order.is_ge().into(),
            (_, Whole(left), Whole(right)) => Whole(match operator {
                "|" => left | right,
                "^" => left ^ right,
                "&" => left & right,
                "<<" => left.checked_shl(right.try_into().ok()?)?,
                ">>" => left.checked_shr(right.try_into().ok()?)?,
                "+" => left.checked_add(right)?,
                "-" => left.checked_sub(right)?,
                "*" => left.checked_mul(right)?,
                "/" => left.checked_div(right)?,
                _ => left.checked_rem(right)?,
            }),
            _ => return None,
        })
    }
}

impl From<bool> for Number {
    fn from(holds: bool) -> Self {
        Whole(holds.into())
    }
}

/// `None` if `tokens` are no expression, or one with no value.
pub(super) fn holds(tokens: &[String]) -> Option<bool> {
    let mut rest = tokens;
    let value = binary(&mut rest, 0)?;
    rest.is_empty().then_some(value.is_true())
}

/// Takes operands from `rest` for as long as operators of this level or a tighter one join them.
fn binary(rest: &mut &[String], least: usize) -> Option<Number> {
    let mut left = operand(rest)?;
    while let [operator, after @ ..] = *rest
        && let Some(level) = (OPERATORS.iter()).position(|all| all.contains(&operator.as_str()))
        && level >= least
    {
        *rest = after;
        left = left.with(operator, binary(rest, level + 1)?)?;
    }
    Some(left)
}

fn operand(rest: &mut &[String]) -> Option<Number> {
    match rest.split_off_first()?.as_str() {
        "(" => binary(rest, 0).filter(|_| rest.split_off_first().is_some_and(|end| end == ")")),
        "!" => Some((!operand(rest)?.is_true()).into()),
        "~" => operand(rest)?.with("^", Whole(-1)),
        "+" => operand(rest),
        "-" => match operand(rest)? {
            Whole(number) => number.checked_neg().map(Whole),
            Float(number) => Some(Float(-number)),
        },
        literal => Number::parse(literal),
    }
}
