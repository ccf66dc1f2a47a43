//! What the oracle is given: GLSL text, WGSL text and a manifest.

pub(crate) mod link;
pub(crate) mod names;
mod parts;
pub(crate) mod reflect;
pub(crate) mod reshape;
pub(crate) mod wgsl;

use std::collections::hash_map::{Entry, HashMap};
use std::path::{Component, Path, PathBuf};

use indexmap::IndexMap;
use sha2::{Digest, Sha256};
use shaderport_manifest::{HandWrittenPass, Manifest, Pass};
use shaderport_plan::data::{self, DataFiles};
use shaderport_plan::paste::{self, Place, read_text};
use shaderport_plan::resources::SideKind;
use shaderport_plan::wgsl::Parsed;
use shaderport_webgpu::Language;
use shaderport_webgpu::image::LoweredImage;
use shaderport_webgpu::layout::LayoutEntry;

use crate::job::link::{Folder, Linked};
use crate::job::reshape::Reshaped;
use crate::job::wgsl::ParseCache;
use crate::scene::stimulus::Inputs;
use crate::{Coverage, Error, Line, ReferenceApi};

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
    /// The names of the rewrites that `unchanged` lacks, for the verdict.
    pub rewrites_off: Vec<String>,
    /// Takes the place of the manifest's seed.
    pub seed: Option<u64>,
    /// A folder of captured frames that the upstream check runs in place of its scenes.
    pub frames: Option<PathBuf>,
    /// What runs upstream. Default: Vulkan where the adapter has it, and else the CPU.
    pub reference: Option<ReferenceApi>,
    /// Open no adapter, and leave out the checks that need one.
    pub no_gpu: bool,
    /// Keep the worst frame of each target in the verdict.
    pub keep_pictures: bool,
    /// Pictures of over 120,000 texels are shrunk to share about this many. A whole 4K one takes 300 MB.
    pub texels_of_large_pictures: Option<usize>,
    /// A translation of upstream, where `wgsl` is none. It tells the search what upstream's code
    /// reaches and where it is undefined, and helps to name a fault's line. No outcome rests on it.
    pub guide: Option<Wgsl>,
    /// Called after each trial of the search.
    pub progress: Option<fn(&Coverage)>,
}

impl Job {
    /// A job with nothing optional set. What `manifest` leaves to the shaders is filled in from them.
    pub fn new(
        name: impl Into<String>,
        mut manifest: Manifest,
        mut glsl: Glsl,
        wgsl: Wgsl,
    ) -> Self {
        let name = name.into();
        if wgsl.hand_written {
            manifest = parts::with_parts(&manifest);
            glsl.add_parts(&manifest);
        }
        let manifest = crate::job::reflect::complete(&manifest, &glsl, &wgsl);
        Self {
            name,
            manifest,
            glsl,
            wgsl,
            unchanged: None,
            rewrites_off: Vec::new(),
            seed: None,
            frames: None,
            reference: None,
            no_gpu: false,
            keep_pictures: false,
            texels_of_large_pictures: None,
            guide: None,
            progress: None,
        }
    }

    pub(crate) fn inputs(&self) -> Inputs<'_> {
        Inputs {
            manifest: &self.manifest,
            data: &self.glsl.data,
            side: self.wgsl.side(),
        }
    }

    /// What the upstream check judges.
    pub(crate) fn compared(&self) -> &Wgsl {
        self.unchanged.as_ref().unwrap_or(&self.wgsl)
    }

    /// Holds the port to the limits of WGSL. Its guide stands for upstream, which the driver inlines too.
    pub(crate) fn check_limits(&self) -> Result<(), Error> {
        let all = [&self.wgsl]
            .into_iter()
            .chain(&self.unchanged)
            .chain(&self.guide);
        all.flat_map(|wgsl| &wgsl.files)
            .try_for_each(|(file, text)| crate::job::wgsl::check_text(file, text))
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
            .chain(
                (self.glsl.data.iter().chain(&self.glsl.spirv))
                    .map(|(name, bytes)| (name.clone(), sha256(bytes))),
            )
            .collect()
    }
}

pub(crate) fn sha256(text: &(impl AsRef<[u8]> + ?Sized)) -> String {
    Sha256::digest(text)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// Upstream's shaders, in GLSL or in HLSL.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Glsl {
    /// Each file that a pass names, to its text with includes pasted in.
    pub files: IndexMap<String, String>,
    /// Where each line of each of `files` came from.
    origins: IndexMap<String, Vec<Place>>,
    languages: IndexMap<String, Language>,
    /// What each `spirv` of a pass holds.
    pub(crate) spirv: DataFiles,
    /// What each `file` of an input or a buffer holds.
    pub(crate) data: DataFiles,
}

impl Glsl {
    /// Reads every pass's shaders from the upstream folder `dir`, and the manifest's data files from
    /// the project around it.
    pub fn load(dir: &Path, manifest: &Manifest) -> Result<Self, Error> {
        let mut glsl = Self::default();
        for (file, pasted) in paste::shaders(dir, manifest).map_err(Error::new)? {
            glsl.files.insert(file.clone(), pasted.text);
            glsl.languages.insert(file.clone(), pasted.language);
            glsl.origins.insert(file, pasted.origins);
        }
        glsl.spirv = paste::spirv(dir, manifest).map_err(Error::new)?;
        let below_project = Path::new(&*manifest.upstream.dir).components();
        let depth = below_project
            .filter(|part| *part != Component::CurDir)
            .count();
        let project = dir.ancestors().nth(depth).unwrap_or(dir);
        glsl.data = data::load(project, manifest)?;
        Ok(glsl)
    }

    /// The language of `files[file]`.
    pub fn language(&self, file: &str) -> Language {
        *self.languages.get(file).unwrap_or(&Language::Glsl)
    }

    /// Where each line of `files[file]` was written.
    pub(crate) fn origins(&self, file: &str) -> &[Place] {
        self.origins.get(file).map_or(&[], Vec::as_slice)
    }

    /// Puts `more` at the end of `files[file]`. Its lines are reported as those of a file called `name`.
    pub fn append(&mut self, file: &str, name: &str, more: &str) {
        let (Some(text), Some(origins)) = (self.files.get_mut(file), self.origins.get_mut(file))
        else {
            return;
        };
        text.extend([if text.ends_with('\n') { "" } else { "\n" }, more]);
        origins.extend(Place::of_lines(name, more));
    }

    /// Where line `line` of `files[file]` was written. Lines count from 1.
    pub(crate) fn locate(&self, file: &str, line: u32) -> Place {
        let text = self.files.get(file).map_or("", String::as_str);
        // A caller may have replaced the text since it was loaded.
        let origins = self
            .origins
            .get(file)
            .filter(|origins| origins.len() == text.lines().count());
        let origin = origins.and_then(|origins| origins.get(line.checked_sub(1)? as usize));
        origin
            .cloned()
            .unwrap_or_else(|| Place::new(file, text, line))
    }
}

/// A port's shaders.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Wgsl {
    /// File name to text: `<pass>.wgsl`, and `<pass>.vert.wgsl` for a pass that draws.
    pub files: IndexMap<String, String>,
    /// The manifest's `[wgsl]` table describes these files.
    pub hand_written: bool,
    /// By pass, the layout that its host is given. A pass with none gets one made from its WGSL.
    pub layouts: IndexMap<String, Vec<LayoutEntry>>,
    /// The plan that its runners are printed from. With none, a frame has every clear and every copy.
    #[doc(hidden)]
    pub plan: Option<shaderport_plan::Plan>,
    /// By pass, the variables that stand for images which the target cannot bind.
    pub lowered: IndexMap<String, IndexMap<String, LoweredImage>>,
    /// For generated files: the upstream line that each line came from.
    pub origins: IndexMap<String, Vec<Option<Line>>>,
    /// For files that were put together from the user's own, by their names in `files`.
    pub(crate) linked: IndexMap<String, Linked>,
    /// By pass, its table under `[wgsl]` with the names that its files have in `files`, and with what reshaping has added.
    tables: IndexMap<String, HandWrittenPass>,
    /// What was reshaped, in a sentence each.
    pub(crate) reshaped: Vec<String>,
    pub(crate) cache: ParseCache,
}

impl Wgsl {
    pub(crate) fn side(&self) -> SideKind {
        match self.hand_written {
            true => SideKind::HandWrittenPort,
            false => SideKind::Port,
        }
    }

    pub(crate) fn parsed(&self, file: &str) -> Result<Parsed, Error> {
        let missing = || Error::in_file(file, "there is no such file");
        self.cache
            .get(file, self.files.get(file).ok_or_else(missing)?)
    }

    /// Where a line of `files` was written.
    pub(crate) fn locate(&self, at: Place) -> Place {
        match self.linked.get(&*at.file) {
            Some(linked) => linked.locate(at.line),
            None => at,
        }
    }

    /// Where a user edits a line. A line that the translator or the oracle added has no such place.
    pub(crate) fn origin(&self, at: &Line) -> Option<Line> {
        let index = at.line as usize - 1;
        match self.linked.get(&at.file) {
            Some(linked) => linked
                .origins
                .get(index)
                .map(|place| Line::new(&*place.file, place.line)),
            None if self.origins.is_empty() => Some(at.clone()),
            None => self.origins.get(&at.file)?.get(index)?.clone(),
        }
    }

    /// Reads the generated files in `dir`.
    pub fn load(dir: &Path, manifest: &Manifest) -> Result<Self, Error> {
        let mut wgsl = Self::default();
        for pass in &manifest.passes {
            let (main, vertex) = wgsl.file_names(manifest, pass);
            for name in [main]
                .into_iter()
                .chain(vertex.filter(|name| dir.join(name).exists()))
            {
                let text = read_text(&dir.join(&name)).map_err(Error::new)?;
                wgsl.files.insert(name, text);
            }
        }
        Ok(wgsl)
    }

    /// Reads the files in `dir` that the manifest's `[wgsl]` table names, each with all that it needs.
    /// With no such table, they have the generated files' names and interface.
    pub fn load_hand_written(dir: &Path, manifest: &Manifest) -> Result<Self, Error> {
        let (folder, manifest) = (Folder::of_port(dir, manifest), &parts::with_parts(manifest));
        let mut wgsl = Self {
            hand_written: !manifest.hand_written.is_empty(),
            ..Self::default()
        };
        // Passes often share a file, and the conditions too.
        let mut known = HashMap::new();
        for pass in &manifest.passes {
            let mut link = |name: &str| -> Result<Linked, Error> {
                let file = folder.file_or_twin(name).unwrap_or(name.to_owned());
                Ok(
                    match known.entry((file, manifest.hand_written_defines(pass))) {
                        Entry::Occupied(linked) => Linked::clone(linked.get()),
                        Entry::Vacant(free) => {
                            let linked = folder.link(Path::new(&free.key().0), &free.key().1)?;
                            free.insert(linked).clone()
                        }
                    },
                )
            };
            let table = wgsl.table(manifest, pass).cloned().unwrap_or_default();
            let main = wgsl.file_names(manifest, pass).0;
            let beside = format!("{}.vert.wgsl", pass.name);
            let vertex = (table.vertex_file.as_deref())
                .or(folder.file_or_twin(&beside).map(|_| beside.as_str()))
                .filter(|name| *name != main && table.merged_into.is_none());
            let vertex = vertex.map(&mut link).transpose()?;
            let mut own = match table.merged_into {
                Some(_) => Reshaped::of_merged(manifest, pass),
                None => Reshaped::new(manifest, pass, table, link(&main)?, vertex.as_ref())?,
            };
            let vertex = vertex.filter(|_| pass.fragment.is_some());
            own.table.file = Some(wgsl.put(pass, own.linked).as_str().into());
            own.table.vertex_file = vertex.map(|vertex| wgsl.put(pass, vertex).as_str().into());
            wgsl.tables.insert(pass.name.to_string(), own.table);
            wgsl.reshaped.extend(own.changes);
        }
        Ok(wgsl)
    }

    /// Gives its name in `files`. Passes may share a file, each under conditions of its own.
    fn put(&mut self, pass: &Pass, linked: Linked) -> String {
        let key = match self.files.get(&linked.file) {
            Some(known) if *known != linked.text => format!("{} ({})", linked.file, pass.name),
            _ => linked.file.clone(),
        };
        self.files.insert(key.clone(), linked.text.clone());
        if linked.anchor.is_some() {
            self.linked.insert(key.clone(), linked);
        } else if key != linked.file || !linked.origins.is_empty() {
            self.linked.insert(key.clone(), linked.traced());
        }
        key
    }

    /// The user's own files, by their names in a verdict.
    pub fn as_written(&self) -> IndexMap<String, String> {
        let mut written = IndexMap::new();
        for (name, text) in &self.files {
            let Some(linked) = self.linked.get(name) else {
                written.insert(name.clone(), text.clone());
                continue;
            };
            for place in &linked.origins {
                written
                    .entry(place.file.to_string())
                    .or_insert_with(|| place.source().to_owned());
            }
        }
        written
    }

    /// What describes the WGSL of `pass`, unless that is as generated.
    pub(crate) fn table<'a>(
        &'a self,
        manifest: &'a Manifest,
        pass: &Pass,
    ) -> Option<&'a HandWrittenPass> {
        let stated = manifest
            .hand_written
            .passes
            .get(&pass.name)
            .filter(|_| self.hand_written);
        self.tables.get(pass.name.as_str()).or(stated)
    }

    /// The pass's own file, and the one to look in first for its vertex shader.
    pub(crate) fn file_names(&self, manifest: &Manifest, pass: &Pass) -> (String, Option<String>) {
        let table = self.table(manifest, pass);
        let shared = manifest
            .hand_written
            .file
            .as_deref()
            .filter(|_| self.hand_written);
        let main = table.and_then(|table| table.file.as_deref()).or(shared);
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
