//! The files of a source, whether a folder or a commit. Nothing outside it can be read through here.

use std::path::{Path, PathBuf};

use super::git::Commit;
use crate::error::{Error, Result};
use crate::project::file_names;
use crate::project::files;

const MAX_LINK_HOPS: usize = 16;

/// Paths are relative to the tree's root and separated by `/`.
pub enum Tree {
    /// A folder, by its path free of links.
    Folder(PathBuf),
    Commit(Commit),
}

impl Tree {
    /// The files directly in `folder`, or at any depth. Hidden ones and linked folders are left out.
    pub fn list(&self, folder: &str, deep: bool) -> Result<Vec<String>> {
        let mut found = Vec::new();
        match self {
            Self::Commit(commit) => {
                let wanted = |rest: &str| {
                    (deep || !rest.contains('/'))
                        && !rest.split('/').any(|part| part.starts_with('.'))
                };
                found.extend(
                    commit
                        .paths()
                        .filter(|path| relative(path, folder).is_some_and(wanted))
                        .cloned(),
                );
            }
            Self::Folder(root) if inside(root, folder)?.is_dir() => {
                for name in file_names(&root.join(folder))?
                    .iter()
                    .filter(|name| !name.starts_with('.'))
                {
                    let path = join(folder, name);
                    let on_disk = root.join(&path);
                    if !on_disk.is_dir() {
                        found.push(path);
                    } else if deep && !on_disk.is_symlink() {
                        found.extend(self.list(&path, true)?);
                    }
                }
            }
            Self::Folder(_) => {}
        }
        Ok(found)
    }

    /// `None` if there is no such file. A link that leaves the tree is an error.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self {
            Self::Folder(root) => {
                let real = inside(root, path)?;
                real.is_file().then(|| files::read(&real)).transpose()
            }
            Self::Commit(commit) => {
                let mut at = path.to_owned();
                for _ in 0..MAX_LINK_HOPS {
                    match commit.read(&at)? {
                        Some(target) if commit.is_link(&at) => {
                            at = follow(parent(&at), &String::from_utf8_lossy(&target))
                                .ok_or_else(|| leaves(path))?;
                        }
                        found => return Ok(found),
                    }
                }
                Err(Error::input(format_args!(
                    "`{path}` is a symbolic link that leads round in a circle"
                )))
            }
        }
    }
}

fn inside(root: &Path, path: &str) -> Result<PathBuf> {
    Some(files::resolve(&root.join(path))?)
        .filter(|real| real.starts_with(root))
        .ok_or_else(|| leaves(path))
}

fn leaves(path: &str) -> Error {
    Error::input(format_args!("`{path}` is a symbolic link that leads outside the source"))
        .help("nothing outside the source is copied; put the file itself there, or add a folder that holds both")
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        name.to_owned()
    } else {
        format!("{folder}/{name}")
    }
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `path` as seen from `folder`, if it is in it.
pub fn relative<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    if folder.is_empty() {
        Some(path)
    } else {
        path.strip_prefix(folder)?.strip_prefix('/')
    }
}

/// Where `written` leads from `folder`. `None` if it is absolute or climbs out of the tree.
pub fn follow(folder: &str, written: &str) -> Option<String> {
    if written.starts_with(['/', '\\']) || written.contains(':') {
        return None;
    }
    let mut parts = Vec::new();
    for part in folder.split('/').chain(written.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
