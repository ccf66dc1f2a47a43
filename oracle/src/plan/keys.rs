//! Refuses a sampler or a constant of the manifest that no shader has, since its value would do nothing.

use shaderport_manifest::{Error, Text};

use crate::Job;
use crate::expr::mentions;

pub(crate) fn check_keys(job: &Job) -> Result<(), Error> {
    let manifest = &job.manifest;
    let constants = manifest
        .passes
        .iter()
        .flat_map(|pass| pass.constants.keys());
    let constants = constants
        .chain(manifest.constants.keys())
        .map(|name| (name, "constant"));
    let mut keys = manifest
        .samplers
        .keys()
        .map(|name| (name, "sampler"))
        .chain(constants);
    let is_known = |name: &Text| {
        let array = name.split('[').next().unwrap_or(name);
        let mut texts = job.glsl.files.values().chain(job.wgsl.files.values());
        texts.any(|text| mentions(text, array))
    };
    match keys.find(|(name, _)| !is_known(name)) {
        Some((name, kind)) => {
            Err(manifest.error(name.span(), format!("no shader has a {kind} `{name}`")))
        }
        None => Ok(()),
    }
}
