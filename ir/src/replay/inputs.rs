//! What one side's pass is given, in the replay's own terms.

use std::borrow::Cow;

use shaderport_manifest::{Blend, Format, Wrap};

use crate::code::{Shader, Slot, Wire};

/// Whether a new value passes against the one that is held.
pub type Test = fn(f64, f64) -> bool;

pub struct Inputs<'a> {
    /// The fragment or compute shader, then the vertex shader if it draws.
    pub stages: Vec<Stage<'a>>,
    pub memories: Vec<Memory<'a>>,
    pub work: Work<'a>,
    /// The lanes of a subgroup.
    pub subgroup_size: u32,
}

pub struct Stage<'a> {
    pub shader: &'a Shader,
    /// Parallel to the shader's bindings.
    pub bound: Vec<Bound>,
    /// By the shader's overrides: a value in place of the one that it was compiled with.
    pub overrides: Vec<Option<f64>>,
}

#[derive(Clone, Copy)]
pub enum Bound {
    Memory(usize),
    Sampler(Sampler),
    /// Declared, and never used.
    Nothing,
}

#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    pub is_linear: bool,
    pub blends_levels: bool,
    pub wrap: Wrap,
    pub test: Option<Test>,
}

/// A uniform block, a buffer, a texture or an attachment, as it is before the pass.
pub struct Memory<'a> {
    pub contents: Contents<'a>,
    pub is_written: bool,
    /// The oracle converted it from the other side's, and so rounded it to its format.
    pub is_converted: bool,
}

pub enum Contents<'a> {
    Bytes(Cow<'a, [u8]>),
    /// So many words, each made when it is read.
    Words(u32, Box<dyn Fn(u32) -> u32 + 'a>),
    Image(Image<'a>),
}

pub struct Image<'a> {
    pub format: Format,
    /// The axes along which a point moves within one layer. A cube has 2.
    pub axes: usize,
    pub is_cube: bool,
    /// The last is its depth, or its layers, faces or samples.
    pub size: [u32; 3],
    pub levels: u32,
    pub samples: u32,
    pub texel: Box<dyn Fn(u32, [u32; 3]) -> [f64; 4] + 'a>,
}

impl Image<'_> {
    pub fn size_at(&self, level: u32) -> [u32; 3] {
        std::array::from_fn(|axis| match axis < self.axes {
            true => (self.size[axis] >> level.min(31)).max(1),
            false => self.size[axis],
        })
    }
}

pub enum Work<'a> {
    Dispatch([u32; 3]),
    Draw(Draw<'a>),
    Alone(Alone<'a>),
}

/// By wire, and by pixel of the fragment's quad.
pub type WireValues<'a> = Box<dyn Fn(&Wire, u32) -> f64 + 'a>;

/// One vertex or fragment, with no other stage.
pub struct Alone<'a> {
    pub input: WireValues<'a>,
    /// The memory that takes the outputs. It is [`Alone::results`].
    pub results: usize,
}

impl Alone<'_> {
    /// A texel for each slot.
    pub fn results() -> Image<'static> {
        Image {
            format: Format::Rgba32Float,
            axes: 2,
            is_cube: false,
            size: [256, 3, 2],
            levels: 1,
            samples: 1,
            texel: Box::new(|_, _| [0.0; 4]),
        }
    }

    /// What a shader with no output writes, unless it discards.
    pub fn survival(results: usize) -> Cell {
        Cell::new(results, [1, 2, 0], 0)
    }

    pub fn cell(results: usize, wire: &Wire) -> Cell {
        let [x, y] = match wire.slot {
            Slot::Location(location) => [location, 0],
            Slot::BuiltIn(name) => [name as u32, 1],
            Slot::SecondSource => [0, 2],
        };
        let (layer, channel) = (wire.component / 4, wire.component as usize % 4);
        Cell::new(results, [x, y, layer], channel)
    }
}

/// A list of triangles.
pub struct Draw<'a> {
    pub size: [u32; 2],
    /// Those of one instance.
    pub triangles: u32,
    /// Three to a triangle. With none, the vertices are drawn in order.
    pub indices: Option<&'a [u32]>,
    pub instances: u32,
    /// By location, vertex and instance.
    pub attribute: Box<dyn Fn(u32, u32, u32) -> [f64; 4] + 'a>,
    pub targets: Vec<Attachment>,
    /// The depth attachment's memory.
    pub depth: Option<(usize, Test)>,
}

pub struct Attachment {
    pub location: u32,
    pub memory: usize,
    pub blend: Option<Blend>,
}

/// One scalar of a memory. A buffer's word is at `[index, 0, 0]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cell {
    pub memory: usize,
    pub at: [u32; 3],
    pub channel: usize,
}

impl Cell {
    pub fn new(memory: usize, at: [u32; 3], channel: usize) -> Self {
        Self {
            memory,
            at,
            channel,
        }
    }
}

impl<'a> Inputs<'a> {
    pub fn shader(&self) -> &'a Shader {
        self.stages[0].shader
    }

    pub fn image(&self, memory: usize) -> Option<&Image<'a>> {
        match &self.memories[memory].contents {
            Contents::Image(image) => Some(image),
            _ => None,
        }
    }

    /// That of a memory which is an image.
    pub fn format(&self, memory: usize) -> Option<Format> {
        self.image(memory).map(|image| image.format)
    }
}
