//! Storage images whose format is not upstream's to state, and Direct3D's rule for stores to them.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Capability, GlslStd450Op, ImageFormat, Op, Word};
use shaderport_ir::code::op::Kind;
use shaderport_ir::code::types::Texture;
use shaderport_ir::front::spirv::module::format_of;
use shaderport_manifest::{Format, Scalar};

use shaderport_plan::interface::Number;

use super::editor::{Editor, Operands, Type, Variable, ids};

/// The number of SPIR-V's last format of 32 bits or fewer to a channel.
const LAST_FORMAT: u32 = ImageFormat::R8ui as u32;

#[derive(Clone, Copy)]
pub(crate) struct Image {
    pub format: Format,
    /// Its element is declared `unorm` or `snorm`.
    pub normalized: Option<Scalar>,
}

/// Each storage image or array of them, with its name.
pub(crate) fn declared(editor: &Editor) -> Vec<(&str, Texture)> {
    let image = |Variable { id, ty, .. }| {
        let ty = editor.innermost(ty);
        let texture = matches!(editor.ty(ty), Type::Image).then(|| editor.texture(ty))??;
        texture.is_storage.then(|| (editor.name(id), texture))
    };
    editor.variables().into_iter().filter_map(image).collect()
}

/// The format of core WebGPU that holds so many numbers of a kind without loss.
pub(crate) fn holding(kind: Kind, count: usize) -> Format {
    use Format::*;
    let [one, two, four] = match kind {
        Kind::Half => [Rgba16Float; 3],
        Kind::Sint => [R32Sint, Rg32Sint, Rgba32Sint],
        Kind::Uint | Kind::Bool => [R32Uint, Rg32Uint, Rgba32Uint],
        Kind::Float => [R32Float, Rg32Float, Rgba32Float],
    };
    *[one, two].get(count.wrapping_sub(1)).unwrap_or(&four)
}

impl Image {
    /// The image type `ty`, with this format.
    pub(super) fn retype(self, editor: &mut Editor, ty: Word) -> Word {
        let mut formats = (0..=LAST_FORMAT).filter_map(ImageFormat::from_u32);
        let format = formats.find(|&it| format_of(it) == Some(self.format));
        let mut operands = editor.global(ty).expect("a type").operands.clone();
        operands[6] = format.unwrap_or(ImageFormat::Unknown).into();
        editor.require(Capability::StorageImageExtendedFormats);
        editor.declare(Op::TypeImage, None, operands)
    }

    /// Appends the clamp by which Direct3D fits a texel to the image, and makes `store` use it.
    /// Vulkan clamps only for a normalized format.
    pub(super) fn saturate(self, editor: &mut Editor, store: &mut Instruction) {
        let (texel, scalar, bits) = (
            store.id(2),
            self.format.scalar(),
            self.format.channel_bits(),
        );
        let ty = editor.types[&texel];
        let bound = |editor: &mut Editor, of_bits: fn(u32) -> u32| {
            let Type::Vector(component, count) = editor.ty(ty) else {
                return editor.constant(ty, of_bits(bits[0]));
            };
            let widths = bits.iter().cycle().take(count as usize);
            let parts = ids(widths.map(|&it| editor.constant(component, of_bits(it))));
            editor.declare(Op::ConstantComposite, Some(ty), parts)
        };
        let component = match editor.ty(ty) {
            Type::Vector(component, _) => editor.ty(component),
            scalar => scalar,
        };
        let is_half = matches!(component, Type::Scalar(Number::Float, 16));
        let (function, bounds) = match (scalar, self.normalized) {
            _ if editor.vector(ty).is_none() && !is_half => return,
            (Scalar::Uint | Scalar::Sint, _) if self.format.bits() == 32 => return,
            (Scalar::Uint, _) => (
                GlslStd450Op::UMin,
                vec![bound(editor, |bits| (1 << bits) - 1)],
            ),
            (Scalar::Sint, _) => {
                let low = bound(editor, |bits| u32::MAX << (bits - 1));
                let high = bound(editor, |bits| (1 << (bits - 1)) - 1);
                (GlslStd450Op::SClamp, vec![low, high])
            }
            (Scalar::Float, Some(normalized))
            | (Scalar::Snorm, Some(normalized @ Scalar::Unorm)) => {
                let low = if normalized == Scalar::Unorm {
                    0.0
                } else {
                    -1.0
                };
                let bits = |it: f32| match is_half {
                    true => half::f16::from_f32(it).to_bits().into(),
                    false => it.to_bits(),
                };
                let bounds = [low, 1.0].map(|it| editor.constant(ty, bits(it)));
                (GlslStd450Op::FClamp, bounds.into())
            }
            _ => return,
        };
        let fitted = editor.call_built_in(function, ty, &[&[texel], &bounds[..]].concat());
        store.operands[2] = Operand::IdRef(fitted);
    }
}
