//! Makes immediates of a pipeline's push constants, where the target has those. Otherwise they stay a uniform block.

use super::Shader;
use super::support::resources;
use crate::diagnostic::Problem;
use crate::tree::*;
use crate::{Feature, Options};
use itertools::Itertools;
use shaderport_webgpu::Limit;
use shaderport_webgpu::layout::IMMEDIATES;

pub(super) fn run(shaders: &mut [Shader], options: &Options) {
    let is_pushed =
        |variable: &Variable| matches!(variable.class, Class::Block(Space::PushConstant, _));
    let blocks = shaders
        .iter()
        .enumerate()
        .flat_map(|(stage, Shader { module, .. })| {
            module
                .globals_where(is_pushed)
                .into_iter()
                .map(move |id| (stage, id))
        });
    let blocks = Vec::from_iter(blocks);
    if !options.features.contains(&Feature::Immediates) || blocks.is_empty() {
        return;
    }
    let place = |&(stage, id): &(usize, VarId)| {
        let Binding { group, number, .. } = shaders[stage].module[id].binding;
        (group, number)
    };
    let most = resources::limits(options)[Limit::ImmediateSize];
    let obstacle = match blocks.iter().map(place).all_equal() {
        true => (blocks.iter()).find_map(|&(stage, id)| obstacle(&shaders[stage].module, id, most)),
        false => Some("the pipeline has several such blocks".into()),
    };
    for (stage, id) in blocks {
        let Shader { module, problems } = &mut shaders[stage];
        let span = module[id].origin.span;
        if let Some(cause) = &obstacle {
            let message = format!("these push constants stay a uniform block, since {cause}");
            resources::tell_host(options, problems, Problem::warning(span, message));
            continue;
        }
        let binding = &mut module[id].binding;
        (binding.group, binding.number) = IMMEDIATES;
        problems.extend(module.require(Feature::Immediates, span, "immediates"));
    }
}

/// Why a browser would not take the block as immediates. A host writes it in steps of 16 bytes.
fn obstacle(module: &Module, id: VarId, most: u32) -> Option<String> {
    let ty = &module[id].ty;
    let bytes = match *ty {
        Type::Struct(block) => module[block].block_size?.next_multiple_of(16),
        _ => 0,
    };
    let is_unfit =
        |part: &Type| matches!(part, Type::Array(..)) || part.scalar() == Some(Scalar::Half);
    match ty.contains(module, &is_unfit) {
        true => Some("immediates hold no arrays and no 16-bit floats".into()),
        false => (bytes > most).then(|| {
            format!(
                "they take {bytes} bytes, and `{}` is {most}",
                Limit::ImmediateSize
            )
        }),
    }
}
