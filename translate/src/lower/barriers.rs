//! Turns each run of GLSL's barriers, such as `memoryBarrierShared(); barrier();`, into one of each WGSL barrier.

use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    let in_use = Ordered::in_use(module);
    module.each_block_mut(|_, block| spell(block, in_use));
}

fn spell(block: &mut Block, in_use: Ordered) {
    let needed = |stmt: &Stmt| in_use.ordered_by(stmt);
    let mut statements = std::mem::take(block).into_iter().peekable();
    while let Some(stmt) = statements.next() {
        let Some(mut ordered) = needed(&stmt) else {
            block.push(stmt);
            continue;
        };
        while let Some(more) = statements.peek().and_then(needed) {
            ordered = ordered.with(more);
            statements.next();
        }
        for (wanted, name) in [
            (ordered.storage, "storageBarrier"),
            (ordered.texture, "textureBarrier"),
            (ordered.workgroup, "workgroupBarrier"),
        ] {
            let kind = StmtKind::Expr(Expr::native_effect(name, Vec::new(), Type::Void));
            block.extend(wanted.then_some(kind.at(stmt.origin)));
        }
    }
}
