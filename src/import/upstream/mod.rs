//! Taking a copy of somebody else's shaders: which files, from which revision, under which licence.

mod commit;
mod gather;
mod git;
pub mod licence;
mod licence_text;
pub mod notice;
pub mod paths;
mod source;
mod staged;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use shaderport_manifest::lock::{Origin, fingerprint, plain_text};

use crate::error::{Error, Result, Warning};
use crate::import::mpv::{UserShader, is_user_shader};
use crate::import::shadertoy::{ShadertoyEffect, is_export};
use crate::project::{Project, UPSTREAMS, files};
use gather::Gathered;
pub use gather::{included_names, is_shader};
use paths::{file_name, follow, is_within, parent, relative, upward};
use source::{UpstreamSource, is_url, without_credentials};
pub use source::{inside, origin_of};
pub use staged::Staged;
use tree::Tree;

/// File contents by their path in the upstream folder.
pub type UpstreamFiles = BTreeMap<String, Vec<u8>>;

/// An upstream, read into memory.
pub struct Snapshot {
    pub origin: Origin,
    pub files: UpstreamFiles,
    /// The folders that `#include` must search, besides that of the including file.
    pub include_dirs: Vec<String>,
    /// The folder of the source that `files` are relative to.
    pub base: String,
    /// Among `files`, the one that the user named in place of a folder.
    pub named: Option<String>,
}

impl Snapshot {
    /// Reads `origin.path` of `origin.source` at `revision`, or else as it is now.
    pub fn take(
        project: &Project,
        origin: &Origin,
        revision: Option<&str>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
        let source = UpstreamSource::open(project, &origin.source, revision, warnings)?;
        let asked = origin.path.as_deref().unwrap_or("");
        let start = follow("", asked).and_then(|path| follow(&source.fence, &path));
        let start = start.ok_or_else(|| {
            Error::input(format_args!("the path `{asked}` is not inside the source"))
        })?;
        let listed = list(project, &source, &start)?;
        let mut shaders: Vec<String> = listed
            .iter()
            .filter(|path| is_shader(path))
            .cloned()
            .collect();
        if listed.is_empty() {
            // One file, named by the user, may have any extension.
            shaders.push(start.clone());
        }
        let include_dirs = origin
            .include_dirs
            .iter()
            .map(|dir| include_dir(&source, dir));
        let gathered = Gathered::of(&source, shaders, &include_dirs.collect::<Result<Vec<_>>>()?)?;
        let wanted = [std::slice::from_ref(&start), &gathered.not_found].concat();
        warnings.extend(source.missing_submodules(&wanted));
        if gathered.files.is_empty() {
            let place = Path::new(&origin.source).join(asked);
            let error = Error::input(format_args!("no GLSL or HLSL file in {}", place.display()));
            return Err(error.help("shaders are found by extension: .vert, .frag, .comp, .vs, .fs, .glsl, .hlsl and the like"));
        }
        let base = gathered.common_folder();
        let licences = find_licences(&source, &base, gathered.files.keys())?;

        let mut origin = origin.clone();
        origin.source = without_credentials(&origin.source);
        let found = gathered.files.values();
        origin.revision = source.revision(found.map(|found| (&*found.spelt, &*found.bytes)));
        let rebased = |path: &str| relative(path, &base).unwrap_or(".").to_owned();
        let files = (gathered.files.into_iter()).map(|(path, found)| (rebased(&path), found.bytes));
        let mut files: UpstreamFiles = files.chain(licences).collect();
        let named =
            Some(rebased(&start)).filter(|file| listed.is_empty() && files.contains_key(file));
        if let Some(export) = named.as_ref().filter(|file| is_export(file)) {
            files.extend(ShadertoyEffect::parse(export, &files[export])?.files());
        }
        for (file, bytes) in files
            .clone()
            .iter()
            .filter(|(_, bytes)| is_user_shader(bytes))
        {
            match UserShader::parse(file, bytes) {
                Ok(shader) => files.extend(shader.files()),
                Err(error) if named.as_ref() == Some(file) => return Err(error),
                // Drafting reports it if it is picked.
                Err(_) => {}
            }
        }
        Ok(Self {
            origin,
            files,
            named,
            include_dirs: gathered
                .include_dirs
                .iter()
                .map(|dir| rebased(dir))
                .collect(),
            base: relative(&base, &source.fence)
                .unwrap_or_default()
                .to_owned(),
        })
    }

    /// Each file's path and its decoded text.
    pub fn texts(&self) -> BTreeMap<&str, String> {
        let files = self.files.iter();
        files
            .map(|(file, bytes)| (file.as_str(), plain_text(bytes)))
            .collect()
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

/// Every file under `start`. A source that holds the project holds its copies too, which are left out.
fn list(project: &Project, source: &UpstreamSource, start: &str) -> Result<Vec<String>> {
    let mut listed = source.tree.list(start, true, &source.fence)?;
    if let Tree::Folder(root) = &source.tree
        && let Ok(copies) = project.real_root()?.join(UPSTREAMS).strip_prefix(root)
    {
        let copies = files::portable(copies);
        listed.retain(|path| is_within(start, &copies) || !is_within(path, &copies));
    }
    Ok(listed)
}

/// Where the folder that `-I` names is in the tree.
fn include_dir(source: &UpstreamSource, given: &str) -> Result<String> {
    let inside = follow("", given).and_then(|path| follow(&source.fence, &path));
    match inside {
        Some(folder) if !source.tree.list(&folder, true, &source.fence)?.is_empty() => Ok(folder),
        _ => Err(Error::input(format_args!("-I `{given}` is not a folder inside the source"))
            .help("give a source that holds the shaders and their includes, and pick the shaders with --path")),
    }
}

/// The licence files of the nearest folder from `base` upward that has any, and those of each
/// folder between `base` and a copied file, such as a submodule's.
fn find_licences<'a>(
    source: &UpstreamSource,
    base: &str,
    copied: impl Iterator<Item = &'a String>,
) -> Result<UpstreamFiles> {
    let in_folder = |folder: &str| {
        // A folder inside somebody else's checkout falls under that checkout's licence.
        let fence = if is_within(folder, &source.fence) {
            &source.fence
        } else {
            folder
        };
        let mut found = UpstreamFiles::new();
        for path in source.tree.list(folder, false, fence)? {
            if licence::is_licence_file(&path) {
                // In a repository of several packages, each links to the one licence.
                let is_licence = licence::is_licence_file(&source.tree.resolve(&path, "")?);
                let fence = if is_licence { "" } else { fence };
                let name = relative(&path, base).unwrap_or(file_name(&path));
                found.extend(
                    (source.tree.read(&path, fence)?).map(|bytes| (name.to_owned(), bytes)),
                );
            }
        }
        Ok::<_, Error>(found)
    };
    let mut found = UpstreamFiles::new();
    for folder in upward(base) {
        if found.is_empty() {
            found = in_folder(folder)?;
        }
    }
    let between = copied.flat_map(|path| upward(parent(path)).take_while(|folder| *folder != base));
    for folder in between.collect::<BTreeSet<_>>() {
        found.extend(in_folder(folder)?);
    }
    Ok(found)
}

/// The hash of each file, as a lock pins it.
pub fn pins(files: &UpstreamFiles) -> BTreeMap<String, String> {
    files
        .iter()
        .map(|(name, bytes)| (name.clone(), fingerprint(bytes)))
        .collect()
}
