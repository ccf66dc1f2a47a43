//! WebGPU has no three-channel target for most formats, so a fragment output of three components gets an alpha of 1.

use crate::Stage;
use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    let Some(main) = module.entry.filter(|_| module.stage == Stage::Fragment) else {
        return;
    };
    for id in module.global_ids() {
        let (Class::Output(_), &Type::Vector(scalar, 3)) = (module[id].class, &module[id].ty)
        else {
            continue;
        };
        module[id].ty = Type::Vector(scalar, 4);
        let one = || Expr::number(Number::Int(1), scalar);
        let channels = |whole: Expr, chosen: &[u8]| {
            let ty = Type::of_width(scalar, chosen.len() as u8);
            Expr::new(Op::Swizzle(Swizzle::new(chosen, true)), vec![whole], ty)
        };
        module.each_stmt_mut(|module, stmt| {
            if let StmtKind::Expr(store) = &mut stmt.kind
                && store.op == Op::Assign(None)
                && store.args[0].op == Op::Var(id)
            {
                let ty = module[id].ty.clone();
                let mut value =
                    std::mem::take(&mut store.args[1]).wrapped(Op::Construct, ty.clone());
                value.args.push(one());
                (store.args[1], store.args[0].ty, store.ty) = (value, ty.clone(), ty);
            }
        });
        let mut used_in_part = false;
        module.each_expr_mut(|module, expr| {
            if expr.op == Op::Var(id) && expr.ty != module[id].ty {
                used_in_part = true;
                expr.replace(channels(module.var(id), &[0, 1, 2]));
            }
        });
        if used_in_part {
            let opaque = Expr::assign(channels(module.var(id), &[3]), one());
            prepend(&mut module[main].body, vec![opaque.into()]);
        }
    }
}
