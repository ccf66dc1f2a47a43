//! Finds the macro that would spare a shader what the target lacks, by trying each that its conditions test.

use super::Unit;
use super::preprocess::words;
use crate::source::Sources;
use crate::{Diagnostic, Diagnostics, Options, Source};

/// Each try is a whole translation.
const MOST_TRIED: usize = 12;

fn is_lack(diagnostic: &Diagnostic) -> bool {
    diagnostic.is_error() && diagnostic.message().contains("WebGPU has no")
}

/// Adds to the first refusal the macro, if there is one, with which `errors_with` finds only errors that were there anyway.
pub(crate) fn suggest(
    errors: &mut Diagnostics,
    sources: &[Source],
    options: &Options,
    errors_with: impl Fn(&Options) -> Diagnostics,
) {
    let first = errors.iter().position(is_lack);
    let Some(first) = first.filter(|_| !options.native_images) else {
        return;
    };
    let refusal = &errors.0[first];
    let mut candidates: Vec<_> = (sources.iter())
        .flat_map(|source| untouched_switches(source, options, refusal))
        .collect();
    candidates.sort();
    let mut tried = Vec::new();
    let avoids = |(_, define): &(u32, (String, String))| {
        if tried.len() == MOST_TRIED || tried.contains(define) {
            return false;
        }
        tried.push(define.clone());
        let mut options = options.clone();
        options.defines.push(define.clone());
        let is_harmless = |error: &Diagnostic| {
            let is_old = errors.iter().any(|old| old.message() == error.message());
            error.message() != refusal.message() && (is_old || !error.is_error())
        };
        errors_with(&options).iter().all(is_harmless)
    };
    if let Some((_, (name, value))) = candidates.into_iter().find(avoids) {
        errors.0[first].add_help(&format!(
            "the shader does without it given `-D {name}={value}`"
        ));
    }
}

/// The macros that conditions test and the caller left alone, each with a value that changes the outcome,
/// after how many lines it stands above `refusal`.
fn untouched_switches(
    source: &Source,
    options: &Options,
    refusal: &Diagnostic,
) -> Vec<(u32, (String, String))> {
    let mut sources = Sources::default();
    let file = sources.add(source.path.clone(), &source.bytes);
    let unit = Unit::new(source, &[file], options, &mut sources, &mut Vec::new()).text;
    let directives = Vec::from_iter(unit.trivia.iter().filter(|own| own.note().is_none()));
    let line = |at: usize| directives.get(at).map_or("", |own| sources.text(own.span));
    // The values that `#ifndef NAME`, `#define NAME 0` gives by default, each turned round.
    let turned: Vec<(&str, &str)> = (0..directives.len())
        .filter_map(
            |at| match Vec::from_iter(words(line(at)).chain(words(line(at + 1))))[..] {
                ["ifndef", name, "define", same, "0"] if name == same => Some((name, "1")),
                ["ifndef", name, "define", same, "1"] if name == same => Some((name, "0")),
                _ => None,
            },
        )
        .collect();
    let mut found = Vec::new();
    for (at, directive) in directives.iter().enumerate() {
        let mut tested = words(line(at));
        if !matches!(tested.next(), Some("if" | "ifdef" | "ifndef" | "elif")) {
            continue;
        }
        let own = sources.location(directive.span);
        let distance = (refusal.location().filter(|place| place.path == own.path))
            .and_then(|place| place.line.checked_sub(own.line))
            .unwrap_or(u32::MAX - at as u32);
        for name in tested {
            let is_macro = name != "defined"
                && !name.starts_with(|first: char| first.is_ascii_digit())
                && !name.starts_with("GL_")
                && !name.starts_with("__");
            let value = match turned.iter().find(|entry| entry.0 == name) {
                Some(entry) => Some(entry.1),
                None => (is_macro && !unit.defines(name)).then_some("1"),
            };
            found.extend(value.map(|value| (distance, (name.to_owned(), value.to_owned()))));
        }
    }
    found
}
