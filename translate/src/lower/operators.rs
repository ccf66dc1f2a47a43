//! The operators that WGSL lacks for some types, or gives another meaning.

use super::support::helpers::at_run_time;
use crate::diagnostic::Problem;
use crate::limits;
use crate::tree::share::{expand_compound, share_both};
use crate::tree::*;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    module.each_expr_mut(|module, expr| match expr.op {
        Op::Unary(Unary::Negate) => negation(expr),
        Op::Assign(Some(op))
            if needs_columns(op, &expr.args[0].ty, &expr.args[1].ty)
                || (op == Binary::Multiply
                    && expr.args[1].ty.is_matrix()
                    && expr.args[0].ty.is_vector()) =>
        {
            expand_compound(module, expr);
            binary(module, op, &mut expr.args[1], problems);
        }
        Op::Binary(op) | Op::Assign(Some(op)) => binary(module, op, expr, problems),
        _ => {}
    });
}

fn negation(expr: &mut Expr) {
    match (&expr.ty, expr.ty.scalar()) {
        (Type::Matrix(..), Some(scalar)) => {
            expr.replace(expr.args[0].clone() * Expr::number(Number::Int(-1), scalar))
        }
        (_, Some(Scalar::Uint)) => {
            expr.replace(Expr::filled(0, &Type::UINT) - expr.args[0].clone())
        }
        _ => {}
    }
}

fn needs_columns(op: Binary, left: &Type, right: &Type) -> bool {
    (left.is_matrix() || right.is_matrix())
        && (op == Binary::Divide || (matches!(op, Binary::Add | Binary::Subtract) && left != right))
}

fn binary(module: &mut Module, op: Binary, expr: &mut Expr, problems: &mut Vec<Problem>) {
    let (left_ty, right_ty) = (expr.args[0].ty.clone(), expr.args[1].ty.clone());
    let width = left_ty.width().max(right_ty.width()).unwrap_or(1);
    let right_value = |module: &Module, expr: &Expr| {
        fold::default_value(module, &expr.args[1]).unwrap_or_default()
    };
    match op {
        Binary::Xor => expr.op = Op::Binary(Binary::NotEqual),
        Binary::Equal | Binary::NotEqual if expr.ty.is_scalar() && !left_ty.is_scalar() => {
            let (span, scalars) = (expr.origin.span, left_ty.components(module));
            let what = "an array that is compared, in scalars,";
            let mut room = limits::check(span, what, scalars, limits::UNROLLED_COMPONENTS);
            if room.is_ok() && !left_ty.is_vector() {
                room = module.repeat(expr.size().min(16) * scalars, span);
            }
            if let Err(problem) = room {
                return problems.push(problem);
            }
            let [left, right] = expr.take_args();
            let compared = compare(module, op, left, right);
            expr.replace(compared);
        }
        _ if needs_columns(op, &left_ty, &right_ty) => {
            let [left, right] = expr.take_args();
            let mut sides = share_both(module, left, right);
            let column = |at: u32| {
                let [left, right] = sides.each_mut().map(|side| match side.get() {
                    matrix if matrix.ty.is_matrix() => matrix.nth(at as u8),
                    scalar => scalar,
                });
                Expr::binary(op, left, right)
            };
            let columns = (0..expr.ty.count()).map(column).collect();
            expr.replace(Expr::construct(expr.ty.clone(), columns));
        }
        Binary::ShiftLeft | Binary::ShiftRight => {
            let too_far = right_value(module, expr)
                .iter()
                .any(|count| !(0.0..32.0).contains(&count.as_f64()));
            let mut count = std::mem::take(&mut expr.args[1]);
            if too_far {
                count = at_run_time(module, count);
            }
            expr.args[1] = count.cast(Scalar::Uint).splat(width);
        }
        Binary::Divide | Binary::Remainder
            if right_ty.is_integer()
                && right_value(module, expr)
                    .iter()
                    .any(|part| part.as_f64() == 0.0) =>
        {
            problems.push(Problem::warning(
                expr.origin.span,
                "this divides an integer by zero, where drivers differ",
            ));
            expr.args[1] = at_run_time(module, std::mem::take(&mut expr.args[1]));
        }
        _ if op.is_bitwise() => {
            expr.args = expr.args.drain(..).map(|arg| arg.splat(width)).collect()
        }
        _ => {}
    }
}

/// `==` or `!=` of whole values.
fn compare(module: &mut Module, op: Binary, left: Expr, right: Expr) -> Expr {
    let (join, reduce) = if op == Binary::Equal {
        (Binary::And, "all")
    } else {
        (Binary::Or, "any")
    };
    match left.ty {
        Type::Scalar(_) => Expr::binary(op, left, right),
        Type::Vector(..) => Expr::native(reduce, vec![Expr::binary(op, left, right)], Type::BOOL),
        _ => {
            let parts = left.ty.parts(module);
            let (mut sides, mut tests) = (share_both(module, left, right), Vec::new());
            for (index, _) in parts {
                let [left, right] = sides.each_mut().map(|side| module.part(side.get(), index));
                tests.push(compare(module, op, left, right));
            }
            joined(join, tests)
        }
    }
}

/// A short chain reads well; a long one is halved, to keep it shallow.
fn joined(op: Binary, mut tests: Vec<Expr>) -> Expr {
    if tests.len() > 16 {
        let later = tests.split_off(tests.len() / 2);
        return Expr::binary(op, joined(op, tests), joined(op, later));
    }
    tests
        .into_iter()
        .reduce(|all, test| Expr::binary(op, all, test))
        .unwrap_or_default()
}
