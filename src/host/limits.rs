//! How much of each limit a pass needs, as WebGPU counts it, and whether the target has that much.

use std::collections::BTreeMap;

use itertools::Itertools;
use shaderport_manifest::{Error, Indirect, Manifest};
use shaderport_plan::wgsl::Entry;

use super::{BindingType, BufferType, Description, Format, Limit, Pass, Visibility};

/// An error for each limit that a pass needs more of than its target has, and for each use of a format that the target lacks.
pub fn exceeded(manifest: &Manifest, description: &Description) -> Result<Vec<Error>, Error> {
    let capabilities = manifest.capabilities()?;
    let target = &capabilities.limits;
    let mut errors = Vec::new();
    for (declared, pass) in manifest.passes.iter().zip(&description.passes) {
        let refusals = (pass.texture_uses())
            .filter_map(|(name, format, usage)| capabilities.allows(name, format, usage).err());
        let refusal = |message: String| manifest.error(declared.name.span(), message);
        let help = "choose another `format`, or name the feature under [target]";
        errors.extend(
            refusals.map(|cause| refusal(format!("in pass `{}`, {cause}", pass.name)).help(help)),
        );
        let mut writable = (pass.bindings.iter()).filter(
            |own| matches!(own.layout, BindingType::Buffer { ty, .. } if ty == BufferType::Storage),
        );
        if let Some(Indirect { buffer, .. }) = &declared.indirect
            && writable.any(|own| own.resource.as_deref() == Some(buffer))
        {
            let message = format!(
                "pass `{}` takes its arguments from `{buffer}`, so WebGPU lets it bind that only as `readonly`",
                pass.name
            );
            errors.push(manifest.error(buffer.span(), message));
        }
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
            errors.push(refusal(message).help(help));
        }
    }
    Ok(errors)
}

pub(super) fn needed(pass: &Pass, entries: &[Entry]) -> BTreeMap<Limit, u32> {
    let mut needs = vec![(Limit::ImmediateSize, pass.immediate_size())];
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
    for entry in entries {
        needs.extend(bound_in(pass, entry.visibility()));
        needs.extend(entry.io_limits());
    }
    let mut targets: Vec<_> = pass.targets.iter().collect();
    targets.sort_by_key(|target| target.slot.location);
    let bytes = Format::attachment_bytes(targets.iter().filter_map(|target| target.format));
    needs.push((Limit::ColorAttachmentBytesPerSample, bytes));
    if let Some([x, y, z]) = pass.workgroup_size {
        let constants =
            (pass.overrides.iter()).filter_map(|own| Some((own.id.to_string(), own.value?)));
        let bytes = entries[0].workgroup_bytes(&Vec::from_iter(constants));
        let invocations = x.saturating_mul(y).saturating_mul(z);
        needs.extend([
            (Limit::ComputeWorkgroupSizeX, x),
            (Limit::ComputeWorkgroupSizeY, y),
            (Limit::ComputeWorkgroupSizeZ, z),
            (Limit::ComputeInvocationsPerWorkgroup, invocations),
            (
                Limit::ComputeWorkgroupStorageSize,
                bytes.try_into().unwrap_or(u32::MAX),
            ),
        ]);
    }
    needs.retain(|(_, needed)| *needed > 0);
    BTreeMap::from_iter(needs.into_iter().into_grouping_map().max())
}

/// The layout's entries count against each stage that sees them, used or not.
fn bound_in(pass: &Pass, stage: Visibility) -> BTreeMap<Limit, u32> {
    use Limit::*;
    let mut counts = BTreeMap::<Limit, u32>::new();
    let in_stage = |vertex, fragment| match stage {
        Visibility::VERTEX => Some(vertex),
        Visibility::FRAGMENT => Some(fragment),
        _ => None,
    };
    for binding in (pass.bindings.iter()).filter(|own| own.visibility.contains(stage)) {
        let (limit, narrower) = match (binding.layout, binding.count) {
            (BindingType::Sampler { .. }, Some(_)) => (
                BindingArrayElementsPerShaderStage,
                Some(BindingArraySamplerElementsPerShaderStage),
            ),
            (_, Some(_)) => (BindingArrayElementsPerShaderStage, None),
            (BindingType::Sampler { .. }, _) => (SamplersPerShaderStage, None),
            (BindingType::Texture { .. }, _) => (SampledTexturesPerShaderStage, None),
            _ if binding.is_uniform() => (UniformBuffersPerShaderStage, None),
            (BindingType::Buffer { .. }, _) => (
                StorageBuffersPerShaderStage,
                in_stage(StorageBuffersInVertexStage, StorageBuffersInFragmentStage),
            ),
            _ => (
                StorageTexturesPerShaderStage,
                in_stage(StorageTexturesInVertexStage, StorageTexturesInFragmentStage),
            ),
        };
        for limit in [limit].into_iter().chain(narrower) {
            let count = counts.entry(limit).or_default();
            *count = count.saturating_add(binding.count.unwrap_or(1));
        }
    }
    counts
}

/// A texture that a lowered image has widened fits neither a fragment shader's output, which has the
/// channels of upstream's format, nor an image that another pass keeps in that format.
pub(crate) fn check_widened(manifest: &Manifest, description: &Description) -> Result<(), Error> {
    let resources = description.plan.resources.iter();
    for texture in resources.filter(|own| own.stored != own.format) {
        let (name, own, wider) = (&texture.name, texture.format, texture.stored);
        let is_it = |resource: &Option<String>| resource.as_deref() == Some(name);
        for pass in &description.passes {
            let mut images = pass
                .bindings
                .iter()
                .filter(|it| matches!(it.layout, BindingType::StorageTexture { .. }));
            let (message, help) = if pass.targets.iter().any(|it| is_it(&it.texture)) {
                (
                    format!("`{name}` is drawn into as {own}, and is also an image, which core WebGPU needs as {wider}"),
                    "give it a format that core WebGPU can store, or name the feature that has this one under [target]".into(),
                )
            } else if images.any(|it| it.lowered.is_none() && is_it(&it.resource)) {
                (
                    format!(
                        "`{name}` is an image of {own} in pass `{}`, and the target needs it as {wider} in another",
                        pass.name
                    ),
                    format!("give it `format = \"{wider}\"`"),
                )
            } else {
                continue;
            };
            return Err(manifest.error(name.span(), message).help(help));
        }
    }
    Ok(())
}
