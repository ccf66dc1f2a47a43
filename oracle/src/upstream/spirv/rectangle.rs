//! Makes 2D textures of rectangle textures, which Vulkan lacks.

use std::collections::HashMap;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Capability, Dim, ImageOperands, Op, Word};

use super::clamp::image_operands;
use super::editor::{Editor, Operands, Type, ids};

/// If `operation` reads a rectangle texture, makes it read the same from a 2D one: that is sampled
/// from 0 to 1, and has levels. `image` is the texture, loaded.
pub(super) fn as_2d(editor: &mut Editor, image: Word, ty: Word, operation: &mut Instruction) {
    let declared = &editor.global(ty).expect("a type").operands;
    let is_sampled = declared[5] == 1u32.into();
    if declared[1] != Dim::DimRect.into() || !is_sampled {
        return;
    }
    let level = editor.uint(0);
    match operation.op() {
        Op::ImageQuerySize => {
            let (ty, result) = (operation.result_type, operation.result_id);
            *operation = Instruction::new(Op::ImageQuerySizeLod, ty, result, ids([image, level]));
        }
        Op::ImageFetch => {
            let mask = image_operands(operation) | ImageOperands::LOD;
            let replaced = 2..operation.operands.len().min(3);
            (operation.operands).splice(replaced, [mask.into(), Operand::IdRef(level)]);
        }
        _ => {
            let mut operands = operation.operands.iter();
            let gradients = operands.position(|operand| {
                matches!(operand, Operand::ImageOperands(mask) if mask.contains(ImageOperands::GRAD))
            });
            let gradients = gradients.into_iter().flat_map(|mask| [mask + 1, mask + 2]);
            for at in gradients.chain([1]) {
                operation.operands[at] = Operand::IdRef(over_size(editor, operation.id(at), image));
            }
        }
    }
}

/// The vector with its first two components divided by the size of `image`.
fn over_size(editor: &mut Editor, vector: Word, image: Word) -> Word {
    let ty = editor.types[&vector];
    let Type::Vector(float, components) = editor.ty(ty) else {
        return vector;
    };
    let (uint, level) = (editor.uint_type(), editor.uint(0));
    let [uvec2, vec2] = [uint, float]
        .map(|of| editor.declare(Op::TypeVector, None, vec![Operand::IdRef(of), 2u32.into()]));
    editor.require(Capability::ImageQuery);
    let size = editor.emit(Op::ImageQuerySizeLod, uvec2, ids([image, level]));
    let mut divisor = editor.emit(Op::ConvertUToF, vec2, ids([size]));
    if components > 2 {
        let one = editor.constant(float, 1f32.to_bits());
        let parts = [divisor].into_iter().chain((2..components).map(|_| one));
        divisor = editor.emit(Op::CompositeConstruct, ty, ids(parts));
    }
    editor.emit(Op::FDiv, ty, ids([vector, divisor]))
}

/// Changes the types, once [`as_2d`] has seen every operation. Gives each type that is now the same
/// as another, which SPIR-V forbids, with the one that took its place.
pub(super) fn retype(editor: &mut Editor) -> HashMap<Word, Word> {
    let unwanted = [Capability::SampledRect, Capability::ImageRect].map(Operand::Capability);
    (editor.raw.capabilities).retain(|found| !unwanted.contains(&found.operands[0]));
    let (mut seen, mut merged) = (HashMap::new(), HashMap::new());
    for found in editor.raw.all_inst_iter_mut() {
        let operands = (found.operands.iter_mut()).filter_map(Operand::id_ref_any_mut);
        for id in operands.chain(&mut found.result_type) {
            *id = *merged.get(id).unwrap_or(id);
        }
        if found.op() == Op::TypeImage && found.operands[1] == Operand::Dim(Dim::DimRect) {
            found.operands[1] = Operand::Dim(Dim::Dim2D);
        }
        if matches!(found.op(), Op::TypeImage | Op::TypeSampledImage) {
            let first = *seen.entry(found.operands.clone()).or_insert(found.result());
            merged.extend((first != found.result()).then_some((found.result(), first)));
        }
    }
    editor.remove(&merged.keys().copied().collect());
    merged
}
