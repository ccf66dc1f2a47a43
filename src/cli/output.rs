//! Everything printed goes through here, so that a closed pipe is quiet and a full disk is not.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};

use crate::error::{Error, Result};
pub use crate::text::{HEADING, count};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();

static LOST_OUTPUT: OnceLock<io::Error> = OnceLock::new();

/// Prints a line to stdout. Styles in it show only on a terminal.
macro_rules! say {
    ($($format:tt)*) => { $crate::cli::output::styled(&format!("{}\n", format_args!($($format)*))) };
}
pub(crate) use say;

/// Prints text whose styles show only on a terminal.
pub fn styled(text: &str) {
    write_out(anstream::stdout().lock(), text);
}

/// Prints text byte for byte: WGSL, JSON, a completion script.
pub fn exact(text: &str) {
    write_out(io::stdout().lock(), text);
}

pub fn json(value: &impl serde::Serialize) {
    let text = serde_json::to_string_pretty(value).expect("reports have only string keys");
    exact(&(text + "\n"));
}

/// Prints to stderr: an error, a warning, progress.
pub fn report(text: impl Display) {
    // With stderr gone there is nowhere left to complain.
    let _ = writeln!(io::stderr().lock(), "{}", text.to_string().trim_end());
}

/// Fails if stdout lost anything that a reader was still waiting for.
pub fn finish() -> Result<()> {
    match LOST_OUTPUT.get() {
        Some(cause) => Err(Error::input(format_args!(
            "cannot write the output: {cause}"
        ))),
        None => Ok(()),
    }
}

// The command carries on after a reader has left, so that its exit code still tells the truth.
fn write_out(mut stream: impl Write, text: &str) {
    if let Err(cause) = stream
        .write_all(text.as_bytes())
        .and_then(|()| stream.flush())
        && cause.kind() != io::ErrorKind::BrokenPipe
    {
        let _ = LOST_OUTPUT.set(cause);
    }
}
