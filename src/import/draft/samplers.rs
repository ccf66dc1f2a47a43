//! Separate samplers, whose state only their names tell.

use shaderport_manifest::{Filter, Sampler};
use shaderport_webgpu::{Feature, Support, Usage};
use toml_edit::Table;

use super::bindings::TextureBinding;
use super::document::Annotated;
use super::graph::PassGraph;

pub fn write(samplers: &mut Table, graph: &PassGraph) {
    for name in graph.passes.iter().flat_map(|pass| &pass.samplers) {
        let (table, named) = (samplers.section(name), Sampler::guess(name));
        let (filter, evidence) = match named.filter {
            Some(filter) => (filter, "by its name"),
            None if is_linear(graph, name) => {
                (Filter::Linear, "its name does not tell; use the host's")
            }
            None => (Filter::Nearest, "it reads a format that cannot be filtered"),
        };
        table.guess("filter", filter.to_string(), evidence);
        if let Some(wrap) = named.wrap {
            table.guess("wrap", wrap.to_string(), "by its name");
        }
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
    let samplers = graph.passes.iter().flat_map(|pass| &pass.samplers);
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
        .filter(move |at| graph.read(*at).samplers.iter().any(|name| name == sampler))
        .map(|at| graph.source(at).unwrap_or(graph.read(at)))
}
