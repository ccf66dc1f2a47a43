//! What `#if` and WESL's `@if` test, and the code that `@if` keeps.
//!
//! The `wesl` crate is not asked for this. The last release that our Rust builds has no `@if` on a
//! block of declarations, and blanking the dead code leaves every line where it is.

use std::collections::HashMap;
use std::ops::Range;

use shaderport_plan::wgsl::tokens::Tokens;

use super::{Linker, Traced, arithmetic, at};
use crate::Error;

/// How deep macros may nest in a condition, and how long it may then be.
const MAX_DEPTH: usize = 64;
const MAX_TOKENS: usize = 1024;

/// Turns `bytes` into spaces, but for their line ends.
pub(super) fn blank(text: &mut String, bytes: Range<usize>) {
    let spaces = text[bytes.clone()]
        .bytes()
        .map(|byte| if byte == b'\n' { '\n' } else { ' ' });
    let spaces = String::from_iter(spaces);
    text.replace_range(bytes, &spaces);
}

impl Linker<'_> {
    pub(super) fn is_defined(&mut self, name: &str) -> bool {
        let is_defined = self.defines.contains_key(name);
        self.undefined
            .extend((!is_defined).then(|| name.to_owned()));
        is_defined
    }

    /// `None` if `range` is no condition.
    pub(super) fn holds(&mut self, tokens: &Tokens<'_>, range: Range<usize>) -> Option<bool> {
        let words = tokens.get(range)?.iter().map(|token| token.text);
        let mut expanded = Vec::new();
        self.expand(&Vec::from_iter(words), &mut expanded, 0)?;
        arithmetic::holds(&expanded)
    }

    /// Puts the value of each name in its place. As in C, one that is not defined is 0.
    fn expand(&mut self, mut words: &[&str], into: &mut Vec<String>, depth: usize) -> Option<()> {
        while let [word, rest @ ..] = words {
            if depth > MAX_DEPTH || into.len() > MAX_TOKENS {
                return None;
            }
            words = rest;
            match (*word, rest) {
                ("defined", ["(", name, ")", rest @ ..] | [name, rest @ ..]) => {
                    into.push(self.is_defined(name).to_string());
                    words = rest;
                }
                ("true" | "false", _) => into.push((*word).into()),
                _ if !word.starts_with(|c: char| c.is_alphabetic() || c == '_') => {
                    into.push((*word).into())
                }
                (name, _) if self.is_defined(name) => {
                    let value = self.defines[name].clone();
                    match &Vec::from_iter(Tokens::new(&value).iter().map(|it| it.text))[..] {
                        [] => into.push("true".into()),
                        value => self.expand(value, into, depth + 1)?,
                    }
                }
                _ => into.push("0".into()),
            }
        }
        Some(())
    }
}

/// The index after the declaration, statement, member or parameter that starts at `first`.
fn node_end(tokens: &Tokens<'_>, first: usize) -> usize {
    let past_block = |from| {
        tokens
            .get(tokens.find(from, "{"))
            .map_or(tokens.len(), |open| open.partner + 1)
    };
    match tokens.text(first) {
        "if" => {
            let mut end = past_block(first);
            while tokens.text(end) == "else" {
                end = past_block(end);
            }
            end
        }
        "{" | "fn" | "struct" | "for" | "while" | "loop" | "continuing" | "switch" | "case"
        | "default" => past_block(first),
        _ => {
            let is_member = tokens.text(first + 1) == ":" && tokens.text(first + 2) != ":";
            let mut rest = tokens.outermost(first..tokens.len());
            let end = rest.find_map(|index| match tokens[index].text {
                _ if tokens[index].partner < index => Some(index),
                separator => (separator == if is_member { "," } else { ";" }).then_some(index + 1),
            });
            end.unwrap_or(tokens.len())
        }
    }
}

/// Blanks each `@if`, `@elif` and `@else`, with what it leaves out. A block that is kept loses its braces, as WESL says.
pub(super) fn settle_attributes(linker: &mut Linker<'_>, traced: &mut Traced) -> Result<(), Error> {
    let (tokens, mut dead) = (Tokens::new(&traced.text), Vec::new());
    // By the index after a conditional node: whether it was kept, or an earlier one of its chain.
    let (mut chains, mut start) = (HashMap::new(), 0);
    while start < tokens.len() {
        let first = tokens.past_attributes(start).min(tokens.len());
        let is_conditional = |&at: &usize| {
            tokens.text(at) == "@" && matches!(tokens.text(at + 1), "if" | "elif" | "else")
        };
        let Some(attribute) = (start..first).find(is_conditional) else {
            start = first.max(start + 1);
            continue;
        };
        let refuse = |cause| at(&traced.origins[tokens[attribute].line - 1], cause);
        let (keyword, open) = (tokens.text(attribute + 1), attribute + 2);
        let was_taken = match keyword {
            "if" => false,
            _ => *chains
                .get(&start)
                .ok_or_else(|| refuse("no `@if` comes before it"))?,
        };
        let (holds, past) = match tokens.get(open) {
            _ if keyword == "else" => (Some(true), open),
            Some(bracket) => (
                linker.holds(&tokens, open..bracket.partner + 1),
                bracket.partner + 1,
            ),
            None => (None, open),
        };
        let is_kept = holds.ok_or_else(|| refuse("its condition cannot be read"))? && !was_taken;
        let end = node_end(&tokens, first);
        chains.insert(end, was_taken || is_kept);
        if !is_kept {
            dead.push(start..end);
        } else if tokens.text(first) == "{" {
            dead.extend([attribute..past, first..first + 1, end - 1..end]);
        } else {
            dead.push(attribute..past);
        }
        start = if is_kept { first } else { end };
    }
    for bytes in Vec::from_iter(dead.iter().map(|range| tokens.bytes(range))) {
        blank(&mut traced.text, bytes);
    }
    Ok(())
}
