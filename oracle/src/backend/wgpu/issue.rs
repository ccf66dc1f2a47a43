//! Uploads a call, encodes it and reads back what it wrote.

use wgpu::util::DeviceExt;
use wgpu::{BufferUsages, TextureUsages};

use super::pipeline::{Pipeline, WgpuProgram, by_location};
use super::reflect::{Binding, Slot};
use super::texture_format;
use crate::backend::{Program, Written};
use crate::encode::texels::{Texels, texel_bytes};
use crate::plan::call::Call;
use crate::plan::wiring::Wiring;

/// A call's resources on the device.
pub(crate) struct Bound<'a> {
    program: &'a WgpuProgram,
    wiring: &'a Wiring,
    call: &'a Call,
    textures: Vec<wgpu::TextureView>,
    outputs: Vec<wgpu::TextureView>,
    buffers: Vec<wgpu::Buffer>,
    vertices: Vec<wgpu::Buffer>,
    groups: Vec<wgpu::BindGroup>,
}

impl Program for WgpuProgram {
    fn run(&self, wiring: &Wiring, call: &Call) -> Result<Written, String> {
        self.gpu.guard(|| {
            let bound = self.bind(wiring, call);
            let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
            bound.encode(&mut encoder, 1, None);
            bound.read(encoder)
        })
    }
}

impl WgpuProgram {
    pub fn bind<'a>(&'a self, wiring: &'a Wiring, call: &'a Call) -> Bound<'a> {
        let device = &self.gpu.device;
        let buffer = |contents: &[u8], usage| {
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents,
                usage,
            })
        };
        let textures =
            wiring
                .interface
                .textures
                .iter()
                .zip(&call.textures)
                .map(|(slot, texels)| {
                    self.upload(
                        texels,
                        if slot.is_image {
                            TextureUsages::STORAGE_BINDING
                        } else {
                            TextureUsages::TEXTURE_BINDING
                        },
                    )
                });
        let textures: Vec<_> = textures.collect();
        let blocks: Vec<_> = call
            .blocks
            .iter()
            .map(|bytes| buffer(bytes, BufferUsages::UNIFORM | BufferUsages::STORAGE))
            .collect();
        let buffers: Vec<_> = call
            .buffers
            .iter()
            .map(|texels| {
                buffer(
                    &texels.bytes,
                    BufferUsages::STORAGE | BufferUsages::COPY_SRC,
                )
            })
            .collect();
        let group = |(group, layout): (u32, &wgpu::BindGroupLayout)| {
            let members = self
                .bindings
                .iter()
                .zip(&self.samplers)
                .filter(|(binding, _)| binding.group == group);
            let entries = members.filter_map(|(Binding { binding, slot, .. }, sampler)| {
                let resource = match *slot {
                    Slot::Texture(index) | Slot::Image(index, _) => {
                        wgpu::BindingResource::TextureView(&textures[index])
                    }
                    Slot::Sampler(_) => wgpu::BindingResource::Sampler(sampler.as_ref()?),
                    Slot::Block { index, .. } => blocks[index].as_entire_binding(),
                    Slot::Buffer { index, .. } => buffers[index].as_entire_binding(),
                };
                Some(wgpu::BindGroupEntry {
                    binding: *binding,
                    resource,
                })
            });
            device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries: &entries.collect::<Vec<_>>(),
            })
        };
        Bound {
            program: self,
            wiring,
            call,
            groups: (0..).zip(&self.layouts).map(group).collect(),
            outputs: call
                .outputs
                .iter()
                .map(|texels| self.upload(texels, TextureUsages::RENDER_ATTACHMENT))
                .collect(),
            vertices: call
                .attributes
                .iter()
                .map(|data| buffer(&data.bytes, BufferUsages::VERTEX))
                .collect(),
            textures,
            buffers,
        }
    }

    fn upload(&self, texels: &Texels, usage: TextureUsages) -> wgpu::TextureView {
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d {
                width: texels.size.x,
                height: texels.size.y,
                depth_or_array_layers: 1,
            },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: texture_format(texels.format),
            usage: usage | TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        let texture = self.gpu.device.create_texture_with_data(
            &self.gpu.queue,
            &descriptor,
            Default::default(),
            &texels.bytes,
        );
        texture.create_view(&Default::default())
    }
}

impl Bound<'_> {
    /// Runs the pass `repeats` times. `timestamps` is a query set and the first of two queries,
    /// written before and after the last pass that it opens.
    pub fn encode(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        repeats: u32,
        timestamps: Option<(&wgpu::QuerySet, u32)>,
    ) {
        let groups = (0..).zip(&self.groups);
        match &self.program.pipeline {
            Pipeline::Compute(pipeline) => {
                let timestamp_writes =
                    timestamps.map(|(query_set, first)| wgpu::ComputePassTimestampWrites {
                        query_set,
                        beginning_of_pass_write_index: Some(first),
                        end_of_pass_write_index: Some(first + 1),
                    });
                let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
                    label: None,
                    timestamp_writes,
                });
                pass.set_pipeline(pipeline);
                groups.for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
                let [x, y, z] = self.call.groups;
                // A host runs its dispatches in one pass too, and wgpu puts barriers between them.
                (0..repeats).for_each(|_| pass.dispatch_workgroups(x, y, z));
            }
            Pipeline::Render(pipeline) => {
                // Draws within one pass could overlap.
                (1..repeats).for_each(|_| self.encode(encoder, 1, None));
                let timestamp_writes =
                    timestamps.map(|(query_set, first)| wgpu::RenderPassTimestampWrites {
                        query_set,
                        beginning_of_pass_write_index: Some(first),
                        end_of_pass_write_index: Some(first + 1),
                    });
                let color_attachments =
                    &by_location(self.wiring, |index| wgpu::RenderPassColorAttachment {
                        view: &self.outputs[index],
                        depth_slice: None,
                        resolve_target: None,
                        ops: wgpu::Operations {
                            load: wgpu::LoadOp::Load,
                            store: wgpu::StoreOp::Store,
                        },
                    });
                let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                    color_attachments,
                    timestamp_writes,
                    ..Default::default()
                });
                pass.set_pipeline(pipeline);
                groups.for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
                (0..)
                    .zip(&self.vertices)
                    .for_each(|(slot, buffer)| pass.set_vertex_buffer(slot, buffer.slice(..)));
                pass.draw(0..self.call.vertices, 0..1);
            }
        }
    }

    /// Submits `encoder` with copies of everything written, and waits for them.
    pub fn read(&self, mut encoder: wgpu::CommandEncoder) -> Result<Written, String> {
        let (gpu, wiring, call) = (&self.program.gpu, self.wiring, self.call);
        let staging = |size: u64| {
            let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
            gpu.device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            })
        };
        let mut copies = Vec::new();
        let textures = wiring
            .textures
            .iter()
            .chain(&wiring.outputs)
            .zip(call.textures.iter().chain(&call.outputs));
        for ((link, before), view) in textures
            .zip(self.textures.iter().chain(&self.outputs))
            .filter(|((link, _), _)| link.written)
        {
            let pitch = (before.size.x * texel_bytes(before.format) as u32)
                .next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
            let buffer = staging(u64::from(pitch) * u64::from(before.size.y));
            let layout = wgpu::TexelCopyBufferLayout {
                offset: 0,
                bytes_per_row: Some(pitch),
                rows_per_image: None,
            };
            encoder.copy_texture_to_buffer(
                view.texture().as_image_copy(),
                wgpu::TexelCopyBufferInfo {
                    buffer: &buffer,
                    layout,
                },
                view.texture().size(),
            );
            copies.push((link.resource, before, buffer, pitch as usize));
        }
        for ((link, before), source) in wiring
            .buffers
            .iter()
            .zip(&call.buffers)
            .zip(&self.buffers)
            .filter(|((link, _), _)| link.written)
        {
            let buffer = staging(source.size());
            encoder.copy_buffer_to_buffer(source, 0, &buffer, 0, None);
            copies.push((link.resource, before, buffer, before.bytes.len()));
        }
        gpu.queue.submit([encoder.finish()]);
        copies
            .iter()
            .for_each(|(_, _, buffer, _)| buffer.map_async(wgpu::MapMode::Read, .., |_| {}));
        gpu.device
            .poll(wgpu::PollType::wait_indefinitely())
            .map_err(|cause| cause.to_string())?;
        copies
            .into_iter()
            .map(|(resource, before, buffer, pitch)| {
                let mapped = buffer
                    .get_mapped_range(..)
                    .map_err(|cause| format!("the device was lost ({cause})"))?;
                let row = before.size.x as usize * texel_bytes(before.format);
                let bytes = mapped
                    .chunks(pitch)
                    .map(|padded| &padded[..row])
                    .collect::<Vec<_>>()
                    .concat();
                Ok((
                    resource,
                    Texels {
                        size: before.size,
                        format: before.format,
                        bytes,
                    },
                ))
            })
            .collect()
    }
}
