//! The part of a runner that is the same for every port. Each gets only the items that it uses.

use std::collections::BTreeSet;

use super::names::camel_case;
use super::print::Language;

macro_rules! files {
    ($folder:literal, $ending:literal: $($name:ident)*) => {
        &[$(include_str!(concat!("support/", $folder, "/", stringify!($name), $ending))),*]
    };
}

const RUST: &[&str] = files!("wgpu", ".rs":
    device hash shaders textures contents inputs target regions resizing buffers images passes arithmetic);
const TYPESCRIPT: &[&str] = files!("webgpu", ".ts":
    device textures contents inputs target regions resizing buffers images passes arithmetic);
/// The items of TypeScript's that users name.
const EXPORTED: [&str; 3] = ["jitterAt", "Timestamps", "View"];

/// Each top-level item with its comment, by the name that it declares or implements.
fn items(language: Language) -> Vec<(&'static str, &'static str)> {
    let files = language.either(RUST, TYPESCRIPT).iter();
    let all = files.flat_map(|source| items_in(source));
    all.filter(|(name, _)| *name != "import").collect()
}

fn items_in(source: &str) -> Vec<(&str, &str)> {
    let is_start = |at: &usize| !source[*at..].starts_with(char::is_whitespace);
    let after_gaps = source.match_indices("\n\n").map(|(at, _)| at + 2);
    let starts: Vec<_> = [0].into_iter().chain(after_gaps.filter(is_start)).collect();
    let ends = starts[1..].iter().copied().chain([source.len()]);
    let texts = starts.iter().zip(ends).map(|(&from, to)| &source[from..to]);
    texts
        .map(|text| (declared(text), text.trim_end()))
        .collect()
}

fn declared(item: &str) -> &str {
    let head = item
        .lines()
        .find(|line| line.starts_with(char::is_alphabetic));
    let head = head.unwrap_or_default();
    let head = head.rsplit_once(" for ").map_or(head, |(_, ty)| ty);
    // The one lifetime is `a`.
    let keywords = "a class const enum export fn function impl interface pub struct type unsafe";
    let mut names = words(head).filter(|word| !keywords.split(' ').any(|own| own == *word));
    names.next().unwrap_or_default()
}

/// Without those in comments, strings of one word and members.
fn words(code: &str) -> impl Iterator<Item = &str> {
    let lines = code.lines().map(str::trim_start);
    let lines = lines.filter(|line| !line.starts_with(['/', '*']));
    let is_part = |c: char| c.is_alphanumeric() || "_\"".contains(c);
    lines
        .flat_map(move |line| line.split(move |c| !is_part(c)))
        .filter(|word| !word.is_empty())
}

/// Whether a function of this name may be in a runner.
pub fn defines(name: &str) -> bool {
    let is_in = |language, name: &str| items(language).iter().any(|item| item.0 == name);
    is_in(Language::Rust, name) || is_in(Language::TypeScript, &camel_case(name))
}

/// The items that `code` needs, and those that they need.
pub fn needed_by(code: &str, language: Language) -> String {
    let items = items(language);
    let mut wanted: BTreeSet<_> = words(code).collect();
    loop {
        let count = wanted.len();
        for (name, text) in &items {
            if wanted.contains(name) {
                wanted.extend(words(text));
            }
        }
        if wanted.len() == count {
            break;
        }
    }
    let needed = items.iter().filter(|(name, _)| wanted.contains(name));
    needed
        .map(|&(name, text)| match EXPORTED.contains(&name) {
            true => format!("\n{text}\n"),
            false => format!("\n{text}\n").replacen("\nexport ", "\n", 1),
        })
        .collect()
}
