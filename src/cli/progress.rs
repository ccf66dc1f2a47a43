//! How far a long run has come: a bar on a terminal, and in a log a line now and then.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::{Deserialize, Serialize};

use crate::cli::output;

const BETWEEN_LINES: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
pub struct Step {
    pub done: u64,
    pub total: u64,
    pub text: String,
}

pub struct Progress {
    bar: ProgressBar,
    last_line: Option<Instant>,
}

impl Progress {
    pub fn new(port: &str) -> Self {
        let style = ProgressStyle::with_template("{prefix} {bar:30} {msg}, up to {eta} left");
        let bar = ProgressBar::no_length().with_style(style.expect("the template is ours"));
        Self {
            bar: bar
                .with_prefix(port.to_owned())
                .with_finish(ProgressFinish::AndClear),
            last_line: None,
        }
    }

    pub fn show(&mut self, Step { done, total, text }: Step) {
        if std::io::stderr().is_terminal() {
            self.bar.set_length(total);
            self.bar.set_position(done);
            self.bar.set_message(text);
        } else if (self.last_line).is_none_or(|last| last.elapsed() > BETWEEN_LINES) {
            output::report(format_args!("{}: {text}", self.bar.prefix()));
            self.last_line = Some(Instant::now());
        }
    }
}
