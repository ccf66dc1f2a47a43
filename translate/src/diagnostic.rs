//! Errors and warnings: [`Problem`] while translating, [`Diagnostics`] for the caller.

use std::fmt;
use std::ops::Range;

use codespan_reporting::diagnostic::{self as codespan, Label, LabelStyle, Severity};
use codespan_reporting::files::{self, Files};
use codespan_reporting::term;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::source::{Location, Sources, Span};
use crate::{Loss, limits};

/// Something wrong with the input, not yet rendered.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Problem {
    error: bool,
    span: Option<Span>,
    message: String,
    labels: Vec<(Span, String)>,
    help: Vec<String>,
    /// The macro that may be missing. It is named once, however often it is used.
    missing: Option<String>,
    loss: Option<Loss>,
}

impl Problem {
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        Self {
            span: Some(span),
            ..Self::unplaced(message)
        }
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Self {
            error: false,
            ..Self::error(span, message)
        }
    }

    /// Something that WGSL cannot express. Go on as if it were accepted: [`Problem::refuse_loss`] decides at the end.
    pub fn loss(span: Span, loss: Loss, message: impl Into<String>) -> Self {
        Self {
            loss: Some(loss),
            ..Self::warning(span, message)
        }
    }

    /// Makes a loss an error, unless it is one of `allowed`.
    pub fn refuse_loss(&mut self, allowed: &[Loss]) {
        if let Some(loss) = self.loss.filter(|loss| !allowed.contains(loss)) {
            self.error = true;
            self.help.push(format!(
                "`--allow {loss}` accepts this, as does `allow = [\"{loss}\"]` under a manifest's `[target]`"
            ));
        }
    }

    /// An error about the main file as a whole.
    pub fn unplaced(message: impl Into<String>) -> Self {
        Self {
            error: true,
            message: message.into(),
            ..Self::default()
        }
    }

    /// Says what to do about it.
    pub fn help(mut self, message: impl Into<String>) -> Self {
        self.help.push(message.into());
        self
    }

    /// Names the candidate that `name` is most likely a misspelling of, if there is one.
    pub fn suggest<'a>(
        mut self,
        name: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let near = closest(name, candidates);
        (self.help).extend(near.map(|near| format!("did you mean `{near}`?")));
        self
    }

    /// Says how to define `name`, if it is spelt like a macro.
    pub fn perhaps_macro(mut self, name: &str) -> Self {
        if name.len() < 2
            || !name.starts_with(|c: char| c.is_ascii_uppercase())
            || name.contains(|c: char| c.is_ascii_lowercase())
        {
            return self;
        }
        self.missing = Some(name.to_owned());
        self.help(format!(
            "if `{name}` is a macro that the host defines, give it with -D{name}=VALUE"
        ))
    }

    /// Points at a second place.
    pub fn label(mut self, span: Span, message: impl Into<String>) -> Self {
        self.labels.push((span, message.into()));
        self
    }

    pub fn is_error(&self) -> bool {
        self.error
    }
}

/// The candidate that `name` is most likely a misspelling of.
pub(crate) fn closest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    if name.len() > limits::NAME_BYTES {
        return None;
    }
    let allowed = (name.len() / 3).clamp(1, 4);
    let lower = name.to_lowercase();
    let distance = |candidate: &str| strsim::osa_distance(&lower, &candidate.to_lowercase());
    candidates
        .into_iter()
        .filter(|candidate| *candidate != name && candidate.len().abs_diff(name.len()) <= allowed)
        .map(|candidate| (distance(candidate), candidate))
        .filter(|&(distance, _)| distance <= allowed && distance < name.len())
        .min()
        .map(|(_, candidate)| candidate)
}

/// One error or warning. `Display` shows it with an excerpt of the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    error: bool,
    message: String,
    location: Option<Location>,
    rendered: String,
}

impl Diagnostic {
    /// An error that has no place in any source.
    pub(crate) fn plain(message: String, notes: &[String]) -> Self {
        let notes: String = notes.iter().map(|note| format!("  {note}\n")).collect();
        let rendered = format!("error: {message}\n{notes}");
        Self {
            error: true,
            message,
            location: None,
            rendered,
        }
    }

    pub(crate) fn plain_warning(message: String) -> Self {
        let rendered = format!("warning: {message}");
        Self {
            error: false,
            message,
            location: None,
            rendered,
        }
    }

    pub(crate) fn add_help(&mut self, help: &str) {
        let text = self.rendered.trim_end();
        // In line with the excerpt's margin.
        let margin = (text.lines().nth(1)).map_or(1, |line| line.len() - line.trim_start().len());
        self.rendered = format!("{text}\n{}= help: {help}\n", " ".repeat(margin));
    }

    /// False for a warning.
    pub fn is_error(&self) -> bool {
        self.error
    }

    /// The cause, in one line.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Where it is, unless it concerns a whole file.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.rendered.trim_end())
    }
}

/// The errors and warnings of a translation, in the order found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostics(pub(crate) Vec<Diagnostic>);

impl Diagnostics {
    /// Whether there is nothing to report.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each error and warning.
    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.iter()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.iter().format("\n\n"))
    }
}

impl std::error::Error for Diagnostics {}

/// Renders the first [`limits::REPORTED`] distinct errors, and as many warnings.
pub(crate) fn render(problems: &[Problem], sources: &Sources) -> Diagnostics {
    let mut seen = FxHashSet::default();
    // A limit is named once, however often it is exceeded.
    let mut exceeded = FxHashSet::default();
    let mut missing = FxHashSet::default();
    let mut counts = [0, 0];
    let shown = problems.iter().filter(|problem| {
        let count = &mut counts[usize::from(problem.error)];
        let show = *count < limits::REPORTED
            && seen.insert(*problem)
            && problem.missing.iter().all(|name| missing.insert(name))
            && (!problem.message.contains(limits::OVER) || exceeded.insert(&problem.message));
        *count += usize::from(show);
        show
    });
    Diagnostics(shown.map(|problem| render_one(problem, sources)).collect())
}

fn render_one(problem: &Problem, sources: &Sources) -> Diagnostic {
    let mut message = shorten(&problem.message);
    if let (None, Some(path)) = (problem.span, sources.main_path()) {
        message = format!("{}: {message}", path.display());
    }
    let severity = match problem.error {
        true => Severity::Error,
        false => Severity::Warning,
    };

    let mut excerpts = Excerpts::default();
    let primary = problem.span.map(|span| (LabelStyle::Primary, span, ""));
    let secondary =
        (problem.labels.iter()).map(|(span, text)| (LabelStyle::Secondary, *span, &**text));
    let labels = primary
        .into_iter()
        .chain(secondary)
        .map(|(style, span, text)| {
            let (excerpt, range) = excerpts.place(span, sources);
            Label::new(style, excerpt, range).with_message(shorten(text))
        });
    let includers = std::iter::successors(problem.span, |span| sources.included_from(span.file));
    let included = |directive| format!("included from {}", sources.location(directive));
    let help = |help: &String| format!("help: {}", shorten(help));
    let report = codespan::Diagnostic::new(severity)
        .with_message(&message)
        .with_labels_iter(labels)
        .with_notes_iter(includers.skip(1).take(8).map(included))
        .with_notes_iter(problem.help.iter().map(help));

    let rendered = term::emit_into_string(&term::Config::default(), &excerpts, &report);
    Diagnostic {
        error: problem.error,
        location: problem.span.map(|span| sources.location(span)),
        rendered: rendered.unwrap_or_else(|_| message.clone()),
        message,
    }
}

/// Messages quote the input, which may be endless or hold terminal escapes.
fn shorten(message: &str) -> String {
    let mut chars = message
        .chars()
        .map(|c| if c.is_control() && c != '\n' { ' ' } else { c });
    let mut short: String = chars.by_ref().take(800).collect();
    if chars.next().is_some() {
        short.push('…');
    }
    short
}

/// Part of one line. Codespan takes each for a file, so that a minified shader is not printed whole.
struct Excerpt {
    window: Span,
    start: Location,
    text: String,
}

#[derive(Default)]
struct Excerpts(Vec<Excerpt>);

impl Excerpts {
    const REACH: u32 = 120;

    fn place(&mut self, span: Span, sources: &Sources) -> (usize, Range<usize>) {
        let holds = |excerpt: &Excerpt| {
            let window = excerpt.window;
            window.file == span.file && (window.start..=window.end).contains(&span.start)
        };
        let index = self.0.iter().position(holds).unwrap_or_else(|| {
            self.0.push(Self::cut(span, sources));
            self.0.len() - 1
        });
        let window = self.0[index].window;
        let inside = |offset: u32| (offset.clamp(window.start, window.end) - window.start) as usize;
        (index, inside(span.start)..inside(span.end.max(span.start)))
    }

    fn cut(span: Span, sources: &Sources) -> Excerpt {
        let (line, text) = (sources.line_around(span), sources.file_text(span.file));
        let boundary = |offset: u32| {
            let offset = offset.clamp(line.start, line.end);
            (line.start..=offset)
                .rfind(|&at| text.is_char_boundary(at as usize))
                .unwrap_or(line.start)
        };
        let window = Span {
            file: span.file,
            start: boundary(span.start.saturating_sub(Self::REACH)),
            end: boundary(span.start.saturating_add(Self::REACH)),
        };
        let mut text = String::new();
        for c in sources.text(window).chars() {
            if c.is_control() && c != '\t' {
                text.extend(std::iter::repeat_n('?', c.len_utf8()));
            } else {
                text.push(c);
            }
        }
        Excerpt {
            window,
            start: sources.location(window),
            text,
        }
    }
}

impl<'a> Files<'a> for Excerpts {
    type FileId = usize;
    type Name = std::path::Display<'a>;
    type Source = &'a str;

    fn name(&'a self, id: usize) -> Result<Self::Name, files::Error> {
        Ok(self.0[id].start.path.display())
    }

    fn source(&'a self, id: usize) -> Result<&'a str, files::Error> {
        Ok(&self.0[id].text)
    }

    fn line_index(&'a self, _: usize, _: usize) -> Result<usize, files::Error> {
        Ok(0)
    }

    fn line_number(&'a self, id: usize, _: usize) -> Result<usize, files::Error> {
        Ok(self.0[id].start.line as usize)
    }

    fn column_number(&'a self, id: usize, _: usize, offset: usize) -> Result<usize, files::Error> {
        let Excerpt { start, text, .. } = &self.0[id];
        Ok(start.column as usize + files::column_index(text, 0..text.len(), offset))
    }

    fn line_range(&'a self, id: usize, line: usize) -> Result<Range<usize>, files::Error> {
        match line {
            0 => Ok(0..self.0[id].text.len()),
            given => Err(files::Error::LineTooLarge { given, max: 0 }),
        }
    }
}
