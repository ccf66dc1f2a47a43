//! A WGSL parameter cannot be assigned, so one that is gets copied to a local.

use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, _: &mut Vec<Problem>) {
    module.each_body(|module, id, body| {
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
