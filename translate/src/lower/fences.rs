//! GLSL's memory barriers make nobody wait, and every WGSL barrier does.
//!
//! Where some invocations may miss one, all of them move to each `barrier()`.

use super::support::ordering::{Ordered, is_fence};
use super::support::uniformity;
use crate::Stage;
use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let in_use = Ordered::in_use(module);
    module.each_body(|_, _, body| {
        each_block_mut(body, &mut |block| {
            block.retain(|stmt| in_use.ordered_by(stmt) != Some(Ordered::default()))
        })
    });
    if module.stage == Stage::Compute && uniformity::of_barriers(module).divergent_barrier.is_none()
    {
        return;
    }
    // One fence of each kind.
    let mut moved: Vec<Expr> = Vec::new();
    module.each_body(|_, _, body| {
        each_block_mut(body, &mut |block| {
            for fence in block.extract_if(.., |stmt| {
                is_fence(stmt) && in_use.ordered_by(stmt).is_some()
            }) {
                let is_new = |call: &&Expr| moved.iter().all(|known| known.op != call.op);
                let new = fence.expr().filter(is_new).cloned();
                moved.extend(new);
            }
        })
    });
    let Some(first) = moved.first() else { return };
    let message = "WGSL has no memory barrier that only some invocations reach: writes are ordered at each `barrier()` alone";
    problems.push(Problem::warning(first.origin.span, message));
    module.each_body(|_, _, body| {
        each_block_mut(body, &mut |block| {
            for stmt in std::mem::take(block) {
                let waits = in_use.ordered_by(&stmt).is_some();
                block.push(stmt);
                if waits {
                    block.extend(moved.iter().cloned().map(Stmt::from));
                }
            }
        })
    });
}
