//! The numbers beside the textures of a struct that is handed to a function.
//!
//! glslang 12 leaves such a struct in the block of loose uniforms, and hands a pointer to it to a
//! parameter whose type has no layout. Later releases take the struct apart themselves.

use rspirv::spirv::{Op, StorageClass, Word};

use super::editor::{Editor, Type, Variable, ids};

/// Appends a load of the member of `root` that `indexes` lead to, as a value of the type `wanted`.
pub(super) fn load(editor: &mut Editor, root: Variable, indexes: &[Word], wanted: Word) {
    let ty = indexes.iter().fold(root.ty, |ty, &index| {
        member_type(editor, ty, editor.value(index).unwrap_or(0))
    });
    let pointer = editor.pointer_type(StorageClass::UniformConstant, ty);
    let operands = ids([root.id].into_iter().chain(indexes.iter().copied()));
    let member = editor.emit(Op::AccessChain, pointer, operands);
    let value = editor.emit(Op::Load, ty, ids([member]));
    convert(editor, value, [ty, wanted]);
}

fn member_type(editor: &Editor, ty: Word, index: u32) -> Word {
    match editor.ty(ty) {
        Type::Struct(members) => members[index as usize],
        Type::Array(element, _) | Type::Matrix(element, _) | Type::Vector(element, _) => element,
        _ => ty,
    }
}

/// In a block, arrays and structs have types of their own, and a `bool` is an integer.
pub(super) fn convert(editor: &mut Editor, value: Word, [from, to]: [Word; 2]) -> Word {
    let length = match editor.ty(from) {
        _ if from == to => return value,
        Type::Struct(members) => members.len() as u32,
        Type::Array(_, length) => length.unwrap_or(0),
        _ => {
            let zero = editor.declare(Op::ConstantNull, Some(from), Vec::new());
            return editor.emit(Op::INotEqual, to, ids([value, zero]));
        }
    };
    let parts = (0..length).map(|index| {
        let types = [from, to].map(|ty| member_type(editor, ty, index));
        let part = editor.extract(types[0], value, index);
        convert(editor, part, types)
    });
    let parts = ids(parts);
    editor.emit(Op::CompositeConstruct, to, parts)
}
