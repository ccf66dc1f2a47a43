//! What the checkers of all languages share: scopes, comments, constant macros, errors, and the rules that they agree on.
//!
//! Everything here works on token ranges and nodes of the tree, so it needs no syntax tree.

mod access;
mod calls;
mod declarations;
pub mod depth;
mod macros;
mod notes;
mod scope;
pub mod signature;
mod statements;

pub use declarations::instance_name;
pub use statements::{Cases, chain_else_if};

use crate::Feature;
use crate::diagnostic::Problem;
use crate::front::preprocess::Preprocessed;
use crate::source::Span;
use crate::tree::*;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// The problem has been recorded.
pub struct Reported;

pub type Checked<T> = Result<T, Reported>;

/// A range of token indexes.
pub type Tokens = Range<usize>;

/// What is known about the function being checked.
#[derive(Default)]
pub struct FunctionState {
    pub result: Type,
    pub loops: usize,
    pub switches: usize,
    /// It uses something that WebGPU lacks.
    pub refused: bool,
    /// How many misspelt names the whole unit has had.
    pub suggestions: usize,
}

pub struct Checker<'a, L> {
    pub unit: &'a Preprocessed,
    pub module: &'a mut Module,
    pub problems: &'a mut Vec<Problem>,
    pub locals: scope::Locals,
    /// The next piece of trivia that has no place in the tree yet.
    pub next_trivia: usize,
    pub macros: macros::ConstantMacros,
    pub function: FunctionState,
    /// What only this language keeps track of.
    pub own: L,
}

impl<'a, L: Default> Checker<'a, L> {
    pub fn new(
        unit: &'a Preprocessed,
        module: &'a mut Module,
        problems: &'a mut Vec<Problem>,
    ) -> Self {
        Checker {
            unit,
            module,
            problems,
            locals: Default::default(),
            next_trivia: 0,
            macros: Default::default(),
            function: Default::default(),
            own: L::default(),
        }
    }

    /// Checks the one expression that is all of the unit, where the `visible` locals are in scope.
    pub fn lone_expression(
        mut self,
        visible: &super::Scope,
        check: impl FnOnce(&mut Self) -> Checked<Expr>,
    ) -> Option<Expr> {
        self.locals.open();
        for (name, id) in visible {
            self.locals.insert(name.clone(), Symbol::Var(*id));
        }
        self.macros.declaration_start = self.module.items.len();
        let checked = check(&mut self).ok();
        self.place_macros();
        checked
    }

    pub fn span(&self, range: &Tokens) -> Span {
        match self.unit.tokens.get(range.clone()) {
            Some([first, .., last]) => first.site.to(last.site),
            Some([only]) => only.site,
            _ => Span::default(),
        }
    }

    pub fn origin(&self, range: &Tokens) -> Origin {
        Origin::upstream(self.span(range))
    }

    pub fn problem(&self, range: &Tokens, message: impl Into<String>) -> Problem {
        match self.unit.tokens.get(range.start) {
            Some(first) if first.expansion.is_some() && first.site == self.span(range) => {
                first.error(message)
            }
            _ => Problem::error(self.span(range), message),
        }
    }

    pub fn report<T>(&mut self, problem: Problem) -> Checked<T> {
        self.problems.push(problem);
        Err(Reported)
    }

    pub fn error<T>(&mut self, range: &Tokens, message: impl Into<String>) -> Checked<T> {
        self.report(self.problem(range, message))
    }

    /// Refuses a count that is past its limit.
    pub fn limit(&mut self, range: &Tokens, what: &str, count: usize, most: usize) -> Checked<()> {
        crate::limits::check(self.span(range), what, count, most).or_else(|over| self.report(over))
    }

    /// Reports a message in which each `{}` stands for the next of the types.
    pub fn type_error<T>(&mut self, range: &Tokens, message: &str, types: &[&Type]) -> Checked<T> {
        let names = types.iter().map(|ty| format!("`{}`", self.show(ty)));
        let pieces = message.split("{}").map(str::to_owned).interleave(names);
        self.error(range, String::from_iter(pieces))
    }

    /// Reports valid code that cannot be ported. In a function that never runs it does no harm.
    pub fn refuse<T>(&mut self, problem: Problem) -> Checked<T> {
        self.function.refused = true;
        self.report(problem)
    }

    pub fn lacks<T>(&mut self, range: &Tokens, feature: &str) -> Checked<T> {
        self.refuse(self.problem(range, format!("WebGPU has no {feature}")))
    }

    pub fn require(&mut self, feature: Feature, range: &Tokens, what: &str) -> Checked<()> {
        let span = self.span(range);
        self.module
            .require(feature, span, what)
            .map_or(Ok(()), |problem| self.refuse(problem))
    }

    pub fn show(&self, ty: &Type) -> String {
        ty.spelling(self.module)
    }
}
