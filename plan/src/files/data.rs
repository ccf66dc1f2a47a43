//! Reads the files that a manifest gives its inputs and buffers.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use shaderport_manifest::{Error, Manifest, Text, file};

/// As large as a buffer can be.
const MAX_FILE_BYTES: u64 = 128 << 20;
/// As large as a frame can be.
const MAX_TOTAL_BYTES: u64 = 1 << 30;

/// The bytes of each file, by its path in the manifest.
pub type DataFiles = IndexMap<String, Arc<[u8]>>;

/// No link is followed out of the folder `project`.
pub fn load(project: &Path, manifest: &Manifest) -> Result<DataFiles, Error> {
    let refuse = |name: &Text, cause: io::Error| {
        manifest.error(name.span(), format!("`{name}` cannot be read: {cause}"))
    };
    // Every file is measured before any is read.
    let (mut paths, mut total) = (IndexMap::new(), 0);
    for name in manifest.data_files().collect::<IndexSet<_>>() {
        let path = locate(project, name, &mut total).map_err(|cause| refuse(name, cause))?;
        paths.insert(name, path);
    }
    let read = |(name, path): (&Text, PathBuf)| {
        let bytes = file::read(&path, MAX_FILE_BYTES).map_err(|cause| refuse(name, cause))?;
        Ok((name.to_string(), bytes.into()))
    };
    paths.into_iter().map(read).collect()
}

/// Adds the file's size to `total`.
fn locate(project: &Path, name: &str, total: &mut u64) -> io::Result<PathBuf> {
    let project = Path::new(".").join(project).canonicalize()?;
    let path = project.join(name).canonicalize()?;
    // One that is too large by itself is refused when it is read.
    *total += path.metadata()?.len().min(MAX_FILE_BYTES);
    let cause = if !path.starts_with(project) {
        "a symbolic link leads outside the project; put the file inside it"
    } else if *total > MAX_TOTAL_BYTES {
        "the manifest's files together are over the limit of 1 GiB"
    } else {
        return Ok(path);
    };
    Err(io::Error::other(cause))
}
