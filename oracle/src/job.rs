//! What the oracle is given: GLSL text, WGSL text and a manifest.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use sha2::{Digest, Sha256};
use shaderport_manifest::{Manifest, Pass};

use crate::Error;
use crate::backend::gl::lex::without_comments;

const MAX_SOURCE_BYTES: usize = 32 << 20;
const MAX_INCLUDE_DEPTH: usize = 64;

/// One port to judge.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Job {
    /// The port's name, for the verdict.
    pub name: String,
    /// Its manifest.
    pub manifest: Manifest,
    /// Its upstream.
    pub glsl: Glsl,
    /// The port itself.
    pub wgsl: Wgsl,
    /// The port with its `changes` rewrites left out. The upstream check judges this one, if set.
    pub unchanged: Option<Wgsl>,
    /// Takes the place of the manifest's seed.
    pub seed: Option<u64>,
    /// A folder of captured frames that the upstream check runs in place of its scenes.
    pub frames: Option<PathBuf>,
    /// Keep the worst frame of each target in the verdict.
    #[doc(hidden)]
    pub keep_pictures: bool,
}

impl Job {
    /// A job with nothing optional set.
    pub fn new(name: impl Into<String>, manifest: Manifest, glsl: Glsl, wgsl: Wgsl) -> Self {
        let name = name.into();
        Self {
            name,
            manifest,
            glsl,
            wgsl,
            unchanged: None,
            seed: None,
            frames: None,
            keep_pictures: false,
        }
    }

    pub(crate) fn seed(&self) -> u64 {
        self.seed.unwrap_or(self.manifest.verify.seed)
    }

    pub(crate) fn hashes(&self) -> IndexMap<String, String> {
        let shaders = self.glsl.files.iter().chain(&self.wgsl.files);
        let files = shaders.map(|(name, text)| (name.as_str(), text.as_str()));
        let files = [("port.toml", self.manifest.source())]
            .into_iter()
            .chain(files);
        files
            .map(|(name, text)| (name.to_owned(), sha256(text)))
            .collect()
    }
}

pub(crate) fn sha256(text: &str) -> String {
    Sha256::digest(text)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// Upstream's shaders.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Glsl {
    /// Each file that a pass names, to its text with includes pasted in.
    pub files: IndexMap<String, String>,
}

impl Glsl {
    /// Reads every pass's shaders from the upstream folder `dir`.
    pub fn load(dir: &Path, manifest: &Manifest) -> Result<Self, Error> {
        let root = dir
            .canonicalize()
            .map_err(|cause| Error::in_file(dir.display(), cause))?;
        let search: Vec<_> = manifest
            .upstream
            .include_dirs
            .iter()
            .map(|dir| root.join(&**dir))
            .collect();
        let mut files = IndexMap::new();
        for file in manifest.passes.iter().flat_map(Pass::files) {
            let mut paster = Paster {
                root: &root,
                search: &search,
                open: Vec::new(),
                once: HashSet::new(),
                text: String::new(),
            };
            let missing = || {
                manifest.error(
                    file.span(),
                    format!("the upstream folder has no file `{file}`"),
                )
            };
            let path = paster.inside(&root.join(&**file)).ok_or_else(missing)?;
            paster.paste(path)?;
            files.insert(file.to_string(), paster.text);
        }
        Ok(Self { files })
    }
}

/// Pastes includes without evaluating conditions: the driver's preprocessor does that.
struct Paster<'a> {
    root: &'a Path,
    search: &'a [PathBuf],
    open: Vec<PathBuf>,
    once: HashSet<PathBuf>,
    text: String,
}

impl Paster<'_> {
    fn inside(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize()
            .ok()
            .filter(|path| path.starts_with(self.root) && path.is_file())
    }

    fn paste(&mut self, path: PathBuf) -> Result<(), Error> {
        if self.open.len() > MAX_INCLUDE_DEPTH || self.text.len() > MAX_SOURCE_BYTES {
            return Err(Error::in_file(
                path.display(),
                "includes pass the limit of 64 levels or 32 MiB",
            ));
        }
        let text = read_text(&path)?;
        let pasted = self.once.contains(&path);
        self.open.push(path.clone());
        // A macro stands in for `#pragma once`, since an earlier copy may sit in a dead branch.
        let code = without_comments(&text);
        let is_once = |line: &str| line.split_whitespace().collect::<String>() == "#pragmaonce";
        let once = self.open.len() > 1 && (pasted || code.lines().any(is_once));
        if once {
            let name = path
                .strip_prefix(self.root)
                .unwrap_or(&path)
                .to_string_lossy();
            let guard = format!("SHADERPORT_ONCE_{}", &sha256(&name)[..16]);
            self.text += &format!("#ifndef {guard}\n#define {guard}\n");
            self.once.insert(path.clone());
        }
        for line in code.lines().filter(|line| !is_once(line)) {
            let Some(name) = included_name(line) else {
                self.text.extend([line, "\n"]);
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
                None => self.text += &format!("#error the upstream folder has no {name}\n"),
            }
        }
        if once {
            self.text += "#endif\n";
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

fn read_text(path: &Path) -> Result<String, Error> {
    let failed = |cause: std::io::Error| Error::in_file(path.display(), cause);
    if path.metadata().map_err(failed)?.len() > MAX_SOURCE_BYTES as u64 {
        return Err(Error::in_file(
            path.display(),
            "the file is over the limit of 32 MiB",
        ));
    }
    let bytes = std::fs::read(path).map_err(failed)?;
    Ok(encoding_rs::UTF_8
        .decode(&bytes)
        .0
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

/// A port's shaders.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Wgsl {
    /// File name to text: `<pass>.wgsl`, and `<pass>.vert.wgsl` for a pass that draws.
    pub files: IndexMap<String, String>,
    /// The manifest's `[wgsl]` table describes these files.
    pub hand_written: bool,
}

impl Wgsl {
    /// Reads the generated files in `dir`.
    pub fn load(dir: &Path, manifest: &Manifest) -> Result<Self, Error> {
        Self::default().read(dir, manifest)
    }

    /// Reads the files in `dir` that the manifest's `[wgsl]` table names. With no such table,
    /// they have the generated files' names and interface.
    pub fn load_hand_written(dir: &Path, manifest: &Manifest) -> Result<Self, Error> {
        let table = &manifest.hand_written;
        let empty =
            table.passes.is_empty() && table.textures.is_empty() && table.uniforms.is_empty();
        Self {
            hand_written: !empty,
            ..Self::default()
        }
        .read(dir, manifest)
    }

    fn read(mut self, dir: &Path, manifest: &Manifest) -> Result<Self, Error> {
        for pass in &manifest.passes {
            let (main, vertex) = self.file_names(manifest, pass);
            let vertex = vertex.filter(|name| dir.join(name).exists());
            for name in [main].into_iter().chain(vertex) {
                let text = read_text(&dir.join(&name))?;
                self.files.insert(name, text);
            }
        }
        Ok(self)
    }

    /// The pass's own file, and the one to look in first for its vertex shader.
    pub(crate) fn file_names(&self, manifest: &Manifest, pass: &Pass) -> (String, Option<String>) {
        let table = manifest
            .hand_written
            .passes
            .get(&pass.name)
            .filter(|_| self.hand_written);
        let main = table.and_then(|table| table.file.as_deref());
        let vertex = table.and_then(|table| table.vertex_file.as_deref());
        let or = |name: Option<&str>, suffix: &str| {
            name.map_or_else(|| format!("{}{suffix}", pass.name), str::to_owned)
        };
        (
            or(main, ".wgsl"),
            pass.fragment.is_some().then(|| or(vertex, ".vert.wgsl")),
        )
    }
}
