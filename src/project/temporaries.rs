//! The files that become others by a rename, and removing those that a killed run left.
//!
//! A run holds a shared lock on each folder where it has temporary files. The system drops the
//! lock when the run dies, so whoever can lock a folder alone finds only leftovers in it.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use tempfile::NamedTempFile;

const PREFIX: &str = ".shaderport-";
const RANDOM_LETTERS: usize = 6;
const SUFFIX: &str = ".tmp";

pub fn create(folder: &Path) -> io::Result<NamedTempFile> {
    // Created as any other file is, since a temporary's own permissions would hide it from other users.
    tempfile::Builder::new()
        .prefix(PREFIX)
        .rand_bytes(RANDOM_LETTERS)
        .suffix(SUFFIX)
        .make_in(folder, |path| File::create_new(path))
}

/// Removes the leftovers in `folder` unless a run is writing there, and keeps others from doing so until the result is dropped.
pub fn claim(folder: &Path) -> Option<File> {
    let folder = Path::new(".").join(folder);
    let lock = File::open(&folder).ok()?;
    if lock.try_lock().is_ok() {
        remove_leftovers(&folder);
    }
    // This must not wait: the project's root is locked by this very run.
    lock.try_lock_shared().ok().map(|()| lock)
}

/// Removes the leftovers in `folder` and in all below it. Links are not followed.
pub fn sweep(folder: &Path) {
    if fs::symlink_metadata(folder).is_ok_and(|found| found.is_dir()) {
        claim(folder);
        (fs::read_dir(folder).into_iter().flatten().flatten())
            .for_each(|entry| sweep(&entry.path()));
    }
}

/// The caller holds the folder's lock alone.
pub fn remove_leftovers(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(is_temporary) {
            // One that cannot be removed does no harm.
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Earlier releases wrote no suffix. A word such as `.shaderport-ignore` is then the user's.
fn is_temporary(name: &str) -> bool {
    name.strip_prefix(PREFIX).is_some_and(|rest| {
        let random = rest.strip_suffix(SUFFIX).unwrap_or(rest);
        random.len() == RANDOM_LETTERS
            && random.chars().all(|c| c.is_ascii_alphanumeric())
            && !rest.chars().all(|c| c.is_ascii_lowercase())
    })
}
