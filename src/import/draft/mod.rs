//! Drafts a `port.toml`. Each importer fills in one [`Draft`]: from the graph that upstream states, or else from its
//! shaders' reflection, data flow and names.
//!
//! Each value has its evidence, and one that is a guess is marked. What cannot be known is written as a question, which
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
mod model;
mod motion;
mod mpv;
mod order;
mod passes;
mod rewrites;
mod roles;
mod samplers;
mod scales;
mod shaders;
mod shadertoy;
mod sizes;
mod subgroups;
mod target;
mod textures;
mod uniforms;
mod vertex;
mod vocabulary;
mod wiring;
mod words;

use shaderport_manifest::{Manifest, Role};
use shaderport_translate::{Options, Source, Stage};

pub use document::Annotated;
pub use host::Host;
pub use words::plain_name;

use crate::error::{Result, Warning};
use crate::import::add::AddRequest;
use crate::import::shadertoy::{ShadertoyEffect, is_export};
use crate::import::upstream::{Snapshot, Staged, licence};
use crate::project::port::Port;
use crate::project::{MANIFEST, PORTS};
use model::{Draft, derived, stated};
use rewrites::Drafted;
use scales::Scales;
use sizes::Sizes;
use wiring::FrameDraft;

const HEADING: &str = "\
# Drafted by `shaderport add`. Each value has its evidence in a comment, and each guess is marked.
# A verdict lists a guess until you compare it with upstream's host and delete the mark.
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
        options.features = self.asked.features.to_vec();
        options
    }

    /// One of the staged files.
    fn source(&self, file: &str, stage: Stage) -> Source {
        let bytes = self.snapshot.files[file].clone();
        let mut source = Source::new(self.staged.path().join(file), bytes, stage);
        source.language = self.asked.language;
        source
    }

    /// The port that `draft` is so far, on the staged files.
    fn port(&self, draft: &Draft) -> Result<Port> {
        let path = format!("{PORTS}/{}/{MANIFEST}", self.port);
        let manifest = Manifest::parse(&path, draft.to_toml())?;
        Ok(self.staged.port(self.port, self.staged.path(), manifest))
    }

    /// What the user and the licence give.
    fn start(&self) -> Draft {
        let mut draft = Draft::default();
        draft.upstream.dir = self.folder.to_owned();
        draft.upstream.language = self.asked.language.map(|language| language.name());
        draft.upstream.license = licence::spdx(&self.snapshot.files);
        draft.upstream.include_dirs = self.snapshot.include_dirs.clone();
        for (name, value) in self.asked.defines {
            draft
                .upstream
                .defines
                .insert(name.clone(), stated(value.as_str()));
        }
        draft.target.allow = self.asked.allow.iter().map(|loss| loss.name()).collect();
        draft.target.require(self.asked.features.iter().copied());
        draft
    }
}

/// The text of the manifest.
pub fn manifest(request: &DraftRequest, warnings: &mut Vec<Warning>) -> Result<String> {
    let mut draft = request.start();
    let (snapshot, user_shaders) = (request.snapshot, mpv::picked(request)?);
    if let Some(file) = snapshot.named.as_ref().filter(|file| is_export(file)) {
        let effect = ShadertoyEffect::parse(file, &snapshot.files[file])?;
        shadertoy::fill(&mut draft, &effect, warnings);
    } else if !user_shaders.is_empty() {
        mpv::fill(&mut draft, &user_shaders, request, warnings)?;
    } else if request.asked.is_library {
        library::fill(&mut draft, request)?;
    } else {
        fill_from_shaders(&mut draft, request, warnings)?;
    }
    draft.export_unread();
    target::fit(&mut draft, request)?;
    Ok(format!("{HEADING}{}", draft.to_toml()))
}

fn fill_from_shaders(
    draft: &mut Draft,
    request: &DraftRequest,
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    let passes = shaders::find_passes(request, &mut draft.upstream.notes, warnings)?;
    let graph = order::graph(passes, !request.asked.passes.is_empty());
    let sizes = Sizes::of(&graph);
    let scales = Scales::of(&graph, &sizes);
    let frame = FrameDraft::of(&graph, &sizes, &scales, request.asked.host);

    for shader in graph.passes.iter().flat_map(|pass| pass.shaders()) {
        draft
            .target
            .require(shader.interface.reflection.features.iter().copied());
    }
    draft.target.min_subgroup_size = subgroups::min_size(&graph);
    let mut rewrites = frame.fill_inputs(draft);
    rewrites.extend(frame.clamped_loads());
    rewrites.extend(frame.exposure_rewrite());
    rewrites.extend(vertex::clip_rewrites(&graph.passes, |pass| {
        frame.draw(pass)
    }));
    samplers::fill(draft, &graph);
    frame.fill_textures(draft);
    buffers::fill(draft, &graph);
    draft.passes = frame.passes();
    uniforms::fill(draft, &frame);
    frame.fill_exposure(draft);
    if sizes.resamples {
        let evidence =
            "at 1:1 every pixel lands on a tie between two texels, which drivers round either way";
        draft.verify.ratios = Some(derived([1.5, 2.0], evidence));
    }
    fill_rewrites(draft, request, &frame, rewrites)?;
    warnings.extend(unused_conventions(&frame));
    Ok(())
}

/// Translates the draft with `rewrites`, to learn their site counts.
fn fill_rewrites(
    draft: &mut Draft,
    request: &DraftRequest,
    frame: &FrameDraft,
    mut rewrites: Vec<Drafted>,
) -> Result<()> {
    let motion = rewrites.iter_mut().find(|rewrite| rewrite.converts_motion);
    if let Some((rewrite, (channel, tests))) = motion.zip(frame.motion_fallback())
        && let Some(condition) = rewrites::fallback_condition(&request.port(draft)?, channel, tests)
    {
        let step = vec![("assume", condition.into()), ("is", true.into())];
        rewrite.steps.insert(0, step);
    }
    if !rewrites.is_empty() {
        draft.rewrites = rewrites::tables(&rewrites, &[]);
        let counts = rewrites::count_sites(&request.port(draft)?)?;
        draft.rewrites = rewrites::tables(&rewrites, &counts);
    }
    Ok(())
}

fn unused_conventions(frame: &FrameDraft) -> Vec<Warning> {
    let is_found = |role: &Role| frame.roles.values().any(|found| found.value == *role);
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
