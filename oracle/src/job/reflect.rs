//! Finds a pass's entry points in the port's files, and pairs what they ask for with what upstream does.

use std::collections::HashSet;

use naga::ShaderStage;
use shaderport_manifest::{DEPTH_OUTPUT, HandWrittenPass, Manifest, Pass, Sampler, element_of};
use shaderport_plan::interface::{Interface, Number, Slot, Varying};
use shaderport_plan::wgsl::{self, Entry, Options, Reflection};

use crate::error::Stop;
use crate::{Error, Glsl, Wgsl};

/// `manifest` with the plan's defaults. A shader that does not compile is passed over: running it reports that.
pub(crate) fn complete(manifest: &Manifest, glsl: &Glsl, wgsl: &Wgsl) -> Manifest {
    // What a file written by hand leaves unused may be another pass's.
    let read = |pass| read(manifest, pass, wgsl, None, !wgsl.hand_written).ok();
    let reflections: Vec<_> = manifest.passes.iter().map(read).collect();
    let interfaces = reflections.iter().map(|own| Some(&own.as_ref()?.interface));
    shaderport_plan::complete(
        manifest,
        &Vec::from_iter(interfaces),
        &glsl.files,
        &glsl.data,
    )
}

/// `upstream` names the outputs that WGSL leaves nameless, and lends a generated port its layouts.
pub(crate) fn reflect(
    manifest: &Manifest,
    pass: &Pass,
    wgsl: &Wgsl,
    upstream: Option<&Interface>,
) -> Result<Reflection, Stop> {
    let reflection = read(manifest, pass, wgsl, upstream, false)?;
    if let Some(variable) = &reflection.unsupported {
        let cause = format!("{variable} is a kind of resource that the oracle cannot fill");
        return Err(Stop::Unavailable(cause));
    }
    for entry in &reflection.entries {
        for io in [entry.inputs(), entry.outputs()].concat() {
            let lacking = match io.binding {
                naga::Binding::BuiltIn(naga::BuiltIn::ViewIndex) => "multiview",
                naga::Binding::Location { blend_src, .. } if blend_src.is_some() => {
                    "dual-source blending"
                }
                _ => continue,
            };
            let cause = format!("{} uses {lacking}, which the oracle cannot run", entry.file);
            return Err(Stop::Unavailable(cause));
        }
    }
    Ok(reflection)
}

fn read(
    manifest: &Manifest,
    pass: &Pass,
    wgsl: &Wgsl,
    upstream: Option<&Interface>,
    with_unused: bool,
) -> Result<Reflection, Error> {
    let (is_generated, no_table) = (!wgsl.hand_written, HandWrittenPass::default());
    let table = wgsl.table(manifest, pass).unwrap_or(&no_table);
    let options = Options {
        table,
        lowered: (wgsl.lowered.get(pass.name.as_str())).filter(|_| is_generated),
        generated_for: is_generated.then_some((manifest, pass)),
        with_unused,
    };
    let mut reflection = wgsl::reflect(entries(manifest, pass, wgsl, table)?, options);
    if let Some(upstream) = upstream {
        name_block_elements(&mut reflection, table, upstream);
    }
    let interface = &mut reflection.interface;
    // A host sets constants by id, so upstream's name for an id wins.
    for twin in upstream.iter().flat_map(|upstream| &upstream.constants) {
        for slot in interface
            .constants
            .iter_mut()
            .filter(|own| own.key == twin.key)
        {
            slot.names.splice(..0, twin.names.clone());
        }
    }
    mark_separate_samplers(interface, wgsl.hand_written, upstream);
    name_outputs(interface, pass, table, upstream);
    if let Some(upstream) = upstream.filter(|_| is_generated) {
        interface.adopt_layouts(upstream);
    }
    Ok(reflection)
}

/// Names the field `tint` of the port's block `lamps_1` as upstream does, `lamps[1].tint`, where that
/// has an array of blocks. The name seeds the value, which must differ from the other elements'.
fn name_block_elements(port: &mut Reflection, table: &HandWrittenPass, upstream: &Interface) {
    let entries = port.entries.iter();
    for (_, global) in entries.flat_map(|entry| entry.module.global_variables.iter()) {
        let place = global.binding.map(|at| (at.group, at.binding));
        let mut bindings = port.bindings.iter();
        let binding = bindings.find(|own| Some((own.group, own.binding)) == place);
        let Some(&Slot::Block { index, .. }) = binding.map(|binding| &binding.slot) else {
            continue;
        };
        let variable = wgsl::aliases(table, global.name.as_deref().unwrap_or_default());
        for theirs in upstream.blocks.iter().flat_map(|block| &block.fields) {
            if let [whole, member] = &theirs.names[..]
                && let Some((element, _)) = whole.split_once('.')
                && variable.contains(&element.replace('[', "_").replace(']', ""))
            {
                let ours = port.interface.blocks[index].fields.iter_mut();
                for field in ours.filter(|field| field.names.contains(member)) {
                    field.names.insert(0, whole.clone());
                }
            }
        }
    }
}

fn entry(wgsl: &Wgsl, file: &str, stage: ShaderStage, name: Option<&str>) -> Result<Entry, Error> {
    Entry::new(file, wgsl.parsed(file)?, stage, name).map_err(|cause| Error::in_file(file, cause))
}

/// The fragment or compute shader, then the vertex shader if it draws.
fn entries(
    manifest: &Manifest,
    pass: &Pass,
    wgsl: &Wgsl,
    table: &HandWrittenPass,
) -> Result<Vec<Entry>, Error> {
    let (file, vertex_file) = wgsl.file_names(manifest, pass);
    let stage = match pass.compute {
        Some(_) => ShaderStage::Compute,
        None => ShaderStage::Fragment,
    };
    let main = entry(wgsl, &file, stage, table.entry.as_deref())?;
    let Some(own) = vertex_file else {
        return Ok(vec![main]);
    };
    let (stage, name) = (ShaderStage::Vertex, table.vertex_entry.as_deref());
    let is_in_main = main
        .module
        .entry_points
        .iter()
        .any(|own| own.stage == stage);
    // A compute shader in place of a fragment shader covers every pixel, whatever else its file has.
    let vertex = if main.name == super::reshape::ENTRY {
        fullscreen_vertex(&[])?
    } else if table.vertex_file.is_some() || wgsl.files.contains_key(&own) {
        entry(wgsl, &own, stage, name)?
    } else if is_in_main || name.is_some() || pass.vertex.is_some() {
        entry(wgsl, &file, stage, name)?
    } else {
        fullscreen_vertex(&main.varyings(&main.inputs(), table))?
    };
    Ok(vec![main, vertex])
}

/// For a port written by hand that leaves the triangle to its engine. Each input gets what
/// upstream's does: as much of `(u, v, 0, 1)` as it takes.
fn fullscreen_vertex(inputs: &[Varying]) -> Result<Entry, Error> {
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
    entry(&wgsl, file, ShaderStage::Vertex, None)
}

/// WGSL has only separate samplers. Those that stand for upstream's own take their state from its name.
fn mark_separate_samplers(
    interface: &mut Interface,
    hand_written: bool,
    upstream: Option<&Interface>,
) {
    let spelled = |name: &String| {
        element_of(name).map_or(name.clone(), |(array, index)| format!("{array}[{index}]"))
    };
    let theirs = upstream.iter().flat_map(|upstream| &upstream.samplers);
    let theirs: Vec<_> = theirs
        .filter(|slot| slot.is_separate)
        .flat_map(|slot| &slot.names)
        .collect();
    for slot in &mut interface.samplers {
        let is_ours = |name: &&String| slot.names.iter().any(|ours| spelled(ours) == spelled(name));
        let twin = theirs.iter().copied().find(is_ours).cloned();
        slot.is_separate = match upstream {
            Some(_) => {
                twin.is_some()
                    || (!theirs.is_empty()
                        && slot.is_separate
                        && Sampler::guess(&slot.names[0]).filter.is_some())
            }
            None => !hand_written && slot.is_separate,
        };
        slot.names.splice(..0, twin);
    }
}

/// A host wires outputs and vertex inputs by location, so upstream's name for a location wins.
fn name_outputs(
    interface: &mut Interface,
    pass: &Pass,
    table: &HandWrittenPass,
    upstream: Option<&Interface>,
) {
    let textures = interface.textures.iter().flat_map(|slot| &slot.names);
    let buffers = interface.buffers.iter().flat_map(|slot| &slot.names);
    let bound: HashSet<_> = textures.chain(buffers).map(String::as_str).collect();
    let mut unbound: Vec<_> = pass.write.keys().map(ToString::to_string).collect();
    unbound.retain(|name| !bound.contains(name.as_str()) && name != DEPTH_OUTPUT);
    let twin = |theirs: &[Varying], ours: &Varying| {
        let twin = theirs.iter().find(|own| own.location == ours.location);
        twin.map(|twin| twin.names[0].clone())
    };
    let is_alone = interface.outputs.len() == 1 && unbound.len() == 1;
    for output in &mut interface.outputs {
        let declared = table.locations.iter().find(|own| *own.1 == output.location);
        let twin = upstream.and_then(|upstream| twin(&upstream.outputs, output));
        let twin = twin.filter(|name| !table.locations.contains_key(name.as_str()));
        let first = declared.map(|(name, _)| name.to_string()).or(twin);
        output.names.splice(..0, first);
        if is_alone && upstream.is_none() {
            output.names.append(&mut unbound);
        }
        output.names.push(format!("@location({})", output.location));
    }
    for input in &mut interface.attributes {
        let twin = upstream.and_then(|upstream| twin(&upstream.attributes, input));
        input.names.extend(twin);
    }
}
