//! Two shaders of one stage, and what their host gives to both.

use rustc_hash::FxHashMap;
use shaderport_webgpu::Format;

use crate::code::Shader;
use crate::code::types::Type;
use crate::replay::inputs::Sampler;

pub const UPSTREAM: usize = 0;
pub const PORT: usize = 1;

/// Inputs and outputs are paired by their slots, and overrides by their ids or else their names.
pub struct Problem<'a> {
    pub sides: [Side<'a>; 2],
    pub memories: Vec<Memory>,
    /// The state of each, where it is known.
    pub samplers: Vec<Option<Sampler>>,
}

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
}

/// A buffer, a uniform block or a texture.
#[derive(Clone, Debug)]
pub struct Memory {
    pub name: String,
    /// As upstream declares it.
    pub ty: Type,
    /// The format that upstream has it in, if that is known.
    pub format: Option<Format>,
    pub has_one_level: bool,
}

impl Problem<'_> {
    /// The bindings at which a side has a memory.
    pub(super) fn bindings(
        &self,
        side: usize,
        memory: usize,
    ) -> impl Iterator<Item = &crate::code::Binding> {
        let Side { shader, bound } = &self.sides[side];
        let all = shader.bindings.iter().zip(bound);
        all.filter(move |(_, bound)| **bound == Bound::Memory(memory))
            .map(|it| it.0)
    }

    /// If the port cannot write it and upstream does, their stores differ in any case.
    pub(super) fn is_written(&self, memory: usize) -> bool {
        self.bindings(PORT, memory)
            .any(|binding| binding.is_writable)
    }

    /// Upstream's override for one of either side's, unless that is fixed at its value.
    pub(super) fn open_override(&self, side: usize, index: usize) -> Option<usize> {
        let own = &self.sides[side].shader.overrides[index];
        let is_twin = |other: &crate::code::Override| match own.id.zip(other.id) {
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
