//! Decides what each token is to the grammar, and drops those that mean nothing in WGSL.
//!
//! A word is a type or a qualifier because of what follows it, not because of a list. That is how
//! `sample` or `Light` can also name a variable.

use super::type_named;
use crate::diagnostic::Problem;
use crate::front::check::depth;
use crate::front::preprocess::{Preprocessed, Token, TokenKind};
use glsl_lang::lexer::Token as T;
use rustc_hash::FxHashSet;

fn punctuation(text: &str) -> Option<T> {
    #[rustfmt::skip]
    let token = match text {
        "(" => T::LeftParen, ")" => T::RightParen, "[" => T::LeftBracket, "]" => T::RightBracket, "{" => T::LeftBrace, "}" => T::RightBrace,
        "." => T::Dot, "," => T::Comma, ":" => T::Colon, ";" => T::Semicolon, "?" => T::Question, "=" => T::Equal,
        "+" => T::Plus, "-" => T::Dash, "*" => T::Star, "/" => T::Slash, "%" => T::Percent, "!" => T::Bang, "~" => T::Tilde,
        "<" => T::LeftAngle, ">" => T::RightAngle, "<=" => T::LeOp, ">=" => T::GeOp, "==" => T::EqOp, "!=" => T::NeOp,
        "&" => T::Ampersand, "|" => T::VerticalBar, "^" => T::Caret, "<<" => T::LeftOp, ">>" => T::RightOp,
        "&&" => T::AndOp, "||" => T::OrOp, "^^" => T::XorOp, "++" => T::IncOp, "--" => T::DecOp,
        "+=" => T::AddAssign, "-=" => T::SubAssign, "*=" => T::MulAssign, "/=" => T::DivAssign, "%=" => T::ModAssign,
        "<<=" => T::LeftAssign, ">>=" => T::RightAssign, "&=" => T::AndAssign, "|=" => T::OrAssign, "^=" => T::XorAssign,
        _ => return None,
    };
    Some(token)
}

fn keyword(text: &str) -> Option<T> {
    #[rustfmt::skip]
    let token = match text {
        "if" => T::If, "else" => T::Else, "for" => T::For, "while" => T::While, "do" => T::Do,
        "switch" => T::Switch, "case" => T::Case, "default" => T::Default,
        "break" => T::Break, "continue" => T::Continue, "return" => T::Return, "discard" => T::Discard,
        "struct" => T::Struct, "const" => T::Const, "uniform" => T::Uniform, "in" => T::In, "out" => T::Out, "inout" => T::InOut,
        "true" => T::BoolConstant(true), "false" => T::BoolConstant(false),
        _ => return None,
    };
    Some(token)
}

/// The qualifiers that older versions of GLSL allow as names.
fn qualifier(text: &str) -> Option<T> {
    #[rustfmt::skip]
    let token = match text {
        "attribute" => T::Attribute, "varying" => T::Varying, "buffer" => T::Buffer, "shared" => T::Shared,
        "centroid" => T::Centroid, "sample" => T::Sample, "patch" => T::Patch, "subroutine" => T::Subroutine,
        "precise" => T::Precise, "smooth" => T::Smooth, "flat" => T::Flat, "noperspective" => T::NoPerspective,
        "coherent" | "devicecoherent" | "queuefamilycoherent" => T::Coherent, "volatile" => T::Volatile, "restrict" => T::Restrict, "readonly" => T::ReadOnly, "writeonly" => T::WriteOnly,
        _ => return None,
    };
    Some(token)
}

fn is_ignored_qualifier(text: &str) -> bool {
    matches!(
        text,
        "highp" | "mediump" | "lowp" | "invariant" | "nonuniformEXT" | "workgroupcoherent"
    )
}

/// What the type of a parameter may follow.
const BEFORE_PARAMETER: &str = "( , in out inout const precise highp mediump lowp";

struct Classifier<'a> {
    tokens: &'a [Token],
    /// For each opening bracket, the index of the one that closes it.
    partners: Vec<u32>,
    structs: FxHashSet<&'a str>,
}

impl Classifier<'_> {
    fn text(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| &token.text)
    }

    fn is_word(&self, at: usize) -> bool {
        self.tokens
            .get(at)
            .is_some_and(|token| token.kind == TokenKind::Word)
    }

    fn after_dimensions(&self, mut at: usize) -> usize {
        while self.text(at) == "[" {
            at = self.partners[at] as usize + 1;
        }
        at
    }

    /// Whether this is the first name of `precise x, y;`. The grammar lacks that form, and takes the name for a type.
    fn is_made_precise(&self, at: usize) -> bool {
        let before = (0..at).rev().map(|earlier| self.text(earlier));
        let mut qualifiers = before.take_while(|word| matches!(*word, "precise" | "invariant"));
        matches!(self.text(at + 1), ";" | ",") && qualifiers.any(|word| word == "precise")
    }

    fn is_type(&self, at: usize, in_prototype: bool) -> bool {
        let next = self.after_dimensions(at + 1);
        let is_known =
            || self.structs.contains(self.text(at)) || type_named(self.text(at)).is_some();
        let unnamed_parameter = || {
            matches!(self.text(next), "," | ")")
                && is_known()
                && BEFORE_PARAMETER
                    .split(' ')
                    .any(|word| word == self.text(at - 1))
        };
        // A name that ends one line with a word on the next is more likely a missing `;`.
        let declares = self.is_word(next) && (!self.tokens[next].newline_before || is_known());
        declares
            || (next > at + 1 && self.text(next) == "(")
            || (in_prototype && unnamed_parameter())
    }

    /// The index after a construct that the grammar need not see.
    fn skipped(&self, at: usize) -> Option<usize> {
        let statement_end = || {
            (at..self.tokens.len())
                .find(|&end| self.text(end) == ";")
                .map(|end| end + 1)
        };
        match self.text(at) {
            "precision" if is_ignored_qualifier(self.text(at + 1)) => statement_end(),
            "invariant"
                if self.is_word(at + 1)
                    && matches!(self.text(at + 2), ";" | ",")
                    && !self.is_made_precise(at + 1) =>
            {
                statement_end()
            }
            "[" if self.text(at + 1) == "[" => Some(self.partners[at] as usize + 1),
            "void" if at > 0 && self.text(at - 1) == "(" && self.text(at + 1) == ")" => {
                Some(at + 1)
            }
            text if self.is_word(at + 1) && is_ignored_qualifier(text) => Some(at + 1),
            _ => None,
        }
    }

    fn word(&self, at: usize, in_prototype: bool) -> T {
        let token = &self.tokens[at];
        let before = if at == 0 { "" } else { self.text(at - 1) };
        let starts_declaration = self.is_word(at + 1)
            || (before == ")" && self.text(at + 1) == ";" && token.text == "buffer");
        if token.text == "layout" && self.text(at + 1) == "(" {
            return T::Layout;
        }
        if matches!(token.text.as_str(), "demote" | "terminateInvocation")
            && self.text(at + 1) == ";"
            && matches!(before, ";" | "{" | "}" | ")" | ":" | "else")
        {
            return T::Discard;
        }
        keyword(&token.text)
            .or_else(|| starts_declaration.then(|| qualifier(&token.text))?)
            .unwrap_or_else(|| match before {
                "." | "struct" => T::Identifier(token.text.clone()),
                _ if self.is_type(at, in_prototype) || self.is_made_precise(at) => {
                    T::TypeName(token.text.clone())
                }
                _ => T::Identifier(token.text.clone()),
            })
    }
}

/// The grammar's tokens with their indexes, for a whole unit or for one expression.
pub(super) fn for_grammar(unit: &Preprocessed, whole_unit: bool) -> Result<Vec<(u32, T)>, Problem> {
    let tokens = &unit.tokens[..];
    depth::check(tokens)?;
    let structs = tokens
        .windows(2)
        .filter(|pair| pair[0].text == "struct")
        .map(|pair| pair[1].text.as_str())
        .collect();
    let reader = Classifier {
        tokens,
        partners: depth::partners(tokens)?,
        structs,
    };
    let mut converted: Vec<(u32, T)> = Vec::with_capacity(tokens.len());
    let (mut at, mut prototype_end) = (0, 0);
    while let Some(token) = tokens.get(at) {
        if let Some(next) = reader.skipped(at) {
            at = next;
            continue;
        }
        let next = match token.kind {
            TokenKind::Word => reader.word(at, at < prototype_end),
            // The checker reads the value from the spelling.
            TokenKind::Int | TokenKind::Float => T::IntConstant(0),
            TokenKind::Punct | TokenKind::Quoted => punctuation(&token.text)
                .ok_or_else(|| token.error(format!("`{}` has no meaning in GLSL", token.text)))?,
        };
        if let [
            ..,
            (_, T::TypeName(_) | T::RightBracket),
            (_, T::Identifier(_)),
        ] = converted[..]
            && next == T::LeftParen
            && whole_unit
        {
            prototype_end = reader.partners[at] as usize;
        }
        converted.push((at as u32, next));
        at += 1;
    }
    if whole_unit {
        drop_empty_declarations(&mut converted, &reader);
    }
    Ok(converted)
}

/// Drops each `;` that stands alone at the top level, as after a function's body.
fn drop_empty_declarations(tokens: &mut Vec<(u32, T)>, reader: &Classifier) {
    let (mut depth, mut between_declarations, mut in_function) = (0usize, true, false);
    tokens.retain(|(at, token)| {
        let empty = between_declarations && matches!(token, T::Semicolon);
        match token {
            T::LeftBrace => {
                in_function |= depth == 0 && *at > 0 && reader.text(*at as usize - 1) == ")";
                depth += 1;
            }
            T::RightBrace => depth = depth.saturating_sub(1),
            _ => {}
        }
        between_declarations =
            depth == 0 && (matches!(token, T::Semicolon) || std::mem::take(&mut in_function));
        !empty
    });
}
