//! The reads that WGSL has no sampler for, done by helpers that choose the level and follow the sampler's state:
//! integers, a shadow map past its first level, an offset that is no small constant, and a border.

use super::Call;
use super::sampling::Position;
use crate::lower::support::helpers::{helper, instance, templated};
use crate::tree::share::share;
use crate::tree::*;
use crate::wgsl::{identifier_of, type_name};
use crate::{Compare, Filter, SamplerState, Wrap};

const LEVEL_OF_DETAIL: &str = "\
// The level that a sampler picks for these gradients.
fn $name(dx: $T, dy: $T, size: $T) -> f32 {
    return log2(max(max(length(dx * size), length(dy * size)), 1e-18));
}";

const NEAREST_LEVEL: &str = "\
fn $name(lod: f32) -> i32 {
    return i32(ceil(lod - 0.5));
}";

// A texel's centre is divided, so that the division cannot round across a whole number.
const REPEAT: &str = "\
fn $name(texel: $T, size: $T) -> $I {
    return $I(texel - size * floor((texel + 0.5) / size));
}";

const MIRROR: &str = "\
fn $name(texel: $T, size: $T) -> $I {
    let period = 2.0 * size;
    let within = texel - period * floor((texel + 0.5) / period);
    return $I(min(within, period - 1.0 - within));
}";

const CLAMP: &str = "\
fn $name(texel: $T, size: $T) -> $I {
    return max($I(min(texel, size - 1.0)), $I());
}";

/// How a sample chooses its level.
pub(super) enum Level {
    First,
    Explicit(Expr),
    Gradients([Expr; 2]),
    /// From the derivatives of its position, with a bias.
    Implicit(Option<Expr>),
}

impl Level {
    pub fn of(module: &Module, call: &mut Call) -> Level {
        let gradients = call.take(Role::GradientX).zip(call.take(Role::GradientY));
        let bias = call.take(Role::Bias).filter(|_| !call.has_one_level());
        match (call.take(Role::Level), gradients) {
            (None, None) if module.stage == crate::Stage::Fragment => Level::Implicit(bias),
            _ if call.has_one_level() => Level::First,
            (Some(level), _) => Level::Explicit(level),
            (_, Some((x, y))) => Level::Gradients([x, y]),
            _ => Level::First,
        }
    }

    pub fn is_first(&self, module: &Module) -> bool {
        match self {
            Level::First => true,
            Level::Explicit(level) => {
                fold::value(module, level).is_some_and(|value| value[0].as_f64() <= 0.0)
            }
            Level::Gradients(along) => along.iter().all(|gradient| fold::is_zero(module, gradient)),
            Level::Implicit(_) => false,
        }
    }

    /// Without the constant arguments that choose nothing.
    pub fn settled(self, module: &Module) -> Level {
        match self {
            _ if self.is_first(module) => Level::First,
            Level::Implicit(bias) => {
                Level::Implicit(bias.filter(|bias| !fold::is_zero(module, bias)))
            }
            level => level,
        }
    }

    /// The level as an integer, if it is known to be a whole number.
    fn whole(&self, module: &Module) -> Option<Expr> {
        let level = match self {
            Level::First => return Some(Expr::int(0)),
            Level::Explicit(level) => level,
            _ => return None,
        };
        match (fold::value(module, level).as_deref(), &level.op) {
            (Some([number]), _) => {
                (number.as_f64().fract() == 0.0).then(|| Expr::int(number.as_f64() as i32))
            }
            (_, Op::Construct | Op::Convert)
                if matches!(level.args[0].ty, Type::INT | Type::UINT) =>
            {
                Some(level.args[0].clone().cast(Scalar::Int))
            }
            _ => None,
        }
    }

    pub fn is_whole(&self, module: &Module) -> bool {
        self.whole(module).is_some()
    }

    /// The level of detail, which may lie between levels or past the last. `uv` must be evaluated before it.
    fn of_detail(self, module: &mut Module, call: &Call, uv: &mut Expr) -> Expr {
        let (gradients, bias) = match self {
            Level::First => return Expr::float(0.0),
            Level::Explicit(level) => return level,
            Level::Gradients(gradients) => (gradients, None),
            Level::Implicit(bias) => {
                let mut shared = share(module, std::mem::take(uv), "uv", call.disturbed);
                *uv = shared.get();
                let along = |name| Expr::native(name, vec![shared.get()], uv.ty.clone());
                (["dpdx", "dpdy"].map(along), bias)
            }
        };
        let args = gradients
            .into_iter()
            .chain([call.size(None, Scalar::Float)]);
        let level = templated(
            module,
            "level_of_detail",
            LEVEL_OF_DETAIL,
            args.collect(),
            Type::FLOAT,
        );
        bias.into_iter().fold(level, |level, bias| level + bias)
    }

    /// The one level that a sampler with no filter between levels reads.
    pub fn nearest(self, module: &mut Module, call: &Call, uv: &mut Expr) -> Expr {
        self.whole(module).unwrap_or_else(|| {
            let lod = self.of_detail(module, call, uv);
            let name = helper(module, "nearest_level", || NEAREST_LEVEL.into());
            Expr::native(name, vec![lod], Type::INT)
        })
    }
}

/// The read of one level, as the end of a helper that has `level` and that level's `size`.
struct Read {
    comment: &'static str,
    stem: String,
    lines: String,
    result: Type,
}

/// A sample through helpers. Only a plain sample with an offset or a border still uses the host's sampler.
pub(super) fn sample(
    module: &mut Module,
    call: &Call,
    mut position: Position,
    level: Level,
    offset: Option<Expr>,
    state: SamplerState,
) -> Expr {
    let is_integer = call.ty.scalar != Scalar::Float;
    // WebGPU filters neither integers nor depths that it does not compare.
    let can_blend = !is_integer && call.ty.shadow == call.declared.shadow;
    let blends = can_blend && state.mip_filter == Filter::Linear && !level.is_whole(module);
    let level = match blends {
        true => level.of_detail(module, call, &mut position.uv),
        false => level.nearest(module, call, &mut position.uv),
    };
    let layer = if position.layer.is_some() {
        ", layer"
    } else {
        ""
    };
    let moved = match offset
        .as_ref()
        .map(|offset| offset.ty.with_scalar(Scalar::Float))
    {
        Some(ty) => format!(" + {}(offset)", type_name(module, &ty)),
        None => String::new(),
    };
    let read = match () {
        () if is_integer => nearest_texel(module, call, state.wrap, layer, &moved),
        () if call.ty.shadow => comparison(module, call, state, layer, &moved),
        () if state.wrap == Wrap::Border => faded_sample(call, state, layer, &moved),
        () => moved_sample(call, layer, &moved),
    };
    let mut texture = call.texture.clone();
    texture.ty = Type::Texture(call.declared);
    let uses_sampler = !is_integer && !call.ty.shadow;
    let suffix = if offset.is_some() { "_offset" } else { "" };
    let args = [
        ("image", Some(texture)),
        ("how", call.sampler.clone().filter(|_| uses_sampler)),
        ("uv", Some(position.uv)),
        ("layer", position.layer.map(|layer| layer.cast(Scalar::Int))),
        ("reference", position.reference),
        ("offset", offset),
    ];
    let (names, mut args): (Vec<&str>, Vec<Expr>) = args
        .into_iter()
        .filter_map(|(name, arg)| Some((name, arg?)))
        .unzip();
    let declared = |(name, arg): (&&str, &Expr)| match arg.ty {
        Type::Sampler { .. } => format!("{name}: sampler"),
        _ => format!("{name}: {}", type_name(module, &arg.ty)),
    };
    let params = Vec::from_iter(names.iter().zip(&args).map(declared)).join(", ");
    args[0].ty = call.texture.ty.clone();
    args.push(level);

    let Read {
        comment,
        stem,
        lines,
        result,
    } = read;
    let kind = identifier_of(
        type_name(module, &Type::Texture(call.declared)).trim_start_matches("texture_"),
    );
    let size = type_name(module, &Type::of_width(Scalar::Float, call.ty.axes()));
    let spelt = type_name(module, &result);
    let mut name = helper(
        module,
        &format!("{stem}{suffix}_{kind}").replace('-', "_"),
        || {
            format!(
                "// {comment}
fn $name({params}, wanted: i32) -> {spelt} {{
    let level = clamp(wanted, 0, i32(textureNumLevels(image)) - 1);
    let size = {size}(textureDimensions(image, level));
{lines}
}}"
            )
        },
    );
    if blends {
        let (one, passed) = (name, names.join(", "));
        name = helper(module, &format!("{one}_between_levels"), || {
            format!(
                "fn $name({params}, lod: f32) -> {spelt} {{
    let finer = {one}({passed}, i32(floor(lod)));
    let coarser = {one}({passed}, i32(ceil(lod)));
    return mix(finer, coarser, fract(lod));
}}"
            )
        });
    }
    call.widened(Expr::native(name, args, result))
}

/// The helper that brings a texel inside its level.
fn wrapper(module: &mut Module, call: &Call, wrap: Wrap) -> SmolStr {
    let template = match wrap {
        Wrap::Repeat => REPEAT,
        Wrap::Mirror => MIRROR,
        _ => CLAMP,
    };
    let ty = Type::of_width(Scalar::Float, call.ty.axes());
    instance(module, &format!("wrap_{wrap}"), template, &ty)
}

/// A load has no rule for a layer that is out of range. A sample takes the nearest.
fn layer_inside(layer: &str) -> (&'static str, &'static str) {
    match layer {
        "" => ("", ""),
        _ => (
            "    let inside = clamp(layer, 0, i32(textureNumLayers(image)) - 1);\n",
            ", inside",
        ),
    }
}

fn nearest_texel(module: &mut Module, call: &Call, wrap: Wrap, layer: &str, moved: &str) -> Read {
    let (wrapped, (clamp_layer, layer)) = (wrapper(module, call, wrap), layer_inside(layer));
    Read {
        comment: "WGSL cannot sample integers, so this loads the texel that the sampler would pick.",
        stem: format!("sample_{wrap}"),
        lines: format!(
            "{clamp_layer}    return textureLoad(image, {wrapped}(floor(uv * size){moved}, size){layer}, level);"
        ),
        result: Type::Vector(call.ty.scalar, 4),
    }
}

fn comparison(
    module: &mut Module,
    call: &Call,
    state: SamplerState,
    layer: &str,
    moved: &str,
) -> Read {
    let SamplerState {
        filter,
        wrap,
        compare,
        unorm,
        ..
    } = state;
    let (wrapped, (clamp_layer, layer)) = (wrapper(module, call, wrap), layer_inside(layer));
    let reference = if unorm {
        "saturate(reference)"
    } else {
        "reference"
    };
    let passes = |reference: &str, depth: &str| match compare {
        Compare::Less => format!("{reference} < {depth}"),
        Compare::Equal => format!("{reference} == {depth}"),
        Compare::Greater => format!("{reference} > {depth}"),
        Compare::NotEqual => format!("{reference} != {depth}"),
        Compare::GreaterEqual => format!("{reference} >= {depth}"),
        Compare::Never => "0".to_owned(),
        Compare::Always => "1".to_owned(),
        _ => format!("{reference} <= {depth}"),
    };
    let lines = match filter {
        Filter::Linear => format!(
            "{clamp_layer}    let at = uv * size - 0.5;
    let low = {wrapped}(floor(at){moved}, size);
    let high = {wrapped}(floor(at){moved} + 1.0, size);
    let depths = vec4f(
        textureLoad(image, low{layer}, level),
        textureLoad(image, vec2i(high.x, low.y){layer}, level),
        textureLoad(image, vec2i(low.x, high.y){layer}, level),
        textureLoad(image, high{layer}, level),
    );
    let lit = vec4f({});
    let rows = mix(lit.xz, lit.yw, fract(at.x));
    return mix(rows.x, rows.y, fract(at.y));",
            passes(&format!("vec4f({reference})"), "depths")
        ),
        _ => format!(
            "{clamp_layer}    let depth = textureLoad(image, {wrapped}(floor(uv * size){moved}, size){layer}, level);
    return f32({});",
            passes(reference, "depth")
        ),
    };
    Read {
        comment: "WGSL cannot choose the level of a comparison, so this does the sampler's work.",
        stem: format!(
            "compare_{compare}_{filter}_{wrap}{}",
            if unorm { "_unorm" } else { "" }
        ),
        lines,
        result: Type::FLOAT,
    }
}

fn moved_sample(call: &Call, layer: &str, moved: &str) -> Read {
    let (level, result) = match call.declared.shadow {
        true => ("level", Type::FLOAT),
        false => ("f32(level)", Type::Vector(Scalar::Float, 4)),
    };
    Read {
        comment: "WGSL's offsets are constants from -8 to 7, so this moves the UV by texels of the level that it reads.",
        stem: "sample".to_owned(),
        lines: format!(
            "    return textureSampleLevel(image, how, uv{moved} / size{layer}, {level});"
        ),
        result,
    }
}

/// A sampler that clamps puts the edge's texel where the border should be, so the weight that falls there is taken away.
fn faded_sample(call: &Call, state: SamplerState, layer: &str, moved: &str) -> Read {
    let axes = ["x", "y", "z"].map(|axis| format!("inside.{axis}"));
    let (weight, floats) = match call.ty.axes() {
        1 => ("inside".to_owned(), "f32".to_owned()),
        count => (axes[..count.into()].join(" * "), format!("vec{count}f")),
    };
    let inside = match state.filter {
        Filter::Linear => "saturate(min(at, size - at) + 0.5)".to_owned(),
        _ => format!("{floats}(at >= {floats}()) * {floats}(at < size)"),
    };
    // A weight of 0 would turn an infinite texel into NaN.
    let (kind, faded) = match state.opaque {
        true => (
            "_opaque",
            "vec4f(select(vec3f(), edge.rgb * weight, weight > 0.0), 1.0)",
        ),
        false => ("", "select(vec4f(), edge * weight, weight > 0.0)"),
    };
    let place = if moved.is_empty() { "uv" } else { "at / size" };
    Read {
        comment: "WebGPU's samplers have no border, so this fades a clamped sample out past the edge.",
        stem: format!("sample_{}_border{kind}", state.filter),
        lines: format!(
            "    let at = uv * size{moved};
    let inside = {inside};
    let weight = {weight};
    let edge = textureSampleLevel(image, how, {place}{layer}, f32(level));
    return {faded};"
        ),
        result: Type::Vector(Scalar::Float, 4),
    }
}
