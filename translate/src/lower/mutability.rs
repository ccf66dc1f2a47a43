//! Finds the locals that need `var`.

use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, _: &mut Vec<Problem>) {
    module.each_body(|module, _, body| {
        each_expr(body, &mut |expr| {
            if let (Op::Assign(_) | Op::AddressOf, Some(root)) =
                (&expr.op, expr.args.first().and_then(Expr::root))
            {
                module[root].assigned = true;
            }
        });
    });
}
