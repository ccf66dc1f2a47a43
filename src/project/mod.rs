//! The project: the nearest folder upward that holds `shaders/`.

pub mod drift;
pub mod files;
mod folder_lock;
mod images;
#[cfg(feature = "cli")]
pub mod inputs;
pub mod port;
pub mod regenerate;
mod samplers;
pub mod temporaries;
mod variants;

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::error::{Error, Result};
use files::Changes;
use folder_lock::FolderLock;

pub const PORTS: &str = "shaders";
pub const UPSTREAMS: &str = "upstream";
pub const MANIFEST: &str = "port.toml";
pub const LOCK: &str = "port.lock";

/// A folder that holds ports under `shaders/`.
#[derive(Clone, Debug)]
pub struct Project {
    /// Relative to the current folder, so that a path in a message is short and can be opened.
    root: PathBuf,
}

impl Project {
    /// The nearest folder, from the current one upward, that holds `shaders/`.
    pub fn find() -> Result<Self> {
        Self::nearest()?.ok_or_else(|| {
            Error::input("no project here: no folder from here upward holds `shaders/`").help(
                "start one with `shaderport add SOURCE` or `shaderport add --example temporal`",
            )
        })
    }

    /// The project around the current folder if it has a port, else a new one in the current folder.
    ///
    /// Many folders are called `shaders`: one further up that holds no port is not ours to write in.
    pub(crate) fn find_or_start() -> Result<Self> {
        let has_ports = |project: &Self| project.all_ports().is_ok_and(|ports| !ports.is_empty());
        Ok(Self::nearest()?
            .filter(has_ports)
            .unwrap_or(Self::at(PathBuf::new())))
    }

    /// The project whose `shaders/` is in `root`.
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    fn nearest() -> Result<Option<Self>> {
        let here =
            std::env::current_dir().map_err(|cause| Error::io("find", Path::new("."), &cause))?;
        let levels = here
            .ancestors()
            .position(|folder| folder.join(PORTS).is_dir());
        Ok(levels.map(|levels| Self::at(files::climb(levels))))
    }

    pub(crate) fn path(&self, inside: impl AsRef<Path>) -> PathBuf {
        self.root.join(inside)
    }

    pub(crate) fn port_dir(&self, port: &str) -> PathBuf {
        self.path(PORTS).join(port)
    }

    /// The root as an absolute path, free of links.
    pub(crate) fn real_root(&self) -> Result<PathBuf> {
        files::resolve(&self.path("."))
    }

    /// The ports that a command was given, or all of them if it was given none.
    pub(crate) fn ports(&self, asked: &[String]) -> Result<Vec<String>> {
        if !asked.is_empty() {
            let ports = asked.iter().map(|name| self.port_or_variant(name));
            return ports.process_results(|ports| ports.unique().collect());
        }
        let all = self.all_ports()?;
        if all.is_empty() {
            let folder = self.path(PORTS);
            return Err(Error::input(format_args!(
                "{} holds no port: no folder in it has a {MANIFEST}",
                folder.display()
            ))
            .help("add one with `shaderport add SOURCE`"));
        }
        Ok(all)
    }

    /// As [`Self::port`], or `<port>/<variant>`, whether or not the port has that variant.
    pub(crate) fn port_or_variant(&self, asked: &str) -> Result<String> {
        self.port(asked).or_else(|error| {
            match asked.trim_end_matches(['/', '\\']).rsplit_once(['/', '\\']) {
                Some((port, variant)) => {
                    Ok(format!("{}/{variant}", self.port(port).or(Err(error))?))
                }
                None => Err(error),
            }
        })
    }

    /// A port by its name, or by the path of its folder or manifest, as a shell completes it.
    pub(crate) fn port(&self, asked: &str) -> Result<String> {
        let all = self.all_ports()?;
        let as_path = Path::new(asked).canonicalize().ok();
        let is_at = |path: PathBuf| as_path.is_some() && path.canonicalize().ok() == as_path;
        let by_name = all
            .iter()
            .find(|name| *name == asked.trim_end_matches(['/', '\\']));
        let by_path = || {
            (all.iter()).find(|name| {
                is_at(self.port_dir(name)) || is_at(self.port_dir(name).join(MANIFEST))
            })
        };
        by_name.or_else(by_path).cloned().ok_or_else(|| {
            let error = Error::input(format_args!(
                "no port named `{asked}` in {}",
                self.path(PORTS).display()
            ));
            match all.is_empty() {
                true => error.help("add one with `shaderport add SOURCE`"),
                false => error.help(format_args!("the ports are: {}", all.join(", "))),
            }
        })
    }

    /// The names of its ports, sorted.
    ///
    /// A folder with a lock and no manifest counts, so that its orphaned files are not passed over.
    pub fn all_ports(&self) -> Result<Vec<String>> {
        let folder = self.path(PORTS);
        if !folder.is_dir() {
            return Ok(Vec::new());
        }
        let mut names = file_names(&folder)?;
        let has = |name: &str, file| folder.join(name).join(file).exists();
        names.retain(|name| has(name, MANIFEST) || has(name, LOCK));
        Ok(names)
    }

    /// Fails if `path`, with links followed, is not in the project.
    pub(crate) fn contain(&self, path: &Path) -> Result<()> {
        let real = files::resolve(path)?;
        if real.starts_with(self.real_root()?) {
            return Ok(());
        }
        Err(Error::input(format_args!("{} leads outside the project, to {}", path.display(), files::spelled(&real)))
            .help("shaderport follows no path or symbolic link out of the project; put the files inside it"))
    }

    /// The only way that a command changes a project. The caller holds [`Self::exclusive`].
    pub(crate) fn commit(&self, changes: Changes) -> Result<()> {
        changes.paths().try_for_each(|path| self.contain(path))?;
        temporaries::remove_leftovers(&self.path("."));
        for folder in [PORTS, UPSTREAMS] {
            temporaries::sweep(&self.path(folder));
        }
        changes.commit()
    }

    /// Keeps other runs from changing the project until the result is dropped.
    ///
    /// A file system that has no locks still replaces each file whole.
    pub(crate) fn exclusive(&self) -> Option<FolderLock> {
        FolderLock::exclusive(&self.path("."))
    }
}

/// The names in a folder, sorted.
pub fn file_names(folder: &Path) -> Result<Vec<String>> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let entries = entries.map_err(|cause| Error::io("list", folder, &cause))?;
    let name = |entry: &fs::DirEntry| entry.file_name().to_string_lossy().into_owned();
    Ok(entries.iter().map(name).sorted().collect())
}
