//! An array of three-channel fragment outputs gets an alpha of 1, as `targets` gives to a single one.

use super::support::flow::before_returns;
use crate::Stage;
use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    for id in module.global_ids() {
        let (Stage::Fragment, Class::Output(_), Some((Type::Vector(scalar, 3), count))) =
            (module.stage, module[id].class, module[id].ty.element())
        else {
            continue;
        };
        let name = format!("{}_rgb", module[id].name);
        let channels = module.add_var(Variable::invented(
            name,
            module[id].ty.clone(),
            Class::Private,
        ));
        let place = module.place_of(Item::Var(id));
        module.items.insert(
            attached_start(&module.items, place.unwrap_or(0)),
            Item::Var(channels),
        );
        module.each_root_mut(|_, root| root.rename(id, channels));
        let color = Type::Vector(scalar, 4);
        module[id].ty = Type::array(color.clone(), count);
        let store = |at: u32| {
            let [rgb, target] = [channels, id].map(|array| module.part(module.var(array), at));
            let parts = vec![rgb, Expr::number(Number::Int(1), scalar)];
            Stmt::from(Expr::assign(target, Expr::construct(color.clone(), parts)))
        };
        let stores = (0..count.min(crate::limits::LOCATIONS as u32))
            .map(store)
            .collect();
        problems.extend(before_returns(module, stores).err());
    }
}
