//! Puts a run's resources on the device, encodes it and reads back what it wrote.

use glam::UVec2;
use shaderport_manifest::{Compare, Format, Sampling};
use shaderport_webgpu::Dimension;
use shaderport_webgpu::layout::{
    Access, BindingType, IMMEDIATES, LayoutEntry, SampleType, SamplerType,
};
use wgpu::{BufferUsages, TextureUsages};

use super::blit::{color_attachment, depth_attachment};
use super::pipeline::{Compiled, SPARE_ATTACHMENT, by_location};
use super::runner::{Command, Pipeline, Resource, Work};
use super::transfer::{Download, upload_buffer, upload_texture, view};
use crate::backend::gpu::{Gpu, convert};
use crate::scene::encode::shape::{MeasuredShape, SAMPLES};
use crate::scene::encode::texels::Texels;

/// What stands at one binding. Only an array of bindings has more than one.
#[derive(Default)]
struct Objects {
    buffers: Vec<wgpu::Buffer>,
    views: Vec<wgpu::TextureView>,
    samplers: Vec<wgpu::Sampler>,
}

enum Output {
    Buffer(wgpu::Buffer),
    /// With the size, format and shape that it is read back as.
    Texture(wgpu::Texture, Texels),
}

impl Output {
    fn texture(texture: wgpu::Texture, like: &Texels) -> Self {
        let like = Texels::new(like.size, like.format, like.shape, Vec::new());
        Self::Texture(texture, like)
    }
}

/// A run's resources on the device.
pub(crate) struct Bound<'a> {
    pipeline: &'a Pipeline,
    command: Command<'a>,
    groups: Vec<wgpu::BindGroup>,
    immediates: Vec<u8>,
    /// Each with the value that the draw clears it to as it begins.
    pub attachments: Vec<(wgpu::TextureView, Option<[f64; 4]>)>,
    vertex_buffers: Vec<wgpu::Buffer>,
    indices: Option<wgpu::Buffer>,
    outputs: Vec<Output>,
}

impl Pipeline {
    /// Gives what was marked to be read back, in the order of `work.resources`, then the attachments.
    pub fn run(&self, work: Work<'_>) -> Result<Vec<Texels>, String> {
        let bound = self
            .gpu
            .guard(|| self.bind(&work.resources, work.command))?;
        self.gpu.guard(|| {
            let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
            bound.encode(&mut encoder, None);
            bound.read(encoder)
        })
    }

    pub(crate) fn bind<'a>(
        &'a self,
        resources: &[((u32, u32), Resource<'_>)],
        command: Command<'a>,
    ) -> Result<Bound<'a>, String> {
        let (gpu, layout) = (&self.gpu, &self.recipe.layout);
        let mut objects: Vec<Option<Objects>> = layout.iter().map(|_| None).collect();
        let (mut outputs, mut immediates) = (Vec::new(), Vec::new());
        let grid = match (&self.compiled, &command) {
            (Compiled::Compute(_, Some((_, second))), Command::Dispatch(workgroups)) => {
                let (bytes, read_back) = (bytemuck::cast_slice(workgroups), false);
                second
                    .grid
                    .map(|place| (place, Resource::Buffer { bytes, read_back }))
            }
            _ => None,
        };
        for ((group, binding), resource) in resources.iter().chain(&grid) {
            if let (IMMEDIATES, Resource::Array(blocks)) = ((*group, *binding), resource)
                && let [Resource::Buffer { bytes, .. }] = blocks[..]
            {
                immediates = bytes.to_vec();
                continue;
            }
            let index = layout
                .iter()
                .position(|entry| (entry.group, entry.binding) == (*group, *binding));
            let index = index.ok_or(format!(
                "the layout has no binding {binding} in group {group}"
            ))?;
            objects[index].get_or_insert_default().add(
                gpu,
                layout[index].ty,
                resource,
                &mut outputs,
            );
        }
        let objects = objects.into_iter().zip(layout);
        let objects =
            objects.map(|(given, entry)| given.unwrap_or_else(|| Objects::blank(gpu, entry)));
        let objects: Vec<_> = objects.collect();
        let mut bound = Bound {
            pipeline: self,
            groups: self.bind_groups(&objects),
            immediates,
            command,
            attachments: Vec::new(),
            vertex_buffers: Vec::new(),
            indices: None,
            outputs,
        };
        if let Command::Draw(draw) = &bound.command {
            let attach =
                |texels: &Texels| upload_texture(gpu, texels, TextureUsages::RENDER_ATTACHMENT);
            for &texels in &draw.attachments {
                let texture = attach(texels);
                bound
                    .attachments
                    .push((view(&texture, Dimension::D2), None));
                bound.outputs.push(Output::texture(texture, texels));
            }
            if draw.attachments.is_empty() {
                let spare = attach(&Texels::zeroed(
                    draw.size.into(),
                    SPARE_ATTACHMENT,
                    MeasuredShape::FLAT,
                ));
                bound.attachments.push((view(&spare, Dimension::D2), None));
            }
            let vertices = |bytes: &Vec<u8>| upload_buffer(gpu, bytes, BufferUsages::VERTEX);
            let indices = |all| upload_buffer(gpu, bytemuck::cast_slice(all), BufferUsages::INDEX);
            bound.vertex_buffers = draw.vertex_buffers.iter().map(vertices).collect();
            bound.indices = draw.indices.map(indices);
        }
        Ok(bound)
    }

    /// `objects` is parallel to the layout.
    fn bind_groups(&self, objects: &[Objects]) -> Vec<wgpu::BindGroup> {
        use wgpu::BindingResource::{Sampler, SamplerArray, TextureView, TextureViewArray};
        let views: Vec<Vec<_>> = objects.iter().map(|at| at.views.iter().collect()).collect();
        let samplers: Vec<Vec<_>> = objects
            .iter()
            .map(|at| at.samplers.iter().collect())
            .collect();
        let entry = |(index, entry): (usize, &LayoutEntry)| wgpu::BindGroupEntry {
            binding: entry.binding,
            resource: match (
                &objects[index].buffers[..],
                &views[index][..],
                &samplers[index][..],
            ) {
                ([buffer, ..], ..) => buffer.as_entire_binding(),
                (_, [view], _) if entry.count.is_none() => TextureView(view),
                (.., [sampler]) if entry.count.is_none() => Sampler(sampler),
                (_, [], samplers) => SamplerArray(samplers),
                (_, views, _) => TextureViewArray(views),
            },
        };
        let group = |(group, layout)| {
            let members = self.recipe.layout.iter().enumerate();
            let members = members.filter(|(_, entry)| entry.group == group);
            self.gpu
                .device
                .create_bind_group(&wgpu::BindGroupDescriptor {
                    label: None,
                    layout,
                    entries: &members.map(entry).collect::<Vec<_>>(),
                })
        };
        (0..).zip(&self.groups).map(group).collect()
    }
}

impl Objects {
    fn add(
        &mut self,
        gpu: &Gpu,
        ty: BindingType,
        resource: &Resource<'_>,
        outputs: &mut Vec<Output>,
    ) {
        match *resource {
            Resource::Buffer { bytes, read_back } => {
                let usage = BufferUsages::UNIFORM
                    | BufferUsages::STORAGE
                    | BufferUsages::COPY_SRC
                    | BufferUsages::COPY_DST;
                let buffer = match ty {
                    // A layout covers the fields of every stage, used or not.
                    BindingType::Buffer {
                        min_binding_size, ..
                    } if !read_back && bytes.len() < min_binding_size as usize => {
                        let padding = vec![0; min_binding_size as usize - bytes.len()];
                        upload_buffer(gpu, &[bytes, &padding].concat(), usage)
                    }
                    _ => upload_buffer(gpu, bytes, usage),
                };
                outputs.extend(read_back.then(|| Output::Buffer(buffer.clone())));
                self.buffers.push(buffer);
            }
            Resource::Texture { texels, read_back } => {
                let (usage, dimension) = match ty {
                    BindingType::StorageTexture {
                        access: Access::Atomic,
                        view_dimension,
                        ..
                    } => (
                        TextureUsages::STORAGE_BINDING | TextureUsages::STORAGE_ATOMIC,
                        view_dimension,
                    ),
                    BindingType::StorageTexture { view_dimension, .. } => {
                        (TextureUsages::STORAGE_BINDING, view_dimension)
                    }
                    BindingType::Texture { view_dimension, .. } => {
                        (TextureUsages::TEXTURE_BINDING, view_dimension)
                    }
                    _ => (TextureUsages::TEXTURE_BINDING, texels.shape.dimension),
                };
                let texture = upload_texture(gpu, texels, usage);
                self.views.push(view(&texture, dimension));
                outputs.extend(read_back.then(|| Output::texture(texture, texels)));
            }
            Resource::Sampler(sampling) => self
                .samplers
                .push(gpu.device.create_sampler(&convert::sampler(sampling))),
            Resource::OnDevice(ref buffer) => self.buffers.push(buffer.clone()),
            Resource::View(ref view) => self.views.push(view.clone()),
            Resource::Array(ref elements) => elements
                .iter()
                .for_each(|one| self.add(gpu, ty, one, outputs)),
        }
    }

    /// Zeros, for a binding that the shader does not use.
    fn blank(gpu: &Gpu, entry: &LayoutEntry) -> Self {
        let texel = texel_for(entry.ty);
        let resource = match (entry.ty, &texel) {
            (_, Some(texels)) => Resource::Texture {
                texels,
                read_back: false,
            },
            (BindingType::Sampler { ty }, _) => Resource::Sampler(Sampling {
                compare: (ty == SamplerType::Comparison).then_some(Compare::Always),
                ..Sampling::default()
            }),
            // `add` pads it to the size that the layout asks for.
            _ => Resource::Buffer {
                bytes: &[0; 16],
                read_back: false,
            },
        };
        let mut objects = Self::default();
        (0..entry.count.unwrap_or(1))
            .for_each(|_| objects.add(gpu, entry.ty, &resource, &mut Vec::new()));
        objects
    }
}

/// The smallest texture of zeros that fits a binding, if that takes a texture.
fn texel_for(ty: BindingType) -> Option<Texels> {
    let (format, dimension, samples) = match ty {
        BindingType::Texture {
            sample_type,
            view_dimension,
            multisampled,
        } => {
            let format = match sample_type {
                SampleType::Depth => Format::Depth16Unorm,
                SampleType::Sint => Format::R8Sint,
                SampleType::Uint => Format::R8Uint,
                SampleType::Float | SampleType::UnfilterableFloat => Format::R8Unorm,
            };
            (
                format,
                view_dimension,
                if multisampled { SAMPLES } else { 1 },
            )
        }
        BindingType::StorageTexture {
            format,
            view_dimension,
            ..
        } => (format, view_dimension, 1),
        _ => return None,
    };
    let is_cube = matches!(dimension, Dimension::Cube | Dimension::CubeArray);
    let shape = MeasuredShape {
        dimension,
        layers: if is_cube { 6 } else { 1 },
        samples,
        ..MeasuredShape::FLAT
    };
    Some(Texels::zeroed(UVec2::ONE, format, shape))
}

/// A query that is written as a pass ends.
pub(crate) type Timestamp<'a> = (&'a wgpu::QuerySet, u32);

/// A view, and the value that it is cleared to.
type Attachment<'a> = Option<(&'a wgpu::TextureView, Option<[f64; 4]>)>;

pub(crate) fn compute_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    end: Option<Timestamp<'_>>,
) -> wgpu::ComputePass<'a> {
    encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
        label: None,
        timestamp_writes: end.map(|(query_set, query)| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: None,
            end_of_pass_write_index: Some(query),
        }),
    })
}

pub(crate) fn render_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    colors: &[Attachment<'_>],
    depth: Attachment<'_>,
    end: Option<Timestamp<'_>>,
) -> wgpu::RenderPass<'a> {
    let colors = Vec::from_iter(colors.iter().map(|own| {
        let (mut attachment, clear) = own.map(|(view, clear)| (color_attachment(view), clear))?;
        if let Some([r, g, b, a]) = clear {
            attachment.ops.load = wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a });
        }
        Some(attachment)
    }));
    let depth = depth.map(|(view, clear)| {
        let mut attachment = depth_attachment(view);
        if let Some((ops, [depth, ..])) = attachment.depth_ops.as_mut().zip(clear) {
            ops.load = wgpu::LoadOp::Clear(depth as f32);
        }
        attachment
    });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &colors,
        depth_stencil_attachment: depth,
        timestamp_writes: end.map(|(query_set, query)| wgpu::RenderPassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: None,
            end_of_pass_write_index: Some(query),
        }),
        ..Default::default()
    })
}

impl Bound<'_> {
    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder, end: Option<Timestamp<'_>>) {
        let groups = (0..).zip(&self.groups);
        match (&self.pipeline.compiled, &self.command) {
            (Compiled::Compute(pipeline, second), &Command::Dispatch(workgroups)) => {
                let mut pass = compute_pass(encoder, end);
                groups.for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
                let second =
                    (second.iter()).map(|(own, second)| (own, second.workgroups(workgroups, 1)));
                for (pipeline, [x, y, z]) in [(pipeline, workgroups)].into_iter().chain(second) {
                    pass.set_pipeline(pipeline);
                    if !self.immediates.is_empty() {
                        pass.set_immediates(0, &self.immediates);
                    }
                    pass.dispatch_workgroups(x, y, z);
                }
            }
            (Compiled::Render(pipeline), Command::Draw(draw)) => {
                let raster = &self.pipeline.recipe.raster;
                let attachment =
                    |index: usize| self.attachments.get(index).map(|own| (&own.0, own.1));
                let colors = Vec::from_iter(
                    by_location(raster, attachment)
                        .into_iter()
                        .map(Option::flatten),
                );
                let mut pass = render_pass(encoder, &colors, attachment(raster.targets.len()), end);
                pass.set_pipeline(pipeline);
                groups.for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
                if !self.immediates.is_empty() {
                    pass.set_immediates(0, &self.immediates);
                }
                for (slot, buffer) in (0..).zip(&self.vertex_buffers) {
                    pass.set_vertex_buffer(slot, buffer.slice(..));
                }
                match self.indices.as_ref().zip(draw.indices) {
                    Some((buffer, indices)) => {
                        pass.set_index_buffer(buffer.slice(..), wgpu::IndexFormat::Uint32);
                        pass.draw_indexed(0..indices.len() as u32, 0, 0..draw.instances);
                    }
                    None => pass.draw(0..draw.vertices, 0..draw.instances),
                }
            }
            _ => unreachable!(
                "a draw goes with a vertex shader, and a dispatch with a compute shader"
            ),
        }
    }

    /// Submits `encoder`, then copies everything written.
    fn read(mut self, encoder: wgpu::CommandEncoder) -> Result<Vec<Texels>, String> {
        let (gpu, outputs) = (&self.pipeline.gpu, std::mem::take(&mut self.outputs));
        gpu.queue.submit([encoder.finish()]);
        // What the pass read is freed before its results are copied, to keep a large frame small.
        drop(self);
        gpu.wait()?;
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let download = |output: Output| match output {
            Output::Buffer(buffer) => Download::of_buffer(gpu, &mut encoder, &buffer),
            Output::Texture(texture, texels) => {
                Download::of_texture(gpu, &mut encoder, &texture, &texels)
            }
        };
        let downloads = outputs.into_iter().map(download).collect();
        Download::read(gpu, encoder, downloads)
    }
}
