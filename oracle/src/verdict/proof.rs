//! What came of trying to prove one pass.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Divergence, Outcome, SourceLine};

/// How much a proof shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ProofLevel {
    /// There is no proof.
    #[default]
    None,
    /// The two are equal in real arithmetic, so only their rounding differs.
    Real,
    /// The two do the same operations on every input.
    Exact,
}

impl ProofLevel {
    /// As JSON spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Real => "real",
            Self::Exact => "exact",
        }
    }
}

/// The proof of a pass, or why it has none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Proof {
    /// The pass, or with no manifest the port's file.
    pub pass: String,
    /// How much it shows.
    pub level: ProofLevel,
    /// What it takes for granted, each as a clause.
    pub premises: Vec<String>,
    /// Why there is no proof.
    pub stopped_at: Option<StoppedAt>,
    /// What the two leave differently on `input`, if one was found. Both were replayed on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<String>,
    /// The values that the difference comes from, the nearest to the fault first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub input: Vec<InputValue>,
    /// The lines at which the two part on that input.
    pub divergence: Option<Divergence>,
}

/// Where a proof gave up.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct StoppedAt {
    /// Why.
    pub cause: String,
    /// Upstream's line of the smallest pair of terms that differ.
    pub upstream: Option<SourceLine>,
    /// The port's.
    pub port: Option<SourceLine>,
    /// How many inputs the search then replayed on both sides.
    pub trials: u64,
    /// Each place where the terms differ ran on one of those with upstream defined, and the two agreed.
    pub is_reached: bool,
}

/// One input of a shader.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InputValue {
    /// Such as `` `exposure` `` or `` texel (3, 4) of `Color` ``.
    pub name: String,
    /// Text, since JSON has no NaN.
    pub value: String,
}

impl Proof {
    /// Passed if it is proved, failed if an input shows a difference, and else skipped.
    pub fn outcome(&self) -> Outcome {
        match (self.level, &self.difference) {
            (ProofLevel::None, Some(_)) => Outcome::Failed,
            (ProofLevel::None, None) => Outcome::Skipped,
            _ => Outcome::Passed,
        }
    }

    /// One sentence, with no name and no lines.
    pub fn summary(&self) -> String {
        let given = match &self.premises[..] {
            [] => String::new(),
            all => format!(", given that {}", all.join(", and that ")),
        };
        let values = self
            .input
            .iter()
            .map(|it| format!("{} = {}", it.name, it.value));
        match (self.level, &self.stopped_at) {
            (ProofLevel::Exact, _) => format!("the same operations on every input{given}"),
            (ProofLevel::Real, _) => format!("equal but for rounding{given}"),
            _ if !self.input.is_empty() => format!(
                "they differ where {}{given}",
                Vec::from_iter(values).join(", ")
            ),
            _ if self.difference.is_some() => format!("they differ{given}"),
            (
                _,
                Some(StoppedAt {
                    cause, trials: 0, ..
                }),
            ) => cause.clone(),
            (
                _,
                Some(StoppedAt {
                    cause,
                    trials,
                    is_reached,
                    ..
                }),
            ) => {
                let found = if *is_reached {
                    "showed no difference"
                } else {
                    "settled this"
                };
                let tried = if *is_reached { "the" } else { "none of the" };
                format!("{cause}, and {tried} {trials} inputs that were tried {found}")
            }
            (_, None) => String::new(),
        }
    }
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = match self.outcome() {
            Outcome::Passed => "proved",
            Outcome::Failed => "FAILED",
            _ => "not proved",
        };
        write!(f, "{}: {word}  {}", self.pass, self.summary())?;
        self.difference
            .iter()
            .try_for_each(|what| write!(f, "\n  {what}"))?;
        let stopped = self.stopped_at.as_ref().and_then(|stop| {
            Some(Divergence {
                upstream: stop.upstream.clone()?,
                port: stop.port.clone()?,
                ..Divergence::default()
            })
        });
        (self.divergence.iter().chain(&stopped).take(1))
            .try_for_each(|lines| lines.write(f, 0, false))
    }
}
