//! Warns where `coherent` promises more than WGSL can: it orders only atomics between workgroups.

use crate::builtins::Wgsl;
use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    for id in module
        .global_ids()
        .into_iter()
        .filter(|&id| module[id].coherent)
    {
        // Uses that are no plain read, against all of them.
        let (mut uses, mut others, mut is_stored) = (0, 0, false);
        module.each_expr(|_, expr| {
            uses += usize::from(expr.op == Op::Var(id));
            if expr.args.first().and_then(Expr::root) != Some(id) {
                return;
            }
            let (reads, stores) = match &expr.op {
                Op::Assign(op) => (op.is_some(), true),
                Op::Step { .. } => (true, true),
                Op::Builtin(builtin) => (!matches!(builtin.wgsl, Wgsl::Atomic(_)), false),
                Op::Texture(call) => (
                    call.action == TextureAction::Load,
                    call.action == TextureAction::Store,
                ),
                op => (*op != Op::Length, false),
            };
            others += usize::from(!reads);
            is_stored |= stores;
        });
        if is_stored && uses > others {
            let name = match module[id].ty.innermost() {
                Type::Struct(block) => &module[*block].name,
                _ => &module[id].name,
            };
            let message = format!(
                "WGSL has no `coherent`: a read of `{name}` may miss what another workgroup stored in the same dispatch"
            );
            let help = "pass such values through atomics, or read them in a later dispatch";
            problems.push(Problem::warning(module[id].origin.span, message).help(help));
        }
    }
}
