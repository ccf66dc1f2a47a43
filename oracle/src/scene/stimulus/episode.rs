//! Which scenes a port runs, from what its manifest declares.

use std::path::Path;
use std::sync::Arc;

use glam::UVec2;
use itertools::Itertools;
use shaderport_manifest::{Draw, Manifest, Role};
use shaderport_plan::Plan;
use shaderport_plan::lex::mentions;
use shaderport_plan::resizing::MAX_RENDER_SIZE;
use shaderport_plan::resources::{Resources, SideKind};

use super::capture::Capture;
use super::choices::Choices;
use super::{Inputs, Stimulus};
use crate::scene::{FADE_FRAMES, Kind, Needs, RATIOS, Scene, suite};
use crate::{Error, SceneLabel};

/// With no history, each frame is a test by itself, so a few are enough.
const FRAMES_WITHOUT_HISTORY: u32 = 4;
/// A second size for ports that do not scale: odd, and taller than wide.
const OTHER_SIZE: UVec2 = UVec2::new(75, 101);

/// One run of frames from a fresh start.
#[derive(Clone, Debug)]
pub(crate) struct Episode {
    pub label: SceneLabel,
    pub scene: Scene,
    /// Optional inputs and textures are left out.
    pub absent: bool,
    /// The colour is antialiased and has no jitter, as a spatial upscaler gets it.
    pub is_antialiased: bool,
    /// Takes the place of the scene's pictures.
    pub capture: Option<Arc<Capture>>,
    pub choices: Arc<Choices>,
}

impl Episode {
    pub fn of(scene: Scene) -> Self {
        Self {
            label: scene.label(),
            scene,
            absent: false,
            is_antialiased: false,
            capture: None,
            choices: Arc::default(),
        }
    }

    /// One frame at a time, so that memory does not grow with their number.
    pub fn stimuli<'a>(
        &'a self,
        inputs: Inputs<'a>,
    ) -> impl Iterator<Item = Result<Stimulus, Error>> + 'a {
        let (plan, mut before) = (Plan::new(inputs.manifest, inputs.side), None);
        (0..self.scene.frames).map(move |index| {
            let frame = match self.is_antialiased {
                true => self.scene.antialiased_frame(index),
                false => self.scene.frame(index),
            };
            let stimulus = Stimulus::new(inputs, &plan, self, &frame, before.as_ref())?;
            before = Some(stimulus.facts.clone());
            Ok(stimulus)
        })
    }
}

/// Gives `work` the stimuli of all episodes in a row. Another thread stays a frame or two ahead of
/// it, unless the frames are captured, and so may be too large for that.
pub(crate) fn with_stimuli<T>(
    inputs: Inputs<'_>,
    episodes: &[Episode],
    work: impl FnOnce(&mut dyn Iterator<Item = Result<Stimulus, Error>>) -> T,
) -> T {
    let mut all = episodes.iter().flat_map(|episode| episode.stimuli(inputs));
    if episodes.iter().any(|episode| episode.capture.is_some()) {
        return work(&mut all);
    }
    std::thread::scope(|scope| {
        let (sender, receiver) = std::sync::mpsc::sync_channel(1);
        scope.spawn(move || all.try_for_each(|stimulus| sender.send(stimulus).ok()));
        work(&mut receiver.into_iter())
    })
}

/// What kind of port a manifest describes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Profile {
    pub has_motion: bool,
    /// It takes jittered colour and keeps history, so `resolve` and `truth` apply.
    pub is_temporal: bool,
    /// Its output size can differ from its render size.
    pub scales: bool,
    pub has_history: bool,
    handles: Needs,
}

impl Profile {
    /// Whether the host tells it of a cut.
    pub fn takes_reset(&self) -> bool {
        self.handles.cut
    }

    /// The ratio of a check that runs only one: the manifest's largest, or else `usual` for a port that scales.
    pub fn one_ratio(&self, manifest: &Manifest, usual: f64) -> f64 {
        let declared = manifest.verify.ratios.iter().flatten();
        let largest = declared.map(|ratio| *ratio.get_ref()).reduce(f64::max);
        largest.unwrap_or(if self.scales { usual } else { 1.0 })
    }

    /// Whether it takes an exposure or declares a tone curve.
    pub fn is_hdr(&self) -> bool {
        self.handles.hdr
    }

    pub fn of(manifest: &Manifest) -> Self {
        let own = manifest
            .passes
            .iter()
            .flat_map(|pass| pass.uniforms.values());
        let uniforms = own.chain(manifest.uniforms.values());
        let conditions = manifest.passes.iter().flat_map(|pass| &pass.when);
        let values = uniforms
            .flat_map(|uniform| &uniform.value)
            .chain(conditions.clone());
        let uses = |fact| values.clone().any(|text| mentions(text, fact));
        let with = |role| (manifest.inputs.values()).filter(move |input| input.role == Some(role));
        let has = |role| with(role).next().is_some();
        let mut conventions =
            with(Role::Color).flat_map(|input| input.host.iter().chain([&input.upstream]));
        let mut reads = manifest.passes.iter().flat_map(|pass| pass.read.values());
        let has_history = reads.any(|read| read.age() > 0);
        let clears_on_reset = manifest.textures.values().any(|own| own.clear_on_reset)
            || manifest.buffers.values().any(|own| own.clear_on_reset);
        let sizes = manifest.inputs.values().map(|input| &input.size);
        let sizes = sizes.chain(manifest.textures.values().map(|texture| &texture.size));
        let sizes = sizes.map(|size| size.as_deref().unwrap_or("render"));
        let sizes = sizes.chain(conditions.map(|own| own.as_str()));
        let sized = |word| sizes.clone().any(|size| mentions(size, word));
        Self {
            has_motion: has(Role::Motion),
            is_temporal: has_history && uses("jitter") && has(Role::Color),
            scales: (sized("output") || sized("output_size"))
                && (sized("render") || sized("render_size") || sized(MAX_RENDER_SIZE)),
            has_history,
            handles: Needs {
                motion: has(Role::Motion) || has(Role::Depth) || !has_history,
                cut: uses("reset") || uses("frames_since_reset") || clears_on_reset,
                hdr: uses("exposure")
                    || conventions.any(|side| {
                        side.tone.is_some() || side.curve.is_some() || side.exposure.is_some()
                    }),
                nan: with(Role::Color).any(|input| input.host_convention().nan == Some(true)),
                opaque: has(Role::OpaqueColor) || has(Role::Reactive),
            },
        }
    }
}

/// What the upstream check runs. `captured` is a folder of frames that take the place of scenes.
pub(crate) fn episodes(
    manifest: &Manifest,
    seed: u64,
    captured: Option<&Path>,
) -> Result<Vec<Episode>, Error> {
    if let Some(dir) = captured {
        let capture = Capture::open(dir, manifest)?;
        // A capture takes from this scene the camera and the jitter that it does not record.
        let stand_in = Scene::new(Kind::Still, 1.0, seed).with_frames(capture.frames);
        let label = SceneLabel::new("captured frames", None);
        return Ok(vec![Episode {
            label,
            capture: Some(Arc::new(capture)),
            ..Episode::of(stand_in)
        }]);
    }
    let profile = Profile::of(manifest);
    let ratios = manifest.verify.ratios.as_ref();
    let ratios = ratios.map(|ratios| Vec::from_iter(ratios.iter().map(|ratio| *ratio.get_ref())));
    let ratios = ratios.or((!profile.scales).then(|| vec![1.0]));
    let mut episodes = match manifest.inputs.values().any(|input| input.role.is_some()) {
        true => scenes(manifest, seed, &profile, ratios)?,
        false => patterns(manifest, seed, ratios.as_deref().unwrap_or(&RATIOS)),
    };
    if let Some(frames) = &manifest.verify.frames {
        episodes
            .iter_mut()
            .for_each(|episode| episode.scene.frames = *frames.get_ref());
    }
    let optional = manifest.inputs.values().any(|input| input.optional)
        || manifest.textures.values().any(|texture| texture.optional);
    let smoke = episodes.iter().find(|own| own.scene.kind == Kind::Smoke);
    if optional && let Some(mut episode) = smoke.or(episodes.last()).cloned() {
        (episode.absent, episode.label.lacks_optional_inputs) = (true, true);
        episodes.push(episode);
    }
    Ok(episodes)
}

/// Names under `[verify] scenes` mean nothing where no input has a role.
pub(crate) fn unused_scenes(manifest: &Manifest) -> Vec<String> {
    let has_scenes = manifest.inputs.values().any(|input| input.role.is_some());
    let names = manifest.verify.scenes.iter().flatten();
    let warning = |name: &shaderport_manifest::Text| {
        let cause = name.parse::<Kind>().err();
        let cause =
            cause.unwrap_or("no input has a `role`, so patterns run in place of scenes".into());
        format!("`{name}` under `[verify] scenes` matches nothing: {cause}")
    };
    names.filter(|_| !has_scenes).map(warning).collect()
}

/// `Err` says why the scene `resize` cannot run.
pub(crate) fn check_resizable(manifest: &Manifest) -> Result<(), String> {
    let mut sides = [SideKind::Upstream, SideKind::Port].into_iter();
    sides.try_for_each(|side| Resources::new(manifest, side).check_resizable(manifest))
}

/// Whether a frame at another render size than the last shows anything that the other scenes do not.
fn has_dynamic_resolution(manifest: &Manifest, profile: &Profile) -> bool {
    let resources = Resources::new(manifest, SideKind::Port);
    let has_maximum = resources.iter().any(|own| own.has_maximum_size());
    // The scene would leave the ratios that a manifest states.
    let takes_any_ratio = profile.scales && manifest.verify.ratios.is_none();
    (has_maximum || (profile.has_history && takes_any_ratio)) && check_resizable(manifest).is_ok()
}

fn scenes(
    manifest: &Manifest,
    seed: u64,
    profile: &Profile,
    ratios: Option<Vec<f64>>,
) -> Result<Vec<Episode>, Error> {
    let kinds: Vec<Kind> = match &manifest.verify.scenes {
        Some(names) => {
            let parse = |name: &shaderport_manifest::Text| {
                let kind = name.parse().and_then(|kind| match kind {
                    Kind::Resize => check_resizable(manifest).map(|()| kind),
                    _ => Ok(kind),
                });
                kind.map_err(|cause: String| manifest.error(name.span(), cause))
            };
            names.iter().map(parse).collect::<Result<_, _>>()?
        }
        None => Kind::ALL
            .iter()
            .copied()
            .filter(|kind| match kind {
                Kind::Resize => has_dynamic_resolution(manifest, profile),
                _ => kind.needs().met_by(profile.handles),
            })
            .collect(),
    };
    let mut scenes = suite(seed);
    scenes.retain(|scene| kinds.contains(&scene.kind));
    if let Some(ratios) = ratios {
        let pairs = kinds.iter().cartesian_product(&ratios);
        scenes = Vec::from_iter(pairs.map(|(&kind, &ratio)| Scene::new(kind, ratio, seed)));
    }
    let shorten = |scene: Scene| match profile.has_history {
        true => scene,
        false => scene.with_frames(FRAMES_WITHOUT_HISTORY),
    };
    Ok(scenes.into_iter().map(shorten).map(Episode::of).collect())
}

fn patterns(manifest: &Manifest, seed: u64, ratios: &[f64]) -> Vec<Episode> {
    let sprites = manifest
        .passes
        .iter()
        .any(|pass| pass.draw == Some(Draw::Sprites));
    let (name, frames) = if sprites {
        ("sprites", FADE_FRAMES)
    } else {
        ("patterns", FRAMES_WITHOUT_HISTORY)
    };
    let episode = |name: &str, scene: Scene| Episode {
        label: SceneLabel::new(name, Some(scene.ratio)),
        ..Episode::of(scene.with_frames(frames))
    };
    // A moving camera, in case a uniform is one of its matrices.
    let scene =
        |ratio: f64, index: u64| Scene::new(Kind::Orbit, ratio, seed.wrapping_add(index << 32));
    let mut episodes: Vec<_> = (0..)
        .zip(ratios)
        .map(|(index, &ratio)| episode(name, scene(ratio, index)))
        .collect();
    episodes.push(episode(
        &format!("{name}-tall"),
        scene(ratios[0], ratios.len() as u64).with_render_size(OTHER_SIZE),
    ));
    episodes
}
