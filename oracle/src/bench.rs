//! The devices of one run: the port's, and the reference with upstream compiled on it.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::backend::ReferenceBackend;
use crate::backend::gl::OpenGl;
use crate::backend::vulkan::Vulkan;
use crate::backend::wgpu::Gpu;
use crate::error::Stop;
use crate::glsl::Clamping;
use crate::side::{Port, Shimmed, Upstream};
use crate::{Error, Job, ReferenceApi, Verdict, Wgsl};

/// NVIDIA's driver deadlocks when threads make and destroy devices at the same time.
pub(crate) fn take_turn() -> MutexGuard<'static, ()> {
    static DRIVERS: Mutex<()> = Mutex::new(());
    DRIVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Bench<'a> {
    pub job: &'a Job,
    pub gpu: Gpu,
    pub reference: Option<Reference>,
    /// `Err` says why upstream cannot run here.
    pub upstream: Result<Upstream<'a>, String>,
    shimmed: Shimmed,
    /// Why Vulkan, which is installed, was passed over for OpenGL.
    passed_over: Option<Stop>,
}

type Reference = (ReferenceApi, Box<dyn ReferenceBackend>);

/// A reference, if this machine has it, and what it made of upstream.
type Attempt<'a> = (Option<Reference>, Result<(Upstream<'a>, Shimmed), Stop>);

fn attempt<'a>(api: ReferenceApi, gpu: &Gpu, job: &'a Job) -> Attempt<'a> {
    let opened: Result<Box<dyn ReferenceBackend>, _> = match api {
        ReferenceApi::Vulkan => Vulkan::beside(gpu).map(|found| Box::new(found) as _),
        ReferenceApi::Gl => OpenGl::new(&gpu.adapter.name).map(|found| Box::new(found) as _),
    };
    match opened {
        Ok(backend) => {
            let compiled = Upstream::compile(&*backend, job, Clamping::Declared);
            (Some((api, backend)), compiled)
        }
        Err(cause) => (None, Err(Stop::Unavailable(cause))),
    }
}

/// The job's own reference; else Vulkan, and OpenGL where that cannot run upstream.
fn choose<'a>(gpu: &Gpu, job: &'a Job) -> (Attempt<'a>, Option<Stop>) {
    let (vulkan, refusal) = match attempt(job.reference.unwrap_or(ReferenceApi::Vulkan), gpu, job) {
        (vulkan, Err(refusal)) if job.reference.is_none() => (vulkan, refusal),
        settled => return (settled, None),
    };
    match (attempt(ReferenceApi::Gl, gpu, job), refusal) {
        ((gl, Err(Stop::Unavailable(second))), Stop::Unavailable(first)) => {
            let cause = format!("on Vulkan: {first}\non OpenGL: {second}");
            ((vulkan.or(gl), Err(Stop::Unavailable(cause))), None)
        }
        ((_, Err(_)), bad_input @ Stop::Input(_)) => ((vulkan, Err(bad_input)), None),
        (on_gl, refusal) => (on_gl, vulkan.map(|_| refusal)),
    }
}

impl<'a> Bench<'a> {
    pub fn new(job: &'a Job) -> Result<Self, Stop> {
        let gpu = Gpu::new(&job.manifest)?;
        let ((reference, compiled), passed_over) = choose(&gpu, job);
        let (upstream, shimmed) = match compiled {
            Ok((upstream, shimmed)) => (Ok(upstream), shimmed),
            Err(Stop::Unavailable(cause)) => (Err(cause), Shimmed::default()),
            Err(other) => return Err(other),
        };
        Ok(Self {
            job,
            gpu,
            reference,
            upstream,
            shimmed,
            passed_over,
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
        let (_, backend) = self
            .reference
            .as_ref()
            .filter(|_| self.shimmed.has_raw_loads)?;
        let compiled = Upstream::compile(&**backend, self.job, Clamping::Everything);
        compiled.ok().map(|(upstream, _)| upstream)
    }

    /// Records what runs each side, and how upstream was edited.
    pub fn describe(&self, verdict: &mut Verdict) {
        verdict.adapter = Some(self.gpu.adapter.clone());
        verdict.shim.clone_from(&self.shimmed.edits);
        if let Some(refusal) = &self.passed_over {
            let cause = Error::from(refusal.clone())
                .to_string()
                .replacen("error: ", "", 1);
            verdict.warnings.push(format!(
                "upstream ran on OpenGL, since the Vulkan reference cannot take it: {cause}"
            ));
        }
        if let Some((api, reference)) = &self.reference {
            verdict.reference = Some(*api);
            verdict.gl = Some(reference.driver());
            if !reference.is_on(&self.gpu.adapter.name) {
                verdict.warnings.push("the two sides run on different devices, whose filters alone can fail a correct port; WGPU_ADAPTER_NAME picks the port's".into());
            }
        }
    }
}
