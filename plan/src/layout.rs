//! A pass's bind group layouts.

use shaderport_manifest::{Filter, Sampling};
use shaderport_webgpu::Usage;
use shaderport_webgpu::layout::{BindingType, BufferType, LayoutEntry, SampleType, SamplerType};

use crate::interface::{Binding, BufferedImages, Interface, Number, SamplerSlot, Slot};
use crate::wiring::{BoundAs, Wirer};

/// One entry for each binding. `filtering` says of each sampler whether the layout lets it filter.
pub fn entries(
    bindings: &[Binding],
    interface: &Interface,
    filtering: &[bool],
) -> Vec<LayoutEntry> {
    let is_filtered = |texture: usize| {
        let mut samplers = interface.samplers.iter().zip(filtering);
        samplers
            .any(|(slot, &filters)| filters && !slot.compares && slot.textures.contains(&texture))
    };
    let entry = |binding: &Binding| {
        let elements = binding.slot.elements();
        let filters = elements.iter().any(|slot| match *slot {
            Slot::Texture(index) => is_filtered(index),
            Slot::Sampler(index) => filtering[index],
            _ => false,
        });
        LayoutEntry {
            group: binding.group,
            binding: binding.binding,
            visibility: binding.visibility,
            ty: binding_type(&elements[0], interface, filters),
            count: matches!(binding.slot, Slot::Array(_)).then_some(elements.len() as u32),
        }
    };
    bindings.iter().map(entry).collect()
}

fn binding_type(slot: &Slot, interface: &Interface, filters: bool) -> BindingType {
    let buffer = |ty| BindingType::Buffer {
        ty,
        min_binding_size: 0,
    };
    match *slot {
        Slot::Block { in_storage, .. } if in_storage => buffer(BufferType::ReadOnlyStorage),
        Slot::Block { .. } => buffer(BufferType::Uniform),
        Slot::Buffer { read_only, .. } | Slot::Images(BufferedImages { read_only, .. }) => {
            match read_only {
                true => buffer(BufferType::ReadOnlyStorage),
                false => buffer(BufferType::Storage),
            }
        }
        Slot::Sampler(index) => BindingType::Sampler {
            ty: match filters {
                _ if interface.samplers[index].compares => SamplerType::Comparison,
                true => SamplerType::Filtering,
                false => SamplerType::NonFiltering,
            },
        },
        Slot::Image(index, access) => {
            let slot = &interface.textures[index];
            BindingType::StorageTexture {
                access,
                format: (slot.stored.or(slot.format))
                    .expect("WGSL or the wiring gives an image its format"),
                view_dimension: slot.dimension,
            }
        }
        Slot::Texture(index) => {
            let slot = &interface.textures[index];
            BindingType::Texture {
                sample_type: match slot.number {
                    _ if slot.is_depth => SampleType::Depth,
                    Number::Float if filters => SampleType::Float,
                    Number::Float => SampleType::UnfilterableFloat,
                    Number::Sint => SampleType::Sint,
                    Number::Uint => SampleType::Uint,
                },
                view_dimension: slot.dimension,
                multisampled: slot.is_multisampled,
            }
        }
        Slot::Array(_) => unreachable!("arrays of bindings do not nest"),
    }
}

/// Whether the layout that a host is given lets a sampler filter, if a read filters through it.
/// WebGPU then wants all its textures filterable. `wirer` is absent for a shader with no manifest.
pub fn lets_filter(slot: &SamplerSlot, interface: &Interface, wirer: Option<Wirer<'_>>) -> bool {
    let textures = || {
        slot.textures
            .iter()
            .map(|&index| &interface.textures[index])
    };
    let holds_floats = textures().all(|own| own.number == Number::Float && !own.is_depth);
    holds_floats
        && wirer.is_none_or(|wirer| {
            let target = wirer.manifest.capabilities().unwrap_or_default();
            let mut links = textures().filter_map(|own| wirer.find(&own.names, BoundAs::Sampled));
            // A filtering entry takes a sampler of either kind, so the host keeps the choice where it can.
            let is_open = match slot.is_separate {
                true => links.all(|link| target.allows("", link.stored, Usage::Filter).is_ok()),
                false => links.next().is_none(),
            };
            is_open || wirer.sampling(slot, interface).is_linear()
        })
}

/// The state that a host can bind at an entry of type `ty`, where the manifest asks for `asked`.
pub fn sampling_within(ty: BindingType, mut asked: Sampling) -> Sampling {
    if matches!(ty, BindingType::Sampler { ty } if ty == SamplerType::NonFiltering) {
        (asked.filter, asked.mip_filter) = (Filter::Nearest, Filter::Nearest);
    }
    asked
}
