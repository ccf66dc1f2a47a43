//! Proves one GLSL or HLSL file against one WGSL file, with no manifest.

use std::path::{Path, PathBuf};

use shaderport_ir::code::{Modelled, Shader};
use shaderport_ir::front;
use shaderport_ir::proof::{self, Level, Obstacle, UPSTREAM};
use shaderport_plan::interface::Stage;
use shaderport_plan::paste::{Place, read_text};
use shaderport_webgpu::{Feature, Format, Language};

use super::pairing::pairings;
use super::words::Lines;
use crate::Proof;
use crate::error::Stop;
use crate::upstream::{CompiledFile, Compilers, FileOptions, compile_file};
use crate::{Error, SourceLine, parse_wgsl, with_large_stack};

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
    /// Upstream's macros, each with its value.
    pub defines: Vec<(String, String)>,
    /// Where upstream's includes are looked for.
    pub include_dirs: Vec<PathBuf>,
    /// The target's features, for which upstream gets the macros of their extensions.
    pub features: Vec<Feature>,
    /// The format of each image that declares none, or that the host makes in another.
    pub image_formats: Vec<(String, Format)>,
    /// The port's bind group for upstream's set 0.
    pub group: u32,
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
        }
    }

    pub(crate) fn compile_upstream(&self) -> Result<CompiledFile, Stop> {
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
        let mut file = compile_file(&Compilers::default(), &self.upstream, stage, &options)?;
        file.declared
            .iter_mut()
            .for_each(|declared| declared.set += self.group);
        Ok(file)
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

fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Proves the port of `pair`, or looks for an input on which it differs. It needs glslang or slangc, and no GPU.
///
/// # Errors
/// A file cannot be read, or the WGSL is invalid. Where the compiler is missing or refuses upstream, there is no proof.
pub fn prove(pair: &Pair) -> Result<Proof, Error> {
    with_large_stack(|| {
        let text = read_text(&pair.port).map_err(Error::new)?;
        let (file, port) = rayon::join(
            || pair.compile_upstream(),
            || with_large_stack(|| pair.compile_port(&text)),
        );
        let (file, port) = (Stop::sort(file)?, port?);
        Ok(Files {
            pair,
            file: &file,
            text: &text,
        }
        .prove(port, None))
    })
}

/// A pair as it was read.
pub(crate) struct Files<'a> {
    pub pair: &'a Pair,
    /// Or why the compiler gave none.
    pub file: &'a Result<CompiledFile, String>,
    /// The port's.
    pub text: &'a str,
}

impl Files<'_> {
    fn line(&self, side: usize, line: u32) -> SourceLine {
        let upstream = self.file.as_ref().ok().filter(|_| side == UPSTREAM);
        let place = upstream.and_then(|file| file.lines.get(line as usize - 1).cloned());
        (place.unwrap_or_else(|| Place::new(&file_name(&self.pair.port), self.text, line))).into()
    }

    /// The search is aimed at `doubt` even where there is a proof, which tests the proof.
    pub fn prove(&self, port: Modelled<Shader>, doubt: Option<&Obstacle>) -> Proof {
        let lines = |side, line| self.line(side, line);
        let sides = self.file.as_ref().map_err(String::clone).and_then(|file| {
            let uncovered = |what| format!("the proof does not cover {what}");
            let upstream =
                front::spirv::compile(&file.spirv.words, &|_| None).map_err(uncovered)?;
            Ok((file, upstream, port.map_err(uncovered)?))
        });
        let proof = match sides {
            Ok((file, upstream, port)) => by_any_pairing(file, [&upstream, &port], doubt, &lines),
            Err(cause) => Proof::of(&proof::Proof::none(Obstacle::of_interface(cause)), &lines),
        };
        Proof {
            pass: file_name(&self.pair.port),
            ..proof
        }
    }
}

/// If no pairing is proved, the one with the fewest differences is searched.
fn by_any_pairing(
    file: &CompiledFile,
    [upstream, port]: [&Shader; 2],
    doubt: Option<&Obstacle>,
    lines: Lines<'_>,
) -> Proof {
    let (pairings, mut attempts) = (pairings(file, upstream, port), Vec::new());
    for pairing in &pairings {
        let attempt = match &pairing.unpaired {
            Some(name) => proof::Proof::none(Obstacle::of_interface(format!(
                "nothing of upstream's pairs with the port's `{name}`"
            ))),
            None => proof::prove(&pairing.problem(upstream)),
        };
        let is_proved = attempt.level != Level::None;
        attempts.push((attempt, pairing));
        if is_proved {
            break;
        }
    }
    let rank = |it: &&(proof::Proof, _)| {
        it.0.obstacle
            .as_ref()
            .map(|it| (it.is_of_interface, it.places.len()))
    };
    let (attempt, pairing) = attempts
        .iter()
        .min_by_key(rank)
        .expect("there is always one pairing");
    let mut proof = Proof::of(attempt, lines);
    proof
        .premises
        .splice(0..0, pairing.premises.iter().cloned());
    if let Some(obstacle) = attempt.obstacle.as_ref().or(doubt) {
        // Real arithmetic has no NaN and no infinity.
        let allows_non_finite = attempt.level != Level::Real;
        proof.search(
            &pairing.problem(upstream),
            obstacle,
            allows_non_finite,
            lines,
        );
    }
    proof
}
