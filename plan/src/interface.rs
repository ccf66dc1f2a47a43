//! What one side's compiled pass asks of its host, whether it was read from WGSL or from SPIR-V.

use indexmap::IndexMap;
use shaderport_manifest::{Dimension, Format, Scalar, Text};
use shaderport_webgpu::image::ImageBuffer;
use shaderport_webgpu::layout::{Access, Visibility};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Vertex,
    Fragment,
    Compute,
}

/// The type of a 32-bit word, or of what a texture read gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Float,
    Sint,
    Uint,
}

impl Number {
    pub fn of(format: Format) -> Self {
        match format.scalar() {
            Scalar::Uint => Self::Uint,
            Scalar::Sint => Self::Sint,
            _ => Self::Float,
        }
    }

    /// The format of one such word.
    pub fn format(self) -> Format {
        match self {
            Self::Float => Format::R32Float,
            Self::Sint => Format::R32Sint,
            Self::Uint => Format::R32Uint,
        }
    }

    pub fn plural(self) -> &'static str {
        match self {
            Self::Float => "floats",
            Self::Sint => "signed integers",
            Self::Uint => "unsigned integers",
        }
    }
}

/// As much of a uniform's declared type as the choice of a value needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemberType {
    Bool,
    Vector(usize),
    Matrix { columns: usize, rows: usize },
}

/// The names that a manifest may use for one thing. The first is shown in errors.
pub type Aliases = Vec<String>;

/// The entry for the first of `names` that `table` has.
pub(crate) fn look_up<'a, T>(
    table: &'a IndexMap<Text, T>,
    names: &[String],
) -> Option<(&'a Text, &'a T)> {
    names
        .iter()
        .find_map(|name| table.get_key_value(name.as_str()))
}

#[derive(Clone, Debug, Default)]
pub struct Interface {
    pub textures: Vec<TextureSlot>,
    pub samplers: Vec<SamplerSlot>,
    pub buffers: Vec<BufferSlot>,
    pub blocks: Vec<Block>,
    pub outputs: Vec<Varying>,
    pub attributes: Vec<Varying>,
    pub writes_depth: bool,
    /// A `flat` varying must come from a triangle's last vertex, and the API takes it from the first.
    pub last_vertex_provokes: bool,
    pub constants: Vec<ConstantSlot>,
    pub workgroup: [u32; 3],
    /// The constant that gives the workgroup's size along each axis, if any does.
    pub workgroup_constants: [Option<usize>; 3],
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub group: u32,
    pub binding: u32,
    pub visibility: Visibility,
    pub slot: Slot,
}

/// What stands at a binding, by its index in the interface.
#[derive(Clone, Debug)]
pub enum Slot {
    Texture(usize),
    Image(usize, Access),
    Sampler(usize),
    Block {
        index: usize,
        /// Push constants whose layout a uniform buffer cannot have.
        in_storage: bool,
    },
    Buffer {
        index: usize,
        read_only: bool,
    },
    /// A storage buffer that stands for images.
    Images(BufferedImages),
    /// One binding for all the elements of an array of textures or samplers.
    Array(Vec<Slot>),
}

impl Slot {
    pub fn elements(&self) -> &[Slot] {
        match self {
            Self::Array(elements) => elements,
            single => std::slice::from_ref(single),
        }
    }
}

/// Images that one storage buffer holds.
#[derive(Clone, Debug)]
pub struct BufferedImages {
    /// Their indexes among the interface's textures.
    pub indexes: Vec<usize>,
    pub buffer: ImageBuffer,
    pub stored: Format,
    pub dimension: Dimension,
    pub read_only: bool,
}

/// An array of textures has one for each element, named `maps[0]` or `maps_0`.
#[derive(Clone, Debug)]
pub struct TextureSlot {
    pub names: Aliases,
    pub number: Number,
    pub is_image: bool,
    /// An image's format and whether it is stored to, where the API tells.
    pub format: Option<Format>,
    pub writes: bool,
    /// The format that a port holds a lowered image in.
    pub stored: Option<Format>,
    pub dimension: Dimension,
    /// It must be bound to a depth format.
    pub is_depth: bool,
    pub is_multisampled: bool,
}

impl TextureSlot {
    /// A plain 2D texture that is sampled.
    pub fn new(names: Aliases, number: Number) -> Self {
        Self {
            names,
            number,
            is_image: false,
            format: None,
            writes: false,
            stored: None,
            dimension: Dimension::D2,
            is_depth: false,
            is_multisampled: false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct SamplerSlot {
    pub names: Aliases,
    /// The textures that it samples, by their index.
    pub textures: Vec<usize>,
    /// Upstream declares it. Otherwise it is part of a combined sampler, and filters as its texture is read.
    pub is_separate: bool,
    pub compares: bool,
}

/// A specialization constant.
#[derive(Clone, Debug)]
pub struct ConstantSlot {
    pub names: Aliases,
    /// Its id, or its name in WGSL if it has none.
    pub key: String,
    /// A boolean is an unsigned integer.
    pub number: Number,
}

#[derive(Clone, Debug)]
pub struct BufferSlot {
    pub names: Aliases,
    pub writes: bool,
    pub words: WordTypes,
}

/// The type of each word of a buffer: `head`, then `repeat` for ever.
#[derive(Clone, Debug, Default)]
pub struct WordTypes {
    pub head: Vec<Number>,
    pub repeat: Vec<Number>,
}

impl WordTypes {
    pub fn at(&self, index: usize) -> Number {
        let repeated = || {
            self.repeat
                .get((index - self.head.len()).checked_rem(self.repeat.len())?)
        };
        self.head
            .get(index)
            .or_else(repeated)
            .copied()
            .unwrap_or(Number::Uint)
    }
}

/// A uniform block, or upstream's loose uniforms laid out as std140.
#[derive(Clone, Debug)]
pub struct Block {
    pub name: String,
    pub size: usize,
    pub fields: Vec<Field>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Block,
    Loose,
}

/// A uniform that is a scalar, a vector, a matrix or an array of one of them.
#[derive(Clone, Debug)]
pub struct Field {
    pub names: Aliases,
    pub number: Number,
    /// The byte offset of each component: element by element, column by column.
    pub offsets: Vec<usize>,
    /// Whether the shader is known to read it.
    pub read: bool,
}

#[derive(Clone, Debug)]
pub struct Varying {
    pub names: Aliases,
    pub location: u32,
    pub number: Number,
    pub components: usize,
}

impl Interface {
    /// The size of a workgroup, given the value of each constant that is not left at its default.
    pub fn workgroup_with(&self, constants: &[Option<f64>]) -> [u32; 3] {
        [0, 1, 2].map(|axis| {
            let value = self.workgroup_constants[axis].and_then(|index| constants[index]);
            value.map_or(self.workgroup[axis], |value| value as u32)
        })
    }

    /// `Err` if two outputs share a location, as the sources of a blend do.
    pub fn check_single_source(&self) -> Result<(), String> {
        let mut locations = std::collections::HashSet::new();
        match self
            .outputs
            .iter()
            .all(|output| locations.insert(output.location))
        {
            true => Ok(()),
            false => Err("upstream uses dual-source blending, which the oracle cannot run".into()),
        }
    }

    /// Gives a generated port upstream's own uniform layout, so that both sides get the same
    /// bytes and a field at the wrong offset shows.
    pub fn adopt_layouts(&mut self, upstream: &Self) {
        for block in &mut self.blocks {
            let namesakes = upstream.blocks.iter().filter(|theirs| {
                theirs.origin == Origin::Block && theirs.name == block.name.trim_end_matches('_')
            });
            // Each stage may have its own block of that name.
            match namesakes.min_by_key(|theirs| block.distance_from(theirs)) {
                Some(twin) => block.adopt(twin),
                None => block
                    .fields
                    .iter_mut()
                    .for_each(|field| field.adopt_loose(upstream)),
            }
        }
    }
}

impl Block {
    /// Adds another stage's view of the same buffer: each declares only the fields that it has.
    pub fn merge(&mut self, other: Self) {
        self.size = self.size.max(other.size);
        for field in other.fields {
            let start = field.offsets.first();
            match self
                .fields
                .iter_mut()
                .find(|known| known.offsets.first() == start)
            {
                Some(known) if field.read && !known.read => *known = field,
                Some(_) => {}
                None => self.fields.push(field),
            }
        }
        // A field that is read is filled last, over any padding that the other stage has there.
        self.fields.sort_by_key(|field| field.read);
    }

    /// How many of its fields `other` lacks, and then how many more `other` has.
    fn distance_from(&self, other: &Self) -> (usize, usize) {
        let is_shared = |ours: &&Field| {
            other.fields.iter().any(|theirs| {
                ours.names.contains(&theirs.names[0])
                    && ours.offsets.first() == theirs.offsets.first()
            })
        };
        let shared = self.fields.iter().filter(is_shared).count();
        (
            self.fields.len() - shared,
            other.fields.len().saturating_sub(shared),
        )
    }

    fn adopt(&mut self, twin: &Self) {
        let ours = std::mem::replace(&mut self.fields, twin.fields.clone());
        let is_twin = |a: &Field, b: &Field| {
            a.offsets
                .first()
                .is_some_and(|start| b.offsets.contains(start))
        };
        for field in &mut self.fields {
            field.read = ours.iter().any(|own| own.read && is_twin(field, own));
        }
        let end = twin.fields.iter().flat_map(|field| &field.offsets).max();
        let is_upstreams = |own: &Field| {
            twin.fields
                .iter()
                .any(|field| own.names.contains(&field.names[0]))
        };
        let added = ours
            .into_iter()
            .filter(|own| own.offsets.first() > end && !is_upstreams(own));
        self.fields.extend(added);
        self.size = self.size.max(twin.size);
    }
}

impl Field {
    /// WGSL spells std140's padding out, so a loose `float[4]` would look like sixteen components.
    fn adopt_loose(&mut self, upstream: &Interface) {
        let loose = upstream
            .blocks
            .iter()
            .filter(|block| block.origin == Origin::Loose);
        let twin = loose
            .flat_map(|block| &block.fields)
            .find(|twin| self.names.contains(&twin.names[0]));
        if let Some((twin, &start)) = twin.zip(self.offsets.first()) {
            let offsets: Vec<usize> = twin
                .offsets
                .iter()
                .map(|offset| start + offset - twin.offsets[0])
                .collect();
            if offsets.last() <= self.offsets.last() {
                (self.offsets, self.number) = (offsets, twin.number);
            }
        }
    }
}
