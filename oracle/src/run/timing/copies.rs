//! The dispatches that copy lowered images into their buffers and back, or fill those buffers.

use glam::UVec3;
use shaderport_webgpu::copier::{Copier, FILL_WORKGROUPS, Operand, TILE_SIDE};
use shaderport_webgpu::layout::{Access, BindingType, LayoutEntry, Visibility};
use shaderport_webgpu::{Dimension, Format, Scalar};

use crate::backend::gpu::Gpu;
use crate::backend::gpu::runner::{
    self, Code, Compiled, Module, Pipeline, Recipe, Shaders, Timestamp, compute_pass,
};

/// A texture on the device, or one level or layer of it.
#[derive(Clone)]
pub(super) struct Picture {
    pub texture: wgpu::Texture,
    pub level: Option<u32>,
    pub layer: Option<u32>,
}

impl Picture {
    pub fn view(&self, dimension: Dimension) -> wgpu::TextureView {
        self.texture.create_view(&wgpu::TextureViewDescriptor {
            dimension: Some(runner::dimension(dimension)),
            base_mip_level: self.level.unwrap_or(0),
            mip_level_count: self.level.map(|_| 1),
            base_array_layer: self.layer.unwrap_or(0),
            array_layer_count: self.layer.map(|_| 1),
            ..Default::default()
        })
    }

    fn size(&self) -> UVec3 {
        let (whole, level) = (self.texture.size(), self.level.unwrap_or(0));
        let size = whole.mip_level_size(level, self.texture.dimension());
        let depth = self.layer.map_or(size.depth_or_array_layers, |_| 1);
        UVec3::new(size.width, size.height, depth)
    }
}

/// A buffer on the device. If it is ever copied, it has a picture for each of its images.
#[derive(Clone)]
pub(super) struct Images {
    pub buffer: wgpu::Buffer,
    pub dimension: Dimension,
    pub pictures: Vec<Picture>,
}

/// One shader that stores a value all over each of these 2D pictures, which lie one below the other as a copier's do.
pub(super) fn clearing(pictures: &[(Format, [f64; 4])]) -> Copier {
    let (mut copier, mut body) = (Copier::default(), String::new());
    for (index, &(format, texel)) in pictures.iter().enumerate() {
        let letter = match format.scalar() {
            Scalar::Uint => 'u',
            Scalar::Sint => 'i',
            _ => 'f',
        };
        let channels = texel
            .map(|channel| format!("{letter}32({channel:?})"))
            .join(", ");
        copier.wgsl += &format!(
            "@group(0) @binding({index}) var image{index}: texture_storage_2d<{format}, write>;\n"
        );
        body += &format!(
            "    let size{index} = textureDimensions(image{index});
    for (var row = at; row.y < at.y + 4 && all(row < size{index}); row.y++) {{ textureStore(image{index}, row, vec4({channels})); }}
    at.y -= (size{index}.y + {TILE_SIDE} - 1) / {TILE_SIDE} * {TILE_SIDE};
"
        );
        let entry = LayoutEntry {
            group: 0,
            binding: index as u32,
            visibility: Visibility::COMPUTE,
            ty: BindingType::StorageTexture {
                access: Access::WriteOnly,
                format,
                view_dimension: Dimension::D2,
            },
            count: None,
        };
        copier.bindings.push((
            entry,
            Operand {
                buffer: 0,
                image: Some(index),
            },
        ));
    }
    copier.wgsl += &format!(
        "@compute @workgroup_size({TILE_SIDE}, {TILE_SIDE} / 4)
fn main(@builtin(global_invocation_id) id: vec3u) {{
    var at = id.xy * vec2u(1, 4);
{body}}}
"
    );
    copier
}

pub(super) struct Dispatch {
    pipeline: wgpu::ComputePipeline,
    group: wgpu::BindGroup,
    workgroups: UVec3,
}

impl Dispatch {
    /// `all` is parallel to the buffers that the copier was made for.
    pub fn new(
        gpu: &Gpu,
        Copier { wgsl, bindings }: Copier,
        all: &[Images],
    ) -> Result<Self, String> {
        let recipe = Recipe {
            shaders: Shaders::Compute(Module {
                label: "the copy of a lowered image".into(),
                entry: "main".into(),
                code: Code::Wgsl(wgsl.into()),
            }),
            layout: bindings.iter().map(|(entry, _)| *entry).collect(),
            immediate_size: 0,
            constants: Vec::new(),
            raster: Default::default(),
        };
        let Compiled::Compute(pipeline, _) = Pipeline::new(gpu, recipe)?.compiled else {
            unreachable!("its shader is a compute shader");
        };
        let mut tiles = None;
        let view_of = |(_, Operand { buffer, image }): &(_, Operand)| {
            let picture = &all[*buffer].pictures[(*image)?];
            let (size, above) = (picture.size(), tiles.unwrap_or(UVec3::ZERO));
            let [across, down] = [size.x, size.y].map(|side| side.div_ceil(TILE_SIDE));
            tiles = Some(above.max([across, above.y + down, size.z].into()));
            Some(picture.view(all[*buffer].dimension))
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
            workgroups: tiles.unwrap_or(UVec3::new(FILL_WORKGROUPS, 1, 1)),
        })
    }

    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder, end: Option<Timestamp<'_>>) {
        let mut pass = compute_pass(encoder, end);
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.group, &[]);
        pass.dispatch_workgroups(self.workgroups.x, self.workgroups.y, self.workgroups.z);
    }
}

#[cfg(test)]
mod tests {
    use shaderport_webgpu::copier::{self, Buffered};
    use shaderport_webgpu::image::ImageBuffer;
    use wgpu::TextureUsages;

    use super::*;
    use crate::backend::gpu::runner::{Download, upload_buffer, upload_texture};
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
            let picture = |own| Picture {
                texture: upload_texture(gpu, &contents(own), usage),
                level: None,
                layer: None,
            };
            [Images {
                buffer: on_device.clone(),
                dimension,
                pictures: images.iter().map(picture).collect(),
            }]
        };
        let run = |encoder: &mut wgpu::CommandEncoder, copiers: Vec<Copier>, all: &[Images]| {
            for copier in copiers {
                Dispatch::new(gpu, copier, all)
                    .unwrap()
                    .encode(encoder, None);
            }
        };
        let blank = with(|own| Texels {
            bytes: vec![0; own.bytes.len()],
            ..own.clone()
        });
        let loaded = downloaded(gpu, |encoder| {
            run(encoder, copier::loading(&described), &with(Texels::clone));
            Download::of_buffer(gpu, encoder, &on_device)
        });
        assert!(loaded == expected, "{dimension} {stored} into its buffer");
        let stored_back = |encoder: &mut wgpu::CommandEncoder, at: usize| {
            run(encoder, copier::storing(&described), &blank);
            Download::of_texture(gpu, encoder, &blank[0].pictures[at].texture, &images[at])
        };
        for (at, image) in images.iter().enumerate() {
            let back = downloaded(gpu, |encoder| stored_back(encoder, at));
            assert!(back == image.bytes, "{dimension} {stored} and back");
        }
        let (last, texel) = (images.len() - 1, images[0].get(1, 0));
        let filled = downloaded(gpu, |encoder| {
            run(
                encoder,
                copier::filling(&[(described[0].clone(), texel)]),
                &blank,
            );
            stored_back(encoder, last)
        });
        let is_filled = filled
            .chunks(stored.bytes())
            .all(|own| own == images[0].raw(1, 0));
        assert!(is_filled, "{dimension} {stored} filled with {texel:?}");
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
