//! The ports that ship inside the binary.

use shaderport_manifest::Manifest;
use shaderport_manifest::lock::plain_text;

use crate::error::{Error, Result};
use crate::import::upstream::UpstreamFiles;
use crate::import::upstream::paths::relative;

/// By their path in this repository.
const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));

fn manifests() -> impl Iterator<Item = (&'static str, &'static [u8])> {
    FILES.iter().filter_map(|(path, bytes)| {
        Some((
            path.strip_prefix("shaders/")?.strip_suffix("/port.toml")?,
            *bytes,
        ))
    })
}

pub fn names() -> Vec<&'static str> {
    manifests().map(|(name, _)| name).collect()
}

/// The manifest of the example `name`, with `folder` as its upstream folder, and that folder's files.
pub fn unpack(name: &str, folder: &str) -> Result<(String, UpstreamFiles)> {
    let (_, bytes) = manifests()
        .find(|(known, _)| *known == name)
        .ok_or_else(|| {
            Error::input(format_args!("there is no example named `{name}`"))
                .help(format_args!("the examples are: {}", names().join(", ")))
        })?;
    let own_folder = Manifest::parse(name, bytes)?.upstream.dir;
    let mut text = plain_text(bytes);
    text.replace_range(own_folder.span(), &format!("\"{folder}\""));
    let files = FILES.iter().filter_map(|(path, bytes)| {
        Some((relative(path, &own_folder)?.to_owned(), bytes.to_vec()))
    });
    Ok((text, files.collect()))
}
