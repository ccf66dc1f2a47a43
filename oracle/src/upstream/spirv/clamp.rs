//! Clamps a load to its texture's edge.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Capability, Dim, GlslStd450Op, ImageOperands, Op, Word};

use super::editor::{Editor, Operands, Type, ids};

/// Appends the clamp to `code` and makes `load` use it. A cube's faces have no edge, so it gives `false`.
pub(super) fn to_edge(
    editor: &mut Editor,
    load: &mut Instruction,
    [image_type, coordinate_type]: [Word; 2],
    code: &mut Vec<Instruction>,
) -> bool {
    let image = &editor
        .global(image_type)
        .expect("a type is global")
        .operands;
    if image[1] == Operand::Dim(Dim::DimCube) {
        return false;
    }
    let is_arrayed = image[3] == Operand::LiteralBit32(1);
    let (scalar, components) = match editor.ty(coordinate_type) {
        Type::Vector(scalar, components) => (scalar, components),
        _ => (coordinate_type, 1),
    };
    let [zero, one] = [0, 1].map(|value| editor.constant(scalar, value));
    let [zeros, ones] = [zero, one].map(|value| match components {
        1 => value,
        _ => editor.declare(
            Op::ConstantComposite,
            Some(coordinate_type),
            ids(vec![value; components as usize]),
        ),
    });
    let mut mask = load
        .operands
        .get(2)
        .map_or(ImageOperands::NONE, Operand::unwrap_image_operands);
    let has_level = mask.contains(ImageOperands::LOD);
    let mut coordinate = load.id(1);
    let offsets = ImageOperands::CONST_OFFSET | ImageOperands::OFFSET;
    if mask.intersects(offsets) {
        let mut offset = load
            .operands
            .remove(3 + usize::from(has_level))
            .unwrap_id_ref();
        mask.remove(offsets);
        load.operands[2] = Operand::ImageOperands(mask);
        if is_arrayed {
            offset = editor.emit(
                code,
                Op::CompositeConstruct,
                coordinate_type,
                ids([offset, zero]),
            );
        }
        coordinate = editor.emit(code, Op::IAdd, coordinate_type, ids([coordinate, offset]));
    }
    let size = match has_level {
        true => editor.emit(
            code,
            Op::ImageQuerySizeLod,
            coordinate_type,
            ids([load.id(0), load.id(3)]),
        ),
        false => editor.emit(code, Op::ImageQuerySize, coordinate_type, ids([load.id(0)])),
    };
    let last = editor.emit(code, Op::ISub, coordinate_type, ids([size, ones]));
    let clamped = editor.call_built_in(
        code,
        GlslStd450Op::SClamp,
        coordinate_type,
        &[coordinate, zeros, last],
    );
    load.operands[1] = Operand::IdRef(clamped);
    editor.require(Capability::ImageQuery);
    true
}
