//! Two shaders of one stage, and what their host gives to both.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use shaderport_manifest::Premise;
use shaderport_webgpu::Format;

use crate::code::op::Kind;
use crate::code::types::Type;
use crate::code::{Binding, Override, Shader, Site, Slot};
use crate::replay::inputs::Sampler;
use crate::symbolic::{Buffered, Range, Term, Terms};

pub const UPSTREAM: usize = 0;
pub const PORT: usize = 1;

/// Inputs and outputs are paired by their slots, and overrides by their ids or else their names.
#[derive(Clone)]
pub struct Problem<'a> {
    pub sides: [Side<'a>; 2],
    pub memories: Vec<Memory>,
    /// The state of each, where it is known.
    pub samplers: Vec<Option<Sampler>>,
    /// The inputs of the stage that always have one value.
    pub fixed_inputs: FxHashMap<Leaf, f64>,
    /// What is taken for granted of inputs, by a proof and by a search.
    pub premises: FxHashMap<Slot, Premise>,
    /// An output of upstream's that the port must write converted, or to further outputs: each with its slot there.
    pub copies: FxHashMap<Slot, Vec<(Slot, Option<Conversion>)>>,
    /// The components of outputs that are not compared.
    pub ignored: Vec<(Slot, u32)>,
    /// The words that a proof may take to be within a range, by memory and byte offset.
    pub assumed: FxHashMap<(usize, u32), (Kind, Range)>,
    /// The port's lines that may give anything. The proof then shows only that all else is the same.
    pub rewritten: Vec<Site>,
    /// What a search keeps to. A proof holds beyond it.
    pub domain: Domain<'a>,
}

/// An input that can be set by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Leaf {
    /// By component. Of a compute shader's ids, only the workgroup's and the local one are leaves.
    Wire(Slot, u32),
    /// By its index among upstream's.
    Override(usize),
    /// A memory's word, by its index. The value is its bits.
    Word(usize, u32),
    /// One channel of a texel, or with no place of every texel.
    Texel(usize, Option<[u32; 3]>, usize),
    /// Of a texture along an axis, or of a buffer in words.
    Size(usize, usize),
}

/// Those of each leaf that has any. A word's are on its value, and not on its bits.
pub type Bounds<'a> = Rc<dyn Fn(Leaf) -> Option<Range> + 'a>;

/// The inputs that the host may give.
#[derive(Clone, Default)]
pub struct Domain<'a> {
    pub bounds: Option<Bounds<'a>>,
    /// Every texture of no fixed size has the same, and the dispatch or the draw covers that.
    pub has_one_size: bool,
    /// Each varying is the fragment's place in its target, from 0 to 1.
    pub is_full_screen: bool,
    /// The format that each output is stored in.
    pub targets: FxHashMap<Slot, Format>,
    /// How far each output may be off.
    pub tolerances: FxHashMap<Slot, f64>,
}

type TexelMap = dyn Fn(&mut Terms, [Term; 4]) -> [Term; 4];

/// From one side's convention for a texel to the other's.
#[derive(Clone)]
pub struct Conversion {
    pub apply: Rc<TexelMap>,
    /// It makes no difference whether a filter comes before it or after.
    pub is_affine: bool,
}

#[derive(Clone)]
pub struct Side<'a> {
    pub shader: &'a Shader,
    /// Parallel to the shader's bindings.
    pub bound: Vec<Bound>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Bound {
    Memory(usize),
    Sampler(usize),
    /// A uniform block whose words are those of other memories, by byte offset.
    Words(FxHashMap<u32, Moved>),
    /// Nothing of the other side's stands for it.
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moved {
    pub memory: usize,
    pub offset: u32,
    /// The rest of its array has moved by as many bytes, so a computed index still finds its word.
    pub is_rigid: bool,
    /// Upstream's kind and the port's, where the host gives each the same number in another one.
    pub kinds: Option<[Kind; 2]>,
}

/// A buffer, a uniform block or a texture.
#[derive(Clone)]
pub struct Memory {
    pub name: String,
    /// As upstream declares it.
    pub ty: Type,
    /// The format that upstream has it in, if that is known.
    pub format: Option<Format>,
    /// The wider format that the port's host has it in, if it is a lowered image.
    pub stored: Option<Format>,
    pub has_one_level: bool,
    /// How far each channel may be off for a search.
    pub tolerances: [f64; 4],
    /// From what it holds, which is in the host's convention, to what upstream reads.
    pub read: Option<Conversion>,
    /// Where upstream's stores must go in the port, if not just here and as they are.
    pub copies: Vec<(usize, Option<Conversion>)>,
    /// How the port keeps it in a buffer, if it does.
    pub buffered: Option<Buffered>,
    /// The images that it holds in order, if it is such a buffer.
    pub images: Vec<usize>,
}

impl Memory {
    /// One that both sides have alike.
    pub fn new(name: &str, ty: &Type) -> Self {
        Self {
            name: name.to_owned(),
            ty: ty.clone(),
            format: ty.texture().and_then(|texture| texture.format),
            stored: None,
            has_one_level: ty.texture().is_some_and(|texture| texture.is_storage),
            tolerances: [0.0; 4],
            read: None,
            copies: Vec::new(),
            buffered: None,
            images: Vec::new(),
        }
    }
}

impl<'a> Problem<'a> {
    pub fn new(
        sides: [Side<'a>; 2],
        memories: Vec<Memory>,
        samplers: Vec<Option<Sampler>>,
    ) -> Self {
        Self {
            sides,
            memories,
            samplers,
            fixed_inputs: FxHashMap::default(),
            premises: FxHashMap::default(),
            copies: FxHashMap::default(),
            ignored: Vec::new(),
            rewritten: Vec::new(),
            assumed: FxHashMap::default(),
            domain: Domain::default(),
        }
    }

    /// Whether any read or write of upstream's is converted or copied for the port.
    pub(super) fn has_conventions(&self) -> bool {
        let is_converted = |memory: &Memory| memory.read.is_some() || !memory.copies.is_empty();
        !self.copies.is_empty() || self.memories.iter().any(is_converted)
    }

    /// Whether one world's values serve both sides as they are, which a search needs.
    pub fn is_searchable(&self) -> bool {
        !self.has_conventions() && self.memories.iter().all(|memory| memory.stored.is_none())
    }

    /// The buffer of an image that is kept in one, and any other memory itself.
    pub(super) fn holder(&self, memory: usize) -> usize {
        self.memories[memory]
            .buffered
            .map_or(memory, |buffered| buffered.buffer as usize)
    }

    /// The bindings at which a side has a memory, or another that is held in the same buffer.
    pub(super) fn bindings(&self, side: usize, memory: usize) -> impl Iterator<Item = &Binding> {
        let Side { shader, bound } = &self.sides[side];
        let all = shader.bindings.iter().zip(bound);
        let is_there = move |bound: &Bound| matches!(*bound, Bound::Memory(own) if self.holder(own) == self.holder(memory));
        all.filter(move |(_, bound)| is_there(bound)).map(|it| it.0)
    }

    /// If the port cannot write it and upstream does, their stores differ in any case.
    pub(super) fn is_written(&self, memory: usize) -> bool {
        self.bindings(PORT, memory)
            .any(|binding| binding.is_writable)
    }

    /// Upstream's override for one of either side's, unless that is fixed at its value.
    pub(super) fn open_override(&self, side: usize, index: usize) -> Option<usize> {
        let own = &self.sides[side].shader.overrides[index];
        let is_twin = |other: &Override| match own.id.zip(other.id) {
            Some((own, other)) => own == other,
            None => own.name == other.name,
        };
        let [theirs, ours] = self.sides.each_ref().map(|side| &side.shader.overrides);
        let is_fixed = theirs
            .iter()
            .chain(ours)
            .any(|other| is_twin(other) && other.is_fixed);
        theirs.iter().position(is_twin).filter(|_| !is_fixed)
    }
}
