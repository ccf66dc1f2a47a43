//! A browser refuses `loop` with no way out, but takes `while true`.

use super::support::flow::breaks;
use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    module.each_stmt_mut(|_, stmt| give_an_exit(stmt));
}

fn give_an_exit(stmt: &mut Stmt) {
    let StmtKind::Loop(repeat) = &mut stmt.kind else {
        return;
    };
    if repeat.condition.is_none() {
        let exits = breaks(&repeat.body) || any_stmt(&repeat.body, &Stmt::is_return);
        repeat.condition = (!exits).then(|| Expr::boolean(true));
    }
}
