//! What shaderport's own tests reach inside for. Only they turn on the feature `testing`.

mod prover;

use std::sync::{Mutex, MutexGuard, Once};

pub use crate::explain::Fidelity;
pub use crate::{Given, Rendered};
pub use prover::Prover;

/// Runs the port on its own history through a scene. With `absent`, optional inputs are left out.
pub fn free_run(
    job: &crate::Job,
    scene: &scene::Scene,
    absent: bool,
) -> Result<Vec<Rendered>, crate::Error> {
    Ok(crate::run::golden::free_run(job, scene, absent)?)
}

/// The same, as a runner is given it.
pub fn golden_frames_of(
    job: &crate::Job,
    scene: &scene::Scene,
) -> Result<Vec<crate::GoldenFrame>, crate::Error> {
    Ok(crate::run::golden::frames_of(job, scene, false)?)
}

/// The plan that the oracle runs a job's port by, and each pass's wiring and bindings. It needs no GPU.
pub fn plan(
    job: &crate::Job,
) -> Result<(shaderport_plan::Plan, Vec<crate::backend::side::WiredPass>), crate::Error> {
    Ok(crate::backend::side::wire_port(
        &job.manifest,
        &job.wgsl,
        None,
    )?)
}

/// Figures of a picture against ground truth.
pub mod metrics {
    pub use crate::check::metrics::*;
}

/// The built-in scenes.
pub mod scene {
    pub use crate::scene::*;
}

/// One draw or dispatch on plain data.
pub mod runner {
    pub use crate::backend::gpu::Gpu;
    pub use crate::backend::gpu::runner::*;
    pub use crate::scene::encode::shape::{MeasuredShape, Plane, SAMPLES};
    pub use crate::scene::encode::texels::Texels;
}

/// Keeps other tests off a real GPU until the result is dropped. On a software driver they run side by side.
pub fn gpu() -> Option<MutexGuard<'static, ()>> {
    static TESTS: Mutex<()> = Mutex::new(());
    static PROBED: Once = Once::new();
    PROBED.call_once(|| drop(crate::probe()));
    crate::backend::gpu::lock_unless_software(&TESTS)
}

/// The verdict of a run in which the reference's device, or else the port's, is destroyed before its first work.
pub fn verify_on_lost_device(job: &crate::Job, is_reference: bool) -> crate::Verdict {
    let destroy = |devices: &crate::backend::devices::Devices<'_>| match &devices.upstream {
        Ok(upstream) if is_reference => upstream.pipelines[0].pipeline.gpu.device.destroy(),
        _ => devices
            .device
            .gpu()
            .expect("it runs on one")
            .device
            .destroy(),
    };
    crate::with_large_stack(|| crate::run::verify::judge(job, destroy)).expect("the job is good")
}
