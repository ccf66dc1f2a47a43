//! Hides a specialization constant wherever some value of it would make the pipeline invalid.
//!
//! WGSL evaluates `1.0 / RADIUS` and checks `table[N - 1]` when the pipeline is made, even in a branch that
//! never runs. GLSL does neither.

use super::support::helpers::at_run_time;
use crate::tree::*;
use rustc_hash::FxHashSet;

pub(super) fn run(module: &mut Module) {
    // The overrides, and the locals that start as one: naga looks through `let`.
    let overrides = module.globals_where(|own| matches!(own.class, Class::Override(_)));
    let mut early = FxHashSet::from_iter(overrides);
    if early.is_empty() {
        return;
    }
    module.each_stmt_mut(|module, stmt| {
        let time = stmt.expr_mut().map(|root| hide(module, &early, root));
        if let (StmtKind::Declare(id, _), Some(Time::Pipeline)) = (&stmt.kind, time) {
            early.insert(*id);
        }
    });
}

/// When WGSL evaluates an expression.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Time {
    Compilation,
    Pipeline,
    Run,
}

fn hide(module: &mut Module, early: &FxHashSet<VarId>, expr: &mut Expr) -> Time {
    let mut times: Vec<Time> = expr
        .args
        .iter_mut()
        .map(|arg| hide(module, early, arg))
        .collect();
    let is_early = !times.contains(&Time::Run);
    for (at, time) in times.iter_mut().enumerate() {
        let is_checked = is_checked_alone(expr, at) || (is_early && expr.may_fail_early());
        if *time == Time::Pipeline && is_checked {
            let value = expr.args[at].take();
            expr.args[at].replace(at_run_time(module, value));
            *time = Time::Run;
        }
    }
    match expr.op {
        Op::Var(id) if early.contains(&id) => Time::Pipeline,
        Op::Var(id) if module[id].class == Class::Constant => Time::Compilation,
        Op::Var(_) | Op::Call(_) | Op::Texture(_) | Op::Assign(_) | Op::Step { .. } => Time::Run,
        _ => times.into_iter().max().unwrap_or(Time::Compilation),
    }
}

/// Whether WGSL checks this operand even if the others are known only at run time.
fn is_checked_alone(expr: &Expr, at: usize) -> bool {
    match expr.op {
        Op::Builtin(builtin) => matches!(
            (builtin, at),
            (Builtin::Smoothstep, ..2)
                | (Builtin::Clamp | Builtin::Ldexp | Builtin::ExtractBits, 1..)
                | (Builtin::InsertBits, 2..)
        ),
        _ => at == 1 && expr.checks_right_operand(),
    }
}
