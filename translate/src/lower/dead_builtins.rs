//! Unwires the built-in inputs and outputs that only dead code names.
//!
//! Merely declaring one has an effect: `frag_depth` replaces the depth, and `sample_index` shades each sample.

use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, _: &mut Vec<Problem>) {
    let live = effects::reachable(module);
    if live.len() == module.function_ids().len() {
        return;
    }
    let mut used = vec![false; module.vars.len()];
    let mut note = |expr: &Expr| {
        if let Op::Var(id) = expr.op {
            used[id.0 as usize] = true;
        }
    };
    live.iter()
        .for_each(|&id| each_expr(&module[id].body, &mut note));
    let globals = module.global_ids();
    globals
        .iter()
        .filter_map(|&id| module[id].init.as_ref())
        .for_each(|init| init.walk(&mut note));
    for id in globals {
        let variable = &mut module[id];
        if !used[id.0 as usize]
            && variable.predeclared.is_some()
            && matches!(variable.class, Class::Input(_) | Class::Output(_))
        {
            variable.class = Class::Private;
        }
    }
}
