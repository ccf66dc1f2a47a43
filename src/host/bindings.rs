//! A pass's bindings: the plan's layout and wiring, under the translator's names.

use std::collections::BTreeMap;

use shaderport_plan::interface::{Interface, Slot};
use shaderport_plan::layout;
use shaderport_plan::resources::ResourceKind as Kind;
use shaderport_plan::wgsl::{Entry, Reflection};
use shaderport_plan::wiring::{BoundAs, Link, Wirer};
use shaderport_translate::{Resource, ResourceKind, Translation};
use shaderport_webgpu::layout::LayoutEntry;

use super::{
    Binding, BindingType, BufferType, BufferedImage, Field, Format, Part, Pass, Struct, Type,
};

/// Group and binding.
type Place = (u32, u32);
/// A resource as one stage declares it.
type Declaration<'a> = (&'a Entry, &'a Resource);

/// What the manifest puts behind a name.
#[derive(Default)]
pub(super) struct Wired {
    pub resource: Option<String>,
    /// Of a texture.
    pub format: Option<Format>,
    pub age: u32,
    pub part: Part,
    pub link: Option<Link>,
}

impl Wired {
    pub fn new(wirer: Option<Wirer<'_>>, names: &[String]) -> Self {
        let found = wirer.and_then(|wirer| {
            let link = wirer.find(names, BoundAs::Sampled)?;
            let resource = &wirer.resources[link.resource];
            Some(Self {
                resource: Some(resource.name.to_string()),
                format: (resource.kind != Kind::Buffer).then_some(link.stored),
                age: link.age,
                part: link.part.clone(),
                link: Some(link),
            })
        });
        found.unwrap_or_default()
    }
}

impl Binding {
    pub(super) fn is_uniform(&self) -> bool {
        matches!(self.layout, BindingType::Buffer { ty, .. } if ty == BufferType::Uniform)
    }
}

impl Pass {
    /// The bytes that a host sets as immediates, or 0.
    pub fn immediate_size(&self) -> u32 {
        match self.immediates.as_ref().map(|own| own.layout) {
            Some(BindingType::Buffer {
                min_binding_size, ..
            }) => min_binding_size.next_multiple_of(16),
            _ => 0,
        }
    }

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

/// By group and binding. Adds the structs in the pass's buffers to `structs`.
pub(super) fn of_pass(
    stages: &[&Translation],
    reflection: &mut Reflection,
    wirer: Option<Wirer<'_>>,
    structs: &mut Vec<Struct>,
) -> Vec<Binding> {
    let Reflection {
        entries,
        bindings,
        interface,
        ..
    } = reflection;
    let mut declared = BTreeMap::<Place, Vec<Declaration<'_>>>::new();
    let mut data_types = BTreeMap::new();
    for (stage, entry) in stages.iter().zip(entries.iter().rev()) {
        for resource in &stage.reflection.resources {
            let place = (resource.group, resource.binding);
            declared.entry(place).or_default().push((entry, resource));
            if let (ResourceKind::Buffer { .. }, Some(global)) =
                (&resource.kind, entry.global(place.0, place.1))
            {
                data_types.insert(place, entry.data_type(global, structs));
            }
        }
    }
    bindings.sort_by_key(|own| (own.group, own.binding));
    let all = Vec::from_iter(
        bindings
            .iter()
            .map(|own| (&own.slot, &declared[&(own.group, own.binding)][..])),
    );
    let filtering = filtering(&all, interface, wirer);
    let described = all
        .iter()
        .zip(layout::entries(bindings, interface, &filtering));
    let described = described.map(|(&(slot, all), entry)| {
        let data_type = data_types.remove(&(entry.group, entry.binding));
        binding(entry, slot, all, interface, wirer, data_type)
    });
    described.collect()
}

/// By sampler, whether the layout lets it filter. It first pairs each half of a combined sampler
/// with its texture, which the WGSL does not show where nothing samples through it.
fn filtering(
    all: &[(&Slot, &[Declaration<'_>])],
    interface: &mut Interface,
    wirer: Option<Wirer<'_>>,
) -> Vec<bool> {
    let mut filtering = vec![false; interface.samplers.len()];
    for (slot, declared) in all {
        for slot in slot.elements() {
            let &Slot::Sampler(index) = slot else {
                continue;
            };
            let namesakes = all
                .iter()
                .filter(|own| own.1[0].1.glsl_name == declared[0].1.glsl_name);
            let twin = namesakes
                .map(|own| &own.0.elements()[0])
                .find_map(|slot| match slot {
                    Slot::Texture(texture) => Some(*texture),
                    _ => None,
                });
            let sampler = &mut interface.samplers[index];
            sampler.is_separate = twin.is_none();
            sampler.textures.extend(twin);
            let is_filtered_through = (declared.iter()).any(|(_, own)| {
                matches!(
                    own.kind,
                    ResourceKind::Sampler {
                        filtering: true,
                        ..
                    }
                )
            });
            filtering[index] = is_filtered_through
                && layout::lets_filter(&interface.samplers[index], interface, wirer);
        }
    }
    filtering
}

fn binding(
    mut entry: LayoutEntry,
    slot: &Slot,
    all: &[Declaration<'_>],
    interface: &Interface,
    wirer: Option<Wirer<'_>>,
    data_type: Option<Type>,
) -> Binding {
    let LayoutEntry { group, binding, .. } = entry;
    let used =
        (all.iter()).find(|(own, _)| own.global(group, binding).is_some_and(|it| own.uses(it)));
    let resource = used.unwrap_or(&all[0]).1;
    for (_, own) in all {
        if let (
            BindingType::Buffer {
                min_binding_size, ..
            },
            ResourceKind::Buffer { size, .. },
        ) = (&mut entry.ty, &own.kind)
        {
            *min_binding_size = *size.max(min_binding_size);
        }
    }
    let mut names = vec![resource.glsl_name.clone()];
    match *slot {
        Slot::Block { .. } => names.clear(),
        Slot::Buffer { index, .. } => names.extend(interface.buffers[index].names.clone()),
        _ => {}
    }
    let wired = Wired::new(wirer, &names);
    let sampler = match (&slot.elements()[0], wirer) {
        (&Slot::Sampler(index), Some(wirer)) => Some(&interface.samplers[index])
            .filter(|own| own.is_separate || wired.link.is_some())
            .map(|own| layout::sampling_within(entry.ty, wirer.sampling(own, interface))),
        _ => None,
    };
    let lowered = resource.lowered.as_ref();
    let image = |name: &String| {
        let wired = Wired::new(wirer, std::slice::from_ref(name));
        let is_written = wirer.is_none() || wired.link.is_some_and(|link| link.written);
        BufferedImage {
            name: name.clone(),
            resource: wired.resource,
            previous_frame: wired.age > 0,
            frames_ago: wired.age,
            part: wired.part,
            copied_back: is_written && lowered.is_some_and(|own| own.written),
        }
    };
    let images = lowered
        .and_then(|own| own.buffer())
        .into_iter()
        .flat_map(|own| &own.images);
    Binding {
        group,
        binding,
        declared_binding: resource.declared_binding,
        name: resource.glsl_name.clone(),
        wgsl_name: resource.name.clone(),
        wgsl_type: resource.ty.clone(),
        visibility: entry.visibility,
        count: entry.count,
        layout: entry.ty,
        resource: wired.resource,
        format: wired.format,
        previous_frame: wired.age > 0,
        frames_ago: wired.age,
        part: wired.part,
        sampler,
        lowered: lowered.cloned(),
        images: images.map(image).collect(),
        fetches: None,
        fields: fields(all, wirer.filter(|_| matches!(slot, Slot::Block { .. }))),
        data_type,
        is_used: used.is_some(),
    }
}

/// Each stage declares only the members that it has. With a `wirer`, they are uniforms.
fn fields(all: &[Declaration<'_>], wirer: Option<Wirer<'_>>) -> Vec<Field> {
    let (mut by_offset, mut read) = (BTreeMap::new(), Vec::new());
    for (entry, resource) in all {
        if let ResourceKind::Buffer { members, .. } = &resource.kind {
            by_offset.extend(members.iter().map(|own| ((own.offset, &own.name), own)));
            let global = entry.global(resource.group, resource.binding);
            read.extend(global.map(|global| entry.members_read(global)));
        }
    }
    let block = &all[0].1.glsl_name;
    let value = |path: &str| wirer?.uniform(block, &[path.to_owned()]);
    let tables = wirer
        .iter()
        .flat_map(|own| [&own.pass.uniforms, &own.manifest.uniforms]);
    let prefix = format!("{block}.");
    let paths = tables
        .flatten()
        .map(|(key, _)| key.strip_prefix(&prefix).unwrap_or(key));
    let inner: Vec<_> = paths
        .filter_map(|path| Some((path.split_once(['.', '['])?.0, path)))
        .collect();
    let fields = by_offset.values().map(|member| Field {
        name: member.glsl_name.clone(),
        wgsl_name: member.name.clone(),
        wgsl_type: member.ty.clone(),
        offset: member.offset,
        size: member.size,
        read: None,
        read_by_upstream: None,
        value: value(&member.glsl_name),
        inner_values: (inner.iter().filter(|own| own.0 == member.glsl_name))
            .filter_map(|&(_, path)| Some((path.to_owned(), value(path)?)))
            .collect(),
        glsl_type: member.glsl_type.clone(),
        placement: member.placement.clone(),
        // By bytes, since WGSL may have several members for one of HLSL's.
        is_accessed: read.iter().any(|read| {
            let bytes = member.offset..member.offset + member.size;
            (read.as_ref()).is_none_or(|starts| starts.iter().any(|start| bytes.contains(start)))
        }),
    });
    fields.collect()
}
