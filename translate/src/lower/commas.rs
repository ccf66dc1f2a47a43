//! `(a, 1)` is no constant in GLSL, and must not become one when the comma is taken apart.

use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, _: &mut Vec<Problem>) {
    module.each_expr_mut(name_value);
}

fn name_value(module: &mut Module, expr: &mut Expr) {
    if let (Op::Comma, Some(last)) = (&expr.op, expr.args.last_mut())
        && fold::default_value(module, last).is_some()
    {
        let (value, local) = (last.take(), module.temporary("value", last.ty.clone()));
        last.replace(Expr::bind(local, value, module.var(local)));
    }
}
