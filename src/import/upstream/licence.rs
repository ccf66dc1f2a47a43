//! What an upstream's files say about their licence and their authors.

use shaderport_manifest::lock::plain_text;

use super::Files;
use super::paths::file_name;

/// How far down a source file its header may reach.
const HEADER_LINES: usize = 60;

pub fn is_licence_file(path: &str) -> bool {
    let name = file_name(path).to_uppercase();
    let stem = name.split(['.', '-', '_']).next().unwrap_or_default();
    [
        "LICENSE",
        "LICENCE",
        "COPYING",
        "COPYRIGHT",
        "UNLICENSE",
        "NOTICE",
    ]
    .contains(&stem)
        && !super::is_shader(path)
}

pub fn licence_files(files: &Files) -> impl Iterator<Item = (&String, String)> {
    files
        .iter()
        .filter(|(path, _)| is_licence_file(path))
        .map(|(path, bytes)| (path, plain_text(bytes)))
}

/// Each distinct copyright line: the licence's first, then those of the source headers.
pub fn copyright_lines(files: &Files) -> Vec<String> {
    let (licences, sources): (Vec<_>, Vec<_>) =
        files.iter().partition(|(path, _)| is_licence_file(path));
    let mut lines = Vec::new();
    for line in licences
        .into_iter()
        .chain(sources)
        .flat_map(|(_, bytes)| header(bytes))
    {
        if is_copyright(&line) && !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines
}

/// The SPDX expression that the source headers state, or else the one that the licence text matches.
pub fn spdx(files: &Files) -> Option<String> {
    let headers = files.values().flat_map(|bytes| header(bytes));
    let mut stated: Vec<String> = headers
        .filter_map(|line| {
            Some(
                line.split_once("SPDX-License-Identifier:")?
                    .1
                    .trim()
                    .to_owned(),
            )
        })
        .collect();
    stated.sort();
    stated.dedup();
    match &stated[..] {
        [] => {
            let texts: Vec<String> = licence_files(files).map(|(_, text)| text).collect();
            recognise(texts.first().filter(|_| texts.len() == 1)?).map(str::to_owned)
        }
        [only] => Some(only.clone()),
        _ => Some(format!("({})", stated.join(") AND ("))),
    }
}

fn recognise(text: &str) -> Option<&'static str> {
    const PHRASES: &[(&str, &str)] = &[
        ("Apache License Version 2.0", "Apache-2.0"),
        (
            "Permission is hereby granted, free of charge, to any person obtaining a copy of this software",
            "MIT",
        ),
        (
            "may be used to endorse or promote products derived from this software",
            "BSD-3-Clause",
        ),
        (
            "Redistributions in binary form must reproduce the above copyright notice",
            "BSD-2-Clause",
        ),
        (
            "Altered source versions must be plainly marked as such",
            "Zlib",
        ),
        (
            "free and unencumbered software released into the public domain",
            "Unlicense",
        ),
    ];
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    PHRASES
        .iter()
        .find(|(phrase, _)| text.contains(phrase))
        .map(|(_, name)| *name)
}

/// The first lines, without comment marks.
fn header(bytes: &[u8]) -> Vec<String> {
    let is_mark = |c: char| c.is_whitespace() || "/*!#=".contains(c);
    plain_text(bytes)
        .lines()
        .take(HEADER_LINES)
        .map(|line| line.trim_matches(is_mark).to_owned())
        .collect()
}

// Licence prose also starts lines with the word: "copyright notice, this list of conditions".
fn is_copyright(line: &str) -> bool {
    let lower = line.to_lowercase();
    let dated = lower
        .as_bytes()
        .windows(4)
        .any(|four| four.iter().all(u8::is_ascii_digit));
    let marked = lower.contains("(c)") || lower.contains('©');
    let named = line.strip_prefix("Copyright ").is_some_and(|rest| {
        rest.starts_with(char::is_uppercase)
            && !rest.starts_with("License")
            && !rest.starts_with("Holder")
    });
    named
        || (lower.contains("copyright") && (marked || dated) && !lower.starts_with("(c) you"))
        || (marked && dated)
}
