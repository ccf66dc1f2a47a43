//! The reference: upstream's SPIR-V goes straight to a Vulkan driver by wgpu's passthrough, or runs on
//! the CPU. Neither naga nor the translator touches it.

use rayon::prelude::*;
use rspirv::spirv::Capability;
use wgpu::Features;

use super::device::Device;
use super::gpu::Gpu;
use crate::upstream::{CompiledPass, Compilers, Source, SpirvStage, compile_pass};
use crate::{Job, ReferenceApi, ReferenceDriver};

pub(crate) struct Reference {
    /// A GPU is on the port's adapter, but not held to the target.
    pub device: Device,
    compilers: Compilers,
}

impl Reference {
    /// `Err` says what this machine lacks.
    pub fn beside(port: &Device, job: &Job) -> Result<Self, String> {
        let compilers = Compilers::for_job(job)?;
        let takes_spirv = |gpu: &&Gpu| gpu.adapter.default_reference() == ReferenceApi::Vulkan;
        let device = match (job.reference, port.gpu().ok().filter(takes_spirv)) {
            (Some(ReferenceApi::Vulkan), None) => {
                return Err("the port is on no Vulkan adapter, so use `--reference cpu`".into());
            }
            (Some(ReferenceApi::Cpu), _) | (_, None) => Device::Cpu(*port.subgroup_sizes().start()),
            (_, Some(gpu)) => Device::Gpu(gpu.unrestricted()?.into()),
        };
        Ok(Self { device, compilers })
    }

    pub fn driver(&self) -> ReferenceDriver {
        let (api, renderer, mut versions) = match &self.device {
            Device::Gpu(gpu) => (
                ReferenceApi::Vulkan,
                gpu.adapter.name.clone(),
                vec!["Vulkan".into(), gpu.adapter.driver.clone()],
            ),
            Device::Cpu(_) => (ReferenceApi::Cpu, "the CPU".into(), Vec::new()),
        };
        versions.extend(self.compilers.versions());
        ReferenceDriver {
            api,
            renderer,
            version: versions.join(", "),
        }
    }

    /// Compiles all passes at once, since a compiler is slow to start.
    pub fn compile(&self, sources: &[Source<'_>]) -> Vec<Result<CompiledPass, String>> {
        let compilers = &self.compilers;
        let compile = |&source| compile_pass(compilers, source);
        sources.par_iter().map(compile).collect()
    }

    /// `Err` says why the device cannot run these shaders.
    pub fn check_support(&self, stages: &[SpirvStage]) -> Result<(), String> {
        let Device::Gpu(gpu) = &self.device else {
            return Ok(());
        };
        let mut lacking = Features::empty();
        for &capability in stages.iter().flat_map(|stage| &stage.capabilities) {
            lacking |= feature(capability)? - gpu.device.features();
        }
        match lacking.is_empty() {
            true => Ok(()),
            false => Err(format!(
                "{} lacks what upstream uses: {lacking}",
                gpu.adapter.name
            )),
        }
    }
}

/// What the device must have for a capability. `Err` if wgpu cannot enable it.
fn feature(capability: Capability) -> Result<Features, String> {
    use Capability::*;
    match capability {
        Shader
        | Matrix
        | ImageQuery
        | DerivativeControl
        | ImageGatherExtended
        | Sampled1D
        | Image1D
        | SampledCubeArray
        | ImageCubeArray
        | SampleRateShading
        | InterpolationFunction
        | StorageImageExtendedFormats
        | StorageImageReadWithoutFormat
        | StorageImageWriteWithoutFormat
        | DemoteToHelperInvocation => Ok(Features::empty()),
        Float16 | StorageBuffer16BitAccess | UniformAndStorageBuffer16BitAccess => {
            Ok(Features::SHADER_F16)
        }
        Int16 => Ok(Features::SHADER_I16),
        Int64 => Ok(Features::SHADER_INT64),
        Float64 => Ok(Features::SHADER_F64),
        GroupNonUniform
        | GroupNonUniformVote
        | GroupNonUniformArithmetic
        | GroupNonUniformBallot
        | GroupNonUniformShuffle
        | GroupNonUniformShuffleRelative
        | GroupNonUniformQuad => Ok(Features::SUBGROUP),
        ClipDistance => Ok(Features::CLIP_DISTANCES),
        Geometry => Ok(Features::PRIMITIVE_INDEX),
        MultiView => Ok(Features::MULTIVIEW),
        FragmentBarycentricKHR => Ok(Features::SHADER_BARYCENTRICS),
        _ => Err(format!(
            "it needs the SPIR-V capability {capability:?}, which wgpu does not enable"
        )),
    }
}
