//! From preprocessed tokens to the typed tree. The only user of glsl-lang's syntax tree.

mod builtins;
mod call;
mod counters;
mod dialect;
mod expr;
mod functions;
mod globals;
mod invariance;
mod literal;
mod names;
mod operators;
mod parse;
mod qualifiers;
mod sizes;
mod spelling;
mod stmt;
mod types;

#[cfg(feature = "testing")]
pub(crate) use builtins::builtin_signatures;
pub(super) use dialect::Glsl;
use operators::coerce;
use spelling::type_named;

use crate::diagnostic::Problem;
use crate::front::check::{self, Checked, Reported, Tokens};
use crate::front::preprocess::Preprocessed;
use crate::tree::*;
use crate::{Feature, Language};
use glsl_lang::ast;
use rustc_hash::{FxHashMap, FxHashSet};

fn tokens_of<T: lang_util::NodeContent>(node: &ast::Node<T>) -> Tokens {
    node.span.map_or(0..0, |span| {
        span.range().start().into()..span.range().end().into()
    })
}

type Checker<'a> = check::Checker<'a, State>;

#[derive(Default)]
struct State {
    defaults: qualifiers::BlockDefaults,
    /// Arrays whose size is the highest constant index used, plus one.
    sized_by_use: FxHashSet<VarId>,
    /// Built-in variables that the shader has declared again, perhaps with a size.
    redeclared: FxHashMap<SmolStr, Type>,
    counters: counters::Counters,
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
    if let Some(problem) = failed.then(|| as_hlsl(unit)).flatten() {
        problems.truncate(earlier);
        problems.push(problem);
    }
}

/// The error for a unit that turned out to be HLSL once it was preprocessed. Its first syntax error would tell nothing.
fn as_hlsl(unit: &Preprocessed) -> Option<Problem> {
    let words = Vec::from_iter(unit.tokens.iter().map(|token| token.text.as_str()));
    let first = unit.tokens.first()?;
    (Language::detect("".as_ref(), &words.join(" ")) == Language::Hlsl).then(|| {
        (first.error("this is HLSL, but the file was read as GLSL"))
            .help("`--language hlsl` reads it as HLSL; if the file holds both, select GLSL with -D")
    })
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
    checker.find_macros();
    let (mut printed_until, mut prototype_notes) = (None, FxHashMap::default());
    for declaration in parsed.0 {
        let range = tokens_of(&declaration);
        checker.item_notes(range.start, printed_until);
        checker.move_prototype_notes(&declaration, &mut prototype_notes);
        checker.own.in_global_data = matches!(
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
    for used in macro_uses {
        if let Ok(parsed) = parse::expression(used) {
            checker.name_unused_macro(used, |inner| inner.expr(&parsed));
        }
    }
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
    Checker::new(unit, module, problems).lone_expression(visible, |checker| checker.expr(&parsed))
}
