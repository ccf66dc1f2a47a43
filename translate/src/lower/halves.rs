//! Asks for the feature `f16` only if a 16-bit float is still printed, so that an unused declaration does not cost it.

use crate::Feature;
use crate::diagnostic::Problem;
use crate::tree::*;

fn is_half(ty: &Type) -> bool {
    ty.innermost().scalar() == Some(Scalar::Half)
}

pub(super) fn are_in(module: &Module, ty: &Type) -> bool {
    ty.contains(module, &is_half)
}

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let declared = module.items.iter().find_map(|item| match *item {
        Item::Var(id) => {
            let Variable {
                ty, init, origin, ..
            } = &module[id];
            let computes = |init: &Expr| init.any(&|expr| is_half(&expr.ty));
            (is_half(ty) || init.as_ref().is_some_and(computes)).then_some(*origin)
        }
        Item::Struct(id) => (module[id].fields.iter())
            .find(|field| is_half(&field.ty))
            .map(|field| field.origin),
        _ => None,
    });
    if declared.is_none() && !module.features_used.contains(&Feature::F16) {
        return;
    }
    let in_code = || module.find_expr(|expr| is_half(&expr.ty));
    let holds_one = |function: &&Function| {
        let mut all = function
            .params
            .iter()
            .copied()
            .chain(locals_of(&function.body));
        is_half(&function.result) || all.any(|id| is_half(&module[id].ty))
    };
    let mut functions = module.function_ids().into_iter().map(|id| &module[id]);
    let in_variable = || functions.find(holds_one).map(|function| function.origin);
    match declared.or_else(in_code).or_else(in_variable) {
        Some(origin) => problems.extend(module.require(Feature::F16, origin.span, "16-bit floats")),
        None => module.features_used.retain(|used| *used != Feature::F16),
    }
}
