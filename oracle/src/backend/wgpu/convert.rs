//! The WebGPU table's types as wgpu's.

use shaderport_manifest::Format;
use shaderport_webgpu::{Limit, Limits};

/// The flags that `wgpu::Features` has under these names.
pub(super) fn features<'a>(names: impl IntoIterator<Item = &'a str>) -> wgpu::Features {
    names
        .into_iter()
        .filter_map(wgpu::Features::from_name)
        .fold(wgpu::Features::empty(), |all, one| all | one)
}

pub(super) fn limits(limits: &Limits) -> wgpu::Limits {
    wgpu::Limits {
        max_bind_groups: limits[Limit::BindGroups],
        max_bindings_per_bind_group: limits[Limit::BindingsPerBindGroup],
        max_sampled_textures_per_shader_stage: limits[Limit::SampledTexturesPerShaderStage],
        max_samplers_per_shader_stage: limits[Limit::SamplersPerShaderStage],
        max_storage_textures_per_shader_stage: limits[Limit::StorageTexturesPerShaderStage],
        max_storage_textures_in_vertex_stage: limits[Limit::StorageTexturesInVertexStage],
        max_storage_textures_in_fragment_stage: limits[Limit::StorageTexturesInFragmentStage],
        max_storage_buffers_per_shader_stage: limits[Limit::StorageBuffersPerShaderStage],
        max_storage_buffers_in_vertex_stage: limits[Limit::StorageBuffersInVertexStage],
        max_storage_buffers_in_fragment_stage: limits[Limit::StorageBuffersInFragmentStage],
        max_uniform_buffers_per_shader_stage: limits[Limit::UniformBuffersPerShaderStage],
        max_uniform_buffer_binding_size: limits[Limit::UniformBufferBindingSize].into(),
        max_compute_workgroup_storage_size: limits[Limit::ComputeWorkgroupStorageSize],
        max_compute_invocations_per_workgroup: limits[Limit::ComputeInvocationsPerWorkgroup],
        max_compute_workgroup_size_x: limits[Limit::ComputeWorkgroupSizeX],
        max_compute_workgroup_size_y: limits[Limit::ComputeWorkgroupSizeY],
        max_compute_workgroup_size_z: limits[Limit::ComputeWorkgroupSizeZ],
        max_vertex_attributes: limits[Limit::VertexAttributes],
        max_inter_stage_shader_variables: limits[Limit::InterStageShaderVariables],
        max_color_attachments: limits[Limit::ColorAttachments],
        max_color_attachment_bytes_per_sample: limits[Limit::ColorAttachmentBytesPerSample],
        max_binding_array_elements_per_shader_stage: limits
            [Limit::BindingArrayElementsPerShaderStage],
        max_binding_array_sampler_elements_per_shader_stage: limits
            [Limit::BindingArraySamplerElementsPerShaderStage],
        ..Default::default()
    }
}

pub(super) fn format(format: Format) -> wgpu::TextureFormat {
    macro_rules! same_name {
        ($($name:ident)*) => {
            match format {
                $(Format::$name => wgpu::TextureFormat::$name,)*
                _ => unreachable!("a test holds this list to the table"),
            }
        };
    }
    same_name! {
        R8Unorm Rg8Unorm Rgba8Unorm R8Snorm Rg8Snorm Rgba8Snorm R8Uint Rg8Uint Rgba8Uint R8Sint
        Rg8Sint Rgba8Sint R16Float Rg16Float Rgba16Float R16Uint Rg16Uint Rgba16Uint R16Sint
        Rg16Sint Rgba16Sint R32Float Rg32Float Rgba32Float R32Uint Rg32Uint Rgba32Uint R32Sint
        Rg32Sint Rgba32Sint R16Unorm Rg16Unorm Rgba16Unorm R16Snorm Rg16Snorm Rgba16Snorm Bgra8Unorm
        Rgb10a2Unorm Rgb10a2Uint Rg11b10Ufloat Depth16Unorm Depth32Float
    }
}

/// wgpu has its own account of WebGPU, which the table must agree with.
#[cfg(test)]
mod tests {
    use shaderport_webgpu::{Feature, Support, Usage};
    use wgpu::{TextureFormatFeatureFlags as Flags, TextureUsages};

    use super::*;

    #[test]
    fn every_limit_has_its_field_and_its_default() {
        assert_eq!(limits(&Limits::default()), wgpu::Limits::default());
        for &limit in Limit::ALL {
            let raised = format!("{:?}", limits(&Limits::new(&[], &[(limit, 77_777)])));
            let field = limit.name().replace('-', "_");
            assert!(raised.contains(&format!(" {field}: 77777,")), "{limit}");
        }
    }

    #[test]
    fn every_feature_has_its_flags() {
        for feature in Feature::ALL {
            let names = feature.wgpu_names();
            assert_eq!(
                features(names.iter().copied()).iter().count(),
                names.len().max(1),
                "{feature}"
            );
        }
    }

    #[test]
    fn every_format_has_its_namesake_and_its_usages() {
        for &ours in Format::ALL {
            let theirs = format(ours);
            assert_eq!(format!("{theirs:?}"), ours.wgpu_name());
            assert_eq!(ours.wgpu_name().to_lowercase(), ours.name());
            assert_eq!(theirs.block_copy_size(None), Some(ours.bytes() as u32));
            assert_eq!(theirs.required_features(), features(ours.wgpu_feature()));
            if ours.wgpu_feature().is_some() {
                continue;
            }
            if let Some(cost) = theirs.target_pixel_byte_cost() {
                assert_eq!(Format::attachment_bytes([ours]), cost, "{ours}");
            }
            let core = theirs.guaranteed_format_features(wgpu::Features::empty());
            let draws = core
                .allowed_usages
                .contains(TextureUsages::RENDER_ATTACHMENT);
            for (usage, allowed) in [
                (Usage::Filter, core.flags.contains(Flags::FILTERABLE)),
                (Usage::Draw, draws),
                (Usage::Blend, draws && core.flags.contains(Flags::BLENDABLE)),
                (
                    Usage::Multisample,
                    draws && core.flags.contains(Flags::MULTISAMPLE_X4),
                ),
                (Usage::Store, core.flags.contains(Flags::STORAGE_WRITE_ONLY)),
                (
                    Usage::ReadWrite,
                    core.flags.contains(Flags::STORAGE_READ_WRITE),
                ),
            ] {
                assert_eq!(
                    ours.support(usage) == Support::Core,
                    allowed,
                    "{ours} {usage:?}"
                );
            }
        }
    }
}
