//! Keeps `!=` true for NaN.
//!
//! naga and Tint make it false, so it becomes the opposite of `==`. A driver may take `x == x` for granted, so
//! that is a test of the bits.

use crate::tree::share::may_write;

use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    module.each_expr_mut(|module, expr| {
        let (Op::Binary(op @ (Binary::Equal | Binary::NotEqual))
        | Op::Builtin(Builtin::Compare(op @ (Binary::Equal | Binary::NotEqual)))) = expr.op
        else {
            return;
        };
        if !expr.args.iter().any(|arg| may_be_nan(module, arg)) {
            return;
        }
        let compared = &expr.args[0];
        let lowered = if compared.same(&expr.args[1])
            && !may_write(compared)
            && let Some(test) = is_nan(compared, &expr.ty)
        {
            if op == Binary::Equal {
                test.inverted()
            } else {
                test
            }
        } else if op == Binary::NotEqual {
            Expr {
                op: Op::Binary(Binary::Equal),
                ..expr.take()
            }
            .inverted()
        } else {
            return;
        };
        expr.replace(lowered);
        expr.parens = false;
    });
}

fn may_be_nan(module: &Module, expr: &Expr) -> bool {
    let has_floats = expr.ty.contains(module, &|ty| ty.is_float());
    match fold::default_value(module, expr) {
        _ if !has_floats => false,
        Some(value) => value.iter().any(|part| part.as_f64().is_nan()),
        None => {
            !matches!(expr.op, Op::Convert | Op::Construct)
                || expr.args.iter().any(|arg| may_be_nan(module, arg))
        }
    }
}

/// The test of each component, or of any if `result` is a scalar.
fn is_nan(value: &Expr, result: &Type) -> Option<Expr> {
    let is_float = value.ty.scalar() == Some(Scalar::Float) && !value.ty.is_matrix();
    let ty = is_float.then(|| value.ty.with_scalar(Scalar::Bool))?;
    let test = Expr::builtin(Builtin::IsNan, vec![value.clone()], ty);
    Some(match test.ty == *result {
        true => test,
        false => Expr::builtin(Builtin::Any, vec![test], Type::BOOL),
    })
}
