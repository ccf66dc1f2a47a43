//! Where control can go from a block.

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
    let zero = (*result != Type::Void).then(|| Expr::construct(result.clone(), Vec::new()));
    StmtKind::Return(zero).into()
}
