//! Leaves out the resources that `main` never reaches, if the shader does not fit its target with them.
//!
//! A shader that fits keeps them all, since its host may bind them. The main file keeps those that cost nothing.

use super::split::MOST_PARTS;
use super::support::{images, items, resources, unnamed};
use super::{Shader, halves};
use crate::source::FileId;
use crate::tree::effects::reached_variables;
use crate::tree::*;
use crate::{Feature, Options};
use rustc_hash::{FxHashMap, FxHashSet};
use shaderport_webgpu::{Limit, Limits};

/// It runs again once arrays are split, for the elements that no index picks.
pub(super) fn run(shaders: &mut [Shader], options: &Options) {
    let limits = resources::limits(options);
    for Shader { module, .. } in shaders {
        let (unnamed, lowered): (Vec<images::Image>, Vec<_>) = images::of(module)
            .into_iter()
            .filter(|image| !image.is_native(&module.features))
            .partition(|image| !image.named);
        remove(module, unnamed.iter().map(|image| image.id).collect());

        let mut costly = beyond_limits(module, &limits, options.group, 0);
        // With `texture-atomics`, an image that needs a buffer for its atomics still counts as fitting.
        let misfits = |image: &images::Image| {
            !(image.atomic && module.features.contains(&Feature::TextureAtomics))
        };
        if costly.is_empty() && !lowered.iter().any(misfits) {
            continue;
        }
        let buffers = images::of(module).len() as u32;
        costly.extend(beyond_limits(module, &limits, options.group, buffers));
        costly.extend(lowered.iter().map(|image| image.id));
        let live = reached_variables(module);
        let dead = module.global_ids().into_iter().filter(|id| {
            module[*id].class.is_resource()
                && !live.contains(id)
                && (costly.contains(id) || module[*id].origin.span.file != FileId(0))
        });
        remove(module, dead.collect());
    }
}

/// In a file with several entry points, a resource that `main` never reaches is another's.
pub(super) fn of_other_entries(module: &mut Module) {
    if module.entry_points.len() > 1 {
        let live = reached_variables(module);
        let resources = module.globals_where(|variable| variable.class.is_resource());
        remove(
            module,
            resources
                .into_iter()
                .filter(|id| !live.contains(id))
                .collect(),
        );
    }
}

/// The resources that need a feature or take part in exceeding a limit, if `more_buffers` were added.
fn beyond_limits(
    module: &Module,
    limits: &Limits,
    first_group: u32,
    more_buffers: u32,
) -> FxHashSet<VarId> {
    let mut counts = FxHashMap::default();
    let is_beyond = |&id: &VarId| {
        let (Variable { binding, ty, .. }, Some(limit)) =
            (&module[id], resources::limit_of(module, id, limits))
        else {
            return false;
        };
        let more = match module[id].class {
            Class::Block(Space::Storage { .. }, _) => more_buffers,
            _ => 0,
        };
        let count = *counts
            .entry(limit)
            .or_insert_with(|| resources::count(module, limit, limits));
        let can_be_bound = limit == Limit::BindingArrayElementsPerShaderStage
            || (1..=MOST_PARTS).contains(&(resources::elements(ty) as usize));
        count.saturating_add(more) > limits[limit]
            || binding.group.saturating_add(first_group) >= limits[Limit::BindGroups]
            || binding.declared >= Some(limits[Limit::BindingsPerBindGroup])
            || !can_be_bound
            || (!module.features.contains(&Feature::F16) && halves::are_in(module, ty))
    };
    module.global_ids().into_iter().filter(is_beyond).collect()
}

/// Removes the resources, with the functions that can then no longer be printed.
fn remove(module: &mut Module, dead: FxHashSet<VarId>) {
    if dead.is_empty() {
        return;
    }
    let is_dead = |expr: &Expr| expr.as_var().is_some_and(|id| dead.contains(&id));
    let functions = module.functions_reaching(|body| any_expr(body, is_dead));
    let blocks: Vec<Type> = (dead.iter().map(|&id| module[id].ty.innermost().clone()))
        .filter(|ty| {
            let mut others = module
                .global_ids()
                .into_iter()
                .filter(|id| !dead.contains(id));
            !others.any(|id| module[id].ty.innermost() == ty)
        })
        .collect();
    items::remove(module, false, |_, item| match item {
        Item::Var(id) => dead.contains(id),
        Item::Function(id) => functions.contains(id),
        Item::Struct(block) => blocks.contains(&Type::Struct(*block)),
        Item::Note(_) => false,
    });
    unnamed::remove(module);
}
