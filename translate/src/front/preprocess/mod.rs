//! The preprocessor. Its tokens remember their spelling, their place and the macro that made them,
//! and the comments and blank lines between them are kept beside them.
//!
//! `lexer` splits a text, `reader` joins the open files into one stream and hands `#` lines to
//! `directive`, and `expand` replaces macros.

mod comments;
mod condition;
mod directive;
mod expand;
mod include;
mod lexer;
mod predefined;
mod reader;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

use lang_util::SmolStr;
use rustc_hash::FxHashMap;

use crate::diagnostic::Problem;
use crate::source::{FileId, Sources, Span};
use crate::tree::{MacroPart, Note};
use crate::{Language, Options, limits};
pub(crate) use comments::words;
use lexer::Lexeme;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TokenKind {
    Word,
    /// Numbers keep their spelling, suffix included.
    Int,
    Float,
    Punct,
    /// With its quotes. Only HLSL has them.
    Quoted,
}

#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub kind: TokenKind,
    pub text: SmolStr,
    /// Where it is spelt: in the macro's body, if it came from one.
    pub span: Span,
    /// The outermost macro use in a file. Equals `span` outside macros.
    pub site: Span,
    /// The innermost entry of [`Preprocessed::expansions`] that produced it.
    pub expansion: Option<u32>,
    /// Whether it is the first on its line. An expansion's first token takes this from the macro's use.
    pub newline_before: bool,
}

impl Token {
    /// An error at this token that also shows the macro body it came from.
    pub fn error(&self, message: impl Into<String>) -> Problem {
        error_through_macros(self.span, self.site, message)
    }
}

fn error_through_macros(span: Span, site: Span, message: impl Into<String>) -> Problem {
    if span.file == site.file && site.start <= span.start && span.end <= site.end {
        Problem::error(span, message)
    } else {
        Problem::error(site, message).label(span, "in this macro")
    }
}

/// One use of a macro. A use inside an argument is recorded each time the argument is substituted.
#[derive(Clone, Debug)]
pub(crate) struct Expansion {
    pub name: SmolStr,
    /// The name in its `#define`, which identifies the definition.
    pub definition: Span,
    /// Whether it takes no arguments and `tokens` is exactly what it stands for.
    pub object_like: bool,
    /// The tokens that it produced, nested expansions included.
    pub tokens: Range<u32>,
    pub parent: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum TriviaKind {
    /// A comment, which trails if code or a directive precedes it on its line; or a run of blank lines.
    Note(Note),
    /// A live `#define` stood here. Its comment follows as a trailing one.
    Define { name: SmolStr, definition: Span },
    /// Any other live directive.
    Directive,
}

/// What stands between tokens.
#[derive(Clone, Debug)]
pub(crate) struct Trivia {
    /// The index of the next token.
    pub before: u32,
    pub kind: TriviaKind,
    pub span: Span,
}

impl Trivia {
    pub fn note(&self) -> Option<&Note> {
        match &self.kind {
            TriviaKind::Note(note) => Some(note),
            _ => None,
        }
    }

    pub fn is_trailing(&self) -> bool {
        self.note().is_some_and(Note::is_trailing)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Preprocessed {
    pub tokens: Vec<Token>,
    /// In source order, from live code only.
    pub trivia: Vec<Trivia>,
    /// The comments of the included files' macros, by definition. They are not among the trivia.
    pub macro_comments: FxHashMap<Span, comments::MacroComments>,
    pub expansions: Vec<Expansion>,
    /// The tokens of each use of a function-like macro, and of each argument wherever it was substituted. Outer ones are first.
    pub macro_parts: Vec<(Range<u32>, MacroPart)>,
    /// 110 when no `#version` says otherwise.
    pub version: u32,
    pub es: bool,
    /// `#pragma STDGL invariant(all)`
    pub all_invariant: bool,
    /// Each `#pragma pack_matrix`: the index of the next token, and whether it says `row_major`.
    pub matrix_orders: Vec<(usize, bool)>,
    pub language: Language,

    macros: Arc<FxHashMap<SmolStr, Arc<expand::Macro>>>,
}

impl Preprocessed {
    /// For each live `#define`: the macro's name, where that stands, and the whole line.
    pub fn defined_macros(&self) -> impl Iterator<Item = (&SmolStr, Span, Span)> {
        self.trivia.iter().filter_map(|trivia| match &trivia.kind {
            TriviaKind::Define { name, definition } => Some((name, *definition, trivia.span)),
            _ => None,
        })
    }

    /// Whether it is a macro at the end of the unit.
    pub fn defines(&self, name: &str) -> bool {
        self.macros.contains_key(name)
    }
}

/// Reads `files` in turn as one unit.
pub(crate) fn preprocess(
    sources: &mut Sources,
    files: &[FileId],
    options: &Options,
    language: Language,
    predefined: &[&'static str],
    own_defines: &[(String, String)],
    problems: &mut Vec<Problem>,
) -> Preprocessed {
    let unit = Preprocessed {
        version: 110,
        language,
        ..Preprocessed::default()
    };
    let mut preprocessor = Preprocessor::new(sources, options, unit, problems);
    preprocessor.predefine(predefined);
    for (name, value) in options.defines.iter().chain(own_defines) {
        let line = format!("#define {name} {value}").replace(['\r', '\n'], " ");
        let file = preprocessor.sources.add_text("<command line>", &line);
        preprocessor.run(file);
    }
    preprocessor.unit.trivia.clear();
    for &file in files {
        preprocessor.run(file);
    }
    comments::settle(&mut preprocessor.unit, preprocessor.sources);
    preprocessor.unit
}

/// Reads part of a rewrite, with the macros as `unit` left them. `$name` is a word.
pub(crate) fn preprocess_snippet(
    sources: &mut Sources,
    file: FileId,
    unit: &Preprocessed,
    problems: &mut Vec<Problem>,
) -> Preprocessed {
    let snippet = Preprocessed {
        version: unit.version,
        es: unit.es,
        language: unit.language,
        macros: unit.macros.clone(),
        ..Preprocessed::default()
    };
    let options = Options::default();
    let mut preprocessor = Preprocessor::new(sources, &options, snippet, problems);
    preprocessor.snippet = true;
    preprocessor.run(file);
    preprocessor.unit
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum RawKind {
    Lexeme(Lexeme),
    /// A macro's name met inside its own expansion, which is never expanded again.
    Painted,
    /// Brackets what a macro produced. The item's text and span are the macro's name in its `#define`.
    Begin {
        object_like: bool,
    },
    /// `whole` is false when a call took part of the expansion for its name or arguments.
    End {
        whole: bool,
    },
    /// Brackets a use of a function-like macro, or the argument at `position`. The text is the macro's or the parameter's name.
    BeginPart {
        position: Option<u8>,
    },
    EndPart,
}

/// A token on its way through macros.
#[derive(Clone, Debug)]
struct RawToken {
    kind: RawKind,
    text: SmolStr,
    span: Span,
    site: Span,
    newline_before: bool,
}

impl RawToken {
    fn is(&self, punct: &str) -> bool {
        self.kind == RawKind::Lexeme(Lexeme::Punct) && self.text == punct
    }

    fn is_word(&self) -> bool {
        matches!(self.kind, RawKind::Lexeme(Lexeme::Word) | RawKind::Painted)
    }

    fn is_marker(&self) -> bool {
        matches!(
            self.kind,
            RawKind::Begin { .. }
                | RawKind::End { .. }
                | RawKind::BeginPart { .. }
                | RawKind::EndPart
        )
    }

    fn error(&self, message: impl Into<String>) -> Problem {
        error_through_macros(self.span, self.site, message)
    }
}

struct Preprocessor<'a> {
    sources: &'a mut Sources,
    options: &'a Options,
    problems: &'a mut Vec<Problem>,
    unit: Preprocessed,
    snippet: bool,
    version_given: bool,
    errors: usize,
    /// Set by an error after which nothing more is read.
    stopped: bool,
    files: Vec<reader::OpenFile>,
    includes: include::Includes,
    expander: expand::Expander,
    /// The innermost expansion that has begun and not ended.
    open_expansion: Option<u32>,
    /// Indexes into [`Preprocessed::macro_parts`].
    open_parts: Vec<usize>,
    /// Whether a macro use at the start of a line has yet to produce a token.
    newline_pending: bool,
}

impl<'a> Preprocessor<'a> {
    fn new(
        sources: &'a mut Sources,
        options: &'a Options,
        unit: Preprocessed,
        problems: &'a mut Vec<Problem>,
    ) -> Self {
        Self {
            sources,
            options,
            problems,
            unit,
            snippet: false,
            version_given: false,
            errors: 0,
            stopped: false,
            files: Vec::new(),
            includes: include::Includes::default(),
            expander: expand::Expander::default(),
            open_expansion: None,
            open_parts: Vec::new(),
            newline_pending: false,
        }
    }

    fn run(&mut self, file: FileId) {
        self.open(file, Span::new(file, 0, 0));
        self.unit
            .tokens
            .reserve((self.sources.file_text(file).len() / 4).min(limits::TOKENS));
        while let Some(item) = self.next_expanded() {
            self.emit(item);
        }
    }

    fn report(&mut self, problem: Problem) {
        if self.stopped {
            return;
        }
        self.errors += usize::from(problem.is_error());
        self.stopped = self.errors >= limits::REPORTED;
        if problem.is_error() || self.problems.len() < limits::REPORTED {
            self.problems.push(problem);
        }
    }

    fn stop(&mut self, problem: Problem) {
        self.report(problem);
        self.stopped = true;
    }

    /// Stops if `count` is past the limit.
    fn limit(&mut self, at: Span, what: &str, count: usize, limit: usize) {
        if let Err(problem) = limits::check(at, what, count, limit) {
            self.stop(problem);
        }
    }

    fn check_length(&mut self, at: Span) {
        let length = self.unit.tokens.len() + self.unit.trivia.len();
        self.limit(at, "the number of tokens", length, limits::TOKENS);
    }

    fn emit(&mut self, item: RawToken) {
        let next = self.unit.tokens.len() as u32;
        let kind = match item.kind {
            RawKind::Begin { object_like } => {
                let parent = self
                    .open_expansion
                    .replace(self.unit.expansions.len() as u32);
                self.newline_pending |= item.newline_before;
                let (name, definition) = (item.text, item.span);
                let expansion = Expansion {
                    name,
                    definition,
                    object_like,
                    tokens: next..next,
                    parent,
                };
                return self.unit.expansions.push(expansion);
            }
            RawKind::End { whole } => {
                if let Some(index) = self.open_expansion {
                    let expansion = &mut self.unit.expansions[index as usize];
                    expansion.tokens.end = next;
                    expansion.object_like &= whole;
                    self.open_expansion = expansion.parent;
                }
                return;
            }
            RawKind::BeginPart { position } => {
                let part = MacroPart {
                    name: item.text,
                    definition: item.span,
                    position: position.map(usize::from),
                };
                self.open_parts.push(self.unit.macro_parts.len());
                return self.unit.macro_parts.push((next..next, part));
            }
            RawKind::EndPart => {
                // A call can take one bracket of a pair with its name or its arguments. That part then has no tokens.
                let parts = &mut self.unit.macro_parts;
                if let Some(index) = self
                    .open_parts
                    .pop_if(|index| parts[*index].1.name == item.text)
                {
                    parts[index].0.end = next;
                }
                return;
            }
            RawKind::Painted | RawKind::Lexeme(Lexeme::Word) => TokenKind::Word,
            RawKind::Lexeme(Lexeme::Int) => TokenKind::Int,
            RawKind::Lexeme(Lexeme::Float) => TokenKind::Float,
            RawKind::Lexeme(Lexeme::Punct) if !item.text.starts_with('#') => TokenKind::Punct,
            RawKind::Lexeme(Lexeme::Quoted) if self.unit.language == Language::Hlsl => {
                TokenKind::Quoted
            }
            RawKind::Lexeme(_) => return self.report(illegal_character(&item, self.unit.language)),
        };
        self.unit.tokens.push(Token {
            kind,
            text: item.text,
            span: item.span,
            site: item.site,
            expansion: self.open_expansion,
            newline_before: std::mem::take(&mut self.newline_pending) || item.newline_before,
        });
        self.check_length(item.site);
    }
}

fn illegal_character(item: &RawToken, language: Language) -> Problem {
    match item.text.chars().next().unwrap_or_default() {
        '"' => item.error("WebGPU has no strings and no debug printf"),
        '#' => item
            .error(format!("`{}` is out of place", item.text))
            .help("a directive must start its line"),
        '\0' | '\u{fffd}' => item
            .error(format!("this is not {language} text"))
            .help("save the file as UTF-8, or as UTF-16 with a byte-order mark"),
        c if c.is_ascii_graphic() => item.error(format!("{language} has no character `{c}`")),
        c => item.error(format!(
            "{language} allows the character U+{:04X} only in comments",
            u32::from(c)
        )),
    }
}
