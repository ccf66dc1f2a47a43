//! Reads a pass's interface from upstream's own SPIR-V, and numbers its bindings.
//!
//! Nothing checks a passthrough module against its layout, and a mismatch crashes the driver. So
//! every resource that is left in a module gets its binding here, or the pass is refused.

use std::collections::{HashMap, HashSet};

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Decoration, Dim, ExecutionMode, Op, StorageClass, Word};
use shaderport_manifest::Format;
use shaderport_plan::interface::{
    Aliases, Binding, Block, BufferSlot, ConstantSlot, Interface, Number, Origin, SamplerSlot,
    Slot, Stage, TextureSlot,
};
use shaderport_webgpu::layout::{Access, Dimension, Visibility};

use super::Unit;
use super::editor::{Editor, Operands, Type, Variable};
use super::handles::Handle;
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
    shared: HashMap<String, usize>,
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
    pub fn of(editor: &Editor, Variable { id, ty, .. }: Variable) -> Self {
        let is_block = [Decoration::Block, Decoration::BufferBlock]
            .iter()
            .any(|&kind| editor.has(ty, None, kind));
        Self {
            name: editor.name(if is_block { ty } else { id }).to_owned(),
            set: (editor.number(id, None, Decoration::DescriptorSet)).unwrap_or(0),
            binding: editor.number(id, None, Decoration::Binding),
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
        for found in editor.code() {
            let root = *roots.get(&found.id(0)).unwrap_or(&found.id(0));
            match found.op() {
                Op::AccessChain => {
                    roots.insert(found.result(), root);
                    accesses.read.extend(
                        editor
                            .value(found.id(1))
                            .map(|member| (found.id(0), member)),
                    );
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
fn aliases(unit: &Unit, name: &str) -> Aliases {
    let name = unit.shader.original_name(name);
    let joined = name.replace(['[', '.'], "_").replace(']', "");
    let mut names = vec![name, joined];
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
            match variable.class {
                Input | Output | Private | Workgroup | UniformConstant => {}
                Uniform | PushConstant | StorageBuffer
                    if unit.editor.has(variable.ty, None, Decoration::Block) =>
                {
                    match variable.class {
                        StorageBuffer => self.buffer(unit, variable, &accesses),
                        _ => self.block(unit, variable, &accesses),
                    }
                }
                Uniform if unit.editor.has(variable.ty, None, Decoration::BufferBlock) => {
                    self.buffer(unit, variable, &accesses)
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
        let visibility = match unit.shader.stage() {
            Stage::Vertex => Visibility::VERTEX,
            Stage::Fragment => Visibility::FRAGMENT,
            Stage::Compute => Visibility::COMPUTE,
        };
        let binding = self.bindings.len() as u32;
        let index = *self.shared.entry(key).or_insert_with(|| {
            let slot = new(&mut self.interface);
            self.declared.push(declared);
            push(
                &mut self.bindings,
                Binding {
                    group: 0,
                    binding,
                    visibility,
                    slot,
                },
            )
        });
        unit.editor
            .decorate(variable, Decoration::DescriptorSet, Some(0));
        unit.editor
            .decorate(variable, Decoration::Binding, Some(index as u32));
        let binding = &mut self.bindings[index];
        binding.visibility = binding.visibility | visibility;
        &mut binding.slot
    }

    fn handles(&mut self, unit: &mut Unit, handles: &[Handle]) -> Result<(), String> {
        let mut slots = HashMap::new();
        for (number, handle) in handles.iter().enumerate() {
            let Some(variable) = handle.image else {
                continue;
            };
            let texture = texture(unit, handle)?;
            let access = match (handle.reads, handle.writes) {
                (true, true) => Access::ReadWrite,
                (true, false) => Access::ReadOnly,
                (false, _) => Access::WriteOnly,
            };
            let key = format!("{texture:?} {access}");
            let slot = self.bind(
                unit,
                (variable, handle.declared.clone()),
                key,
                |interface| match texture.is_image {
                    true => Slot::Image(push(&mut interface.textures, texture), access),
                    false => Slot::Texture(push(&mut interface.textures, texture)),
                },
            );
            if let Slot::Texture(index) = *slot {
                slots.insert(number, index);
            }
        }
        for handle in handles {
            let Some(variable) = handle.sampler else {
                continue;
            };
            let sampler = SamplerSlot {
                names: aliases(unit, &handle.name),
                textures: handle.samples.iter().map(|number| slots[number]).collect(),
                is_separate: handle.image.is_none(),
                compares: handle.compares,
            };
            self.bind(
                unit,
                (variable, handle.declared.clone()),
                format!("{sampler:?}"),
                |interface| Slot::Sampler(push(&mut interface.samplers, sampler)),
            );
        }
        Ok(())
    }

    fn buffer(&mut self, unit: &mut Unit, variable: Variable, accesses: &Accesses) {
        let editor = &unit.editor;
        let mut names = [variable.ty, variable.id].map(|id| aliases(unit, editor.name(id)));
        if !element(editor, variable).is_empty() {
            names.reverse();
        }
        let writes = accesses.written.contains(&variable.id);
        let buffer = BufferSlot {
            names: names
                .into_iter()
                .flatten()
                .filter(|name| !name.is_empty())
                .collect(),
            writes,
            words: fields::word_types(editor, variable.ty),
        };
        let key = format!("buffer {}", identity(unit, variable));
        let declared = Declared::of(&unit.editor, variable);
        let slot = self.bind(unit, (variable.id, declared), key, |interface| {
            Slot::Buffer {
                index: push(&mut interface.buffers, buffer),
                read_only: !writes,
            }
        });
        if let Slot::Buffer { index, read_only } = slot
            && writes
        {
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
                let name = unit.shader.original_name(&field.names[0]);
                // The elements of an array of blocks must get values of their own.
                let whole = (!element(editor, variable).is_empty()).then(|| {
                    format!(
                        "{}.{name}",
                        unit.shader.original_name(editor.name(variable.id))
                    )
                });
                field.names = whole.into_iter().chain([name]).collect();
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
        let stage = unit.shader.stage();
        let key = match origin {
            Origin::Loose => format!("loose uniforms of {stage:?}"),
            _ if in_storage && self.contradicts_push_constants(&block) => {
                format!("push constants of {stage:?}")
            }
            _ if in_storage => PUSH_CONSTANTS.into(),
            _ => format!("block {}", identity(unit, variable)),
        };
        if in_storage {
            adapt::store_push_constants(&mut unit.editor, variable.id);
        }
        let mut unplaced = Some(block);
        let declared = Declared::of(&unit.editor, variable);
        let slot = self.bind(unit, (variable.id, declared), key, |interface| {
            interface.blocks.extend(unplaced.take());
            Slot::Block {
                index: interface.blocks.len() - 1,
                in_storage,
            }
        });
        if let (&mut Slot::Block { index, .. }, Some(block)) = (slot, unplaced) {
            self.interface.blocks[index].merge(block);
        }
    }

    /// Whether the other stage has push constants of other names in the same bytes.
    fn contradicts_push_constants(&self, block: &Block) -> bool {
        let slot = self
            .shared
            .get(PUSH_CONSTANTS)
            .map(|&index| &self.bindings[index].slot);
        let Some(&Slot::Block { index, .. }) = slot else {
            return false;
        };
        self.interface.blocks[index].fields.iter().any(|theirs| {
            let mut others = block
                .fields
                .iter()
                .filter(|ours| ours.names != theirs.names);
            others.any(|ours| {
                ours.offsets
                    .iter()
                    .any(|offset| theirs.offsets.contains(offset))
            })
        })
    }

    fn modes(&mut self, editor: &Editor) -> Result<(), String> {
        for mode in &editor.module.execution_modes {
            match mode.operands[1].unwrap_execution_mode() {
                ExecutionMode::LocalSize => {
                    self.interface.workgroup =
                        [2, 3, 4].map(|at| mode.operands[at].unwrap_literal_bit32());
                }
                ExecutionMode::DepthReplacing => self.interface.writes_depth = true,
                ExecutionMode::PixelCenterInteger => {
                    return Err("Vulkan has no `pixel_center_integer`".into());
                }
                _ => {}
            }
        }
        // The test has been made by the time that the shader gives a depth.
        let mut modes = editor.module.execution_modes.iter();
        self.interface.writes_depth &= !modes.any(|mode| {
            mode.operands[1].unwrap_execution_mode() == ExecutionMode::EarlyFragmentTests
        });
        Ok(())
    }

    fn constants(&mut self, editor: &Editor) {
        let globals = &editor.module.types_global_values;
        let size = globals.iter().find(|found| {
            found.op() == Op::SpecConstantComposite
                && editor.is_built_in(found.result(), None, BuiltIn::WorkgroupSize)
        });
        let is_constant = |op| {
            matches!(
                op,
                Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse
            )
        };
        for found in globals.iter().filter(|found| is_constant(found.op())) {
            let Some(id) = editor.number(found.result(), None, Decoration::SpecId) else {
                continue;
            };
            let number = found
                .result_type
                .and_then(|ty| editor.vector(ty))
                .map_or(Number::Uint, |(number, _)| number);
            let name = Some(editor.name(found.result()).to_owned()).filter(|name| !name.is_empty());
            let (constants, key) = (&mut self.interface.constants, id.to_string());
            let known = constants.iter().position(|known| known.key == key);
            let index = known.unwrap_or_else(|| {
                push(
                    constants,
                    ConstantSlot {
                        names: Vec::new(),
                        key,
                        number,
                    },
                )
            });
            constants[index].names.extend(name);
            for axis in
                (0..3).filter(|&axis| size.is_some_and(|size| size.id(axis) == found.result()))
            {
                self.interface.workgroup_constants[axis] = Some(index);
            }
        }
    }
}

const PUSH_CONSTANTS: &str = "push constants";

/// What makes two stages' blocks the same buffer: the binding where upstream gives one, else the name.
fn identity(unit: &Unit, variable: Variable) -> String {
    let (editor, id, name) = (&unit.editor, variable.id, unit.editor.name(variable.ty));
    let whole = match unit.shader.has_binding(name) {
        true => format!(
            "{:?}",
            [Decoration::DescriptorSet, Decoration::Binding]
                .map(|kind| editor.number(id, None, kind))
        ),
        false => name.to_owned(),
    };
    whole + element(editor, variable)
}

/// `[1]` for that element of an array of blocks, and nothing for any other block.
fn element(editor: &Editor, variable: Variable) -> &str {
    let name = editor.name(variable.id);
    name.find('[').map_or("", |start| &name[start..])
}

fn texture(unit: &Unit, handle: &Handle) -> Result<TextureSlot, String> {
    let editor = &unit.editor;
    let unsupported = || format!("`{}` is a kind of texture that WebGPU lacks", handle.name);
    let image = editor.global(handle.ty).ok_or_else(unsupported)?;
    let is = |at: usize, value| image.operands[at] == Operand::LiteralBit32(value);
    let (is_arrayed, is_multisampled, is_image) = (is(3, 1), is(4, 1), is(5, 2));
    let dimension = match (image.operands[1].unwrap_dim(), is_arrayed) {
        _ if is_multisampled && (is_arrayed || is_image) => return Err(unsupported()),
        (Dim::Dim1D, false) => Dimension::D1,
        (Dim::Dim2D, false) => Dimension::D2,
        (Dim::Dim2D, true) => Dimension::D2Array,
        (Dim::Dim3D, false) => Dimension::D3,
        (Dim::DimCube, false) => Dimension::Cube,
        (Dim::DimCube, true) => Dimension::CubeArray,
        _ => return Err(unsupported()),
    };
    let Type::Scalar(number, 32) = editor.ty(image.id(0)) else {
        return Err(unsupported());
    };
    // SPIR-V's `Rgba8Snorm` is GLSL's `rgba8_snorm`.
    let declared = format!("{:?}", image.operands[6].unwrap_image_format());
    let is_declared = |format: &Format| {
        format
            .glsl_name()
            .replace('_', "")
            .eq_ignore_ascii_case(&declared)
    };
    Ok(TextureSlot {
        is_image,
        format: Format::ALL.iter().copied().find(is_declared),
        writes: handle.writes,
        dimension,
        is_depth: handle.compares || is(2, 1),
        is_multisampled,
        ..TextureSlot::new(aliases(unit, &handle.name), number)
    })
}
