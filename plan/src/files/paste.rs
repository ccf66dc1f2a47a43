//! Reads a shader with its includes pasted in, and remembers where each line came from.
//! Each `Err` is a whole message, with its file.

use std::collections::HashSet;
use std::fmt;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use shaderport_manifest::lock::{fingerprint, plain_text};
use shaderport_manifest::{Manifest, Pass, Text};
use shaderport_webgpu::Language;

use super::data::DataFiles;
use shaderport_manifest::lex::without_comments;

const MAX_SOURCE_BYTES: usize = 32 << 20;
const MAX_INCLUDE_DEPTH: usize = 64;

/// A line of one of upstream's files.
#[derive(Clone)]
pub struct Place {
    /// From the upstream folder.
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: u32,
    /// The whole file, with its comments.
    source: Arc<str>,
}

impl Place {
    pub fn new(file: &str, source: &str, line: u32) -> Self {
        Self {
            file: file.into(),
            line,
            source: source.into(),
        }
    }

    /// One for each line of a file.
    pub fn of_lines(file: &str, source: &str) -> Vec<Self> {
        let first = Self::new(file, source, 1);
        Vec::from_iter((1..).zip(source.lines()).map(|(line, _)| first.at(line)))
    }

    /// Another line of the same file.
    pub fn at(&self, line: u32) -> Self {
        Self {
            line,
            ..self.clone()
        }
    }

    /// The whole file.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The line as upstream wrote it.
    pub fn text(&self) -> &str {
        let index = self.line.saturating_sub(1) as usize;
        self.source.lines().nth(index).unwrap_or_default().trim()
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.text())
    }
}

pub struct Pasted {
    /// As the file itself tells, or else the manifest.
    pub language: Language,
    pub text: String,
    /// One for each line of `text`.
    pub origins: Vec<Place>,
}

fn in_file(path: &Path, cause: impl fmt::Display) -> String {
    format!("{}: error: {cause}", path.display())
}

/// Each file that a pass names, from the upstream folder `dir`.
pub fn shaders(dir: &Path, manifest: &Manifest) -> Result<IndexMap<String, Pasted>, String> {
    let root = dir.canonicalize().map_err(|cause| in_file(dir, cause))?;
    let include_dirs = manifest.upstream.include_dirs.iter();
    let search: Vec<_> = include_dirs.map(|dir| root.join(&**dir)).collect();
    let mut shaders = IndexMap::new();
    for file in manifest.passes.iter().flat_map(Pass::files) {
        if !shaders.contains_key(file.as_str()) {
            let missing = format!("the upstream folder has no file `{file}`");
            let missing = || manifest.error(file.span(), missing).to_string();
            let mut pasted = paste(&root, &root, &search, file)?.ok_or_else(missing)?;
            pasted.language = manifest.upstream.language().unwrap_or(pasted.language);
            shaders.insert(file.to_string(), pasted);
        }
    }
    Ok(shaders)
}

/// Each file of ready SPIR-V that a pass names, from the upstream folder `dir`.
pub fn spirv(dir: &Path, manifest: &Manifest) -> Result<DataFiles, String> {
    let root = dir.canonicalize().map_err(|cause| in_file(dir, cause))?;
    let read = |file: &Text| {
        let missing = format!("the upstream folder has no file `{file}`");
        let path = root.join(file.as_str()).canonicalize().ok();
        let path = path.filter(|path| path.starts_with(&root));
        let path = path.ok_or_else(|| manifest.error(file.span(), missing).to_string())?;
        let bytes = shaderport_manifest::file::read(&path, MAX_SOURCE_BYTES as u64);
        Ok((
            file.to_string(),
            bytes.map_err(|cause| in_file(&path, cause))?.into(),
        ))
    };
    manifest
        .passes
        .iter()
        .flat_map(Pass::spirv_files)
        .map(read)
        .collect()
}

/// `None` if the folder `root` has no such file. Includes are also looked for in `search`.
/// No file outside the folder `within` is read.
pub fn paste(
    root: &Path,
    within: &Path,
    search: &[PathBuf],
    file: &str,
) -> Result<Option<Pasted>, String> {
    let mut paster = Paster {
        root,
        within,
        search,
        open: Vec::new(),
        once: HashSet::new(),
        text: String::new(),
        origins: Vec::new(),
    };
    let Some(path) = paster.inside(&root.join(file)) else {
        return Ok(None);
    };
    let language = Language::detect(file.as_ref(), &read_text(&path)?);
    paster.paste(path)?;
    let Paster { text, origins, .. } = paster;
    Ok(Some(Pasted {
        language,
        text,
        origins,
    }))
}

/// Pastes includes without evaluating conditions: the reference's preprocessor does that.
struct Paster<'a> {
    root: &'a Path,
    within: &'a Path,
    search: &'a [PathBuf],
    open: Vec<PathBuf>,
    once: HashSet<PathBuf>,
    text: String,
    origins: Vec<Place>,
}

impl Paster<'_> {
    fn inside(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize()
            .ok()
            .filter(|path| path.starts_with(self.within) && path.is_file())
    }

    fn push(&mut self, line: &str, place: &Place) {
        self.text.extend([line, "\n"]);
        self.origins.push(place.clone());
    }

    fn paste(&mut self, path: PathBuf) -> Result<(), String> {
        if self.open.len() > MAX_INCLUDE_DEPTH || self.text.len() > MAX_SOURCE_BYTES {
            return Err(in_file(
                &path,
                "includes exceed the limit of 64 levels or 32 MiB",
            ));
        }
        let text = read_text(&path)?;
        let was_pasted = self.once.contains(&path);
        self.open.push(path.clone());
        // A macro stands in for `#pragma once`, since an earlier copy may sit in a dead branch.
        let code = without_comments(&text);
        let is_once = |line: &str| line.split_whitespace().collect::<String>() == "#pragmaonce";
        let once = self.open.len() > 1 && (was_pasted || code.lines().any(is_once));
        let name = path
            .strip_prefix(self.root)
            .unwrap_or(&path)
            .to_string_lossy()
            .replace(MAIN_SEPARATOR, "/");
        let first = Place::new(&name, &text, 1);
        if once {
            let guard = format!("SHADERPORT_ONCE_{}", &fingerprint(name.as_bytes())[..16]);
            self.push(&format!("#ifndef {guard}"), &first);
            self.push(&format!("#define {guard}"), &first);
            self.once.insert(path.clone());
        }
        for (number, line) in (1..).zip(code.lines()).filter(|(_, line)| !is_once(line)) {
            let place = Place {
                line: number,
                ..first.clone()
            };
            let Some(name) = included_name(line) else {
                self.push(line, &place);
                continue;
            };
            let dirs = path
                .parent()
                .into_iter()
                .chain(self.search.iter().map(PathBuf::as_path));
            let found = dirs
                .chain([self.root])
                .find_map(|dir| self.inside(&dir.join(&name)));
            match found {
                Some(file) if self.open.contains(&file) => {}
                Some(file) => self.paste(file)?,
                None => self.push(&format!("#error the upstream folder has no {name}"), &place),
            }
        }
        if once {
            self.push("#endif", &first);
        }
        self.open.pop();
        Ok(())
    }
}

fn included_name(line: &str) -> Option<String> {
    let rest = line
        .trim_start()
        .strip_prefix('#')?
        .trim_start()
        .strip_prefix("include")?;
    Some(rest.trim().trim_matches(['"', '<', '>']).replace('\\', "/"))
}

pub fn read_text(path: &Path) -> Result<String, String> {
    let bytes = shaderport_manifest::file::read(path, MAX_SOURCE_BYTES as u64);
    let bytes = bytes.map_err(|cause| in_file(path, cause))?;
    Ok(plain_text(&bytes))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_pasted_line_is_traced_to_the_file_that_has_it() {
        let dir = tempfile::tempdir().unwrap();
        std::fs::create_dir(dir.path().join("lib")).unwrap();
        for (name, text) in [
            (
                "p.comp",
                "/* a\n b */\n#include \"lib/x.glsl\"\n#include \"lib/x.glsl\"\nint last; // why",
            ),
            ("lib/x.glsl", "#pragma once\r\n\r\nint inner;\r\n"),
        ] {
            std::fs::write(dir.path().join(name), text).unwrap();
        }
        let root = dir.path().canonicalize().unwrap();
        let pasted = super::paste(&root, &root, &[], "p.comp").unwrap().unwrap();
        let place = |word: &str| {
            let index = pasted.text.lines().position(|line| line.contains(word));
            format!("{:?}", pasted.origins[index.unwrap()])
        };
        assert_eq!(place("inner"), "lib/x.glsl:3: int inner;");
        assert_eq!(place("last"), "p.comp:5: int last; // why");
    }
}
