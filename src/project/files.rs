//! Reading with a size limit, and writing so that a file is always whole: the old one or the new.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf, Prefix};
use std::time::Duration;

use shaderport_manifest::file;
use tempfile::TempPath;

use super::folder_lock::FolderLock;
use super::temporaries;
use crate::error::{Error, Result};

/// No shader, licence or manifest comes near this. It stops a device or a video from filling memory.
const MAX_FILE_BYTES: u64 = 64 << 20;
/// Each claim on a folder is an open file. A port has a folder for each variant, and a process may get only 256 files.
const MAX_CLAIMS: usize = 64;
/// Windows replaces no file that is open, and a virus scanner or an editor may hold one for a moment.
const REPLACE_TRIES: u32 = 40;
const REPLACE_PAUSE: Duration = Duration::from_millis(50);

/// A device or a pipe is refused, since a project may be anybody's and reading one may never end.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    file::read(path, MAX_FILE_BYTES).map_err(|cause| Error::io("read", path, &cause))
}

pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match file::read(path, MAX_FILE_BYTES) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        other => (other.map(Some)).map_err(|cause| Error::io("read", path, &cause)),
    }
}

/// A file that the user named on the command line, which may be a pipe.
pub fn read_argument(path: &Path) -> Result<Vec<u8>> {
    let stream = File::open(path).map_err(|cause| Error::io("read", path, &cause))?;
    read_from(stream, path)
}

pub fn read_from(stream: impl Read, name: &Path) -> Result<Vec<u8>> {
    file::read_stream(stream, MAX_FILE_BYTES).map_err(|cause| Error::io("read", name, &cause))
}

/// Replaces one file that the user named, such as `-o OUT`.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    // A device or a pipe (/dev/stdout) cannot be replaced, only written to.
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) || is_windows_device(path) {
        let written = File::options()
            .write(true)
            .open(path)
            .and_then(|mut device| device.write_all(bytes));
        return written.map_err(|cause| Error::io("write", path, &cause));
    }
    let behind_links = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut changes = Changes {
        skips_sync: true,
        ..Changes::default()
    };
    changes.write(behind_links, bytes);
    changes.commit()
}

/// Such as `NUL`, which has no metadata.
fn is_windows_device(path: &Path) -> bool {
    let is_device = |part: Component| matches!(part, Component::Prefix(it) if matches!(it.kind(), Prefix::DeviceNS(_)));
    cfg!(windows) && std::path::absolute(path).is_ok_and(|path| path.components().any(is_device))
}

/// Writes and removals that happen together. Nothing is replaced until every new file is on disk.
#[derive(Default)]
pub struct Changes {
    writes: Vec<(PathBuf, Vec<u8>)>,
    removals: Vec<PathBuf>,
    /// Syncing guards against a power cut, and takes a third of a small translation's time.
    skips_sync: bool,
}

impl Changes {
    pub fn write(&mut self, path: PathBuf, bytes: impl Into<Vec<u8>>) {
        self.writes.push((path, bytes.into()));
    }

    pub fn remove(&mut self, path: PathBuf) {
        self.removals.push(path);
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.writes
            .iter()
            .map(|(path, _)| path)
            .chain(&self.removals)
    }

    /// Removes, then replaces in the order given: a lock is written last, so it never lists files that are not there yet.
    pub fn commit(self) -> Result<()> {
        let (mut new_folders, mut claims) = (Vec::new(), Claims::new());
        let staged: Result<Vec<TempPath>> = (self.writes.iter())
            .map(|(path, bytes)| {
                stage(path, bytes, !self.skips_sync, &mut new_folders, &mut claims)
                    .map_err(|cause| Error::io("write", path, &cause))
            })
            .collect();
        let staged = staged.inspect_err(|_| {
            for folder in new_folders.iter().rev() {
                let _ = fs::remove_dir(folder);
            }
        })?;
        for path in &self.removals {
            fs::remove_file(path).map_err(|cause| Error::io("remove", path, &cause))?;
        }
        for (temporary, (path, _)) in staged.into_iter().zip(&self.writes) {
            replace(path, temporary).map_err(|cause| Error::io("write", path, &cause))?;
        }
        for folder in self.removals.iter().filter_map(|path| path.parent()) {
            // This fails, as it should, unless the folder is empty now.
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }
}

fn replace(path: &Path, mut temporary: TempPath) -> io::Result<()> {
    for _ in 1..REPLACE_TRIES {
        match temporary.persist(path) {
            Err(failure) if cfg!(windows) => temporary = failure.path,
            done => return Ok(done?),
        }
        std::thread::sleep(REPLACE_PAUSE);
    }
    Ok(temporary.persist(path)?)
}

/// The folders that hold this run's temporary files.
type Claims = BTreeMap<PathBuf, Option<FolderLock>>;

fn stage(
    path: &Path,
    bytes: &[u8],
    sync: bool,
    new_folders: &mut Vec<PathBuf>,
    claims: &mut Claims,
) -> io::Result<TempPath> {
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let folder = path.parent().unwrap_or(Path::new(""));
    let absent = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
    let to_create: Vec<&Path> = folder.ancestors().take_while(absent).collect();
    new_folders.extend(to_create.into_iter().rev().map(Path::to_owned));
    fs::create_dir_all(folder)?;
    if claims.len() < MAX_CLAIMS {
        (claims.entry(folder.to_owned())).or_insert_with(|| temporaries::claim(folder));
    }

    let mut file = temporaries::create(folder)?;
    file.as_file_mut().write_all(bytes)?;
    if let Ok(old) = fs::metadata(path) {
        // Windows would refuse it only when other files have been replaced.
        if cfg!(windows) && old.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        file.as_file().set_permissions(old.permissions())?;
    }
    if sync {
        file.as_file().sync_data()?;
    }
    Ok(file.into_temp_path())
}

/// Where `path` really leads once links are followed, even if its last parts do not exist yet.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path).map_err(|cause| Error::io("find", path, &cause))?;
    let present = (absolute.ancestors())
        .find(|ancestor| ancestor.symlink_metadata().is_ok())
        .unwrap_or(&absolute);
    let mut resolved =
        (present.canonicalize()).map_err(|cause| Error::io("follow", path, &cause))?;
    for part in absolute.components().skip(present.components().count()) {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            _ => resolved.push(part),
        }
    }
    Ok(resolved)
}

/// A resolved path for people and for git, which do not know the `\\?\` that Windows puts before it.
pub fn spelled(path: &Path) -> String {
    dunce::simplified(path).display().to_string()
}

/// The path that leads `levels` folders up.
pub fn climb(levels: usize) -> PathBuf {
    std::iter::repeat_n("..", levels).collect()
}

/// A relative path as stored files spell it, the same on every system.
pub fn portable(path: &Path) -> String {
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    parts.join("/")
}
