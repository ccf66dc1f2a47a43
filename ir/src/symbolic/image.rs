//! Textures and images on terms. A read is an unknown function of where it reads.

use super::contract::Buffered;
use super::host::Memory;
use super::range::Range;
use super::registers::Value;
use super::run::{Access, Symbolic};
use super::term::{Form, Lod, MemoryId, Sample, Term};
use crate::code::op::{Kind, Op};
use crate::code::{Action, ImageAccess, Level, Modelled, Register};
use crate::machine::Machine;

impl Symbolic<'_> {
    fn handle(&mut self, register: Register) -> Modelled<usize> {
        match self.get(register) {
            Value::Address(binding) => Ok(binding as usize),
            Value::Indexed(at) if self.host.are_elements_alike() => {
                Ok(self.indexed[at as usize].start as usize)
            }
            _ => Err("a computed index into an array of textures".into()),
        }
    }

    fn note_access(&mut self, term: Term) {
        let (path, within) = (self.path, self.within);
        self.outcome.accesses.push(Access { term, path, within });
    }

    fn terms_of(&mut self, registers: &[Register]) -> Vec<Term> {
        registers
            .iter()
            .map(|&register| self.term(register))
            .collect()
    }

    fn or_zero(&mut self, register: Option<Register>) -> Term {
        register.map_or(Term::FALSE, |register| self.term(register))
    }

    fn count(&mut self, form: Form, most: f64) -> Term {
        self.terms.unknown(form, &[], Range::new(1.0, most))
    }

    /// The coordinates with their offsets added, and the layer or the sample last.
    fn texel(&mut self, access: &ImageAccess, sample: Option<Register>) -> [Term; 3] {
        let mut at = [Term::FALSE, Term::FALSE, self.or_zero(sample)];
        for (axis, &register) in access.coordinates.iter().enumerate().take(3) {
            let along = [
                self.term(register),
                self.or_zero(access.offset.get(axis).copied()),
            ];
            at[axis] = self.terms.integer(Op::Add, &along);
        }
        at
    }

    pub fn access(&mut self, access: &ImageAccess) -> Modelled<Vec<Term>> {
        let binding = self.handle(access.image)?;
        let bound = self.bound(binding);
        let memory = MemoryId::Bound(bound.id);
        Ok(match access.action {
            Action::Sample { .. } => self.sample(access, binding, bound)?.into(),
            Action::Load { level, sample } => {
                let (at, level) = (self.texel(access, sample), self.or_zero(level));
                let texel = self.load_texel(bound, at, level);
                self.note_access(texel[0]);
                self.host.read(self.terms, binding, texel, None).into()
            }
            Action::Store(ref channels) => {
                let (at, texel) = (self.texel(access, None), self.terms_of(channels));
                let texel =
                    std::array::from_fn(|channel| texel.get(channel).copied().unwrap_or_default());
                for (memory, texel) in self.host.stored(self.terms, binding, texel) {
                    self.store_texel(memory, at, &texel);
                }
                Vec::new()
            }
            Action::Atomic(atomic) => {
                let at = self.texel(access, None);
                match bound.buffered {
                    None => {
                        let found = self.update(memory, at, access.kind, atomic);
                        self.note_access(self.terms.args(found)[0]);
                        vec![found]
                    }
                    Some(buffered) => self.inside(buffered, at, &[Term::FALSE], |this, address| {
                        let at = [address, Term::FALSE, Term::FALSE];
                        vec![this.update(MemoryId::Bound(buffered.buffer), at, access.kind, atomic)]
                    }),
                }
            }
            Action::Size(level) => {
                let level = self.or_zero(level);
                (0..access.to.len() as u8)
                    .map(|axis| self.terms.size(memory, axis, level))
                    .collect()
            }
            Action::Levels if bound.has_one_level => vec![Term::TRUE],
            Action::Levels => vec![self.count(Form::Levels(memory), 17.0)],
            Action::Samples => vec![self.count(Form::Samples(memory), 64.0)],
            Action::IsGuarded => vec![self.terms.number(bound.buffered.is_some().into())],
        })
    }

    /// Does `access` with a texel's address where that is inside its image. Elsewhere the result is `outside`.
    fn inside(
        &mut self,
        buffered: Buffered,
        at: [Term; 3],
        outside: &[Term],
        access: impl FnOnce(&mut Self, Term) -> Vec<Term>,
    ) -> Vec<Term> {
        let (is_inside, address) = buffered.locate(self.terms, at);
        let path = self.path;
        self.path = self.terms.and(path, is_inside);
        let address = self.terms.restrict(address, self.path);
        let found = access(self, address);
        self.path = path;
        let both = found.into_iter().zip(outside);
        both.map(|(found, &outside)| self.terms.select(is_inside, found, outside))
            .collect()
    }

    fn load_texel(&mut self, bound: Memory, at: [Term; 3], level: Term) -> [Term; 4] {
        let Some(buffered) = bound.buffered else {
            let memory = MemoryId::Bound(bound.id);
            let args = [&self.now(memory, bound.is_written)[..], &at, &[level]].concat();
            return [0, 1, 2, 3].map(|channel| self.make(Form::Texel(memory, channel), &args));
        };
        let texel = self.inside(buffered, at, &[Term::FALSE; 4], |this, address| {
            let words = (0..buffered.stored.bytes() as u32 / 4).map(|word| {
                let place = this.word_of(buffered.buffer, bound.is_written, address, word);
                this.load_word(&place, Kind::Uint)
            });
            let words = Vec::from_iter(words);
            this.terms.unpacked(buffered.stored, &words).into()
        });
        std::array::from_fn(|channel| texel[channel])
    }

    fn store_texel(&mut self, bound: Memory, at: [Term; 3], texel: &[Term]) {
        let Some(buffered) = bound.buffered else {
            let memory = MemoryId::Bound(bound.id);
            let args = [&self.now(memory, true)[..], &at, texel].concat();
            let state = self.terms.make(Form::StoreTexel(memory), &args);
            self.note_access(state);
            return self.set_state(memory, state);
        };
        self.inside(buffered, at, &[], |this, address| {
            let texel = Vec::from_iter(texel.iter().map(|&it| this.terms.restrict(it, this.path)));
            for (order, word) in (0..).zip(this.terms.packed(buffered.stored, &texel)) {
                let place = this.word_of(buffered.buffer, true, address, order);
                this.store_word(&place, Kind::Uint, word);
            }
            Vec::new()
        });
    }

    /// GLSL gives a layer as a float. This is the integer that it was converted from, if any.
    /// An integer too large to convert exactly is past the last layer either way.
    fn whole_layer(&mut self, layer: Term) -> Option<Term> {
        let rounded = self.terms.operands(layer, Op::Convert)?[0];
        let float = self.terms.operands(rounded, Op::Round)?[0];
        let whole = self.terms.operands(float, Op::Convert)?[0];
        match self.terms.form(float) {
            Form::Op(_, _, Kind::Sint) => Some(whole),
            Form::Op(_, _, Kind::Uint) => Some(self.terms.by(Op::Min, whole, i32::MAX as u32)),
            _ => None,
        }
    }

    fn sample(
        &mut self,
        access: &ImageAccess,
        binding: usize,
        bound: Memory,
    ) -> Modelled<[Term; 4]> {
        let Action::Sample {
            sampler,
            ref level,
            reference,
            gather,
        } = access.action
        else {
            unreachable!("the caller matched it");
        };
        let sampler = self.handle(sampler)?;
        self.outcome.sampled.insert([binding, sampler]);
        let mut args = self.terms_of(&access.coordinates);
        if let Some(layer) = args.last_mut() {
            *layer = self.whole_layer(*layer).unwrap_or(*layer);
        }
        args.extend([0, 1, 2].map(|axis| self.or_zero(access.offset.get(axis).copied())));
        args.extend(reference.map(|reference| self.term(reference)));
        let (lod, rest) = match (gather, level) {
            (Some(_), _) => (Lod::Gather, Vec::new()),
            (_, Level::Zero) => (Lod::Level, vec![Term::FALSE]),
            _ if bound.has_one_level => (Lod::Level, vec![Term::FALSE]),
            (_, Level::Exact(level)) => (Lod::Level, vec![self.term(*level)]),
            (_, Level::Gradients { along, bias }) => {
                let mut rest = self.terms_of(&along.concat());
                rest.push(self.or_zero(*bias));
                (Lod::Gradients, rest)
            }
        };
        args.extend(rest);
        let first = Sample {
            memory: MemoryId::Bound(bound.id),
            sampler: self.host.sampler(sampler),
            channel: 0,
            coordinates: access.coordinates.len() as u8,
            compares: reference.is_some(),
            lod,
        };
        let gathered = gather.map(|channel| self.term(channel));
        let gathered = gathered.map(|channel| self.terms.as_number(channel));
        let mut first_read = None;
        let mut read = |form: &dyn Fn(u8) -> (u8, Option<u8>)| {
            let texel = [0, 1, 2, 3].map(form).map(|(channel, last)| {
                let mut args = args.clone();
                args.extend(last.map(|last| self.terms.number(last.into())));
                self.make(Form::Sample(Sample { channel, ..first }), &args)
            });
            first_read.get_or_insert(texel[0]);
            self.host.read(self.terms, binding, texel, Some(first))
        };
        let texel = match gathered {
            None => read(&|channel| (channel, None)),
            Some(None) => return Err("a gather of a computed channel".into()),
            // The host converts whole texels.
            Some(Some(wanted)) => [0, 1, 2, 3]
                .map(|corner| read(&|channel| (corner, Some(channel)))[wanted as usize % 4]),
        };
        self.note_access(first_read.unwrap_or_default());
        Ok(texel)
    }
}
