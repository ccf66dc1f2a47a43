//! WGSL that rounds a texel as its format does, and packs it into the format's bytes.

use crate::lower::support::helpers::helper;
use crate::lower::support::images::components;
use crate::tree::*;
use crate::wgsl::type_name;
use shaderport_webgpu::image::LoweredImage;
use shaderport_webgpu::{Format, Scalar as Encoding};

const SMALL_FLOATS: &str = "\
    let bits = bitcast<vec3u>(value.rgb);
    let finite = clamp(value.rgb, vec3f(0), vec3f(65024, 65024, 64512));
    let normal = bitcast<vec3f>(bitcast<vec3u>(finite) & vec3u(0xfffe0000, 0xfffe0000, 0xfffc0000));
    let steps = vec3f(0x1p20, 0x1p20, 0x1p19);
    let cut = select(normal, floor(finite * steps) / steps, finite < vec3f(0x1p-14));
    let is_nan = (bits & vec3u(0x7fffffff)) > vec3u(0x7f800000);
    return vec4f(select(cut, value.rgb, is_nan | (bits == vec3u(0x7f800000))), 1);";

const HALVES: &str = "\
    // Towards zero, as most drivers store to an image. pack2x16float alone would round to the nearest.
    let finite = clamp(value, vec4f(-65504), vec4f(65504));
    let normal = bitcast<vec4f>(bitcast<vec4u>(finite) & vec4u(0xffffe000));
    let cut = select(normal, trunc(finite * 0x1p24) * 0x1p-24, abs(finite) < vec4f(0x1p-14));
    let kept = select(cut, value, (bitcast<vec4u>(value) & vec4u(0x7f800000)) == vec4u(0x7f800000));
    return vec2u(pack2x16float(kept.rg), pack2x16float(kept.ba));";

/// The four components that a shader loads and stores.
pub(super) fn texel_type(format: Format) -> Type {
    Type::Vector(components(format), 4)
}

/// What a buffer holds for each texel.
pub(super) fn element_type(stored: Format) -> Type {
    match stored.bits() {
        32 => Type::of_width(components(stored), stored.channels() as u8),
        _ => Type::of_width(Scalar::Uint, stored.bytes() as u8 / 4),
    }
}

/// The first `channels` of a value, then what a format gives for those that it lacks.
pub(super) fn with_absent_channels(value: Expr, channels: usize) -> Expr {
    let scalar = value.ty.scalar().unwrap_or(Scalar::Float);
    if channels == 4 {
        return value;
    }
    let absent = (channels..4).map(|at| Expr::int(i32::from(at == 3)).cast(scalar));
    let present = value.swizzle(&[0, 1, 2][..channels]);
    let parts = [present].into_iter().chain(absent).collect();
    Expr::construct(Type::Vector(scalar, 4), parts)
}

/// The value that upstream would read back after it stored this one, but for the stored format's own rounding.
pub(super) fn narrowed(module: &mut Module, image: &LoweredImage, mut value: Expr) -> Expr {
    let LoweredImage { format, stored, .. } = *image;
    if format.channel_bits() == stored.channel_bits() {
        return value;
    }
    let ty = type_name(module, &value.ty);
    let padded = |present: &str| match format.channels() {
        1 => format!("return {ty}({present}.r, 0, 0, 1);"),
        2 => format!("return {ty}({present}.rg, 0, 1);"),
        _ => format!("return {present};"),
    };
    let largest = |bits: u32| ((1u32 << bits) - 1).to_string();
    let mut steps: Vec<String> = (format.channel_bits().iter())
        .map(|bits| largest(bits - u32::from(format.scalar() == Encoding::Snorm)))
        .collect();
    steps.truncate(if format.is_packed() { 4 } else { 1 });
    let steps = format!("{ty}({})", steps.join(", "));
    let rounded = |clamped: &str| {
        let kept = format!("let kept = round({clamped} * steps) / steps;");
        format!("let steps = {steps};\n    {kept}\n    {}", padded("kept"))
    };
    let body = match format.scalar() {
        _ if format.bits() == stored.bits() => padded("value"),
        Encoding::Unorm => rounded("saturate(value)"),
        Encoding::Snorm => rounded("clamp(value, vec4f(-1), vec4f(1))"),
        Encoding::Float => SMALL_FLOATS.into(),
        _ => padded(&format!("min(value, {steps})")),
    };
    let name = helper(module, &format!("as_{format}"), || {
        format!(
            "// What an `{format}` texel keeps of a value.\nfn $name(value: {ty}) -> {ty} {{\n    {body}\n}}"
        )
    });
    value.parens = false;
    value.wrapped(
        Op::Native {
            name,
            effects: false,
        },
        texel_type(format),
    )
}

/// From a texel's four components to its element of a buffer.
pub(super) fn packed(module: &mut Module, stored: Format, value: Expr) -> Expr {
    let element = element_type(stored);
    let body = match (stored.scalar(), stored.bits()) {
        (_, 32) => return value.swizzle(&[0, 1, 2, 3][..stored.channels()]),
        (Encoding::Unorm, _) => return Expr::native("pack4x8unorm", vec![value], element),
        (Encoding::Snorm, _) => return Expr::native("pack4x8snorm", vec![value], element),
        (Encoding::Float, _) => HALVES.to_owned(),
        (encoding, bits) => {
            let (mask, half) = ((1 << bits) - 1, 1 << (bits - 1));
            let parts = match encoding {
                Encoding::Uint => format!("min(value, vec4u({mask}))"),
                _ => format!(
                    "vec4u(clamp(value, vec4i(-{half}), vec4i({}))) & vec4u({mask})",
                    half - 1
                ),
            };
            let joined = match bits {
                8 => "dot(parts, vec4u(1, 0x100, 0x10000, 0x1000000))",
                _ => "parts.rb | (parts.ga << vec2u(16))",
            };
            format!("let parts = {parts};\n    return {joined};")
        }
    };
    call(module, &format!("pack_{stored}"), &body, value, element)
}

/// From an element of a buffer to the channels that the stored format has.
pub(super) fn unpacked(module: &mut Module, stored: Format, element: Expr) -> Expr {
    let texel = texel_type(stored);
    let body = match (stored.scalar(), stored.bits()) {
        (_, 32) => return element,
        (Encoding::Unorm, _) => return Expr::native("unpack4x8unorm", vec![element], texel),
        (Encoding::Snorm, _) => return Expr::native("unpack4x8snorm", vec![element], texel),
        (Encoding::Float, _) => {
            "return vec4f(unpack2x16float(value.x), unpack2x16float(value.y));".to_owned()
        }
        (_, bits) => {
            let on_top = match bits {
                8 => "vec4u(value) << vec4u(24, 16, 8, 0)",
                _ => "value.xxyy << vec4u(16, 0, 16, 0)",
            };
            let ty = type_name(module, &texel);
            format!("return {ty}({on_top}) >> vec4u({});", 32 - bits)
        }
    };
    call(module, &format!("unpack_{stored}"), &body, element, texel)
}

fn call(module: &mut Module, name: &str, body: &str, value: Expr, result: Type) -> Expr {
    let [from, to] = [&value.ty, &result].map(|ty| type_name(module, ty));
    let name = helper(module, name, || {
        format!("fn $name(value: {from}) -> {to} {{\n    {body}\n}}")
    });
    Expr::native(name, vec![value], result)
}
