//! A port's manifest, and the translation of its passes.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use shaderport_manifest::lock::{Lock, plain_text};
use shaderport_manifest::{Manifest, Pass, Text};
use shaderport_plan::paste;
use shaderport_translate::{
    Language, Limit, Loss, Matches, Options, Rewrite, Source, Stage, Translation,
};

use crate::error::{Error, Result};
use crate::project::variants::PinnedBindings;
use crate::project::{LOCK, MANIFEST, Project};
use crate::project::{files, images};

/// Generated text by file name.
pub type Texts = IndexMap<String, String>;

/// A port: its manifest, and where its upstream and its generated files are.
#[derive(Clone, Debug)]
pub struct Port {
    pub(crate) name: String,
    /// `shaders/<name>`.
    pub(crate) dir: PathBuf,
    /// Where its GLSL is read from.
    pub(crate) upstream_dir: PathBuf,
    pub(crate) manifest: Manifest,
    /// For a variant, the bindings that it takes over.
    pub(crate) pinned: Option<PinnedBindings>,
}

/// One pass, translated.
pub struct Translated {
    pub name: String,
    pub stage: Stage,
    /// The fragment or compute shader.
    pub shader: Translation,
    /// Upstream's own vertex shader.
    pub vertex: Option<Translation>,
}

impl Port {
    /// Reads `shaders/<name>/port.toml`. `<name>/<variant>` gives one of [`Port::variants`].
    ///
    /// # Errors
    /// There is no such port, its manifest is invalid, or its upstream folder is missing.
    pub fn load(project: &Project, name: &str) -> Result<Self> {
        let name = &project.port_or_variant(name)?;
        if let Some((port, variant)) = name.split_once('/') {
            return Self::load(project, port)?.variant(variant);
        }
        let dir = project.port_dir(name);
        let path = dir.join(MANIFEST);
        let bytes = files::read_if_present(&path)?.ok_or_else(|| {
            Error::input(format_args!(
                "{} is missing, so the files beside it are orphaned",
                path.display()
            ))
            .help("restore the manifest, or delete the folder")
        })?;
        let manifest = Manifest::parse(&path.to_string_lossy(), bytes)?;
        let upstream_dir = project.path(manifest.upstream.dir.as_str());
        project.contain(&upstream_dir)?;
        if !upstream_dir.is_dir() {
            let message = format!("there is no folder {}", upstream_dir.display());
            let error = manifest.error(manifest.upstream.dir.span(), message);
            return Err(error
                .help("`dir` is relative to the project root, which holds `shaders/`")
                .into());
        }
        Ok(Self {
            name: name.to_owned(),
            dir,
            upstream_dir,
            manifest,
            pinned: None,
        })
    }

    /// Its folder under `shaders/`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its `port.toml`.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The language of its first shader, in which its rewrites are written.
    pub(crate) fn language(&self) -> Language {
        let first = self.manifest.passes.iter().flat_map(Pass::files).next();
        let detected = || {
            let bytes = self
                .read_upstream(first?)
                .ok()
                .flatten()
                .unwrap_or_default();
            Some(Language::detect(
                Path::new(first?.as_str()),
                &plain_text(&bytes),
            ))
        };
        (self.manifest.upstream.language().or_else(detected)).unwrap_or(Language::Glsl)
    }

    /// A file by its path in the upstream folder; `None` if there is no such file.
    pub(crate) fn read_upstream(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let real = files::resolve(&self.upstream_dir.join(name))?;
        if !real.starts_with(files::resolve(&self.upstream_dir)?) {
            return Err(Error::input(leads_outside(name)));
        }
        real.is_file().then(|| files::read(&real)).transpose()
    }

    /// Each pass's shaders as the plan reads them. If one cannot be read, `verify` reports that.
    pub(crate) fn pasted_upstream(&self) -> Texts {
        let shaders = paste::shaders(&self.upstream_dir, &self.manifest).unwrap_or_default();
        Texts::from_iter(shaders.into_iter().map(|(file, own)| (file, own.text)))
    }

    /// The folder that holds `shaders/<name>`, or `shaders/<name>/<variant>`.
    pub(crate) fn project_dir(&self) -> &Path {
        let depth = 1 + self.name.split('/').count();
        self.dir.ancestors().nth(depth).unwrap_or(Path::new(""))
    }

    /// The lock as it is on disk, or an empty one.
    pub(crate) fn lock(&self) -> Result<Lock> {
        let path = self.dir.join(LOCK);
        files::read_if_present(&path)?.map_or(Ok(Lock::default()), |bytes| {
            Lock::parse(&bytes).map_err(|cause| {
                Error::input(format_args!("cannot read {}: {}", path.display(), cause.trim_end()))
                    .help("restore it from version control, or delete it and run `shaderport regen --force`")
            })
        })
    }

    /// As [`Self::translate`], but fails unless every rewrite matches exactly the sites that it declares.
    pub(crate) fn translate_exactly(&self, rewrites: &[Rewrite]) -> Result<Vec<Translated>> {
        let passes = self.translate(rewrites)?;
        shaderport_translate::check_sites(rewrites, matches(&passes))?;
        Ok(passes)
    }

    /// Translates every pass with those of `rewrites` that apply to it. Site counts are not checked.
    pub(crate) fn translate(&self, rewrites: &[Rewrite]) -> Result<Vec<Translated>> {
        let Manifest { passes, target, .. } = &self.manifest;
        if let Some((_, file)) = self.manifest.library()
            && (passes.len() > 1 || target.rust || !target.runner.is_empty())
        {
            let message = "a library is a port by itself, with no other pass and no host code";
            return Err(self.manifest.error(file.span(), message).into());
        }
        let all = passes
            .iter()
            .map(|pass| self.translate_pass(pass, rewrites));
        let mut all = all.collect::<Result<Vec<_>>>()?;
        for (index, names) in images::better_in_buffers(&self.manifest, &all) {
            let mut options = self.options(&passes[index], rewrites)?;
            options.buffered_images = names;
            // With no room for another buffer, the image stays a texture.
            options.refuse_beyond_limits = true;
            if let Ok(again) = self.translate_with(&passes[index], &options) {
                all[index] = again;
            }
        }
        Ok(all)
    }

    /// By itself, so its images may take other forms than they have among all passes.
    pub(crate) fn translate_pass(&self, pass: &Pass, rewrites: &[Rewrite]) -> Result<Translated> {
        self.translate_with(pass, &self.options(pass, rewrites)?)
    }

    fn translate_with(&self, pass: &Pass, options: &Options) -> Result<Translated> {
        let stages = [
            (&pass.vertex, Stage::Vertex),
            (&pass.fragment, Stage::Fragment),
            (&pass.compute, Stage::Compute),
            (&pass.library, Stage::Fragment),
        ];
        let sources = stages
            .into_iter()
            .filter_map(|(file, stage)| Some(self.source(pass, file.as_ref()?, stage)));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let mut translations = shaderport_translate::translate_pass(&sources, options)?;
        Ok(Translated {
            name: pass.name.to_string(),
            stage: if pass.compute.is_some() {
                Stage::Compute
            } else {
                Stage::Fragment
            },
            shader: translations.pop().expect("a manifest's pass has a shader"),
            vertex: translations.pop(),
        })
    }

    fn source(&self, pass: &Pass, file: &Text, stage: Stage) -> Result<Source> {
        let path = self.upstream_dir.join(file.as_str());
        if !files::resolve(&path)?.starts_with(files::resolve(&self.upstream_dir)?) {
            return Err(self.manifest.error(file.span(), leads_outside(file)).into());
        }
        if !path.is_file() {
            let folder = path.parent().unwrap_or(Path::new("."));
            let error = self
                .manifest
                .error(file.span(), format!("there is no file {}", path.display()));
            return Err(error
                .suggest(file, crate::project::file_names(folder).unwrap_or_default())
                .into());
        }
        let mut source = Source::new(&path, files::read(&path)?, stage);
        source.defines = self.manifest.defines(pass, stage == Stage::Vertex);
        source.language = self.manifest.upstream.language();
        source.entry = pass
            .entry_of(stage == Stage::Vertex)
            .map(ToString::to_string);
        // The oracle does not look for the only entry point of a stage.
        if source.detected_language() == Language::Hlsl && pass.library.is_none() {
            source.entry.get_or_insert("main".into());
        }
        Ok(source)
    }

    fn options(&self, pass: &Pass, rewrites: &[Rewrite]) -> Result<Options> {
        let manifest = &self.manifest;
        let mut options = Options::default();
        options.include_dirs = manifest
            .upstream
            .include_dirs
            .iter()
            .map(|dir| self.upstream_dir.join(dir.as_str()))
            .collect();
        options.include_root = Some(self.upstream_dir.clone());
        let target = manifest.capabilities()?;
        options.limits = (Limit::ALL
            .iter()
            .map(|&limit| (limit, target.limits[limit])))
        .collect();
        options.features = target.features;
        options.allow = manifest.allowed_losses()?;
        // A port's host sets only the constants that its manifest gives, and those are fixed at that value.
        options.allow.push(Loss::FixedConstant);
        options.constants = (pass.constants.iter().chain(&manifest.constants))
            .map(|(name, text)| (name.to_string(), text.number()))
            .collect();
        let shared =
            (manifest.uniforms.iter()).filter(|(name, _)| !pass.uniforms.contains_key(*name));
        options.given_uniforms = (pass.uniforms.iter().chain(shared))
            .filter(|(_, uniform)| uniform.value.is_some())
            .map(|(name, _)| name.to_string())
            .collect();
        options.samplers = Some(super::samplers::of(self, pass));
        options.host_is_described = true;
        options.library = pass.library.is_some();
        options.format_overrides = manifest.format_overrides(pass);
        options.pinned_bindings = (self.pinned.iter())
            .flat_map(|pinned| pinned.of_pass(&pass.name))
            .collect();
        options.image_formats = manifest.binding_formats(pass);
        options.chain_levels = images::chain_levels(manifest, pass);
        options.rewrites = rewrites.to_vec();
        for declared in (manifest.rewrites.iter()).filter(|own| !own.applies_to(&pass.name)) {
            (options.rewrites).retain(|own| own.name != *declared.name);
        }
        Ok(options)
    }
}

fn leads_outside(file: &str) -> String {
    format!("`{file}` is a symbolic link that leads outside the upstream folder")
}

impl Translated {
    /// Its modules in the order of the pipeline.
    pub fn modules(&self) -> impl Iterator<Item = &Translation> {
        self.vertex.iter().chain([&self.shader])
    }

    /// Its modules with the names of their WGSL files. A generated vertex shader is not among them.
    pub fn modules_by_file(&self) -> impl Iterator<Item = (String, &Translation)> {
        let vertex = self.vertex.iter().map(|module| (".vert", module));
        let all = vertex.chain([("", &self.shader)]);
        all.map(|(stage, module)| (format!("{}{stage}.wgsl", self.name), module))
    }

    pub fn is_library(&self) -> bool {
        self.shader.reflection.entry_point.is_none()
    }

    /// `<pass>.wgsl` and, for a fragment pass, `<pass>.vert.wgsl`.
    pub fn wgsl_files(&self) -> Texts {
        let mut files = Texts::from([(format!("{}.wgsl", self.name), self.shader.wgsl.clone())]);
        if self.stage == Stage::Fragment && !self.is_library() {
            let generated = || shaderport_translate::fullscreen_vertex(&self.shader.reflection);
            let vertex = self
                .vertex
                .as_ref()
                .map_or_else(generated, |own| own.wgsl.clone());
            files.insert(format!("{}.vert.wgsl", self.name), vertex);
        }
        files
    }
}

/// The WGSL files of all `passes`.
pub fn wgsl_files(passes: &[Translated]) -> Texts {
    passes.iter().flat_map(Translated::wgsl_files).collect()
}

pub fn matches(passes: &[Translated]) -> impl Iterator<Item = &Matches> {
    passes
        .iter()
        .flat_map(Translated::modules)
        .flat_map(|module| &module.matches)
}

/// How many sites the rewrite of this name matched.
pub fn site_count(passes: &[Translated], rewrite: &str) -> usize {
    matches(passes)
        .filter(|found| found.rewrite == rewrite)
        .map(|found| found.sites.len())
        .sum()
}
