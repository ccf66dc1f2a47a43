//! Where WGSL demands a constant and cannot evaluate GLSL's, gives it the value, or computes it at run time.
//!
//! naga evaluates fewer built-ins than GLSL does. A global that is no constant is set at the start of `main`,
//! or in a library by a function of its own.

use super::support::helpers::is_evaluated_by_naga;
use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    let mut deferred = Block::new();
    for id in module.global_ids() {
        let Some(mut init) = module[id].init.take() else {
            continue;
        };
        if !keeps_initialiser(module, id, &mut init) {
            module[id].class = Class::Private;
            deferred.push(StmtKind::assign(module.var(id), init).at(module[id].origin));
        } else {
            module[id].init = Some(init);
        }
    }
    module.each_body(|module, id, body| {
        each_stmt_mut(body, &mut |stmt| match &mut stmt.kind {
            StmtKind::Declare(local, Some(init)) if module[*local].class == Class::Constant => {
                if !keeps_initialiser(module, *local, init) {
                    module[*local].class = Class::Local;
                }
            }
            _ => (stmt.labels_mut()).for_each(|label| make_constant(module, label)),
        });
        if Some(id) == module.entry {
            prepend(body, std::mem::take(&mut deferred));
        }
    });
    if !deferred.is_empty() {
        let setup = Function::new("initialise_globals", Vec::new(), Type::Void, deferred);
        let setup = module.add_function(setup);
        module.items.push(Item::Function(setup));
        module.library_setup = Some(setup);
    }
    let mut sizes = std::mem::take(&mut module.workgroup_size);
    (sizes.iter_mut().flatten()).for_each(|size| make_constant(module, size));
    module.workgroup_size = sizes;
}

/// Case labels and workgroup sizes are printed as they stand, so they become a name or a literal.
fn make_constant(module: &Module, expr: &mut Expr) {
    if let Some(value) =
        fold::value(module, expr).filter(|_| !matches!(expr.op, Op::Var(_) | Op::Literal(..)))
    {
        expr.replace(fold::literal(module, &expr.ty, &value));
    }
}

/// Whether the variable can be declared with its initialiser, which may be replaced by its value.
fn keeps_initialiser(module: &mut Module, id: VarId, init: &mut Expr) -> bool {
    let variable = &module[id];
    let overridable = matches!(variable.class, Class::Override(_));
    if matches!(variable.class, Class::Constant | Class::Override(Some(_)))
        && let Some(value) = &variable.value
        && !is_constant(module, init, false)
    {
        init.replace(fold::literal(module, &init.ty, value));
    }
    let kept = is_constant(module, init, overridable) && (!overridable || variable.ty.is_scalar());
    if !kept {
        module[id].value = None;
    }
    kept
}

/// Whether it is a constant expression in WGSL too, once lowered.
fn is_constant(module: &Module, expr: &Expr, overridable: bool) -> bool {
    let plain = |ty: &Type| ty.is_scalar() || (!overridable && ty.is_vector());
    let varies = |node: &Expr| matches!(node.op, Op::Var(id) if matches!(module[id].class, Class::Override(_)));
    !expr.any(&|node| match &node.op {
        _ if overridable && node.may_fail_early() && node.any(&varies) => true,
        Op::Literal(number, _) => !number.as_f64().is_finite(),
        Op::Var(id) => {
            !(module[*id].class == Class::Constant
                || (overridable && matches!(module[*id].class, Class::Override(_))))
        }
        Op::Construct | Op::Convert => {
            node.ty.scalar().is_some() && node.args.iter().any(|arg| arg.ty.is_matrix())
        }
        Op::Index | Op::Member(_) | Op::Swizzle(_) => overridable,
        Op::Unary(_) => !plain(&node.ty),
        Op::Binary(op) => {
            !node.args.iter().all(|arg| plain(&arg.ty))
                || (op.is_comparison() && node.args[0].ty.is_vector())
        }
        Op::Builtin(builtin) => {
            // A `clamp` may become a call of a helper.
            let is_evaluated = is_evaluated_by_naga(node) && *builtin != Builtin::Clamp;
            overridable || !is_evaluated || fold::value(module, node).is_none()
        }
        _ => true,
    })
}
