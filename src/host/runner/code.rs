//! The little of Rust and TypeScript that a runner is written in. Names are in snake case until they are printed.

use std::rc::Rc;

/// An expression. Its parts are shared, so `size` counts the nodes that printing it would write.
#[derive(Clone, Debug, PartialEq)]
pub struct Code {
    pub size: u32,
    pub kind: Rc<Kind>,
    pub parts: Rc<[Code]>,
}

#[derive(Debug, PartialEq)]
pub enum Kind {
    Number(f64),
    Name(String),
    /// Text for Rust, and text for TypeScript.
    Verbatim(String, String),
    Field(String),
    /// The first part is the receiver.
    Method(&'static str),
    Function(String),
    /// The first part is a function.
    Invoke,
    /// A type and one of its functions. `new` is a constructor.
    Static(&'static str, &'static str),
    /// A function of `f64` and of `Math`.
    Math(&'static str),
    /// Unary or binary.
    Operator(&'static str),
    /// A condition, and the value for each outcome.
    Conditional,
    /// 1 or 0, for a condition.
    BoolToNumber,
    Array,
    Tuple,
    Component {
        index: usize,
        of: usize,
    },
    /// A type, the name of each part, and the constant that has the other fields.
    Record(&'static str, Vec<String>, Option<&'static str>),
    Closure(&'static [&'static str]),
    /// What only Rust needs before and after its part, such as `&` or `?`.
    InRust(&'static str, &'static str),
}

#[derive(Clone, Debug)]
pub enum Statement {
    Blank,
    Comment(String),
    Let(String, Code),
    LetMut(String, Code),
    Do(Code),
    Assign(Code, Code),
    Swap(Code, Code),
    /// With what runs where the condition holds, and what runs elsewhere.
    If(Code, Vec<Statement>, Vec<Statement>),
    For(&'static str, Code, Vec<Statement>),
    /// The last statement of a function.
    Return(Code),
    /// A line of Rust and one of TypeScript. Either may be empty.
    Verbatim(String, String),
}

impl From<f64> for Code {
    fn from(value: f64) -> Self {
        Self::new(Kind::Number(value), [])
    }
}

pub fn name(name: &str) -> Code {
    Code::new(Kind::Name(name.into()), [])
}

macro_rules! variables {
    ($($variable:ident)*) => {$(
        /// The generated code's variable of this name.
        pub fn $variable() -> Code {
            name(stringify!($variable))
        }
    )*};
}

variables!(encoder frame gpu passes resources);

pub fn verbatim(rust: impl Into<String>, typescript: impl Into<String>) -> Code {
    Code::new(Kind::Verbatim(rust.into(), typescript.into()), [])
}

/// What both languages spell alike, such as an integer or a boolean.
pub fn literal(value: impl ToString) -> Code {
    verbatim(value.to_string(), value.to_string())
}

pub fn string(text: &str) -> Code {
    verbatim(format!("{text:?}"), serde_json::json!(text).to_string())
}

pub fn optional(value: Option<Code>) -> Code {
    value.map_or_else(
        || verbatim("None", "null"),
        |value| value.in_rust("Some(", ")"),
    )
}

pub fn call(function: &str, arguments: impl IntoIterator<Item = Code>) -> Code {
    Code::new(Kind::Function(function.into()), arguments)
}

/// Calls one of a type's functions that make a value of it.
pub fn construct(
    owner: &'static str,
    function: &'static str,
    arguments: impl IntoIterator<Item = Code>,
) -> Code {
    Code::new(Kind::Static(owner, function), arguments)
}

pub fn operator(operator: &'static str, operands: impl IntoIterator<Item = Code>) -> Code {
    Code::new(Kind::Operator(operator), operands)
}

/// `[a[0], a[1]]` becomes `a`, if those are all its components.
pub fn array(items: impl IntoIterator<Item = Code>) -> Code {
    let list = Code::new(Kind::Array, items);
    let of = list.parts.len();
    let is_in_place = |(index, item): (usize, &Code)| {
        *item.kind == Kind::Component { index, of } && item.parts == list.parts[0].parts
    };
    match of > 0 && list.parts.iter().enumerate().all(is_in_place) {
        true => list.parts[0].parts[0].clone(),
        false => list,
    }
}

pub fn tuple(parts: impl IntoIterator<Item = Code>) -> Code {
    Code::new(Kind::Tuple, parts)
}

pub fn record<'a>(ty: &'static str, fields: impl IntoIterator<Item = (&'a str, Code)>) -> Code {
    record_over(ty, fields, None)
}

/// In Rust, the constant `defaults` has the other fields.
pub fn record_over<'a>(
    ty: &'static str,
    fields: impl IntoIterator<Item = (&'a str, Code)>,
    defaults: Option<&'static str>,
) -> Code {
    let fields = fields.into_iter().map(|(name, value)| (name.into(), value));
    let (names, values): (Vec<_>, Vec<_>) = fields.unzip();
    Code::new(Kind::Record(ty, names, defaults), values)
}

impl Code {
    pub fn new(kind: Kind, parts: impl IntoIterator<Item = Code>) -> Self {
        let parts: Rc<[Code]> = parts.into_iter().collect();
        Self {
            size: (parts.iter()).fold(1, |sum, part| part.size.saturating_add(sum)),
            kind: Rc::new(kind),
            parts,
        }
    }

    pub fn field(&self, name: &str) -> Self {
        Self::new(Kind::Field(name.into()), [self.clone()])
    }

    pub fn method(&self, name: &'static str, arguments: impl IntoIterator<Item = Code>) -> Self {
        Self::new(
            Kind::Method(name),
            [self.clone()].into_iter().chain(arguments),
        )
    }

    pub fn components(&self, of: usize) -> Vec<Self> {
        let component = |index| Self::new(Kind::Component { index, of }, [self.clone()]);
        (0..of).map(component).collect()
    }

    pub fn in_rust(&self, before: &'static str, after: &'static str) -> Self {
        Self::new(Kind::InRust(before, after), [self.clone()])
    }

    pub fn borrowed(&self) -> Self {
        self.in_rust("&", "")
    }

    pub fn borrowed_mut(&self) -> Self {
        self.in_rust("&mut ", "")
    }

    /// Passes its error on.
    pub fn tried(&self) -> Self {
        self.in_rust("", "?")
    }

    /// Whether it or any part of it is `wanted`.
    pub fn contains(&self, wanted: &Self) -> bool {
        self == wanted || self.parts.iter().any(|part| part.contains(wanted))
    }
}

/// Whether any expression of `body` contains `wanted`.
pub fn uses(body: &[Statement], wanted: &Code) -> bool {
    use Statement::*;
    body.iter().any(|statement| match statement {
        Blank | Comment(_) | Verbatim(..) => false,
        Let(_, code) | LetMut(_, code) | Do(code) | Return(code) => code.contains(wanted),
        Assign(a, b) | Swap(a, b) => a.contains(wanted) || b.contains(wanted),
        If(code, yes, no) => code.contains(wanted) || uses(yes, wanted) || uses(no, wanted),
        For(_, code, body) => code.contains(wanted) || uses(body, wanted),
    })
}
