//! Implicit conversions, their costs among overloads, and casts.

use super::*;

// What each kind of conversion costs, in DXC's order. Each outweighs any number of the cheaper ones.
const OTHER_PRECISION: u64 = 1;
const SPLAT: u64 = 1 << 10;
const WIDENING: u64 = 1 << 20;
const SAME_FAMILY: u64 = 1 << 30;
const OTHER_FAMILY: u64 = 1 << 40;
const TRUNCATION: u64 = 1 << 50;

/// What it costs to pass `arg` for a parameter. `None` if HLSL does not convert it unasked.
pub(super) fn cost(arg: &Expr, ty: &Type, precision: Precision) -> Option<u64> {
    let mut cost = distance(&arg.ty, ty)?;
    // An integer with no suffix has no type of its own, so its conversion counts for far less than a variable's.
    if matches!(arg.op, Op::Literal(Number::Int(_), _)) && ty.scalar() != Some(Scalar::Int) {
        cost = cost % WIDENING + cost / (SAME_FAMILY / 4);
    }
    Some(
        cost + if arg.precision == precision {
            0
        } else {
            OTHER_PRECISION
        },
    )
}

pub(super) fn distance(from: &Type, to: &Type) -> Option<u64> {
    let (Some(old), Some(new)) = (from.scalar(), to.scalar()) else {
        return (without_ranges(from) == without_ranges(to)).then_some(0);
    };
    let shape = match (from, to) {
        _ if from.with_scalar(new) == *to => 0,
        (Type::Scalar(_), _) => SPLAT,
        (_, Type::Scalar(_)) => TRUNCATION,
        (Type::Vector(_, wide), Type::Vector(_, narrow)) if wide > narrow => TRUNCATION,
        (Type::Matrix(_, rows, columns), Type::Matrix(_, fewer, narrower))
            if rows >= fewer && columns >= narrower =>
        {
            TRUNCATION
        }
        (Type::Vector(_, 4), Type::Matrix(_, 2, 2))
        | (Type::Matrix(_, 2, 2), Type::Vector(_, 4)) => TRUNCATION,
        _ => return None,
    };
    Some(
        shape
            + match (old, new) {
                _ if old == new => 0,
                (Scalar::Half, Scalar::Float) | (Scalar::Bool, Scalar::Int) => WIDENING,
                _ if old.is_float() == new.is_float() && new != Scalar::Bool => SAME_FAMILY,
                // A number would rather stay one, and keep its sign.
                (_, Scalar::Bool) => OTHER_FAMILY + SAME_FAMILY,
                (_, Scalar::Uint | Scalar::Half) => OTHER_FAMILY + WIDENING,
                _ => OTHER_FAMILY,
            },
    )
}

/// `unorm` and `snorm` do not tell textures apart.
fn without_ranges(ty: &Type) -> Type {
    match *ty {
        Type::Texture(mut texture) => {
            texture
                .element
                .iter_mut()
                .for_each(|element| element.normalised = None);
            Type::Texture(texture)
        }
        _ => ty.clone(),
    }
}

/// The expression as a value of `ty`, when HLSL converts it unasked.
pub(super) fn coerce(mut expr: Expr, ty: &Type) -> Option<Expr> {
    if distance(&expr.ty, ty)? == 0 {
        return Some(expr);
    }
    // `0xFF` keeps its digits.
    if let (Op::Literal(number @ Number::Int(0..), Spelling(Some(text))), Some(Scalar::Uint)) =
        (&mut expr.op, ty.scalar())
    {
        (*number, *text, expr.ty) = (
            number.to(Scalar::Uint),
            format!("{text}u").into(),
            Type::UINT,
        );
        return coerce(expr, ty);
    }
    let origin = expr.origin;
    let converted = match (&expr.ty, ty) {
        (Type::Scalar(_), &Type::Matrix(scalar, rows, columns)) => {
            let cell = coerce(expr, &Type::Scalar(scalar))?;
            match cell.size() {
                ..=2 if !crate::tree::share::may_write(&cell) => {
                    Expr::construct(ty.clone(), vec![cell.again(); usize::from(rows * columns)])
                }
                _ => Expr::binary(Binary::Add, Expr::zero(ty.clone()), cell),
            }
        }
        (Type::Matrix(..), Type::Scalar(_)) => coerce(expr.index(Expr::int(0)), ty)?,
        _ => Expr {
            precision: expr.precision,
            ..expr.wrapped(Op::Convert, ty.clone())
        },
    };
    Some(Expr {
        origin,
        ..converted
    })
}

/// The component type in which the operands meet. A literal with no suffix does not widen a 16-bit float.
pub(super) fn common_scalar<'e>(
    module: &Module,
    operands: impl IntoIterator<Item = &'e Expr>,
) -> Option<Scalar> {
    let rank = |operand: &&Expr| match operand.ty.scalar() {
        None | Some(Scalar::Bool) => 0,
        Some(Scalar::Int) => 1,
        Some(Scalar::Uint) => 2,
        Some(Scalar::Float)
            if module.features.contains(&Feature::F16) && literal::is_untyped(module, operand) =>
        {
            3
        }
        Some(Scalar::Half) => 4,
        Some(Scalar::Float) => 5,
    };
    operands.into_iter().max_by_key(rank)?.ty.scalar()
}

/// The node, with the highest precision among the operands that decide its type.
pub(super) fn with_common_precision(module: &Module, expr: Expr) -> Expr {
    if expr.args.iter().all(|arg| arg.precision == Precision::Full) {
        return expr;
    }
    let decides = |arg: &&Expr| {
        let given = if arg.op == Op::Convert {
            &arg.args[0]
        } else {
            arg
        };
        given.ty.scalar() == expr.ty.scalar() && !literal::is_untyped(module, given)
    };
    let precision = expr
        .args
        .iter()
        .filter(decides)
        .map(|arg| arg.precision)
        .max();
    Expr {
        precision: precision.unwrap_or_default(),
        ..expr
    }
}

impl Checker<'_> {
    pub fn convert(&mut self, expr: Expr, ty: &Type, range: &Tokens) -> Checked<Expr> {
        let found = expr.ty.clone();
        match coerce(expr, ty) {
            Some(converted) => Ok(converted),
            None => self.error(
                range,
                format!(
                    "expected `{}`, found `{}`",
                    self.show(ty),
                    self.show(&found)
                ),
            ),
        }
    }

    /// `(type)value`
    pub fn cast(
        &mut self,
        mut value: Expr,
        Declared { ty, precision, .. }: &Declared,
        range: &Tokens,
    ) -> Checked<Expr> {
        let is_numeric = ty.scalar().is_some() && distance(&value.ty, ty).is_some();
        let cast = if value.ty == *ty || *ty == Type::Void {
            value
        } else if self.is_resource(ty)
            || self.is_resource(&value.ty)
            || value.ty == Type::Void
            || matches!(ty.element(), Some((_, 0)))
        {
            return self.convert(value, ty, range);
        } else if ty.width().is_none()
            && value.ty.is_scalar()
            && fold::is_zero(self.module, &value)
            && !ty.is_matrix()
        {
            Expr::zero(ty.clone())
        } else if is_numeric
            && (ty.scalar() == Some(Scalar::Bool) || (ty.is_matrix() && value.ty.is_scalar()))
        {
            self.convert(value, ty, range)?
        } else if is_numeric {
            value.parens = false;
            Expr::construct(ty.clone(), vec![value])
        } else {
            self.reshaped(value, ty, range)?
        };
        Ok(Expr {
            precision: *precision,
            ..cast
        })
    }
}
