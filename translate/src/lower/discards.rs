//! WGSL runs on after `discard`, as GLSL does only after `demote`. A loop that a discard should end or skip must be left.

use super::support::flow::return_zero;
use super::support::items;
use crate::tree::*;
use rustc_hash::FxHashSet;

pub(super) fn run(module: &mut Module) {
    let discarding = module.functions_reaching(|body| any_stmt(body, &is_discard));
    if discarding.is_empty() {
        return;
    }
    let flag = module.add_var(Variable::invented("discarded", Type::BOOL, Class::Private));
    let is_live = effects::reachable(module)
        .iter()
        .any(|id| discarding.contains(id));
    let mut is_tested = false;
    module.each_body(|module, id, body| {
        let mut walk = DiscardWalk {
            module,
            discarding: &discarding,
            leave: return_zero(&module[id].result),
            flag,
            // The caller may have discarded.
            may_be_set: is_live && Some(id) != module.entry,
            is_tested: &mut is_tested,
        };
        walk.block(body, false);
    });
    if !is_tested {
        return;
    }
    let raise = Stmt::from(Expr::assign(module.var(flag), Expr::boolean(true)));
    module.each_block_mut(|_, block| {
        if let Some(at) = block.iter().position(is_discard) {
            block.insert(at, raise.clone());
        }
    });
    items::declare_above_entry(
        module,
        flag,
        "// WGSL runs on after `discard`. This ends the loops that might then never end.",
    );
}

fn is_discard(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Discard)
}

fn calls_any(stmt: &Stmt, functions: &FxHashSet<FunctionId>) -> bool {
    let is_call = |expr: &Expr| matches!(expr.op, Op::Call(id) if functions.contains(&id));
    any_expr(std::slice::from_ref(stmt), is_call)
}

struct DiscardWalk<'a> {
    module: &'a Module,
    discarding: &'a FxHashSet<FunctionId>,
    leave: Stmt,
    flag: VarId,
    /// Whether an invocation that has discarded can get this far.
    may_be_set: bool,
    is_tested: &'a mut bool,
}

impl DiscardWalk<'_> {
    fn block(&mut self, block: &mut Block, in_loop: bool) {
        for stmt in block.iter_mut() {
            let calls = calls_any(stmt, self.discarding);
            // A counted loop ends anyway, and the neighbours may need its derivatives.
            if let StmtKind::Loop(repeat) = &mut stmt.kind
                && (calls || (self.may_be_set && repeat.counter(self.module).is_none()))
            {
                let leave =
                    StmtKind::when(self.module.var(self.flag), vec![StmtKind::Break.into()]);
                prepend(&mut repeat.body, vec![leave.into()]);
                *self.is_tested = true;
            }
            self.may_be_set |= calls || (is_discard(stmt) && !in_loop);
            let in_loop = in_loop || matches!(stmt.kind, StmtKind::Loop(_));
            stmt.blocks_mut()
                .into_iter()
                .for_each(|inner| self.block(inner, in_loop));
        }
        if in_loop && block.iter().any(is_discard) {
            block.push(self.leave.clone());
        }
    }
}
