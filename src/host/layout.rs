//! A pass's bind groups: one entry for each binding, whichever stages declare it.

use std::collections::{BTreeMap, BTreeSet};

use naga::{ImageClass, ImageDimension, ScalarKind, StorageAccess, TypeInner};
use shaderport_translate::{Resource, ResourceKind};
use shaderport_webgpu::layout::LayoutEntry;

use super::images;
use super::shader::Shader;
use super::wiring::{Declared, Wired};
use super::{
    Access, Binding, BindingType, BufferType, Dimension, Field, Filter, Format, Pass, SampleType,
    SamplerType, Sampling, Struct, Type, Visibility,
};

/// Group and binding.
type Place = (u32, u32);
/// A resource as one stage declares it.
type Declaration<'a> = (&'a Shader<'a>, &'a Resource);

impl Pass {
    pub(crate) fn layout(&self) -> Vec<LayoutEntry> {
        let entry = |binding: &Binding| LayoutEntry {
            group: binding.group,
            binding: binding.binding,
            visibility: binding.visibility,
            ty: binding.layout,
            count: binding.count,
        };
        self.bindings.iter().map(entry).collect()
    }
}

/// Adds the structs in the pass's buffers to `structs`.
pub(super) fn bindings(
    shaders: &[Shader<'_>],
    declared: Option<Declared<'_>>,
    structs: &mut Vec<Struct>,
) -> Vec<Binding> {
    let mut declarations = BTreeMap::<Place, Vec<Declaration<'_>>>::new();
    let mut data_types = BTreeMap::new();
    for shader in shaders {
        for resource in &shader.reflection.resources {
            let place = (resource.group, resource.binding);
            declarations
                .entry(place)
                .or_default()
                .push((shader, resource));
            if let ResourceKind::Buffer { .. } = resource.kind {
                let ty = shader.type_of(resource).0;
                data_types.insert(place, Type::of(&shader.module, ty, structs));
            }
        }
    }
    let mut bindings: BTreeMap<Place, Binding> = (declarations.iter())
        .map(|(place, all)| (*place, binding(all, declared, data_types.remove(place))))
        .collect();
    for (place, all) in &declarations {
        let textures = sampled_through(all);
        let sampled = textures.iter().map(|texture| &bindings[texture]);
        if !filters(all, sampled, declared) {
            continue;
        }
        for place in textures.iter().chain([place]) {
            match &mut bindings.get_mut(place).expect("it is declared").layout {
                BindingType::Sampler { ty } => *ty = SamplerType::Filtering,
                BindingType::Texture { sample_type, .. } => *sample_type = SampleType::Float,
                _ => {}
            }
        }
    }
    for (place, binding) in &mut bindings {
        if let BindingType::Sampler { ty } = binding.layout {
            let asked =
                declared.and_then(|declared| asked_sampling(&declarations[place], declared));
            binding.sampler = asked.map(|asked| match ty {
                SamplerType::NonFiltering => Sampling {
                    filter: Filter::Nearest,
                    mip_filter: Filter::Nearest,
                    ..asked
                },
                _ => asked,
            });
        }
    }
    bindings.into_values().collect()
}

/// The textures that any stage samples through this sampler.
fn sampled_through(sampler: &[Declaration<'_>]) -> BTreeSet<Place> {
    let mut textures = BTreeSet::new();
    for (shader, resource) in sampler {
        let global = shader.global(resource);
        let pairs = shader.uses().sampling_set.iter();
        let places = (pairs.filter(|pair| pair.sampler == global))
            .filter_map(|pair| shader.module.global_variables[pair.image].binding);
        textures.extend(places.map(|at| (at.group, at.binding)));
    }
    textures
}

/// Whether this is a sampler that the layout lets filter. WebGPU then wants all its `textures` filterable.
fn filters<'a>(
    sampler: &[Declaration<'_>],
    mut textures: impl Iterator<Item = &'a Binding> + Clone,
    declared: Option<Declared<'_>>,
) -> bool {
    let filters_a_read = sampler.iter().any(|(_, resource)| {
        matches!(
            resource.kind,
            ResourceKind::Sampler {
                filtering: true,
                comparison: false,
                ..
            }
        )
    });
    let holds_floats = |texture: &Binding| {
        matches!(
            texture.layout,
            BindingType::Texture {
                sample_type: SampleType::Float | SampleType::UnfilterableFloat,
                ..
            }
        )
    };
    if !filters_a_read || !textures.clone().all(holds_floats) {
        return false;
    }
    let Some(declared) = declared else {
        return true;
    };
    let is_linear = asked_sampling(sampler, declared).is_none_or(Sampling::is_linear);
    // A filtering entry takes a sampler of either kind, so for a separate one the host keeps the choice where it can.
    is_linear
        || (!is_split_off(sampler[0]) && textures.all(|texture| declared.can_filter(&texture.name)))
}

/// Whether the sampler is half of a combined one, and so has its texture's GLSL name.
fn is_split_off((shader, sampler): Declaration<'_>) -> bool {
    (shader.reflection.resources.iter())
        .any(|other| other.glsl_name == sampler.glsl_name && other.name != sampler.name)
}

/// `None` for a combined sampler that is not wired yet.
fn asked_sampling(sampler: &[Declaration<'_>], declared: Declared<'_>) -> Option<Sampling> {
    let resource = sampler[0].1;
    let asked = match is_split_off(sampler[0]) {
        true => {
            let wired = declared.wired(&resource.glsl_name)?;
            declared
                .manifest
                .combined_sampler(wired.resource, wired.read)
        }
        false => declared.manifest.sampler(&resource.glsl_name),
    };
    Some(asked.sampling(matches!(
        resource.kind,
        ResourceKind::Sampler {
            comparison: true,
            ..
        }
    )))
}

fn binding(
    all: &[Declaration<'_>],
    declared: Option<Declared<'_>>,
    data_type: Option<Type>,
) -> Binding {
    let is_used =
        |(shader, resource): &&Declaration<'_>| !shader.uses()[shader.global(resource)].is_empty();
    let writes = |(_, resource): &&Declaration<'_>| {
        matches!(resource.kind, ResourceKind::Buffer { written: true, .. })
    };
    // The WGSL type of a resource that a stage never uses says nothing of how the other uses it.
    let &(shader, resource) =
        (all.iter().find(writes).or(all.iter().find(is_used))).unwrap_or(&all[0]);
    let mut layout = unfiltered_layout(shader, resource);
    if let BindingType::Buffer {
        min_binding_size, ..
    } = &mut layout
    {
        let sizes = all.iter().filter_map(|(_, resource)| match resource.kind {
            ResourceKind::Buffer { size, .. } => Some(size),
            _ => None,
        });
        *min_binding_size = sizes.fold(0, u32::max);
    }
    // WebGPU refuses a writable entry that a vertex shader can see, used or not.
    let sees = |declaration: &&Declaration<'_>| {
        declaration.0.visibility() != Visibility::VERTEX
            || !is_writable(layout)
            || is_used(declaration)
    };
    let stages = all
        .iter()
        .filter(sees)
        .map(|(shader, _)| shader.visibility());
    let wired: Option<Wired<'_>> =
        declared.and_then(|declared| declared.wired(&resource.glsl_name));
    Binding {
        group: resource.group,
        binding: resource.binding,
        declared_binding: resource.declared_binding,
        name: resource.glsl_name.clone(),
        wgsl_name: resource.name.clone(),
        wgsl_type: resource.ty.clone(),
        visibility: stages.fold(Visibility::default(), |all, one| all | one),
        count: shader.type_of(resource).1,
        layout,
        previous_frame: wired.as_ref().is_some_and(|wired| wired.previous_frame),
        part: wired.as_ref().map(Wired::part).unwrap_or_default(),
        sampler: None,
        resource: wired.map(|wired| wired.resource.to_string()),
        format: declared.and_then(|declared| declared.format(&resource.glsl_name)),
        lowered: resource.lowered.clone(),
        images: (resource.lowered.as_ref())
            .map_or(Vec::new(), |image| images::buffered(image, declared)),
        fetches: None,
        fields: fields(all),
        data_type,
        is_used: all.iter().any(|declaration| is_used(&declaration)),
    }
}

fn is_writable(layout: BindingType) -> bool {
    match layout {
        BindingType::Buffer { ty, .. } => ty == BufferType::Storage,
        BindingType::StorageTexture { access, .. } => access != Access::ReadOnly,
        _ => false,
    }
}

/// Each stage declares only the members that it has.
fn fields(all: &[Declaration<'_>]) -> Vec<Field> {
    let members = all.iter().flat_map(|(_, resource)| match &resource.kind {
        ResourceKind::Buffer { members, .. } => members.as_slice(),
        _ => &[],
    });
    let members: BTreeMap<_, _> = members
        .map(|member| ((member.offset, &member.name), member))
        .collect();
    let fields = members.values().map(|member| Field {
        name: member.glsl_name.clone(),
        wgsl_name: member.name.clone(),
        wgsl_type: member.ty.clone(),
        offset: member.offset,
        size: member.size,
        read: None,
        read_by_upstream: None,
        value: None,
        inner_values: BTreeMap::new(),
        glsl_type: member.glsl_type.clone(),
        placement: member.placement.clone(),
        is_accessed: (all.iter()).any(|(shader, resource)| shader.accesses(resource, &member.name)),
    });
    fields.collect()
}

/// The entry that the WGSL type asks for, before any sampler is found to filter.
fn unfiltered_layout(shader: &Shader<'_>, resource: &Resource) -> BindingType {
    let inner = &shader.module.types[shader.type_of(resource).0].inner;
    match (&resource.kind, inner) {
        (
            &ResourceKind::Buffer {
                storage,
                written,
                size,
                ..
            },
            _,
        ) => BindingType::Buffer {
            ty: match (storage, written) {
                (false, _) => BufferType::Uniform,
                (true, true) => BufferType::Storage,
                (true, false) => BufferType::ReadOnlyStorage,
            },
            min_binding_size: size,
        },
        (
            _,
            &TypeInner::Image {
                dim,
                arrayed,
                class,
            },
        ) => image_layout(class, dimension(dim, arrayed)),
        (_, TypeInner::Sampler { comparison: true }) => BindingType::Sampler {
            ty: SamplerType::Comparison,
        },
        _ => BindingType::Sampler {
            ty: SamplerType::NonFiltering,
        },
    }
}

fn image_layout(class: ImageClass, view_dimension: Dimension) -> BindingType {
    let (sample_type, multisampled) = match class {
        ImageClass::Storage { format, access } => {
            return BindingType::StorageTexture {
                access: match access {
                    _ if access.contains(StorageAccess::ATOMIC) => Access::Atomic,
                    StorageAccess::LOAD => Access::ReadOnly,
                    StorageAccess::STORE => Access::WriteOnly,
                    _ => Access::ReadWrite,
                },
                format: Format::from_name(naga::common::wgsl::ToWgsl::to_wgsl(format))
                    .expect("the translator takes its formats from the same table"),
                view_dimension,
            };
        }
        ImageClass::Depth { multi } => (SampleType::Depth, multi),
        ImageClass::Sampled {
            kind: ScalarKind::Uint,
            multi,
        } => (SampleType::Uint, multi),
        ImageClass::Sampled {
            kind: ScalarKind::Sint,
            multi,
        } => (SampleType::Sint, multi),
        ImageClass::Sampled { multi, .. } => (SampleType::UnfilterableFloat, multi),
        ImageClass::External => (SampleType::UnfilterableFloat, false),
    };
    BindingType::Texture {
        sample_type,
        view_dimension,
        multisampled,
    }
}

fn dimension(dim: ImageDimension, arrayed: bool) -> Dimension {
    match (dim, arrayed) {
        (ImageDimension::D1, _) => Dimension::D1,
        (ImageDimension::D2, false) => Dimension::D2,
        (ImageDimension::D2, true) => Dimension::D2Array,
        (ImageDimension::D3, _) => Dimension::D3,
        (ImageDimension::Cube, false) => Dimension::Cube,
        (ImageDimension::Cube, true) => Dimension::CubeArray,
    }
}
