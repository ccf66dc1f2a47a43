//! The value of a number as it is spelt.

use crate::front::preprocess::{Token, TokenKind};
use crate::tree::{Number, Scalar};

pub(super) enum Literal {
    Value(Number, Scalar),
    /// Of a type that WebGPU lacks, named here.
    Wide(&'static str),
}

pub(super) fn read(token: &Token) -> Option<Literal> {
    let text = token.text.as_str();
    let hex = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    if token.kind == TokenKind::Float {
        let digits = text.trim_end_matches(char::is_alphabetic);
        let value = Number::Float(digits.parse().ok()?);
        return match &text[digits.len()..] {
            "" | "f" | "F" => Some(Literal::Value(value, Scalar::Float)),
            "hf" | "HF" => Some(Literal::Value(value, Scalar::Half)),
            "lf" | "LF" => Some(Literal::Wide("64-bit floats (`double`)")),
            _ => None,
        };
    }
    let body = hex.unwrap_or(text);
    let digits = body.trim_end_matches(['u', 'U', 'l', 'L', 's', 'S']);
    let radix = match hex {
        Some(_) => 16,
        None if digits.starts_with('0') => 8,
        None => 10,
    };
    let bits = || u32::from_str_radix(digits, radix).ok();
    match &body[digits.len()..] {
        "" => Some(Literal::Value(Number::Int(bits()? as i32), Scalar::Int)),
        "u" | "U" => Some(Literal::Value(Number::Uint(bits()?), Scalar::Uint)),
        "l" | "L" | "ul" | "UL" => Some(Literal::Wide("64-bit integers")),
        "s" | "S" | "us" | "US" => Some(Literal::Wide("8-bit or 16-bit integers")),
        _ => None,
    }
}
