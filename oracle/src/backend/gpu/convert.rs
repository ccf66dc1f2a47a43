//! The manifest's and the WebGPU table's types as wgpu's.

use shaderport_manifest::{
    Blend, BlendFactor, BlendOperation, Compare, Filter, Format, Sampling, Wrap,
};
use shaderport_webgpu::layout::{
    Access, BindingType, BufferType, LayoutEntry, SampleType, SamplerType, Visibility,
};
use shaderport_webgpu::{Dimension, Limit, Limits};

/// The flags that `wgpu::Features` has under these names.
pub(super) fn features<'a>(names: impl IntoIterator<Item = &'a str>) -> wgpu::Features {
    let flags = names.into_iter().filter_map(wgpu::Features::from_name);
    flags.fold(wgpu::Features::empty(), |all, one| all | one)
}

/// The limits on sizes keep their defaults, which every scene fits.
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
        max_immediate_size: limits[Limit::ImmediateSize],
        ..Default::default()
    }
}

pub(crate) fn format(format: Format) -> wgpu::TextureFormat {
    macro_rules! same_name {
        ($($name:ident)*) => {
            match format {
                $(Format::$name => wgpu::TextureFormat::$name,)*
                // WebGPU allows that, and only these bits can be read back.
                _ if format.is_depth24() => wgpu::TextureFormat::Depth32Float,
                _ => unreachable!("a test holds this list to the table"),
            }
        };
    }
    same_name! {
        R8Unorm Rg8Unorm Rgba8Unorm R8Snorm Rg8Snorm Rgba8Snorm R8Uint Rg8Uint Rgba8Uint R8Sint
        Rg8Sint Rgba8Sint R16Float Rg16Float Rgba16Float R16Uint Rg16Uint Rgba16Uint R16Sint
        Rg16Sint Rgba16Sint R32Float Rg32Float Rgba32Float R32Uint Rg32Uint Rgba32Uint R32Sint
        Rg32Sint Rgba32Sint R16Unorm Rg16Unorm Rgba16Unorm R16Snorm Rg16Snorm Rgba16Snorm Bgra8Unorm
        Rgb10a2Unorm Rgb10a2Uint Rg11b10Ufloat Depth16Unorm Depth32Float Rgba8UnormSrgb Bgra8UnormSrgb
    }
}

pub(crate) fn dimension(dimension: Dimension) -> wgpu::TextureViewDimension {
    match dimension {
        Dimension::D1 => wgpu::TextureViewDimension::D1,
        Dimension::D2 => wgpu::TextureViewDimension::D2,
        Dimension::D2Array => wgpu::TextureViewDimension::D2Array,
        Dimension::Cube => wgpu::TextureViewDimension::Cube,
        Dimension::CubeArray => wgpu::TextureViewDimension::CubeArray,
        Dimension::D3 => wgpu::TextureViewDimension::D3,
    }
}

pub(super) fn layout_entry(entry: &LayoutEntry) -> wgpu::BindGroupLayoutEntry {
    let ty = match entry.ty {
        BindingType::Buffer {
            ty,
            min_binding_size,
        } => wgpu::BindingType::Buffer {
            ty: match ty {
                BufferType::Uniform => wgpu::BufferBindingType::Uniform,
                _ => wgpu::BufferBindingType::Storage {
                    read_only: ty == BufferType::ReadOnlyStorage,
                },
            },
            has_dynamic_offset: false,
            min_binding_size: wgpu::BufferSize::new(min_binding_size.into()),
        },
        BindingType::Texture {
            sample_type,
            view_dimension,
            multisampled,
        } => wgpu::BindingType::Texture {
            sample_type: match sample_type {
                SampleType::Depth => wgpu::TextureSampleType::Depth,
                SampleType::Sint => wgpu::TextureSampleType::Sint,
                SampleType::Uint => wgpu::TextureSampleType::Uint,
                _ => wgpu::TextureSampleType::Float {
                    filterable: sample_type == SampleType::Float,
                },
            },
            view_dimension: dimension(view_dimension),
            multisampled,
        },
        BindingType::StorageTexture {
            access,
            format: texels,
            view_dimension,
        } => wgpu::BindingType::StorageTexture {
            access: match access {
                Access::ReadOnly => wgpu::StorageTextureAccess::ReadOnly,
                Access::WriteOnly => wgpu::StorageTextureAccess::WriteOnly,
                Access::ReadWrite => wgpu::StorageTextureAccess::ReadWrite,
                Access::Atomic => wgpu::StorageTextureAccess::Atomic,
            },
            format: format(texels),
            view_dimension: dimension(view_dimension),
        },
        BindingType::Sampler { ty } => wgpu::BindingType::Sampler(match ty {
            SamplerType::Filtering => wgpu::SamplerBindingType::Filtering,
            SamplerType::NonFiltering => wgpu::SamplerBindingType::NonFiltering,
            SamplerType::Comparison => wgpu::SamplerBindingType::Comparison,
        }),
    };
    let stages = [
        (Visibility::VERTEX, wgpu::ShaderStages::VERTEX),
        (Visibility::FRAGMENT, wgpu::ShaderStages::FRAGMENT),
        (Visibility::COMPUTE, wgpu::ShaderStages::COMPUTE),
    ];
    let stages = stages
        .into_iter()
        .filter(|(ours, _)| entry.visibility.contains(*ours));
    wgpu::BindGroupLayoutEntry {
        binding: entry.binding,
        visibility: stages.fold(wgpu::ShaderStages::NONE, |all, (_, stage)| all | stage),
        ty,
        count: entry.count.and_then(std::num::NonZeroU32::new),
    }
}

pub(super) fn compare(compare: Compare) -> wgpu::CompareFunction {
    match compare {
        Compare::Never => wgpu::CompareFunction::Never,
        Compare::Less => wgpu::CompareFunction::Less,
        Compare::Equal => wgpu::CompareFunction::Equal,
        Compare::LessEqual => wgpu::CompareFunction::LessEqual,
        Compare::Greater => wgpu::CompareFunction::Greater,
        Compare::NotEqual => wgpu::CompareFunction::NotEqual,
        Compare::GreaterEqual => wgpu::CompareFunction::GreaterEqual,
        _ => wgpu::CompareFunction::Always,
    }
}

pub(super) fn sampler(sampling: Sampling) -> wgpu::SamplerDescriptor<'static> {
    let filter = match sampling.filter {
        Filter::Linear => wgpu::FilterMode::Linear,
        _ => wgpu::FilterMode::Nearest,
    };
    let wrap = match sampling.wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Border => wgpu::AddressMode::ClampToBorder,
        _ => wgpu::AddressMode::ClampToEdge,
    };
    wgpu::SamplerDescriptor {
        address_mode_u: wrap,
        address_mode_v: wrap,
        address_mode_w: wrap,
        mag_filter: filter,
        min_filter: filter,
        mipmap_filter: match sampling.mip_filter {
            Filter::Linear => wgpu::MipmapFilterMode::Linear,
            _ => wgpu::MipmapFilterMode::Nearest,
        },
        compare: sampling.compare.map(compare),
        border_color: (sampling.wrap == Wrap::Border)
            .then_some(wgpu::SamplerBorderColor::TransparentBlack),
        ..Default::default()
    }
}

pub(super) fn blend(blend: Blend) -> wgpu::BlendState {
    let factor = |factor| match factor {
        BlendFactor::Zero => wgpu::BlendFactor::Zero,
        BlendFactor::Src => wgpu::BlendFactor::Src,
        BlendFactor::OneMinusSrc => wgpu::BlendFactor::OneMinusSrc,
        BlendFactor::SrcAlpha => wgpu::BlendFactor::SrcAlpha,
        BlendFactor::OneMinusSrcAlpha => wgpu::BlendFactor::OneMinusSrcAlpha,
        BlendFactor::Dst => wgpu::BlendFactor::Dst,
        BlendFactor::OneMinusDst => wgpu::BlendFactor::OneMinusDst,
        BlendFactor::DstAlpha => wgpu::BlendFactor::DstAlpha,
        BlendFactor::OneMinusDstAlpha => wgpu::BlendFactor::OneMinusDstAlpha,
        _ => wgpu::BlendFactor::One,
    };
    let operation = match blend.operation {
        Some(BlendOperation::Subtract) => wgpu::BlendOperation::Subtract,
        Some(BlendOperation::ReverseSubtract) => wgpu::BlendOperation::ReverseSubtract,
        Some(BlendOperation::Min) => wgpu::BlendOperation::Min,
        Some(BlendOperation::Max) => wgpu::BlendOperation::Max,
        _ => wgpu::BlendOperation::Add,
    };
    let component = |source, destination| wgpu::BlendComponent {
        src_factor: factor(source),
        dst_factor: factor(destination),
        operation,
    };
    wgpu::BlendState {
        color: component(blend.source, blend.destination),
        alpha: component(
            blend.source_alpha.unwrap_or(blend.source),
            blend.destination_alpha.unwrap_or(blend.destination),
        ),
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
        for &limit in Limit::ALL.iter().filter(|own| !own.depends_on_sizes()) {
            let raised = format!("{:?}", limits(&Limits::new(&[], &[(limit, 77_777)])));
            let field = limit.name().replace('-', "_");
            assert!(raised.contains(&format!(" {field}: 77777,")), "{limit}");
        }
        let defaults = format!("{:?}", wgpu::Limits::default());
        for limit in Limit::ALL.iter().filter(|own| own.depends_on_sizes()) {
            let (field, value) = (limit.name().replace('-', "_"), limit.default_value());
            assert!(defaults.contains(&format!(" {field}: {value},")), "{limit}");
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
            assert!(format!("{theirs:?}") == ours.wgpu_name() || ours.is_depth24());
            assert_eq!(
                ours.wgpu_name().to_lowercase(),
                ours.name().replace('-', "")
            );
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
