//! Gives each comment and blank line its place in the tree.

use super::*;
use crate::front::preprocess::{Trivia, TriviaKind};

impl<'a, L: Default> Checker<'a, L> {
    /// Takes the next piece of trivia, if it stands before the token and is `wanted`.
    fn next_trivia_if(&mut self, token: usize, wanted: fn(&Trivia) -> bool) -> Option<&'a Trivia> {
        let next = self.unit.trivia.get(self.next_trivia)?;
        (next.before as usize <= token && wanted(next)).then(|| {
            self.next_trivia += 1;
            next
        })
    }

    /// As [`Self::notes`], without the blank lines.
    fn comments(&mut self, token: usize) -> Vec<Note> {
        let mut comments = self.notes(token);
        comments.retain(|note| *note != Note::Blank);
        comments
    }

    /// The notes that stand before the token and have no place yet.
    pub fn notes(&mut self, token: usize) -> Vec<Note> {
        self.take_notes(token, |_, _| {})
    }

    pub fn push_notes(&mut self, token: usize, block: &mut Block) {
        block.extend(self.notes(token).into_iter().map(Stmt::from));
    }

    pub fn push_trailing_notes(&mut self, token: usize, block: &mut Block) {
        block.extend(self.trailing_notes(token).into_iter().map(Stmt::from));
    }

    /// The comments above the parameter that starts at `first`, and those that trail it before `next`.
    pub fn parameter_notes(&mut self, first: usize, next: usize) -> Vec<Note> {
        let mut notes = Vec::from_iter(self.comments(first).into_iter().map(Note::on_own_line));
        notes.extend(self.trailing_notes(next));
        notes
    }

    /// The comments between a function's parameters and the brace of its body, as the start of that body.
    pub fn body_notes(&mut self, brace: usize) -> Block {
        self.comments(brace).into_iter().map(Stmt::from).collect()
    }

    /// `on_define` is told each macro's definition and how many notes precede it.
    fn take_notes(&mut self, token: usize, mut on_define: impl FnMut(Span, usize)) -> Vec<Note> {
        let mut notes = Vec::new();
        let mut after_directive = false;
        while let Some(trivia) = self.next_trivia_if(token, |_| true) {
            match &trivia.kind {
                TriviaKind::Note(note) if after_directive => notes.push(note.clone().on_own_line()),
                TriviaKind::Note(note) => notes.push(note.clone()),
                TriviaKind::Define { definition, .. } => {
                    on_define(*definition, notes.len());
                    after_directive = true;
                }
                TriviaKind::Directive => after_directive = true,
            }
        }
        notes
    }

    /// The comments that end the line on which the token before this one stands.
    pub fn trailing_notes(&mut self, token: usize) -> Vec<Note> {
        let next = || self.next_trivia_if(token, Trivia::is_trailing)?.note();
        std::iter::from_fn(next).cloned().collect()
    }

    /// Adds the notes before a top-level token. A comment trails only code that was printed.
    pub fn item_notes(&mut self, token: usize, printed_until: Option<usize>) {
        let trailing = printed_until.map(|end| self.trailing_notes(end));
        self.module.add_notes(trailing.unwrap_or_default());
        let (first, mut defines) = (self.module.items.len(), Vec::new());
        let notes = self.take_notes(token, |definition, notes| {
            defines.push((definition, first + notes))
        });
        self.macros.places.extend(defines);
        self.module
            .add_notes(notes.into_iter().map(Note::on_own_line));
        self.macros.declaration_start = attached_start(&self.module.items, self.module.items.len());
    }

    /// The comments and the line break before the token. A break before `joiner` tokens earlier counts too.
    pub fn lead_at(&mut self, first: usize, joiner: usize) -> Option<Box<Lead>> {
        let notes = self.comments(first);
        let tokens = self.unit.tokens.get(first.saturating_sub(joiner)..=first);
        let newline = tokens
            .into_iter()
            .flatten()
            .any(|token| token.newline_before);
        (newline || !notes.is_empty()).then(|| Box::new(Lead { notes, newline }))
    }
}
