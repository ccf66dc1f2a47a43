//! Refuses large constant arrays that are used very often, since naga copies one for each use.

use crate::diagnostic::Problem;
use crate::limits;
use crate::tree::*;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let mut copied = 0;
    module.each_expr(|_, expr| {
        if let (Op::Var(id), Type::Array(..), ..=limits::CONSTANT_USES) =
            (&expr.op, &expr.ty, copied)
        {
            copied += module[*id].value.as_ref().map_or(0, |value| value.len());
            let what = "the size of constant arrays times their uses";
            problems.extend(
                (copied > limits::CONSTANT_USES)
                    .then(|| limits::exceeded(expr.origin.span, what, limits::CONSTANT_USES)),
            );
        }
    });
}
