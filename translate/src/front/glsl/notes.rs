//! Gives each comment and blank line its place in the tree.

use super::*;
use crate::front::preprocess::TriviaKind;

impl Checker<'_> {
    /// The notes that stand before the token and have no place yet.
    pub fn notes(&mut self, token: usize) -> Vec<Note> {
        self.take_notes(token, |_, _| {})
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

    /// The comments above a prototype in an included file wait in `held` for the function's definition.
    pub fn move_prototype_notes(
        &mut self,
        declaration: &ast::ExternalDeclaration,
        held: &mut FxHashMap<SmolStr, Vec<Item>>,
    ) {
        match &declaration.content {
            ast::ExternalDeclarationData::FunctionDefinition(definition) => {
                let notes = held.remove(&definition.prototype.name.0);
                self.module.items.extend(notes.into_iter().flatten());
            }
            ast::ExternalDeclarationData::Declaration(declaration) => {
                if let ast::DeclarationData::FunctionPrototype(prototype) = &declaration.content
                    && self.span(&tokens_of(prototype)).file != crate::source::FileId(0)
                {
                    let notes = self.module.items.drain(self.macros.declaration_start..);
                    let name = prototype.name.0.clone();
                    held.entry(name).or_default().extend(notes);
                }
            }
            ast::ExternalDeclarationData::Preprocessor(_) => {}
        }
    }

    /// The comments and the line break before an operand. A break before `joiner` tokens earlier counts too.
    pub fn lead(&mut self, operand: &ast::Expr, joiner: usize) -> Option<Box<Lead>> {
        let first = self.with_parentheses(tokens_of(operand)).start;
        self.lead_at(first, joiner)
    }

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
