//! Checks the call graph, and leaves out what can never run and is not the main file's own.

use super::items;
use super::specialise::is_bound_early;
use crate::diagnostic::Problem;
use crate::source::FileId;
use crate::tree::effects::{callees_first, calls, reachable};
use crate::tree::*;
use rustc_hash::FxHashSet;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    if module.entry.is_none() {
        return problems.push(Problem::unplaced("there is no `main` function"));
    }
    let reached: FxHashSet<FunctionId> = reachable(module).into_iter().collect();
    let (mut finished, mut dropped) = (FxHashSet::default(), FxHashSet::default());
    for id in callees_first(module) {
        let function = &module[id];
        let callees = calls(module, id);
        for &(callee, span) in &callees {
            if !finished.contains(&callee) {
                let problem = Problem::error(
                    module[callee].origin.span,
                    format!(
                        "`{}` is recursive, which GLSL does not allow",
                        module[callee].name
                    ),
                );
                problems.push(problem.label(span, "called again here"));
            } else if !module[callee].defined && reached.contains(&id) {
                problems.push(Problem::error(
                    span,
                    format!("`{}` is declared but never defined", module[callee].name),
                ));
            }
        }
        finished.insert(id);
        if reached.contains(&id) {
            problems.extend(function.refusals.iter().cloned());
        } else if !function.defined
            || function.origin.span.file != FileId(0)
            || function.refusals.iter().any(Problem::is_error)
            || function
                .params
                .iter()
                .any(|&param| is_bound_early(module, &module[param].ty))
            || callees.iter().any(|(callee, _)| dropped.contains(callee))
        {
            dropped.insert(id);
        }
    }
    module.each_expr(|holder, expr| match expr.op {
        Op::Call(callee) if holder.is_none() && !module[callee].defined => {
            problems.push(Problem::error(
                expr.origin.span,
                format!("`{}` is declared but never defined", module[callee].name),
            ));
        }
        _ => {}
    });
    if !dropped.is_empty() {
        items::remove(
            module,
            false,
            |_, item| matches!(item, Item::Function(id) if dropped.contains(id)),
        );
    }
    drop_unused_globals(module);
}

/// Macros' constants and built-in variables exist only because something named them.
fn drop_unused_globals(module: &mut Module) {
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
