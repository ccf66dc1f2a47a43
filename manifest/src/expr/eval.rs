//! What an expression means. The oracle works it out in numbers, and a runner in code, by the same rules.

use super::Node;

/// The function of a [`Component`] that gives its bits as a 16-bit float. No expression can spell it.
pub const HALF_BITS: &str = "half bits";

/// Four columns of four.
pub type Matrix<P> = [P; 16];

/// One component of a value.
pub trait Component: Clone + From<f64> {
    /// Its value, if that is known now.
    fn known(&self) -> Option<f64>;
    /// `None` if there is no such operator or function.
    fn apply(name: &str, arguments: &[Self]) -> Option<Self>;
    /// `None` if the index is out of range.
    fn pick(items: Vec<Self>, index: &Self) -> Option<Self>;
    fn product(a: Matrix<Self>, b: Matrix<Self>) -> Matrix<Self>;
    fn inverse(matrix: Matrix<Self>) -> Matrix<Self>;
    fn transpose(matrix: Matrix<Self>) -> Matrix<Self>;
}

/// What the names in an expression stand for.
pub trait Names {
    type Component: Component;

    fn get(&self, name: &str) -> Option<Value<Self::Component>>;

    fn size(&self, _texture: &str, _level: Self::Component) -> Option<Vec<Self::Component>> {
        None
    }

    fn levels(&self, _texture: &str) -> Option<Self::Component> {
        None
    }
}

/// A scalar, a vector, an array or a square matrix, flattened column by column.
#[derive(Clone, Debug, PartialEq)]
pub struct Value<P> {
    pub parts: Vec<P>,
    /// The side of a matrix; 0 for anything else.
    side: usize,
}

impl<P> From<Vec<P>> for Value<P> {
    fn from(parts: Vec<P>) -> Self {
        Self { parts, side: 0 }
    }
}

impl<P: Component> Value<P> {
    pub fn square(parts: Vec<P>, side: usize) -> Self {
        Self { parts, side }
    }

    /// `None` for anything but a matrix.
    pub fn column_length(&self) -> Option<usize> {
        (self.side > 0).then_some(self.side)
    }

    /// A matrix, extended with the identity.
    fn matrix(&self) -> Matrix<P> {
        std::array::from_fn(|at| match (at / 4, at % 4) {
            (column, row) if column.max(row) < self.side => {
                self.parts[column * self.side + row].clone()
            }
            (column, row) => f64::from(column == row).into(),
        })
    }

    fn corner(matrix: Matrix<P>, side: usize) -> Self {
        let parts = (0..side * side).map(|at| matrix[at / side * 4 + at % side].clone());
        Self::square(parts.collect(), side)
    }

    /// Component `row` of each column, or of each item.
    fn row(&self, row: usize) -> Vec<P> {
        let parts = self.parts.iter().skip(row).step_by(self.side.max(1));
        parts.cloned().collect()
    }
}

pub enum Problem {
    Unknown(String),
    Other(String),
}

impl From<String> for Problem {
    fn from(cause: String) -> Self {
        Self::Other(cause)
    }
}

pub fn evaluate<N: Names>(expression: &Node, scope: &N) -> Result<Value<N::Component>, Problem> {
    match expression {
        Node::Number(value) => Ok(vec![(*value).into()].into()),
        Node::Name(name) => scope
            .get(name)
            .ok_or_else(|| Problem::Unknown(name.clone())),
        Node::Swizzle(base, letters) => {
            let base = evaluate(base, scope)?;
            let part = |letter: char| {
                let index = "xyzw".find(letter).or("rgba".find(letter));
                let part = index
                    .and_then(|index| base.parts.get(index))
                    .filter(|_| base.side == 0);
                part.cloned()
                    .ok_or(format!("the value has no component `{letter}`"))
            };
            if !(1..=4).contains(&letters.len()) {
                return Err(format!("`.{letters}` is not a swizzle").into());
            }
            let parts = letters.chars().map(part).collect::<Result<Vec<_>, _>>()?;
            Ok(parts.into())
        }
        Node::Call(name, arguments) => {
            if let ("size" | "levels", [texture, level @ ..]) = (name.as_str(), &arguments[..]) {
                let texture = texture
                    .spelled_name()
                    .ok_or(format!("`{name}` takes the name of an input or a texture"))?;
                let parts = match (name.as_str(), level) {
                    ("levels", []) => scope.levels(&texture).map(|count| vec![count]),
                    ("size", []) => scope.size(&texture, 0.0.into()),
                    ("size", [level]) => {
                        scope.size(&texture, evaluate(level, scope)?.parts.remove(0))
                    }
                    _ => return Err(format!("`{name}` is given too many arguments").into()),
                };
                let unknown =
                    || format!("no input or texture before this one is named `{texture}`");
                return Ok(parts.ok_or_else(unknown)?.into());
            }
            let arguments = arguments.iter().map(|argument| evaluate(argument, scope));
            let value = call(name, &arguments.collect::<Result<Vec<_>, _>>()?)?;
            match value.parts.is_empty() {
                true => Err("an array needs an element".to_owned().into()),
                false => Ok(value),
            }
        }
    }
}

/// `name` is one that every [`Component`] has.
fn apply<P: Component>(name: &str, arguments: &[P]) -> P {
    P::apply(name, arguments).expect("it is an operator")
}

/// Joins each pair of components with `each`, and the results with `all`.
fn fold<P: Component>(each: &str, all: &str, a: &[P], b: &[P]) -> P {
    let pairs = (a.iter().zip(b)).map(|(a, b)| apply(each, &[a.clone(), b.clone()]));
    let joined = pairs.reduce(|sum, one| apply(all, &[sum, one]));
    joined.expect("a value has a component")
}

fn call<P: Component>(name: &str, arguments: &[Value<P>]) -> Result<Value<P>, String> {
    let dot = |a: &[P], b: &[P]| fold("*", "+", a, b);
    let one = |part: P| Value::from(vec![part]);
    let is_alike = |a: &Value<P>, b: &Value<P>| (a.side, a.parts.len()) == (b.side, b.parts.len());
    Ok(match (name, arguments) {
        ("?", [test, yes, no]) => match test.parts[0].known() {
            Some(test) => if test != 0.0 { yes } else { no }.clone(),
            None => componentwise(name, &[one(test.parts[0].clone()), yes.clone(), no.clone()])?,
        },
        ("[]", [base, index]) => {
            let parts = (0..base.side.max(1)).map(|row| P::pick(base.row(row), &index.parts[0]));
            let parts: Option<Vec<_>> = parts.collect();
            parts.ok_or("the index is out of range")?.into()
        }
        ("*", [a, b]) if a.side > 0 && a.side == b.side => {
            Value::corner(P::product(a.matrix(), b.matrix()), a.side)
        }
        ("*", [a, b]) if b.side == 0 && a.side == b.parts.len() => {
            let rows = (0..a.side).map(|row| dot(&a.row(row), &b.parts));
            rows.collect::<Vec<_>>().into()
        }
        ("*", [a, b]) if a.side == 0 && b.side == a.parts.len() => {
            let columns = b.parts.chunks(b.side).map(|column| dot(&a.parts, column));
            columns.collect::<Vec<_>>().into()
        }
        ("==", [a, b]) if is_alike(a, b) => one(fold("==", "&&", &a.parts, &b.parts)),
        ("!=", [a, b]) if is_alike(a, b) => one(fold("!=", "||", &a.parts, &b.parts)),
        ("==" | "!=", [_, _]) => one(f64::from(name == "!=").into()),
        ("inverse", [m]) if m.side > 0 => Value::corner(P::inverse(m.matrix()), m.side),
        ("transpose", [m]) if m.side > 0 => Value::corner(P::transpose(m.matrix()), m.side),
        ("dot", [a, b]) if a.parts.len() == b.parts.len() => one(dot(&a.parts, &b.parts)),
        ("length", [a]) => one(apply("sqrt", &[dot(&a.parts, &a.parts)])),
        ("normalize", [a]) => call("/", &[a.clone(), call("length", arguments)?])?,
        _ => match construct(name, arguments).or_else(|| pack(name, arguments)) {
            Some(value) => value?,
            None => componentwise(name, arguments)?,
        },
    })
}

fn construct<P: Component>(name: &str, arguments: &[Value<P>]) -> Option<Result<Value<P>, String>> {
    let parts = arguments.iter().flat_map(|value| value.parts.clone());
    let mut parts: Vec<P> = parts.collect();
    let (family, width) = match name.strip_suffix(['2', '3', '4']) {
        Some(family) => (family, name[family.len()..].parse().ok()?),
        None => (name, 1),
    };
    let (count, side, convert): (usize, usize, fn(P) -> P) = match (family, width) {
        ("array", 1) => (parts.len(), 0, |x| x),
        ("float", 1) | ("vec", 2..) => (width, 0, |x| x),
        ("int" | "uint", 1) | ("ivec" | "uvec", 2..) => (width, 0, |x| apply("trunc", &[x])),
        ("bool", 1) | ("bvec", 2..) => (width, 0, |x| apply("!=", &[x, 0.0.into()])),
        ("mat", 2..) => (width * width, width, |x| x),
        _ => return None,
    };
    Some(Ok(match arguments {
        [one] if side > 0 && one.side > 0 => Value::corner(one.matrix(), side),
        _ if side > 0 && parts.len() == 1 => {
            let diagonal = |at: usize| match at % 5 {
                0 => parts[0].clone(),
                _ => 0.0.into(),
            };
            Value::corner(std::array::from_fn(diagonal), side)
        }
        _ if parts.len() == 1 => vec![convert(parts.remove(0)); count].into(),
        _ if parts.len() == count || (arguments.len() == 1 && parts.len() > count) => {
            parts.truncate(count);
            Value::square(parts.into_iter().map(convert).collect(), side)
        }
        _ => {
            return Some(Err(format!(
                "`{name}` takes {count} components, not {}",
                parts.len()
            )));
        }
    }))
}

/// GLSL's packing functions. The first component goes into the lowest bits.
fn pack<P: Component>(name: &str, arguments: &[Value<P>]) -> Option<Result<Value<P>, String>> {
    // With the least value that a component is clamped to, unless it is a float.
    let (count, least) = match name {
        "packHalf2x16" => (2, None),
        "packUnorm2x16" => (2, Some(0.0)),
        "packSnorm2x16" => (2, Some(-1.0)),
        "packUnorm4x8" => (4, Some(0.0)),
        "packSnorm4x8" => (4, Some(-1.0)),
        _ => return None,
    };
    if !matches!(arguments, [vector] if vector.parts.len() == count) {
        return Some(Err(format!(
            "`{name}` takes one vector of {count} components"
        )));
    }
    let span = f64::from(1 << (32 / count));
    let bits = |part: &P| match least {
        None => apply(HALF_BITS, std::slice::from_ref(part)),
        Some(least) => {
            let top = span / (1.0 - least) - 1.0;
            let within = apply("clamp", &[part.clone(), least.into(), 1.0.into()]);
            let rounded = apply("round", &[apply("*", &[within, top.into()])]);
            apply("mod", &[rounded, span.into()])
        }
    };
    let fields = arguments[0].parts.iter().rev().map(bits);
    let word = fields.reduce(|high, low| apply("+", &[apply("*", &[high, span.into()]), low]));
    Some(Ok(Vec::from_iter(word).into()))
}

fn componentwise<P: Component>(name: &str, arguments: &[Value<P>]) -> Result<Value<P>, String> {
    let widest = arguments
        .iter()
        .max_by_key(|value| value.parts.len())
        .ok_or("no arguments")?;
    let count = widest.parts.len();
    if let Some(odd) = arguments
        .iter()
        .find(|value| ![1, count].contains(&value.parts.len()))
    {
        return Err(format!(
            "`{name}` is given values of {} and {count} components",
            odd.parts.len()
        ));
    }
    let part = |index: usize| {
        let inputs: Vec<P> = arguments
            .iter()
            .map(|value| value.parts[index % value.parts.len()].clone())
            .collect();
        let unknown = || {
            format!(
                "there is no function `{name}` of {} arguments",
                inputs.len()
            )
        };
        P::apply(name, &inputs).ok_or_else(unknown)
    };
    let parts = (0..count).map(part).collect::<Result<_, _>>()?;
    Ok(Value::square(parts, widest.side))
}
