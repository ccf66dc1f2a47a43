//! Storage buffers.

use indexmap::IndexMap;
use naga::{ArraySize, Expression, TypeInner};
use shaderport_manifest::UNCONFIRMED;
use shaderport_translate::{Resource, ResourceKind};

use super::graph::PassGraph;
use super::model::{Draft, derived, guessed};
use super::shaders::{UpstreamPass, UpstreamShader};
use super::vertex;
use super::vocabulary::WORDS;
use super::words::Words;
use crate::import::interface::{ShaderAnalysis, matrix};

/// Word by word, matrices that differ and are each near the identity.
const MILD_MATRICES: &str = "float(mod(mod(index, 16), 5) == 0) + 0.04 * sin(index * index)";

/// The length of a list that each invocation loops over: long enough to show order, and quick to run.
const LIST_LENGTH: &str = "12";
/// The elements of a one-dimensional pass. It is a multiple of all usual workgroup sizes, since such kernels often check no bounds.
const FLAT_LENGTH: &str = "3072";

/// A storage block that a pass uses.
pub struct BufferUse<'a> {
    pub interface: &'a ShaderAnalysis,
    pub block: &'a Resource,
    pub is_read: bool,
    pub is_written: bool,
}

impl BufferUse<'_> {
    /// `r_keys` and `rw_keys` are one buffer, but for a pass that has both.
    pub fn is_same(&self, other: &Self) -> bool {
        let [own, theirs] =
            [self, other].map(|one| Words::of(&one.block.glsl_name).without_access());
        let has =
            |one: &Self, name: &str| one.interface.resources().any(|own| own.glsl_name == name);
        self.block.glsl_name == other.block.glsl_name
            || (own == theirs
                && !own.is_vague()
                && !has(self, &other.block.glsl_name)
                && !has(other, &self.block.glsl_name))
    }

    /// In the manifest: that of the first block that is the same buffer.
    pub fn name(&self, graph: &PassGraph) -> String {
        let first = graph
            .passes
            .iter()
            .flat_map(of_pass)
            .find(|other| self.is_same(other));
        first.as_ref().unwrap_or(self).block.glsl_name.clone()
    }
}

/// Each storage block in use, once.
pub fn of_pass(pass: &UpstreamPass) -> Vec<BufferUse<'_>> {
    let mut found = IndexMap::new();
    for UpstreamShader { interface, .. } in [&pass.shader].into_iter().chain(vertex::needed(pass)) {
        for block in interface.resources() {
            if let ResourceKind::Buffer {
                holds_uniforms: false,
                written,
                ..
            } = block.kind
            {
                found.entry(&block.glsl_name).or_insert(BufferUse {
                    interface,
                    block,
                    is_read: interface.flow.buffers_read.contains(block.name.as_str()),
                    is_written: written,
                });
            }
        }
    }
    found.into_values().collect()
}

pub fn fill(draft: &mut Draft, graph: &PassGraph) {
    let mut first_uses = IndexMap::new();
    for pass in &graph.passes {
        for used in of_pass(pass) {
            let is_written = used.is_written;
            let (_, first) = first_uses.entry(used.name(graph)).or_insert((pass, used));
            first.is_written |= is_written;
        }
    }
    let swaps = swap_notes(
        first_uses
            .iter()
            .map(|(name, (_, used))| (name.as_str(), used.is_written)),
    );
    for (name, (pass, used)) in first_uses {
        let module = &used.interface.module;
        // HLSL's buffers are bare arrays, and their counters bare numbers.
        let (whole, inner) = (
            used.interface.type_of(used.block).0,
            used.interface.inner(used.block),
        );
        let members = match inner {
            TypeInner::Struct { members, .. } => {
                members.iter().map(|it| (it.offset, it.ty)).collect()
            }
            _ => vec![(0, whole)],
        };
        let notes = Vec::from_iter(swaps.get(&name).cloned());
        let buffer = draft.buffers.entry(name).or_default();
        buffer.notes = notes;
        let last = (members.last()).map(|&(offset, ty)| (offset, &module.types[ty].inner));
        buffer.bytes = Some(match last {
            Some((
                offset,
                TypeInner::Array {
                    size: ArraySize::Dynamic,
                    stride,
                    ..
                },
            )) => {
                let head = if offset == 0 {
                    String::new()
                } else {
                    format!("{offset} + ")
                };
                let is_list = !used.is_written && !is_flat(pass) && asks_length(used.interface);
                let (count, evidence) = match is_list {
                    true => (LIST_LENGTH, "a list that each invocation goes through"),
                    false => (elements(pass), "one element an invocation"),
                };
                guessed(format!("{head}{stride} * {count}"), evidence)
            }
            _ => derived(inner.size(module.to_ctx()), "the block's size"),
        });
        let holds_transforms = members
            .iter()
            .all(|member| matrix(module, member.1) == Some((4, 4)));
        if holds_transforms && used.is_read {
            buffer.value = Some(guessed(MILD_MATRICES, "it holds transforms"));
        } else if used.is_read && used.is_written {
            // The oracle seeds by itself only a buffer that no pass writes.
            let evidence = format!(
                "seeded: `{}` reads it before anything is known to write it",
                pass.name
            );
            buffer.range = Some(guessed([0, 8], evidence));
        }
    }
}

/// A source that no pass writes, beside a destination of the same name, is often one half of a ping-pong. Only the host knows for how many turns.
fn swap_notes<'a>(buffers: impl Iterator<Item = (&'a str, bool)>) -> IndexMap<String, String> {
    let (written, given): (Vec<_>, Vec<_>) = buffers.partition(|(_, is_written)| *is_written);
    let rest = |name: &str, side: &[String]| {
        let words = Words::of(name);
        words.has(side).then(|| words.without(side))
    };
    let note = |&(source, _): &(&str, bool)| {
        let own = rest(source, &WORDS.buffer.source)?;
        let (other, _) = (written.iter())
            .find(|(name, _)| rest(name, &WORDS.buffer.destination).as_ref() == Some(&own))?;
        let note = format!(
            "{UNCONFIRMED} the host fills it, and runs the passes once. If it feeds `{other}` back in, wire both to one pair under `swap` in a `[repeat]`."
        );
        Some((source.to_owned(), note))
    };
    given.iter().filter_map(note).collect()
}

fn asks_length(interface: &ShaderAnalysis) -> bool {
    let module = &interface.module;
    let called = module.functions.iter().map(|(_, function)| function);
    let functions = called.chain(module.entry_points.iter().map(|entry| &entry.function));
    let mut expressions = functions.flat_map(|function| function.expressions.iter());
    expressions.any(|(_, expression)| matches!(expression, Expression::ArrayLength(_)))
}

pub fn is_flat(pass: &UpstreamPass) -> bool {
    let size = pass.shader.interface.reflection.workgroup_size;
    matches!(size, Some([_, 1, _])) && pass.writes.is_empty()
}

pub fn elements(pass: &UpstreamPass) -> &'static str {
    if is_flat(pass) {
        FLAT_LENGTH
    } else {
        "render_size.x * render_size.y"
    }
}
