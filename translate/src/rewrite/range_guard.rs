//! Keeps the zero of a load out of range from a map, where the source language defines that zero.
//!
//! A map converts what the host stored. Out of range nothing is stored, and upstream gets zero under any convention.

use std::rc::Rc;

use super::rewriter::is_plain;
use crate::tree::*;

/// `mapped`, or zero if the first load in it for which `is_the_load` holds is out of range.
pub(super) fn or_zero(
    module: &mut Module,
    mut mapped: Expr,
    is_the_load: impl Fn(&Expr) -> bool,
) -> Expr {
    let (mut operands, mut inside) = (Vec::new(), None);
    mapped.walk_mut(&mut |load| {
        if inside.is_some() || !is_the_load(load) {
            return;
        }
        for operand in load.args[1..]
            .iter_mut()
            .filter(|operand| !is_plain(operand))
        {
            let local = module.temporary("at", operand.ty.clone());
            operands.push((local, std::mem::replace(operand, module.var(local))));
        }
        inside = is_inside(module, load);
    });
    if let Some(inside) = inside {
        let ty = mapped.ty.clone();
        mapped = Expr::new(Op::Ternary, vec![inside, mapped, Expr::filled(0, &ty)], ty);
    }
    (operands.into_iter().rev()).fold(mapped, |body, (local, value)| {
        Expr::bind(local, value, body)
    })
}

fn is_inside(module: &Module, load: &Expr) -> Option<Expr> {
    let Op::Texture(call) = &load.op else {
        return None;
    };
    let operand = |role| Some(load.args[call.index_of(role)?].again());
    let level = operand(Role::Level).filter(|level| !fold::is_zero(module, level));
    let ask = |action, level: Option<Expr>, ty| {
        let level = level.map(|level| (Role::Level, level));
        let (roles, args) = [(Role::Texture, load.args[0].again())]
            .into_iter()
            .chain(level)
            .unzip();
        let call = TextureCall {
            action,
            roles,
            ..TextureCall::clone(call)
        };
        Expr::new(Op::Texture(Rc::new(call)), args, ty)
    };
    // A negative index becomes too large, so one comparison finds both.
    let is_below = |index: Expr, count| Expr::binary(Binary::Less, index.cast(Scalar::Uint), count);
    let mut position = operand(Role::Position)?;
    if let Some(offset) = operand(Role::Offset) {
        let layer = (offset.ty != position.ty).then(|| Expr::int(0));
        let offset = Expr::construct(
            position.ty.clone(),
            [offset].into_iter().chain(layer).collect(),
        );
        position = position + offset;
    }
    let size = ask(
        TextureAction::Size,
        level.clone(),
        position.ty.with_scalar(Scalar::Uint),
    );
    let mut inside = is_below(position, size);
    if inside.ty.is_vector() {
        inside = Expr::builtin(Builtin::All, vec![inside], Type::BOOL);
    }
    for (index, action) in [
        (level, TextureAction::Levels),
        (operand(Role::SampleIndex), TextureAction::Samples),
    ] {
        if let Some(index) = index {
            inside = Expr::binary(
                Binary::And,
                is_below(index, ask(action, None, Type::UINT)),
                inside,
            );
        }
    }
    Some(inside)
}
