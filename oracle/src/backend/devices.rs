//! The devices of one run: the port's, and the reference with upstream compiled on it.

use std::sync::{Mutex, MutexGuard};

use shaderport_webgpu::Language;

use crate::backend::device::Device;
use crate::backend::reference::Reference;
use crate::backend::side::{NewGuard, Port, Side, Upstream};
use crate::error::Stop;
use crate::upstream::{Clamping, Compilers};
use crate::{Adapter, Edit, Error, Job, ReferenceApi, Verdict, Wgsl};

const NO_OPENGL: &str = "error: there is no OpenGL reference. Leave out `--reference gl`: upstream runs on Vulkan, which needs glslang (see `shaderport doctor`)";

/// Keeps this process's other runs off a real GPU until the result is dropped.
pub(crate) fn lock_gpu() -> Option<MutexGuard<'static, ()>> {
    static DRIVERS: Mutex<()> = Mutex::new(());
    crate::backend::gpu::lock_unless_software(&DRIVERS)
}

pub(crate) struct Devices<'a> {
    pub job: &'a Job,
    /// The port's.
    pub device: Device,
    /// `Err` says what this machine lacks.
    pub reference: Result<Reference, String>,
    /// `Err` says why upstream cannot run here.
    pub upstream: Result<Upstream<'a>, String>,
    edits: Vec<Edit>,
    new_guard: NewGuard,
}

impl<'a> Devices<'a> {
    /// Each side gets a guard from `new_guard`.
    pub fn new(job: &'a Job, new_guard: NewGuard) -> Result<Self, Stop> {
        if job.reference == Some(ReferenceApi::Gl) {
            return Err(Error::new(NO_OPENGL).into());
        }
        let device = Device::for_job(job)?;
        let reference = Reference::beside(&device, job);
        let compiled = match &reference {
            Ok(reference) => Side::upstream(reference, job, Clamping::Declared),
            Err(cause) => Err(Stop::Unavailable(cause.clone())),
        };
        device.check_alive().map_err(Stop::Unavailable)?;
        let (upstream, edits) = match compiled {
            Ok((upstream, edits)) => (Ok(upstream.guarded(new_guard(job))), edits),
            Err(Stop::Unavailable(cause)) => (Err(cause), Vec::new()),
            Err(other) => return Err(other),
        };
        Ok(Self {
            job,
            device,
            reference,
            upstream,
            edits,
            new_guard,
        })
    }

    /// A lost device takes the place of `result`, which may blame a shader for it.
    pub fn unless_lost<T>(&self, result: Result<T, Stop>) -> Result<T, Stop> {
        self.device.check_alive().map_err(Stop::Unavailable)?;
        result
    }

    pub fn port(&self, wgsl: &Wgsl) -> Result<Port<'a>, Stop> {
        let upstream = self.upstream.as_ref().ok();
        let port = Side::port(&self.device, &self.job.manifest, wgsl, upstream);
        Ok(self.unless_lost(port)?.guarded((self.new_guard)(self.job)))
    }

    /// A port whose passes are only replayed, which spares the driver from compiling them.
    pub fn port_to_replay(&self, wgsl: &Wgsl) -> Result<Port<'a>, Stop> {
        let cpu = Device::Cpu(*self.device.subgroup_sizes().start());
        Side::port(&cpu, &self.job.manifest, wgsl, self.upstream.as_ref().ok())
    }

    /// The same side with a guard of its own, so that what one thread replays never depends on another.
    pub fn twin<'s>(&self, side: &Side<'s>) -> Side<'s>
    where
        'a: 's,
    {
        side.unguarded().guarded((self.new_guard)(self.job))
    }

    /// Upstream with every load clamped, if any is not already.
    pub fn fully_clamped(&self) -> Option<Upstream<'a>> {
        let passes = &self.upstream.as_ref().ok()?.passes;
        let mut stages = passes.iter().flat_map(|(_, program)| &program.spirv);
        stages.find(|stage| stage.has_raw_loads)?;
        let reference = self.reference.as_ref().ok()?;
        let compiled = Side::upstream(reference, self.job, Clamping::Everything);
        Some(compiled.ok()?.0.guarded((self.new_guard)(self.job)))
    }

    /// `Err` says why upstream cannot run here.
    pub fn upstream(&self) -> Result<&Upstream<'a>, Stop> {
        (self.upstream.as_ref()).map_err(|cause| Stop::Unavailable(cause.clone()))
    }

    /// Records what runs each side, and how upstream was edited.
    pub fn describe(&self, verdict: &mut Verdict) {
        verdict.adapter = self.device.gpu().ok().map(|gpu| gpu.adapter.clone());
        verdict.shim.clone_from(&self.edits);
        verdict.reference = self.reference.as_ref().ok().map(Reference::driver);
    }
}

/// What this machine can run. Each `Err` says what to install.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Probe {
    /// What would run a port.
    pub adapter: Result<Adapter, String>,
    /// The version of glslang, if the reference can run with it.
    pub glslang: Result<String, String>,
    /// The same of slangc, which HLSL needs.
    pub slangc: Result<String, String>,
}

/// Looks for a wgpu adapter and the compilers, as [`crate::verify`] does.
pub fn probe() -> Probe {
    let _lock = lock_gpu();
    let adapter = super::gpu::adapter().map(|(_, described)| described);
    let [glslang, slangc] = [Language::Glsl, Language::Hlsl]
        .map(|language| Ok(Compilers::default().of(language)?.version.clone()));
    Probe {
        adapter,
        glslang,
        slangc,
    }
}
