//! Decides whose each comment of an included file is, so that it is printed only with its owner.
//!
//! A comment above a declaration is moved right up to it. One at a `#define` goes to
//! [`Preprocessed::macro_comments`]. Each distinct licence stays once. The rest belonged to directives, and go.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Preprocessed, Trivia, TriviaKind};
use crate::source::{FileId, Sources, Span};
use crate::tree::Note;

/// Words that mark a paragraph before a file's first code as part of its licence.
const LEGAL: [&str; 6] = [
    "copyright",
    "license",
    "licence",
    "permission",
    "warrant",
    "redistribut",
];

/// The comments above a `#define`, and those that trail it.
#[derive(Clone, Debug, Default)]
pub(crate) struct MacroComments {
    pub above: Vec<Note>,
    pub trailing: Vec<Note>,
}

pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}

fn text_of(trivia: &Trivia) -> Option<&str> {
    trivia.note()?.text()
}

pub(super) fn settle(unit: &mut Preprocessed, sources: &Sources) {
    drop_echoes(unit, sources);
    let is_included = |span: Span| span.file != FileId(0) && sources.is_file(span.file);
    if !unit.trivia.iter().any(|trivia| is_included(trivia.span)) {
        return;
    }
    let (licences, between_items) = (licences(unit), between_items(unit));
    let mut settled = Settled::default();
    let mut all = std::mem::take(&mut unit.trivia)
        .into_iter()
        .zip(0..)
        .peekable();
    while let Some((trivia, index)) = all.next() {
        let before = trivia.before as usize;
        settled.enter(&trivia);
        match licences.get(&index) {
            _ if !is_included(trivia.span) => settled.trivia.push(trivia),
            Some(Licence::First) => settled.trivia.push(trivia),
            Some(Licence::Repeated) => {}
            None => settled.place(trivia, between_items[before], sources),
        }
        if all
            .peek()
            .is_none_or(|next| next.0.before as usize > before)
        {
            settled.reach_code(unit.tokens.get(before).map(|token| token.site.file));
        }
    }
    (unit.trivia, unit.macro_comments) = (settled.trivia, settled.macros);
}

/// Drops each comment on an `#else` or `#endif` that only repeats a condition.
fn drop_echoes(unit: &mut Preprocessed, sources: &Sources) {
    let mut conditions = FxHashSet::from_iter(["if", "ifdef", "ifndef", "defined", "not", "else"]);
    let mut closes = false;
    unit.trivia.retain(|trivia| {
        if let Some(text) = text_of(trivia).filter(|_| closes && trivia.is_trailing()) {
            return !words(text).all(|word| conditions.contains(word));
        }
        let mut line = words(sources.text(trivia.span));
        let name = line.next().filter(|_| trivia.kind == TriviaKind::Directive);
        closes = matches!(name, Some("else" | "endif"));
        if matches!(name, Some("if" | "ifdef" | "ifndef" | "elif")) {
            conditions.extend(line);
        }
        true
    });
}

/// For each token and the end, whether it starts a top-level declaration.
fn between_items(unit: &Preprocessed) -> Vec<bool> {
    let mut depth = 0;
    let ends_item = unit.tokens.iter().map(|token| {
        depth += i32::from(token.text == "{") - i32::from(token.text == "}");
        depth == 0 && matches!(token.text.as_str(), ";" | "}")
    });
    [true].into_iter().chain(ends_item).collect()
}

#[derive(Clone, Copy)]
enum Licence {
    First,
    Repeated,
}

/// The trivia that are part of a licence, by index. The main file's count as printed first.
fn licences(unit: &Preprocessed) -> FxHashMap<usize, Licence> {
    let mut first_tokens = FxHashMap::default();
    for (token, index) in unit.tokens.iter().zip(0u32..) {
        first_tokens.entry(token.site.file).or_insert(index);
    }
    let is_same_paragraph = |a: &Trivia, b: &Trivia| {
        text_of(a).and(text_of(b)).is_some() && (a.before, a.span.file) == (b.before, b.span.file)
    };
    let (mut found, mut end) = (Vec::<(FileId, Range<usize>)>::new(), 0);
    for paragraph in unit.trivia.chunk_by(is_same_paragraph) {
        let (start, Trivia { before, span, .. }) = (end, &paragraph[0]);
        end += paragraph.len();
        let is_legal = |text: &str| {
            let lower = text.to_lowercase();
            LEGAL.iter().any(|word| lower.contains(word))
        };
        let follows_code = first_tokens.get(&span.file).is_some_and(|at| at < before);
        if follows_code || !paragraph.iter().filter_map(text_of).any(is_legal) {
            continue;
        }
        match found.last_mut() {
            Some((file, last)) if *file == span.file && last.end + 1 == start => last.end = end,
            _ => found.push((span.file, start..end)),
        }
    }
    found.sort_by_key(|(file, _)| *file != FileId(0));
    let (mut printed, mut licences) = (FxHashSet::default(), FxHashMap::default());
    for (_, range) in found {
        let comments = unit.trivia[range.clone()].iter().filter_map(text_of);
        let licence = match printed.insert(Vec::from_iter(comments.flat_map(words))) {
            true => Licence::First,
            false => Licence::Repeated,
        };
        let own = range.filter(|&index| text_of(&unit.trivia[index]).is_some());
        licences.extend(own.map(|index| (index, licence)));
    }
    licences
}

#[derive(Default)]
struct Settled {
    trivia: Vec<Trivia>,
    macros: FxHashMap<Span, MacroComments>,
    /// The comments whose owner is yet to come.
    waiting: Vec<Trivia>,
    file: FileId,
    /// The directive on the current line, with the definition if it is a `#define`.
    directive: Option<Option<Span>>,
}

impl Settled {
    /// Nothing belongs to what follows in another file.
    fn enter(&mut self, trivia: &Trivia) {
        if std::mem::replace(&mut self.file, trivia.span.file) != trivia.span.file {
            self.waiting.clear();
        }
        match trivia.kind {
            _ if trivia.is_trailing() => {}
            TriviaKind::Define { definition, .. } => self.directive = Some(Some(definition)),
            TriviaKind::Directive => self.directive = Some(None),
            _ => self.directive = None,
        }
    }

    /// Keeps the comments so far apart from those of what follows.
    fn separate(&mut self, at: &Trivia) {
        let kind = TriviaKind::Note(Note::Blank);
        let is_apart =
            |last: &Trivia| last.before != at.before || last.kind == kind || last.is_trailing();
        let last_note = self.trivia.iter().rfind(|own| own.note().is_some());
        if !last_note.is_some_and(is_apart) {
            self.trivia.push(Trivia { kind, ..*at });
        }
    }

    fn place(&mut self, trivia: Trivia, is_between_items: bool, sources: &Sources) {
        match (text_of(&trivia), self.directive, &trivia.kind) {
            (Some(_), Some(None), _) => return,
            (Some(text), Some(Some(definition)), _) => {
                let comments = self.macros.entry(definition).or_default();
                return comments.trailing.push(Note::trailing(text));
            }
            _ if !is_between_items => {}
            (Some(_), ..) if !trivia.is_trailing() => return self.waiting.push(trivia),
            (.., TriviaKind::Define { definition, .. }) => {
                let waiting = std::mem::take(&mut self.waiting);
                let above = waiting.iter().filter_map(text_of).map(Note::comment);
                self.macros.entry(*definition).or_default().above = above.collect();
                self.separate(&trivia);
            }
            (.., TriviaKind::Directive) => {
                // A comment above an `#if` is that of the first thing in the branch that is taken.
                let name = words(sources.text(trivia.span)).next();
                if !matches!(name, Some("if" | "ifdef" | "ifndef" | "elif" | "else")) {
                    self.waiting.clear();
                }
            }
            _ => {}
        }
        self.trivia.push(trivia);
    }

    /// `file` is that of the next token.
    fn reach_code(&mut self, file: Option<FileId>) {
        let (waiting, last) = (std::mem::take(&mut self.waiting), self.trivia.last());
        if let Some(at) = waiting.first().or(last).cloned()
            && file != Some(FileId(0))
            && (!waiting.is_empty() || file != Some(self.file))
        {
            self.separate(&at);
        }
        if file == Some(self.file) {
            self.trivia.extend(waiting);
        }
        self.directive = None;
    }
}
