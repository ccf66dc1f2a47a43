//! Parts of the description as expressions of wgpu's types. Our variants have wgpu's names.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::host::{
    Binding, BindingType, Blend, BufferType, Feature, Format, Limit, SampleType, Visibility,
};

/// `formats` are those of the textures that the device must be able to create.
pub fn features(features: &[Feature], formats: impl Iterator<Item = Format>) -> String {
    let names = features.iter().flat_map(|own| own.wgpu_names()).copied();
    let names = names.chain(formats.filter_map(Format::wgpu_feature));
    let mut unions = (names.unique()).map(|name| format!(".union(wgpu::Features::{name})"));
    format!("wgpu::Features::empty(){}", unions.join(""))
}

/// `None` if core WebGPU's defaults are enough.
pub fn raised_limits(needed: &BTreeMap<Limit, u32>) -> Option<String> {
    let raised: String = (needed.iter())
        .filter(|(limit, needed)| **needed > limit.default_value())
        .map(|(limit, needed)| format!("{}: {needed}, ", limit.name().replace('-', "_")))
        .collect();
    (!raised.is_empty()).then(|| format!("wgpu::Limits {{ {raised}..wgpu::Limits::defaults() }}"))
}

pub fn format(format: Format) -> String {
    format!("wgpu::TextureFormat::{}", format.wgpu_name())
}

/// Its lines are indented as a field of a list's element.
pub fn blend(blend: Option<Blend>) -> String {
    let Some(blend) = blend else {
        return "None".to_owned();
    };
    let component = |source, destination| {
        format!(
            "wgpu::BlendComponent {{ src_factor: wgpu::BlendFactor::{source:?}, dst_factor: wgpu::BlendFactor::{destination:?}, operation: wgpu::BlendOperation::{:?} }}",
            blend.operation
        )
    };
    format!(
        "Some(wgpu::BlendState {{\n            color: {},\n            alpha: {},\n        }})",
        component(blend.source, blend.destination),
        component(blend.source_alpha, blend.destination_alpha)
    )
}

/// As an element of a list.
pub fn layout_entry(binding: &Binding) -> String {
    let count = binding.count.map_or("None".to_owned(), |count| {
        format!("core::num::NonZeroU32::new({count})")
    });
    format!(
        "    // {}
    wgpu::BindGroupLayoutEntry {{
        binding: {},
        visibility: wgpu::ShaderStages::{},
        ty: wgpu::BindingType::{},
        count: {count},
    }},",
        binding.wgsl_name,
        binding.binding,
        stages(binding.visibility),
        binding_type(binding.layout)
    )
}

pub fn stages(visibility: Visibility) -> String {
    let names: Vec<_> = visibility.names().map(str::to_uppercase).collect();
    match names.is_empty() {
        true => "NONE".to_owned(),
        false => names.join("_"),
    }
}

pub fn binding_type(layout: BindingType) -> String {
    match layout {
        BindingType::Buffer {
            ty,
            min_binding_size,
        } => {
            let ty = match ty {
                BufferType::Uniform => "Uniform",
                BufferType::Storage => "Storage { read_only: false }",
                BufferType::ReadOnlyStorage => "Storage { read_only: true }",
            };
            format!(
                "Buffer {{ ty: wgpu::BufferBindingType::{ty}, has_dynamic_offset: false, min_binding_size: wgpu::BufferSize::new({min_binding_size}) }}"
            )
        }
        BindingType::Texture {
            sample_type,
            view_dimension,
            multisampled,
        } => {
            let sample_type = match sample_type {
                SampleType::Float => "Float { filterable: true }".to_owned(),
                SampleType::UnfilterableFloat => "Float { filterable: false }".to_owned(),
                other => format!("{other:?}"),
            };
            format!(
                "Texture {{ sample_type: wgpu::TextureSampleType::{sample_type}, view_dimension: wgpu::TextureViewDimension::{view_dimension:?}, multisampled: {multisampled} }}"
            )
        }
        BindingType::StorageTexture {
            access,
            format,
            view_dimension,
        } => format!(
            "StorageTexture {{ access: wgpu::StorageTextureAccess::{access:?}, format: {}, view_dimension: wgpu::TextureViewDimension::{view_dimension:?} }}",
            self::format(format)
        ),
        BindingType::Sampler { ty } => format!("Sampler(wgpu::SamplerBindingType::{ty:?})"),
    }
}
