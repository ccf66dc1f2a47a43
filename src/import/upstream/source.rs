//! What the user names as a source: a folder, a checkout, a bare repository or a URL.

use std::path::{Path, PathBuf};

use shaderport_manifest::lock::{Origin, fingerprint};

use super::commit::Commit;
use super::git::{self, ChosenBy, Repository};
use super::paths::{is_within, relative};
use super::tree::Tree;
use crate::error::{Error, Result, Warning};
use crate::project::{Project, files};

/// A source, opened.
pub struct UpstreamSource {
    pub tree: Tree,
    /// Where the source is in the tree, which may be a whole checkout. Shaders never come from above it.
    pub fence: String,
    /// The commit that a folder is a checkout of.
    head: Option<Tree>,
}

impl UpstreamSource {
    /// Opens `source` at `revision`; or else a URL at its `HEAD`, and a folder as it is now.
    pub fn open(
        project: &Project,
        source: &str,
        revision: Option<&str>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
        let of_commit = |repository, fence| {
            Ok(Self {
                tree: Tree::Commit(Commit::open(repository, revision)?),
                fence,
                head: None,
            })
        };
        let as_file_url = (source.strip_prefix("file://").map(PathBuf::from))
            .filter(|path| path.is_absolute() && path.is_dir());
        let on_disk = as_file_url.clone().unwrap_or_else(|| project.path(source));
        if is_url(source) && !on_disk.exists() {
            return of_commit(Repository::clone(source, ChosenBy::User)?, String::new());
        }
        let folder =
            (on_disk.canonicalize()).map_err(|cause| Error::io("read", &on_disk, &cause))?;
        if git::is_bare(&folder) {
            // Cloned, so that git checks its owner and acts on none of its settings.
            let clone = Repository::clone(&files::spelled(&folder), ChosenBy::User)?;
            return of_commit(clone, String::new());
        }
        let root = (folder.ancestors()).find(|above| above.join(".git").exists());
        if revision.is_none() && as_file_url.is_none() {
            // A checkout that holds the project too is the user's own: its licence and history are not upstream's.
            let project_root = project.real_root()?;
            let is_upstream_s =
                root.is_some_and(|root| root == folder || !project_root.starts_with(root));
            let tracked = is_upstream_s.then(|| Self::of_checkout(&folder));
            let tracked = tracked.unwrap_or(Ok(None)).unwrap_or_else(|error| {
                warnings.push(Warning::new(format_args!(
                    "{source} is in a git repository that cannot be read, so no revision is pinned: {}",
                    error.cause()
                )));
                None
            });
            return Ok(tracked.unwrap_or(Self {
                tree: Tree::Folder(folder),
                fence: String::new(),
                head: None,
            }));
        }
        if root.is_none() {
            let needs = revision.map_or("a file:// URL", |_| "--rev");
            return Err(Error::input(format_args!(
                "{needs} needs a git repository, and {source} is a plain folder"
            )));
        }
        let (repository, _, fence) = checkout_around(&folder)?;
        of_commit(repository, fence)
    }

    /// `None` if the checkout tracks nothing in `folder`.
    fn of_checkout(folder: &Path) -> Result<Option<Self>> {
        let (repository, root, fence) = checkout_around(folder)?;
        let head = Commit::find(repository, "HEAD")?;
        let head = head.filter(|head| head.paths().any(|path| relative(path, &fence).is_some()));
        Ok(head.map(|head| Self {
            tree: Tree::Folder(root),
            fence,
            head: Some(Tree::Commit(head)),
        }))
    }

    /// The commit that has each of these files as given, by its path in the tree.
    pub fn revision<'a>(
        &self,
        mut files: impl Iterator<Item = (&'a str, &'a [u8])>,
    ) -> Option<String> {
        match (&self.tree, &self.head) {
            (Tree::Commit(commit), _) => Some(commit.id.clone()),
            (_, Some(head @ Tree::Commit(commit))) => files
                .all(|(path, bytes)| {
                    let committed = head.read(path, &self.fence);
                    matches!(committed, Ok(Some(committed)) if fingerprint(&committed) == fingerprint(bytes))
                })
                .then(|| commit.id.clone()),
            _ => None,
        }
    }

    /// A warning for each submodule whose files were looked for in vain, given the paths that were `wanted`.
    pub fn missing_submodules(&self, wanted: &[String]) -> Vec<Warning> {
        let left_out = |path: &str, why: &str| {
            Warning::new(format_args!("the submodule `{path}` is left out: {why}"))
        };
        match (&self.tree, &self.head) {
            (Tree::Commit(commit), _) => (commit.failures().iter())
                .map(|(path, error)| left_out(path, error.cause()))
                .collect(),
            (Tree::Folder(root), Some(Tree::Commit(head))) => (head.submodules())
                .filter(|path| !root.join(path).join(".git").exists())
                .filter(|path| (wanted.iter()).any(|at| is_within(path, at) || is_within(at, path)))
                .map(|path| {
                    left_out(path, "it is not checked out")
                        .help("run `git submodule update --init` there, or give --rev HEAD")
                })
                .collect(),
            _ => Vec::new(),
        }
    }
}

/// The checkout that holds `folder`, its root, and the folder's path in it.
fn checkout_around(folder: &Path) -> Result<(Repository, PathBuf, String)> {
    let repository = Repository::around(folder)?;
    let root = repository.folder().unwrap_or(folder).to_owned();
    let inside = folder.strip_prefix(&root).map_err(|_| {
        Error::input(format_args!(
            "{} is not in its repository's work tree, {}",
            files::spelled(folder),
            files::spelled(&root)
        ))
    })?;
    let fence = files::portable(inside);
    Ok((repository, root, fence))
}

pub fn is_url(source: &str) -> bool {
    // `host:path` is git's short form for ssh; `C:\..` is a drive.
    source
        .split_once(':')
        .is_some_and(|(before, _)| before.len() > 1 && !before.contains(['/', '\\']))
}

/// The origin of what the user typed: a folder is named from the project root.
pub fn origin_of(project: &Project, source: &str, path: Option<&str>) -> Result<Origin> {
    let given = Path::new(source);
    if is_url(source) && !given.exists() {
        let mut origin = Origin::new(source);
        origin.path = path.map(|path| path.replace('\\', "/").trim_matches('/').to_owned());
        return Ok(origin);
    }
    let real = given
        .canonicalize()
        .map_err(|cause| Error::io("read", given, &cause))?;
    let (folder, file) = match (real.parent(), real.file_name()) {
        (Some(folder), Some(file)) if real.is_file() => {
            (folder, Some(file.to_string_lossy().into_owned()))
        }
        _ => (real.as_path(), None),
    };
    let root = project.real_root()?;
    let mut ancestors = root.ancestors().enumerate();
    let shared = ancestors.find_map(|(up, above)| Some((up, folder.strip_prefix(above).ok()?)));
    let mut origin = Origin::new(match shared {
        Some((0, rest)) if rest.as_os_str().is_empty() => ".".to_owned(),
        Some((up, rest)) if given.is_relative() || up == 0 => {
            files::portable(&files::climb(up).join(rest))
        }
        _ => files::spelled(folder),
    });
    origin.path =
        file.or(path.map(|path| path.replace('\\', "/").trim_end_matches('/').to_owned()));
    Ok(origin)
}

/// A folder that the user typed, from the source: it may be given from the current folder too.
pub fn inside(project: &Project, origin: &Origin, typed: &str) -> String {
    let on_disk = || {
        let (source, folder) = (project.path(&origin.source), Path::new(typed));
        let from_here = folder.canonicalize().ok().filter(|_| {
            folder.is_absolute() || !source.join(folder).is_dir() || typed.starts_with("..")
        })?;
        Some(files::portable(
            from_here.strip_prefix(source.canonicalize().ok()?).ok()?,
        ))
    };
    on_disk().unwrap_or_else(|| typed.replace('\\', "/"))
}

/// A lock and NOTICE get committed, and a token in a URL must not be.
pub fn without_credentials(source: &str) -> String {
    match source.split_once("://") {
        Some((scheme, rest)) if scheme.starts_with("http") => {
            let host = rest.split('/').next().unwrap_or(rest);
            let start = host.rfind('@').map_or(0, |at| at + 1);
            format!("{scheme}://{}", &rest[start..])
        }
        _ => source.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_token_in_a_url_is_not_recorded() {
        let recorded = super::without_credentials("https://me:secret@example.com/a@b.git");
        assert_eq!(recorded, "https://example.com/a@b.git");
    }
}
