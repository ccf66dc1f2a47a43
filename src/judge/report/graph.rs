//! The pass graph as a picture: passes in a row, in the order in which they run, and under them one
//! line for each resource, which a pass taps to read it and feeds to write it.

use serde::Serialize;
use shaderport_manifest::{Manifest, Pass};

const ROW: usize = 26;
const HEADER: usize = 62;
/// Of the picture's monospaced font, rounded up.
const CHARACTER: usize = 8;
const GAP: usize = 24;

#[derive(Serialize)]
pub struct Graph {
    width: usize,
    height: usize,
    /// Where the resources' lines start.
    left: usize,
    passes: Vec<Column>,
    resources: Vec<Row>,
}

#[derive(Serialize)]
struct Column {
    name: String,
    stage: &'static str,
    x: usize,
    width: usize,
    taps: Vec<Tap>,
}

#[derive(Serialize)]
struct Row {
    name: String,
    detail: String,
    is_input: bool,
    y: usize,
}

#[derive(Serialize)]
struct Tap {
    binding: String,
    /// `read`, `history` or `write`.
    kind: &'static str,
    x: usize,
    y: usize,
}

impl Graph {
    /// `declares(pass, name)` tells whether a pass's GLSL has a binding of that name: an input named like one needs no wiring.
    pub fn of(manifest: &Manifest, declares: impl Fn(&Pass, &str) -> bool) -> Self {
        let resources = rows(manifest);
        let label = |row: &Row| row.name.chars().count() + row.detail.chars().count() + 2;
        let left = resources.iter().map(label).max().unwrap_or(0) * CHARACTER + GAP;
        let mut x = left + GAP;
        let mut passes = Vec::new();
        for pass in &manifest.passes {
            let uses = uses(manifest, pass, &declares);
            let width = (pass.name.chars().count().max(8) * CHARACTER).max(uses.len() * 16) + GAP;
            let step = width / (uses.len() + 1);
            let taps = (1..)
                .zip(uses)
                .filter_map(|(index, (binding, resource, kind))| {
                    let row = resources.iter().find(|row| row.name == resource)?;
                    Some(Tap {
                        binding: binding.to_owned(),
                        kind,
                        x: x + index * step,
                        y: row.y,
                    })
                });
            let stage = if pass.compute.is_some() {
                "compute"
            } else {
                "fragment"
            };
            passes.push(Column {
                name: pass.name.to_string(),
                stage,
                x,
                width,
                taps: taps.collect(),
            });
            x += width + GAP;
        }
        Self {
            width: x,
            height: HEADER + resources.len() * ROW,
            left,
            passes,
            resources,
        }
    }
}

fn rows(manifest: &Manifest) -> Vec<Row> {
    let inputs = manifest
        .inputs
        .iter()
        .map(|(name, input)| (name, input.format().name(), true));
    let textures = manifest
        .textures
        .iter()
        .map(|(name, texture)| (name, texture.format().name(), false));
    let buffers = manifest.buffers.keys().map(|name| (name, "buffer", false));
    let all = inputs.chain(textures).chain(buffers).enumerate();
    all.map(|(index, (name, detail, is_input))| Row {
        name: name.to_string(),
        detail: detail.to_owned(),
        is_input,
        y: HEADER + index * ROW + ROW / 2,
    })
    .collect()
}

/// Binding, resource and kind of use.
fn uses<'a>(
    manifest: &'a Manifest,
    pass: &'a Pass,
    declares: impl Fn(&Pass, &str) -> bool,
) -> Vec<(&'a str, &'a str, &'static str)> {
    let unwired = manifest
        .inputs
        .keys()
        .filter(|name| !pass.read.contains_key(*name) && declares(pass, name));
    let unwired = unwired.map(|name| (name.as_str(), name.as_str(), "read"));
    let reads = pass.read.iter().map(|(binding, read)| {
        let kind = if read.age() > 0 { "history" } else { "read" };
        (binding.as_str(), read.resource.as_str(), kind)
    });
    let writes = pass
        .write
        .iter()
        .map(|(binding, write)| (binding.as_str(), write.resource.as_str(), "write"));
    unwired.chain(reads).chain(writes).collect()
}
