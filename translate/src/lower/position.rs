//! A WGSL vertex shader must give a position, even if the GLSL never names one.

use super::support::items;
use crate::Stage;
use crate::builtins::variables;
use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, _: &mut Vec<Problem>) {
    let is_position = |&id: &VarId| matches!(module[id].class, Class::Output(varying) if varying.builtin == Some(BuiltinValue::Position));
    if module.stage != Stage::Vertex
        || module.is_library
        || module.global_ids().iter().any(is_position)
    {
        return;
    }
    if let Some((ty, class)) = variables::find("gl_Position", module) {
        let id = module.add_var(Variable::new("gl_Position", ty, class));
        let place = items::before_entry(module);
        module.items.insert(place, Item::Var(id));
    }
}
