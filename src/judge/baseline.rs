//! `--baseline JSON`: what has moved since an earlier `verify --json`.

use std::fmt;
use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use shaderport_manifest::lock::plain_text;
use shaderport_oracle::{Outcome, Verdict};

use crate::error::{Error, Result};
use crate::project::files;

/// A figure has moved when it changes by more than this share. Less is rounding.
const NOISE: f64 = 1e-6;

#[derive(Deserialize)]
pub struct Baseline {
    format: u32,
    ports: Vec<Verdict>,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "change", rename_all = "kebab-case")]
pub enum Change {
    /// The baseline was made on another adapter or driver, or with another seed.
    Setting {
        what: &'static str,
        was: String,
        now: String,
    },
    /// The check's rule or scene has changed, so the old outcome says nothing about the port.
    Reopened {
        check: String,
        was: Outcome,
        now: Outcome,
    },
    Outcome {
        check: String,
        was: Outcome,
        now: Outcome,
    },
    Moved {
        check: String,
        figure: String,
        was: Option<f64>,
        now: Option<f64>,
    },
    Added {
        check: String,
    },
    Removed {
        check: String,
    },
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        let unusable = |cause: &dyn fmt::Display| {
            Error::input(format_args!(
                "{} is not a baseline: {cause}",
                path.display()
            ))
            .help("make one with `shaderport verify --json > FILE`")
        };
        let baseline: Self = serde_json::from_str(&plain_text(&files::read_argument(path)?))
            .map_err(|cause| unusable(&cause))?;
        match baseline.format {
            1 => Ok(baseline),
            other => Err(unusable(&format_args!(
                "it has format {other}, and this version reads format 1"
            ))),
        }
    }

    /// `None` if the baseline has no verdict on this port.
    pub fn changes(&self, now: &Verdict) -> Option<Vec<Change>> {
        let was = self.ports.iter().find(|was| was.port == now.port)?;
        let mut changes = settings(was, now);
        let mut old_checks: IndexMap<_, _> = was
            .checks
            .iter()
            .map(|check| (check.title(), check))
            .collect();
        for new in &now.checks {
            let check = new.title();
            match old_checks.shift_remove(&check) {
                None => changes.push(Change::Added { check }),
                Some(old) if old.definition != new.definition => changes.push(Change::Reopened {
                    check,
                    was: old.outcome,
                    now: new.outcome,
                }),
                Some(old) => {
                    if old.outcome != new.outcome {
                        changes.push(Change::Outcome {
                            check: check.clone(),
                            was: old.outcome,
                            now: new.outcome,
                        });
                    }
                    let lost = old
                        .figures
                        .keys()
                        .filter(|name| !new.figures.contains_key(*name));
                    for name in new.figures.keys().chain(lost) {
                        changes.extend(moved(
                            &check,
                            name,
                            old.figures.get(name).copied(),
                            new.figures.get(name).copied(),
                        ));
                    }
                }
            }
        }
        changes.extend(
            old_checks
                .into_keys()
                .map(|check| Change::Removed { check }),
        );
        for new in &now.metrics {
            let same = was.metrics.iter().find(|old| {
                (&old.metric, &old.scene, &old.region) == (&new.metric, &new.scene, &new.region)
            });
            let place = format!("scene {}, region {}", new.scene, new.region);
            changes.extend(same.and_then(|old| moved(&place, &new.metric, old.value, new.value)));
        }
        Some(changes)
    }
}

fn settings(was: &Verdict, now: &Verdict) -> Vec<Change> {
    fn text(value: &Option<impl ToString>) -> String {
        value
            .as_ref()
            .map_or("none".to_owned(), ToString::to_string)
    }
    let all = [
        ("adapter", text(&was.adapter), text(&now.adapter)),
        ("reference", text(&was.reference), text(&now.reference)),
        ("seed", was.seed.to_string(), now.seed.to_string()),
    ];
    all.into_iter()
        .filter(|(_, was, now)| was != now)
        .map(|(what, was, now)| Change::Setting { what, was, now })
        .collect()
}

fn moved(check: &str, figure: &str, was: Option<f64>, now: Option<f64>) -> Option<Change> {
    let has_moved = match (was, now) {
        (Some(was), Some(now)) => (was - now).abs() > NOISE * was.abs().max(now.abs()),
        _ => was != now,
    };
    has_moved.then(|| Change::Moved {
        check: check.to_owned(),
        figure: figure.to_owned(),
        was,
        now,
    })
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = |value: &Option<f64>| {
            value.map_or("none".to_owned(), |value| (value as f32).to_string())
        };
        match self {
            Self::Setting { what, was, now } => {
                write!(f, "note      the {what} was {was} and is {now}")
            }
            Self::Reopened { check, was, now } => write!(
                f,
                "reopened  {check}: its rule or scene has changed; was {was}, now {now}"
            ),
            Self::Outcome { check, was, now } => {
                write!(f, "changed   {check}: was {was}, now {now}")
            }
            Self::Moved {
                check,
                figure,
                was,
                now,
            } => write!(
                f,
                "moved     {check}: {figure} {} -> {}",
                number(was),
                number(now)
            ),
            Self::Added { check } => write!(f, "added     {check}"),
            Self::Removed { check } => write!(f, "removed   {check}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use shaderport_oracle::{Check, CheckKind};

    /// Subject, definition, outcome and one figure.
    fn verdict(checks: &[(&str, &str, Outcome, f64)]) -> Verdict {
        let mut verdict = Verdict::default();
        for &(name, definition, outcome, outliers) in checks {
            let mut check = Check::new(CheckKind::Limit, outcome, "");
            check.subject = Some(name.to_owned());
            check.definition = definition.to_owned();
            check.figures.insert("outliers".to_owned(), outliers);
            verdict.checks.push(check);
        }
        verdict
    }

    #[test]
    fn tells_moved_figures_from_changed_rules() {
        use Outcome::{Failed, Passed};
        let was = verdict(&[
            ("same", "1", Passed, 3.0),
            ("worse", "1", Passed, 3.0),
            ("ruled", "1", Passed, 3.0),
            ("old", "1", Passed, 0.0),
        ]);
        let now = verdict(&[
            ("same", "1", Passed, 3.000_000_1),
            ("worse", "1", Failed, 900.0),
            ("ruled", "2", Passed, 7.0),
            ("new", "1", Passed, 0.0),
        ]);
        let baseline = Baseline {
            format: 1,
            ports: vec![was],
        };
        let lines: Vec<_> = baseline
            .changes(&now)
            .unwrap()
            .iter()
            .map(Change::to_string)
            .collect();
        assert_eq!(
            lines,
            [
                "changed   limit check, `worse`: was passed, now FAILED",
                "moved     limit check, `worse`: outliers 3 -> 900",
                "reopened  limit check, `ruled`: its rule or scene has changed; was passed, now passed",
                "added     limit check, `new`",
                "removed   limit check, `old`",
            ]
        );
        assert_eq!(
            baseline.changes(&Verdict::unfinished("other", Failed, "")),
            None
        );
    }
}
