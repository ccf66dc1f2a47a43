//! WebGPU's binding numbers end at 999. Higher ones are renumbered, in the same order.

use super::Shader;
use super::support::resources;
use crate::Options;
use crate::diagnostic::Problem;
use crate::tree::*;
use shaderport_webgpu::Limit;
use std::collections::{BTreeMap, BTreeSet};

pub(super) fn run(shaders: &mut [Shader], options: &Options) {
    let limit = resources::limits(options)[Limit::BindingsPerBindGroup];
    let bound = |module: &Module| module.globals_where(|own| own.class.is_resource());
    let mut groups = BTreeMap::<u32, BTreeSet<u32>>::new();
    for Shader { module, .. } in &*shaders {
        for Binding { group, number, .. } in bound(module).into_iter().map(|id| module[id].binding)
        {
            groups.entry(group).or_default().insert(number);
        }
    }
    let mut renumbered = BTreeMap::new();
    for (&group, numbers) in &groups {
        let high = numbers.range(limit..).count() as u32;
        let free = numbers.range(..limit).last().map_or(0, |last| last + 1);
        // The lower ones keep their numbers, if that leaves room.
        let (from, to) = if high <= limit - free {
            (limit, free)
        } else {
            (0, 0)
        };
        renumbered.extend(numbers.range(from..).map(|&old| (group, old)).zip(to..));
    }
    for Shader { module, problems } in shaders.iter_mut().filter(|_| !renumbered.is_empty()) {
        for id in bound(module) {
            let Binding { group, number, .. } = module[id].binding;
            let Some(&new) = renumbered
                .get(&(group, number))
                .filter(|&&new| new != number)
            else {
                continue;
            };
            module[id].binding.number = new;
            if module[id].binding.declared == Some(number) {
                let text = format!("binding {number} in the {}", module.language.name());
                resources::mark(module, id, &text);
                let message = format!(
                    "the target's bindings end at {}, so binding {number} is now {new}",
                    limit.saturating_sub(1)
                );
                let warning = Problem::warning(module[id].origin.span, message);
                resources::tell_host(options, problems, warning);
            }
        }
    }
}
