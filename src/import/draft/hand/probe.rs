//! Asks what a shader makes of a texel, by giving its terms numbers.

use std::collections::{BTreeSet, HashMap, HashSet};

use naga::Module;
use shaderport_ir::code::Shader;
use shaderport_ir::code::op::{Kind, Op};
use shaderport_ir::front::wgsl;
use shaderport_ir::symbolic::{
    self, Algebra, Form, Lod, MemoryId, Outcome, OwnBindings, Term, Terms,
};
use shaderport_manifest::Format;

const STEPS: u64 = 2_000_000;
/// Enough to unroll a search among a texel's neighbours.
const MOST_TURNS: usize = 32;
/// What every uniform that is a float holds.
pub const UNIFORM: f64 = 0.71;
const CLOSENESS: f64 = 1e-5;

pub struct Probe {
    pub shader: Shader,
    pub terms: Terms,
    pub outcome: Outcome,
}

impl Probe {
    /// Of the module's first entry point.
    pub fn of(module: &Module) -> Option<Self> {
        let source = wgsl::Source {
            text: "",
            module,
            entry: &module.entry_points[0],
            overrides: &|_| None,
        };
        let (shader, mut terms) = (
            wgsl::compile(&source).ok()?,
            Terms::new(Algebra::Exact, STEPS),
        );
        let outcome = symbolic::run(&mut terms, &shader, &OwnBindings(&shader), MOST_TURNS).ok()?;
        Some(Self {
            shader,
            terms,
            outcome,
        })
    }

    /// The channel, if `term` is a texel of `texture`.
    fn channel(&self, term: Term, texture: &str) -> Option<usize> {
        let (memory, channel) = match self.terms.form(term) {
            Form::Texel(memory, channel) => (memory, channel.into()),
            Form::Sample(sample) if sample.lod == Lod::Gather => {
                let channel = self.terms.as_number(*self.terms.args(term).last()?)?;
                (sample.memory, channel as usize)
            }
            Form::Sample(sample) => (sample.memory, sample.channel.into()),
            _ => return None,
        };
        let is_it = |index: u32| self.shader.bindings[index as usize].name == texture;
        matches!(memory, MemoryId::Bound(index) if is_it(index)).then_some(channel)
    }

    fn live(&self) -> Vec<Term> {
        self.outcome.closure(&self.terms, self.outcome.roots())
    }

    /// The bits of each constant that reaches a result, as an `f32` with no sign.
    pub fn constants(&self) -> HashSet<u32> {
        let numbers = self
            .live()
            .into_iter()
            .filter_map(|term| self.terms.as_number(term));
        numbers.map(|own| (own.abs() as f32).to_bits()).collect()
    }

    /// That of a storage image.
    pub fn format(&self, image: &str) -> Option<Format> {
        let mut bindings = self.shader.bindings.iter();
        bindings.find(|own| own.name == image)?.ty.texture()?.format
    }

    /// The channels of `texture` that reach a result.
    pub fn channels_used(&self, texture: &str) -> BTreeSet<usize> {
        let live = self.live().into_iter();
        live.filter_map(|term| self.channel(term, texture))
            .collect()
    }

    /// Whether the place at which `texture` is read depends on what `other` holds.
    pub fn is_read_by_way_of(&self, texture: &str, other: &str) -> bool {
        let mut reads = self.live();
        reads.retain(|&term| self.channel(term, texture).is_some());
        let places = reads
            .iter()
            .flat_map(|&read| self.terms.args(read))
            .copied();
        let behind = self.outcome.closure(&self.terms, places);
        (behind.into_iter()).any(|term| self.channel(term, other).is_some())
    }

    /// What the shader computes from `texture` and uniforms alone, if each of its texels is `texel`.
    pub fn made_of(&self, texture: &str, texel: [f64; 4]) -> Computed {
        let (mut known, mut computed) = (HashMap::new(), Computed::default());
        for term in self.live() {
            let args = self.terms.args(term);
            let number = match (self.channel(term, texture), self.terms.form(term)) {
                (Some(channel), _) => texel.get(channel).copied(),
                (_, Form::Op(Op::Bitcast(_), Kind::Float, _))
                    if matches!(self.terms.form(args[0]), Form::Word(..)) =>
                {
                    Some(UNIFORM)
                }
                (_, Form::Op(op, Kind::Float, _)) => {
                    let mut numbers = [0.0; 4];
                    for (number, arg) in numbers.iter_mut().zip(args) {
                        *number = known.get(arg).copied().unwrap_or(f64::NAN);
                    }
                    let number = op.apply(Kind::Float, numbers);
                    let is_direct = args.iter().any(|&arg| self.channel(arg, texture).is_some());
                    computed.0.push((number, is_direct));
                    Some(number)
                }
                _ => self.terms.as_number(term),
            };
            known.extend(number.map(|number| (term, number)));
        }
        computed
    }
}

/// Each result, and whether a texel is one of its operands.
#[derive(Default)]
pub struct Computed(Vec<(f64, bool)>);

impl Computed {
    fn like(&self, number: f64) -> impl Iterator<Item = &(f64, bool)> {
        (self.0.iter()).filter(move |own| (own.0 / number - 1.0).abs() < CLOSENESS)
    }

    pub fn has(&self, number: f64) -> bool {
        self.like(number).next().is_some()
    }

    /// Whether one operation on a texel gives it.
    pub fn has_directly(&self, number: f64) -> bool {
        self.like(number).any(|own| own.1)
    }
}
