//! One commit of a git repository, read without checking it out.
//!
//! Files come straight from git's objects: byte for byte, with no hook, filter or link to act on.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::error::{Error, Result, Status};

const LINK_MODE: &str = "120000";

pub struct Commit {
    repository: PathBuf,
    pub id: String,
    /// Path to blob id, and whether the blob is a symbolic link.
    blobs: BTreeMap<String, (String, bool)>,
    _clone: Option<TempDir>,
}

impl Commit {
    /// Clones `url`, leaving large files such as pictures on the server.
    pub fn fetch(url: &str, revision: Option<&str>) -> Result<Self> {
        let clone = tempfile::tempdir()
            .map_err(|cause| Error::io("create", &std::env::temp_dir(), &cause))?;
        let flags = [
            "clone",
            "--quiet",
            "--bare",
            "--filter=blob:limit=1m",
            "--",
            url,
        ]
        .map(OsStr::new);
        git(
            Path::new("."),
            flags.into_iter().chain([clone.path().as_os_str()]),
        )?;
        let commit = Self::open(clone.path(), revision)?;
        Ok(Self {
            _clone: Some(clone),
            ..commit
        })
    }

    pub fn open(repository: &Path, revision: Option<&str>) -> Result<Self> {
        let revision = revision.unwrap_or("HEAD");
        let named = format!("{revision}^{{commit}}");
        let id = line(
            repository,
            &[
                "rev-parse",
                "--verify",
                "--quiet",
                "--end-of-options",
                &named,
            ],
        )
        .ok_or_else(|| {
            Error::input(format_args!("the source has no revision `{revision}`"))
                .help("--rev takes a commit, a tag or a branch")
        })?;
        let listing = git(repository, ["ls-tree", "-r", "-z", "--full-tree", &id])?;
        let blobs = (String::from_utf8_lossy(&listing).split('\0'))
            .filter_map(|entry| {
                let (about, path) = entry.split_once('\t')?;
                match about.split(' ').collect::<Vec<_>>()[..] {
                    [mode, "blob", id] => {
                        Some((path.to_owned(), (id.to_owned(), mode == LINK_MODE)))
                    }
                    _ => None,
                }
            })
            .collect();
        Ok(Self {
            repository: repository.to_owned(),
            id,
            blobs,
            _clone: None,
        })
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.blobs.keys()
    }

    pub fn is_link(&self, path: &str) -> bool {
        self.blobs.get(path).is_some_and(|(_, is_link)| *is_link)
    }

    /// The file's bytes, or for a link its target. `None` if the commit has no such file.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.blobs
            .get(path)
            .map(|(id, _)| git(&self.repository, ["cat-file", "blob", id]))
            .transpose()
    }
}

/// The root of the checkout that holds `folder`.
pub fn checkout_root(folder: &Path) -> Option<PathBuf> {
    Path::new(&line(folder, &["rev-parse", "--show-toplevel"])?)
        .canonicalize()
        .ok()
}

pub fn is_bare(folder: &Path) -> bool {
    folder.join("HEAD").is_file()
        && line(folder, &["rev-parse", "--is-bare-repository"]).as_deref() == Some("true")
}

fn line(folder: &Path, arguments: &[&str]) -> Option<String> {
    Some(
        String::from_utf8(git(folder, arguments).ok()?)
            .ok()?
            .trim_end_matches(['\r', '\n'])
            .to_owned(),
    )
}

fn git(folder: &Path, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Vec<u8>> {
    let output = Command::new("git")
        .args(["-c", "protocol.ext.allow=never"])
        .args(arguments)
        .current_dir(folder)
        // Inside a git hook these name the user's repository, not the one being read.
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .stdin(Stdio::null())
        .output()
        .map_err(|cause| {
            Error::input(format_args!("cannot run git: {cause}"))
                .help("install git, or give a folder as the source")
                .with_status(Status::CannotRun)
        })?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(Error::input(format_args!(
            "git failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        ))),
    }
}
