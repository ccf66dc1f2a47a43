//! Reads a [`Flow`] off the terms of a symbolic run.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use shaderport_ir::code::Grain;
use shaderport_ir::code::op::Op;
use shaderport_ir::symbolic::{Form, Lod, MemoryId, Term, Terms};

use super::estimate::Estimates;
use super::run::Run;
use super::{Estimate, Flow, Polynomial, ReadKind, Symbol, TextureRead, TextureUse};

/// An unrolled filter has thousands of reads, and the first ones tell all that a draft needs.
const MOST_NOTED: usize = 512;
/// The tests that keep an invocation inside the picture come before most others.
const MOST_BOUNDS: usize = 16;

pub(super) fn flow(mut run: Run) -> Flow {
    let accesses = (run.outcome.accesses.iter()).flat_map(|access| [access.term, access.path]);
    let live = (run.outcome).closure(&run.terms, run.outcome.roots().chain(accesses));
    let bounds = bounds(&mut run);
    let mut query = Query {
        bounds,
        estimates: Estimates::of(&run, &live),
        run: &run,
        flow: Flow::default(),
    };
    query.outputs();
    query.buffers();
    let paths = query.textures();
    query.operations(&live);
    query.extremes(&live);
    let mut flow = query.flow;
    for (texture, paths) in paths {
        flow.textures[&texture].fetches = most_on_one_path(&mut run.terms, &paths);
    }
    flow
}

struct Query<'a> {
    run: &'a Run,
    estimates: Estimates,
    /// By the path of a store.
    bounds: HashMap<Term, Vec<[Term; 2]>>,
    flow: Flow,
}

fn note<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if list.len() < MOST_NOTED && !list.contains(&item) {
        list.push(item);
    }
}

impl Query<'_> {
    fn texture(&mut self, name: Rc<str>) -> &mut TextureUse {
        self.flow.textures.entry(name).or_default()
    }

    fn outputs(&mut self) {
        for (wire, &term) in std::iter::zip(&self.run.shader.outputs, &self.run.outcome.outputs) {
            let channels = self.flow.outputs.entry(wire.slot).or_default();
            channels.push(self.estimates[term].clone());
        }
    }

    fn buffers(&mut self) {
        for &(binding, offset) in &self.run.outcome.words_read {
            let binding = &self.run.shader.bindings[binding];
            if let Some(field) = self.run.uniform_field(binding, offset) {
                self.flow.uniforms_read.insert(field.name.as_str().into());
            } else if binding.is_storage {
                self.flow.buffers_read.insert(binding.name.as_str().into());
            }
        }
    }

    /// Notes each read and store. Gives for each texture the condition of each fetch, in the order of the code.
    fn textures(&mut self) -> BTreeMap<Rc<str>, Vec<Term>> {
        let Run { terms, outcome, .. } = self.run;
        let mut paths = BTreeMap::<_, Vec<_>>::new();
        for access in &outcome.accesses {
            let args = terms.args(access.term);
            let last = args[args.len() - 1];
            let read = match terms.form(access.term) {
                Form::Texel(memory, _) => TextureRead {
                    picks_level: last != Term::FALSE,
                    ..self.access(memory, &args[2..4])
                },
                Form::Sample(sample) => TextureRead {
                    kind: if sample.lod == Lod::Gather {
                        ReadKind::Gather
                    } else {
                        ReadKind::Sample
                    },
                    sampler: Some(self.run.name(MemoryId::Bound(sample.sampler))),
                    picks_level: match sample.lod {
                        Lod::Gather => false,
                        Lod::Level => last != Term::FALSE,
                        Lod::Gradients => {
                            let gradient = terms.form(args[args.len() - 2]);
                            last != Term::FALSE
                                || !matches!(gradient, Form::Derivative(_, Grain::ForLevel))
                        }
                    },
                    ..self.access(sample.memory, &args[..2])
                },
                Form::StoreTexel(memory) => {
                    self.texture(self.run.name(memory)).is_zeroed |= args[5] == Term::FALSE;
                    self.store(memory, access.path, &args[2..4], &args[5..]);
                    continue;
                }
                Form::Atomic(memory, op, _) => {
                    self.texture(self.run.name(memory)).atomic = Some(op);
                    self.store(memory, access.path, &args[2..4], &args[5..6]);
                    continue;
                }
                _ => continue,
            };
            let paths = paths.entry(read.texture.clone()).or_default();
            paths.push(access.path);
            let texture = self.texture(read.texture.clone());
            texture.is_fetched_in_open_loop |= access.within != Term::START;
            if paths.len() <= MOST_NOTED {
                note(&mut texture.reads, read);
            }
        }
        paths
    }

    fn access(&self, memory: MemoryId, coordinate: &[Term]) -> TextureRead {
        TextureRead {
            texture: self.run.name(memory),
            kind: ReadKind::Load,
            coordinate: coordinate
                .iter()
                .map(|&axis| self.estimates[axis].clone())
                .collect(),
            sampler: None,
            picks_level: false,
            bounds: Vec::new(),
        }
    }

    fn store(&mut self, image: MemoryId, path: Term, coordinate: &[Term], channels: &[Term]) {
        let mut store = self.access(image, coordinate);
        let estimates = |pair: &[Term; 2]| pair.map(|term| self.estimates[term].clone());
        store.bounds = self
            .bounds
            .get(&path)
            .into_iter()
            .flatten()
            .map(estimates)
            .collect();
        let texture = self.flow.textures.entry(self.run.name(image)).or_default();
        note(&mut texture.stores, store);
        let kind = (self.run.binding(image)).and_then(|binding| Some(binding.ty.texture()?.kind));

        for (channel, &term) in channels.iter().enumerate() {
            let value = match kind.zip(self.run.terms.as_number(term)) {
                // A term's integer constants are signed.
                Some((kind, number)) => {
                    Estimate::of(Polynomial::constant(kind.number(kind.bits(number))))
                }
                None => self.estimates[term].clone(),
            };
            match texture.written.get_mut(channel) {
                Some(earlier) => *earlier = value.either(earlier),
                None => texture.written.push(value),
            }
        }
    }

    fn operations(&mut self, live: &[Term]) {
        for &term in live {
            let (Form::Op(op, kind, from), args) =
                (self.run.terms.form(term), self.run.terms.args(term))
            else {
                continue;
            };
            let first = &self.estimates[args[0]].polynomial;
            match op {
                Op::Convert if kind.is_float() || !from.is_float() => {}
                Op::Convert | Op::Floor | Op::Ceil | Op::Round | Op::Trunc => {
                    note(&mut self.flow.rounded, first.clone())
                }
                Op::Tan | Op::Sin | Op::Cos => {
                    let fields = first.symbols().filter_map(Symbol::field);
                    self.flow.angles.extend(fields.cloned());
                }
                Op::Equal | Op::NotEqual if args.contains(&Term::FALSE) => {
                    let alone = args
                        .iter()
                        .filter_map(|&arg| self.estimates[arg].polynomial.as_affine());
                    let fields = alone
                        .filter_map(|(symbol, _, offset)| symbol.field().filter(|_| offset == 0.0));
                    self.flow.tested_for_zero.extend(fields.cloned());
                }
                Op::Less if args[0] == Term::FALSE => {
                    if let Some((name, channel)) = self.estimates[args[1]].raw_texel() {
                        self.texture(name.clone()).tested_above_zero.push(channel);
                    }
                }
                _ => {}
            }
        }
    }

    /// Counts each `min` and `max` of two texels of a texture, and each comparison by which one of the two is kept.
    fn extremes(&mut self, live: &[Term]) {
        let terms = &self.run.terms;
        let (mut picks_smaller, mut picks_position) = (HashMap::new(), HashSet::new());
        for &term in live {
            match (terms.form(term), terms.args(term)) {
                (Form::Op(op @ (Op::Min | Op::Max), ..), _) => {
                    _ = picks_smaller.insert(term, op == Op::Min)
                }
                (Form::Choice, &[test, holds, fails]) => {
                    if self.estimates[term]
                        .polynomial
                        .symbols()
                        .any(Symbol::is_position)
                    {
                        picks_position.insert(test);
                    }
                    if let (Form::Op(Op::Less | Op::LessEqual, ..), &[less, greater]) =
                        (terms.form(test), terms.args(test))
                        && (holds == less || fails == greater)
                            != (holds == greater || fails == less)
                    {
                        picks_smaller.insert(test, holds == less || fails == greater);
                    }
                }
                _ => {}
            }
        }
        for (term, is_smaller) in picks_smaller {
            let texture = |at: usize| Some(self.estimates[terms.args(term)[at]].raw_texel()?.0);
            if let Some(texture) = texture(0).filter(|_| texture(0) == texture(1)) {
                let texture = self.texture(texture.clone());
                texture.smaller_picks += usize::from(is_smaller);
                texture.larger_picks += usize::from(!is_smaller);
                texture.position_picks[usize::from(!is_smaller)] +=
                    usize::from(picks_position.contains(&term));
            }
        }
    }
}

/// For the path of each store, the comparisons that it implies, each with its smaller side first.
fn bounds(run: &mut Run) -> HashMap<Term, Vec<[Term; 2]>> {
    let (terms, mut bounds) = (&mut run.terms, HashMap::new());
    for access in &run.outcome.accesses {
        let is_store = matches!(
            terms.form(access.term),
            Form::StoreTexel(_) | Form::Atomic(..)
        );
        if !is_store || bounds.len() == MOST_NOTED || bounds.contains_key(&access.path) {
            continue;
        }
        let mut implied = Vec::new();
        for test in terms.tests(access.path).into_iter().take(MOST_BOUNDS) {
            if let (Form::Op(Op::Less | Op::LessEqual, ..), &[a, b]) =
                (terms.form(test), terms.args(test))
            {
                let holds = terms.condition(test);
                if terms.implies(access.path, holds) {
                    implied.push([a, b]);
                } else if terms.and(access.path, holds) == Term::FALSE {
                    implied.push([b, a]);
                }
            }
        }
        bounds.insert(access.path, implied);
    }
    bounds
}

/// The length of the longest chain of `paths`, in their order, in which each can be taken after the one before.
fn most_on_one_path(terms: &mut Terms, paths: &[Term]) -> usize {
    // The longest chain that ends at each path so far, longest last.
    let mut chains: Vec<(usize, Term)> = Vec::new();
    for run in paths.chunk_by(|a, b| a == b) {
        let before =
            (chains.iter().rev()).find(|(_, earlier)| terms.and(*earlier, run[0]) != Term::FALSE);
        let length = before.map_or(0, |(length, _)| *length) + run.len();
        chains.insert(
            chains.partition_point(|(other, _)| *other <= length),
            (length, run[0]),
        );
    }
    chains.last().map_or(0, |(length, _)| *length)
}
