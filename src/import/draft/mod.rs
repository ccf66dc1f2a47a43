//! Drafts a `port.toml` from an upstream's reflection, data flow and names.
//!
//! Every guess is written with its evidence. What cannot be known is written as a question, which
//! stops `verify` and not `regen`.

mod buffers;
mod dispatch;
mod document;
mod ends;
mod entries;
mod exposure;
mod graph;
pub mod hand;
mod host;
mod inputs;
mod library;
mod links;
mod matrices;
mod mesh;
mod motion;
mod order;
mod passes;
mod rewrites;
mod role;
mod roles;
mod samplers;
mod shaders;
mod shadertoy;
mod sizes;
mod textures;
mod uniforms;
mod vertex;
mod wiring;
mod words;

use std::collections::BTreeSet;
use std::path::Path;

use shaderport_manifest::Manifest;
use toml_edit::{DocumentMut, InlineTable, Item, Table, Value};

pub use document::{Annotated, UNCONFIRMED};
pub use host::Host;
pub use words::plain_name;

use crate::error::{Result, Warning};
use crate::import::shadertoy::{Effect, is_export};
use crate::import::upstream::{Snapshot, licence};
use crate::project::port::Port;
use crate::project::{MANIFEST, PORTS};
use document::list;
use graph::Graph;
use rewrites::Drafted;
use role::Role;
use sizes::Sizes;
use wiring::Wiring;

const HEADING: &str = "\
# Drafted by `shaderport add`. Each guess has its evidence in a comment: read them through.
# What the shaders do not tell is a question, which stops `verify` until a value replaces it.
# An input with no role gets a seeded pattern.
";

pub struct Request<'a> {
    pub port: &'a str,
    /// The upstream folder, as the manifest is to name it.
    pub folder: &'a str,
    pub snapshot: &'a Snapshot,
    /// Where the snapshot's files are for now.
    pub staged: &'a Path,
    pub defines: &'a [(String, String)],
    /// The shaders to make passes of; with none, all.
    pub passes: &'a [String],
    pub host: &'a Host,
    /// The losses that the user accepts.
    pub allow: &'a [shaderport_translate::Loss],
    /// The source is a file of functions.
    pub is_library: bool,
}

/// The text of the manifest.
pub fn manifest(request: &Request, warnings: &mut Vec<Warning>) -> Result<String> {
    let mut draft = DocumentMut::new();
    draft.set("format", 1);
    write_upstream(draft.section("upstream"), request);
    if !request.allow.is_empty() {
        let names = request.allow.iter().map(|loss| loss.name());
        draft.section("target").set("allow", list(names));
    }
    match request
        .snapshot
        .named
        .as_ref()
        .filter(|file| is_export(file))
    {
        Some(file) => shadertoy::write(
            &mut draft,
            &Effect::parse(file, &request.snapshot.files[file])?,
            warnings,
        ),
        None if request.is_library => library::write(&mut draft, request)?,
        None => write_passes(&mut draft, request, warnings)?,
    }
    Ok(format!("{HEADING}{draft}"))
}

fn write_passes(
    draft: &mut DocumentMut,
    request: &Request,
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    let passes = shaders::find_passes(
        request.snapshot,
        request.staged,
        request.defines,
        request.passes,
        warnings,
    )?;
    let graph = order::graph(passes, !request.passes.is_empty());
    let sizes = Sizes::of(&graph);
    let wiring = Wiring::of(&graph, &sizes, request.host);

    write_target(draft.section("target"), &graph);
    let mut rewrites = wiring.write_inputs(draft.section("input"));
    rewrites.extend(wiring.clamped_loads());
    rewrites.extend(wiring.exposure_rewrite());
    rewrites.extend(vertex::clip_rewrites(&graph.passes, |pass| {
        wiring.draw(pass)
    }));
    samplers::write(draft.section("sampler"), &graph);
    draft.insert("rewrite", toml_edit::array());
    wiring.write_textures(draft.section("texture"));
    buffers::write(draft.section("buffer"), &graph);
    draft.insert("pass", Item::ArrayOfTables(wiring.passes()));
    for (name, guess) in uniforms::guess(&wiring) {
        (draft.section("uniforms")).guess(&name, guess.value, &guess.evidence);
    }
    wiring.write_exposure(draft);
    if sizes.resamples {
        draft.section("verify").guess(
            "ratios",
            list([1.5, 2.0]),
            "at 1:1 every pixel lands on a tie between two texels, which drivers round either way",
        );
    }
    write_rewrites(draft, request, &wiring, rewrites)?;
    warnings.extend(unused_conventions(&wiring));
    Ok(())
}

fn write_upstream(table: &mut Table, request: &Request) {
    table.set("dir", request.folder);
    licence::spdx(&request.snapshot.files).inspect(|spdx| table.set("license", spdx));
    if !request.snapshot.include_dirs.is_empty() {
        table.set("include-dirs", list(&request.snapshot.include_dirs));
    }
    for (name, value) in request.defines {
        table.section("defines").set(name, value);
    }
}

fn write_target(table: &mut Table, graph: &Graph) {
    let shaders = graph.passes.iter().flat_map(|pass| pass.shaders());
    let features: BTreeSet<String> = shaders
        .flat_map(|shader| shader.interface.reflection.features.iter().copied())
        .chain(samplers::features(graph))
        .map(|feature| feature.to_string())
        .collect();
    if !features.is_empty() {
        table.guess(
            "features",
            list(features),
            "the shaders do not fit core WebGPU",
        );
    }
}

/// Translates the draft with `rewrites`, to learn their site counts.
fn write_rewrites(
    draft: &mut DocumentMut,
    request: &Request,
    wiring: &Wiring,
    mut rewrites: Vec<Drafted>,
) -> Result<()> {
    let motion = (rewrites.iter_mut()).find(|rewrite| rewrite.name.ends_with("-motion"));
    if let Some((rewrite, (channel, tests))) = motion.zip(wiring.motion_fallback())
        && let Some(condition) =
            rewrites::fallback_condition(&port_of(draft, request)?, channel, tests)
    {
        let step = [("assume", Value::from(condition)), ("is", true.into())];
        rewrite.steps.insert(0, InlineTable::from_iter(step));
    }
    if !rewrites.is_empty() {
        draft["rewrite"] = Item::ArrayOfTables(rewrites::tables(&rewrites, &[]));
        let counts = rewrites::count_sites(&port_of(draft, request)?)?;
        draft["rewrite"] = Item::ArrayOfTables(rewrites::tables(&rewrites, &counts));
    }
    Ok(())
}

fn port_of(draft: &DocumentMut, request: &Request) -> Result<Port> {
    let path = format!("{PORTS}/{}/{MANIFEST}", request.port);
    Ok(Port {
        pinned: None,
        name: request.port.to_owned(),
        dir: request.staged.to_owned(),
        upstream_dir: request.staged.to_owned(),
        manifest: Manifest::parse(&path, draft.to_string())?,
    })
}

fn unused_conventions(wiring: &Wiring) -> Vec<Warning> {
    let is_found = |role: &Role| wiring.roles.values().any(|(found, _)| found == role);
    ([Role::Depth, Role::Motion, Role::Color].into_iter())
        .filter(|role| wiring.host.names(*role) && !is_found(role))
        .map(|role| {
            let role = role.word();
            Warning::new(format_args!(
                "--host names a {role} convention, but no input was recognised as {role}, so no rewrite was drafted for it"
            ))
        })
        .collect()
}
