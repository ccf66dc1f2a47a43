//! Which uniforms are sizes, and how large each pass's target is.

use std::collections::{BTreeMap, BTreeSet};

use naga::ScalarKind;
use shaderport_manifest::Role;

use super::graph::{BindingId, PassGraph};
use super::roles;
use super::shaders::UpstreamPass;
use super::vocabulary::WORDS;
use super::words::Words;
use crate::import::flow::{Flow, Polynomial, Product, ReadKind, Symbol, TextureRead};
use crate::import::interface::UniformField;

/// Widths that stand in for the two sizes, so that a factor shows its unit: a step of 0.001 in UV is one render pixel.
pub const RENDER_TEXELS: f64 = 1000.0;
const OUTPUT_TEXELS: f64 = 2000.0;

/// One number of a uniform that is a width or a height, or one over that.
#[derive(Clone, Copy, PartialEq)]
pub struct Extent {
    pub of_output: bool,
    pub axis: usize,
    pub inverse: bool,
    /// 2 for a size that is named as half of the whole.
    pub divisor: u32,
    /// Found from how it is used, not from its name.
    pub by_use: bool,
    /// The sampler whose name it has, as `bloomTexelSize` has that of `bloom`.
    pub of_read: Option<BindingId>,
}

#[derive(Default)]
pub struct Sizes {
    /// By the field's name in the WGSL, and the index of the number in it.
    pub extents: BTreeMap<(String, usize), Extent>,
    /// Why the output may differ in size from the input, if it may.
    pub scaling: Option<String>,
    /// The last pass interpolates between the input's texels, so it is verified above 1:1 only.
    pub resamples: bool,
    /// The uniforms, by their WGSL names, that bring the host's motion to upstream's unit. They are taken for 1.
    pub motion_scales: BTreeSet<String>,
    /// Per pass.
    pub at_output_size: Vec<bool>,
}

impl Sizes {
    /// Finds the sizes among one shader's uniforms, and nothing about passes.
    pub fn of_shader<'a>(fields: impl Iterator<Item = &'a UniformField>, flow: &Flow) -> Self {
        let mut sizes = Self::default();
        fields.for_each(|field| sizes.note_name(field, |_| None));
        sizes.note_uses(flow);
        sizes
    }

    pub fn of(graph: &PassGraph) -> Self {
        let mut sizes = Self::default();
        let shaders = graph.passes.iter().flat_map(|pass| pass.shaders());
        for field in shaders.flat_map(|shader| shader.interface.uniform_fields()) {
            sizes.note_name(&field, |qualifier| read_named(graph, qualifier));
        }
        for pass in &graph.passes {
            sizes.note_uses(pass.flow());
        }
        sizes.find_scaling(graph);
        for extent in sizes.extents.values_mut() {
            extent.of_output &= sizes.scaling.is_some();
        }
        let flows = graph.passes.iter().map(UpstreamPass::flow);
        let places = Vec::from_iter(flows.map(|flow| sizes.places_by_output_size(flow)));
        sizes.at_output_size = vec![false; graph.passes.len()];
        for pass in 0..graph.passes.len() {
            let uniforms = &graph.passes[pass].flow().uniforms_read;
            let reads_it = |((field, _), extent): (&(String, usize), &Extent)| {
                extent.of_output && uniforms.contains(field.as_str())
            };
            // Reading the output's size is weak evidence, so it counts only if no pass computes positions from it.
            let uses_it = match places.contains(&true) {
                true => places[pass],
                false => sizes.extents.iter().any(reads_it),
            };
            let mut links = graph
                .links
                .iter()
                .filter(|(read, link)| read.0 == pass && !link.previous_frame);
            let follows = links.any(|(_, link)| sizes.at_output_size[link.from.0]);
            sizes.at_output_size[pass] =
                sizes.scaling.is_some() && (uses_it || follows || pass + 1 == graph.passes.len());
        }
        sizes
    }

    /// Whether a pass turns its own pixel into a UV by the output's size, or its UV into a pixel.
    fn places_by_output_size(&self, flow: &Flow) -> bool {
        let coordinates = flow.reads().flat_map(|read| &read.coordinate);
        let mut terms = (coordinates
            .map(|number| &number.polynomial)
            .chain(&flow.rounded))
        .flat_map(Polynomial::terms);
        terms.any(|(product, _)| {
            let is_group = product
                .keys()
                .any(|symbol| matches!(symbol, Symbol::Group(_)));
            let from_uv = position_in(product)
                .map(|(_, from_uv)| from_uv)
                .or(is_group.then_some(false));
            product.iter().any(|(symbol, exponent)| {
                (self.extent(symbol)).is_some_and(|extent| {
                    extent.of_output && Some((*exponent > 0) != extent.inverse) == from_uv
                })
            })
        })
    }

    /// Whether the texture of `owner` has the output's size.
    pub fn is_output_sized(&self, graph: &PassGraph, owner: BindingId) -> bool {
        let mut filling = graph
            .writers(owner)
            .filter(|write| *write == owner || graph.write(*write).constant().is_none());
        filling.any(|write| self.at_output_size[write.0])
    }

    /// `polynomial` with 1 for each uniform that scales the host's motion.
    pub fn unscaled(&self, polynomial: &Polynomial) -> Polynomial {
        polynomial.substitute(|symbol| {
            matches!(symbol, Symbol::Uniform(field, _) if self.motion_scales.contains(&**field))
                .then(|| Polynomial::constant(1.0))
        })
    }

    /// `read_named` finds the sampler that the rest of a name stands for.
    fn note_name(
        &mut self,
        field: &UniformField,
        read_named: impl Fn(&Words) -> Option<BindingId>,
    ) {
        let UniformField { kind, numbers, .. } = *field;
        let words = Words::of(&field.name);
        let (motion, scale) = (&WORDS.role.names[&Role::Motion], &WORDS.uniform.scale);
        if words.has(scale) && words.has(motion) && words.without(scale).is_only(motion) {
            self.motion_scales.insert(field.wgsl_name.clone());
        }
        let known = &WORDS.size;
        let side = [&known.width, &known.height]
            .iter()
            .position(|side| words.has(side));
        #[rustfmt::skip]
        let about_sizes = [
            &known.both_sides, &known.width, &known.height, &known.picture,
            &known.output, &known.inverse, &known.filler, &WORDS.any.earlier,
        ];
        let rest = (about_sizes.iter()).fold(words.core(), |rest, list| rest.without(list));
        let says_nothing_else = rest.iter().all(|word| known.divisors.contains_key(word));
        let divisor = rest
            .iter()
            .find_map(|word| known.divisors.get(word).copied());
        let inverse = words.has(&known.inverse) || words.has_each(&known.inverse_phrase);
        let is_size = words.has(&known.both_sides)
            || side.is_some()
            || (inverse && words.has(&known.picture));
        let of_read = read_named(&rest).filter(|_| divisor.is_none() && !words.has(&known.output));
        if !(says_nothing_else || of_read.is_some())
            || !is_size
            || (inverse && kind != ScalarKind::Float)
        {
            return;
        }
        let parts: Vec<(usize, bool)> = match (numbers, side) {
            (1, Some(axis)) => vec![(axis, inverse)],
            (2 | 3, None) => vec![(0, inverse), (1, inverse)],
            (4, None) if kind == ScalarKind::Float => {
                vec![(0, inverse), (1, inverse), (0, !inverse), (1, !inverse)]
            }
            _ => return,
        };
        for (index, (axis, inverse)) in parts.into_iter().enumerate() {
            let extent = Extent {
                of_output: words.has(&known.output),
                axis,
                inverse,
                divisor: divisor.unwrap_or(1),
                by_use: false,
                of_read,
            };
            self.extents
                .insert((field.wgsl_name.clone(), index), extent);
        }
    }

    pub fn has(&self, field: &UniformField) -> bool {
        self.extents
            .keys()
            .any(|(name, _)| *name == field.wgsl_name)
    }

    fn note_uses(&mut self, flow: &Flow) {
        for polynomial in &flow.rounded {
            self.note_use(polynomial, false);
        }
        let sampled = flow.reads().filter(|read| read.kind != ReadKind::Load);
        for number in sampled.flat_map(|read| &read.coordinate) {
            self.note_use(&number.polynomial, true);
        }
    }

    /// Finds sizes by their use. `polynomial` is a UV if `is_uv`, else a position in texels.
    /// In `pixel * k` used as a UV, `k` is one over a size; in `uv * k` used as texels, `k` is a size.
    fn note_use(&mut self, polynomial: &Polynomial, is_uv: bool) {
        for (product, _) in polynomial.terms().filter(|(_, factor)| *factor == 1.0) {
            let Some((axis, from_uv)) = position_in(product) else {
                continue;
            };
            let uniforms = product
                .iter()
                .filter_map(|(symbol, exponent)| match symbol {
                    Symbol::Uniform(field, index) => {
                        Some(((field.to_string(), *index), i32::from(*exponent)))
                    }
                    _ => None,
                });
            let uniforms: Vec<_> = uniforms.collect();
            let is_settled = |key: &(String, usize)| {
                uniforms.len() > 1 && self.extents.get(key).is_some_and(|extent| extent.by_use)
            };
            let (settled, open): (Vec<_>, Vec<_>) =
                uniforms.iter().partition(|(key, _)| is_settled(key));
            let ([(key, exponent)], true) = (&open[..], uniforms.len() + 1 == product.len()) else {
                continue;
            };
            let sign = |key| if self.extents[key].inverse { -1 } else { 1 };
            let so_far: i32 = settled
                .iter()
                .map(|(key, exponent)| sign(key) * exponent)
                .sum();
            let needed = i32::from(from_uv) - i32::from(is_uv) - so_far;
            let named = self.extents.get(key);
            // In `floor(uv * k)`, a `k` that is not named as a size may be a count of tiles.
            let is_pair = key.1 % 2 == axis && (named.is_some() || is_uv);
            if needed.abs() == 1 && exponent.abs() == 1 && (is_pair || named.is_some()) {
                let extent = Extent {
                    of_output: named.is_some_and(|extent| extent.of_output),
                    axis,
                    inverse: needed != *exponent,
                    divisor: named.map_or(1, |extent| extent.divisor),
                    by_use: true,
                    of_read: named.and_then(|extent| extent.of_read),
                };
                self.extents.insert(key.clone(), extent);
            }
        }
    }

    fn find_scaling(&mut self, graph: &PassGraph) {
        // The size of a depth, a table or a pass's own texture says nothing of the picture's.
        let is_of_picture = |read: BindingId| {
            !graph.links.contains_key(&read)
                && roles::by_name(&graph.read(read).name) == Some(Role::Color)
        };
        let named = |of_output| {
            self.extents
                .iter()
                .find(|(_, extent)| {
                    extent.of_output == of_output && extent.of_read.is_none_or(is_of_picture)
                })
                .map(|((field, _), _)| field)
        };
        if let (Some(render), Some(output)) = (named(false), named(true)) {
            self.scaling = Some(format!("`{render}` and `{output}` are two sizes"));
            return;
        }
        let finds_neighbours = |polynomial: &Polynomial| {
            let is_size = |symbol: &Symbol| {
                matches!(symbol, Symbol::Size(..)) || self.extent(symbol).is_some()
            };
            let on_grid = |product: &Product| {
                position_in(product).is_some_and(|(_, from_uv)| from_uv)
                    && product.keys().any(is_size)
            };
            polynomial.offset().abs() == 0.5
                && polynomial.terms().any(|(product, _)| on_grid(product))
        };
        let is_resampler = |pass: &&UpstreamPass| pass.flow().rounded.iter().any(finds_neighbours);
        if let Some(pass) = graph.passes.last().filter(is_resampler) {
            self.scaling = Some(format!(
                "`{}` finds its place between the input's texels, as a resampler does",
                pass.name
            ));
            self.resamples = true;
        }
    }

    pub fn extent(&self, symbol: &Symbol) -> Option<&Extent> {
        match symbol {
            Symbol::Uniform(field, index) => self.extents.get(&(field.to_string(), *index)),
            _ => None,
        }
    }

    /// One axis of a read's coordinate in UV, with stand-ins for all sizes.
    pub fn uv(
        &self,
        graph: &PassGraph,
        pass: usize,
        read: &TextureRead,
        axis: usize,
    ) -> Polynomial {
        self.uv_with(read, axis, &|texture| {
            let link = (graph.read_by_key(pass, texture)).and_then(|at| graph.links.get(&at));
            link.is_some_and(|link| self.is_output_sized(graph, link.from))
        })
    }

    /// `is_output_sized` takes a texture's name in the flow.
    pub fn uv_with(
        &self,
        read: &TextureRead,
        axis: usize,
        is_output_sized: &dyn Fn(&str) -> bool,
    ) -> Polynomial {
        let texels = |of_output| [RENDER_TEXELS, OUTPUT_TEXELS][usize::from(of_output)];
        let side = |texture: &str| texels(is_output_sized(texture));
        let stand_in =
            |symbol: &Symbol| match (symbol, self.extent(symbol)) {
                (Symbol::Size(texture, _), _) => Some(Polynomial::constant(side(texture))),
                (_, Some(extent)) => Some(Polynomial::constant(
                    (texels(extent.of_output) / f64::from(extent.divisor))
                        .powi(if extent.inverse { -1 } else { 1 }),
                )),
                _ => None,
            };
        let coordinate = self
            .unscaled(&read.coordinate[axis].polynomial)
            .substitute(stand_in);
        match read.kind {
            ReadKind::Load => coordinate.times(&Polynomial::constant(1.0 / side(&read.texture))),
            _ => coordinate,
        }
    }
}

/// Of the samplers whose names have all of `qualifier`, the one with the fewest other words.
fn read_named(graph: &PassGraph, qualifier: &Words) -> Option<BindingId> {
    let words = |read: &BindingId| &graph.read(*read).words;
    let named = graph
        .reads()
        .filter(|read| qualifier.is_part_of(words(read)));
    named.min_by_key(|read| (words(read).specific().count(), graph.is_history(*read)))
}

/// The manifest's word for one of the frame's two sizes.
pub fn whole_size(of_output: bool) -> &'static str {
    if of_output { "output" } else { "render" }
}

/// The axis of the position that a product holds, and whether that is a UV and not a pixel.
pub fn position_in(product: &Product) -> Option<(usize, bool)> {
    product.iter().find_map(|(symbol, exponent)| match symbol {
        Symbol::Varying(_, axis @ 0..2) if *exponent == 1 => Some((*axis, true)),
        Symbol::Pixel(axis @ 0..2) if *exponent == 1 => Some((*axis, false)),
        _ => None,
    })
}
