//! A verdict as the terminal shows it.

use std::fmt;

use indexmap::IndexMap;

use super::{
    Adapter, Area, Check, CheckKind, Outcome, ReferenceDriver, SceneLabel, Verdict,
    WITHOUT_OPTIONAL,
};
use super::{Measurement, ReferenceApi};

/// The figures of an upstream check that count differences which did not fail it, and how each reads after its count.
const EXCUSED: [(&str, &str); 6] = [
    (
        "rounding",
        "more differ by rounding, as a replay of both sides shows",
    ),
    (
        "sampled",
        "more are taken for rounding, from a sample of them",
    ),
    ("undefined", "more differ where upstream is undefined"),
    ("race", "more differ by a race in upstream"),
    ("driver", "more differ by a fault of the driver's"),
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

impl fmt::Display for SceneLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name, self.conditions())
    }
}

impl SceneLabel {
    /// What follows its name.
    fn conditions(&self) -> String {
        let ratio = self.ratio.map(|ratio| format!(" at {ratio}x"));
        let lack = self.lacks_optional_inputs.then_some(WITHOUT_OPTIONAL);
        ratio.unwrap_or_default() + lack.unwrap_or_default()
    }
}

impl Check {
    /// What it is about. No two checks of a verdict have the same title.
    pub fn title(&self) -> String {
        let scene = self.scene.iter();
        let scene = scene.map(|scene| format!(", scene `{}`{}", scene.name, scene.conditions()));
        self.title_without_scene() + &scene.collect::<String>()
    }

    fn title_without_scene(&self) -> String {
        let mut title = format!("{} check", self.kind.name());
        title.extend(self.pass.iter().map(|pass| format!(", pass `{pass}`")));
        title.extend(self.subject.iter().map(|subject| format!(", `{subject}`")));
        title
    }
}

impl fmt::Display for ReferenceDriver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A Vulkan driver's version names its API.
        let api = if self.api == ReferenceApi::Gl {
            "OpenGL "
        } else {
            ""
        };
        match self.version.as_str() {
            "" => f.write_str(&self.renderer),
            version => write!(f, "{}, {api}{version}", self.renderer),
        }
    }
}

impl fmt::Display for Measurement {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} on {}", self.metric, self.scene)?;
        if self.region != Measurement::WHOLE {
            write!(out, " in `{}`", self.region)?;
        }
        match self.value {
            Some(value) => write!(out, " is {value:.4}")?,
            None => write!(
                out,
                " has no value: the region is empty or the result is not finite"
            )?,
        }
        match (self.min, self.max) {
            (Some(min), Some(max)) => write!(out, " (limits {min} to {max})"),
            (Some(min), None) => write!(out, " (at least {min})"),
            (None, Some(max)) => write!(out, " (at most {max})"),
            (None, None) => Ok(()),
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:<7} {}", self.outcome, self.title())?;
        self.summary
            .lines()
            .try_for_each(|line| write!(f, "\n  {line}"))?;
        let is_buffer = (self.first.as_ref()).is_some_and(|first| first.area == Area::Buffer);
        if let Some(first) = &self.first {
            let [x, y] = first.texel;
            let place = match is_buffer {
                true => format!("word {x}"),
                false => format!("texel ({x}, {y}), {}", first.region()),
            };
            write!(
                f,
                "\n  first: frame {}, {place}: upstream {}, port {}",
                first.frame, first.upstream, first.port
            )?;
        }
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
    fn write_target(&self, f: &mut fmt::Formatter<'_>, checks: &[&Check]) -> fmt::Result {
        let port = &self.port;
        let figure = |check: &Check, name: &str| check.figures.get(name).copied().unwrap_or(0.0);
        let share = |check| figure(check, "outliers") / figure(check, "compared").max(1.0);
        let bad = (checks.iter().copied()).filter(|check| check.outcome != Outcome::Passed);
        let worst = bad.max_by(|a, b| {
            a.outcome
                .cmp(&b.outcome)
                .then(share(a).total_cmp(&share(b)))
        });
        if let Some(worst) = worst {
            writeln!(f, "{port}: {worst}")?;
            if worst.outcome == Outcome::Failed && worst.scene.is_some() {
                let failed = checks.iter().filter(|own| own.outcome == Outcome::Failed);
                let scenes = checks.iter().filter(|own| own.scene.is_some()).count();
                writeln!(f, "  fails in {} of {scenes} scenes", failed.count())?;
            }
            return Ok(());
        }
        let total = |name| grouped(checks.iter().map(|check| figure(check, name) as u64).sum());
        let (title, scenes) = (checks[0].title_without_scene(), checks.len());
        writeln!(f, "{port}: {:<7} {title}", Outcome::Passed)?;
        let [outliers, compared] = ["outliers", "compared"].map(total);
        let plural = if scenes == 1 { "" } else { "s" };
        writeln!(
            f,
            "  {outliers} of {compared} differ, over {scenes} scene{plural}"
        )?;
        for (name, meaning) in EXCUSED {
            if checks.iter().any(|check| figure(check, name) > 0.0) {
                writeln!(f, "  {} {meaning}", total(name))?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let port = &self.port;
        for proof in &self.proofs {
            match proof.difference {
                Some(_) => writeln!(f, "{port}: {}: FAILED  see its proof check", proof.pass)?,
                None => writeln!(f, "{port}: {proof}")?,
            }
        }
        if let Some(adapter) = &self.adapter {
            writeln!(f, "{port}: port on {adapter}")?;
        }
        if let Some(driver) = &self.reference {
            writeln!(f, "{port}: upstream on {driver}")?;
        }
        let (mut targets, mut others) = (IndexMap::<_, Vec<_>>::new(), Vec::new());
        for check in &self.checks {
            match check.kind {
                CheckKind::Upstream => targets.entry((&check.pass, &check.subject)).or_default(),
                _ => &mut others,
            }
            .push(check);
        }
        for checks in targets.values() {
            self.write_target(f, checks)?;
        }
        if !self.rewrites_off.is_empty() {
            let names = self.rewrites_off.join("`, `");
            writeln!(
                f,
                "{port}: compared with upstream without the `changes` rewrites `{names}`"
            )?;
        }
        for departure in &self.departures {
            writeln!(f, "{port}: declared departure: {departure}")?;
        }
        if let Some(coverage) = &self.coverage {
            writeln!(f, "{port}: coverage: {coverage}")?;
        }
        for check in others {
            writeln!(f, "{port}: {check}")?;
        }
        if !self.guesses.is_empty() {
            writeln!(
                f,
                "{port}: not confirmed, so the frame may not be upstream's:"
            )?;
        }
        for guess in &self.guesses {
            writeln!(
                f,
                "    port.toml:{}  {}: {}",
                guess.line, guess.key, guess.evidence
            )?;
        }
        for warning in &self.warnings {
            writeln!(f, "{port}: warning: {warning}")?;
        }
        write!(f, "{port}: {}", self.outcome())
    }
}
