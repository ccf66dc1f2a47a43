//! WGSL has no constant for infinity or NaN, so each is made from its bits at run time.

use super::support::helpers::helper;
use crate::tree::*;

const FROM_BITS: &str = "\
// WGSL has no constant for infinity or NaN.
fn $name(bits: u32) -> f32 {
    return bitcast<f32>(bits);
}";

pub(super) fn run(module: &mut Module) {
    module.each_expr_mut(|module, expr| match expr.op {
        Op::Literal(Number::Float(value), _) if !value.is_finite() => {
            let bits = if value.is_nan() { f32::NAN } else { value }.to_bits();
            let spelling = Spelling(Some(format!("{bits:#x}u").into()));
            let literal = Op::Literal(Number::Uint(bits), spelling);
            let bits = Expr::new(literal, Vec::new(), Type::UINT);
            let name = helper(module, "float_from_bits", || FROM_BITS.into());
            let value = Expr::native(name, vec![bits], Type::FLOAT);
            expr.replace(value.cast(expr.ty.scalar().unwrap_or(Scalar::Float)));
        }
        _ => {}
    });
}
