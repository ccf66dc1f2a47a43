//! Tells a browser not to refuse derivatives in control flow that it cannot prove uniform. GLSL allows them.

use super::support::uniformity::{self, Trusted};
use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    let is_derivative = |expr: &Expr| matches!(&expr.op, Op::Native { name, .. } if uniformity::takes_derivatives(name));
    if module.is_library {
        // A library's callers are not known, and a directive could not be pasted into their code.
        for id in module.function_ids() {
            module[id].allows_divergence = any_expr(&module[id].body, is_derivative);
        }
    } else if module.any_expr(is_derivative)
        && uniformity::of(module, &Trusted::default()).divergent_derivative
    {
        module
            .directives
            .push("diagnostic(off, derivative_uniformity);");
    }
}
