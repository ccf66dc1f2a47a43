//! Runs one draw or dispatch on plain data, and hands plain data back.
//!
//! It knows nothing of manifests. The port, the Vulkan reference and the translator's tests all
//! run on it, so each kind of resource is uploaded and read back in one place.

use shaderport_manifest::{Blend, Compare, Format, Sampling};
use shaderport_plan::steps::SecondDispatch;
use shaderport_webgpu::layout::LayoutEntry;

pub(crate) use super::convert::{dimension, format};
pub(crate) use super::pipeline::Compiled;
pub use super::pipeline::Pipeline;
pub(crate) use super::transfer::{Download, upload_buffer, upload_texture};
pub(crate) use super::work::{Bound, Timestamp, compute_pass, render_pass};
use crate::scene::encode::texels::Texels;

#[derive(Clone, Debug)]
pub enum Code {
    Wgsl(std::sync::Arc<str>),
    /// Goes to the driver unchecked, so the layout must be the one that it declares. wgpu numbers a
    /// group's Vulkan bindings 0, 1, 2 and so on, so the module's must have no gaps.
    SpirV(Vec<u32>),
}

#[derive(Clone, Debug)]
pub struct Module {
    /// Names it in errors.
    pub label: String,
    pub entry: String,
    pub code: Code,
}

#[derive(Clone, Debug)]
pub enum Shaders {
    Compute(Module),
    /// Of WGSL, whose last workgroup runs by itself.
    TwoDispatches(Module, SecondDispatch),
    Draw {
        vertex: Module,
        fragment: Module,
    },
}

/// What a pipeline is made from.
#[derive(Clone, Debug)]
pub struct Recipe {
    pub shaders: Shaders,
    pub layout: Vec<LayoutEntry>,
    /// In bytes. Their contents are the resource at [`IMMEDIATES`](shaderport_webgpu::layout::IMMEDIATES).
    pub immediate_size: u32,
    /// A specialization constant's id, or its name in WGSL if it has none, and its value.
    pub constants: Vec<(String, f64)>,
    pub raster: Raster,
}

/// The fixed stages of a draw.
#[derive(Clone, Debug, Default)]
pub struct Raster {
    pub vertex_buffers: Vec<VertexLayout>,
    pub targets: Vec<ColorTarget>,
    /// The attachment's format, and the test that a fragment passes to be written.
    pub depth: Option<(Format, Compare)>,
    pub is_multisampled: bool,
}

#[derive(Clone, Debug)]
pub struct VertexLayout {
    pub stride: u64,
    pub per_instance: bool,
    pub attributes: Vec<wgpu::VertexAttribute>,
}

#[derive(Clone, Copy, Debug)]
pub struct ColorTarget {
    pub location: u32,
    pub format: Format,
    pub blend: Option<Blend>,
}

#[derive(Clone, Debug)]
pub enum Resource<'a> {
    Buffer {
        bytes: &'a [u8],
        read_back: bool,
    },
    Texture {
        texels: &'a Texels,
        read_back: bool,
    },
    Sampler(Sampling),
    Array(Vec<Resource<'a>>),
    /// What is on the device already, and stays there.
    OnDevice(wgpu::Buffer),
    View(wgpu::TextureView),
}

/// One run of a pipeline.
#[derive(Clone, Debug)]
pub struct Work<'a> {
    /// By group and binding. Whatever else the layout has gets zeros.
    pub resources: Vec<((u32, u32), Resource<'a>)>,
    pub command: Command<'a>,
}

#[derive(Clone, Debug)]
pub enum Command<'a> {
    /// Workgroups along each axis.
    Dispatch([u32; 3]),
    Draw(Draw<'a>),
}

#[derive(Clone, Debug)]
pub struct Draw<'a> {
    /// What each of the raster's targets holds before the draw, then its depth attachment.
    pub attachments: Vec<&'a Texels>,
    /// What a draw with no attachment covers.
    pub size: [u32; 2],
    /// Parallel to the raster's.
    pub vertex_buffers: Vec<Vec<u8>>,
    pub vertices: u32,
    /// Three to a triangle. With none, the vertices are drawn in order.
    pub indices: Option<&'a [u32]>,
    pub instances: u32,
}
