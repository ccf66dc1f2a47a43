//! Spells out the implicit conversions that do more than change a number's type.

use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    module.each_expr_mut(
        |_, expr| match (&expr.op, expr.ty.scalar(), expr.ty.width()) {
            (Op::Convert, Some(scalar), Some(width)) if !expr.args[0].ty.is_matrix() => {
                let [value] = expr.take_args();
                expr.replace(spelt(value, scalar, width));
            }
            (Op::Convert, Some(scalar), _) if expr.args[0].ty.with_scalar(scalar) != expr.ty => {
                expr.op = Op::Construct
            }
            _ => {}
        },
    );
}

fn spelt(mut value: Expr, scalar: Scalar, width: u8) -> Expr {
    if value.ty.width() > Some(width) {
        value = value.leading(width);
    }
    let ty = value.ty.with_scalar(scalar);
    let converted = match scalar {
        _ if value.ty == ty => value,
        Scalar::Bool if !matches!(value.op, Op::Literal(..)) => {
            let zero = Expr::filled(0, &value.ty);
            Expr::binary(Binary::NotEqual, value, zero)
        }
        _ => value.wrapped(Op::Convert, ty),
    };
    converted.splat(width)
}
