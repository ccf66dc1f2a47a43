//! The copies that a runner makes around a pass whose images are lowered to buffers.

use glam::UVec3;
use shaderport_plan::interface::Slot;
use shaderport_plan::wiring::Wiring;
use shaderport_webgpu::copier::{self, Buffered, Copier, Operand, Spared, TILE_SIDE};
use wgpu::TextureUsages;

use crate::backend::call::Call;
use crate::backend::gpu::runner::{
    Code, Compiled, Module, Pipeline, Recipe, Shaders, upload_texture, view,
};
use crate::backend::gpu::{Gpu, WgpuProgram};

/// A buffer on the device, with a texture for each of its images.
struct Images {
    buffer: wgpu::Buffer,
    textures: Vec<wgpu::Texture>,
}

struct Dispatch {
    pipeline: wgpu::ComputePipeline,
    group: wgpu::BindGroup,
    workgroups: UVec3,
}

pub(super) struct Copies {
    loading: Vec<Dispatch>,
    storing: Vec<Dispatch>,
}

impl Copies {
    /// `buffers` are those that the pass has bound, by group and binding.
    pub fn new(
        program: &WgpuProgram,
        wiring: &Wiring,
        call: &Call,
        buffers: &[((u32, u32), wgpu::Buffer)],
        spared: &[Spared],
    ) -> Result<Self, String> {
        let gpu = &program.pipeline.gpu;
        let (mut described, mut all) = (Vec::new(), Vec::new());
        for (at, buffer) in buffers {
            let mut bindings = program.bindings.iter();
            let binding = bindings.find(|own| (own.group, own.binding) == *at);
            let Some(Slot::Images(images)) = binding.map(|binding| &binding.slot) else {
                continue;
            };
            let spared = spared.iter().find(|own| own.binding == *at);
            let is_stored = !images.read_only && spared.is_none_or(|own| !own.store);
            let is_copied_back = |&index: &usize| is_stored && wiring.textures[index].written;
            let upload = |&index: &usize| {
                let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::STORAGE_BINDING;
                upload_texture(gpu, &call.textures[index].in_format(images.stored), usage)
            };
            described.push(Buffered {
                buffer: &images.buffer,
                stored: images.stored,
                dimension: images.dimension,
                is_loaded: spared.is_none_or(|own| !own.load),
                copied_back: images.indexes.iter().map(is_copied_back).collect(),
            });
            all.push(Images {
                buffer: buffer.clone(),
                textures: images.indexes.iter().map(upload).collect(),
            });
        }
        Self::of(gpu, &described, &all)
    }

    fn of(gpu: &Gpu, described: &[Buffered<'_>], all: &[Images]) -> Result<Self, String> {
        let dispatches = |copiers: Vec<Copier>| {
            let each = copiers.into_iter();
            each.map(|copier| Dispatch::new(gpu, copier, described, all))
                .collect::<Result<_, _>>()
        };
        Ok(Self {
            loading: dispatches(copier::loading(described))?,
            storing: dispatches(copier::storing(described))?,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.loading.is_empty() && self.storing.is_empty()
    }

    pub fn load(&self, encoder: &mut wgpu::CommandEncoder) {
        self.loading.iter().for_each(|own| own.encode(encoder));
    }

    pub fn store(&self, encoder: &mut wgpu::CommandEncoder) {
        self.storing.iter().for_each(|own| own.encode(encoder));
    }
}

impl Dispatch {
    fn new(
        gpu: &Gpu,
        Copier { wgsl, bindings }: Copier,
        described: &[Buffered<'_>],
        all: &[Images],
    ) -> Result<Self, String> {
        let recipe = Recipe {
            shaders: Shaders::Compute(Module {
                label: "the copy of a lowered image".into(),
                entry: "main".into(),
                code: Code::Wgsl(wgsl.into()),
            }),
            layout: bindings.iter().map(|(entry, _)| *entry).collect(),
            constants: Vec::new(),
            raster: Default::default(),
        };
        let Compiled::Compute(pipeline) = Pipeline::new(gpu, recipe)?.compiled else {
            unreachable!("its shader is a compute shader");
        };
        let mut workgroups = UVec3::ZERO;
        let view_of = |(_, Operand { buffer, image }): &(_, Operand)| {
            let texture = &all[*buffer].textures[(*image)?];
            let size = texture.size();
            let [across, down] = [size.width, size.height].map(|side| side.div_ceil(TILE_SIDE));
            workgroups =
                workgroups.max([across, workgroups.y + down, size.depth_or_array_layers].into());
            Some(view(texture, described[*buffer].dimension))
        };
        let views: Vec<_> = bindings.iter().map(view_of).collect();
        let entries = (bindings.iter().zip(&views)).map(|((entry, operand), view)| {
            let resource = match view {
                Some(view) => wgpu::BindingResource::TextureView(view),
                None => all[operand.buffer].buffer.as_entire_binding(),
            };
            let binding = entry.binding;
            wgpu::BindGroupEntry { binding, resource }
        });
        let group = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries.collect::<Vec<_>>(),
        });

        Ok(Self {
            pipeline,
            group,
            workgroups,
        })
    }

    fn encode(&self, encoder: &mut wgpu::CommandEncoder) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.group, &[]);
        pass.dispatch_workgroups(self.workgroups.x, self.workgroups.y, self.workgroups.z);
    }
}

#[cfg(test)]
mod tests {
    use shaderport_webgpu::image::ImageBuffer;
    use shaderport_webgpu::{Dimension, Format, Scalar};

    use super::*;
    use crate::backend::gpu::runner::{Download, upload_buffer};
    use crate::scene::encode::shape::MeasuredShape;
    use crate::scene::encode::texels::Texels;
    use crate::scene::noise::scramble;

    /// Any bits, but for those that share their value with others: NaN, the least `snorm`, and what a GPU may flush.
    fn noise([width, height, layers]: [u32; 3], format: Format, dimension: Dimension) -> Texels {
        let shape = MeasuredShape {
            dimension,
            layers,
            ..MeasuredShape::FLAT
        };
        let mut texels = Texels::new([width, height].into(), format, shape, Vec::new());
        let (bytes, count) = (format.bits() as usize / 8, width * height * layers);
        for index in 0..u64::from(count) * format.channels() as u64 {
            let bits = scramble(index + u64::from(count)) as u32;
            let bits = match (format.scalar(), bytes) {
                (Scalar::Snorm, _) if bits as u8 == 0x80 => 0,
                (Scalar::Float, 2) if bits & 0x7c00 == 0x7c00 => bits & 0xfc00,
                (Scalar::Float, 4) if !f32::from_bits(bits).is_normal() => 0,
                _ => bits,
            };
            texels.bytes.extend(&bits.to_le_bytes()[..bytes]);
        }
        texels
    }

    fn downloaded(gpu: &Gpu, start: impl FnOnce(&mut wgpu::CommandEncoder) -> Download) -> Vec<u8> {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let download = start(&mut encoder);
        Download::read(gpu, encoder, vec![download])
            .unwrap()
            .remove(0)
            .bytes
    }

    fn copies_there_and_back(
        gpu: &Gpu,
        stored: Format,
        dimension: Dimension,
        sizes: &[[u32; 3]],
        rows: u32,
    ) {
        let buffer = ImageBuffer::new(vec![String::new(); sizes.len()], rows);
        let layout = buffer.layout(stored, sizes);
        let images: Vec<_> = sizes
            .iter()
            .map(|&size| noise(size, stored, dimension))
            .collect();
        let mut expected = bytemuck::cast_slice(&layout.header).to_vec();
        expected.resize(layout.bytes as usize, 0);
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
        let on_device = upload_buffer(gpu, &expected, usage);
        for (image, place) in images.iter().zip(&layout.places) {
            let rows = image.bytes.chunks(image.size.x as usize * stored.bytes());
            let padded = expected[place.offset as usize..].chunks_mut(place.bytes_per_row as usize);
            (padded.zip(rows)).for_each(|(to, row)| to[..row.len()].copy_from_slice(row));
        }
        let copied_back = vec![true; sizes.len()];
        let described = [Buffered {
            buffer: &buffer,
            stored,
            dimension,
            is_loaded: true,
            copied_back,
        }];
        let with = |contents: fn(&Texels) -> Texels| {
            let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::STORAGE_BINDING;
            let all = [Images {
                buffer: on_device.clone(),
                textures: images
                    .iter()
                    .map(|own| upload_texture(gpu, &contents(own), usage))
                    .collect(),
            }];
            (Copies::of(gpu, &described, &all).unwrap(), all)
        };
        let (filled, _) = with(Texels::clone);
        let (blank, [Images { textures, .. }]) = with(|own| Texels {
            bytes: vec![0; own.bytes.len()],
            ..own.clone()
        });
        let loaded = downloaded(gpu, |encoder| {
            filled.load(encoder);
            blank.store(encoder);
            Download::of_buffer(gpu, encoder, &on_device)
        });
        assert!(loaded == expected, "{dimension} {stored} into its buffer");
        for (texture, image) in textures.iter().zip(&images) {
            let back = downloaded(gpu, |encoder| {
                Download::of_texture(gpu, encoder, texture, image)
            });
            assert!(back == image.bytes, "{dimension} {stored} and back");
        }
    }

    #[test]
    fn shaders_copy_every_stored_format_and_shape_bit_for_bit() {
        let _lock = crate::backend::devices::lock_gpu();
        let gpu = Gpu::native().unwrap();
        let stored = Format::ALL.iter().filter(|own| own.in_core() == **own);
        assert_eq!(stored.clone().count(), 16);
        for &format in stored {
            copies_there_and_back(&gpu, format, Dimension::D2, &[[150, 131, 1]], 256);
        }
        let many: Vec<_> = (1..19).map(|side| [2 * side, 40 - side, 1]).collect();
        for (dimension, sizes, rows) in [
            (Dimension::D1, &[[70, 1, 1], [3, 1, 1]][..], 256),
            (Dimension::D2, &many, 256),
            (Dimension::D2, &[[35, 6, 1]], 4),
            (Dimension::D2Array, &[[9, 5, 3], [4, 2, 3]], 256),
            (Dimension::D3, &[[9, 5, 6], [4, 2, 3]], 256),
        ] {
            copies_there_and_back(&gpu, Format::Rgba8Sint, dimension, sizes, rows);
        }
    }
}
