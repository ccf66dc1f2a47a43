//! Joins `all(..) && all(..)` with `&`: naga makes a branch of each `&&`, which costs more than the second test.
//!
//! `||` stays: on a GPU, `|` was measured to be no faster, and at times slower.

use super::support::uniformity::takes_derivatives;
use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    module.each_expr_mut(|module, expr| {
        if expr.op == Op::Binary(Binary::And)
            && expr.args.iter().all(is_vector_test)
            && is_plain_arithmetic(module, &expr.args[1])
        {
            expr.op = Op::Binary(Binary::BitAnd);
        }
    });
}

fn is_vector_test(expr: &Expr) -> bool {
    match &expr.op {
        Op::Native { name, .. } => name == "any" || name == "all",
        Op::Unary(Unary::Not) => is_vector_test(&expr.args[0]),
        Op::Binary(op) => op.is_bitwise() && expr.args.iter().all(is_vector_test),
        _ => false,
    }
}

/// Whether it is computed at run time, cheaply, and can do no harm where it would have been skipped.
fn is_plain_arithmetic(module: &Module, expr: &Expr) -> bool {
    let is_risky = |node: &Expr| match &node.op {
        Op::Var(_) => node.ty.is_opaque(),
        Op::Binary(Binary::Divide | Binary::Remainder) => node.ty.is_integer(),
        Op::Native { name, effects } => *effects || takes_derivatives(name),
        Op::Literal(..)
        | Op::Unary(_)
        | Op::Binary(_)
        | Op::Member(_)
        | Op::Swizzle(_)
        | Op::Construct
        | Op::Convert => false,
        _ => true,
    };
    !expr.any(&is_risky) && expr.names(|id| module[id].class != Class::Constant)
}
