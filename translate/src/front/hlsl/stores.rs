//! Assignments and `Interlocked` functions. Besides a variable, their target may be a texel or several cells of a matrix.

use super::*;
use crate::tree::share::pin;

/// The load at the base of a place, if that is a texel of an `RWTexture`.
fn texel_under(place: &mut Expr) -> Option<&mut Expr> {
    match &place.op {
        Op::Texture(call) if call.action == TextureAction::Load && place.args[0].ty.is_image() => {
            Some(place)
        }
        Op::Index | Op::Swizzle(_) => texel_under(&mut place.args[0]),
        _ => None,
    }
}

/// The texture, the position and the texel's type, if the place is all of a texel.
fn whole_texel(place: &Expr) -> Option<(Expr, Expr, Type)> {
    let (load, chosen) = match &place.op {
        Op::Swizzle(swizzle) => (&place.args[0], swizzle.components()),
        _ => (place, &[0, 1, 2, 3][..]),
    };
    let (
        Op::Texture(_),
        [
            image @ Expr {
                ty: Type::Texture(texture),
                ..
            },
            position,
        ],
    ) = (&load.op, &load.args[..])
    else {
        return None;
    };
    let ty = textures::element_type(texture);
    (image.ty.is_image() && chosen.iter().copied().eq(0..ty.width()?))
        .then(|| (image.clone(), position.clone(), ty))
}

impl Checker<'_> {
    pub fn assign(
        &mut self,
        mut target: Expr,
        op: Option<Binary>,
        value: Expr,
        range: &Tokens,
    ) -> Checked<Expr> {
        if matches!(&value.op, Op::Texture(call) if call.action == TextureAction::Store) {
            let value = self.with_stored_value(value);
            return self.assign(target, op, value, range);
        } else if texel_under(&mut target).is_some() {
            return self.store_texel(target, op, value, range);
        } else if target.op == Op::Construct && target.args.len() > 1 && target.ty.is_vector() {
            return self.store_cells(target, op, value, range);
        } else if self.is_resource(&target.ty) {
            return self.lacks(
                range,
                "variables that hold a texture, a sampler or a buffer",
            );
        }
        self.writable(&target, range)?;
        let ty = target.ty.clone();
        let Some(op) = op else {
            let value = self.convert(value, &ty, range)?;
            return Ok(Expr::new(Op::Assign(None), vec![target, value], ty));
        };
        // These give the same bits whatever the signs, so only the value need change its type.
        let wraps =
            matches!(op, Binary::Add | Binary::Subtract | Binary::Multiply) || op.is_bitwise();
        let value = match (ty.scalar(), value.ty.scalar()) {
            (Some(Scalar::Int), Some(Scalar::Uint)) if wraps => {
                let signed = value.ty.with_scalar(Scalar::Int);
                self.convert(value, &signed, range)?
            }
            _ => value,
        };
        let stand_in = Expr::zero(ty.clone());
        let trial = self.combine(op, stand_in.clone(), Expr::zero(value.ty.clone()), range)?;
        let keeps_type =
            trial.op == Op::Binary(op) && trial.ty == ty && trial.args[0].same(&stand_in);
        let again = match keeps_type {
            true => stand_in,
            false => pin(self.module, &mut target, may_write(&value)),
        };
        let mut combined = self.combine(op, again, value, range)?;
        Ok(match keeps_type {
            true => Expr::new(
                Op::Assign(Some(op)),
                vec![target, combined.args.remove(1)],
                ty,
            ),
            false => Expr::new(
                Op::Assign(None),
                vec![target, self.convert(combined, &ty, range)?],
                ty,
            ),
        })
    }

    /// A store to a texel as a value, for `a[at] = b[at] = value`.
    fn with_stored_value(&mut self, mut store: Expr) -> Expr {
        let mut texel = share(
            self.module,
            std::mem::take(&mut store.args[2]),
            "texel",
            true,
        );
        store.args[2] = texel.get();
        let element = match &store.args[0].ty {
            Type::Texture(texture) => textures::element_type(texture),
            other => other.clone(),
        };
        Expr::comma(vec![
            store,
            texel.get().leading(element.width().unwrap_or(4)),
        ])
    }

    /// `++` or `--`.
    pub fn step(
        &mut self,
        symbol: &str,
        prefix: bool,
        mut target: Expr,
        range: &Tokens,
    ) -> Checked<Expr> {
        let op = if symbol == "++" {
            Binary::Add
        } else {
            Binary::Subtract
        };
        if texel_under(&mut target).is_some() {
            return self.store_texel(target, Some(op), Expr::int(1), range);
        }
        self.writable(&target, range)?;
        let ty = target.ty.clone();
        if ty.scalar().is_none_or(|scalar| scalar == Scalar::Bool) {
            return self.error(
                range,
                format!("`{symbol}` does not take `{}`", self.show(&ty)),
            );
        }
        Ok(Expr::new(Op::Step { op, prefix }, vec![target], ty))
    }

    fn store_texel(
        &mut self,
        mut target: Expr,
        op: Option<Binary>,
        value: Expr,
        range: &Tokens,
    ) -> Checked<Expr> {
        let whole = whole_texel(&target);
        if let (Some((image, position, ty)), None) = (whole.clone(), op) {
            return Ok(textures::store(
                image,
                position,
                self.convert(value, &ty, range)?,
            ));
        }
        let Some(load) = texel_under(&mut target) else {
            return Err(Reported);
        };
        let mut position = share(
            self.module,
            std::mem::take(&mut load.args[1]),
            "position",
            may_write(&value),
        );
        let (image, first) = (load.args[0].again(), position.get());
        load.args[1] = position.get();
        let texel = match (whole, op) {
            (Some((_, _, ty)), Some(op)) => {
                let combined = self.combine(op, target, value, range)?;
                self.convert(combined, &ty, range)?
            }
            // The other components are loaded and stored again.
            _ => {
                let copy = self.module.temporary("texel", load.ty.clone());
                let loaded = std::mem::replace(load, self.module.var(copy));
                let change = self.assign(target, op, value, range)?;
                Expr::bind(
                    copy,
                    loaded,
                    Expr::comma(vec![change, self.module.var(copy)]),
                )
            }
        };
        Ok(textures::store(image, first, texel))
    }

    /// `m._m00_m11 = value`
    fn store_cells(
        &mut self,
        target: Expr,
        op: Option<Binary>,
        value: Expr,
        range: &Tokens,
    ) -> Checked<Expr> {
        let value = match op {
            Some(op) => self.combine(op, target.again(), value, range)?,
            None => value,
        };
        let value = self.convert(value, &target.ty, range)?;
        let mut value = share(self.module, value, "value", true);
        let each =
            |(cell, at): (Expr, u8)| self.assign(cell, None, value.get().swizzle(&[at]), range);
        let stores = target
            .args
            .into_iter()
            .zip(0..)
            .map(each)
            .collect::<Checked<_>>()?;
        Ok(Expr::comma(stores))
    }

    /// Stores each value in its `out` argument.
    pub fn deliver(
        &mut self,
        places: Vec<Expr>,
        values: Vec<Expr>,
        range: &Tokens,
    ) -> Checked<Expr> {
        let each = |(place, value)| {
            let store = self.assign(place, None, value, range)?;
            Ok(Expr {
                origin: self.origin(range),
                lead: None,
                ..store
            })
        };
        Ok(Expr::comma(
            places
                .into_iter()
                .zip(values)
                .map(each)
                .collect::<Checked<_>>()?,
        ))
    }

    /// `InterlockedAdd(place, value, before)` and its kin. `before` may be left out.
    pub fn interlocked(
        &mut self,
        atomic: Atomic,
        mut args: Vec<Expr>,
        range: &Tokens,
    ) -> Checked<Expr> {
        let operands = if atomic == Atomic::CompSwap { 3 } else { 2 };
        if !(operands..=operands + 1).contains(&args.len()) {
            return self.error(
                range,
                format!("this takes {operands} or {} arguments", operands + 1),
            );
        }
        let (before, place) = (args.split_off(operands), args.remove(0));
        let ty = match place.ty {
            Type::INT | Type::UINT => place.ty.clone(),
            Type::FLOAT => return self.lacks(range, "floating-point atomics"),
            _ => {
                return self.error(
                    range,
                    format!(
                        "an `Interlocked` function cannot change `{}`",
                        self.show(&place.ty)
                    ),
                );
            }
        };
        let values = args
            .into_iter()
            .map(|value| self.convert(value, &ty, range))
            .collect::<Checked<Vec<_>>>()?;
        let mut change = match whole_texel(&place) {
            Some((image, position, _)) => {
                let values = values.into_iter().map(|value| (Role::Value, value));
                let args = [(Role::Texture, image), (Role::Position, position)].into_iter().chain(values);
                textures::call(TextureAction::Atomic(atomic), args.collect(), ty)
            }
            None if self.module.is_in_memory(&place) => {
                self.writable(&place, range)?;
                Expr::builtin(Builtin::Atomic(atomic), [place].into_iter().chain(values).collect(), ty)
            }
            None => return self.lacks(range, "atomics on anything but a buffer, a texel or `groupshared` memory that is named here"),
        };
        change.origin = self.origin(range);
        match before.is_empty() {
            true => Ok(change),
            false => self.deliver(before, vec![change], range),
        }
    }
}
