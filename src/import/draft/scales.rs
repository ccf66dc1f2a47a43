//! The size of each texture, from how its texels are addressed.
//!
//! A pass runs over a grid of invocations. A test that keeps them inside a size, a UV made from their position, or a load
//! from a texture of known size gives the size of that grid. The grid then gives the size of all that the pass addresses.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::bindings::BindingKind;
use super::graph::{BindingId, PassGraph};
use super::model::{Noted, derived, guessed};
use super::sizes::{Sizes, whole_size};
use super::textures::LAST_LEVEL;
use crate::import::flow::{Polynomial, ReadKind, Symbol, TextureRead};

/// A size is believed if it is the whole times or over a small integer. Other factors zoom, or index a table.
const LARGEST_MULTIPLE: f64 = 4.0;
const LARGEST_DIVISOR: f64 = 64.0;

/// A size, as a multiple of one of the frame's two.
#[derive(Clone, Copy, PartialEq)]
struct Scale {
    of_output: bool,
    factors: [f64; 2],
    /// `None` where the shaders do not tell. A manifest then rounds up.
    rounds_down: Option<bool>,
}

impl Scale {
    const RENDER: Self = Self {
        of_output: false,
        factors: [1.0; 2],
        rounds_down: None,
    };

    fn times(self, factors: [f64; 2]) -> Option<Self> {
        let factors = [0, 1].map(|axis| self.factors[axis] * factors[axis]);
        factors
            .iter()
            .all(|factor| factor.is_normal())
            .then_some(Self { factors, ..self })
    }

    fn over(self, divisors: [f64; 2]) -> Option<Self> {
        self.times(divisors.map(f64::recip))
    }

    fn is_whole(self) -> bool {
        self.factors == [1.0; 2]
    }

    fn is_believable(self) -> bool {
        let is_small = |number: f64, most| {
            (number - number.round()).abs() < 1e-6 && (1.0..=most).contains(&number.round())
        };
        (self.factors.iter()).all(|factor| {
            is_small(*factor, LARGEST_MULTIPLE) || is_small(factor.recip(), LARGEST_DIVISOR)
        })
    }

    fn expression(self) -> String {
        let pair = |[x, y]: [f64; 2]| match x == y {
            true => format!("{x}"),
            false => format!("vec2({x}, {y})"),
        };
        let multiples = self.factors.map(|factor| factor.round().max(1.0));
        let divisors = self.factors.map(|factor| factor.recip().round().max(1.0));
        let mut size = whole_size(self.of_output).to_owned();
        if multiples != [1.0; 2] {
            size += &format!(" * {}", pair(multiples));
        }
        match divisors == [1.0; 2] {
            true => size,
            false if self.rounds_down == Some(true) => {
                format!("floor({size} / {})", pair(divisors))
            }
            false => format!("{size} / {}", pair(divisors)),
        }
    }
}

/// A size, and what shows it.
#[derive(Clone)]
struct Found {
    scale: Scale,
    evidence: String,
    /// Other accesses would give another size.
    is_disputed: bool,
}

impl Found {
    fn noted(&self) -> Noted {
        match self.is_disputed {
            true => guessed(
                self.scale.expression(),
                format_args!("{}, but other reads disagree", self.evidence),
            ),
            false => derived(self.scale.expression(), &self.evidence),
        }
    }
}

#[derive(Default)]
pub struct Scales {
    /// By the pass.
    grids: BTreeMap<usize, Found>,
    /// By the write that owns the texture.
    textures: BTreeMap<BindingId, Found>,
    /// By the read, for an input that is loaded at another scale than the render size.
    inputs: BTreeMap<BindingId, Found>,
}

impl Scales {
    pub fn of(graph: &PassGraph, sizes: &Sizes) -> Self {
        let mut solver = Solver {
            graph,
            sizes,
            known: Self::default(),
        };
        // Sizes spread from the host's inputs forward, and from the passes that load a texture back to its writer.
        let passes = 0..graph.passes.len();
        for pass in passes.clone().chain(passes.clone().rev()).chain(passes) {
            solver.visit(pass);
        }
        solver.known
    }

    /// Names tell better which of the frame's two sizes a whole one is, so `None` if it contradicts `is_output_sized`.
    pub fn of_texture(&self, owner: BindingId, is_output_sized: bool) -> Option<Noted> {
        let found = self.textures.get(&owner)?;
        if let Some(scale) = self.rounded_like_another(found.scale) {
            let evidence = format!(
                "{}; it is rounded as another of its size is",
                found.evidence
            );
            return Some(guessed(scale.expression(), evidence));
        }
        (!found.scale.is_whole() || found.scale.of_output == is_output_sized).then(|| found.noted())
    }

    /// A host works each size out once, so one that the shaders round down is rounded down for every texture.
    fn rounded_like_another(&self, scale: Scale) -> Option<Scale> {
        let rounded = Scale {
            rounds_down: Some(true),
            ..scale
        };
        let mut all = self.textures.values();
        (scale.rounds_down.is_none() && all.any(|other| other.scale == rounded)).then_some(rounded)
    }

    /// The size that the passes of a texture go over, where the texture itself is rounded down.
    pub fn before_rounding(&self, owner: BindingId) -> Option<String> {
        let scale = self.textures.get(&owner)?.scale;
        let whole = whole_size(scale.of_output);
        let size = || {
            scale
                .expression()
                .replacen(whole, &format!("{whole}_size"), 1)
        };
        self.rounded_like_another(scale).map(|_| size())
    }

    pub fn of_input(&self, read: BindingId) -> Option<Noted> {
        self.inputs.get(&read).map(Found::noted)
    }
}

struct Solver<'a> {
    graph: &'a PassGraph,
    sizes: &'a Sizes,
    known: Scales,
}

impl Solver<'_> {
    fn visit(&mut self, pass: usize) {
        let graph = self.graph;
        let Some(grid) = self
            .known
            .grids
            .get(&pass)
            .cloned()
            .or_else(|| self.grid(pass))
        else {
            return;
        };
        let addressed = |step: Option<[f64; 2]>| {
            let scale = grid
                .scale
                .times(step?)
                .filter(|scale| scale.is_believable())?;
            Some(Found {
                scale,
                ..grid.clone()
            })
        };
        for write in graph.writes().filter(|write| write.0 == pass) {
            // A pass that clears an image for the next frame need not have that image's size.
            let is_aside =
                write.0 > graph.owner(write).0 && graph.write(write).constant().is_some();
            if let Some(found) = addressed(store_step(graph, write)).filter(|_| !is_aside) {
                self.known
                    .textures
                    .entry(graph.owner(write))
                    .or_insert(found);
            }
        }
        for read in graph.reads().filter(|read| read.0 == pass) {
            let Some(mut found) = addressed(load_step(graph, read)) else {
                continue;
            };
            found.evidence = format!("`{}` loads it at this scale", graph.passes[pass].name);
            match graph.links.get(&read) {
                Some(link) => _ = self.known.textures.entry(link.from).or_insert(found),
                None if found.scale.is_whole() => {}
                None => _ = self.known.inputs.insert(read, found),
            }
        }
        self.known.grids.insert(pass, grid);
    }

    /// From the best kind of evidence that the pass has.
    fn grid(&self, pass: usize) -> Option<Found> {
        let graph = self.graph;
        let reads = || graph.reads().filter(|read| read.0 == pass);
        let writes = || graph.writes().filter(|write| write.0 == pass);
        let name = &graph.passes[pass].name;
        let bounded = writes().filter_map(|write| {
            let stores = graph.write(write).usage.stores.iter();
            let bound = stores
                .map(|store| self.bound(pass, store))
                .all_equal_value()
                .ok()??;
            Some((bound, format!("`{name}` stores only inside this size")))
        });
        let sampled = reads().flat_map(|read| {
            let samples = graph.read(read).usage.reads.iter();
            let evidence = format!(
                "`{name}` samples all of `{}` over this size",
                graph.read(read).name
            );
            samples.filter_map(move |sample| Some((self.sampled(pass, sample)?, evidence.clone())))
        });
        let loaded = |is_written: bool| {
            let reads = reads().filter(move |read| graph.links.contains_key(read) == is_written);
            reads.filter_map(move |read| {
                let grid = self.scale_of(read)?.over(load_step(graph, read)?)?;
                Some((
                    grid,
                    format!(
                        "`{name}` loads all of `{}` over this size",
                        graph.read(read).name
                    ),
                ))
            })
        };
        let stored = writes().filter_map(|write| {
            let found = self.known.textures.get(&graph.owner(write))?;
            Some((
                found.scale.over(store_step(graph, write)?)?,
                found.evidence.clone(),
            ))
        });
        // No load may leave its texture, so the smallest grid wins. A sampler wraps or zooms, so there the whole size does.
        let area = |scale: Scale| scale.factors[0] * scale.factors[1];
        let oddness = |scale: Scale| area(scale).ln().abs();
        best(bounded, area)
            .or_else(|| best(sampled, oddness))
            .or_else(|| best(loaded(true), area))
            .or_else(|| {
                best(loaded(false), area).map(|found| Found {
                    is_disputed: false,
                    ..found
                })
            })
            .or_else(|| best(stored, area))
    }

    fn scale_of(&self, read: BindingId) -> Option<Scale> {
        match self.graph.links.get(&read) {
            Some(link) => Some(self.known.textures.get(&link.from)?.scale),
            None => Some(Scale::RENDER),
        }
    }

    /// The size that `symbol` is along `axis`, and 1 if it is that size or -1 if it is one over it.
    fn size(&self, pass: usize, symbol: &Symbol, axis: usize) -> Option<(Scale, i8)> {
        if let Symbol::Size(texture, own) = symbol {
            let mut writes = self.graph.writes().filter(|write| write.0 == pass);
            let image = writes.find(|write| {
                self.graph
                    .write(*write)
                    .keys
                    .iter()
                    .any(|key| **key == **texture)
            });
            let scale = match image {
                Some(image) => self.known.textures.get(&self.graph.owner(image))?.scale,
                None => self.scale_of(self.graph.read_by_key(pass, texture)?)?,
            };
            return (*own == axis).then_some((scale, 1));
        }
        let extent = self
            .sizes
            .extent(symbol)
            .filter(|extent| extent.axis == axis)?;
        let scale = match extent.of_read {
            Some(read) => self.scale_of(read)?,
            None => Scale {
                of_output: extent.of_output,
                factors: [f64::from(extent.divisor).recip(); 2],
                rounds_down: None,
            },
        };
        Some((scale, if extent.inverse { -1 } else { 1 }))
    }

    /// The grid of a pass that samples at `position * factor / size`.
    fn sampled(&self, pass: usize, sample: &TextureRead) -> Option<Scale> {
        let [x, y] = [0, 1].map(|axis| {
            let polynomial = &sample.coordinate[axis].polynomial;
            let (step, [(symbol, exponent)]) = position_term(self.graph, pass, polynomial, axis)?;
            let (size, power) = self.size(pass, symbol, axis)?;
            (power * exponent == -1).then_some((size, step.abs()))
        });
        let ((size, across), (same, down)) = (x?, y?);
        size.over([across, down])
            .filter(|_| size == same && sample.kind != ReadKind::Load)
    }

    /// The grid of a pass that stores only where `position * factor < size * factor`.
    fn bound(&self, pass: usize, store: &TextureRead) -> Option<Scale> {
        let [x, y] = [0, 1].map(|axis| {
            store.bounds.iter().find_map(|[position, limit]| {
                let (step, []) = position_term(self.graph, pass, &position.polynomial, axis)?;
                let (symbol, factor, offset) = limit.polynomial.as_affine()?;
                let (mut size, power) = self.size(pass, symbol, axis)?;
                // `size / 2` of integers rounds down, and `(size + 1) / 2` up.
                if factor < 1.0 {
                    size.rounds_down = Some(offset == 0.0 && !limit.rough);
                }
                (power == 1 && step > 0.0 && factor > 0.0).then_some((size, factor / step))
            })
        });
        let ((size, across), (same, down)) = (x?, y?);
        size.times([across, down])
            .filter(|_| size.of_output == same.of_output)
    }
}

/// The candidate with the least `cost`.
fn best(
    candidates: impl Iterator<Item = (Scale, String)>,
    cost: impl Fn(Scale) -> f64,
) -> Option<Found> {
    let all = candidates.collect_vec();
    let (scale, evidence) = all
        .iter()
        .min_by(|a, b| cost(a.0).total_cmp(&cost(b.0)))?
        .clone();
    let is_disputed = all.iter().any(|(other, _)| other.factors != scale.factors);
    Some(Found {
        scale,
        evidence,
        is_disputed,
    })
}

/// The one term of `polynomial` that has a position in it, if that is the invocation's along `axis` times `N` symbols.
/// Gives its factor for one invocation, and those symbols with their exponents.
fn position_term<'a, const N: usize>(
    graph: &PassGraph,
    pass: usize,
    polynomial: &'a Polynomial,
    axis: usize,
) -> Option<(f64, [(&'a Symbol, i8); N])> {
    let terms = polynomial
        .terms()
        .filter(|(product, _)| product.keys().any(Symbol::is_position));
    let (product, factor) = terms.exactly_one().ok()?;
    let symbols = product.iter().map(|(symbol, exponent)| (symbol, *exponent));
    let (positions, others): (Vec<_>, Vec<_>) =
        symbols.partition(|(symbol, _)| symbol.is_position());
    let workgroup = graph.passes[pass]
        .shader
        .interface
        .reflection
        .workgroup_size;
    let invocations = match positions[..] {
        [(&Symbol::Pixel(own), 1)] if own == axis => 1,
        [(&Symbol::Group(own), 1)] if own == axis => workgroup?[axis],
        _ => return None,
    };
    Some((factor / f64::from(invocations), others.try_into().ok()?))
}

/// How many texels each of `accesses` moves from one invocation to the next, where that is a constant. The longest is last.
fn steps<'a>(
    graph: &PassGraph,
    pass: usize,
    accesses: impl Iterator<Item = &'a TextureRead>,
) -> Vec<[f64; 2]> {
    let steps = accesses.filter_map(|access| {
        let step = |axis: usize| {
            let (step, []) = position_term(graph, pass, &access.coordinate[axis].polynomial, axis)?;
            Some(step.abs())
        };
        Some([step(0)?, step(1)?])
    });
    steps
        .sorted_by(|a, b| a[0].total_cmp(&b[0]))
        .dedup()
        .collect()
}

fn load_step(graph: &PassGraph, read: BindingId) -> Option<[f64; 2]> {
    let loads = graph.read(read).usage.reads.iter();
    steps(
        graph,
        read.0,
        loads.filter(|load| load.kind == ReadKind::Load && !load.picks_level),
    )
    .pop()
}

/// How many texels of its texture's first level `write` moves from one invocation to the next.
pub fn store_step(graph: &PassGraph, write: BindingId) -> Option<[f64; 2]> {
    let binding = graph.write(write);
    if binding.bound_as == BindingKind::Output {
        return Some([1.0; 2]);
    }
    let steps = steps(graph, write.0, binding.usage.stores.iter());
    // With steps of several lengths, the shader picks the level at run time, and the longest is the first level's.
    let level = graph
        .parts
        .get(&write)
        .and_then(|part| part.level)
        .filter(|_| steps.len() == 1);
    let texels = f64::from(1 << level.unwrap_or(0).min(LAST_LEVEL));
    Some(steps.last()?.map(|step| step * texels))
}
