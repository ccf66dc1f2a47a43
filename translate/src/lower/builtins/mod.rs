//! Says each built-in function in WGSL: under its own name, as an operator, or through a helper.

mod templates;

use super::support::helpers::{at_run_time, helper, is_evaluated_by_naga, templated};
use crate::tree::share::share_both;
use crate::tree::*;
use crate::wgsl::type_name;
use Builtin::*;
use templates::*;

pub(super) fn run(module: &mut Module) {
    module.each_expr_mut(|module, expr| match expr.op {
        Op::Builtin(Barrier { .. }) => {}
        Op::Builtin(builtin) => {
            prepare_constants(module, builtin, expr);
            let args = std::mem::take(&mut expr.args);
            let lowered = lower(module, builtin, args, expr.ty.clone());
            expr.replace(lowered);
        }
        _ => {}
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
fn refused_constant(module: &Module, builtin: Builtin, args: &[Expr]) -> Option<usize> {
    let value = |at: usize| fold::default_value(module, &args[at]).unwrap_or_default();
    let largest = |at: usize| {
        value(at)
            .iter()
            .fold(0.0, |most, number| number.as_f64().abs().max(most))
    };
    let last = args.len().checked_sub(1)?;
    let is_infinite_half = |shift: u32| (largest(0) as u32 >> shift) & 0x7c00 == 0x7c00;
    let refused = match builtin {
        Pack2x16float => largest(0) > 65504.0,
        Unpack2x16float => is_infinite_half(0) || is_infinite_half(16),
        Ldexp => largest(1) > 128.0,
        ExtractBits | InsertBits => {
            let negative = [value(last - 1), value(last)]
                .concat()
                .iter()
                .any(|number| number.as_f64() < 0.0);
            negative || largest(last - 1) + largest(last) > 32.0
        }
        // Products of four such numbers still fit.
        Reflect | Refract | FaceForward | Determinant => {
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

fn prepare_constants(module: &mut Module, builtin: Builtin, call: &mut Expr) {
    let (is_evaluated, args) = (is_evaluated_by_naga(call), &mut call.args);
    if let Some(at) = refused_constant(module, builtin, args) {
        args[at] = at_run_time(module, std::mem::take(&mut args[at]));
    }
    // naga gives a type to the literals in a call only if it evaluates the call or one argument has a type.
    if !is_evaluated
        && args.first().is_some_and(|first| first.ty.is_scalar())
        && args.iter().all(|arg| is_constant(module, arg))
    {
        let ty = args[0].ty.clone();
        args[0] = std::mem::take(&mut args[0]).wrapped(Op::Construct, ty);
    }
}

/// The name of a variant that is named as in WGSL.
fn wgsl_name(variant: impl std::fmt::Debug) -> String {
    let mut name = format!("{variant:?}");
    name[..1].make_ascii_lowercase();
    name
}

/// The stem of the name and the template of a helper, if WGSL lacks the built-in for these operands.
fn helper_for(
    module: &Module,
    builtin: Builtin,
    args: &[Expr],
) -> Option<(&'static str, &'static str)> {
    Some(match (builtin, &args.first()?.ty) {
        (Smoothstep, _) if constants_fail(module, &args[0], &args[1], f64::lt) => {
            ("smoothstep", SMOOTHSTEP)
        }
        (Clamp, _) if constants_fail(module, &args[1], &args[2], f64::le) => ("clamp", CLAMP),
        (Mod, _) => ("mod", MOD),
        (Modf, _) => ("modf", MODF),
        (IsNan, _) => ("is_nan", IS_NAN),
        (IsFinite, _) => ("is_finite", IS_FINITE),
        (Log10, _) => ("log10", LOG10),
        (IsInf, _) => ("is_inf", IS_INF),
        (Frexp, ty) if ty.scalar() == Some(Scalar::Half) => ("frexp", FREXP_HALF),
        (Frexp, _) => ("frexp", FREXP),
        (PackHalves, _) => ("pack", PACK_HALF_BITS),
        (UnpackHalves, _) => ("unpack_halves", UNPACK_HALF_BITS),
        (FaceForward, Type::Scalar(_)) => ("face_forward", FACE_FORWARD),
        (Reflect, Type::Scalar(_)) => ("reflect", REFLECT),
        (Refract, Type::Scalar(_)) => ("refract", REFRACT),
        (Inverse, Type::Matrix(_, 2, _)) => ("inverse", INVERSE_2),
        (Inverse, Type::Matrix(_, 3, _)) => ("inverse", INVERSE_3),
        (Inverse, _) => ("inverse", INVERSE_4),
        (AddCarry, _) => ("add_carry", ADD_CARRY),
        (SubtractBorrow, _) => ("subtract_borrow", SUBTRACT_BORROW),
        (MultiplyExtended, _) => ("multiply_extended", MULTIPLY_EXTENDED),
        (BallotCount, _) => ("ballot_count", BALLOT_COUNT),
        (BallotBit, _) => ("ballot_bit", BALLOT_BIT),
        (BallotFirst, _) => ("ballot_first", BALLOT_FIRST),
        (BallotLast, _) => ("ballot_last", BALLOT_LAST),
        _ => return None,
    })
}

fn lower(module: &mut Module, builtin: Builtin, mut args: Vec<Expr>, result: Type) -> Expr {
    if matches!(
        builtin,
        Min | Max | Clamp | Step | Smoothstep | Mod | BallotBit
    ) {
        let width = args
            .iter()
            .filter_map(|arg| arg.ty.width())
            .max()
            .unwrap_or(1);
        args = args.into_iter().map(|arg| arg.splat(width)).collect();
    }
    if let Some((stem, template)) = helper_for(module, builtin, &args) {
        return templated(module, stem, template, args, result);
    }
    let name = match builtin {
        Compare(op) => return Expr::new(Op::Binary(op), args, result),
        Dot if args[0].ty.is_scalar() => {
            return Expr::new(Op::Binary(Binary::Multiply), args, result);
        }
        Reciprocal => {
            let one = Expr::number(Number::Int(1), result.scalar().unwrap_or(Scalar::Float));
            return Expr::binary(Binary::Divide, one, args.remove(0));
        }
        ToHalfBits | FromHalfBits => return half_bits(module, builtin, args, result),
        Not => return args.remove(0).inverted(),
        NonUniform => return args.remove(0),
        ComponentProduct | OuterProduct => return by_column(module, builtin, args, result),
        Subgroup(operation) => return subgroup(operation, args, result),
        CountOneBits | FirstTrailingBit | FirstLeadingBit => {
            let (ty, scalar) = (args[0].ty.clone(), result.scalar().unwrap_or(Scalar::Int));
            return Expr::native(wgsl_name(builtin), args, ty).cast(scalar);
        }
        ExtractBits | InsertBits => {
            let range = args.split_off(args.len() - 2);
            args.extend(range.into_iter().map(|arg| arg.cast(Scalar::Uint)));
            wgsl_name(builtin)
        }
        Bitcast => format!("bitcast<{}>", type_name(module, &result)),
        Normalize if result.is_scalar() => wgsl_name(Sign),
        RoundEven => wgsl_name(Round),
        Derivative(derivative) => wgsl_name(derivative),
        _ => wgsl_name(builtin),
    };
    Expr::native(name, args, result)
}

/// WGSL packs two 16-bit floats at once, so a vector goes through the scalar's helper.
fn half_bits(module: &mut Module, builtin: Builtin, args: Vec<Expr>, result: Type) -> Expr {
    let (stem, text) = match builtin {
        ToHalfBits => ("f32tof16", TO_HALF_BITS),
        _ => ("f16tof32", FROM_HALF_BITS),
    };
    let name = helper(module, stem, || text.into());
    let Type::Vector(_, width) = result else {
        return Expr::native(name, args, result);
    };
    let parts = Vec::from_iter(
        ["x", "y", "z", "w"][..width.into()]
            .iter()
            .map(|part| format!("{name}(v.{part})")),
    );
    let (to, parts) = (type_name(module, &result), parts.join(", "));
    let template = format!("fn $name(v: $T) -> {to} {{\n    return {to}({parts});\n}}");
    templated(module, stem, &template, args, result)
}

/// One of the operations that `subgroups` has left.
fn subgroup(operation: crate::tree::Subgroup, args: Vec<Expr>, result: Type) -> Expr {
    use crate::tree::Subgroup::*;
    let name = match operation {
        Reduce(combiner) => format!("subgroup{combiner:?}"),
        Inclusive(combiner) => format!("subgroupInclusive{combiner:?}"),
        Exclusive(combiner) => format!("subgroupExclusive{combiner:?}"),
        QuadBroadcast | QuadSwapX | QuadSwapY | QuadSwapDiagonal => wgsl_name(operation),
        // WGSL's broadcast wants a constant lane.
        Broadcast => "subgroupShuffle".into(),
        // naga lacks it: the elected invocation is the one with no active invocation below it.
        Elect => {
            let one = Expr::filled(1, &Type::UINT);
            let below = subgroup(Exclusive(Combiner::Add), vec![one], Type::UINT);
            return Expr::binary(Binary::Equal, below, Expr::filled(0, &Type::UINT));
        }
        _ => format!("subgroup{operation:?}"),
    };
    Expr::native_effect(name, args, result)
}

fn by_column(module: &mut Module, product: Builtin, mut args: Vec<Expr>, result: Type) -> Expr {
    let (right, left) = (args.remove(1), args.remove(0));
    let [mut left, mut right] = share_both(module, left, right);
    let column = |at: u32| {
        let factor = match product {
            OuterProduct => left.get(),
            _ => module.part(left.get(), at),
        };
        factor * module.part(right.get(), at)
    };
    let columns = (0..result.count()).map(column).collect();
    Expr::construct(result, columns)
}
