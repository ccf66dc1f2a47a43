//! The files of a source, whether a folder or a commit. Each read names a fence: a folder that no link may lead out of.

use std::path::PathBuf;

use super::commit::Commit;
use super::paths::{is_within, join};
use crate::error::{Error, Result};
use crate::project::{file_names, files};

const MAX_LINK_HOPS: usize = 40;

pub enum Tree {
    /// A folder, by its path free of links.
    Folder(PathBuf),
    Commit(Commit),
}

impl Tree {
    /// The files directly in `folder`, or at any depth. Hidden ones and those in linked folders are left out.
    pub fn list(&self, folder: &str, deep: bool, fence: &str) -> Result<Vec<String>> {
        let real = self.resolve(folder, fence)?;
        let mut found = Vec::new();
        match self {
            Self::Commit(commit) => {
                let wanted = |rest: &str| {
                    (deep || !rest.contains('/'))
                        && !rest.split('/').any(|part| part.starts_with('.'))
                };
                let inside = commit.files(&real, &wanted);
                found.extend(inside.iter().map(|rest| join(folder, rest)));
            }
            Self::Folder(root) if root.join(&real).is_dir() => {
                let names = file_names(&root.join(&real))?;
                for name in names.iter().filter(|name| !name.starts_with('.')) {
                    let path = join(folder, name);
                    let on_disk = root.join(&path);
                    if !on_disk.is_dir() {
                        found.push(path);
                    } else if deep && !on_disk.is_symlink() {
                        found.extend(self.list(&path, true, fence)?);
                    }
                }
            }
            Self::Folder(_) => {}
        }
        Ok(found)
    }

    /// `None` if there is no such file. A link that leads out of the folder `fence` is an error.
    pub fn read(&self, path: &str, fence: &str) -> Result<Option<Vec<u8>>> {
        let real = self.resolve(path, fence)?;
        match self {
            Self::Folder(root) => {
                let on_disk = root.join(real);
                on_disk.is_file().then(|| files::read(&on_disk)).transpose()
            }
            Self::Commit(commit) => commit.file(&real),
        }
    }

    /// `path` free of links and of `..`, which climbs from where a link has led, as on a disk.
    pub fn resolve(&self, path: &str, fence: &str) -> Result<String> {
        let real = match self {
            Self::Folder(root) => {
                let real = files::resolve(&root.join(path))?;
                real.strip_prefix(root).ok().map(files::portable)
            }
            Self::Commit(commit) => follow_links(commit, path)?,
        };
        real.filter(|real| is_within(real, fence)).ok_or_else(|| {
            Error::input(format_args!("`{path}` leads through a symbolic link to outside the source"))
                .help("nothing outside the source is copied; put the file itself there, or add a folder that holds both")
        })
    }
}

/// `None` if the path leaves the commit.
fn follow_links(commit: &Commit, path: &str) -> Result<Option<String>> {
    let mut ahead: Vec<String> = path.rsplit('/').map(str::to_owned).collect();
    let (mut behind, mut hops) = (Vec::new(), 0);
    while let Some(part) = ahead.pop() {
        match part.as_str() {
            "" | "." => {}
            ".." if behind.pop().is_none() => return Ok(None),
            ".." => {}
            _ => match commit.link(&join(&behind.join("/"), &part))? {
                None => behind.push(part),
                Some(target) if target.starts_with('/') => return Ok(None),
                Some(_) if hops == MAX_LINK_HOPS => {
                    return Err(Error::input(format_args!(
                        "`{path}` leads through symbolic links that form a circle"
                    )));
                }
                Some(target) => {
                    hops += 1;
                    ahead.extend(target.rsplit('/').map(str::to_owned));
                }
            },
        }
    }
    Ok(Some(behind.join("/")))
}
