//! OpenGL clamps the fixed-function colours that a vertex shader gives.

use super::support::flow::before_returns;
use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let mut clamps = Block::new();
    for id in module.global_ids() {
        if let (Class::Output(_), Some(Predeclared::Varying { clamped: true, .. })) =
            (module[id].class, module[id].predeclared)
        {
            let clamped = Expr::native("saturate", vec![module.var(id)], module[id].ty.clone());
            clamps.push(Expr::assign(module.var(id), clamped).into());
        }
    }
    problems.extend(before_returns(module, clamps).err());
}
