//! The intrinsics that are more than one node of the tree. Each gets its arguments converted, and its result's type.

use super::*;

pub(super) type Compose = fn(&mut Checker, Vec<Expr>, Type, &Tokens) -> Checked<Expr>;

fn parts<const N: usize>(args: Vec<Expr>) -> [Expr; N] {
    Expr::construct(Type::Void, args).take_args()
}

/// A built-in whose result has the type of its first operand.
fn like_first<const N: usize>(builtin: Builtin, args: [Expr; N]) -> Expr {
    let ty = args[0].ty.clone();
    Expr::builtin(builtin, args.into(), ty)
}

pub(super) fn sincos(
    checker: &mut Checker,
    mut args: Vec<Expr>,
    _: Type,
    range: &Tokens,
) -> Checked<Expr> {
    let angle = args.remove(0);
    let is_overwritten = angle.any(&|node| node.root().is_some() && node.root() == args[0].root());
    let mut angle = share(checker.module, angle, "angle", is_overwritten);
    let values = [Builtin::Sin, Builtin::Cos].map(|builtin| like_first(builtin, [angle.get()]));
    checker.deliver(args, values.into(), range)
}

/// Its exponent is a float.
pub(super) fn ldexp(_: &mut Checker, args: Vec<Expr>, _: Type, _: &Tokens) -> Checked<Expr> {
    let [value, exponent] = parts(args);
    Ok(Expr::binary(
        Binary::Multiply,
        value,
        like_first(Builtin::Exp2, [exponent]),
    ))
}

pub(super) fn mad(_: &mut Checker, args: Vec<Expr>, result: Type, _: &Tokens) -> Checked<Expr> {
    if result.scalar().is_some_and(Scalar::is_float) {
        return Ok(Expr::builtin(Builtin::Fma, args, result));
    }
    let [a, b, c] = parts(args);
    Ok(Expr::binary(
        Binary::Add,
        Expr::binary(Binary::Multiply, a, b),
        c,
    ))
}

/// It gives an `int`, whatever it takes.
pub(super) fn sign(
    checker: &mut Checker,
    args: Vec<Expr>,
    result: Type,
    range: &Tokens,
) -> Checked<Expr> {
    let [value] = parts(args);
    let sign = match value.ty.scalar() {
        Some(Scalar::Uint) => checker.combine(Binary::NotEqual, value, Expr::int(0), range)?,
        _ => like_first(Builtin::Sign, [value]),
    };
    checker.convert(
        Expr {
            origin: checker.origin(range),
            ..sign
        },
        &result,
        range,
    )
}

pub(super) fn select(_: &mut Checker, args: Vec<Expr>, result: Type, _: &Tokens) -> Checked<Expr> {
    let [condition, yes, no] = parts(args);
    Ok(Expr::builtin(
        Builtin::Select,
        vec![no, yes, condition],
        result,
    ))
}

/// The ambient, diffuse and specular terms of Blinn's lighting.
pub(super) fn lit(
    checker: &mut Checker,
    args: Vec<Expr>,
    result: Type,
    range: &Tokens,
) -> Checked<Expr> {
    let [to_light, to_half, power] = parts(args);
    let zero = || Expr::filled(0, &power.ty);
    let (mut to_light, mut to_half) = (
        checker.reused(to_light, "n_dot_l", range)?,
        checker.reused(to_half, "n_dot_h", range)?,
    );
    let diffuse = like_first(Builtin::Max, [to_light.get(), zero()]);
    let is_unlit = Expr::binary(
        Binary::Less,
        like_first(Builtin::Min, [to_light.get(), to_half.get()]),
        zero(),
    );
    let specular = checker.choice(
        is_unlit,
        zero(),
        like_first(Builtin::Pow, [to_half.get(), power.clone()]),
        range,
    )?;
    Ok(Expr::construct(
        result,
        vec![Expr::int(1), diffuse, specular, Expr::int(1)],
    ))
}

pub(super) fn dst(
    checker: &mut Checker,
    args: Vec<Expr>,
    result: Type,
    range: &Tokens,
) -> Checked<Expr> {
    let [a, b] = parts(args);
    let (mut a, mut b) = (
        checker.reused(a, "first", range)?,
        checker.reused(b, "second", range)?,
    );
    let product = Expr::binary(
        Binary::Multiply,
        a.get().swizzle(&[1]),
        b.get().swizzle(&[1]),
    );
    Ok(Expr::construct(
        result,
        vec![
            Expr::int(1),
            product,
            a.get().swizzle(&[2]),
            b.get().swizzle(&[3]),
        ],
    ))
}

pub(super) fn color_to_bytes(
    _: &mut Checker,
    args: Vec<Expr>,
    _: Type,
    _: &Tokens,
) -> Checked<Expr> {
    /// As Direct3D's compilers have it.
    const SCALE: f32 = 255.001_95;
    let [color] = parts(args);
    Ok(Expr::binary(
        Binary::Multiply,
        color.swizzle(&[2, 1, 0, 3]),
        Expr::float(SCALE),
    )
    .cast(Scalar::Int))
}

pub(super) fn dot_and_add(
    _: &mut Checker,
    mut args: Vec<Expr>,
    result: Type,
    _: &Tokens,
) -> Checked<Expr> {
    let builtin = match result {
        Type::UINT => Builtin::Dot4U8Packed,
        Type::INT => Builtin::Dot4I8Packed,
        _ => Builtin::Dot,
    };
    let sum = args.remove(2);
    Ok(Expr::binary(
        Binary::Add,
        Expr::builtin(builtin, args, result),
        sum,
    ))
}

/// By component.
pub(super) fn all_equal(
    checker: &mut Checker,
    args: Vec<Expr>,
    result: Type,
    range: &Tokens,
) -> Checked<Expr> {
    let [value] = parts(args);
    let is_same = |part| {
        Expr::builtin(
            Builtin::Subgroup(Subgroup::AllEqual),
            vec![part],
            Type::BOOL,
        )
    };
    let mut each: Vec<Expr> = checker
        .scalars(value, range)?
        .into_iter()
        .map(is_same)
        .collect();
    Ok(if result.is_scalar() {
        each.remove(0)
    } else {
        Expr::construct(result, each)
    })
}

pub(super) fn count_lanes(
    checker: &mut Checker,
    args: Vec<Expr>,
    result: Type,
    range: &Tokens,
) -> Checked<Expr> {
    let ballot = checker.intrinsic("WaveActiveBallot", args, range)?;
    Ok(Expr::builtin(Builtin::BallotCount, vec![ballot], result))
}

pub(super) fn count_lanes_below(
    checker: &mut Checker,
    args: Vec<Expr>,
    result: Type,
    range: &Tokens,
) -> Checked<Expr> {
    let ballot = checker.intrinsic("WaveActiveBallot", args, range)?;
    Ok(Expr::builtin(
        Builtin::Subgroup(Subgroup::CountLanes(Binary::Less)),
        vec![ballot],
        result,
    ))
}
