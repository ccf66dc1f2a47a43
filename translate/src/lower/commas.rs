//! `(a, 1)` is no constant in GLSL, and must not become one when the comma is taken apart.

use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    module.each_expr_mut(name_value);
}

fn name_value(module: &mut Module, expr: &mut Expr) {
    if let (Op::Comma, Some(last)) = (&expr.op, expr.args.last_mut())
        && fold::default_value(module, last).is_some()
    {
        module.name_value("value", last);
    }
}
