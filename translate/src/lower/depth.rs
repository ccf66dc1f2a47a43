//! Refuses WGSL that is deeper or larger than a browser accepts.

use crate::diagnostic::Problem;
use crate::limits;
use crate::tree::*;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    for id in module.global_ids() {
        problems.extend(
            module[id]
                .init
                .iter()
                .find_map(|init| expression(init, 0, 0).err()),
        );
    }
    for id in module.function_ids() {
        problems.extend(statements(&module[id].body, 1, 1).err());
    }
    let is_long = |ty: &Type| matches!(ty, Type::Array(_, length) if length.count as usize > limits::WGSL_ARRAY);
    let mut long = (module.vars.iter())
        .filter(|variable| !matches!(variable.class, Class::Block(Space::Storage { .. }, _)))
        .filter(|variable| variable.ty.contains(module, &is_long));
    let what = "the array size outside a storage buffer";
    problems.extend(
        long.next()
            .map(|variable| limits::exceeded(variable.origin.span, what, limits::WGSL_ARRAY)),
    );
}

/// `depth` counts as Tint does: each statement, block and `else if`. `braces` counts blocks alone.
fn statements(block: &Block, depth: usize, braces: usize) -> Result<(), Problem> {
    for stmt in block.iter().filter(|stmt| !stmt.is_note()) {
        stmt.expr()
            .into_iter()
            .try_for_each(|root| expression(root, 0, braces))?;
        for (index, inner) in stmt.blocks().into_iter().enumerate() {
            let (depth, braces) = match (&stmt.kind, &inner[..]) {
                (
                    StmtKind::If(..),
                    [
                        Stmt {
                            kind: StmtKind::If(..),
                            ..
                        },
                    ],
                ) if index == 1 => (depth + 1, braces),
                (StmtKind::Block(_), _) => (depth + 1, braces + 1),
                (StmtKind::Switch(..), _) => (depth + 3, braces + 2),
                _ => (depth + 2, braces + 1),
            };
            if depth > limits::WGSL_NESTING {
                let what = "the nesting depth of the WGSL, in statements and blocks,";
                return Err(limits::exceeded(
                    stmt.origin.span,
                    what,
                    limits::WGSL_NESTING,
                ));
            }
            statements(inner, depth, braces)?;
        }
    }
    Ok(())
}

fn expression(expr: &Expr, operators: usize, brackets: usize) -> Result<(), Problem> {
    let listed = if expr.op == Op::Construct {
        expr.args.len()
    } else {
        0
    };
    for (what, count, limit) in [
        (
            "the length of an operator chain in the WGSL",
            operators,
            limits::WGSL_OPERATORS,
        ),
        (
            "the nesting depth of the WGSL, in brackets,",
            brackets,
            limits::WGSL_NESTING,
        ),
        (
            "the array size in a constructor",
            listed,
            limits::WGSL_CONSTRUCTOR,
        ),
    ] {
        if count > limit {
            return Err(limits::exceeded(expr.origin.span, what, limit));
        }
    }
    let is_arithmetic = |op| {
        matches!(
            op,
            Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Divide
        )
    };
    expr.args.iter().enumerate().try_for_each(|(index, arg)| {
        let opened = match (&expr.op, &arg.op) {
            (Op::Unary(_), _) => 2,
            (&Op::Binary(outer), &Op::Binary(inner)) if index == 0 && !arg.parens => {
                usize::from(outer != inner && !(is_arithmetic(outer) && is_arithmetic(inner)))
            }
            (_, Op::Binary(_)) => 1,
            (Op::Binary(_), _) => 0,
            _ => usize::from(index > 0 || !expr.is_access()),
        };
        expression(arg, operators + 1, brackets + opened)
    })
}
