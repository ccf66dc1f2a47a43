//! Spells `.length()` of an array by the constant that sizes it.

use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    module.each_expr_mut(|module, expr| {
        if let Op::NamedLength(id) = expr.op {
            expr.replace(module.var(id).cast(Scalar::Int));
        }
    });
}
