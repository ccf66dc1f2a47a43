//! Expressions over plain numbers, which are 64-bit floats.

use glam::{DMat4, DVec2, DVec3, DVec4};

use super::eval::{Component, HALF_BITS, Matrix, Value};

impl From<f64> for Value<f64> {
    fn from(value: f64) -> Self {
        vec![value].into()
    }
}

macro_rules! from_vectors {
    ($($vector:ty),*) => {$(
        impl From<$vector> for Value<f64> {
            fn from(value: $vector) -> Self {
                value.to_array().to_vec().into()
            }
        }
    )*};
}

from_vectors!(DVec2, DVec3, DVec4);

impl From<DMat4> for Value<f64> {
    fn from(value: DMat4) -> Self {
        Self::square(value.to_cols_array().to_vec(), 4)
    }
}

impl Component for f64 {
    fn known(&self) -> Option<f64> {
        Some(*self)
    }

    fn apply(name: &str, arguments: &[Self]) -> Option<Self> {
        scalar(name, arguments)
    }

    fn pick(items: Vec<Self>, index: &Self) -> Option<Self> {
        items
            .get(*index as usize)
            .copied()
            .filter(|_| *index >= 0.0)
    }

    fn product(a: Matrix<Self>, b: Matrix<Self>) -> Matrix<Self> {
        (DMat4::from_cols_array(&a) * DMat4::from_cols_array(&b)).to_cols_array()
    }

    fn inverse(matrix: Matrix<Self>) -> Matrix<Self> {
        DMat4::from_cols_array(&matrix).inverse().to_cols_array()
    }

    fn transpose(matrix: Matrix<Self>) -> Matrix<Self> {
        DMat4::from_cols_array(&matrix).transpose().to_cols_array()
    }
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
        ("==", &[a, b]) => f64::from(a == b),
        ("!=", &[a, b]) => f64::from(a != b),
        ("?", &[test, yes, no]) => [no, yes][usize::from(test != 0.0)],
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
        ("floatBitsToInt", &[a]) => (a as f32).to_bits().cast_signed().into(),
        // Adding zero drops the sign of a zero, as a runner does.
        (HALF_BITS, &[a]) => half::f16::from_f32(a as f32 + 0.0).to_bits().into(),
        ("pow", &[a, b]) => a.powf(b),
        ("min", &[a, b]) => a.min(b),
        ("max", &[a, b]) => a.max(b),
        ("clamp", &[a, low, high]) => a.max(low).min(high),
        ("mix", &[a, b, t]) => a + (b - a) * t,
        _ => return None,
    })
}
