//! Keeps an invocation that returns before a barrier, as after a bounds test, running to the last barrier.
//!
//! GLSL leaves that undefined, and drivers let the others go on. Here the invocation sets a flag, and from
//! then on skips whatever could be seen by others or could fail to end. It still computes plain values,
//! so that the loops around barriers stay the same for everyone. A workgroup in which all have returned leaves
//! before such a loop, since the `return` may be what guards its bound.

use super::support::helpers::helper;
use super::support::{items, uniformity};
use crate::tree::effects::Effects;
use crate::tree::*;
use rustc_hash::FxHashSet;
use std::slice::from_ref;

const ANY_RUNNING: &str = "\
// Whether any invocation of the workgroup has not returned.
fn $name(is_running: bool) -> bool {
    if is_running { atomicStore(&$name_flag, 1u); }
    return workgroupUniformLoad(&$name_flag) != 0u;
}
var<workgroup> $name_flag: atomic<u32>;";

struct Deferral<'a> {
    module: &'a Module,
    effects: Effects,
    waiting: FxHashSet<FunctionId>,
    returned: VarId,
    /// Some statement can be neither run nor skipped by an invocation that has returned.
    stuck: bool,
}

pub(super) fn run(module: &mut Module) {
    if uniformity::of_barriers(module).divergent.is_some() {
        let mut deferred = module.clone();
        defer(&mut deferred);
        if uniformity::of_barriers(&deferred).divergent.is_none() {
            *module = deferred;
        }
    }
}

/// Changes nothing where it cannot keep the meaning.
fn defer(module: &mut Module) {
    let chain = tail_calls(module);
    let Some(&main) = chain.last() else { return };
    let returned = module.add_var(Variable::invented("returned", Type::BOOL, Class::Private));
    let mut guard = Deferral {
        module,
        effects: Effects::of(module),
        waiting: uniformity::waiting_functions(module),
        returned,
        stuck: false,
    };
    let mut body = module[main].body.clone();
    let end = body
        .iter()
        .rposition(|stmt| guard.waits(stmt))
        .map_or(0, |last| last + 1);
    let rest = body.split_off(end);
    let Some(first) = body.iter().position(leaves) else {
        return;
    };
    let mut between = body.split_off(first);
    for stmt in between.iter_mut().filter(|stmt| leaves(stmt)) {
        guard.stuck |= guard.waits(stmt);
        guard.raise_flag(std::slice::from_mut(stmt));
    }
    body.push(between.remove(0));
    body.extend(guard.block(between));
    let polls = guard.polls(&body);
    if !rest.iter().all(Stmt::is_note) {
        let leave = vec![StmtKind::Return(None).into()];
        body.push(StmtKind::when(module.var(returned), leave).into());
    }
    body.extend(rest);
    let mut bodies = Vec::new();
    let callees = guard.waiting.clone().into_iter();
    for id in callees.filter(|id| !chain.contains(id)) {
        bodies.push((id, guard.block(module[id].body.clone())));
    }
    if guard.stuck {
        return;
    }
    for (number, at) in polls.into_iter().enumerate().rev() {
        body.insert(at, leave_if_all_have(module, returned, number));
    }
    bodies.push((main, body));
    bodies
        .into_iter()
        .for_each(|(id, body)| module[id].body = body);
    let comment = "// WGSL lets no invocation return before a barrier. One that would have runs on, with no effect.";
    items::declare_above_entry(module, returned, comment);
}

/// Each such statement has a variable of its own, which nothing then has to set back.
fn leave_if_all_have(module: &mut Module, returned: VarId, number: usize) -> Stmt {
    let suffix = if number == 0 {
        String::new()
    } else {
        (number + 1).to_string()
    };
    let name = helper(
        module,
        &format!("{}_any{suffix}", uniformity::AGREED),
        || ANY_RUNNING.into(),
    );
    let any = Expr::native_effect(name, vec![module.var(returned).inverted()], Type::BOOL);
    StmtKind::when(any.inverted(), vec![StmtKind::Return(None).into()]).into()
}

/// The entry point and its chain of tail calls. A `return` from the last of them ends the invocation.
fn tail_calls(module: &Module) -> Vec<FunctionId> {
    let next = |&caller: &FunctionId| {
        let body = &module[caller].body;
        let last = body.iter().rfind(|stmt| !stmt.is_note())?;
        let (StmtKind::Expr(_), &Op::Call(callee)) = (&last.kind, &last.expr()?.op) else {
            return None;
        };
        let mut calls = 0;
        module.each_expr(|_, expr| calls += usize::from(expr.op == Op::Call(callee)));
        (calls == 1 && module[callee].result == Type::Void && !body.iter().any(leaves))
            .then_some(callee)
    };
    std::iter::successors(module.entry, next).collect()
}

fn leaves(stmt: &Stmt) -> bool {
    any_stmt(from_ref(stmt), &Stmt::is_return)
}

/// Whether control can go from it to anywhere but the next statement.
fn jumps(stmt: &Stmt) -> bool {
    match stmt.kind {
        StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) => true,
        StmtKind::Loop(_) => leaves(stmt),
        _ => stmt.blocks().into_iter().flatten().any(jumps),
    }
}

impl Deferral<'_> {
    fn waits(&self, stmt: &Stmt) -> bool {
        any_expr(from_ref(stmt), |node| self.is_wait(node))
    }

    fn is_wait(&self, expr: &Expr) -> bool {
        uniformity::is_barrier(expr)
            || matches!(expr.op, Op::Call(id) if self.waiting.contains(&id))
    }

    /// The first statement after each setting of the flag that waits in a loop whose length is not a constant.
    fn polls(&self, body: &[Stmt]) -> Vec<usize> {
        let is_open = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Loop(repeat) => self.waits(stmt) && !self.is_counted(repeat),
            _ => false,
        };
        let looping = self
            .module
            .functions_reaching(|body| any_stmt(body, &is_open));
        let (mut polls, mut is_due) = (Vec::new(), false);
        for (at, stmt) in body.iter().map(from_ref).enumerate() {
            let calls_one = |expr: &Expr| expr.as_call().is_some_and(|id| looping.contains(&id));
            if is_due && (any_stmt(stmt, &is_open) || any_expr(stmt, calls_one)) {
                polls.push(at);
                is_due = false;
            }
            is_due |= any_expr(stmt, |expr| expr.stored_to() == Some(self.returned));
        }
        polls
    }

    /// Whether its header names nothing but constants and the variables that it declares, and its body leaves those alone.
    fn is_counted(&self, repeat: &Loop) -> bool {
        let own = locals_of(&repeat.init);
        let is_open = |expr: &Expr| match expr.op {
            Op::Var(id) => !own.contains(&id) && fold::value(self.module, expr).is_none(),
            _ => expr.as_call().is_some(),
        };
        let is_bounded =
            (repeat.condition.as_ref()).is_some_and(|condition| !condition.any(&is_open));
        let moves_own = |expr: &Expr| expr.stored_to().is_some_and(|id| own.contains(&id));
        !own.is_empty()
            && is_bounded
            && !any_expr(&repeat.init, is_open)
            && !any_expr(&repeat.step, is_open)
            && !any_expr(&repeat.body, moves_own)
    }

    /// Turns into the flag each `return` that ends its branch.
    fn raise_flag(&mut self, block: &mut [Stmt]) {
        let Some(last) = block.iter().rposition(|stmt| !stmt.is_note()) else {
            return;
        };
        self.stuck |= block[..last].iter().any(leaves);
        let last = &mut block[last];
        match last.kind {
            StmtKind::Return(_) => {
                let flag = self.module.var(self.returned);
                last.kind = StmtKind::Expr(Expr::assign(flag, Expr::boolean(true)));
            }
            StmtKind::If(..) | StmtKind::Block(_) => last
                .blocks_mut()
                .into_iter()
                .for_each(|inner| self.raise_flag(inner)),
            _ => self.stuck |= leaves(last),
        }
    }

    /// Whether it writes more than locals. A function that waits guards its own body.
    fn is_seen(&self, expr: &Expr) -> bool {
        if self.is_wait(expr) {
            return expr.args.iter().any(|arg| self.is_seen(arg));
        }
        let writes = |target: &Expr| target.root().is_none_or(|id| self.module[id].global);
        match expr.op {
            Op::Assign(_) => writes(&expr.args[0]) || expr.args.iter().any(|arg| self.is_seen(arg)),
            Op::Call(_) => true,
            _ if expr.any(&|node| matches!(node.op, Op::Call(_))) => {
                matches!(expr.op, Op::Native { effects: true, .. })
                    || expr.args.iter().any(|arg| self.is_seen(arg))
            }
            _ => self.effects.writes(self.module, expr).globals,
        }
    }

    fn block(&mut self, block: Block) -> Block {
        let (mut out, mut skipped) = (Block::new(), Block::new());
        for mut stmt in block {
            let is_seen = |stmt: &Stmt| stmt.expr().is_some_and(|expr| self.is_seen(expr));
            if self.waits(&stmt) || jumps(&stmt) {
                let is_open_loop = matches!(stmt.kind, StmtKind::Loop(_)) && !self.waits(&stmt);
                // The header of a `for` has no room for a test of the flag.
                let header = matches!(&stmt.kind, StmtKind::Loop(repeat) if repeat.init.iter().chain(&repeat.step).any(is_seen));
                self.stuck |= is_seen(&stmt) || is_open_loop || header;
                for inner in stmt.blocks_mut() {
                    *inner = self.block(std::mem::take(inner));
                }
            } else if any_stmt(from_ref(&stmt), &|inner| {
                is_seen(inner) || matches!(inner.kind, StmtKind::Loop(_))
            }) {
                if let StmtKind::Declare(id, value) = &mut stmt.kind {
                    let value = value.take().unwrap_or_default();
                    self.flush(&mut skipped, &mut out);
                    skipped.push(StmtKind::assign(self.module.var(*id), value).at(stmt.origin));
                    out.push(stmt);
                } else {
                    skipped.push(stmt);
                }
                continue;
            } else if !skipped.is_empty() && stmt.is_trailing() {
                skipped.push(stmt);
                continue;
            }
            self.flush(&mut skipped, &mut out);
            out.push(stmt);
        }
        self.flush(&mut skipped, &mut out);
        out
    }

    fn flush(&self, skipped: &mut Block, out: &mut Block) {
        if !skipped.is_empty() {
            let running = self.module.var(self.returned).inverted();
            out.push(StmtKind::when(running, std::mem::take(skipped)).into());
        }
    }
}
