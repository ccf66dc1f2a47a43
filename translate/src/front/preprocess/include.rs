//! Finds and opens the files that `#include` names.

use std::io;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use lang_util::SmolStr;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::Lexeme;
use super::{Preprocessor, RawKind, RawToken};
use crate::diagnostic::Problem;
use crate::source::{FileId, Span};
use crate::{Language, limits};

#[derive(Default)]
pub(super) struct Includes {
    /// By canonical path, so that two spellings are one file.
    loaded: FxHashMap<PathBuf, FileId>,
    /// The bytes of the file that the caller has just supplied.
    supplied: Option<Vec<u8>>,
    once: FxHashSet<FileId>,
    /// The macro that, once defined, leaves nothing of a file.
    pub guards: FxHashMap<FileId, SmolStr>,
    pub bytes_read: usize,
    followed: usize,
}

impl Preprocessor<'_> {
    pub(super) fn include_once(&mut self, file: FileId) {
        self.includes.once.insert(file);
        if let Ok(canonical) = self.canonical(self.sources.path(file)) {
            self.includes.loaded.entry(canonical).or_insert(file);
        }
    }

    fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        match self.options.files {
            Some(_) => Ok(without_dots(path)),
            None => path.canonicalize(),
        }
    }

    /// Whether the file can be included. One that the caller supplies is kept for `load`.
    fn exists(&mut self, path: &Path) -> bool {
        let Some(files) = &self.options.files else {
            // This also keeps out devices and pipes, which may never end.
            return path.is_file();
        };
        let path = without_dots(path);
        self.includes.loaded.contains_key(&path) || {
            self.includes.supplied = (files.0)(&path);
            self.includes.supplied.is_some()
        }
    }

    pub(super) fn include(&mut self, rest: &[RawToken], span: Span) -> Result<(), Problem> {
        if self.snippet {
            return Err(Problem::error(span, "a rewrite cannot use `#include`"));
        }
        self.includes.followed += 1;
        limits::check(
            span,
            "the number of includes",
            self.includes.followed,
            limits::INCLUDES,
        )?;
        if self.files.len() >= limits::INCLUDE_DEPTH {
            let problem = limits::exceeded(span, "the include depth", limits::INCLUDE_DEPTH);
            return Err(problem.help("a file that includes itself needs a guard or `#pragma once`"));
        }
        let (name, quoted) = self.include_name(rest, span)?;
        let path = self.find(&name, quoted, span)?;
        let file = self.load(path, &name, span)?;
        let guard = self.includes.guards.get(&file);
        let guarded = guard.is_some_and(|guard| self.unit.macros.contains_key(guard));
        if !guarded && !self.includes.once.contains(&file) {
            self.open(file, span);
        }
        Ok(())
    }

    /// The name with forward slashes, and whether it stood in quotes.
    fn include_name(&mut self, rest: &[RawToken], span: Span) -> Result<(String, bool), Problem> {
        let from_macro = rest.first().is_some_and(RawToken::is_word);
        let items = if from_macro {
            self.expand_line(rest, false)
        } else {
            rest.to_vec()
        };
        let (name, quoted) = match items.as_slice() {
            [name, ..] if name.kind == RawKind::Lexeme(Lexeme::Quoted) => {
                (name.text.trim_matches('"').to_owned(), true)
            }
            [open, name @ .., close] if open.is("<") && close.is(">") && from_macro => {
                (name.iter().map(|item| item.text.as_str()).collect(), false)
            }
            [open, name @ .., close] if open.is("<") && close.is(">") => {
                (self.spelling_of(name).to_owned(), false)
            }
            _ => {
                return Err(Problem::error(
                    span,
                    "expected `#include \"FILE\"` or `#include <FILE>`",
                ));
            }
        };
        Ok((name.replace('\\', "/"), quoted))
    }

    fn find(&mut self, name: &str, quoted: bool, span: Span) -> Result<PathBuf, Problem> {
        let includer = self.sources.path(span.file).to_owned();
        let beside = includer.parent().unwrap_or(Path::new(""));
        let mut folders = Vec::from_iter(self.options.include_dirs.iter().map(PathBuf::as_path));
        folders.insert(if quoted { 0 } else { folders.len() }, beside);
        let found = folders
            .iter()
            .map(|folder| folder.join(name))
            .find(|path| self.exists(path));
        // HLSL is mostly written where the case of a file's name does not count.
        let is_lenient = self.unit.language == Language::Hlsl && self.options.files.is_none();
        let lenient = || folders.iter().find_map(|folder| in_any_case(folder, name));
        found.or_else(|| is_lenient.then(lenient)?).ok_or_else(|| {
            let shown = |folder: &&Path| match folder.as_os_str().is_empty() {
                true => ".".to_owned(),
                false => folder.display().to_string(),
            };
            let searched = folders.iter().map(shown).join(", ");
            Problem::error(span, format!("cannot find the included file `{name}`"))
                .help(format!("looked in {searched}; add its folder with -I"))
        })
    }

    fn load(&mut self, path: PathBuf, name: &str, span: Span) -> Result<FileId, Problem> {
        let unreadable =
            |error: io::Error| Problem::error(span, format!("cannot read `{name}`: {error}"));
        let canonical = self.canonical(&path).map_err(unreadable)?;
        if let Some(&file) = self.includes.loaded.get(&canonical) {
            return Ok(file);
        }
        if let Some(root) = &self.options.include_root
            && !canonical.starts_with(self.canonical(root).map_err(unreadable)?)
        {
            let problem = Problem::error(
                span,
                format!("the included file `{name}` is outside {}", root.display()),
            );
            return Err(
                problem.help("includes may not leave that folder, even through a symbolic link")
            );
        }
        let too_large = || limits::exceeded(span, "the file size in bytes", limits::FILE_BYTES);
        let (path, bytes) = match self.includes.supplied.take() {
            Some(bytes) => (canonical.clone(), bytes),
            None if canonical.metadata().map_err(unreadable)?.len() > limits::FILE_BYTES as u64 => {
                return Err(too_large());
            }
            None => (path, std::fs::read(&canonical).map_err(unreadable)?),
        };
        let file = self.sources.add(path, &bytes);
        self.sources.set_included_from(file, span);
        self.includes.loaded.insert(canonical, file);
        Ok(file)
    }
}

/// The file whose path from `folder` differs from `name` only in case.
fn in_any_case(folder: &Path, name: &str) -> Option<PathBuf> {
    let step = |path: PathBuf, part: &str| {
        if path.join(part).exists() {
            return Some(path.join(part));
        }
        let entries = path.join(".").read_dir().ok()?.flatten();
        let names = entries.map(|entry| entry.file_name());
        Some(path.join(names.filter(|own| own.eq_ignore_ascii_case(part)).min()?))
    };
    let found = name.split('/').try_fold(folder.to_owned(), step);
    found.filter(|path| path.is_file())
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        if part == Component::ParentDir && plain.file_name().is_some() {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
