//! Reads a pass's interface from upstream's own SPIR-V, and numbers its bindings.
//!
//! Nothing checks a passthrough module against its layout, and a mismatch crashes the driver. So
//! every resource that is left in a module gets its binding here, or the pass is refused.

use std::collections::{HashMap, HashSet};

use rspirv::dr::Instruction;
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass, Word};
use shaderport_plan::interface::{
    Aliases, Binding, Block, BufferSlot, ConstantSlot, Field, Interface, Number, Origin,
    SamplerSlot, Slot, Stage, TextureSlot,
};
use shaderport_webgpu::layout::{Access, Visibility};

use super::Unit;
use super::editor::{Editor, Operands, Variable};
use super::numbering::Handle;
use super::{adapt, fields};

/// What glslang's relaxed rules call the block of loose uniforms.
pub(crate) const LOOSE_BLOCK: &str = "gl_DefaultUniformBlock";

/// The stages of one pass, as they are added.
#[derive(Default)]
pub(crate) struct Reflection {
    pub interface: Interface,
    /// All in group 0, each at its own index.
    pub bindings: Vec<Binding>,
    /// Parallel to `bindings`.
    pub declared: Vec<Declared>,
    /// The binding of each thing that stages may share, by a description of it.
    shared: HashMap<String, u32>,
}

/// Upstream's declaration of a resource. The elements of an array share one, as do the texture and
/// the sampler of a combined sampler; the interface's slots have their own names.
#[derive(Clone, Debug, Default)]
pub(crate) struct Declared {
    /// Of a block, the name of its type.
    pub name: String,
    pub set: u32,
    pub binding: Option<u32>,
}

impl Declared {
    pub fn of(editor: &Editor, variable: Variable) -> Self {
        Self {
            name: editor.declared_name(variable).to_owned(),
            set: (editor.number(variable.id, Decoration::DescriptorSet)).unwrap_or(0),
            binding: editor.number(variable.id, Decoration::Binding),
        }
    }
}

/// The members of each block that a shader reads, and the blocks that it writes.
#[derive(Default)]
struct Accesses {
    read: HashSet<(Word, u32)>,
    written: HashSet<Word>,
}

impl Accesses {
    fn of(editor: &Editor) -> Self {
        let (mut accesses, mut roots) = (Self::default(), HashMap::new());
        for found in editor.instructions() {
            let root = *roots.get(&found.id(0)).unwrap_or(&found.id(0));
            match found.op() {
                Op::AccessChain => {
                    roots.insert(found.result(), root);
                    let member = editor.value(found.id(1));
                    accesses.read.extend(member.map(|it| (found.id(0), it)));
                }
                Op::AtomicLoad => {}
                op if op == Op::Store || found.class.opname.starts_with("Atomic") => {
                    accesses.written.insert(root);
                }
                _ => {}
            }
        }
        accesses
    }
}

/// The name, and what a port calls it: WGSL has `material_map` for `material.map`.
pub(super) fn aliases(name: &str) -> Aliases {
    let joined = name.replace(['[', '.'], "_").replace(']', "");
    let mut names = vec![name.to_owned(), joined];
    names.dedup();
    names
}

fn push<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}

impl Reflection {
    /// The fragment shader goes first, as it does for the port.
    pub fn add(&mut self, unit: &mut Unit, handles: &[Handle]) -> Result<(), String> {
        self.handles(unit, handles)?;
        let accesses = Accesses::of(&unit.editor);
        for variable in unit.editor.variables() {
            use StorageClass::*;
            let is = |kind| unit.editor.has(variable.ty, kind);
            match variable.class {
                Input | Output | Private | Workgroup | UniformConstant => {}
                StorageBuffer if is(Decoration::Block) => self.buffer(unit, variable, &accesses),
                Uniform if is(Decoration::BufferBlock) => self.buffer(unit, variable, &accesses),
                Uniform | PushConstant if is(Decoration::Block) => {
                    self.block(unit, variable, &accesses)
                }
                _ => {
                    let name = unit.editor.name(variable.id);
                    return Err(format!(
                        "`{name}` is a kind of resource that the reference cannot bind"
                    ));
                }
            }
        }
        self.modes(&unit.editor)?;
        self.constants(&unit.editor);
        Ok(())
    }

    /// Binds `variable` where an earlier stage has what `key` describes, or else to a new slot.
    fn bind(
        &mut self,
        unit: &mut Unit,
        (variable, declared): (Word, Declared),
        key: String,
        new: impl FnOnce(&mut Interface) -> Slot,
    ) -> &mut Slot {
        let visibility = match unit.stage {
            Stage::Vertex => Visibility::VERTEX,
            Stage::Fragment => Visibility::FRAGMENT,
            Stage::Compute => Visibility::COMPUTE,
        };
        let next = self.bindings.len() as u32;
        let index = *self.shared.entry(key).or_insert(next);
        if index == next {
            self.declared.push(declared);
            self.bindings.push(Binding {
                group: 0,
                binding: index,
                visibility,
                slot: new(&mut self.interface),
            });
        }
        (unit.editor).decorate(variable, Decoration::DescriptorSet, Some(0));
        (unit.editor).decorate(variable, Decoration::Binding, Some(index));
        let binding = &mut self.bindings[index as usize];
        binding.visibility = binding.visibility | visibility;
        &mut binding.slot
    }

    fn handles(&mut self, unit: &mut Unit, handles: &[Handle]) -> Result<(), String> {
        let mut slots = HashMap::new();
        for (number, handle) in handles.iter().enumerate() {
            let Some(variable) = handle.image else {
                continue;
            };
            let lacking = || format!("`{}` is a kind of texture that WebGPU lacks", handle.name);
            let texture = texture(&unit.editor, handle).ok_or_else(lacking)?;
            let access = match (handle.reads, handle.writes) {
                (true, true) => Access::ReadWrite,
                (true, false) => Access::ReadOnly,
                (false, _) => Access::WriteOnly,
            };
            let key = format!("{texture:?} {access}");
            let new = |interface: &mut Interface| match texture.is_image {
                true => Slot::Image(push(&mut interface.textures, texture), access),
                false => Slot::Texture(push(&mut interface.textures, texture)),
            };
            let declared = (variable, handle.declared.clone());
            if let Slot::Texture(index) = *self.bind(unit, declared, key, new) {
                slots.insert(number, index);
            }
        }
        for handle in handles {
            let Some(variable) = handle.sampler else {
                continue;
            };
            let sampler = SamplerSlot {
                names: aliases(&handle.name),
                textures: handle.samples.iter().map(|number| slots[number]).collect(),
                is_separate: handle.image.is_none(),
                compares: handle.compares,
            };
            let (declared, key) = ((variable, handle.declared.clone()), format!("{sampler:?}"));
            self.bind(unit, declared, key, |interface| {
                Slot::Sampler(push(&mut interface.samplers, sampler))
            });
        }
        Ok(())
    }

    fn buffer(&mut self, unit: &mut Unit, variable: Variable, accesses: &Accesses) {
        let editor = &unit.editor;
        let mut names = [variable.ty, variable.id].map(|id| aliases(editor.name(id)));
        if !element(editor, variable).is_empty() {
            names.reverse();
        }
        let writes = accesses.written.contains(&variable.id);
        let mut buffer = BufferSlot {
            names: names.concat(),
            writes,
            words: fields::word_types(editor, variable.ty),
        };
        buffer.names.retain(|name| !name.is_empty());
        let key = format!("buffer {}", identity(editor, variable));
        let declared = (variable.id, Declared::of(editor, variable));
        let slot = self.bind(unit, declared, key, |interface| Slot::Buffer {
            index: push(&mut interface.buffers, buffer),
            read_only: !writes,
        });
        if writes && let Slot::Buffer { index, read_only } = slot {
            let index = *index;
            *read_only = false;
            self.interface.buffers[index].writes = true;
        }
    }

    fn block(&mut self, unit: &mut Unit, variable: Variable, accesses: &Accesses) {
        let editor = &unit.editor;
        let mut members = fields::by_member(editor, variable.ty);
        for (member, fields) in (0..).zip(&mut members) {
            for field in fields {
                field.read = accesses.read.contains(&(variable.id, member));
                // The elements of an array of blocks must get values of their own.
                if !element(editor, variable).is_empty() {
                    let whole = format!("{}.{}", editor.name(variable.id), field.names[0]);
                    field.names.insert(0, whole);
                }
            }
        }
        let fields = members.concat();
        let (name, origin) = match editor.name(variable.ty) {
            LOOSE_BLOCK => ("Uniforms", Origin::Loose),
            name => (name, Origin::Block),
        };
        let block = Block {
            name: name.to_owned(),
            size: fields::size(&fields),
            fields,
            origin,
        };
        let in_storage = variable.class == StorageClass::PushConstant;
        let key = match origin {
            Origin::Loose => format!("loose uniforms of {:?}", unit.stage),
            _ if in_storage && self.contradicts_push_constants(&block) => {
                format!("push constants of {:?}", unit.stage)
            }
            _ if in_storage => PUSH_CONSTANTS.into(),
            _ => format!("block {}", identity(editor, variable)),
        };
        let declared = (variable.id, Declared::of(editor, variable));
        if in_storage {
            adapt::store_push_constants(&mut unit.editor, variable.id);
        }
        let mut unplaced = Some(block);
        let slot = self.bind(unit, declared, key, |interface| {
            interface.blocks.extend(unplaced.take());
            let index = interface.blocks.len() - 1;
            Slot::Block { index, in_storage }
        });
        if let (&mut Slot::Block { index, .. }, Some(block)) = (slot, unplaced) {
            self.interface.blocks[index].merge(block);
        }
    }

    /// Whether the other stage has push constants of other names in the same bytes.
    fn contradicts_push_constants(&self, block: &Block) -> bool {
        let shared = self.shared.get(PUSH_CONSTANTS);
        let slot = shared.map(|&index| &self.bindings[index as usize].slot);
        let Some(&Slot::Block { index, .. }) = slot else {
            return false;
        };
        let clash = |ours: &Field, theirs: &Field| {
            ours.names != theirs.names && ours.offsets.iter().any(|at| theirs.offsets.contains(at))
        };
        let mut others = self.interface.blocks[index].fields.iter();
        others.any(|theirs| block.fields.iter().any(|ours| clash(ours, theirs)))
    }

    fn modes(&mut self, editor: &Editor) -> Result<(), String> {
        let has = |mode| editor.mode(mode).is_some();
        self.interface.workgroup = editor.workgroup();
        // An early test has been made by the time that the shader gives a depth.
        self.interface.writes_depth |=
            has(ExecutionMode::DepthReplacing) && !has(ExecutionMode::EarlyFragmentTests);
        match has(ExecutionMode::PixelCenterInteger) {
            true => Err("Vulkan has no `pixel_center_integer`".into()),
            false => Ok(()),
        }
    }

    fn constants(&mut self, editor: &Editor) {
        let globals = &editor.raw.types_global_values;
        let is_size =
            |it: &&Instruction| editor.built_in(it.result()) == Some(BuiltIn::WorkgroupSize);
        let size = globals.iter().find(is_size);
        for id in globals.iter().map(Operands::result) {
            let Some(key) = editor
                .number(id, Decoration::SpecId)
                .map(|it| it.to_string())
            else {
                continue;
            };
            let constants = &mut self.interface.constants;
            let known = constants.iter().position(|known| known.key == key);
            let index = known.unwrap_or_else(|| {
                let (names, scalar) = (Vec::new(), editor.vector(editor.types[&id]));
                let number = scalar.map_or(Number::Uint, |(number, _)| number);
                push(constants, ConstantSlot { names, key, number })
            });
            (constants[index].names).extend(editor.names.get(&id.into()).cloned());
            for axis in (0..3).filter(|&axis| size.is_some_and(|size| size.id(axis) == id)) {
                self.interface.workgroup_constants[axis] = Some(index);
            }
        }
    }
}

const PUSH_CONSTANTS: &str = "push constants";

/// What makes two stages' blocks the same buffer: the binding where upstream gives one, else the name.
fn identity(editor: &Editor, variable: Variable) -> String {
    let Declared { name, set, binding } = Declared::of(editor, variable);
    // Each of Direct3D's stages has registers of its own.
    let binding = binding.filter(|_| !editor.is_hlsl);
    binding.map_or(name, |binding| format!("{set} {binding}")) + element(editor, variable)
}

/// `[1]` for that element of an array of blocks, and nothing for any other block.
fn element(editor: &Editor, variable: Variable) -> &str {
    let name = editor.name(variable.id);
    name.find('[').map_or("", |start| &name[start..])
}

/// `None` for a kind that WebGPU lacks.
fn texture(editor: &Editor, handle: &Handle) -> Option<TextureSlot> {
    let texture = editor.texture(handle.ty)?;
    let (number, _) = editor.vector(editor.global(handle.ty)?.id(0))?;
    let is_lacking = texture.is_multisampled && (texture.is_layered() || texture.is_storage);
    (!is_lacking).then(|| TextureSlot {
        is_image: texture.is_storage,
        format: texture.format,
        writes: handle.writes,
        dimension: texture.dimension,
        is_depth: handle.compares || texture.is_depth,
        is_multisampled: texture.is_multisampled,
        ..TextureSlot::new(aliases(&handle.name), number)
    })
}
