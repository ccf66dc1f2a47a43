//! Keeps indexes inside the memory that Vulkan's robust access leaves out: all but buffers and images.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{GlslStd450Op, Op, StorageClass};

use super::editor::{Editor, Operands, Type, ids};

/// Makes an index past the end stand for the last element, as it does in the port and in the replay.
pub(crate) fn clamp_indexes(editor: &mut Editor) {
    editor.rewrite(|editor, mut found| {
        if matches!(found.op(), Op::AccessChain | Op::InBoundsAccessChain) {
            clamp_chain(editor, &mut found);
        }
        editor.keep(found);
    });
}

/// Appends the clamps, and makes `chain` use them.
fn clamp_chain(editor: &mut Editor, chain: &mut Instruction) -> Option<()> {
    use StorageClass::{StorageBuffer, Uniform};
    let pointer = editor.global(*editor.types.get(&chain.id(0))?)?;
    if let Operand::StorageClass(StorageBuffer | Uniform) = pointer.operands[0] {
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
        if !matches!(editor.ty(*editor.types.get(&index)?), Type::Scalar(_, 32)) {
            index = editor.emit(Op::UConvert, uint, ids([index]));
        }
        let last = editor.emit(Op::ISub, uint, ids([length, one]));
        let inside = editor.call_built_in(GlslStd450Op::UMin, uint, &[index, last]);
        chain.operands[place] = Operand::IdRef(inside);
    }
    Some(())
}
