//! The checks of a port that runs freely, on its own history: `resolve`, `truth` and the
//! manifest's limits. They catch what lock-step cannot: a mistake made on both sides.

use glam::{DVec2, DVec3, dvec2};
use shaderport_manifest::Manifest;

use super::definition;
use crate::Error;
use crate::backend::Program;
use crate::encode::Stimulus;
use crate::error::Stop;
use crate::metrics::{Bound, Measurement, brightness, mean_squared_error, psnr, survey};
use crate::plan::episode::{Episode, Profile};
use crate::plan::interface::Words;
use crate::plan::resources::Contents;
use crate::reference::{Taa, bilinear};
use crate::scene::{Grid, Image, Kind, Scene};
use crate::side::{Port, Side, Upstream};
use crate::{Check, Outcome};

const RESOLVE_FRAMES: u32 = 12;
/// Upscalers that pack or clamp their colour shift it by a percent or two by themselves.
const BRIGHTNESS: f64 = 0.03;
const BRIGHTNESS_AGAINST_UPSTREAM: f64 = 0.005;
/// Of the distance that the TAA moves the frame.
const LEAST_MOVEMENT: f64 = 0.5;
/// The root mean square by which the TAA must move the frame for the rest to mean something.
const TELLING_MOVEMENT: f64 = 0.005;
/// No metric looks further back, so older results are not kept.
const KEPT_FRAMES: usize = 16;

const UPSTREAM_TOO: &str = "upstream's own free run misses this too: the manifest or upstream is at fault, not the translation";

/// A mistake that a host could make.
#[derive(Clone, Copy)]
struct Mistake {
    name: &'static str,
    /// Factors on jitter and motion.
    factors: [DVec2; 2],
    /// Only the last frame is run.
    loses_history: bool,
}

const fn scaled(name: &'static str, jitter: DVec2, motion: DVec2) -> Mistake {
    Mistake {
        name,
        factors: [jitter, motion],
        loses_history: false,
    }
}

const NO_MISTAKE: Mistake = scaled("", DVec2::ONE, DVec2::ONE);
const HISTORY_LOST: Mistake = Mistake {
    loses_history: true,
    ..NO_MISTAKE
};
const JITTER_MISTAKES: [Mistake; 3] = [
    scaled("jitter negated", DVec2::NEG_ONE, DVec2::ONE),
    scaled("jitter's x negated", dvec2(-1.0, 1.0), DVec2::ONE),
    scaled("jitter's y negated", dvec2(1.0, -1.0), DVec2::ONE),
];
const MOTION_MISTAKES: [Mistake; 5] = [
    scaled("motion negated", DVec2::ONE, DVec2::NEG_ONE),
    scaled("motion's x negated", DVec2::ONE, dvec2(-1.0, 1.0)),
    scaled("motion's y negated", DVec2::ONE, dvec2(1.0, -1.0)),
    scaled("motion doubled", DVec2::ONE, DVec2::splat(2.0)),
    scaled("motion halved", DVec2::ONE, DVec2::splat(0.5)),
];

/// A side that can run by itself.
pub(crate) trait FreeRun {
    /// The result of each frame in linear radiance; early ones of a long run are left empty.
    fn results(
        &self,
        stimuli: &mut dyn Iterator<Item = Result<Stimulus, Error>>,
        words: &[Words],
    ) -> Result<Vec<Image>, Stop>;
}

pub(crate) fn result_index(manifest: &Manifest) -> Result<usize, Error> {
    let index = manifest
        .textures
        .values()
        .position(|texture| texture.role.is_some());
    let missing = || {
        let at = manifest
            .textures
            .keys()
            .last()
            .map_or(0..0, |name| name.span());
        manifest
            .error(
                at,
                "no texture is marked as the picture that the host shows",
            )
            .help("add `role = \"result\"` to it")
    };
    Ok(manifest.inputs.len() + index.ok_or_else(missing)?)
}

impl<P: Program> Side<'_, P> {
    /// The result at the end of a frame, in linear radiance.
    pub(crate) fn radiance(&self, end: &Contents, exposure: f64) -> Result<Image, Error> {
        let index = result_index(self.manifest)?;
        let index = if self.values.is_port {
            index
        } else {
            self.resources[index].counterpart
        };
        let texels = &end[index];
        let codec = self.resources[index].codec(texels.size, exposure);
        Ok(Grid::from_fn(texels.size.x, texels.size.y, |x, y| {
            DVec3::from_slice(&codec.decode(texels.get(x, codec.row(y, texels.size))))
        }))
    }
}

impl<P: Program> FreeRun for Side<'_, P> {
    fn results(
        &self,
        stimuli: &mut dyn Iterator<Item = Result<Stimulus, Error>>,
        words: &[Words],
    ) -> Result<Vec<Image>, Stop> {
        let (mut results, mut last) = (Vec::new(), None);
        for stimulus in stimuli {
            let stimulus = stimulus?;
            let end = self
                .run_frame(&stimulus, words, last.as_ref())?
                .end()
                .clone();
            let result = self.radiance(&end, stimulus.facts.exposure)?;
            if result.size() != stimulus.facts.output_size {
                let name = &self.resources[result_index(self.manifest)?].name;
                return Err(self
                    .manifest
                    .error(
                        name.span(),
                        "to be set against ground truth, the result needs `size = \"output\"`",
                    )
                    .into());
            }
            results.push(result);
            if let Some(old) = results.len().checked_sub(KEPT_FRAMES + 1) {
                results[old] = Image::default();
            }
            last = Some(end);
        }
        Ok(results)
    }
}

/// A scene rendered once, for several runs.
struct Stage {
    scene: Scene,
    stimuli: Vec<Stimulus>,
    unresolved: Image,
    /// What the last frame should be near: the TAA's for `resolve`, else the supersampled scene.
    goal: Image,
}

impl Stage {
    fn new(manifest: &Manifest, scene: Scene, goal: Image) -> Result<Self, Error> {
        let stimuli = Episode::of(scene)
            .stimuli(manifest)
            .collect::<Result<_, _>>()?;
        let unresolved = bilinear(&scene.frame(scene.frames - 1).color(), scene.output_size);
        Ok(Self {
            scene,
            stimuli,
            unresolved,
            goal,
        })
    }
}

/// The scenes of `resolve` and `truth`.
pub(crate) struct Stages {
    resolve: Stage,
    still: Stage,
    moving: Option<Stage>,
}

impl Stages {
    /// `None` for a port with no jitter or no history.
    pub fn new(manifest: &Manifest, seed: u64) -> Result<Option<Self>, Error> {
        let profile = Profile::of(manifest);
        if !profile.is_temporal {
            return Ok(None);
        }
        result_index(manifest)?;
        let scene = Scene::new(Kind::Still, 1.0, seed).with_frames(RESOLVE_FRAMES);
        let mut taa = Taa::default();
        let resolved = (0..scene.frames).map(|index| taa.resolve(&scene.frame(index)).clone());
        let resolve = Stage::new(
            manifest,
            scene,
            resolved.reduce(|_, latest| latest).unwrap_or_default(),
        )?;
        let declared = manifest
            .verify
            .ratios
            .iter()
            .flatten()
            .map(|ratio| *ratio.get_ref())
            .reduce(f64::max);
        let ratio = declared.unwrap_or(if profile.scales { 1.5 } else { 1.0 });
        let against_truth = |kind| {
            let scene = Scene::new(kind, ratio, seed);
            Stage::new(manifest, scene, scene.truth(scene.frames - 1).image)
        };
        let moving = profile
            .has_motion
            .then(|| against_truth(Kind::PanSlow))
            .transpose()?;
        Ok(Some(Self {
            resolve,
            still: against_truth(Kind::Still)?,
            moving,
        }))
    }
}

pub(crate) struct Judge<'a> {
    pub port: &'a Port<'a>,
    pub upstream: Option<&'a Upstream<'a>>,
    pub words: &'a [Words],
    /// Factors on the jitter and motion that the port is given.
    pub distortion: [DVec2; 2],
}

/// What one side made of a check's rules.
struct Findings {
    figures: Vec<(String, f64)>,
    /// What holds, in a sentence.
    summary: String,
    misses: Vec<String>,
    results: Vec<Image>,
}

type Rules<'r> = &'r dyn Fn(&dyn Fn(Mistake) -> Result<Vec<Image>, Stop>) -> Result<Findings, Stop>;

fn last(results: &[Image]) -> &Image {
    &results[results.len() - 1]
}

impl Judge<'_> {
    fn play(
        &self,
        side: &dyn FreeRun,
        stage: &Stage,
        mistake: Mistake,
    ) -> Result<Vec<Image>, Stop> {
        let [jitter, motion] = mistake.factors;
        let skipped = if mistake.loses_history {
            stage.stimuli.len() - 1
        } else {
            0
        };
        let distort =
            |stimulus: &Stimulus| Ok(stimulus.distorted(self.port.manifest, jitter, motion));
        side.results(
            &mut stage.stimuli[skipped..].iter().map(distort),
            self.words,
        )
    }

    fn apply(
        &self,
        name: &str,
        stage: &Stage,
        constants: &[f64],
        rules: Rules<'_>,
    ) -> Result<(Check, Vec<Image>), Stop> {
        let found = rules(&|mistake| {
            let factors = [0, 1].map(|index| self.distortion[index] * mistake.factors[index]);
            self.play(self.port, stage, Mistake { factors, ..mistake })
        })?;
        let holds = found.misses.is_empty();
        let mut check = Check::new(
            name,
            Outcome::of(holds),
            if holds {
                found.summary
            } else {
                found.misses.join("\n")
            },
        );
        check.scene = Some(stage.scene.label());
        check.definition = definition(constants, &stage.scene);
        found
            .figures
            .iter()
            .for_each(|(name, value)| check.record(name, *value));
        if let (false, Some(upstream)) = (holds, self.upstream) {
            let theirs = rules(&|mistake| self.play(upstream, stage, mistake))?;
            check.hint = (!theirs.misses.is_empty()).then(|| UPSTREAM_TOO.into());
        }
        Ok((check, found.results))
    }

    pub fn resolve(&self, stages: &Stages) -> Result<Check, Stop> {
        let stage = &stages.resolve;
        let theirs = self
            .upstream
            .map(|upstream| self.play(upstream, stage, NO_MISTAKE))
            .transpose()?;
        let distance = |a: &Image, b: &Image| mean_squared_error(a, b).sqrt();
        let constants = [
            BRIGHTNESS,
            BRIGHTNESS_AGAINST_UPSTREAM,
            LEAST_MOVEMENT,
            TELLING_MOVEMENT,
        ];
        let rules: Rules<'_> = &|play| {
            let results = play(NO_MISTAKE)?;
            let result = last(&results);
            let linear = brightness(result) / brightness(&stage.unresolved);
            // Averaging tone-mapped values keeps their mean, and darkens every bright edge in radiance.
            let compressed = |image: &Image| brightness(&image.map(|color| color / (1.0 + color)));
            let tone_mapped =
                Some(compressed(result) / compressed(&stage.unresolved)).filter(|_| {
                    Profile::of(self.port.manifest).is_hdr() && (linear - 1.0).abs() > BRIGHTNESS
                });
            let bright = tone_mapped.unwrap_or(linear);
            let measured = match tone_mapped {
                Some(_) => format!("{linear:.4}, and tone-mapped {bright:.4},"),
                None => format!("{linear:.4}"),
            };
            let bright_against = theirs
                .as_ref()
                .map(|theirs| brightness(result) / brightness(last(theirs)));
            let (to_taa, moved) = (
                distance(result, &stage.goal),
                distance(result, &stage.unresolved),
            );
            let taa_moved = distance(&stage.goal, &stage.unresolved);
            // A spatial filter alone can move the frame half as far as the TAA does.
            let alone = distance(last(&play(HISTORY_LOST)?), &stage.goal);
            let against = bright_against.unwrap_or(1.0);
            // Each rule is written so that NaN misses it.
            let rules = [
                (
                    (bright - 1.0).abs() <= BRIGHTNESS,
                    format!(
                        "brightness is {measured} of the unresolved frame's (limit {} %)",
                        BRIGHTNESS * 100.0
                    ),
                ),
                (
                    (against - 1.0).abs() <= BRIGHTNESS_AGAINST_UPSTREAM,
                    format!(
                        "brightness is {against:.4} of upstream's own free run (limit {} %)",
                        BRIGHTNESS_AGAINST_UPSTREAM * 100.0
                    ),
                ),
                (
                    to_taa < taa_moved,
                    format!(
                        "the result is {to_taa:.4} from the TAA, no nearer than the unresolved frame at {taa_moved:.4}"
                    ),
                ),
                (
                    moved >= LEAST_MOVEMENT * taa_moved,
                    format!(
                        "the frame moves by {moved:.4}, under half of the TAA's {taa_moved:.4}: is history blended in?"
                    ),
                ),
                (
                    to_taa < alone || alone.is_nan(),
                    format!(
                        "the result is {to_taa:.4} from the TAA, and {alone:.4} with no earlier frames: is history blended in?"
                    ),
                ),
                (
                    taa_moved >= TELLING_MOVEMENT,
                    format!(
                        "the TAA moves the frame by only {taa_moved:.4}, too little to judge by"
                    ),
                ),
            ];
            let figures = [
                ("brightness", linear),
                ("distance-to-taa", to_taa),
                ("distance-without-history", alone),
                ("movement", moved),
                ("taa-movement", taa_moved),
            ];
            let figures = figures
                .into_iter()
                .chain(tone_mapped.map(|value| ("brightness-tone-mapped", value)))
                .chain(bright_against.map(|value| ("brightness-against-upstream", value)));
            Ok(Findings {
                figures: figures
                    .map(|(name, value)| (name.to_owned(), value))
                    .collect(),
                summary: format!(
                    "brightness {measured} of the unresolved frame's; {to_taa:.4} from the TAA, which moves the frame by {taa_moved:.4}"
                ),
                misses: rules
                    .into_iter()
                    .filter(|rule| !rule.0)
                    .map(|rule| rule.1)
                    .collect(),
                results,
            })
        };
        Ok(self.apply("resolve", stage, &constants, rules)?.0)
    }

    /// One check for the still scene and one for the moving one. `metrics` gets their surveys.
    pub fn truth(
        &self,
        stages: &Stages,
        mut metrics: Option<&mut Vec<Measurement>>,
    ) -> Result<Vec<Check>, Stop> {
        let mut checks = Vec::new();
        let moving = stages
            .moving
            .iter()
            .map(|stage| (stage, &MOTION_MISTAKES[..]));
        for (stage, mistakes) in [(&stages.still, &JITTER_MISTAKES[..])]
            .into_iter()
            .chain(moving)
        {
            let rules: Rules<'_> = &|play| {
                let results = play(NO_MISTAKE)?;
                let own = psnr(last(&results), &stage.goal);
                let mut rivals = Vec::new();
                if stage.scene.kind == Kind::Still {
                    rivals.push(("no resolve", psnr(&stage.unresolved, &stage.goal)));
                }
                for &mistake in mistakes {
                    rivals.push((mistake.name, psnr(last(&play(mistake)?), &stage.goal)));
                }
                let beaten = |rival: f64| own > rival || (own.is_finite() && rival.is_nan());
                let misses = rivals.iter().filter(|rival| !beaten(rival.1));
                let (best, best_psnr) = rivals
                    .iter()
                    .copied()
                    .max_by(|a, b| a.1.total_cmp(&b.1))
                    .unwrap_or_default();
                let figures = rivals.iter().map(|(name, value)| {
                    (
                        format!("psnr with {name}")
                            .replace("'s", "")
                            .replace(' ', "-"),
                        *value,
                    )
                });
                Ok(Findings {
                    figures: [("psnr".to_owned(), own)]
                        .into_iter()
                        .chain(figures)
                        .collect(),
                    summary: format!(
                        "{own:.2} dB against ground truth; the best rival, with {best}, has {best_psnr:.2} dB"
                    ),
                    misses: misses
                        .map(|(name, rival)| {
                            format!(
                                "{own:.2} dB against ground truth, but {rival:.2} dB with {name}"
                            )
                        })
                        .collect(),
                    results,
                })
            };
            let factors: Vec<f64> = mistakes
                .iter()
                .flat_map(|mistake| mistake.factors.map(|factor| factor.to_array()).concat())
                .collect();
            let (check, results) = self.apply("truth", stage, &factors, rules)?;
            checks.push(check);
            if let Some(metrics) = &mut metrics {
                metrics.extend(survey(&stage.scene, &results));
            }
        }
        Ok(checks)
    }

    /// One check for each `[[limit]]`. Limits on the same scene share a run.
    pub fn limits(&self, bounds: &[Bound]) -> Result<Vec<Check>, Stop> {
        let (manifest, [jitter, motion]) = (self.port.manifest, self.distortion);
        let mut run: Option<(Scene, Vec<Image>)> = None;
        let mut checks = Vec::new();
        for bound in bounds {
            let results = match run.take() {
                Some((scene, results)) if scene == bound.scene => results,
                _ => {
                    let episode = Episode::of(bound.scene);
                    let mut stimuli = episode
                        .stimuli(manifest)
                        .map(|stimulus| Ok(stimulus?.distorted(manifest, jitter, motion)));
                    self.port.results(&mut stimuli, self.words)?
                }
            };
            let measurement = bound.judge(&results);
            let mut check = Check::new(
                "limit",
                Outcome::of(measurement.passed),
                measurement.to_string(),
            );
            check.subject = Some(format!("{} in {}", measurement.metric, measurement.region));
            check.scene = Some(bound.scene.label());
            check.definition = definition(
                &[bound.min, bound.max].map(|limit| limit.unwrap_or(f64::NAN)),
                &bound.scene,
            );
            check.record("value", measurement.value.unwrap_or(f64::NAN));
            checks.push(check);
            run = Some((bound.scene, results));
        }
        Ok(checks)
    }
}
