//! Keeps constant expressions within what WGSL will evaluate.
//!
//! WGSL stops at an overflow or an infinity where GLSL wraps or goes on, and naga evaluates fewer
//! built-ins than GLSL does. Such a constant is replaced by its value, or computed at run time.

use crate::diagnostic::Problem;
use crate::tree::*;
use std::rc::Rc;

/// How many levels of a constant are followed to see what WGSL makes of it.
const UNTYPED_DEPTH: usize = 8;

pub(super) fn run(module: &mut Module, _: &mut Vec<Problem>) {
    module.each_expr_mut(name_comma_value);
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
                let is_kept = keeps_initialiser(module, *local, init);
                module[*local].class = if is_kept {
                    Class::Constant
                } else {
                    Class::Local
                };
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

/// `(a, 1)` is no constant in GLSL, and must not become one when the comma is taken apart.
fn name_comma_value(module: &mut Module, expr: &mut Expr) {
    if let (Op::Comma, Some(last)) = (&expr.op, expr.args.last_mut())
        && fold::default_value(module, last).is_some()
    {
        let (value, local) = (last.take(), module.temporary("value", last.ty.clone()));
        last.replace(Expr::bind(local, value, module.var(local)));
    }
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
        || differs_when_untyped(module, expr, &args, &value)
        || (!matches!(expr.op, Op::Literal(..) | Op::Construct)
            && !value.iter().all(|number| number.as_f64().is_finite()))
    {
        expr.replace(fold::literal(module, &expr.ty, &value));
    }
    Some(value.into())
}

/// The value in 64 bits, as WGSL computes a scalar of literals and macros that have no type yet.
fn untyped(module: &Module, expr: &Expr, depth: usize) -> Option<f64> {
    let arg = |at: usize| untyped(module, &expr.args[at], depth.checked_sub(1)?);
    match &expr.op {
        _ if expr.ty != Type::FLOAT => None,
        Op::Literal(_, Spelling(Some(text))) => text.parse().ok(),
        Op::Literal(number, _) => Some(number.as_f64()),
        Op::Convert if matches!(expr.args[0].op, Op::Literal(..)) => {
            fold::integer(module, &expr.args[0]).map(|whole| whole as f64)
        }
        Op::Var(id) if module[*id].from_macro => {
            untyped(module, module[*id].init.as_ref()?, depth.checked_sub(1)?)
        }
        Op::Unary(_) => Some(-arg(0)?),
        Op::Binary(Binary::Add) => Some(arg(0)? + arg(1)?),
        Op::Binary(Binary::Subtract) => Some(arg(0)? - arg(1)?),
        Op::Binary(Binary::Multiply) => Some(arg(0)? * arg(1)?),
        Op::Binary(Binary::Divide) => Some(arg(0)? / arg(1)?),
        _ => None,
    }
}

/// Whether the extra bits would show: `int(0.7 / 0.1)` is 7 in 32 bits and 6 in 64.
fn differs_when_untyped(
    module: &Module,
    expr: &Expr,
    args: &[&[Number]],
    value: &[Number],
) -> bool {
    let wide = |expr: &Expr| untyped(module, expr, UNTYPED_DEPTH);
    let crosses_whole = |at: usize| {
        let narrow = args[at][0].as_f64();
        wide(&expr.args[at])
            .is_some_and(|wide| (wide.floor(), wide.ceil()) != (narrow.floor(), narrow.ceil()))
    };
    match &expr.op {
        Op::Binary(op) if op.is_comparison() => wide(&expr.args[0])
            .zip(wide(&expr.args[1]))
            .is_some_and(|(left, right)| {
                left.partial_cmp(&right) != args[0][0].as_f64().partial_cmp(&args[1][0].as_f64())
            }),
        Op::Binary(_) => {
            wide(expr).is_some_and(|wide| (wide - value[0].as_f64()).abs() > wide.abs() * 1e-3)
        }
        Op::Construct if expr.ty.scalar().is_some_and(Scalar::is_integer) => {
            (0..args.len()).any(crosses_whole)
        }
        Op::Builtin(builtin) => {
            matches!(builtin.name, "floor" | "ceil" | "trunc" | "fract") && crosses_whole(0)
        }
        _ => false,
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
