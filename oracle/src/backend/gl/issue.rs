//! Uploads a call, issues it and reads back what it wrote.

use glow::HasContext;
use shaderport_manifest::{
    Blend, BlendFactor, BlendOperation, ClipSpace, Filter, Format, Scalar, Wrap,
};

use super::GlProgram;
use super::reflect::Loose;
use crate::backend::{Program, Replayable, Written};
use crate::encode::texels::{Texels, is_integer, texel_bytes};
use crate::plan::call::Call;
use crate::plan::interface::{Field, Number};
use crate::plan::wiring::{Link, Use, Wiring};

/// A call's objects, bound to the context until another call is. Its methods need the context current.
pub(crate) struct Bound<'a> {
    program: &'a GlProgram,
    gl: &'a glow::Context,
    wiring: &'a Wiring,
    call: &'a Call,
    /// The wiring's textures, then its outputs.
    textures: Vec<glow::Texture>,
    /// The wiring's storage buffers first.
    buffers: Vec<glow::Buffer>,
    framebuffer: glow::Framebuffer,
    vertex_array: glow::VertexArray,
}

impl Program for GlProgram {
    fn run(&self, wiring: &Wiring, call: &Call) -> Result<Written, String> {
        let bound = self.bind(wiring, call)?;
        bound.issue();
        bound.read()
    }

    fn replayable(&self) -> Option<&Replayable> {
        self.replayable.as_ref()
    }
}

impl GlProgram {
    pub fn bind<'a>(&'a self, wiring: &'a Wiring, call: &'a Call) -> Result<Bound<'a>, String> {
        let gl = self.context.activate()?;
        // SAFETY: the context is current, every object is its own, and every slice is as long as
        // the size and format passed with it say.
        unsafe {
            let (framebuffer, vertex_array) = (gl.create_framebuffer()?, gl.create_vertex_array()?);
            let mut bound = Bound {
                program: self,
                gl,
                wiring,
                call,
                textures: Vec::new(),
                buffers: Vec::new(),
                framebuffer,
                vertex_array,
            };
            gl.use_program(Some(self.program));
            gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
            gl.pixel_store_i32(glow::PACK_ALIGNMENT, 1);
            bound.bind_textures()?;
            bound.bind_buffers()?;
            if !self.is_compute {
                bound.bind_targets();
                bound.bind_vertices()?;
            }
            Ok(bound)
        }
    }
}

impl Bound<'_> {
    unsafe fn bind_textures(&mut self) -> Result<(), String> {
        let (gl, wiring) = (self.gl, self.wiring);
        let links = wiring.textures.iter().chain(&wiring.outputs);
        // SAFETY: as in `bind`.
        unsafe {
            for (link, texels) in links.zip(self.call.textures.iter().chain(&self.call.outputs)) {
                self.textures.push(upload(gl, link, texels)?);
            }
            let (mut samplers, mut images) = (0.., 0..);
            for ((slot, link), &texture) in wiring
                .interface
                .textures
                .iter()
                .zip(&wiring.textures)
                .zip(&self.textures)
            {
                if slot.is_image {
                    let unit = images.next().unwrap_or_default();
                    gl.bind_image_texture(
                        unit,
                        Some(texture),
                        0,
                        false,
                        0,
                        glow::READ_WRITE,
                        internal_format(link.format),
                    );
                } else {
                    gl.bind_texture_unit(samplers.next().unwrap_or_default(), Some(texture));
                }
            }
        }
        Ok(())
    }

    unsafe fn buffer(&mut self, target: u32, bytes: &[u8]) -> Result<glow::Buffer, String> {
        // SAFETY: as in `bind`.
        unsafe {
            let buffer = self.gl.create_buffer()?;
            self.buffers.push(buffer);
            self.gl.bind_buffer(target, Some(buffer));
            self.gl
                .buffer_data_u8_slice(target, bytes, glow::STATIC_DRAW);
            Ok(buffer)
        }
    }

    unsafe fn bind_buffers(&mut self) -> Result<(), String> {
        // SAFETY: as in `bind`.
        unsafe {
            for (index, texels) in (0..).zip(&self.call.buffers) {
                let buffer = self.buffer(glow::SHADER_STORAGE_BUFFER, &texels.bytes)?;
                self.gl
                    .bind_buffer_base(glow::SHADER_STORAGE_BUFFER, index, Some(buffer));
            }
            for (index, bytes) in self.call.blocks.iter().enumerate() {
                if let Some(loose) = self.program.loose[index] {
                    self.set_loose(loose, &self.wiring.interface.blocks[index].fields[0], bytes);
                } else {
                    let buffer = self.buffer(glow::UNIFORM_BUFFER, bytes)?;
                    self.gl
                        .bind_buffer_base(glow::UNIFORM_BUFFER, index as u32, Some(buffer));
                }
            }
        }
        Ok(())
    }

    unsafe fn set_loose(&self, Loose { location, shape }: Loose, field: &Field, bytes: &[u8]) {
        type Vector = unsafe extern "system" fn(i32, i32, *const u32);
        type Matrix = unsafe extern "system" fn(i32, i32, u8, *const u32);
        let words: Vec<u32> = field
            .offsets
            .iter()
            .map(|&at| bytemuck::pod_read_unaligned(&bytes[at..at + 4]))
            .collect();
        let (columns, rows) = (shape.columns, shape.rows);
        let count = (words.len() / (columns * rows)) as i32;
        let suffix = match shape.number {
            Number::Float => "f",
            Number::Sint => "i",
            Number::Uint => "ui",
        };
        let size = if columns == rows {
            rows.to_string()
        } else {
            format!("{columns}x{rows}")
        };
        let context = &self.program.context;
        // SAFETY: each family shares one signature, and `words` holds `count` whole elements.
        unsafe {
            match columns {
                1 => context.function::<Vector>(&format!("glUniform{rows}{suffix}v"))(
                    location,
                    count,
                    words.as_ptr(),
                ),
                _ => context.function::<Matrix>(&format!("glUniformMatrix{size}fv"))(
                    location,
                    count,
                    0,
                    words.as_ptr(),
                ),
            }
        }
    }

    unsafe fn bind_targets(&self) {
        type ClipControl = unsafe extern "system" fn(u32, u32);
        type ProvokingVertex = unsafe extern "system" fn(u32);
        let (gl, wiring) = (self.gl, self.wiring);
        let (origin, depth) = match self.program.clip {
            ClipSpace::Gl => (glow::LOWER_LEFT, glow::NEGATIVE_ONE_TO_ONE),
            ClipSpace::Vulkan => (glow::LOWER_LEFT, glow::ZERO_TO_ONE),
            _ => (glow::UPPER_LEFT, glow::ZERO_TO_ONE),
        };
        // Mesa interpolates from the provoking vertex, so with OpenGL's own choice every UV
        // differs from wgpu's in its last bits, and filters amplify that.
        let provoking = match self.program.last_vertex_provokes {
            true => glow::LAST_VERTEX_CONVENTION,
            false => glow::FIRST_VERTEX_CONVENTION,
        };
        let mut draw_buffers = Vec::new();
        let targets = wiring.interface.outputs.iter().zip(&wiring.outputs);
        // SAFETY: as in `bind`.
        unsafe {
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(self.framebuffer));
            for ((output, link), &texture) in targets.zip(&self.textures[wiring.textures.len()..]) {
                let attachment = glow::COLOR_ATTACHMENT0 + output.location;
                gl.framebuffer_texture(glow::FRAMEBUFFER, attachment, Some(texture), 0);
                draw_buffers.resize(
                    draw_buffers.len().max(output.location as usize + 1),
                    glow::NONE,
                );
                draw_buffers[output.location as usize] = attachment;
                set_blend(gl, output.location, link.blend);
            }
            gl.draw_buffers(&draw_buffers);
            gl.disable(glow::DITHER);
            // The same triangle in memory faces front on both sides.
            gl.front_face(if origin == glow::LOWER_LEFT {
                glow::CW
            } else {
                glow::CCW
            });
            self.program
                .context
                .function::<ProvokingVertex>("glProvokingVertex")(provoking);
            self.program
                .context
                .function::<ClipControl>("glClipControl")(origin, depth);
            if let Some(target) = self.call.outputs.first() {
                gl.viewport(0, 0, target.size.x as i32, target.size.y as i32);
            }
        }
    }

    unsafe fn bind_vertices(&mut self) -> Result<(), String> {
        let (gl, wiring) = (self.gl, self.wiring);
        let inputs = wiring.interface.attributes.iter().zip(&wiring.attributes);
        // SAFETY: as in `bind`.
        unsafe {
            gl.bind_vertex_array(Some(self.vertex_array));
            for ((input, link), data) in inputs.zip(&self.call.attributes) {
                self.buffer(glow::ARRAY_BUFFER, &data.bytes)?;
                let (count, ty, stride) = (
                    link.components as i32,
                    transfer(data.format).1,
                    texel_bytes(data.format) as i32,
                );
                match is_integer(data.format) {
                    true => gl.vertex_attrib_pointer_i32(input.location, count, ty, stride, 0),
                    false => {
                        gl.vertex_attrib_pointer_f32(input.location, count, ty, true, stride, 0)
                    }
                }
                gl.enable_vertex_attrib_array(input.location);
            }
        }
        Ok(())
    }

    pub fn issue(&self) {
        let [x, y, z] = self.call.groups;
        // SAFETY: `bind` gave the program everything that it reads.
        unsafe {
            match self.program.is_compute {
                true => self.gl.dispatch_compute(x, y, z),
                false => self
                    .gl
                    .draw_arrays(glow::TRIANGLES, 0, self.call.vertices as i32),
            }
            self.gl.memory_barrier(glow::ALL_BARRIER_BITS);
        }
    }

    pub fn read(&self) -> Result<Written, String> {
        let (gl, wiring, call) = (self.gl, self.wiring, self.call);
        let mut written = Vec::new();
        let textures = wiring
            .textures
            .iter()
            .chain(&wiring.outputs)
            .zip(call.textures.iter().chain(&call.outputs));
        // SAFETY: each destination has the size and format that its object was made with.
        unsafe {
            let mut images = 0;
            for ((link, before), &texture) in textures
                .zip(&self.textures)
                .filter(|((link, _), _)| link.written)
            {
                let mut after = Texels::zeroed(before.size, before.format);
                let (layout, ty) = transfer(after.format);
                gl.bind_texture(glow::TEXTURE_2D, Some(texture));
                gl.get_tex_image(
                    glow::TEXTURE_2D,
                    0,
                    layout,
                    ty,
                    glow::PixelPackData::Slice(Some(&mut after.bytes)),
                );
                written.push((link.resource, after));
                images += usize::from(link.usage == Use::Image);
            }
            let outputs = written.split_off(images);
            for ((link, before), &buffer) in wiring
                .buffers
                .iter()
                .zip(&call.buffers)
                .zip(&self.buffers)
                .filter(|((link, _), _)| link.written)
            {
                let mut after = Texels::zeroed(before.size, before.format);
                gl.bind_buffer(glow::COPY_READ_BUFFER, Some(buffer));
                gl.get_buffer_sub_data(glow::COPY_READ_BUFFER, 0, &mut after.bytes);
                written.push((link.resource, after));
            }
            written.extend(outputs);
            match gl.get_error() {
                glow::NO_ERROR => Ok(written),
                code => Err(format!("the GL driver reports error {code:#06x}")),
            }
        }
    }
}

impl Drop for Bound<'_> {
    fn drop(&mut self) {
        let Ok(gl) = self.program.context.activate() else {
            return;
        };
        // SAFETY: the context is current, and every object is its own.
        unsafe {
            gl.delete_framebuffer(self.framebuffer);
            gl.delete_vertex_array(self.vertex_array);
            self.textures
                .iter()
                .for_each(|&texture| gl.delete_texture(texture));
            self.buffers
                .iter()
                .for_each(|&buffer| gl.delete_buffer(buffer));
        }
    }
}

unsafe fn upload(
    gl: &glow::Context,
    link: &Link,
    texels: &Texels,
) -> Result<glow::Texture, String> {
    let sampling = link.sampler.sampling(false);
    let (magnified, minified) = match sampling.filter {
        Filter::Linear => (
            glow::LINEAR,
            [glow::LINEAR_MIPMAP_NEAREST, glow::LINEAR_MIPMAP_LINEAR],
        ),
        _ => (
            glow::NEAREST,
            [glow::NEAREST_MIPMAP_NEAREST, glow::NEAREST_MIPMAP_LINEAR],
        ),
    };
    let minified = match texels.shape.levels {
        1 => magnified,
        _ => minified[usize::from(sampling.mip_filter == Filter::Linear)],
    };
    let wrap = match sampling.wrap {
        Wrap::Repeat => glow::REPEAT,
        Wrap::Mirror => glow::MIRRORED_REPEAT,
        _ => glow::CLAMP_TO_EDGE,
    };
    let (layout, ty) = transfer(texels.format);
    let [width, height] = texels.size.as_ivec2().to_array();
    // SAFETY: as in `bind`.
    unsafe {
        let texture = gl.create_texture()?;
        gl.bind_texture(glow::TEXTURE_2D, Some(texture));
        gl.tex_storage_2d(
            glow::TEXTURE_2D,
            texels.shape.levels as i32,
            internal_format(texels.format),
            width,
            height,
        );
        for level in 0..texels.shape.levels {
            let [width, height] = texels.level_size(level).as_ivec2().to_array();
            let pixels = glow::PixelUnpackData::Slice(Some(texels.level_bytes(level)));
            gl.tex_sub_image_2d(
                glow::TEXTURE_2D,
                level as i32,
                0,
                0,
                width,
                height,
                layout,
                ty,
                pixels,
            );
        }
        for (name, value) in [
            (glow::TEXTURE_MIN_FILTER, minified),
            (glow::TEXTURE_MAG_FILTER, magnified),
            (glow::TEXTURE_WRAP_S, wrap),
            (glow::TEXTURE_WRAP_T, wrap),
        ] {
            gl.tex_parameter_i32(glow::TEXTURE_2D, name, value as i32);
        }
        Ok(texture)
    }
}

unsafe fn set_blend(gl: &glow::Context, target: u32, blend: Option<Blend>) {
    let factor = |factor| match factor {
        BlendFactor::Zero => glow::ZERO,
        BlendFactor::Src => glow::SRC_COLOR,
        BlendFactor::OneMinusSrc => glow::ONE_MINUS_SRC_COLOR,
        BlendFactor::SrcAlpha => glow::SRC_ALPHA,
        BlendFactor::OneMinusSrcAlpha => glow::ONE_MINUS_SRC_ALPHA,
        BlendFactor::Dst => glow::DST_COLOR,
        BlendFactor::OneMinusDst => glow::ONE_MINUS_DST_COLOR,
        BlendFactor::DstAlpha => glow::DST_ALPHA,
        BlendFactor::OneMinusDstAlpha => glow::ONE_MINUS_DST_ALPHA,
        _ => glow::ONE,
    };
    // SAFETY: as in `bind`.
    unsafe {
        let Some(Blend {
            source,
            destination,
            source_alpha,
            destination_alpha,
            operation,
            ..
        }) = blend
        else {
            return gl.disable_draw_buffer(glow::BLEND, target);
        };
        let [a, b, c, d] = [
            source,
            destination,
            source_alpha.unwrap_or(source),
            destination_alpha.unwrap_or(destination),
        ]
        .map(factor);
        gl.enable_draw_buffer(glow::BLEND, target);
        gl.blend_func_separate_draw_buffer(target, a, b, c, d);
        gl.blend_equation_draw_buffer(
            target,
            match operation {
                Some(BlendOperation::Subtract) => glow::FUNC_SUBTRACT,
                Some(BlendOperation::ReverseSubtract) => glow::FUNC_REVERSE_SUBTRACT,
                Some(BlendOperation::Min) => glow::MIN,
                Some(BlendOperation::Max) => glow::MAX,
                _ => glow::FUNC_ADD,
            },
        );
    }
}

fn internal_format(format: Format) -> u32 {
    use glow::*;
    let family = match (format.scalar(), format.bits()) {
        (Scalar::Unorm, 10) => [RGB10_A2; 3],
        (Scalar::Uint, 10) => [RGB10_A2UI; 3],
        (Scalar::Float, 11) => [R11F_G11F_B10F; 3],
        (Scalar::Unorm, 16) => [R16, RG16, RGBA16],
        (Scalar::Snorm, 16) => [R16_SNORM, RG16_SNORM, RGBA16_SNORM],
        (Scalar::Unorm, _) => [R8, RG8, RGBA8],
        (Scalar::Snorm, _) => [R8_SNORM, RG8_SNORM, RGBA8_SNORM],
        (Scalar::Float, 16) => [R16F, RG16F, RGBA16F],
        (Scalar::Float, _) => [R32F, RG32F, RGBA32F],
        (Scalar::Uint, 8) => [R8UI, RG8UI, RGBA8UI],
        (Scalar::Uint, 16) => [R16UI, RG16UI, RGBA16UI],
        (Scalar::Uint, _) => [R32UI, RG32UI, RGBA32UI],
        (_, 8) => [R8I, RG8I, RGBA8I],
        (_, 16) => [R16I, RG16I, RGBA16I],
        _ => [R32I, RG32I, RGBA32I],
    };
    family[format.channels() / 2]
}

/// The layout and type that move a format's bytes unchanged.
fn transfer(format: Format) -> (u32, u32) {
    use glow::*;
    match format {
        Format::Bgra8Unorm => return (BGRA, UNSIGNED_BYTE),
        Format::Rgb10a2Unorm => return (RGBA, UNSIGNED_INT_2_10_10_10_REV),
        Format::Rgb10a2Uint => return (RGBA_INTEGER, UNSIGNED_INT_2_10_10_10_REV),
        Format::Rg11b10Ufloat => return (RGB, UNSIGNED_INT_10F_11F_11F_REV),
        _ => {}
    }
    let layouts = if is_integer(format) {
        [RED_INTEGER, RG_INTEGER, RGBA_INTEGER]
    } else {
        [RED, RG, RGBA]
    };
    let types = match format.scalar() {
        Scalar::Float => [NONE, HALF_FLOAT, FLOAT],
        Scalar::Unorm | Scalar::Uint => [UNSIGNED_BYTE, UNSIGNED_SHORT, UNSIGNED_INT],
        _ => [BYTE, SHORT, INT],
    };
    (
        layouts[format.channels() / 2],
        types[format.bits() as usize / 16],
    )
}
