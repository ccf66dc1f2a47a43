//! What the steps of one rewrite share: its snippets of code, the walk over live code, and the sites found.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Matches, Rewrite, Site};
use crate::diagnostic::Problem;

use crate::front::{Pattern, PatternKind, Scope, Unit};
use crate::limits;
use crate::source::{Sources, Span};
use crate::tree::*;

pub(super) struct Rewriter<'a> {
    pub rewrite: &'a Rewrite,
    pub module: &'a mut Module,
    pub sources: &'a mut Sources,
    pub cause: Cause,
    /// Whether any step has changed anything.
    pub changed: bool,
    /// Upstream's code that is gone.
    pub dropped: Vec<Span>,
    /// What the prelude declared.
    pub prelude_items: Vec<Item>,
    /// The current step's near misses, best first.
    pub near: Vec<Span>,
    /// The resources that the current step names and the shader lacks.
    pub absent: Vec<String>,
    unit: &'a Unit,
    problems: &'a mut Vec<Problem>,
    problems_before: usize,
    prelude: Option<Unit>,
    prelude_functions: Range<u32>,
    sites: Vec<Span>,
}

impl<'a> Rewriter<'a> {
    pub fn new(
        rewrite: &'a Rewrite,
        module: &'a mut Module,
        unit: &'a Unit,
        sources: &'a mut Sources,
        problems: &'a mut Vec<Problem>,
    ) -> Self {
        module.rewrite_names.push(rewrite.name.clone());
        Self {
            cause: Cause::Rewrite(module.rewrite_names.len() as u32 - 1),
            changed: false,
            dropped: Vec::new(),
            prelude_items: Vec::new(),
            near: Vec::new(),
            absent: Vec::new(),
            problems_before: problems.len(),
            prelude: None,
            prelude_functions: 0..0,
            sites: Vec::new(),
            rewrite,
            module,
            sources,
            unit,
            problems,
        }
    }

    pub fn failed(&self) -> bool {
        self.problems[self.problems_before..]
            .iter()
            .any(Problem::is_error)
    }

    /// An error that names the rewrite.
    pub fn error(&self, span: Span, message: impl AsRef<str>) -> Problem {
        Problem::error(
            span,
            format!("rewrite `{}`: {}", self.rewrite.name, message.as_ref()),
        )
    }

    pub fn warn(&mut self, span: Span, message: &str, other: (Span, &str)) {
        let message = format!("rewrite `{}`: {message}", self.rewrite.name);
        self.problems
            .push(Problem::warning(span, message).label(other.0, other.1));
    }

    /// Records a problem. Returns `None`, so that a step can give up with `?` or `return`.
    pub fn report<T>(&mut self, problem: Problem) -> Option<T> {
        self.problems.push(problem);
        None
    }

    /// Reports an error that needs no help or label.
    pub fn refuse<T>(&mut self, span: Span, message: impl AsRef<str>) -> Option<T> {
        self.report(self.error(span, message))
    }

    /// Reads the value of the manifest's `key`.
    pub fn snippet(&mut self, key: &str, text: &str) -> Option<Unit> {
        let name = format!("<{key} of rewrite {}>", self.rewrite.name);
        let before = self.prelude.as_ref().unwrap_or(self.unit);
        let snippet = before.snippet(&name, text, self.sources, self.problems);
        (!self.failed()).then_some(snippet)
    }

    pub fn pattern(&mut self, key: &str, text: &str) -> Option<Pattern> {
        let snippet = self.snippet(key, text)?;
        if snippet.tokens().count() > limits::PATTERN_TOKENS {
            let what = "the number of tokens in a pattern";
            return self.report(limits::exceeded(snippet.span, what, limits::PATTERN_TOKENS));
        }
        match snippet.pattern(self.module) {
            Ok(pattern) if matches!(pattern.kind, PatternKind::Hole(_)) => {
                let message = "a hole alone would match every expression";
                self.report(Problem::error(snippet.span, message))
            }
            Ok(pattern) => Some(pattern),
            Err(problem) => self.report(problem),
        }
    }

    pub fn report_at<T>(&mut self, site: Span, problems: Vec<Problem>) -> Option<T> {
        let placed = problems
            .into_iter()
            .map(|problem| problem.label(site, "while rewriting this"));
        self.problems.extend(placed);
        None
    }

    /// The rewrite's mark, for where no line of code can carry it.
    pub fn heading(&self) -> Note {
        let name = self.rewrite.name.replace(char::is_control, " ");
        Note::comment(format!("// rewrite: {name}"))
    }

    /// Declares the prelude. It waits for a first site, since it may use what only some passes have.
    pub fn add_prelude(&mut self) -> Option<()> {
        if self.prelude.is_some() || self.rewrite.prelude.trim().is_empty() {
            return Some(());
        }
        let prelude = self.snippet("prelude", self.rewrite.prelude.trim())?;
        let heading = self.heading();
        self.module.items.push(Item::Note(heading));
        let (items, functions) = (self.module.items.len(), self.module.functions.len() as u32);
        let known: FxHashSet<SmolStr> = self.module.globals.keys().cloned().collect();
        prelude.declare(self.module, self.problems);
        let declared = (self.module.globals.keys()).filter(|name| !known.contains(*name));
        self.module.prelude_names.extend(declared.cloned());
        self.prelude_functions = functions..self.module.functions.len() as u32;
        self.prelude_items = self.module.items[items..].to_vec();
        self.prelude = Some(prelude);
        (!self.failed()).then_some(())
    }

    /// The functions that a step looks at, each after those that it calls.
    pub fn live_functions(&self) -> Vec<FunctionId> {
        let mut functions = effects::reachable(self.module);
        functions.retain(|id| !self.prelude_functions.contains(&id.0));
        functions
    }

    fn live_globals(&self) -> Vec<VarId> {
        let own: FxHashSet<VarId> = self.prelude_items.iter().filter_map(Item::var).collect();
        let mut globals = self.module.global_ids();
        globals.retain(|id| !own.contains(id));
        globals
    }

    /// Visits every live expression node.
    pub fn each_expr<'s>(&'s self, mut visit: impl FnMut(&'s Expr)) {
        for id in self.live_globals() {
            self.module[id]
                .init
                .iter()
                .for_each(|init| init.walk(&mut visit));
        }
        for id in self.live_functions() {
            each_expr(&self.module[id].body, &mut visit);
        }
    }

    /// Visits every live outermost expression, with those locals in scope that `snippet` names.
    pub fn each_root(
        &mut self,
        snippet: Option<&Unit>,
        mut visit: impl FnMut(&mut Self, &mut Expr, &Scope),
    ) {
        let words: FxHashSet<&str> = snippet
            .iter()
            .flat_map(|snippet| snippet.tokens())
            // No local of upstream's takes the place of what a prelude declares.
            .filter(|token| !self.module.prelude_names.contains(token))
            .map(SmolStr::as_str)
            .collect();
        let functions = self.live_functions();
        for id in self.live_globals() {
            if let Some(mut init) = self.module[id].init.take() {
                visit(self, &mut init, &[]);
                self.module[id].init = Some(init);
            }
        }
        for id in functions {
            let mut walk = ScopeWalk {
                words: &words,
                scope: Vec::new(),
                visit: &mut visit,
            };
            self.module[id]
                .params
                .iter()
                .for_each(|&param| walk.declare(self.module, param));
            let mut body = std::mem::take(&mut self.module[id].body);
            walk.statements(self, &mut body);
            self.module[id].body = body;
        }
    }

    /// Counts a site, and says whether to rewrite it.
    pub fn claim(&mut self, span: Span) -> bool {
        self.sites.push(span);
        let skipped = self
            .rewrite
            .skip
            .as_ref()
            .is_some_and(|skip| *skip == self.sources.location(span));
        self.changed |= !skipped;
        !skipped && !self.failed()
    }

    /// Puts `new` in the place of `site`, marked with the rewrite's name.
    pub fn put(&self, site: &mut Expr, new: Expr) {
        site.replace(new);
        site.origin.cause = self.cause;
    }

    /// Makes a checked snippet part of upstream's line at `site`, which errors and the source map then point to.
    pub fn adopt(&self, expr: &mut Expr, site: Span) {
        expr.walk_mut(&mut |node| {
            node.origin = Origin {
                span: site,
                cause: Cause::Lowering,
            };
            node.lead = None;
        });
    }

    pub fn finish_step(&mut self, step: usize) -> Matches {
        self.sites.sort();
        let describe = |span: Span| {
            let words = self.sources.text(span).split_whitespace();
            Site {
                location: self.sources.location(span),
                text: words.take(100).join(" "),
            }
        };
        Matches {
            rewrite: self.rewrite.name.clone(),
            step,
            sites: self.sites.drain(..).map(describe).collect(),
            near: self.near.drain(..).take(4).map(describe).collect(),
            absent: std::mem::take(&mut self.absent),
        }
    }
}

struct ScopeWalk<'w, F> {
    words: &'w FxHashSet<&'w str>,
    scope: Vec<(SmolStr, VarId)>,
    visit: &'w mut F,
}

impl<'a, F: FnMut(&mut Rewriter<'a>, &mut Expr, &Scope)> ScopeWalk<'_, F> {
    fn declare(&mut self, module: &Module, id: VarId) {
        if self.words.contains(module[id].name.as_str()) {
            self.scope.push((module[id].name.clone(), id));
        }
    }

    fn statements(&mut self, rewriter: &mut Rewriter<'a>, block: &mut [Stmt]) {
        for stmt in block {
            let outer = self.scope.len();
            if let StmtKind::Loop(repeat) = &mut stmt.kind {
                self.statements(rewriter, &mut repeat.init);
            }
            if let Some(root) = stmt.expr_mut() {
                (self.visit)(rewriter, root, &self.scope);
            }
            let (is_loop, inner) = (matches!(stmt.kind, StmtKind::Loop(_)), self.scope.len());
            let cases_share_scope = matches!(stmt.kind, StmtKind::Switch(..));
            for block in stmt.blocks_mut().into_iter().skip(is_loop.into()) {
                self.statements(rewriter, block);
                if !cases_share_scope {
                    self.scope.truncate(inner);
                }
            }
            self.scope.truncate(outer);
            if let StmtKind::Declare(id, _) = stmt.kind {
                self.declare(rewriter.module, id);
            }
        }
    }
}

/// Whether naming it again costs nothing and does nothing.
pub(super) fn is_plain(expr: &Expr) -> bool {
    !expr.any(&|node| {
        !node.is_access() && !matches!(node.op, Op::Var(_) | Op::Literal(..) | Op::Convert)
    })
}

pub(super) fn count_uses(expr: &Expr, id: VarId) -> usize {
    let mut uses = 0;
    expr.walk(&mut |node| uses += usize::from(node.op == Op::Var(id)));
    uses
}

/// Puts `value` wherever `expr` names the variable.
pub(super) fn substitute(expr: &mut Expr, id: VarId, value: &Expr) {
    let mut first = true;
    expr.walk_mut(&mut |node| {
        if node.op == Op::Var(id) {
            *node = if std::mem::take(&mut first) {
                value.clone()
            } else {
                value.again()
            };
        }
    });
}
