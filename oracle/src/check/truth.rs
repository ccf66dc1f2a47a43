//! The `truth` check: the port is nearer to the supersampled scene than it is with any likely mistake.

use glam::{DVec2, dvec2};

use super::free::{Findings, FreeScenes, Judge, Mistake, SceneRun, last, scaled};
use crate::check::metrics::{psnr, survey};
use crate::error::Stop;
use crate::scene::Kind;
use crate::{Check, CheckKind, Measurement};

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

impl Judge<'_> {
    /// One check for the still scene and one for the moving one. `metrics` gets their surveys.
    pub fn truth(
        &self,
        scenes: &FreeScenes,
        mut metrics: Option<&mut Vec<Measurement>>,
    ) -> Result<Vec<Check>, Stop> {
        let mut checks = Vec::new();
        let still = (&scenes.still, &JITTER_MISTAKES[..]);
        let moving = scenes.moving.as_ref().zip(Some(&MOTION_MISTAKES[..]));
        for (rendered, mistakes) in [still].into_iter().chain(moving) {
            let measure = |run: &SceneRun<'_>, found: &mut Findings| {
                found.results = run.results()?;
                let own = psnr(last(&found.results), &rendered.goal);
                let mut rivals = Vec::new();
                if rendered.scene.kind == Kind::Still {
                    rivals.push(("no resolve", psnr(&rendered.unresolved, &rendered.goal)));
                }
                for &mistake in mistakes {
                    let result = run.result_with(mistake)?;
                    rivals.push((mistake.name, psnr(&result, &rendered.goal)));
                }
                found.record("psnr", own);
                for &(name, rival) in &rivals {
                    let key = name.replace("'s", "").replace(' ', "-");
                    found.record(&format!("psnr-with-{key}"), rival);
                    found.require(
                        own > rival || (own.is_finite() && rival.is_nan()),
                        format!("{own:.2} dB against ground truth, but {rival:.2} dB with {name}"),
                    );
                }
                let best = rivals.into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
                let (best, best_psnr) = best.unwrap_or_default();
                found.summary = format!(
                    "{own:.2} dB against ground truth; the best rival, with {best}, has {best_psnr:.2} dB"
                );
                Ok(())
            };
            let factors: Vec<f64> = mistakes
                .iter()
                .flat_map(|mistake| mistake.factors.map(|factor| factor.to_array()).concat())
                .collect();
            let (check, results) = self.apply(CheckKind::Truth, rendered, &factors, measure)?;
            checks.push(check);
            if let Some(metrics) = &mut metrics {
                metrics.extend(survey(&rendered.scene, &results));
            }
        }
        Ok(checks)
    }
}
