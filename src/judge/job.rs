//! What the oracle is given for a port.

use std::path::Path;

use shaderport_manifest::Effect;
use shaderport_manifest::lock::plain_text;
use shaderport_oracle::{Glsl, Job, Line, Verdict, Wgsl};
use shaderport_translate::{Location, Rewrite, Translation};

use super::library;
use crate::error::{Error, Result, Warning};
use crate::host::Description;
use crate::project::files;
use crate::project::port::{self, Port};

impl Port {
    /// Runs upstream and the port on a GPU, and compares them.
    ///
    /// It judges the WGSL in the port's folder as it stands or, if the folder holds none, what
    /// [`Port::generate`] gives. Each of [`Port::variants`] has a verdict of its own.
    /// The drivers run in this process, so a shader that hangs them hangs the caller.
    ///
    /// # Errors
    /// Bad input. A check that fails or cannot run here is part of the verdict.
    pub fn verify(&self) -> Result<Verdict> {
        let (job, warning) = self.job_and_warning()?;
        let mut verdict = shaderport_oracle::verify(&job)?;
        let warning = warning.map(|warning| warning.message().to_owned());
        verdict.warnings.extend(warning);
        Ok(verdict)
    }

    /// What [`Port::verify`] gives the oracle, for a caller who sets a seed or captured frames.
    pub fn job(&self) -> Result<Job> {
        Ok(self.job_and_warning()?.0)
    }

    fn job_and_warning(&self) -> Result<(Job, Option<Warning>)> {
        let names = crate::project::file_names(&self.dir).unwrap_or_default();
        match names.iter().any(|name| name.ends_with(".wgsl")) {
            true => of(self, None),
            false => {
                self.translate_exactly(&self.rewrites()?)?;
                Ok((fresh(self)?, None))
            }
        }
    }
}

/// A job for the port's WGSL as it is on disk, or for the WGSL in `hand_written`. It warns if the WGSL is stale.
pub fn of(port: &Port, hand_written: Option<&Path>) -> Result<(Job, Option<Warning>)> {
    let (manifest, glsl) = (&port.manifest, upstream(port)?);
    let rewrites = port.rewrites();
    // A port written by hand may have an upstream that does not translate.
    let mut generated =
        (rewrites.as_ref().ok()).and_then(|rewrites| translated(port, rewrites).ok());
    let (mut wgsl, warning) = match hand_written {
        Some(dir) => (Wgsl::load_hand_written(dir, manifest)?, None),
        None => {
            let wgsl = Wgsl::load(&port.dir, manifest).map_err(|error| {
                Error::from(error).help("`shaderport regen` generates the WGSL")
            })?;
            let rewrites = rewrites?;
            if let Some(current) = generated.take_if(|(wgsl, _)| is_on_disk(port, wgsl)) {
                return Ok((of_generated(port, glsl, &rewrites, current)?, None));
            }
            (wgsl, Some(stale_warning(port, &rewrites)?))
        }
    };
    if let Some((generated, _)) = &generated {
        wgsl.lowered.clone_from(&generated.lowered);
    }
    if manifest.library().is_some() {
        return Ok((library::job(port, glsl, wgsl)?, warning));
    }
    let manifest =
        hand_written.map_or_else(|| Ok(manifest.clone()), |_| super::kept::manifest(port))?;
    let mut job = Job::new(&port.name, manifest, glsl, wgsl);
    // The guide leads the search through upstream's code, some of which this WGSL may lack.
    let guide = generated.map(|(wgsl, unchanged)| unchanged.unwrap_or(wgsl));
    job.guide = guide.filter(|guide| guide.files != job.wgsl.files);
    Ok((job, warning))
}

/// Stale WGSL is an error if the port has a `changes` rewrite. Upstream would then be compared with a
/// fresh translation without that rewrite, which says nothing about the files on disk.
fn stale_warning(port: &Port, rewrites: &[Rewrite]) -> Result<Warning> {
    let stale = format!(
        "the WGSL in {} is not what the manifest generates now",
        port.dir.display()
    );
    if port.manifest.library().is_none() && !changing(port, rewrites).is_empty() {
        return Err(Error::input(stale).help(
            "a port with a `changes` rewrite is verified only as generated: run `shaderport regen`",
        ));
    }
    Ok(Warning::new(format_args!(
        "{stale}; it is judged as it stands"
    )))
}

/// A job for what the manifest generates now, whatever is on disk.
pub fn fresh(port: &Port) -> Result<Job> {
    let rewrites = port.rewrites()?;
    let generated = translated(port, &rewrites)?;
    of_generated(port, upstream(port)?, &rewrites, generated)
}

fn of_generated(
    port: &Port,
    glsl: Glsl,
    rewrites: &[Rewrite],
    (wgsl, unchanged): (Wgsl, Option<Wgsl>),
) -> Result<Job> {
    if port.manifest.library().is_some() {
        return library::job(port, glsl, wgsl);
    }
    let mut job = Job::new(&port.name, port.manifest.clone(), glsl, wgsl);
    job.unchanged = unchanged;
    job.rewrites_off = changing(port, rewrites);
    Ok(job)
}

/// The port with `rewrites` and, if any of them is a `changes` rewrite, the port without those.
pub fn translated(port: &Port, rewrites: &[Rewrite]) -> Result<(Wgsl, Option<Wgsl>)> {
    let wgsl = |rewrites: &[Rewrite]| -> Result<Wgsl> {
        let mut wgsl = Wgsl::default();
        let passes = port.translate(rewrites)?;
        wgsl.files = port::wgsl_files(&passes);
        for pass in &passes {
            let resources = pass
                .modules()
                .flat_map(|module| &module.reflection.resources);
            let lowered =
                resources.filter_map(|own| Some((own.name.clone(), own.lowered.clone()?)));
            wgsl.lowered.insert(pass.name.clone(), lowered.collect());
            for (file, module) in pass.modules_by_file() {
                wgsl.origins.insert(file, origins(port, module));
            }
        }
        let described = Description::of_port(port, &passes);
        wgsl.layouts = (described.passes.iter())
            .map(|pass| (pass.name.clone(), pass.layout()))
            .collect();
        wgsl.plan = Some(described.plan);
        Ok(wgsl)
    };
    let preserving: Vec<_> = rewrites
        .iter()
        .filter(|rewrite| !changes(port, rewrite))
        .cloned()
        .collect();
    let unchanged = (preserving.len() < rewrites.len()).then(|| wgsl(&preserving));
    Ok((wgsl(rewrites)?, unchanged.transpose()?))
}

fn origins(port: &Port, module: &Translation) -> Vec<Option<Line>> {
    let line = |at: &Location| {
        let path = at.path.strip_prefix(&port.upstream_dir).unwrap_or(&at.path);
        Line::new(files::portable(path), at.line)
    };
    module
        .source_map
        .iter()
        .map(|origin| origin.as_ref().map(line))
        .collect()
}

fn changing(port: &Port, rewrites: &[Rewrite]) -> Vec<String> {
    let changing = rewrites.iter().filter(|rewrite| changes(port, rewrite));
    changing.map(|rewrite| rewrite.name.clone()).collect()
}

fn changes(port: &Port, rewrite: &Rewrite) -> bool {
    let mut declared = port.manifest.rewrites.iter();
    declared.any(|declared| {
        *declared.name == rewrite.name
            && crate::generate::rewrites::effect(declared) == Effect::Changes
    })
}

/// Open questions in the manifest come first, since they say more than what follows from them.
fn upstream(port: &Port) -> Result<Glsl> {
    port.manifest.check_runnable().map_err(|errors| {
        let errors: Vec<_> = errors.iter().map(ToString::to_string).collect();
        Error::rendered(errors.join("\n\n"))
    })?;
    Ok(Glsl::load(&port.upstream_dir, &port.manifest)?)
}

fn is_on_disk(port: &Port, wgsl: &Wgsl) -> bool {
    wgsl.files.iter().all(|(name, text)| {
        files::read(&port.dir.join(name)).is_ok_and(|bytes| plain_text(&bytes) == *text)
    })
}
