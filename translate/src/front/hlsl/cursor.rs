//! The parser's place in the tokens.

use super::*;
use crate::front::check::depth;

#[derive(Default)]
pub(super) struct Cursor {
    pub at: usize,
    /// For each opening bracket, the index of the one that closes it.
    partners: Vec<u32>,
    /// The first half of the `>>` that comes next has closed a list of template arguments.
    half_closed: bool,
    /// The lists of template arguments that are open.
    angles: usize,
}

impl<'a> Checker<'a> {
    /// Checks the brackets and the depth, so that the recursion that follows is bounded.
    pub fn start(&mut self) -> Checked<()> {
        let tokens = &self.unit.tokens;
        match depth::check(tokens).and_then(|()| depth::partners(tokens)) {
            Ok(partners) => self.own.cursor.partners = partners,
            Err(problem) => return self.report(problem),
        }
        Ok(())
    }

    pub fn at(&self) -> usize {
        self.own.cursor.at
    }

    pub fn go_to(&mut self, token: usize) {
        (self.own.cursor.at, self.own.cursor.half_closed) = (token, false);
    }

    /// The tokens from `start` up to here.
    pub fn since(&self, start: usize) -> Tokens {
        start..self.at()
    }

    /// The next token.
    pub fn here(&self) -> Tokens {
        self.at()..self.at() + 1
    }

    /// Empty past the end.
    pub fn text(&self, token: usize) -> &'a str {
        self.unit.tokens.get(token).map_or("", |token| &token.text)
    }

    pub fn is_word(&self, token: usize) -> bool {
        (self.unit.tokens.get(token)).is_some_and(|token| token.kind == TokenKind::Word)
    }

    pub fn peek(&self) -> &'a str {
        self.text(self.at())
    }

    pub fn advance(&mut self) {
        self.go_to(self.at() + 1);
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, text: &str) -> Checked<()> {
        if self.eat(text) {
            Ok(())
        } else {
            self.unexpected(&format!("`{text}`"))
        }
    }

    pub fn word(&mut self) -> Checked<SmolStr> {
        if !self.is_word(self.at()) {
            return self.unexpected("a name");
        }
        self.advance();
        Ok(self.unit.tokens[self.at() - 1].text.clone())
    }

    pub fn unexpected<T>(&mut self, wanted: &str) -> Checked<T> {
        let tokens = &self.unit.tokens;
        let problem = match (tokens.get(self.at()), tokens.last()) {
            (Some(token), _) => token.error(format!(
                "syntax error: expected {wanted}, found `{}`",
                token.text
            )),
            (_, Some(last)) => last.error(format!(
                "syntax error: expected {wanted} after `{}`",
                last.text
            )),
            _ => Problem::unplaced(format!("{wanted} is missing")),
        };
        self.report(problem)
    }

    /// The bracket that closes the one at `token`.
    pub fn partner(&self, token: usize) -> usize {
        self.own.cursor.partners[token] as usize
    }

    /// The index after the token, or after its partner if it opens a bracket.
    pub fn after(&self, token: usize) -> usize {
        match self.text(token) {
            "(" | "[" | "{" => self.partner(token) + 1,
            _ => token + 1,
        }
    }

    pub fn skip(&mut self) {
        self.go_to(self.after(self.at()));
    }

    /// Moves past the statement or declaration that begins at `start`, after an error in it.
    pub fn skip_statement(&mut self, start: usize) {
        self.go_to(start);
        while !matches!(self.peek(), "}" | "") {
            let ends = matches!(self.peek(), ";" | "{");
            self.skip();
            if ends && !matches!(self.peek(), ";" | "else") {
                break;
            }
        }
    }

    /// Reads `(a, b, ..)`.
    pub fn parenthesised<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Checked<T>,
    ) -> Checked<Vec<T>> {
        self.expect("(")?;
        let mut items = Vec::new();
        while !self.eat(")") {
            if !items.is_empty() && !self.eat(",") {
                return self.unexpected("`,` or `)`");
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Reads `<..>`.
    pub fn angled<T>(&mut self, inside: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        let depth = self.own.cursor.angles + 1;
        self.limit(&self.here(), "the nesting depth", depth, limits::NESTING)?;
        self.expect("<")?;
        self.own.cursor.angles += 1;
        let found = inside(self);
        self.own.cursor.angles -= 1;
        let found = found?;
        match (self.peek(), self.own.cursor.half_closed) {
            (">>", false) => self.own.cursor.half_closed = true,
            (">>", true) => self.advance(),
            _ => self.expect(">")?,
        }
        Ok(found)
    }

    /// Makes the comments after this token the next to be placed.
    pub fn resume_notes_after(&mut self, token: usize) {
        self.next_trivia =
            (self.unit.trivia).partition_point(|trivia| trivia.before as usize <= token);
    }
}
