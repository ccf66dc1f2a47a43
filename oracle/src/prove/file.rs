//! Proves one GLSL or HLSL file against one WGSL file, with no manifest.

use std::path::PathBuf;

use shaderport_ir::code::{Modelled, Shader, Slot};
use shaderport_ir::front;
use shaderport_ir::proof::{self, Level, Obstacle, UPSTREAM};
use shaderport_manifest::Premise;
use shaderport_plan::interface::Stage;
use shaderport_webgpu::{Feature, Format, Language};

use super::pairing::{Pairing, pairings};
use crate::Proof;
use crate::error::Stop;
use crate::job::wgsl::joined;
use crate::upstream::{CompiledFile, Compilers, FileOptions, compile_file};
use crate::{Error, Folder, Linked, SourceLine, parse_wgsl, with_large_stack};

/// One stage of an upstream, and its port.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pair {
    /// The GLSL or HLSL file.
    pub upstream: PathBuf,
    /// Its language, if its name or text is not to tell.
    pub language: Option<Language>,
    /// In HLSL, the function that is its entry point, if not `main`.
    pub entry: Option<String>,
    /// The WGSL file.
    pub port: PathBuf,
    /// The stage of both.
    pub stage: naga::ShaderStage,
    /// The port's entry point, if it has several of that stage.
    pub entry_point: Option<String>,
    /// Upstream's macros and the port's conditions, each with its value.
    pub defines: Vec<(String, String)>,
    /// Where either side's includes and modules are looked for.
    pub include_dirs: Vec<PathBuf>,
    /// The target's features, for which upstream gets the macros of their extensions.
    pub features: Vec<Feature>,
    /// The format of each image that declares none, or that the host makes in another.
    pub image_formats: Vec<(String, Format)>,
    /// The port's bind group for upstream's set 0.
    pub group: u32,
    /// The port's conditions, where they are not `defines`.
    pub port_defines: Option<Vec<(String, String)>>,
    /// The only functions to compare, each by upstream's name and the port's. With none, all are paired.
    pub functions: Vec<[String; 2]>,
    /// By `PARAMETER` or `FUNCTION.PARAMETER`, as upstream names them.
    pub premises: Vec<(String, Premise)>,
}

impl Pair {
    /// With nothing optional set.
    pub fn new(
        upstream: impl Into<PathBuf>,
        port: impl Into<PathBuf>,
        stage: naga::ShaderStage,
    ) -> Self {
        Self {
            upstream: upstream.into(),
            language: None,
            entry: None,
            port: port.into(),
            stage,
            entry_point: None,
            defines: Vec::new(),
            include_dirs: Vec::new(),
            features: Vec::new(),
            image_formats: Vec::new(),
            group: 0,
            port_defines: None,
            functions: Vec::new(),
            premises: Vec::new(),
        }
    }

    pub(super) fn file_options(&self) -> (Stage, FileOptions) {
        let mut options = FileOptions {
            language: self.language,
            include_dirs: self.include_dirs.clone(),
            ..FileOptions::default()
        };
        options.settings.entry = self.entry.clone();
        options.settings.defines = self.defines.clone();
        options.settings.features = self.features.clone();
        for (name, format) in &self.image_formats {
            options.settings.formats.insert(name.clone(), *format);
            options.settings.overridden.push(name.clone());
        }
        let stage = match self.stage {
            naga::ShaderStage::Vertex => Stage::Vertex,
            naga::ShaderStage::Fragment => Stage::Fragment,
            _ => Stage::Compute,
        };
        (stage, options)
    }

    pub(crate) fn compile_upstream(&self, compilers: &Compilers) -> Result<CompiledFile, Stop> {
        let (stage, options) = self.file_options();
        let mut file = compile_file(compilers, &self.upstream, stage, &options)?;
        (file.declared.iter_mut()).for_each(|declared| declared.set += self.group);
        Ok(file)
    }

    /// The folder that the port is in.
    pub(super) fn folder(&self) -> Folder {
        Folder::new(self.port.parent().unwrap_or(&self.port), &self.include_dirs)
    }

    pub(super) fn link(&self, folder: &Folder) -> Result<Linked, Error> {
        let unread = |cause| Error::in_file(self.port.display(), cause);
        let path = self.port.canonicalize().map_err(unread)?;
        Ok(folder.link(&path, self.port_defines.as_ref().unwrap_or(&self.defines))?)
    }

    pub(crate) fn compile_port(&self, text: &str) -> Result<Modelled<Shader>, Error> {
        let name = self.port.display().to_string();
        let (module, _) = parse_wgsl(&name, text)?;
        let is_asked = |entry: &&naga::EntryPoint| {
            entry.stage == self.stage
                && self
                    .entry_point
                    .as_ref()
                    .is_none_or(|name| *name == entry.name)
        };
        let stage = format!("{:?}", self.stage).to_lowercase();
        let entry = match Vec::from_iter(module.entry_points.iter().filter(is_asked))[..] {
            [entry] => entry,
            [] => {
                let called = self
                    .entry_point
                    .iter()
                    .map(|name| format!(" called `{name}`"));
                return Err(Error::in_file(
                    name,
                    format!("it has no {stage} entry point{}", String::from_iter(called)),
                ));
            }
            _ => {
                return Err(Error::in_file(
                    name,
                    format!("it has several {stage} entry points: name one with --entry-point"),
                ));
            }
        };
        Ok(front::wgsl::compile(&front::wgsl::Source {
            text,
            module: &module,
            entry,
            overrides: &|_| None,
        }))
    }
}

/// Proves the port of `pair`, or looks for an input on which it differs. It needs glslang or slangc, and no GPU.
///
/// # Errors
/// A file cannot be read, or the WGSL is invalid. Where the compiler is missing or refuses upstream, there is no proof.
pub fn prove(pair: &Pair) -> Result<Proof, Error> {
    prove_in(pair, &Compilers::default(), &pair.folder())
}

pub(super) fn prove_in(
    pair: &Pair,
    compilers: &Compilers,
    folder: &Folder,
) -> Result<Proof, Error> {
    with_large_stack(|| {
        let (file, linked) = std::thread::scope(|scope| {
            let upstream = scope.spawn(|| pair.compile_upstream(compilers));
            let linked = pair.link(folder);
            (joined(upstream), linked)
        });
        let (file, linked) = (Stop::sort(file)?, linked?);
        let files = Files {
            file: file.as_ref().map_err(String::as_str),
            linked: &linked,
        };
        Ok(files.prove(pair.compile_port(&linked.text)?, None))
    })
}

/// A pair as it was read.
#[derive(Clone, Copy)]
pub(crate) struct Files<'a> {
    /// Or why the compiler gave none.
    pub file: Result<&'a CompiledFile, &'a str>,
    pub linked: &'a Linked,
}

/// The best of the ways to pair two shaders, before any search.
pub(super) struct Attempt {
    pub proof: proof::Proof,
    pairing: Pairing,
}

pub(super) fn uncovered(what: String) -> String {
    format!("the proof does not cover {what}")
}

impl Files<'_> {
    fn line(&self, side: usize, line: u32) -> SourceLine {
        let upstream = self.file.ok().filter(|_| side == UPSTREAM);
        let place = upstream.and_then(|file| file.lines.get(line as usize - 1).cloned());
        place.unwrap_or_else(|| self.linked.locate(line)).into()
    }

    /// The search is aimed at `doubt` even where there is a proof, which tests the proof.
    pub fn prove(&self, port: Modelled<Shader>, doubt: Option<&Obstacle>) -> Proof {
        let proof = self.file.map_err(str::to_owned).and_then(|file| {
            let upstream =
                front::spirv::compile(&file.spirv.words, &|_| None).map_err(uncovered)?;
            let attempt = Attempt::new(file, [&upstream, &port.map_err(uncovered)?], &[]);
            // Real arithmetic has no NaN and no infinity.
            let allows_non_finite = attempt.proof.level != Level::Real;
            Ok(self.conclude(&attempt, &upstream, doubt, allows_non_finite))
        });
        Proof {
            pass: self.linked.file.clone(),
            ..proof.unwrap_or_else(Proof::none)
        }
    }

    /// Searches if there is no proof, and puts the outcome into words.
    pub(super) fn conclude(
        &self,
        attempt: &Attempt,
        upstream: &Shader,
        doubt: Option<&Obstacle>,
        allows_non_finite: bool,
    ) -> Proof {
        let lines = &|side, line| self.line(side, line);
        let mut proof = Proof::of(&attempt.proof, lines);
        proof.pairs.clone_from(&attempt.pairing.names);
        proof.premises.splice(
            0..0,
            self.linked
                .premise()
                .into_iter()
                .chain(attempt.pairing.premises.clone()),
        );
        if let Some(obstacle) = attempt.proof.obstacle.as_ref().or(doubt) {
            proof.search(
                &attempt.pairing.problem(upstream),
                obstacle,
                allows_non_finite,
                lines,
            );
        }
        proof
    }
}

impl Attempt {
    /// If no pairing is proved, it is the one with the fewest differences.
    pub fn new(
        file: &CompiledFile,
        [upstream, port]: [&Shader; 2],
        premises: &[(Slot, Premise)],
    ) -> Self {
        let mut attempts = Vec::new();
        for mut pairing in pairings(file, upstream, port) {
            pairing.input_premises = premises.to_vec();
            let mut proof = proof::prove(&pairing.problem(upstream));
            if let (Some(name), Level::None) = (&pairing.unpaired, proof.level) {
                let cause = format!("nothing of upstream's pairs with the port's `{name}`");
                proof = proof::Proof::none(Obstacle::of_interface(cause));
            }
            if proof.level != Level::None {
                return Self { proof, pairing };
            }
            attempts.push(Self { proof, pairing });
        }
        attempts
            .into_iter()
            .min_by_key(Self::distance)
            .expect("there is always one pairing")
    }

    /// Less is nearer to a proof.
    pub fn distance(&self) -> Option<(bool, usize)> {
        self.proof
            .obstacle
            .as_ref()
            .map(|it| (it.is_of_interface, it.places.len()))
    }
}
