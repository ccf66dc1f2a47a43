//! The manifest's name for each input and texture, and what the draft's tables share.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::buffers;
use super::graph::{At, Graph};
use super::host::Host;
use super::motion::Motion;
use super::shaders::Pass;
use super::sizes::{Sizes, position_in};
use super::words::Words;
use crate::import::flow::ReadKind;

pub struct Wiring<'a> {
    pub graph: &'a Graph,
    pub sizes: &'a Sizes,
    pub host: &'a Host,
    pub motion: Option<Motion>,
    /// Each input's reads, by its name in the manifest.
    pub inputs: IndexMap<String, Vec<At>>,
    /// Each write's texture.
    pub textures: BTreeMap<At, String>,
}

impl<'a> Wiring<'a> {
    pub fn of(graph: &'a Graph, sizes: &'a Sizes, host: &'a Host) -> Self {
        let mut inputs = IndexMap::<String, Vec<At>>::new();
        for at in graph
            .order
            .iter()
            .flat_map(|pass| graph.reads().filter(move |at| at.0 == *pass))
            .filter(|at| !graph.links.contains_key(at))
        {
            let end = graph.read(at);
            let clashes = inputs
                .get(&end.name)
                .is_some_and(|reads| graph.read(reads[0]).format() != end.format());
            let name = if clashes {
                format!("{}-{}", graph.passes[at.0].name, end.name)
            } else {
                end.name.clone()
            };
            inputs.entry(name).or_default().push(at);
        }
        let texture_name = |at: At| {
            let (name, pass) = (&graph.write(at).name, &graph.passes[at.0]);
            let is_shared = inputs.contains_key(name)
                || graph
                    .writes()
                    .any(|other| other != at && graph.write(other).name == *name);
            let is_taken = inputs.contains_key(&pass.name)
                || graph
                    .writes()
                    .any(|other| graph.write(other).name == pass.name)
                || graph
                    .passes
                    .iter()
                    .flat_map(buffers::of_pass)
                    .any(|(_, buffer, _)| buffer.glsl_name == pass.name);
            if !is_shared && !name.starts_with("gl_") {
                name.clone()
            } else if pass.writes.len() == 1 && !is_taken {
                pass.name.clone()
            } else {
                format!("{}-{}", pass.name, name.trim_start_matches("gl_"))
            }
        };
        let textures = graph.writes().map(|at| (at, texture_name(at))).collect();
        Self {
            graph,
            sizes,
            host,
            motion: Motion::trace(graph, sizes),
            inputs,
            textures,
        }
    }

    /// Whether it reprojects its history, so that the oracle will judge its picture too.
    pub fn is_temporal(&self) -> bool {
        let has_jitter = |pass: &Pass| {
            pass.shader
                .interface
                .flow
                .uniforms_read
                .iter()
                .any(|field| Words::of(field).has(&["jitter"]))
        };
        self.graph.reads().any(|at| self.graph.is_history(at))
            && (self.motion.is_some() || self.graph.passes.iter().any(has_jitter))
    }

    pub fn is_read_by(&self, at: At, kind: ReadKind) -> bool {
        let flow = &self.graph.passes[at.0].shader.interface.flow;
        flow.reads_of(&self.graph.read(at).key)
            .any(|read| read.kind == kind)
    }

    /// Whether the host wants loads clamped, and a load at `at` can fall outside its texture.
    pub fn is_clamped(&self, at: At) -> bool {
        self.host.clamped_loads && may_load_outside(self.graph, self.sizes, at)
    }
}

fn may_load_outside(graph: &Graph, sizes: &Sizes, at: At) -> bool {
    let flow = &graph.passes[at.0].shader.interface.flow;
    let mut loads = flow
        .reads_of(&graph.read(at).key)
        .filter(|read| read.kind == ReadKind::Load);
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
