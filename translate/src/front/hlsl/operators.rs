//! Operators. All work by component, and the longer operand loses its tail.

use super::conversions::{common_scalar, with_common_precision};
use super::*;

/// The shape in which two operands meet.
pub(super) fn common_shape(left: &Type, right: &Type) -> Option<Type> {
    Some(match (left, right) {
        (Type::Scalar(_), other) | (other, Type::Scalar(_)) if other.scalar().is_some() => {
            other.clone()
        }
        (&Type::Vector(scalar, a), &Type::Vector(_, b)) => Type::Vector(scalar, a.min(b)),
        (&Type::Matrix(scalar, a, b), &Type::Matrix(_, c, d)) => {
            Type::Matrix(scalar, a.min(c), b.min(d))
        }
        _ => return None,
    })
}

fn at_least_int(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool {
        Scalar::Int
    } else {
        scalar
    }
}

/// The operand with these components, cut to the shape. A scalar stays one unless it must `fill`.
fn fitted(operand: Expr, shape: &Type, scalar: Scalar, fill: bool) -> Option<Expr> {
    let ty = if operand.ty.is_scalar() && !fill {
        &Type::FLOAT
    } else {
        shape
    };
    coerce(operand, &ty.with_scalar(scalar))
}

fn typed_binary(module: &Module, mut op: Binary, left: Expr, right: Expr) -> Option<Expr> {
    let shape = common_shape(&left.ty, &right.ty)?;
    let common = common_scalar(module, [&left, &right])?;
    let is_logical = matches!(op, Binary::And | Binary::Or);
    if (op.is_bitwise() || op.is_shift()) && common.is_float() {
        return None;
    }
    if op.is_shift() {
        let [own, count] =
            [&left, &right].map(|side| side.ty.scalar().map_or(Scalar::Int, at_least_int));
        return Some(Expr::binary(
            op,
            fitted(left, &shape, own, true)?,
            fitted(right, &shape, count, false)?,
        ));
    }
    let scalar = match op {
        _ if is_logical => Scalar::Bool,
        Binary::BitAnd | Binary::BitOr | Binary::BitXor | Binary::Equal | Binary::NotEqual => {
            common
        }
        _ => at_least_int(common),
    };
    op = match op {
        Binary::And if shape.is_vector() => Binary::BitAnd,
        Binary::Or if shape.is_vector() => Binary::BitOr,
        Binary::BitXor if scalar == Scalar::Bool => Binary::NotEqual,
        other => other,
    };
    let fill = op.is_comparison() || scalar == Scalar::Bool;
    let (left, right) = (
        fitted(left, &shape, scalar, fill)?,
        fitted(right, &shape, scalar, fill)?,
    );
    Some(match op {
        Binary::Multiply if left.ty.is_matrix() && right.ty.is_matrix() => {
            let ty = left.ty.clone();
            Expr::builtin(Builtin::ComponentProduct, vec![left, right], ty)
        }
        _ => Expr::binary(op, left, right),
    })
}

impl Checker<'_> {
    pub fn combine(
        &mut self,
        op: Binary,
        left: Expr,
        right: Expr,
        range: &Tokens,
    ) -> Checked<Expr> {
        let (a, b) = (left.ty.clone(), right.ty.clone());
        if a.is_matrix() || b.is_matrix() {
            if op.is_comparison() || matches!(op, Binary::And | Binary::Or) {
                return self.lacks(range, "matrices of booleans");
            } else if op == Binary::Remainder {
                return self.by_rows(vec![left, right], range, |checker, mut row| {
                    checker.combine(op, row.remove(0), row.remove(0), range)
                });
            }
        }
        match typed_binary(self.module, op, left, right) {
            Some(expr) => Ok(with_common_precision(self.module, expr)),
            None => self.error(
                range,
                format!(
                    "`{}` does not take `{}` and `{}`",
                    op.symbol(),
                    self.show(&a),
                    self.show(&b)
                ),
            ),
        }
    }

    /// An operation by component on matrices and scalars, which WGSL has only for vectors.
    pub fn by_rows(
        &mut self,
        args: Vec<Expr>,
        range: &Tokens,
        mut operation: impl FnMut(&mut Self, Vec<Expr>) -> Checked<Expr>,
    ) -> Checked<Expr> {
        let shape = args
            .iter()
            .try_fold(Type::FLOAT, |shape, arg| common_shape(&shape, &arg.ty));
        let Some(Type::Matrix(_, count, width)) = shape else {
            return self.error(range, "a matrix and a vector do not mix here");
        };
        let mut args: Vec<_> = args
            .into_iter()
            .map(|arg| self.reused(arg, "operand", range))
            .collect::<Checked<_>>()?;
        let mut rows = Vec::new();
        for index in 0..count {
            let row = |arg: Expr| {
                if arg.ty.is_matrix() {
                    arg.nth(index)
                } else {
                    arg
                }
            };
            rows.push(operation(
                self,
                args.iter_mut().map(|arg| row(arg.get())).collect(),
            )?);
        }
        let ty = Type::Matrix(rows[0].ty.scalar().unwrap_or(Scalar::Bool), count, width);
        self.require_type(&ty, range)?;
        Ok(Expr::construct(ty, rows))
    }

    pub fn prefixed(&mut self, symbol: &str, operand: Expr, range: &Tokens) -> Checked<Expr> {
        // A decimal with no suffix is signed, though one above the largest `int` is read as a `uint`.
        let digits = self.text(range.start + 1);
        if symbol == "-"
            && operand.ty == Type::UINT
            && range.end == range.start + 2
            && !digits.starts_with('0')
            && let Ok(size) = digits.parse::<i64>()
        {
            return match i32::try_from(-size) {
                Ok(value) => Ok(Expr::int(value)),
                Err(_) => self.unsupported(range, "numbers below the least `int`"),
            };
        }
        let (op, scalar) = match (symbol, operand.ty.scalar()) {
            ("++" | "--", _) => return self.step(symbol, true, operand, range),
            ("+", Some(_)) => return Ok(operand),
            ("-", Some(scalar)) => (Unary::Negate, at_least_int(scalar)),
            ("!", Some(_)) if !operand.ty.is_matrix() => (Unary::Not, Scalar::Bool),
            ("~", Some(scalar)) if !scalar.is_float() => (Unary::Complement, at_least_int(scalar)),
            _ => {
                return self.error(
                    range,
                    format!("`{symbol}` does not take `{}`", self.show(&operand.ty)),
                );
            }
        };
        let (ty, precision) = (operand.ty.with_scalar(scalar), operand.precision);
        let operand = self.convert(operand, &ty, range)?;
        Ok(Expr {
            precision,
            ..Expr::new(Op::Unary(op), vec![operand], ty)
        })
    }

    /// `condition ? yes : no`. A vector chooses by component, and evaluates both sides.
    pub fn choice(
        &mut self,
        condition: Expr,
        yes: Expr,
        no: Expr,
        range: &Tokens,
    ) -> Checked<Expr> {
        let (a, b) = (yes.ty.clone(), no.ty.clone());
        let shape = common_shape(&a, &b).and_then(|shape| common_shape(&shape, &condition.ty));
        let ty = match shape.zip(common_scalar(self.module, [&yes, &no])) {
            Some((shape, scalar)) if !condition.ty.is_matrix() => shape.with_scalar(scalar),
            _ if self.is_resource(&a) => {
                return self.lacks(
                    range,
                    "way to choose a texture, a sampler or a buffer at run time",
                );
            }
            _ if a == b && condition.ty.is_scalar() => a,
            _ => {
                return self.error(
                    range,
                    format!(
                        "`?:` cannot choose between `{}` and `{}`",
                        self.show(&a),
                        self.show(&b)
                    ),
                );
            }
        };
        let (yes, no) = (
            self.convert(yes, &ty, range)?,
            self.convert(no, &ty, range)?,
        );
        let choice = if condition.ty.is_vector() {
            let condition = self.convert(condition, &ty.with_scalar(Scalar::Bool), range)?;
            Expr::builtin(Builtin::Select, vec![no, yes, condition], ty)
        } else {
            Expr::new(
                Op::Ternary,
                vec![self.convert(condition, &Type::BOOL, range)?, yes, no],
                ty,
            )
        };
        Ok(with_common_precision(self.module, choice))
    }
}
