//! Where a matrix's elements are its rows, WGSL takes it for its transpose. So a product is written the other way round.

use crate::tree::effects::Effects;
use crate::tree::share::share;
use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    let is_product = |expr: &Expr| expr.op == Op::Builtin(Builtin::RowProduct);
    if !module.any_expr(is_product) {
        return;
    }
    let effects = Effects::of(module);
    module.each_expr_mut(|module, expr| {
        if !is_product(expr) {
            return;
        }
        let in_order = !effects.writes(module, expr).is_empty();
        let [mut first, mut second] = expr.take_args();
        std::mem::swap(&mut first.lead, &mut second.lead);
        let mut steps = Vec::new();
        if in_order {
            let mut kept = share(module, first, "left", true);
            steps.push(kept.get());
            first = kept.get();
        }
        steps.push(Expr::binary(Binary::Multiply, second, first));
        expr.replace(Expr::comma(steps));
    });
}
