//! Merges a swizzle with the swizzle or index that follows it, so that each place ends in at most one.

use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, _: &mut Vec<Problem>) {
    module.each_expr_mut(|module, expr| {
        let Some(&Expr {
            op: Op::Swizzle(inner),
            ..
        }) = expr.args.first().filter(|_| expr.is_access())
        else {
            return;
        };
        let [mut base, index] = expr.take_args();
        let flat = match (&expr.op, fold::integer(module, &index)) {
            (Op::Swizzle(outer), _) => base.swizzle(outer.components()),
            (_, Some(at)) => base.swizzle(&[at as u8]),
            _ => {
                let components: Vec<Expr> = inner
                    .components()
                    .iter()
                    .map(|&at| Expr::int(at.into()))
                    .collect();
                let table = Expr::construct(
                    Type::Vector(Scalar::Int, components.len() as u8),
                    components,
                );
                base.args.remove(0).index(table.index(index))
            }
        };
        expr.replace(flat);
    });
}
