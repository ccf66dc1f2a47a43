//! The small edits that make glslang's SPIR-V mean on wgpu what the GLSL means at home.

use indexmap::IndexMap;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Capability, Decoration, Op, StorageClass, Word};
use shaderport_manifest::ClipSpace;

use super::editor::{Editor, Operands, Target, Type, Variable, ids, statement};

/// Drops `RelaxedPrecision`, so that `mediump` has 32 bits as in the port, what only arrays of
/// bindings need, and what is there for reflection.
pub(crate) fn drop_hints(editor: &mut Editor) {
    use Decoration::*;
    let hints = [
        RelaxedPrecision,
        NonUniform,
        UserSemantic,
        UserTypeGOOGLE,
        CounterBuffer,
    ];
    (editor.decorations).retain(|(_, kind), _| !hints.contains(kind));
    editor.raw.capabilities.retain(|found| {
        let name = format!("{:?}", found.operands[0].unwrap_capability());
        !name.ends_with("Indexing")
            && !["ShaderNonUniform", "RuntimeDescriptorArray"].contains(&name.as_str())
    });
    editor.raw.extensions.retain(|found| {
        let name = found.operands[0].unwrap_literal_string();
        name != "SPV_EXT_descriptor_indexing" && !name.starts_with("SPV_GOOGLE_")
    });
}

/// Makes a shuffle of each broadcast from a lane that is no plain constant. Such a broadcast needs a
/// feature of Vulkan that wgpu does not enable, and is a special case of the shuffle.
pub(crate) fn shuffle_computed_broadcasts(editor: &mut Editor) {
    editor.rewrite(|editor, mut found| {
        if found.op() == Op::GroupNonUniformBroadcast && editor.fixed_value(found.id(2)).is_none() {
            editor.require(Capability::GroupNonUniformShuffle);
            found.class = statement(Op::GroupNonUniformShuffle, Vec::new()).class;
        }
        editor.keep(found);
    });
}

/// Starts variables at zero, as WGSL and WebGL do. GLSL leaves their values open, and a driver's
/// choice would be blamed on the port.
pub(crate) fn zero_variables(editor: &mut Editor) {
    use StorageClass::{Function, Output, Private};
    let open = |found: &Instruction| match (found.op(), &found.operands[..]) {
        (Op::Variable, [Operand::StorageClass(Function | Private | Output)]) => {
            let (id, ty) = (found.result(), editor.global(found.result_type?)?.id(1));
            let built_in = editor.built_in(id).or(editor.built_in((ty, 0)));
            built_in.is_none().then_some((id, ty))
        }
        _ => None,
    };
    let mut zeros: IndexMap<Word, Word> = editor.raw.all_inst_iter().filter_map(open).collect();
    for ty in zeros.values_mut() {
        *ty = editor.declare(Op::ConstantNull, Some(*ty), Vec::new());
    }
    for found in editor.raw.all_inst_iter_mut() {
        (found.operands).extend(ids(zeros.get(&found.result()).copied()));
    }
    // A variable follows its initial value.
    editor.reorder(|found| zeros.contains_key(&found.result()));
}

/// wgpu has no push constants for each stage, so they become a storage buffer, which has their layout.
pub(crate) fn store_push_constants(editor: &mut Editor, variable: Word) {
    editor.decorate(variable, Decoration::NonWritable, None);
    let globals = editor.raw.types_global_values.iter_mut();
    for operand in globals.flat_map(|found| &mut found.operands) {
        if *operand == Operand::StorageClass(StorageClass::PushConstant) {
            *operand = Operand::StorageClass(StorageClass::StorageBuffer);
        }
    }
}

/// Takes out the resources and inputs that no function names, so that they need no binding.
pub(crate) fn drop_unused(editor: &mut Editor) {
    use StorageClass::{Input, PushConstant, StorageBuffer, Uniform};
    let (used, mut unused) = (editor.used(), editor.variables());
    unused.retain(|it| matches!(it.class, Input | PushConstant | StorageBuffer | Uniform));
    unused.retain(|it| !used.contains(&it.id));
    editor.remove(&unused.iter().map(|it| it.id).collect());
}

/// Makes a vertex shader written for `space` end by moving its position into wgpu's clip space.
pub(crate) fn convert_position(editor: &mut Editor, space: ClipSpace) {
    let is_position = |target: Target| editor.built_in(target) == Some(BuiltIn::Position);
    let position = |Variable { id, ty, .. }| match editor.ty(ty) {
        Type::Struct(members) => (0..)
            .zip(members)
            .find(|&(index, _)| is_position((ty, index).into()))
            .map(|(index, ty)| (id, Some(index), ty)),
        _ => is_position(id.into()).then_some((id, None, ty)),
    };
    let position = editor.variables().into_iter().find_map(position);
    let Some((variable, member, vector)) = position.filter(|_| space != ClipSpace::Webgpu) else {
        return;
    };
    let Type::Vector(float, _) = editor.ty(vector) else {
        return;
    };
    let convert = |editor: &mut Editor| {
        editor.keep(statement(Op::NoLine, Vec::new()));
        let mut pointer = variable;
        if let Some(member) = member.map(|member| editor.uint(member)) {
            let ty = editor.pointer_type(StorageClass::Output, vector);
            pointer = editor.emit(Op::AccessChain, ty, ids([variable, member]));
        }
        let old = editor.emit(Op::Load, vector, ids([pointer]));
        let [x, y, mut z, w] = [0, 1, 2, 3].map(|index| editor.extract(float, old, index));
        let y = editor.emit(Op::FNegate, float, ids([y]));
        if space == ClipSpace::Gl {
            let half = editor.constant(float, 0.5f32.to_bits());
            z = editor.emit(Op::FAdd, float, ids([z, w]));
            z = editor.emit(Op::FMul, float, ids([z, half]));
        }
        let new = editor.emit(Op::CompositeConstruct, vector, ids([x, y, z, w]));
        editor.keep(statement(Op::Store, ids([pointer, new])));
    };
    let main = editor.raw.entry_points[0].id(1);
    let mut functions = std::mem::take(&mut editor.raw.functions);
    let mains = functions.iter_mut().filter(|it| it.def_id() == Some(main));
    for block in mains.flat_map(|function| &mut function.blocks) {
        if let Some(end) = block.instructions.pop_if(|last| last.op() == Op::Return) {
            convert(editor);
            block
                .instructions
                .extend(editor.code.drain(..).chain([end]));
        }
    }
    editor.raw.functions = functions;
}
