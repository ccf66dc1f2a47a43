//! Refuses WGSL that is deeper or larger than a browser accepts.

use crate::diagnostic::Problem;
use crate::limits;
use crate::tree::*;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    for id in module.global_ids() {
        let init = module[id].init.as_ref();
        problems.extend(init.and_then(|init| expression(init, 0, 0).err()));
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
            let (depth, braces) = match stmt.kind {
                StmtKind::If(..) if index == 1 && is_else_if(inner) => (depth + 1, braces),
                StmtKind::Block(_) => (depth + 1, braces + 1),
                StmtKind::Switch(..) => (depth + 3, braces + 2),
                _ => (depth + 2, braces + 1),
            };
            let what = "the nesting depth of the WGSL, in statements and blocks,";
            limits::check(stmt.origin.span, what, depth, limits::WGSL_NESTING)?;
            statements(inner, depth, braces)?;
        }
    }
    Ok(())
}

fn expression(expr: &Expr, operators: usize, brackets: usize) -> Result<(), Problem> {
    let check = |what, count, limit| limits::check(expr.origin.span, what, count, limit);
    let what = "the length of an operator chain in the WGSL";
    check(what, operators, limits::WGSL_OPERATORS)?;
    let what = "the nesting depth of the WGSL, in brackets,";
    check(what, brackets, limits::WGSL_NESTING)?;
    if expr.op == Op::Construct {
        let what = "the array size in a constructor";
        check(what, expr.args.len(), limits::WGSL_CONSTRUCTOR)?;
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
