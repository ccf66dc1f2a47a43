//! Counts a shader's resources against the target's limits, and tells the host what it must do.

use crate::diagnostic::Problem;
use crate::tree::*;
use crate::{Options, Stage};
use shaderport_webgpu::{Limit, Limits};

pub fn limits(options: &Options) -> Limits {
    Limits::new(&options.features, &options.limits)
}

/// The product of an array's lengths, and 1 for anything else.
pub fn elements(ty: &Type) -> u32 {
    match ty {
        Type::Array(element, length) => elements(element).saturating_mul(length.count),
        _ => 1,
    }
}

/// The limit on every stage, or this stage's own where that is lower.
fn in_stage(module: &Module, limits: &Limits, [every, vertex, fragment]: [Limit; 3]) -> Limit {
    match module.stage {
        Stage::Vertex if limits[vertex] < limits[every] => vertex,
        Stage::Fragment if limits[fragment] < limits[every] => fragment,
        _ => every,
    }
}

pub fn storage_buffers(module: &Module, limits: &Limits) -> Limit {
    let all = [
        Limit::StorageBuffersPerShaderStage,
        Limit::StorageBuffersInVertexStage,
        Limit::StorageBuffersInFragmentStage,
    ];
    in_stage(module, limits, all)
}

/// The limit on resources of this variable's kind.
pub fn limit_of(module: &Module, id: VarId, limits: &Limits) -> Option<Limit> {
    use Limit::*;
    let Variable { class, ty, .. } = &module[id];
    let is_binding_array =
        matches!(ty, Type::Array(..)) && module.features.contains(&crate::Feature::BindingArrays);
    Some(match (class, ty.innermost()) {
        (Class::Block(Space::Storage { .. }, _), _) => storage_buffers(module, limits),
        (Class::Block(..), _) => UniformBuffersPerShaderStage,
        (Class::Handle, _) if is_binding_array => BindingArrayElementsPerShaderStage,
        (Class::Handle, Type::Texture(texture)) if texture.kind == TextureKind::Image => {
            let all = [
                StorageTexturesPerShaderStage,
                StorageTexturesInVertexStage,
                StorageTexturesInFragmentStage,
            ];
            in_stage(module, limits, all)
        }
        (Class::Handle, Type::Texture(_)) => SampledTexturesPerShaderStage,
        (Class::Handle, _) => SamplersPerShaderStage,
        _ => return None,
    })
}

/// How many bindings count against `limit`.
pub fn count(module: &Module, limit: Limit, limits: &Limits) -> u32 {
    (module.global_ids().into_iter())
        .filter(|&id| limit_of(module, id, limits) == Some(limit))
        .fold(0, |sum, id| sum.saturating_add(elements(&module[id].ty)))
}

/// Puts a comment that starts with `lowered:` directly above a global, and gives the global's place.
pub fn mark(module: &mut Module, id: VarId, text: &str) -> usize {
    let place = module.place_of(Item::Var(id)).unwrap_or(0);
    let comment = Note::comment(format!("// lowered: {text}"));
    module.items.insert(place, Item::Note(comment));
    place + 1
}

/// A warning of what the host must do differently, unless the host follows a description that says so.
pub fn tell_host(options: &Options, problems: &mut Vec<Problem>, warning: Problem) {
    problems.extend((!options.host_is_described).then_some(warning));
}
