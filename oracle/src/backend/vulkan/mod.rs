//! The Vulkan reference: upstream's GLSL through glslang, and its SPIR-V straight to the driver by
//! wgpu's passthrough. It shares the port's runner, and neither naga nor the translator touches it.

mod adapt;
mod clamp;
mod editor;
mod fields;
mod glslang;
mod handles;
mod prepare;
mod reflect;
#[cfg(test)]
mod tests;
mod varyings;

use rayon::prelude::*;

use shaderport_webgpu::copier::Spared;

use super::wgpu::runner::{Code, Module, Shaders};
use super::wgpu::{Gpu, WgpuProgram};
use super::{CompiledPass, Program, ReferenceBackend, Replayable, Written};
use crate::GlDriver;
use crate::error::Stop;
use crate::glsl::Source;
use crate::plan::call::Call;
use crate::plan::resources::Resources;
use crate::plan::wiring::Wiring;
use crate::timing::{Stopwatch, Timed};
pub(crate) use glslang::Glslang;
use prepare::Unit;
pub(crate) use prepare::{SpirvPass, SpirvStage, prepare};

pub(crate) struct Vulkan {
    /// On the port's adapter, but not held to the target.
    gpu: Gpu,
    glslang: Glslang,
}

impl Vulkan {
    /// `Err` says what this machine lacks.
    pub fn beside(port: &Gpu) -> Result<Self, String> {
        let glslang = Glslang::find()?;
        check_adapter(&port.adapter)?;
        Ok(Self {
            gpu: port.unrestricted()?,
            glslang,
        })
    }
}

pub(crate) fn check_adapter(adapter: &crate::Adapter) -> Result<(), String> {
    match adapter.backend == wgpu::Backend::Vulkan.to_str() {
        true => Ok(()),
        false => Err(format!("{} is not a Vulkan adapter", adapter.name)),
    }
}

impl ReferenceBackend for Vulkan {
    fn driver(&self) -> GlDriver {
        let adapter = &self.gpu.adapter;
        GlDriver {
            renderer: adapter.name.clone(),
            version: format!(
                "Vulkan, {}, glslang {}",
                adapter.driver, self.glslang.version
            ),
        }
    }

    fn is_on(&self, adapter: &str) -> bool {
        self.gpu.adapter.name == adapter
    }

    fn prepare(&self, sources: &[Source<'_>]) {
        // Its answers are kept, errors too.
        let glslang = &self.glslang;
        sources
            .par_iter()
            .for_each(|&source| drop(prepare(glslang, source)));
    }

    fn compile(&self, source: Source<'_>, resources: &Resources) -> Result<CompiledPass, Stop> {
        let cannot_run = |cause| source.cannot_run(cause);
        let prepared = prepare(&self.glslang, source).map_err(cannot_run)?;
        let lacking = prepared.features - self.gpu.device.features();
        if !lacking.is_empty() {
            return Err(cannot_run(format!(
                "{} lacks what upstream uses: {lacking}",
                self.gpu.adapter.name
            )));
        }
        prepared
            .interface
            .check_single_source()
            .map_err(cannot_run)?;
        let wiring = Wiring::new(source.manifest, source.pass, resources, prepared.interface)?;
        let module = |stage: &SpirvStage| Module {
            label: stage.file.clone(),
            entry: "main".into(),
            code: Code::SpirV(stage.words.clone()),
        };
        let spirv = prepared.spirv;
        let shaders = match &spirv.stages[..] {
            [fragment, vertex] => Shaders::Draw {
                vertex: module(vertex),
                fragment: module(fragment),
            },
            stages => Shaders::Compute(module(&stages[0])),
        };
        let program = WgpuProgram::new(&self.gpu, shaders, spirv.bindings.clone(), &wiring, None)
            .map_err(cannot_run)?;
        let replayable = Replayable {
            spirv,
            wiring: wiring.clone(),
            is_what_ran: true,
        };
        Ok(CompiledPass {
            wiring,
            program: Box::new(VulkanProgram {
                program,
                replayable,
            }),
            edits: prepared.edits,
            has_raw_loads: prepared.has_raw_loads,
        })
    }
}

struct VulkanProgram {
    program: WgpuProgram,
    replayable: Replayable,
}

impl Program for VulkanProgram {
    fn run(&self, wiring: &Wiring, call: &Call) -> Result<Written, String> {
        self.program.run(wiring, call)
    }

    fn replayable(&self) -> Option<&Replayable> {
        Some(&self.replayable)
    }
}

impl Timed for VulkanProgram {
    fn stopwatch<'a>(
        &'a self,
        wiring: &'a Wiring,
        call: &'a Call,
        spared: &[Spared],
    ) -> Result<Stopwatch<'a>, String> {
        self.program.stopwatch(wiring, call, spared)
    }
}
