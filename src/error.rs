//! How a command ends. The exit codes are a contract with users' scripts.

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

/// What stopped a command, worded for stderr.
#[derive(Debug)]
pub struct Error {
    pub status: Status,
    text: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Bad input or usage.
    pub fn input(cause: impl fmt::Display) -> Self {
        Self::rendered(format_args!("error: {cause}"))
    }

    /// Bad input that another crate has already laid out with its place and excerpt.
    pub fn rendered(text: impl fmt::Display) -> Self {
        Self {
            status: Status::BadInput,
            text: text.to_string().trim_end().to_owned(),
        }
    }

    /// A file operation that failed: "cannot `verb` `path`".
    pub fn io(verb: &str, path: &Path, cause: &io::Error) -> Self {
        Self::input(format_args!("cannot {verb} {}: {cause}", path.display()))
    }

    /// Adds what to do about it.
    pub fn help(mut self, advice: impl fmt::Display) -> Self {
        self.text = format!("{}\n  help: {advice}", self.text);
        self
    }

    pub fn with_status(mut self, status: Status) -> Self {
        self.status = status;
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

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

impl From<shaderport_oracle::Error> for Error {
    fn from(error: shaderport_oracle::Error) -> Self {
        Self::rendered(error)
    }
}
