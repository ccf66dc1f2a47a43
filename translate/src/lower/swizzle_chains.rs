//! Merges a swizzle with the swizzle or index that follows it, so that each place ends in at most one.

use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    module.each_expr_mut(|module, expr| {
        let base = expr.args.first().filter(|_| expr.is_access());
        let Some(&Op::Swizzle(inner)) = base.map(|base| &base.op) else {
            return;
        };
        let [mut base, index] = expr.take_args();
        let flat = match (&expr.op, fold::integer(module, &index)) {
            (Op::Swizzle(outer), _) => base.swizzle(outer.components()),
            // A rewrite can put any constant in an index.
            (_, Some(at)) if (0..base.ty.count().into()).contains(&at) => base.swizzle(&[at as u8]),
            _ => {
                let components = inner.components().iter().map(|&at| Expr::int(at.into()));
                let ty = Type::Vector(Scalar::Int, components.len() as u8);
                let table = Expr::construct(ty, components.collect());
                base.args.remove(0).index(table.index(index))
            }
        };
        expr.replace(flat);
    });
}
