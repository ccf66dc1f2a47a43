//! A store to an image with an element type saturates: to a normalised element's range, and to a narrow integer format's.

use crate::tree::*;
use shaderport_webgpu::{Format, Scalar as Encoding};

pub(super) fn run(module: &mut Module) {
    module.each_expr_mut(|module, expr| {
        if let Op::Texture(call) = &expr.op
            && call.action == TextureAction::Store
            && let Some(at) = call.index_of(Role::Value)
            && let Some(root) = expr.args[0].root()
            && let Type::Texture(image) = module[root].ty.innermost()
            && let Some(element) = image.element
            && let Some(format) = image.storage.format.and_then(Format::from_name)
        {
            saturate(&mut expr.args[at], element, format);
        }
    });
}

fn saturate(texel: &mut Expr, element: Element, format: Format) {
    let ty = texel.ty.clone();
    let all = |bound: i32| Expr::filled(bound, &ty);
    let bits = format.channel_bits();
    let (builtin, bounds) = match (format.scalar(), element.normalised) {
        (Encoding::Uint | Encoding::Sint, _) if bits[0] == 32 => return,
        (Encoding::Uint, _) if format.is_packed() => {
            let largest = bits.iter().map(|bits| Expr::uint((1 << bits) - 1));
            (
                Builtin::Min,
                vec![Expr::construct(ty.clone(), largest.collect())],
            )
        }
        (Encoding::Uint, _) => (Builtin::Min, vec![all((1 << bits[0]) - 1)]),
        (Encoding::Sint, _) => {
            let half = 1 << (bits[0] - 1);
            (Builtin::Clamp, vec![all(-half), all(half - 1)])
        }
        (Encoding::Unorm, _) | (Encoding::Snorm, Some(Normalised::Signed)) | (_, None) => return,
        (_, Some(Normalised::Unsigned)) => (Builtin::Saturate, Vec::new()),
        (_, Some(Normalised::Signed)) => (Builtin::Clamp, vec![all(-1), all(1)]),
    };
    let args = [texel.take()].into_iter().chain(bounds).collect();
    texel.replace(Expr::builtin(builtin, args, ty));
}
