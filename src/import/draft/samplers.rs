//! Separate samplers, whose state only their names tell.

use shaderport_manifest::{Filter, Sampler, Wrap};

use super::graph::PassGraph;
use super::model::{self, Draft, derived, guessed};

pub fn fill(draft: &mut Draft, graph: &PassGraph) {
    for name in graph.passes.iter().flat_map(|pass| &pass.samplers) {
        let named = Sampler::guess(name);
        let filter = match named.filter {
            Some(filter) => derived(filter, "its name says so"),
            None if is_linear(graph, name) => guessed(Filter::Linear, "its name does not tell"),
            None => guessed(Filter::Nearest, "it reads a format that cannot be filtered"),
        };
        let wrap = match named.wrap {
            Some(wrap) => derived(wrap, "its name says so"),
            None => guessed(Wrap::Clamp, "its name does not tell"),
        };
        draft
            .samplers
            .insert(name.clone(), model::Sampler { filter, wrap });
    }
}

pub fn is_linear(graph: &PassGraph, sampler: &str) -> bool {
    let is_through_it = |at: &_| graph.read(*at).samplers.iter().any(|name| name == sampler);
    let mut reads = graph.reads().filter(is_through_it);
    match Sampler::guess(sampler).filter {
        Some(filter) => filter == Filter::Linear,
        // What writes a texture gives it its format.
        None => reads.all(|at| graph.source(at).unwrap_or(graph.read(at)).is_filterable()),
    }
}
