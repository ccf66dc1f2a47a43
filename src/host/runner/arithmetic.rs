//! The manifest's operators and functions, as code. What is known while generating is worked out then.

use shaderport_manifest::eval::{Component, HALF_BITS, Matrix};

use super::code::{Code, Kind, array, call, literal, operator};

/// Those that `f64` and `Math` both have. The second name is Rust's.
pub const MATH: [(&str, &str); 15] = [
    ("abs", "abs"),
    ("floor", "floor"),
    ("ceil", "ceil"),
    ("trunc", "trunc"),
    ("sqrt", "sqrt"),
    ("exp", "exp"),
    ("log", "ln"),
    ("log2", "log2"),
    ("sin", "sin"),
    ("cos", "cos"),
    ("tan", "tan"),
    ("atan", "atan"),
    ("pow", "powf"),
    ("min", "min"),
    ("max", "max"),
];

pub fn bool_to_number(condition: Code) -> Code {
    Code::new(Kind::BoolToNumber, [condition])
}

/// Whether a number is not 0.
pub fn condition(value: &Code) -> Code {
    match *value.kind {
        Kind::Number(number) => literal(number != 0.0),
        Kind::BoolToNumber => value.parts[0].clone(),
        _ => operator("!=", [value.clone(), 0.0.into()]),
    }
}

/// `name` is an operator or a function that the manifest's expressions have.
pub fn apply<const N: usize>(name: &str, arguments: [&Code; N]) -> Code {
    Code::apply(name, &arguments.map(Code::clone)).expect("the manifest has that function")
}

fn matrix(function: &'static str, arguments: &[Matrix<Code>]) -> Matrix<Code> {
    let result = call(function, arguments.iter().cloned().map(array)).components(16);
    result.try_into().expect("there are 16")
}

fn all_known(matrix: &Matrix<Code>) -> Option<Matrix<f64>> {
    let numbers: Option<Vec<_>> = matrix.iter().map(Code::known).collect();
    numbers?.try_into().ok()
}

impl Component for Code {
    fn known(&self) -> Option<f64> {
        match *self.kind {
            Kind::Number(value) => Some(value),
            _ => None,
        }
    }

    fn apply(name: &str, arguments: &[Self]) -> Option<Self> {
        if let Some(numbers) = arguments
            .iter()
            .map(Self::known)
            .collect::<Option<Vec<_>>>()
        {
            return f64::apply(name, &numbers).map(Self::from);
        }
        f64::apply(name, &vec![1.0; arguments.len()])?;
        let is = |value: &Self, number: f64| value.known() == Some(number);
        let number = Self::from;
        let own = |names: &[&'static str]| names.iter().copied().find(|own| *own == name);
        Some(match (name, arguments) {
            ("+", [a]) => a.clone(),
            ("+", [zero, a] | [a, zero]) | ("-", [a, zero]) if is(zero, 0.0) => a.clone(),
            ("*", [one, a] | [a, one]) | ("/", [a, one]) if is(one, 1.0) => a.clone(),
            ("*", [zero, _] | [_, zero]) if is(zero, 0.0) => number(0.0),
            ("*", [minus, a] | [a, minus]) if is(minus, -1.0) => apply("-", [a]),
            ("-", [zero, a]) if is(zero, 0.0) => apply("-", [a]),
            ("-", [a]) if *a.kind == Kind::Operator("-") && a.parts.len() == 1 => {
                a.parts[0].clone()
            }
            ("+" | "-" | "*" | "/", _) => operator(own(&["+", "-", "*", "/"])?, arguments.to_vec()),
            ("<" | ">" | "<=" | ">=" | "==" | "!=", _) => {
                let comparison = own(&["<", ">", "<=", ">=", "==", "!="])?;
                bool_to_number(operator(comparison, arguments.to_vec()))
            }
            ("&&" | "||", [known, a] | [a, known]) if known.known().is_some() => {
                match is(known, 0.0) == (name == "&&") {
                    true => number(f64::from(name == "||")),
                    false => bool_to_number(condition(a)),
                }
            }
            ("&&" | "||", [a, b]) => {
                bool_to_number(operator(own(&["&&", "||"])?, [a, b].map(condition)))
            }
            ("!", [a]) if *a.kind == Kind::BoolToNumber => {
                bool_to_number(operator("!", [condition(a)]))
            }
            ("!", [a]) => apply("==", [a, &number(0.0)]),
            ("?", [_, yes, no]) if yes == no => yes.clone(),
            ("?", [test, yes, no]) => Self::new(
                Kind::Conditional,
                [condition(test), yes.clone(), no.clone()],
            ),
            ("step", [edge, a]) => apply("<=", [edge, a]),
            ("%" | "mod", [a, b]) => {
                let quotient = apply("floor", [&apply("/", [a, b])]);
                apply("-", [a, &apply("*", [b, &quotient])])
            }
            ("sign", [a]) => {
                let [above, below] = [">", "<"].map(|test| apply(test, [a, &number(0.0)]));
                apply("-", [&above, &below])
            }
            // JavaScript rounds a half upwards.
            ("round", [a]) => {
                let half = apply("*", [&number(0.5), &apply("sign", [a])]);
                apply("trunc", [&apply("+", [a, &half])])
            }
            ("fract", [a]) => apply("-", [a, &apply("floor", [a])]),
            ("inversesqrt", [a]) => apply("/", [&number(1.0), &apply("sqrt", [a])]),
            ("exp2", [a]) => apply("pow", [&number(2.0), a]),
            ("radians", [a]) => apply("*", [a, &number(1f64.to_radians())]),
            ("degrees", [a]) => apply("*", [a, &number(1f64.to_degrees())]),
            ("clamp", [a, low, high]) => apply("min", [&apply("max", [a, low]), high]),
            ("mix", [a, b, t]) => apply("+", [a, &apply("*", [&apply("-", [b, a]), t])]),
            ("floatBitsToUint", _) => call("float_bits", arguments.to_vec()),
            ("floatBitsToInt", _) => call("signed_float_bits", arguments.to_vec()),
            (HALF_BITS, _) => call("half_bits", arguments.to_vec()),
            ("atan", [_, _]) => Self::new(Kind::Math("atan2"), arguments.to_vec()),
            _ => Self::new(
                Kind::Math(own(&MATH.map(|names| names.0))?),
                arguments.to_vec(),
            ),
        })
    }

    fn pick(items: Vec<Self>, index: &Self) -> Option<Self> {
        match index.known() {
            Some(index) => items
                .into_iter()
                .nth(index as usize)
                .filter(|_| index >= 0.0),
            None => Some(call("pick_item", [array(items).borrowed(), index.clone()])),
        }
    }

    fn product(a: Matrix<Self>, b: Matrix<Self>) -> Matrix<Self> {
        match (all_known(&a), all_known(&b)) {
            (Some(a), Some(b)) => f64::product(a, b).map(Self::from),
            _ => matrix("matrix_product", &[a, b]),
        }
    }

    fn inverse(of: Matrix<Self>) -> Matrix<Self> {
        match all_known(&of) {
            Some(numbers) => f64::inverse(numbers).map(Self::from),
            None => matrix("matrix_inverse", &[of]),
        }
    }

    fn transpose(of: Matrix<Self>) -> Matrix<Self> {
        match *array(of.clone()).kind {
            Kind::Array => std::array::from_fn(|at| of[at % 4 * 4 + at / 4].clone()),
            _ => matrix("matrix_transpose", &[of]),
        }
    }
}
