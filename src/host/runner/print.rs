//! Prints code in either language, a list on one line where it fits.

use super::arithmetic::MATH;
use super::code::{Code, Kind, Statement, name};
use super::names::camel_case;

const WIDTH: usize = 116;
/// How tightly a call or a name binds.
const ATOM: u8 = 9;
const UNARY: u8 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Rust,
    TypeScript,
}

/// An expression that may be broken into one line for each item.
struct List<'a> {
    open: String,
    items: Vec<(String, Option<&'a Code>)>,
    close: &'static str,
}

/// Text for a comment. JavaScript ends a line at more characters than Rust does, and rustc refuses those that turn text round.
fn one_line(text: &str) -> String {
    let turns = |c| matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    text.replace(
        |c: char| c.is_control() || c.is_whitespace() || turns(c),
        " ",
    )
}

impl Language {
    pub fn either<T>(self, rust: T, typescript: T) -> T {
        match self {
            Self::Rust => rust,
            Self::TypeScript => typescript,
        }
    }

    pub fn name(self, name: &str) -> String {
        self.either(name.to_owned(), camel_case(name))
    }

    pub fn indent(self, depth: usize) -> String {
        self.either("    ", "  ").repeat(depth)
    }

    pub fn field_doc(self, text: &str) -> String {
        let text = one_line(text).replace("*/", "* /");
        self.either(format!("    /// {text}\n"), format!("  /** {text} */\n"))
    }

    pub fn body(self, body: &[Statement], depth: usize) -> String {
        let lines = body.iter().map(|one| self.statement(one, depth));
        lines.collect()
    }

    fn statement(self, statement: &Statement, depth: usize) -> String {
        let indent = self.indent(depth);
        let line = |head: String, code: &Code, tail: &str| {
            let head = indent.clone() + &head;
            format!("{head}{}{tail}\n", self.wrapped(code, head.len(), depth))
        };
        let block = |head: String, body: &[Statement]| {
            format!(
                "{indent}{head} {{\n{}{indent}}}\n",
                self.body(body, depth + 1)
            )
        };
        let bind = |keyword: &str, name: &str| format!("{keyword} {} = ", self.name(name));
        match statement {
            Statement::Blank => "\n".into(),
            Statement::Comment(text) => format!("{indent}// {}\n", one_line(text)),
            Statement::Let(name, code) => line(bind(self.either("let", "const"), name), code, ";"),
            Statement::LetMut(name, code) => {
                line(bind(self.either("let mut", "const"), name), code, ";")
            }
            Statement::Do(code) => line(String::new(), code, ";"),
            Statement::Assign(to, code) => line(format!("{} = ", self.flat(to)), code, ";"),
            Statement::Swap(a, b) => {
                let (a, b) = (self.flat(a), self.flat(b));
                self.either(
                    format!("{indent}std::mem::swap(&mut {a}, &mut {b});\n"),
                    format!("{indent}[{a}, {b}] = [{b}, {a}];\n"),
                )
            }
            Statement::If(test, body, otherwise) => {
                let test = self.flat(test);
                let text = block(
                    self.either(format!("if {test}"), format!("if ({test})")),
                    body,
                );
                match otherwise.is_empty() {
                    true => text,
                    false => format!(
                        "{} {}",
                        text.trim_end(),
                        block("else".into(), otherwise).trim_start()
                    ),
                }
            }
            Statement::For(name, all, body) => {
                let all = self.flat(all);
                let (rust, typescript) = (
                    format!("for {name} in {all}"),
                    format!("for (const {name} of {all})"),
                );
                block(self.either(rust, typescript), body)
            }
            Statement::Return(code) => line(
                self.either("", "return ").into(),
                code,
                self.either("", ";"),
            ),
            Statement::Verbatim(rust, typescript) => match self.either(rust, typescript).as_str() {
                "" => String::new(),
                text => format!("{indent}{text}\n"),
            },
        }
    }

    /// `code` starts at column `start` of a line that is indented `depth` times.
    pub fn wrapped(self, code: &Code, start: usize, depth: usize) -> String {
        let flat = self.flat(code);
        if start + flat.len() < WIDTH {
            return flat;
        }
        if let Kind::InRust(before, after) = *code.kind {
            let (before, after) = self.either((before, after), ("", ""));
            let inner = self.wrapped(&code.parts[0], start + before.len(), depth);
            return format!("{before}{inner}{after}");
        }
        let Some(List { open, items, close }) = self.list(code) else {
            return flat;
        };
        let inner = self.indent(depth + 1);
        // Numbers and names fill their lines.
        let fills = *code.kind == Kind::Array && code.parts.iter().all(|part| part.size == 1);
        let mut lines = Vec::<String>::new();
        for (label, item) in items {
            let start = inner.len() + label.len();
            let value = item.map_or(String::new(), |item| self.wrapped(item, start, depth + 1));
            let comma = if label.starts_with("..") { "" } else { "," };
            match lines.last_mut() {
                Some(last) if fills && last.len() + value.len() + 2 < WIDTH => {
                    *last += &format!(" {value},")
                }
                _ => lines.push(format!("{inner}{label}{value}{comma}")),
            }
        }
        let (open, close) = (open.trim_end(), close.trim_start());
        format!(
            "{open}\n{}\n{}{close}",
            lines.join("\n"),
            self.indent(depth)
        )
    }

    fn list<'a>(self, code: &'a Code) -> Option<List<'a>> {
        let parts = &code.parts[..];
        let (open, parts, close) = match &*code.kind {
            Kind::Array => ("[".into(), parts, "]"),
            Kind::Tuple => (self.either("(", "[").into(), parts, self.either(")", "]")),
            Kind::Function(name) => (format!("{}(", self.name(name)), parts, ")"),
            Kind::Invoke => {
                let function = self.flat(&parts[0]);
                let open = self.either(format!("({function})("), format!("{function}("));
                (open, &parts[1..], ")")
            }
            Kind::Method(name) => {
                let open = format!("{}.{}(", self.operand(&parts[0], ATOM), self.name(name));
                (open, &parts[1..], ")")
            }
            Kind::Static(owner, "new") if self == Self::TypeScript => {
                (format!("new {owner}("), parts, ")")
            }
            Kind::Static(owner, name) => {
                let open = format!("{owner}{}{}(", self.either("::", "."), self.name(name));
                (open, parts, ")")
            }
            Kind::Math(name) => {
                let renamed = MATH.iter().find(|names| names.0 == *name);
                let rust = renamed.map_or(*name, |names| names.1);
                let open = self.either(format!("f64::{rust}("), format!("Math.{name}("));
                (open, parts, ")")
            }
            Kind::Record(ty, names, rest) => {
                let field = |(field, value): (&String, &'a Code)| match *value == name(field) {
                    true => (self.name(field), None),
                    false => (format!("{}: ", self.name(field)), Some(value)),
                };
                let fields = names.iter().zip(parts).map(field);
                let rest = rest.filter(|_| self == Self::Rust);
                return Some(List {
                    open: self.either(format!("{ty} {{ "), "{ ".into()),
                    items: fields
                        .chain(rest.map(|rest| (format!("..{rest}"), None)))
                        .collect(),
                    close: " }",
                });
            }
            _ => return None,
        };
        let items = parts.iter().map(|part| (String::new(), Some(part)));
        Some(List {
            open,
            items: items.collect(),
            close,
        })
    }

    pub fn flat(self, code: &Code) -> String {
        if let Some(List { open, items, close }) = self.list(code) {
            let item = |(label, item): (String, Option<&Code>)| {
                label + &item.map_or(String::new(), |item| self.flat(item))
            };
            let items: Vec<_> = items.into_iter().map(item).collect();
            return format!("{open}{}{close}", items.join(", "));
        }
        let own = self.precedence(code);
        match (&*code.kind, &code.parts[..]) {
            (Kind::Number(value), _) => self.number(*value),
            (Kind::Name(name), _) => self.name(name),
            (Kind::Verbatim(rust, typescript), _) => self.either(rust, typescript).clone(),
            (Kind::Field(name), [of]) => format!("{}.{}", self.operand(of, ATOM), self.name(name)),
            (Kind::Component { index, .. }, [of]) => format!("{}[{index}]", self.operand(of, ATOM)),
            (Kind::Operator(sign), [a]) => format!("{sign}{}", self.operand(a, ATOM)),
            (Kind::Operator(sign), [a, b]) => {
                let is_strict = self == Self::TypeScript && matches!(*sign, "==" | "!=");
                let strict = if is_strict { "=" } else { "" };
                let (a, b) = (self.operand(a, own), self.operand(b, own + 1));
                format!("{a} {sign}{strict} {b}")
            }
            (Kind::BoolToNumber, [test]) => {
                let function = self.either("f64::from", "Number");
                format!("{function}({})", self.flat(test))
            }
            (Kind::Conditional, [test, yes, no]) => {
                let (test, yes, no) = (self.flat(test), self.flat(yes), self.flat(no));
                self.either(
                    format!("if {test} {{ {yes} }} else {{ {no} }}"),
                    format!("{test} ? {yes} : {no}"),
                )
            }
            (Kind::Closure(parameters), [body]) => {
                let named = |own: &&str| match body.contains(&name(own)) {
                    true => (*own).to_owned(),
                    false => format!("_{own}"),
                };
                let names = parameters.iter().map(named).collect::<Vec<_>>().join(", ");
                self.either(format!("|{names}| "), format!("({names}) => ")) + &self.flat(body)
            }
            (Kind::InRust(before, after), [inner]) => {
                let (before, after) = self.either((*before, *after), ("", ""));
                format!("{before}{}{after}", self.flat(inner))
            }
            _ => unreachable!("{:?} has other parts", code.kind),
        }
    }

    fn operand(self, code: &Code, least: u8) -> String {
        match self.precedence(code) < least {
            true => format!("({})", self.flat(code)),
            false => self.flat(code),
        }
    }

    fn precedence(self, code: &Code) -> u8 {
        match *code.kind {
            Kind::Conditional | Kind::Closure(_) => 0,
            Kind::Number(value) if value.is_sign_negative() => UNARY,
            Kind::Operator(_) if code.parts.len() == 1 => UNARY,
            Kind::Operator("||") => 1,
            Kind::Operator("&&") => 2,
            Kind::Operator("+" | "-") => 4,
            Kind::Operator("*" | "/") => 5,
            Kind::Operator(_) => 3,
            _ => ATOM,
        }
    }

    fn number(self, value: f64) -> String {
        let text = format!("{:?}", value.abs());
        let size = match value {
            _ if value.is_nan() => self.either("f64::NAN", "NaN"),
            _ if value.is_infinite() => self.either("f64::INFINITY", "Infinity"),
            _ => self.either(&text[..], text.strip_suffix(".0").unwrap_or(&text)),
        };
        format!("{}{size}", if value < 0.0 { "-" } else { "" })
    }
}
