//! Which of an upstream's files are shaders of their own, and of which stage.

use std::collections::BTreeSet;
use std::path::Path;

use shaderport_translate::Stage;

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
}

pub fn find(snapshot: &Snapshot) -> Vec<MainFile> {
    let texts = snapshot.texts();
    let with_main = texts.iter().filter(|(_, text)| mains(text) > 0);
    let with_main: BTreeSet<&str> = with_main.map(|(file, _)| file_name(file)).collect();
    let has_main =
        |text: &str| mains(text) > 0 || includes(text).any(|name| with_main.contains(name));
    let roots = roots(snapshot)
        .into_iter()
        .filter(|file| has_main(&texts[file]));
    roots.flat_map(|file| stages(file, &texts[file])).collect()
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
        file: file.to_owned(),
        text: text.to_owned(),
        stage,
        guard,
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
