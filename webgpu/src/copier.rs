//! Compute shaders that copy textures into the buffers that stand for them and back, or fill those buffers.
//!
//! WebGPU's own copies may run on a GPU's copy engine, which is many times as slow as a shader. Every
//! dispatch waits for the one before, so each shader moves as many images as the default limits allow.

use crate::image::ImageBuffer;
use crate::layout::{Access, BindingType, BufferType, LayoutEntry, SampleType, Visibility};
use crate::{Dimension, Format, Limit, Scalar};

/// The width and height of what one workgroup copies. The images of a dispatch lie one below the other, each on whole tiles.
pub const TILE_SIDE: u32 = 32;
/// An invocation reads this many before it writes any, so that it waits for memory only once.
const ROWS: u32 = 4;
/// The dispatch of a shader that fills buffers, whatever their sizes. It is enough to occupy a large GPU.
pub const FILL_WORKGROUPS: u32 = 1024;
const FILL_WORKGROUP_SIZE: u32 = 256;

/// One of a pass's buffers of images.
#[derive(Clone, Debug)]
pub struct Buffered<'a> {
    pub buffer: &'a ImageBuffer,
    pub stored: Format,
    pub dimension: Dimension,
    /// `false` where an earlier pass left the images in the buffer.
    pub is_loaded: bool,
    /// Parallel to the buffer's images.
    pub copied_back: Vec<bool>,
}

/// What goes into a copier's binding: one of the pass's buffers, or the texture of one image in that buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub buffer: usize,
    pub image: Option<usize>,
}

/// One dispatch. It reads the buffers' headers, which the host has written.
#[derive(Clone, Debug, Default)]
pub struct Copier {
    pub wgsl: String,
    pub bindings: Vec<(LayoutEntry, Operand)>,
}

/// What runs before the pass.
pub fn loading(buffers: &[Buffered<'_>]) -> Vec<Copier> {
    plan(buffers, false).collect()
}

/// What runs after it. Where two images are one texture, the first is copied last, and so counts.
pub fn storing(buffers: &[Buffered<'_>]) -> Vec<Copier> {
    plan(buffers, true).rev().collect()
}

/// What gives all texels of each buffer one value, which its stored format must hold exactly.
pub fn filling(buffers: &[(Buffered<'_>, [f64; 4])]) -> Vec<Copier> {
    let numbered = Vec::from_iter(buffers.iter().enumerate());
    let stride = FILL_WORKGROUPS * FILL_WORKGROUP_SIZE;
    let fill = |batch: &[(usize, &(Buffered<'_>, [f64; 4]))]| {
        let (mut copier, mut body) = (Copier::default(), String::new());
        for &(index, (own, texel)) in batch {
            let (buffer, letter) = (
                copier.bind_buffer(own, index, false),
                components(own.stored).1,
            );
            let channels = texel.map(|channel| match letter {
                'f' => format!("{channel:?}"),
                _ => format!("{channel}"),
            });
            let element = packed(own.stored).replace('$', &format!("texel{index}"));
            body += &format!(
                "    let texel{index} = vec4{letter}({});
    for (var at = id.x; at < arrayLength(&{buffer}.texels); at += {stride}) {{
        {buffer}.texels[at] = {element};
    }}
",
                channels.join(", ")
            );
        }
        copier.wgsl += &format!(
            "
@compute @workgroup_size({FILL_WORKGROUP_SIZE})
fn main(@builtin(global_invocation_id) id: vec3u) {{
{body}}}
"
        );
        copier
    };
    let most_buffers = Limit::StorageBuffersPerShaderStage.default_value();
    numbered.chunks(most_buffers as usize).map(fill).collect()
}

fn plan(buffers: &[Buffered<'_>], is_back: bool) -> impl DoubleEndedIterator<Item = Copier> {
    let most_images = match is_back {
        true => Limit::StorageTexturesPerShaderStage.default_value(),
        false => Limit::SampledTexturesPerShaderStage.default_value(),
    };
    let most_buffers = Limit::StorageBuffersPerShaderStage.default_value();
    // A dispatch as wide as one image and as deep as another would be mostly idle.
    let is_flat = |at: usize| matches!(buffers[at].dimension, Dimension::D1 | Dimension::D2);
    let mut batches: Vec<Vec<(usize, usize)>> = Vec::new();
    for (buffer, own) in buffers.iter().enumerate() {
        for image in (0..own.copied_back.len()).filter(|&at| {
            if is_back {
                own.copied_back[at]
            } else {
                own.is_loaded
            }
        }) {
            let has_room = |batch: &&mut Vec<(usize, usize)>| {
                let first = batch[0].0;
                batch.len() < most_images as usize
                    && buffer - first < most_buffers as usize
                    && (first == buffer || (is_flat(first) && is_flat(buffer)))
            };
            match batches.last_mut().filter(has_room) {
                Some(batch) => batch.push((buffer, image)),
                None => batches.push(vec![(buffer, image)]),
            }
        }
    }
    (batches.into_iter()).map(move |batch| Copier::new(buffers, &batch, is_back))
}

impl Copier {
    fn new(buffers: &[Buffered<'_>], batch: &[(usize, usize)], is_back: bool) -> Self {
        let mut copier = Self::default();
        let (mut functions, mut calls) = (String::new(), Vec::new());
        for images in batch.chunk_by(|a, b| a.0 == b.0) {
            let own = &buffers[images[0].0];
            let buffer = copier.bind_buffer(own, images[0].0, is_back);
            for &(index, image) in images {
                let number = copier.bindings.len();
                copier.bind_texture(own, index, image, is_back);
                functions += &copying_function(own, &buffer, number, is_back);
                let place = match own.buffer.images.len() {
                    1 => format!("vec4u({buffer}.size, 0)"),
                    _ => format!("{buffer}.images[{image}]"),
                };
                calls.push((number, place));
            }
        }
        let (height, spare) = (TILE_SIDE / ROWS, TILE_SIDE - 1);
        let mut body = format!("    var at = id * vec3u(1, {ROWS}, 1);\n");
        for (number, place) in &calls {
            body += &format!("    let place{number} = {place};\n");
        }
        let copies = calls.iter().map(|(number, _)| {
            let place = format!("place{number}");
            [
                format!("    if all(at < {place}.xyz) {{ copy{number}({place}, at); }}\n"),
                // Above the next image that wraps around, and so is outside it too.
                format!("    at.y -= ({place}.y + {spare}) & ~{spare}u;\n"),
            ]
        });
        body.extend(copies.flatten().take(2 * calls.len() - 1));
        copier.wgsl += &format!(
            "{functions}
@compute @workgroup_size({TILE_SIDE}, {height})
fn main(@builtin(global_invocation_id) id: vec3u) {{
{body}}}
"
        );
        copier
    }

    /// `declaration` follows `var`.
    fn bind(&mut self, operand: Operand, ty: BindingType, declaration: &str) {
        let binding = self.bindings.len() as u32;
        self.wgsl += &format!("@group(0) @binding({binding}) var{declaration};\n");
        let entry = LayoutEntry {
            group: 0,
            binding,
            visibility: Visibility::COMPUTE,
            ty,
            count: None,
        };
        self.bindings.push((entry, operand));
    }

    /// Gives its name.
    fn bind_buffer(&mut self, own: &Buffered<'_>, buffer: usize, is_back: bool) -> String {
        let number = self.bindings.len();
        let header = match own.buffer.images.len() {
            1 => "size: vec3u".to_owned(),
            count => format!("images: array<vec4u, {count}>"),
        };
        let element = element(own.stored);
        self.wgsl += &format!("struct Buffer{number} {{ {header}, texels: array<{element}> }}\n");
        let (ty, access) = match is_back {
            true => (BufferType::ReadOnlyStorage, "read"),
            false => (BufferType::Storage, "read_write"),
        };
        let ty = BindingType::Buffer {
            ty,
            min_binding_size: 0,
        };
        let declaration = format!("<storage, {access}> buffer{number}: Buffer{number}");
        let image = None;
        self.bind(Operand { buffer, image }, ty, &declaration);
        format!("buffer{number}")
    }

    fn bind_texture(&mut self, own: &Buffered<'_>, buffer: usize, image: usize, is_back: bool) {
        let (format, view_dimension) = (own.stored, own.dimension);
        let shape = view_dimension.name().replace('-', "_");
        let (sample_type, scalar) = components(format);
        let (ty, spelled) = match is_back {
            true => (
                BindingType::StorageTexture {
                    access: Access::WriteOnly,
                    format,
                    view_dimension,
                },
                format!("texture_storage_{shape}<{format}, write>"),
            ),
            false => (
                BindingType::Texture {
                    sample_type,
                    view_dimension,
                    multisampled: false,
                },
                format!("texture_{shape}<{scalar}32>"),
            ),
        };
        let (name, image) = (format!("image{}", self.bindings.len()), Some(image));
        self.bind(
            Operand { buffer, image },
            ty,
            &format!(" {name}: {spelled}"),
        );
    }
}

/// The function that copies one invocation's texels of the texture at binding `number`.
fn copying_function(own: &Buffered<'_>, buffer: &str, number: usize, is_back: bool) -> String {
    let (mut reads, mut writes) = (String::new(), String::new());
    for row in 0..if own.dimension == Dimension::D1 {
        1
    } else {
        ROWS
    } {
        let below = |text: String| if row == 0 { String::new() } else { text };
        let at = match own.dimension {
            Dimension::D1 => "at.x".to_owned(),
            Dimension::D3 => format!("at{}", below(format!(" + vec3u(0, {row}, 0)"))),
            Dimension::D2 => format!("at.xy{}", below(format!(" + vec2u(0, {row})"))),
            _ => format!("at.xy{}, at.z", below(format!(" + vec2u(0, {row})"))),
        };
        let element = format!(
            "{buffer}.texels[first{}]",
            below(format!(" + {row} * pitch"))
        );
        let value = match is_back {
            true => unpacked(own.stored),
            false => packed(own.stored),
        };
        let value = value.replace('$', &format!("row{row}"));
        let [read, write] = match is_back {
            true => [
                element,
                format!("textureStore(image{number}, {at}, {value})"),
            ],
            false => [
                format!("textureLoad(image{number}, {at}, 0)"),
                format!("{element} = {value}"),
            ],
        };
        reads += &format!("    let row{row} = {read};\n");
        writes += &match row {
            0 => format!("    {write};\n"),
            _ => format!("    if at.y + {row} < place.y {{ {write}; }}\n"),
        };
    }
    let spare = own.buffer.row_alignment as usize / own.stored.bytes() - 1;
    format!(
        "
fn copy{number}(place: vec4u, at: vec3u) {{
    let pitch = (place.x + {spare}) & ~{spare}u;
    let first = place.w + (at.z * place.y + at.y) * pitch + at.x;
{reads}{writes}}}
"
    )
}

/// With the letter that WGSL has for them.
fn components(format: Format) -> (SampleType, char) {
    match format.scalar() {
        Scalar::Uint => (SampleType::Uint, 'u'),
        Scalar::Sint => (SampleType::Sint, 'i'),
        _ => (SampleType::UnfilterableFloat, 'f'),
    }
}

/// What the buffer holds for each texel.
fn element(stored: Format) -> String {
    let letter = match stored.bits() {
        32 => components(stored).1,
        _ => 'u',
    };
    match stored.bytes() / 4 {
        1 => format!("{letter}32"),
        words => format!("vec{words}{letter}"),
    }
}

/// The element for the texel `$`. That comes from the same format, so nothing is rounded.
fn packed(stored: Format) -> String {
    match (stored.scalar(), stored.bits()) {
        (_, 32) => return format!("$.{}", &"xyzw"[..stored.channels()]),
        (Scalar::Unorm, _) => "pack4x8unorm($)",
        // On Mesa, `pack4x8snorm` of a negative constant gives other bytes.
        (Scalar::Snorm, _) => {
            "dot(vec4u(vec4i(round($ * 127))) & vec4u(0xff), vec4u(1, 0x100, 0x10000, 0x1000000))"
        }
        (Scalar::Float, _) => "vec2u(pack2x16float($.xy), pack2x16float($.zw))",
        (_, 8) => "dot(vec4u($) & vec4u(0xff), vec4u(1, 0x100, 0x10000, 0x1000000))",
        _ => "(vec2u($.xz) & vec2u(0xffff)) | (vec2u($.yw) << vec2u(16))",
    }
    .to_owned()
}

/// The four components for the element `$`.
fn unpacked(stored: Format) -> String {
    let vector = format!("vec4{}", components(stored).1);
    match (stored.scalar(), stored.bits()) {
        (_, 32) if stored.channels() == 2 => "$.xyxy".into(),
        (_, 32) => format!("{vector}($)"),
        (Scalar::Unorm, _) => "unpack4x8unorm($)".into(),
        (Scalar::Snorm, _) => "unpack4x8snorm($)".into(),
        (Scalar::Float, _) => "vec4f(unpack2x16float($.x), unpack2x16float($.y))".into(),
        (_, 8) => format!("{vector}(vec4u($) << vec4u(24, 16, 8, 0)) >> vec4u(24)"),
        _ => format!("{vector}($.xxyy << vec4u(16, 0, 16, 0)) >> vec4u(16)"),
    }
}
