//! A reference that is rendered once, for judging many candidates.

mod follow;
mod proofs;

use std::cell::{Cell, RefCell};

use glam::DVec2;

use crate::backend::devices::Devices;
use crate::backend::side::Port;
use crate::check::free::{FreeScenes, Judge};
use crate::check::upstream::{CompareSettings, LockStep, ReferenceFrame, reference_frames};
use crate::error::Stop;
use crate::explain::{Evidence, ReplayState, Texts, Tracer};
use crate::run::agenda::Agenda;
use crate::run::guard::{LoopGuard, in_trial, try_frame};
use crate::run::lock_step::Marked;
use crate::scene::stimulus::episode::Episode;
use crate::search::Survey;
use crate::{Check, CheckKind, Coverage, Error, Job, Outcome, ProofLevel, Wgsl};
use proofs::Proofs;

/// A mistake of the host's, made on the port's side alone.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HostFault {
    /// The jitter facts have the wrong sign.
    pub negate_jitter: bool,
    /// Motion inputs point the wrong way.
    pub negate_motion: bool,
    /// Uniform fields, each with the expression that takes the place of the manifest's.
    pub uniforms: Vec<(String, String)>,
}

impl HostFault {
    fn is_none(&self) -> bool {
        !self.negate_jitter && !self.negate_motion && self.uniforms.is_empty()
    }
}

/// How much work a candidate gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scrutiny {
    /// What is proved does not run on the GPU.
    UnlessProved,
    /// As in `verify`: the GPU, and then the aimed search unless a check has failed.
    Usual,
    /// The proof, the GPU and the aimed search, whatever each finds, to measure one by another.
    Everything,
}

/// What became of a candidate.
#[derive(Default)]
#[non_exhaustive]
pub struct Judgement {
    /// The lowest among the passes in which it differs from the job's own port.
    pub level: ProofLevel,
    /// The first check that it fails, or one that is skipped for a loop that does not end or a difference of no known cause.
    pub failure: Option<Check>,
    /// The `proof` check that it fails, if the aimed search ran.
    pub refutation: Option<Check>,
}

/// Upstream's every frame in every scene of a job, held in memory.
pub struct Recording<'a> {
    /// The job's own. It helps to name a candidate's line, as it would under `--wgsl`.
    port: Port<'a>,
    devices: Devices<'a>,
    agenda: Agenda,
    settings: CompareSettings,
    /// Each scene, and last the trials of the search.
    episodes: Vec<(Episode, Vec<ReferenceFrame>)>,
    coverage: Option<Coverage>,
    scenes: Option<FreeScenes>,
    /// Behind the last check that a candidate failed.
    evidence: RefCell<Option<Evidence>>,
    /// The job's own port has passed, so a pass that a candidate shares with it need not run again.
    has_passed: Cell<bool>,
}

impl<'a> Recording<'a> {
    /// The outer `Err` is bad input. The inner one says why this machine cannot run both sides.
    pub fn record(job: &'a Job) -> Result<Result<Self, String>, Error> {
        Stop::sort(Self::run(job))
    }

    fn run(job: &'a Job) -> Result<Self, Stop> {
        let agenda = Agenda::new(job)?;
        let devices = Devices::new(job, LoopGuard::boxed)?;
        let port = devices.port(job.compared())?;
        let upstream = devices.upstream()?;
        let settings = CompareSettings::new(&devices, upstream, &port);
        let (words, marked) = (&settings.words, Marked::new(job));
        let guide = job
            .guide
            .as_ref()
            .and_then(|guide| devices.port(guide).ok());
        let survey = Survey::new(upstream, &port, guide.as_ref());
        let mut search = marked.search(&devices, survey, &agenda, words, &mut Vec::new());
        let mut episodes = Vec::new();
        for episode in search.episodes() {
            let stimuli = (episode.stimuli(job.inputs()))
                .map(|stimulus| try_frame(&mut search, [upstream, &port], stimulus?, words, true));
            let frames = reference_frames(upstream, stimuli, words);
            let frames = frames.collect::<Result<Vec<_>, _>>()?;
            episodes.push((episode, frames));
        }
        let mut trials = Vec::new();
        while let Some(trial) = search.next_trial()? {
            let frames = reference_frames(upstream, trial.into_iter().map(Ok::<_, Stop>), words);
            let frames: Result<Vec<_>, _> =
                in_trial(&search, [upstream, &port], || frames.collect());
            trials.extend(frames?);
        }
        let mut all_trials = search.episode();
        all_trials.scene.frames = trials.len().max(1) as u32;
        episodes.push((all_trials, trials));
        Ok(Self {
            evidence: RefCell::default(),
            has_passed: Cell::new(false),
            coverage: search.coverage(),
            scenes: FreeScenes::new(job.inputs(), job.seed())?,
            port,
            devices,
            agenda,
            settings,
            episodes,
        })
    }

    /// What of the job's own port ran on the recorded inputs.
    pub fn coverage(&self) -> Option<&Coverage> {
        self.coverage.as_ref()
    }

    /// The first check that `wgsl` fails, if any. `unchanged` is as in [`Job`].
    /// `Err` means that it does not compile or cannot be wired, or that the device is lost.
    pub fn judge(
        &self,
        wgsl: &Wgsl,
        unchanged: Option<&Wgsl>,
        fault: &HostFault,
    ) -> Result<Option<Check>, Error> {
        let judgement = self.examine(wgsl, unchanged, fault, Scrutiny::Usual)?;
        Ok(judgement.failure)
    }

    /// Nothing runs on this recording after that.
    pub fn has_lost_device(&self) -> bool {
        self.devices.device.check_alive().is_err()
    }

    /// As [`Self::judge`], with what the proof and the aimed search found.
    pub fn examine(
        &self,
        wgsl: &Wgsl,
        unchanged: Option<&Wgsl>,
        fault: &HostFault,
        scrutiny: Scrutiny,
    ) -> Result<Judgement, Error> {
        let compared = unchanged.unwrap_or(wgsl);
        let mut port = self.devices.port(wgsl)?;
        let mut unchanged = unchanged.map(|wgsl| self.devices.port(wgsl)).transpose()?;
        for side in unchanged.iter_mut().chain([&mut port]) {
            side.overrides = &fault.uniforms;
        }
        let distortion = [fault.negate_jitter, fault.negate_motion]
            .map(|negate| DVec2::splat(if negate { -1.0 } else { 1.0 }));
        let upstream = self.devices.upstream().ok().filter(|_| unchanged.is_none());
        let judge = Judge {
            port: &port,
            upstream,
            words: &self.settings.words,
            distortion,
        };
        let changed = self.changed_passes([self.devices.job.compared(), compared], fault);
        let compared_port = unchanged.as_ref().unwrap_or(&port);
        // A proof knows nothing of the host's mistakes.
        let is_due = |pass: usize| fault.is_none() && (changed[pass] || !self.has_passed.get());
        let proofs = Proofs::new(self, compared_port, is_due);
        let level = match fault.is_none() && self.ships_as_compared(wgsl, compared) {
            true => proofs.level(),
            false => ProofLevel::None,
        };
        let mut judgement = Judgement {
            level,
            ..Judgement::default()
        };
        if scrutiny == Scrutiny::UnlessProved && level != ProofLevel::None {
            return Ok(judgement);
        }
        let lock_step = Judge {
            port: compared_port,
            ..judge
        };
        // A mutant's proof excuses nothing, so that the GPU can still show it to be unsound.
        let replays = match changed.contains(&true) {
            true => ReplayState::for_first_line(),
            false => ReplayState::new(&proofs.by_pass()),
        };
        judgement.failure = self.failure(self.lock_step(wgsl, &changed, &lock_step, &replays))?;
        let is_doubt =
            |check: &Check| (check.kind, check.outcome) == (CheckKind::Upstream, Outcome::Skipped);
        let is_open = judgement.failure.as_ref().is_none_or(is_doubt);
        if is_open || scrutiny == Scrutiny::Everything {
            judgement.refutation = proofs.refute()?;
            if is_open && judgement.refutation.is_some() {
                judgement.failure.clone_from(&judgement.refutation);
            }
        }
        if judgement.failure.is_none() {
            self.has_passed
                .set(self.has_passed.get() || !changed.contains(&true));
            judgement.failure = self.failure(self.free_runs(&judge))?;
        }
        Ok(judgement)
    }

    /// A pass that the device or the guard refuses is a failure too.
    fn failure(&self, found: Result<Option<Check>, Stop>) -> Result<Option<Check>, Error> {
        let (outcome, pass, cause) = match self.devices.unless_lost(found) {
            Err(Stop::Refused { pass, cause }) => (Outcome::Failed, pass, cause),
            Err(Stop::Endless { pass, cause }) => (Outcome::Skipped, pass, cause),
            other => return Ok(other?),
        };
        Ok(Some(Check {
            pass: Some(pass),
            ..Check::new(CheckKind::Run, outcome, cause)
        }))
    }

    /// Whether no `changes` rewrite is in a file that the candidate alters. Only then does a proof cover what it ships.
    fn ships_as_compared(&self, wgsl: &Wgsl, compared: &Wgsl) -> bool {
        let own = &self.devices.job.wgsl;
        (wgsl.files.iter()).all(|(name, text)| {
            [own, compared]
                .iter()
                .any(|other| other.files.get(name) == Some(text))
        })
    }

    /// By pass, whether a candidate may do otherwise than the job's own port.
    fn changed_passes(&self, [own, compared]: [&Wgsl; 2], fault: &HostFault) -> Vec<bool> {
        let manifest = &self.devices.job.manifest;
        let is_run_alike = fault.is_none()
            && (compared.hand_written, &compared.layouts, &compared.lowered)
                == (own.hand_written, &own.layouts, &own.lowered);
        let is_changed = |pass| {
            let (main, vertex) = own.file_names(manifest, pass);
            let mut names = vertex.into_iter().chain([main]);
            !is_run_alike || names.any(|name| own.files.get(&name) != compared.files.get(&name))
        };
        manifest.passes.iter().map(is_changed).collect()
    }

    /// Takes the scenes in turn, a frame at a time: most faults show early in one of them.
    fn lock_step(
        &self,
        wgsl: &Wgsl,
        changed: &[bool],
        judge: &Judge<'_>,
        replays: &ReplayState,
    ) -> Result<Option<Check>, Stop> {
        let upstream = self.devices.upstream()?;
        let job = self.devices.job;
        let texts = Texts::of(job).with(wgsl);
        self.evidence.take();
        let mut all = Vec::new();
        for (episode, frames) in &self.episodes {
            let tracer = Tracer::new(upstream, judge.port, texts, replays).beside(Some(&self.port));
            let mut steps = LockStep::new(tracer, &self.settings, episode);
            steps.distortion = Some(judge.distortion).filter(|factors| *factors != [DVec2::ONE; 2]);
            steps.keep_passes(|pass| changed[pass] || !self.has_passed.get());
            all.push((steps, frames));
        }
        let longest = all.iter().map(|(_, frames)| frames.len()).max();
        // The first frame has no history, so it tells the least and goes last.
        for frame in (1..longest.unwrap_or(0)).chain([0]) {
            for (steps, frame) in all
                .iter_mut()
                .filter_map(|(steps, frames)| Some((steps, frames.get(frame)?)))
            {
                steps.step(frame)?;
                if let Some(failure) = steps.first_failure() {
                    self.evidence.replace(steps.take_evidence());
                    return Ok(Some(failure));
                }
            }
        }
        let mut barriers = replays.barrier_checks(&job.manifest).into_iter();
        let failed = barriers.find(|check| check.outcome == Outcome::Failed);
        Ok(failed.or_else(|| all.iter().find_map(|(steps, _)| steps.first_doubt())))
    }

    fn free_runs(&self, judge: &Judge<'_>) -> Result<Option<Check>, Stop> {
        let mut checks = judge.limits(self.devices.job.inputs(), &self.agenda.bounds)?;
        if let Some(scenes) = &self.scenes {
            checks.push(judge.resolve(scenes)?);
            checks.extend(judge.truth(scenes, None)?);
        }
        Ok(checks
            .into_iter()
            .find(|check| check.outcome == Outcome::Failed))
    }
}
