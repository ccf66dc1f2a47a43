//! The values that a comment marks as guesses.

use serde::{Deserialize, Serialize};
use toml::de::{DeTable, DeValue};

use crate::Manifest;

/// Starts a comment on a value that upstream's host may not use. Both sides share the manifest, so no comparison can tell.
pub const UNCONFIRMED: &str = "not confirmed:";

/// A value or a table whose comment starts with [`UNCONFIRMED`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Guess {
    /// Such as `texture.glow.size` or `pass.blur.read.Source`.
    pub key: String,
    /// The line of that key, from 1.
    pub line: usize,
    /// The rest of the comment.
    pub evidence: String,
}

impl Manifest {
    /// In the order of the file. A comment belongs to the key on its line, or else to the next.
    pub fn guesses(&self) -> Vec<Guess> {
        let source = self.source();
        let mut keys = Vec::new();
        if let Ok(tree) = DeTable::parse(source) {
            collect_keys(source, tree.get_ref(), "", &mut keys);
        }
        keys.sort();
        let mut keys = keys.into_iter().peekable();
        let (mut guesses, mut open, mut end) = (Vec::new(), Vec::<String>::new(), 0);
        for (text, line) in source.split_inclusive('\n').zip(1..) {
            end += text.len();
            let marked = text.split_once(&format!("# {UNCONFIRMED}"));
            match (marked, text.trim_start().strip_prefix('#'), open.last_mut()) {
                (Some((_, evidence)), ..) => open.push(evidence.trim().to_owned()),
                (None, Some(more), Some(evidence)) => *evidence += more.trim_end(),
                _ => {}
            }
            let on_line = std::iter::from_fn(|| keys.next_if(|(start, _)| *start < end));
            if let Some((_, key)) = on_line.last() {
                guesses.extend(open.drain(..).map(|evidence| Guess {
                    key: key.clone(),
                    line,
                    evidence,
                }));
            }
        }
        guesses
    }
}

/// Where each key and header starts, with its path. A pass or a rewrite goes by its name.
fn collect_keys(source: &str, table: &DeTable, path: &str, keys: &mut Vec<(usize, String)>) {
    for (key, value) in table {
        let own = format!("{path}{}", key.get_ref());
        keys.push((key.span().start, own.clone()));
        let is_inline = |start: usize| source[start..].starts_with('{');
        match value.get_ref() {
            DeValue::Table(inner) if !is_inline(value.span().start) => {
                collect_keys(source, inner, &format!("{own}."), keys);
            }
            DeValue::Array(items) => {
                for item in items.iter().filter(|item| !is_inline(item.span().start)) {
                    if let DeValue::Table(inner) = item.get_ref() {
                        let name = inner.get("name").or(inner.get("use"));
                        let name = name.and_then(|name| name.get_ref().as_str());
                        let own = name.map_or(own.clone(), |name| format!("{own}.{name}"));
                        // After the header's own key, so that the name wins.
                        keys.push((item.span().start + "[[".len() + 1, own.clone()));
                        collect_keys(source, inner, &format!("{own}."), keys);
                    }
                }
            }
            _ => {}
        }
    }
}
