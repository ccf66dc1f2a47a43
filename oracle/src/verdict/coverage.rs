//! What of the port ran while it was compared.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::verdict::grouped;
use crate::{Check, CheckKind, Outcome};

/// The text of a verdict names no more stretches of lines than this. Its JSON has all.
const LISTED_STRETCHES: usize = 40;

/// How much of the port ran on the inputs with which it was compared.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Coverage {
    /// The port's statements, and the outcomes of each `select`, `&&` and `||`.
    pub statements: usize,
    /// How many of them ran.
    pub reached: usize,
    /// The lines that hold the rest.
    pub unreached: Vec<Unreached>,
    /// What the search for the rest spent.
    pub search: Effort,
}

/// A line of which something never ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unreached {
    /// Upstream's file where the WGSL is generated, else the port's.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// The same place in the WGSL.
    pub port: Line,
    /// `statement`, or an outcome such as `a choice with a true condition`.
    pub missed: Vec<String>,
}

/// A line of a shader.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Line {
    /// Its path in the upstream folder, or its name in the WGSL folder.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
}

/// What a search has spent of its budget.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Effort {
    /// The sets of inputs that it tried.
    pub trials: u32,
    /// The most that it may try.
    pub budget: u32,
    /// Trials that were not compared, since they ran a loop too long or took an index out of range.
    pub set_aside: u32,
    /// It stopped for the budget of trials or of work, with more left to try.
    pub spent: bool,
}

impl Line {
    /// `line` counts from 1.
    pub fn new(file: impl Into<String>, line: u32) -> Self {
        let file = file.into();
        Self { file, line }
    }
}

impl Unreached {
    pub(crate) const STATEMENT: &str = "statement";

    /// Whether a whole statement is missed, and not only an outcome within one.
    pub fn is_statement(&self) -> bool {
        self.missed.iter().any(|missed| missed == Self::STATEMENT)
    }
}

impl Coverage {
    /// From 0 to 100.
    pub fn percent(&self) -> f64 {
        match self.statements {
            0 => 100.0,
            all => 100.0 * self.reached as f64 / all as f64,
        }
    }

    fn headline(&self) -> String {
        let [reached, all] = [self.reached, self.statements].map(|count| grouped(count as u64));
        // Rounded down, so that 100 means all.
        let percent = (self.percent() * 10.0).floor() / 10.0;
        format!("{reached} of {all} statements and outcomes ran ({percent} %)")
    }

    /// The check of `min-coverage`. No coverage is no pass.
    pub(crate) fn gate(coverage: Option<&Self>, least_percent: f64) -> Check {
        let Some(coverage) = coverage else {
            let cause = "`min-coverage` is set, and coverage was not measured";
            return Check::new(CheckKind::Coverage, Outcome::Skipped, cause);
        };
        let summary = format!(
            "{}; the least allowed is {least_percent} %",
            coverage.headline()
        );
        let holds = coverage.percent() + 1e-9 >= least_percent;
        let mut check = Check::new(CheckKind::Coverage, Outcome::of(holds), summary);
        check.definition = least_percent.to_string();
        check.record("percent", coverage.percent());
        check
    }

    /// Such as `a.frag:3-5, 9; b.glsl:2`.
    fn stretches(&self, of_statements: bool) -> Option<String> {
        let mut files = IndexMap::<&str, Vec<u32>>::new();
        for unreached in &self.unreached {
            if unreached.is_statement() == of_statements {
                let lines = files.entry(&unreached.file).or_default();
                lines.push(unreached.line);
            }
        }
        let mut parts = Vec::new();
        for (file, lines) in &mut files {
            lines.sort_unstable();
            for (index, run) in lines.chunk_by(|a, b| b - a <= 1).enumerate() {
                let (first, last) = (run[0], run[run.len() - 1]);
                let mut part = match index {
                    0 => format!("{file}:{first}"),
                    _ => first.to_string(),
                };
                part.extend((last > first).then(|| format!("-{last}")));
                parts.push(part);
            }
        }
        if parts.len() > LISTED_STRETCHES {
            let rest = parts.split_off(LISTED_STRETCHES).len();
            parts.push(format!("and {rest} more in --json and --report"));
        }
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.headline())?;
        let search = &self.search;
        if search.trials > 0 {
            write!(
                f,
                ", after {} of at most {} trials",
                search.trials, search.budget
            )?;
        }
        if search.spent {
            write!(f, "; the search's budget is spent")?;
        }
        if search.set_aside > 0 {
            let count = search.set_aside;
            write!(
                f,
                "\n  trials set aside for a long loop or an index out of range: {count}"
            )?;
        }
        if let Some(lines) = self.stretches(true) {
            write!(f, "\n  never ran: {lines}")?;
        }
        if let Some(lines) = self.stretches(false) {
            write!(f, "\n  an outcome never came: {lines}")?;
        }
        Ok(())
    }
}
