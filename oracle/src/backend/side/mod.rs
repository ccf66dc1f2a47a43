//! One side of the comparison: upstream or a port, compiled and wired as the plan says.

mod frame;
mod record;

use std::sync::{Arc, LazyLock};

use shaderport_manifest::{Element, Manifest};
use shaderport_plan::Plan;
use shaderport_plan::interface::{Binding, Number, WordTypes};
use shaderport_plan::resources::{Resource, Resources, SideKind};
use shaderport_plan::steps::Steps;
use shaderport_plan::wgsl::Entry;
use shaderport_plan::wiring::{Wirer, Wiring, widen};

use crate::backend::call::{Call, CallBuilder};
use crate::backend::cpu::inputs::Compiled;
use crate::backend::device::Device;
use crate::backend::gpu::WgpuProgram;
use crate::backend::program::Program;
use crate::backend::reference::Reference;
use crate::backend::target;
use crate::error::Stop;
use crate::job::reflect::reflect;
use crate::job::reshape::TARGET_SIZE;
use crate::job::wgsl::map_with_large_stacks;
use crate::upstream::shim::TARGET_HEIGHT;
use crate::upstream::{Clamping, Source};
use crate::{Edit, Error, Job, Wgsl};
pub(crate) use record::{FrameRecord, History, PassRecord, Snapshot};

pub(crate) struct Side<'a> {
    pub manifest: &'a Manifest,
    pub resources: Resources,
    pub steps: Steps,
    /// Parallel to the manifest's passes.
    pub passes: Arc<[(Wiring, Program)]>,
    pub device: Device,
    /// Parallel to the passes, on a GPU.
    pub pipelines: Arc<[WgpuProgram]>,
    /// Uniform fields, each with an expression that takes the place of the manifest's.
    pub overrides: &'a [(String, String)],
    /// Only a side that cuts its own loops short has none.
    pub guard: Option<Box<dyn Guard + 'a>>,
}

/// Sees each call of a side before the GPU does.
pub(crate) trait Guard: Send {
    /// `Err` keeps the call from the GPU.
    fn admit(&self, side: &Side<'_>, pass: usize, call: &Call) -> Result<(), Stop>;

    /// Whether the code alone shows that every pass ends.
    fn is_sure(&self, side: &Side<'_>) -> bool;

    /// Tells it whether the frames from now on are known to end.
    fn vouch(&self, has_ended: bool);

    /// Tells it that some invocation of the next frame runs long.
    fn warn(&self);
}

pub(crate) type NewGuard = for<'a> fn(&'a Job) -> Box<dyn Guard + 'a>;

pub(crate) type Upstream<'a> = Side<'a>;
pub(crate) type Port<'a> = Side<'a>;

/// The uniforms that the shim may add to upstream, and reshaping to a port, with their values.
static ADDED_UNIFORMS: LazyLock<[(String, String); 2]> = LazyLock::new(|| {
    [
        (TARGET_HEIGHT, "target_size.y"),
        (TARGET_SIZE, "target_size"),
    ]
    .map(|(name, value)| (name.into(), value.into()))
});

/// A pass of a port before any device has seen it.
pub(crate) type WiredPass = (Wiring, Vec<Binding>, Vec<Entry>);

pub(crate) fn wire_port(
    manifest: &Manifest,
    wgsl: &Wgsl,
    upstream: Option<&Upstream<'_>>,
) -> Result<(Plan, Vec<WiredPass>), Stop> {
    let (mut plan, mut reflections) = (Plan::new(manifest, wgsl.side()), Vec::new());
    for (index, pass) in manifest.passes.iter().enumerate() {
        let theirs = upstream.map(|upstream| &upstream.passes[index].0.interface);
        let reflection = reflect(manifest, pass, wgsl, theirs)?;
        widen(&mut plan.resources, manifest, pass, &reflection.interface);
        reflections.push(reflection);
    }
    let mut wired = Vec::new();
    for (pass, own) in manifest.passes.iter().zip(reflections) {
        let wiring = Wiring::new(manifest, pass, &plan.resources, own.interface)?;
        wired.push((wiring, own.bindings, own.entries));
    }
    if let Some(shipped) = &wgsl.plan {
        plan.steps = shipped.steps.clone();
    }
    Ok((plan, wired))
}

/// Empty on the CPU. `refused` is given the first pass that the device refuses, and why.
fn pipelines(
    device: &Device,
    passes: &[(Wiring, Program)],
    refused: impl Fn(usize, String) -> Stop,
) -> Result<Arc<[WgpuProgram]>, Stop> {
    let Device::Gpu(gpu) = device else {
        return Ok(Arc::default());
    };
    let all = map_with_large_stacks(passes, |(wiring, program)| {
        WgpuProgram::new(gpu, program, wiring)
    });
    let all = all.into_iter().enumerate();
    all.map(|(pass, own)| own.map_err(|cause| refused(pass, cause)))
        .collect()
}

impl<'a> Side<'a> {
    /// Upstream, and how its text was changed.
    pub fn upstream(
        reference: &Reference,
        job: &'a Job,
        clamping: Clamping,
    ) -> Result<(Self, Vec<Edit>), Stop> {
        let Job { manifest, glsl, .. } = job;
        let Plan {
            resources, steps, ..
        } = Plan::new(manifest, SideKind::Upstream);
        let (mut passes, mut edits) = (Vec::new(), Vec::new());
        let source = |pass| Source {
            manifest,
            pass,
            glsl,
            clamping,
        };
        let sources: Vec<_> = manifest.passes.iter().map(source).collect();
        for (source, compiled) in sources.iter().zip(reference.compile(&sources)) {
            let cannot_run = |cause| source.cannot_run(cause);
            let mut compiled = compiled.map_err(cannot_run)?;
            compiled.edits.retain(|edit| !edits.contains(edit));
            edits.extend(compiled.edits);
            let interface = compiled.interface;
            interface.check_single_source().map_err(cannot_run)?;
            let wiring = Wiring::new(manifest, source.pass, &resources, interface)?;
            reference
                .check_support(&compiled.stages)
                .map_err(cannot_run)?;
            let mut program = Program::new(compiled.bindings, &wiring, None);
            program.spirv = compiled.stages;

            passes.push((wiring, program));
        }
        let refused = |pass: usize, cause| sources[pass].cannot_run(cause);
        let pipelines = pipelines(&reference.device, &passes, refused)?;
        let upstream = Self {
            manifest,
            resources,
            passes: passes.into(),
            device: reference.device.clone(),
            pipelines,
            steps,
            overrides: &*ADDED_UNIFORMS,
            guard: None,
        };
        Ok((upstream, edits))
    }

    pub fn port(
        device: &Device,
        manifest: &'a Manifest,
        wgsl: &Wgsl,
        upstream: Option<&Upstream<'_>>,
    ) -> Result<Self, Stop> {
        let (
            Plan {
                resources, steps, ..
            },
            wired,
        ) = wire_port(manifest, wgsl, upstream)?;

        let (mut passes, target) = (Vec::new(), manifest.capabilities()?);
        let refused = |pass: usize, cause| Stop::Refused {
            pass: manifest.passes[pass].name.to_string(),
            cause,
        };
        for (pass, (wiring, bindings, entries)) in manifest.passes.iter().zip(wired) {
            let shipped = wgsl.layouts.get(pass.name.as_str()).map(Vec::as_slice);
            let mut program = Program::new(bindings, &wiring, shipped);
            program.entries = entries;
            program.second_dispatch = steps.passes[passes.len()].second_dispatch;
            target::check(&target, &program, &wiring)
                .map_err(|cause| refused(passes.len(), cause))?;
            if let Device::Gpu(gpu) = device {
                (gpu.check_support(&program.bindings, &wiring)).map_err(Stop::Unavailable)?;
            }
            passes.push((wiring, program));
        }
        Ok(Self {
            manifest,
            resources,
            steps,
            pipelines: pipelines(device, &passes, refused)?,
            passes: passes.into(),
            device: device.clone(),
            overrides: &*ADDED_UNIFORMS,
            guard: None,
        })
    }

    /// A copy that shares its pipelines.
    pub fn unguarded(&self) -> Self {
        Self {
            resources: self.resources.clone(),
            steps: self.steps.clone(),
            passes: self.passes.clone(),
            device: self.device.clone(),
            pipelines: self.pipelines.clone(),
            guard: None,
            ..*self
        }
    }

    pub fn guarded(self, guard: Box<dyn Guard + 'a>) -> Self {
        Self {
            guard: Some(guard),
            ..self
        }
    }

    pub fn compiled(&self, pass: usize) -> Compiled<'_> {
        let (wiring, program) = &self.passes[pass];
        Compiled {
            program,
            wiring,
            resources: &self.resources,
            converted: Vec::new(),
        }
    }

    pub fn is_port(&self) -> bool {
        self.resources.side != SideKind::Upstream
    }

    pub fn is_hand_written(&self) -> bool {
        self.resources.side == SideKind::HandWrittenPort
    }

    /// What makes the calls of the pass at `index`.
    pub fn pass(&self, index: usize) -> CallBuilder<'_> {
        CallBuilder {
            wirer: Wirer::new(self.manifest, &self.manifest.passes[index], &self.resources),
            wiring: &self.passes[index].0,
            steps: &self.steps.passes[index],
            overrides: self.overrides,
        }
    }

    /// Every uniform that the port reads has a value.
    pub fn check_uniforms(&self) -> Result<(), Error> {
        Ok((0..self.passes.len()).try_for_each(|index| self.pass(index).check_uniforms())?)
    }

    /// How each buffer's words are typed, by resource: as the manifest says, or upstream declares, or else the port.
    pub fn words(&self, upstream: Option<&Upstream<'_>>) -> Vec<WordTypes> {
        let words = |(index, resource): (usize, &Resource)| {
            let theirs = upstream.iter().flat_map(|upstream| upstream.passes.iter());
            let mut slots = (theirs.chain(self.passes.iter()))
                .flat_map(|(wiring, _)| wiring.buffers.iter().zip(&wiring.interface.buffers));
            let number = match self.manifest.buffers.get(&resource.name)?.element {
                Some(Element::F32) => Number::Float,
                Some(Element::I32) => Number::Sint,
                Some(_) => Number::Uint,
                None => return Some(slots.find(|own| own.0.resource == index)?.1.words.clone()),
            };
            let (head, repeat) = (Vec::new(), vec![number]);
            Some(WordTypes { head, repeat })
        };
        let all = self.resources.iter().enumerate().map(words);
        all.map(Option::unwrap_or_default).collect()
    }
}
