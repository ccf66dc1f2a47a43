//! The intrinsic functions: which overload a call means, and what it is in the tree.

mod composed;
mod table;

use super::conversions::{common_scalar, distance, with_common_precision};
use super::*;
use crate::front::check::signature::{self, Signature};
use std::sync::LazyLock;
use table::{Meaning, Row, TABLE};

static BY_NAME: LazyLock<FxHashMap<&str, &Row>> =
    LazyLock::new(|| TABLE.iter().map(|row| (row.0, row)).collect());

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    TABLE.iter().map(|row| row.0)
}

pub(super) fn exists(name: &str) -> bool {
    BY_NAME.contains_key(name)
}

/// The atomic operation of an `Interlocked` function, which raw buffers have as methods too.
pub(super) fn atomic_named(name: &str) -> Option<Atomic> {
    match BY_NAME.get(name)?.2 {
        Meaning::Interlocked(atomic) => Some(atomic),
        _ => None,
    }
}

/// Whether the node is what a call of this intrinsic becomes. Those that are composed of several nodes never are.
pub(super) fn is_call_of(name: &str, expr: &Expr) -> bool {
    let result = |text| {
        signature::all(text, true)
            .iter()
            .any(|signature| signature.result == expr.ty)
    };
    match (BY_NAME.get(name), &expr.op) {
        (Some((_, text, Meaning::Is(Builtin::Bitcast))), Op::Builtin(Builtin::Bitcast)) => {
            result(text)
        }
        (Some((_, _, Meaning::Is(own) | Meaning::Around(own, _))), Op::Builtin(builtin)) => {
            own == builtin
        }
        (Some((_, _, Meaning::Operator(own))), Op::Binary(op)) => own == op,
        (Some((_, _, Meaning::Interlocked(own))), Op::Builtin(Builtin::Atomic(atomic))) => {
            own == atomic
        }
        (Some((_, _, Meaning::Product)), Op::Builtin(Builtin::RowProduct)) => true,
        _ => false,
    }
}

/// The overload that the arguments convert to most cheaply, and that cost.
fn resolve(module: &Module, text: &'static str, args: &[Expr]) -> Option<(u64, Signature)> {
    let types = Vec::from_iter(args.iter().map(|arg| arg.ty.clone()));
    let common = |chosen: &[usize]| common_scalar(module, chosen.iter().map(|&at| &args[at]));
    let costed = |signature: Signature| {
        let each = signature
            .params
            .iter()
            .zip(&types)
            .map(|((param, _), arg)| distance(arg, param));
        Some((each.sum::<Option<u64>>()?, signature))
    };
    signature::unified(text, &types, common)
        .into_iter()
        .filter_map(costed)
        .min_by_key(|found| found.0)
}

pub(super) fn cost(module: &Module, name: &str, args: &[Expr]) -> Option<u64> {
    Some(resolve(module, BY_NAME.get(name)?.1, args)?.0)
}

impl Checker<'_> {
    pub fn intrinsic(&mut self, name: &str, mut args: Vec<Expr>, range: &Tokens) -> Checked<Expr> {
        let Some(&&(_, text, meaning)) = BY_NAME.get(name) else {
            return Err(Reported);
        };
        let has_matrix = args.iter().any(|arg| arg.ty.is_matrix());
        match meaning {
            Meaning::Interlocked(atomic) => return self.interlocked(atomic, args, range),
            Meaning::Product if args.len() == 2 => {
                return self.product(args.remove(0), args.remove(0), range);
            }
            Meaning::Statement => {
                return self.error(range, format!("`{name}` must be a statement of its own"));
            }
            Meaning::Is(Builtin::Any | Builtin::All) if has_matrix && args.len() == 1 => {
                let matrix = args.remove(0);
                let (rows, mut matrix) = (
                    matrix.ty.count() as u8,
                    self.reused(matrix, "matrix", range)?,
                );
                let each =
                    (0..rows).map(|row| self.intrinsic(name, vec![matrix.get().nth(row)], range));
                let each = each.collect::<Checked<_>>()?;
                return self.intrinsic(
                    name,
                    vec![Expr::construct(Type::Vector(Scalar::Bool, rows), each)],
                    range,
                );
            }
            _ if has_matrix && text.contains("G(G") => {
                return self.by_rows(args, range, |checker, row| {
                    checker.intrinsic(name, row, range)
                });
            }
            _ => {}
        }
        let takes_matrix =
            |found: &(u64, Signature)| !has_matrix || found.1.params[0].0.is_matrix();
        let Some((_, Signature { result, params })) =
            resolve(self.module, text, &args).filter(takes_matrix)
        else {
            let types = Vec::from_iter(args.iter().map(|arg| arg.ty.clone()));
            return self.no_overload(name, signature::all(text, false), &types, range);
        };
        let pass = |(arg, (ty, direction)): (Expr, (Type, Direction))| match direction {
            Direction::In => self.convert(arg, &ty, range),
            _ if arg.ty.width() == ty.width() => self.writable(&arg, range).map(|()| arg),
            _ => self.error(
                range,
                format!(
                    "`{name}` cannot give `{}` to `{}`",
                    self.show(&ty),
                    self.show(&arg.ty)
                ),
            ),
        };
        let mut args = args
            .into_iter()
            .zip(params)
            .map(pass)
            .collect::<Checked<Vec<_>>>()?;
        if let Meaning::Is(builtin) | Meaning::Around(builtin, _) = meaning {
            self.permit(builtin, name, range)?;
        }
        let call = match meaning {
            Meaning::Is(Builtin::Bitcast | Builtin::Any | Builtin::All) if args[0].ty == result => {
                args.remove(0)
            }
            Meaning::Is(builtin) => Expr::builtin(builtin, args, result),
            Meaning::Operator(op) => self.combine(op, args.remove(0), args.remove(0), range)?,
            Meaning::Around(_, compose) | Meaning::Composed(compose) => {
                compose(self, args, result, range)?
            }
            Meaning::Input(builtin) => {
                self.require(Feature::Subgroups, range, "subgroup operations")?;
                self.builtin_input(builtin, Type::UINT, range)
            }
            _ => return Err(Reported),
        };
        Ok(with_common_precision(self.module, call))
    }

    /// `mul`, which takes a vector as a row on the left and as a column on the right. The longer side loses its tail.
    fn product(&mut self, left: Expr, right: Expr, range: &Tokens) -> Checked<Expr> {
        let scalar = common_scalar(self.module, [&left, &right]).unwrap_or(Scalar::Float);
        let (matrix, vector) = (
            |rows, columns| Type::Matrix(scalar, rows, columns),
            |width| Type::Vector(scalar, width),
        );
        let (first, second, result) = match (&left.ty, &right.ty) {
            (&Type::Matrix(_, rows, a), &Type::Matrix(_, b, columns)) => (
                matrix(rows, a.min(b)),
                matrix(a.min(b), columns),
                matrix(rows, columns),
            ),
            (&Type::Matrix(_, rows, a), &Type::Vector(_, b)) => {
                (matrix(rows, a.min(b)), vector(a.min(b)), vector(rows))
            }
            (&Type::Vector(_, a), &Type::Matrix(_, b, columns)) => {
                (vector(a.min(b)), matrix(a.min(b), columns), vector(columns))
            }
            (Type::Vector(..), Type::Vector(..)) => {
                return self.intrinsic("dot", vec![left, right], range);
            }
            _ => return self.combine(Binary::Multiply, left, right, range),
        };
        let args = vec![
            self.convert(left, &first, range)?,
            self.convert(right, &second, range)?,
        ];
        Ok(with_common_precision(
            self.module,
            Expr::builtin(Builtin::RowProduct, args, result),
        ))
    }
}
