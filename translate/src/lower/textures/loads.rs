//! Loads of one texel. Out of range WGSL may give any, so a load that must clamp or give zero goes through a helper.

use super::Call;
use crate::lower::support::helpers::helper;
use crate::tree::*;
use crate::wgsl::{identifier_of, type_name};

/// `last` is the level or the sample index.
pub(super) fn load(
    module: &mut Module,
    call: &Call,
    mut position: Expr,
    mut layer: Option<Expr>,
    mut last: Option<Expr>,
) -> Expr {
    let name = if call.function.clamped {
        clamping(module, call, layer.is_some(), last.is_some())
    } else if module.is_guarded {
        last.take_if(|level| !call.ty.multisampled && fold::is_zero(module, level));
        // A negative position becomes too large, so one comparison finds both.
        position = position.cast(Scalar::Uint);
        layer = layer.map(|layer| layer.cast(Scalar::Int));
        zeroing(module, call, layer.is_some(), last.is_some())
    } else {
        "textureLoad".into()
    };
    let args = [Some(call.texture.clone()), Some(position), layer, last];
    let texel = Type::Vector(call.ty.scalar, 4);
    call.widened(Expr::native(
        name,
        args.into_iter().flatten().collect(),
        texel,
    ))
}

fn when(on: bool, text: &str) -> &str {
    if on { text } else { "" }
}

/// A helper's name, and its text up to the brace. Its position has `scalar` components.
fn heading(
    module: &Module,
    call: &Call,
    stem: &str,
    scalar: Scalar,
    layered: bool,
    has_last: bool,
) -> (String, String) {
    let texture = type_name(module, &Type::Texture(call.declared));
    let position = type_name(module, &Type::of_width(scalar, call.ty.size_axes()));
    let width = if call.declared.shadow { 1 } else { 4 };
    let result = type_name(module, &Type::of_width(call.ty.scalar, width));
    let name = match texture.as_str() {
        "texture_2d<f32>" => stem.to_owned(),
        other => format!(
            "{stem}_{}",
            identifier_of(other.trim_start_matches("texture_"))
        ),
    };
    let last = if call.ty.multisampled {
        ", sample: i32"
    } else {
        ", level: i32"
    };
    let (layer, last) = (when(layered, ", layer: i32"), when(has_last, last));
    (
        name,
        format!("fn $name(image: {texture}, at: {position}{layer}{last}) -> {result}"),
    )
}

fn clamping(module: &mut Module, call: &Call, layered: bool, has_last: bool) -> SmolStr {
    let (name, heading) = heading(module, call, "load_clamped", Scalar::Int, layered, has_last);
    let position = type_name(module, &Type::of_width(Scalar::Int, call.ty.size_axes()));
    let layer = when(
        layered,
        ", clamp(layer, 0, i32(textureNumLayers(image)) - 1)",
    );
    let level = when(has_last && !call.ty.multisampled, ", level");
    let sample = when(call.ty.multisampled, ", sample");
    // In this order a GPU may do both in one instruction. naga puts `max` first in a `clamp`.
    helper(module, &name, || {
        format!(
            "{heading} {{
    let last = {position}(textureDimensions(image{level})) - 1;
    return textureLoad(image, max(min(at, last), {position}(0)){layer}{level}{sample});
}}"
        )
    })
}

fn zeroing(module: &mut Module, call: &Call, layered: bool, has_last: bool) -> SmolStr {
    let (multisampled, leveled) = (call.ty.multisampled, has_last && !call.ty.multisampled);
    let stem = format!("load{}_or_zero", when(leveled, "_level"));
    let (name, heading) = heading(module, call, &stem, Scalar::Uint, layered, has_last);
    let inside = [
        when(leveled, "u32(level) < textureNumLevels(image) && "),
        when(multisampled, "u32(sample) < textureNumSamples(image) && "),
        when(layered, "u32(layer) < textureNumLayers(image) && "),
        "all(at < textureDimensions(image",
        when(leveled, ", level"),
        "))",
    ];
    let last = match call.declared.kind {
        TextureKind::Image => "",
        _ if multisampled => ", sample",
        _ if leveled => ", level",
        _ => ", 0",
    };
    let width = if call.declared.shadow { 1 } else { 4 };
    let zero = type_name(module, &Type::of_width(call.ty.scalar, width));
    let (inside, layer) = (inside.concat(), when(layered, ", layer"));
    helper(module, &name, || {
        format!(
            "{heading} {{
    let inside = {inside};
    return select({zero}(), textureLoad(image, at{layer}{last}), inside);
}}"
        )
    })
}
