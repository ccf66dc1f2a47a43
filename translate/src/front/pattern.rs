//! Parses a rewrite's pattern: one expression, in which `$name` is a hole.

use crate::diagnostic::Problem;
use crate::front::preprocess::{Preprocessed, Token, TokenKind};
use crate::front::{FrontEnd, Pattern, PatternKind};
use crate::source::Span;
use crate::tree::*;

pub(super) fn parse(
    unit: &Preprocessed,
    span: Span,
    module: &Module,
    front_end: &dyn FrontEnd,
) -> Parsed {
    let tokens = &with_constant_macros(unit, module);
    let mut parser = PatternParser {
        tokens,
        span,
        front_end,
        module,
    };
    let pattern = parser.assignment()?;
    match parser.tokens {
        [] => Ok(pattern),
        _ => Err(parser.unexpected()),
    }
}

fn node(kind: PatternKind, args: Vec<Pattern>) -> Pattern {
    Pattern { kind, args }
}

fn operation(op: Op, args: Vec<Pattern>) -> Pattern {
    node(PatternKind::Op(op), args)
}

/// The tokens, with a macro's name put back where the tree holds it as a constant.
fn with_constant_macros(unit: &Preprocessed, module: &Module) -> Vec<Token> {
    let (mut tokens, mut next) = (Vec::new(), 0);
    for expansion in &unit.expansions {
        let range = expansion.tokens.start as usize..expansion.tokens.end as usize;
        let is_it = |var: &Variable| var.from_macro && var.name == expansion.name;
        let is_constant = || module.vars.iter().any(is_it);
        if expansion.object_like && range.start >= next && !range.is_empty() && is_constant() {
            tokens.extend_from_slice(&unit.tokens[next..range.start]);
            tokens.push(Token {
                kind: TokenKind::Word,
                text: expansion.name.clone(),
                ..unit.tokens[range.start].clone()
            });
            next = range.end;
        }
    }
    tokens.extend_from_slice(&unit.tokens[next..]);
    tokens
}

struct PatternParser<'a> {
    tokens: &'a [Token],
    span: Span,
    front_end: &'a dyn FrontEnd,
    module: &'a Module,
}

type Parsed = Result<Pattern, Problem>;

impl PatternParser<'_> {
    fn peek(&self) -> &str {
        self.tokens.first().map_or("", |token| &token.text)
    }

    fn advance(&mut self) {
        self.tokens = &self.tokens[1..];
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, text: &str) -> Result<(), Problem> {
        if self.eat(text) {
            Ok(())
        } else {
            Err(self.unexpected())
        }
    }

    fn unexpected(&self) -> Problem {
        let problem = match self.tokens.first() {
            Some(token) => token.error(format!("unexpected `{}` in this pattern", token.text)),
            None => Problem::error(self.span, "this pattern ends too soon"),
        };
        problem.help(format!(
            "a pattern is one {} expression, in which `$name` stands for any expression",
            self.front_end.name()
        ))
    }

    fn assignment(&mut self) -> Parsed {
        let left = self.binary(0)?;
        if self.eat("?") {
            let then = self.assignment()?;
            self.expect(":")?;
            return Ok(operation(Op::Ternary, vec![left, then, self.assignment()?]));
        }
        let Some(symbol) = self.peek().strip_suffix('=') else {
            return Ok(left);
        };
        let op = Op::Assign(binary_named(symbol).map(|(_, op)| op));
        self.advance();
        Ok(operation(op, vec![left, self.assignment()?]))
    }

    fn binary(&mut self, lowest: usize) -> Parsed {
        let mut left = self.unary()?;
        while let Some((level, op)) =
            binary_named(self.peek()).filter(|&(level, _)| level >= lowest)
        {
            self.advance();
            left = operation(Op::Binary(op), vec![left, self.binary(level + 1)?]);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        while self.eat("+") {}
        // A cast, which the tree holds as a constructor.
        if let [open, ty, close, _, ..] = self.tokens
            && (&*open.text, ty.kind, &*close.text) == ("(", TokenKind::Word, ")")
            && self.front_end.casts_to(self.module, &ty.text)
        {
            self.tokens = &self.tokens[3..];
            return Ok(node(
                PatternKind::Call(ty.text.clone()),
                vec![self.unary()?],
            ));
        }
        let is_next = |op: &Unary| op.symbol() == self.peek();
        let mut all = [Unary::Negate, Unary::Not, Unary::Complement].into_iter();
        let Some(op) = all.find(is_next).map(Op::Unary).or(self.step(true)) else {
            return self.postfix();
        };
        self.advance();
        Ok(operation(op, vec![self.unary()?]))
    }

    /// The `++` or `--` that comes next, if one does.
    fn step(&self, prefix: bool) -> Option<Op> {
        let op = match self.peek() {
            "++" => Binary::Add,
            "--" => Binary::Subtract,
            _ => return None,
        };
        Some(Op::Step { op, prefix })
    }

    fn postfix(&mut self) -> Parsed {
        let mut base = self.primary()?;
        loop {
            base = if self.eat(".") {
                self.member(base)?
            } else if self.eat("[") {
                let index = self.assignment()?;
                self.expect("]")?;
                operation(Op::Index, vec![base, index])
            } else if let Some(op) = self.step(false) {
                self.advance();
                operation(op, vec![base])
            } else {
                return Ok(base);
            };
        }
    }

    /// What follows a `.`.
    fn member(&mut self, base: Pattern) -> Parsed {
        let (name, unexpected) = (self.word()?, self.unexpected());
        if !self.eat("(") {
            return Ok(node(PatternKind::Field(name), vec![base]));
        }
        let args = [base].into_iter().chain(self.arguments()?).collect();
        let operands = self.front_end.method_operands(&name, args);
        Ok(node(PatternKind::Call(name), operands.ok_or(unexpected)?))
    }

    /// What follows a `(`.
    fn arguments(&mut self) -> Result<Vec<Pattern>, Problem> {
        let mut args = Vec::new();
        while !self.eat(")") {
            if !args.is_empty() {
                self.expect(",")?;
            }
            args.push(self.assignment()?);
        }
        Ok(args)
    }

    fn word(&mut self) -> Result<SmolStr, Problem> {
        let token = self
            .tokens
            .first()
            .filter(|token| token.kind == TokenKind::Word);
        let word = token.ok_or_else(|| self.unexpected())?.text.clone();
        self.advance();
        Ok(word)
    }

    fn primary(&mut self) -> Parsed {
        if self.eat("(") {
            let inner = self.assignment()?;
            return self.expect(")").map(|()| inner);
        }
        if let Some(token) = self.tokens.first()
            && (matches!(token.kind, TokenKind::Int | TokenKind::Float)
                || matches!(&*token.text, "true" | "false"))
        {
            let number = match (token.kind, self.front_end.number(token)) {
                (TokenKind::Word, _) => Number::Bool(token.text == "true"),
                (_, Some(number)) => number,
                _ => return Err(token.error(format!("`{}` is not a valid number", token.text))),
            };
            self.advance();
            return Ok(node(PatternKind::Number(number), Vec::new()));
        }
        while self.eat("highp") || self.eat("mediump") || self.eat("lowp") {}
        let mut word = self.word()?;
        while matches!(self.tokens, [first, second, ..] if first.text == ":" && second.text == ":")
        {
            self.tokens = &self.tokens[2..];
            word = format!("{word}::{}", self.word()?).into();
        }
        if word.starts_with('$') {
            return Ok(node(PatternKind::Hole(word), Vec::new()));
        }
        if !self.eat("(") {
            return Ok(node(PatternKind::Name(word), Vec::new()));
        }
        Ok(node(PatternKind::Call(word), self.arguments()?))
    }
}
