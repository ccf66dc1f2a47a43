//! Puts the start of a very long row of operators in a temporary, since a browser limits its length.

use crate::tree::*;

const LONGEST_ROW: usize = 250;
/// A call around a step, as for `precise`, counts as this many operators: brackets may nest far less deeply.
const CALL: usize = 4;

pub(super) fn run(module: &mut Module) {
    /// Gives the length of the row that ends in `expr`.
    fn cut(module: &mut Module, expr: &mut Expr) -> usize {
        let mut rows = expr.args.iter_mut().map(|arg| cut(module, arg));
        let length = rows.next().unwrap_or(0) + 1;
        rows.for_each(drop);
        match expr.op {
            Op::Binary(_) => {}
            Op::Native { .. } if expr.args.len() == 1 => return length - 1 + CALL,
            _ => return 0,
        }
        if length < LONGEST_ROW {
            return length;
        }
        module.name_value("partial", expr);
        0
    }
    module.each_stmt_mut(|module, stmt| match &mut stmt.kind {
        StmtKind::Declare(id, _) if module[*id].class == Class::Constant => {}
        _ => _ = stmt.expr_mut().map(|root| cut(module, root)),
    });
}
