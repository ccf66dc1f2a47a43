//! The copies that a host makes around a pass whose images are lowered to buffers.

use shaderport_webgpu::image::{COPY_ROW_ALIGNMENT, Place};

use crate::backend::wgpu::runner::upload_texture;
use crate::backend::wgpu::{Slot, WgpuProgram};
use crate::plan::call::Call;
use crate::plan::wiring::Wiring;

struct Image {
    texture: wgpu::Texture,
    buffer: wgpu::Buffer,
    place: Place,
    is_copied_back: bool,
}

pub(super) struct Copies(Vec<Image>);

impl Copies {
    /// `buffers` are those that the pass has bound, by group and binding.
    pub fn new(
        program: &WgpuProgram,
        wiring: &Wiring,
        call: &Call,
        buffers: &[((u32, u32), wgpu::Buffer)],
    ) -> Self {
        let mut all = Vec::new();
        for (at, buffer) in buffers {
            let mut bindings = program.bindings.iter();
            let binding = bindings.find(|own| (own.group, own.binding) == *at);
            let Some(Slot::Images(images)) = binding.map(|binding| &binding.slot) else {
                continue;
            };
            for (&index, place) in images.indexes.iter().zip(images.layout(call).places) {
                let texels = call.textures[index].in_format(images.stored);
                let usage = wgpu::TextureUsages::TEXTURE_BINDING;
                all.push(Image {
                    texture: upload_texture(&program.pipeline.gpu, &texels, usage),
                    buffer: buffer.clone(),
                    place,
                    is_copied_back: !images.read_only && wiring.textures[index].written,
                });
            }
        }
        Self(all)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn load(&self, encoder: &mut wgpu::CommandEncoder) {
        for (texture, buffer, size) in self.0.iter().flat_map(Image::regions) {
            encoder.copy_texture_to_buffer(texture, buffer, size);
        }
    }

    pub fn store(&self, encoder: &mut wgpu::CommandEncoder) {
        let written = self.0.iter().filter(|image| image.is_copied_back);
        for (texture, buffer, size) in written.flat_map(Image::regions) {
            encoder.copy_buffer_to_texture(buffer, texture, size);
        }
    }
}

type Region<'a> = (
    wgpu::TexelCopyTextureInfo<'a>,
    wgpu::TexelCopyBufferInfo<'a>,
    wgpu::Extent3d,
);

impl Image {
    /// The whole image, or each row where rows are not padded.
    fn regions(&self) -> impl Iterator<Item = Region<'_>> {
        let (mut size, pitch) = (self.texture.size(), self.place.bytes_per_row);
        let (height, is_padded) = (size.height, pitch.is_multiple_of(COPY_ROW_ALIGNMENT));
        let mut count = 1;
        if !is_padded {
            count = height * size.depth_or_array_layers;
            (size.height, size.depth_or_array_layers) = (1, 1);
        }
        (0..count).map(move |row| {
            let mut texture = self.texture.as_image_copy();
            (texture.origin.y, texture.origin.z) = (row % height, row / height);
            let layout = wgpu::TexelCopyBufferLayout {
                offset: self.place.offset + u64::from(row) * u64::from(pitch),
                bytes_per_row: is_padded.then_some(pitch),
                rows_per_image: is_padded.then_some(height),
            };
            let buffer = &self.buffer;
            (texture, wgpu::TexelCopyBufferInfo { buffer, layout }, size)
        })
    }
}
