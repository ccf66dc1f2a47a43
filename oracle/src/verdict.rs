//! The one value that a run of the oracle produces. Text, JSON and HTML are views of it.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::Coverage;
use crate::Divergence;
use crate::metrics::Measurement;
use crate::scene::Grid;

/// How a check, or a whole verdict, came out. The worse outcome compares greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// It ran and holds.
    Passed,
    /// It could not run here, which is never a pass.
    Skipped,
    /// It ran and does not hold.
    Failed,
}

/// What the oracle found, and what it judged with.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Verdict {
    /// The version of this layout: 1.
    pub format: u32,
    /// The port's name.
    pub port: String,
    /// What ran the port.
    pub adapter: Option<Adapter>,
    /// The API that ran upstream. A verdict with a `gl` and none of these ran it on OpenGL.
    pub reference: Option<crate::ReferenceApi>,
    /// What ran upstream, on either API.
    pub gl: Option<GlDriver>,
    /// The seed of scenes, patterns and uniform ranges.
    pub seed: u64,
    /// The SHA-256 of each file judged.
    pub hashes: IndexMap<String, String>,
    /// Every check, in the order in which it ran.
    pub checks: Vec<Check>,
    /// What of the port ran in the upstream check, if that ran.
    pub coverage: Option<Coverage>,
    /// The `changes` rewrites that were off in the upstream check.
    pub rewrites_off: Vec<String>,
    /// What a port written by hand was declared to do otherwise, and was not held to.
    pub departures: Vec<String>,
    /// Figures of the port's free runs against ground truth. No limit applies to them.
    pub metrics: Vec<Measurement>,
    /// What deserves a look although no check failed on it.
    pub warnings: Vec<String>,
    /// How upstream's text was changed so that the reference takes it.
    pub shim: Vec<Edit>,
    /// The worst frame of each target, when the job asked for them. Not part of the JSON.
    #[serde(skip)]
    #[doc(hidden)]
    pub pictures: Vec<Picture>,
}

/// One comparison and its outcome.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Check {
    /// `upstream`, `barriers`, `resolve`, `truth`, `limit`, `coverage`, `target` or `run`.
    pub name: String,
    /// How it came out.
    pub outcome: Outcome,
    /// The pass, where it concerns one.
    pub pass: Option<String>,
    /// The texture, buffer or metric, where it concerns one.
    pub subject: Option<String>,
    /// The scene and its ratio, where it concerns one.
    pub scene: Option<String>,
    /// Changes when the rule or the scene does, so that an old verdict can be told from a comparable one.
    pub definition: String,
    /// What was measured, in a sentence.
    pub summary: String,
    /// What was measured, by name.
    pub figures: IndexMap<String, f64>,
    /// The first texel that differs, on a failure.
    pub first: Option<Outlier>,
    /// What else is known of a failure, such as why no line is named.
    pub hint: Option<String>,
    /// The line at fault, on a failure that a replay explains.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub divergence: Option<Divergence>,
    /// Every line at fault, with `divergence` first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub divergences: Vec<Divergence>,
}

/// A texel on which the two sides differ.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outlier {
    /// Counted from 0.
    pub frame: u32,
    /// From the first texel in memory. In a buffer, the word's index and 0.
    pub texel: [u32; 2],
    /// `border`, `interior` or `buffer`.
    pub region: String,
    /// Upstream's channels, in the host's convention. Text, since JSON has no NaN.
    pub upstream: String,
    /// The port's channels.
    pub port: String,
}

/// One line of upstream that the shim changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Edit {
    /// The upstream file.
    pub file: String,
    /// The line, counted with includes pasted in.
    pub line: usize,
    /// The line as upstream has it.
    pub before: String,
    /// The line as the driver got it.
    pub after: String,
}

/// One frame of one target on both sides, in the host's convention.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Picture {
    /// The pass that wrote it.
    pub pass: String,
    /// The texture.
    pub target: String,
    /// The scene and its ratio.
    pub scene: String,
    /// Counted from 0.
    pub frame: u32,
    /// What upstream wrote.
    pub reference: Grid<[f32; 4]>,
    /// What the port wrote.
    pub port: Grid<[f32; 4]>,
    /// The difference over its tolerance: above 1 is an outlier.
    pub error: Grid<f32>,
    /// How many texels of the whole frame are outliers.
    pub outliers: u64,
    /// Which of the frame's texels it holds, if [not all](crate::Job::texels_of_large_pictures).
    pub view: Option<String>,
    /// Of a shrunk picture, the part around its worst outlier.
    pub detail: Option<Box<Picture>>,
}

/// A wgpu adapter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Adapter {
    /// The device's name.
    pub name: String,
    /// The API under wgpu.
    pub backend: String,
    /// The driver and its version.
    pub driver: String,
}

/// The driver that runs upstream.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GlDriver {
    /// The device's name.
    pub renderer: String,
    /// The GL version with the driver's own; or `Vulkan`, the driver and glslang's version.
    pub version: String,
}

impl Verdict {
    pub(crate) fn new(port: &str) -> Self {
        Self {
            format: 1,
            port: port.to_owned(),
            ..Self::default()
        }
    }

    /// The verdict on a port whose run hung or crashed.
    pub fn failed(port: &str, cause: impl Into<String>) -> Self {
        Self {
            checks: vec![Check::new("run", Outcome::Failed, cause)],
            ..Self::new(port)
        }
    }

    /// The worst outcome of its checks. With no checks, nothing has passed.
    pub fn outcome(&self) -> Outcome {
        self.checks
            .iter()
            .map(|check| check.outcome)
            .max()
            .unwrap_or(Outcome::Skipped)
    }

    /// The checks that failed.
    pub fn failures(&self) -> impl Iterator<Item = &Check> {
        self.checks
            .iter()
            .filter(|check| check.outcome == Outcome::Failed)
    }
}

impl Check {
    /// A check about nothing in particular.
    pub fn new(name: &str, outcome: Outcome, summary: impl Into<String>) -> Self {
        Self {
            name: name.to_owned(),
            outcome,
            pass: None,
            subject: None,
            scene: None,
            definition: String::new(),
            summary: summary.into(),
            figures: IndexMap::new(),
            first: None,
            hint: None,
            divergence: None,
            divergences: Vec::new(),
        }
    }

    /// What it is about. No two checks of a verdict have the same title.
    pub fn title(&self) -> String {
        let mut title = format!("{} check", self.name);
        title.extend(self.pass.iter().map(|pass| format!(", pass `{pass}`")));
        title.extend(self.subject.iter().map(|subject| format!(", `{subject}`")));
        title.extend(
            self.scene
                .iter()
                .map(|scene| match scene.split_once(" at ") {
                    Some((name, ratio)) => format!(", scene `{name}` at {ratio}"),
                    None => format!(", scene `{scene}`"),
                }),
        );
        title
    }

    pub(crate) fn set_divergences(&mut self, all: Vec<Divergence>) {
        self.divergence = all.first().cloned();
        self.divergences = all;
    }

    /// JSON has no NaN, so a figure that is not finite is left out.
    pub(crate) fn record(&mut self, name: &str, value: f64) {
        if value.is_finite() {
            self.figures.insert(name.to_owned(), value);
        }
    }
}

impl Outcome {
    pub(crate) fn of(holds: bool) -> Self {
        if holds { Self::Passed } else { Self::Failed }
    }
}

/// The figures of an upstream check that count differences which did not fail it, and how each reads after its count.
pub(crate) const EXCUSES: [(&str, &str); 5] = [
    (
        "rounding",
        "more differ by rounding, as a replay of both sides shows",
    ),
    (
        "sampled",
        "more are taken for rounding, from a sample of them",
    ),
    ("undefined", "more differ where upstream is undefined"),
    (
        "allowed",
        "of those that differ have no known cause, and pass on the allowance",
    ),
    (
        "unordered",
        "are compared as a set, since their order is that of atomics",
    ),
];

/// `1234567` as `1,234,567`.
pub(crate) fn grouped(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Passed => "passed",
            Self::Skipped => "SKIPPED",
            Self::Failed => "FAILED",
        })
    }
}

impl fmt::Display for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}, {}", self.name, self.backend, self.driver)
    }
}

impl fmt::Display for GlDriver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let api = if self.version.starts_with("Vulkan") {
            ""
        } else {
            "OpenGL "
        };
        write!(f, "{}, {api}{}", self.renderer, self.version)
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:<7} {}", self.outcome, self.title())?;
        self.summary
            .lines()
            .try_for_each(|line| write!(f, "\n  {line}"))?;
        if let Some(Outlier {
            frame,
            texel: [x, y],
            region,
            upstream,
            port,
        }) = &self.first
        {
            let place = match region.as_str() {
                "buffer" => format!("word {x}"),
                _ => format!("texel ({x}, {y}), {region}"),
            };
            write!(
                f,
                "\n  first: frame {frame}, {place}: upstream {upstream}, port {port}"
            )?;
        }
        let is_buffer = self
            .first
            .as_ref()
            .is_some_and(|first| first.region == "buffer");
        for (rank, divergence) in self.divergences.iter().enumerate() {
            divergence.write(f, rank, is_buffer)?;
        }
        self.hint
            .iter()
            .try_for_each(|hint| write!(f, "\n  hint: {hint}"))
    }
}

impl Verdict {
    /// The upstream check has a row for each target and scene; the text shows one for each target.
    fn write_upstream(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut targets: IndexMap<_, Vec<&Check>> = IndexMap::new();
        for check in self.checks.iter().filter(|check| check.name == "upstream") {
            targets
                .entry((&check.pass, &check.subject))
                .or_default()
                .push(check);
        }
        let figure = |check: &Check, name: &str| check.figures.get(name).copied().unwrap_or(0.0);
        for checks in targets.values() {
            let bad: Vec<_> = checks
                .iter()
                .filter(|check| check.outcome != Outcome::Passed)
                .collect();
            let share =
                |check: &Check| figure(check, "outliers") / figure(check, "compared").max(1.0);
            let worse = |a: &Check, b: &Check| {
                a.outcome
                    .cmp(&b.outcome)
                    .then(share(a).total_cmp(&share(b)))
            };
            if let Some(worst) = bad.iter().max_by(|a, b| worse(a, b)) {
                writeln!(f, "{}: {worst}", self.port)?;
                if worst.outcome == Outcome::Failed && worst.scene.is_some() {
                    let failed = bad.iter().filter(|check| check.outcome == Outcome::Failed);
                    let scenes = checks.iter().filter(|check| check.scene.is_some());
                    writeln!(
                        f,
                        "  fails in {} of {} scenes",
                        failed.count(),
                        scenes.count()
                    )?;
                }
                continue;
            }
            let total = |name| grouped(checks.iter().map(|check| figure(check, name) as u64).sum());
            let title = Check {
                scene: None,
                ..checks[0].clone()
            }
            .title();
            writeln!(f, "{}: {:<7} {title}", self.port, Outcome::Passed)?;
            writeln!(
                f,
                "  {} of {} differ, over {} scene{}",
                total("outliers"),
                total("compared"),
                checks.len(),
                if checks.len() == 1 { "" } else { "s" }
            )?;
            for (name, meaning) in EXCUSES {
                if checks.iter().any(|check| figure(check, name) > 0.0) {
                    writeln!(f, "  {} {meaning}", total(name))?;
                }
            }
        }
        if !self.rewrites_off.is_empty() {
            let names = self.rewrites_off.join("`, `");
            writeln!(
                f,
                "{}: compared with upstream without the `changes` rewrites `{names}`",
                self.port
            )?;
        }
        for departure in &self.departures {
            writeln!(f, "{}: declared departure: {departure}", self.port)?;
        }
        if let Some(coverage) = &self.coverage {
            writeln!(f, "{}: coverage: {coverage}", self.port)?;
        }
        Ok(())
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let port = &self.port;
        self.adapter
            .iter()
            .try_for_each(|adapter| writeln!(f, "{port}: port on {adapter}"))?;
        self.gl
            .iter()
            .try_for_each(|gl| writeln!(f, "{port}: upstream on {gl}"))?;
        self.write_upstream(f)?;
        let mut others = self.checks.iter().filter(|check| check.name != "upstream");
        others.try_for_each(|check| writeln!(f, "{port}: {check}"))?;
        self.warnings
            .iter()
            .try_for_each(|warning| writeln!(f, "{port}: warning: {warning}"))?;
        write!(f, "{port}: {}", self.outcome())
    }
}
