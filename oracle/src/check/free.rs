//! Runs a port freely, on its own history, for `resolve`, `truth` and the manifest's limits.
//! They catch what lock-step cannot: a mistake made on both sides.

use glam::{DVec2, DVec3};
use itertools::Itertools;
use shaderport_manifest::Manifest;
use shaderport_plan::interface::WordTypes;

use super::definition;
use super::taa::Taa;
use crate::Error;
use crate::backend::side::{Port, Side, Snapshot, Upstream};
use crate::check::metrics::{Bound, Metric, Shot};
use crate::error::Stop;
use crate::scene::encode::codec::Codec;
use crate::scene::stimulus::episode::{Episode, Profile};
use crate::scene::stimulus::{Inputs, Stimulus};
use crate::scene::{Grid, Image, Kind, Scene};
use crate::{Check, CheckKind, Outcome};

const RESOLVE_FRAMES: u32 = 12;

const UPSTREAM_TOO: &str = "upstream's own free run misses this too: the manifest or upstream is at fault, not the translation";

/// A mistake that a host could make.
#[derive(Clone, Copy)]
pub(super) struct Mistake {
    pub name: &'static str,
    /// Factors on jitter and motion.
    pub factors: [DVec2; 2],
    /// Only the last frame is run.
    pub loses_history: bool,
}

pub(super) const fn scaled(name: &'static str, jitter: DVec2, motion: DVec2) -> Mistake {
    Mistake {
        name,
        factors: [jitter, motion],
        loses_history: false,
    }
}

pub(crate) fn result_index(manifest: &Manifest) -> Result<usize, Error> {
    let mut textures = manifest.textures.values();
    if let Some(index) = textures.position(|texture| texture.role.is_some()) {
        return Ok(manifest.inputs.len() + index);
    }
    let last = manifest.textures.keys().last();
    let cause = "no texture is marked as the picture that the host shows";
    let error = manifest.error(last.map_or(0..0, |name| name.span()), cause);
    Err(error.help("add `role = \"result\"` to it").into())
}

impl Side<'_> {
    /// The result at the end of a frame, in linear radiance.
    pub(crate) fn radiance(&self, end: &Snapshot, exposure: f64) -> Result<Image, Error> {
        let index = result_index(self.manifest)?;
        let index = if self.is_port() {
            index
        } else {
            self.resources[index].counterpart
        };
        Ok(self.picture(end, index, exposure))
    }

    /// The colour that an input or a texture holds, in linear radiance.
    pub(crate) fn picture(&self, held: &Snapshot, resource: usize, exposure: f64) -> Image {
        let texels = &held[resource];
        let codec = Codec::of(&self.resources[resource], texels.size, exposure);
        Grid::from_fn(texels.size.x, texels.size.y, |x, y| {
            DVec3::from_slice(&codec.decode(texels.get(x, codec.row(y, texels.size))))
        })
    }

    /// The result of each frame of a free run, in linear radiance. Those before `first_kept` are left empty.
    pub(crate) fn free_run(
        &self,
        stimuli: impl Iterator<Item = Result<Stimulus, Error>>,
        words: &[WordTypes],
        first_kept: usize,
    ) -> Result<Vec<Image>, Stop> {
        let (index, mut results) = (result_index(self.manifest)?, Vec::new());
        for frame in self.frames(stimuli, words) {
            let (stimulus, record) = frame?;
            if record.end[index].size != stimulus.facts.output_size {
                let at = self.resources[index].name.span();
                let cause = "to be set against ground truth, the result needs `size = \"output\"`";
                return Err(self.manifest.error(at, cause).into());
            }
            results.push(match results.len() < first_kept {
                true => Image::default(),
                false => self.radiance(&record.end, stimulus.facts.exposure)?,
            });
        }
        Ok(results)
    }
}

/// A scene rendered once, for several runs.
pub(super) struct RenderedScene {
    pub scene: Scene,
    stimuli: Vec<Stimulus>,
    pub unresolved: Image,
    /// What the last frame should be near: the TAA's for `resolve`, else the supersampled scene.
    pub goal: Image,
}

impl RenderedScene {
    fn new(inputs: Inputs<'_>, scene: Scene, goal: Image) -> Result<Self, Error> {
        let last = scene.frame(scene.frames - 1);
        Ok(Self {
            scene,
            stimuli: Episode::of(scene).stimuli(inputs).try_collect()?,
            unresolved: last.color().stretched(scene.output_size),
            goal,
        })
    }
}

/// The scenes of `resolve` and `truth`.
pub(crate) struct FreeScenes {
    pub(super) resolve: RenderedScene,
    pub(super) still: RenderedScene,
    pub(super) moving: Option<RenderedScene>,
}

impl FreeScenes {
    /// `None` for a port with no jitter or no history.
    pub fn new(inputs: Inputs<'_>, seed: u64) -> Result<Option<Self>, Error> {
        let manifest = inputs.manifest;
        let profile = Profile::of(manifest);
        if !profile.is_temporal {
            return Ok(None);
        }
        result_index(manifest)?;
        let scene = Scene::new(Kind::Still, 1.0, seed).with_frames(RESOLVE_FRAMES);
        let mut taa = Taa::default();
        let resolved = (0..scene.frames).map(|index| taa.resolve(&scene.frame(index)).clone());
        let goal = resolved.reduce(|_, latest| latest).unwrap_or_default();
        let ratio = profile.one_ratio(manifest, 1.5);
        let against_truth = |kind| {
            let scene = Scene::new(kind, ratio, seed);
            RenderedScene::new(inputs, scene, scene.truth(scene.frames - 1).image)
        };
        let moving = profile.has_motion.then(|| against_truth(Kind::PanSlow));
        Ok(Some(Self {
            resolve: RenderedScene::new(inputs, scene, goal)?,
            moving: moving.transpose()?,
            still: against_truth(Kind::Still)?,
        }))
    }
}

pub(crate) struct Judge<'a> {
    pub port: &'a Port<'a>,
    pub upstream: Option<&'a Upstream<'a>>,
    pub words: &'a [WordTypes],
    /// Factors on the jitter and motion that the port is given.
    pub distortion: [DVec2; 2],
}

/// What a check measured on one side.
#[derive(Default)]
pub(super) struct Findings {
    figures: Vec<(String, f64)>,
    /// What holds, in a sentence.
    pub summary: String,
    misses: Vec<String>,
    pub results: Vec<Image>,
}

impl Findings {
    pub fn record(&mut self, name: &str, value: f64) {
        self.figures.push((name.to_owned(), value));
    }

    pub fn require(&mut self, holds: bool, miss: String) {
        self.misses.extend((!holds).then_some(miss));
    }
}

/// One side on one scene, for a check to run as it is and with mistakes.
pub(super) struct SceneRun<'a> {
    judge: &'a Judge<'a>,
    side: &'a Side<'a>,
    rendered: &'a RenderedScene,
    /// Factors on the jitter and motion of every run.
    distortion: [DVec2; 2],
}

impl SceneRun<'_> {
    /// The result of each frame that a metric looks at; earlier ones are left empty.
    pub fn results(&self) -> Result<Vec<Image>, Stop> {
        let stimuli = &self.rendered.stimuli;
        self.run(stimuli, self.distortion, first_measured(stimuli.len()))
    }

    /// The last frame's result when the host makes `mistake`.
    pub fn result_with(&self, mistake: Mistake) -> Result<Image, Stop> {
        let all = &self.rendered.stimuli;
        let stimuli = if mistake.loses_history {
            &all[all.len() - 1..]
        } else {
            all
        };
        let factors = [0, 1].map(|index| self.distortion[index] * mistake.factors[index]);
        let mut results = self.run(stimuli, factors, stimuli.len() - 1)?;
        Ok(results.pop().unwrap_or_default())
    }

    fn run(
        &self,
        stimuli: &[Stimulus],
        [jitter, motion]: [DVec2; 2],
        first_kept: usize,
    ) -> Result<Vec<Image>, Stop> {
        let Judge { port, words, .. } = self.judge;
        let distort = |stimulus: &Stimulus| Ok(stimulus.distorted(port.manifest, jitter, motion));
        self.side
            .free_run(stimuli.iter().map(distort), words, first_kept)
    }
}

/// The earliest frame of a run that any metric looks at.
fn first_measured(frames: usize) -> usize {
    let most = Metric::ALL.iter().map(|metric| metric.frames()).max();
    frames.saturating_sub(most.unwrap_or(1))
}

pub(super) fn last(results: &[Image]) -> &Image {
    &results[results.len() - 1]
}

impl Judge<'_> {
    /// Upstream on a scene, if it can run here.
    pub(super) fn upstream_on<'s>(&'s self, rendered: &'s RenderedScene) -> Option<SceneRun<'s>> {
        Some(SceneRun {
            judge: self,
            side: self.upstream?,
            rendered,
            distortion: [DVec2::ONE; 2],
        })
    }

    /// The check that `measure` makes of the port. On a failure upstream is measured too, for the hint.
    pub(super) fn apply(
        &self,
        kind: CheckKind,
        rendered: &RenderedScene,
        constants: &[f64],
        measure: impl Fn(&SceneRun<'_>, &mut Findings) -> Result<(), Stop>,
    ) -> Result<(Check, Vec<Image>), Stop> {
        let measure = |run: &SceneRun<'_>| {
            let mut found = Findings::default();
            measure(run, &mut found).map(|()| found)
        };
        let found = measure(&SceneRun {
            judge: self,
            side: self.port,
            rendered,
            distortion: self.distortion,
        })?;
        let holds = found.misses.is_empty();
        let summary = match holds {
            true => found.summary,
            false => found.misses.join("\n"),
        };
        let mut check = Check::new(kind, Outcome::of(holds), summary);
        check.scene = Some(rendered.scene.label());
        check.definition = definition(constants, &rendered.scene);
        for (name, value) in &found.figures {
            check.record(name, *value);
        }
        if let (false, Some(upstream)) = (holds, self.upstream_on(rendered)) {
            let theirs = measure(&upstream)?;
            check.hint = (!theirs.misses.is_empty()).then(|| UPSTREAM_TOO.into());
        }
        Ok((check, found.results))
    }

    /// One check for each `[[limit]]`. Limits on the same scene share a run.
    pub fn limits(&self, inputs: Inputs<'_>, bounds: &[Bound]) -> Result<Vec<Check>, Stop> {
        let (manifest, [jitter, motion]) = (self.port.manifest, self.distortion);
        let distort = |stimulus: Stimulus| stimulus.distorted(manifest, jitter, motion);
        let mut checks = Vec::new();
        for bounds in bounds.chunk_by(|a, b| a.scene == b.scene) {
            let scene = bounds[0].scene;
            let (episode, first) = (Episode::of(scene), first_measured(scene.frames as usize));
            let stimuli = episode.stimuli(inputs).map_ok(distort);
            let results = self.port.free_run(stimuli, self.words, first)?;
            let frames = bounds.iter().map(|bound| bound.metric.frames()).max();
            let shots = Shot::last(frames.unwrap_or(1), &scene, &results);
            for bound in bounds {
                let measurement = bound.judge(&shots);
                let outcome = Outcome::of(measurement.passed);
                let mut check = Check::new(CheckKind::Limit, outcome, measurement.to_string());
                let limits = [bound.min, bound.max].map(|limit| limit.unwrap_or(f64::NAN));
                check.subject = Some(format!("{} in {}", measurement.metric, measurement.region));
                check.scene = Some(scene.label());
                check.definition = definition(&limits, &scene);
                check.record("value", measurement.value.unwrap_or(f64::NAN));
                checks.push(check);
            }
        }
        Ok(checks)
    }
}
