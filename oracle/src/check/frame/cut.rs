//! The `cut` check: the first picture after a cut is as sound as that of a fresh start.

use shaderport_manifest::Role;
use shaderport_plan::resources::Resource;

use super::FrameChecks;
use super::likeness::{ALIKE, correlation};
use crate::backend::side::FrameRecord;
use crate::check::definition;
use crate::check::metrics::{brightness, psnr};
use crate::error::Stop;
use crate::scene::stimulus::Stimulus;
use crate::scene::stimulus::episode::Episode;
use crate::scene::{Image, Kind, Scene};
use crate::{Check, CheckKind, Outcome};

/// The frames before the cut. As many follow it.
const CUT: usize = 4;
/// The factor by which the picture may be darker or brighter than any that the port shows of either view without a cut.
const BRIGHTNESS: f64 = 1.25;
/// How much further from ground truth than a fresh start a temporal filter with no reset may be, in decibels.
const GHOSTING: f64 = 3.0;
/// After a reset, the picture must be this much nearer to a fresh start's than that is to ground truth, in decibels.
/// So the old view may leave a tenth of the squared error that a first frame has anyway.
const FORGETTING: f64 = 10.0;

const HINT: &str =
    "if upstream's host clears a history on a reset, give that `clear-on-reset = true`";

impl FrameChecks<'_> {
    /// `None` for a port with no history or no result, and for one that neither takes `reset` nor shows the scene.
    pub(super) fn after_cut(&self, warnings: &mut Vec<String>) -> Result<Option<Check>, Stop> {
        let (port, profile) = (self.port, self.profile);
        let lasts = |own: &Resource| own.history > 0 || (own.is_kept && own.is_written);
        let has_color = port
            .resources
            .iter()
            .any(|own| own.role == Some(Role::Color));
        if port.manifest.result().is_none()
            || !port.resources.iter().any(lasts)
            || !(has_color || profile.takes_reset())
        {
            return Ok(None);
        }
        let ratio = profile.one_ratio(port.manifest, 1.5);
        let scene = Scene::new(Kind::Cut, ratio, self.scene.seed).with_frames(2 * CUT as u32 + 1);
        let stimuli: Vec<_> =
            (Episode::of(scene).stimuli(self.inputs)).collect::<Result<_, _>>()?;
        let (across, fresh) = (
            self.results(&stimuli[..=CUT])?,
            self.results(&stimuli[CUT..])?,
        );
        let shows_scene = || correlation(&fresh[0], &scene.frame(CUT as u32).color(), Some) > ALIKE;
        let usual = Vec::from_iter(fresh.iter().chain([&across[CUT - 1]]).map(brightness));
        if !(profile.takes_reset() || shows_scene()) {
            return Ok(None);
        }
        if !usual.iter().all(|own| own.is_finite() && *own >= 0.0) {
            let why = "the picture after a cut is not judged, since the result has no brightness to compare";
            warnings.push(why.into());
            return Ok(None);
        }
        let (least, most) = (
            usual.iter().copied().fold(f64::MAX, f64::min),
            usual.iter().copied().fold(0.0, f64::max),
        );
        let found = brightness(&across[CUT]);
        let mut holds = (least / BRIGHTNESS..=most * BRIGHTNESS).contains(&found);
        let mut summary = format!(
            "brightness is {found:.4} after the cut, and from {least:.4} to {most:.4} before it and on a fresh start"
        );
        let mut figures = vec![("brightness", found / usual[0])];
        if profile.is_temporal && fresh[0].size() == scene.output_size {
            let truth = scene.truth(CUT as u32).image;
            let [own, goal] = [&across[CUT], &fresh[0]].map(|result| psnr(result, &truth));
            summary +=
                &format!("\n{own:.2} dB against ground truth, and {goal:.2} dB on a fresh start");
            figures.extend([("psnr", own), ("psnr-on-a-fresh-start", goal)]);
            if profile.takes_reset() {
                let (likeness, least) = (psnr(&across[CUT], &fresh[0]), goal + FORGETTING);
                holds &= likeness >= least;
                summary += &format!(
                    "\n{likeness:.2} dB against that fresh start, where a reset needs {least:.2} dB"
                );
                figures.push(("psnr-against-a-fresh-start", likeness));
            } else if own < goal - GHOSTING {
                let warning = "the old view shows after a cut, and the manifest gives no uniform the fact `reset`";
                warnings.push(warning.into());
            }
        }
        let mut check = Check {
            scene: Some(scene.label()),
            definition: definition(&[BRIGHTNESS, FORGETTING], &scene),
            hint: (!holds).then(|| HINT.into()),
            ..Check::new(CheckKind::Cut, Outcome::of(holds), summary)
        };
        figures
            .into_iter()
            .for_each(|(name, value)| check.record(name, value));
        Ok(Some(check))
    }

    /// The result of each frame, from a fresh start.
    fn results(&self, stimuli: &[Stimulus]) -> Result<Vec<Image>, Stop> {
        let frames = (self.port).frames(stimuli.iter().cloned().map(Ok::<_, Stop>), self.words);
        let result = |(stimulus, record): (Stimulus, FrameRecord)| {
            Ok(self.port.radiance(&record.end, stimulus.facts.exposure)?)
        };
        frames.map(|frame| result(frame?)).collect()
    }
}
