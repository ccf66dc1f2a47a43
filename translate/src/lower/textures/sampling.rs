//! Filtered reads and gathers.

use super::offset_tables::{self, Tables};
use super::{Call, load};
use crate::Stage;
use crate::diagnostic::Problem;
use crate::lower::support::helpers::helper;
use crate::lower::support::share::{divide, share};
use crate::source::Span;
use crate::tree::*;

/// Moving the UV by whole texels could round it across a texel's centre, so its fraction is kept clear of that.
const OFFSET_FOOTPRINT: &str = "\
// The UV at which a gather reads the same four texels as one with this offset.
fn $name(uv: vec2f, offset: vec2i, size: vec2f) -> vec2f {
    let texel = uv * size - 0.5;
    let within = clamp(fract(texel), vec2f(1.0 / 1024.0), vec2f(1023.0 / 1024.0));
    return (floor(texel) + vec2f(offset) + 0.5 + within) / size;
}";

struct Position {
    uv: Expr,
    layer: Option<Expr>,
    reference: Option<Expr>,
}

pub(super) fn lower(
    module: &mut Module,
    tables: &Tables,
    mut call: Call,
    result: Type,
    span: Span,
    problems: &mut Vec<Problem>,
) -> Expr {
    let position = position(module, &mut call);
    match call.function.action {
        TextureAction::Gather => gathers(module, tables, call, position, result, span, problems),
        _ if call.ty.scalar != Scalar::Float => nearest(module, call, position, span, problems),
        _ => sample(module, call, position, result, span, problems),
    }
}

/// Unpacks what GLSL keeps in one vector.
fn position(module: &mut Module, call: &mut Call) -> Position {
    let packed = call.take(Role::Position).unwrap_or_default();
    let (axes, width) = (call.ty.axes(), packed.ty.width().unwrap_or(1));
    let mut position = if call.function.projective {
        let mut packed = share(module, packed, "projective", call.disturbed);
        let mut divided = |components: &[u8]| {
            Expr::binary(
                Binary::Divide,
                packed.get().swizzle(components),
                packed.get().swizzle(&[width - 1]),
            )
        };
        Position {
            uv: divided(&[0, 1, 2][..usize::from(axes)]),
            layer: None,
            reference: call.ty.shadow.then(|| divided(&[2])),
        }
    } else {
        let mut parts = divide(
            module,
            packed,
            &[axes, 1, 1][..usize::from(1 + width - axes)],
            "coordinates",
            call.disturbed,
        )
        .into_iter();
        let uv = parts.next().unwrap_or_default();
        let layer = if call.ty.arrayed {
            parts.next().map(|layer| rounded(module, layer))
        } else {
            None
        };
        Position {
            uv,
            layer,
            reference: parts.next().or(call.take(Role::Reference)),
        }
    };
    if call.ty.dimension == Dimension::Rectangle {
        position.uv = Expr::binary(Binary::Divide, position.uv, call.size(None, Scalar::Float));
    }
    position
}

fn rounded(module: &Module, mut layer: Expr) -> Expr {
    if let Some([number]) = fold::value(module, &layer).as_deref() {
        return Expr::int(number.as_f64().round_ties_even().max(0.0) as i32);
    }
    if matches!(layer.op, Op::Construct | Op::Convert)
        && matches!(layer.args[0].ty, Type::INT | Type::UINT)
    {
        return layer.args.remove(0);
    }
    Expr::native("round", vec![layer], Type::FLOAT).cast(Scalar::Int)
}

/// The offset as WGSL takes it: a constant from -8 to 7. Otherwise the offset as it was.
fn constant_offset(module: &Module, offset: Expr) -> Result<Expr, Box<Expr>> {
    match fold::value(module, &offset).filter(|value| {
        value.len() > 1
            && value
                .iter()
                .all(|part| (-8.0..=7.0).contains(&part.as_f64()))
    }) {
        Some(value) => Ok(Expr {
            lead: offset.lead,
            ..fold::literal(module, &offset.ty, &value)
        }),
        None => Err(offset.into()),
    }
}

fn is_zero(module: &Module, expr: &Expr) -> bool {
    fold::value(module, expr).is_some_and(|value| value.iter().all(|part| part.as_f64() == 0.0))
}

fn sample(
    module: &mut Module,
    mut call: Call,
    mut position: Position,
    result: Type,
    span: Span,
    problems: &mut Vec<Problem>,
) -> Expr {
    let (mut level, mut bias) = (call.take(Role::Level), call.take(Role::Bias));
    let mut gradients: Vec<Expr> = [Role::GradientX, Role::GradientY]
        .into_iter()
        .filter_map(|role| call.take(role))
        .collect();
    let has_one_level = matches!(call.ty.dimension, Dimension::One | Dimension::Rectangle);
    let implicit = level.is_none() && gradients.is_empty() && module.stage == Stage::Fragment;
    if call.declared.shadow
        && !level
            .iter()
            .chain(&bias)
            .chain(&gradients)
            .all(|arg| is_zero(module, arg))
    {
        problems.push(Problem::warning(
            span,
            "WGSL cannot choose the level of a depth texture this way: the choice is ignored",
        ));
    }
    if call.declared.shadow || has_one_level {
        (level, bias, gradients) = (None, None, Vec::new());
    }
    if !implicit && gradients.is_empty() {
        (level, bias) = (
            level.or(Some(if call.declared.shadow {
                Expr::int(0)
            } else {
                Expr::float(0.0)
            })),
            None,
        );
    }
    let offset = call
        .take(Role::Offset)
        .map(|offset| constant_offset(module, offset));
    if let Some(Err(offset)) = offset.clone() {
        if !has_one_level && !level.as_ref().is_some_and(|level| is_zero(module, level)) {
            problems.push(Problem::warning(span, "WGSL's offsets are constants from -8 to 7: this one counts texels of level 0, whichever level is read"));
        }
        position.uv = Expr::binary(
            Binary::Add,
            position.uv,
            Expr::binary(
                Binary::Divide,
                offset.cast(Scalar::Float),
                call.size(None, Scalar::Float),
            ),
        );
    }
    let name = match () {
        _ if position.reference.is_some() && level.take().is_some() => "textureSampleCompareLevel",
        _ if position.reference.is_some() => "textureSampleCompare",
        _ if level.is_some() => "textureSampleLevel",
        _ if bias.is_some() => "textureSampleBias",
        _ if !gradients.is_empty() => "textureSampleGrad",
        _ => "textureSample",
    };
    let args = [
        Some(call.texture.clone()),
        call.sampler.take(),
        Some(position.uv),
        position.layer,
        position.reference,
        level,
        bias,
    ];
    call.widened(Expr::native(
        name,
        args.into_iter()
            .flatten()
            .chain(gradients)
            .chain(offset.and_then(Result::ok))
            .collect(),
        result,
    ))
}

fn gather(
    module: &mut Module,
    call: &Call,
    channel: i32,
    mut position: Position,
    offset: Option<Expr>,
) -> Expr {
    let offset = offset.map(|offset| constant_offset(module, offset));
    if let Some(Err(offset)) = offset.clone() {
        let (name, ty) = (
            helper(module, "offset_footprint", || OFFSET_FOOTPRINT.into()),
            position.uv.ty.clone(),
        );
        position.uv = Expr::native(
            name,
            vec![position.uv, *offset, call.size(None, Scalar::Float)],
            ty,
        );
    }
    let name = if position.reference.is_some() {
        "textureGatherCompare"
    } else {
        "textureGather"
    };
    let channel = (!call.declared.shadow).then(|| Expr::int(channel));
    let args = [
        channel,
        Some(call.texture.clone()),
        call.sampler.clone(),
        Some(position.uv),
        position.layer,
        position.reference,
        offset.and_then(Result::ok),
    ];
    Expr::native(
        name,
        args.into_iter().flatten().collect(),
        Type::Vector(call.ty.scalar, 4),
    )
}

/// Four gathers at one position, with the lowest texel of each.
fn four_gathers(
    module: &mut Module,
    call: &Call,
    position: Position,
    mut each: impl FnMut(i32) -> (i32, Option<Expr>),
) -> Expr {
    let mut shared = |value: Expr, name: &str| share(module, value, name, call.disturbed);
    let (mut uv, mut layer, mut reference) = (
        shared(position.uv, "uv"),
        position.layer.map(|layer| shared(layer, "layer")),
        position.reference.map(|depth| shared(depth, "reference")),
    );
    let texel = |index: i32| {
        let position = Position {
            uv: uv.get(),
            layer: layer.as_mut().map(|layer| layer.get()),
            reference: reference.as_mut().map(|depth| depth.get()),
        };
        let (channel, offset) = each(index);
        Expr {
            lead: Some(Box::new(Lead {
                notes: Vec::new(),
                newline: true,
            })),
            ..gather(module, call, channel, position, offset).swizzle(&[3])
        }
    };
    Expr::construct(Type::Vector(call.ty.scalar, 4), (0..4).map(texel).collect())
}

fn gathers(
    module: &mut Module,
    tables: &Tables,
    mut call: Call,
    position: Position,
    result: Type,
    span: Span,
    problems: &mut Vec<Problem>,
) -> Expr {
    let channel = call
        .take(Role::Channel)
        .map_or(Some(0), |channel| fold::integer(module, &channel));
    let Some(channel) =
        channel.filter(|&channel| (0..if call.declared.shadow { 1 } else { 4 }).contains(&channel))
    else {
        problems.push(Problem::error(
            span,
            "the channel of a gather must be a constant from 0 to 3, and 0 for a depth texture",
        ));
        return Expr::construct(result, Vec::new());
    };
    match call.take(Role::Offsets) {
        Some(offsets) => {
            let known = fold::value(module, &offsets)
                .map(|value| fold::literal(module, &offsets.ty, &value));
            let mut offsets = share(module, offsets, "offsets", false);
            let mut offset = |index: i32| {
                known.as_ref().map_or_else(
                    || offsets.get().index(Expr::int(index)),
                    |known| known.args[index as usize].clone(),
                )
            };
            four_gathers(module, &call, position, |index| {
                (channel as i32, Some(offset(index)))
            })
        }
        None => {
            let offset = call.take(Role::Offset);
            let is_computed = |offset: &&Expr| fold::value(module, offset).is_none();
            let computed = offset.as_ref().filter(is_computed);
            let choices = computed.and_then(|offset| tables.choices(module, offset));
            match (offset, choices.filter(|_| !call.declared.shadow)) {
                (Some(offset), Some(choices)) => {
                    let position = [position.uv].into_iter().chain(position.layer).collect();
                    offset_tables::gather(module, &call, channel as i32, position, offset, &choices)
                }
                (offset, _) => gather(module, &call, channel as i32, position, offset),
            }
        }
    }
}

/// WGSL cannot sample integers. A gather still obeys the sampler's address mode; a load cannot.
fn nearest(
    module: &mut Module,
    mut call: Call,
    mut position: Position,
    span: Span,
    problems: &mut Vec<Problem>,
) -> Expr {
    if call.ty.dimension == Dimension::Cube {
        problems.push(Problem::error(
            span,
            "WebGPU has no sampling of integer cube maps",
        ));
    }
    let steering = [Role::Bias, Role::GradientX, Role::GradientY].map(|role| call.take(role));
    if steering.iter().flatten().any(|arg| !is_zero(module, arg)) {
        problems.push(Problem::warning(
            span,
            "WGSL cannot sample integers: this reads level 0, whatever the bias or gradient",
        ));
    }
    let level = call
        .take(Role::Level)
        .filter(|level| !is_zero(module, level));
    let mut level = level.map(|level| {
        let level = rounded(module, level);
        share(module, level, "level", false)
    });
    let ty = position.uv.ty.clone();
    let scaled = Expr::binary(
        Binary::Multiply,
        position.uv,
        call.size(level.as_mut().map(|level| level.get()), Scalar::Float),
    );
    let texel = Expr::native("floor", vec![scaled], ty);
    let texel = call
        .take(Role::Offset)
        .into_iter()
        .fold(texel, |texel, offset| {
            Expr::binary(Binary::Add, texel, offset.cast(Scalar::Float))
        });
    if call.ty.axes() == 2 && level.is_none() {
        position.uv = Expr::binary(
            Binary::Divide,
            Expr::binary(Binary::Add, texel, Expr::float(1.0)),
            call.size(None, Scalar::Float),
        );
        return four_gathers(module, &call, position, |channel| (channel, None));
    }
    problems.push(Problem::warning(span, "WGSL cannot sample integers: this loads the nearest texel and clamps at the edge, whatever the sampler says"));
    let level = level.map_or(Expr::int(0), |mut level| level.get());
    load(
        module,
        &call,
        [Some(texel.cast(Scalar::Int)), position.layer, Some(level)],
        true,
    )
}
