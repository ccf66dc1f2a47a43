//! WGSL's constructors convert nothing, drop nothing and resize nothing.

use crate::tree::share::{may_write, share};
use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    module.each_expr_mut(|module, expr| {
        let is_built = matches!(expr.op, Op::Construct | Op::Convert) && !expr.args.is_empty();
        let Some(scalar) = expr.ty.scalar().filter(|_| is_built) else {
            return;
        };
        let mut args = std::mem::take(&mut expr.args);
        let lowered = match expr.ty {
            _ if expr.op == Op::Convert => converted(args.remove(0), scalar),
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
                .map(|column| matrix.get().nth(column))
                .collect();
        }
        for mut part in parts {
            let taken = part.ty.width().unwrap_or(1).min(count);
            count -= taken;
            pieces.push(Expr {
                lead: part.lead.take(),
                ..part.leading(taken)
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
                let given = (kept > 0).then(|| source.get().nth(at).leading(kept).cast(scalar));
                let rest = (kept..rows).map(|row| number(row == at));
                match given {
                    Some(whole) if kept == rows => whole,
                    _ => column(given.into_iter().chain(rest).collect()),
                }
            };
            (0..columns).map(resized).collect()
        }
        Type::Scalar(_) if args.len() == 1 => {
            let mut diagonal = share(module, converted(args.remove(0), scalar), "diagonal", false);
            let mut cell = |at: u8, row: u8| match row == at {
                true => diagonal.get(),
                false => number(false),
            };
            let cells = |at| column((0..rows).map(|row| cell(at, row)).collect());
            (0..columns).map(cells).collect()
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
                if width == 1 {
                    cells.push(converted(piece, scalar));
                    continue;
                }
                let mut piece = share(module, piece, "cells", disturbed);
                cells.extend((0..width).map(|at| piece.get().swizzle(&[at]).cast(scalar)));
            }
            cells
        }
    }
}
