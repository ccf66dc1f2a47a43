//! What the port's stages take and give, and a vertex shader for a pass that has none.

use super::entry::{Entry, number};
use super::reflect::aliases;
use crate::plan::interface::{Interface, Number, Varying};
use crate::{Error, Wgsl};
use naga::{Handle, ShaderStage, TypeInner};
use shaderport_manifest::{DEPTH_OUTPUT, HandWrittenPass, Pass};
use std::collections::HashSet;

pub(super) fn inputs(table: &HandWrittenPass, entry: &Entry) -> Vec<Varying> {
    let arguments = entry.point().function.arguments.iter();
    arguments
        .flat_map(|input| {
            varyings(
                table,
                entry,
                input.name.as_deref(),
                input.ty,
                &input.binding,
            )
        })
        .collect()
}

/// For a port written by hand that leaves the triangle to its engine. Each input gets what
/// upstream's does: as much of `(u, v, 0, 1)` as it takes.
pub(super) fn fullscreen_vertex(inputs: &[Varying]) -> Result<Entry, Error> {
    let (mut fields, mut values) = (String::new(), String::new());
    for Varying {
        location,
        number,
        components,
        ..
    } in inputs
    {
        let (scalar, flat) = match number {
            Number::Float => ("f32", ""),
            Number::Sint => ("i32", "@interpolate(flat)"),
            Number::Uint => ("u32", "@interpolate(flat)"),
        };
        let ty = match components {
            1 => scalar.to_owned(),
            _ => format!("vec{components}<{scalar}>"),
        };
        fields += &format!("@location({location}) {flat} at{location}: {ty},");
        values += &format!("{ty}(uv.{}),", &"xyzw"[..*components]);
    }
    let text = format!(
        "struct Out {{ @builtin(position) position: vec4f, {fields} }}
        @vertex fn main(@builtin(vertex_index) index: u32) -> Out {{
            let uv = vec4f(f32(index & 1u) * 2.0, f32(index & 2u), 0.0, 1.0);
            return Out(vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), {values});
        }}"
    );
    let file = "the full-screen triangle";
    let wgsl = Wgsl {
        files: [(file.to_owned(), text)].into(),
        ..Wgsl::default()
    };
    Entry::new(&wgsl, file, ShaderStage::Vertex, None)
}

pub(super) fn varyings(
    table: &HandWrittenPass,
    entry: &Entry,
    name: Option<&str>,
    ty: Handle<naga::Type>,
    binding: &Option<naga::Binding>,
) -> Vec<Varying> {
    let (scalar, components) = match *entry.inner(ty) {
        TypeInner::Scalar(scalar) => (scalar, 1),
        TypeInner::Vector { size, scalar } => (scalar, size as usize),
        TypeInner::Struct { ref members, .. } => {
            return members
                .iter()
                .flat_map(|member| {
                    varyings(
                        table,
                        entry,
                        member.name.as_deref(),
                        member.ty,
                        &member.binding,
                    )
                })
                .collect();
        }
        _ => return Vec::new(),
    };
    let Some(naga::Binding::Location { location, .. }) = *binding else {
        return Vec::new();
    };
    let names = name.map_or(Vec::new(), |name| aliases(table, name));
    vec![Varying {
        names,
        location,
        number: number(scalar.kind),
        components,
    }]
}

/// A host wires outputs and vertex inputs by location, so upstream's name for a location wins.
pub(super) fn name_outputs(
    interface: &mut Interface,
    pass: &Pass,
    table: &HandWrittenPass,
    upstream: Option<&Interface>,
) {
    let bound = interface
        .textures
        .iter()
        .map(|slot| &slot.names)
        .chain(interface.buffers.iter().map(|slot| &slot.names));
    let bound: HashSet<&str> = bound.flatten().map(String::as_str).collect();
    let unbound: Vec<String> = pass
        .write
        .keys()
        .filter(|name| !bound.contains(name.as_str()) && name.as_str() != DEPTH_OUTPUT)
        .map(ToString::to_string)
        .collect();
    let alone = interface.outputs.len() == 1;
    for output in &mut interface.outputs {
        let declared = table
            .locations
            .iter()
            .find(|(_, location)| **location == output.location);
        let twin = upstream.and_then(|upstream| {
            upstream
                .outputs
                .iter()
                .find(|theirs| theirs.location == output.location)
        });
        let twin = twin
            .map(|twin| twin.names[0].clone())
            .filter(|name| !table.locations.contains_key(name.as_str()));
        output
            .names
            .splice(..0, declared.map(|(name, _)| name.to_string()).or(twin));
        if let ([only], true, None) = (&unbound[..], alone, upstream) {
            output.names.push(only.clone());
        }
        output.names.push(format!("@location({})", output.location));
    }
    for input in &mut interface.attributes {
        let twin = upstream.and_then(|upstream| {
            upstream
                .attributes
                .iter()
                .find(|theirs| theirs.location == input.location)
        });
        input.names.extend(twin.map(|twin| twin.names[0].clone()));
    }
}
