//! Reads a pass's interface from its WGSL with naga, whoever wrote it.

use std::collections::HashSet;

use naga::valid::{Capabilities, GlobalUse, ModuleInfo, ValidationFlags, Validator};
use naga::{
    AddressSpace, ArraySize, Expression, Handle, ImageClass, ScalarKind, ShaderStage, TypeInner,
};
use shaderport_manifest::{Format, HandWrittenPass, Manifest, Pass};

use crate::error::Stop;
use crate::plan::interface::{
    Aliases, Block, BufferSlot, Field, Interface, Number, Origin, TextureSlot, Varying, Words,
};
use crate::{Error, Wgsl};

/// No real block has as many components; it keeps a huge array from being walked.
const MAX_WALKED_BYTES: u32 = 1 << 22;

/// One entry point and the module around it.
pub(crate) struct Entry {
    pub file: String,
    pub text: String,
    pub name: String,
    stage: ShaderStage,
    module: naga::Module,
    info: ModuleInfo,
    index: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Binding {
    pub group: u32,
    pub binding: u32,
    pub visibility: wgpu::ShaderStages,
    pub slot: Slot,
}

/// What stands at a binding, by its index in the interface.
#[derive(Clone, Debug)]
pub(crate) enum Slot {
    Texture(usize),
    Image(usize, wgpu::StorageTextureAccess),
    /// With the group and binding of each texture that it samples.
    Sampler(Vec<(u32, u32)>),
    Block(usize),
    Buffer {
        index: usize,
        read_only: bool,
    },
}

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
        entries.push(Entry::new(
            wgsl,
            if is_named { &own } else { &file },
            ShaderStage::Vertex,
            table.vertex_entry.as_deref(),
        )?);
    }
    let mut reader = Reader {
        table,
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
    interface.workgroup = entries[0].workgroup();
    if let Some(result) = &main.function.result {
        interface.outputs = varyings(table, &entries[0], None, result.ty, &result.binding);
    }
    for entry in &entries[1..] {
        let arguments = entry.point().function.arguments.iter();
        interface.attributes.extend(arguments.flat_map(|input| {
            varyings(
                table,
                entry,
                input.name.as_deref(),
                input.ty,
                &input.binding,
            )
        }));
    }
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

impl Entry {
    fn new(wgsl: &Wgsl, file: &str, stage: ShaderStage, name: Option<&str>) -> Result<Self, Error> {
        let text = wgsl
            .files
            .get(file)
            .ok_or_else(|| Error::in_file(file, "there is no such file"))?;
        let located = |place: Option<naga::SourceLocation>, report: String| {
            let place = place.map_or(String::new(), |place| {
                format!(":{}:{}", place.line_number, place.line_position)
            });
            Error::new(format!("{file}{place}: {}", report.trim_end()))
        };
        let module = naga::front::wgsl::parse_str(text).map_err(|error| {
            located(
                error.location(text),
                error.emit_to_string_with_path(text, file),
            )
        })?;
        // The device holds the module to the target's features when it makes the pipeline.
        let info = Validator::new(ValidationFlags::all(), Capabilities::all())
            .validate(&module)
            .map_err(|error| {
                located(
                    error.location(text),
                    error.emit_to_string_with_path(text, file),
                )
            })?;
        let points = module.entry_points.iter().enumerate();
        let found: Vec<_> = points
            .filter(|(_, point)| point.stage == stage && name.is_none_or(|name| name == point.name))
            .collect();
        let kind = format!("{stage:?}").to_lowercase();
        let (index, name) = match (&found[..], name) {
            ([(index, point)], _) => (*index, point.name.clone()),
            ([], Some(name)) => {
                return Err(Error::in_file(
                    file,
                    format!("no {kind} entry point is named `{name}`"),
                ));
            }
            ([], None) => {
                return Err(Error::in_file(
                    file,
                    format!("there is no {kind} entry point"),
                ));
            }
            _ => {
                return Err(Error::in_file(
                    file,
                    format!("there are several {kind} entry points; name one under `[wgsl.pass]`"),
                ));
            }
        };
        Ok(Self {
            file: file.to_owned(),
            text: text.clone(),
            name,
            stage,
            module,
            info,
            index,
        })
    }

    fn point(&self) -> &naga::EntryPoint {
        &self.module.entry_points[self.index]
    }

    fn workgroup(&self) -> [u32; 3] {
        let module = &self.module;
        let default = |axis: usize| {
            let mut size = self.point().workgroup_size_overrides?[axis]?;
            loop {
                size = match module.global_expressions[size] {
                    Expression::Override(constant) => module.overrides[constant].init?,
                    Expression::As { expr, .. } => expr,
                    Expression::Literal(naga::Literal::U32(size)) => return Some(size),
                    Expression::Literal(naga::Literal::I32(size)) => return size.try_into().ok(),
                    _ => return None,
                };
            }
        };
        [0, 1, 2].map(|axis| default(axis).unwrap_or(self.point().workgroup_size[axis]))
    }

    fn inner(&self, ty: Handle<naga::Type>) -> &TypeInner {
        &self.module.types[ty].inner
    }

    /// The bytes of workgroup memory that it uses, as WebGPU counts them.
    pub fn workgroup_bytes(&self) -> u64 {
        let uses = self.info.get_entry_point(self.index);
        let used = self
            .module
            .global_variables
            .iter()
            .filter(|(handle, global)| {
                global.space == AddressSpace::WorkGroup && !uses[*handle].is_empty()
            });
        used.map(|(_, global)| {
            u64::from(self.inner(global.ty).size(self.module.to_ctx())).next_multiple_of(16)
        })
        .sum()
    }

    /// The members of a uniform that any function reads; `None` when it is read whole.
    fn members_read(&self, global: Handle<naga::GlobalVariable>) -> Option<HashSet<usize>> {
        let mut read = HashSet::new();
        let functions = self.module.functions.iter().map(|(_, function)| function);
        for function in functions.chain([&self.point().function]) {
            let is_it = |base: Handle<Expression>| {
                function.expressions[base] == Expression::GlobalVariable(global)
            };
            for (_, expression) in function.expressions.iter() {
                match *expression {
                    Expression::AccessIndex { base, index } if is_it(base) => {
                        read.extend([index as usize])
                    }
                    Expression::Load { pointer: base } | Expression::Access { base, .. }
                        if is_it(base) =>
                    {
                        return None;
                    }
                    _ => {}
                }
            }
        }
        Some(read)
    }

    /// Appends the fields of a value, named as GL names them: `a`, `b.c`, `d[1].e`.
    fn flatten(&self, ty: Handle<naga::Type>, path: &str, offset: u32, fields: &mut Vec<Field>) {
        let mut leaf = |scalar: naga::Scalar, columns: u32, rows: u32| {
            let column_stride = 4 * rows.next_power_of_two();
            let offsets = (0..columns * rows)
                .map(|at| (offset + at / rows * column_stride + at % rows * 4) as usize);
            if scalar.width == 4 {
                fields.push(Field {
                    names: vec![path.to_owned()],
                    number: number(scalar.kind),
                    offsets: offsets.collect(),
                    read: true,
                });
            }
        };
        match *self.inner(ty) {
            TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => leaf(scalar, 1, 1),
            TypeInner::Vector { size, scalar } => leaf(scalar, 1, size as u32),
            TypeInner::Matrix {
                columns,
                rows,
                scalar,
            } => leaf(scalar, columns as u32, rows as u32),
            TypeInner::Struct { ref members, .. } => {
                for member in members {
                    let name = member.name.as_deref().unwrap_or_default();
                    self.flatten(
                        member.ty,
                        &format!("{path}.{name}"),
                        offset + member.offset,
                        fields,
                    );
                }
            }
            TypeInner::Array {
                base,
                size: ArraySize::Constant(count),
                stride,
            } => {
                let mut elements = Vec::new();
                for index in 0..count.get().min(MAX_WALKED_BYTES / stride) {
                    self.flatten(
                        base,
                        &format!("{path}[{index}]"),
                        offset + index * stride,
                        &mut elements,
                    );
                }
                // A struct of one member is how WGSL pads the elements of a plain array.
                let is_plain = !matches!(self.inner(base), TypeInner::Array { .. })
                    && elements.len() == count.get() as usize;
                match elements.first() {
                    Some(first) if is_plain => {
                        let offsets = elements
                            .iter()
                            .flat_map(|element| element.offsets.clone())
                            .collect();
                        fields.push(Field {
                            names: vec![path.to_owned(), first.names[0].replace("[0]", "")],
                            offsets,
                            ..first.clone()
                        });
                    }
                    _ => fields.extend(elements),
                }
            }
            _ => {}
        }
    }

    fn words(&self, ty: Handle<naga::Type>) -> Words {
        let numbers = |ty, bytes: u32| {
            let mut fields = Vec::new();
            self.flatten(ty, "", 0, &mut fields);
            let mut numbers = vec![Number::Uint; bytes.min(MAX_WALKED_BYTES) as usize / 4];
            for field in &fields {
                let inside = field
                    .offsets
                    .iter()
                    .filter(|&&offset| offset < bytes.min(MAX_WALKED_BYTES) as usize);
                inside.for_each(|offset| numbers[offset / 4] = field.number);
            }
            numbers
        };
        let (last, start) = match self.inner(ty) {
            TypeInner::Struct { members, .. } => members
                .last()
                .map_or((ty, 0), |member| (member.ty, member.offset)),
            _ => (ty, 0),
        };
        match *self.inner(last) {
            TypeInner::Array { base, stride, .. } => Words {
                head: if start == 0 {
                    Vec::new()
                } else {
                    numbers(ty, start)
                },
                repeat: numbers(base, stride),
            },
            _ => Words {
                head: numbers(ty, self.inner(ty).size(self.module.to_ctx())),
                repeat: Vec::new(),
            },
        }
    }
}

fn number(kind: ScalarKind) -> Number {
    match kind {
        ScalarKind::Float => Number::Float,
        ScalarKind::Sint => Number::Sint,
        _ => Number::Uint,
    }
}

/// The GLSL names that a WGSL name may stand for, the likeliest first.
fn aliases(table: &HandWrittenPass, name: &str) -> Aliases {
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
    bindings: Vec<Binding>,
    interface: Interface,
}

impl Reader<'_> {
    fn globals(&mut self, entry: &Entry) -> Result<(), Stop> {
        let uses = entry.info.get_entry_point(entry.index);
        let visibility = match entry.stage {
            ShaderStage::Vertex => wgpu::ShaderStages::VERTEX,
            ShaderStage::Fragment => wgpu::ShaderStages::FRAGMENT,
            _ => wgpu::ShaderStages::COMPUTE,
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
                    "`{name}` in {} is a kind of resource that the oracle cannot fill: it has plain 2D textures and buffers",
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
                    known.visibility |= visibility;
                    if let Slot::Block(index) = known.slot {
                        let (table, known) = (self.table, &mut self.interface.blocks[index]);
                        known
                            .fields
                            .iter_mut()
                            .zip(block(table, entry, handle).fields)
                            .for_each(|(field, here)| field.read |= here.read);
                    }
                    continue;
                }
                None => self
                    .slot(entry, handle, uses[handle])
                    .ok_or_else(unsupported)?,
            };
            self.bindings.push(Binding {
                group,
                binding,
                visibility,
                slot,
            });
        }
        Ok(())
    }

    fn slot(
        &mut self,
        entry: &Entry,
        handle: Handle<naga::GlobalVariable>,
        used: GlobalUse,
    ) -> Option<Slot> {
        let globals = &entry.module.global_variables;
        let global = &globals[handle];
        let mut names = aliases(self.table, global.name.as_deref()?);
        let writes = used.intersects(GlobalUse::WRITE | GlobalUse::ATOMIC);
        let Interface {
            textures,
            buffers,
            blocks,
            ..
        } = &mut self.interface;
        Some(match (global.space, entry.inner(global.ty)) {
            (AddressSpace::Uniform, _) => {
                blocks.push(block(self.table, entry, handle));
                Slot::Block(blocks.len() - 1)
            }
            (AddressSpace::Storage { access }, _) => {
                names.extend(
                    entry.module.types[global.ty]
                        .name
                        .iter()
                        .flat_map(|name| aliases(self.table, name)),
                );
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
            (_, TypeInner::Sampler { comparison: false }) => {
                let pairs = entry.info.get_entry_point(entry.index).sampling_set.iter();
                let sampled = pairs
                    .filter(|pair| pair.sampler == handle)
                    .filter_map(|pair| globals[pair.image].binding);
                Slot::Sampler(sampled.map(|at| (at.group, at.binding)).collect())
            }
            (
                _,
                &TypeInner::Image {
                    dim: naga::ImageDimension::D2,
                    arrayed: false,
                    class,
                },
            ) => match class {
                ImageClass::Sampled { kind, multi: false } => {
                    textures.push(TextureSlot {
                        names,
                        number: number(kind),
                        is_image: false,
                        format: None,
                        writes: false,
                    });
                    Slot::Texture(textures.len() - 1)
                }
                ImageClass::Storage { format, access } => {
                    let format = *Format::ALL
                        .iter()
                        .find(|known| format!("{format:?}").eq_ignore_ascii_case(known.name()))?;
                    textures.push(TextureSlot {
                        names,
                        number: Number::of(format),
                        is_image: true,
                        format: Some(format),
                        writes,
                    });
                    Slot::Image(textures.len() - 1, texture_access(access))
                }
                _ => return None,
            },
            _ => return None,
        })
    }
}

fn texture_access(access: naga::StorageAccess) -> wgpu::StorageTextureAccess {
    match access {
        _ if access.contains(naga::StorageAccess::ATOMIC) => wgpu::StorageTextureAccess::Atomic,
        naga::StorageAccess::LOAD => wgpu::StorageTextureAccess::ReadOnly,
        naga::StorageAccess::STORE => wgpu::StorageTextureAccess::WriteOnly,
        _ => wgpu::StorageTextureAccess::ReadWrite,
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

fn varyings(
    table: &HandWrittenPass,
    entry: &Entry,
    name: Option<&str>,
    ty: Handle<naga::Type>,
    binding: &Option<naga::Binding>,
) -> Vec<Varying> {
    let (scalar, components) = match *entry.inner(ty) {
        TypeInner::Scalar(scalar) => (scalar, 1),
        TypeInner::Vector { size, scalar } => (scalar, size as usize),
        TypeInner::Struct { ref members, .. } => {
            return members
                .iter()
                .flat_map(|member| {
                    varyings(
                        table,
                        entry,
                        member.name.as_deref(),
                        member.ty,
                        &member.binding,
                    )
                })
                .collect();
        }
        _ => return Vec::new(),
    };
    let Some(naga::Binding::Location { location, .. }) = *binding else {
        return Vec::new();
    };
    let names = name.map_or(Vec::new(), |name| aliases(table, name));
    vec![Varying {
        names,
        location,
        number: number(scalar.kind),
        components,
    }]
}

/// A host wires outputs and vertex inputs by location, so upstream's name for a location wins.
fn name_outputs(
    interface: &mut Interface,
    pass: &Pass,
    table: &HandWrittenPass,
    upstream: Option<&Interface>,
) {
    let bound = interface
        .textures
        .iter()
        .map(|slot| &slot.names)
        .chain(interface.buffers.iter().map(|slot| &slot.names));
    let bound: HashSet<&str> = bound.flatten().map(String::as_str).collect();
    let unbound: Vec<String> = pass
        .write
        .keys()
        .filter(|name| !bound.contains(name.as_str()))
        .map(ToString::to_string)
        .collect();
    let alone = interface.outputs.len() == 1;
    for output in &mut interface.outputs {
        let declared = table
            .locations
            .iter()
            .find(|(_, location)| **location == output.location);
        let twin = upstream.and_then(|upstream| {
            upstream
                .outputs
                .iter()
                .find(|theirs| theirs.location == output.location)
        });
        let twin = twin
            .map(|twin| twin.names[0].clone())
            .filter(|name| !table.locations.contains_key(name.as_str()));
        output
            .names
            .splice(..0, declared.map(|(name, _)| name.to_string()).or(twin));
        if let ([only], true, None) = (&unbound[..], alone, upstream) {
            output.names.push(only.clone());
        }
        output.names.push(format!("@location({})", output.location));
    }
    for input in &mut interface.attributes {
        let twin = upstream.and_then(|upstream| {
            upstream
                .attributes
                .iter()
                .find(|theirs| theirs.location == input.location)
        });
        input.names.extend(twin.map(|twin| twin.names[0].clone()));
    }
}
