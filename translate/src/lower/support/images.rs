//! What a shader does with each of its images, and whether the target allows that.

use crate::Feature;
use crate::tree::*;
use rustc_hash::{FxHashMap, FxHashSet};
use shaderport_webgpu::{Format, Usage};

/// A global image, or an array of them.
#[derive(Clone, Copy)]
pub struct Image {
    pub id: VarId,
    pub texture: TextureType,
    pub format: Format,
    /// Whether any printed code names it.
    pub named: bool,
    pub loaded: bool,
    pub stored: bool,
    pub atomic: bool,
    /// An atomic's result is used, or it is one that wgpu's textures lack.
    pub needs_result: bool,
}

impl Image {
    pub fn usage(&self) -> Usage {
        match self {
            Image { atomic: true, .. } => Usage::Atomic,
            _ if self.loaded && self.stored => Usage::ReadWrite,
            _ => Usage::Store,
        }
    }

    /// Whether it is coherent, and a load or a store may meet another workgroup's access.
    pub fn is_exchanged(&self, module: &Module) -> bool {
        let kinds = [self.loaded, self.stored, self.atomic];
        module[self.id].coherent && kinds.into_iter().filter(|&used| used).count() > 1
    }

    /// Whether it can stay a storage texture of its format.
    pub fn is_native(&self, features: &[Feature]) -> bool {
        self.format.support(self.usage()).is_in(features) && !self.needs_result
    }
}

/// The type of the numbers that a shader reads from a format.
pub fn components(format: Format) -> Scalar {
    match format.scalar() {
        shaderport_webgpu::Scalar::Uint => Scalar::Uint,
        shaderport_webgpu::Scalar::Sint => Scalar::Int,
        _ => Scalar::Float,
    }
}

/// The images that have a format which suits their type. Functions must no longer take images.
pub fn of(module: &Module) -> Vec<Image> {
    let declared = |id: VarId| {
        let &Type::Texture(texture) = module[id].ty.innermost() else {
            return None;
        };
        let format = Format::from_name(texture.storage.format?)?;
        let suits = texture.kind == TextureKind::Image && components(format) == texture.scalar;
        suits.then_some(Image {
            id,
            texture,
            format,
            named: false,
            loaded: false,
            stored: false,
            atomic: false,
            needs_result: false,
        })
    };
    let mut images: Vec<Image> = (module.global_ids().into_iter())
        .filter_map(declared)
        .collect();
    if images.is_empty() {
        return images;
    }
    let places: FxHashMap<VarId, usize> = images.iter().map(|image| image.id).zip(0..).collect();
    let mut statements = FxHashSet::default();
    for id in module.function_ids() {
        each_stmt(&module[id].body, &mut |stmt| {
            if let StmtKind::Expr(expr) = &stmt.kind {
                statements.insert(std::ptr::from_ref(expr));
            }
        });
    }
    module.each_expr(|_, expr| {
        let Op::Texture(call) = &expr.op else { return };
        let Some(&place) = expr.args[0].root().and_then(|id| places.get(&id)) else {
            return;
        };
        let image = &mut images[place];
        image.named = true;
        image.loaded |= call.action == TextureAction::Load;
        image.stored |= call.action == TextureAction::Store;
        if call.action.is_atomic() {
            image.atomic = true;
            image.needs_result |=
                exchanges(call) || !statements.contains(&std::ptr::from_ref(expr));
        }
    });
    images
}

pub fn exchanges(call: &TextureCall) -> bool {
    matches!(
        call.action,
        TextureAction::Atomic(Atomic::Exchange | Atomic::CompSwap)
    )
}
