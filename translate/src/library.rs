//! What a library keeps, having no `main` to tell: every function and constant macro of its own file.

use crate::diagnostic::Problem;

use crate::source::FileId;
use crate::tree::effects::{callees_first, calls};
use crate::tree::*;
use rustc_hash::FxHashSet;

/// Chooses the functions that the library offers.
pub(crate) fn export(module: &mut Module, problems: &mut Vec<Problem>) {
    module.entry = None;
    let is_own = |origin: Origin| origin.span.file == FileId(0);
    // A file of nothing but `#include` lines stands for what it includes.
    let only_includes = module.items.iter().all(|item| match *item {
        Item::Var(id) => !is_own(module[id].origin),
        Item::Struct(id) => !is_own(module[id].origin),
        Item::Function(id) => !is_own(module[id].origin),
        Item::Note(_) => true,
    });
    let mut broken = FxHashSet::default();
    for id in callees_first(module) {
        let calls_broken = calls(module, id)
            .iter()
            .any(|call| broken.contains(&call.0));
        let is_refused = module[id].refusals.iter().any(Problem::is_error);
        if calls_broken || is_refused || !module[id].defined {
            broken.insert(id);
        }
    }
    for id in module.function_ids() {
        let (function, name) = (&module[id], &module[id].name);
        let is_bound_early = |&param: &VarId| module[param].ty.is_bound_early(module);
        if !only_includes && !is_own(function.origin) {
            continue;
        }
        let reason = if !module[id].defined {
            "it is a template, or takes a buffer"
        } else if function.params.iter().any(is_bound_early) {
            "WGSL cannot pass it an image, or an array or struct of textures"
        } else if only_includes && broken.contains(&id) {
            "it does not translate; translate its own file to see why"
        } else {
            module.exports.push(id);
            continue;
        };
        problems.push(Problem::warning(
            function.origin.span,
            format!("the library does not offer `{name}`: {reason}"),
        ));
    }
}
