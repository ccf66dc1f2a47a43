//! Keeps constant expressions within what WGSL will evaluate.
//!
//! WGSL stops at an overflow or an infinity where GLSL wraps or goes on. Such a constant is replaced by its value.

use crate::tree::*;
use std::rc::Rc;

/// How many levels of a constant are followed to see what WGSL makes of it.
const UNTYPED_DEPTH: usize = 8;

pub(super) fn run(module: &mut Module) {
    module.each_root_mut(|module, root| drop(settle(module, root)));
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
    if expr.op == Op::Construct && expr.ty.scalar() == Some(Scalar::Half) {
        for (arg, value) in expr.args.iter_mut().zip(&args) {
            if let Some(value) = value
                && value.iter().any(|part| part.overflows_half())
            {
                let half = arg.ty.with_scalar(Scalar::Half);
                arg.replace(fold::literal(module, &half, value));
            }
        }
    }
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
        Op::Construct if expr.ty.is_integer() => (0..args.len()).any(crosses_whole),
        Op::Builtin(Builtin::Floor | Builtin::Ceil | Builtin::Trunc | Builtin::Fract) => {
            crosses_whole(0)
        }
        _ => false,
    }
}
