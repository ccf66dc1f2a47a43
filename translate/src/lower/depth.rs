//! Keeps the WGSL within the depths and sizes that a browser accepts.

use crate::diagnostic::Problem;
use crate::limits;
use crate::tree::*;

/// The most branches in one `else if` chain, and operators in one row, before it is cut.
const LONGEST_CHAIN: usize = 60;
const LONGEST_ROW: usize = 250;

/// Puts the start of a very long row of operators in a temporary.
pub(super) fn cut_rows(module: &mut Module, _: &mut Vec<Problem>) {
    /// Gives the length of the row that ends in `expr`.
    fn cut(module: &mut Module, expr: &mut Expr) -> usize {
        let mut rows = expr.args.iter_mut().map(|arg| cut(module, arg));
        let length = rows.next().unwrap_or(0) + 1;
        rows.for_each(drop);
        if !matches!(expr.op, Op::Binary(_)) {
            return 0;
        }
        if length < LONGEST_ROW {
            return length;
        }
        let (value, partial) = (expr.take(), module.temporary("partial", expr.ty.clone()));
        expr.replace(Expr::bind(partial, value, module.var(partial)));
        0
    }
    module.each_body(|module, _, body| {
        each_stmt_mut(body, &mut |stmt| match &mut stmt.kind {
            StmtKind::Declare(id, _) if module[*id].class == Class::Constant => {}
            _ => stmt
                .expr_mut()
                .into_iter()
                .for_each(|root| _ = cut(module, root)),
        })
    });
}

/// Cuts a long `else if` chain into several, with a flag that says whether a branch has been taken.
pub(super) fn cut_chains(module: &mut Module, _: &mut Vec<Problem>) {
    fn cut(module: &mut Module, block: &mut Block) {
        let mut at = 0;
        while at < block.len() {
            if tail(&mut block[at]).is_some() {
                let pieces = pieces(module, block[at].clone());
                block.splice(at..=at, pieces);
            }
            block[at]
                .blocks_mut()
                .into_iter()
                .for_each(|inner| cut(module, inner));
            at += 1;
        }
    }
    module.each_body(|module, _, body| cut(module, body));
}

/// The `else` block at which a chain is too long.
fn tail(mut stmt: &mut Stmt) -> Option<&mut Block> {
    for link in 1.. {
        let StmtKind::If(_, _, otherwise) = &mut stmt.kind else {
            break;
        };
        if !matches!(
            &otherwise[..],
            [Stmt {
                kind: StmtKind::If(..),
                ..
            }]
        ) {
            break;
        }
        if link == LONGEST_CHAIN {
            return Some(otherwise);
        }
        stmt = &mut otherwise[0];
    }
    None
}

fn pieces(module: &mut Module, chain: Stmt) -> Block {
    let unmatched = module.temporary("unmatched", Type::BOOL);
    let set = |value: i32| {
        Stmt::from(Expr::assign(
            module.var(unmatched),
            Expr::filled(value, &Type::BOOL),
        ))
    };
    let mut out = vec![StmtKind::Declare(unmatched, None).into()];
    let mut next = Some(chain);
    while let Some(mut piece) = next {
        next = tail(&mut piece).and_then(|rest| std::mem::replace(rest, vec![set(1)]).pop());
        out.push(match out.len() {
            1 => piece,
            _ => StmtKind::If(module.var(unmatched), vec![set(0), piece], Block::new()).into(),
        });
    }
    out
}

/// Refuses what is still too deep or too large.
pub(super) fn check(module: &mut Module, problems: &mut Vec<Problem>) {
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
