//! The devices of one run: the port's, and the reference with upstream compiled on it.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::backend::ReferenceBackend;
use crate::backend::gl::OpenGl;
use crate::backend::wgpu::Gpu;
use crate::error::Stop;
use crate::glsl::Clamping;
use crate::side::{Port, Shimmed, Upstream};
use crate::{Job, Verdict, Wgsl};

/// NVIDIA's driver deadlocks when threads make and destroy devices at the same time.
pub(crate) fn take_turn() -> MutexGuard<'static, ()> {
    static DRIVERS: Mutex<()> = Mutex::new(());
    DRIVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Bench<'a> {
    pub job: &'a Job,
    pub gpu: Gpu,
    pub reference: Option<Box<dyn ReferenceBackend>>,
    /// `Err` says why upstream cannot run here.
    pub upstream: Result<Upstream<'a>, String>,
    shimmed: Shimmed,
}

impl<'a> Bench<'a> {
    pub fn new(job: &'a Job) -> Result<Self, Stop> {
        let gpu = Gpu::new(&job.manifest)?;
        let reference = OpenGl::new(&gpu.adapter.name);
        let compiled = match &reference {
            Ok(reference) => Upstream::compile(reference, job, Clamping::Declared),
            Err(cause) => Err(Stop::Unavailable(cause.clone())),
        };
        let (upstream, shimmed) = match compiled {
            Ok((upstream, shimmed)) => (Ok(upstream), shimmed),
            Err(Stop::Unavailable(cause)) => (Err(cause), Shimmed::default()),
            Err(other) => return Err(other),
        };
        Ok(Self {
            job,
            gpu,
            reference: reference.ok().map(|found| Box::new(found) as _),
            upstream,
            shimmed,
        })
    }

    pub fn port(&self, wgsl: &Wgsl) -> Result<Port<'a>, Stop> {
        Port::compile(
            &self.gpu,
            &self.job.manifest,
            wgsl,
            self.upstream.as_ref().ok(),
        )
    }

    /// Upstream with every load clamped, if any is not already.
    pub fn fully_clamped(&self) -> Option<Upstream<'a>> {
        let reference = self
            .reference
            .as_deref()
            .filter(|_| self.shimmed.has_raw_loads)?;
        let compiled = Upstream::compile(reference, self.job, Clamping::Everything);
        compiled.ok().map(|(upstream, _)| upstream)
    }

    /// Records what runs each side, and how upstream was edited.
    pub fn describe(&self, verdict: &mut Verdict) {
        verdict.adapter = Some(self.gpu.adapter.clone());
        verdict.shim.clone_from(&self.shimmed.edits);
        if let Some(reference) = &self.reference {
            verdict.gl = Some(reference.driver());
            if !reference.is_on(&self.gpu.adapter.name) {
                verdict.warnings.push("the two sides run on different devices, whose filters alone can fail a correct port; WGPU_ADAPTER_NAME picks the port's".into());
            }
        }
    }
}
