//! Proves each pass of a job, a stage at a time, with the resources that the manifest wires to it.

mod assumptions;
mod changes;
mod conventions;
mod domain;
mod memories;
mod stages;
mod uniforms;

use std::collections::HashSet;

use shaderport_ir::code::{Modelled, Site};
use shaderport_ir::proof::{Obstacle, PORT, UPSTREAM};
use shaderport_manifest::Text;
use shaderport_plan::paste::Place;

use crate::backend::call::Call;
use crate::backend::reference::Reference;
use crate::backend::side::Side;
use crate::{Check, CheckKind, Coverage, Error, Job, Outcome, SourceLine};
use crate::{Proof, ProofLevel, StoppedAt};
use stages::Stage;

/// One pass of both sides.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    pub job: &'a Job,
    /// Upstream and the port.
    pub sides: [&'a Side<'a>; 2],
    pub index: usize,
}

/// What is known of a pass from its code alone.
pub(crate) struct PassProof<'a> {
    pass: Pass<'a>,
    pub proof: Proof,
    /// Each stage with no proof, and why.
    open: Vec<(Stage, Obstacle)>,
    /// The port's lines on which the aimed search has compared the two, by stage.
    searched: HashSet<(usize, Site)>,
    /// Why the port that is shipped is not proved the same outside the sites of its `changes` rewrites.
    unconfined: Option<String>,
}

impl Pass<'_> {
    /// Whether a hand port does its work in a later pass.
    fn is_merged(&self) -> bool {
        let manifest = &self.job.manifest;
        self.job.wgsl.hand_written && manifest.merger_of(&manifest.passes[self.index]).is_some()
    }

    fn uncovered_shape(&self) -> Option<&'static str> {
        let manifest = Some(&self.job.manifest).filter(|_| self.job.wgsl.hand_written)?;
        let pass = &manifest.passes[self.index];
        if manifest.whole_of(pass).is_some() || !manifest.parts_of(pass).is_empty() {
            return Some("passes that are split");
        }
        (manifest.updates_in_place(pass)).then_some("a buffer that is updated in place")
    }

    /// The port's pass must not read what a merged one writes, since that would be upstream's work and not its own.
    pub fn check_reads(&self) -> Result<(), Error> {
        let (manifest, port) = (&self.job.manifest, self.sides[PORT]);
        let merged = manifest.merged_into(&manifest.passes[self.index]);
        let mut lacking = merged
            .iter()
            .flat_map(|pass| pass.write.values())
            .map(|write| &write.resource);
        let is_read = |name: &&Text| {
            port.passes[self.index]
                .0
                .links()
                .any(|link| port.resources[link.resource].name == **name)
        };
        match lacking.find(is_read).filter(|_| self.job.wgsl.hand_written) {
            Some(name) => Err(manifest
                .error(
                    name.span(),
                    format!("the port reads `{name}`, and has no pass that writes it"),
                )
                .into()),
            None => Ok(()),
        }
    }

    /// A target that only the port has, and that it leaves out. No store of upstream's would show that.
    fn unwritten_copy(&self) -> Option<&Text> {
        let (port, writes) = (
            self.sides[PORT],
            &self.job.manifest.passes[self.index].write,
        );
        let is_left_out = |resource: usize| {
            let mut links = port.passes[self.index].0.links();
            port.resources[resource].counterpart != resource
                && !links.any(|link| link.written && link.resource == resource)
        };
        let mut names = writes.values().map(|write| &write.resource);
        names.find(|name| port.resources.index(name).is_some_and(is_left_out))
    }

    pub fn line(&self, stage: usize, side: usize, line: u32) -> SourceLine {
        let program = &self.sides[side].passes[self.index].1;
        SourceLine::from(match side {
            UPSTREAM => self.job.glsl.locate(&program.spirv[stage].file, line),
            _ => {
                let entry = &program.entries[stage];
                self.job
                    .wgsl
                    .locate(Place::new(&entry.file, &entry.text, line))
            }
        })
    }
}

impl Proof {
    /// Takes in the proof of another stage, which also rests on `given`.
    fn weaken_to(&mut self, other: &Self, given: &[String]) {
        self.level = self.level.min(other.level);
        self.stopped_at = self.stopped_at.take().or(other.stopped_at.clone());
        for premise in given.iter().chain(&other.premises) {
            if !self.premises.contains(premise) {
                self.premises.push(premise.clone());
            }
        }
    }
}

impl<'a> PassProof<'a> {
    pub fn new(pass: Pass<'a>, reference: &Reference) -> Self {
        let mut own = Self {
            pass,
            proof: Proof {
                level: ProofLevel::Exact,
                ..Proof::default()
            },
            open: Vec::new(),
            searched: HashSet::new(),
            unconfined: None,
        };
        if let Err(cause) = own.prove(reference) {
            own.proof.level = ProofLevel::None;
            own.proof.stopped_at = Some(StoppedAt {
                cause,
                ..StoppedAt::default()
            });
        }
        if own.proof.level == ProofLevel::None {
            own.proof.premises.clear();
        }
        own.proof.pass = pass.job.manifest.passes[pass.index].name.to_string();
        own
    }

    fn prove(&mut self, reference: &Reference) -> Modelled<()> {
        let (pass, whole) = (self.pass, &mut self.proof);
        if let Some(name) = pass.unwritten_copy() {
            return Err(format!("the port does not write `{name}`"));
        }
        if let Some(shape) = pass.uncovered_shape() {
            return Err(format!("the proof does not cover {shape}"));
        }
        for stage in stages::pair(pass, reference)? {
            let (mut problem, premises, stated) = memories::problem(pass, &stage, None)?;
            let attempt = assumptions::prove(&mut problem, &stated);
            let own = Proof::of(&attempt, &|side, line| pass.line(stage.index, side, line));
            whole.weaken_to(&own, &[&stage.premises[..], &premises].concat());
            drop(problem);
            self.open
                .extend(attempt.obstacle.map(|obstacle| (stage, obstacle)));
        }
        Ok(())
    }

    pub fn wants_search(&self) -> bool {
        !self.open.is_empty() && self.pass.job.manifest.verify.trials != Some(0)
    }

    /// Aims a search at each stage with no proof. What the manifest fixes is as in `calls`, upstream's and the port's.
    pub fn search(&mut self, calls: &[Call; 2]) {
        let pass = self.pass;
        for (stage, obstacle) in &self.open {
            let Ok((problem, ..)) = memories::problem(pass, stage, Some(calls)) else {
                continue;
            };
            let mut found = Proof::default();
            if stage.is_paired_by_name {
                let tests_for_nan = super::words::tests_for_nan(obstacle);
                let reached = found.search(&problem, obstacle, tests_for_nan, &|side, line| {
                    pass.line(stage.index, side, line)
                });
                self.searched
                    .extend(reached.into_iter().map(|site| (stage.index, site)));
            }
            let is_worse = |stop: &StoppedAt| {
                !stop.is_reached
                    || self
                        .proof
                        .stopped_at
                        .as_ref()
                        .is_some_and(|known| known.trials == 0)
            };
            if found.difference.is_some() || found.stopped_at.as_ref().is_some_and(is_worse) {
                self.proof = Proof {
                    pass: std::mem::take(&mut self.proof.pass),
                    ..found
                };
            }
            if self.proof.difference.is_some() {
                return;
            }
        }
    }

    /// A pass with no proof passes only if no input shows a difference, and if all of its code was compared somewhere.
    pub fn check(&self, coverage: Option<&Coverage>, has_failed: bool) -> Option<Check> {
        let Some(stop) = &self.proof.stopped_at else {
            return self.check_changes();
        };
        let entries = &self.pass.sides[PORT].passes[self.pass.index].1.entries;
        let mut unreached = coverage
            .iter()
            .flat_map(|coverage| &coverage.unreached)
            .filter(|missed| {
                let mut own = (0..)
                    .zip(entries)
                    .filter(|(_, entry)| entry.file == missed.port.file);
                own.any(|(stage, entry)| {
                    let site = Site {
                        line: missed.port.line,
                    };
                    stages::has_line(self.pass, stage, entry, site)
                        && !self.searched.contains(&(stage, site))
                })
            });
        let (outcome, summary) = match (&self.proof.difference, unreached.next()) {
            (Some(difference), _) => (
                Outcome::Failed,
                format!("{}\n{difference}", self.proof.summary()),
            ),
            _ if self.pass.job.manifest.verify.require_proof => (
                Outcome::Failed,
                format!("`require-proof` is set, and there is none: {}", stop.cause),
            ),
            // The search and the trials stop at the first failure.
            _ if has_failed => return None,
            _ if self.pass.job.no_gpu => (
                Outcome::Skipped,
                format!("with no GPU only a proof passes: {}", self.proof.summary()),
            ),
            _ if self.pass.is_merged() => return None,
            // No target holds such an output, so the GPU comparison may never show it.
            _ if self.open.iter().any(|own| own.1.has_unpaired_built_in) => {
                (Outcome::Skipped, self.proof.summary())
            }
            _ if stop.trials > 0 && !stop.is_reached => (Outcome::Skipped, self.proof.summary()),
            (_, Some(missed)) => {
                let Place { file, line, .. } =
                    self.pass
                        .job
                        .wgsl
                        .locate(Place::new(&missed.port.file, "", missed.port.line));
                (
                    Outcome::Skipped,
                    format!("there is no proof, and code at {file}:{line} never ran"),
                )
            }
            _ if coverage.is_none() && stop.trials == 0 => (
                Outcome::Skipped,
                "there is no proof, and what ran was not measured".into(),
            ),
            _ => return None,
        };
        Some(Check {
            pass: Some(self.proof.pass.clone()),
            divergences: self.proof.divergences().cloned().collect(),
            ..Check::new(CheckKind::Proof, outcome, summary)
        })
    }
}
