//! A WGSL parameter cannot be assigned, so one that is gets copied to a local.

use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    module.each_body(|module, id, body| {
        let mut copies = Block::new();
        for (index, param) in module[id].params.clone().into_iter().enumerate() {
            let own = &mut module[param];
            if own.class != Class::Parameter(Direction::In) || !own.assigned {
                continue;
            }
            let mut given =
                Variable::invented(format!("{}_in", own.name), own.ty.clone(), own.class);
            (given.notes, own.class) = (std::mem::take(&mut own.notes), Class::Local);
            let given = module.add_var(given);
            module[id].params[index] = given;
            copies.push(StmtKind::Declare(param, Some(module.var(given))).at(module[param].origin));
        }
        prepend(body, copies);
    });
}
