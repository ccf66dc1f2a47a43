//! What came of comparing two files function by function.

use std::fmt;

use serde::Serialize;

use crate::{Check, CheckKind, Outcome, Proof, Verdict};

/// The functions of one file of upstream's, and those of its port.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct LibraryProof {
    /// Upstream's file.
    pub upstream: String,
    /// The port's.
    pub port: String,
    /// The functions that both have.
    pub functions: Vec<FunctionProof>,
    /// The signature of each function of upstream's that the port lacks.
    pub missing: Vec<String>,
    /// The port's functions that stand for none of upstream's.
    pub unpaired: Vec<String>,
    /// Why the files could not be compared at all.
    pub refused: Option<String>,
}

/// A function of the port's, which is its proof's `pass`, against one of upstream's.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FunctionProof {
    /// The signature of upstream's.
    pub upstream: String,
    /// The proof, or an input on which the two differ.
    #[serde(flatten)]
    pub proof: Proof,
}

impl LibraryProof {
    /// The worst of its functions'. With none, nothing has passed.
    pub fn outcome(&self) -> Outcome {
        let outcomes = self.functions.iter().map(|own| own.proof.outcome());
        outcomes.max().unwrap_or(Outcome::Skipped)
    }

    /// A sentence for each sort of function that was not compared.
    pub fn omissions(&self) -> Vec<String> {
        let lists = [
            ("the port lacks", &self.missing),
            ("nothing of upstream's pairs with", &self.unpaired),
        ];
        let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
        lists
            .map(|(words, names)| format!("{words} `{}`", names.join("`, `")))
            .collect()
    }

    /// As the verdict on the port `name`, with a check for each function.
    pub fn verdict(&self, name: &str) -> Verdict {
        let check = |FunctionProof { upstream, proof }: &FunctionProof| {
            let summary = [format!("against `{upstream}`: {}", proof.summary())]
                .into_iter()
                .chain(proof.difference.clone());
            Check {
                pass: Some(proof.pass.clone()),
                divergences: Vec::from_iter(proof.divergence.clone()),
                ..Check::new(
                    CheckKind::Proof,
                    proof.outcome(),
                    Vec::from_iter(summary).join("\n"),
                )
            }
        };
        let cause = self
            .refused
            .as_deref()
            .unwrap_or("no function of the port's pairs with one of upstream's");
        let nothing = self
            .functions
            .is_empty()
            .then(|| Check::new(CheckKind::Run, Outcome::Skipped, cause));
        Verdict {
            proofs: self.functions.iter().map(|own| own.proof.clone()).collect(),
            checks: self.functions.iter().map(check).chain(nothing).collect(),
            warnings: self.omissions(),
            ..Verdict::new(name)
        }
    }
}

impl fmt::Display for LibraryProof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for FunctionProof { upstream, proof } in &self.functions {
            let pass = format!("{}: `{}`, for `{upstream}`", self.port, proof.pass);
            writeln!(
                f,
                "{}",
                Proof {
                    pass,
                    ..proof.clone()
                }
            )?;
        }
        let refused = self
            .refused
            .iter()
            .map(|cause| format!("not compared  {cause}"));
        refused
            .chain(self.omissions())
            .try_for_each(|note| writeln!(f, "{}: {note}", self.port))
    }
}
