//! The `truth` check of a spatial upscaler: from an antialiased frame, it comes nearer to the scene than a bilinear filter does.

use glam::{DVec2, dvec2};
use shaderport_manifest::Role;

use super::FrameChecks;
use super::likeness::{ALIKE, correlation};
use crate::check::definition;
use crate::check::free::result_index;
use crate::check::metrics::{brightness, psnr};
use crate::error::Stop;
use crate::scene::stimulus::episode::Episode;
use crate::scene::stimulus::facts::Facts;
use crate::scene::stimulus::measure::measure;
use crate::scene::{Image, Kind, Scene};
use crate::{Check, CheckKind, Outcome};

/// An effect that keeps its input's brightness within this share, and its likeness to the scene within so many
/// decibels of a bilinear filter's, does nothing but scale. Any other has a look of its own.
const SAME_BRIGHTNESS: f64 = 0.03;
const SAME_PICTURE: f64 = 6.0;
/// What a bilinear filter on the GPU loses to an exact one, in decibels.
const ROUNDING: f64 = 0.1;

const NOT_AN_UPSCALER: &str = "if the effect is not meant to show the scene as it is, set `upscaler = false` under `[verify]`";

impl FrameChecks<'_> {
    /// `None` unless the port has no jitter, and a result that is larger than its colour.
    pub(super) fn against_bilinear(
        &self,
        warnings: &mut Vec<String>,
    ) -> Result<Option<Check>, Stop> {
        let (port, manifest) = (self.port, self.port.manifest);
        let declared = manifest.verify.upscaler;
        if self.profile.is_temporal || declared == Some(false) {
            return Ok(None);
        }
        let scene = Scene::new(
            Kind::Still,
            self.profile.one_ratio(manifest, 2.0),
            self.scene.seed,
        )
        .with_frames(1);
        let Some(color) = self.scaled_color(&scene)? else {
            let cause =
                "`upscaler` needs an input whose role is `color`, and a result that is larger";
            return Ok(declared.map(|_| Check::new(CheckKind::Truth, Outcome::Failed, cause)));
        };
        let episode = Episode {
            is_antialiased: true,
            ..Episode::of(scene)
        };
        let mut frames = port.frames(episode.stimuli(self.inputs), self.words);
        let (_, record) = frames.next().expect("it has a frame")?;
        let (given, result) = (
            port.picture(&record.start, color, 1.0),
            port.radiance(&record.end, 1.0)?,
        );
        let output_size = result.size();
        let truth = Scene {
            output_size,
            ..scene
        }
        .truth(0)
        .image;
        let (own, bilinear) = (
            psnr(&result, &truth),
            psnr(&given.stretched(output_size), &truth),
        );
        let mut summary =
            format!("{own:.2} dB against ground truth; a bilinear filter has {bilinear:.2} dB");
        let only_scales = (brightness(&result) / brightness(&given) - 1.0).abs() <= SAME_BRIGHTNESS
            && own > bilinear - SAME_PICTURE;
        let holds = own > bilinear - if declared.is_some() { 0.0 } else { ROUNDING };
        let mistake = (!holds).then(|| misplacement(&result, &given)).flatten();
        if declared.is_none() && !holds && !only_scales && mistake.is_none() {
            warnings.push(format!("the result is not judged as an upscaler's, since it has a look of its own ({summary}); `upscaler` under `[verify]` settles that"));
            return Ok(None);
        }
        summary.extend(mistake.map(|mistake| format!("\nthe picture {mistake}")));
        let mut check = Check {
            scene: Some(scene.label()),
            definition: definition(&[SAME_BRIGHTNESS, SAME_PICTURE, ROUNDING], &scene),
            hint: (!holds && declared.is_none()).then(|| NOT_AN_UPSCALER.into()),
            ..Check::new(CheckKind::Truth, Outcome::of(holds), summary)
        };
        check.record("psnr", own);
        check.record("psnr-with-bilinear", bilinear);
        Ok(Some(check))
    }

    /// The colour input, if the result is larger than it in `scene`.
    fn scaled_color(&self, scene: &Scene) -> Result<Option<usize>, Stop> {
        let (manifest, resources) = (self.port.manifest, &self.port.resources);
        let color = resources
            .iter()
            .position(|own| own.role == Some(Role::Color));
        let Some((color, result)) = color.zip(result_index(manifest).ok()) else {
            return Ok(None);
        };
        let mut facts = Facts::of(scene, &scene.with_render_size([2, 2].into()).frame(0));
        measure(manifest, resources, &mut facts)?;
        let (from, to) = (facts.sizes[color], facts.sizes[result]);
        Ok((to.cmpge(from).all() && to != from).then_some(color))
    }
}

/// The mistake in sizes or rows that explains `result` better than `given` in its right place does.
fn misplacement(result: &Image, given: &Image) -> Option<&'static str> {
    let ratio = result.size().as_dvec2() / given.size().as_dvec2();
    let in_corner = |uv: DVec2| (uv * ratio).cmplt(DVec2::ONE).all().then_some(uv);
    let mistakes: [(_, &dyn Fn(DVec2) -> Option<DVec2>); 4] = [
        ("is not scaled", &|uv| Some(in_corner(uv)? * ratio)),
        ("is scaled twice", &|uv| Some(uv / ratio)),
        ("is upside down", &|uv| Some(dvec2(uv.x, 1.0 - uv.y))),
        ("covers only a corner of the result", &in_corner),
    ];
    // An effect that blurs or warps is alike in neither way.
    let in_place = correlation(result, given, Some);
    let explains = |place| {
        let found = correlation(result, given, place);
        found > ALIKE && (1.0 - found) < (1.0 - in_place) / 4.0
    };
    Some(mistakes.into_iter().find(|own| explains(own.1))?.0)
}
