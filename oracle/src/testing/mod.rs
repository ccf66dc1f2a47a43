//! What shaderport's own tests reach inside for. Only they turn on the feature `testing`.

mod free_run;
mod prover;

use std::sync::{Mutex, MutexGuard, Once};

pub use crate::explain::Fidelity;
pub use free_run::{Given, Rendered, free_run};
pub use prover::Prover;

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
    pub use crate::scene::encode::shape::{Plane, SAMPLES, Shape};
    pub use crate::scene::encode::texels::Texels;
}

/// Keeps other tests off a real GPU until the result is dropped. On a software driver they run side by side.
pub fn gpu() -> Option<MutexGuard<'static, ()>> {
    static TESTS: Mutex<()> = Mutex::new(());
    static PROBED: Once = Once::new();
    PROBED.call_once(|| drop(crate::probe()));
    crate::backend::gpu::lock_unless_software(&TESTS)
}
