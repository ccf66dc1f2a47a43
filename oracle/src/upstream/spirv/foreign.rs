//! Gives a module from another compiler the shape of glslang's, which the other edits expect.

use std::collections::{HashMap, HashSet};

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Capability, Op, StorageClass, Word};

use super::editor::{Editor, Operands, Type, ids};
use super::parameters::convert;

/// The name of HLSL's `$Globals`, the block of the uniforms that are in no `cbuffer`.
pub(crate) const GLOBALS: &str = "Globals";

pub(crate) fn adopt(editor: &mut Editor) {
    zero_draw_bases(editor);
    pass_handles_by_pointer(editor);
    copy_by_parts(editor);
}

/// Mesa 22 refuses an `OpCopyLogical` between structs of different names.
fn copy_by_parts(editor: &mut Editor) {
    editor.rewrite(|editor, mut found| {
        if let (Op::CopyLogical, Some(ty)) = (found.op(), found.result_type) {
            let copy = convert(editor, found.id(0), [editor.types[&found.id(0)], ty]);
            found = Instruction::new(Op::CopyObject, Some(ty), found.result_id, ids([copy]));
        }
        editor.keep(found);
    });
}

/// `SV_VertexID` and `SV_InstanceID` count from a draw's first, which WGSL cannot ask for. Our draws start at 0.
fn zero_draw_bases(editor: &mut Editor) {
    use BuiltIn::{BaseInstance, BaseVertex};
    if !editor.is_hlsl {
        return;
    }
    editor.rewrite(|editor, mut found| {
        if let (Op::Load, Some(BaseVertex | BaseInstance), Some(ty)) =
            (found.op(), editor.built_in(found.id(0)), found.result_type)
        {
            let zero = ids([editor.constant(ty, 0)]);
            found = Instruction::new(Op::CopyObject, Some(ty), found.result_id, zero);
        }
        editor.keep(found);
    });
    let unwanted = [Capability::DrawParameters.into()];
    (editor.raw.capabilities).retain(|found| found.operands != unwanted);
}

/// Slang hands a function the texture or the sampler itself.
fn pass_handles_by_pointer(editor: &mut Editor) {
    let is_handle = |editor: &Editor, ty| {
        matches!(
            editor.ty(ty),
            Type::Image | Type::Sampler | Type::Combined(_)
        )
    };
    let mut functions = std::mem::take(&mut editor.raw.functions);
    for function in &mut functions {
        let mut loads = Vec::new();
        for parameter in &mut function.parameters {
            if let Some(ty) = parameter.result_type.filter(|&ty| is_handle(editor, ty)) {
                let pointer = editor.fresh_id();
                let value = parameter.result_id.replace(pointer);
                parameter.result_type =
                    Some(editor.pointer_type(StorageClass::UniformConstant, ty));
                loads.push(Instruction::new(Op::Load, Some(ty), value, ids([pointer])));
            }
        }
        editor.retype(function);
        if let Some(code) = function.blocks.first_mut().map(|it| &mut it.instructions) {
            let last_variable = code.iter().rposition(|it| it.op() == Op::Variable);
            let start = last_variable.map_or(0, |at| at + 1);
            code.splice(start..start, loads);
        }
    }
    editor.raw.functions = functions;
    let mut pointers = HashMap::<Word, Word>::new();
    editor.rewrite(|editor, mut found| {
        match found.op() {
            Op::Load if found.result_type.is_some_and(|ty| is_handle(editor, ty)) => {
                pointers.insert(found.result(), found.id(0));
            }
            Op::CopyObject if pointers.contains_key(&found.id(0)) => {
                pointers.insert(found.result(), pointers[&found.id(0)]);
            }
            Op::FunctionCall => {
                for id in (found.operands.iter_mut()).filter_map(Operand::id_ref_any_mut) {
                    *id = *pointers.get(id).unwrap_or(id);
                }
            }
            _ => {}
        }
        editor.keep(found);
    });
}

/// Takes out the other entry points, and the functions that `kept` does not reach.
pub(crate) fn keep_entry_point(editor: &mut Editor, kept: Instruction) {
    let mut open = vec![kept.id(1)];
    editor
        .raw
        .execution_modes
        .retain(|it| it.id(0) == kept.id(1));
    editor.raw.entry_points = vec![kept];
    let functions = std::mem::take(&mut editor.raw.functions).into_iter();
    let mut unreached: HashMap<_, _> = functions.map(|it| (it.def_id(), it)).collect();
    while let Some(id) = open.pop() {
        if let Some(function) = unreached.remove(&Some(id)) {
            let calls = (function.all_inst_iter()).filter(|it| it.op() == Op::FunctionCall);
            open.extend(calls.map(|call| call.id(0)));
            editor.raw.functions.push(function);
        }
    }
    let mut gone = HashSet::from_iter(
        unreached
            .values()
            .flat_map(|it| it.all_inst_iter().map(Operands::result)),
    );
    let listed = |id| {
        editor.raw.entry_points[0]
            .operands
            .contains(&Operand::IdRef(id))
    };
    let outputs = editor
        .variables()
        .into_iter()
        .filter(|it| it.class == StorageClass::Output);
    gone.extend(outputs.map(|it| it.id).filter(|&id| !listed(id)));
    gone.remove(&0);
    editor.remove(&gone);
}
