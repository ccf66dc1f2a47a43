//! Decides what each token is to the grammar, and drops those that mean nothing in WGSL.
//!
//! A word is a type or a qualifier because of what follows it, not because of a list. That is how
//! `sample` or `Light` can also name a variable.

use super::declarations::is_qualifier;
use super::expr::assignment_operator;
use crate::diagnostic::Problem;
use crate::front::check::depth;
use crate::front::glsl::type_named;
use crate::front::preprocess::{Preprocessed, Token, TokenKind};
use crate::tree::binary_named;
use rustc_hash::FxHashSet;

pub const NAME: &str = "<name>";
pub const TYPE: &str = "<type>";
pub const NUMBER: &str = "<number>";
pub const END: &str = "<end>";

/// A token as the grammar sees it.
pub struct Terminal<'a> {
    /// The token's index.
    pub at: u32,
    /// A keyword, punctuation, or one of the four constants above.
    pub symbol: &'a str,
}

fn is_punctuation(text: &str) -> bool {
    matches!(
        text,
        "(" | ")" | "[" | "]" | "{" | "}" | "." | "," | ":" | ";" | "?" | "!" | "~" | "++" | "--"
    ) || assignment_operator(text).is_some()
        || binary_named(text).is_some()
}

/// Older versions of GLSL allow the other qualifiers as names.
#[rustfmt::skip]
fn is_keyword(text: &str) -> bool {
    matches!(
        text,
        "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "default" | "break" | "continue" | "return" | "discard"
            | "struct" | "const" | "uniform" | "in" | "out" | "inout" | "true" | "false"
    )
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

impl<'a> Classifier<'a> {
    fn text(&self, at: usize) -> &'a str {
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
        // The `;` stays, or the next statement would take this one's place under an `if`.
        let statement_end = || (at..self.tokens.len()).find(|&end| self.text(end) == ";");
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

    fn word(&self, at: usize, in_prototype: bool) -> &'a str {
        let (word, after) = (self.text(at), self.text(at + 1));
        let before = if at == 0 { "" } else { self.text(at - 1) };
        let starts_declaration = match word {
            "layout" => after == "(",
            _ => self.is_word(at + 1) || (before == ")" && after == ";" && word == "buffer"),
        };
        if matches!(word, "demote" | "terminateInvocation")
            && after == ";"
            && matches!(before, ";" | "{" | "}" | ")" | ":" | "else")
        {
            return "discard";
        }
        match before {
            _ if is_keyword(word) || (starts_declaration && is_qualifier(word)) => word,
            "." | "struct" => NAME,
            _ if self.is_type(at, in_prototype) || self.is_made_precise(at) => TYPE,
            _ => NAME,
        }
    }
}

/// The terminals of a whole unit or of one expression.
pub fn for_grammar(unit: &Preprocessed, whole_unit: bool) -> Result<Vec<Terminal<'_>>, Problem> {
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
    let mut terminals: Vec<Terminal> = Vec::with_capacity(tokens.len() + 1);
    let (mut at, mut prototype_end) = (0, 0);
    while let Some(token) = tokens.get(at) {
        if let Some(next) = reader.skipped(at) {
            at = next;
            continue;
        }
        let symbol = match token.kind {
            TokenKind::Word => reader.word(at, at < prototype_end),
            TokenKind::Int | TokenKind::Float => NUMBER,
            _ if is_punctuation(&token.text) => &token.text,
            _ => return Err(token.error(format!("`{}` has no meaning in GLSL", token.text))),
        };
        if let ([.., ty, name], "(", true) = (&terminals[..], symbol, whole_unit)
            && matches!((ty.symbol, name.symbol), (TYPE | "]", NAME))
        {
            prototype_end = reader.partners[at] as usize;
        }
        terminals.push(Terminal {
            at: at as u32,
            symbol,
        });
        at += 1;
    }
    terminals.push(Terminal {
        at: tokens.len() as u32,
        symbol: END,
    });
    Ok(terminals)
}
