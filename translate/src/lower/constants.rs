//! Keeps constant expressions within what WGSL will evaluate.
//!
//! WGSL stops at an overflow or an infinity where GLSL wraps or goes on, and naga evaluates fewer
//! built-ins than GLSL does. Such a constant is replaced by its value, or computed at run time.

use crate::diagnostic::Problem;
use crate::tree::*;
use std::rc::Rc;

pub(super) fn run(module: &mut Module, _: &mut Vec<Problem>) {
    module.each_root_mut(|module, root| drop(settle(module, root)));

    let mut deferred = Block::new();
    for id in module.global_ids() {
        let Some(mut init) = module[id].init.take() else {
            continue;
        };
        if !keeps_initialiser(module, id, &mut init) {
            module[id].class = Class::Private;
            deferred.push(Stmt {
                origin: module[id].origin,
                kind: StmtKind::Expr(Expr::assign(module.var(id), init)),
            });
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
            StmtKind::Switch(_, cases) => cases
                .iter_mut()
                .flat_map(|case| &mut case.labels)
                .flatten()
                .for_each(|label| make_constant(module, label)),
            _ => {}
        });
        if Some(id) == module.entry {
            prepend(body, std::mem::take(&mut deferred));
        }
    });
    let mut sizes = std::mem::take(&mut module.workgroup_size);
    sizes
        .iter_mut()
        .flatten()
        .filter(|size| !matches!(size.op, Op::Var(_)))
        .for_each(|size| make_constant(module, size));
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

/// Replaces each constant operation that WGSL would refuse by its value, and gives the expression's.
fn settle(module: &Module, expr: &mut Expr) -> Option<Rc<[Number]>> {
    if let Op::Var(id) = expr.op {
        return module[id]
            .value
            .clone()
            .filter(|_| module[id].class == Class::Constant);
    }
    let args: Vec<_> = expr
        .args
        .iter_mut()
        .map(|arg| settle(module, arg))
        .collect();
    let args: Vec<&[Number]> = args.iter().map(Option::as_deref).collect::<Option<_>>()?;
    let mut wrapped = false;
    let value = fold::apply(module, expr, &args, &mut wrapped)?;
    if wrapped
        || (!matches!(expr.op, Op::Literal(..) | Op::Construct)
            && !value.iter().all(|number| number.as_f64().is_finite()))
    {
        expr.replace(fold::literal(module, &expr.ty, &value));
    }
    Some(value.into())
}

/// Whether the variable can be declared with its initialiser, which may be replaced by its value.
fn keeps_initialiser(module: &mut Module, id: VarId, init: &mut Expr) -> bool {
    let variable = &module[id];
    let overridable = matches!(variable.class, Class::Override(_));
    if variable.class == Class::Constant || matches!(variable.class, Class::Override(Some(_))) {
        if let Some(value) = variable
            .value
            .as_ref()
            .filter(|_| !is_constant(module, init, false))
        {
            init.replace(fold::literal(module, &init.ty, value));
        }
    }
    let kept = is_constant(module, init, overridable) && (!overridable || variable.ty.is_scalar());
    if !kept {
        module[id].value = None;
    }
    kept
}

/// Whether it is a constant expression in WGSL too, once lowered.
fn is_constant(module: &Module, expr: &Expr, overridable: bool) -> bool {
    let plain = |ty: &Type| {
        if overridable {
            ty.is_scalar()
        } else {
            ty.width().is_some()
        }
    };
    !expr.any(&|node| match &node.op {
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
            let is_evaluated = builtin.is_constant_in_wgsl() && builtin.name != "clamp";
            overridable || !is_evaluated || fold::value(module, node).is_none()
        }
        _ => true,
    })
}
