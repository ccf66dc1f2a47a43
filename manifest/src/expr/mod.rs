//! Parses the GLSL expressions of a manifest: sizes, uniforms and vertex data over frame facts.

pub mod eval;
mod numbers;

use serde::Serialize;

use crate::lex;

/// Bounds recursion too: nothing nests deeper than it has tokens.
const MAX_TOKENS: usize = 1024;
const MAX_DEPTH: usize = 64;
/// From the loosest binding to the tightest.
const OPERATORS: [&[&str]; 6] = [
    &["||"],
    &["&&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["+", "-"],
    &["*", "/", "%"],
];

/// An expression's tree.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Node {
    /// Every number is a 64-bit float.
    Number(f64),
    /// A fact, or the name of a texture.
    Name(String),
    /// A function, a constructor or an operator, with its arguments. `?` is the conditional, `[]` an index and
    /// `array` the constructor of an array.
    Call(String, Vec<Node>),
    /// A vector, and the letters of its components.
    Swizzle(Box<Node>, String),
}

impl Node {
    /// `Err` says what is wrong with `text`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut parser = Parser {
            tokens: lex::code(text).collect(),
            at: 0,
            depth: 0,
        };
        if parser.tokens.len() > MAX_TOKENS {
            return Err(format!("an expression is limited to {MAX_TOKENS} tokens"));
        }
        let root = parser.conditional()?;
        parser.expect("").map(|()| root)
    }

    /// As the name of a resource, which reads as a subtraction where it has a hyphen.
    pub fn spelled_name(&self) -> Option<String> {
        match self {
            Self::Name(name) => Some(name.clone()),
            Self::Number(number) => Some(number.to_string()),
            Self::Call(operator, parts) if operator == "-" && parts.len() == 2 => Some(format!(
                "{}-{}",
                parts[0].spelled_name()?,
                parts[1].spelled_name()?
            )),
            _ => None,
        }
    }
}

struct Parser<'a> {
    tokens: Vec<&'a str>,
    at: usize,
    depth: usize,
}

type Parsed = Result<Node, String>;

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        self.tokens.get(self.at).copied().unwrap_or_default()
    }

    fn take(&mut self) -> &'a str {
        let token = self.peek();
        self.at += 1;
        token
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        match (token, self.take()) {
            (wanted, found) if wanted == found => Ok(()),
            ("", found) => Err(format!("`{found}` follows a complete expression")),
            (wanted, _) => Err(format!("`{wanted}` is missing")),
        }
    }

    fn conditional(&mut self) -> Parsed {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!(
                "an expression is limited to {MAX_DEPTH} levels of nesting"
            ));
        }
        let mut node = self.binary(0)?;
        if self.eat("?") {
            let yes = self.conditional()?;
            self.expect(":")?;
            node = Node::Call("?".into(), vec![node, yes, self.conditional()?]);
        }
        self.depth -= 1;
        Ok(node)
    }

    fn binary(&mut self, level: usize) -> Parsed {
        let Some(operators) = OPERATORS.get(level) else {
            return self.unary();
        };
        let mut left = self.binary(level + 1)?;
        while operators.contains(&self.peek()) {
            let operator = self.take().into();
            left = Node::Call(operator, vec![left, self.binary(level + 1)?]);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        if ["-", "+", "!"].contains(&self.peek()) {
            let operator = self.take().into();
            return Ok(Node::Call(operator, vec![self.unary()?]));
        }
        let mut node = self.primary()?;
        loop {
            if self.eat(".") {
                node = Node::Swizzle(Box::new(node), self.take().into());
            } else if self.eat("[") {
                node = Node::Call("[]".into(), vec![node, self.conditional()?]);
                self.expect("]")?;
            } else {
                return Ok(node);
            }
        }
    }

    fn primary(&mut self) -> Parsed {
        let token = self.take();
        match token.chars().next() {
            Some('(') => self
                .conditional()
                .and_then(|inner| self.expect(")").map(|()| inner)),
            Some('0'..='9' | '.') => number(token)
                .map(Node::Number)
                .ok_or(format!("`{token}` is not a number")),
            Some('a'..='z' | 'A'..='Z' | '_') => self.name_or_call(token),
            Some(_) => Err(format!("`{token}` cannot start a value")),
            None => Err("the expression ends early".into()),
        }
    }

    fn name_or_call(&mut self, name: &str) -> Parsed {
        let rest = &self.tokens[self.at..];
        let array = matches!(rest, ["[", "]", "(", ..] | ["[", _, "]", "(", ..]);
        while array && self.peek() != "(" {
            self.at += 1;
        }
        if !self.eat("(") {
            return Ok(Node::Name(name.into()));
        }
        let mut arguments = vec![self.conditional()?];
        while self.eat(",") {
            arguments.push(self.conditional()?);
        }
        self.expect(")")?;
        Ok(Node::Call(
            if array { "array" } else { name }.into(),
            arguments,
        ))
    }
}

fn number(token: &str) -> Option<f64> {
    match token.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits.trim_end_matches(['u', 'U']), 16)
            .ok()
            .map(f64::from),
        None => token.trim_end_matches(['u', 'U', 'f', 'F']).parse().ok(),
    }
}
