//! An expression of the manifest, as text and as a tree.

use std::fmt;
use std::ops::Range;

use serde::Serialize;
use shaderport_manifest::eval::{self, Names, Problem, Value};
use shaderport_manifest::{Error, Manifest, Node, Parameter, Text};

/// A size, a level or a uniform's value, over the facts of a frame.
#[derive(Clone, Debug, Serialize)]
pub struct Expression {
    /// As the manifest spells it.
    pub text: String,
    /// Absent if it does not parse, which `verify` reports.
    pub tree: Option<Node>,
    #[serde(skip)]
    span: Range<usize>,
}

impl Expression {
    /// One that the manifest does not spell out.
    pub fn new(text: impl ToString) -> Self {
        let text = text.to_string();
        let (tree, span) = (Node::parse(&text).ok(), 0..0);
        Self { text, tree, span }
    }

    /// One of the manifest's own.
    pub fn of(text: &Text) -> Self {
        Self::new(text).at(text)
    }

    /// Its errors point at `place`.
    pub(crate) fn at(self, place: &Text) -> Self {
        let span = place.span();
        Self { span, ..self }
    }

    /// The name of a resource, which need not be one that would parse.
    pub(crate) fn name(name: &str) -> Self {
        let tree = Some(Node::Name(name.into()));
        Self {
            tree,
            ..Self::new(name)
        }
    }

    pub(crate) fn call(function: &str, arguments: &[Self]) -> Self {
        let texts: Vec<_> = arguments.iter().map(|own| own.text.as_str()).collect();
        let trees: Option<Vec<_>> = arguments.iter().map(|own| own.tree.clone()).collect();
        let tree = trees.map(|trees| Node::Call(function.into(), trees));
        Self {
            tree,
            ..Self::new(format!("{function}({})", texts.join(", ")))
        }
    }

    /// Its value, in whatever `names` gives: numbers or code.
    pub fn eval<N: Names>(&self, names: &N) -> Result<Value<N::Component>, Problem> {
        match &self.tree {
            Some(tree) => eval::evaluate(tree, names),
            None => eval::evaluate(&Node::parse(&self.text)?, names),
        }
    }

    /// Whether it uses the fact of this name.
    pub fn mentions(&self, fact: &str) -> bool {
        shaderport_manifest::lex::mentions(&self.text, fact)
    }

    /// The parameter that it consists of, with nothing around it.
    pub fn parameter<'m>(&self, manifest: &'m Manifest) -> Option<&'m Parameter> {
        manifest.parameters.get(self.text.trim())
    }

    /// An error that points at it in the manifest.
    pub fn error(&self, manifest: &Manifest, cause: impl Into<String>) -> Error {
        manifest.error(self.span.clone(), cause)
    }
}

impl PartialEq for Expression {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
