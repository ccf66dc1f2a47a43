//! The front ends, from source text to the typed tree.
//!
//! This file is all that the rest of the translator sees of them. A language is a [`FrontEnd`], and shares the
//! preprocessor with the others.

mod check;
mod glsl;
mod hlsl;
pub(crate) mod macro_hint;
mod pattern;
mod preprocess;

#[cfg(feature = "testing")]
pub(crate) use {glsl::builtin_signatures, hlsl::intrinsic_names};

use crate::diagnostic::Problem;
use crate::pipeline::Lap;
use crate::source::{FileId, Sources, Span};
use crate::tree::*;
use crate::{Feature, Language, Options, Source, Stage};
use preprocess::{Preprocessed, Token, preprocess, preprocess_snippet};
use rustc_hash::FxHashMap;

/// Locals by name, innermost last.
pub(crate) type Scope = [(SmolStr, VarId)];

trait FrontEnd: Dialect {
    /// The macros that are defined as 1 before the first line.
    fn predefined(&self, stage: Stage, features: &[Feature]) -> Vec<&'static str>;

    /// Checks a text and adds its declarations to the module. Each of `macro_uses` that is a constant makes its macro
    /// one, even if the code never names it.
    fn declarations(
        &self,
        text: &Preprocessed,
        macro_uses: &[Preprocessed],
        module: &mut Module,
        problems: &mut Vec<Problem>,
    );

    /// Checks one expression as if it stood where the `visible` locals are in scope.
    fn expression(
        &self,
        text: &Preprocessed,
        module: &mut Module,
        visible: &Scope,
        problems: &mut Vec<Problem>,
    ) -> Option<Expr>;

    /// The operands that a method's call has in the tree, given its object and arguments. `None` if there are no methods.
    fn method_operands(&self, _name: &str, _args: Vec<Pattern>) -> Option<Vec<Pattern>> {
        None
    }

    /// Whether this word in parentheses starts a cast.
    fn casts_to(&self, _module: &Module, _word: &str) -> bool {
        false
    }

    /// The value of a literal.
    fn number(&self, token: &Token) -> Option<Number>;
}

/// An expression with holes. It has no types, so one pattern fits every site.
#[derive(Debug)]
pub(crate) struct Pattern {
    pub kind: PatternKind,
    pub args: Vec<Pattern>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum PatternKind {
    /// With its `$`.
    Hole(SmolStr),
    Name(SmolStr),
    Number(Number),
    /// An operator.
    Op(Op),
    /// A member or a swizzle.
    Field(SmolStr),
    /// A function or a constructor.
    Call(SmolStr),
}

/// Preprocessed text and its language: a shader, or a snippet that a rewrite adds to one.
pub(crate) struct Unit {
    front_end: &'static dyn FrontEnd,
    text: Preprocessed,
    pub span: Span,
}

/// Reads `files`, the first of `sources` among them, as one shader.
pub(crate) fn read(
    source: &Source,
    files: &[FileId],
    options: &Options,
    sources: &mut Sources,
    problems: &mut Vec<Problem>,
    lap: Lap,
) -> (Module, Unit) {
    let unit = Unit::new(source, files, options, sources, problems);
    lap("preprocess");
    let mut module = Module::new(unit.front_end, source.stage, &options.features);
    module.entry_name = source.entry_point.as_deref().map(Into::into);
    module.wanted_entry = source.entry.as_deref().map(Into::into);
    module.is_library = options.library;
    module.is_guarded = unit.front_end.checks_bounds() && !options.native_images;
    module.given_constants.clone_from(&options.constants);
    module.given_uniforms.clone_from(&options.given_uniforms);
    if !problems.iter().any(Problem::is_error) {
        let macro_uses = if options.library {
            unit.use_each_macro(sources)
        } else {
            Vec::new()
        };
        (unit.front_end).declarations(&unit.text, &macro_uses, &mut module, problems);
        if options.library {
            crate::library::export(&mut module, problems);
        }
    }
    lap("check");
    (module, unit)
}

impl Unit {
    fn new(
        source: &Source,
        files: &[FileId],
        options: &Options,
        sources: &mut Sources,
        problems: &mut Vec<Problem>,
    ) -> Unit {
        let language = source.detected_language();
        let front_end: &dyn FrontEnd = match language {
            Language::Hlsl => &hlsl::Hlsl,
            _ => &glsl::Glsl,
        };
        let predefined = front_end.predefined(source.stage, &options.features);
        Unit {
            front_end,
            text: preprocess(
                sources,
                files,
                options,
                language,
                &predefined,
                &source.defines,
                problems,
            ),
            span: sources.whole(FileId(0)),
        }
    }

    /// Reads further text with the macros as this unit left them. `$name` is a word in it.
    pub fn snippet(
        &self,
        name: &str,
        text: &str,
        sources: &mut Sources,
        problems: &mut Vec<Problem>,
    ) -> Unit {
        let file = sources.add_text(name, text);
        Unit {
            front_end: self.front_end,
            text: preprocess_snippet(sources, file, &self.text, problems),
            span: sources.whole(file),
        }
    }

    pub fn declare(&self, module: &mut Module, problems: &mut Vec<Problem>) {
        (self.front_end).declarations(&self.text, &[], module, problems);
    }

    pub fn expression(&self, module: &mut Module, visible: &Scope) -> Result<Expr, Vec<Problem>> {
        let mut problems = Vec::new();
        let checked = (self.front_end).expression(&self.text, module, visible, &mut problems);
        checked
            .filter(|_| !problems.iter().any(Problem::is_error))
            .ok_or(problems)
    }

    pub fn pattern(&self, module: &Module) -> Result<Pattern, Problem> {
        pattern::parse(&self.text, self.span, module, self.front_end)
    }

    pub fn tokens(&self) -> impl Iterator<Item = &SmolStr> {
        self.text.tokens.iter().map(|token| &token.text)
    }

    pub fn macro_lines(&self) -> MacroLines {
        let lines = self
            .text
            .defined_macros()
            .map(|(_, name, line)| (name, line));
        let definitions: FxHashMap<Span, Span> = lines.collect();
        let mut uses = Vec::new();
        let expansions = self.text.expansions.iter();
        for used in expansions.filter(|used| !used.tokens.is_empty()) {
            let site = self.text.tokens[used.tokens.start as usize].site;
            uses.extend(definitions.get(&used.definition).map(|&line| (site, line)));
        }
        uses.sort();
        MacroLines { definitions, uses }
    }

    /// One use of each macro of the main file, for a library to make constants of.
    fn use_each_macro(&self, sources: &mut Sources) -> Vec<Preprocessed> {
        let defined = self
            .text
            .defined_macros()
            .filter(|own| own.1.file == FileId(0));
        let uses =
            defined.map(|(name, ..)| self.snippet("<macro>", name, sources, &mut Vec::new()));
        let may_be_constant = |used: &Unit| {
            !used.text.expansions.is_empty()
                && !used.tokens().any(|token| self.front_end.is_reserved(token))
        };
        uses.filter(may_be_constant).map(|used| used.text).collect()
    }
}

/// Where a unit's `#define` lines are.
pub(crate) struct MacroLines {
    /// By the macro's name in that line.
    pub definitions: FxHashMap<Span, Span>,
    /// Each use of a macro, in source order, with its line.
    pub uses: Vec<(Span, Span)>,
}

/// The tree of a fragment shader that has no errors.
#[cfg(test)]
pub(crate) fn checked(text: &str) -> Module {
    let (mut sources, mut problems) = (Sources::default(), Vec::new());
    let (files, options) = ([sources.add_text("test", text)], Options::default());
    let source = Source::new("test", text, Stage::Fragment);
    let (module, _) = read(
        &source,
        &files,
        &options,
        &mut sources,
        &mut problems,
        &mut |_| {},
    );
    assert_eq!(problems, []);
    module
}
