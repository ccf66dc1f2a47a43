//! Lines of text, with their comments, origins and rewrite marks.

use crate::source::Span;
use crate::tree::{Cause, Note, Origin};
use itertools::Itertools;

const INDENT: &str = "    ";
/// What ends a line or the text in WGSL, but not in the source.
const LINE_ENDS: [char; 7] = [
    '\0', '\u{b}', '\u{c}', '\r', '\u{85}', '\u{2028}', '\u{2029}',
];

pub(crate) struct Printed {
    pub text: String,
    /// The GLSL that each line came from.
    pub spans: Vec<Option<Span>>,
}

#[derive(Default)]
struct Line {
    text: String,
    span: Option<Span>,
    rewrites: Vec<u32>,
    /// It ends in a `//` comment.
    closed: bool,
}

#[derive(Default)]
pub(super) struct Writer {
    lines: Vec<Line>,
    pub depth: usize,
    /// A blank line is due, unless a block ends first.
    blank: bool,
}

/// The comment with nothing in it that would end it early or open another one in WGSL.
fn harmless(comment: &str) -> String {
    if comment.starts_with("//") && comment.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return comment.to_owned();
    }
    let text = comment.replace(LINE_ENDS, " ");
    let Some(inner) = (text.strip_prefix("/*")).and_then(|rest| rest.strip_suffix("*/")) else {
        return text.replace('\n', "\n// ");
    };
    let gap = |touches: bool| if touches { " " } else { "" };
    let (before, after) = (gap(inner.starts_with('/')), gap(inner.ends_with('/')));
    format!("/*{before}{}{after}*/", inner.replace("/*", "/ *"))
}

impl Writer {
    fn last_is(&self, test: impl FnOnce(&Line) -> bool) -> bool {
        self.lines.last().is_some_and(test)
    }

    /// Starts a line.
    pub fn line(&mut self, origin: Origin) {
        if std::mem::take(&mut self.blank) && self.last_is(|last| !last.text.ends_with('{')) {
            self.lines.push(Line::default());
        }
        self.lines.push(Line {
            text: INDENT.repeat(self.depth),
            ..Line::default()
        });
        self.mark(origin);
    }

    pub fn push(&mut self, text: &str) {
        if let Some(line) = self.lines.last_mut() {
            line.text.push_str(text);
        }
    }

    /// For `write!`.
    pub fn write_fmt(&mut self, text: std::fmt::Arguments) {
        self.push(&text.to_string());
    }

    /// Notes that the current line holds a node of this origin.
    pub fn mark(&mut self, origin: Origin) {
        let Some(line) = self.lines.last_mut() else {
            return;
        };
        if origin.span != Span::default() {
            line.span.get_or_insert(origin.span);
        }
        if let Cause::Rewrite(rewrite) = origin.cause
            && !line.rewrites.contains(&rewrite)
        {
            line.rewrites.push(rewrite);
        }
    }

    pub fn blank(&mut self) {
        self.blank = true;
    }

    /// Whether more code can follow on the current line.
    pub fn is_open(&self) -> bool {
        self.last_is(|line| !line.closed)
    }

    pub fn open(&mut self) {
        self.push(" {");
        self.depth += 1;
    }

    pub fn close(&mut self) {
        self.depth -= 1;
        self.blank = false;
        if !self.last_is(|line| !line.closed && line.text.ends_with('{')) {
            self.line(Origin::default());
        }
        self.push("}");
    }

    pub fn note(&mut self, note: &Note) {
        let Note::Comment { text, trailing } = note else {
            return self.blank();
        };
        if *trailing && !self.blank && self.is_open() {
            self.push(" ");
        } else {
            self.line(Origin::default());
        }
        self.text(&harmless(text));
        if let Some(line) = self.lines.last_mut() {
            line.closed = text.starts_with("//");
        }
    }

    pub fn notes<'n>(&mut self, notes: impl IntoIterator<Item = &'n Note>) {
        notes.into_iter().for_each(|note| self.note(note));
    }

    /// Separates what follows from what is on the line.
    pub fn space(&mut self) {
        if self.last_is(|line| !line.text.ends_with([' ', '('])) {
            self.push(" ");
        }
    }

    /// Adds text that may run over several lines, which keep their own indentation.
    pub fn text(&mut self, text: &str) {
        for (index, part) in text.split('\n').enumerate() {
            if index > 0 {
                self.lines.push(Line::default());
            }
            self.push(part.trim_end());
        }
    }

    pub fn finish(self, rewrite_names: &[String]) -> Printed {
        let mut text =
            String::with_capacity(self.lines.iter().map(|line| line.text.len() + 1).sum());
        for line in &self.lines {
            text.push_str(line.text.trim_end());
            if !line.rewrites.is_empty() {
                let mut names = line.rewrites.iter().map(|&at| &rewrite_names[at as usize]);
                let names = names.join(", ").replace('\n', " ");
                text.push_str(&harmless(&format!(" // rewrite: {names}")));
            }
            text.push('\n');
        }
        Printed {
            text,
            spans: self.lines.into_iter().map(|line| line.span).collect(),
        }
    }
}
