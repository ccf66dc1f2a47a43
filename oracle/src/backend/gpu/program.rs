//! A wired pass as the runner's recipe, and each call as its work.

use std::cell::RefCell;
use std::rc::Rc;

use shaderport_manifest::{Capabilities, Sampling};
use shaderport_plan::interface::{Binding, Slot};
use shaderport_plan::layout;
use shaderport_plan::types::Scalar;
use shaderport_plan::vertices::{self, VertexBuffer, VertexFormat};
use shaderport_plan::wgsl::Entry;
use shaderport_plan::wiring::{Link, Wiring};
use shaderport_webgpu::layout::LayoutEntry;
use shaderport_webgpu::{Limit, Usage};

use super::Gpu;
use super::lowered::{Staged, narrowed};
use super::runner::{
    Code, ColorTarget, Command, Draw, Module, Pipeline, Raster, Recipe, Resource, Shaders,
    VertexLayout, Work,
};
use super::support::image_needs;
use crate::backend::call::{Call, Written};
use crate::scene::encode::texels::Texels;
use crate::upstream::SpirvStage;

pub(crate) struct WgpuProgram {
    pub pipeline: Pipeline,
    /// For each other set of constants that a call has had.
    specialized: RefCell<Vec<Rc<Pipeline>>>,
    pub bindings: Vec<Binding>,
    /// The fragment or compute shader, then the vertex shader, of the port.
    pub entries: Vec<Entry>,
    /// The same of upstream.
    pub spirv: Vec<SpirvStage>,
    /// Parallel to the interface's samplers: the wiring's, as far as the layout allows them.
    pub samplers: Vec<Sampling>,
}

impl WgpuProgram {
    /// `modules` is the fragment or compute shader, then the vertex shader.
    /// `shipped` is the layout that the host is given. With none, the bindings make their own.
    /// `Err` is why the device or the target refuses the pass.
    fn new(
        gpu: &Gpu,
        mut modules: impl Iterator<Item = Module>,
        bindings: Vec<Binding>,
        wiring: &Wiring,
        shipped: Option<&[LayoutEntry]>,
    ) -> Result<Self, String> {
        let filtering = Vec::from_iter(wiring.samplers.iter().map(|own| own.is_linear()));
        let own = || layout::entries(&bindings, &wiring.interface, &filtering);
        let layout: Vec<_> = shipped.map_or_else(own, <[_]>::to_vec);
        let samplers = samplers_within(&layout, &bindings, wiring);
        if let Some(target) = &gpu.target {
            check_formats(target, &bindings, &samplers, wiring)?;
        }
        let shaders = match (modules.next().expect("a pass has a shader"), modules.next()) {
            (fragment, Some(vertex)) => Shaders::Draw { vertex, fragment },
            (compute, None) => Shaders::Compute(compute),
        };
        let recipe = Recipe {
            shaders,
            layout,
            constants: constants(wiring, &wiring.constants),
            raster: raster(wiring),
        };
        Ok(Self {
            pipeline: Pipeline::new(gpu, recipe)?,
            specialized: RefCell::default(),
            bindings,
            entries: Vec::new(),
            spirv: Vec::new(),
            samplers,
        })
    }

    /// A pass of upstream.
    pub fn of_spirv(
        gpu: &Gpu,
        spirv: Vec<SpirvStage>,
        bindings: Vec<Binding>,
        wiring: &Wiring,
    ) -> Result<Self, String> {
        let module = |stage: &SpirvStage| Module {
            label: stage.file.clone(),
            entry: "main".into(),
            code: Code::SpirV(stage.bounded_words.clone()),
        };
        let program = Self::new(gpu, spirv.iter().map(module), bindings, wiring, None)?;
        Ok(Self { spirv, ..program })
    }

    /// A pass of the port.
    pub fn of_wgsl(
        gpu: &Gpu,
        entries: Vec<Entry>,
        bindings: Vec<Binding>,
        wiring: &Wiring,
        shipped: Option<&[LayoutEntry]>,
    ) -> Result<Self, String> {
        let bytes = entries[0].workgroup_bytes(&constants(wiring, &wiring.constants));
        let limit = Limit::ComputeWorkgroupStorageSize;
        let allowed = gpu.target.as_ref().map(|target| target.limits[limit]);
        if let Some(allowed) = allowed.filter(|&allowed| bytes > allowed.into()) {
            return Err(format!(
                "it uses {bytes} bytes of workgroup memory, over the limit `{limit}` of {allowed}"
            ));
        }
        let module = |entry: &Entry| Module {
            label: entry.file.clone(),
            entry: entry.name.clone(),
            code: Code::Wgsl(entry.text.clone()),
        };
        let program = Self::new(gpu, entries.iter().map(module), bindings, wiring, shipped)?;
        Ok(Self { entries, ..program })
    }

    fn slots(&self) -> impl Iterator<Item = &Slot> {
        (self.bindings.iter()).flat_map(|binding| binding.slot.elements())
    }

    /// The call's lowered images, as they are bound.
    pub fn stage(&self, wiring: &Wiring, call: &Call) -> Staged {
        Staged::new(self.slots(), wiring, call)
    }

    /// What the runner is given for `call`, and the link behind each thing that it gives back,
    /// by its place among [`Wiring::links`].
    pub fn work<'a>(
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
            Shaders::Compute(_) => Command::Dispatch(call.groups),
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
    fn specialized(&self, constants: Vec<(String, f64)>) -> Result<Option<Rc<Pipeline>>, String> {
        let mut known = self.specialized.borrow_mut();
        let fits = |pipeline: &Pipeline| pipeline.recipe.constants == constants;
        if !fits(&self.pipeline) && !known.iter().any(|pipeline| fits(pipeline)) {
            let recipe = Recipe {
                constants: constants.clone(),
                ..self.pipeline.recipe.clone()
            };
            known.push(Rc::new(Pipeline::new(&self.pipeline.gpu, recipe)?));
        }
        Ok(known.iter().find(|pipeline| fits(pipeline)).cloned())
    }

    /// Gives what it wrote in the order of the wiring's links. `Err` is the driver's complaint.
    pub fn run(&self, wiring: &Wiring, call: &Call) -> Result<Written, String> {
        let staged = self.stage(wiring, call);
        let (work, places) = self.work(wiring, call, &staged);
        let pipeline = self.specialized(constants(wiring, &call.constants))?;
        let results = pipeline.as_deref().unwrap_or(&self.pipeline).run(work)?;
        let mut written: Vec<_> = places.into_iter().zip(results).collect();
        for slot in self.slots() {
            let Slot::Images(images) = slot else { continue };
            let own = written
                .extract_if(.., |(place, _)| *place == images.indexes[0])
                .last();
            let bytes = own
                .as_ref()
                .map_or(staged.buffer(images), |(_, words)| &words.bytes);
            let all = call.unpack(images, bytes)?.into_iter();
            written.extend(all.filter(|(index, _)| wiring.textures[*index].written));
        }
        written.sort_by_key(|(place, _)| *place);
        let links = wiring.links().filter(|link| link.written);
        let in_upstreams_format = |(link, (place, texels)): (&Link, (usize, Texels))| {
            let texels = match wiring.interface.textures.get(place) {
                Some(slot) => narrowed(texels, link.format, &slot.names[0])?,
                None => texels,
            };
            Ok((link.resource, texels))
        };
        links.zip(written).map(in_upstreams_format).collect()
    }
}

/// By key, those of `values` that are not left at their defaults.
fn constants(wiring: &Wiring, values: &[Option<f64>]) -> Vec<(String, f64)> {
    let slots = wiring.interface.constants.iter().zip(values);
    slots
        .filter_map(|(slot, value)| Some((slot.key.clone(), (*value)?)))
        .collect()
}

/// Whether a sampler that blends texels, and does not compare them, reads the texture.
fn is_filtered(texture: usize, samplers: &[Sampling], wiring: &Wiring) -> bool {
    let mut all = wiring.interface.samplers.iter().zip(samplers);
    all.any(|(slot, state)| slot.textures.contains(&texture) && state.is_linear() && !slot.compares)
}

/// The wiring's samplers, as far as `layout` allows them.
fn samplers_within(layout: &[LayoutEntry], bindings: &[Binding], wiring: &Wiring) -> Vec<Sampling> {
    let mut samplers = wiring.samplers.clone();
    for entry in layout {
        let is_here = |at: &&Binding| (at.group, at.binding) == (entry.group, entry.binding);
        for slot in bindings
            .iter()
            .filter(is_here)
            .flat_map(|at| at.slot.elements())
        {
            if let Slot::Sampler(index) = *slot {
                samplers[index] = layout::sampling_within(entry.ty, samplers[index]);
            }
        }
    }
    samplers
}

/// What a browser would refuse. The device filters 32-bit floats for the oracle's own use, and
/// with either tier of formats wgpu allows whatever the adapter can do with a format.
fn check_formats(
    target: &Capabilities,
    bindings: &[Binding],
    samplers: &[Sampling],
    wiring: &Wiring,
) -> Result<(), String> {
    for slot in bindings.iter().flat_map(|binding| binding.slot.elements()) {
        let (index, usage) = match *slot {
            Slot::Texture(index) if is_filtered(index, samplers, wiring) => (index, Usage::Filter),
            Slot::Texture(index) if wiring.interface.textures[index].is_multisampled => {
                (index, Usage::Multisample)
            }
            Slot::Texture(index) => (index, Usage::Sample),
            Slot::Image(index, access) => (index, image_needs(access).0),
            _ => continue,
        };
        target.allows(
            &wiring.interface.textures[index].names[0],
            wiring.textures[index].stored,
            usage,
        )?;
    }
    for (output, link) in wiring.interface.outputs.iter().zip(&wiring.outputs) {
        let usages = [
            Some(Usage::Draw),
            link.blend.map(|_| Usage::Blend),
            link.is_multisampled.then_some(Usage::Multisample),
        ];
        let allows = |usage| target.allows(&output.names[0], link.format, usage);
        usages.into_iter().flatten().try_for_each(allows)?;
    }
    Ok(())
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
