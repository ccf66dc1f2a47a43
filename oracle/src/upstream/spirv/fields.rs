//! The layout of a block: its fields as OpenGL would list them, and the type of each of its words.

use rspirv::spirv::{Decoration, Word};
use shaderport_plan::interface::{Field, Number, WordTypes};

use super::editor::{Editor, Type};

/// No real block has as many components; it keeps a huge array from being walked.
const MAX_WALKED_BYTES: u32 = 1 << 22;

/// Where a value lies in its block.
#[derive(Clone, Copy, Default)]
struct At {
    offset: u32,
    /// The bytes from one column of a matrix to the next, and from one row to the next.
    steps: [u32; 2],
}

fn member_at(editor: &Editor, ty: Word, member: u32, start: u32) -> At {
    let number = |kind| editor.number((ty, member), kind).unwrap_or(0);
    let stride = number(Decoration::MatrixStride);
    let is_row_major = stride > 0 && editor.has((ty, member), Decoration::RowMajor);
    At {
        offset: start + number(Decoration::Offset),
        steps: if is_row_major {
            [4, stride]
        } else {
            [stride, 4]
        },
    }
}

fn stride(editor: &Editor, array: Word) -> u32 {
    editor
        .number(array, Decoration::ArrayStride)
        .unwrap_or(4)
        .max(1)
}

/// Appends the fields of a value: `a`, `b.c`, `d[1].e`. An array of vectors or matrices is one field.
fn flatten(editor: &Editor, ty: Word, path: &str, at: At, fields: &mut Vec<Field>) {
    let (column, columns) = match editor.ty(ty) {
        Type::Struct(members) => {
            for (index, member) in (0..).zip(members) {
                let at = member_at(editor, ty, index, at.offset);
                flatten(editor, member, &editor.path(path, ty, index), at, fields);
            }
            return;
        }
        Type::Array(element, length) => {
            let (stride, mut elements) = (stride(editor, ty), Vec::new());
            let most = MAX_WALKED_BYTES.saturating_sub(at.offset) / stride;
            for index in 0..length.unwrap_or(0).min(most) {
                let (path, offset) = (format!("{path}[{index}]"), at.offset + index * stride);
                flatten(editor, element, &path, At { offset, ..at }, &mut elements);
            }
            let is_plain = !matches!(editor.ty(element), Type::Array(..) | Type::Struct(_));
            match elements.first() {
                Some(first) if is_plain => fields.push(Field {
                    names: vec![path.to_owned()],
                    offsets: elements.iter().flat_map(|it| it.offsets.clone()).collect(),
                    ..first.clone()
                }),
                _ => fields.extend(elements),
            }
            return;
        }
        Type::Matrix(column, columns) => (column, columns),
        _ => (ty, 1),
    };
    if let Some((number, rows)) = editor.vector(column) {
        let offset =
            |index| (at.offset + index / rows * at.steps[0] + index % rows * at.steps[1]) as usize;
        let mut offsets = Vec::from_iter((0..columns * rows).map(offset));
        // A host of HLSL copies a matrix in as it has it, whichever order the shader reads it in.
        if editor.is_hlsl {
            offsets.sort_unstable();
        }
        fields.push(Field {
            names: vec![path.to_owned()],
            number,
            offsets,
            read: false,
        });
    }
}

/// The fields of each member of the block `ty`.
pub(super) fn by_member(editor: &Editor, ty: Word) -> Vec<Vec<Field>> {
    let Type::Struct(members) = editor.ty(ty) else {
        return Vec::new();
    };
    let fields = |(index, member)| {
        let (mut fields, at) = (Vec::new(), member_at(editor, ty, index, 0));
        flatten(editor, member, editor.name((ty, index)), at, &mut fields);
        fields
    };
    (0..).zip(members).map(fields).collect()
}

/// The bytes up to the end of the last of `fields`.
pub(super) fn size(fields: &[Field]) -> usize {
    fields
        .iter()
        .flat_map(|field| &field.offsets)
        .max()
        .map_or(4, |last| last + 4)
}

/// The type of each word of the storage block `ty`. An array at its end repeats for ever.
pub(super) fn word_types(editor: &Editor, ty: Word) -> WordTypes {
    let numbers = |fields: &[Field], bytes: u32| {
        let mut numbers = vec![Number::Uint; bytes.min(MAX_WALKED_BYTES) as usize / 4];
        for field in fields {
            for offset in &field.offsets {
                if let Some(number) = numbers.get_mut(offset / 4) {
                    *number = field.number;
                }
            }
        }
        numbers
    };
    let fields = by_member(editor, ty).concat();
    if let Type::Struct(members) = editor.ty(ty)
        && let Some(&last) = members.last()
        && let Type::Array(element, _) = editor.ty(last)
    {
        let at = member_at(editor, ty, members.len() as u32 - 1, 0);
        let mut repeated = Vec::new();
        flatten(editor, element, "", At { offset: 0, ..at }, &mut repeated);
        return WordTypes {
            head: numbers(&fields, at.offset),
            repeat: numbers(&repeated, stride(editor, last)),
        };
    }
    WordTypes {
        head: numbers(&fields, size(&fields) as u32),
        repeat: Vec::new(),
    }
}
