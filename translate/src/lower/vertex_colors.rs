//! OpenGL clamps the fixed-function colours that a vertex shader gives.

use super::support::flow::before_returns;
use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let mut clamps = Block::new();
    for name in ["gl_FrontColor", "gl_FrontSecondaryColor"] {
        if let Some(&Symbol::Var(id)) = module.globals.get(name)
            && matches!(module[id].class, Class::Output(_))
            && module.global_ids().contains(&id)
        {
            let clamped = Expr::native("saturate", vec![module.var(id)], module[id].ty.clone());
            clamps.push(Expr::assign(module.var(id), clamped).into());
        }
    }
    problems.extend(before_returns(module, clamps).err());
}
