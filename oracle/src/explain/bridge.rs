//! From the oracle's compiled passes and calls to the replay's shaders and inputs.

use std::cell::OnceCell;
use std::ops::RangeInclusive;

use shaderport_manifest::Sampling;
use shaderport_plan::interface::{BufferedImages, Slot};
use shaderport_plan::resources::{ResourceKind, Resources};
use shaderport_plan::wiring::{Link, Wiring};
use shaderport_webgpu::Dimension;

use super::case::TexelPair;
use super::memory::{Packing, TargetMemory};
use crate::backend::call::Call;
use crate::backend::code::{sampler, test};
use crate::backend::gpu::WgpuProgram;
use crate::backend::side::{Port, Upstream};
use crate::compare::Pair;
use crate::scene::encode::shape::Plane;
use crate::scene::encode::texels::Texels;
use shaderport_ir::code::{self, Modelled, Shader};
use shaderport_ir::replay::inputs::{
    Attachment, Bound, Contents, Draw, Image, Inputs, Memory, Stage, Work,
};

/// One side's pass, ready to be replayed.
pub(crate) struct Compiled<'a> {
    program: &'a WgpuProgram,
    variants: OnceCell<Box<Variant>>,
    /// The fragment or compute shader's, then the vertex shader's if it draws.
    pub files: Vec<&'a str>,
    pub wiring: &'a Wiring,
    pub resources: &'a Resources,
    samplers: &'a [Sampling],
    /// By resource: the oracle converts it for this side from the other's.
    converted: Vec<bool>,
}

/// What a memory of the replay is to the pass.
pub(crate) enum Source<'a> {
    /// With the name that the manifest has for its binding.
    Link(&'a Link, &'a str),
    Block(usize),
}

/// The shaders with one set of values for their specialization constants, and the next set met.
struct Variant {
    constants: Vec<Option<f64>>,
    shaders: Modelled<Vec<Shader>>,
    next: OnceCell<Box<Variant>>,
}

/// Inputs are made for the host and converted for upstream. What passes write goes the other way.
fn converted(upstream: &Resources, port: &Resources, for_port: bool) -> Vec<bool> {
    let is_converted = |ours: &shaderport_plan::resources::Resource| {
        let theirs = &upstream[ours.counterpart];
        (ours.kind != ResourceKind::Input) == for_port
            && (ours.convention != theirs.convention || ours.format != theirs.format)
    };
    port.iter().map(is_converted).collect()
}

impl<'a> Compiled<'a> {
    pub fn upstream(upstream: &'a Upstream<'_>, port: &Port<'_>, pass: usize) -> Self {
        let (wiring, program) = &upstream.passes[pass];
        Self {
            program,
            variants: OnceCell::new(),
            files: program
                .spirv
                .iter()
                .map(|stage| stage.file.as_str())
                .collect(),
            wiring,
            resources: &upstream.resources,
            samplers: &wiring.samplers,
            converted: converted(&upstream.resources, &port.resources, false),
        }
    }

    pub fn port(upstream: &Upstream<'_>, port: &'a Port<'_>, pass: usize) -> Self {
        let (wiring, program) = &port.passes[pass];
        Self {
            program,
            variants: OnceCell::new(),
            files: program
                .entries
                .iter()
                .map(|entry| entry.file.as_str())
                .collect(),
            wiring,
            resources: &port.resources,
            samplers: &program.samplers,
            converted: converted(&upstream.resources, &port.resources, true),
        }
    }

    /// Whether the two number the same resources alike.
    pub fn has_memories_of(&self, other: &Self) -> bool {
        let resources =
            |of: &Self| -> Vec<_> { of.wiring.links().map(|link| link.resource).collect() };
        resources(self) == resources(other)
            && self.wiring.interface.blocks.len() == other.wiring.interface.blocks.len()
    }

    /// With the manifest's own constants.
    pub fn plain(&self) -> Modelled<&[Shader]> {
        self.shaders(&self.wiring.constants)
    }

    fn shaders(&self, constants: &[Option<f64>]) -> Modelled<&[Shader]> {
        let mut slot = &self.variants;
        loop {
            let variant = slot.get_or_init(|| {
                Box::new(Variant {
                    constants: constants.to_vec(),
                    shaders: self.compile(constants),
                    next: OnceCell::new(),
                })
            });
            let bits = |value: &Option<f64>| value.map(f64::to_bits);
            if variant
                .constants
                .iter()
                .map(bits)
                .eq(constants.iter().map(bits))
            {
                return variant.shaders.as_deref().map_err(String::clone);
            }
            slot = &variant.next;
        }
    }

    fn compile(&self, constants: &[Option<f64>]) -> Modelled<Vec<Shader>> {
        let shaders = crate::backend::code::compile(self.wiring, self.program, constants)?;
        shaders.iter().try_for_each(shaderport_ir::replay::check)?;
        Ok(shaders)
    }

    /// Whether the host copies an image of the pass to or from a buffer, which no replay does.
    pub fn has_buffered_images(&self) -> bool {
        self.image_buffers().next().is_some()
    }

    /// The widths that the adapter may give a subgroup.
    pub fn subgroup_sizes(&self) -> RangeInclusive<u32> {
        let adapter = self.program.pipeline.gpu.device.adapter_info();
        adapter.subgroup_min_size..=adapter.subgroup_max_size
    }

    /// Each buffer that stands for images, with its memory.
    fn image_buffers(&self) -> impl Iterator<Item = (usize, &'a BufferedImages)> {
        let buffers = self
            .program
            .bindings
            .iter()
            .filter_map(|binding| match &binding.slot {
                Slot::Images(images) => Some(images),
                _ => None,
            });
        (self.wiring.links().count() + self.wiring.interface.blocks.len()..).zip(buffers)
    }

    /// The memories are the wiring's links, its blocks, and the buffers that stand for images.
    pub fn source(&self, memory: usize) -> Source<'a> {
        let buffer = self.image_buffers().find(|buffer| buffer.0 == memory);
        let memory = buffer.map_or(memory, |(_, images)| images.indexes[0]);
        let interface = &self.wiring.interface;
        let names = interface.textures.iter().map(|slot| &slot.names);
        let names = names.chain(interface.buffers.iter().map(|slot| &slot.names));
        let mut names = names.chain(interface.outputs.iter().map(|slot| &slot.names));
        match self.wiring.links().nth(memory) {
            Some(link) => Source::Link(
                link,
                names.nth(memory).map_or("gl_FragDepth", |names| &names[0]),
            ),
            None => Source::Block(memory - self.wiring.links().count()),
        }
    }

    /// Where a call writes a plane of a resource, and the plane's layer there.
    pub(super) fn target(
        &self,
        call: &Call,
        resource: usize,
        plane: Plane,
    ) -> Modelled<(TargetMemory, u32)> {
        let written = self
            .wiring
            .links()
            .enumerate()
            .filter(|(_, link)| link.written);
        let mut own = written
            .zip(&call.written)
            .filter(|((_, link), _)| link.resource == resource);
        let found =
            own.find_map(|((memory, link), view)| Some((memory, link, view.layer_of(plane)?)));
        let (image, link, layer) = found.ok_or("a target that one side does not bind")?;
        let packed = self.image_buffers().find_map(|(memory, images)| {
            let place = call.place(images).places
                [images.indexes.iter().position(|&index| index == image)?];
            let packing = Packing {
                format: images.stored,
                start: (place.offset / 4) as u32,
                row: place.bytes_per_row / 4,
                layer: place.bytes_per_row / 4 * call.textures[image].size.y,
            };
            Some((memory, packing))
        });
        let target = TargetMemory {
            memory: packed.map_or(image, |packed| packed.0),
            packing: packed.map(|packed| packed.1),
            is_rounded: packed.is_some() || link.stored != link.format,
        };
        Ok((target, layer))
    }

    pub fn inputs<'c>(&'c self, call: &'c Call, subgroup_size: u32) -> Modelled<Inputs<'c>> {
        let wiring = self.wiring;
        let held = call
            .textures
            .iter()
            .chain(&call.buffers)
            .chain(&call.outputs)
            .chain(&call.depth);
        let linked = wiring.links().zip(held).map(|(link, texels)| Memory {
            contents: match self.resources[link.resource].kind {
                ResourceKind::Buffer => Contents::Bytes(texels.bytes[..].into()),
                _ => Contents::Image(image(texels)),
            },
            is_written: link.written,
            is_converted: self.converted[link.resource],
        });
        let blocks = call.blocks.iter().map(|bytes| Memory {
            contents: Contents::Bytes(bytes.into()),
            is_written: false,
            is_converted: false,
        });
        let image_buffers = self.image_buffers().map(|(_, images)| Memory {
            contents: Contents::Bytes(call.pack(images).into()),
            is_written: !images.read_only,
            is_converted: false,
        });
        let stages = self.shaders(&call.constants)?.iter().map(|shader| Stage {
            shader,
            bound: shader
                .bindings
                .iter()
                .map(|binding| self.bound(binding))
                .collect(),
            overrides: Vec::new(),
        });
        Ok(Inputs {
            stages: stages.collect(),
            subgroup_size,
            memories: linked.chain(blocks).chain(image_buffers).collect(),
            work: match self.files.len() {
                1 => Work::Dispatch(call.groups),
                _ => Work::Draw(self.draw(call)?),
            },
        })
    }

    fn bound(&self, at: &code::Binding) -> Bound {
        match crate::backend::code::slot(self.program, at) {
            Some(&Slot::Texture(index) | &Slot::Image(index, _)) => Bound::Memory(index),
            Some(&Slot::Buffer { index, .. }) => Bound::Memory(self.wiring.textures.len() + index),
            Some(&Slot::Block { index, .. }) => Bound::Memory(self.wiring.links().count() + index),
            Some(Slot::Images(images)) => {
                let own = self
                    .image_buffers()
                    .find(|buffer| buffer.1.indexes == images.indexes);
                own.map_or(Bound::Nothing, |(memory, _)| Bound::Memory(memory))
            }
            Some(&Slot::Sampler(index)) => Bound::Sampler(sampler(self.samplers[index])),
            _ => Bound::Nothing,
        }
    }

    fn draw<'c>(&'c self, call: &'c Call) -> Modelled<Draw<'c>> {
        let wiring = self.wiring;
        if wiring
            .outputs
            .iter()
            .chain(&wiring.depth)
            .any(|link| link.is_multisampled)
        {
            return Err("a draw to a multisampled target".into());
        }
        let first = wiring.textures.len() + wiring.buffers.len();
        let outputs = (first..).zip(wiring.interface.outputs.iter().zip(&wiring.outputs));
        let targets = outputs.map(|(memory, (output, link))| Attachment {
            location: output.location,
            memory,
            blend: link.blend,
        });
        let attribute = move |location, vertex, instance| {
            let mut attributes = wiring.interface.attributes.iter();
            let mut value = [0.0, 0.0, 0.0, 1.0];
            if let Some(index) = attributes.position(|input| input.location == location) {
                let (link, data) = (&wiring.attributes[index], &call.geometry.attributes[index]);
                let row: u32 = if link.per_instance { instance } else { vertex };
                value[..link.components]
                    .copy_from_slice(&data.get(row.min(data.size.x - 1), 0)[..link.components]);
            }
            value
        };
        let depth = wiring.depth.as_ref().map(|link| link.depth_test);
        Ok(Draw {
            size: call.size.into(),
            triangles: call
                .geometry
                .indices
                .as_ref()
                .map_or(call.geometry.vertices, |indices| indices.len() as u32)
                / 3,
            indices: call.geometry.indices.as_deref(),
            instances: call.geometry.instances,
            attribute: Box::new(attribute),
            targets: targets.collect(),
            depth: depth.map(|compare| (first + wiring.outputs.len(), test(compare))),
        })
    }
}

fn image(texels: &Texels) -> Image<'_> {
    let shape = texels.shape;
    Image {
        format: texels.format,
        axes: match shape.dimension {
            Dimension::D1 => 1,
            Dimension::D3 => 3,
            _ => 2,
        },
        is_cube: matches!(shape.dimension, Dimension::Cube | Dimension::CubeArray),
        size: [texels.size.x, texels.size.y, shape.planes_at(0)],
        levels: shape.levels,
        samples: shape.samples,
        texel: Box::new(move |level, [x, y, layer]| {
            texels.get_in(
                Plane {
                    element: 0,
                    level,
                    layer,
                },
                x,
                y,
            )
        }),
    }
}

/// `texel` is in the port's memory. Its layer is set once the target's binding is known.
pub(super) fn texel_pair(pair: &Pair<'_>, [x, y]: [u32; 2], channels: [bool; 4]) -> TexelPair {
    let size = pair.port.size;
    let row = pair.theirs.row(pair.ours.row(y, size), size);
    TexelPair {
        at: [[x, row, 0], [x, y, 0]],
        formats: match pair.buffer {
            Some(_) => [pair.format(x); 2],
            None => [pair.reference.format, pair.port.format],
        },
        held: [pair.get(pair.reference, x, row), pair.found(x, y)],
        channels,
    }
}
