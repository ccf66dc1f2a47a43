//! In WGSL an assignment has no value, and a function gets a pointer where GLSL copies in and out.
//!
//! After this pass every assignment is of type `void`, and no `++` or `--` is left.

use super::support::share::{expand_compound, pin, share};

use crate::diagnostic::Problem;
use crate::tree::effects::{Effects, direction};
use crate::tree::*;

pub(super) fn run(module: &mut Module, _: &mut Vec<Problem>) {
    let effects = Effects::of(module);
    module.each_body(|module, _, body| {
        each_stmt_mut(body, &mut |stmt| {
            let used = !matches!(stmt.kind, StmtKind::Expr(_));
            stmt.expr_mut()
                .into_iter()
                .for_each(|root| lower(module, &effects, root, used));
        });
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
    if let Op::Step { op, .. } = expr.op {
        expr.args.push(Expr::number(
            Number::Int(1),
            expr.ty.scalar().unwrap_or(Scalar::Int),
        ));
        expr.op = Op::Assign(Some(op));
    }
    expr.ty = Type::Void;
    let value_writes = effects.writes(module, &expr.args[1]);
    let reads_first = Effects::disturbs(module, &value_writes, &expr.args[0]);
    if !used {
        if reads_first {
            expand_compound(module, expr);
        }
        return;
    }
    let mut disturbed = false;
    expr.args[0].walk(&mut |node| {
        disturbed |= node.op == Op::Index && Effects::disturbs(module, &writes, &node.args[1])
    });
    let again = pin(module, &mut expr.args[0], disturbed);
    let mut store = expr.take();
    let in_memory = again
        .root()
        .is_some_and(|id| matches!(module[id].class, Class::Shared | Class::Block(..)));
    let parts = if gives_old {
        let name = format!("{}_before", module.name_of_place(&again));
        let mut old = share(
            module,
            std::mem::replace(&mut store.args[0], again),
            &name,
            true,
        );
        vec![old.get(), store, old.get()]
    } else if in_memory {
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
    let is_output =
        |module: &Module, call: &Expr, at: usize| direction(module, call, at) != Direction::In;
    let touched: Vec<_> = (0..expr.args.len())
        .map(|at| {
            let mut own = effects.writes(module, &expr.args[at]);
            own.vars
                .extend(expr.args[at].root().filter(|_| is_output(module, expr, at)));
            own
        })
        .collect();
    let mut copies = Vec::new();
    for at in (0..expr.args.len())
        .filter(|&at| is_output(module, expr, at))
        .collect::<Vec<_>>()
    {
        let (ty, copies_in) = (
            parameter_type(module, expr, at),
            direction(module, expr, at) == Direction::InOut,
        );
        let mut place = std::mem::take(&mut expr.args[at]);
        let lead = place.lead.take();
        // The callee cannot see a local by any other way, so changing it in place is the same as copying.
        let is_unaliased = |id: &VarId| {
            !module[*id].global
                && touched
                    .iter()
                    .enumerate()
                    .all(|(other, writes)| other == at || !writes.vars.contains(id))
        };
        if !(matches!(&place.op, Op::Var(id) if is_unaliased(id)) && place.ty == ty) {
            let copy = module.temporary(
                &format!("{}_copy", module.name_of_place(&place)),
                ty.clone(),
            );
            let mut disturbed = false;
            place.walk(&mut |node| {
                disturbed |=
                    node.op == Op::Index && Effects::disturbs(module, &writes, &node.args[1])
            });
            let again = pin(module, &mut place, disturbed);
            let back = again
                .ty
                .scalar()
                .into_iter()
                .fold(module.var(copy), Expr::cast);
            copies.push(Expr::assign(again, back));
            let initial = if copies_in {
                place
            } else {
                Expr::comma(vec![place, Expr::construct(ty, Vec::new())])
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
