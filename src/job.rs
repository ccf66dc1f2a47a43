//! What the oracle is given for a port.

use std::path::Path;

use shaderport_manifest::Effect;
use shaderport_manifest::lock::plain_text;
use shaderport_oracle::{Glsl, Job, Wgsl};

use crate::error::{Error, Result};
use crate::port::{self, Port, Texts};
use crate::{files, output};

/// A job for the port's WGSL as it is on disk, or for the WGSL in `hand_written`.
pub fn of(port: &Port, hand_written: Option<&Path>) -> Result<Job> {
    let manifest = &port.manifest;
    manifest.check_runnable().map_err(|errors| {
        Error::rendered(
            errors
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join("\n\n"),
        )
    })?;
    let glsl = Glsl::load(&port.upstream_dir, manifest)?;
    if let Some(dir) = hand_written {
        return Ok(Job::new(
            &port.name,
            manifest.clone(),
            glsl,
            Wgsl::load_hand_written(dir, manifest)?,
        ));
    }
    let wgsl = Wgsl::load(&port.dir, manifest)
        .map_err(|error| Error::from(error).help("`shaderport regen` generates the WGSL"))?;
    let mut job = Job::new(&port.name, manifest.clone(), glsl, wgsl);

    let rewrites = port.rewrites()?;
    let declared = rewrites.iter().zip(&manifest.rewrites);
    let preserving =
        declared.filter(|(_, declared)| crate::rewrites::effect(declared) != Effect::Changes);
    let preserving: Vec<_> = preserving.map(|(rewrite, _)| rewrite.clone()).collect();
    let is_current = port
        .translate(&rewrites)
        .is_ok_and(|passes| is_on_disk(port, &port::wgsl_files(&passes)));
    let stale = format!(
        "the WGSL in {} is not what the manifest generates now",
        port.dir.display()
    );
    if preserving.len() < rewrites.len() {
        // Upstream is compared with a fresh translation here, which says nothing about other files.
        if !is_current {
            return Err(Error::input(stale).help("a port with a `changes` rewrite is verified only as generated: run `shaderport regen`"));
        }
        job.unchanged = Some(wgsl_of(port::wgsl_files(&port.translate(&preserving)?)));
    } else if !is_current {
        output::warn(format_args!("{stale}; it is judged as it stands"));
    }
    Ok(job)
}

pub fn wgsl_of(files: Texts) -> Wgsl {
    let mut wgsl = Wgsl::default();
    wgsl.files = files;
    wgsl
}

fn is_on_disk(port: &Port, texts: &Texts) -> bool {
    texts.iter().all(|(name, text)| {
        files::read(&port.dir.join(name)).is_ok_and(|bytes| plain_text(&bytes) == *text)
    })
}
