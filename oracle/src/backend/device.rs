//! What runs a side's passes.

use std::ops::RangeInclusive;

use super::cpu::SUBGROUP_SIZE;
use super::gpu::Gpu;
use crate::Job;
use crate::error::Stop;

#[derive(Clone)]
pub(crate) enum Device {
    Gpu(Box<Gpu>),
    /// The machine of `shaderport_ir`, with the width of its subgroups.
    Cpu(u32),
}

impl Device {
    /// The device that runs the job's port.
    pub fn for_job(job: &Job) -> Result<Self, Stop> {
        let least = job.manifest.capabilities()?.min_subgroup_size;
        if job.no_gpu {
            return Ok(Self::Cpu(SUBGROUP_SIZE.max(least)));
        }
        let device = Self::Gpu(Gpu::new(&job.manifest)?.into());
        match *device.subgroup_sizes().start() {
            lanes if lanes < least => Err(Stop::Unavailable(format!(
                "the port's `min-subgroup-size` is {least}, and the adapter's subgroups may have only {lanes} lanes; use another adapter, or `--no-gpu`"
            ))),
            _ => Ok(device),
        }
    }

    /// `Err` says that there is none.
    pub fn gpu(&self) -> Result<&Gpu, String> {
        match self {
            Self::Gpu(gpu) => Ok(gpu),
            Self::Cpu(_) => Err("this needs a GPU, and runs on the CPU".into()),
        }
    }

    /// The widths that it may give a subgroup.
    pub fn subgroup_sizes(&self) -> RangeInclusive<u32> {
        match self {
            Self::Gpu(gpu) => {
                let adapter = gpu.device.adapter_info();
                adapter.subgroup_min_size..=adapter.subgroup_max_size
            }
            Self::Cpu(size) => *size..=*size,
        }
    }

    /// `Err` once any GPU of the run is lost.
    pub fn check_alive(&self) -> Result<(), String> {
        self.gpu().into_iter().try_for_each(Gpu::check_alive)
    }
}
