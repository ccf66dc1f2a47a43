//! Scores values for a uniform by the picture that each gives.

use crate::backend::devices::{Devices, lock_gpu};
use crate::check::metrics::psnr;
use crate::error::Stop;
use crate::run::guard::LoopGuard;
use crate::scene::stimulus::episode::{Episode, Profile};
use crate::scene::{Kind, Scene};
use crate::{Error, Job};

/// Between them, the exposure changes and history is lost.
const SCENES: [Kind; 2] = [Kind::Bright, Kind::Cut];

/// For each set of uniform fields with their expressions, the port's mean PSNR against ground truth.
/// `None` where there is no ground truth for the port, or it cannot run here.
pub fn rank(job: &Job, candidates: &[Vec<(String, String)>]) -> Result<Option<Vec<f64>>, Error> {
    let profile = Profile::of(&job.manifest);
    if !profile.is_temporal {
        return Ok(None);
    }
    let _lock = lock_gpu();
    let ratio = if profile.scales { 1.5 } else { 1.0 };
    let run = || -> Result<Vec<f64>, Stop> {
        let devices = Devices::new(job, LoopGuard::boxed)?;
        let mut port = devices.port(&job.wgsl)?;
        let (words, mut scores) = (port.words(None), vec![0.0; candidates.len()]);
        for scene in SCENES.map(|kind| Scene::new(kind, ratio, job.seed())) {
            let stimuli: Vec<_> = Episode::of(scene)
                .stimuli(job.inputs())
                .collect::<Result<_, _>>()?;
            let last = scene.frames - 1;
            // Highlights would outweigh all else.
            let exposure = scene.exposure(last);
            let shown = |image: &crate::scene::Image| {
                image.map(|radiance| *radiance * exposure / (1.0 + *radiance * exposure))
            };
            let truth = shown(&scene.truth(last).image);
            for (score, candidate) in scores.iter_mut().zip(candidates) {
                port.overrides = candidate;
                let results =
                    port.free_run(stimuli.iter().cloned().map(Ok), &words, last as usize)?;
                // A picture with NaN in it is the worst.
                *score +=
                    psnr(&shown(&results[last as usize]), &truth).max(0.0) / SCENES.len() as f64;
            }
        }
        Ok(scores)
    };
    Ok(Stop::sort(run())?.ok())
}
