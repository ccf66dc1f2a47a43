//! Reads the files that a manifest gives its inputs and buffers.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use shaderport_manifest::{Error, Manifest, file};

/// As large as a buffer can be.
const MAX_FILE_BYTES: u64 = 128 << 20;
/// As large as a frame can be.
const MAX_TOTAL_BYTES: usize = 1 << 30;

/// The bytes of each file, by its path in the manifest.
pub type DataFiles = IndexMap<String, Arc<[u8]>>;

/// No link is followed out of the folder `project`.
pub fn load(project: &Path, manifest: &Manifest) -> Result<DataFiles, Error> {
    let (mut files, mut total) = (DataFiles::new(), 0);
    for name in manifest.data_files() {
        if files.contains_key(name.as_str()) {
            continue;
        }
        let refuse =
            |cause| manifest.error(name.span(), format!("`{name}` cannot be read: {cause}"));
        let bytes = read_inside(project, name).map_err(|cause| refuse(cause.to_string()))?;
        total += bytes.len();
        if total > MAX_TOTAL_BYTES {
            return Err(refuse(
                "the manifest's files together are over the limit of 1 GiB".into(),
            ));
        }
        files.insert(name.to_string(), bytes.into());
    }
    Ok(files)
}

fn read_inside(project: &Path, name: &str) -> std::io::Result<Vec<u8>> {
    let project = Path::new(".").join(project).canonicalize()?;
    let path = project.join(name).canonicalize()?;
    if !path.starts_with(project) {
        let cause = "a symbolic link leads outside the project; put the file inside it";
        return Err(std::io::Error::other(cause));
    }
    file::read(&path, MAX_FILE_BYTES)
}
