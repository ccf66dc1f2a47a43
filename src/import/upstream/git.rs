//! Runs git on a repository: the user's checkout, which is only read, or a temporary clone.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::error::{Error, Result, Status};
use crate::project::files;
use crate::project::temporaries::ScratchFolder;

/// Inside a git hook these name the user's repository, not the one being read.
const HOOK_VARIABLES: [&str; 5] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
];

pub enum Repository {
    /// By its root, free of links.
    Checkout(PathBuf),
    Clone {
        dir: ScratchFolder,
        url: String,
    },
}

/// Who chose a URL. git allows fewer protocols for one that came with somebody else's files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ChosenBy {
    User,
    Upstream,
}

impl Repository {
    /// The checkout that holds `folder`. The error is git's own, such as its refusal of another user's repository.
    pub fn around(folder: &Path) -> Result<Self> {
        let arguments = ["rev-parse", "--show-toplevel"];
        let root = line(git().current_dir(folder).args(arguments))?;
        let root = Path::new(&root);
        (root.canonicalize().map(Self::Checkout)).map_err(|cause| Error::io("read", root, &cause))
    }

    /// Clones `url`, leaving large files such as pictures on the server. A folder lends its objects.
    pub fn clone(url: &str, chosen_by: ChosenBy) -> Result<Self> {
        let dir = ScratchFolder::new()?;
        let saving = match Path::new(url).is_dir() {
            true => "--shared",
            false => "--filter=blob:limit=1m",
        };
        let mut command = git();
        if chosen_by == ChosenBy::Upstream {
            command.env("GIT_PROTOCOL_FROM_USER", "0");
        }
        let flags = ["clone", "--quiet", "--bare", "--origin=origin", saving];
        stdout(command.args(flags).args(["--", url]).arg(dir.path()))?;
        Ok(Self::Clone {
            dir,
            url: url.to_owned(),
        })
    }

    /// Where it was opened or cloned from, if that is a folder on this machine.
    pub fn folder(&self) -> Option<&Path> {
        match self {
            Self::Checkout(root) => Some(root),
            Self::Clone { url, .. } => {
                let path = url.strip_prefix("file://").unwrap_or(url);
                let path = path.strip_prefix("localhost").unwrap_or(path);
                Some(Path::new(path)).filter(|path| path.is_absolute() && path.is_dir())
            }
        }
    }

    /// The URL of its `origin`.
    pub fn origin(&self) -> Option<String> {
        match self {
            Self::Clone { url, .. } => Some(url.clone()),
            Self::Checkout(root) => {
                let url = line(self.git().args(["config", "remote.origin.url"])).ok()?;
                let on_disk = root.join(&url).canonicalize();
                Some(on_disk.map_or(url, |folder| files::spelled(&folder)))
            }
        }
    }

    /// The id of the commit that `revision` names here, or as a branch of `origin`.
    ///
    /// A clone also asks its origin, for what cloning leaves behind, such as `refs/pull/7/head`.
    pub fn find(&self, revision: &str) -> Result<Option<String>> {
        let names = [
            revision.to_owned(),
            format!("refs/remotes/origin/{revision}"),
        ];
        for name in &names {
            if let Some(id) = self.commit_id(name)? {
                return Ok(Some(id));
            }
        }
        let is_id = revision.len() >= 40 && revision.chars().all(|c| c.is_ascii_hexdigit());
        if let Self::Clone { url, .. } = self {
            for name in &names {
                let mut fetch = self.git();
                fetch.args(["fetch", "--quiet", "--", "origin", name]);
                // git's exit code does not tell a missing name from a failure to connect.
                if has_ref(url, name)? {
                    stdout(&mut fetch)?;
                } else if !is_id || !run(&mut fetch)?.status.success() {
                    continue;
                }
                return self.commit_id("FETCH_HEAD");
            }
        }
        Ok(None)
    }

    fn commit_id(&self, name: &str) -> Result<Option<String>> {
        let flags = ["rev-parse", "--verify", "--quiet", "--end-of-options"];
        let output = run(self.git().args(flags).arg(format!("{name}^{{commit}}")))?;
        match output.status.code() {
            Some(1) => Ok(None),
            _ => succeeded(output).map(|id| Some(trimmed(&id))),
        }
    }

    pub fn output(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        stdout(self.git().args(arguments))
    }

    fn git(&self) -> Command {
        let mut command = git();
        match self {
            Self::Checkout(root) => command.current_dir(root),
            // Under `safe.bareRepository=explicit`, git does not find a bare repository by itself.
            Self::Clone { dir, .. } => {
                command.args([OsStr::new("--git-dir"), dir.path().as_os_str()])
            }
        };
        command
    }
}

/// Whether the repository at `url` has a branch, a tag or another reference of this name.
pub fn has_ref(url: &str, name: &str) -> Result<bool> {
    let listing = line(git().args(["ls-remote", "--", url, name]))?;
    let refs = listing.lines().filter_map(|line| line.split('\t').nth(1));
    let prefixes = ["", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"];
    Ok(refs
        .filter_map(|found| found.strip_suffix(name))
        .any(|own| prefixes.contains(&own)))
}

pub fn is_bare(folder: &Path) -> bool {
    folder.join("HEAD").is_file() && folder.join("objects").is_dir() && folder.join("refs").is_dir()
}

fn git() -> Command {
    let mut command = Command::new("git");
    command
        .args(["-c", "protocol.ext.allow=never"])
        .stdin(Stdio::null());
    for variable in HOOK_VARIABLES {
        command.env_remove(variable);
    }
    command
}

fn run(command: &mut Command) -> Result<Output> {
    command.output().map_err(|cause| {
        Error::input(format_args!("cannot run git: {cause}"))
            .help("install git, or give a folder as the source")
            .with_status(Status::CannotRun)
    })
}

fn succeeded(output: Output) -> Result<Vec<u8>> {
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(Error::input(format_args!(
            "git failed: {}",
            trimmed(&output.stderr)
        ))),
    }
}

fn stdout(command: &mut Command) -> Result<Vec<u8>> {
    succeeded(run(command)?)
}

fn line(command: &mut Command) -> Result<String> {
    stdout(command).map(|bytes| trimmed(&bytes))
}

fn trimmed(bytes: &[u8]) -> String {
    (String::from_utf8_lossy(bytes).trim_end_matches(['\r', '\n'])).to_owned()
}
