//! Storage buffers.

use indexmap::IndexMap;
use naga::TypeInner;
use shaderport_translate::{Resource, ResourceKind};
use toml_edit::Table;

use super::document::{Annotated, list};
use super::graph::Graph;
use super::shaders::Pass;
use super::vertex;
use crate::import::interface::Interface;

/// Each storage block once, and whether it is written.
pub fn of_pass(pass: &Pass) -> Vec<(&Interface, &Resource, bool)> {
    let mut found = IndexMap::new();
    for shader in [&pass.shader].into_iter().chain(vertex::needed(pass)) {
        for resource in &shader.interface.reflection.resources {
            if let ResourceKind::Buffer {
                storage: true,
                written,
                ..
            } = resource.kind
            {
                found
                    .entry(&resource.glsl_name)
                    .or_insert((&shader.interface, resource, written));
            }
        }
    }
    found.into_values().collect()
}

pub fn write(buffers: &mut Table, graph: &Graph) {
    let mut first_uses = IndexMap::new();
    for pass in graph.order.iter().map(|pass| &graph.passes[*pass]) {
        for (interface, buffer, _) in of_pass(pass) {
            first_uses
                .entry(&buffer.glsl_name)
                .or_insert((pass, interface, buffer));
        }
    }
    for (name, (pass, interface, buffer)) in first_uses {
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
                    size: naga::ArraySize::Dynamic,
                    stride,
                    ..
                },
            )) => {
                let head = if offset == 0 {
                    String::new()
                } else {
                    format!("{offset} + ")
                };
                table.guess(
                    "bytes",
                    format!("{head}{stride} * {}", elements(pass)),
                    "one element an invocation",
                );
            }
            _ => table.guess("bytes", i64::from(*span), "the block's size"),
        }
        if interface.flow.buffers_read.contains(buffer.name.as_str()) {
            table.guess(
                "range",
                list([0, 8]),
                &format!(
                    "seeded: `{}` reads it before anything is known to write it",
                    pass.name
                ),
            );
        }
    }
}

pub fn is_flat(pass: &Pass) -> bool {
    pass.shader
        .interface
        .reflection
        .workgroup_size
        .is_some_and(|[_, height, _]| height == 1)
        && pass.writes.is_empty()
}

/// A whole number of workgroups where the pass is one-dimensional, since such kernels often check no bounds.
pub fn elements(pass: &Pass) -> &'static str {
    if is_flat(pass) {
        "3072"
    } else {
        "render_size.x * render_size.y"
    }
}
