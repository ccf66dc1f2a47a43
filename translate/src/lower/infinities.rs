//! WGSL has no constant for infinity or NaN, so each is made from its bits at run time.

use super::support::helpers::helper;
use crate::diagnostic::Problem;
use crate::tree::*;

const FROM_BITS: &str = "\
// WGSL has no constant for infinity or NaN.
fn $name(bits: u32) -> f32 {
    return bitcast<f32>(bits);
}";

pub(super) fn run(module: &mut Module, _: &mut Vec<Problem>) {
    module.each_expr_mut(|module, expr| match expr.op {
        Op::Literal(Number::Float(value), _) if !value.is_finite() => {
            let bits = if value.is_nan() {
                f32::NAN.to_bits()
            } else {
                value.to_bits()
            };
            let bits = Expr::new(
                Op::Literal(
                    Number::Uint(bits),
                    Spelling(Some(format!("{bits:#x}u").into())),
                ),
                Vec::new(),
                Type::UINT,
            );
            let value = Expr::native(
                helper(module, "float_from_bits", || FROM_BITS.into()),
                vec![bits],
                Type::FLOAT,
            );
            expr.replace(value.cast(expr.ty.scalar().unwrap_or(Scalar::Float)));
        }
        _ => {}
    });
}
