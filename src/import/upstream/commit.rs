//! One commit of a git repository with its submodules, read without checking it out.
//!
//! Files come straight from git's objects: byte for byte, with no hook or filter to act on them.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::git::{self, ChosenBy, Repository};
use super::paths::{follow, join, relative};
use crate::error::{Error, Result};
use crate::project::files;

pub struct Commit {
    pub id: String,
    repository: Repository,
    entries: BTreeMap<String, TreeEntry>,
}

enum TreeEntry {
    /// By the id of its blob.
    File(String),
    /// The blob holds the target.
    Link(String),
    /// Opened when a path first leads into it.
    Submodule(String, OnceCell<Result<Commit>>),
}

impl Commit {
    /// `revision` of `repository`, or its `HEAD`. What a checkout lacks is looked for at its origin.
    pub fn open(repository: Repository, revision: Option<&str>) -> Result<Self> {
        let revision = revision.unwrap_or("HEAD");
        if let Some(id) = repository.find(revision)? {
            return Self::list(repository, id);
        }
        let missing = Error::input(format_args!("the source has no revision `{revision}`"));
        let origin = repository.origin();
        match origin.filter(|_| matches!(repository, Repository::Checkout(_))) {
            Some(url) => match git::has_ref(&url, revision) {
                Ok(true) => Self::open(Repository::clone(&url, ChosenBy::User)?, Some(revision)),
                Ok(false) => Err(missing.help("nor has its origin a reference of that name")),
                Err(error) => Err(missing.help(format_args!(
                    "its origin could not be asked: {}",
                    error.cause()
                ))),
            },
            None => Err(missing.help("--rev takes a commit, a tag, a branch or another reference")),
        }
    }

    /// `None` if the repository has no such commit.
    pub fn find(repository: Repository, revision: &str) -> Result<Option<Self>> {
        let id = repository.find(revision)?;
        id.map(|id| Self::list(repository, id)).transpose()
    }

    fn list(repository: Repository, id: String) -> Result<Self> {
        let listing = repository.output(&["ls-tree", "-r", "-z", "--full-tree", &id])?;
        let entry = |line: &str| {
            let (about, path) = line.split_once('\t')?;
            let entry = match about.split(' ').collect::<Vec<_>>()[..] {
                ["120000", _, id] => TreeEntry::Link(id.to_owned()),
                [_, "blob", id] => TreeEntry::File(id.to_owned()),
                [_, "commit", id] => TreeEntry::Submodule(id.to_owned(), OnceCell::new()),
                _ => return None,
            };
            Some((path.to_owned(), entry))
        };
        let listing = String::from_utf8_lossy(&listing);
        Ok(Self {
            entries: listing.split('\0').filter_map(entry).collect(),
            repository,
            id,
        })
    }

    /// Its own files, links and submodules, with nothing from inside a submodule.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.entries.keys()
    }

    pub fn submodules(&self) -> impl Iterator<Item = &String> {
        (self.entries.iter())
            .filter(|(_, entry)| matches!(entry, TreeEntry::Submodule(..)))
            .map(|(path, _)| path)
    }

    /// The files and links under `folder` whose path from there is `wanted`. A submodule that is not wanted is not opened.
    pub fn files(&self, folder: &str, wanted: &dyn Fn(&str) -> bool) -> Vec<String> {
        let (commit, folder) = self.owner(folder);
        let mut found = Vec::new();
        for (path, entry) in &commit.entries {
            let Some(rest) = relative(path, folder) else {
                continue;
            };
            if !matches!(entry, TreeEntry::Submodule(..)) {
                found.extend(wanted(rest).then(|| rest.to_owned()));
            } else if wanted(&format!("{rest}/"))
                && let Some(inner) = commit.submodule(path)
            {
                let inside = inner.files("", &|inside| wanted(&join(rest, inside)));
                found.extend(inside.iter().map(|inside| join(rest, inside)));
            }
        }
        found
    }

    /// The bytes of the file at `path`, which has no link in it.
    pub fn file(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let (commit, path) = self.owner(path);
        match commit.entries.get(path) {
            Some(TreeEntry::File(id)) => commit.blob(id).map(Some),
            _ => Ok(None),
        }
    }

    /// The target of the link at `path`, whose folder has no link in it.
    pub fn link(&self, path: &str) -> Result<Option<String>> {
        let (commit, path) = self.owner(path);
        match commit.entries.get(path) {
            Some(TreeEntry::Link(id)) => {
                Ok(Some(String::from_utf8_lossy(&commit.blob(id)?).into()))
            }
            _ => Ok(None),
        }
    }

    /// Each submodule that was needed and could not be opened, and why.
    pub fn failures(&self) -> Vec<(String, &Error)> {
        let mut failures = Vec::new();
        for (path, entry) in &self.entries {
            let TreeEntry::Submodule(_, opened) = entry else {
                continue;
            };
            match opened.get() {
                Some(Ok(inner)) => {
                    let outside = |(inside, error): (String, _)| (join(path, &inside), error);
                    failures.extend(inner.failures().into_iter().map(outside));
                }
                Some(Err(error)) => failures.push((path.clone(), error)),
                None => {}
            }
        }
        failures
    }

    fn blob(&self, id: &str) -> Result<Vec<u8>> {
        self.repository.output(&["cat-file", "blob", id])
    }

    /// The innermost commit that holds `path`, and the path in it.
    fn owner<'a>(&self, path: &'a str) -> (&Self, &'a str) {
        let ends = path.match_indices('/').map(|(at, _)| at);
        (ends.chain([path.len()]))
            .find_map(|end| {
                let inside = path[end..].trim_start_matches('/');
                Some(self.submodule(&path[..end])?.owner(inside))
            })
            .unwrap_or((self, path))
    }

    fn submodule(&self, path: &str) -> Option<&Self> {
        let TreeEntry::Submodule(id, opened) = self.entries.get(path)? else {
            return None;
        };
        let commit = opened.get_or_init(|| self.open_submodule(path, id));
        commit.as_ref().ok()
    }

    /// From a copy on this machine that has the commit, or else from the URL in `.gitmodules`.
    fn open_submodule(&self, path: &str, id: &str) -> Result<Self> {
        let (name, url) = self.declaration(path).unzip();
        let home = self.repository.folder();
        let checked_out = follow("", path).map(|path| (path.clone(), join(&path, ".git")));
        let stored = (name.and_then(|name| follow("", &name)).into_iter()).flat_map(|name| {
            [".git/modules", "modules"].map(|store| (join(store, &name), join(store, &name)))
        });
        for (folder, marker) in checked_out.into_iter().chain(stored) {
            if let Some(home) = home.filter(|home| home.join(&marker).exists()) {
                let folder = home.join(&folder);
                let copy = match git::is_bare(&folder) {
                    true => Repository::clone(&files::spelled(&folder), ChosenBy::User)?,
                    false => Repository::around(&folder)?,
                };
                if let Some(commit) = Self::find(copy, id)? {
                    return Ok(commit);
                }
            }
        }
        let url = url.ok_or_else(|| Error::input("`.gitmodules` gives it no URL"))?;
        let base = self.repository.origin();
        let base = base.or_else(|| home.map(files::spelled));
        // A repository from elsewhere must not reach into this machine's.
        let chosen_by = home.map_or(ChosenBy::Upstream, |_| ChosenBy::User);
        let clone = Repository::clone(&submodule_url(&base.unwrap_or_default(), &url), chosen_by)?;
        Self::find(clone, id)?
            .ok_or_else(|| Error::input(format_args!("its repository has no commit {id}")))
    }

    /// The name and the URL that `.gitmodules` gives the submodule at `path`.
    fn declaration(&self, path: &str) -> Option<(String, String)> {
        let blob = format!("--blob={}:.gitmodules", self.id);
        let listing = self.repository.output(&["config", "-z", &blob, "--list"]);
        let listing = String::from_utf8(listing.ok()?).ok()?;
        let settings: BTreeMap<&str, &str> = (listing.split('\0'))
            .filter_map(|setting| setting.strip_prefix("submodule.")?.split_once('\n'))
            .collect();
        let name = (settings.iter())
            .find_map(|(key, value)| key.strip_suffix(".path").filter(|_| *value == path))?;
        let url = settings.get(format!("{name}.url").as_str())?;
        Some((name.to_owned(), (*url).to_owned()))
    }
}

/// A URL that starts with `./` or `../` is relative to the superproject's.
fn submodule_url(superproject: &str, mut url: &str) -> String {
    if !url.starts_with("./") && !url.starts_with("../") {
        return url.to_owned();
    }
    let mut base = format!("{}/", superproject.trim_end_matches('/'));
    while let Some((step @ ("." | ".."), rest)) = url.split_once('/') {
        if step == ".." {
            let parent = base[..base.len().saturating_sub(1)].rfind(['/', '\\', ':']);
            base.truncate(parent.map_or(0, |at| at + 1));
        }
        url = rest;
    }
    base + url
}

#[cfg(test)]
mod tests {
    use super::submodule_url;

    #[test]
    fn a_relative_submodule_url_starts_from_the_superproject_s() {
        for (superproject, url, expected) in [
            (
                "https://example.com/a/b.git",
                "../c.git",
                "https://example.com/a/c.git",
            ),
            (
                "https://example.com/a/b/",
                "../../d/c",
                "https://example.com/d/c",
            ),
            ("git@example.com:b.git", "../c.git", "git@example.com:c.git"),
            ("/srv/b", "./c", "/srv/b/c"),
            ("/srv/b", "https://example.com/c", "https://example.com/c"),
        ] {
            assert_eq!(submodule_url(superproject, url), expected);
        }
    }
}
