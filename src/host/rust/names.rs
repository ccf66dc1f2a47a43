//! Rust identifiers for whatever names upstream uses.

use std::collections::BTreeSet;

use unicode_ident::{is_xid_continue, is_xid_start};

const KEYWORDS: &str = "_ abstract as async await become box break const continue crate do dyn else enum extern false final fn for gen if impl in \
    let loop macro match mod move mut override priv pub ref return self Self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield";

pub fn is_keyword(name: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == name)
}

/// The names that are taken in one Rust scope.
#[derive(Default)]
pub struct Identifiers(BTreeSet<String>);

impl Identifiers {
    pub fn with<'a>(taken: impl IntoIterator<Item = &'a str>) -> Self {
        Self(taken.into_iter().map(str::to_owned).collect())
    }

    /// An identifier that is as near to `name` as it can be.
    pub fn take(&mut self, name: &str) -> String {
        let name = name.replace(|c| !is_xid_continue(c), "_");
        let mut name = match name.chars().next() {
            _ if is_keyword(&name) => format!("{name}_"),
            Some(first) if first == '_' || is_xid_start(first) => name,
            _ => format!("pass_{name}"),
        };
        while !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}
