//! One side's pass, whatever runs it: its shaders, its bindings, and their code in `shaderport_ir`.

use std::sync::OnceLock;

use shaderport_ir::code::{Binding, Modelled, Shader};
use shaderport_ir::front;
use shaderport_ir::replay::inputs::{Sampler, Test};
use shaderport_manifest::{Compare, Filter, Sampling};
use shaderport_plan::interface::{self, Slot};
use shaderport_plan::layout;
use shaderport_plan::steps::SecondDispatch;
use shaderport_plan::wgsl::Entry;
use shaderport_plan::wiring::Wiring;
use shaderport_webgpu::layout::{IMMEDIATES, LayoutEntry};

use crate::upstream::SpirvStage;

pub(crate) struct Program {
    pub bindings: Vec<interface::Binding>,
    /// The layout that the host is given, or else the one that the bindings make.
    pub layout: Vec<LayoutEntry>,
    /// The fragment or compute shader, then the vertex shader, of the port.
    pub entries: Vec<Entry>,
    /// The same of upstream.
    pub spirv: Vec<SpirvStage>,
    /// Parallel to the interface's samplers: the wiring's, as far as the layout allows them.
    pub samplers: Vec<Sampling>,
    pub second_dispatch: Option<SecondDispatch>,
    variants: OnceLock<Box<Variant>>,
}

/// The code with one set of values for the specialization constants, and the next set met.
struct Variant {
    constants: Vec<Option<u64>>,
    shaders: Modelled<Vec<Shader>>,
    next: OnceLock<Box<Variant>>,
}

impl Program {
    /// It has no shaders yet. `shipped` is the layout that the host is given.
    pub fn new(
        bindings: Vec<interface::Binding>,
        wiring: &Wiring,
        shipped: Option<&[LayoutEntry]>,
    ) -> Self {
        let filtering = Vec::from_iter(wiring.samplers.iter().map(|own| own.is_linear()));
        let own = || layout::entries(&bindings, &wiring.interface, &filtering);
        let mut layout: Vec<_> = shipped.map_or_else(own, <[_]>::to_vec);
        layout.retain(|entry| (entry.group, entry.binding) != IMMEDIATES);
        Self {
            samplers: samplers_within(&layout, &bindings, wiring),
            bindings,
            layout,
            entries: Vec::new(),
            spirv: Vec::new(),
            second_dispatch: None,
            variants: OnceLock::new(),
        }
    }

    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        (self.bindings.iter()).flat_map(|binding| binding.slot.elements())
    }

    /// The bytes of its immediates, or 0.
    pub fn immediate_size(&self, wiring: &Wiring) -> u32 {
        let mut bindings = self.bindings.iter();
        match bindings
            .find(|own| (own.group, own.binding) == IMMEDIATES)
            .map(|own| &own.slot)
        {
            Some(&Slot::Block { index, .. }) => {
                wiring.interface.blocks[index].size.next_multiple_of(16) as u32
            }
            _ => 0,
        }
    }

    /// The file of each shader.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let upstreams = self.spirv.iter().map(|stage| stage.file.as_str());
        upstreams.chain(self.entries.iter().map(|entry| entry.file.as_str()))
    }

    /// The fragment or compute shader, then the vertex shader if the pass draws. Each is compiled once.
    /// `constants` is parallel to the interface's, and `None` leaves one at its default.
    pub fn code(&self, wiring: &Wiring, constants: &[Option<f64>]) -> Modelled<&[Shader]> {
        let bits = Vec::from_iter(constants.iter().map(|value| value.map(f64::to_bits)));
        let mut slot = &self.variants;
        loop {
            let variant = slot.get_or_init(|| {
                Box::new(Variant {
                    constants: bits.clone(),
                    shaders: compile_stages(wiring, &self.spirv, &self.entries, constants),
                    next: OnceLock::new(),
                })
            });
            if variant.constants == bits {
                return variant.shaders.as_deref().map_err(String::clone);
            }
            slot = &variant.next;
        }
    }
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
pub(crate) fn slot<'a>(program: &'a Program, at: &Binding) -> Option<&'a Slot> {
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

/// The wiring's samplers, as far as `layout` allows them.
fn samplers_within(
    layout: &[LayoutEntry],
    bindings: &[interface::Binding],
    wiring: &Wiring,
) -> Vec<Sampling> {
    let mut samplers = wiring.samplers.clone();
    for entry in layout {
        let is_here =
            |at: &&interface::Binding| (at.group, at.binding) == (entry.group, entry.binding);
        for slot in bindings
            .iter()
            .filter(is_here)
            .flat_map(|at| at.slot.elements())
        {
            if let Slot::Sampler(index) = *slot {
                samplers[index] = layout::sampling_within(entry.ty, samplers[index]);
            }
        }
    }
    samplers
}
