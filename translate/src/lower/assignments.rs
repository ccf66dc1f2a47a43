//! In WGSL an assignment has no value, and a function gets a pointer where GLSL copies in and out.
//!
//! After this pass every assignment is of type `void`, and no `++` or `--` is left.

use crate::tree::share::{expand_compound, expand_step, pin, share};

use crate::tree::effects::{Effects, Writes, direction};
use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    let effects = Effects::of(module);
    module.each_stmt_mut(|module, stmt| {
        let used = !matches!(stmt.kind, StmtKind::Expr(_));
        if let Some(root) = stmt.expr_mut() {
            lower(module, &effects, root, used);
        }
    });
}

fn lower(module: &mut Module, effects: &Effects, expr: &mut Expr, used: bool) {
    let last = expr.args.len().saturating_sub(1);
    for (index, arg) in expr.args.iter_mut().enumerate() {
        let passed_on = match expr.op {
            Op::Comma => used && index == last,
            Op::Ternary | Op::Bind(_) => used || index == 0,
            _ => true,
        };
        lower(module, effects, arg, passed_on);
    }
    match &expr.op {
        Op::Assign(_) | Op::Step { .. } if expr.ty != Type::Void => {
            assignment(module, effects, expr, used)
        }
        Op::Builtin(Builtin::Atomic(_)) => {}
        Op::Call(_) | Op::Builtin(_)
            if (0..=last).any(|at| direction(module, expr, at) != Direction::In) =>
        {
            copy_in_and_out(module, effects, expr, used)
        }
        _ => {}
    }
}

fn assignment(module: &mut Module, effects: &Effects, expr: &mut Expr, used: bool) {
    let writes = effects.writes(module, expr);
    let gives_old = matches!(expr.op, Op::Step { prefix: false, .. });
    expand_step(expr);
    expr.ty = Type::Void;
    let value_writes = effects.writes(module, &expr.args[1]);
    let reads_first = Effects::disturbs(module, &value_writes, &expr.args[0]);
    if !used {
        if reads_first {
            expand_compound(module, expr);
        }
        return;
    }
    let again = pin_against(module, &mut expr.args[0], &writes);
    let mut store = expr.take();
    let parts = if gives_old {
        let name = format!("{}_before", module.name_of_place(&again));
        let first = std::mem::replace(&mut store.args[0], again);
        let mut old = share(module, first, &name, true);
        vec![old.get(), store, old.get()]
    } else if module.is_in_memory(&again) {
        // Another invocation may have changed the place by the time it is read again.
        expand_compound(module, &mut store);
        let mut value = share(module, std::mem::take(&mut store.args[1]), "stored", true);
        store.args[1] = value.get();
        vec![store, value.get()]
    } else {
        if reads_first {
            expand_compound(module, &mut store);
        }
        vec![store, again]
    };
    expr.replace(Expr::comma(parts));
}

/// As [`pin`], where `writes` come between the two uses.
fn pin_against(module: &mut Module, place: &mut Expr, writes: &Writes) -> Expr {
    let is_disturbed =
        |node: &Expr| node.op == Op::Index && Effects::disturbs(module, writes, &node.args[1]);
    let disturbed = place.any(&is_disturbed);
    pin(module, place, disturbed)
}

/// The type that the callee gives its parameter at `index`.
fn parameter_type(module: &Module, call: &Expr, index: usize) -> Type {
    match &call.op {
        Op::Call(id) => module[module[*id].params[index]].ty.clone(),
        Op::Builtin(Builtin::Frexp) => call.args[0].ty.with_scalar(Scalar::Int),
        _ => call.args[0].ty.clone(),
    }
}

fn copy_in_and_out(module: &mut Module, effects: &Effects, expr: &mut Expr, used: bool) {
    let writes = effects.writes(module, expr);
    let mut outputs = Vec::new();
    let mut touched = Vec::from_iter(expr.args.iter().map(|arg| effects.writes(module, arg)));
    for (at, arg) in expr.args.iter().enumerate() {
        if let way @ (Direction::Out | Direction::InOut) = direction(module, expr, at) {
            outputs.push((at, way == Direction::InOut));
            touched[at].vars.extend(arg.root());
        }
    }
    let mut copies = Vec::new();
    for (at, copies_in) in outputs {
        let ty = parameter_type(module, expr, at);
        let mut place = std::mem::take(&mut expr.args[at]);
        let lead = place.lead.take();
        // The callee cannot see a local by any other way, so changing it in place is the same as copying.
        let is_unaliased = |id: VarId| {
            let is_free = |other: usize| other == at || !touched[other].vars.contains(&id);
            !module[id].global && (0..touched.len()).all(is_free)
        };
        if !(place.as_var().is_some_and(is_unaliased) && place.ty == ty) {
            let name = format!("{}_copy", module.name_of_place(&place));
            let copy = module.temporary(&name, ty.clone());
            let again = pin_against(module, &mut place, &writes);
            let back = (again.ty.scalar().into_iter()).fold(module.var(copy), Expr::cast);
            copies.push(Expr::assign(again, back));
            let initial = if copies_in {
                ty.scalar().into_iter().fold(place, Expr::cast)
            } else {
                Expr::comma(vec![place, Expr::zero(ty)])
            };
            place = Expr::bind(copy, initial, module.var(copy));
        }
        expr.args[at] = Expr {
            lead,
            ..place.address()
        };
    }
    if copies.is_empty() {
        return;
    }
    let mut parts = vec![expr.take()];
    if used && expr.ty != Type::Void {
        let mut result = share(module, parts.remove(0), "result", true);
        parts.push(result.get());
        copies.push(result.get());
    }
    parts.append(&mut copies);
    expr.replace(Expr::comma(parts));
}
