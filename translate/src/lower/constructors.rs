//! WGSL's constructors convert nothing, drop nothing and resize nothing.

use super::support::share::{may_write, share};
use crate::diagnostic::Problem;
use crate::tree::*;

const COMPONENTS: [u8; 4] = [0, 1, 2, 3];

pub(super) fn run(module: &mut Module, _: &mut Vec<Problem>) {
    module.each_expr_mut(|module, expr| {
        let Some(scalar) = expr
            .ty
            .scalar()
            .filter(|_| matches!(expr.op, Op::Construct | Op::Convert) && !expr.args.is_empty())
        else {
            return;
        };
        let args = std::mem::take(&mut expr.args);
        let lowered = match expr.ty {
            _ if expr.op == Op::Convert => args
                .into_iter()
                .map(|arg| converted(arg, scalar))
                .next()
                .unwrap_or_default(),
            Type::Matrix(_, columns, rows) => {
                Expr::construct(expr.ty.clone(), matrix(module, args, scalar, columns, rows))
            }
            _ => vector(module, args, &expr.ty, scalar),
        };
        expr.replace(lowered);
    });
}

fn converted(mut value: Expr, scalar: Scalar) -> Expr {
    let is_literal = |expr: &Expr| matches!(expr.op, Op::Literal(..));
    match &value.op {
        Op::Unary(Unary::Negate)
            if scalar.is_float() && is_literal(&value.args[0]) && value.ty == Type::INT =>
        {
            value.ty = Type::Scalar(scalar);
            value.args[0] = value.args[0].take().cast(scalar);
            value
        }
        _ if is_literal(&value) || value.ty.scalar() == Some(scalar) => value.cast(scalar),
        _ => {
            let Expr { args, ty, .. } = &mut value;
            // A size is converted once, not by way of GLSL's signed type.
            let is_size = matches!(&args[..], [Expr { op: Op::Native { name, .. }, .. }] if name == "textureDimensions")
                && *ty == args[0].ty.with_scalar(Scalar::Int);
            if is_size && value.op == Op::Construct {
                let size = value.args.remove(0);
                value.replace(size);
            }
            value.cast(scalar)
        }
    }
}

/// A component of a floating-point constructor can stay an integer literal, as the author wrote it.
fn component(value: Expr, scalar: Scalar) -> Expr {
    let literal = if value.op == Op::Unary(Unary::Negate) {
        &value.args[0]
    } else {
        &value
    };
    if scalar == Scalar::Float && matches!(literal.op, Op::Literal(Number::Int(0..=0xffffff), _)) {
        value
    } else {
        converted(value, scalar)
    }
}

/// The arguments as scalars and vectors with exactly `count` components in all.
fn pieces(module: &mut Module, args: Vec<Expr>, mut count: u8) -> Vec<Expr> {
    let mut pieces = Vec::new();
    for arg in args {
        let mut parts = vec![arg];
        if let Type::Matrix(_, columns, rows) = parts[0].ty {
            let mut matrix = share(module, parts.remove(0), "matrix", false);
            parts = (0..columns.min(count.div_ceil(rows)))
                .map(|column| matrix.get().index(Expr::int(column.into())))
                .collect();
        }
        for mut part in parts {
            let taken = part.ty.width().unwrap_or(1).min(count);
            count -= taken;
            pieces.push(Expr {
                lead: part.lead.take(),
                ..part.swizzle(&COMPONENTS[..usize::from(taken)])
            });
        }
    }
    pieces
}

fn vector(module: &mut Module, args: Vec<Expr>, ty: &Type, scalar: Scalar) -> Expr {
    let given = args[0].ty.clone();
    let mut pieces = pieces(module, args, ty.width().unwrap_or(1));
    match &pieces[..] {
        // The constructor did nothing but drop components.
        [only] if only.ty == *ty && given != *ty && only.lead.is_none() => pieces.remove(0),
        [only] if only.ty.width() == ty.width() => {
            let only = converted(pieces.remove(0), scalar);
            if only.op == Op::Construct || given != *ty {
                only
            } else {
                Expr::construct(ty.clone(), vec![only])
            }
        }
        _ => Expr::construct(
            ty.clone(),
            pieces
                .into_iter()
                .map(|piece| component(piece, scalar))
                .collect(),
        ),
    }
}

fn matrix(
    module: &mut Module,
    mut args: Vec<Expr>,
    scalar: Scalar,
    columns: u8,
    rows: u8,
) -> Vec<Expr> {
    let number = |value: bool| Expr::number(Number::Bool(value), scalar);
    let column = |cells: Vec<Expr>| Expr::construct(Type::Vector(scalar, rows), cells);
    match args[0].ty {
        Type::Matrix(_, from_columns, from_rows)
            if (from_columns, from_rows) == (columns, rows) =>
        {
            args
        }
        Type::Matrix(_, from_columns, from_rows) => {
            let mut source = share(module, args.remove(0), "matrix", false);
            let resized = |at: u8| {
                let kept = if at < from_columns {
                    from_rows.min(rows)
                } else {
                    0
                };
                let given = (kept > 0).then(|| {
                    source
                        .get()
                        .index(Expr::int(at.into()))
                        .swizzle(&COMPONENTS[..usize::from(kept)])
                        .cast(scalar)
                });
                let mut cells: Vec<Expr> = given
                    .into_iter()
                    .chain((kept..rows).map(|row| number(row == at)))
                    .collect();
                if kept == rows {
                    cells.remove(0)
                } else {
                    column(cells)
                }
            };
            (0..columns).map(resized).collect()
        }
        Type::Scalar(_) if args.len() == 1 => {
            let mut diagonal = share(module, converted(args.remove(0), scalar), "diagonal", false);
            (0..columns)
                .map(|at| {
                    column(
                        (0..rows)
                            .map(|row| {
                                if row == at {
                                    diagonal.get()
                                } else {
                                    number(false)
                                }
                            })
                            .collect(),
                    )
                })
                .collect()
        }
        _ => {
            let pieces = pieces(module, args, columns * rows);
            if pieces.iter().all(|piece| piece.ty.is_scalar())
                || pieces.iter().all(|piece| piece.ty.width() == Some(rows))
            {
                return pieces
                    .into_iter()
                    .map(|piece| converted(piece, scalar))
                    .collect();
            }
            let mut cells = Vec::new();
            for piece in pieces {
                let (width, disturbed) = (piece.ty.width().unwrap_or(1), may_write(&piece));
                let mut piece = if width == 1 {
                    cells.push(converted(piece, scalar));
                    continue;
                } else {
                    share(module, piece, "cells", disturbed)
                };
                cells.extend((0..width).map(|at| piece.get().swizzle(&[at]).cast(scalar)));
            }
            cells
        }
    }
}
