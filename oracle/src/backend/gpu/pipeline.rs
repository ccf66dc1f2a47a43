//! Builds a pipeline with an explicit layout. wgpu's automatic one takes every float texture for
//! filterable, which depth and 32-bit textures are not.

use std::sync::{Arc, Mutex, PoisonError};

use shaderport_manifest::{Compare, Format};
use shaderport_plan::steps::SecondDispatch;
use shaderport_webgpu::layout::LayoutEntry;

use super::runner::{Code, Module, Raster, Recipe, Shaders};
use super::spirv;
use crate::backend::gpu::{Gpu, convert};
use crate::backend::program::override_key;
use crate::scene::encode::shape::SAMPLES;

/// wgpu has no draw without an attachment, so such a draw gets one of this format.
pub(super) const SPARE_ATTACHMENT: Format = Format::Depth16Unorm;

pub(crate) enum Compiled {
    Render(wgpu::RenderPipeline),
    /// With the pipeline of its second dispatch, if it has one.
    Compute(
        wgpu::ComputePipeline,
        Option<(wgpu::ComputePipeline, SecondDispatch)>,
    ),
}

pub struct Pipeline {
    pub(crate) gpu: Gpu,
    pub(crate) recipe: Recipe,
    pub(super) groups: Vec<wgpu::BindGroupLayout>,
    pub(crate) compiled: Compiled,
}

impl Pipeline {
    /// `Err` is why the device refuses it.
    pub fn new(gpu: &Gpu, mut recipe: Recipe) -> Result<Self, String> {
        let device = &gpu.device;
        recipe
            .layout
            .sort_by_key(|entry| (entry.group, entry.binding));
        let count = recipe
            .layout
            .last()
            .map_or(0, |last| last.group.saturating_add(1));
        let limit = device.limits().max_bind_groups;
        if count > limit {
            return Err(format!(
                "it uses {count} bind groups, over the limit `max-bind-groups` of {limit}"
            ));
        }
        let group = |group| group_layout(device, &recipe.layout, group);
        let groups: Vec<_> = gpu.guard(|| Ok((0..count).map(group).collect()))?;
        let descriptor = wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &groups.iter().map(Some).collect::<Vec<_>>(),
            immediate_size: recipe.immediate_size,
            ..Default::default()
        };
        let layout = gpu.guard(|| Ok(device.create_pipeline_layout(&descriptor)))?;
        let compute =
            |stage: &Stage<'_>| gpu.guard(|| Ok(compute_pipeline(device, &layout, stage)));
        let compiled = match &recipe.shaders {
            Shaders::Compute(module) => {
                let stage = Stage::new(gpu, module, &recipe)?;
                Compiled::Compute(compute(&stage)?, None)
            }
            Shaders::TwoDispatches(module, second) => {
                let module =
                    held_back(module, *second).ok_or("it cannot hold its last workgroup back")?;
                let mut stage = Stage::new(gpu, &module, &recipe)?;
                let first = compute(&stage)?;
                stage.constants.push((SecondDispatch::CONSTANT, 1.0));
                Compiled::Compute(first, Some((compute(&stage)?, *second)))
            }
            Shaders::Draw { vertex, fragment } => {
                let stages = [
                    Stage::new(gpu, vertex, &recipe)?,
                    Stage::new(gpu, fragment, &recipe)?,
                ];
                let create = || Ok(render_pipeline(device, &layout, &stages, &recipe.raster));
                Compiled::Render(gpu.guard(create)?)
            }
        };
        Ok(Self {
            gpu: gpu.clone(),
            recipe,
            groups,
            compiled,
        })
    }
}

/// The module that both dispatches run.
fn held_back(module: &Module, second: SecondDispatch) -> Option<Module> {
    let Code::Wgsl(text) = &module.code else {
        return None;
    };
    Some(Module {
        code: Code::Wgsl(second.shader(text)?.into()),
        ..module.clone()
    })
}

fn group_layout(
    device: &wgpu::Device,
    layout: &[LayoutEntry],
    group: u32,
) -> wgpu::BindGroupLayout {
    let members = layout.iter().filter(|entry| entry.group == group);
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &members.map(convert::layout_entry).collect::<Vec<_>>(),
    })
}

/// The last WGSL module that a device made. A pipeline keeps its modules alive, so the passes of a
/// library, which are all in one file, must share theirs.
#[derive(Clone, Default)]
pub(super) struct ModuleCache(Arc<Mutex<Option<(ModuleKey, wgpu::ShaderModule)>>>);

/// The label, the text, and the checks that wgpu adds as `Debug` prints them, since they have no `Eq`.
type ModuleKey = (String, Arc<str>, String);

impl ModuleCache {
    fn get(&self, gpu: &Gpu, label: &str, text: &Arc<str>) -> Result<wgpu::ShaderModule, String> {
        let mut checks = gpu.checks;
        checks.force_loop_bounding &= !gpu.finite_loops.iter().any(|file| file == label);
        let key = (label.to_owned(), text.clone(), format!("{checks:?}"));
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, module)) = last.as_ref().filter(|(known, _)| *known == key) {
            return Ok(module.clone());
        }
        let descriptor = wgpu::ShaderModuleDescriptor {
            label: Some(label),
            source: wgpu::ShaderSource::Wgsl((**text).into()),
        };
        // SAFETY: the checks are on unless whoever set up a `Trial` vouched for the shader.
        let create = || unsafe { gpu.device.create_shader_module_trusted(descriptor, checks) };
        let module = gpu.guard(|| Ok(create()))?;
        *last = Some((key, module.clone()));
        Ok(module)
    }
}

/// A module on the device, with the constants that it declares.
struct Stage<'a> {
    module: &'a Module,
    compiled: wgpu::ShaderModule,
    constants: Vec<(&'a str, f64)>,
}

impl<'a> Stage<'a> {
    fn new(gpu: &Gpu, module: &'a Module, recipe: &'a Recipe) -> Result<Self, String> {
        let label = Some(module.label.as_str());
        let (compiled, constants) = match &module.code {
            Code::Wgsl(text) => (
                gpu.modules.get(gpu, &module.label, text)?,
                declared(text, &recipe.constants),
            ),
            Code::SpirV(words) => {
                let entry = wgpu::PassthroughShaderEntryPoint {
                    name: module.entry.as_str().into(),
                    workgroup_size: (1, 1, 1),
                };
                let descriptor = wgpu::ShaderModuleDescriptorPassthrough {
                    label,
                    entry_points: vec![entry].into(),
                    spirv: Some(spirv::specialized(words, &recipe.constants).into()),
                    ..Default::default()
                };
                // SAFETY: the module is a compiler's, and the layout was reflected from it.
                let create = || unsafe { gpu.device.create_shader_module_passthrough(descriptor) };
                (gpu.guard(|| Ok(create()))?, Vec::new())
            }
        };
        Ok(Self {
            module,
            compiled,
            constants,
        })
    }

    fn options(&self) -> wgpu::PipelineCompilationOptions<'_> {
        wgpu::PipelineCompilationOptions {
            constants: &self.constants,
            ..Default::default()
        }
    }
}

/// Those of `constants` that the WGSL has. WebGPU refuses a stage that is given another's.
fn declared<'a>(wgsl: &str, constants: &'a [(String, f64)]) -> Vec<(&'a str, f64)> {
    let module = (!constants.is_empty()).then(|| naga::front::wgsl::parse_str(wgsl).ok());
    let overrides = module.iter().flatten().flat_map(|own| own.overrides.iter());
    let keys = Vec::from_iter(overrides.filter_map(|(_, own)| override_key(own)));
    let own = constants.iter().filter(|(key, _)| keys.contains(key));
    own.map(|(key, value)| (key.as_str(), *value)).collect()
}

fn compute_pipeline(
    device: &wgpu::Device,
    layout: &wgpu::PipelineLayout,
    stage: &Stage<'_>,
) -> wgpu::ComputePipeline {
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some(&stage.module.label),
        layout: Some(layout),
        module: &stage.compiled,
        entry_point: Some(&stage.module.entry),
        compilation_options: stage.options(),
        cache: None,
    })
}

/// One entry for each location up to the last, as wgpu wants attachments.
pub(super) fn by_location<T>(raster: &Raster, mut make: impl FnMut(usize) -> T) -> Vec<Option<T>> {
    let locations = raster.targets.iter().map(|target| target.location);
    let count = locations.clone().max().map_or(0, |last| last.min(64) + 1);
    let at = |location| locations.clone().position(|own| own == location);
    Vec::from_iter((0..count).map(|location| at(location).map(&mut make)))
}

pub(super) fn depth_state(format: Format, compare: Compare) -> wgpu::DepthStencilState {
    wgpu::DepthStencilState {
        format: convert::format(format),
        depth_write_enabled: Some(true),
        depth_compare: Some(convert::compare(compare)),
        stencil: Default::default(),
        bias: Default::default(),
    }
}

fn render_pipeline(
    device: &wgpu::Device,
    layout: &wgpu::PipelineLayout,
    [vertex, fragment]: &[Stage<'_>; 2],
    raster: &Raster,
) -> wgpu::RenderPipeline {
    let buffers = raster.vertex_buffers.iter().map(|buffer| {
        Some(wgpu::VertexBufferLayout {
            array_stride: buffer.stride,
            step_mode: match buffer.per_instance {
                true => wgpu::VertexStepMode::Instance,
                false => wgpu::VertexStepMode::Vertex,
            },
            attributes: &buffer.attributes,
        })
    });
    let targets = by_location(raster, |index| wgpu::ColorTargetState {
        format: convert::format(raster.targets[index].format),
        blend: raster.targets[index].blend.map(convert::blend),
        write_mask: wgpu::ColorWrites::ALL,
    });
    let spare = raster
        .targets
        .is_empty()
        .then_some((SPARE_ATTACHMENT, Compare::Always));
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(&fragment.module.label),
        layout: Some(layout),
        vertex: wgpu::VertexState {
            module: &vertex.compiled,
            entry_point: Some(&vertex.module.entry),
            compilation_options: vertex.options(),
            buffers: &buffers.collect::<Vec<_>>(),
        },
        fragment: Some(wgpu::FragmentState {
            module: &fragment.compiled,
            entry_point: Some(&fragment.module.entry),
            compilation_options: fragment.options(),
            targets: &targets,
        }),
        primitive: Default::default(),
        depth_stencil: raster
            .depth
            .or(spare)
            .map(|(format, compare)| depth_state(format, compare)),
        multisample: wgpu::MultisampleState {
            count: if raster.is_multisampled { SAMPLES } else { 1 },
            ..Default::default()
        },
        multiview_mask: None,
        cache: None,
    })
}
