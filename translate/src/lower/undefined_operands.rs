//! naga looks through `let`, and refuses a zero divisor or an index out of range even in code that never runs.
//! A local that leads to one becomes a `var`.

use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, _: &mut Vec<Problem>) {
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
