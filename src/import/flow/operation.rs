//! Arithmetic on [`Number`]s.

use naga::{BinaryOperator, MathFunction, ScalarKind, UnaryOperator};

use super::{Form, Number};

fn truth(holds: bool) -> f64 {
    u8::from(holds).into()
}

fn constant_or_other(value: Option<f64>) -> Form {
    value.map_or_else(Form::other, Form::constant)
}

pub fn unary(operator: UnaryOperator, operand: &Number) -> Number {
    let form = match operator {
        UnaryOperator::Negate => Form::default().plus(&operand.form, -1.0),
        UnaryOperator::LogicalNot => {
            constant_or_other(operand.known().map(|value| truth(value == 0.0)))
        }
        UnaryOperator::BitwiseNot => Form::other(),
    };
    Number::derived(form, [operand])
}

pub fn binary(operator: BinaryOperator, left: &Number, right: &Number) -> Number {
    let known = left.known().zip(right.known());
    let form = match operator {
        BinaryOperator::Add => left.form.plus(&right.form, 1.0),
        BinaryOperator::Subtract => left.form.plus(&right.form, -1.0),
        BinaryOperator::Multiply => left.form.times(&right.form),
        BinaryOperator::Divide => left.form.times(&right.form.reciprocal()),
        BinaryOperator::ShiftLeft if known.is_none() => left
            .form
            .times(&constant_or_other(right.known().map(f64::exp2))),
        _ => constant_or_other(known.and_then(|(a, b)| fold(operator, a, b))),
    };
    let mut result = Number::derived(form, [left, right]);
    // Numbers have no type here, and integers would have been truncated.
    result.rough |=
        operator == BinaryOperator::Divide && known.is_some_and(|(a, b)| (a / b).fract() != 0.0);
    result
}

fn fold(operator: BinaryOperator, a: f64, b: f64) -> Option<f64> {
    let (whole_a, whole_b) = (a as i64, b as i64);
    Some(match operator {
        BinaryOperator::Modulo => a % b,
        BinaryOperator::Equal => truth(a == b),
        BinaryOperator::NotEqual => truth(a != b),
        BinaryOperator::Less => truth(a < b),
        BinaryOperator::LessEqual => truth(a <= b),
        BinaryOperator::Greater => truth(a > b),
        BinaryOperator::GreaterEqual => truth(a >= b),
        BinaryOperator::And | BinaryOperator::LogicalAnd => (whole_a & whole_b) as f64,
        BinaryOperator::InclusiveOr | BinaryOperator::LogicalOr => (whole_a | whole_b) as f64,
        BinaryOperator::ExclusiveOr => (whole_a ^ whole_b) as f64,
        BinaryOperator::ShiftLeft => (a * b.exp2()).floor(),
        BinaryOperator::ShiftRight => (a / b.exp2()).floor(),
        _ => return None,
    })
}

pub fn convert(kind: ScalarKind, operand: &Number) -> Number {
    match (kind, operand.known()) {
        (ScalarKind::Bool, known) => Number::derived(
            constant_or_other(known.map(|value| truth(value != 0.0))),
            [operand],
        ),
        (ScalarKind::Sint | ScalarKind::Uint, Some(value)) => Number::constant(value.trunc()),
        _ => operand.clone(),
    }
}

/// Whether [`call`] has anything to say about a function. All of these work component by component.
pub fn is_followed(function: MathFunction) -> bool {
    use MathFunction as F;
    matches!(
        function,
        F::Abs
            | F::Min
            | F::Max
            | F::Clamp
            | F::Saturate
            | F::Floor
            | F::Ceil
            | F::Round
            | F::Trunc
            | F::Fma
            | F::Mix
            | F::Tan
            | F::Sin
            | F::Cos
    )
}

pub fn call(function: MathFunction, arguments: &[&Number]) -> Number {
    use MathFunction as F;
    let known: Option<Vec<f64>> = arguments.iter().map(|argument| argument.known()).collect();
    let derived = |form: Form| Number::derived(form, arguments.iter().copied());
    let likeness = |form: &Form, clamped| Number {
        rough: true,
        clamped,
        ..derived(form.clone())
    };
    match (function, known.as_deref()) {
        (F::Abs, Some([a])) => Number::constant(a.abs()),
        (F::Floor, Some([a])) => Number::constant(a.floor()),
        (F::Min, Some([a, b])) => Number::constant(a.min(*b)),
        (F::Max, Some([a, b])) => Number::constant(a.max(*b)),
        (F::Clamp, Some([a, low, high])) => Number::constant(a.max(*low).min(*high)),
        (F::Fma, _) => derived(
            arguments[0]
                .form
                .times(&arguments[1].form)
                .plus(&arguments[2].form, 1.0),
        ),
        (F::Floor | F::Ceil | F::Round | F::Trunc, _) => likeness(&arguments[0].form, false),
        (F::Clamp | F::Saturate, _) => likeness(&arguments[0].form, true),
        (F::Min | F::Max, _) => {
            // `min(max(x, low), high)` is a clamp too.
            let clamped = arguments
                .iter()
                .any(|argument| argument.rough && argument.raw_texel().is_none());
            likeness(&arguments[0].either(arguments[1]).form, clamped)
        }
        _ => derived(Form::other()),
    }
}
