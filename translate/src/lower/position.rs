//! A WGSL vertex shader must give a position, even if the GLSL never names one.

use super::support::items;
use crate::Stage;

use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    let is_position = |&id: &VarId| matches!(module[id].class, Class::Output(varying) if varying.builtin == Some(BuiltinValue::Position));
    if module.stage != Stage::Vertex
        || module.is_library
        || module.global_ids().iter().any(is_position)
    {
        return;
    }
    let id = module.add_builtin(
        Side::Outputs,
        BuiltinValue::Position,
        Type::Vector(Scalar::Float, 4),
    );
    items::insert_above_entry(module, &[Item::Var(id)]);
}
