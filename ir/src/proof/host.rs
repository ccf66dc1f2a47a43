//! A problem as the host of either side's symbolic run.

use shaderport_webgpu::Format;

use super::problem::{Bound, Problem};
use crate::code::op::{Kind, Op};
use crate::symbolic::{self, Form, Host, Lod, MemoryId, Sample, Term, Terms};

pub(super) struct SideHost<'a> {
    pub problem: &'a Problem<'a>,
    pub side: usize,
}

impl SideHost<'_> {
    fn bound(&self, binding: usize) -> &Bound {
        &self.problem.sides[self.side].bound[binding]
    }

    /// A number that nothing of the other side has.
    fn own_number(&self, binding: usize) -> u32 {
        u32::MAX - (2 * binding + self.side) as u32
    }

    fn format(&self, binding: usize) -> Option<Format> {
        match *self.bound(binding) {
            Bound::Memory(memory) => self.problem.memories[memory].format,
            _ => None,
        }
    }
}

impl Host for SideHost<'_> {
    fn memory(&self, binding: usize) -> symbolic::Memory {
        match *self.bound(binding) {
            Bound::Memory(memory) => symbolic::Memory {
                id: memory as u32,
                is_written: self.problem.is_written(memory),
                has_one_level: self.problem.memories[memory].has_one_level,
            },
            _ => symbolic::Memory {
                id: self.own_number(binding),
                is_written: false,
                has_one_level: false,
            },
        }
    }

    fn sampler(&self, binding: usize) -> u32 {
        match *self.bound(binding) {
            Bound::Sampler(sampler) => sampler as u32,
            _ => self.own_number(binding),
        }
    }

    fn override_number(&self, index: usize) -> Option<u32> {
        (self.problem.open_override(self.side, index)).map(|index| index as u32)
    }

    fn word(&self, terms: &mut Terms, binding: usize, offset: u32, indexed: Term) -> Option<Term> {
        let Bound::Words(words) = self.bound(binding) else {
            return None;
        };
        let moved = words
            .get(&offset)
            .filter(|moved| moved.is_rigid || indexed == Term::FALSE)?;
        let address = terms.with_number(Op::Add, Kind::Uint, indexed, moved.offset.into());
        let form = Form::Word(MemoryId::Bound(moved.memory as u32), Kind::Uint);
        Some(terms.make(form, &[Term::START, Term::START, address]))
    }

    fn read(
        &self,
        _: &mut Terms,
        binding: usize,
        mut texel: [Term; 4],
        sample: Option<Sample>,
    ) -> [Term; 4] {
        let is_texel = sample.is_none_or(|sample| sample.lod != Lod::Gather);
        let channels = self
            .format(binding)
            .filter(|_| is_texel)
            .map_or(4, Format::channels);
        texel[channels..].copy_from_slice(&ABSENT[channels..]);
        texel
    }

    fn stored(&self, _: &mut Terms, binding: usize, mut texel: Vec<Term>) -> Vec<Term> {
        let Some(format) = self.format(binding) else {
            return texel;
        };
        // A port may keep the image in a format with more channels. They must then hold what a read of upstream's gives.
        let own = self.problem.sides[self.side].shader.bindings[binding]
            .ty
            .texture();
        let own = own.and_then(|texture| texture.format).unwrap_or(format);
        texel.truncate(own.channels());
        if texel.len() > format.channels()
            && texel[format.channels()..] == ABSENT[format.channels()..texel.len()]
        {
            texel.truncate(format.channels());
        }
        texel
    }
}

/// What a read gives for the channels that a format lacks.
const ABSENT: [Term; 4] = [Term::FALSE, Term::FALSE, Term::FALSE, Term::TRUE];
