//! Gives each comment and blank line its place in the tree.

use super::*;
use crate::front::preprocess::TriviaKind;

impl<L: Default> Checker<'_, L> {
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
        let above = self.notes(first).into_iter();
        let above = above.filter(|note| *note != Note::Blank);
        let mut notes: Vec<Note> = above.map(Note::on_own_line).collect();
        notes.extend(self.trailing_notes(next));
        notes
    }

    /// The comments between a function's parameters and the brace of its body, as the start of that body.
    pub fn body_notes(&mut self, brace: usize) -> Block {
        let mut comments = self.notes(brace);
        comments.retain(|note| *note != Note::Blank);
        comments.into_iter().map(Stmt::from).collect()
    }

    /// `on_define` is told each macro's definition and how many notes precede it.
    fn take_notes(&mut self, token: usize, mut on_define: impl FnMut(Span, usize)) -> Vec<Note> {
        let mut notes = Vec::new();
        let mut after_directive = false;
        while let Some(trivia) = self
            .unit
            .trivia
            .get(self.next_trivia)
            .filter(|trivia| trivia.before as usize <= token)
        {
            self.next_trivia += 1;
            match &trivia.kind {
                TriviaKind::Comment { text, trailing } => notes.push(Note::Comment {
                    text: text.clone(),
                    trailing: *trailing && !after_directive,
                }),
                TriviaKind::BlankLine => notes.push(Note::Blank),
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
        let mut notes = Vec::new();
        while let Some(trivia) = self
            .unit
            .trivia
            .get(self.next_trivia)
            .filter(|trivia| trivia.before as usize <= token)
        {
            let TriviaKind::Comment {
                text,
                trailing: true,
            } = &trivia.kind
            else {
                break;
            };
            notes.push(Note::Comment {
                text: text.clone(),
                trailing: true,
            });
            self.next_trivia += 1;
        }
        notes
    }

    /// Adds the notes before a top-level token. A comment trails only code that was printed.
    pub fn item_notes(&mut self, token: usize, printed_until: Option<usize>) {
        let trailing = printed_until
            .map(|end| self.trailing_notes(end))
            .unwrap_or_default();
        self.module
            .items
            .extend(trailing.into_iter().map(Item::Note));
        let (first, mut defines) = (self.module.items.len(), Vec::new());
        let notes = self.take_notes(token, |definition, notes| {
            defines.push((definition, first + notes))
        });
        self.macros.places.extend(defines);
        self.module
            .items
            .extend(notes.into_iter().map(Note::on_own_line).map(Item::Note));
        self.macros.declaration_start = attached_start(&self.module.items, self.module.items.len());
    }

    /// The comments and the line break before the token. A break before `joiner` tokens earlier counts too.
    pub fn lead_at(&mut self, first: usize, joiner: usize) -> Option<Box<Lead>> {
        let mut notes = self.notes(first);
        notes.retain(|note| *note != Note::Blank);
        let tokens = self
            .unit
            .tokens
            .get(first.saturating_sub(joiner)..=first)
            .unwrap_or_default();
        let newline = tokens.iter().any(|token| token.newline_before);
        (newline || !notes.is_empty()).then(|| Box::new(Lead { notes, newline }))
    }
}
