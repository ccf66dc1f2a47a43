//! A browser refuses `loop` with no way out, but takes `while true`.

use super::support::flow::breaks;
use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, _: &mut Vec<Problem>) {
    module.each_body(|_, _, body| each_stmt_mut(body, &mut give_an_exit));
}

fn give_an_exit(stmt: &mut Stmt) {
    let StmtKind::Loop(repeat) = &mut stmt.kind else {
        return;
    };
    if repeat.condition.is_none() {
        let exits = breaks(&repeat.body) || any_stmt(&repeat.body, &Stmt::is_return);
        repeat.condition = (!exits).then(|| Expr::filled(1, &Type::BOOL));
    }
}
