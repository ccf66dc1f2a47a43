//! Identifiers that both languages take, for whatever names a manifest and upstream use.

use std::collections::BTreeSet;

use heck::ToSnakeCase;

use super::support;
use crate::host::rust::names::is_keyword;

/// What a variable cannot be called in JavaScript, and what a runner's functions call their own.
const RESERVED: &str = "arguments case catch class constructor debugger default delete eval export extends finally function \
    implements import instanceof interface new null package private protected public switch this throw undefined var void with \
    bound change_render_size destroy device encode encode_views encoder frame frames_since_reset free_old_sizes gpu index inputs is_faster is_new is_resized jitter layer level max_render_size output_size own_pipelines pass passes previous_render_size queue render_size \
    resize resources set_render_size set_timestamps targets texel timed_passes turn uv was_submitted with_pipelines";

/// The names that are taken in one scope.
#[derive(Default)]
pub struct Names {
    taken: BTreeSet<String>,
    /// They are never variables, so only Rust's keywords are reserved.
    are_fields: bool,
}

impl Names {
    pub fn of_fields<'a>(taken: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            taken: taken.into_iter().map(camel_case).collect(),
            are_fields: true,
        }
    }

    /// In snake case, as near to `name` as it can be.
    pub fn take(&mut self, name: &str) -> String {
        let plain = name.replace(|c: char| !c.is_ascii_alphanumeric(), " ");
        let mut stem = plain.to_snake_case();
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem = format!("the_{stem}");
        }
        let is_reserved =
            RESERVED.split_whitespace().any(|word| word == stem) || support::defines(&stem);
        let first = match is_keyword(&stem) || (is_reserved && !self.are_fields) {
            true => format!("{stem}_"),
            false => stem.clone(),
        };
        let numbered = (2..).map(|number| format!("{}_{number}", stem.trim_end_matches('_')));
        let mut candidates = [first].into_iter().chain(numbered);
        candidates
            .find(|name| self.taken.insert(camel_case(name)))
            .expect("the numbers never run out")
    }
}

/// It keeps a `_` at the end.
pub fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| match word.split_at_checked(1) {
        Some((initial, rest)) => name + &initial.to_uppercase() + rest,
        None => name + "_",
    })
}
