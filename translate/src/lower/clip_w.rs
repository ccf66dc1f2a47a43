//! WGSL gives a fragment the reciprocal of its `w`. Where the source has `w` itself, each read of it divides.

use crate::tree::*;

const W: u8 = 3;

pub(super) fn run(module: &mut Module) {
    for id in module.global_ids() {
        if module[id].predeclared == Some(Predeclared::ClipW) {
            module.each_root_mut(|_, root| divide(root, id));
        }
    }
}

fn divide(expr: &mut Expr, position: VarId) {
    let reciprocal =
        |whole: Expr| Expr::binary(Binary::Divide, Expr::float(1.0), whole.swizzle(&[W]));
    let picked = match (&expr.op, expr.args.first()) {
        (Op::Swizzle(swizzle), Some(base)) if base.op == Op::Var(position) => {
            Some(swizzle.components())
        }
        _ => None,
    };
    match picked {
        Some([W]) => {
            let [whole] = expr.take_args();
            expr.replace(reciprocal(whole));
        }
        Some(components) if !components.contains(&W) => {}
        _ if expr.op == Op::Var(position) => {
            let parts = vec![expr.again().swizzle(&[0, 1, 2]), reciprocal(expr.again())];
            expr.replace(Expr::construct(expr.ty.clone(), parts));
        }
        _ => expr.args.iter_mut().for_each(|arg| divide(arg, position)),
    }
}
