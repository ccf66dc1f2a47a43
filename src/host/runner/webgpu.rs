//! WebGPU's enums and descriptors, as each language spells them.

use shaderport_webgpu::Scalar;
use shaderport_webgpu::layout::LayoutEntry;

use super::code::{Code, array, literal, optional, record, verbatim};
use crate::host::rust::wgpu;
use crate::host::{BindingType, Blend, Compare, Format, Sampling, VertexBuffer, Wrap};
use crate::text::word;

/// A variant of wgpu's enum `ty`, and its name in WebGPU.
pub fn variant(ty: &str, rust: impl std::fmt::Debug, typescript: impl std::fmt::Display) -> Code {
    verbatim(format!("wgpu::{ty}::{rust:?}"), format!("\"{typescript}\""))
}

pub fn format(format: Format) -> Code {
    verbatim(wgpu::format(format), format!("\"{format}\""))
}

pub fn compare(compare: Compare) -> Code {
    variant("CompareFunction", compare, word(compare))
}

pub fn encoding(scalar: Scalar) -> Code {
    let name = format!("{scalar:?}");
    verbatim(
        format!("Encoding::{name}"),
        format!("\"{}\"", name.to_lowercase()),
    )
}

/// `of` is `Texture` or `Buffer`.
pub fn usage<'a>(of: &str, flags: impl IntoIterator<Item = &'a str> + Clone) -> Code {
    let joined = |prefix: String| {
        let flags = flags.clone().into_iter().map(|flag| prefix.clone() + flag);
        flags.collect::<Vec<_>>().join(" | ")
    };
    verbatim(
        joined(format!("wgpu::{of}Usages::")),
        joined(format!("GPU{of}Usage.")),
    )
}

/// The arguments of `create_sampler` after the first.
pub fn sampling(sampling: Sampling) -> [Code; 4] {
    let (rust, typescript) = match sampling.wrap {
        Wrap::Repeat => ("Repeat", "repeat"),
        Wrap::Mirror => ("MirrorRepeat", "mirror-repeat"),
        _ => ("ClampToEdge", "clamp-to-edge"),
    };
    [
        variant("FilterMode", sampling.filter, word(sampling.filter)),
        variant(
            "MipmapFilterMode",
            sampling.mip_filter,
            word(sampling.mip_filter),
        ),
        variant("AddressMode", format_args!("{rust}"), typescript),
        optional(sampling.compare.map(compare)),
    ]
}

pub fn layout_entry(entry: LayoutEntry) -> Code {
    let (group, number, visibility, layout) =
        (entry.group, entry.binding, entry.visibility, entry.ty);
    let kind = match layout {
        BindingType::Buffer {
            ty,
            min_binding_size,
        } => {
            format!("buffer: {{ type: \"{ty}\", minBindingSize: {min_binding_size} }}")
        }
        BindingType::Texture {
            sample_type,
            view_dimension,
            multisampled,
        } => {
            let more = if multisampled {
                ", multisampled: true"
            } else {
                ""
            };
            format!(
                "texture: {{ sampleType: \"{sample_type}\", viewDimension: \"{view_dimension}\"{more} }}"
            )
        }
        BindingType::StorageTexture {
            access,
            format,
            view_dimension,
        } => format!(
            "storageTexture: {{ access: \"{access}\", format: \"{format}\", viewDimension: \"{view_dimension}\" }}"
        ),
        BindingType::Sampler { ty } => format!("sampler: {{ type: \"{ty}\" }}"),
    };
    let stages = visibility
        .names()
        .map(|stage| format!("GPUShaderStage.{}", stage.to_uppercase()));
    let stages = stages
        .reduce(|all, stage| format!("{all} | {stage}"))
        .unwrap_or("0".into());
    verbatim(
        format!(
            "({group}, {number}, wgpu::ShaderStages::{}, wgpu::BindingType::{})",
            wgpu::stages(visibility),
            wgpu::binding_type(layout)
        ),
        format!("{{ group: {group}, binding: {number}, visibility: {stages}, {kind} }}"),
    )
}

pub fn color_target(stored: Format, blend: Option<Blend>) -> Code {
    let Some(blend) = blend else {
        let rust = format!("{}.into()", wgpu::format(stored));
        return verbatim(rust, format!("{{ format: \"{stored}\" }}"));
    };
    let component = |source, destination| {
        let factor = |factor| variant("BlendFactor", factor, word(factor));
        let operation = variant("BlendOperation", blend.operation, word(blend.operation));
        let fields = [
            ("src_factor", factor(source)),
            ("dst_factor", factor(destination)),
            ("operation", operation),
        ];
        record("wgpu::BlendComponent", fields)
    };
    let color = component(blend.source, blend.destination);
    let alpha = component(blend.source_alpha, blend.destination_alpha);
    let state = record("wgpu::BlendState", [("color", color), ("alpha", alpha)]);
    let fields = [
        ("format", format(stored)),
        ("blend", optional(Some(state))),
        (
            "write_mask",
            verbatim("wgpu::ColorWrites::ALL", "GPUColorWrite.ALL"),
        ),
    ];
    record("wgpu::ColorTargetState", fields)
}

pub fn vertex_buffer(buffer: &VertexBuffer) -> Code {
    let attributes = buffer.attributes.iter().map(|attribute| {
        let name = attribute.format.to_string();
        let rust = name[..1].to_uppercase() + &name[1..];
        let fields = [
            (
                "format",
                variant("VertexFormat", format_args!("{rust}"), name),
            ),
            ("offset", literal(attribute.offset)),
            ("shader_location", literal(attribute.location)),
        ];
        record("wgpu::VertexAttribute", fields)
    });
    let step = match buffer.per_instance {
        true => variant("VertexStepMode", format_args!("Instance"), "instance"),
        false => variant("VertexStepMode", format_args!("Vertex"), "vertex"),
    };
    let fields = [
        ("array_stride", literal(buffer.stride)),
        ("step_mode", step),
        ("attributes", array(attributes).borrowed()),
    ];
    optional(Some(record("wgpu::VertexBufferLayout", fields)))
}
