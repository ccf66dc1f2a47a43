//! `map-write`: maps chosen channels of what is written to an output or an image, in place or into an added target.

use itertools::Itertools;

use super::map::{self, Map, shared};
use super::resource;
use super::rewriter::Rewriter;
use crate::source::Span;
use crate::tree::*;

pub(super) fn run(
    rewriter: &mut Rewriter,
    name: &str,
    letters: &str,
    to: &str,
    target: Option<&str>,
) -> Option<()> {
    let found = resource::find(rewriter, name)?;
    let id = found.id;
    let channels = map::channels(rewriter, letters, id)?;
    match &rewriter.module[id].ty {
        ty if ty.is_image() => image(rewriter, found, channels, to, target),
        ty if ty.width().is_some() => output(rewriter, id, channels, to, target),
        _ => {
            let message = format!(
                "`map-write` needs an image, or an output that is a scalar or a vector, and `{name}` is neither"
            );
            rewriter.refuse(rewriter.module[id].origin.span, message)
        }
    }
}

fn image(
    rewriter: &mut Rewriter,
    image: resource::Followed,
    channels: Vec<u8>,
    to: &str,
    target: Option<&str>,
) -> Option<()> {
    let writes = |call: &TextureCall| call.action.writes();
    let id = image.id;
    let aliases = resource::follow(rewriter, &[image], writes)?;
    let mut is_written = false;
    rewriter.each_expr(|expr| is_written |= aliases.call(expr).is_some_and(writes));
    if !is_written {
        return Some(());
    }
    let map = Map::new(rewriter, channels, to)?;
    let target = match target {
        Some(name) => Some(add_target(rewriter, id, name)?),
        None => None,
    };
    rewriter.each_root(Some(&map.to), |rewriter, root, scope| {
        root.walk_mut(&mut |store| {
            let Some(call) = aliases.call(store).filter(|call| writes(call)) else {
                return;
            };
            let span = store.origin.span;
            let (TextureAction::Store, Some(at)) = (call.action, call.index_of(Role::Value)) else {
                let message =
                    "cannot map this write: an atomic operation reads and writes in one step";
                rewriter.refuse::<()>(span, message);
                return;
            };
            if !rewriter.claim(span) {
                return;
            }
            let Some(typed) = map.typed(rewriter, &store.args[at].ty, scope, span) else {
                return;
            };
            let mapped = |module: &mut Module, mut store: Expr| {
                store.args[at] = typed.apply_to_texel(module, std::mem::take(&mut store.args[at]));
                store
            };
            let Some(target) = target else {
                let new = mapped(rewriter.module, store.take());
                return rewriter.put(store, new);
            };
            let has_effects = |arg| map.has_effects(rewriter.module, arg);
            let (cause, in_order) = (rewriter.cause, store.args.iter().any(has_effects));
            let both = with_shared_operands(
                rewriter.module,
                store.take(),
                1,
                in_order,
                &|module, original| {
                    let mut added = original.again();
                    (added.args[0], added.origin.cause) = (module.var(target), cause);
                    Expr::comma(vec![original, mapped(module, added)])
                },
            );
            store.replace(both);
        });
    });
    Some(())
}

/// Names the store's operands from `next` on, so that `body` may repeat it.
fn with_shared_operands(
    module: &mut Module,
    mut store: Expr,
    next: usize,
    in_order: bool,
    body: &dyn Fn(&mut Module, Expr) -> Expr,
) -> Expr {
    let name = if next + 1 == store.args.len() {
        "texel"
    } else {
        "position"
    };
    let Some(operand) = store.args.get_mut(next).map(std::mem::take) else {
        return body(module, store);
    };
    let rest = |module: &mut Module, named: Expr| {
        store.args[next] = named;
        with_shared_operands(module, store, next + 1, in_order, body)
    };
    if !in_order {
        return shared(module, name, operand, rest);
    }
    let local = module.temporary(name, operand.ty.clone());
    let named = module.var(local);
    Expr::bind(local, operand, rest(module, named))
}

/// An output may be written in parts and read back, so its final value is mapped, wherever the entry point returns.
fn output(
    rewriter: &mut Rewriter,
    id: VarId,
    channels: Vec<u8>,
    to: &str,
    target: Option<&str>,
) -> Option<()> {
    let mut writes: Vec<Span> = Vec::new();
    rewriter.each_expr(|expr| {
        let mut targets = effects::targets(rewriter.module, expr);
        writes.extend(
            targets
                .any(|target| target.root() == Some(id))
                .then_some(expr.origin.span),
        );
    });
    // An earlier `map-write` added assignments at the place of upstream's last.
    let writes = Vec::from_iter(writes.into_iter().unique());
    let &site = writes.last()?;
    let skipped = writes.iter().filter(|&&span| !rewriter.claim(span)).count();
    let map = Map::new(rewriter, channels, to)?;
    let typed = map.typed(rewriter, &rewriter.module[id].ty.clone(), &[], site)?;
    let target = match target {
        Some(name) => Some(add_target(rewriter, id, name)?),
        None => None,
    };
    if skipped > 0 {
        return Some(());
    }
    let (module, cause) = (&mut *rewriter.module, rewriter.cause);
    let origin = Origin { span: site, cause };
    let entry = module.entry?;
    let mut body = std::mem::take(&mut module[entry].body);
    let mut last_word = || {
        let written = module.var(id);
        let assignment = match target {
            Some(target) => Expr::assign(module.var(target), typed.apply_to_texel(module, written)),
            None if typed.channels.len() == 1 => {
                let channel = written.swizzle(&typed.channels);
                Expr::assign(channel.again(), typed.apply(module, channel))
            }
            None => Expr::assign(written.again(), typed.apply_to_texel(module, written)),
        };
        Stmt::from(Expr {
            origin,
            ..assignment
        })
    };

    each_block_mut(&mut body, &mut |block| {
        if let Some(at) = block.iter().position(Stmt::is_return) {
            block.insert(at, last_word());
        }
    });
    if !body.iter().any(Stmt::is_return) {
        body.push(last_word());
    }
    module[entry].body = body;
    Some(())
}

/// Declares an output or an image like `like`, after the last of its kind.
fn add_target(rewriter: &mut Rewriter, like: VarId, name: &str) -> Option<VarId> {
    let module = &*rewriter.module;
    let span = module[like].origin.span;
    let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_word || module.language.is_reserved(name) || module.globals.contains_key(name) {
        return rewriter.refuse(
            span,
            format!(
                "`{name}` cannot name the added target: it is taken, or is no {} name",
                module.language.name()
            ),
        );
    }
    let same_kind = |id: VarId| {
        std::mem::discriminant(&module[id].class) == std::mem::discriminant(&module[like].class)
    };
    let mut variable = Variable::new(name, module[like].ty.clone(), module[like].class);
    variable.origin = Origin {
        span,
        cause: rewriter.cause,
    };
    variable.binding.group = module[like].binding.group;
    if let Class::Output(varying) = &mut variable.class {
        let after = |id: VarId| match module[id].class {
            Class::Output(Varying {
                builtin: None,
                location,
                ..
            }) => Some(location.map(|first| first.saturating_add(module[id].ty.locations(module)))),
            _ => None,
        };
        // With any output unlocated, declaration order decides.
        let ends: Option<Vec<u32>> = module.global_ids().into_iter().filter_map(after).collect();
        *varying = Varying {
            location: ends.map(|ends| ends.into_iter().max().unwrap_or(0)),
            builtin: None,
            blend_source: None,
            ..*varying
        };
    }
    let last = module
        .items
        .iter()
        .rposition(|item| matches!(item, Item::Var(id) if same_kind(*id)))?;
    let at = attached_end(&module.items, last);
    let id = rewriter.module.add_var(variable);
    rewriter.module.items.insert(at, Item::Var(id));
    rewriter.module.globals.insert(name.into(), Symbol::Var(id));
    Some(id)
}
