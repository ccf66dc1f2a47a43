//! The small edits that make glslang's SPIR-V mean on wgpu what the GLSL means at home.

use std::collections::HashSet;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Capability, Decoration, Op, StorageClass, Word};
use shaderport_manifest::ClipSpace;

use super::editor::{Editor, Operands, Type, ids, statement};

/// Drops `RelaxedPrecision`, so that `mediump` has 32 bits as in the port, and what only arrays of
/// bindings need.
pub(crate) fn drop_hints(editor: &mut Editor) {
    let dropped = [Decoration::RelaxedPrecision, Decoration::NonUniform].map(Operand::Decoration);
    let module = &mut editor.module;
    module.annotations.retain(|found| {
        !found
            .operands
            .iter()
            .any(|operand| dropped.contains(operand))
    });
    module.capabilities.retain(|found| {
        let name = format!("{:?}", found.operands[0].unwrap_capability());
        !name.ends_with("Indexing")
            && !["ShaderNonUniform", "RuntimeDescriptorArray"].contains(&name.as_str())
    });
    module
        .extensions
        .retain(|found| found.operands != ["SPV_EXT_descriptor_indexing".into()]);
    // `-g` embeds the whole text.
    module
        .debug_string_source
        .retain(|found| found.op() == Op::String);
}

/// Makes a shuffle of each broadcast from a lane that is no plain constant. Such a broadcast needs a
/// feature of Vulkan that wgpu does not enable, and is a special case of the shuffle.
pub(crate) fn shuffle_computed_broadcasts(editor: &mut Editor) {
    let is_computed = |found: &&Instruction| {
        found.op() == Op::GroupNonUniformBroadcast && editor.fixed_value(found.id(2)).is_none()
    };
    let computed: HashSet<Word> = editor
        .code()
        .filter(is_computed)
        .map(Operands::result)
        .collect();
    if !computed.is_empty() {
        editor.require(Capability::GroupNonUniformShuffle);
    }
    let all = editor.module.all_inst_iter_mut();
    for found in all.filter(|found| computed.contains(&found.result())) {
        let operands = std::mem::take(&mut found.operands);
        *found = Instruction::new(
            Op::GroupNonUniformShuffle,
            found.result_type,
            found.result_id,
            operands,
        );
    }
}

/// Starts variables at zero, as WGSL and WebGL do. GLSL leaves their values open, and a driver's
/// choice would be blamed on the port.
pub(crate) fn zero_variables(editor: &mut Editor) {
    let is_open = |found: &Instruction| {
        use StorageClass::{Function, Output, Private};
        found.op() == Op::Variable
            && matches!(
                found.operands[..],
                [Operand::StorageClass(Function | Private | Output)]
            )
    };
    let is_built_in = |id, ty| {
        editor.has(id, None, Decoration::BuiltIn) || editor.has(ty, Some(0), Decoration::BuiltIn)
    };
    let held = |found: &Instruction| match editor.ty(found.result_type?) {
        Type::Pointer(ty) if !is_built_in(found.result(), ty) => Some((found.result(), ty)),
        _ => None,
    };
    let open: Vec<(Word, Word)> = editor
        .module
        .all_inst_iter()
        .filter(|found| is_open(found))
        .filter_map(held)
        .collect();
    let zeros: std::collections::HashMap<Word, Word> = open
        .into_iter()
        .map(|(id, ty)| (id, editor.declare(Op::ConstantNull, Some(ty), Vec::new())))
        .collect();
    for found in editor.module.all_inst_iter_mut() {
        found
            .operands
            .extend(ids(zeros.get(&found.result()).copied()));
    }
    // A variable follows its initial value.
    editor.reorder(|found| zeros.contains_key(&found.result()));
}

/// wgpu has no push constants for each stage, so they become a storage buffer, which has their layout.
pub(crate) fn store_push_constants(editor: &mut Editor, variable: Word) {
    editor.decorate(variable, Decoration::NonWritable, None);
    let globals = editor.module.types_global_values.iter_mut();
    for operand in globals.flat_map(|found| &mut found.operands) {
        if *operand == Operand::StorageClass(StorageClass::PushConstant) {
            *operand = Operand::StorageClass(StorageClass::StorageBuffer);
        }
    }
}

/// Takes out the resources and inputs that no function names, so that they need no binding.
pub(crate) fn drop_unused(editor: &mut Editor) {
    use StorageClass::{Input, PushConstant, StorageBuffer, Uniform};
    let used = editor.used();
    let variables = editor.variables().into_iter();
    let bound = variables.filter(|variable| {
        matches!(
            variable.class,
            Input | PushConstant | StorageBuffer | Uniform
        )
    });
    let unused: HashSet<Word> = bound
        .map(|variable| variable.id)
        .filter(|id| !used.contains(id))
        .collect();
    editor.remove(&unused);
}

/// Makes a vertex shader written for `space` end by moving its position into wgpu's clip space.
pub(crate) fn convert_position(editor: &mut Editor, space: ClipSpace) {
    let position =
        editor
            .variables()
            .into_iter()
            .find_map(|variable| match editor.ty(variable.ty) {
                Type::Struct(members) => (0..).zip(members).find_map(|(index, ty)| {
                    editor
                        .is_built_in(variable.ty, Some(index), BuiltIn::Position)
                        .then_some((variable.id, Some(index), ty))
                }),
                _ => editor
                    .is_built_in(variable.id, None, BuiltIn::Position)
                    .then_some((variable.id, None, variable.ty)),
            });
    let Some((variable, member, vector)) = position.filter(|_| space != ClipSpace::Webgpu) else {
        return;
    };
    let Type::Vector(float, _) = editor.ty(vector) else {
        return;
    };
    let conversion = |editor: &mut Editor| {
        let mut code = vec![statement(Op::NoLine, Vec::new())];
        let mut pointer = variable;
        if let Some(member) = member {
            let (ty, member) = (
                editor.pointer_type(StorageClass::Output, vector),
                editor.uint(member),
            );
            pointer = editor.emit(&mut code, Op::AccessChain, ty, ids([variable, member]));
        }
        let old = editor.emit(&mut code, Op::Load, vector, ids([pointer]));
        let [x, y, mut z, w] = [0, 1, 2, 3].map(|index| {
            editor.emit(
                &mut code,
                Op::CompositeExtract,
                float,
                vec![Operand::IdRef(old), Operand::LiteralBit32(index)],
            )
        });
        let y = editor.emit(&mut code, Op::FNegate, float, ids([y]));
        if space == ClipSpace::Gl {
            let half = editor.constant(float, 0.5f32.to_bits());
            z = editor.emit(&mut code, Op::FAdd, float, ids([z, w]));
            z = editor.emit(&mut code, Op::FMul, float, ids([z, half]));
        }
        let new = editor.emit(&mut code, Op::CompositeConstruct, vector, ids([x, y, z, w]));
        code.push(statement(Op::Store, ids([pointer, new])));
        code
    };
    let main = editor.module.entry_points[0].id(1);
    let mut functions = std::mem::take(&mut editor.module.functions);
    let mains = functions
        .iter_mut()
        .filter(|function| function.def_id() == Some(main));
    for block in mains.flat_map(|function| &mut function.blocks) {
        if let Some(end) = block.instructions.pop_if(|last| last.op() == Op::Return) {
            block.instructions.extend(conversion(editor));
            block.instructions.push(end);
        }
    }
    editor.module.functions = functions;
}
