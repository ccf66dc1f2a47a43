//! Adds the returns that WGSL needs: at the end of a function, and after a `discard` in a loop.

use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, _: &mut Vec<Problem>) {
    module.each_body(|module, id, body| {
        let result = &module[id].result;
        let leave: Stmt = StmtKind::Return(
            (*result != Type::Void).then(|| Expr::construct(result.clone(), Vec::new())),
        )
        .into();
        leave_after_discard(body, false, &leave);
        each_stmt_mut(body, &mut give_an_exit);
        if *result != Type::Void && !always_returns(body) {
            body.push(leave);
        }
    });
}

/// WGSL runs on after `discard`, so a loop that only it ends would never end.
fn leave_after_discard(block: &mut Block, in_loop: bool, leave: &Stmt) {
    for stmt in block.iter_mut() {
        let in_loop = in_loop || matches!(stmt.kind, StmtKind::Loop(_));
        stmt.blocks_mut()
            .into_iter()
            .for_each(|inner| leave_after_discard(inner, in_loop, leave));
    }
    if in_loop
        && block
            .iter()
            .any(|stmt| matches!(stmt.kind, StmtKind::Discard))
    {
        block.push(leave.clone());
    }
}

/// A browser refuses `loop` with no way out, but takes `while true`.
fn give_an_exit(stmt: &mut Stmt) {
    let StmtKind::Loop(repeat) = &mut stmt.kind else {
        return;
    };
    if repeat.condition.is_none() {
        let mut exits = breaks(&repeat.body);
        each_stmt(&repeat.body, &mut |inner| {
            exits |= matches!(inner.kind, StmtKind::Return(_))
        });
        repeat.condition = (!exits).then(|| Expr::filled(1, &Type::BOOL));
    }
}

/// Whether its last statement returns on every path.
pub(super) fn always_returns(block: &Block) -> bool {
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

fn breaks(block: &Block) -> bool {
    block.iter().any(|stmt| match stmt.kind {
        StmtKind::Break => true,
        StmtKind::Loop(_) | StmtKind::Switch(..) => false,
        _ => stmt.blocks().into_iter().any(breaks),
    })
}
