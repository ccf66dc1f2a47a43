//! Separate samplers, whose state only their names tell.

use shaderport_manifest::{Filter, Sampler, Wrap};
use shaderport_webgpu::{Feature, Support, Usage};
use toml_edit::Table;

use super::bindings::TextureBinding;
use super::document::Annotated;
use super::graph::PassGraph;
use super::shaders::UpstreamPass;

pub fn write(samplers: &mut Table, graph: &PassGraph) {
    for name in graph.passes.iter().flat_map(|pass| pass.samplers.keys()) {
        let (table, named) = (samplers.section(name), Sampler::guess(name));
        match named.filter {
            Some(Filter::Linear) => table.guess("filter", "linear", "by its name"),
            Some(_) => table.guess("filter", "nearest", "by its name"),
            None if is_linear(graph, name) => {
                table.guess("filter", "linear", "its name does not tell; use the host's")
            }
            None => table.guess(
                "filter",
                "nearest",
                "it reads a format that cannot be filtered",
            ),
        }
        let wrap = named.wrap.map(|wrap| match wrap {
            Wrap::Repeat => "repeat",
            Wrap::Mirror => "mirror",
            _ => "clamp",
        });
        wrap.inspect(|wrap| table.guess("wrap", *wrap, "by its name"));
    }
}

pub fn is_linear(graph: &PassGraph, sampler: &str) -> bool {
    match Sampler::guess(sampler).filter {
        Some(filter) => filter == Filter::Linear,
        None => sampled_through(graph, sampler).all(TextureBinding::is_filterable),
    }
}

/// What the target needs for the samplers whose names ask for a filter that core WebGPU lacks on their textures.
pub fn features(graph: &PassGraph) -> impl Iterator<Item = Feature> {
    let samplers = graph.passes.iter().flat_map(|pass| pass.samplers.keys());
    samplers
        .filter(|sampler| is_linear(graph, sampler))
        .flat_map(|sampler| sampled_through(graph, sampler))
        .filter_map(|texture| match texture.format().support(Usage::Filter) {
            Support::With(feature) => Some(feature),
            _ => None,
        })
}

/// For each texture that is sampled through `sampler`, the binding that gives it its format.
fn sampled_through<'a>(
    graph: &'a PassGraph,
    sampler: &'a str,
) -> impl Iterator<Item = &'a TextureBinding> {
    (graph.reads())
        .filter(move |at| samples(&graph.passes[at.0], at.1).any(|name| name == sampler))
        .map(|at| (graph.links.get(&at)).map_or(graph.read(at), |link| graph.write(link.from)))
}

/// The separate samplers through which `pass` samples its read of this index.
pub fn samples(pass: &UpstreamPass, read: usize) -> impl Iterator<Item = &str> {
    let is_used = move |keys: &Vec<String>| {
        (pass.reads_of(&pass.reads[read]))
            .any(|read| keys.iter().any(|key| read.sampler.as_deref() == Some(key)))
    };
    (pass.samplers.iter())
        .filter(move |(_, keys)| is_used(keys))
        .map(|(name, _)| name.as_str())
}
