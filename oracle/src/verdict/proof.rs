//! What came of trying to prove one pass.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::named::named_enum;
use crate::{Divergence, Outcome, SourceLine};

named_enum! {
    /// How much a proof shows.
    #[derive(Default, PartialOrd, Ord)]
    ProofLevel, "level" {
        /// There is no proof.
        #[default]
        None "none",
        /// The two are equal in real arithmetic, so only their rounding differs.
        Real "real",
        /// The two do the same operations on every input.
        Exact "exact",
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
    /// With no manifest: upstream's name and the port's for each thing that was paired. Not part of the JSON.
    #[serde(skip)]
    pub pairs: Vec<[String; 2]>,
    /// The lines at which the two part on that input.
    pub divergence: Option<Divergence>,
    /// Those of each separate fault that was also found, on that input or on another.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub further_divergences: Vec<Divergence>,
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

    /// The lines of every fault that was found.
    pub fn divergences(&self) -> impl Iterator<Item = &Divergence> {
        self.divergence.iter().chain(&self.further_divergences)
    }

    /// One sentence, with no name and no lines.
    pub fn summary(&self) -> String {
        let given = match &self.premises[..] {
            [] => String::new(),
            all => format!(", given that {}", all.join(", and that ")),
        };
        let mut values = (self.input.iter()).map(|it| format!("{} = {}", it.name, it.value));
        match (self.level, &self.stopped_at) {
            (ProofLevel::Exact, _) => format!("the same operations on every input{given}"),
            (ProofLevel::Real, _) => format!("equal but for rounding{given}"),
            _ if !self.input.is_empty() => {
                format!("they differ where {}{given}", values.join(", "))
            }
            _ if self.difference.is_some() => format!("they differ{given}"),
            (_, Some(stop)) if stop.trials == 0 => stop.cause.clone(),
            (_, Some(stop @ StoppedAt { cause, trials, .. })) => {
                let (tried, found) = match stop.is_reached {
                    true => ("the", "showed no difference"),
                    false => ("none of the", "settled this"),
                };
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
        let stopped = stopped.filter(|_| self.divergence.is_none());
        let mut all = self.divergences().chain(&stopped).enumerate();
        all.try_for_each(|(rank, lines)| lines.write(f, rank, false))
    }
}
