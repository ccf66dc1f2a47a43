//! Says each built-in function in WGSL, as its row in the table directs.

use super::support::helpers::{at_run_time, templated};
use super::support::share::{may_write, share};
use crate::builtins::{Builtin, Wgsl};
use crate::diagnostic::Problem;
use crate::tree::*;
use crate::wgsl::type_name;

const SMOOTHSTEP: &str = "\
// Unlike WGSL's smoothstep, this takes edges that fall or meet.
fn $name(start: $T, end: $T, x: $T) -> $T {
    let t = saturate((x - start) / (end - start));
    return t * t * (3.0 - 2.0 * t);
}";

const CLAMP: &str = "\
// Unlike WGSL's clamp, this takes a lower bound above the upper one.
fn $name(x: $T, low: $T, high: $T) -> $T {
    return min(max(x, low), high);
}";

pub(super) fn run(module: &mut Module, _: &mut Vec<Problem>) {
    module.each_expr_mut(|module, expr| {
        if let Op::Builtin(builtin) = expr.op
            && !matches!(builtin.wgsl, Wgsl::Barrier { .. })
        {
            let lowered = lower(
                module,
                builtin,
                std::mem::take(&mut expr.args),
                expr.ty.clone(),
            );
            expr.replace(lowered);
        }
    });
}

/// Whether two constants fail `test` in some component, which WGSL reports as an error.
fn constants_fail(module: &Module, low: &Expr, high: &Expr, test: fn(&f64, &f64) -> bool) -> bool {
    let values = fold::default_value(module, low).zip(fold::default_value(module, high));
    let Some((low, high)) = values else {
        return is_constant(module, low) && is_constant(module, high);
    };
    low.iter()
        .zip(&high)
        .any(|(low, high)| !test(&low.as_f64(), &high.as_f64()))
}

/// A constant argument for which GLSL gives infinity or leaves the result open, and WGSL stops.
fn refused_constant(module: &Module, builtin: &Builtin, args: &[Expr]) -> Option<usize> {
    let value = |at: usize| fold::default_value(module, &args[at]).unwrap_or_default();
    let largest = |at: usize| {
        value(at)
            .iter()
            .fold(0.0, |most, number| number.as_f64().abs().max(most))
    };
    let last = args.len().checked_sub(1)?;
    let is_infinite_half = |shift: u32| (largest(0) as u32 >> shift) & 0x7c00 == 0x7c00;
    let refused = match builtin.name {
        "packHalf2x16" => largest(0) > 65504.0,
        "unpackHalf2x16" => is_infinite_half(0) || is_infinite_half(16),
        "ldexp" => largest(1) > 128.0,
        "bitfieldExtract" | "bitfieldInsert" => {
            let negative = [value(last - 1), value(last)]
                .concat()
                .iter()
                .any(|number| number.as_f64() < 0.0);
            negative || largest(last - 1) + largest(last) > 32.0
        }
        // Products of four such numbers still fit.
        "reflect" | "refract" | "faceforward" | "determinant" => {
            (0..=last).any(|at| largest(at) > 1e9)
                && args.iter().all(|arg| is_constant(module, arg))
        }
        _ => false,
    };
    refused.then_some(last)
}

fn is_constant(module: &Module, expr: &Expr) -> bool {
    !expr.any(&|node| {
        matches!(node.op, Op::Call(_))
            || matches!(node.op, Op::Var(id) if module[id].class != Class::Constant)
    })
}

fn lower(module: &mut Module, builtin: &Builtin, mut args: Vec<Expr>, result: Type) -> Expr {
    if let Some(at) = refused_constant(module, builtin, &args) {
        args[at] = at_run_time(module, std::mem::take(&mut args[at]));
    }
    // naga gives a type to the literals in a call only if it evaluates the call or one argument has a type.
    if !builtin.is_constant_in_wgsl()
        && args.first().is_some_and(|first| first.ty.is_scalar())
        && args.iter().all(|arg| is_constant(module, arg))
    {
        let first = std::mem::take(&mut args[0]);
        let ty = first.ty.clone();
        args[0] = first.wrapped(Op::Construct, ty);
    }
    let widened = |args: Vec<Expr>| {
        let width = args
            .iter()
            .filter_map(|arg| arg.ty.width())
            .max()
            .unwrap_or(1);
        args.into_iter()
            .map(|arg| arg.splat(width))
            .collect::<Vec<_>>()
    };
    match builtin.wgsl {
        Wgsl::Same => Expr::native(builtin.name, args, result),
        Wgsl::Named(name) | Wgsl::Derivative(name) => Expr::native(name, args, result),
        Wgsl::Broadcast => match (builtin.name, widened(args)) {
            ("smoothstep", args) if constants_fail(module, &args[0], &args[1], f64::lt) => {
                templated(module, "smoothstep", SMOOTHSTEP, args, result)
            }
            ("clamp", args) if constants_fail(module, &args[1], &args[2], f64::le) => {
                templated(module, "clamp", CLAMP, args, result)
            }
            (name, args) => Expr::native(name, args, result),
        },
        Wgsl::Cast(name) => {
            let ty = args[0].ty.clone();
            Expr::native(name, args, ty).cast(Scalar::Int)
        }
        Wgsl::Unsigned(name, first) => Expr::native(
            name,
            args.into_iter()
                .enumerate()
                .map(|(at, arg)| {
                    if at < first {
                        arg
                    } else {
                        arg.cast(Scalar::Uint)
                    }
                })
                .collect(),
            result,
        ),
        Wgsl::Operator(op) => Expr::new(Op::Binary(op), args, result),
        Wgsl::Not => args.remove(0).inverted(),
        Wgsl::Bitcast => Expr::native(
            format!("bitcast<{}>", type_name(module, &result)),
            args,
            result,
        ),
        Wgsl::Helper(stem, template) => templated(module, stem, template, widened(args), result),
        // naga lacks it: the elected invocation is the one with no active invocation below it.
        Wgsl::Subgroup("subgroupElect") => {
            let below = Expr::native_effect(
                "subgroupExclusiveAdd",
                vec![Expr::filled(1, &Type::UINT)],
                Type::UINT,
            );
            Expr::binary(Binary::Equal, below, Expr::filled(0, &Type::UINT))
        }
        Wgsl::Subgroup(name) => Expr::native_effect(name, args, result),
        Wgsl::ComponentProduct | Wgsl::OuterProduct => {
            let (right, left) = (args.remove(1), args.remove(0));
            let disturbed = may_write(&right);
            let (mut left, mut right) = (
                share(module, left, "left", disturbed),
                share(module, right, "right", false),
            );
            let column = |at: i32| {
                let factor = if matches!(builtin.wgsl, Wgsl::OuterProduct) {
                    left.get()
                } else {
                    left.get().index(Expr::int(at))
                };
                Expr::binary(Binary::Multiply, factor, right.get().index(Expr::int(at)))
            };
            Expr::construct(
                result.clone(),
                (0..result.element().map_or(0, |(_, count)| count as i32))
                    .map(column)
                    .collect(),
            )
        }
        // Atomics, barriers and composed operations have passes of their own, and the checker has refused the rest.
        Wgsl::Identity
        | Wgsl::ComposedSubgroup
        | Wgsl::Barrier { .. }
        | Wgsl::Atomic(_)
        | Wgsl::Refused(_) => args.remove(0),
    }
}
