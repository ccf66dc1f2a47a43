//! Finds the locals that need `var`.

use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    module.each_body(|module, _, body| {
        each_expr(body, &mut |expr| {
            if let Some(root) = expr.stored_to() {
                module[root].assigned = true;
            }
        });
    });
}
