//! Reads a pass's interface from its WGSL with naga, whoever wrote it.

use indexmap::IndexMap;
use naga::valid::GlobalUse;
use naga::{AddressSpace, Handle, ImageClass, ShaderStage, TypeInner};
use shaderport_manifest::{
    Dimension, Format, HandWrittenPass, Manifest, Pass, Sampler, element_of,
};
use shaderport_webgpu::image::LoweredImage;
use shaderport_webgpu::layout::{Access, Visibility};

use super::entry::{Entry, number};
use super::lowered::BufferedImages;
use super::varyings::{fullscreen_vertex, inputs, name_outputs, varyings};
use super::{Binding, Slot};
use crate::Wgsl;
use crate::error::Stop;
use crate::plan::interface::{
    Aliases, Block, BufferSlot, ConstantSlot, Interface, Number, Origin, SamplerSlot, TextureSlot,
};

pub(crate) struct Reflection {
    /// The fragment or compute shader, then the vertex shader if it draws.
    pub entries: Vec<Entry>,
    pub bindings: Vec<Binding>,
    pub interface: Interface,
}

/// `upstream` names the outputs that WGSL leaves nameless, and lends a generated port its layouts.
pub(crate) fn reflect(
    manifest: &Manifest,
    pass: &Pass,
    wgsl: &Wgsl,
    upstream: Option<&Interface>,
) -> Result<Reflection, Stop> {
    let no_table = HandWrittenPass::default();
    let table = manifest
        .hand_written
        .passes
        .get(&pass.name)
        .filter(|_| wgsl.hand_written)
        .unwrap_or(&no_table);
    let (file, vertex_file) = wgsl.file_names(manifest, pass);
    let stage = if pass.compute.is_some() {
        ShaderStage::Compute
    } else {
        ShaderStage::Fragment
    };
    let mut entries = vec![Entry::new(wgsl, &file, stage, table.entry.as_deref())?];
    if let Some(own) = vertex_file {
        let is_named = table.vertex_file.is_some() || wgsl.files.contains_key(&own);
        let is_lent = pass.vertex.is_none()
            && !is_named
            && table.vertex_entry.is_none()
            && !entries[0]
                .module
                .entry_points
                .iter()
                .any(|point| point.stage == ShaderStage::Vertex);
        entries.push(match is_lent {
            true => fullscreen_vertex(&inputs(table, &entries[0]))?,
            false => Entry::new(
                wgsl,
                if is_named { &own } else { &file },
                ShaderStage::Vertex,
                table.vertex_entry.as_deref(),
            )?,
        });
    }
    let is_wired = |name: &String| {
        wgsl.hand_written
            || pass.read.contains_key(name.as_str())
            || manifest.buffers.contains_key(name.as_str())
    };
    let mut reader = Reader {
        table,
        is_wired: &is_wired,
        lowered: (wgsl.lowered.get(pass.name.as_str())).filter(|_| !wgsl.hand_written),
        bindings: Vec::new(),
        interface: Interface::default(),
    };
    entries.iter().try_for_each(|entry| reader.globals(entry))?;
    let Reader {
        bindings,
        mut interface,
        ..
    } = reader;
    let main = entries[0].point();
    check_stages(&entries)?;
    interface.writes_depth = entries[0]
        .stage_bindings()
        .contains(&&naga::Binding::BuiltIn(naga::BuiltIn::FragDepth));
    read_constants(&mut interface, table, &entries, upstream);
    mark_separate_samplers(&mut interface, wgsl.hand_written, upstream);
    if let Some(result) = &main.function.result {
        interface.outputs = varyings(table, &entries[0], None, result.ty, &result.binding);
    }
    interface.attributes = entries
        .get(1)
        .map_or(Vec::new(), |vertex| inputs(table, vertex));
    name_outputs(&mut interface, pass, table, upstream);
    if let Some(upstream) = upstream.filter(|_| !wgsl.hand_written) {
        interface.adopt_layouts(upstream);
    }
    Ok(Reflection {
        entries,
        bindings,
        interface,
    })
}

/// Refuses what needs a kind of draw that the runner lacks.
fn check_stages(entries: &[Entry]) -> Result<(), Stop> {
    for entry in entries {
        for binding in entry.stage_bindings() {
            let lacking = match binding {
                naga::Binding::BuiltIn(naga::BuiltIn::ViewIndex) => "multiview",
                naga::Binding::Location {
                    blend_src: Some(_), ..
                } => "dual-source blending",
                _ => continue,
            };
            return Err(Stop::Unavailable(format!(
                "{} uses {lacking}, which the oracle cannot run",
                entry.file
            )));
        }
    }
    Ok(())
}

/// A host sets constants by id, so upstream's name for an id wins.
fn read_constants(
    interface: &mut Interface,
    table: &HandWrittenPass,
    entries: &[Entry],
    upstream: Option<&Interface>,
) {
    let key = |constant: &naga::Override| {
        let id = constant.id.map(|id| id.to_string());
        id.or(constant.name.clone()).unwrap_or_default()
    };
    for entry in entries {
        for (_, constant) in entry.module.overrides.iter() {
            let (key, name) = (key(constant), constant.name.as_deref());
            if name.is_none() || interface.constants.iter().any(|known| known.key == key) {
                continue;
            }
            let theirs = upstream.iter().flat_map(|upstream| &upstream.constants);
            let twins = theirs
                .filter(|twin| twin.key == key)
                .flat_map(|twin| twin.names.clone());
            interface.constants.push(ConstantSlot {
                names: twins
                    .chain(aliases(table, name.unwrap_or_default()))
                    .collect(),
                number: entry
                    .inner(constant.ty)
                    .scalar_kind()
                    .map_or(Number::Float, number),
                key,
            });
        }
    }
    let workgroup = entries[0].workgroup();
    interface.workgroup = workgroup.map(|(size, _)| size);
    interface.workgroup_constants = workgroup.map(|(_, constant)| {
        let key = key(&entries[0].module.overrides[constant?]);
        interface
            .constants
            .iter()
            .position(|known| known.key == key)
    });
}

/// WGSL has only separate samplers. Those that stand for upstream's own take their state from its name.
fn mark_separate_samplers(
    interface: &mut Interface,
    hand_written: bool,
    upstream: Option<&Interface>,
) {
    let spelled = |name: &String| {
        element_of(name).map_or(name.clone(), |(array, index)| format!("{array}[{index}]"))
    };
    let theirs = upstream.iter().flat_map(|upstream| &upstream.samplers);
    let theirs: Vec<_> = theirs
        .filter(|slot| slot.is_separate)
        .flat_map(|slot| &slot.names)
        .collect();
    for slot in &mut interface.samplers {
        let is_ours = |name: &&String| slot.names.iter().any(|ours| spelled(ours) == spelled(name));
        let mut textures = slot
            .textures
            .iter()
            .flat_map(|&index| &interface.textures[index].names);
        let is_split = textures.any(|texture| slot.names.contains(&format!("{texture}_sampler")));
        let twin = theirs.iter().copied().find(is_ours).cloned();
        slot.is_separate = match upstream {
            Some(_) => {
                twin.is_some()
                    || (!theirs.is_empty()
                        && !is_split
                        && Sampler::guess(&slot.names[0]).filter.is_some())
            }
            None => !hand_written && !is_split,
        };
        slot.names.splice(..0, twin);
    }
}

/// The GLSL names that a WGSL name may stand for, the likeliest first.
pub(super) fn aliases(table: &HandWrittenPass, name: &str) -> Aliases {
    let renamed = table
        .names
        .iter()
        .filter(|(_, wgsl)| wgsl.as_str() == name)
        .map(|(glsl, _)| glsl.to_string());
    let unreserved = name.replace("_.", ".").replace("_[", "[");
    let unreserved = unreserved
        .strip_suffix('_')
        .unwrap_or(&unreserved)
        .to_owned();
    renamed
        .chain((unreserved != name).then_some(unreserved))
        .chain([name.to_owned()])
        .collect()
}

struct Reader<'a> {
    table: &'a HandWrittenPass,
    /// Whether a storage block of this name gets one of the manifest's buffers.
    is_wired: &'a dyn Fn(&String) -> bool,
    lowered: Option<&'a IndexMap<String, LoweredImage>>,
    bindings: Vec<Binding>,
    interface: Interface,
}

impl Reader<'_> {
    fn globals(&mut self, entry: &Entry) -> Result<(), Stop> {
        let uses = entry.info.get_entry_point(entry.index);
        let visibility = match entry.stage {
            ShaderStage::Vertex => Visibility::VERTEX,
            ShaderStage::Fragment => Visibility::FRAGMENT,
            _ => Visibility::COMPUTE,
        };
        for (handle, global) in entry
            .module
            .global_variables
            .iter()
            .filter(|(handle, _)| !uses[*handle].is_empty())
        {
            let name = global.name.as_deref().unwrap_or_default();
            let unsupported = || {
                Stop::Unavailable(format!(
                    "`{name}` in {} is a kind of resource that the oracle cannot fill",
                    entry.file
                ))
            };
            if global.space == AddressSpace::Immediate {
                return Err(unsupported());
            }
            let Some(naga::ResourceBinding { group, binding }) = global.binding else {
                continue;
            };
            let slot = match self
                .bindings
                .iter_mut()
                .find(|known| (known.group, known.binding) == (group, binding))
            {
                Some(known) => {
                    known.visibility = known.visibility | visibility;
                    if let Slot::Block { index, .. } = known.slot {
                        self.interface.blocks[index].merge(block(self.table, entry, handle));
                    }
                    continue;
                }
                None => match self.lowered.and_then(|lowered| lowered.get(name)) {
                    Some(image) => self.lowered_slot(entry, handle, uses[handle], image),
                    None => self.slot(entry, handle, uses[handle]),
                }
                .ok_or_else(unsupported)?,
            };
            self.bindings.push(Binding {
                group,
                binding,
                visibility,
                slot,
            });
        }
        self.pair_samplers(entry);
        Ok(())
    }

    fn pair_samplers(&mut self, entry: &Entry) {
        let slots = |global: Handle<naga::GlobalVariable>| {
            let place = entry.module.global_variables[global]
                .binding
                .map(|at| (at.group, at.binding));
            let here = self
                .bindings
                .iter()
                .filter(move |at| Some((at.group, at.binding)) == place);
            here.flat_map(|binding| binding.slot.elements())
        };
        for pair in entry.info.get_entry_point(entry.index).sampling_set.iter() {
            for both in slots(pair.sampler)
                .flat_map(|sampler| slots(pair.image).map(move |image| (sampler, image)))
            {
                if let (&Slot::Sampler(sampler), &Slot::Texture(texture)) = both {
                    self.interface.samplers[sampler].textures.push(texture);
                }
            }
        }
        // naga's set has no order, and which texture comes last may decide a shared sampler's wrap.
        self.interface
            .samplers
            .iter_mut()
            .for_each(|slot| slot.textures.sort_unstable());
    }

    fn slot(
        &mut self,
        entry: &Entry,
        handle: Handle<naga::GlobalVariable>,
        used: GlobalUse,
    ) -> Option<Slot> {
        let global = &entry.module.global_variables[handle];
        let mut names = aliases(self.table, global.name.as_deref()?);
        let writes = used.intersects(GlobalUse::WRITE | GlobalUse::ATOMIC);
        let Interface {
            buffers, blocks, ..
        } = &mut self.interface;
        Some(match (global.space, entry.inner(global.ty)) {
            (
                AddressSpace::Handle,
                &TypeInner::BindingArray {
                    base,
                    size: naga::ArraySize::Constant(length),
                },
            ) => {
                let element = |index| {
                    let names = names
                        .iter()
                        .map(|name| format!("{name}[{index}]"))
                        .collect();
                    self.handle(names, entry.inner(base), writes)
                };
                Slot::Array((0..length.get()).map(element).collect::<Option<_>>()?)
            }
            (_, TypeInner::BindingArray { .. }) => return None,
            (AddressSpace::Uniform, _) => {
                blocks.push(block(self.table, entry, handle));
                Slot::Block {
                    index: blocks.len() - 1,
                    in_storage: false,
                }
            }
            (AddressSpace::Storage { access }, _) => {
                names.extend(
                    entry.module.types[global.ty]
                        .name
                        .iter()
                        .flat_map(|name| aliases(self.table, name)),
                );
                let is_sized = !entry
                    .inner(global.ty)
                    .is_dynamically_sized(&entry.module.types);
                if access == naga::StorageAccess::LOAD
                    && is_sized
                    && !names.iter().any(self.is_wired)
                {
                    blocks.push(block(self.table, entry, handle));
                    return Some(Slot::Block {
                        index: blocks.len() - 1,
                        in_storage: true,
                    });
                }
                buffers.push(BufferSlot {
                    names,
                    writes,
                    words: entry.words(global.ty),
                });
                Slot::Buffer {
                    index: buffers.len() - 1,
                    read_only: !access.contains(naga::StorageAccess::STORE),
                }
            }
            (_, ty) => self.handle(names, ty, writes)?,
        })
    }

    /// The interface gets upstream's images. WGSL that is not as `image` says is taken as it is.
    fn lowered_slot(
        &mut self,
        entry: &Entry,
        handle: Handle<naga::GlobalVariable>,
        used: GlobalUse,
        image: &LoweredImage,
    ) -> Option<Slot> {
        let first = self.interface.textures.len();
        let slot = match (entry.module.global_variables[handle].space, image.buffer()) {
            (AddressSpace::Storage { access }, Some(buffer)) => {
                let array = |name: &'_ String| name.split('[').next().map(str::to_owned);
                let is_one =
                    (buffer.images.iter()).all(|name| array(name) == array(&buffer.images[0]));
                let slots = buffer.images.iter().map(|name| TextureSlot {
                    // Of several, the manifest tells which are written.
                    writes: is_one && used.intersects(GlobalUse::WRITE | GlobalUse::ATOMIC),
                    dimension: image.dimension,
                    ..TextureSlot::new(vec![name.clone()], Number::of(image.format))
                });
                self.interface.textures.extend(slots);
                Slot::Images(BufferedImages {
                    indexes: (first..self.interface.textures.len()).collect(),
                    buffer: buffer.clone(),
                    stored: image.stored,
                    dimension: image.dimension,
                    read_only: !access.contains(naga::StorageAccess::STORE),
                })
            }
            _ => self.slot(entry, handle, used)?,
        };
        for texture in &mut self.interface.textures[first..] {
            if texture.format.is_none_or(|own| own == image.stored) {
                (texture.format, texture.stored) = (Some(image.format), Some(image.stored));
                texture.is_image = true;
            }
        }
        Some(slot)
    }

    /// A sampler, a texture or an image.
    fn handle(&mut self, names: Aliases, ty: &TypeInner, writes: bool) -> Option<Slot> {
        let Interface {
            textures, samplers, ..
        } = &mut self.interface;
        let (dim, arrayed, class) = match *ty {
            TypeInner::Image {
                dim,
                arrayed,
                class,
            } => (dim, arrayed, class),
            TypeInner::Sampler { comparison } => {
                samplers.push(SamplerSlot {
                    names,
                    textures: Vec::new(),
                    is_separate: false,
                    compares: comparison,
                });
                return Some(Slot::Sampler(samplers.len() - 1));
            }
            _ => return None,
        };
        let mut slot = TextureSlot::new(names, Number::Float);
        slot.dimension = match (dim, arrayed) {
            (naga::ImageDimension::D1, _) => Dimension::D1,
            (naga::ImageDimension::D2, false) => Dimension::D2,
            (naga::ImageDimension::D2, true) => Dimension::D2Array,
            (naga::ImageDimension::Cube, false) => Dimension::Cube,
            (naga::ImageDimension::Cube, true) => Dimension::CubeArray,
            (naga::ImageDimension::D3, _) => Dimension::D3,
        };
        let mut bound = Slot::Texture(textures.len());
        match class {
            ImageClass::Sampled { kind, multi } => {
                (slot.number, slot.is_multisampled) = (number(kind), multi)
            }
            ImageClass::Depth { multi } => (slot.is_depth, slot.is_multisampled) = (true, multi),
            ImageClass::Storage { format, access } => {
                let format = Format::from_name(&format!("{format:?}").to_lowercase())?;
                slot = TextureSlot {
                    number: Number::of(format),
                    is_image: true,
                    format: Some(format),
                    writes,
                    ..slot
                };
                bound = Slot::Image(textures.len(), texture_access(access));
            }
            ImageClass::External => return None,
        }
        textures.push(slot);
        Some(bound)
    }
}

fn texture_access(access: naga::StorageAccess) -> Access {
    match access {
        _ if access.contains(naga::StorageAccess::ATOMIC) => Access::Atomic,
        naga::StorageAccess::LOAD => Access::ReadOnly,
        naga::StorageAccess::STORE => Access::WriteOnly,
        _ => Access::ReadWrite,
    }
}

fn block(table: &HandWrittenPass, entry: &Entry, handle: Handle<naga::GlobalVariable>) -> Block {
    let global = &entry.module.global_variables[handle];
    let variable = global.name.clone().unwrap_or_default();
    let mut fields = Vec::new();
    if let TypeInner::Struct { members, .. } = entry.inner(global.ty) {
        let read = entry.members_read(handle);
        for (index, member) in members.iter().enumerate() {
            let first = fields.len();
            entry.flatten(
                member.ty,
                member.name.as_deref().unwrap_or_default(),
                member.offset,
                &mut fields,
            );
            fields[first..].iter_mut().for_each(|field| {
                field.read = read.as_ref().is_none_or(|read| read.contains(&index))
            });
        }
    } else {
        entry.flatten(global.ty, &variable, 0, &mut fields);
    }
    for field in &mut fields {
        field.names = field
            .names
            .iter()
            .flat_map(|name| aliases(table, name))
            .collect();
    }
    let name = entry.module.types[global.ty]
        .name
        .clone()
        .unwrap_or(variable);
    Block {
        name,
        size: entry.inner(global.ty).size(entry.module.to_ctx()) as usize,
        fields,
        origin: Origin::Block,
    }
}
