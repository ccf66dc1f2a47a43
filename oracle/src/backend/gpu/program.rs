//! A wired pass as the runner's recipe, and each call as its work.

use std::sync::{Arc, Mutex, PoisonError};

use shaderport_manifest::Sampling;
use shaderport_plan::interface::{Binding, Slot};
use shaderport_plan::types::Scalar;
use shaderport_plan::vertices::{self, VertexBuffer, VertexFormat};
use shaderport_plan::wiring::Wiring;

use super::Gpu;
use super::runner::{
    Code, ColorTarget, Command, Draw, Module, Pipeline, Raster, Recipe, Resource, Shaders,
    VertexLayout, Work,
};
use crate::backend::call::lowered::Staged;
use crate::backend::call::{Call, Written};
use crate::backend::program::Program;

pub(crate) struct WgpuProgram {
    pub pipeline: Pipeline,
    /// For each other set of constants that a call has had.
    specialized: Mutex<Vec<Arc<Pipeline>>>,
    pub bindings: Vec<Binding>,
    /// Parallel to the interface's samplers: the wiring's, as far as the layout allows them.
    pub samplers: Vec<Sampling>,
}

impl WgpuProgram {
    /// `Err` is why the device refuses the pass.
    pub fn new(gpu: &Gpu, program: &Program, wiring: &Wiring) -> Result<Self, String> {
        let upstreams = program.spirv.iter().map(|stage| Module {
            label: stage.file.clone(),
            entry: "main".into(),
            code: Code::SpirV(stage.bounded_words.clone()),
        });
        let mut modules = upstreams.chain(program.entries.iter().map(|entry| Module {
            label: entry.file.clone(),
            entry: entry.name.clone(),
            code: Code::Wgsl(entry.text.clone()),
        }));
        let shaders = match (modules.next().expect("a pass has a shader"), modules.next()) {
            (fragment, Some(vertex)) => Shaders::Draw { vertex, fragment },
            (compute, None) => match program.second_dispatch {
                Some(second) => Shaders::TwoDispatches(compute, second),
                None => Shaders::Compute(compute),
            },
        };
        let grid = program.second_dispatch.and_then(|own| own.layout_entry());
        let recipe = Recipe {
            shaders,
            layout: Vec::from_iter(program.layout.iter().copied().chain(grid)),
            immediate_size: program.immediate_size(wiring),
            constants: constants(wiring, &wiring.constants),
            raster: raster(wiring),
        };
        Ok(Self {
            pipeline: Pipeline::new(gpu, recipe)?,
            specialized: Mutex::default(),
            bindings: program.bindings.clone(),
            samplers: program.samplers.clone(),
        })
    }

    fn slots(&self) -> impl Iterator<Item = &Slot> {
        (self.bindings.iter()).flat_map(|binding| binding.slot.elements())
    }

    /// The call's lowered images, as they are bound.
    fn stage(&self, wiring: &Wiring, call: &Call) -> Staged {
        Staged::new(self.slots(), wiring, call)
    }

    /// What the runner is given for `call`, and the link behind each thing that it gives back,
    /// by its place among [`Wiring::links`].
    fn work<'a>(
        &self,
        wiring: &Wiring,
        call: &'a Call,
        staged: &'a Staged,
    ) -> (Work<'a>, Vec<usize>) {
        let mut written = Vec::new();
        let mut resource = |slot: &Slot| match *slot {
            Slot::Texture(index) | Slot::Image(index, _) => {
                let read_back = wiring.textures[index].written;
                written.extend(read_back.then_some(index));
                Resource::Texture {
                    texels: staged.texture(call, index),
                    read_back,
                }
            }
            Slot::Images(ref images) => {
                written.extend((!images.read_only).then_some(images.indexes[0]));
                Resource::Buffer {
                    bytes: staged.buffer(images),
                    read_back: !images.read_only,
                }
            }
            Slot::Buffer { index, .. } => {
                let read_back = wiring.buffers[index].written;
                written.extend(read_back.then_some(wiring.textures.len() + index));
                Resource::Buffer {
                    bytes: &call.buffers[index].bytes,
                    read_back,
                }
            }
            Slot::Block { index, .. } => Resource::Buffer {
                bytes: &call.blocks[index],
                read_back: false,
            },
            Slot::Sampler(index) => Resource::Sampler(self.samplers[index]),
            Slot::Array(_) => unreachable!("arrays of bindings do not nest"),
        };
        let resources = self.bindings.iter().map(|binding| {
            let elements = binding.slot.elements().iter().map(&mut resource);
            (
                (binding.group, binding.binding),
                Resource::Array(elements.collect()),
            )
        });
        let resources = resources.collect();
        written.extend(wiring.textures.len() + wiring.buffers.len()..wiring.links().count());
        let command = self.command(wiring, call);
        (Work { resources, command }, written)
    }

    pub fn command<'a>(&self, wiring: &Wiring, call: &'a Call) -> Command<'a> {
        match self.pipeline.recipe.shaders {
            Shaders::Compute(_) | Shaders::TwoDispatches(..) => Command::Dispatch(call.groups),
            Shaders::Draw { .. } => Command::Draw(Draw {
                attachments: Vec::from_iter(
                    call.outputs.iter().chain(&call.depth).map(|own| &**own),
                ),
                size: call.size.into(),
                vertex_buffers: (vertices::buffers(&wiring.attributes).iter())
                    .map(|buffer| interleaved(buffer, wiring, call))
                    .collect(),
                vertices: call.geometry.vertices,
                indices: call.geometry.indices.as_deref(),
                instances: call.geometry.instances,
            }),
        }
    }

    /// `None` where its own pipeline has these constants.
    fn specialized(&self, constants: Vec<(String, f64)>) -> Result<Option<Arc<Pipeline>>, String> {
        let mut known = self
            .specialized
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let fits = |pipeline: &Pipeline| pipeline.recipe.constants == constants;
        if !fits(&self.pipeline) && !known.iter().any(|pipeline| fits(pipeline)) {
            let recipe = Recipe {
                constants: constants.clone(),
                ..self.pipeline.recipe.clone()
            };
            known.push(Arc::new(Pipeline::new(&self.pipeline.gpu, recipe)?));
        }
        Ok(known.iter().find(|pipeline| fits(pipeline)).cloned())
    }

    /// Gives what it wrote in the order of the wiring's links. `Err` is the driver's complaint.
    pub fn run(&self, wiring: &Wiring, call: &Call) -> Result<Written, String> {
        let staged = self.stage(wiring, call);
        let (work, places) = self.work(wiring, call, &staged);
        let pipeline = self.specialized(constants(wiring, &call.constants))?;
        let results = pipeline.as_deref().unwrap_or(&self.pipeline).run(work)?;
        staged.unstage(
            self.slots(),
            wiring,
            call,
            places.into_iter().zip(results).collect(),
        )
    }
}

/// By key, those of `values` that are not left at their defaults.
pub(crate) fn constants(wiring: &Wiring, values: &[Option<f64>]) -> Vec<(String, f64)> {
    let slots = wiring.interface.constants.iter().zip(values);
    slots
        .filter_map(|(slot, value)| Some((slot.key.clone(), (*value)?)))
        .collect()
}

fn interleaved(buffer: &VertexBuffer, wiring: &Wiring, call: &Call) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (link, data) in wiring.attributes.iter().zip(&call.geometry.attributes) {
        for attribute in buffer
            .attributes
            .iter()
            .filter(|own| own.location == link.location)
        {
            let (start, length) = (attribute.offset as usize, attribute.format.bytes() as usize);
            bytes.resize((data.size.x * buffer.stride) as usize, 0);
            for (row, vertex) in (0..).zip(bytes.chunks_mut(buffer.stride as usize)) {
                vertex[start..][..length].copy_from_slice(&data.raw(row, 0)[..length]);
            }
        }
    }
    bytes
}

fn raster(wiring: &Wiring) -> Raster {
    let vertex_layout = |buffer: VertexBuffer| VertexLayout {
        stride: buffer.stride.into(),
        per_instance: buffer.per_instance,
        attributes: Vec::from_iter(buffer.attributes.iter().map(|own| wgpu::VertexAttribute {
            format: vertex_format(own.format),
            offset: own.offset.into(),
            shader_location: own.location,
        })),
    };
    let targets = wiring.interface.outputs.iter().zip(&wiring.outputs);
    let targets = targets.map(|(output, link)| ColorTarget {
        location: output.location,
        format: link.format,
        blend: link.blend,
    });
    let buffers = vertices::buffers(&wiring.attributes).into_iter();
    let mut attachments = wiring.outputs.iter().chain(&wiring.depth);
    Raster {
        vertex_buffers: buffers.map(vertex_layout).collect(),
        targets: targets.collect(),
        depth: (wiring.depth.as_ref()).map(|link| (link.format, link.depth_test)),
        is_multisampled: attachments.any(|link| link.is_multisampled),
    }
}

fn vertex_format(format: VertexFormat) -> wgpu::VertexFormat {
    use wgpu::VertexFormat::*;
    let VertexFormat::Words(scalar, count) = format else {
        return Unorm8x4;
    };
    let family = match scalar {
        Scalar::I32 => [Sint32, Sint32x2, Sint32x3, Sint32x4],
        Scalar::U32 => [Uint32, Uint32x2, Uint32x3, Uint32x4],
        _ => [Float32, Float32x2, Float32x3, Float32x4],
    };
    family[count as usize - 1]
}
