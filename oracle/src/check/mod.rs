//! The comparisons, each with its name and its tolerance.

mod differences;
pub(crate) mod frame;
pub(crate) mod free;
pub(crate) mod keys;
pub(crate) mod metrics;
mod order;
pub(crate) mod pass_run;
mod picture;
mod resolve;
mod shown;
mod taa;
mod tally;
mod target;
mod truth;
pub(crate) mod upstream;
pub(crate) mod watch;

use crate::job::sha256;
use crate::scene::Scene;

/// A short digest of a check's constants and of its scene: both its settings and a sample of what
/// it shows, rounded so that another machine's arithmetic gives the same.
fn definition(constants: &[f64], scene: &Scene) -> String {
    let small = scene.with_render_size([12, 8].into());
    let samples = small.frame(small.frames - 1).samples;
    let sum = |fact: fn(&crate::scene::Sample) -> f64| {
        samples
            .cells
            .iter()
            .map(fact)
            .filter(|value| value.is_finite())
            .sum::<f64>()
    };
    let shown = [
        sum(|sample| sample.radiance.element_sum()),
        sum(|sample| sample.distance),
        sum(|sample| sample.previous_uv.element_sum()),
    ];
    sha256(&format!("{constants:?} {scene:?} {shown:.4?}"))[..16].to_owned()
}
