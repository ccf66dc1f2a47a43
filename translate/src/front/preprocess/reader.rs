//! Joins the open files into one stream of live tokens, and notes what stands between them.

use lang_util::SmolStr;

use super::directive::Group;
use super::lexer::{Lexeme, Lexer};
use super::{Preprocessor, RawKind, RawToken, Trivia, TriviaKind};
use crate::diagnostic::Problem;
use crate::limits;
use crate::source::{FileId, Span};
use crate::tree::Note;

/// How much of a file has turned out to lie inside one `#ifndef`.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum IncludeGuard {
    NothingYet,
    Open(SmolStr),
    Closed(SmolStr),
    Unguarded,
}

pub(super) struct OpenFile {
    pub lexer: Lexer,
    /// The `#if` groups open in it.
    pub groups: Vec<Group>,
    pub guard: IncludeGuard,
    line_has_code: bool,
    line_has_comment: bool,
    warned_of_encoding: bool,
}

impl OpenFile {
    pub fn is_live(&self) -> bool {
        self.groups.last().is_none_or(|group| group.live)
    }

    fn item(&self, lexeme: Lexeme, span: Span, newline_before: bool) -> RawToken {
        RawToken {
            kind: RawKind::Lexeme(lexeme),
            text: self.lexer.spelling(span),
            span,
            site: span,
            newline_before,
        }
    }
}

/// The rest of a line that starts with `#`.
#[derive(Default)]
pub(super) struct DirectiveLine {
    /// From the `#` to the last token.
    pub span: Span,
    pub items: Vec<RawToken>,
    /// Whether `(` follows the second token with no space, as in a function-like `#define`.
    pub has_parameters: bool,
    pub comments: Vec<Span>,
    /// The offset of the line's end.
    pub end: u32,
}

impl Preprocessor<'_> {
    pub(super) fn open(&mut self, file: FileId, at: Span) {
        let text = self.sources.shared_text(file);
        self.includes.bytes_read += text.len();
        let (own, all) = (text.len(), self.includes.bytes_read);
        self.limit(at, "the file size in bytes", own, limits::FILE_BYTES);
        self.limit(
            at,
            "the size in bytes of all includes",
            all,
            limits::TOTAL_BYTES,
        );
        self.files.push(OpenFile {
            lexer: Lexer::new(file, text, self.snippet),
            groups: Vec::new(),
            guard: IncludeGuard::NothingYet,
            line_has_code: false,
            line_has_comment: false,
            warned_of_encoding: false,
        });
    }

    fn close(&mut self) {
        let Some(file) = self.files.pop() else { return };
        if let Some(group) = file.groups.last() {
            self.report(Problem::error(
                group.opened,
                "this conditional has no `#endif`",
            ));
        } else if let IncludeGuard::Closed(name) = file.guard {
            self.includes.guards.insert(file.lexer.file(), name);
        }
    }

    /// The next live token, unexpanded.
    pub(super) fn read(&mut self) -> Option<RawToken> {
        while !self.stopped {
            let file = self.files.last_mut()?;
            let (lexeme, span) = file.lexer.next();
            let live = file.is_live();
            match lexeme {
                Lexeme::End => self.close(),
                Lexeme::Newline => {
                    let blank = !file.line_has_code && !file.line_has_comment;
                    (file.line_has_code, file.line_has_comment) = (false, false);
                    if blank && live {
                        self.note_blank_line(span);
                    }
                }
                Lexeme::Comment => {
                    file.line_has_comment = true;
                    if live {
                        let trailing = file.line_has_code;
                        self.note_comment(span, trailing);
                    }
                }
                Lexeme::UnclosedComment => self.unclosed_comment(span),
                Lexeme::Punct if !file.line_has_code && file.lexer.raw(span) == "#" => {
                    let line = self.read_directive(span)?;
                    self.directive(line);
                }
                _ => {
                    let first = !std::mem::replace(&mut file.line_has_code, true);
                    if file.groups.is_empty() {
                        file.guard = IncludeGuard::Unguarded;
                    }
                    if live {
                        let item = file.item(lexeme, span, first);
                        self.check_spelling(&item);
                        return Some(item);
                    }
                }
            }
        }
        None
    }

    pub(super) fn check_spelling(&mut self, item: &RawToken) {
        let what = "the length of a name or number";
        self.limit(item.site, what, item.text.len(), limits::NAME_BYTES);
    }

    fn read_directive(&mut self, hash: Span) -> Option<DirectiveLine> {
        let mut line = DirectiveLine {
            span: hash,
            ..Default::default()
        };
        while line.items.len() <= limits::TOKENS {
            let file = self.files.last_mut()?;
            match file.lexer.next() {
                (Lexeme::Newline | Lexeme::End, span) => {
                    file.line_has_comment = false;
                    line.end = span.start;
                    return Some(line);
                }
                (Lexeme::Comment, span) => line.comments.push(span),
                (Lexeme::UnclosedComment, span) => self.unclosed_comment(span),
                (lexeme, span) => {
                    line.has_parameters |= line.items.len() == 1 && file.lexer.touches(b'(');
                    line.items.push(file.item(lexeme, span, false));
                    line.span.end = span.end;
                }
            }
        }
        self.limit(
            hash,
            "the number of tokens",
            line.items.len(),
            limits::TOKENS,
        );
        None
    }

    fn unclosed_comment(&mut self, span: Span) {
        let opener = Span::new(span.file, span.start, span.start + 2);
        self.stop(Problem::error(opener, "this comment is never closed").help("end it with `*/`"));
    }

    pub(super) fn note(&mut self, kind: TriviaKind, span: Span) {
        self.unit.trivia.push(Trivia {
            before: self.unit.tokens.len() as u32,
            kind,
            span,
        });
        self.check_length(span);
    }

    fn note_blank_line(&mut self, span: Span) {
        let next = self.unit.tokens.len() as u32;
        let last = self.unit.trivia.last();
        if !last.is_some_and(|last| last.note() == Some(&Note::Blank) && last.before == next) {
            self.note(TriviaKind::Note(Note::Blank), span);
        }
    }

    pub(super) fn note_comment(&mut self, span: Span, trailing: bool) {
        let text = self.sources.text(span).to_owned();
        if let Some(at) = text.find('\u{fffd}')
            && let Some(file) = self.files.last_mut()
            && !std::mem::replace(&mut file.warned_of_encoding, true)
        {
            let start = span.start + at as u32;
            let character = Span::new(span.file, start, start + 3);
            let help = "its other characters are kept; save the file as UTF-8 to keep them all";
            self.report(Problem::warning(character, "this comment is not UTF-8").help(help));
        }
        let mut note =
            |text, trailing| self.note(TriviaKind::Note(Note::Comment { text, trailing }), span);
        if !text.contains('\\') {
            return note(text, trailing);
        }
        let joined = text.replace("\\\n", "");
        if joined == text || joined.starts_with("/*") {
            return note(joined, trailing);
        }
        // A backslash carries a line comment on, which WGSL needs to be told on each line.
        for (index, line) in text.lines().map(str::trim_start).enumerate() {
            let mark = if line.starts_with("//") { "" } else { "// " };
            note(format!("{mark}{line}"), trailing && index == 0);
        }
    }
}
