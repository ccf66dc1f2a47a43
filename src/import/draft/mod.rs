//! Drafts a `port.toml` from an upstream's reflection, data flow and names.
//!
//! Every guess is written with its evidence. What cannot be known is written as a question, which
//! stops `verify` and not `regen`.

mod bindings;
mod buffers;
mod dispatch;
mod document;
mod exposure;
mod graph;
pub mod hand;
mod host;
mod inputs;
mod library;
mod links;
mod main_files;
mod matrices;
mod mesh;
mod motion;
mod order;
mod passes;
mod rewrites;

mod roles;
mod samplers;
mod shaders;
mod shadertoy;
mod sizes;
mod textures;
mod uniforms;
mod vertex;
mod vocabulary;
mod wiring;
mod words;

use std::collections::BTreeSet;

use shaderport_manifest::{Manifest, Role};
use shaderport_translate::Options;
use toml_edit::{DocumentMut, InlineTable, Item, Table, Value};

pub use document::{Annotated, UNCONFIRMED};
pub use host::Host;
pub use words::plain_name;

use crate::error::{Result, Warning};
use crate::import::add::AddRequest;
use crate::import::shadertoy::{ShadertoyEffect, is_export};
use crate::import::upstream::{Snapshot, Staged, licence};
use crate::project::port::Port;
use crate::project::{MANIFEST, PORTS};
use document::list;
use graph::PassGraph;
use rewrites::Drafted;
use sizes::Sizes;
use wiring::FrameDraft;

const HEADING: &str = "\
# Drafted by `shaderport add`. Each guess has its evidence in a comment: read them through.
# What the shaders do not tell is a question, which stops `verify` until a value replaces it.
# An input with no role gets a seeded pattern.
";

pub struct DraftRequest<'a> {
    pub port: &'a str,
    /// The upstream folder, as the manifest is to name it.
    pub folder: &'a str,
    pub snapshot: &'a Snapshot,
    /// Where the snapshot's files are for now.
    pub staged: &'a Staged,
    pub asked: &'a AddRequest<'a>,
}

impl DraftRequest<'_> {
    /// How to translate the staged files.
    fn options(&self) -> Options {
        let mut options = Options::default();
        options.defines = self.asked.defines.to_vec();
        let include_dirs = self.snapshot.include_dirs.iter();
        options.include_dirs = include_dirs
            .map(|dir| self.staged.path().join(dir))
            .collect();
        options.include_root = Some(self.staged.path().to_owned());
        options
    }
}

/// The text of the manifest.
pub fn manifest(request: &DraftRequest, warnings: &mut Vec<Warning>) -> Result<String> {
    let mut draft = DocumentMut::new();
    draft.set("format", 1);
    write_upstream(draft.section("upstream"), request);
    if !request.asked.allow.is_empty() {
        let names = request.asked.allow.iter().map(|loss| loss.name());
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
            &ShadertoyEffect::parse(file, &request.snapshot.files[file])?,
            warnings,
        ),
        None if request.asked.is_library => library::write(&mut draft, request)?,
        None => write_passes(&mut draft, request, warnings)?,
    }
    Ok(format!("{HEADING}{draft}"))
}

fn write_passes(
    draft: &mut DocumentMut,
    request: &DraftRequest,
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    let passes = shaders::find_passes(request, warnings)?;
    let graph = order::graph(passes, !request.asked.passes.is_empty());
    let sizes = Sizes::of(&graph);
    let frame = FrameDraft::of(&graph, &sizes, request.asked.host);

    write_target(draft.section("target"), &graph);
    let mut rewrites = frame.write_inputs(draft.section("input"));
    rewrites.extend(frame.clamped_loads());
    rewrites.extend(frame.exposure_rewrite());
    rewrites.extend(vertex::clip_rewrites(&graph.passes, |pass| {
        frame.draw(pass)
    }));
    samplers::write(draft.section("sampler"), &graph);
    draft.insert("rewrite", toml_edit::array());
    frame.write_textures(draft.section("texture"));
    buffers::write(draft.section("buffer"), &graph);
    draft.insert("pass", Item::ArrayOfTables(frame.passes()));
    for (name, guess) in uniforms::guess(&frame) {
        (draft.section("uniforms")).guess(&name, guess.value, &guess.evidence);
    }
    frame.write_exposure(draft);
    if sizes.resamples {
        draft.section("verify").guess(
            "ratios",
            list([1.5, 2.0]),
            "at 1:1 every pixel lands on a tie between two texels, which drivers round either way",
        );
    }
    write_rewrites(draft, request, &frame, rewrites)?;
    warnings.extend(unused_conventions(&frame));
    Ok(())
}

fn write_upstream(table: &mut Table, request: &DraftRequest) {
    table.set("dir", request.folder);
    licence::spdx(&request.snapshot.files).inspect(|spdx| table.set("license", spdx));
    if !request.snapshot.include_dirs.is_empty() {
        table.set("include-dirs", list(&request.snapshot.include_dirs));
    }
    for (name, value) in request.asked.defines {
        table.section("defines").set(name, value);
    }
}

fn write_target(table: &mut Table, graph: &PassGraph) {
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
    request: &DraftRequest,
    frame: &FrameDraft,
    mut rewrites: Vec<Drafted>,
) -> Result<()> {
    let motion = rewrites.iter_mut().find(|rewrite| rewrite.converts_motion);
    if let Some((rewrite, (channel, tests))) = motion.zip(frame.motion_fallback())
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

fn port_of(draft: &DocumentMut, request: &DraftRequest) -> Result<Port> {
    let path = format!("{PORTS}/{}/{MANIFEST}", request.port);
    let manifest = Manifest::parse(&path, draft.to_string())?;
    Ok(request
        .staged
        .port(request.port, request.staged.path(), manifest))
}

fn unused_conventions(frame: &FrameDraft) -> Vec<Warning> {
    let is_found = |role: &Role| frame.roles.values().any(|(found, _)| found == role);
    ([Role::Depth, Role::Motion, Role::Color].into_iter())
        .filter(|role| frame.host.names(*role) && !is_found(role))
        .map(|role| {
            let role = crate::text::word(role);
            Warning::new(format_args!(
                "--host names a {role} convention, but no input was recognised as {role}, so no rewrite was drafted for it"
            ))
        })
        .collect()
}
