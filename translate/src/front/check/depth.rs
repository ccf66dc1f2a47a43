//! Bounds the depth of the tree from its tokens, since everything after the parser recurses over it.

use crate::diagnostic::Problem;
use crate::front::preprocess::{Token, TokenKind};
use crate::limits;
use std::mem::take;

/// Upper bounds on the two kinds of depth.
#[derive(Clone, Copy, Default)]
struct Depth {
    operators: usize,
    statements: usize,
}

impl Depth {
    fn max(self, other: Depth) -> Depth {
        Depth {
            operators: self.operators.max(other.operators),
            statements: self.statements.max(other.statements),
        }
    }
}

/// What is known inside one pair of brackets.
#[derive(Default)]
struct Level {
    /// Whether its commas separate a list, which is flat however long it is.
    is_list: bool,
    /// Whether it holds the members of a struct or a block, whose statement goes on after it.
    is_members: bool,
    /// Each `do` that has yet to get its `while`.
    open_loops: usize,
    /// The operators and controlling keywords of the statement or element being read.
    own: Depth,
    /// The deepest brackets in that statement or element.
    inner: Depth,
    /// The deepest statement or element so far.
    deepest: Depth,
}

impl Level {
    fn current(&self) -> Depth {
        Depth {
            operators: self.own.operators + self.inner.operators,
            statements: self.own.statements + self.inner.statements,
        }
    }

    fn end_expression(&mut self) {
        self.deepest = self.deepest.max(self.current());
        (self.own.operators, self.inner.operators) = (0, 0);
    }

    fn end_statement(&mut self) {
        self.end_expression();
        (self.own, self.inner) = Default::default();
    }

    /// At a `;` or a `}`. The statements around it go on if `next` belongs to one of them.
    fn end_before(&mut self, next: &str) {
        let ends_loop = next == "while" && self.open_loops > 0;
        self.open_loops -= usize::from(ends_loop);
        match ends_loop || next == "else" {
            true => self.end_expression(),
            false => self.end_statement(),
        }
    }
}

pub fn check(tokens: &[Token]) -> Result<(), Problem> {
    let text = |at: usize| tokens.get(at).map_or("", |token| token.text.as_str());
    let (mut level, mut outer) = (Level::default(), Vec::new());
    // In `float a = 1.0, b = 2.0;` the commas separate a list too.
    let mut declares = false;
    for (at, token) in tokens.iter().enumerate() {
        let before = at.checked_sub(1).map(|before| &tokens[before]);
        let after_name = before
            .is_some_and(|before| before.kind == TokenKind::Word && !is_keyword(&before.text));
        match text(at) {
            bracket @ ("(" | "[" | "{") => {
                limits::check(
                    token.site,
                    "the nesting depth",
                    outer.len() + 1,
                    limits::NESTING,
                )?;
                level.own.operators += usize::from(bracket != "{");
                let before = before.map_or("", |before| before.text.as_str());
                let is_list = match bracket {
                    "(" => after_name || before == "]",
                    "{" => before == "=" || level.is_list,
                    _ => false,
                };
                declares &= bracket != "{" || is_list;
                let after_struct = (at.saturating_sub(2)..at).any(|at| text(at) == "struct");
                let is_members = after_struct || (after_name && !outer.is_empty());
                outer.push((take(&mut level), take(&mut declares)));
                (level.is_list, level.is_members) = (is_list, is_members);
            }
            bracket @ (")" | "]" | "}") => {
                level.end_statement();
                let (inner, goes_on) = (level.deepest, level.is_list || level.is_members);
                (level, declares) = outer.pop().unwrap_or_default();
                level.inner = level.inner.max(inner);
                if bracket == "}" && !goes_on {
                    check_level(&level, token)?;
                    level.end_before(text(at + 1));
                }
            }
            ";" => {
                declares = false;
                level.end_before(text(at + 1));
            }
            "," if level.is_list || declares => level.end_expression(),
            keyword @ ("if" | "for" | "while" | "do" | "switch") => {
                level.open_loops += usize::from(keyword == "do");
                level.end_expression();
                level.own.statements += 1;
            }
            ":" => {}
            _ if token.kind == TokenKind::Punct => level.own.operators += 1,
            word => declares |= after_name && token.kind == TokenKind::Word && !is_keyword(word),
        }
        check_level(&level, token)?;
    }
    Ok(())
}

fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "return"
    )
}

fn check_level(level: &Level, token: &Token) -> Result<(), Problem> {
    let depth = level.current();
    let what = "the length of an operator chain";
    limits::check(token.site, what, depth.operators, limits::OPERATOR_CHAIN)
        .map_err(|problem| problem.help("split the expression into several statements"))?;
    let what = "the length of an `else if` chain, with the statements around it,";
    limits::check(token.site, what, depth.statements, limits::STATEMENT_CHAIN)
}

/// For each opening bracket, the index of the one that closes it.
pub fn partners(tokens: &[Token]) -> Result<Vec<u32>, Problem> {
    let mut partners = vec![0; tokens.len()];
    let mut open: Vec<usize> = Vec::new();
    let error = |at: usize, before: &str, after: &str| {
        tokens[at].error(format!(
            "syntax error: {before} `{}`{after}",
            tokens[at].text
        ))
    };
    for (at, token) in tokens.iter().enumerate() {
        let opener = match token.text.as_str() {
            "(" | "[" | "{" => {
                open.push(at);
                continue;
            }
            ")" => "(",
            "]" => "[",
            "}" => "{",
            _ => continue,
        };
        match open.pop() {
            Some(start) if tokens[start].text == opener => partners[start] = at as u32,
            Some(start) => {
                let still_open = tokens[start].site;
                return Err(error(at, "unexpected", "").label(still_open, "this is still open"));
            }
            None => return Err(error(at, "this", " closes nothing")),
        }
    }
    (open.pop()).map_or(Ok(partners), |at| {
        Err(error(at, "this", " is never closed"))
    })
}
