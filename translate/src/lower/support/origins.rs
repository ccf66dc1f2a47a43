//! Which uniforms each texture or sampler parameter can stand for.

use crate::tree::effects::callees_first;
use crate::tree::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Origins(FxHashMap<VarId, FxHashSet<VarId>>);

/// The variables behind a texture argument: one, or a separate texture and its sampler.
pub fn roots(handle: &Expr) -> Vec<VarId> {
    if handle.op == Op::Construct {
        handle.args.iter().filter_map(Expr::root).collect()
    } else {
        handle.root().into_iter().collect()
    }
}

/// Each texture or sampler that a call passes, with the parameter that gets it.
pub fn handles_passed<'a>(
    module: &'a Module,
    callee: FunctionId,
    call: &'a Expr,
) -> impl Iterator<Item = (VarId, &'a Expr)> {
    let passed = module[callee].params.iter().copied().zip(&call.args);
    passed.filter(|(_, arg)| arg.ty.is_opaque())
}

impl Origins {
    pub fn of(module: &Module) -> Origins {
        let mut origins = Origins(FxHashMap::default());
        for id in callees_first(module).into_iter().rev() {
            each_expr(&module[id].body, &mut |expr| {
                let Op::Call(callee) = expr.op else { return };
                for (param, arg) in handles_passed(module, callee, expr) {
                    let found = origins.behind(arg);
                    origins.0.entry(param).or_default().extend(found);
                }
            });
        }
        origins
    }

    pub fn of_variable(&self, id: VarId) -> Vec<VarId> {
        self.0
            .get(&id)
            .map_or(vec![id], |found| found.iter().copied().collect())
    }

    pub fn behind(&self, handle: &Expr) -> Vec<VarId> {
        roots(handle)
            .into_iter()
            .flat_map(|id| self.of_variable(id))
            .collect()
    }
}
