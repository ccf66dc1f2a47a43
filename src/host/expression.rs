//! An expression of the manifest, as text and as a tree.

use std::fmt;

use serde::Serialize;

use super::Node;

/// A size, a level or a uniform's value, over the facts of a frame.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Expression {
    /// As the manifest spells it.
    pub text: String,
    /// Absent if it does not parse, which `verify` reports.
    pub tree: Option<Node>,
}

impl Expression {
    pub(super) fn new(text: impl AsRef<str>) -> Self {
        Self {
            text: text.as_ref().to_owned(),
            tree: Node::parse(text.as_ref()).ok(),
        }
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
