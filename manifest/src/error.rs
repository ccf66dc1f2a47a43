//! An error that points into a manifest.

use std::fmt;
use std::ops::Range;

use codespan_reporting::diagnostic::{Diagnostic, Label};
use codespan_reporting::files::SimpleFile;
use codespan_reporting::term;

/// What is wrong with a manifest. `Display` gives `file:line:column`, an excerpt and what to do.
#[derive(Clone, Debug)]
pub struct Error {
    message: String,
    excerpt: String,
    help: Vec<String>,
}

/// A longer line is no help on a terminal, so it is located but not shown.
const LONGEST_EXCERPT: usize = 400;

impl Error {
    pub(crate) fn new(path: &str, text: &str, span: Range<usize>, message: String) -> Self {
        let start = if text.is_char_boundary(span.start) {
            span.start
        } else {
            0
        };
        let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let line_end = text[start..].find('\n').map_or(text.len(), |at| start + at);
        let line = text[..start].matches('\n').count() + 1;
        let column = text[line_start..start].chars().count() + 1;
        let mut excerpt = String::new();
        if line_end - line_start <= LONGEST_EXCERPT && !text.is_empty() {
            let label = Label::primary((), start..span.end.clamp(start, line_end));
            let rendered = term::emit_into_string(
                &term::Config {
                    chars: term::Chars::ascii(),
                    ..Default::default()
                },
                &SimpleFile::new(path, text),
                &Diagnostic::error().with_label(label),
            );
            // The first two lines repeat the severity and the place.
            for row in rendered.unwrap_or_default().trim_end().lines().skip(2) {
                excerpt.extend(["\n", row]);
            }
        }
        let message = format!("{path}:{line}:{column}: error: {message}");
        Self {
            message,
            excerpt,
            help: Vec::new(),
        }
    }

    /// Adds a line that says what to do.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    /// Adds the nearest of `known` as a suggestion, or lists them when none is near.
    #[must_use]
    pub fn suggest<S: AsRef<str>>(self, wrong: &str, known: impl IntoIterator<Item = S>) -> Self {
        let known: Vec<String> = known
            .into_iter()
            .map(|name| name.as_ref().to_owned())
            .collect();
        let wrong = wrong.to_lowercase();
        let nearest = known
            .iter()
            .map(|name| (strsim::jaro_winkler(&wrong, &name.to_lowercase()), name))
            .filter(|(likeness, _)| *likeness > 0.8)
            .max_by(|a, b| a.0.total_cmp(&b.0));
        match nearest {
            Some((_, name)) => self.help(format!("did you mean `{name}`?")),
            None if known.is_empty() => self,
            None => self.help(format!("expected one of `{}`", known.join("`, `"))),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.message, self.excerpt)?;
        self.help
            .iter()
            .try_for_each(|help| write!(f, "\n  = help: {help}"))
    }
}

impl std::error::Error for Error {}
