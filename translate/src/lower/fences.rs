//! A fence (a memory barrier) makes nobody wait, but every WGSL barrier does, so all invocations must reach it.
//!
//! Where some may miss a fence, one that touches a control barrier joins that barrier. One that stands between
//! two accesses stays there, and the branches around it are split.

use super::support::ordering::is_fence;
use super::support::uniformity;
use crate::diagnostic::Problem;
use crate::tree::effects::callees_first;
use crate::tree::*;
use crate::{Loss, Stage};
use rustc_hash::FxHashSet;

pub(super) fn place(module: &mut Module) {
    let in_use = Ordered::in_use(module);
    take(module, |stmt| {
        in_use.ordered_by(stmt) == Some(Ordered::default())
    });
    if unreached(module).is_none() {
        return;
    }
    let [after_access, before_access] =
        [Toward::End, Toward::Start].map(|toward| Scan::run(module, toward));
    let free = take(module, |stmt| {
        let stmt = std::ptr::from_ref(stmt);
        !(after_access.contains(&stmt) && before_access.contains(&stmt))
    });
    join_barriers(module, &free);
    if module.stage == Stage::Compute && unreached(module).is_some() {
        module.each_block_mut(|module, block| {
            for stmt in std::mem::take(block) {
                split(module, stmt, block);
            }
        });
    }
}

/// The fences that some invocations still miss are lost.
pub(super) fn give_up(module: &mut Module, problems: &mut Vec<Problem>) {
    let Some(span) = unreached(module) else {
        return;
    };
    let message = match module.stage {
        Stage::Compute => {
            "WGSL has no memory barrier that only some invocations reach, in a loop or a function"
        }
        _ => "WGSL has no memory barrier outside a compute shader",
    };
    let problem = Problem::loss(span, Loss::MemoryBarrier, message);
    problems.push(problem.help("the accesses before it and after it may be seen in either order"));
    let lost = take(module, |_| true);
    join_barriers(module, &lost);
}

fn unreached(module: &Module) -> Option<crate::source::Span> {
    if module.stage == Stage::Compute {
        return uniformity::of_fences(module).divergent;
    }
    module.find_expr(is_fence).map(|origin| origin.span)
}

fn is_fence_stmt(stmt: &Stmt) -> bool {
    stmt.expr().is_some_and(is_fence)
}

/// Removes the chosen fences, and gives one of each kind.
fn take(module: &mut Module, chosen: impl Fn(&Stmt) -> bool) -> Vec<Expr> {
    let mut kinds: Vec<Expr> = Vec::new();
    module.each_block_mut(|_, block| {
        // A statement may be chosen by its address, so all are asked before any moves.
        let asked = block.iter().map(|stmt| is_fence_stmt(stmt) && chosen(stmt));
        let mut answers = asked.collect::<Vec<_>>().into_iter();
        for stmt in block.extract_if(.., |_| answers.next() == Some(true)) {
            let is_new = |fence: &&Expr| kinds.iter().all(|known| known.op != fence.op);
            kinds.extend(stmt.expr().filter(is_new).cloned());
        }
    });
    kinds
}

fn is_control_barrier(stmt: &Stmt) -> bool {
    stmt.expr().is_some_and(uniformity::is_barrier) && !is_fence_stmt(stmt)
}

fn join_barriers(module: &mut Module, fences: &[Expr]) {
    module.each_block_mut(|_, block| {
        for stmt in std::mem::take(block) {
            let is_joined = is_control_barrier(&stmt);
            block.push(stmt);
            if is_joined {
                block.extend(fences.iter().cloned().map(Stmt::from));
            }
        }
    });
}

/// Appends `if c { a; fence; b }` to `out` as `let taken = c; if taken { a } fence; if taken { b }`.
fn split(module: &mut Module, stmt: Stmt, out: &mut Block) {
    let holds = |test: fn(&Stmt) -> bool| stmt.blocks().into_iter().flatten().any(test);
    // All invocations take the same side of a branch around a control barrier.
    if !holds(is_fence_stmt) || holds(is_control_barrier) {
        return out.push(stmt);
    }
    let origin = stmt.origin;
    let sides = match stmt.kind {
        StmtKind::Block(block) => return out.extend(block),
        StmtKind::If(condition, then, otherwise) => {
            let taken = module.temporary("taken", Type::BOOL);
            out.push(StmtKind::Declare(taken, Some(condition)).at(origin));
            [
                (module.var(taken), then),
                (module.var(taken).inverted(), otherwise),
            ]
        }
        _ => return out.push(stmt),
    };
    for (condition, mut rest) in sides {
        while !rest.is_empty() {
            let end = rest.iter().position(is_fence_stmt).unwrap_or(rest.len());
            let mut part: Block = rest.drain(..end).collect();
            if !rest.is_empty() {
                hoist_declarations(module, &mut part, out);
            }
            if part.iter().all(Stmt::is_note) {
                out.extend(part);
            } else {
                out.push(StmtKind::when(condition.clone(), part).at(origin));
            }
            out.extend(rest.drain(..rest.len().min(1)));
        }
    }
}

/// Declares the locals of `part` in `out`, where the code after the fence can see them.
fn hoist_declarations(module: &Module, part: &mut Block, out: &mut Block) {
    for mut stmt in std::mem::take(part) {
        match &mut stmt.kind {
            StmtKind::Declare(id, init) => {
                let value = init.take_if(|_| module[*id].class != Class::Constant);
                let store = |value| StmtKind::assign(module.var(*id), value).at(stmt.origin);
                part.extend(value.map(store));
                out.push(stmt);
            }
            _ => part.push(stmt),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Toward {
    End,
    Start,
}

/// Follows the control flow, forwards or backwards, to find the fences that come after an access with no control
/// barrier between. The flag that it passes along says whether there may have been such an access.
struct Scan<'a> {
    module: &'a Module,
    toward: Toward,
    /// The functions that access memory which invocations share.
    accessing: FxHashSet<FunctionId>,
    /// The functions that are entered with the flag set.
    entered: FxHashSet<FunctionId>,
    /// The flag with which the current function is entered.
    at_entry: bool,
    found: FxHashSet<*const Stmt>,
}

impl Scan<'_> {
    fn run(module: &Module, toward: Toward) -> FxHashSet<*const Stmt> {
        let mut scan = Scan {
            module,
            toward,
            accessing: FxHashSet::default(),
            entered: module.exports.iter().copied().collect(),
            at_entry: false,
            found: FxHashSet::default(),
        };

        scan.accessing = module.functions_reaching(|body| scan.accesses_in(body));
        for id in callees_first(module).into_iter().rev() {
            scan.at_entry = scan.entered.contains(&id);
            scan.block(&module[id].body, scan.at_entry);
        }
        scan.found
    }

    fn is_access(&self, node: &Expr) -> bool {
        match node.op {
            Op::Call(id) => self.accessing.contains(&id),
            Op::Var(id) => match (self.module[id].class, self.module[id].ty.innermost()) {
                (_, Type::Texture(texture)) => texture.storage.written || texture.storage.atomic,
                (class, _) => matches!(
                    class,
                    Class::Shared | Class::Block(Space::Storage { written: true }, _)
                ),
            },
            _ => false,
        }
    }

    fn accesses_in(&self, block: &[Stmt]) -> bool {
        any_expr(block, |node| self.is_access(node))
    }

    fn block(&mut self, block: &[Stmt], flag: bool) -> bool {
        let toward = self.toward;
        let step = |flag, stmt| self.statement(stmt, flag);
        match toward {
            Toward::End => block.iter().fold(flag, step),
            Toward::Start => block.iter().rfold(flag, step),
        }
    }

    fn statement(&mut self, stmt: &Stmt, flag: bool) -> bool {
        let backwards = self.toward == Toward::Start;
        match &stmt.kind {
            _ if is_control_barrier(stmt) => false,
            _ if is_fence_stmt(stmt) => {
                self.found.extend(flag.then_some(std::ptr::from_ref(stmt)));
                flag
            }
            StmtKind::Break | StmtKind::Continue if backwards => true,
            StmtKind::Return(_) if backwards => self.own_expr(stmt, self.at_entry),
            StmtKind::Block(block) => self.block(block, flag),
            StmtKind::If(_, then, otherwise) if backwards => {
                let flag = self.block(then, flag) | self.block(otherwise, flag);
                self.own_expr(stmt, flag)
            }
            StmtKind::If(_, then, otherwise) => {
                let flag = self.own_expr(stmt, flag);
                self.block(then, flag) | self.block(otherwise, flag)
            }
            StmtKind::Loop(_) | StmtKind::Switch(..) => {
                let flag = flag
                    || (backwards && self.at_entry)
                    || self.accesses_in(std::slice::from_ref(stmt));
                for inner in stmt.blocks() {
                    self.block(inner, flag);
                }
                self.own_expr(stmt, flag)
            }
            _ => self.own_expr(stmt, flag),
        }
    }

    fn own_expr(&mut self, stmt: &Stmt, flag: bool) -> bool {
        let mut nodes = Vec::new();
        stmt.expr()
            .inspect(|root| root.walk(&mut |node| nodes.push(node)));
        let accesses = nodes.iter().filter(|node| self.is_access(node)).count();
        for node in nodes {
            if let Op::Call(callee) = node.op
                && (flag || accesses > usize::from(self.is_access(node)))
            {
                self.entered.insert(callee);
            }
        }
        flag || accesses > 0
    }
}
