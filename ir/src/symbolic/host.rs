//! What stands behind a shader's inputs and bindings in a symbolic run.

use super::contract::Buffered;
use super::range::Range;
use super::term::{Form, Input, Sample, Term, Terms};
use crate::code::op::{Kind, Op};
use crate::code::{BuiltIn, Interpolation, Sampling, Shader, Site, Slot, Stage, Wire};

/// No GPU has a longer side to a texture.
pub(super) const LONGEST_SIDE: f64 = 65536.0;
/// Direct3D's and WebGPU's limit on workgroups along an axis.
const MOST_GROUPS: f64 = 65535.0;

/// A buffer or a texture. Two bindings with the same `id` hold the same one, on either side.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    pub id: u32,
    /// The pass may write it, so a read depends on the stores and barriers before it.
    pub is_written: bool,
    /// It is known to have one mip level.
    pub has_one_level: bool,
    /// Its texels are to be accessed in a buffer, as the other side must do.
    pub buffered: Option<Buffered>,
}

impl Memory {
    pub fn unwritten(id: u32) -> Self {
        Self {
            id,
            is_written: false,
            has_one_level: false,
            buffered: None,
        }
    }
}

/// A binding is given by its index among the shader's.
pub trait Host {
    fn memory(&self, binding: usize) -> Memory;

    /// Two samplers with the same number filter and wrap alike.
    fn sampler(&self, binding: usize) -> u32;

    fn input(&self, terms: &mut Terms, shader: &Shader, wire: &Wire) -> Term {
        default_input(terms, shader, wire)
    }

    /// The number of an override, by its index among the shader's. With none it keeps its value.
    fn override_number(&self, index: usize) -> Option<u32>;

    /// The most turns of a loop to unroll once an exit depends on an input. Each makes every choice deeper.
    fn most_uncertain_turns(&self) -> usize {
        8
    }

    /// Whether the first of an array of textures may stand for the one at a computed index. A proof cannot allow that.
    fn are_elements_alike(&self) -> bool {
        false
    }

    /// Whether this line differs from upstream on purpose.
    fn is_rewritten(&self, _site: Site) -> bool {
        false
    }

    /// The value of a word that nothing writes, where it is not just what the binding's memory holds.
    /// Its address is `offset`, plus the term `indexed` that computed indexes add.
    fn word(
        &self,
        _terms: &mut Terms,
        _binding: usize,
        _offset: u32,
        _indexed: Term,
    ) -> Option<Term> {
        None
    }

    /// What the shader gets where the memory gives `texel`, by a load or else by `sample`.
    fn read(
        &self,
        _terms: &mut Terms,
        _binding: usize,
        texel: [Term; 4],
        _sample: Option<Sample>,
    ) -> [Term; 4] {
        texel
    }

    /// What each memory gets where the shader stores `texel`. Channels that it lacks are left off.
    fn stored(
        &self,
        _terms: &mut Terms,
        binding: usize,
        texel: [Term; 4],
    ) -> Vec<(Memory, Vec<Term>)> {
        vec![(self.memory(binding), texel.into())]
    }
}

/// For looking at one shader by itself. Memories, samplers and overrides are numbered by their indexes.
pub struct OwnBindings<'a>(pub &'a Shader);

impl Host for OwnBindings<'_> {
    fn memory(&self, binding: usize) -> Memory {
        Memory {
            is_written: self.0.bindings[binding].is_writable,
            ..Memory::unwritten(binding as u32)
        }
    }

    fn sampler(&self, binding: usize) -> u32 {
        binding as u32
    }

    fn override_number(&self, index: usize) -> Option<u32> {
        Some(index as u32)
    }
}

/// An unknown for each input, but for the ids that follow from others.
pub fn default_input(terms: &mut Terms, shader: &Shader, wire: &Wire) -> Term {
    use BuiltIn::*;
    let (size, axis) = (shader.workgroup, wire.component as usize);
    let id = |terms: &mut Terms, name, axis: usize| {
        let wire = Wire::built_in(name, axis as u32, Kind::Uint, 0);
        default_input(terms, shader, &wire)
    };
    let nested = |terms: &mut Terms, outer, count: u32, inner| {
        let before = terms.by(Op::Multiply, outer, count);
        terms.integer(Op::Add, &[before, inner])
    };
    let range = match wire.slot {
        Slot::BuiltIn(GlobalId) => {
            let (group, local) = (id(terms, GroupId, axis), id(terms, LocalId, axis));
            return nested(terms, group, size[axis], local);
        }
        Slot::BuiltIn(LocalIndex) => {
            let [x, y, z] = [0, 1, 2].map(|axis| id(terms, LocalId, axis));
            let row = nested(terms, z, size[1], y);
            return nested(terms, row, size[0], x);
        }
        Slot::BuiltIn(LocalId) => Range::new(0.0, f64::from(size[axis]) - 1.0),
        Slot::BuiltIn(GroupId) => Range::new(0.0, MOST_GROUPS - 1.0),
        Slot::BuiltIn(Groups) => Range::new(1.0, MOST_GROUPS),
        Slot::BuiltIn(SubgroupSize) => Range::new(4.0, 128.0),
        Slot::BuiltIn(Lane) => Range::new(0.0, 127.0),
        Slot::BuiltIn(Position) if axis < 2 => Range::new(0.0, LONGEST_SIDE),
        Slot::BuiltIn(VertexIndex | InstanceIndex) => Range::new(0.0, i32::MAX.into()),
        _ => Range::ANY,
    };
    let is_interpolated = shader.stage == Stage::Fragment
        && matches!(wire.slot, Slot::Location(_))
        && wire.interpolation != Interpolation::Flat;
    let (interpolation, sampling) = match is_interpolated {
        true => (wire.interpolation, wire.sampling),
        false => (Interpolation::Flat, Sampling::Center),
    };
    let input = Input::Wire {
        slot: wire.slot,
        component: wire.component,
        kind: wire.kind.unsigned(),
        interpolation,
        sampling,
    };
    terms.unknown(Form::Input(input), &[], range)
}
