//! What an upstream's files say about their licence and their authors.

use std::collections::BTreeSet;

use itertools::Itertools;
use shaderport_manifest::lock::plain_text;
use spdx::{Expression, ParseMode};

use super::paths::file_name;
use super::{UpstreamFiles, licence_text};
use crate::error::Warning;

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

pub fn licence_files(files: &UpstreamFiles) -> impl Iterator<Item = (&String, String)> {
    files
        .iter()
        .filter(|(path, _)| is_licence_file(path))
        .map(|(path, bytes)| (path, plain_text(bytes)))
}

/// Each distinct copyright line: the licence's first, then those of the source headers.
pub fn copyright_lines(files: &UpstreamFiles) -> Vec<String> {
    let licences_first = (files.iter()).sorted_by_key(|(path, _)| !is_licence_file(path));
    let lines = licences_first.flat_map(|(_, bytes)| header(bytes));
    lines.filter(|line| is_copyright(line)).unique().collect()
}

/// The SPDX expression for what the source headers state and the licence files say.
/// There is none if any of them is not understood, since that one may restrict the others.
pub fn spdx(files: &UpstreamFiles) -> Option<String> {
    let headers = files.values().flat_map(|bytes| header(bytes));
    let identifier = |line: String| {
        let (_, expression) = line.split_once("SPDX-License-Identifier:")?;
        Some(expression.trim().to_owned())
    };
    let mut terms: BTreeSet<String> = headers.filter_map(identifier).collect();
    let mut stated = Vec::new();
    for term in &terms {
        let expression = Expression::parse_mode(term, ParseMode::LAX).ok()?;
        let required = expression.requirements();
        stated.extend(required.filter_map(|one| one.req.license.id()));
    }
    let is_stated = !terms.is_empty();
    for (_, text) in licence_files(files) {
        let id = licence_text::recognise(&text)?;
        if !stated.iter().any(|other| other.text() == id.text()) {
            terms.insert(id.name.to_owned());
        }
    }
    match &Vec::from_iter(terms)[..] {
        [only] => Some(only.clone()),
        // Several files alone do not tell whether the user may choose among them.
        terms => is_stated.then(|| format!("({})", terms.join(") AND ("))),
    }
}

/// Tells the user to read the terms, if no licence can be named.
pub fn warning(files: &UpstreamFiles) -> Option<Warning> {
    let names = licence_files(files).map(|(name, _)| name).join(", ");
    match &*names {
        "" => Some(Warning::new(
            "the source has no licence file (LICENSE, COPYING): make sure that you may use and ship these shaders",
        )),
        _ if spdx(files).is_some() => None,
        _ => Some(Warning::new(format_args!(
            "the source's terms are not word for word those of one known licence, so none is named: read {names}"
        ))),
    }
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
pub fn is_copyright(line: &str) -> bool {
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
