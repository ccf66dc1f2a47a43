//! naga looks through `let`, and refuses a zero divisor or an index out of range even in code that never runs.
//! A local that leads to one becomes a `var`.

use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    module.each_body(|module, _, body| hide(module, body));
}

fn hide(module: &mut Module, body: &Block) {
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
            Op::Index => value >= 0.0 && (left.ty.count() == 0 || value < left.ty.count().into()),
            Op::Binary(op) | Op::Assign(Some(op)) if op.is_shift() => (0.0..32.0).contains(&value),
            _ => value != 0.0,
        };
        if expr.checks_right_operand()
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
