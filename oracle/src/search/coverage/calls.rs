//! The functions of a text, and which of them its entry points reach.

use crate::job::syntax::Tokens;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

pub(super) struct Function {
    /// Its return type, which may be empty.
    pub result: Range<usize>,
    /// With the braces.
    pub body: Range<usize>,
}

pub(super) fn functions<'a>(tokens: &Tokens<'a>) -> HashMap<&'a str, Function> {
    let starts = tokens.outermost(0..tokens.len());
    let function = |start: usize| {
        let (parameters, open) = (tokens.find(start, "("), tokens.find(start, "{"));
        let after = tokens[parameters].partner + 1;
        let result = match tokens.text(after) {
            "->" => past_attributes(tokens, after + 1)..open,
            _ => open..open,
        };
        let body = open..tokens[open].partner + 1;
        (tokens.text(start + 1), Function { result, body })
    };
    starts
        .filter(|&index| tokens.text(index) == "fn")
        .map(function)
        .collect()
}

pub(super) fn past_attributes(tokens: &Tokens<'_>, mut index: usize) -> usize {
    while tokens.text(index) == "@" {
        index += 2;
        if tokens.text(index) == "(" {
            index = tokens[index].partner + 1;
        }
    }
    index
}

/// `entries` and the functions that they call, in the order of the text.
pub(super) fn reachable<'a>(
    tokens: &Tokens<'a>,
    functions: &HashMap<&'a str, Function>,
    entries: &[&str],
) -> Vec<&'a str> {
    let mut live = HashSet::new();
    let mut waiting = entries.to_vec();
    while let Some(name) = waiting.pop() {
        if let Some((&name, function)) = functions.get_key_value(name)
            && live.insert(name)
        {
            let calls = function.body.clone();
            let calls = calls.filter(|&index| tokens.text(index + 1) == "(");
            waiting.extend(calls.map(|index| tokens.text(index)));
        }
    }
    let mut live: Vec<_> = live.into_iter().collect();
    live.sort_by_key(|name| functions[name].body.start);
    live
}
