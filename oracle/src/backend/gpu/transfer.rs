//! Moves textures of any shape, and buffers, to the device and back.

use glam::UVec2;
use shaderport_manifest::Format;
use shaderport_webgpu::Dimension;
use wgpu::util::DeviceExt;
use wgpu::{BufferUsages, TextureUsages};

use super::blit::Route;
use crate::backend::gpu::{Gpu, convert};
use crate::scene::encode::shape::MeasuredShape;
use crate::scene::encode::texels::Texels;

const BAND_BYTES: u32 = 4 << 20;

pub(crate) fn upload_buffer(gpu: &Gpu, contents: &[u8], usage: BufferUsages) -> wgpu::Buffer {
    let descriptor = wgpu::util::BufferInitDescriptor {
        label: None,
        contents,
        usage,
    };
    gpu.device.create_buffer_init(&descriptor)
}

/// An empty one of the size, format and shape of `like`.
fn empty_texture(gpu: &Gpu, like: &Texels, usage: TextureUsages) -> wgpu::Texture {
    let (size, shape) = (like.size, like.shape);
    gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width: size.x,
            height: size.y,
            depth_or_array_layers: shape.layers,
        },
        mip_level_count: shape.levels,
        sample_count: shape.samples,
        dimension: convert::dimension(shape.dimension).compatible_texture_dimension(),
        format: convert::format(like.format),
        usage: usage | TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

pub(crate) fn view(texture: &wgpu::Texture, dimension: Dimension) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(convert::dimension(dimension)),
        ..Default::default()
    })
}

fn plane_view(texture: &wgpu::Texture, level: u32, layer: u32) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(wgpu::TextureViewDimension::D2),
        base_mip_level: level,
        mip_level_count: Some(1),
        base_array_layer: layer,
        array_layer_count: Some(1),
        ..Default::default()
    })
}

pub(crate) fn upload_texture(gpu: &Gpu, texels: &Texels, usage: TextureUsages) -> wgpu::Texture {
    let Texels { format, shape, .. } = *texels;
    if shape.samples == 1 && convert::format(format) != wgpu::TextureFormat::Depth32Float {
        let texture = empty_texture(gpu, texels, usage | TextureUsages::COPY_DST);
        write(gpu, &texture, &texels.bytes);
        return texture;
    }
    // A multisampled texture is sampled again to be read back.
    let usage = usage | TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
    let texture = empty_texture(gpu, texels, usage);
    let staged = texels.in_format(if format.is_depth() {
        Format::R32Float
    } else {
        format
    });
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    for level in 0..shape.levels {
        let array = MeasuredShape::array(shape.planes_at(level));
        let (size, bytes) = (staged.level_size(level), staged.level_bytes(level).to_vec());
        let staging = Texels::new(size, staged.format, array, bytes);
        let staging = upload_texture(gpu, &staging, TextureUsages::TEXTURE_BINDING);
        let source = &view(&staging, Dimension::D2Array);
        for layer in 0..shape.layers {
            let (route, indices) = match shape.samples {
                1 => (Route::LayerToTarget, layer..layer + 1),
                samples => (Route::LayerToSample, 0..samples),
            };
            let target = &plane_view(&texture, level, layer);
            gpu.blit(&mut encoder, (route, format), source, indices, target);
        }
    }
    gpu.queue.submit([encoder.finish()]);
    texture
}

/// Fills a texture level by level and layer by layer. A large plane goes a band of rows at a time,
/// since on a software driver its staging copy would be one more in main memory.
fn write(gpu: &Gpu, texture: &wgpu::Texture, mut bytes: &[u8]) {
    let texel = texture.format().block_copy_size(None).unwrap_or(1);
    for level in 0..texture.mip_level_count() {
        let extent = texture.size().mip_level_size(level, texture.dimension());
        let row = extent.width * texel;
        let band = BAND_BYTES / row;
        let starts = |z| {
            (0..extent.height)
                .step_by(band as usize)
                .map(move |y| wgpu::Origin3d { x: 0, y, z })
        };
        for origin in (0..extent.depth_or_array_layers).flat_map(starts) {
            let height = band.min(extent.height - origin.y);
            let rows = bytes
                .split_off(..(row * height) as usize)
                .unwrap_or_default();
            gpu.queue.write_texture(
                wgpu::TexelCopyTextureInfo {
                    mip_level: level,
                    origin,
                    ..texture.as_image_copy()
                },
                rows,
                wgpu::TexelCopyBufferLayout {
                    offset: 0,
                    bytes_per_row: Some(row),
                    rows_per_image: None,
                },
                wgpu::Extent3d {
                    height,
                    depth_or_array_layers: 1,
                    ..extent
                },
            );
            if band < extent.height {
                gpu.queue.submit([]);
                // A lost device is reported when the pass is read back.
                _ = gpu.wait();
            }
        }
    }
}

/// A resource's contents on their way back.
pub(crate) struct Download {
    /// With no bytes yet.
    texels: Texels,
    /// Each level's copy, and the bytes of one of its rows with and without padding.
    copies: Vec<(wgpu::Buffer, usize, usize)>,
}

fn staging(gpu: &Gpu, size: u64) -> wgpu::Buffer {
    gpu.device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage: BufferUsages::MAP_READ | BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}

impl Download {
    /// A buffer comes back as one row of `r32uint`.
    pub fn of_buffer(gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, buffer: &wgpu::Buffer) -> Self {
        let copy = staging(gpu, buffer.size());
        encoder.copy_buffer_to_buffer(buffer, 0, &copy, 0, None);
        let length = buffer.size() as usize;
        let words = UVec2::new(length as u32 / 4, 1);
        Self {
            texels: Texels::new(words, Format::R32Uint, MeasuredShape::FLAT, Vec::new()),
            copies: vec![(copy, length, length)],
        }
    }

    /// `uploaded` is what `texture` was made from.
    pub fn of_texture(
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        texture: &wgpu::Texture,
        uploaded: &Texels,
    ) -> Self {
        let (size, format, shape) = (uploaded.size, uploaded.format, uploaded.shape);
        let separated = (shape.samples > 1).then(|| {
            let array = Texels::new(
                size,
                format,
                MeasuredShape::array(shape.samples),
                Vec::new(),
            );
            let layers = empty_texture(gpu, &array, TextureUsages::RENDER_ATTACHMENT);
            let source = &view(texture, Dimension::D2);
            for sample in 0..shape.samples {
                let (route, target) = (Route::SampleToTarget, &plane_view(&layers, 0, sample));
                gpu.blit(encoder, (route, format), source, sample..sample + 1, target);
            }
            layers
        });
        let texture = separated.as_ref().unwrap_or(texture);
        let copy = |level: u32| {
            let extent = texture.size().mip_level_size(level, texture.dimension());
            let row = extent.width * format.bytes() as u32;
            let pitch = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
            let rows = u64::from(extent.height) * u64::from(extent.depth_or_array_layers);
            let buffer = staging(gpu, u64::from(pitch) * rows);
            let layout = wgpu::TexelCopyBufferLayout {
                offset: 0,
                bytes_per_row: Some(pitch),
                rows_per_image: Some(extent.height),
            };
            encoder.copy_texture_to_buffer(
                wgpu::TexelCopyTextureInfo {
                    mip_level: level,
                    ..texture.as_image_copy()
                },
                wgpu::TexelCopyBufferInfo {
                    buffer: &buffer,
                    layout,
                },
                extent,
            );
            (buffer, pitch as usize, row as usize)
        };
        Self {
            texels: Texels::new(size, format, shape, Vec::new()),
            copies: (0..shape.levels).map(copy).collect(),
        }
    }

    /// Submits `encoder`, which holds the copies of `all`, and gives their contents.
    pub fn read(
        gpu: &Gpu,
        encoder: wgpu::CommandEncoder,
        all: Vec<Self>,
    ) -> Result<Vec<Texels>, String> {
        gpu.queue.submit([encoder.finish()]);
        for (buffer, ..) in all.iter().flat_map(|download| &download.copies) {
            buffer.map_async(wgpu::MapMode::Read, .., |_| {});
        }
        gpu.wait()?;
        all.into_iter().map(Self::finish).collect()
    }

    fn finish(mut self) -> Result<Texels, String> {
        for (buffer, pitch, row) in self.copies {
            let mapped = buffer.get_mapped_range(..);
            let mapped =
                mapped.map_err(|cause| format!("a result cannot be read back: {cause}"))?;
            self.texels.bytes.reserve_exact(mapped.len() / pitch * row);
            for padded in mapped.chunks(pitch) {
                self.texels.bytes.extend_from_slice(&padded[..row]);
            }
        }
        Ok(self.texels)
    }
}
