//! Rust identifiers for whatever names upstream uses.

use std::collections::BTreeSet;

const KEYWORDS: &str = "_ abstract as async await become box break const continue crate do dyn else enum extern false final fn for gen if impl in \
    let loop macro match mod move mut override priv pub ref return self Self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield";

pub fn is_keyword(name: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == name)
}

/// The names that are taken in one Rust scope.
#[derive(Default)]
pub struct Scope(BTreeSet<String>);

impl Scope {
    pub fn with<'a>(taken: impl IntoIterator<Item = &'a str>) -> Self {
        Self(taken.into_iter().map(str::to_owned).collect())
    }

    /// An identifier that is as near to `name` as it can be.
    pub fn take(&mut self, name: &str) -> String {
        let mut name = match name.chars().next() {
            _ if is_keyword(name) => format!("{name}_"),
            Some(first) if !first.is_numeric() => name.to_owned(),
            _ => format!("pass_{name}"),
        };
        while !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}
