//! WGSL as engines ship it, made into one plain text whose lines are traced to the user's files.
//!
//! Each file has its [`directives`] and its [`conditions`] settled. Then [`imports`] are resolved, and
//! last come the files that the host must put beside it, since they declare what it lacks.

mod arithmetic;
mod conditions;
mod directives;
mod folder;
mod imports;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use shaderport_plan::paste::{Place, read_text};
use shaderport_plan::wgsl::Parsed;
use shaderport_plan::wgsl::tokens::Tokens;

use super::wgsl::{Invalid, parse};
use crate::{Error, with_large_stack};
pub use folder::Folder;

/// Each costs one more parse of the whole text.
const MAX_ADDED: usize = 256;

/// A file with all that it needs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Linked {
    /// Plain WGSL.
    pub text: String,
    /// Where each of its lines was written. Empty if `text` is the file as it stands.
    pub(crate) origins: Vec<Place>,
    /// The file, from its folder.
    pub(crate) file: String,
    /// The files that nothing imports, and that the host is taken to put beside it.
    pub concatenated: Vec<String>,
    /// The conditions that were tested, and are not defined.
    pub undefined: Vec<String>,
    /// What stands for the lines past `origins`, which the oracle has added.
    pub(crate) anchor: Option<Place>,
}

/// Why a file gives no valid WGSL.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unlinked {
    /// With its file and line.
    pub error: Error,
    /// A name that nothing declares, if that is the cause.
    pub missing: Option<String>,
    /// The conditions that were tested, and are not defined.
    pub undefined: Vec<String>,
}

impl From<Unlinked> for Error {
    fn from(
        Unlinked {
            error,
            missing,
            undefined,
        }: Unlinked,
    ) -> Self {
        match missing.filter(|_| !undefined.is_empty()) {
            Some(_) => Self::new(format!(
                "{error}\n  help: these conditions are off: {}. Set one with -D, or in `defines` under `[wgsl]`",
                undefined.join(", ")
            )),
            None => error,
        }
    }
}

impl Linked {
    /// A text that needs nothing else.
    pub(crate) fn plain(file: &str, text: &str) -> Self {
        Self {
            text: text.to_owned(),
            file: file.to_owned(),
            ..Self::default()
        }
    }

    /// What is taken for granted of its host.
    pub(crate) fn premise(&self) -> Option<String> {
        let parts = self.concatenated.join(" and ");
        (!parts.is_empty()).then(|| format!("the host concatenates {} with {parts}", self.file))
    }

    /// With an origin for each line, so that `text` can be edited.
    pub(crate) fn traced(mut self) -> Self {
        if self.origins.is_empty() {
            self.origins = Place::of_lines(&self.file, &self.text);
        }
        self
    }

    /// Lines count from 1.
    pub(crate) fn locate(&self, line: u32) -> Place {
        let origin = self.origins.get((line as usize).wrapping_sub(1)).cloned();
        origin
            .or(self.anchor.clone())
            .unwrap_or_else(|| Place::new(&self.file, &self.text, line))
    }

    pub(crate) fn parsed(&self) -> Result<Parsed, Error> {
        let (module, info) =
            parse(&self.file, &self.text).map_err(|invalid| self.error(&invalid))?;
        Ok(Parsed {
            text: self.text.as_str().into(),
            module: module.into(),
            info: info.into(),
        })
    }

    pub(crate) fn error(&self, invalid: &Invalid) -> Error {
        match invalid.line.filter(|_| !self.origins.is_empty()) {
            Some(line) => at(&self.locate(line), &invalid.cause),
            None => invalid.error.clone(),
        }
    }
}

/// An error that quotes its line.
pub(crate) fn at(place: &Place, cause: impl std::fmt::Display) -> Error {
    let cause = format_args!("{cause}\n  {}", place.text());
    Error::in_file(format_args!("{}:{}", place.file, place.line), cause)
}

/// A text, with where each of its lines was written.
#[derive(Default)]
struct Traced {
    text: String,
    origins: Vec<Place>,
}

struct Linker<'a> {
    folder: &'a Folder,
    defines: IndexMap<String, String>,
    undefined: BTreeSet<String>,
}

impl Folder {
    /// `file` is a path from this folder. `defines` are the conditions and the values that the host gives it.
    ///
    /// # Errors
    /// A file cannot be found or read, or the whole is not valid WGSL.
    pub fn link(&self, file: &Path, defines: &[(String, String)]) -> Result<Linked, Unlinked> {
        with_large_stack(|| {
            let mut linker = Linker {
                folder: self,
                defines: defines.iter().cloned().collect(),
                undefined: BTreeSet::new(),
            };
            let mut missing = None;
            let linked = linker.link(&self.path(file), &mut missing);
            let undefined = Vec::from_iter(linker.undefined);
            match linked {
                Ok(linked) => Ok(Linked {
                    undefined,
                    ..linked
                }),
                Err(error) => Err(Unlinked {
                    error,
                    missing,
                    undefined,
                }),
            }
        })
    }
}

impl Linker<'_> {
    fn link(&mut self, path: &Path, missing: &mut Option<String>) -> Result<Linked, Error> {
        let mut linked = Linked::plain(
            &self.folder.name(path),
            &read_text(path).map_err(Error::new)?,
        );
        let (mut parts, mut constants) = (Vec::<PathBuf>::new(), String::new());
        for _ in 0..MAX_ADDED {
            let mut whole = self.module(path, &parts)?;
            if imports::are_in(&whole.text) {
                whole = imports::resolve(self, path, whole)?;
            }
            if whole.text != linked.text || !constants.is_empty() {
                linked.text = hoist_directives(whole.text + "\n" + &constants);
                linked.origins = whole.origins;
            }
            let Err(invalid) = parse(&linked.file, &linked.text) else {
                linked.concatenated = parts.iter().map(|part| self.folder.name(part)).collect();
                return Ok(linked);
            };
            let Some(name) = &invalid.missing else {
                return Err(linked.error(&invalid));
            };
            match (
                self.defines.get(name),
                &self.folder.declaring(name, path)[..],
            ) {
                (Some(value), _) if !constants.contains(&format!("const {name} =")) => {
                    constants += &format!("const {name} = {value};\n")
                }
                (_, [part]) if !parts.contains(part) => parts.push(part.clone()),
                (_, rivals) => {
                    *missing = Some(name.clone());
                    let names = Vec::from_iter(rivals.iter().map(|part| self.folder.name(part)));
                    let help = (names.len() > 1).then(|| {
                        format!("\n  help: several files declare it: {}", names.join(", "))
                    });
                    return Err(Error::new(format!(
                        "{}{}",
                        linked.error(&invalid),
                        help.unwrap_or_default()
                    )));
                }
            }
        }
        let cause = format!("it needs over {MAX_ADDED} files and values that it does not import");
        Err(Error::in_file(&linked.file, cause))
    }

    /// One file and then `parts`, with their includes pasted in and all conditions settled.
    fn module(&mut self, path: &Path, parts: &[PathBuf]) -> Result<Traced, Error> {
        let mut traced = directives::expand(self, path, parts)?;
        conditions::settle_attributes(self, &mut traced)?;
        Ok(traced)
    }
}

/// `enable` and its like must come first, whichever file has them. Every line stays where it is.
fn hoist_directives(mut text: String) -> String {
    let (tokens, mut directives) = (Tokens::new(&text), Vec::new());
    for index in tokens.outermost(0..tokens.len()) {
        let is_attribute = tokens.text(index.wrapping_sub(1)) == "@";
        if matches!(tokens.text(index), "enable" | "requires" | "diagnostic") && !is_attribute {
            let end = tokens.find(index, ";").min(tokens.len() - 1);
            directives.push(tokens.bytes(&(index..end + 1)));
        }
    }
    let first = BTreeSet::from_iter(
        directives
            .iter()
            .map(|bytes| text[bytes.clone()].replace('\n', " ")),
    );
    directives
        .into_iter()
        .for_each(|bytes| conditions::blank(&mut text, bytes));
    String::from_iter(first) + &text
}
