//! Checks the call graph, and leaves out what can never run if it is in an included or a large file, or would cost something.

use super::support::items;
use crate::diagnostic::Problem;
use crate::source::FileId;
use crate::tree::effects::{callees_first, calls, reachable};
use crate::tree::*;
use rustc_hash::FxHashSet;
use std::cell::OnceCell;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    if module.entry.is_none() && !module.is_library {
        let problem = Problem::unplaced("there is no `main` function");
        return problems.push(problem.help("`--library` translates a file of functions"));
    }
    let reached: FxHashSet<FunctionId> = reachable(module).into_iter().collect();
    // Most shaders reach all their functions.
    let usage = OnceCell::new();
    let undefined = |callee: FunctionId, span| {
        let name = &module[callee].name;
        Problem::error(span, format!("`{name}` is declared but never defined"))
    };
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
                problems.push(undefined(callee, span));
            }
        }
        finished.insert(id);
        if reached.contains(&id) {
            problems.extend(function.refusals.iter().cloned());
        } else if !function.defined
            || module.is_trimmed
            || function.origin.span.file != FileId(0)
            || function.refusals.iter().any(Problem::is_error)
            || function
                .params
                .iter()
                .any(|&param| module[param].ty.is_bound_early(module))
            || usage
                .get_or_init(|| Usage::of(module))
                .is_changed_by(module, &function.body)
            || callees.iter().any(|(callee, _)| dropped.contains(callee))
        {
            dropped.insert(id);
        }
    }
    module.each_expr(|holder, expr| match expr.op {
        Op::Call(callee) if holder.is_none() && !module[callee].defined => {
            problems.push(undefined(callee, expr.origin.span))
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

/// What the code that runs does with its resources. Their WGSL types follow from that, so other code must have no say.
struct Usage {
    named: FxHashSet<VarId>,
    /// Each resource that is written, and each image that is read, with which of the two.
    accesses: FxHashSet<(VarId, bool)>,
    /// Some separate texture and sampler are for comparing depths.
    compares: bool,
}

impl Usage {
    fn of(module: &Module) -> Usage {
        let mut found = FxHashSet::default();
        effects::each_reached_expr(module, |expr| found.extend(accesses(module, expr)));
        Usage {
            named: effects::reached_variables(module),
            accesses: found,
            compares: module.any_expr(Expr::makes_shadow_sampler),
        }
    }

    fn is_changed_by(&self, module: &Module, body: &Block) -> bool {
        any_expr(body, |expr| match &expr.ty {
            Type::Texture(TextureType {
                kind: TextureKind::Separate,
                ..
            })
            | Type::Sampler { .. } => self.compares,
            _ => accesses(module, expr)
                .any(|access| self.named.contains(&access.0) && !self.accesses.contains(&access)),
        })
    }
}

fn accesses<'a>(module: &'a Module, expr: &'a Expr) -> impl Iterator<Item = (VarId, bool)> + 'a {
    let loads = matches!(&expr.op, Op::Texture(call) if call.action == TextureAction::Load);
    let image = expr.args.first().filter(|arg| loads && arg.ty.is_image());
    let read = image.map(|image| (image, false));
    let written = effects::targets(module, expr).map(|target| (target, true));
    (written.chain(read))
        .filter_map(|(place, writes)| Some((place.root()?, writes)))
        .filter(|&(id, _)| module[id].class.is_resource())
}
