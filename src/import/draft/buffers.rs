//! Storage buffers.

use indexmap::IndexMap;
use naga::{ArraySize, Expression, TypeInner};
use shaderport_translate::{Resource, ResourceKind};
use toml_edit::Table;

use super::document::{Annotated, list};
use super::graph::PassGraph;
use super::shaders::UpstreamPass;
use super::vertex;
use crate::import::interface::{ShaderAnalysis, matrix};

/// Word by word, matrices that differ and are each near the identity.
const MILD_MATRICES: &str = "float(mod(mod(index, 16), 5) == 0) + 0.04 * sin(index * index)";

/// The length of a list that each invocation loops over: long enough to show order, and quick to run.
const LIST_LENGTH: &str = "12";
/// The elements of a one-dimensional pass. It is a multiple of all usual workgroup sizes, since such kernels often check no bounds.
const FLAT_LENGTH: &str = "3072";

/// Each storage block in use once, and whether it is written.
pub fn of_pass(pass: &UpstreamPass) -> Vec<(&ShaderAnalysis, &Resource, bool)> {
    let mut found = IndexMap::new();
    for shader in [&pass.shader].into_iter().chain(vertex::needed(pass)) {
        let interface = &shader.interface;
        for resource in interface.resources() {
            if let ResourceKind::Buffer {
                holds_uniforms: false,
                written,
                ..
            } = resource.kind
            {
                found
                    .entry(&resource.glsl_name)
                    .or_insert((interface, resource, written));
            }
        }
    }
    found.into_values().collect()
}

pub fn write(buffers: &mut Table, graph: &PassGraph) {
    let mut first_uses = IndexMap::new();
    for pass in &graph.passes {
        for (interface, buffer, written) in of_pass(pass) {
            let first = first_uses
                .entry(&buffer.glsl_name)
                .or_insert((pass, interface, buffer, false));
            first.3 |= written;
        }
    }
    for (name, (pass, interface, buffer, is_written)) in first_uses {
        let TypeInner::Struct { members, span } = interface.inner(buffer) else {
            continue;
        };
        let table = buffers.section(name);
        match members
            .last()
            .map(|last| (last.offset, &interface.module.types[last.ty].inner))
        {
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
                let (count, evidence) =
                    match !is_written && !is_flat(pass) && asks_length(interface) {
                        true => (LIST_LENGTH, "a list that each invocation goes through"),
                        false => (elements(pass), "one element an invocation"),
                    };
                table.guess("bytes", format!("{head}{stride} * {count}"), evidence);
            }
            _ => table.guess("bytes", i64::from(*span), "the block's size"),
        }
        let is_read = interface.flow.buffers_read.contains(buffer.name.as_str());
        if members
            .iter()
            .all(|member| matrix(&interface.module, member.ty) == Some((4, 4)))
            && is_read
        {
            table.guess("value", MILD_MATRICES, "it holds transforms");
        } else if is_read && is_written {
            // The oracle seeds by itself only a buffer that no pass writes.
            let evidence = format!(
                "seeded: `{}` reads it before anything is known to write it",
                pass.name
            );
            table.guess("range", list([0, 8]), &evidence);
        }
    }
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
