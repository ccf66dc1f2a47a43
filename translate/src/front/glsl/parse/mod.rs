//! Parses tokens into glsl-lang's syntax tree, by recursive descent. A position is a token's index.
//!
//! `check::depth` has bounded the recursion before it starts.

mod declarations;
mod expr;
mod stmt;
mod tokens;

use crate::diagnostic::Problem;
use crate::front::preprocess::{Preprocessed, TokenKind};
use crate::tree::SmolStr;
use glsl_lang::ast::{self, Node, NodeContent};
use tokens::{END, NAME, NUMBER, TYPE, Terminal};

/// Words that bring a grammar of their own, with the feature that each belongs to.
const EXTENSION_WORDS: [(&str, &str); 9] = [
    ("buffer_reference", "buffer references"),
    ("pervertexEXT", "per-vertex inputs"),
    ("pervertexNV", "per-vertex inputs"),
    ("perprimitiveEXT", "mesh shaders"),
    ("subroutine", "subroutines"),
    ("__pixel_localEXT", "pixel local storage"),
    ("__pixel_local_inEXT", "pixel local storage"),
    ("__pixel_local_outEXT", "pixel local storage"),
    ("tensorARM", "tensors"),
];

pub(super) fn unit(unit: &Preprocessed) -> Result<ast::TranslationUnit, Problem> {
    run(unit, true, Parser::translation_unit)
}

pub(super) fn expression(unit: &Preprocessed) -> Result<ast::Expr, Problem> {
    run(unit, false, |parser| parser.expr_before(END))
}

fn run<'a, T>(
    unit: &'a Preprocessed,
    whole_unit: bool,
    rule: fn(&mut Parser<'a>) -> Parsed<T>,
) -> Result<T, Problem> {
    let mut parser = Parser {
        unit,
        terminals: tokens::for_grammar(unit, whole_unit)?,
        next: 0,
        semicolon_fits: None,
    };
    rule(&mut parser).map_err(|Unexpected| {
        let wants_semicolon = parser.semicolon_fits == Some(parser.next);
        unexpected(unit, parser.start() as usize, wants_semicolon)
    })
}

/// The parser stands at the token that does not fit.
struct Unexpected;

type Parsed<T> = Result<T, Unexpected>;

struct Parser<'a> {
    unit: &'a Preprocessed,
    /// The last is [`END`].
    terminals: Vec<Terminal<'a>>,
    next: usize,
    /// The last terminal in whose place a `;` was looked for.
    semicolon_fits: Option<usize>,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        self.terminals[self.next].symbol
    }

    fn advance(&mut self) -> &'a str {
        self.next += 1;
        self.terminals[self.next - 1].symbol
    }

    #[inline]
    fn is_at(&mut self, symbol: &str) -> bool {
        if symbol == ";" {
            self.semicolon_fits = Some(self.next);
        }
        self.peek() == symbol
    }

    #[inline]
    fn eat(&mut self, symbol: &str) -> bool {
        let is_there = self.is_at(symbol);
        self.next += usize::from(is_there);
        is_there
    }

    #[inline]
    fn expect(&mut self, symbol: &str) -> Parsed<()> {
        self.eat(symbol).then_some(()).ok_or(Unexpected)
    }

    /// The position of the next token.
    fn start(&self) -> u32 {
        self.terminals[self.next].at
    }

    /// A node from `start` to the last token that was read.
    fn node<T: NodeContent>(&self, start: u32, content: T) -> Node<T> {
        let end = self.terminals[self.next - 1].at + 1;
        let range = ast::TextRange::new(start.into(), end.into());
        Node::new(content, Some(ast::NodeSpan::new(Default::default(), range)))
    }

    /// A node of all that `rule` reads.
    fn spanning<T: NodeContent>(
        &mut self,
        rule: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Node<T>> {
        let (start, content) = (self.start(), rule(self)?);
        Ok(self.node(start, content))
    }

    /// Reads the next token as `content`.
    fn token<T: NodeContent>(&mut self, content: T) -> Node<T> {
        let start = self.start();
        self.advance();
        self.node(start, content)
    }

    /// Reads the next token if `table` has it.
    fn one_of<T: NodeContent>(&mut self, table: impl Fn(&str) -> Option<T>) -> Option<Node<T>> {
        table(self.peek()).map(|content| self.token(content))
    }

    fn word<T: NodeContent>(
        &mut self,
        symbol: &str,
        make: impl Fn(SmolStr) -> T,
    ) -> Parsed<Node<T>> {
        let start = self.start();
        self.expect(symbol)?;
        Ok(self.node(start, make(self.unit.tokens[start as usize].text.clone())))
    }

    fn name(&mut self) -> Parsed<ast::Identifier> {
        self.word(NAME, ast::IdentifierData)
    }

    /// Items with commas between them, and then `end`.
    fn list<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn braced<T>(&mut self, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect("{")?;
        let mut items = Vec::new();
        while !self.eat("}") {
            items.push(item(self)?);
        }
        Ok(items)
    }
}

fn ended(unit: &Preprocessed) -> Problem {
    match unit.tokens.last() {
        Some(last) => last.error(format!(
            "the code ends after `{}`, with something still open",
            last.text
        )),
        None => Problem::unplaced("an expression is missing"),
    }
}

fn unexpected(unit: &Preprocessed, index: usize, wants_semicolon: bool) -> Problem {
    let Some(token) = unit.tokens.get(index) else {
        return ended(unit);
    };
    let before = unit.tokens[..index].iter().rev();
    let before = before.take_while(|token| !matches!(token.text.as_str(), ";" | "{" | "}"));
    for word in std::iter::once(token).chain(before) {
        if let Some((_, feature)) = EXTENSION_WORDS.iter().find(|entry| word.text == entry.0) {
            return word.error(format!("WebGPU has no {feature}"));
        }
    }
    let problem = token.error(format!("syntax error: unexpected `{}`", token.text));
    match index.checked_sub(1).map(|before| &unit.tokens[before]) {
        Some(before) if token.newline_before && wants_semicolon => {
            problem.label(before.site, "is a `;` missing after this?")
        }
        // An unknown macro in front of a declaration, as in `EXPORT float f()`.
        _ => (unit.tokens[..=index].iter().rev().take(3))
            .take_while(|token| token.kind == TokenKind::Word)
            .fold(problem, |problem, word| problem.perhaps_macro(&word.text)),
    }
}
