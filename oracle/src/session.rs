//! Runs every check that applies to a job and gathers the verdict.

use glam::DVec2;

use crate::bench::{Bench, take_turn};
use crate::check::free::{FreeScenes, Judge, result_index};
use crate::check::upstream::{LockStep, ReferenceFrame, reference_frames};
use crate::error::Stop;
use crate::metrics::Bound;
use crate::plan::episode::{Episode, episodes};
use crate::plan::interface::WordTypes;
use crate::plan::measure::measure;
use crate::side::{Port, Upstream, check_binding_names};
use crate::{Check, Error, Job, Outcome, Verdict};

/// How many frames are searched for loads past an edge, which occur in most frames or in none.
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
    bench.describe(verdict);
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
    match FreeScenes::new(&job.manifest, job.seed())? {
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
    words: &[WordTypes],
    verdict: &mut Verdict,
) -> Result<(), Stop> {
    let job = bench.job;
    let mut watch = Watch::new(bench, upstream);
    for episode in &agenda.episodes {
        let mut steps = LockStep::new(port, episode, words);
        steps.widens = bench.gpu.filters_wide_floats();
        steps.keeps_pictures = job.keep_pictures;
        for frame in reference_frames(upstream, episode, words) {
            let frame = frame?;
            steps.step(&frame)?;
            watch.look(&frame)?;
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
        let (strays, varied) = (
            vec![false; upstream.passes.len()],
            vec![false; upstream.resources.len()],
        );
        Self {
            upstream,
            clamped: bench.fully_clamped(),
            strays,
            varied,
        }
    }

    fn look(
        &mut self,
        ReferenceFrame {
            stimulus, record, ..
        }: &ReferenceFrame,
    ) -> Result<(), Stop> {
        for (varied, (now, before)) in self
            .varied
            .iter_mut()
            .zip(record.end().iter().zip(&record.previous))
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
            let fetch = |resource: usize, old: bool| record.held(pass, old)[resource].clone();
            let written = clamped.run_pass(pass, &stimulus.facts, &fetch)?;
            *strayed = written
                .iter()
                .any(|(resource, texels)| *texels != *record.moments[pass + 1][*resource]);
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
