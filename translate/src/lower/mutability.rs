//! Finds the locals that need `var`, and gives an assigned parameter a variable to be.

use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, _: &mut Vec<Problem>) {
    module.each_body(|module, id, body| {
        each_expr(body, &mut |expr| {
            if let (Op::Assign(_) | Op::AddressOf, Some(root)) =
                (&expr.op, expr.args.first().and_then(Expr::root))
            {
                module[root].assigned = true;
            }
        });
        hide_undefined_operands(module, body);
        let mut copies = Block::new();
        for (index, param) in module[id].params.clone().into_iter().enumerate() {
            let Variable {
                name,
                ty,
                class: class @ Class::Parameter(Direction::In),
                assigned: true,
                origin,
                ..
            } = module[param].clone()
            else {
                continue;
            };
            let notes = std::mem::take(&mut module[param].notes);
            let given = module.add_var(Variable {
                notes,
                ..Variable::invented(format!("{name}_in"), ty, class)
            });
            (module[id].params[index], module[param].class) = (given, Class::Local);
            copies.push(Stmt {
                origin,
                kind: StmtKind::Declare(param, Some(module.var(given))),
            });
        }
        prepend(body, copies);
    });
}

/// naga looks through `let`, and refuses a zero divisor or an index out of range even in code that never runs.
fn hide_undefined_operands(module: &mut Module, body: &Block) {
    each_stmt(body, &mut |stmt| {
        if let StmtKind::Declare(id, Some(init)) = &stmt.kind
            && module[*id].class == Class::Local
            && !module[*id].assigned
            && init.ty.width().is_some()
        {
            module[*id].value = fold::default_value(module, init).map(Into::into);
        }
    });
    each_expr(body, &mut |expr| {
        let [left, right] = &expr.args[..] else {
            return;
        };
        let is_defined = |value: f64| match expr.op {
            Op::Index => {
                value >= 0.0
                    && left
                        .ty
                        .element()
                        .is_none_or(|(_, count)| count == 0 || value < count.into())
            }
            Op::Binary(op) | Op::Assign(Some(op)) if op.is_shift() => (0.0..32.0).contains(&value),
            _ => value != 0.0,
        };
        let is_checked = match expr.op {
            Op::Binary(op) | Op::Assign(Some(op)) => {
                op.is_shift() || matches!(op, Binary::Divide | Binary::Remainder)
            }
            _ => expr.op == Op::Index,
        };
        if is_checked
            && right.ty.scalar().is_some_and(Scalar::is_integer)
            && fold::default_value(module, right)
                .is_some_and(|value| !value.iter().all(|part| is_defined(part.as_f64())))
        {
            right.walk(&mut |node| match node.op {
                Op::Var(id) if module[id].class == Class::Local => module[id].assigned = true,
                _ => {}
            });
        }
    });
}
