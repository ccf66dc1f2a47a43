//! How much of each limit a pass needs, as WebGPU counts it, and whether the target has that much.

use std::collections::BTreeMap;

use naga::{AddressSpace, BuiltIn, Module};
use shaderport_manifest::{Error, Manifest};

use super::shader::{Io, Shader, location};
use super::{BindingType, BufferType, Description, Format, Limit, Pass, Stage, Visibility};

/// An error for each limit that a pass needs more of than its target has, and for each use of a format that the target lacks.
pub fn exceeded(manifest: &Manifest, description: &Description) -> Result<Vec<Error>, Error> {
    let capabilities = manifest.capabilities()?;
    let target = &capabilities.limits;
    let mut errors = Vec::new();
    for (declared, pass) in manifest.passes.iter().zip(&description.passes) {
        let refusals = (pass.texture_uses())
            .filter_map(|(name, format, usage)| capabilities.allows(name, format, usage).err());
        errors.extend(refusals.map(|cause| {
            let error = manifest.error(
                declared.name.span(),
                format!("in pass `{}`, {cause}", pass.name),
            );
            error.help("choose another `format`, or name the feature under [target]")
        }));
        let over = |limit: &Limit| {
            pass.limits
                .get(limit)
                .is_some_and(|needed| *needed > target[*limit])
        };
        for (&limit, &needed) in pass.limits.iter().filter(|(limit, _)| over(limit)) {
            // Raising the limit on every stage raises this one with it.
            if limit.of_every_stage().as_ref().is_some_and(over) {
                continue;
            }
            let message = format!(
                "pass `{}` needs a `{limit}` of {needed}, and the target's limit is {}",
                pass.name, target[limit]
            );
            let help = format!(
                "if every device that you ship on has more, set `{limit} = {needed}` under [target.limits]"
            );
            errors.push(manifest.error(declared.name.span(), message).help(help));
        }
    }
    Ok(errors)
}

pub(super) fn needed(pass: &Pass, shaders: &[Shader<'_>]) -> BTreeMap<Limit, u32> {
    let mut needs = Vec::new();
    for binding in &pass.bindings {
        needs.push((Limit::BindGroups, binding.group.saturating_add(1)));
        needs.push((
            Limit::BindingsPerBindGroup,
            binding.binding.saturating_add(1),
        ));
        if let BindingType::Buffer {
            ty: BufferType::Uniform,
            min_binding_size,
        } = binding.layout
        {
            needs.push((Limit::UniformBufferBindingSize, min_binding_size));
        }
    }
    for shader in shaders {
        needs.extend(bound_in(pass, shader.visibility()));
        needs.extend(match shader.reflection.stage {
            Stage::Vertex => of_vertex_stage(shader),
            Stage::Fragment => of_fragment_stage(pass, shader),
            _ => of_compute_stage(pass, shader),
        });
    }
    let mut most = BTreeMap::new();
    for (limit, needed) in needs.into_iter().filter(|(_, needed)| *needed > 0) {
        let known = most.entry(limit).or_insert(needed);
        *known = needed.max(*known);
    }
    most
}

/// The layout's entries count against each stage that sees them, used or not.
fn bound_in(pass: &Pass, stage: Visibility) -> BTreeMap<Limit, u32> {
    use Limit::*;
    let mut counts = BTreeMap::<Limit, u32>::new();
    for binding in pass
        .bindings
        .iter()
        .filter(|binding| binding.visibility.contains(stage))
    {
        let limits: &[Limit] = match (binding.layout, binding.count, stage) {
            (BindingType::Sampler { .. }, Some(_), _) => &[
                BindingArrayElementsPerShaderStage,
                BindingArraySamplerElementsPerShaderStage,
            ],
            (_, Some(_), _) => &[BindingArrayElementsPerShaderStage],
            (BindingType::Sampler { .. }, ..) => &[SamplersPerShaderStage],
            (BindingType::Texture { .. }, ..) => &[SampledTexturesPerShaderStage],
            (
                BindingType::Buffer {
                    ty: BufferType::Uniform,
                    ..
                },
                ..,
            ) => &[UniformBuffersPerShaderStage],
            (BindingType::Buffer { .. }, _, Visibility::VERTEX) => {
                &[StorageBuffersPerShaderStage, StorageBuffersInVertexStage]
            }
            (BindingType::Buffer { .. }, _, Visibility::FRAGMENT) => {
                &[StorageBuffersPerShaderStage, StorageBuffersInFragmentStage]
            }
            (BindingType::Buffer { .. }, ..) => &[StorageBuffersPerShaderStage],
            (_, _, Visibility::VERTEX) => {
                &[StorageTexturesPerShaderStage, StorageTexturesInVertexStage]
            }
            (_, _, Visibility::FRAGMENT) => &[
                StorageTexturesPerShaderStage,
                StorageTexturesInFragmentStage,
            ],
            _ => &[StorageTexturesPerShaderStage],
        };
        for limit in limits {
            let count = counts.entry(*limit).or_default();
            *count = count.saturating_add(binding.count.unwrap_or(1));
        }
    }
    counts
}

fn of_vertex_stage(shader: &Shader<'_>) -> Vec<(Limit, u32)> {
    let outputs = shader.outputs();
    // Four clip distances take the last location that is free.
    let clip_distances = (outputs.iter())
        .filter(|(binding, _)| **binding == naga::Binding::BuiltIn(BuiltIn::ClipDistances))
        .map(|(_, ty)| {
            shader.module.types[*ty]
                .inner
                .size(shader.module.to_ctx())
                .div_ceil(16)
        });
    vec![
        (Limit::VertexAttributes, locations(&shader.inputs())),
        (
            Limit::InterStageShaderVariables,
            locations(&outputs).saturating_add(clip_distances.sum()),
        ),
    ]
}

fn of_fragment_stage(pass: &Pass, shader: &Shader<'_>) -> Vec<(Limit, u32)> {
    let inputs = shader.inputs();
    // Every built-in input but the position takes the room of a varying.
    let variables = (inputs.iter()).filter(|(binding, _)| {
        !matches!(binding, naga::Binding::BuiltIn(BuiltIn::Position { .. }))
    });
    let mut targets: Vec<_> = pass.targets.iter().collect();
    targets.sort_by_key(|target| target.slot.location);
    let formats = targets.iter().filter_map(|target| target.format);
    vec![
        (
            Limit::InterStageShaderVariables,
            locations(&inputs).max(variables.count() as u32),
        ),
        (Limit::ColorAttachments, locations(&shader.outputs())),
        (
            Limit::ColorAttachmentBytesPerSample,
            Format::attachment_bytes(formats),
        ),
    ]
}

fn of_compute_stage(pass: &Pass, shader: &Shader<'_>) -> Vec<(Limit, u32)> {
    let [x, y, z] = pass.workgroup_size.unwrap_or_default();
    // An array whose length is a specialization constant has no size until those are set.
    let specialized = shader.specialized(&pass.overrides);
    let (module, uses) = match &specialized {
        Some((module, info)) => (module.as_ref(), info.get_entry_point(0)),
        None => (&shader.module, shader.uses()),
    };
    vec![
        (Limit::ComputeWorkgroupSizeX, x),
        (Limit::ComputeWorkgroupSizeY, y),
        (Limit::ComputeWorkgroupSizeZ, z),
        (
            Limit::ComputeInvocationsPerWorkgroup,
            x.saturating_mul(y).saturating_mul(z),
        ),
        (
            Limit::ComputeWorkgroupStorageSize,
            workgroup_bytes(module, uses),
        ),
    ]
}

fn workgroup_bytes(module: &Module, uses: &naga::valid::FunctionInfo) -> u32 {
    (module.global_variables.iter())
        .filter(|(handle, global)| {
            global.space == AddressSpace::WorkGroup && !uses[*handle].is_empty()
        })
        .map(|(_, global)| {
            module.types[global.ty]
                .inner
                .size(module.to_ctx())
                .next_multiple_of(16)
        })
        .fold(0, u32::saturating_add)
}

/// One past the highest location.
fn locations(all: &[Io<'_>]) -> u32 {
    let highest = all.iter().filter_map(location).max();
    highest.map_or(0, |location| location.saturating_add(1))
}
