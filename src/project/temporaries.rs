//! Temporary files and folders, and removing those that a killed run left.
//!
//! A run holds a shared lock on each folder where it has temporary files. The system drops the
//! lock when the run dies, so whoever can lock a folder alone finds only leftovers in it.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use tempfile::{NamedTempFile, TempDir};

use super::folder_lock::FolderLock;
use crate::error::{Error, Result};

const PREFIX: &str = ".shaderport-";
const RANDOM_LETTERS: usize = 6;
const SUFFIX: &str = ".tmp";

fn builder() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder
        .prefix(PREFIX)
        .rand_bytes(RANDOM_LETTERS)
        .suffix(SUFFIX);
    builder
}

pub fn create(folder: &Path) -> io::Result<NamedTempFile> {
    // Created as any other file is, since a temporary's own permissions would hide it from other users.
    builder().make_in(folder, |path| File::create_new(path))
}

/// Removes the leftovers in `folder` unless a run is writing there, and keeps others from doing so until the result is dropped.
pub fn claim(folder: &Path) -> Option<FolderLock> {
    let folder = Path::new(".").join(folder);
    if let Some(_alone) = FolderLock::try_exclusive(&folder) {
        remove_leftovers(&folder);
    }
    // This must not wait: the project's root is locked by this very run.
    FolderLock::try_shared(&folder)
}

/// Removes the leftovers in `folder` and in all below it. Links are not followed.
pub fn sweep(folder: &Path) {
    if fs::symlink_metadata(folder).is_ok_and(|found| found.is_dir()) {
        claim(folder);
        entries(folder).for_each(|entry| sweep(&entry.path()));
    }
}

/// A folder under the system's temporary one. It is removed when dropped or, after a kill, by the next run that makes one.
pub struct ScratchFolder {
    folder: TempDir,
    _lock: Option<FolderLock>,
}

impl ScratchFolder {
    pub fn new() -> Result<Self> {
        let parent = std::env::temp_dir();
        for entry in entries(&parent).filter(is_temporary) {
            // An empty one may be so new that its run has yet to lock it.
            if entry.file_type().is_ok_and(|kind| kind.is_dir())
                && fs::read_dir(entry.path()).is_ok_and(|mut inside| inside.next().is_some())
                && FolderLock::try_exclusive(&entry.path()).is_some()
            {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        let folder = builder().tempdir_in(&parent);
        let folder = folder.map_err(|cause| Error::io("write in", &parent, &cause))?;
        let lock = FolderLock::exclusive(folder.path());
        Ok(Self {
            folder,
            _lock: lock,
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// The caller holds the folder's lock alone.
pub fn remove_leftovers(folder: &Path) {
    for entry in entries(folder).filter(is_temporary) {
        // One that cannot be removed does no harm.
        let _ = fs::remove_file(entry.path());
    }
}

/// Those that can be read.
fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

fn is_temporary(entry: &fs::DirEntry) -> bool {
    let name = entry.file_name();
    let random = (name.to_str()).and_then(|name| name.strip_prefix(PREFIX)?.strip_suffix(SUFFIX));
    random.is_some_and(|random| random.len() == RANDOM_LETTERS)
}
