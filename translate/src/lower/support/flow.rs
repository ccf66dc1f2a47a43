//! Where control can go from a block.

use crate::diagnostic::Problem;
use crate::tree::*;

/// Whether its last statement returns on every path.
pub fn always_returns(block: &Block) -> bool {
    block
        .iter()
        .rfind(|stmt| !stmt.is_note())
        .is_some_and(|last| match &last.kind {
            StmtKind::Return(_) => true,
            StmtKind::Switch(_, cases) if cases.iter().any(|case| breaks(&case.body)) => false,
            StmtKind::Block(_) | StmtKind::If(..) | StmtKind::Switch(..) => {
                last.blocks().into_iter().all(always_returns)
            }
            _ => false,
        })
}

/// Whether it holds a `break` of the loop or `switch` around it.
pub fn breaks(block: &Block) -> bool {
    block.iter().any(|stmt| match stmt.kind {
        StmtKind::Break => true,
        StmtKind::Loop(_) | StmtKind::Switch(..) => false,
        _ => stmt.blocks().into_iter().any(breaks),
    })
}

/// A `return` from a function whose result nobody will use.
pub fn return_zero(result: &Type) -> Stmt {
    let zero = (*result != Type::Void).then(|| Expr::zero(result.clone()));
    StmtKind::Return(zero).into()
}

/// Runs `last` wherever the entry point ends.
pub fn before_returns(module: &mut Module, last: Block) -> Result<(), Problem> {
    let Some(main) = module.entry.filter(|_| !last.is_empty()) else {
        return Ok(());
    };

    let mut exits = 1;
    each_stmt(&module[main].body, &mut |stmt| {
        exits += usize::from(stmt.is_return())
    });
    let operands: usize = last.iter().filter_map(Stmt::expr).map(Expr::size).sum();
    module.repeat(exits * operands, module[main].origin.span)?;
    let body = &mut module[main].body;
    each_block_mut(body, &mut |block| {
        if let Some(at) = block.iter().position(Stmt::is_return) {
            block.splice(at..at, last.clone());
        }
    });
    if !always_returns(body) {
        body.extend(last);
    }
    Ok(())
}
