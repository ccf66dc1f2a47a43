//! The sizes and conditions of a pass, which mpv writes in reverse Polish notation.

/// mpv's own limit.
const MAX_WORDS: usize = 32;
/// Numbers are equal to mpv if they are within this fraction of each other.
const TOLERANCE: f64 = 1e-6;

#[derive(Clone)]
pub enum Expression {
    Number(f64),
    Leaf(Leaf),
    Not(Box<Self>),
    Binary(char, Box<[Self; 2]>),
}

#[derive(Clone)]
pub enum Leaf {
    /// A texture's width or height.
    Side(String, usize),
    Parameter(String),
}

/// How tightly a printed expression holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Atom,
}

impl Expression {
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.split_whitespace().count() > MAX_WORDS {
            return Err(format!(
                "the expression is over the limit of {MAX_WORDS} words"
            ));
        }
        let mut stack = Vec::new();
        for word in text.split_whitespace() {
            let mut operand = || stack.pop().ok_or(format!("`{word}` lacks an operand"));
            let number = word.parse().ok().filter(|number: &f64| number.is_finite());
            let expression = match (word, word.rsplit_once('.'), number) {
                (.., Some(number)) => Self::Number(number),
                ("!", ..) => Self::Not(Box::new(operand()?)),
                ("+" | "-" | "*" | "/" | "%" | "<" | ">" | "=", ..) => {
                    let (right, left) = (operand()?, operand()?);
                    Self::Binary(char::from(word.as_bytes()[0]), Box::new([left, right]))
                }
                (_, Some((name, "w" | "width")), _) => Self::Leaf(Leaf::Side(name.into(), 0)),
                (_, Some((name, "h" | "height")), _) => Self::Leaf(Leaf::Side(name.into(), 1)),
                _ => Self::Leaf(Leaf::Parameter(word.into())),
            };
            stack.push(expression);
        }
        let whole = stack.pop().filter(|_| stack.is_empty());
        whole.ok_or(format!("`{text}` does not come to one value"))
    }

    /// Whether `test` holds of it or of any part of it.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Not(inner) => inner.any(test),
                Self::Binary(_, both) => both.iter().any(|inner| inner.any(test)),
                _ => false,
            }
    }

    /// Whether it can only be 0 or 1.
    pub fn is_boolean(&self) -> bool {
        match self {
            Self::Not(_) | Self::Binary('<' | '>' | '=', _) => true,
            Self::Binary('*', both) => both.iter().all(Self::is_boolean),
            _ => false,
        }
    }

    /// Whether it may have a fraction.
    pub fn may_be_fraction(&self) -> bool {
        self.any(&|part| match part {
            Self::Number(number) => number.fract() != 0.0,
            _ => matches!(part, Self::Binary('/', _) | Self::Leaf(Leaf::Parameter(_))),
        })
    }

    fn may_be_rounded(&self) -> bool {
        matches!(self, Self::Binary(..)) && self.may_be_fraction()
    }

    fn may_be_negative(&self) -> bool {
        self.any(&|part| match part {
            Self::Number(number) => *number < 0.0,
            _ => matches!(part, Self::Binary('-', _) | Self::Leaf(Leaf::Parameter(_))),
        })
    }

    /// As a manifest's expression. `spell` gives each leaf, as an operand.
    pub fn to_number<E>(&self, spell: &impl Fn(&Leaf) -> Result<String, E>) -> Result<String, E> {
        self.print(Precedence::Or, spell)
    }

    /// The manifest's expressions that all hold where this one is not 0. Each is an operand of `&&`.
    pub fn to_conditions<E>(
        &self,
        spell: &impl Fn(&Leaf) -> Result<String, E>,
    ) -> Result<Vec<String>, E> {
        Ok(match self {
            Self::Binary('*', both) => {
                [both[0].to_conditions(spell)?, both[1].to_conditions(spell)?].concat()
            }
            _ if self.is_boolean() => vec![self.print(Precedence::And, spell)?],
            _ => vec![format!("{} != 0", self.print(Precedence::Sum, spell)?)],
        })
    }

    /// In parentheses if it holds together less than `least`.
    fn print<E>(
        &self,
        least: Precedence,
        spell: &impl Fn(&Leaf) -> Result<String, E>,
    ) -> Result<String, E> {
        use Precedence::*;
        let (own, text) = match self {
            Self::Number(number) => (if *number < 0.0 { Sum } else { Atom }, number.to_string()),
            Self::Leaf(leaf) => (Atom, spell(leaf)?),
            Self::Not(inner) => (Comparison, format!("{} == 0", inner.print(Sum, spell)?)),
            // mpv's remainder has the sign of the dividend, and that of `mod` the sign of the divisor.
            Self::Binary('%', both) if self.may_be_negative() => {
                let (a, b) = (both[0].print(Product, spell)?, both[1].print(Atom, spell)?);
                (Sum, format!("{a} - {b} * trunc({a} / {b})"))
            }
            Self::Binary('=', both) if both.iter().any(Self::may_be_rounded) => {
                let (a, b) = (both[0].print(Sum, spell)?, both[1].print(Product, spell)?);
                (
                    Comparison,
                    format!("abs({a} - {b}) <= {TOLERANCE} * abs({b})"),
                )
            }
            Self::Binary(operator, both) => {
                let (own, left, right) = match operator {
                    '+' | '-' => (Sum, Sum, Product),
                    '*' | '/' => (Product, Product, Atom),
                    '%' => (Atom, Or, Or),
                    _ => (Comparison, Sum, Sum),
                };
                let (a, b) = (both[0].print(left, spell)?, both[1].print(right, spell)?);
                let text = match operator {
                    '%' => format!("mod({a}, {b})"),
                    '=' => format!("{a} == {b}"),
                    _ => format!("{a} {operator} {b}"),
                };
                (own, text)
            }
        };
        Ok(if own < least {
            format!("({text})")
        } else {
            text
        })
    }
}
