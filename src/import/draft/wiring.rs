//! The drafted frame: the name of each input and texture, and the guesses that several of the manifest's tables need.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use shaderport_manifest::Draw;
use shaderport_translate::Stage;

use super::bindings::BindingShape;
use super::buffers;
use super::graph::{BindingId, PassGraph};
use super::host::Host;
use super::mesh;
use super::motion::Motion;
use super::roles::{self, Roles};
use super::scales::Scales;
use super::shaders::{UpstreamPass, UpstreamShader};
use super::sizes::{Sizes, position_in};
use super::vertex;
use super::vocabulary::WORDS;
use super::words::Words;
use crate::import::flow::{ReadKind, Symbol, TextureRead};

pub struct FrameDraft<'a> {
    pub graph: &'a PassGraph,
    pub sizes: &'a Sizes,
    pub scales: &'a Scales,
    pub host: &'a Host,
    pub motion: Option<Motion>,
    /// It reprojects its history, so the oracle judges its picture too.
    pub is_temporal: bool,
    /// Each input's reads, by its name in the manifest.
    pub inputs: IndexMap<String, Vec<BindingId>>,
    pub roles: Roles,
    /// Each texture's name, by the write that owns it.
    pub textures: BTreeMap<BindingId, String>,
    /// For an image that is changed in place, the name of the input that it starts as.
    pub in_place: BTreeMap<BindingId, String>,
}

impl<'a> FrameDraft<'a> {
    pub fn of(graph: &'a PassGraph, sizes: &'a Sizes, scales: &'a Scales, host: &'a Host) -> Self {
        let inputs = inputs(graph);
        let textures: BTreeMap<BindingId, String> = (graph
            .owners()
            .map(|at| (at, texture_name(graph, &inputs, at))))
        .collect();
        let in_place = graph.owners().filter_map(|at| {
            let own = || is_in_place(graph, at).then(|| format!("{}-before", textures[&at]));
            Some((at, input_named_in_place(graph, &inputs, at).or_else(own)?))
        });
        let in_place = in_place.collect();
        let motion = Motion::trace(graph, sizes);
        let has_jitter = |pass: &UpstreamPass| {
            (pass.flow().uniforms_read.iter())
                .any(|field| Words::of(field).has(&WORDS.uniform.jitter))
        };
        let is_temporal = graph.reads().any(|at| graph.is_history(at))
            && (motion.is_some() || graph.passes.iter().any(has_jitter));
        Self {
            roles: roles::assign(graph, &inputs, motion.as_ref(), host, is_temporal),
            in_place,
            graph,
            sizes,
            scales,
            host,
            motion,
            is_temporal,
            inputs,
            textures,
        }
    }

    pub fn draw(&self, index: usize) -> Draw {
        let pass = &self.graph.passes[index];
        let is_linked =
            (self.graph.links.iter()).any(|(read, link)| read.0 == index || link.from.0 == index);
        let knows_a_size = pass.shaders().any(|shader| {
            (self.sizes.extents.keys())
                .any(|(field, _)| shader.interface.flow.uniforms_read.contains(field.as_str()))
        });
        // Without a tint, one picture at one UV is more likely a filter's quad than an unlit model.
        let only_places = |vertex: &UpstreamShader| vertex.interface.reflection.outputs.len() == 1;
        let is_plain = pass.vertex.as_ref().is_some_and(only_places)
            && pass
                .reads
                .iter()
                .all(|read| read.shape == BindingShape::PLAIN);
        let is_filter = !pass.reads.is_empty() && (is_linked || knows_a_size || is_plain);
        vertex::needed(pass).map_or(Draw::Fullscreen, |vertex| mesh::draw(vertex, is_filter))
    }

    /// Whether the host wants loads clamped, and a load at `at` can fall outside its texture.
    pub fn is_clamped(&self, at: BindingId) -> bool {
        self.host.clamped_loads && may_load_outside(self.graph, self.sizes, at)
    }
}

/// Whether there are accesses, and all are at (0, 0).
pub fn is_first_texel<'a>(accesses: impl Iterator<Item = &'a TextureRead>) -> bool {
    let numbers = accesses.flat_map(|access| &access.coordinate);
    numbers.map(|number| number.known() == Some(0.0)).min() == Some(true)
}

/// Reads of one name share an input, if one texture can serve them all.
fn inputs(graph: &PassGraph) -> IndexMap<String, Vec<BindingId>> {
    let mut inputs = IndexMap::<String, Vec<BindingId>>::new();
    for at in graph.reads().filter(|at| !graph.links.contains_key(at)) {
        let binding = graph.read(at);
        let first = inputs.get(&binding.name).map(|reads| graph.read(reads[0]));
        let name = match first
            .is_some_and(|first| (first.format(), first.shape) != (binding.format(), binding.shape))
        {
            true => format!("{}-{}", graph.passes[at.0].name, binding.name),
            false => binding.name.clone(),
        };
        inputs.entry(name).or_default().push(at);
    }
    inputs
}

fn texture_name(
    graph: &PassGraph,
    inputs: &IndexMap<String, Vec<BindingId>>,
    at: BindingId,
) -> String {
    // The owner of a mip chain is named after one level, so the sampler that reads the chain gives the name.
    let whole = graph
        .readers(at)
        .next()
        .filter(|_| graph.parts.contains_key(&at));
    let name = whole.map_or(&graph.write(at).name, |(read, _)| &graph.read(read).name);
    let pass = &graph.passes[at.0];
    let is_shared = inputs.contains_key(name)
        || graph
            .owners()
            .any(|other| other != at && graph.write(other).name == *name);
    let is_taken = inputs.contains_key(&pass.name)
        || graph
            .writes()
            .any(|other| graph.write(other).name == pass.name)
        || (graph.passes.iter().flat_map(buffers::of_pass))
            .any(|used| used.block.glsl_name == pass.name);
    // An expression names a texture only by an identifier.
    let is_compute = pass.shader.stage == Stage::Compute;
    let pass_name = pass.name.replace('-', if is_compute { "_" } else { "-" });
    if !is_shared && !name.starts_with("gl_") {
        name.clone()
    } else if pass.writes.len() == 1 && !is_taken {
        pass_name
    } else if is_compute {
        format!("{pass_name}_{name}")
    } else {
        format!("{pass_name}-{}", name.trim_start_matches("gl_"))
    }
}

/// The input that an image is another view of, as `inoutColorWriteonly` is of `inoutColorReadonly`. Such a pass may store only what it changes.
fn input_named_in_place(
    graph: &PassGraph,
    inputs: &IndexMap<String, Vec<BindingId>>,
    write: BindingId,
) -> Option<String> {
    let is_alike = |read| graph.is_named_in_place(read, write) && graph.fits(read, write);
    let (name, _) = inputs.iter().find(|(_, reads)| is_alike(reads[0]))?;
    Some(name.clone())
}

/// Whether an image's new texels depend on its old ones alone. It must then start as an input: cleared, it would hold one value all over.
fn is_in_place(graph: &PassGraph, write: BindingId) -> bool {
    let (pass, image) = (&graph.passes[write.0], graph.write(write));
    let mut symbols = (image.usage.written.iter()).flat_map(|number| number.polynomial.symbols());
    image.is_updated()
        && image.shape == BindingShape::PLAIN
        && graph.levels(write).is_none()
        && pass.reads.is_empty()
        && pass.flow().buffers_read.is_empty()
        && !symbols.any(Symbol::is_position)
}

fn may_load_outside(graph: &PassGraph, sizes: &Sizes, at: BindingId) -> bool {
    let mut loads = (graph.read(at).usage.reads.iter()).filter(|read| read.kind == ReadKind::Load);
    loads.any(|load| {
        (0..load.coordinate.len()).any(|axis| {
            let number = &load.coordinate[axis];
            let uv = sizes.uv(graph, at.0, load, axis);
            let is_own_texel = !number.rough
                && uv
                    .terms()
                    .all(|(product, _)| product.len() == 1 && position_in(product).is_some());
            !(number.clamped || is_own_texel)
        })
    })
}
