//! Which of an upstream's files are shaders of their own, and of which stage.

use std::collections::BTreeSet;
use std::path::Path;

use shaderport_translate::{Language, Source, Stage};

use super::DraftRequest;
use super::vocabulary::WORDS;
use super::words::Words;
use crate::import::upstream::paths::file_name;
use crate::import::upstream::{self, Snapshot};

#[derive(Clone)]
pub struct MainFile {
    pub file: String,
    pub text: String,
    pub stage: Stage,
    /// The macro that picks this stage, in a file that holds two.
    pub guard: Option<String>,
    /// In HLSL, the function that is the entry point.
    pub entry: Option<String>,
    /// The file's stem, or the entry point's name where the file has several passes.
    pub name: String,
}

impl MainFile {
    fn new(file: &str, text: &str, stage: Stage) -> Self {
        Self {
            file: file.to_owned(),
            text: text.to_owned(),
            stage,
            guard: None,
            entry: None,
            name: stem(file).to_owned(),
        }
    }

    /// What tells it from the other shaders.
    pub fn title(&self) -> &str {
        match self.name == stem(&self.file) {
            true => &self.file,
            false => &self.name,
        }
    }

    pub fn source(&self, request: &DraftRequest) -> Source {
        let mut source = request.source(&self.file, self.stage);
        source.entry = self.entry.clone();
        (source.defines).extend(self.guard.clone().map(|name| (name, "1".to_owned())));
        source
    }

    /// Whether the two are named as stages of one draw, as `sky.vert` and `sky.frag` or `SkyVS` and `SkyPS` are.
    pub fn is_namesake(&self, other: &Self) -> bool {
        let stages = [&WORDS.stage.vertex[..], &WORDS.stage.fragment].concat();
        let [own, theirs] = [self, other].map(|it| Words::of(&it.name).without(&stages));
        self.name == other.name || (self.entry.is_some() && own == theirs)
    }
}

pub fn find(request: &DraftRequest) -> Vec<MainFile> {
    let texts = request.snapshot.texts();
    let with_main = texts.iter().filter(|(_, text)| mains(text) > 0);
    let with_main: BTreeSet<&str> = with_main.map(|(file, _)| file_name(file)).collect();
    let has_main =
        |text: &str| mains(text) > 0 || includes(text).any(|name| with_main.contains(name));
    let shaders = |file: &str| {
        let (text, source) = (&texts[file], request.source(file, Stage::Fragment));
        match source.detected_language() {
            Language::Hlsl => entry_points(request, &source, file, text),
            _ if has_main(text) => stages(file, text),
            _ => Vec::new(),
        }
    };
    roots(request.snapshot)
        .into_iter()
        .flat_map(shaders)
        .collect()
}

fn entry_points(request: &DraftRequest, source: &Source, file: &str, text: &str) -> Vec<MainFile> {
    let Ok(entries) = shaderport_translate::entry_points(source, &request.options()) else {
        // Translating it reports the error.
        return vec![MainFile::new(file, text, Stage::Compute)];
    };
    let passes = entries.iter().filter(|(_, stage)| *stage != Stage::Vertex);
    let has_several = passes.count() > 1;
    let main = |(entry, stage): (String, Stage)| {
        let mut main = MainFile::new(file, text, stage);
        if has_several {
            main.name.clone_from(&entry);
        }
        main.entry = Some(entry);
        main
    };
    entries.into_iter().map(main).collect()
}

/// `blur` for `effects/blur.frag.glsl`.
pub fn stem(file: &str) -> &str {
    let mut name = file_name(file);
    while let Some((shorter, _)) = name.rsplit_once('.').filter(|_| upstream::is_shader(name)) {
        name = shorter;
    }
    name
}

/// The shaders that no other file includes.
pub fn roots(snapshot: &Snapshot) -> Vec<&str> {
    let texts = snapshot.texts();
    let included: BTreeSet<&str> = texts.values().flat_map(|text| includes(text)).collect();
    let is_root = |file: &&str| upstream::is_shader(file) && !included.contains(file_name(file));
    texts.keys().copied().filter(is_root).collect()
}

/// The names of the files that `text` includes, without their folders.
fn includes(text: &str) -> impl Iterator<Item = &str> {
    upstream::included_names(text).filter_map(|name| name.rsplit(['/', '\\']).next())
}

fn stages(file: &str, text: &str) -> Vec<MainFile> {
    let entry = |stage, guard| MainFile {
        guard,
        ..MainFile::new(file, text, stage)
    };
    if let Some(stage) = Stage::from_path(Path::new(file)) {
        return vec![entry(stage, None)];
    }
    let vertex = guard(text, &WORDS.stage.vertex);
    let fragment = guard(text, &WORDS.stage.fragment);
    if text.contains("local_size_") {
        vec![entry(Stage::Compute, None)]
    } else if !text.contains("gl_Position") {
        vec![entry(Stage::Fragment, None)]
    } else if mains(text) > 1 && (vertex.is_some() || fragment.is_some()) {
        vec![
            entry(Stage::Vertex, vertex),
            entry(Stage::Fragment, fragment),
        ]
    } else {
        vec![entry(Stage::Vertex, None)]
    }
}

/// The first macro in a condition whose name has one of `words`.
fn guard(glsl: &str, words: &[String]) -> Option<String> {
    let conditions = glsl
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix('#'));
    conditions
        .map(identifiers)
        .filter(|line| matches!(line.first(), Some(&("if" | "ifdef" | "ifndef" | "elif"))))
        .flatten()
        .find(|name| !name.starts_with("GL_") && Words::of(name).has(words))
        .map(str::to_owned)
}

pub fn identifiers(glsl: &str) -> Vec<&str> {
    glsl.split(|c: char| !(c.is_alphanumeric() || c == '_'))
        .filter(|word| !word.is_empty())
        .collect()
}

fn mains(glsl: &str) -> usize {
    identifiers(glsl)
        .windows(2)
        .filter(|pair| *pair == ["void", "main"])
        .count()
}
