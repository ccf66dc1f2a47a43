//! From the oracle's passes and calls to the machine's shaders and inputs.

use shaderport_ir::code::{self, Modelled, Shader};
use shaderport_ir::replay::inputs::{
    Attachment, Bound, Contents, Draw, Image, Inputs, Memory, Stage, Work,
};
use shaderport_plan::interface::{BufferedImages, Slot};
use shaderport_plan::resources::{ResourceKind, Resources};
use shaderport_plan::wiring::{Link, Wiring};
use shaderport_webgpu::Dimension;

use crate::backend::call::Call;
use crate::backend::program::{Program, sampler, slot, test};
use crate::scene::encode::shape::Plane;
use crate::scene::encode::texels::Texels;

/// One side's pass, ready for the machine.
pub(crate) struct Compiled<'a> {
    pub program: &'a Program,
    pub wiring: &'a Wiring,
    pub resources: &'a Resources,
    /// The resources that the oracle converts for this side from the other's.
    pub converted: Vec<usize>,
}

/// What a memory of the replay is to the pass.
pub(crate) enum Source<'a> {
    /// With the name that the manifest has for its binding.
    Link(&'a Link, &'a str),
    Block(usize),
}

impl<'a> Compiled<'a> {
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
        let shaders = self.program.code(self.wiring, constants)?;
        shaders.iter().try_for_each(shaderport_ir::replay::check)?;
        Ok(shaders)
    }

    /// Whether the host copies an image of the pass to or from a buffer, which no replay does.
    pub fn has_buffered_images(&self) -> bool {
        self.image_buffers().next().is_some()
    }

    /// Each buffer that stands for images, with its memory.
    pub fn image_buffers(&self) -> impl Iterator<Item = (usize, &'a BufferedImages)> {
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
            is_converted: self.converted.contains(&link.resource),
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
            work: match self.program.files().count() {
                1 => Work::Dispatch(call.groups),
                _ => Work::Draw(self.draw(call)?),
            },
        })
    }

    fn bound(&self, at: &code::Binding) -> Bound {
        match slot(self.program, at) {
            Some(&Slot::Texture(index) | &Slot::Image(index, _)) => Bound::Memory(index),
            Some(&Slot::Buffer { index, .. }) => Bound::Memory(self.wiring.textures.len() + index),
            Some(&Slot::Block { index, .. }) => Bound::Memory(self.wiring.links().count() + index),
            Some(Slot::Images(images)) => {
                let own = self
                    .image_buffers()
                    .find(|buffer| buffer.1.indexes == images.indexes);
                own.map_or(Bound::Nothing, |(memory, _)| Bound::Memory(memory))
            }
            Some(&Slot::Sampler(index)) => Bound::Sampler(sampler(self.program.samplers[index])),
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
