//! The GLSL expressions of a manifest: sizes, uniforms and vertex data over frame facts.
//! Everything is evaluated in f64, so `/` never truncates; `int(..)` and `floor(..)` do.

mod eval;
pub(crate) mod facts;

use shaderport_manifest::{Error, Manifest, Text};

use crate::glsl::lex::{Token, tokens};
pub(crate) use eval::Value;
use facts::Scope;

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

#[derive(Clone, Debug)]
enum Node {
    Number(f64),
    Name(String),
    /// A function, a constructor or an operator.
    Call(String, Vec<Node>),
    Swizzle(Box<Node>, String),
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    root: Node,
    text: Text,
}

impl Expr {
    pub fn parse(manifest: &Manifest, text: &Text) -> Result<Self, Error> {
        let code = tokens(text).into_iter().filter(Token::is_code);
        let mut parser = Parser {
            tokens: code.map(|token| token.text).collect(),
            at: 0,
            depth: 0,
        };
        let root = match parser.tokens.len() {
            0..=MAX_TOKENS => parser
                .conditional()
                .and_then(|root| parser.expect("").map(|()| root)),
            _ => Err(format!("an expression is limited to {MAX_TOKENS} tokens")),
        };
        let root = root.map_err(|cause| manifest.error(text.span(), cause))?;
        Ok(Self {
            root,
            text: text.clone(),
        })
    }

    pub fn eval(&self, scope: &Scope<'_>) -> Result<Value, Error> {
        eval::node(&self.root, scope).map_err(|problem| match problem {
            eval::Problem::Other(cause) => self.error(scope.manifest, cause),
            eval::Problem::Unknown(name) => self
                .error(scope.manifest, format!("no fact is named `{name}` here"))
                .suggest(&name, scope.names()),
        })
    }

    /// The components of the uniform `name`, which has `wanted` of them. An array that is given one
    /// element's value evaluates it for each, with another `pose`.
    pub fn eval_uniform(
        &self,
        name: &str,
        wanted: usize,
        scope: &Scope<'_>,
    ) -> Result<Vec<f64>, Error> {
        let element = |index| self.eval(&scope.clone().with("pose", scope.facts.pose(name, index)));
        let mut parts = element(0)?.parts;
        if wanted > 4 && parts.len() > 1 && wanted.is_multiple_of(parts.len()) {
            for index in 1..wanted / parts.len() {
                parts.extend(element(index)?.parts);
            }
        }
        Ok(parts)
    }

    pub fn error(&self, manifest: &Manifest, cause: impl Into<String>) -> Error {
        manifest.error(self.text.span(), cause)
    }
}

/// Whether `text` has `word` in it as a whole name.
pub(crate) fn mentions(text: &str, word: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .any(|part| part == word)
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

#[cfg(test)]
mod tests {
    use super::facts::Facts;
    use super::*;
    use crate::scene::{Kind, Scene};

    fn value(text: &str) -> Result<Vec<f64>, String> {
        let port = "format = 1\nupstream.dir = 'u'\n[[pass]]\nname = 'p'\ncompute = 'p.comp'";
        let manifest = Manifest::parse("port.toml", port).unwrap();
        let scene = Scene::new(Kind::Orbit, 2.0, 0).with_render_size([10, 6].into());
        let facts = Facts::of(&scene, &scene.frame(1));
        let expr = Expr::parse(&manifest, &text.into());
        let value = expr.and_then(|expr| expr.eval(&Scope::new(&manifest, &facts)));
        value
            .map(|value| value.parts)
            .map_err(|error| error.to_string())
    }

    #[test]
    fn expressions_mean_what_glsl_means() {
        for (text, expected) in [
            ("1.0 + 2.0 * 3.0 - -1.0", &[8.0][..]),
            ("8 / 4 / 2", &[1.0]),
            (
                "vec4(1.0 / vec2(2, 4), render_size.yx)",
                &[0.5, 0.25, 6.0, 10.0],
            ),
            ("min(20.0, pow(ratio.x * ratio.y, 3.0))", &[20.0]),
            ("camera_still || frame < 1 ? 0.3 : 1e-1f", &[0.1]),
            ("mat2(1, 2, 3, 4) * vec2(1, 10)", &[31.0, 42.0]),
            ("vec2(1, 10) * mat2(1, 2, 3, 4)", &[21.0, 43.0]),
            ("transpose(mat2(1, 2, 3, 4))[0]", &[1.0, 3.0]),
            ("inverse(mat2(2.0))", &[0.5, 0.0, 0.0, 0.5]),
            ("float[](1, uint(2.9), 0x10u)", &[1.0, 2.0, 16.0]),
        ] {
            assert_eq!(value(text).unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (text, expected) in [
            ("rendersize", "did you mean `render_size`?"),
            ("jitter.z", "no component `z`"),
            ("jitter + vec3(1)", "2 and 3 components"),
            ("min(1)", "no function `min` of 1"),
            ("(1", "`)` is missing"),
            (&"(".repeat(100), "nesting"),
        ] {
            let message = value(text).unwrap_err();
            assert!(message.contains(expected), "{text}: {message}");
        }
    }
}
