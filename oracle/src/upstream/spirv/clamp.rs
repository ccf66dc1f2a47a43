//! Clamps a load to its texture's edge.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Capability, Dim, GlslStd450Op, ImageOperands, Op, Word};

use super::editor::{Editor, Operands, Type, ids};

/// Appends the clamp and makes `load` use it. A cube's faces have no edge, so it gives `false`.
pub(super) fn to_edge(editor: &mut Editor, load: &mut Instruction, image_type: Word) -> bool {
    let image = &editor.global(image_type).expect("a type").operands;
    if image[1] == Dim::DimCube.into() {
        return false;
    }
    let is_arrayed = image[3] == 1u32.into();
    let has_levels =
        image[4..=5] == [0u32.into(), 1u32.into()] && image[1] != Dim::DimBuffer.into();
    let (mut coordinate, ty) = (load.id(1), editor.types[&load.id(1)]);
    let mask = image_operands(load);
    let has_level = mask.contains(ImageOperands::LOD);
    let offsets = ImageOperands::CONST_OFFSET | ImageOperands::OFFSET;
    if mask.intersects(offsets) {
        let at = 3 + usize::from(has_level);
        let mut offset = load.operands.remove(at).unwrap_id_ref();
        load.operands[2] = (mask - offsets).into();
        if let (true, Type::Vector(scalar, _)) = (is_arrayed, editor.ty(ty)) {
            let layer = editor.constant(scalar, 0);
            offset = editor.emit(Op::CompositeConstruct, ty, ids([offset, layer]));
        }
        coordinate = editor.emit(Op::IAdd, ty, ids([coordinate, offset]));
    }
    // Slang gives no level for the first.
    let level = match has_level {
        true => Some(load.id(3)),
        false => has_levels.then(|| editor.uint(0)),
    };
    let size = match level {
        Some(level) => editor.emit(Op::ImageQuerySizeLod, ty, ids([load.id(0), level])),
        None => editor.emit(Op::ImageQuerySize, ty, ids([load.id(0)])),
    };
    let [zero, one] = [0, 1].map(|value| editor.constant(ty, value));
    let last = editor.emit(Op::ISub, ty, ids([size, one]));
    let clamped = editor.call_built_in(GlslStd450Op::SClamp, ty, &[coordinate, zero, last]);
    load.operands[1] = Operand::IdRef(clamped);
    editor.require(Capability::ImageQuery);
    true
}

/// Which of a load's optional operands are there.
pub(super) fn image_operands(load: &Instruction) -> ImageOperands {
    let mask = load.operands.get(2);
    mask.map_or(ImageOperands::NONE, Operand::unwrap_image_operands)
}
