//! Errors and warnings, and how a command ends. The exit codes are a contract with users' scripts.

use std::fmt;
use std::io;
use std::path::Path;
use std::process::ExitCode;

/// Ordered so that the worst of several is their `max`: a failure is never hidden behind a skip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Holds,
    CannotRun,
    Failed,
    BadInput,
}

impl Status {
    /// With `--allow-skip`, being unable to run is no failure.
    pub fn forgiving(self, allow_skip: bool) -> Self {
        if allow_skip && self == Self::CannotRun {
            Self::Holds
        } else {
            self
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(match status {
            Status::Holds => 0,
            Status::Failed => 1,
            Status::BadInput => 2,
            Status::CannotRun => 3,
        })
    }
}

/// What stopped the work. `Display` gives the place, the cause and what to do.
pub struct Error {
    pub(crate) status: Status,
    text: String,
}

/// A result whose error is this crate's.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Bad input or usage.
    pub(crate) fn input(cause: impl fmt::Display) -> Self {
        Self::rendered(format_args!("error: {cause}"))
    }

    /// Bad input that another crate has already laid out with its place and excerpt.
    pub(crate) fn rendered(text: impl fmt::Display) -> Self {
        Self {
            status: Status::BadInput,
            text: text.to_string().trim_end().to_owned(),
        }
    }

    /// A file operation that failed: "cannot `verb` `path`".
    pub(crate) fn io(verb: &str, path: &Path, cause: &io::Error) -> Self {
        let path = dunce::simplified(path).display();
        Self::input(format_args!("cannot {verb} {path}: {cause}"))
    }

    /// Adds what to do about it.
    pub(crate) fn help(mut self, advice: impl fmt::Display) -> Self {
        self.text = format!("{}\n  help: {advice}", self.text);
        self
    }

    /// Its text, for quoting in another message.
    pub(crate) fn cause(&self) -> &str {
        self.text.strip_prefix("error: ").unwrap_or(&self.text)
    }

    pub(crate) fn with_status(mut self, status: Status) -> Self {
        self.status = status;
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

// `unwrap` and `?` in `main` print this, and an excerpt is unreadable with its line ends escaped.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<shaderport_translate::Diagnostics> for Error {
    fn from(diagnostics: shaderport_translate::Diagnostics) -> Self {
        Self::rendered(diagnostics)
    }
}

impl From<shaderport_manifest::Error> for Error {
    fn from(error: shaderport_manifest::Error) -> Self {
        Self::rendered(error)
    }
}

#[cfg(feature = "oracle")]
impl From<shaderport_oracle::Error> for Error {
    fn from(error: shaderport_oracle::Error) -> Self {
        Self::rendered(error)
    }
}

/// Something to know that did not stop the work. `Display` adds the excerpt and what to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    message: String,
    text: String,
}

impl Warning {
    pub(crate) fn new(cause: impl fmt::Display) -> Self {
        Self {
            message: cause.to_string(),
            text: format!("warning: {cause}"),
        }
    }

    pub(crate) fn help(mut self, advice: impl fmt::Display) -> Self {
        self.text = format!("{}\n  help: {advice}", self.text);
        self
    }

    pub(crate) fn reworded(&self, change: impl Fn(&str) -> String) -> Self {
        Self {
            message: change(&self.message),
            text: change(&self.text),
        }
    }

    /// The place and the cause on one line, as `cargo::warning=` takes it.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl From<&shaderport_translate::Diagnostic> for Warning {
    fn from(diagnostic: &shaderport_translate::Diagnostic) -> Self {
        let place = diagnostic.location().map_or(String::new(), |at| {
            format!("{}:{}: ", at.path.display(), at.line)
        });
        Self {
            message: place + diagnostic.message(),
            text: diagnostic.to_string(),
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
