//! The reference: upstream's SPIR-V goes straight to a Vulkan driver by wgpu's passthrough. It
//! shares the port's runner, and neither naga nor the translator touches it.

use rayon::prelude::*;
use rspirv::spirv::Capability;
use shaderport_plan::interface::Binding;
use shaderport_plan::wiring::Wiring;
use wgpu::Features;

use super::gpu::{Gpu, WgpuProgram};
use crate::upstream::{CompiledPass, Compilers, Source, SpirvStage, compile_pass};
use crate::{Adapter, Job, ReferenceDriver};

pub(crate) struct Vulkan {
    /// On the port's adapter, but not held to the target.
    gpu: Gpu,
    compilers: Compilers,
}

impl Vulkan {
    /// `Err` says what this machine lacks.
    pub fn beside(port: &Gpu, job: &Job) -> Result<Self, String> {
        let compilers = Compilers::for_job(job)?;
        check_adapter(&port.adapter)?;
        Ok(Self {
            gpu: port.unrestricted()?,
            compilers,
        })
    }

    pub fn driver(&self) -> ReferenceDriver {
        let adapter = &self.gpu.adapter;
        ReferenceDriver {
            api: crate::ReferenceApi::Vulkan,
            renderer: adapter.name.clone(),
            version: [
                vec!["Vulkan".into(), adapter.driver.clone()],
                self.compilers.versions(),
            ]
            .concat()
            .join(", "),
        }
    }

    /// Compiles all passes at once, since a compiler is slow to start.
    pub fn compile(&self, sources: &[Source<'_>]) -> Vec<Result<CompiledPass, String>> {
        let compilers = &self.compilers;
        let compile = |&source| compile_pass(compilers, source);
        sources.par_iter().map(compile).collect()
    }

    /// `Err` says why the device cannot run the pass.
    pub fn load(
        &self,
        stages: Vec<SpirvStage>,
        bindings: Vec<Binding>,
        wiring: &Wiring,
    ) -> Result<WgpuProgram, String> {
        let mut lacking = Features::empty();
        for &capability in stages.iter().flat_map(|stage| &stage.capabilities) {
            lacking |= feature(capability)? - self.gpu.device.features();
        }
        if !lacking.is_empty() {
            let name = &self.gpu.adapter.name;
            return Err(format!("{name} lacks what upstream uses: {lacking}"));
        }
        WgpuProgram::of_spirv(&self.gpu, stages, bindings, wiring)
    }
}

pub(crate) fn check_adapter(adapter: &Adapter) -> Result<(), String> {
    match adapter.backend == wgpu::Backend::Vulkan.to_str() {
        true => Ok(()),
        false => Err(format!("{} is not a Vulkan adapter", adapter.name)),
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
