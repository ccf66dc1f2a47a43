//! Reads a pass's interface from its WGSL, whoever wrote it.

mod entry;
mod fields;
pub mod tokens;

use indexmap::IndexMap;
use naga::valid::GlobalUse;
use naga::{AddressSpace, Handle, ImageClass, ShaderStage, TypeInner};
use shaderport_manifest::{Dimension, Format, HandWrittenPass, Manifest, Pass};
use shaderport_webgpu::image::LoweredImage;
use shaderport_webgpu::layout::{Access, Visibility};

use crate::interface::{
    Aliases, Binding, Block, BufferSlot, BufferedImages, ConstantSlot, Interface, Number, Origin,
    SamplerSlot, Slot, TextureSlot,
};
pub use entry::{Entry, Io, Parsed};
pub use entry::{aliases, number};

pub struct Reflection {
    /// The fragment or compute shader, then the vertex shader if it draws.
    pub entries: Vec<Entry>,
    pub bindings: Vec<Binding>,
    pub interface: Interface,
    /// The first variable in use that has no binding here, as "`name` in FILE".
    pub unsupported: Option<String>,
}

/// What the WGSL alone does not tell.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// Its `names` are the GLSL names of what was renamed.
    pub table: &'a HandWrittenPass,
    /// By their WGSL names, the variables that stand for images which the target cannot bind.
    pub lowered: Option<&'a IndexMap<String, LoweredImage>>,
    /// With this, a small read-only storage block that it wires to no buffer holds uniforms.
    pub generated_for: Option<(&'a Manifest, &'a Pass)>,
    /// Also what is declared and never used, which a host's layout has too.
    pub with_unused: bool,
}

/// `entries` are as [`Reflection`] has them.
pub fn reflect(entries: Vec<Entry>, options: Options<'_>) -> Reflection {
    let mut reader = Reader {
        options,
        bindings: Vec::new(),
        interface: Interface::default(),
        unsupported: None,
    };
    // The type of a resource that one stage never uses says nothing of how the other uses it.
    for used in [true, false]
        .into_iter()
        .filter(|used| *used || options.with_unused)
    {
        entries.iter().for_each(|entry| reader.globals(entry, used));
    }
    entries.iter().for_each(|entry| reader.pair_samplers(entry));
    reader.constants(&entries);
    let (mut interface, outputs) = (reader.interface, entries[0].outputs());
    interface.writes_depth = outputs.iter().any(|io| io.is(naga::BuiltIn::FragDepth));
    interface.outputs = entries[0].varyings(&outputs, options.table);
    for vertex in entries
        .iter()
        .filter(|own| own.stage == ShaderStage::Vertex)
    {
        interface.attributes = vertex.varyings(&vertex.inputs(), options.table);
    }
    // WGSL has only separate samplers. The translator names one that it splits off after its texture.
    for slot in &mut interface.samplers {
        let mut textures = slot
            .textures
            .iter()
            .flat_map(|&at| &interface.textures[at].names);
        slot.is_separate = !textures.any(|name| slot.names.contains(&format!("{name}_sampler")));
    }
    Reflection {
        entries,
        bindings: reader.bindings,
        interface,
        unsupported: reader.unsupported,
    }
}

struct Reader<'a> {
    options: Options<'a>,
    bindings: Vec<Binding>,
    interface: Interface,
    unsupported: Option<String>,
}

impl Reader<'_> {
    fn constants(&mut self, entries: &[Entry]) {
        let key = |constant: &naga::Override| {
            let id = constant.id.map(|id| id.to_string());
            id.or(constant.name.clone()).unwrap_or_default()
        };
        let constants = &mut self.interface.constants;
        for entry in entries {
            for (_, constant) in entry.module.overrides.iter() {
                let (key, kind) = (key(constant), entry.inner(constant.ty).scalar_kind());
                if let Some(name) = &constant.name
                    && constants.iter().all(|known| known.key != key)
                {
                    let names = aliases(self.options.table, name);
                    let number = kind.map_or(Number::Float, number);
                    constants.push(ConstantSlot { names, key, number });
                }
            }
        }
        let workgroup = entries[0].workgroup();
        self.interface.workgroup = workgroup.map(|(size, _)| size);
        self.interface.workgroup_constants = workgroup.map(|(_, constant)| {
            let key = key(&entries[0].module.overrides[constant?]);
            constants.iter().position(|known| known.key == key)
        });
    }

    /// Adds the variables that the entry point uses, or else the others.
    fn globals(&mut self, entry: &Entry, used: bool) {
        let globals = entry.module.global_variables.iter();
        for (handle, global) in globals.filter(|(handle, _)| entry.uses(*handle) == used) {
            let is_bound =
                entry::place(global).is_none_or(|place| self.bind(entry, handle, place).is_some());
            if used && !is_bound && self.unsupported.is_none() {
                let name = global.name.as_deref().unwrap_or_default();
                self.unsupported = Some(format!("`{name}` in {}", entry.file));
            }
        }
    }

    fn bind(
        &mut self,
        entry: &Entry,
        handle: Handle<naga::GlobalVariable>,
        place: naga::ResourceBinding,
    ) -> Option<()> {
        let naga::ResourceBinding { group, binding } = place;
        let global = &entry.module.global_variables[handle];
        let is_stored = matches!(global.space, AddressSpace::Storage { access } if access.contains(naga::StorageAccess::STORE));
        let known = self
            .bindings
            .iter()
            .position(|known| (known.group, known.binding) == (group, binding));
        if known.is_none() {
            let used = entry.info.get_entry_point(entry.index)[handle];
            let slot = match self
                .options
                .lowered
                .and_then(|all| all.get(global.name.as_ref()?))
            {
                Some(image) => self.lowered_slot(entry, handle, used, image),
                None => self.slot(entry, handle, used),
            }?;
            let visibility = Visibility::default();
            self.bindings.push(Binding {
                group,
                binding,
                visibility,
                slot,
            });
        }
        let index = known.unwrap_or(self.bindings.len() - 1);
        let Binding {
            visibility, slot, ..
        } = &mut self.bindings[index];
        let is_writable = match slot {
            Slot::Block { index, .. } if known.is_some() => {
                self.interface.blocks[*index].merge(block(self.options.table, entry, handle));
                false
            }
            Slot::Buffer { read_only, .. } | Slot::Images(BufferedImages { read_only, .. }) => {
                *read_only &= !is_stored;
                !*read_only
            }
            _ => matches!(slot.elements()[0], Slot::Image(_, access) if access != Access::ReadOnly),
        };
        // WebGPU refuses a writable entry that a vertex shader can see, used or not.
        if entry.uses(handle) || entry.stage != ShaderStage::Vertex || !is_writable {
            *visibility = *visibility | entry.visibility();
        }
        Some(())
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
        let mut names = aliases(self.options.table, global.name.as_deref()?);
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
            (AddressSpace::Uniform | AddressSpace::Immediate, _) => {
                blocks.push(block(self.options.table, entry, handle));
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
                        .flat_map(|name| aliases(self.options.table, name)),
                );
                let is_sized = !entry
                    .inner(global.ty)
                    .is_dynamically_sized(&entry.module.types);
                if access == naga::StorageAccess::LOAD
                    && is_sized
                    && self.options.generated_for.is_some_and(|(manifest, pass)| {
                        let is_wired = |name: &str| {
                            pass.read.contains_key(name) || manifest.buffers.contains_key(name)
                        };
                        !names.iter().any(|name| is_wired(name))
                    })
                {
                    blocks.push(block(self.options.table, entry, handle));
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
                    is_separate: true,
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
        for member in members {
            let (first, name) = (fields.len(), member.name.as_deref().unwrap_or_default());
            entry.flatten(member.ty, name, member.offset, &mut fields);
            for field in &mut fields[first..] {
                field.read = read
                    .as_ref()
                    .is_none_or(|read| read.contains(&member.offset));
            }
        }
    } else {
        entry.flatten(global.ty, &variable, 0, &mut fields);
    }
    for field in &mut fields {
        let names = field.names.iter().flat_map(|name| aliases(table, name));
        field.names = names.collect();
    }
    let name = entry.module.types[global.ty].name.clone();
    Block {
        name: name.unwrap_or(variable),
        size: entry.inner(global.ty).size(entry.module.to_ctx()) as usize,
        fields,
        origin: Origin::Block,
    }
}
