//! Keeps indexes inside the memory that Vulkan's robust access leaves out: all but buffers and images.

use std::collections::HashMap;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{GlslStd450Op, Op, StorageClass, Word};

use super::editor::{Editor, Operands, Type, ids};

/// Makes an index past the end stand for the last element, as it does in the port and in the replay.
pub(crate) fn clamp_indexes(editor: &mut Editor) {
    let typed = |found: &Instruction| found.result_id.zip(found.result_type);
    let types: HashMap<Word, Word> = editor.module.all_inst_iter().filter_map(typed).collect();
    let mut functions = std::mem::take(&mut editor.module.functions);
    for block in functions.iter_mut().flat_map(|own| &mut own.blocks) {
        for mut found in std::mem::take(&mut block.instructions) {
            if matches!(found.op(), Op::AccessChain | Op::InBoundsAccessChain) {
                clamp_chain(editor, &types, &mut found, &mut block.instructions);
            }
            block.instructions.push(found);
        }
    }
    editor.module.functions = functions;
}

/// Appends the clamps to `code`, and makes `chain` use them.
fn clamp_chain(
    editor: &mut Editor,
    types: &HashMap<Word, Word>,
    chain: &mut Instruction,
    code: &mut Vec<Instruction>,
) -> Option<()> {
    use StorageClass::{StorageBuffer, Uniform};
    let pointer = editor.global(*types.get(&chain.id(0))?)?;
    if matches!(
        pointer.operands[0],
        Operand::StorageClass(StorageBuffer | Uniform)
    ) {
        return None;
    }
    let (mut ty, uint, one) = (pointer.id(1), editor.uint_type(), editor.uint(1));
    for place in 1..chain.operands.len() {
        let mut index = chain.id(place);
        let fixed = editor.fixed_value(index);
        // An array's length may be a specialization constant.
        let (inner, length) = match editor.ty(ty) {
            Type::Struct(members) => {
                ty = *members.get(fixed? as usize)?;
                continue;
            }
            Type::Array(inner, _) => (inner, editor.global(ty)?.operands.get(1)?.id_ref_any()?),
            Type::Vector(inner, count) | Type::Matrix(inner, count) => (inner, editor.uint(count)),
            _ => return None,
        };
        ty = inner;
        if (fixed.zip(editor.fixed_value(length))).is_some_and(|(index, length)| index < length) {
            continue;
        }
        if !matches!(editor.ty(*types.get(&index)?), Type::Scalar(_, 32)) {
            index = editor.emit(code, Op::UConvert, uint, ids([index]));
        }
        let last = editor.emit(code, Op::ISub, uint, ids([length, one]));
        let inside = editor.call_built_in(code, GlslStd450Op::UMin, uint, &[index, last]);
        chain.operands[place] = Operand::IdRef(inside);
    }
    Some(())
}
