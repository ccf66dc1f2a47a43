//! What a timed frame consists of, with everything already on the device.

use super::copies::Dispatch;
use crate::backend::gpu::runner::{Bound, Timestamp, compute_pass, render_pass};

pub(super) enum Command<'a> {
    Pass(Box<Bound<'a>>),
    /// Copies or fills the buffers of lowered images.
    Copier(Dispatch),
    /// One level of one layer, and whether it holds depth.
    ClearTexture(wgpu::TextureView, bool, [f64; 4]),
    ClearBuffer(wgpu::Buffer),
    /// From the first to the second.
    CopyTexture([wgpu::Texture; 2]),
    CopyBuffer([wgpu::Buffer; 2]),
}

impl Command<'_> {
    /// `end` is written once it is done.
    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder, end: Option<Timestamp<'_>>) {
        match self {
            Self::Pass(bound) => return bound.encode(encoder, end),
            Self::Copier(dispatch) => return dispatch.encode(encoder, end),
            Self::ClearTexture(view, is_depth, value) => {
                let attachment = Some((view, Some(*value)));
                match is_depth {
                    true => render_pass(encoder, &[], attachment, end),
                    false => render_pass(encoder, &[attachment], None, end),
                };
                return;
            }
            Self::ClearBuffer(buffer) => encoder.clear_buffer(buffer, 0, None),
            Self::CopyBuffer([from, to]) => encoder.copy_buffer_to_buffer(from, 0, to, 0, None),
            Self::CopyTexture(textures @ [_, to]) => {
                for mip_level in 0..to.mip_level_count() {
                    let [source, target] =
                        textures.each_ref().map(|own| wgpu::TexelCopyTextureInfo {
                            mip_level,
                            ..own.as_image_copy()
                        });
                    let size = to.size().mip_level_size(mip_level, to.dimension());
                    encoder.copy_texture_to_texture(source, target, size);
                }
            }
        }
        // Only a pass can write a timestamp.
        if end.is_some() {
            compute_pass(encoder, end);
        }
    }
}
