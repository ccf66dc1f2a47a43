//! A problem as the host of either side's symbolic run.

use std::cell::Cell;

use shaderport_webgpu::Format;

use super::problem::{Bound, Leaf, Problem, UPSTREAM};
use crate::code::op::{Kind, Op};
use crate::code::{Shader, Site, Wire};
use crate::symbolic::{self, ABSENT, Form, Host, Input, Lod, Sample, Term, Terms};

pub(super) struct SideHost<'a> {
    pub problem: &'a Problem<'a>,
    pub side: usize,
    /// Set once a convention was applied where the GPU rounds in between, so that a proof is `real` at best.
    pub has_rounded: &'a Cell<bool>,
}

impl SideHost<'_> {
    fn bound(&self, binding: usize) -> &Bound {
        &self.problem.sides[self.side].bound[binding]
    }

    fn assumed(&self, terms: &mut Terms, binding: usize, offset: u32) -> Option<Term> {
        let (memory, offset) = match self.bound(binding) {
            Bound::Words(words) => words.get(&offset).map(|it| (it.memory, it.offset))?,
            &Bound::Memory(memory) => (memory, offset),
            _ => return None,
        };
        let &(kind, range) = self.problem.assumed.get(&(memory, offset))?;
        if range.low == range.high {
            return Some(terms.constant(Kind::Uint, kind.bits(range.low).into()));
        }
        let address = terms.number(offset.into());
        let word = terms.unwritten_word(memory, address);
        let value = if kind.is_float() {
            terms.from_bits(word)
        } else {
            word
        };
        terms.assume(value, range);
        Some(word)
    }

    /// A number that nothing of the other side has.
    fn own_number(&self, binding: usize) -> u32 {
        u32::MAX - (2 * binding + self.side) as u32
    }

    fn described(&self, memory: usize) -> symbolic::Memory {
        let own = &self.problem.memories[memory];
        symbolic::Memory {
            id: memory as u32,
            is_written: self.problem.is_written(memory),
            has_one_level: own.has_one_level,
            buffered: own.buffered.filter(|_| self.side == UPSTREAM),
        }
    }

    /// The channels that the host's texture gets. Upstream's are first rounded as its own format would.
    fn kept(
        &self,
        terms: &mut Terms,
        memory: usize,
        mut texel: [Term; 4],
    ) -> (symbolic::Memory, Vec<Term>) {
        let own = &self.problem.memories[memory];
        if let (Some(format), Some(stored), UPSTREAM) = (own.format, own.stored, self.side) {
            texel = terms.narrowed(format, stored, texel);
        }
        let channels = own.stored.or(own.format).map_or(4, Format::channels);
        (self.described(memory), texel[..channels].to_vec())
    }
}

impl Host for SideHost<'_> {
    fn memory(&self, binding: usize) -> symbolic::Memory {
        match *self.bound(binding) {
            Bound::Memory(memory) => self.described(memory),
            _ => symbolic::Memory::unwritten(self.own_number(binding)),
        }
    }

    fn is_rewritten(&self, site: Site) -> bool {
        self.side != UPSTREAM && self.problem.rewritten.contains(&site)
    }

    fn sampler(&self, binding: usize) -> u32 {
        match *self.bound(binding) {
            Bound::Sampler(sampler) => sampler as u32,
            _ => self.own_number(binding),
        }
    }

    fn input(&self, terms: &mut Terms, shader: &Shader, wire: &Wire) -> Term {
        match self
            .problem
            .fixed_inputs
            .get(&Leaf::Wire(wire.slot, wire.component))
        {
            Some(&number) => terms.constant(wire.kind, number),
            None => self.problem.premised_input(terms, shader, wire),
        }
    }

    fn override_number(&self, index: usize) -> Option<u32> {
        (self.problem.open_override(self.side, index)).map(|index| index as u32)
    }

    fn word(&self, terms: &mut Terms, binding: usize, offset: u32, indexed: Term) -> Option<Term> {
        if indexed == Term::FALSE
            && let Some(word) = self.assumed(terms, binding, offset)
        {
            return Some(word);
        }
        match self.bound(binding) {
            Bound::Words(words) => {
                let moved = words
                    .get(&offset)
                    .filter(|moved| moved.is_rigid || indexed == Term::FALSE)?;
                let address = terms.with_number(Op::Add, Kind::Uint, indexed, moved.offset.into());
                let word = terms.unwritten_word(moved.memory, address);
                Some(match moved.kinds {
                    Some([Kind::Float, to]) => {
                        let float = terms.from_bits(word);
                        terms.operate(Op::Convert, to, Kind::Float, &[float])
                    }
                    Some([from, _]) => {
                        let float = terms.operate(Op::Convert, Kind::Float, from, &[word]);
                        terms.bits(float)
                    }
                    None => word,
                })
            }
            // The header of a buffer of images, which no store of the contract's reaches.
            &Bound::Memory(memory) if indexed == Term::FALSE => {
                let image = *self.problem.memories[memory]
                    .images
                    .get(offset as usize / 16)?;
                let buffered = self.problem.memories[image].buffered?;
                // An image that has its buffer to itself has only its three sizes there.
                let end = match buffered.has_neighbours {
                    true => buffered.texels_offset,
                    false => buffered.texels_offset.min(12),
                };
                (offset < end).then(|| buffered.header(terms)[offset as usize / 4 % 4])
            }
            _ => None,
        }
    }

    fn read(
        &self,
        terms: &mut Terms,
        binding: usize,
        mut texel: [Term; 4],
        sample: Option<Sample>,
    ) -> [Term; 4] {
        let Bound::Memory(memory) = *self.bound(binding) else {
            return texel;
        };
        let own = &self.problem.memories[memory];
        let channels = own.format.map_or(4, Format::channels);
        texel[channels..].copy_from_slice(&ABSENT[channels..]);
        let Some(conversion) = own.read.as_ref().filter(|_| self.side == UPSTREAM) else {
            return texel;
        };
        let blends = |sample: Sample| {
            let state = self
                .problem
                .samplers
                .get(sample.sampler as usize)
                .copied()
                .flatten();
            let is_nearest =
                state.is_some_and(|it| !it.is_linear && (own.has_one_level || !it.blends_levels));
            sample.lod != Lod::Gather && !is_nearest
        };
        self.has_rounded
            .set(self.has_rounded.get() || sample.is_some_and(blends));
        match sample
            .is_some_and(|sample| sample.compares || (blends(sample) && !conversion.is_affine))
        {
            // Upstream filters converted texels, and the port can only convert what it has filtered.
            true => texel.map(|term| {
                terms.make(Form::Input(Input::Fact(self.own_number(binding))), &[term])
            }),
            false => (conversion.apply)(terms, texel),
        }
    }

    fn stored(
        &self,
        terms: &mut Terms,
        binding: usize,
        texel: [Term; 4],
    ) -> Vec<(symbolic::Memory, Vec<Term>)> {
        let Bound::Memory(memory) = *self.bound(binding) else {
            return vec![(self.memory(binding), texel.into())];
        };
        let copies = &self.problem.memories[memory].copies;
        if self.side != UPSTREAM || copies.is_empty() {
            return vec![self.kept(terms, memory, texel)];
        }
        let stores = copies.iter().map(|(to, conversion)| {
            self.has_rounded
                .set(self.has_rounded.get() || conversion.is_some());
            let texel = conversion
                .as_ref()
                .map_or(texel, |it| (it.apply)(terms, texel));
            self.kept(terms, *to, texel)
        });
        stores.collect()
    }
}
