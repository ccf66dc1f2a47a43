//! How far the search has come: a bar on a terminal, and in a log a line now and then.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::{Deserialize, Serialize};
use shaderport_oracle::Coverage;

use crate::cli::output;

const BETWEEN_LINES: Duration = Duration::from_secs(5);

/// What the child tells of each trial.
#[derive(Serialize, Deserialize)]
pub struct Step {
    trials: u32,
    budget: u32,
    reached: usize,
    statements: usize,
}

impl Step {
    pub fn of(coverage: &Coverage) -> Self {
        Self {
            trials: coverage.search.trials,
            budget: coverage.search.budget,
            reached: coverage.reached,
            statements: coverage.statements,
        }
    }
}

pub struct SearchProgress {
    bar: ProgressBar,
    last_line: Option<Instant>,
}

impl SearchProgress {
    pub fn new(port: &str) -> Self {
        let style = ProgressStyle::with_template("{prefix} {bar:30} {msg}");
        let bar = ProgressBar::no_length().with_style(style.expect("the template is ours"));
        Self {
            bar: bar
                .with_prefix(port.to_owned())
                .with_finish(ProgressFinish::AndClear),
            last_line: None,
        }
    }

    pub fn show(&mut self, step: &Step) {
        let Step {
            trials,
            budget,
            reached,
            statements,
        } = *step;
        let text = format!(
            "searching: trial {trials} of at most {budget}, {reached} of {statements} reached"
        );
        if std::io::stderr().is_terminal() {
            self.bar.set_length(budget.into());
            self.bar.set_position(trials.into());
            self.bar.set_message(text);
        } else if self
            .last_line
            .is_none_or(|last| last.elapsed() > BETWEEN_LINES)
        {
            output::report(format_args!("{}: {text}", self.bar.prefix()));
            self.last_line = Some(Instant::now());
        }
    }
}
