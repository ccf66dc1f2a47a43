//! Operators, constructors and functions.

use glam::{DMat4, DVec2, DVec3, DVec4, UVec2};

use super::Node;
use crate::encode::shape::{Shape, level_size};

/// A scalar, a vector, an array or a square matrix, flattened column by column.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Value {
    pub parts: Vec<f64>,
    /// The side of a matrix; 0 for anything else.
    side: usize,
}

impl From<Vec<f64>> for Value {
    fn from(parts: Vec<f64>) -> Self {
        Self { parts, side: 0 }
    }
}

impl From<f64> for Value {
    fn from(value: f64) -> Self {
        vec![value].into()
    }
}

impl From<DVec2> for Value {
    fn from(value: DVec2) -> Self {
        value.to_array().to_vec().into()
    }
}

impl From<DVec3> for Value {
    fn from(value: DVec3) -> Self {
        value.to_array().to_vec().into()
    }
}

impl From<DVec4> for Value {
    fn from(value: DVec4) -> Self {
        value.to_array().to_vec().into()
    }
}

impl From<DMat4> for Value {
    fn from(value: DMat4) -> Self {
        Self {
            parts: value.to_cols_array().to_vec(),
            side: 4,
        }
    }
}

impl Value {
    /// `None` for anything but a matrix.
    pub fn column_length(&self) -> Option<usize> {
        (self.side > 0).then_some(self.side)
    }

    /// A matrix, extended with the identity.
    fn matrix(&self) -> DMat4 {
        let mut matrix = DMat4::IDENTITY;
        for (at, part) in self.parts.iter().enumerate() {
            matrix.col_mut(at / self.side)[at % self.side] = *part;
        }
        matrix
    }

    fn corner(matrix: DMat4, side: usize) -> Self {
        Self {
            parts: (0..side * side)
                .map(|at| matrix.col(at / side)[at % side])
                .collect(),
            side,
        }
    }
}

pub(super) enum Problem {
    Unknown(String),
    Other(String),
}

impl From<String> for Problem {
    fn from(cause: String) -> Self {
        Self::Other(cause)
    }
}

/// What the names in an expression stand for.
pub(super) trait Names {
    fn get(&self, name: &str) -> Option<Value>;

    fn texture(&self, _name: &str) -> Option<(UVec2, Shape)> {
        None
    }
}

pub(super) fn node(expression: &Node, scope: &impl Names) -> Result<Value, Problem> {
    match expression {
        Node::Number(value) => Ok((*value).into()),
        Node::Name(name) => scope
            .get(name)
            .ok_or_else(|| Problem::Unknown(name.clone())),
        Node::Swizzle(base, letters) => {
            let base = node(base, scope)?;
            let part = |letter: char| {
                let index = "xyzw".find(letter).or("rgba".find(letter));
                let part = index
                    .and_then(|index| base.parts.get(index))
                    .filter(|_| base.side == 0);
                part.copied()
                    .ok_or(format!("the value has no component `{letter}`"))
            };
            if !(1..=4).contains(&letters.len()) {
                return Err(format!("`.{letters}` is not a swizzle").into());
            }
            Ok(letters
                .chars()
                .map(part)
                .collect::<Result<Vec<_>, _>>()?
                .into())
        }
        Node::Call(name, arguments) => {
            if let ("size" | "levels", [texture, level @ ..]) = (name.as_str(), &arguments[..]) {
                let texture = texture
                    .spelled_name()
                    .ok_or(format!("`{name}` takes the name of an input or a texture"))?;
                let unknown =
                    || format!("no input or texture before this one is named `{texture}`");
                let (size, shape) = scope.texture(&texture).ok_or_else(unknown)?;
                return Ok(match (name.as_str(), level) {
                    ("levels", []) => f64::from(shape.levels).into(),
                    ("size", []) => size.as_dvec2().into(),
                    ("size", [level]) => level_size(size, node(level, scope)?.parts[0] as u32)
                        .as_dvec2()
                        .into(),
                    _ => return Err(format!("`{name}` is given too many arguments").into()),
                });
            }
            let arguments = arguments.iter().map(|argument| node(argument, scope));
            Ok(call(name, &arguments.collect::<Result<Vec<_>, _>>()?)?)
        }
    }
}

fn call(name: &str, arguments: &[Value]) -> Result<Value, String> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let times = |matrix: DMat4, vector: &Value| {
        let row = |index| dot(&matrix.row(index).to_array(), &vector.parts);
        (0..vector.parts.len()).map(row).collect::<Vec<_>>().into()
    };
    Ok(match (name, arguments) {
        ("?", [condition, yes, no]) => if condition.parts[0] != 0.0 { yes } else { no }.clone(),
        ("[]", [base, index]) => {
            let mut items = base.parts.chunks(base.side.max(1));
            let item = items
                .nth(index.parts[0] as usize)
                .filter(|_| index.parts[0] >= 0.0);
            item.ok_or("the index is out of range")?.to_vec().into()
        }
        ("*", [a, b]) if a.side > 0 && a.side == b.side => {
            Value::corner(a.matrix() * b.matrix(), a.side)
        }
        ("*", [a, b]) if b.side == 0 && a.side == b.parts.len() => times(a.matrix(), b),
        ("*", [a, b]) if a.side == 0 && b.side == a.parts.len() => times(b.matrix().transpose(), a),
        ("==", [a, b]) => f64::from(a == b).into(),
        ("!=", [a, b]) => f64::from(a != b).into(),
        ("inverse", [m]) if m.side > 0 => Value::corner(m.matrix().inverse(), m.side),
        ("transpose", [m]) if m.side > 0 => Value::corner(m.matrix().transpose(), m.side),
        ("dot", [a, b]) if a.parts.len() == b.parts.len() => dot(&a.parts, &b.parts).into(),
        ("length", [a]) => dot(&a.parts, &a.parts).sqrt().into(),
        ("normalize", [a]) => call("/", &[a.clone(), call("length", arguments)?])?,
        _ => match construct(name, arguments) {
            Some(value) => value?,
            None => componentwise(name, arguments)?,
        },
    })
}

fn construct(name: &str, arguments: &[Value]) -> Option<Result<Value, String>> {
    let mut parts: Vec<f64> = arguments
        .iter()
        .flat_map(|value| value.parts.clone())
        .collect();
    let (family, width) = match name.strip_suffix(['2', '3', '4']) {
        Some(family) => (family, name[family.len()..].parse().ok()?),
        None => (name, 1),
    };
    let (count, side, convert): (usize, usize, fn(f64) -> f64) = match (family, width) {
        ("array", 1) => (parts.len(), 0, |x| x),
        ("float", 1) | ("vec", 2..) => (width, 0, |x| x),
        ("int" | "uint", 1) | ("ivec" | "uvec", 2..) => (width, 0, f64::trunc),
        ("bool", 1) | ("bvec", 2..) => (width, 0, |x| f64::from(x != 0.0)),
        ("mat", 2..) => (width * width, width, |x| x),
        _ => return None,
    };
    Some(Ok(match arguments {
        [one] if side > 0 && one.side > 0 => Value::corner(one.matrix(), side),
        _ if side > 0 && parts.len() == 1 => Value::corner(DMat4::IDENTITY * parts[0], side),
        _ if parts.len() == 1 => vec![convert(parts[0]); count].into(),
        _ if parts.len() == count || (arguments.len() == 1 && parts.len() > count) => {
            parts.truncate(count);
            Value {
                parts: parts.into_iter().map(convert).collect(),
                side,
            }
        }
        _ => {
            return Some(Err(format!(
                "`{name}` takes {count} components, not {}",
                parts.len()
            )));
        }
    }))
}

fn componentwise(name: &str, arguments: &[Value]) -> Result<Value, String> {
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
        let inputs: Vec<f64> = arguments
            .iter()
            .map(|value| value.parts[index % value.parts.len()])
            .collect();
        scalar(name, &inputs).ok_or(format!(
            "there is no function `{name}` of {} arguments",
            inputs.len()
        ))
    };
    Ok(Value {
        parts: (0..count).map(part).collect::<Result<_, _>>()?,
        side: widest.side,
    })
}

fn scalar(name: &str, arguments: &[f64]) -> Option<f64> {
    Some(match (name, arguments) {
        ("+", &[a]) => a,
        ("-", &[a]) => -a,
        ("!", &[a]) => f64::from(a == 0.0),
        ("+", &[a, b]) => a + b,
        ("-", &[a, b]) => a - b,
        ("*", &[a, b]) => a * b,
        ("/", &[a, b]) => a / b,
        ("%" | "mod", &[a, b]) => a - b * (a / b).floor(),
        ("<", &[a, b]) => f64::from(a < b),
        (">", &[a, b]) => f64::from(a > b),
        ("<=", &[a, b]) | ("step", &[a, b]) => f64::from(a <= b),
        (">=", &[a, b]) => f64::from(a >= b),
        ("&&", &[a, b]) => f64::from(a != 0.0 && b != 0.0),
        ("||", &[a, b]) => f64::from(a != 0.0 || b != 0.0),
        ("abs", &[a]) => a.abs(),
        ("sign", &[a]) => f64::from(a > 0.0) - f64::from(a < 0.0),
        ("floor", &[a]) => a.floor(),
        ("ceil", &[a]) => a.ceil(),
        ("round", &[a]) => a.round(),
        ("trunc", &[a]) => a.trunc(),
        ("fract", &[a]) => a - a.floor(),
        ("sqrt", &[a]) => a.sqrt(),
        ("inversesqrt", &[a]) => a.sqrt().recip(),
        ("exp", &[a]) => a.exp(),
        ("exp2", &[a]) => a.exp2(),
        ("log", &[a]) => a.ln(),
        ("log2", &[a]) => a.log2(),
        ("sin", &[a]) => a.sin(),
        ("cos", &[a]) => a.cos(),
        ("tan", &[a]) => a.tan(),
        ("atan", &[a]) => a.atan(),
        ("atan", &[y, x]) => y.atan2(x),
        ("radians", &[a]) => a.to_radians(),
        ("degrees", &[a]) => a.to_degrees(),
        ("floatBitsToUint", &[a]) => (a as f32).to_bits().into(),
        ("pow", &[a, b]) => a.powf(b),
        ("min", &[a, b]) => a.min(b),
        ("max", &[a, b]) => a.max(b),
        ("clamp", &[a, low, high]) => a.max(low).min(high),
        ("mix", &[a, b, t]) => a + (b - a) * t,
        _ => return None,
    })
}
