//! What becomes of one mutant, and why.

use itertools::iproduct;
use serde::{Deserialize, Serialize};
use shaderport_oracle::{
    Check, CheckKind, Divergence, Effect, Job, Judgement, Outcome, ProofLevel, Recording, Scrutiny,
    Wgsl,
};
use shaderport_plan::wgsl::tokens::has_loop;

use super::disguise::Disguised;
use super::{Mutant, MutatedPort, MutationSite};
use crate::error::Result;
use crate::project::port::Port;

#[derive(Serialize, Deserialize)]
#[serde(tag = "fate", rename_all = "kebab-case")]
pub enum Fate {
    Caught {
        by: String,
        /// Absent where the mutant is on no line.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        located: Option<Located>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        audit: Option<Audit>,
    },
    Survived {
        why: Survival,
        reason: String,
    },
    /// It does not compile, or not in time, or the device was lost, so it says nothing about the oracle.
    Invalid {
        cause: String,
    },
}

/// Whether the verdict's first line is the mutant's.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Located {
    /// The port's `file:line` that the verdict gives first.
    pub first: Option<String>,
    pub right: bool,
    /// With the port's locals renamed and its comments removed.
    pub right_disguised: bool,
    /// Upstream's replay did not find the line, and that of the port without the mutation did.
    pub needed_generated: bool,
}

/// Under `--audit`, what the CPU alone made of a mutant that is caught.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Audit {
    /// The proof is unsound if this is ever true.
    pub proved: bool,
    /// The aimed search has an input that shows it.
    pub has_input: bool,
    /// The search names its line too.
    pub right_line: bool,
}

/// Why no check failed on a mutant.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Survival {
    /// It is an equivalent mutant, which no check should catch.
    Proved,
    Unreached,
    SameResult,
    ChangesResult,
    Unknown,
}

/// Judges the mutants of one port.
pub struct MutantJudge<'a> {
    pub port: &'a Port,
    pub job: &'a Job,
    pub reference: &'a Recording<'a>,
    pub scrutiny: Scrutiny,
}

impl Fate {
    /// Against the score.
    pub fn counts_as_survivor(&self) -> bool {
        matches!(self, Self::Survived { why, .. } if *why != Survival::Proved)
    }

    /// Caught by a hang, a crash or a skipped check, which names no line.
    pub fn caught(mutant: &Mutant, by: String, audit: Option<Audit>) -> Self {
        let located = mutant.mutated_at.as_ref().map(|_| Located::default());
        Self::Caught { by, located, audit }
    }
}

impl MutantJudge<'_> {
    fn build(&self, mutant: &Mutant) -> Result<MutatedPort> {
        mutant.build(self.port, &self.job.wgsl, self.job.unchanged.as_ref())
    }

    pub fn fate(&self, mutant: &Mutant) -> Fate {
        let judged = self.build(mutant).and_then(|broken| {
            let (wgsl, unchanged) = (&broken.wgsl, broken.unchanged.as_ref());
            let found = (self.reference).examine(wgsl, unchanged, &broken.fault, self.scrutiny)?;
            let audit = (self.scrutiny == Scrutiny::Everything).then(|| audit(mutant, &found));
            Ok(match (&found.failure, found.level) {
                // `check` would exit with 3, so the mutant does not pass.
                (Some(check), _) if check.outcome == Outcome::Skipped => {
                    let by = match check.kind {
                        CheckKind::Run => "a loop that does not end",
                        _ => "a difference with no known cause",
                    };
                    Fate::caught(mutant, by.into(), audit)
                }
                (Some(check), _) => Fate::Caught {
                    by: check.title(),
                    located: (mutant.mutated_at.as_ref())
                        .map(|mutated_at| self.located(mutated_at, &broken, check)),
                    audit,
                },
                (None, ProofLevel::None) => self.survival(mutant, &broken),
                (None, level) => Fate::Survived {
                    why: Survival::Proved,
                    reason: format!("its proof is `{}`", level.name()),
                },
            })
        });
        judged.unwrap_or_else(invalid)
    }

    /// Tells a mutant that hangs from one that is slow to compile, by replaying it on the CPU. The GPU gave no verdict in `seconds`.
    pub fn fate_after_timeout(&self, mutant: &Mutant, seconds: u64) -> Fate {
        let judged = self.build(mutant).map(|broken| {
            let may_loop = broken.wgsl.files.values().any(|text| has_loop(text));
            match self.reference.effect(&broken.wgsl) {
                Effect::Endless | Effect::Unknown(_) if may_loop => Fate::caught(mutant, format!("hanging for {seconds} s"), None),
                _ => invalid(format!(
                    "no verdict in {seconds} s, with no loop that runs on: the driver's compiler is slow, or the machine busy"
                )),
            }
        });
        judged.unwrap_or_else(invalid)
    }

    fn located(&self, mutated_at: &MutationSite, broken: &MutatedPort, check: &Check) -> Located {
        let Some(first) = check.divergences.first() else {
            return Located::default();
        };
        let shipped = disguised(&broken.wgsl);
        let compared = disguised(broken.unchanged.as_ref().unwrap_or(&broken.wgsl));
        let moved = match mutated_at {
            MutationSite::Port { file, line } => MutationSite::Port {
                file: file.clone(),
                line: Disguised::of(&broken.wgsl.files[file])
                    .line(*line)
                    .unwrap_or(0),
            },
            upstream => upstream.clone(),
        };
        let again = self.reference.locate_again(&shipped, &compared);
        Located {
            first: Some(format!("{}:{}", first.port.file, first.port.line)),
            right: mutated_at.is_named_by(first),
            needed_generated: first.needed_generated,
            right_disguised: again.first().is_some_and(|first| moved.is_named_by(first)),
        }
    }

    fn survival(&self, mutant: &Mutant, broken: &MutatedPort) -> Fate {
        let coverage = self.reference.coverage().into_iter();
        let is_unreached = coverage.flat_map(|own| &own.unreached).any(|missed| {
            matches!(&mutant.mutated_at, Some(MutationSite::Port { file, line }) if (file, *line) == (&missed.port.file, missed.port.line))
                && missed.is_statement()
        });
        let survived = |why, reason: &str| Fate::Survived {
            why,
            reason: reason.to_owned(),
        };
        let same = |reason: &str| survived(Survival::SameResult, reason);
        let unknown = |reason: &str| survived(Survival::Unknown, reason);
        match self.reference.effect(&broken.wgsl) {
            Effect::Result(share) => survived(
                Survival::ChangesResult,
                &format!("it changes a result by up to {share:.2e} of itself"),
            ),
            _ if is_unreached => survived(Survival::Unreached, "no input reached it"),
            _ if mutant.mutated_at.is_none() => unknown("the result does not depend on it enough"),
            Effect::LostAt(at) => same(&format!(
                "the change is lost at {}:{}: {}",
                at.file, at.line, at.source
            )),
            Effect::Unused => same("nothing that is written depends on what it changes"),
            Effect::SameValues => same("it changes no value that is computed"),
            Effect::Endless => unknown("a loop runs far longer, to the same result"),
            Effect::Unknown(why) => unknown(&why),
        }
    }
}

fn disguised(wgsl: &Wgsl) -> Wgsl {
    let mut all = wgsl.clone();
    (all.files.values_mut()).for_each(|text| *text = Disguised::of(text).text);
    all
}

fn audit(mutant: &Mutant, found: &Judgement) -> Audit {
    // Under `require-proof` the check fails with no input, and so with no line.
    let named = (found.refutation.as_ref()).and_then(|check| check.divergences.first());
    Audit {
        proved: found.level != ProofLevel::None,
        has_input: named.is_some(),
        right_line: (mutant.mutated_at.as_ref().zip(named))
            .is_some_and(|(site, named)| site.is_named_by(named)),
    }
}

fn invalid(cause: impl ToString) -> Fate {
    Fate::Invalid {
        cause: cause.to_string(),
    }
}

impl MutationSite {
    fn is_named_by(&self, divergence: &Divergence) -> bool {
        let Divergence { upstream, port, .. } = divergence;
        match self {
            Self::Port { file, line } => (file, *line) == (&port.file, port.line),
            // A rewrite may match a call, while the operation is in the function that it calls.
            Self::Upstream(sites) => {
                let named = [upstream].into_iter().chain(&upstream.callers);
                iproduct!(named, sites)
                    .any(|(at, site)| site.line == at.line && site.path.ends_with(&at.file))
            }
        }
    }
}
