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
