//! `map-read`: maps chosen channels of every value read from a texture or an image.

use std::rc::Rc;

use super::map::{self, Map, Typed, shared};
use super::range_guard;
use super::resource::{self, Aliases};
use super::rewriter::Rewriter;
use crate::front::Scope;
use crate::tree::*;

fn reads(call: &TextureCall) -> bool {
    matches!(
        call.action,
        TextureAction::Sample
            | TextureAction::Gather
            | TextureAction::Load
            | TextureAction::Atomic(_)
    )
}

/// With `is_clamped`, some rewrite keeps the loads of `name` inside it.
pub(super) fn run(
    rewriter: &mut Rewriter,
    name: &str,
    letters: &str,
    to: &str,
    after_filter: bool,
    is_clamped: bool,
) -> Option<()> {
    let found = resource::find(rewriter, name)?;
    resource::require_texture(rewriter, &found, "map-read")?;
    let channels = map::channels(rewriter, letters, found.id)?;
    let aliases = resource::follow(rewriter, &[found], reads)?;
    let mut is_read = false;
    rewriter.each_expr(|expr| is_read |= aliases.call(expr).is_some_and(reads));
    if is_read {
        let map = Map::new(rewriter, channels, to)?;
        let step = ReadMapper {
            map: &map,
            aliases,
            name,
            after_filter,
            gives_zero_outside: rewriter.module.is_guarded && !is_clamped,
        };
        rewriter.each_root(Some(&map.to), |rewriter, root, scope| {
            step.visit(rewriter, root, scope)
        });
    }
    Some(())
}

struct ReadMapper<'s> {
    map: &'s Map,
    aliases: Aliases,
    name: &'s str,
    after_filter: bool,
    gives_zero_outside: bool,
}

impl ReadMapper<'_> {
    fn visit(&self, rewriter: &mut Rewriter, expr: &mut Expr, scope: &Scope) {
        // A swizzle of a read belongs to its site, since it may spare most channels the map.
        let is_texel = |read: &Expr| {
            self.aliases
                .call(read)
                .is_some_and(|call| reads(call) && call.action != TextureAction::Gather)
        };
        let (picked, read) = match expr.op {
            Op::Swizzle(swizzle) if is_texel(&expr.args[0]) => (Some(swizzle), &mut expr.args[0]),
            _ => (None, &mut *expr),
        };
        read.args
            .iter_mut()
            .for_each(|arg| self.visit(rewriter, arg, scope));
        if self.aliases.call(read).is_some_and(reads)
            && !rewriter.failed()
            && let Some(new) = self.mapped(rewriter, expr, picked, scope)
        {
            rewriter.put(expr, new);
        }
    }

    fn mapped(
        &self,
        rewriter: &mut Rewriter,
        site: &mut Expr,
        picked: Option<Swizzle>,
        scope: &Scope,
    ) -> Option<Expr> {
        let read = if picked.is_some() {
            &site.args[0]
        } else {
            &*site
        };
        let (action, span) = (self.aliases.call(read)?.action, read.origin.span);
        let refusal = match &read.args[0].ty {
            _ if action.is_atomic() => Some("an atomic operation reads and writes in one step"),
            Type::Texture(texture) if texture.shadow => {
                Some("a shadow lookup compares the value before the shader sees it")
            }
            _ => None,
        };
        if let Some(reason) = refusal {
            return rewriter.refuse(
                span,
                format!("cannot map this read of `{}`: {reason}", self.name),
            );
        }
        let typed = self.map.typed(rewriter, &read.ty, scope, span)?;
        if action == TextureAction::Gather {
            return self.gathered(rewriter, site, &typed, scope);
        }
        let wanted = picked
            .as_ref()
            .map_or(&[0, 1, 2, 3][..], Swizzle::components);
        if !wanted
            .iter()
            .any(|channel| typed.channels.contains(channel))
        {
            rewriter.near.push(site.origin.span);
            return None;
        }
        if action == TextureAction::Sample && !self.after_filter && !typed.is_affine() {
            let problem = rewriter.error(
                span,
                format!(
                    "this read of `{}` may be filtered, and the map is not linear",
                    self.name
                ),
            );
            let help = "the map would run after the filter, which gives another value than mapping each texel; \
                        set `after-filtering = true` if the sampler is unfiltered or that is acceptable";
            return rewriter.report(problem.label(self.map.to.span, "the map").help(help));
        }
        if !rewriter.claim(span) {
            return None;
        }
        let may_change_zero = self.gives_zero_outside
            && action == TextureAction::Load
            && !typed.keeps_zero(rewriter.module);
        let mapped = self.texel(rewriter, site, picked, &typed, scope);
        let is_the_load =
            |read: &Expr| read.origin.span == span && self.aliases.call(read).is_some_and(reads);
        Some(match may_change_zero {
            true => range_guard::or_zero(rewriter.module, mapped, is_the_load),
            false => mapped,
        })
    }

    /// Maps a read of one texel, of which the site takes the channels `picked`.
    fn texel(
        &self,
        rewriter: &mut Rewriter,
        site: &mut Expr,
        picked: Option<Swizzle>,
        typed: &Typed,
        scope: &Scope,
    ) -> Expr {
        let wanted = picked
            .as_ref()
            .map_or(&[0, 1, 2, 3][..], Swizzle::components);
        if wanted == typed.channels {
            return typed.apply(rewriter.module, site.take());
        }
        if wanted
            .iter()
            .all(|channel| typed.channels.contains(channel))
        {
            if let Some(resized) = self.map.resized(rewriter, typed, wanted.len() as u8, scope) {
                return resized.apply(rewriter.module, site.take());
            }
            if typed.takes_one_channel(rewriter.module) {
                return typed.apply(rewriter.module, site.take());
            }
        }
        let mut whole = site.take();
        let texel = if picked.is_some() {
            &mut whole.args[0]
        } else {
            &mut whole
        };
        *texel = typed.apply_to_texel(rewriter.module, std::mem::take(texel));
        whole
    }

    /// A gather gives one channel of four texels.
    fn gathered(
        &self,
        rewriter: &mut Rewriter,
        site: &mut Expr,
        typed: &Typed,
        scope: &Scope,
    ) -> Option<Expr> {
        let span = site.origin.span;
        let operand = self.aliases.call(site)?.index_of(Role::Channel);
        let Some(channel) =
            operand.map_or(Some(0), |at| fold::integer(rewriter.module, &site.args[at]))
        else {
            return rewriter.refuse(
                span,
                "cannot map this gather: its channel is not a constant",
            );
        };
        let Some(position) = typed
            .channels
            .iter()
            .position(|&mapped| i64::from(mapped) == channel)
        else {
            rewriter.near.push(span);
            return None;
        };
        if !rewriter.claim(span) {
            return None;
        }
        if let Some(resized) = self.map.resized(rewriter, typed, 4, scope) {
            return Some(resized.apply(rewriter.module, site.take()));
        }
        if typed.takes_one_channel(rewriter.module) {
            return Some(typed.apply(rewriter.module, site.take()));
        }
        if self.map.has_effects(rewriter.module, site) {
            let message = "cannot map this gather: the map needs the other channels too, and the arguments have side effects";
            return rewriter.refuse(span, message);
        }
        Some(gather_all(
            rewriter.module,
            &site.take(),
            typed,
            position as u8,
            Vec::new(),
        ))
    }
}

/// Gathers each channel that the map takes, maps the four texels, and keeps one channel of each.
fn gather_all(
    module: &mut Module,
    gather: &Expr,
    typed: &Typed,
    kept: u8,
    mut gathered: Vec<Expr>,
) -> Expr {
    let Some(&channel) = typed.channels.get(gathered.len()) else {
        let ty = Type::of_width(
            gather.ty.scalar().unwrap_or(Scalar::Float),
            gathered.len() as u8,
        );
        let corner = |corner: u8| {
            let texel = Expr::construct(
                ty.clone(),
                gathered
                    .iter()
                    .map(|four| four.again().swizzle(&[corner]))
                    .collect(),
            );
            typed.apply(module, texel).swizzle(&[kept])
        };
        return Expr::construct(gather.ty.clone(), (0..4).map(corner).collect());
    };
    let mut next = gather.again();
    if let Op::Texture(call) = &mut next.op {
        match call.index_of(Role::Channel) {
            Some(at) => next.args[at] = Expr::int(channel.into()),
            None => {
                Rc::make_mut(call).roles.push(Role::Channel);
                next.args.push(Expr::int(channel.into()));
            }
        }
    }
    shared(
        module,
        ["reds", "greens", "blues", "alphas"][usize::from(channel)],
        next,
        |module, four| {
            gathered.push(four);
            gather_all(module, gather, typed, kept, gathered)
        },
    )
}
