//! Runs every check that applies to a job and gathers the verdict.

use glam::DVec2;
use shaderport_plan::interface::WordTypes;

use super::agenda::Agenda;
use crate::backend::call::Call;
use crate::backend::devices::{Devices, lock_gpu};
use crate::backend::side::{Port, Side, Upstream};
use crate::check::free::{FreeScenes, Judge};
use crate::check::keys::unused_keys;
use crate::check::upstream::{CompareSettings, LockStep, ReferenceFrame, reference_frames};
use crate::check::watch::{Watch, excuses};
use crate::error::Stop;
use crate::explain::{ReplayState, Texts, Tracer};
use crate::prove::{Pass, PassProof};
use crate::run::guard::{LoopGuard, in_trial, try_frame};
use crate::scene::stimulus::episode::{unused_scenes, with_stimuli};
use crate::search::coverage::recorder::{MarkedPort, Recorder};
use crate::search::{Search, Survey};
use crate::upstream::departures;
use crate::{Check, CheckKind, Coverage, Error, Job, Outcome, Verdict};

/// Judges a port. `Err` is bad input; a check that fails or cannot run is part of the verdict.
/// On a real GPU, calls from several threads take turns.
pub fn verify(job: &Job) -> Result<Verdict, Error> {
    crate::with_large_stack(|| judge(job, |_| ()))
}

/// `prepare` lets a test at the devices before any work.
pub(crate) fn judge(job: &Job, prepare: impl FnOnce(&Devices<'_>)) -> Result<Verdict, Error> {
    let hashes = job.hashes();
    let job = &*departures::applied(job)?;
    let agenda = Agenda::new(job)?;
    let mut verdict = Verdict {
        seed: job.seed(),
        hashes,
        departures: departures::listed(job),
        rewrites_off: job.rewrites_off.clone(),
        warnings: [
            unused_scenes(&job.manifest),
            departures::idle_conventions(job),
            (job.manifest.allowed_losses()?.iter())
                .map(|loss| {
                    format!(
                        "the loss `{loss}` is accepted, whatever the checks show: {}",
                        loss.effect()
                    )
                })
                .collect(),
        ]
        .concat(),
        ..Verdict::new(&job.name)
    };
    // Casting the ground truth takes as long as starting the drivers and glslang, which use one core.
    let ran = std::thread::scope(|scope| {
        let casting = scope.spawn(|| FreeScenes::new(job.inputs(), job.seed()));
        let free_scenes =
            || (casting.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let _lock = lock_gpu();
        let devices = Devices::new(job, LoopGuard::boxed)?;
        prepare(&devices);
        devices.unless_lost(run(&devices, &agenda, free_scenes, &mut verdict))
    });
    match ran {
        Ok(()) => {}
        Err(Stop::Input(error)) => return Err(error),
        Err(Stop::Unavailable(cause)) => {
            verdict
                .checks
                .push(Check::new(CheckKind::Run, Outcome::Skipped, cause))
        }
        Err(Stop::Endless { pass, cause }) => verdict.checks.push(Check {
            pass: Some(pass),
            hint: Some("if a uniform or an input bounds the loop, give it a `value` or a `range` in the manifest".into()),
            ..Check::new(CheckKind::Run, Outcome::Skipped, cause)
        }),
        Err(Stop::Refused { pass, cause }) => {
            let hint =
                "the target is core WebGPU, with what `features` and `limits` under `[target]` add"
                    .to_owned();
            verdict.checks.push(Check {
                pass: Some(pass),
                hint: Some(hint),
                ..Check::new(CheckKind::Target, Outcome::Failed, cause)
            });
        }
    }
    Ok(verdict)
}

fn run(
    devices: &Devices<'_>,
    agenda: &Agenda,
    free_scenes: impl FnOnce() -> Result<Option<FreeScenes>, Error>,
    verdict: &mut Verdict,
) -> Result<(), Stop> {
    let job = devices.job;
    devices.describe(verdict);
    let port = devices.port(&job.wgsl)?;
    port.check_uniforms()?;
    let words = port.words(devices.upstream.as_ref().ok());
    let unchanged = job
        .unchanged
        .as_ref()
        .map(|wgsl| devices.port(wgsl))
        .transpose()?;
    match &devices.upstream {
        Ok(upstream) => lock_step(
            devices,
            upstream,
            unchanged.as_ref().unwrap_or(&port),
            unchanged.as_ref().map(|_| &port),
            agenda,
            verdict,
        )?,
        Err(cause) => verdict.checks.push(Check::new(
            CheckKind::Upstream,
            Outcome::Skipped,
            cause.clone(),
        )),
    }
    if let Some(least) = job.manifest.verify.min_coverage_percent() {
        verdict
            .checks
            .push(Coverage::gate(verdict.coverage.as_ref(), least));
    }
    let judge = Judge {
        port: &port,
        upstream: devices.upstream.as_ref().ok(),
        words: &words,
        distortion: [DVec2::ONE; 2],
    };
    match free_scenes()? {
        Some(scenes) => {
            // A `changes` rewrite may move brightness away from upstream's on purpose.
            let upstream = judge.upstream.filter(|_| unchanged.is_none());
            verdict
                .checks
                .push(Judge { upstream, ..judge }.resolve(&scenes)?);
            verdict
                .checks
                .extend(judge.truth(&scenes, Some(&mut verdict.metrics))?);
        }
        None if unchanged.is_some() && agenda.bounds.is_empty() => {
            let cause = "a `changes` rewrite is judged against ground truth, and this port has no `truth` check; add a `[[limit]]`";
            verdict
                .checks
                .push(Check::new(CheckKind::Truth, Outcome::Skipped, cause));
        }
        None => {}
    }
    verdict
        .checks
        .extend(judge.limits(job.inputs(), &agenda.bounds)?);
    Ok(())
}

/// The upstream check: the scenes, then the trials of the search unless a scene has failed.
/// `changed` is `port` with its `changes` rewrites, if it has any.
fn lock_step(
    devices: &Devices<'_>,
    upstream: &Upstream<'_>,
    port: &Port<'_>,
    changed: Option<&Port<'_>>,
    agenda: &Agenda,
    verdict: &mut Verdict,
) -> Result<(), Stop> {
    let job = devices.job;
    let vulkan = devices
        .reference
        .as_ref()
        .map_err(|cause| Stop::Unavailable(cause.clone()))?;
    let sides = [upstream, port];
    let mut proofs = Vec::from_iter(
        (0..port.passes.len()).map(|index| PassProof::new(Pass { job, sides, index }, vulkan)),
    );
    if let Some(changed) = changed {
        proofs
            .iter_mut()
            .for_each(|own| own.confine(changed, vulkan));
    }
    verdict.proofs = proofs.iter().map(|own| own.proof.clone()).collect();
    // The aimed search takes what the manifest fixes from one frame.
    let mut example = None;
    let settings = CompareSettings::new(devices, upstream, port);
    let marked = Marked::new(job);
    let generated = job
        .guide
        .as_ref()
        .and_then(|guide| devices.port(guide).ok());
    let mut search = marked.search(
        devices,
        Survey::new(upstream, port, generated.as_ref()),
        agenda,
        &settings.words,
        &mut verdict.warnings,
    );
    let mut watch = Watch::new(devices, upstream);
    let replays = ReplayState::new(&verdict.proofs);
    let texts = Texts::of(job);
    let keep = |steps: LockStep<'_>, verdict: &mut Verdict| {
        let (checks, pictures) = steps.finish();
        verdict.checks.extend(checks);
        verdict.pictures.extend(pictures);
    };
    let episodes = search.episodes();
    with_stimuli(job.inputs(), &episodes, |stimuli| {
        for episode in &episodes {
            let tracer = Tracer::new(upstream, port, texts, &replays).beside(generated.as_ref());
            let mut steps = LockStep::new(tracer, &settings, episode);
            let own = stimuli.take(episode.scene.frames as usize);
            let own = own.map(|stimulus| match episode.capture {
                None => try_frame(&mut search, sides, stimulus?, &settings.words),
                Some(_) => Ok(stimulus?),
            });
            for frame in reference_frames(upstream, own, &settings.words) {
                let frame = frame?;
                steps.step(&frame)?;
                watch.look(&frame)?;
                if episode.capture.is_none() {
                    example = example
                        .take()
                        .or(proofs.iter().any(PassProof::wants_search).then_some(frame));
                }
            }
            keep(steps, verdict);
            // Captured frames are large, so the marked port gets memory for its history only now.
            let mut again = episode.stimuli(job.inputs());
            while episode.capture.is_some()
                && !search.has_reached_all()
                && let Some(stimulus) = again.next()
            {
                let mut stimulus = stimulus?;
                stimulus.upstream.clear();
                search.observe(&stimulus, false)?;
            }
        }
        Ok::<_, Stop>(())
    })?;
    let all_trials = search.episode();
    let (mut steps, mut has_tried) = (
        LockStep::new(
            Tracer::new(upstream, port, texts, &replays).beside(generated.as_ref()),
            &settings,
            &all_trials,
        ),
        false,
    );
    while verdict.outcome() != Outcome::Failed
        && !steps.has_failed()
        && let Some(trial) = search.next_trial()?
    {
        in_trial(&search, sides, || {
            for frame in reference_frames(
                upstream,
                trial.into_iter().map(Ok::<_, Stop>),
                &settings.words,
            ) {
                let frame = frame?;
                steps.step(&frame)?;
                watch.look(&frame)?;
            }
            Ok::<_, Stop>(())
        })?;
        has_tried = true;
        if let Some((tell, coverage)) = job.progress.zip(search.coverage()) {
            tell(&coverage);
        }
    }
    if has_tried {
        keep(steps, verdict);
    }
    verdict.checks.extend(replays.barrier_checks(&job.manifest));
    verdict.checks.extend(watch.nothing_shown(&verdict.proofs));
    verdict.warnings.extend(watch.warnings());
    verdict.warnings.extend(search.warnings());
    verdict.warnings.extend(excuses(verdict));
    verdict.warnings.extend(unused_keys(job, |pass| {
        let sides = [&upstream.passes[pass].0, &port.passes[pass].0];
        sides
            .into_iter()
            .flat_map(|wiring| &wiring.interface.blocks)
            .collect()
    }));
    verdict.coverage = search.coverage();
    let has_failed = verdict.outcome() == Outcome::Failed;
    for (index, own) in proofs.iter_mut().enumerate() {
        if let Some(frame) = example
            .as_ref()
            .filter(|_| own.wants_search() && !has_failed)
        {
            own.search(&calls_in(frame, sides, index)?);
        }
        verdict
            .checks
            .extend(own.check(verdict.coverage.as_ref(), has_failed));
    }
    verdict.proofs = proofs.into_iter().map(|own| own.proof).collect();
    Ok(())
}

/// Both sides' calls of a pass, from which the aimed search takes what the manifest fixes.
pub(super) fn calls_in(
    frame: &ReferenceFrame,
    sides: [&Side<'_>; 2],
    index: usize,
) -> Result<[Call; 2], Error> {
    let held = |resource: usize, old: bool| {
        frame.record.held(index, old)[sides[0].resources[resource].counterpart].clone()
    };
    let [theirs, ours] = sides.map(|side| side.call(index, &frame.stimulus.facts, &held));
    Ok([theirs?, ours?])
}

/// The marked copies of what is compared, and of its guide.
pub(crate) struct Marked(Vec<Result<MarkedPort, Stop>>);

impl Marked {
    pub fn new(job: &Job) -> Self {
        let ports = [job.compared()].into_iter().chain(&job.guide);
        Self(
            ports
                .map(|wgsl| MarkedPort::new(&job.manifest, wgsl))
                .collect(),
        )
    }

    /// A port that cannot run with marks gets a warning, and a search of its bounded inputs alone.
    pub fn search<'a>(
        &'a self,
        devices: &Devices<'a>,
        survey: Survey<'_>,
        agenda: &Agenda,
        words: &[WordTypes],
        warnings: &mut Vec<String>,
    ) -> Search<'a> {
        let gpu = devices.gpu.unrestricted().map_err(Stop::Unavailable);
        let mut recorders = self.0.iter().map(|marked| {
            let marked = marked.as_ref().map_err(Stop::clone)?;
            Recorder::new(
                gpu.as_ref().map_err(Stop::clone)?,
                marked,
                survey.upstream,
                words,
            )
        });
        let recorders = match recorders.next() {
            Some(Err(stop)) => {
                warnings.push(format!(
                    "coverage is not measured, since the port does not run with marks in it: {}",
                    Error::from(stop)
                ));
                Vec::new()
            }
            own => own.into_iter().chain(recorders).flatten().collect(),
        };
        Search::new(devices.job, &survey, &agenda.episodes, words, recorders)
    }
}
