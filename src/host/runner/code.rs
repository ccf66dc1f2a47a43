//! The little of Rust and TypeScript that a runner is written in. Names are in snake case until they are printed.

use std::rc::Rc;

/// An expression. Its parts are shared, so `weight` counts what printing it would write.
#[derive(Clone, Debug, PartialEq)]
pub struct Code {
    pub weight: u32,
    pub kind: Rc<Kind>,
    pub parts: Rc<[Code]>,
}

#[derive(Debug, PartialEq)]
pub enum Kind {
    Number(f64),
    Name(String),
    /// Text that each language spells its own way.
    Spelled {
        rust: String,
        typescript: String,
    },
    Field(String),
    /// The first part is the receiver.
    Method(&'static str),
    Function(&'static str),
    /// A private method of the runner.
    Own(String),
    /// The first part is a function.
    Invoke,
    /// A type and one of its functions. `new` is a constructor.
    Static(&'static str, &'static str),
    /// A function of `f64` and of `Math`.
    Math(&'static str),
    /// Unary or binary.
    Operator(&'static str),
    /// A condition, and the value for each outcome.
    Choice,
    /// 1 or 0, for a condition.
    Truth,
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
    If(Code, Vec<Statement>),
    For(&'static str, Code, Vec<Statement>),
    /// The last of a function.
    Result(Code),
    /// A line of Rust and one of TypeScript. Either may be empty.
    Spelled(String, String),
}

impl From<f64> for Code {
    fn from(value: f64) -> Self {
        Self::new(Kind::Number(value), [])
    }
}

pub fn name(name: &str) -> Code {
    Code::new(Kind::Name(name.into()), [])
}

pub fn spelled(rust: impl Into<String>, typescript: impl Into<String>) -> Code {
    let (rust, typescript) = (rust.into(), typescript.into());
    Code::new(Kind::Spelled { rust, typescript }, [])
}

/// An integer or a boolean.
pub fn literal(value: impl ToString) -> Code {
    spelled(value.to_string(), value.to_string())
}

pub fn string(text: &str) -> Code {
    spelled(format!("{text:?}"), serde_json::json!(text).to_string())
}

pub fn optional(value: Option<Code>) -> Code {
    value.map_or_else(
        || spelled("None", "null"),
        |value| value.in_rust("Some(", ")"),
    )
}

pub fn call(function: &'static str, arguments: impl IntoIterator<Item = Code>) -> Code {
    Code::new(Kind::Function(function), arguments)
}

pub fn call_on(
    owner: &'static str,
    function: &'static str,
    arguments: impl IntoIterator<Item = Code>,
) -> Code {
    Code::new(Kind::Static(owner, function), arguments)
}

pub fn operator(operator: &'static str, operands: impl IntoIterator<Item = Code>) -> Code {
    Code::new(Kind::Operator(operator), operands)
}

/// All the components of one array, in order, are that array.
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

pub fn record(
    ty: &'static str,
    fields: impl IntoIterator<Item = (String, Code)>,
    rest: Option<&'static str>,
) -> Code {
    let (names, values): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
    Code::new(Kind::Record(ty, names, rest), values)
}

impl Code {
    pub fn new(kind: Kind, parts: impl IntoIterator<Item = Code>) -> Self {
        let parts: Rc<[Code]> = parts.into_iter().collect();
        Self {
            weight: (parts.iter()).fold(1, |sum, part| part.weight.saturating_add(sum)),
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

    /// With each part that `new` has something for replaced by that.
    fn replaced(&self, new: &impl Fn(&Self) -> Option<Self>) -> Self {
        new(self).unwrap_or_else(|| Self {
            parts: self.parts.iter().map(|part| part.replaced(new)).collect(),
            ..self.clone()
        })
    }

    /// Whether it or any part of it is `wanted`.
    pub fn contains(&self, wanted: &Self) -> bool {
        self == wanted || self.parts.iter().any(|part| part.contains(wanted))
    }
}

impl Statement {
    /// As [`Code::replaced`], in each of its expressions.
    pub fn replaced(&self, new: &impl Fn(&Code) -> Option<Code>) -> Self {
        use Statement::*;
        let all = |body: &[Self]| body.iter().map(|own| own.replaced(new)).collect();
        match self {
            Blank | Comment(_) | Spelled(..) => self.clone(),
            Let(name, code) => Let(name.clone(), code.replaced(new)),
            LetMut(name, code) => LetMut(name.clone(), code.replaced(new)),
            Do(code) => Do(code.replaced(new)),
            Result(code) => Result(code.replaced(new)),
            Assign(a, b) => Assign(a.replaced(new), b.replaced(new)),
            Swap(a, b) => Swap(a.replaced(new), b.replaced(new)),
            If(code, body) => If(code.replaced(new), all(body)),
            For(name, code, body) => For(name, code.replaced(new), all(body)),
        }
    }
}

/// Whether any expression of `body` contains `wanted`.
pub fn uses(body: &[Statement], wanted: &Code) -> bool {
    use Statement::*;
    body.iter().any(|statement| match statement {
        Blank | Comment(_) | Spelled(..) => false,
        Let(_, code) | LetMut(_, code) | Do(code) | Result(code) => code.contains(wanted),
        Assign(a, b) | Swap(a, b) => a.contains(wanted) || b.contains(wanted),
        If(code, body) | For(_, code, body) => code.contains(wanted) || uses(body, wanted),
    })
}
