//! Leaves out the macros' constants and the built-in variables that no remaining code names.

use super::support::items;
use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, _: &mut Vec<Problem>) {
    let is_implicit = |variable: &Variable| variable.from_macro || variable.name.starts_with("gl_");
    let mut pending: Vec<VarId> = module
        .global_ids()
        .into_iter()
        .filter(|&id| !is_implicit(&module[id]))
        .collect();
    let note = |expr: &Expr, pending: &mut Vec<VarId>| {
        pending.extend(if let Op::Var(id) = expr.op {
            Some(id)
        } else {
            None
        });
        pending.extend(expr.ty.length_names());
    };
    for id in module.function_ids() {
        pending.extend(
            module[id]
                .params
                .iter()
                .chain(&module[id].result.length_names()),
        );
        each_stmt(&module[id].body, &mut |stmt| {
            stmt.expr()
                .into_iter()
                .chain(stmt.labels())
                .for_each(|root| root.walk(&mut |expr| note(expr, &mut pending)));
            pending.extend(if let StmtKind::Declare(local, _) = stmt.kind {
                Some(local)
            } else {
                None
            });
        });
    }
    module
        .workgroup_size
        .iter()
        .flatten()
        .for_each(|size| size.walk(&mut |expr| note(expr, &mut pending)));
    pending.extend(
        module
            .structs
            .iter()
            .flat_map(|definition| &definition.fields)
            .flat_map(|field| field.ty.length_names()),
    );
    let mut used = vec![false; module.vars.len()];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut used[id.0 as usize], true) {
            pending.extend(module[id].ty.length_names());
            module[id]
                .init
                .iter()
                .for_each(|init| init.walk(&mut |expr| note(expr, &mut pending)));
        }
    }
    items::remove(
        module,
        true,
        |_, item| matches!(item, Item::Var(id) if !used[id.0 as usize]),
    );
}
