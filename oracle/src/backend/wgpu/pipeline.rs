//! Builds a pass's pipeline with an explicit layout. wgpu's automatic one takes every float
//! texture for filterable, which depth and 32-bit textures are not.

use shaderport_manifest::{Blend, BlendFactor, BlendOperation, Filter, Format, Wrap};
use shaderport_webgpu::Usage;

use super::entry::Entry;
use super::reflect::{Binding, Slot};
use super::{Gpu, texture_format};
use crate::encode::texels::texel_bytes;
use crate::plan::interface::Number;
use crate::plan::wiring::{Link, VertexLink, Wiring};

pub(super) enum Pipeline {
    Render(wgpu::RenderPipeline),
    Compute(wgpu::ComputePipeline),
}

pub(crate) struct WgpuProgram {
    pub gpu: Gpu,
    pub(super) pipeline: Pipeline,
    pub(super) layouts: Vec<wgpu::BindGroupLayout>,
    pub(super) bindings: Vec<Binding>,
    /// Parallel to `bindings`.
    pub(super) samplers: Vec<Option<wgpu::Sampler>>,
}

/// How the textures at `places` are sampled. A sampler that several share is linear if any is.
fn sampling<'a>(
    places: &[(u32, u32)],
    bindings: &[Binding],
    wiring: &'a Wiring,
) -> Option<&'a Link> {
    let links = bindings
        .iter()
        .filter(|at| places.contains(&(at.group, at.binding)))
        .filter_map(|at| match at.slot {
            Slot::Texture(index) => Some(&wiring.textures[index]),
            _ => None,
        });
    links.max_by_key(|link| link.filter == Filter::Linear)
}

fn is_linear(places: &[(u32, u32)], bindings: &[Binding], wiring: &Wiring) -> bool {
    sampling(places, bindings, wiring).is_some_and(|link| link.filter == Filter::Linear)
}

fn is_filtered(texture: &Binding, bindings: &[Binding], wiring: &Wiring) -> bool {
    bindings.iter().any(|other| match &other.slot {
        Slot::Sampler(places) => {
            places.contains(&(texture.group, texture.binding))
                && is_linear(places, bindings, wiring)
        }
        _ => false,
    })
}

impl WgpuProgram {
    /// `Err` is why the target refuses the pass.
    pub fn new(
        gpu: &Gpu,
        entries: &[Entry],
        bindings: Vec<Binding>,
        wiring: &Wiring,
    ) -> Result<Self, String> {
        check_target(gpu, entries, &bindings, wiring)?;
        let device = &gpu.device;
        let groups = bindings
            .iter()
            .map(|binding| binding.group.saturating_add(1))
            .max()
            .unwrap_or(0);
        if groups > device.limits().max_bind_groups {
            return Err(format!(
                "it uses {groups} bind groups, over the limit `max-bind-groups` of {}",
                device.limits().max_bind_groups
            ));
        }
        let layouts: Vec<_> = gpu.guard(|| {
            Ok((0..groups)
                .map(|group| layout(device, group, &bindings, wiring))
                .collect())
        })?;
        let layout = gpu.guard(|| {
            let bind_group_layouts = &layouts.iter().map(Some).collect::<Vec<_>>();
            Ok(
                device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                    label: None,
                    bind_group_layouts,
                    immediate_size: 0,
                }),
            )
        })?;
        let module = |entry: &Entry| {
            let source = wgpu::ShaderSource::Wgsl(entry.text.as_str().into());
            let descriptor = wgpu::ShaderModuleDescriptor {
                label: Some(&entry.file),
                source,
            };
            // SAFETY: the checks are on unless whoever set up a `Trial` vouched for the shader.
            gpu.guard(|| Ok(unsafe { device.create_shader_module_trusted(descriptor, gpu.checks) }))
        };
        let modules = entries.iter().map(module).collect::<Result<Vec<_>, _>>()?;
        let pipeline = gpu.guard(|| {
            Ok(match entries {
                [compute] => Pipeline::Compute(device.create_compute_pipeline(
                    &wgpu::ComputePipelineDescriptor {
                        label: Some(&compute.file),
                        layout: Some(&layout),
                        module: &modules[0],
                        entry_point: Some(&compute.name),
                        compilation_options: Default::default(),
                        cache: None,
                    },
                )),
                _ => Pipeline::Render(render_pipeline(device, &layout, entries, &modules, wiring)),
            })
        })?;
        let sampler = |binding: &Binding| match &binding.slot {
            Slot::Sampler(places) => Some(sampler(device, sampling(places, &bindings, wiring))),
            _ => None,
        };
        let samplers = bindings.iter().map(sampler).collect();
        Ok(Self {
            gpu: gpu.clone(),
            pipeline,
            layouts,
            bindings,
            samplers,
        })
    }
}

/// What a browser would refuse although this device allows it.
fn check_target(
    gpu: &Gpu,
    entries: &[Entry],
    bindings: &[Binding],
    wiring: &Wiring,
) -> Result<(), String> {
    let (bytes, limit) = (
        entries[0].workgroup_bytes(),
        gpu.device.limits().max_compute_workgroup_storage_size,
    );
    if bytes > limit.into() {
        return Err(format!(
            "it uses {bytes} bytes of workgroup memory, over the limit `max-compute-workgroup-storage-size` of {limit}"
        ));
    }
    // With `storage-formats`, wgpu allows whatever the adapter can do with a format.
    for binding in bindings {
        let (index, usage) = match binding.slot {
            Slot::Texture(index) if is_filtered(binding, bindings, wiring) => {
                (index, Usage::Filter)
            }
            Slot::Texture(index) => (index, Usage::Sample),
            _ => continue,
        };
        let name = &wiring.interface.textures[index].names[0];
        gpu.target
            .allows(name, wiring.textures[index].format, usage)?;
    }
    for (output, link) in wiring.interface.outputs.iter().zip(&wiring.outputs) {
        let usage = link.blend.map_or(Usage::Draw, |_| Usage::Blend);
        gpu.target.allows(&output.names[0], link.format, usage)?;
    }
    Ok(())
}

fn layout(
    device: &wgpu::Device,
    group: u32,
    bindings: &[Binding],
    wiring: &Wiring,
) -> wgpu::BindGroupLayout {
    let buffer = |ty| wgpu::BindingType::Buffer {
        ty,
        has_dynamic_offset: false,
        min_binding_size: None,
    };
    let view_dimension = wgpu::TextureViewDimension::D2;
    let entry = |binding: &Binding| {
        let ty = match &binding.slot {
            Slot::Block {
                in_storage: false, ..
            } => buffer(wgpu::BufferBindingType::Uniform),
            Slot::Block { .. } => buffer(wgpu::BufferBindingType::Storage { read_only: true }),
            &Slot::Buffer { read_only, .. } => {
                buffer(wgpu::BufferBindingType::Storage { read_only })
            }
            Slot::Sampler(places) if is_linear(places, bindings, wiring) => {
                wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering)
            }
            Slot::Sampler(_) => wgpu::BindingType::Sampler(wgpu::SamplerBindingType::NonFiltering),
            &Slot::Image(index, access) => wgpu::BindingType::StorageTexture {
                access,
                format: texture_format(wiring.textures[index].format),
                view_dimension,
            },
            &Slot::Texture(index) => {
                let sample_type = match wiring.interface.textures[index].number {
                    Number::Float => wgpu::TextureSampleType::Float {
                        filterable: is_filtered(binding, bindings, wiring),
                    },
                    Number::Sint => wgpu::TextureSampleType::Sint,
                    Number::Uint => wgpu::TextureSampleType::Uint,
                };
                wgpu::BindingType::Texture {
                    sample_type,
                    view_dimension,
                    multisampled: false,
                }
            }
        };
        wgpu::BindGroupLayoutEntry {
            binding: binding.binding,
            visibility: binding.visibility,
            ty,
            count: None,
        }
    };
    let entries: Vec<_> = bindings
        .iter()
        .filter(|binding| binding.group == group)
        .map(entry)
        .collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}

fn sampler(device: &wgpu::Device, link: Option<&Link>) -> wgpu::Sampler {
    let filter = match link.map(|link| link.filter) {
        Some(Filter::Linear) => wgpu::FilterMode::Linear,
        _ => wgpu::FilterMode::Nearest,
    };
    let wrap = match link.map(|link| link.wrap) {
        Some(Wrap::Repeat) => wgpu::AddressMode::Repeat,
        Some(Wrap::Mirror) => wgpu::AddressMode::MirrorRepeat,
        _ => wgpu::AddressMode::ClampToEdge,
    };
    device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u: wrap,
        address_mode_v: wrap,
        mag_filter: filter,
        min_filter: filter,
        ..Default::default()
    })
}

/// One entry for each location up to the last, as wgpu wants attachments.
pub(super) fn by_location<T>(wiring: &Wiring, mut make: impl FnMut(usize) -> T) -> Vec<Option<T>> {
    let outputs = &wiring.interface.outputs;
    let count = outputs
        .iter()
        .map(|output| output.location.min(64) + 1)
        .max()
        .unwrap_or(0);
    (0..count)
        .map(|location| {
            outputs
                .iter()
                .position(|output| output.location == location)
                .map(&mut make)
        })
        .collect()
}

fn render_pipeline(
    device: &wgpu::Device,
    layout: &wgpu::PipelineLayout,
    entries: &[Entry],
    modules: &[wgpu::ShaderModule],
    wiring: &Wiring,
) -> wgpu::RenderPipeline {
    let inputs = wiring.interface.attributes.iter().zip(&wiring.attributes);
    let attributes: Vec<_> = inputs
        .map(|(input, link)| {
            [wgpu::VertexAttribute {
                format: vertex_format(link),
                offset: 0,
                shader_location: input.location,
            }]
        })
        .collect();
    let buffers = attributes
        .iter()
        .zip(&wiring.attributes)
        .map(|(attributes, link)| {
            Some(wgpu::VertexBufferLayout {
                array_stride: texel_bytes(link.format) as u64,
                step_mode: wgpu::VertexStepMode::Vertex,
                attributes,
            })
        });
    let targets = by_location(wiring, |index| {
        let link = &wiring.outputs[index];
        wgpu::ColorTargetState {
            format: texture_format(link.format),
            blend: link.blend.map(blend_state),
            write_mask: wgpu::ColorWrites::ALL,
        }
    });
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(&entries[0].file),
        layout: Some(layout),
        vertex: wgpu::VertexState {
            module: &modules[1],
            entry_point: Some(&entries[1].name),
            compilation_options: Default::default(),
            buffers: &buffers.collect::<Vec<_>>(),
        },
        fragment: Some(wgpu::FragmentState {
            module: &modules[0],
            entry_point: Some(&entries[0].name),
            compilation_options: Default::default(),
            targets: &targets,
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

fn vertex_format(link: &VertexLink) -> wgpu::VertexFormat {
    use wgpu::VertexFormat::*;
    let family = match link.format {
        Format::Rgba8Unorm => [Unorm8x4; 4],
        Format::Rgba32Sint => [Sint32, Sint32x2, Sint32x3, Sint32x4],
        Format::Rgba32Uint => [Uint32, Uint32x2, Uint32x3, Uint32x4],
        _ => [Float32, Float32x2, Float32x3, Float32x4],
    };
    family[link.components - 1]
}

fn blend_state(blend: Blend) -> wgpu::BlendState {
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
