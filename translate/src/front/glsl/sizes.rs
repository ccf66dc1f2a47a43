//! Sizes the arrays that declare no size, such as `gl_FragData`, by the indexes that the shader uses.

use super::*;

impl Checker<'_> {
    /// Gives every use of such an array its final size.
    pub fn settle_sizes(&mut self) {
        let (sized, module) = (&self.own.sized_by_use, &mut *self.module);
        if sized.is_empty() {
            return;
        }
        // Each element of an input or output costs a location, so a loop's bounds count.
        let is_wired =
            |id: &&VarId| matches!(module[**id].class, Class::Input(_) | Class::Output(_));
        let mut needed: FxHashMap<VarId, Option<i64>> = sized
            .iter()
            .filter(is_wired)
            .map(|&id| (id, Some(1)))
            .collect();
        let mut count_index = |expr: &Expr, counters: &[(VarId, range::Range)]| {
            if let (Op::Index, [base, index]) = (&expr.op, &expr.args[..])
                && let Some(count) = base.as_var().and_then(|id| needed.get_mut(&id))
            {
                let used = range::of(module, index, counters);
                *count = count.zip(used).map(|(count, used)| count.max(used.1 + 1));
            }
        };
        for id in module.function_ids() {
            range::each_expr_in_loops(module, &module[id].body, &mut Vec::new(), &mut count_index);
        }
        let mut in_initialisers = FxHashSet::default();
        module.each_expr(|holder, expr| {
            in_initialisers.extend(expr.root().filter(|_| holder.is_none()))
        });
        for (id, count) in needed {
            if let (Some(count), Some((element, most))) = (count, module[id].ty.element())
                && !in_initialisers.contains(&id)
            {
                module[id].ty = Type::array(element, count.min(most.into()) as u32);
            }
        }
        module.each_expr_mut(|module, expr| match expr.op {
            Op::Var(id) if sized.contains(&id) => expr.ty = module[id].ty.clone(),
            _ => {}
        });
    }
}
