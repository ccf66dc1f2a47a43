//! Everything that is generated for a port, made in memory.

pub mod rewrites;
pub mod textdiff;
mod unused_keys;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::{Itertools, izip};
use shaderport_manifest::lock::{Lock, fingerprint};
use shaderport_translate::{Pruned, Rewrite, Translation};

use crate::error::{Result, Warning};
use crate::host::runner::Form;
use crate::host::rust::bindings;
use crate::host::{Description, limits, runner};
use crate::project::files::{self, Changes};
use crate::project::port::{self, Port, Texts, Translated};
pub use crate::project::port::{matches, site_count};
use crate::text::{HEADING, count};

pub const DIFF_FILE: &str = "rewrites.diff";

/// A port's generated files, in memory.
pub struct Generated {
    pub(crate) passes: Vec<Translated>,
    /// The files of the port's folder, but for the manifest and the lock.
    pub(crate) files: Texts,
    /// The text of `rewrites.diff`, with styles.
    pub(crate) diff: String,
    /// Each variant, with its passes. Their files are among `files`, under the variant's name.
    pub(crate) variants: Vec<(Port, Vec<Translated>)>,
    of_manifest: Vec<Warning>,
    /// The manifest, and the data files that it names.
    other_inputs: Vec<PathBuf>,
}

impl Port {
    /// Translates every pass and applies the rewrites. Nothing is written.
    ///
    /// # Errors
    /// The GLSL does not translate, or a rewrite does not match exactly the sites that it declares.
    pub fn generate(&self) -> Result<Generated> {
        Generated::of(self)
    }
}

impl Generated {
    pub(crate) fn of(port: &Port) -> Result<Self> {
        let mut whole = Self::without_variants(port)?;
        for variant in port.variants()? {
            let own = Self::without_variants(&variant)?;
            if variant.name_parts().1 == port.manifest.faster_variant() {
                whole
                    .files
                    .extend(whole.runners_with(port, &variant, &own)?);
            }
            whole.files.extend(in_folder_of(&variant, own.files));
            whole.variants.push((variant, own.passes));
        }
        // A key may be for another variant.
        if port.pinned.is_none() {
            whole.of_manifest = unused_keys::warnings(&whole.each_variant(port));
        }
        Ok(whole)
    }

    /// The runners of `port`, which also hold its faster `variant`.
    fn runners_with(&self, port: &Port, variant: &Port, faster: &Self) -> Result<Texts> {
        let folder = format!("{}/", variant.name_parts().1.unwrap_or_default());
        let both = [(port, self, ""), (variant, faster, &folder)];
        let descriptions = both.map(|(port, own, _)| Description::of_port(port, &own.passes));
        let [core, faster] = [0, 1].map(|index| {
            let (port, own, folder) = both[index];
            Form {
                description: &descriptions[index],
                manifest: &port.manifest,
                wgsl: &own.files,
                folder,
            }
        });
        Ok(runner::files(core, Some(faster))?)
    }

    /// `port`, which this was generated from, then its variants, each with its passes.
    pub(crate) fn each_variant<'a>(&'a self, port: &'a Port) -> Vec<(&'a Port, &'a [Translated])> {
        let mut all = vec![(port, &self.passes[..])];
        all.extend(self.variants.iter().map(|own| (&own.0, &own.1[..])));
        all
    }

    fn without_variants(port: &Port) -> Result<Self> {
        let rewrites = port.rewrites()?;
        let passes = port
            .translate_exactly(&rewrites)
            .map_err(|error| port.blame(error))?;
        let diff = rewrite_diff(port, &rewrites, &passes);
        let mut files = port::wgsl_files(&passes);
        files.insert(DIFF_FILE.to_owned(), textdiff::without_styles(&diff));
        let target = &port.manifest.target;
        let has_lowered_images = (passes.iter().flat_map(Translated::modules))
            .flat_map(|module| &module.reflection.resources)
            .any(|own| own.lowered.is_some());
        if target.rust || !target.runner.is_empty() || has_lowered_images {
            let description = Description::of_port(port, &passes);
            limits::check_widened(&port.manifest, &description)?;
            let module =
                (target.rust).then(|| (bindings::FILE.into(), bindings::module(&description)));
            let form = Form {
                description: &description,
                manifest: &port.manifest,
                wgsl: &files,
                folder: "",
            };
            let runners = runner::files(form, None)?;
            files.extend(module.into_iter().chain(runners));
        }
        Ok(Self {
            passes,
            files,
            diff,
            variants: Vec::new(),
            of_manifest: Vec::new(),
            other_inputs: [port.manifest.path().into()]
                .into_iter()
                .chain((port.manifest.data_files()).map(|file| port.project_dir().join(&**file)))
                .collect(),
        })
    }

    /// Each file's path in the port's folder, and its text. A variant's are in a folder of its name.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        (self.files.iter()).map(|(name, text)| (name.as_str(), text.as_str()))
    }

    /// The text of one file, such as `blur.wgsl` or `bindings.rs`.
    pub fn file(&self, name: &str) -> Option<&str> {
        self.files.get(name).map(String::as_str)
    }

    /// The manifest, its data files and every GLSL file that was read, for `cargo::rerun-if-changed=`.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        let glsl: BTreeSet<_> = self.modules().flat_map(|module| &module.files).collect();
        (self.other_inputs.iter().chain(glsl)).map(PathBuf::as_path)
    }

    /// Writes the files into `folder`, such as a build script's `OUT_DIR`, over any of the same name.
    /// [`Project::regenerate`](crate::Project::regenerate) writes the port's own folder, and keeps edits.
    pub fn write_to(&self, folder: impl AsRef<Path>) -> Result<()> {
        let mut changes = Changes::default();
        for (name, text) in self.files() {
            changes.write(folder.as_ref().join(name), text);
        }
        changes.commit()
    }

    fn modules(&self) -> impl Iterator<Item = &Translation> {
        let of_variants = self.variants.iter().flat_map(|(_, passes)| passes);
        (self.passes.iter().chain(of_variants)).flat_map(Translated::modules)
    }

    /// Where the WGSL may behave differently from the GLSL: each once, though several passes include its file.
    pub fn warnings(&self) -> Vec<Warning> {
        let unknown = shaderport_translate::unknown_resources(matches(&self.passes));
        self.modules()
            .flat_map(|module| module.warnings.iter())
            .chain(unknown.iter())
            .unique_by(|own| (own.message(), own.location().map(|at| (&at.path, at.line))))
            .map(Warning::from)
            .chain(self.of_manifest.iter().cloned())
            .collect()
    }

    /// `old` with the hashes of what was generated. Its pin of upstream is left as it is.
    pub(crate) fn lock(&self, old: &Lock) -> Lock {
        let mut lock = old.clone();
        let hashed =
            |(name, text): (&String, &String)| (name.clone(), fingerprint(text.as_bytes()));
        lock.generated = self.files.iter().map(hashed).collect();
        lock.pruned = pruned_code(&self.passes).iter().map(hashed).collect();
        for (variant, passes) in &self.variants {
            (lock.pruned).extend(in_folder_of(
                variant,
                pruned_code(passes).iter().map(hashed),
            ));
        }
        lock
    }

    /// The upstream files that were read, by their path in the upstream folder.
    pub(crate) fn sources(&self, port: &Port) -> Result<BTreeSet<String>> {
        let root = files::resolve(&port.upstream_dir)?;
        let mut sources = BTreeSet::new();
        for path in self.modules().flat_map(|module| &module.files) {
            if let Ok(inside) = files::resolve(path)?.strip_prefix(&root) {
                sources.insert(files::portable(inside));
            }
        }
        Ok(sources)
    }
}

/// Puts the variant's folder before each name.
fn in_folder_of(variant: &Port, named: impl IntoIterator<Item = (String, String)>) -> Texts {
    let folder = variant.name_parts().1.unwrap_or_default();
    let moved = |(name, value)| (format!("{folder}/{name}"), value);
    named.into_iter().map(moved).collect()
}

/// The GLSL that rewrites left unused, by `<pass>/<rewrite>`.
pub fn pruned_code(passes: &[Translated]) -> BTreeMap<String, String> {
    let mut code = BTreeMap::<String, String>::new();
    for pass in passes {
        for Pruned { rewrite, text, .. } in pass.modules().flat_map(|module| &module.pruned) {
            code.entry(format!("{}/{rewrite}", pass.name))
                .or_default()
                .extend([text.trim_end(), "\n"]);
        }
    }
    code
}

/// For each rewrite, the WGSL with all earlier ones against the WGSL with this one too.
fn rewrite_diff(port: &Port, rewrites: &[Rewrite], passes: &[Translated]) -> String {
    if rewrites.is_empty() {
        return "# This port declares no rewrites.\n".to_owned();
    }
    let mut sections = vec![String::new(); rewrites.len()];
    for (pass, finished) in port.manifest.passes.iter().zip(passes) {
        let touches =
            |index: &usize| site_count(std::slice::from_ref(finished), &rewrites[*index].name) > 0;
        let mut after = Some(finished.wgsl_files());
        for index in (0..rewrites.len()).rev().filter(touches) {
            // A rewrite may be what makes a pass fit WGSL at all.
            let earlier = port.translate_pass(pass, &rewrites[..index]).ok();
            let before = earlier.as_ref().map(Translated::wgsl_files);
            if let (Some(before), Some(after)) = (&before, &after) {
                for (file, text) in after {
                    let (old, new) = (format!("a/{file}"), format!("b/{file}"));
                    sections[index] += &textdiff::unified(&old, &before[file], &new, text);
                }
            } else {
                sections[index] += &format!(
                    "# Pass `{}` has no WGSL to compare with: it does not translate up to here.\n",
                    pass.name
                );
            }
            after = before;
        }
    }
    let headed = |(Rewrite { name, .. }, declared, section): (&Rewrite, _, _)| {
        let sites = count(site_count(passes, name), "site");
        let why = rewrites::why(declared);
        let why = why.lines().map(|line| format!("# {line}\n")).join("");
        format!("{HEADING}# rewrite: {name} ({sites}){HEADING:#}\n{why}{section}")
    };
    izip!(rewrites, &port.manifest.rewrites, sections)
        .map(headed)
        .join("\n")
}
