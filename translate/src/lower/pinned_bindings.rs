//! Moves resources to the bindings that other variants of the pipeline gave their names.

use super::Shader;
use crate::tree::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Group and binding.
type GroupAndBinding = (u32, u32);

pub(super) fn run(shaders: &mut [Shader], options: &crate::Options) {
    if options.pinned_bindings.is_empty() {
        return;
    }
    let pinned: FxHashMap<&str, GroupAndBinding> = (options.pinned_bindings.iter())
        .map(|(name, place)| (name.as_str(), *place))
        .collect();
    let mut resources: Vec<(usize, VarId, GroupAndBinding)> = Vec::new();
    let mut moves: FxHashMap<GroupAndBinding, GroupAndBinding> = FxHashMap::default();
    for (stage, Shader { module, .. }) in shaders.iter().enumerate() {
        for id in module.global_ids() {
            let variable = &module[id];
            if variable.class.is_resource() {
                let place = (variable.binding.group, variable.binding.number);
                resources.push((stage, id, place));
                moves.extend(pinned.get(variable.name.as_str()).map(|to| (place, *to)));
            }
        }
    }
    // A new name keeps its number unless another name has it in any variant.
    let reserved: FxHashSet<GroupAndBinding> = pinned.values().copied().collect();
    let staying = resources.iter().map(|resource| resource.2);
    let mut taken = reserved.clone();
    taken.extend(staying.filter(|place| !moves.contains_key(place)));
    for (stage, id, place) in resources {
        let to = *moves.entry(place).or_insert_with(|| {
            let mut free = place;
            while reserved.contains(&place) && !taken.insert(free) {
                free.1 = free.1.wrapping_add(1);
            }
            free
        });
        let binding = &mut shaders[stage].module[id].binding;
        (binding.group, binding.number) = to;
    }
}
