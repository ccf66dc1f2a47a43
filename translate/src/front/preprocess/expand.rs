//! Replaces macros, by C's rules: arguments first, then substitution and pasting, then a rescan.
//!
//! `Begin` and `End` markers travel with the tokens, so that an argument that is substituted twice
//! still tells, both times, which macros it came from.

use std::sync::Arc;

use lang_util::SmolStr;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::{Lexeme, Lexer};
use super::{Preprocessor, RawKind, RawToken};
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::{Language, limits};

#[derive(Debug, Default)]
pub(super) struct Macro {
    /// The name in its `#define`. A predefined macro has none.
    pub definition: Option<Span>,
    /// How many parameters a function-like macro has.
    arity: Option<usize>,
    /// Whether the last parameter is `...`.
    variadic: bool,
    body: Vec<Piece>,
}

/// A token of a macro's body, with the parameter that it names.
type Piece = (RawToken, Option<usize>);

impl Macro {
    /// Reads what follows the name in a `#define`.
    pub fn parse(
        name: &RawToken,
        rest: &[RawToken],
        has_parameters: bool,
    ) -> Result<Self, Problem> {
        let mut parameters: FxHashMap<&str, usize> = FxHashMap::default();
        let (mut body, mut variadic) = (rest, false);
        if has_parameters {
            let malformed = || {
                name.error(format!(
                    "`{}` needs a list of distinct parameter names and a `)`",
                    name.text
                ))
            };
            let close = rest.iter().position(|item| item.is(")"));
            let (list, after) = rest.split_at(close.ok_or_else(malformed)?);
            body = &after[1..];
            for parameter in list[1..]
                .split(|item| item.is(","))
                .filter(|_| list.len() > 1)
            {
                let word = match parameter {
                    _ if variadic => return Err(malformed()),
                    [word] if word.is_word() => word.text.as_str(),
                    [_, _, _] if parameter.iter().all(|item| item.is(".")) => "__VA_ARGS__",
                    _ => return Err(malformed()),
                };
                variadic = word == "__VA_ARGS__";
                if parameters.insert(word, parameters.len()).is_some() {
                    return Err(malformed());
                }
            }
        }
        let mut ends = body.first().into_iter().chain(body.last());
        if let Some(paste) = ends.find(|item| item.is("##")) {
            return Err(paste.error("`##` needs a token on each side"));
        }
        Ok(Self {
            definition: Some(name.span),
            arity: has_parameters.then_some(parameters.len()),
            variadic,
            body: body
                .iter()
                .map(|item| (item.clone(), parameters.get(item.text.as_str()).copied()))
                .collect(),
        })
    }

    pub fn same_as(&self, other: &Self) -> bool {
        let same = |(a, b): (&Piece, &Piece)| a.1 == b.1 && (a.1.is_some() || a.0.text == b.0.text);
        self.arity == other.arity
            && self.body.len() == other.body.len()
            && self.body.iter().zip(&other.body).all(same)
    }
}

/// Tokens that are read before the rest of the input.
struct Context {
    items: std::vec::IntoIter<RawToken>,
    /// The macro that they came from.
    name: Option<SmolStr>,
}

#[derive(Default)]
pub(super) struct Expander {
    contexts: Vec<Context>,
    /// The macros being expanded, which do not expand again.
    active: FxHashSet<SmolStr>,
    /// While an argument or a directive is expanded alone: how many contexts are not its own.
    floor: Option<usize>,
    depth: usize,
    in_condition: bool,
    copied: usize,
    /// The value of `__FILE__`.
    pub source_number: u32,
}

impl Preprocessor<'_> {
    fn push(&mut self, items: Vec<RawToken>, name: Option<SmolStr>) {
        self.expander.active.extend(name.clone());
        self.expander.contexts.push(Context {
            items: items.into_iter(),
            name,
        });
    }

    fn next_unexpanded(&mut self) -> Option<RawToken> {
        let expander = &mut self.expander;
        while !self.stopped && expander.contexts.len() > expander.floor.unwrap_or(0) {
            if let Some(mut item) = expander.contexts.last_mut()?.items.next() {
                if item.is_word() && expander.active.contains(&item.text) {
                    item.kind = RawKind::Painted;
                }
                return Some(item);
            }
            if let Some(name) = expander.contexts.pop()?.name {
                expander.active.remove(&name);
            }
        }
        if expander.floor.is_some() {
            None
        } else {
            self.read()
        }
    }

    pub(super) fn next_expanded(&mut self) -> Option<RawToken> {
        loop {
            let item = self.next_unexpanded()?;
            if item.kind != RawKind::Lexeme(Lexeme::Word) {
                return Some(item);
            }
            if self.expander.in_condition && item.text == "defined" {
                return Some(self.defined(item));
            }
            let Some(found) = self.unit.macros.get(&item.text).cloned() else {
                return Some(item);
            };
            if found.definition.is_none() {
                return Some(number(self.predefined_value(&item), item));
            }
            if found.arity.is_none() {
                self.substitute(&found, item, Vec::new(), Vec::new());
            } else if let Some(plain_word) = self.call(&found, item) {
                return Some(plain_word);
            }
        }
    }

    /// Expands the rest of a directive.
    pub(super) fn expand_line(&mut self, items: &[RawToken], in_condition: bool) -> Vec<RawToken> {
        self.expander.in_condition = in_condition;
        let mut items = self.expand_alone(items.to_vec());
        self.expander.in_condition = false;
        items.retain(|item| !item.is_marker());
        items
    }

    fn expand_alone(&mut self, items: Vec<RawToken>) -> Vec<RawToken> {
        if self.expander.depth == limits::MACRO_DEPTH {
            let at = items.first().map(|item| item.site).unwrap_or_default();
            let what = "the depth of macro calls";
            self.stop(limits::exceeded(at, what, limits::MACRO_DEPTH));
            return Vec::new();
        }
        let mut expanded = Vec::with_capacity(items.len());
        let outer_floor = self.expander.floor.replace(self.expander.contexts.len());
        self.expander.depth += 1;
        self.push(items, None);
        while let Some(item) = self.next_expanded() {
            expanded.push(item);
        }
        self.expander.depth -= 1;
        self.expander.floor = outer_floor;
        expanded
    }

    /// The value of a `defined` operator. A malformed one stays a word, for the parser to report.
    fn defined(&mut self, operator: RawToken) -> RawToken {
        let mut operands =
            std::iter::from_fn(|| self.next_unexpanded()).filter(|item| !item.is_marker());
        let name = match operands.next() {
            Some(open) if open.is("(") => operands
                .next()
                .filter(|_| operands.next().is_some_and(|close| close.is(")"))),
            name => name,
        };
        match name.filter(RawToken::is_word) {
            Some(name) => number(self.unit.macros.contains_key(&name.text).into(), operator),
            None => operator,
        }
    }

    /// Expands a function-like macro, or hands its name back if no `(` follows.
    fn call(&mut self, called: &Macro, mut name: RawToken) -> Option<RawToken> {
        let trivia_before = self.unit.trivia.len();
        let mut skipped = Vec::new();
        let next = loop {
            match self.next_unexpanded() {
                Some(marker) if marker.is_marker() => skipped.push(marker),
                other => break other,
            }
        };
        if !next.as_ref().is_some_and(|item| item.is("(")) {
            self.unit.trivia[trivia_before..]
                .iter_mut()
                .for_each(|trivia| trivia.before += 1);
            self.spend(skipped.len(), name.site);
            skipped.extend(next);
            self.push(skipped, None);
            return Some(name);
        }

        let arity = called.arity.unwrap_or(0);
        let (mut arguments, mut argument) = (Vec::with_capacity(arity), Vec::new());
        let mut depth = 0_usize;
        loop {
            let Some(item) = self.next_unexpanded() else {
                self.stop(name.error(format!(
                    "this call of the macro `{}` has no closing `)`",
                    name.text
                )));
                return None;
            };
            self.spend(1, name.site);
            let separates = item.is(",") && !(called.variadic && arguments.len() + 1 == arity);
            if depth == 0 && (separates || item.is(")")) {
                arguments.push(balance(std::mem::take(&mut argument), &mut skipped));
                if separates {
                    continue;
                }
                name.site = name.site.to(item.site);
                break;
            }
            depth = depth + usize::from(item.is("(")) - usize::from(item.is(")"));
            argument.push(item);
        }
        if arity == 0
            && matches!(arguments.as_slice(), [only] if only.iter().all(RawToken::is_marker))
        {
            arguments.clear();
        } else if called.variadic && arguments.len() + 1 == arity {
            arguments.push(Vec::new());
        }
        if arguments.len() != arity {
            let noun = if arity == 1 { "argument" } else { "arguments" };
            let problem = name.error(format!(
                "the macro `{}` takes {arity} {noun}, not {}",
                name.text,
                arguments.len()
            ));
            self.report(problem.label(called.definition?, "defined here"));
            arguments.resize(arity, Vec::new());
        }
        self.substitute(called, name, arguments, skipped);
        None
    }

    /// Puts the macro's body in the input, after the markers of expansions that the call `cut` through.
    fn substitute(
        &mut self,
        called: &Macro,
        name: RawToken,
        arguments: Vec<Vec<RawToken>>,
        cut: Vec<RawToken>,
    ) {
        let mut items = cut;
        for marker in &mut items {
            marker.kind = match marker.kind {
                RawKind::Begin { .. } => RawKind::Begin { object_like: false },
                RawKind::End { .. } => RawKind::End { whole: false },
                other => other,
            };
        }
        items.reserve(called.body.len() + 2);
        let span = called.definition.unwrap_or_default();
        let begin = RawToken {
            kind: RawKind::Begin {
                object_like: called.arity.is_none(),
            },
            span,
            ..name.clone()
        };
        items.push(begin);
        let bracket = |kind, named: &RawToken| RawToken {
            kind,
            span,
            ..named.clone()
        };
        let is_function = called.arity.is_some();
        items.extend(is_function.then(|| bracket(RawKind::BeginPart { position: None }, &name)));

        let mut expanded: Vec<Option<Vec<RawToken>>> = vec![None; arguments.len()];
        let is_paste = |index: usize| called.body.get(index).is_some_and(|own| own.0.is("##"));
        // GLSL has no strings, and so no `#` operator.
        let has_strings = self.unit.language == Language::Hlsl;
        let quotes = |index: usize| {
            has_strings
                && matches!(&called.body[index..], [(hash, _), (_, Some(_)), ..] if hash.is("#"))
        };
        // Where the left side of a chain of `##` starts: it may be empty.
        let mut operand_start = items.len();
        for (index, (item, parameter)) in called.body.iter().enumerate() {
            if is_paste(index) || quotes(index) {
                continue;
            }
            let (joins_previous, start) = (index > 0 && is_paste(index - 1), items.len());
            match *parameter {
                None => items.push(item.clone()),
                Some(parameter) if index > 0 && quotes(index - 1) => {
                    self.spend(arguments[parameter].len(), name.site);
                    items.push(quoted(&arguments[parameter], item.clone()));
                }
                Some(parameter) if joins_previous || is_paste(index + 1) => {
                    self.spend(arguments[parameter].len(), name.site);
                    items.extend(spelt(&arguments[parameter]).cloned());
                }
                Some(parameter) => {
                    let expand = || self.expand_alone(arguments[parameter].clone());
                    let position = Some(u8::try_from(parameter).unwrap_or(u8::MAX));
                    items.push(bracket(RawKind::BeginPart { position }, item));
                    items.extend_from_slice(expanded[parameter].get_or_insert_with(expand));
                    items.push(bracket(RawKind::EndPart, item));
                }
            }
            self.spend((items.len() - start).max(1), name.site);
            if self.stopped {
                return;
            }
            if !joins_previous {
                operand_start = start;
            } else if operand_start < start && start < items.len() {
                self.paste(&mut items, start, name.site);
            }
        }
        items.extend(is_function.then(|| bracket(RawKind::EndPart, &name)));
        items.push(RawToken {
            kind: RawKind::End { whole: true },
            ..name.clone()
        });
        items.iter_mut().for_each(|item| item.site = name.site);
        self.spend(2, name.site);
        self.push(items, Some(name.text));
    }

    /// Joins `items[right]` to the item before it. Two that make no single token stay two, as on most drivers.
    fn paste(&mut self, items: &mut Vec<RawToken>, right: usize, site: Span) {
        let text: Arc<str> = format!("{}{}", items[right - 1].text, items[right].text).into();
        let (lexeme, span) = Lexer::new(site.file, text.clone(), self.snippet).next();
        let is_token = matches!(
            lexeme,
            Lexeme::Word | Lexeme::Int | Lexeme::Float | Lexeme::Punct
        );
        if is_token && span.end as usize == text.len() {
            items.remove(right);
            let joined = &mut items[right - 1];
            (joined.kind, joined.text, joined.site) =
                (RawKind::Lexeme(lexeme), text.as_ref().into(), site);
            self.spend(text.len() / 16, site);
            self.check_spelling(&items[right - 1]);
        }
    }

    fn spend(&mut self, tokens: usize, at: Span) {
        self.expander.copied += tokens;
        let what = "the number of tokens from macro expansion";
        self.limit(at, what, self.expander.copied, limits::MACRO_TOKENS);
    }
}

fn number(value: u32, place: RawToken) -> RawToken {
    RawToken {
        kind: RawKind::Lexeme(Lexeme::Int),
        text: value.to_string().into(),
        ..place
    }
}

/// Moves the markers that have no partner in `argument` to `cut`.
fn balance(argument: Vec<RawToken>, cut: &mut Vec<RawToken>) -> Vec<RawToken> {
    let (mut open, mut lone) = (Vec::new(), Vec::new());
    for (index, item) in argument.iter().enumerate() {
        match item.kind {
            RawKind::Begin { .. } => open.push(index),
            RawKind::End { .. } if open.pop().is_none() => lone.push(index),
            _ => {}
        }
    }
    lone.append(&mut open);
    if lone.is_empty() {
        return argument;
    }
    let mut kept = Vec::new();
    for (index, item) in argument.into_iter().enumerate() {
        if lone.binary_search(&index).is_ok() {
            cut.push(item)
        } else {
            kept.push(item)
        }
    }
    kept
}

/// The tokens of an argument, without its markers.
fn spelt(argument: &[RawToken]) -> impl Iterator<Item = &RawToken> {
    argument.iter().filter(|item| !item.is_marker())
}

/// An argument as a string, in the place of `at`. Only a file's name is ever read from one, so it keeps no spaces.
fn quoted(argument: &[RawToken], at: RawToken) -> RawToken {
    let text: String = spelt(argument)
        .flat_map(|item| item.text.chars())
        .take(limits::NAME_BYTES)
        .collect();
    RawToken {
        kind: RawKind::Lexeme(Lexeme::Quoted),
        text: format!("\"{text}\"").into(),
        ..at
    }
}
