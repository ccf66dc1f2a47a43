//! Makes 2D textures of rectangle textures, which Vulkan lacks.

use std::collections::{HashMap, HashSet};

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Capability, Dim, ImageOperands, Op, Word};

use super::editor::{Editor, Operands, Type, ids};

/// If `operation` reads a rectangle texture, makes it read the same from a 2D one: that is sampled
/// from 0 to 1, and has levels. `image` is the texture, loaded.
pub(super) fn as_2d(
    editor: &mut Editor,
    types: &HashMap<Word, Word>,
    [image, image_type]: [Word; 2],
    operation: &mut Instruction,
    code: &mut Vec<Instruction>,
) {
    let declared = &editor
        .global(image_type)
        .expect("a type is global")
        .operands;
    let is_sampled = declared[5] == Operand::LiteralBit32(1);
    if declared[1] != Operand::Dim(Dim::DimRect) || !is_sampled {
        return;
    }
    let level = editor.uint(0);
    match operation.op() {
        Op::ImageQuerySize => {
            let (ty, result) = (operation.result_type, operation.result_id);
            *operation = Instruction::new(Op::ImageQuerySizeLod, ty, result, ids([image, level]));
        }
        Op::ImageFetch => {
            let mask = operation
                .operands
                .get(2)
                .map_or(ImageOperands::NONE, Operand::unwrap_image_operands);
            let replaced = 2..operation.operands.len().min(3);
            let with_level = [
                Operand::ImageOperands(mask | ImageOperands::LOD),
                Operand::IdRef(level),
            ];
            operation.operands.splice(replaced, with_level);
        }
        _ => {
            let mut operands = operation.operands.iter();
            let gradients = operands.position(|operand| {
                matches!(operand, Operand::ImageOperands(mask) if mask.contains(ImageOperands::GRAD))
            });
            for at in gradients
                .into_iter()
                .flat_map(|mask| [mask + 1, mask + 2])
                .chain([1])
            {
                let texels = operation.id(at);
                let scaled = over_size(editor, [texels, types[&texels]], image, code);
                operation.operands[at] = Operand::IdRef(scaled);
            }
        }
    }
}

/// The vector with its first two components divided by the size of `image`.
fn over_size(
    editor: &mut Editor,
    [vector, ty]: [Word; 2],
    image: Word,
    code: &mut Vec<Instruction>,
) -> Word {
    let Type::Vector(float, components) = editor.ty(ty) else {
        return vector;
    };
    let (uint, level) = (editor.uint_type(), editor.uint(0));
    let [uvec2, vec2] = [uint, float].map(|scalar| {
        editor.declare(
            Op::TypeVector,
            None,
            vec![Operand::IdRef(scalar), Operand::LiteralBit32(2)],
        )
    });
    editor.require(Capability::ImageQuery);
    let size = editor.emit(code, Op::ImageQuerySizeLod, uvec2, ids([image, level]));
    let mut divisor = editor.emit(code, Op::ConvertUToF, vec2, ids([size]));
    if components > 2 {
        let one = editor.constant(float, 1f32.to_bits());
        let parts = [divisor].into_iter().chain((2..components).map(|_| one));
        divisor = editor.emit(code, Op::CompositeConstruct, ty, ids(parts));
    }
    editor.emit(code, Op::FDiv, ty, ids([vector, divisor]))
}

/// Changes the types, once [`as_2d`] has seen every operation. Gives each type that is now the same
/// as another, which SPIR-V forbids, with the one that took its place.
pub(super) fn retype(editor: &mut Editor) -> HashMap<Word, Word> {
    let unwanted = [Capability::SampledRect, Capability::ImageRect].map(Operand::Capability);
    let module = &mut editor.module;
    module
        .capabilities
        .retain(|found| !unwanted.contains(&found.operands[0]));
    let (mut seen, mut merged) = (HashMap::new(), HashMap::new());
    let replace = |id: &mut Word, merged: &HashMap<Word, Word>| *id = *merged.get(id).unwrap_or(id);
    for found in module.all_inst_iter_mut() {
        let operands = found
            .operands
            .iter_mut()
            .filter_map(Operand::id_ref_any_mut);
        operands
            .chain(&mut found.result_type)
            .for_each(|id| replace(id, &merged));
        if found.op() == Op::TypeImage && found.operands[1] == Operand::Dim(Dim::DimRect) {
            found.operands[1] = Operand::Dim(Dim::Dim2D);
        }
        if matches!(found.op(), Op::TypeImage | Op::TypeSampledImage) {
            let first = *seen.entry(found.operands.clone()).or_insert(found.result());
            merged.extend((first != found.result()).then_some((found.result(), first)));
        }
    }
    editor.remove(&merged.keys().copied().collect::<HashSet<_>>());
    merged
}
