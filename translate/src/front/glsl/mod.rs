//! From preprocessed tokens to the typed tree. The only user of glsl-lang.

mod builtins;
mod call;
mod counters;
mod depth;
mod dialect;
mod expr;
mod functions;
mod globals;
mod hlsl;
mod invariance;
mod literal;
mod macros;
mod notes;
mod operators;
mod parse;
mod pattern;
mod qualifiers;
mod scope;
mod sizes;
mod spelling;
mod stmt;
mod tokens;
mod types;

#[cfg(feature = "testing")]
pub(crate) use builtins::builtin_signatures;
pub(super) use dialect::Glsl;
use operators::coerce;
use spelling::type_named;

use crate::Feature;
use crate::diagnostic::Problem;
use crate::front::preprocess::Preprocessed;
use crate::source::Span;
use crate::tree::*;
use glsl_lang::ast;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// The problem has been recorded.
struct Reported;

type Checked<T> = Result<T, Reported>;

/// A range of token indexes.
type Tokens = Range<usize>;

fn tokens_of<T: lang_util::NodeContent>(node: &ast::Node<T>) -> Tokens {
    node.span.map_or(0..0, |span| {
        span.range().start().into()..span.range().end().into()
    })
}

struct Checker<'a> {
    unit: &'a Preprocessed,
    module: &'a mut Module,
    problems: &'a mut Vec<Problem>,
    locals: scope::Locals,
    /// The next piece of trivia that has no place in the tree yet.
    next_trivia: usize,
    macros: macros::ConstantMacros,
    defaults: qualifiers::BlockDefaults,
    /// Arrays whose size is the highest constant index used, plus one.
    sized_by_use: FxHashSet<VarId>,
    /// Built-in variables that the shader has declared again, perhaps with a size.
    redeclared: FxHashMap<SmolStr, Type>,
    counters: counters::Counters,
    function: functions::FunctionState,
    /// The declaration being checked is no function.
    in_global_data: bool,
}

fn check(
    unit: &Preprocessed,
    macro_uses: &[Preprocessed],
    module: &mut Module,
    problems: &mut Vec<Problem>,
) {
    let earlier = problems.len();
    declarations(unit, macro_uses, module, problems);
    invariance::check(unit, module, problems);
    let failed = (module.entry.is_none() && !module.is_library)
        || problems[earlier..].iter().any(Problem::is_error);
    if let Some(problem) = failed.then(|| hlsl::recognise(&unit.tokens)).flatten() {
        problems.truncate(earlier);
        problems.push(problem);
    }
}

fn declarations(
    unit: &Preprocessed,
    macro_uses: &[Preprocessed],
    module: &mut Module,
    problems: &mut Vec<Problem>,
) {
    let parsed = match parse::unit(unit) {
        Ok(parsed) => parsed,
        Err(problem) => return problems.push(problem),
    };
    let mut checker = Checker::new(unit, module, problems);
    checker.macros = macros::ConstantMacros::of(unit);
    let (mut printed_until, mut prototype_notes) = (None, FxHashMap::default());
    for declaration in parsed.0 {
        let range = tokens_of(&declaration);
        checker.item_notes(range.start, printed_until);
        checker.move_prototype_notes(&declaration, &mut prototype_notes);
        checker.in_global_data = matches!(
            &declaration.content,
            ast::ExternalDeclarationData::Declaration(global)
                if !matches!(global.content, ast::DeclarationData::FunctionPrototype(_))
        );
        let items = checker.module.items.len();
        // An error has been recorded, and later declarations may show more.
        let _ = match &declaration.content {
            ast::ExternalDeclarationData::FunctionDefinition(definition) => {
                checker.function_definition(definition)
            }
            ast::ExternalDeclarationData::Declaration(declaration) => checker.global(declaration),
            ast::ExternalDeclarationData::Preprocessor(_) => Ok(()),
        };
        printed_until = (checker.module.items.len() > items).then_some(range.end);
    }
    checker.item_notes(unit.tokens.len(), printed_until);
    macro_uses
        .iter()
        .for_each(|used| checker.name_unused_macro(used));
    checker.place_macros();
    checker.settle_sizes();
}

fn check_expression(
    unit: &Preprocessed,
    module: &mut Module,
    visible: &[(SmolStr, VarId)],
    problems: &mut Vec<Problem>,
) -> Option<Expr> {
    let parsed = parse::expression(unit)
        .map_err(|problem| problems.push(problem))
        .ok()?;
    let mut checker = Checker::new(unit, module, problems);
    checker.locals.open();
    for (name, id) in visible {
        checker.locals.insert(name.clone(), Symbol::Var(*id));
    }
    checker.macros.declaration_start = checker.module.items.len();
    let checked = checker.expr(&parsed).ok();
    checker.place_macros();
    checked
}

impl<'a> Checker<'a> {
    fn new(unit: &'a Preprocessed, module: &'a mut Module, problems: &'a mut Vec<Problem>) -> Self {
        Checker {
            unit,
            module,
            problems,
            locals: Default::default(),
            next_trivia: 0,
            macros: Default::default(),
            defaults: Default::default(),
            sized_by_use: Default::default(),
            redeclared: Default::default(),
            counters: Default::default(),
            function: Default::default(),
            in_global_data: false,
        }
    }

    fn span(&self, range: &Tokens) -> Span {
        match self.unit.tokens.get(range.clone()) {
            Some([first, .., last]) => first.site.to(last.site),
            Some([only]) => only.site,
            _ => Span::default(),
        }
    }

    fn origin(&self, range: &Tokens) -> Origin {
        Origin {
            span: self.span(range),
            cause: Cause::Upstream,
        }
    }

    fn problem(&self, range: &Tokens, message: impl Into<String>) -> Problem {
        match self.unit.tokens.get(range.start) {
            Some(first) if first.expansion.is_some() && first.site == self.span(range) => {
                first.error(message)
            }
            _ => Problem::error(self.span(range), message),
        }
    }

    fn report<T>(&mut self, problem: Problem) -> Checked<T> {
        self.problems.push(problem);
        Err(Reported)
    }

    fn error<T>(&mut self, range: &Tokens, message: impl Into<String>) -> Checked<T> {
        self.report(self.problem(range, message))
    }

    /// Reports valid GLSL that cannot be ported. In a function that never runs it does no harm.
    fn refuse<T>(&mut self, problem: Problem) -> Checked<T> {
        self.function.refused = true;
        self.report(problem)
    }

    fn lacks<T>(&mut self, range: &Tokens, feature: &str) -> Checked<T> {
        self.refuse(self.problem(range, format!("WebGPU has no {feature}")))
    }

    fn require(&mut self, feature: Feature, range: &Tokens, what: &str) -> Checked<()> {
        let span = self.span(range);
        self.module
            .require(feature, span, what)
            .map_or(Ok(()), |problem| self.refuse(problem))
    }

    fn show(&self, ty: &Type) -> String {
        ty.spelling(self.module)
    }
}
