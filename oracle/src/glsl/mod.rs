//! Upstream's text on its way to a reference: includes pasted in, and dialect edited.

pub(crate) mod lex;
pub(crate) mod paste;
pub(crate) mod shim;

use shaderport_manifest::{Manifest, Pass};

use crate::Glsl;
use crate::error::Stop;
use crate::plan::interface::Stage;
use crate::plan::resources::Resources;
use shim::{Settings, Shader};

/// Which of upstream's loads are clamped to their texture's edge.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Clamping {
    /// Those of textures that say `outside = "clamp"`.
    Declared,
    Everything,
}

/// One pass of upstream, as a reference is asked to compile it.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub manifest: &'a Manifest,
    pub pass: &'a Pass,
    pub glsl: &'a Glsl,
    pub clamping: Clamping,
}

impl Source<'_> {
    pub fn cannot_run(&self, cause: String) -> Stop {
        Stop::Unavailable(format!("pass `{}`: {cause}", self.pass.name))
    }

    /// The pass's shaders after the shim, the vertex shader first.
    pub fn shaders(&self) -> Result<Vec<Shader>, String> {
        let files = [
            (&self.pass.vertex, Stage::Vertex),
            (&self.pass.fragment, Stage::Fragment),
            (&self.pass.compute, Stage::Compute),
        ];
        let files = files
            .into_iter()
            .filter_map(|(file, stage)| Some((file.as_ref()?, stage)));
        files
            .map(|(file, stage)| {
                let text = self.glsl.files.get(file.as_str());
                let text = text.ok_or(format!("`{file}` was not loaded"))?;
                Ok(Shader::new(file, text, stage, &self.settings(stage)))
            })
            .collect()
    }

    fn settings(&self, stage: Stage) -> Settings {
        let Self {
            manifest,
            pass,
            clamping,
            ..
        } = *self;
        let resources = Resources::upstream(manifest);
        let reads = pass
            .read
            .iter()
            .map(|(binding, read)| (binding, &read.resource));
        let writes = pass
            .write
            .iter()
            .map(|(binding, write)| (binding, &write.resource));
        let namesakes = manifest
            .inputs
            .keys()
            .filter(|name| !pass.read.contains_key(*name));
        let bindings = reads
            .chain(writes)
            .chain(namesakes.map(|name| (name, name)));
        let clamped = bindings.filter(|(_, resource)| {
            resources
                .index(resource)
                .is_some_and(|index| resources[index].clamps)
        });
        Settings {
            defines: manifest.defines(pass, stage == Stage::Vertex),
            clamped: (clamping == Clamping::Declared)
                .then(|| clamped.map(|(binding, _)| binding.to_string()).collect()),
            formats: manifest
                .binding_formats(pass)
                .into_iter()
                .map(|(name, format)| (name, format.glsl_name()))
                .collect(),
            overridden: (manifest.format_overrides(pass).into_iter())
                .map(|(name, _)| name)
                .collect(),
        }
    }
}
