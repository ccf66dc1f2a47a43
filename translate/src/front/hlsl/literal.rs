//! The value of a number as it is spelt.

use super::*;
use crate::front::preprocess::Token;

pub(super) struct Literal {
    pub value: Number,
    /// As WGSL can spell it.
    spelling: SmolStr,
    /// It has the suffix of a `half`.
    is_half: bool,
}

pub(super) fn read(token: &Token) -> Option<Literal> {
    let text = token.text.as_str();
    let hex = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    let is_half = hex.is_none() && text.ends_with(['h', 'H']);
    let (value, spelling) = if text.ends_with("#INF") {
        (Number::Float(f32::INFINITY), token.text.clone())
    } else if token.kind == TokenKind::Float || is_half {
        let digits = text
            .strip_suffix(['f', 'F', 'h', 'H', 'l', 'L'])
            .unwrap_or(text);
        let spelling = match text.ends_with(['f', 'F']) {
            _ if !digits.contains(['.', 'e', 'E']) => format!("{digits}.0").into(),
            true => token.text.clone(),
            false => digits.into(),
        };
        (Number::Float(digits.parse().ok()?), spelling)
    } else {
        let bare = text.trim_end_matches(['u', 'U', 'l', 'L']);
        let bits = match hex {
            Some(_) => u32::from_str_radix(&bare[2..], 16),
            None => u32::from_str_radix(bare, if bare.starts_with('0') { 8 } else { 10 }),
        };
        match (bits.ok()?, text[bare.len()..].to_lowercase().as_str()) {
            (bits @ ..=0x7fff_ffff, "" | "l") => (Number::Int(bits as i32), bare.into()),
            (bits, "" | "l" | "u" | "ul" | "lu") => (Number::Uint(bits), format!("{bare}u").into()),
            _ => return None,
        }
    };
    Some(Literal {
        value,
        spelling,
        is_half,
    })
}

/// Whether it is made of literals with no suffix, and so takes the precision of what it meets.
pub(super) fn is_untyped(module: &Module, expr: &Expr) -> bool {
    match &expr.op {
        Op::Literal(_, Spelling(text)) => {
            expr.precision == Precision::Full
                && !matches!((&expr.ty, text), (&Type::FLOAT, Some(text)) if text.ends_with(['f', 'F']))
        }
        Op::Var(id) => module[*id].from_macro && expr.ty.is_scalar(),
        Op::Unary(_) | Op::Convert => is_untyped(module, &expr.args[0]),
        // The right side is the shallow one.
        Op::Binary(_) => is_untyped(module, &expr.args[1]) && is_untyped(module, &expr.args[0]),
        _ => false,
    }
}

impl Checker<'_> {
    pub fn literal(&mut self) -> Checked<Expr> {
        let (token, range) = (&self.unit.tokens[self.at()], self.here());
        self.advance();
        // The preprocessor takes `0.xxx` for one number.
        if let Some((digits, letters)) = token.text.split_once('.')
            && let Ok(whole) = digits.parse()
            && letters.starts_with(['x', 'r'])
        {
            return self.field(Expr::int(whole), letters, &range);
        }
        let Some(Literal {
            value,
            spelling,
            is_half,
        }) = read(token)
        else {
            return self
                .refuse(self.problem(&range, format!("`{}` is not a 32-bit number", token.text)));
        };
        let scalar = match value {
            Number::Int(_) => Scalar::Int,
            Number::Uint(_) => Scalar::Uint,
            _ if is_half && self.has_16_bit_types() => Scalar::Half,
            _ => Scalar::Float,
        };
        self.require_type(&Type::Scalar(scalar), &range)?;
        Ok(Expr {
            precision: if is_half {
                Precision::Half
            } else {
                Precision::Full
            },
            ..Expr::new(
                Op::Literal(value.to(scalar), Spelling(Some(spelling))),
                Vec::new(),
                Type::Scalar(scalar),
            )
        })
    }
}
