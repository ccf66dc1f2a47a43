//! The `to` of `map-read` and `map-write`: an expression of `value`, applied to some channels of a texel.

use itertools::Itertools;

use super::matching::components;
use super::rewriter::{Rewriter, count_uses, is_plain, substitute};
use crate::front::{Scope, Unit};
use crate::source::Span;
use crate::tree::effects::Effects;
use crate::tree::*;

pub(super) struct Map {
    pub to: Unit,
    /// Empty means all.
    channels: Vec<u8>,
    effects: Effects,
}

/// A map, typed for one site.
pub(super) struct Typed {
    pub channels: Vec<u8>,
    body: Expr,
    /// A scalar when the map takes one channel at a time, else a vector of them all.
    value: VarId,
    site: Span,
}

/// The channels that `letters` name. Empty means all.
pub(super) fn channels(rewriter: &mut Rewriter, letters: &str, resource: VarId) -> Option<Vec<u8>> {
    components(letters)
        .filter(|chosen| chosen.iter().all_unique())
        .or_else(|| {
            let problem = rewriter.error(
                rewriter.module[resource].origin.span,
                format!("`{letters}` is no choice of channels"),
            );
            rewriter.report(problem.help("name each at most once, from `rgba` or `xyzw`"))
        })
}

impl Map {
    pub fn new(rewriter: &mut Rewriter, channels: Vec<u8>, to: &str) -> Option<Map> {
        rewriter.add_prelude()?;
        let to = rewriter.snippet("to", to)?;
        Some(Map {
            to,
            channels,
            effects: Effects::of(rewriter.module),
        })
    }

    pub fn has_effects(&self, module: &Module, expr: &Expr) -> bool {
        !self.effects.writes(module, expr).is_empty()
    }

    /// Types the map for a texel of type `texel`.
    pub fn typed(
        &self,
        rewriter: &mut Rewriter,
        texel: &Type,
        scope: &Scope,
        site: Span,
    ) -> Option<Typed> {
        let (scalar, width) = match texel.scalar().zip(texel.width()) {
            Some((scalar, width)) if self.channels.iter().all(|&channel| channel < width) => {
                (scalar, width)
            }
            _ => {
                let message = format!(
                    "a `{}` does not have the channels to map",
                    texel.spelling(rewriter.module)
                );
                return rewriter.refuse(site, message);
            }
        };
        let channels = if self.channels.is_empty() {
            (0..width).collect()
        } else {
            self.channels.clone()
        };
        let together = self.check(
            rewriter,
            Type::of_width(scalar, channels.len() as u8),
            scope,
        );
        let (value, body) = match together.or_else(|problems| {
            self.check(rewriter, Type::Scalar(scalar), scope)
                .map_err(|_| problems)
        }) {
            Ok(checked) => checked,
            Err(problems) => return rewriter.report_at(site, problems),
        };
        let wanted = rewriter.module[value].ty.clone();
        let message = format!(
            "`value` is a `{}` here, but the map gives a `{}`",
            wanted.spelling(rewriter.module),
            body.ty.spelling(rewriter.module)
        );
        let Some(mut body) = rewriter.module.language.coerce(body, &wanted) else {
            return rewriter.report(rewriter.error(site, message).label(self.to.span, "the map"));
        };
        if self.has_effects(rewriter.module, &body) {
            return rewriter.refuse(self.to.span, "a map may not have side effects");
        }
        rewriter.adopt(&mut body, site);
        Some(Typed {
            channels,
            body,
            value,
            site,
        })
    }

    fn check(
        &self,
        rewriter: &mut Rewriter,
        ty: Type,
        scope: &Scope,
    ) -> Result<(VarId, Expr), Vec<crate::diagnostic::Problem>> {
        let value = rewriter.module.temporary("value", ty);
        let visible = [scope, &[("value".into(), value)]].concat();
        Ok((value, self.to.expression(rewriter.module, &visible)?))
    }

    /// The same map for a `value` of another width, if it treats each component alone.
    pub fn resized(
        &self,
        rewriter: &mut Rewriter,
        typed: &Typed,
        width: u8,
        scope: &Scope,
    ) -> Option<Typed> {
        let ty = &rewriter.module[typed.value].ty;
        let (from, ty) = (ty.width()?, Type::of_width(ty.scalar()?, width));
        if !typed.treats_channels_alike() {
            return None;
        }
        let (value, mut body) = match self.check(rewriter, ty.clone(), scope) {
            _ if from == width => (typed.value, typed.body.clone()),
            Ok((value, body)) if body.ty == ty => (value, body),
            _ if from == 1 || width == 1 => return None,
            // It spells a vector type, as in `vec3(0.0)`.
            _ => {
                let (value, mut body) =
                    (rewriter.module.temporary("value", ty), typed.body.clone());
                substitute(&mut body, typed.value, &rewriter.module.var(value));
                body.walk_mut(&mut |node| {
                    if let Type::Vector(_, size) = &mut node.ty {
                        *size = width;
                    }
                });
                let reduces =
                    |node: &Expr| node.ty.is_scalar() && node.any(&|part| part.ty.is_vector());
                (!typed.body.any(&reduces)).then_some((value, body))?
            }
        };
        rewriter.adopt(&mut body, typed.site);
        Some(Typed {
            channels: (0..width).collect(),
            body,
            value,
            site: typed.site,
        })
    }
}

impl Typed {
    fn depends(&self, expr: &Expr) -> bool {
        expr.names(|id| id == self.value)
    }

    /// Whether each of the `width` components comes from the same component of `value` by the same rule.
    fn by_component(&self, expr: &Expr, width: u8) -> bool {
        let operands = || expr.args.iter().all(|arg| self.by_component(arg, width));
        match &expr.op {
            _ if expr.ty.is_scalar() && !self.depends(expr) => true,
            _ if expr.ty.width() != Some(width) => false,
            Op::Var(id) => *id == self.value,
            Op::Binary(op) => !op.is_comparison() && operands(),
            Op::Unary(_) | Op::Convert => operands(),
            Op::Construct => expr.args.len() == 1 && operands(),
            Op::Builtin(builtin) => builtin.is_by_component() && operands(),
            _ => false,
        }
    }

    fn treats_channels_alike(&self) -> bool {
        self.by_component(&self.body, self.body.ty.width().unwrap_or(1))
    }

    /// Whether mapping a weighted mean of texels gives the weighted mean of the mapped texels.
    pub fn is_affine(&self) -> bool {
        self.affine(&self.body)
    }

    fn affine(&self, expr: &Expr) -> bool {
        let varying = || expr.args.iter().filter(|arg| self.depends(arg)).count();
        let keeps = match &expr.op {
            _ if !self.depends(expr) => return true,
            _ if !expr.ty.is_float() => false,
            Op::Var(_) | Op::Unary(_) | Op::Swizzle(_) | Op::Construct | Op::Convert => true,
            Op::Binary(Binary::Add | Binary::Subtract) => true,
            Op::Binary(Binary::Multiply) => varying() == 1,
            Op::Binary(Binary::Divide) | Op::Index => !self.depends(&expr.args[1]),
            Op::Ternary => !self.depends(&expr.args[0]),
            Op::Builtin(Builtin::Dot) => varying() == 1,
            Op::Builtin(Builtin::Mix | Builtin::Select) => {
                !self.depends(&expr.args[2]) || varying() == 1
            }
            _ => false,
        };
        keeps && expr.args.iter().all(|arg| self.affine(arg))
    }

    /// Whether it is known to map zero to zero.
    pub fn keeps_zero(&self, module: &Module) -> bool {
        self.is_zero_at_zero(module, &self.body)
    }

    fn is_zero_at_zero(&self, module: &Module, expr: &Expr) -> bool {
        let is_zero = |arg: &Expr| self.is_zero_at_zero(module, arg);
        match &expr.op {
            _ if !self.depends(expr) => fold::is_zero(module, expr),
            Op::Var(_) => true,
            Op::Binary(Binary::Multiply) => expr.args.iter().any(is_zero),
            Op::Binary(Binary::Divide) => is_zero(&expr.args[0]) && !self.depends(&expr.args[1]),
            Op::Binary(Binary::Add | Binary::Subtract) | Op::Unary(Unary::Negate) => {
                expr.args.iter().all(is_zero)
            }
            Op::Swizzle(_) | Op::Construct | Op::Convert => expr.args.iter().all(is_zero),
            _ => false,
        }
    }

    pub fn takes_one_channel(&self, module: &Module) -> bool {
        module[self.value].ty.is_scalar()
    }

    /// Maps `input`, which holds the mapped channels and nothing else.
    pub fn apply(&self, module: &mut Module, input: Expr) -> Expr {
        let mut body = self.body.clone();
        if input.ty != body.ty {
            let ty = input.ty.clone();
            return shared(module, "value", input, |module, input| {
                let each = (0..ty.width().unwrap_or(1))
                    .map(|at| self.apply(module, input.again().swizzle(&[at])));
                Expr::construct(ty.clone(), each.collect())
            });
        }
        // A value that is not evaluated exactly once could lose or repeat its side effects.
        let conditional =
            body.any(&|node| matches!(node.op, Op::Ternary | Op::Binary(Binary::And | Binary::Or)));
        if count_uses(&body, self.value) == 1 && !conditional {
            substitute(&mut body, self.value, &input);
            return body;
        }
        shared(module, "value", input, |_, input| {
            substitute(&mut body, self.value, &input);
            body
        })
    }

    /// Maps the channels of a whole texel and keeps the others.
    pub fn apply_to_texel(&self, module: &mut Module, texel: Expr) -> Expr {
        let (ty, width) = (texel.ty.clone(), texel.ty.width().unwrap_or(1));
        if self.channels.iter().copied().eq(0..width) {
            return self.apply(module, texel);
        }
        shared(module, "texel", texel, |module, texel| {
            let mapped = self.apply(module, colors(texel.again(), &self.channels));
            let (first, count) = (self.channels[0], self.channels.len() as u8);
            if self.channels.iter().copied().eq(first..first + count) {
                let kept = |range: std::ops::Range<u8>| {
                    (!range.is_empty()).then(|| colors(texel.again(), &range.collect::<Vec<_>>()))
                };
                return Expr::construct(
                    ty,
                    [kept(0..first), Some(mapped), kept(first + count..width)]
                        .into_iter()
                        .flatten()
                        .collect(),
                );
            }
            shared(module, "mapped", mapped, |_, mapped| {
                let pick =
                    |channel: u8| match self.channels.iter().position(|&other| other == channel) {
                        Some(at) => mapped.again().swizzle(&[at as u8]),
                        None => colors(texel.again(), &[channel]),
                    };
                Expr::construct(ty, (0..width).map(pick).collect())
            })
        })
    }
}

/// A swizzle spelt with `rgba`.
fn colors(texel: Expr, channels: &[u8]) -> Expr {
    let mut chosen = texel.swizzle(channels);
    if let Op::Swizzle(swizzle) = &mut chosen.op {
        swizzle.colors = true;
    }
    chosen
}

/// Lets `body` use `value` any number of times while it is evaluated once.
pub(super) fn shared(
    module: &mut Module,
    name: &str,
    value: Expr,
    body: impl FnOnce(&mut Module, Expr) -> Expr,
) -> Expr {
    if is_plain(&value) {
        return body(module, value);
    }
    let local = module.temporary(name, value.ty.clone());
    let named = module.var(local);
    let body = body(module, named);
    Expr::bind(local, value, body)
}
