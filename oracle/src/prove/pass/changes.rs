//! Proves that a port's `changes` rewrites change nothing outside their sites.

use shaderport_ir::code::{Modelled, Site};
use shaderport_ir::proof::{self, PORT, UPSTREAM};

use super::{Pass, PassProof, assumptions, memories, stages};
use crate::backend::reference::Reference;
use crate::backend::side::Side;
use crate::{Check, CheckKind, Outcome, Proof, ProofLevel, SourceLine};

/// The lines whose comment names one of `rewrites`.
fn marked(wgsl: &str, rewrites: &[String]) -> Vec<Site> {
    let is_marked = |text: &str| {
        let names = text.split_once("// rewrite: ").map_or("", |it| it.1);
        names
            .split([',', ' '])
            .any(|name| rewrites.iter().any(|own| own == name))
    };
    let lines = (1..).zip(wgsl.lines()).filter(|it| is_marked(it.1));
    lines.map(|(line, _)| Site { line }).collect()
}

/// Proves the pass with its marked lines left open. Gives whether it has any, and each stage's proof.
fn prove(pass: Pass<'_>, reference: &Reference) -> Modelled<(bool, Vec<proof::Proof>)> {
    let mut proofs = Vec::new();
    let (entries, mut has_sites) = (&pass.sides[PORT].passes[pass.index].1.entries, false);
    for stage in stages::pair(pass, reference)? {
        let (mut problem, _, stated) = memories::problem(pass, &stage, None)?;
        problem.rewritten = marked(&entries[stage.index].text, &pass.job.rewrites_off);
        has_sites |= !problem.rewritten.is_empty();
        let found = assumptions::prove(&mut problem, &stated);
        if let Some(obstacle) = found.obstacle {
            return Err(obstacle.cause);
        }
        proofs.push(found);
    }
    Ok((has_sites, proofs))
}

impl PassProof<'_> {
    /// Says in a premise how far the proof holds for `changed`, the port with its `changes` rewrites.
    pub fn confine(&mut self, changed: &Side<'_>, reference: &Reference) {
        if self.proof.level == ProofLevel::None {
            return;
        }
        let Pass { job, sides, index } = self.pass;
        let names = Vec::from_iter(job.rewrites_off.iter().map(|name| format!("`{name}`")));
        let sides = [sides[UPSTREAM], changed];
        let premise = match prove(Pass { job, sides, index }, reference) {
            Ok((has_sites, stages)) => {
                for stage in &stages {
                    self.proof
                        .weaken_to(&Proof::of(stage, &|_, _| SourceLine::default()), &[]);
                }
                if !has_sites {
                    return;
                }
                format!("the lines marked {} may give anything", names.join(" or "))
            }
            Err(cause) => {
                self.unconfined = Some(cause);
                format!("the port is without {}", names.join(" and "))
            }
        };
        self.proof.premises.push(premise);
    }

    pub(super) fn check_changes(&self) -> Option<Check> {
        let cause = self
            .unconfined
            .as_ref()
            .filter(|_| self.pass.job.manifest.verify.require_proof)?;
        let summary = format!(
            "`require-proof` is set, and a `changes` rewrite is not proved to keep to its lines: {cause}"
        );
        Some(Check {
            pass: Some(self.proof.pass.clone()),
            ..Check::new(CheckKind::Proof, Outcome::Failed, summary)
        })
    }
}
