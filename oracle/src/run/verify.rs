//! Runs every check that applies to a job and gathers the verdict.

use super::agenda::Agenda;
use super::lock_step::lock_step;
use super::own_runs::OwnRuns;
use crate::backend::devices::{Devices, lock_gpu};
use crate::backend::gpu::is_adapter_software;
use crate::check::free::FreeScenes;
use crate::error::Stop;
use crate::job::wgsl::joined;
use crate::run::guard::LoopGuard;
use crate::scene::stimulus::episode::unused_scenes;
use crate::upstream::departures;
use crate::{Check, CheckKind, Coverage, Error, Job, Outcome, Verdict};

const LEFT_OUT_WITHOUT_GPU: &str = "with no GPU these were left out: the run of the port through naga, wgpu and a driver, \
    its coverage, the `resolve` check, a temporal upscaler's `truth` check, and each `[[limit]]`";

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
        guesses: job.manifest.guesses(),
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
        let casting = scope.spawn(|| match job.no_gpu {
            true => Ok(None),
            false => FreeScenes::new(job.inputs(), job.seed()),
        });
        let free_scenes = || joined(casting);
        let _lock = (!job.no_gpu).then(lock_gpu);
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
    free_scenes: impl FnOnce() -> Result<Option<FreeScenes>, Error> + Send,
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
    let own_runs = OwnRuns {
        job,
        agenda,
        port: devices.twin(&port),
        upstream: (devices.upstream.as_ref().ok()).map(|own| devices.twin(own)),
        words,
        has_changes: unchanged.is_some(),
    };
    let compare = |verdict: &mut Verdict| -> Result<(), Stop> {
        match &devices.upstream {
            Ok(upstream) => lock_step(
                devices,
                [upstream, unchanged.as_ref().unwrap_or(&port)],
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
        match job.manifest.verify.min_coverage_percent() {
            _ if job.no_gpu => verdict.warnings.push(LEFT_OUT_WITHOUT_GPU.into()),
            Some(least) => (verdict.checks).push(Coverage::gate(verdict.coverage.as_ref(), least)),
            None => {}
        }
        Ok(())
    };
    // Only the comparison finds a loop that runs on at a few texels, and nothing could stop the port's own runs in it.
    let has_open_loops = || {
        let mut sides = devices.upstream.iter().chain([&port]);
        sides.any(|side| side.guard.iter().any(|guard| !guard.is_sure(side)))
    };
    // A real GPU takes one thing at a time, and captured frames leave no memory for both.
    if job.no_gpu || job.frames.is_some() || !is_adapter_software() || has_open_loops() {
        compare(verdict)?;
        return own_runs.judge(free_scenes, verdict);
    }
    let mut own = Verdict::default();
    let judged = std::thread::scope(|scope| {
        let judge = || own_runs.judge(free_scenes, &mut own);
        let judging = scope.spawn(|| crate::with_large_stack(judge));
        compare(verdict).map(|()| joined(judging))
    })?;
    verdict.checks.extend(own.checks);
    verdict.warnings.extend(own.warnings);
    verdict.metrics.extend(own.metrics);
    judged
}
