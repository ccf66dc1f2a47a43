//! Taking a copy of somebody else's shaders: which files, from which revision, under which licence.

mod git;
pub mod licence;
pub mod notice;
mod staged;
pub mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use shaderport_manifest::lock::{Origin, fingerprint, plain_text};
use shaderport_translate::Stage;

use crate::error::{Error, Result};
use crate::project::files;
use crate::project::{Project, UPSTREAMS};
use git::Commit;
pub use staged::Staged;
use tree::{Tree, file_name, follow, join, parent, relative};

/// File contents by their path in the upstream folder.
pub type Files = BTreeMap<String, Vec<u8>>;

/// An upstream, read into memory.
pub struct Snapshot {
    pub origin: Origin,
    pub files: Files,
    /// The folders that `#include` must search, besides that of the including file.
    pub include_dirs: Vec<String>,
    /// The folder of the source that `files` are relative to.
    pub base: String,
}

/// A source, opened.
struct Opened {
    tree: Tree,
    /// Where the source is in the tree, which may be a whole checkout. Shaders never come from above it.
    fence: String,
    /// The commit that a folder is a checkout of.
    head: Option<Commit>,
}

impl Snapshot {
    /// Reads `origin.path` of `origin.source` at `revision`, or else as it is now.
    pub fn take(project: &Project, origin: &Origin, revision: Option<&str>) -> Result<Self> {
        let opened = open(project, &origin.source, revision)?;
        let asked = origin.path.as_deref().unwrap_or("");
        let start = follow("", asked).and_then(|path| follow(&opened.fence, &path));
        let start = start.ok_or_else(|| {
            Error::input(format_args!("the path `{asked}` is not inside the source"))
        })?;

        let mut gathered = Gathered {
            opened: &opened,
            start: &start,
            files: Files::new(),
            include_dirs: BTreeSet::new(),
        };
        // A source that holds the project holds its copies too.
        let copies = project.real_root()?.join(UPSTREAMS);
        let copies = match &opened.tree {
            Tree::Folder(root) if !root.join(&start).starts_with(&copies) => {
                copies.strip_prefix(root).ok().map(files::portable)
            }
            _ => None,
        };
        gathered.add_shaders(copies.as_deref())?;
        if gathered.files.is_empty() {
            return Err(Error::input(format_args!(
                "no GLSL file in {}",
                Path::new(&origin.source).join(asked).display()
            ))
            .help(
                "shaders are found by extension: .vert, .frag, .comp, .vs, .fs, .glsl and the like",
            ));
        }
        let Gathered {
            files,
            include_dirs,
            ..
        } = gathered;
        let base = common_folder(
            files
                .keys()
                .map(|path| parent(path))
                .chain(include_dirs.iter().map(String::as_str)),
        );
        let licences = find_licences(&opened.tree, &base)?;

        let mut origin = origin.clone();
        origin.source = without_credentials(&origin.source);
        origin.revision = match (&opened.tree, &opened.head) {
            (Tree::Commit(commit), _) => Some(commit.id.clone()),
            (_, Some(head))
                if files
                    .iter()
                    .all(|(path, bytes)| is_committed(head, path, bytes)) =>
            {
                Some(head.id.clone())
            }
            _ => None,
        };
        let rebased = |path: &str| relative(path, &base).unwrap_or(".").to_owned();
        let files = files
            .into_iter()
            .map(|(path, bytes)| (rebased(&path), bytes));
        Ok(Self {
            origin,
            files: files.chain(licences).collect(),
            include_dirs: include_dirs.iter().map(|dir| rebased(dir)).collect(),
            base: relative(&base, &opened.fence)
                .unwrap_or_default()
                .to_owned(),
        })
    }

    /// Where the user would look for its files.
    pub fn shown_as(&self, project: &Project) -> PathBuf {
        let source = &self.origin.source;
        if is_url(source) {
            PathBuf::from(source)
        } else {
            project.path(source)
        }
        .join(&self.base)
    }
}

pub fn is_url(source: &str) -> bool {
    // `host:path` is git's short form for ssh; `C:\..` is a drive.
    source
        .split_once(':')
        .is_some_and(|(before, _)| before.len() > 1 && !before.contains(['/', '\\']))
}

fn open(project: &Project, source: &str, revision: Option<&str>) -> Result<Opened> {
    let of_commit = |commit, fence| Opened {
        tree: Tree::Commit(commit),
        fence,
        head: None,
    };
    if let Some(repository) = source
        .strip_prefix("file://")
        .map(Path::new)
        .filter(|path| path.is_dir())
    {
        return Ok(of_commit(
            Commit::open(repository, revision)?,
            String::new(),
        ));
    }
    let on_disk = project.path(source);
    if is_url(source) && !on_disk.exists() {
        return Ok(of_commit(Commit::fetch(source, revision)?, String::new()));
    }
    let folder: PathBuf = on_disk
        .canonicalize()
        .map_err(|cause| Error::io("read", &on_disk, &cause))?;
    if git::is_bare(&folder) {
        return Ok(of_commit(Commit::open(&folder, revision)?, String::new()));
    }
    let checkout = git::checkout_root(&folder).filter(|root| folder.starts_with(root));
    let fence = |root: &Path| files::portable(folder.strip_prefix(root).unwrap_or(&folder));
    if revision.is_some() {
        let root = checkout.ok_or_else(|| {
            Error::input(format_args!(
                "--rev needs a git repository, and {source} is a plain folder"
            ))
        })?;
        return Ok(of_commit(Commit::open(&root, revision)?, fence(&root)));
    }
    // A checkout that holds the project too is the user's own: its licence and history are not upstream's.
    let project_root = project.real_root()?;
    let checkout = checkout.filter(|root| *root == folder || !project_root.starts_with(root));
    let tracked = checkout.and_then(|root| {
        let head = Commit::open(&root, None).ok()?;
        let fence = fence(&root);
        let tracks = head.paths().any(|path| relative(path, &fence).is_some());
        tracks.then_some(Opened {
            tree: Tree::Folder(root),
            fence,
            head: Some(head),
        })
    });
    Ok(tracked.unwrap_or(Opened {
        tree: Tree::Folder(folder),
        fence: String::new(),
        head: None,
    }))
}

fn is_committed(head: &Commit, path: &str, bytes: &[u8]) -> bool {
    matches!(head.read(path), Ok(Some(committed)) if fingerprint(&committed) == fingerprint(bytes))
}

/// The shaders under `start`, and all that they include.
struct Gathered<'a> {
    opened: &'a Opened,
    start: &'a str,
    files: Files,
    include_dirs: BTreeSet<String>,
}

impl Gathered<'_> {
    fn add_shaders(&mut self, except_in: Option<&str>) -> Result<()> {
        let mut pending = self.opened.tree.list(self.start, true)?;
        pending.retain(|path| {
            is_shader(path) && except_in.is_none_or(|folder| relative(path, folder).is_none())
        });
        if pending.is_empty() {
            pending.push(self.start.to_owned());
        }
        while let Some(path) = pending.pop() {
            if self.files.contains_key(&path) {
                continue;
            }
            let Some(bytes) = self.read(&path)? else {
                continue;
            };
            for name in included_names(&plain_text(&bytes)) {
                pending.extend(self.locate(&path, name)?);
            }
            self.files.insert(path, bytes);
        }
        Ok(())
    }

    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let Opened { tree, fence, .. } = self.opened;
        match (relative(path, fence), tree) {
            (None, _) => Ok(None),
            (Some(inside), Tree::Folder(root)) => Tree::Folder(root.join(fence)).read(inside),
            (Some(_), Tree::Commit(_)) => tree.read(path),
        }
    }

    /// An include that is not found is left for the translator to report: it may be in a dead `#if`.
    fn locate(&mut self, includer: &str, name: &str) -> Result<Option<String>> {
        let above = std::iter::successors(Some(parent(includer)), |folder| {
            (!folder.is_empty()).then(|| parent(folder))
        });
        let folders = above.flat_map(|folder| [folder.to_owned(), join(folder, "include")]);
        for (index, folder) in folders.enumerate() {
            if let Some(path) = follow(&folder, name)
                && self.read(&path)?.is_some()
            {
                self.include_dirs.extend((index > 0).then_some(folder));
                return Ok(Some(path));
            }
        }
        Ok(None)
    }
}

pub fn is_shader(path: &str) -> bool {
    Stage::from_path(Path::new(path)).is_some() || path.to_lowercase().ends_with(".glsl")
}

pub fn included_names(glsl: &str) -> impl Iterator<Item = &str> {
    glsl.lines().filter_map(|line| {
        let directive = line
            .trim_start()
            .strip_prefix('#')?
            .trim_start()
            .strip_prefix("include")?;
        directive
            .trim_start()
            .strip_prefix(['"', '<'])?
            .split(['"', '>'])
            .next()
    })
}

fn common_folder<'a>(folders: impl Iterator<Item = &'a str>) -> String {
    let shared = folders.reduce(|mut common, folder| {
        while common != folder && relative(folder, common).is_none() {
            common = parent(common);
        }
        common
    });
    shared.unwrap_or_default().to_owned()
}

/// The licence files of the nearest folder, from `folder` upward, that has any.
fn find_licences(tree: &Tree, folder: &str) -> Result<Files> {
    let mut found = Files::new();
    for path in tree
        .list(folder, false)?
        .iter()
        .filter(|path| licence::is_licence_file(path))
    {
        found.extend(
            tree.read(path)?
                .map(|bytes| (file_name(path).to_owned(), bytes)),
        );
    }
    match found.is_empty() && !folder.is_empty() {
        true => find_licences(tree, parent(folder)),
        false => Ok(found),
    }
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
    let shared = root
        .ancestors()
        .enumerate()
        .find_map(|(up, ancestor)| Some((up, folder.strip_prefix(ancestor).ok()?)));
    let mut origin = Origin::new(
        match shared.filter(|(up, _)| given.is_relative() || *up == 0) {
            Some((0, rest)) if rest.as_os_str().is_empty() => ".".to_owned(),
            Some((up, rest)) => files::portable(
                &std::iter::repeat_n("..", up)
                    .collect::<PathBuf>()
                    .join(rest),
            ),
            None => folder.display().to_string(),
        },
    );
    origin.path =
        file.or(path.map(|path| path.replace('\\', "/").trim_end_matches('/').to_owned()));
    Ok(origin)
}

/// A lock and NOTICE get committed, and a token in a URL must not be.
fn without_credentials(source: &str) -> String {
    let Some((scheme, rest)) = source
        .split_once("://")
        .filter(|(scheme, _)| scheme.starts_with("http"))
    else {
        return source.to_owned();
    };
    let host = rest.split('/').next().unwrap_or(rest);
    format!(
        "{scheme}://{}",
        &rest[host.rfind('@').map_or(0, |at| at + 1)..]
    )
}

/// The hash of each file, as a lock pins it.
pub fn pins(files: &Files) -> BTreeMap<String, String> {
    files
        .iter()
        .map(|(name, bytes)| (name.clone(), fingerprint(bytes)))
        .collect()
}

pub fn warn_if_unlicensed(files: &Files) {
    if licence::licence_files(files).next().is_none() {
        crate::cli::output::warn(
            "the source has no licence file (LICENSE, COPYING): make sure that you may use and ship these shaders",
        );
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
