//! WGSL runs on after `discard`, so a loop that only it ends would never end.

use super::support::flow::return_zero;
use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, _: &mut Vec<Problem>) {
    module.each_body(|module, id, body| {
        leave_after_discard(body, false, &return_zero(&module[id].result))
    });
}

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
