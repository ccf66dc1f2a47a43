//! A library written by hand has names and signatures of its own, so the prover pairs its functions.

use std::path::Path;

use naga::ShaderStage;
use shaderport_manifest::Pass;
use shaderport_oracle::{Folder, Outcome, Pair, Verdict, prove_functions};

use crate::error::Result;
use crate::judge::job;
use crate::project::port::Port;

/// `None` if `port` is no library, or if the calls of [`super::job`] can say more: the proof has left
/// something open, and the WGSL in `dir` has all of the generated functions.
pub fn verdict(port: &Port, dir: &Path) -> Result<Option<Verdict>> {
    let (manifest, table) = (&port.manifest, &port.manifest.hand_written);
    let Some((pass, _)) = manifest.library() else {
        return Ok(None);
    };
    let named = table
        .passes
        .get(&pass.name)
        .and_then(|own| own.file.as_ref())
        .or(table.file.as_ref());
    let file = named.map_or(format!("{}.wgsl", pass.name), ToString::to_string);
    let file = Folder::of_port(dir, manifest)
        .file_or_twin(&file)
        .unwrap_or(file);
    let mut pair = pair(port, pass, dir, &file);
    pair.premises = table
        .premises
        .iter()
        .map(|(key, premise)| (key.to_string(), *premise))
        .collect();
    let mut verdict = prove_functions(&pair)?.verdict(&port.name);
    // The proof of a function knows nothing of the manifest's ranges and rewrites.
    let knows_more = !(manifest.uniforms.is_empty()
        && manifest.rewrites.is_empty()
        && table.replacements.is_empty());
    let is_open = verdict.outcome() == Outcome::Skipped
        || (verdict.outcome() == Outcome::Failed && knows_more);
    let has_calls = || {
        let job = job::of(port, Some(dir)).ok();
        job.is_some_and(|(job, _)| {
            job.wgsl
                .files
                .iter()
                .all(|(name, text)| shaderport_oracle::parse_wgsl(name, text).is_ok())
        })
    };
    if is_open && table.premises.is_empty() && has_calls() {
        return Ok(None);
    }
    let skipped = verdict
        .checks
        .iter_mut()
        .filter(|check| check.outcome == Outcome::Skipped);
    skipped
        .filter(|_| manifest.verify.require_proof)
        .for_each(|check| check.outcome = Outcome::Failed);
    Ok(Some(verdict))
}

/// The fragment shader, compute shader or library of `pass`, and `file` in `dir`, as the prover takes them.
pub fn pair(port: &Port, pass: &Pass, dir: &Path, file: &str) -> Pair {
    let manifest = &port.manifest;
    let (upstream, stage) = match &pass.compute {
        Some(file) => (Some(file), ShaderStage::Compute),
        None => (
            pass.fragment.as_ref().or(pass.library.as_ref()),
            ShaderStage::Fragment,
        ),
    };
    let upstream = upstream.expect("the manifest's check gives each pass one");
    let mut pair = Pair::new(port.upstream_dir.join(&**upstream), dir.join(file), stage);
    let theirs = manifest.upstream.include_dirs.iter();
    let ours = manifest.hand_written.include_dirs.iter();
    pair.include_dirs = (theirs.map(|own| port.upstream_dir.join(&**own)))
        .chain([port.upstream_dir.clone(), dir.to_owned()])
        .chain(ours.map(|own| dir.join(&**own)))
        .collect();
    pair.language = manifest.upstream.language();
    pair.entry = pass.entry.as_ref().map(ToString::to_string);
    pair.defines = manifest.defines(pass, false);
    pair.port_defines = Some(manifest.hand_written_defines(pass));
    let features = manifest.target.features.iter();
    pair.features = features.filter_map(|name| name.parse().ok()).collect();
    pair
}
