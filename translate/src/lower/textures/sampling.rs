//! Filtered reads and gathers.

use super::Call;
use super::levels::{self, Level};
use super::offset_tables::{self, Tables};
use crate::diagnostic::Problem;
use crate::lower::support::helpers::helper;
use crate::source::Span;
use crate::tree::share::{divide, share};
use crate::tree::*;
use crate::{Loss, SamplerState};

/// Moving the UV by whole texels could round it across a texel's centre, so its fraction is kept clear of that.
const OFFSET_FOOTPRINT: &str = "\
// The UV at which a gather reads the same four texels as one with this offset.
fn $name(uv: vec2f, offset: vec2i, size: vec2f) -> vec2f {
    let texel = uv * size - 0.5;
    let within = clamp(fract(texel), vec2f(1.0 / 1024.0), vec2f(1023.0 / 1024.0));
    return (floor(texel) + vec2f(offset) + 0.5 + within) / size;
}";

pub(super) struct Position {
    pub uv: Expr,
    pub layer: Option<Expr>,
    pub reference: Option<Expr>,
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
        // A cube has no edge.
        _ if call.has_border && call.ty.dimension != Dimension::Cube => {
            bordered(module, call, position, result, span, problems)
        }
        TextureAction::Gather => gathers(module, tables, call, position, result, span, problems),
        _ if call.ty.scalar != Scalar::Float => integers(module, call, position, span, problems),
        _ => sample(module, call, position, result, span, problems),
    }
}

/// Unpacks what GLSL keeps in one vector.
fn position(module: &mut Module, call: &mut Call) -> Position {
    let packed = call.take(Role::Position).unwrap_or_default();
    let (axes, width) = (call.ty.axes(), packed.ty.width().unwrap_or(1));
    let mut position = if call.function.projective {
        let mut packed = share(module, packed, "projective", call.disturbed);
        let mut divided =
            |chosen: &[u8]| packed.get().swizzle(chosen) / packed.get().swizzle(&[width - 1]);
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
        position.uv = position.uv / call.size(None, Scalar::Float);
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

/// The state of the call's sampler. Where the caller has not given it, `loss` is reported.
fn state(
    call: &Call,
    span: Span,
    loss: Loss,
    cause: &str,
    problems: &mut Vec<Problem>,
) -> Option<SamplerState> {
    let help = match &call.state {
        Ok(state) => return Some(*state),
        Err(help) => help,
    };
    problems.push(Problem::loss(span, loss, cause).help(help));
    None
}

fn sample(
    module: &mut Module,
    mut call: Call,
    mut position: Position,
    result: Type,
    span: Span,
    problems: &mut Vec<Problem>,
) -> Expr {
    let mut level = Level::of(module, &mut call);
    if call.declared.shadow {
        level = level.settled(module);
    }
    let offset = call.take(Role::Offset);
    let constant = offset
        .clone()
        .and_then(|offset| constant_offset(module, offset).ok());
    let is_moved = offset.is_some() && constant.is_none();
    let is_steered = !matches!(level, Level::First | Level::Implicit(None));
    let is_cube = call.ty.dimension == Dimension::Cube;

    if call.declared.shadow
        && is_steered
        && is_cube
        && (call.ty.shadow || !matches!(level, Level::Explicit(_)))
    {
        let cause = "WGSL cannot choose the level of a cube of depths in this way";
        problems.push(Problem::loss(span, Loss::ShadowLevel, cause));
        level = without_steering(level);
    } else if call.ty.shadow && is_steered {
        let cause = "WGSL's sampler cannot compare at a chosen level, so the WGSL must know the sampler's state";
        match state(&call, span, Loss::ShadowLevel, cause, problems) {
            Some(state) => return levels::sample(module, &call, position, level, offset, state),
            None => level = without_steering(level),
        }
    }
    if is_moved && !call.has_one_level() && !level.is_first(module) {
        let cause = "WGSL's offsets are constants from -8 to 7, so for this one the WGSL must know the sampler's state";
        let needs_state = call.ty.shadow || !(call.declared.shadow || level.is_whole(module));
        let known = match needs_state {
            true => state(&call, span, Loss::OffsetLevel, cause, problems),
            false => Some(SamplerState::default()),
        };
        if let Some(state) = known {
            return levels::sample(module, &call, position, level, offset, state);
        }
    }
    if let Some(offset) = offset.filter(|_| is_moved) {
        position.uv = position.uv + offset.cast(Scalar::Float) / call.size(None, Scalar::Float);
    }
    let (name, steering) = match level {
        Level::Implicit(None) if call.ty.shadow => ("textureSampleCompare", Vec::new()),
        _ if call.ty.shadow => ("textureSampleCompareLevel", Vec::new()),
        Level::Implicit(None) => ("textureSample", Vec::new()),
        _ if call.declared.shadow => {
            let nearest = level.nearest(module, &call, &mut position.uv);
            ("textureSampleLevel", vec![nearest])
        }
        Level::First => ("textureSampleLevel", vec![Expr::float(0.0)]),
        Level::Explicit(level) => ("textureSampleLevel", vec![level]),
        Level::Gradients(gradients) => ("textureSampleGrad", gradients.into()),
        Level::Implicit(Some(bias)) => ("textureSampleBias", vec![bias]),
    };
    let place = [
        Some(call.texture.clone()),
        call.sampler.take(),
        Some(position.uv),
        position.layer,
        position.reference,
    ];
    let args = place.into_iter().flatten().chain(steering).chain(constant);
    call.widened(Expr::native(name, args.collect(), result))
}

/// WebGPU's samplers have no border, so a helper samples at the edge and fades that out.
fn bordered(
    module: &mut Module,
    mut call: Call,
    position: Position,
    result: Type,
    span: Span,
    problems: &mut Vec<Problem>,
) -> Expr {
    let is_plain = call.function.action == TextureAction::Sample
        && call.ty.scalar == Scalar::Float
        && !call.declared.shadow;
    let problem = match call.state.clone() {
        Ok(state) if is_plain => {
            let (level, offset) = (Level::of(module, &mut call), call.take(Role::Offset));
            return levels::sample(module, &call, position, level, offset, state);
        }
        Ok(_) => Problem::error(
            span,
            "WebGPU has no `border` wrap for a gather, for depths or for integers",
        ),
        Err(help) => Problem::error(
            span,
            "WebGPU has no `border` wrap, so the WGSL must know the sampler's state",
        )
        .help(help),
    };
    problems.push(problem);
    Expr::zero(result)
}

/// What is left where the loss of a level, a bias or a gradient is accepted.
fn without_steering(level: Level) -> Level {
    match level {
        Level::Implicit(_) => Level::Implicit(None),
        _ => Level::First,
    }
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
        return Expr::zero(result);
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

/// WGSL cannot sample integers. A gather obeys the host's sampler, but only reads the first level of a flat texture.
fn integers(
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
        return Expr::zero(Type::Vector(call.ty.scalar, 4));
    }
    let mut level = Level::of(module, &mut call).settled(module);
    let offset = call.take(Role::Offset);
    if call.has_one_level() {
        level = Level::First;
    }
    if call.ty.axes() != 2 || !matches!(level, Level::First) {
        let cause = "WGSL cannot sample integers, so the WGSL must know how the sampler wraps";
        let state = state(&call, span, Loss::IntegerWrap, cause, problems).unwrap_or_default();
        return levels::sample(module, &call, position, level, offset, state);
    }
    let ty = position.uv.ty.clone();
    let size = || call.size(None, Scalar::Float);
    let texel = Expr::native("floor", vec![position.uv * size()], ty);
    let texel = match offset {
        Some(offset) => texel + offset.cast(Scalar::Float),
        None => texel,
    };
    position.uv = (texel + Expr::float(1.0)) / size();
    four_gathers(module, &call, position, |channel| (channel, None))
}
