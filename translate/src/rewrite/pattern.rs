//! Patterns: GLSL expressions with holes. They have no types, so one pattern fits every site.

use super::rewriter::{Rewriter, Snippet};
use crate::diagnostic::Problem;
use crate::front::preprocess::{Preprocessed, Token, TokenKind};
use crate::limits;
use crate::tree::*;

#[derive(Debug, PartialEq)]
pub(super) enum Shape {
    /// With its `$`.
    Hole(SmolStr),
    Name(SmolStr),
    Number(Number),
    /// An operator that the tree spells the same way.
    Op(Op),
    /// A member or a swizzle.
    Field(SmolStr),
    /// A function or a constructor.
    Call(SmolStr),
}

#[derive(Debug)]
pub(super) struct Pattern {
    pub shape: Shape,
    pub args: Vec<Pattern>,
}

/// From the loosest to the tightest.
const LEVELS: &[&[Binary]] = {
    use Binary::*;
    &[
        &[Or],
        &[Xor],
        &[And],
        &[BitOr],
        &[BitXor],
        &[BitAnd],
        &[Equal, NotEqual],
        &[Less, LessEqual, Greater, GreaterEqual],
        &[ShiftLeft, ShiftRight],
        &[Add, Subtract],
        &[Multiply, Divide, Remainder],
    ]
};

fn binary_named(symbol: &str) -> Option<(usize, Binary)> {
    let mut all = LEVELS
        .iter()
        .enumerate()
        .flat_map(|(level, ops)| ops.iter().map(move |&op| (level, op)));
    all.find(|(_, op)| op.symbol() == symbol)
}

impl Pattern {
    pub fn parse(rewriter: &mut Rewriter, key: &str, text: &str) -> Option<Pattern> {
        let snippet = rewriter.snippet(key, text)?;
        if snippet.unit.tokens.len() > limits::PATTERN_TOKENS {
            return rewriter.report(limits::exceeded(
                snippet.span,
                "the number of tokens in a pattern",
                limits::PATTERN_TOKENS,
            ));
        }
        let tokens = with_constant_macros(&snippet.unit, rewriter.module);
        let mut parser = Parser {
            tokens: &tokens,
            snippet: &snippet,
            rewriter,
        };
        let parsed =
            parser
                .assignment()
                .and_then(|pattern| match (parser.tokens, &pattern.shape) {
                    ([], Shape::Hole(_)) => Err(Problem::error(
                        snippet.span,
                        "a hole alone would match every expression",
                    )),
                    ([], _) => Ok(pattern),
                    _ => Err(parser.unexpected()),
                });
        parsed.map_or_else(|problem| rewriter.report(problem), Some)
    }

    fn new(shape: Shape, args: Vec<Pattern>) -> Pattern {
        Pattern { shape, args }
    }

    /// How many of its nodes are not holes.
    pub fn weight(&self) -> usize {
        usize::from(!matches!(self.shape, Shape::Hole(_)))
            + self.args.iter().map(Pattern::weight).sum::<usize>()
    }
}

/// The tokens, with a macro's name put back where the tree holds it as a constant.
fn with_constant_macros(unit: &Preprocessed, module: &Module) -> Vec<Token> {
    let (mut tokens, mut next) = (Vec::new(), 0);
    for expansion in &unit.expansions {
        let range = expansion.tokens.start as usize..expansion.tokens.end as usize;
        let is_constant = || {
            module
                .vars
                .iter()
                .any(|var| var.from_macro && var.name == expansion.name)
        };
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

struct Parser<'p, 'a> {
    tokens: &'p [Token],
    snippet: &'p Snippet,
    rewriter: &'p mut Rewriter<'a>,
}

type Parsed = Result<Pattern, Problem>;

impl Parser<'_, '_> {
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
            None => Problem::error(self.snippet.span, "this pattern ends too soon"),
        };
        problem.help("a pattern is one GLSL expression, in which `$name` stands for any expression")
    }

    fn assignment(&mut self) -> Parsed {
        let left = self.binary(0)?;
        if self.eat("?") {
            let then = self.assignment()?;
            self.expect(":")?;
            return Ok(Pattern::new(
                Shape::Op(Op::Ternary),
                vec![left, then, self.assignment()?],
            ));
        }
        let Some(symbol) = self.peek().strip_suffix('=') else {
            return Ok(left);
        };
        let op = Op::Assign(binary_named(symbol).map(|(_, op)| op));
        self.advance();
        Ok(Pattern::new(Shape::Op(op), vec![left, self.assignment()?]))
    }

    fn binary(&mut self, lowest: usize) -> Parsed {
        let mut left = self.unary()?;
        while let Some((level, op)) =
            binary_named(self.peek()).filter(|&(level, _)| level >= lowest)
        {
            self.advance();
            left = Pattern::new(
                Shape::Op(Op::Binary(op)),
                vec![left, self.binary(level + 1)?],
            );
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        while self.eat("+") {}
        let op = match self.peek() {
            "-" => Op::Unary(Unary::Negate),
            "!" => Op::Unary(Unary::Not),
            "~" => Op::Unary(Unary::Complement),
            "++" => Op::Step {
                op: Binary::Add,
                prefix: true,
            },
            "--" => Op::Step {
                op: Binary::Subtract,
                prefix: true,
            },
            _ => return self.postfix(),
        };
        self.advance();
        Ok(Pattern::new(Shape::Op(op), vec![self.unary()?]))
    }

    fn postfix(&mut self) -> Parsed {
        let mut base = self.primary()?;
        loop {
            base = if self.eat(".") {
                Pattern::new(Shape::Field(self.word()?), vec![base])
            } else if self.eat("[") {
                let index = self.assignment()?;
                self.expect("]")?;
                Pattern::new(Shape::Op(Op::Index), vec![base, index])
            } else if self.eat("++") {
                Pattern::new(
                    Shape::Op(Op::Step {
                        op: Binary::Add,
                        prefix: false,
                    }),
                    vec![base],
                )
            } else if self.eat("--") {
                Pattern::new(
                    Shape::Op(Op::Step {
                        op: Binary::Subtract,
                        prefix: false,
                    }),
                    vec![base],
                )
            } else {
                return Ok(base);
            };
        }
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
            self.advance();
            return self.literal(token);
        }
        while self.eat("highp") || self.eat("mediump") || self.eat("lowp") {}
        let word = self.word()?;
        if word.starts_with('$') {
            return Ok(Pattern::new(Shape::Hole(word), Vec::new()));
        }
        if !self.eat("(") {
            return Ok(Pattern::new(Shape::Name(word), Vec::new()));
        }
        let mut args = Vec::new();
        while !self.eat(")") {
            if !args.is_empty() {
                self.expect(",")?;
            }
            args.push(self.assignment()?);
        }
        Ok(Pattern::new(Shape::Call(word), args))
    }

    /// The checker reads the value, so that every spelling means what it does in a shader.
    fn literal(&mut self, token: &Token) -> Parsed {
        let unit = self.snippet.unit.with_only(token);
        match self
            .rewriter
            .check(
                &Snippet {
                    unit,
                    span: token.span,
                },
                &[],
            )
            .map(|expr| expr.op)
        {
            Ok(Op::Literal(number, _)) => Ok(Pattern::new(Shape::Number(number), Vec::new())),
            _ => Err(token.error(format!("`{}` is not a valid number", token.text))),
        }
    }
}
