//! Which of a source's files are copied: the shaders, what they include, and their licences.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use shaderport_manifest::lock::plain_text;
use shaderport_translate::{Language, Stage};

use super::paths::{follow, is_within, join, parent, upward};
use super::source::UpstreamSource;
use crate::error::Result;

/// Shaders and what they include. Paths are from the root of the source's tree.
#[derive(Default)]
pub struct Gathered {
    /// By the path that the copy has, in which a linked folder is a real one.
    pub files: BTreeMap<String, Found>,
    /// The folders that `#include` must search, besides that of the including file.
    pub include_dirs: BTreeSet<String>,
    /// Where includes that were not found were first looked for.
    pub not_found: Vec<String>,
}

pub struct Found {
    /// Its path as the includes spell it. That differs where `..` follows a linked folder.
    pub spelt: String,
    pub bytes: Vec<u8>,
}

impl Gathered {
    /// `shaders` and all that they include. `given_dirs` are searched before any guess.
    pub fn of(
        source: &UpstreamSource,
        shaders: Vec<String>,
        given_dirs: &[String],
    ) -> Result<Self> {
        let mut this = Self::default();
        this.include_dirs.extend(given_dirs.iter().cloned());
        let mut pending = Vec::new();
        for path in shaders {
            if this.take(source, &path, path.clone())? {
                pending.push(path);
            }
        }
        let mut followed = BTreeSet::new();
        while let Some(path) = pending.pop() {
            if followed.insert(path.clone()) {
                for name in included_names(&plain_text(&this.files[&path].bytes)) {
                    pending.extend(this.locate(source, &path, name, given_dirs)?);
                }
            }
        }
        Ok(this)
    }

    /// Whether there is such a file.
    fn take(&mut self, source: &UpstreamSource, path: &str, spelt: String) -> Result<bool> {
        if !self.files.contains_key(path)
            && is_within(path, &source.fence)
            && let Some(bytes) = source.tree.read(&spelt, &source.fence)?
        {
            self.files.insert(path.to_owned(), Found { spelt, bytes });
        }
        Ok(self.files.contains_key(path))
    }

    /// An include that is not found is left for the translator to report: it may be in a dead `#if`.
    fn locate(
        &mut self,
        source: &UpstreamSource,
        includer: &str,
        name: &str,
        given_dirs: &[String],
    ) -> Result<Option<String>> {
        let own_folder = parent(includer);
        let beside = follow(own_folder, name);
        let spelt = join(
            parent(&self.files[includer].spelt),
            &name.replace('\\', "/"),
        );
        if let Some(path) = &beside
            && self.take(source, path, spelt)?
        {
            return Ok(beside);
        }
        let guessed =
            upward(own_folder).flat_map(|above| [above.to_owned(), join(above, "include")]);
        for folder in given_dirs.iter().cloned().chain(guessed) {
            if let Some(path) = follow(&folder, name)
                && self.take(source, &path, path.clone())?
            {
                self.include_dirs.insert(folder);
                return Ok(Some(path));
            }
        }
        self.not_found.extend(beside);
        Ok(None)
    }

    /// The deepest folder that holds every file and include folder.
    pub fn common_folder(&self) -> String {
        let folders = self.files.keys().map(|path| parent(path));
        let folders = folders.chain(self.include_dirs.iter().map(String::as_str));
        let common = folders.reduce(|common, folder| {
            (upward(common).find(|above| is_within(folder, above))).unwrap_or_default()
        });
        common.unwrap_or_default().to_owned()
    }
}

pub fn is_shader(path: &str) -> bool {
    Stage::from_path(Path::new(path)).is_some()
        || Language::from_path(Path::new(path)).is_some()
        || path.to_lowercase().ends_with(".hook")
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
