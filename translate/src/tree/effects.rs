//! What an expression or a function writes.

use super::*;
use rustc_hash::FxHashSet;

/// How a call treats its argument at `index`.
pub(crate) fn direction(module: &Module, call: &Expr, index: usize) -> Direction {
    match &call.op {
        Op::Call(id) => {
            (module[*id].params.get(index)).map_or(Direction::In, |&own| module[own].direction())
        }
        Op::Builtin(builtin) => builtin.direction(index),
        _ => Direction::In,
    }
}

/// The operands that this one node writes to.
pub(crate) fn targets<'a>(module: &'a Module, expr: &'a Expr) -> impl Iterator<Item = &'a Expr> {
    let is_target = move |index: usize, arg: &Expr| match &expr.op {
        Op::Assign(_) | Op::Step { .. } => index == 0,
        Op::Call(_) | Op::Builtin(_) => direction(module, expr, index) != Direction::In,
        Op::Texture(call) => index == 0 && call.action.writes(),
        Op::Native { effects, .. } => *effects && (arg.op == Op::AddressOf || arg.ty.is_opaque()),
        _ => false,
    };
    expr.args
        .iter()
        .enumerate()
        .filter(move |(index, arg)| is_target(*index, arg))
        .map(|(_, arg)| arg)
}

/// What running a piece of code may change.
#[derive(Clone, Debug, Default)]
pub(crate) struct Writes {
    pub vars: FxHashSet<VarId>,
    /// Globals or memory may change, or the invocation may stop.
    pub globals: bool,
}

impl Writes {
    pub fn is_empty(&self) -> bool {
        !self.globals && self.vars.is_empty()
    }
}

/// Which functions change anything beyond their own locals and parameters.
pub(crate) struct Effects(Vec<bool>);

impl Effects {
    pub fn of(module: &Module) -> Effects {
        let mut effects = Effects(vec![true; module.functions.len()]);
        for id in callees_first(module) {
            let mut writes = Writes::default();
            each_stmt(&module[id].body, &mut |stmt| {
                writes.globals |= matches!(stmt.kind, StmtKind::Discard | StmtKind::Demote);
                stmt.expr()
                    .into_iter()
                    .for_each(|root| effects.collect(module, root, &mut writes));
            });
            effects.0[id.0 as usize] = writes.globals;
        }
        effects
    }

    pub fn collect(&self, module: &Module, expr: &Expr, writes: &mut Writes) {
        expr.walk(&mut |node| {
            writes.globals |= match &node.op {
                Op::Call(id) => self.0.get(id.0 as usize).copied().unwrap_or(true),
                Op::Builtin(builtin) => builtin.synchronises(),
                Op::Native { effects, .. } => {
                    *effects && !node.args.iter().any(|arg| arg.op == Op::AddressOf)
                }
                _ => false,
            };
            for target in targets(module, node) {
                writes.globals |=
                    target.ty.is_opaque() || target.root().is_some_and(|id| module[id].global);
                writes.vars.extend(target.root());
            }
        });
    }

    pub fn writes(&self, module: &Module, expr: &Expr) -> Writes {
        let mut writes = Writes::default();
        self.collect(module, expr, &mut writes);
        writes
    }

    /// Whether `expr` may give another value after `writes`.
    pub fn disturbs(module: &Module, writes: &Writes, expr: &Expr) -> bool {
        !writes.is_empty()
            && expr.any(&|node| match node.op {
                Op::Var(id) => {
                    writes.vars.contains(&id) || (writes.globals && is_shared_state(&module[id]))
                }
                Op::Call(_) => writes.globals,
                _ => false,
            })
    }
}

fn is_shared_state(variable: &Variable) -> bool {
    match variable.class {
        Class::Private
        | Class::Shared
        | Class::Output(_)
        | Class::Block(Space::Storage { .. }, _) => true,
        _ => variable.ty.innermost().is_image(),
    }
}

/// The calls in a function, with where each stands.
pub(crate) fn calls(module: &Module, id: FunctionId) -> Vec<(FunctionId, Span)> {
    let mut found = Vec::new();
    each_expr(&module[id].body, &mut |expr| {
        found.extend(expr.as_call().map(|callee| (callee, expr.origin.span)));
    });
    found
}

/// Every printed function, each after those that it calls.
pub(crate) fn callees_first(module: &Module) -> Vec<FunctionId> {
    called_from(module, module.function_ids())
}

/// The functions that `roots` reach, themselves included, each after those that it calls.
pub(crate) fn called_from(module: &Module, roots: Vec<FunctionId>) -> Vec<FunctionId> {
    let mut seen = vec![false; module.functions.len()];
    let mut order = Vec::new();
    let mut pending: Vec<_> = roots.into_iter().rev().map(|id| (id, false)).collect();
    while let Some((id, finished)) = pending.pop() {
        if finished {
            order.push(id);
        } else if !std::mem::replace(&mut seen[id.0 as usize], true) {
            pending.push((id, true));
            pending.extend(calls(module, id).iter().map(|call| (call.0, false)));
        }
    }
    order
}

/// The functions that the entry point, a library's exports or a global's initialiser reaches.
pub(crate) fn reachable(module: &Module) -> Vec<FunctionId> {
    let mut roots = Vec::from_iter(module.entry.iter().chain(&module.exports).copied());
    each_initialiser_expr(module, &mut |expr| roots.extend(expr.as_call()));
    called_from(module, roots)
}

fn each_initialiser_expr<'a>(module: &'a Module, visit: &mut impl FnMut(&'a Expr)) {
    for id in module.global_ids() {
        module[id].init.iter().for_each(|init| init.walk(visit));
    }
}

/// Visits every expression node that can run, operands last.
pub(crate) fn each_reached_expr<'a>(module: &'a Module, mut visit: impl FnMut(&'a Expr)) {
    each_initialiser_expr(module, &mut visit);
    for id in reachable(module) {
        each_expr(&module[id].body, &mut visit);
    }
}

/// The variables that code which can run names.
pub(crate) fn reached_variables(module: &Module) -> FxHashSet<VarId> {
    let mut named = FxHashSet::default();
    each_reached_expr(module, |expr| named.extend(expr.as_var()));
    named
}
