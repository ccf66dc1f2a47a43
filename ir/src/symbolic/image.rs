//! Textures and images on terms. A read is an unknown function of where it reads.

use super::host::{LONGEST_SIDE, Memory};
use super::range::Range;
use super::registers::Value;
use super::run::{Access, Symbolic};
use super::term::{Form, Lod, MemoryId, Sample, Term};
use crate::code::op::Op;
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
        let counted = Range::new(1.0, LONGEST_SIDE);
        Ok(match access.action {
            Action::Sample { .. } => self.sample(access, binding, bound)?.into(),
            Action::Load { level, sample } => {
                let now = self.now(memory, bound.is_written);
                let args = [
                    &now[..],
                    &self.texel(access, sample),
                    &[self.or_zero(level)],
                ]
                .concat();
                let texel = [0, 1, 2, 3]
                    .map(|channel| self.terms.make(Form::Texel(memory, channel), &args));
                texel.iter().for_each(|&channel| _ = self.noted(channel));
                self.note_access(texel[0]);
                self.host.read(self.terms, binding, texel, None).into()
            }
            Action::Store(ref channels) => {
                let texel = self.terms_of(channels);
                let texel = self.host.stored(self.terms, binding, texel);
                let args = [
                    &self.now(memory, true)[..],
                    &self.texel(access, None),
                    &texel,
                ]
                .concat();
                let state = self.terms.make(Form::StoreTexel(memory), &args);
                self.set_state(memory, state);
                self.note_access(state);
                Vec::new()
            }
            Action::Atomic(atomic) => {
                let at = self.texel(access, None);
                let found = self.update(memory, at, access.kind, atomic);
                self.note_access(self.terms.args(found)[0]);
                vec![found]
            }
            Action::Size(level) => {
                let level = self.or_zero(level);
                let axes = 0..access.to.len() as u8;
                axes.map(|axis| {
                    self.terms
                        .unknown(Form::Size(memory, axis), &[level], counted)
                })
                .collect()
            }
            Action::Levels if bound.has_one_level => vec![Term::TRUE],
            Action::Levels => {
                vec![
                    self.terms
                        .unknown(Form::Levels(memory), &[], Range::new(1.0, 17.0)),
                ]
            }
            Action::Samples => {
                vec![
                    self.terms
                        .unknown(Form::Samples(memory), &[], Range::new(1.0, 64.0)),
                ]
            }
        })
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
        args.extend([0, 1, 2].map(|axis| self.or_zero(access.offset.get(axis).copied())));
        args.extend(reference.map(|reference| self.term(reference)));
        let (lod, rest) = match (gather, level) {
            (Some(channel), _) => (Lod::Gather, vec![self.term(channel)]),
            (_, Level::Zero) => (Lod::Level, vec![Term::FALSE]),
            _ if bound.has_one_level => (Lod::Level, vec![Term::FALSE]),
            (_, Level::Exact(level)) => (Lod::Level, vec![self.term(*level)]),
            (_, Level::Gradients { along, bias }) => {
                let gradients = self.terms_of(&along.concat());
                (
                    Lod::Gradients,
                    [gradients, vec![self.or_zero(*bias)]].concat(),
                )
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
        let texel = [0, 1, 2, 3].map(|channel| {
            let term = self
                .terms
                .make(Form::Sample(Sample { channel, ..first }), &args);
            self.noted(term)
        });
        self.note_access(texel[0]);
        Ok(self.host.read(self.terms, binding, texel, Some(first)))
    }
}
