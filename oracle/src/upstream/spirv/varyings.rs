//! The inputs and outputs of a stage: their locations, and what lies at each.

use std::collections::HashSet;
use std::ops::Range;

use rspirv::spirv::{Decoration, StorageClass, Word};
use shaderport_manifest::Text;
use shaderport_plan::interface::Varying;

use super::Unit;
use super::editor::{Editor, Type, Variable};
use super::reflect::aliases;

/// No device has more; it keeps a huge array from being walked.
const MAX_LOCATIONS: usize = 128;

/// An input or output variable that is not built in.
struct Declared {
    id: Word,
    /// What the other stage knows it by: a block goes by its own name, not its instance's, and HLSL by the semantic.
    link_name: String,
    /// One for each location, counted from 0.
    parts: Vec<Varying>,
    location: u32,
    /// Whether the location is upstream's own, or the linker's.
    is_placed: bool,
    /// Its members have locations, so it takes none.
    is_placed_by_member: bool,
}

impl Declared {
    fn locations(&self) -> Range<u32> {
        self.location..self.location + self.parts.len() as u32
    }
}

fn flatten(editor: &Editor, ty: Word, name: &str, parts: &mut Vec<Varying>) -> Result<(), String> {
    match (editor.vector(ty), editor.ty(ty)) {
        _ if parts.len() >= MAX_LOCATIONS => {
            return Err(format!(
                "`{name}` exceeds the limit of {MAX_LOCATIONS} locations"
            ));
        }
        (Some((number, components)), _) => {
            parts.push(Varying {
                names: aliases(name),
                location: parts.len() as u32,
                number,
                components: components as usize,
            });
        }
        (_, Type::Matrix(element, length) | Type::Array(element, Some(length))) => {
            for index in 0..length {
                flatten(editor, element, &format!("{name}[{index}]"), parts)?;
            }
        }
        (_, Type::Struct(members)) => {
            for (index, member) in (0..).zip(members) {
                flatten(editor, member, &editor.path(name, ty, index), parts)?;
            }
        }
        _ => {
            return Err(format!(
                "`{name}` is a stage input or output that is not of 32-bit numbers"
            ));
        }
    }
    Ok(())
}

/// In order of location, which for those that glslang numbered is the order of declaration.
fn declared(unit: &Unit, class: StorageClass) -> Result<Vec<Declared>, String> {
    let editor = &unit.editor;
    let mut all = Vec::new();
    let variables = editor.variables().into_iter();
    for variable @ Variable { id, ty, .. } in variables.filter(|it| it.class == class) {
        let of_member = editor.number((ty, 0), Decoration::Location);
        let Some(location) = of_member.or(editor.number(id, Decoration::Location)) else {
            continue;
        };
        if editor.number(id, Decoration::Index) == Some(1) {
            return Err("the oracle has no dual-source blending".into());
        }
        let mut parts = Vec::new();
        flatten(editor, ty, editor.name(id), &mut parts)?;
        let name = editor.declared_name(variable);
        all.push(Declared {
            is_placed: of_member.is_some() || unit.has_location(name),
            is_placed_by_member: of_member.is_some(),
            id,
            // OpenGL 2 hands `gl_FrontColor` on as `gl_Color`.
            link_name: (editor.semantic(id).unwrap_or(name)).replace("gl_Front", "gl_"),
            parts,
            location,
        });
    }
    all.sort_by_key(|found| found.location);
    Ok(all)
}

/// Gives each that has no location the first that is free.
fn place_rest(all: &mut [Declared]) {
    for at in 0..all.len() {
        if !all[at].is_placed {
            all[at].location = 0;
            while let Some(end) = all.iter().find_map(|other| {
                let (theirs, ours) = (other.locations(), all[at].locations());
                (other.is_placed && theirs.start < ours.end && ours.start < theirs.end)
                    .then_some(theirs.end)
            }) {
                all[at].location = end;
            }
            all[at].is_placed = true;
        }
    }
}

/// Writes the locations into the module, and lists what lies at those that the shader uses.
fn settle(editor: &mut Editor, all: Vec<Declared>) -> Vec<Varying> {
    let used: HashSet<Word> = editor.used();
    for found in all.iter().filter(|found| !found.is_placed_by_member) {
        editor.decorate(found.id, Decoration::Location, Some(found.location));
    }
    let parts = all
        .into_iter()
        .filter(|found| used.contains(&found.id))
        .flat_map(|found| {
            let parts = found.parts.into_iter();
            parts.map(move |part| Varying {
                location: found.location + part.location,
                ..part
            })
        });
    parts.collect()
}

/// Locates the inputs or the outputs that no other stage shares.
pub(crate) fn locate(unit: &mut Unit, class: StorageClass) -> Result<Vec<Varying>, String> {
    let mut all = declared(unit, class)?;
    place_rest(&mut all);
    Ok(settle(&mut unit.editor, all))
}

/// Puts first among the names of each of `varyings` the one of `keys` that upstream declares with its semantic, or that spells that.
pub(crate) fn name_by_semantic<'a>(
    unit: &Unit,
    (class, varyings): (StorageClass, &mut [Varying]),
    keys: impl Iterator<Item = &'a Text> + Clone,
) {
    let editor = &unit.editor;
    for Variable { id, .. } in editor
        .variables()
        .into_iter()
        .filter(|it| it.class == class)
    {
        let mut all = varyings.iter_mut();
        if let Some(semantic) = editor.semantic(id)
            && let Some(varying) = all.find(|it| it.names[0] == editor.name(id))
            && !keys.clone().any(|key| **key == varying.names[0])
            && let Some(key) = (keys.clone()).find(|key| unit.shader.has_semantic(key, semantic))
        {
            varying.names.insert(0, key.to_string());
        }
    }
}

/// Pairs a vertex shader's outputs with a fragment shader's inputs: by location where both give
/// one, and else by name.
pub(crate) fn link(vertex: &mut Unit, fragment: &mut Unit) -> Result<(), String> {
    let mut outputs = declared(vertex, StorageClass::Output)?;
    let mut inputs = declared(fragment, StorageClass::Input)?;
    // A compiler of HLSL numbers them in order, and Direct3D links by semantic.
    for (unit, all) in [(&vertex, &mut outputs), (&fragment, &mut inputs)] {
        let is_placed = !unit.editor.is_hlsl || unit.shader.mentions("location");
        all.iter_mut().for_each(|it| it.is_placed &= is_placed);
    }
    for output in outputs.iter_mut().filter(|output| !output.is_placed) {
        if let Some(input) = inputs
            .iter()
            .find(|input| input.is_placed && input.link_name == output.link_name)
        {
            (output.location, output.is_placed) = (input.location, true);
        }
    }
    place_rest(&mut outputs);
    let used = fragment.editor.used();
    for input in inputs.iter_mut().filter(|input| used.contains(&input.id)) {
        let feeds = |output: &&Declared| match input.is_placed {
            true => output.locations().contains(&input.location),
            false => output.link_name == input.link_name,
        };
        let Some(output) = outputs.iter().find(feeds) else {
            return Err(format!(
                "the vertex shader has no output for `{}`",
                input.link_name
            ));
        };
        if !input.is_placed {
            input.location = output.location;
        }
    }
    settle(&mut vertex.editor, outputs);
    settle(&mut fragment.editor, inputs);
    Ok(())
}
