//! One side's pass as the code of `shaderport_ir`.

use shaderport_ir::code::{Binding, Modelled, Shader};
use shaderport_ir::front;
use shaderport_ir::replay::inputs::{Sampler, Test};
use shaderport_manifest::{Compare, Filter, Sampling};
use shaderport_plan::interface::Slot;
use shaderport_plan::wgsl::Entry;
use shaderport_plan::wiring::Wiring;

use crate::backend::gpu::WgpuProgram;
use crate::upstream::SpirvStage;

/// The fragment or compute shader, then the vertex shader if the pass draws.
/// `constants` is parallel to the interface's, and `None` leaves one at its default.
pub(crate) fn compile(
    wiring: &Wiring,
    program: &WgpuProgram,
    constants: &[Option<f64>],
) -> Modelled<Vec<Shader>> {
    compile_stages(wiring, &program.spirv, &program.entries, constants)
}

/// A side has either SPIR-V or WGSL.
pub(crate) fn compile_stages(
    wiring: &Wiring,
    spirv: &[SpirvStage],
    wgsl: &[Entry],
    constants: &[Option<f64>],
) -> Modelled<Vec<Shader>> {
    let constant = |key: String| {
        let mut given = wiring.interface.constants.iter().zip(constants);
        *given.find(|(slot, _)| slot.key == key)?.1
    };
    let overrides = |declared: &naga::Override| constant(override_key(declared)?);
    let from_wgsl = |entry: &Entry| {
        front::wgsl::compile(&front::wgsl::Source {
            text: &entry.text,
            module: &entry.module,
            entry: &entry.module.entry_points[entry.index],
            overrides: &overrides,
        })
    };
    let from_spirv =
        |stage: &SpirvStage| front::spirv::compile(&stage.words, &|id| constant(id.to_string()));
    let upstreams = spirv.iter().map(from_spirv);
    (upstreams.chain(wgsl.iter().map(from_wgsl))).collect()
}

/// What a pipeline's constants call it.
pub(crate) fn override_key(declared: &naga::Override) -> Option<String> {
    let id = declared.id.map(|id| id.to_string());
    id.or(declared.name.clone())
}

/// What stands at one of the code's bindings.
pub(crate) fn slot<'a>(program: &'a WgpuProgram, at: &Binding) -> Option<&'a Slot> {
    let mut bindings = program.bindings.iter();
    let own = bindings.find(|own| (own.group, own.binding) == (at.group, at.binding))?;
    own.slot.elements().get(at.element as usize)
}

/// The resources that a slot is wired to.
pub(crate) fn resources(wiring: &Wiring, slot: &Slot) -> Vec<usize> {
    let texture = |index: &usize| wiring.textures[*index].resource;
    match slot {
        Slot::Texture(index) | Slot::Image(index, _) => vec![texture(index)],
        Slot::Images(images) => images.indexes.iter().map(texture).collect(),
        Slot::Buffer { index, .. } => vec![wiring.buffers[*index].resource],
        _ => Vec::new(),
    }
}

pub(crate) fn sampler(sampling: Sampling) -> Sampler {
    Sampler {
        is_linear: sampling.filter == Filter::Linear,
        blends_levels: sampling.mip_filter == Filter::Linear,
        wrap: sampling.wrap,
        test: sampling.compare.map(test),
    }
}

pub(crate) fn test(compare: Compare) -> Test {
    match compare {
        Compare::Never => |_, _| false,
        Compare::Less => |new, held| new < held,
        Compare::Equal => |new, held| new == held,
        Compare::Greater => |new, held| new > held,
        Compare::NotEqual => |new, held| new != held,
        Compare::GreaterEqual => |new, held| new >= held,
        Compare::Always => |_, _| true,
        _ => |new, held| new <= held,
    }
}
