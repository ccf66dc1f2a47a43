//! Numbers the bindings of a pipeline. A declared number stays unless it collides.

use super::Shader;
use crate::tree::*;
use rustc_hash::FxHashMap;
use std::mem::{Discriminant, discriminant};

/// What makes a resource the same in two stages.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Identity {
    name: SmolStr,
    kind: (
        Discriminant<Class>,
        Discriminant<Type>,
        Option<RegisterClass>,
    ),
    group: u32,
    /// Each stage has registers of its own, so there a buffer is the same only with the same members.
    members: Vec<SmolStr>,
}

impl Identity {
    /// Whether two stages that ask for one binding can both have it.
    fn may_share(&self, other: &Identity) -> bool {
        self == other || (self.kind == other.kind && self.kind.2.is_none())
    }
}

fn identity(module: &Module, id: VarId) -> Identity {
    let variable = &module[id];
    let name = match variable.ty {
        Type::Struct(block) if module[block].bare.is_none() => &module[block].name,
        _ => &variable.name,
    };
    let members = match (&variable.ty, variable.binding.class) {
        (&Type::Struct(block), Some(_)) => &module[block].fields[..],
        _ => &[],
    };
    Identity {
        members: members.iter().map(|field| field.name.clone()).collect(),
        name: name.clone(),
        kind: (
            discriminant(&variable.class),
            discriminant(variable.ty.innermost()),
            variable.binding.class,
        ),
        group: variable.binding.group,
    }
}

pub(super) fn run(shaders: &mut [Shader], options: &crate::Options) {
    let mut resources: Vec<(usize, VarId)> = Vec::new();
    // The numbers do not depend on the order in which the stages are given.
    let mut stages: Vec<_> = shaders.iter().enumerate().collect();
    stages.sort_by_key(|(_, shader)| shader.module.stage != crate::Stage::Vertex);
    for (stage, Shader { module, .. }) in stages {
        let own = module.globals_where(|variable| variable.class.is_resource());
        resources.extend(own.into_iter().map(|id| (stage, id)));
    }
    for &(stage, id) in &resources {
        let group = &mut shaders[stage].module[id].binding.group;
        *group = group.saturating_add(options.group);
    }
    // Entry points of one file often declare different resources in one register, so those in use choose first.
    let used = std::cell::LazyCell::new(|| {
        Vec::from_iter(
            shaders
                .iter()
                .map(|shader| effects::reached_variables(&shader.module)),
        )
    });
    resources.sort_by_key(|&(stage, id)| {
        let binding = shaders[stage].module[id].binding;
        let class = binding.declared.and(binding.class);
        class.map(|class| (class, !used[stage].contains(&id)))
    });
    // The last stage to take each binding of each group, and what it put there.
    let mut taken: FxHashMap<(u32, u32), (usize, Identity)> = FxHashMap::default();
    let mut numbers: FxHashMap<Identity, (usize, u32)> = FxHashMap::default();
    let mut waiting = Vec::new();
    for (stage, id) in resources {
        let module = &mut shaders[stage].module;
        let own = identity(module, id);
        let is_free = |number: &u32| {
            taken
                .get(&(own.group, *number))
                .is_none_or(|(other, theirs)| *other != stage && own.may_share(theirs))
        };
        match module[id]
            .binding
            .declared
            .filter(|_| module[id].split_from.is_none())
            .filter(is_free)
        {
            Some(number) => {
                module[id].binding.number = number;
                taken.insert((own.group, number), (stage, own.clone()));
                numbers.insert(own, (stage, number));
            }
            None => waiting.push((stage, id)),
        }
    }
    waiting.sort_by_key(|&(stage, id)| {
        let Variable {
            split_from,
            binding,
            ..
        } = &shaders[stage].module[id];
        (
            split_from.is_some(),
            binding.class.is_some() && binding.declared.is_none(),
        )
    });
    // For each group and first binding wanted, where the search for a free one resumes.
    let mut searched: FxHashMap<(u32, u32), u32> = FxHashMap::default();
    for (stage, id) in waiting {
        let module = &mut shaders[stage].module;
        let (own, binding) = (identity(module, id), module[id].binding);
        let start = module[id].split_from.map_or(
            binding.second_choice().unwrap_or(binding.number),
            |texture| module[texture].binding.number,
        );
        let number = numbers
            .get(&own)
            .filter(|(other, _)| *other != stage)
            .map(|found| found.1)
            .unwrap_or_else(|| {
                let next = searched.entry((own.group, start)).or_insert(start);
                while taken.contains_key(&(own.group, *next)) {
                    *next += 1;
                }
                *next
            });
        module[id].binding.number = number;
        taken.insert((own.group, number), (stage, own.clone()));
        numbers.insert(own, (stage, number));
    }
}
