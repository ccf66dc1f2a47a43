//! Checks the call graph, and leaves out what can never run and is not the main file's own.

use super::support::items;
use crate::diagnostic::Problem;
use crate::source::FileId;
use crate::tree::effects::{callees_first, calls, reachable};
use crate::tree::*;
use rustc_hash::FxHashSet;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    if module.entry.is_none() && !module.is_library {
        let problem = Problem::unplaced("there is no `main` function");
        return problems.push(problem.help("`--library` translates a file of functions"));
    }
    let reached: FxHashSet<FunctionId> = reachable(module).into_iter().collect();
    let compares = module.any_expr(|expr| matches!((&expr.op, &expr.ty), (Op::Construct, Type::Texture(texture)) if texture.shadow));
    let (mut finished, mut dropped) = (FxHashSet::default(), FxHashSet::default());
    for id in callees_first(module) {
        let function = &module[id];
        let callees = calls(module, id);
        for &(callee, span) in &callees {
            if !finished.contains(&callee) {
                let problem = Problem::error(
                    module[callee].origin.span,
                    format!(
                        "`{}` is recursive, which {} does not allow",
                        module[callee].name,
                        module.language.name()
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
                .any(|&param| module[param].ty.is_bound_early(module))
            || (compares && names_separate_handle(module, id))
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
}

/// Whether a separate texture holds depths, and whether a separate sampler compares, follows from how they are used.
/// Code that never runs must have no say in that.
fn names_separate_handle(module: &Module, id: FunctionId) -> bool {
    let mut found = false;
    each_expr(&module[id].body, &mut |expr| {
        found |= match &expr.ty {
            Type::Texture(texture) => texture.kind == TextureKind::Separate,
            ty => matches!(ty, Type::Sampler { .. }),
        }
    });
    found
}
