//! Gives a library what `main` would have done first: a constant that WGSL cannot evaluate becomes a function, and
//! other globals are set by a function for the host to call.

use crate::diagnostic::Problem;
use crate::tree::*;
use rustc_hash::FxHashMap;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let Some(setup) = module.library_setup else {
        return;
    };
    let mut getters = FxHashMap::default();
    for mut stmt in std::mem::take(&mut module[setup].body) {
        let constant = stmt
            .expr()
            .and_then(|store| store.args[0].root())
            .filter(|&id| module[id].read_only);
        let (Some(id), Some(store)) = (constant, stmt.expr_mut()) else {
            module[setup].body.push(stmt);
            continue;
        };
        stmt.kind = StmtKind::Return(store.args.pop());
        let Variable { name, ty, .. } = &module[id];
        let mut getter = Function::new(name.clone(), Vec::new(), ty.clone(), vec![stmt]);
        getter.origin = module[id].origin;
        getters.insert(id, module.add_function(getter));
    }
    for item in &mut module.items {
        if let Some(&getter) = item.var().and_then(|id| getters.get(&id)) {
            *item = Item::Function(getter);
        }
    }
    module.each_expr_mut(|_, expr| {
        if let Some(&getter) = expr.as_var().and_then(|id| getters.get(&id)) {
            expr.op = Op::Call(getter);
        }
    });
    match module[setup].body.first() {
        Some(first) => {
            let message = format!(
                "WGSL cannot initialise this global: your entry point must first call `{}`",
                module[setup].name
            );
            problems.push(Problem::warning(first.origin.span, message));
        }
        None => {
            module.items.retain(|item| *item != Item::Function(setup));
            module.library_setup = None;
        }
    }
}
