//! Runs every check that applies to a job and gathers the verdict.

use std::rc::Rc;
use std::sync::{Mutex, MutexGuard, PoisonError};

use glam::DVec2;

use crate::backend::gl::{self, Clamping};
use crate::backend::wgpu::Gpu;
use crate::check::free::{Judge, Stages, result_index};
use crate::check::upstream::{LockStep, Shot, shots};
use crate::error::Stop;
use crate::metrics::Bound;
use crate::plan::episode::{Episode, episodes};
use crate::plan::interface::Words;
use crate::plan::resources::measure;
use crate::side::{Port, Shimmed, Upstream, check_binding_names};
use crate::{Check, Error, Job, Outcome, Verdict, Wgsl};

/// Loads leave an image in most frames or in none, so few are probed.
const PROBED_FRAMES: u32 = 2;

/// A job that has passed every check that needs no GPU.
pub(crate) struct Agenda {
    pub episodes: Vec<Episode>,
    pub bounds: Vec<Bound>,
}

impl Agenda {
    pub fn new(job: &Job) -> Result<Self, Error> {
        let manifest = &job.manifest;
        let joined = |errors: Vec<_>| {
            errors
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join("\n")
        };
        manifest
            .check_runnable()
            .map_err(|errors: Vec<shaderport_manifest::Error>| Error::new(joined(errors)))?;
        check_binding_names(job)?;
        let episodes = episodes(job)?;
        // Sizes are held to their limits before anything is allocated.
        for episode in &episodes {
            let mut facts = crate::expr::facts::Facts::of(
                &episode.scene,
                &episode.scene.with_render_size([2, 2].into()).frame(0),
            );
            episode
                .capture
                .iter()
                .for_each(|capture| capture.amend(&mut facts));
            measure(manifest, &mut facts)?;
        }
        let mut bounds = Bound::all(manifest)?;
        bounds
            .iter_mut()
            .for_each(|bound| bound.scene.seed = job.seed());
        if !bounds.is_empty() {
            result_index(manifest)?;
        }
        Ok(Self { episodes, bounds })
    }
}

/// Both devices, and upstream compiled if GL can.
pub(crate) struct Bench<'a> {
    pub job: &'a Job,
    pub gpu: Gpu,
    pub context: Option<Rc<gl::Context>>,
    /// `Err` says why upstream cannot run here.
    pub upstream: Result<Upstream<'a>, String>,
    shimmed: Shimmed,
}

impl<'a> Bench<'a> {
    pub fn new(job: &'a Job) -> Result<Self, Stop> {
        let gpu = Gpu::new(&job.manifest)?;
        let context = gl::Context::new(&gpu.adapter.name).map(Rc::new);
        let compiled = context
            .clone()
            .map_err(Stop::Unavailable)
            .and_then(|context| {
                Upstream::compile(&context, &job.manifest, &job.glsl, Clamping::Declared)
            });
        let (upstream, shimmed) = match compiled {
            Ok((upstream, shimmed)) => (Ok(upstream), shimmed),
            Err(Stop::Unavailable(cause)) => (Err(cause), Shimmed::default()),
            Err(other) => return Err(other),
        };
        Ok(Self {
            job,
            gpu,
            context: context.ok(),
            upstream,
            shimmed,
        })
    }

    pub fn port(&self, wgsl: &Wgsl) -> Result<Port<'a>, Stop> {
        Port::compile(
            &self.gpu,
            &self.job.manifest,
            wgsl,
            self.upstream.as_ref().ok(),
        )
    }
}

/// NVIDIA's driver deadlocks when threads make and destroy devices at the same time.
pub(crate) fn take_turn() -> MutexGuard<'static, ()> {
    static DRIVERS: Mutex<()> = Mutex::new(());
    DRIVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Judges a port. `Err` is bad input; a check that fails or cannot run is part of the verdict.
/// Calls from several threads take turns.
pub fn verify(job: &Job) -> Result<Verdict, Error> {
    let agenda = Agenda::new(job)?;
    let mut verdict = Verdict {
        seed: job.seed(),
        hashes: job.hashes(),
        ..Verdict::new(&job.name)
    };
    match run(job, &agenda, &mut verdict) {
        Ok(()) => {}
        Err(Stop::Input(error)) => return Err(error),
        Err(Stop::Unavailable(cause)) => {
            verdict
                .checks
                .push(Check::new("run", Outcome::Skipped, cause))
        }
        Err(Stop::Refused { pass, cause }) => {
            let hint =
                "the target is core WebGPU, with what `features` and `limits` under `[target]` add"
                    .to_owned();
            verdict.checks.push(Check {
                pass: Some(pass),
                hint: Some(hint),
                ..Check::new("target", Outcome::Failed, cause)
            });
        }
    }
    Ok(verdict)
}

fn run(job: &Job, agenda: &Agenda, verdict: &mut Verdict) -> Result<(), Stop> {
    let _turn = take_turn();
    let bench = Bench::new(job)?;
    verdict.adapter = Some(bench.gpu.adapter.clone());
    verdict.shim.clone_from(&bench.shimmed.edits);
    if let Some(context) = &bench.context {
        verdict.gl = Some(context.driver.clone());
        if !context.is_on(&bench.gpu.adapter.name) {
            verdict.warnings.push("the two sides run on different devices, whose filters alone can fail a correct port; WGPU_ADAPTER_NAME picks the port's".into());
        }
    }
    let port = bench.port(&job.wgsl)?;
    port.check_uniforms()?;
    let words = port.words();
    let unchanged = job
        .unchanged
        .as_ref()
        .map(|wgsl| bench.port(wgsl))
        .transpose()?;
    match &bench.upstream {
        Ok(upstream) => lock_step(
            &bench,
            upstream,
            unchanged.as_ref().unwrap_or(&port),
            agenda,
            &words,
            verdict,
        )?,
        Err(cause) => verdict
            .checks
            .push(Check::new("upstream", Outcome::Skipped, cause.clone())),
    }
    let judge = Judge {
        port: &port,
        upstream: bench.upstream.as_ref().ok(),
        words: &words,
        distortion: [DVec2::ONE; 2],
    };
    match Stages::new(&job.manifest, job.seed())? {
        Some(stages) => {
            // A `changes` rewrite may move brightness away from upstream's on purpose.
            let upstream = judge.upstream.filter(|_| unchanged.is_none());
            verdict
                .checks
                .push(Judge { upstream, ..judge }.resolve(&stages)?);
            verdict
                .checks
                .extend(judge.truth(&stages, Some(&mut verdict.metrics))?);
        }
        None if unchanged.is_some() && agenda.bounds.is_empty() => {
            let cause = "a `changes` rewrite is judged against ground truth, and this port has no `truth` check; add a `[[limit]]`";
            verdict
                .checks
                .push(Check::new("truth", Outcome::Skipped, cause));
        }
        None => {}
    }
    verdict.checks.extend(judge.limits(&agenda.bounds)?);
    Ok(())
}

fn lock_step(
    bench: &Bench<'_>,
    upstream: &Upstream<'_>,
    port: &Port<'_>,
    agenda: &Agenda,
    words: &[Words],
    verdict: &mut Verdict,
) -> Result<(), Stop> {
    let job = bench.job;
    let mut watch = Watch::new(bench, upstream);
    for episode in &agenda.episodes {
        let mut steps = LockStep::new(port, episode, words);
        steps.widens = bench.gpu.filters_wide_floats();
        steps.keeps_pictures = job.keep_pictures;
        for shot in shots(upstream, episode, words) {
            let shot = shot?;
            steps.step(&shot)?;
            watch.look(&shot)?;
        }
        let (checks, pictures) = steps.finish();
        verdict.checks.extend(checks);
        verdict.pictures.extend(pictures);
    }
    verdict.warnings.extend(watch.warnings());
    Ok(())
}

/// Looks for signs that agreement with the reference means less than it seems to.
struct Watch<'a> {
    upstream: &'a Upstream<'a>,
    /// Upstream with every load clamped, if any is not already.
    clamped: Option<Upstream<'a>>,
    /// By pass: an undeclared load past the edge reached a target.
    strays: Vec<bool>,
    /// By resource: upstream gave it more than one value.
    varied: Vec<bool>,
}

impl<'a> Watch<'a> {
    fn new(bench: &Bench<'a>, upstream: &'a Upstream<'a>) -> Self {
        let context = bench
            .context
            .as_ref()
            .filter(|_| bench.shimmed.has_raw_loads);
        let clamped = context.and_then(|context| {
            Upstream::compile(
                context,
                upstream.manifest,
                &bench.job.glsl,
                Clamping::Everything,
            )
            .ok()
        });
        let (strays, varied) = (
            vec![false; upstream.passes.len()],
            vec![false; upstream.resources.len()],
        );
        Self {
            upstream,
            clamped: clamped.map(|(clamped, _)| clamped),
            strays,
            varied,
        }
    }

    fn look(
        &mut self,
        Shot {
            stimulus, trace, ..
        }: &Shot,
    ) -> Result<(), Stop> {
        for (varied, (now, before)) in self
            .varied
            .iter_mut()
            .zip(trace.end().iter().zip(&trace.previous))
        {
            *varied = *varied || !now.is_uniform() || (stimulus.facts.frame > 0 && now != before);
        }
        let probes = stimulus.facts.frame < PROBED_FRAMES && !stimulus.absent;
        let Some(clamped) = self.clamped.as_ref().filter(|_| probes) else {
            return Ok(());
        };
        for (pass, strayed) in self
            .strays
            .iter_mut()
            .enumerate()
            .filter(|(_, strayed)| !**strayed)
        {
            let fetch = |resource: usize, old: bool| trace.held(pass, old)[resource].clone();
            let written = clamped.run_pass(pass, &stimulus.facts, &fetch)?;
            *strayed = written
                .iter()
                .any(|(resource, texels)| *texels != *trace.moments[pass + 1][*resource]);
        }
        Ok(())
    }

    fn warnings(&self) -> Vec<String> {
        let Upstream {
            manifest,
            resources,
            ..
        } = self.upstream;
        let strays = manifest.passes.iter().zip(&self.strays).filter(|(_, strayed)| **strayed).map(|(pass, _)| {
            format!("in pass `{}` a load past a texture's edge reaches the output, and adapters differ on what it gives; declare `outside = \"clamp\"` and clamp the loads", pass.name)
        });
        let flat = resources
            .iter()
            .enumerate()
            .skip(manifest.inputs.len())
            .filter(|(index, resource)| resource.counterpart == *index && !self.varied[*index]);
        let flat = flat.map(|(_, resource)| format!("upstream leaves one value all over `{}` in every scene, so matching it shows little; check its inputs and uniforms", resource.name));
        let loosened = manifest.textures.iter().filter_map(|(name, texture)| {
            Some(format!(
                "the manifest lets `{name}` differ by {}",
                texture.tolerance?
            ))
        });
        strays.chain(flat).chain(loosened).collect()
    }
}
