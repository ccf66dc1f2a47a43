//! Finds the files that a shader names, or needs without naming them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use shaderport_manifest::Manifest;
use shaderport_plan::paste::read_text;
use shaderport_plan::wgsl::tokens::{Token, Tokens};

const EXTENSIONS: [&str; 2] = ["wesl", "wgsl"];
/// A file that is named alone may lie in a home folder, so the search for its parts stops after so many entries.
const MAX_ENTRIES: usize = 50_000;

/// A folder of WGSL and WESL.
#[derive(Debug)]
pub struct Folder {
    /// Its own path, and then the others in which includes and modules are looked for.
    roots: Vec<PathBuf>,
    listed: OnceLock<Vec<PathBuf>>,
    outlines: OnceLock<Vec<Outline>>,
}

/// What a file offers to others.
#[derive(Debug)]
struct Outline {
    path: PathBuf,
    /// By naga_oil's `#define_import_path`.
    module: Option<String>,
    /// What it declares, unless it has an entry point.
    names: HashSet<String>,
}

fn is_shader(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS
        .iter()
        .any(|own| extension.eq_ignore_ascii_case(own))
        && path.is_file()
}

/// `stem` with one of the extensions, that of `like` first.
fn with_extension(stem: &Path, like: &Path) -> Option<PathBuf> {
    let own = like.extension().and_then(|own| own.to_str());
    let mut files = own.into_iter().chain(EXTENSIONS).map(|extension| {
        let mut file = stem.as_os_str().to_owned();
        file.push(format!(".{extension}"));
        PathBuf::from(file)
    });
    files.find(|file| is_shader(file))?.canonicalize().ok()
}

impl Folder {
    /// Includes and modules are also looked for in `search`.
    pub fn new(path: &Path, search: &[PathBuf]) -> Self {
        let path = if path.as_os_str().is_empty() {
            Path::new(".")
        } else {
            path
        };
        let roots = [path]
            .into_iter()
            .chain(search.iter().map(PathBuf::as_path));
        Self {
            roots: roots
                .map(|root| root.canonicalize().unwrap_or(root.to_owned()))
                .collect(),
            listed: OnceLock::new(),
            outlines: OnceLock::new(),
        }
    }

    /// With the `include-dirs` of the manifest's `[wgsl]` table.
    pub fn of_port(path: &Path, manifest: &Manifest) -> Self {
        let search = manifest.hand_written.include_dirs.iter();
        Self::new(path, &Vec::from_iter(search.map(|dir| path.join(&**dir))))
    }

    /// `file` if it is there, or else the `.wesl` file of that name.
    pub fn file_or_twin(&self, file: &str) -> Option<String> {
        let twin = file
            .strip_suffix(".wgsl")
            .map(|stem| format!("{stem}.wesl"));
        let mut names = [file.to_owned()].into_iter().chain(twin);
        names.find(|name| self.roots[0].join(name).exists())
    }

    /// Each `.wgsl` and `.wesl` file under it, from the folder and in order.
    pub fn files(&self) -> Vec<String> {
        let own = self
            .listed()
            .iter()
            .filter(|path| path.starts_with(&self.roots[0]));
        own.map(|path| self.name(path)).collect()
    }

    pub(super) fn path(&self, file: &Path) -> PathBuf {
        self.roots[0].join(file)
    }

    /// From the folder, with `/` on every system.
    pub(super) fn name(&self, path: &Path) -> String {
        let mut above = self.roots[0].ancestors().enumerate();
        let found = above.find_map(|(up, ancestor)| Some((up, path.strip_prefix(ancestor).ok()?)));
        let (up, rest) = found.unwrap_or((0, path));
        "../".repeat(up) + &Vec::from_iter(rest.iter().map(|part| part.to_string_lossy())).join("/")
    }

    fn listed(&self) -> &[PathBuf] {
        self.listed.get_or_init(|| {
            let (mut open, mut found) = (
                std::collections::VecDeque::from(self.roots.clone()),
                Vec::new(),
            );
            let mut budget = 0..MAX_ENTRIES;
            while let Some(folder) = open.pop_front() {
                for (entry, _) in std::fs::read_dir(folder)
                    .into_iter()
                    .flatten()
                    .flatten()
                    .zip(&mut budget)
                {
                    let name = entry.file_name().to_string_lossy().into_owned();
                    match entry.file_type() {
                        _ if name.starts_with('.') || name == "node_modules" => {}
                        Ok(kind) if kind.is_dir() => open.push_back(entry.path()),
                        _ => found.extend(Some(entry.path()).filter(|path| is_shader(path))),
                    }
                }
            }
            found.sort();
            found.dedup();
            found
        })
    }

    fn outlines(&self) -> &[Outline] {
        let outline = |path: &PathBuf| {
            let text = read_text(path).ok()?;
            let module = text
                .lines()
                .find_map(|line| line.trim().strip_prefix("#define_import_path"));
            let is_code = |line: &&str| !line.trim_start().starts_with('#');
            let code = String::from_iter(text.split_inclusive('\n').filter(is_code));
            let tokens = Tokens::new(&code);
            let is_stage = |pair: &[Token<'_>]| {
                pair[0].text == "@" && matches!(pair[1].text, "vertex" | "fragment" | "compute")
            };
            let is_part = !tokens.windows(2).any(is_stage);
            let declared = tokens.declarations().into_iter().filter(|_| is_part);
            Some(Outline {
                path: path.clone(),
                module: module.map(|name| name.trim().to_owned()),
                names: declared.map(|own| own.name.to_owned()).collect(),
            })
        };
        self.outlines
            .get_or_init(|| self.listed().iter().filter_map(outline).collect())
    }

    /// The files with no entry point that declare `name`. Of several, those that are nearest to `from`.
    pub(super) fn declaring(&self, name: &str, from: &Path) -> Vec<PathBuf> {
        let nearness = |path: &Path| {
            let shared = path.iter().zip(from).take_while(|(a, b)| a == b).count();
            (path.extension() == from.extension(), shared)
        };
        let all = self
            .outlines()
            .iter()
            .filter(|own| own.names.contains(name) && own.path != from);
        let mut found = Vec::from_iter(all.map(|own| own.path.clone()));
        let nearest = found.iter().map(|path| nearness(path)).max();
        found.retain(|path| Some(nearness(path)) == nearest);
        found
    }

    /// What `#include "name"` in `from` means. Outside the roots, only a shader is read.
    pub(super) fn included(&self, name: &str, from: &Path) -> Option<PathBuf> {
        let is_inside =
            |path: &PathBuf| path.is_file() && self.roots.iter().any(|root| path.starts_with(root));
        let name = name.trim_start_matches('/');
        let roots = self.roots.iter().map(PathBuf::as_path);
        let mut places = from
            .parent()
            .into_iter()
            .chain(roots)
            .chain(from.ancestors().skip(2));
        let found = places.find_map(|place| {
            let exact = place.join(name).canonicalize().ok();
            (exact.filter(|path| is_shader(path) || is_inside(path)))
                .or_else(|| with_extension(&place.join(name), from))
        });
        // Some engines know a chunk by its name alone.
        found.or_else(|| {
            let mut namesakes = self
                .listed()
                .iter()
                .filter(|path| path.ends_with(name) || path.with_extension("").ends_with(name));
            namesakes
                .next()
                .filter(|_| namesakes.next().is_none())
                .cloned()
        })
    }

    /// The file of the module at `path`, whose first part is `package`, `super` or a package's name.
    pub(super) fn module(&self, path: &[&str], from: &Path) -> Option<PathBuf> {
        let in_package = |root: &Path, inner: &[&str]| {
            let stem = inner
                .iter()
                .fold(root.to_owned(), |stem, part| stem.join(part));
            let stems = [stem.clone(), stem.join("lib"), stem.join("package")];
            stems.iter().find_map(|stem| with_extension(stem, from))
        };
        let (&package, inner) = path.split_first()?;
        let supers = path.iter().take_while(|part| **part == "super").count();
        if supers > 0 {
            return in_package(from.ancestors().nth(supers)?, &path[supers..]);
        }
        let roots = self.roots.iter().map(PathBuf::as_path);
        let mut places = from.ancestors().skip(1).chain(roots.clone());
        if package == "package" {
            return places.find_map(|place| in_package(place, inner));
        }
        let declared = || {
            let name = Some(path.join("::"));
            self.outlines()
                .iter()
                .find(|own| own.module == name)
                .map(|own| own.path.clone())
        };
        let beside = places.find_map(|place| {
            let folders = ["", "src", "shaders"].map(|below| place.join(package).join(below));
            let installed = place.join("node_modules").join(package);
            let mut all = folders.iter().chain([&installed]);
            all.find_map(|root| in_package(root, inner))
        });
        // A package's folder need not have its name.
        beside.or_else(declared).or_else(|| {
            { roots }.find_map(|root| in_package(root, inner).filter(|_| !inner.is_empty()))
        })
    }
}
