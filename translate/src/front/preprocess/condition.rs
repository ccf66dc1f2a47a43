//! Evaluates the expression of an `#if`.

use super::lexer::Lexeme;
use super::{Preprocessor, RawKind, RawToken};
use crate::Language;
use crate::diagnostic::Problem;
use crate::limits;
use crate::source::Span;
use crate::tree::{Binary, binary_named};

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self, rest: &[RawToken], span: Span) -> Result<bool, Problem> {
        let mut items = self.expand_line(rest, true);
        for word in items.iter_mut().filter(|item| item.text == "true") {
            if self.unit.language == Language::Hlsl {
                (word.kind, word.text) = (RawKind::Lexeme(Lexeme::Int), "1".into());
                continue;
            }
            let warning =
                Problem::warning(word.site, "`true` is not a macro, so `#if` reads it as 0");
            self.report(warning.help("write 1"));
        }
        let mut parser = Evaluator {
            items: &items,
            span,
            depth: 0,
        };
        let value = parser.conditional(true)?;
        match parser.items.first() {
            Some(extra) => {
                Err(extra.error(format!("unexpected `{}` in this condition", extra.text)))
            }
            None => Ok(value != 0),
        }
    }
}

/// In its methods, `live` is false on the side that `&&`, `||` or `?:` does not evaluate.
struct Evaluator<'a> {
    items: &'a [RawToken],
    span: Span,
    depth: usize,
}

impl Evaluator<'_> {
    fn eat(&mut self, punct: &str) -> bool {
        let found = self.items.first().is_some_and(|item| item.is(punct));
        self.items = &self.items[usize::from(found)..];
        found
    }

    fn expect(&mut self, punct: &str) -> Result<(), Problem> {
        match self.eat(punct) {
            true => Ok(()),
            false => Err(Problem::error(
                self.span,
                format!("this condition lacks a `{punct}`"),
            )),
        }
    }

    fn nested(
        &mut self,
        parse: fn(&mut Self, bool) -> Result<i64, Problem>,
        live: bool,
    ) -> Result<i64, Problem> {
        limits::check(
            self.span,
            "the nesting depth",
            self.depth + 1,
            limits::NESTING,
        )?;
        self.depth += 1;
        let value = parse(self, live);
        self.depth -= 1;
        value
    }

    fn conditional(&mut self, live: bool) -> Result<i64, Problem> {
        let test = self.binary(0, live)?;
        if !self.eat("?") {
            return Ok(test);
        }
        let then = self.nested(Self::conditional, live && test != 0)?;
        self.expect(":")?;
        let otherwise = self.nested(Self::conditional, live && test == 0)?;
        Ok(if test != 0 { then } else { otherwise })
    }

    fn binary(&mut self, lowest: usize, live: bool) -> Result<i64, Problem> {
        let mut left = self.unary(live)?;
        while let [operator, rest @ ..] = self.items
            && let Some((level, op)) = binary_named(&operator.text)
            && level >= lowest
            && op != Binary::Xor
        {
            self.items = rest;
            let settled = (op == Binary::And && left == 0) || (op == Binary::Or && left != 0);
            let right = self.binary(level + 1, live && !settled)?;
            left = match apply(&operator.text, left, right) {
                None if live => return Err(operator.error("division by zero in this condition")),
                value => value.unwrap_or(0),
            };
        }
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Result<i64, Problem> {
        let [item, rest @ ..] = self.items else {
            return Err(Problem::error(self.span, "this condition lacks a value"));
        };
        self.items = rest;
        match item.text.as_str() {
            "(" => {
                let value = self.nested(Self::conditional, live)?;
                self.expect(")").map(|()| value)
            }
            "+" => self.nested(Self::unary, live),
            "-" => self.nested(Self::unary, live).map(i64::wrapping_neg),
            "~" => self.nested(Self::unary, live).map(|value| !value),
            "!" => self
                .nested(Self::unary, live)
                .map(|value| i64::from(value == 0)),
            "defined" => Err(item.error("expected `defined NAME` or `defined(NAME)`")),
            _ if item.is_word() => Ok(0),
            text => integer(text)
                .filter(|_| item.kind == RawKind::Lexeme(Lexeme::Int))
                .ok_or_else(|| item.error(format!("`#if` takes integers, not `{text}`"))),
        }
    }
}

fn integer(text: &str) -> Option<i64> {
    let (digits, radix) = match text.trim_end_matches(['u', 'U', 'l', 'L']) {
        digits if digits.starts_with("0x") || digits.starts_with("0X") => (&digits[2..], 16),
        digits if digits.starts_with('0') => (digits, 8),
        digits => (digits, 10),
    };
    u64::from_str_radix(digits, radix)
        .ok()
        .map(u64::cast_signed)
}

fn apply(operator: &str, left: i64, right: i64) -> Option<i64> {
    Some(match operator {
        "||" => (left != 0 || right != 0).into(),
        "&&" => (left != 0 && right != 0).into(),
        "|" => left | right,
        "^" => left ^ right,
        "&" => left & right,
        "==" => (left == right).into(),
        "!=" => (left != right).into(),
        "<" => (left < right).into(),
        ">" => (left > right).into(),
        "<=" => (left <= right).into(),
        ">=" => (left >= right).into(),
        "<<" => left.wrapping_shl(right as u32),
        ">>" => left.wrapping_shr(right as u32),
        "+" => left.wrapping_add(right),
        "-" => left.wrapping_sub(right),
        "*" => left.wrapping_mul(right),
        "/" if right != 0 => left.wrapping_div(right),
        "%" if right != 0 => left.wrapping_rem(right),
        _ => return None,
    })
}
