//! `replace`: swaps each match of a pattern for an expression that is type-checked at the site.

use super::matching::{self, Holes};
use super::rewriter::{Rewriter, count_uses, is_plain, substitute};
use crate::front::{Scope, Unit};
use crate::tree::effects::Effects;
use crate::tree::*;

pub(super) fn run(rewriter: &mut Rewriter, pattern: &str, with: &str) -> Option<()> {
    let pattern = rewriter.pattern("replace", pattern)?;
    if !matching::survey(rewriter, &pattern, &Effects::of(rewriter.module)) {
        return Some(());
    }
    rewriter.add_prelude()?;
    let with = rewriter.snippet("with", with)?;
    let effects = Effects::of(rewriter.module);
    matching::each_match(
        rewriter,
        &pattern,
        &effects,
        Some(&with),
        |rewriter, site, holes, scope| replacement(rewriter, &effects, &with, site, holes, scope),
    );
    Some(())
}

fn replacement(
    rewriter: &mut Rewriter,
    effects: &Effects,
    with: &Unit,
    site: &Expr,
    holes: Holes,
    scope: &Scope,
) -> Option<Expr> {
    let span = site.origin.span;
    if let Op::Var(id) = site.op
        && let Some(&place) = rewriter.module.built_in_constants.get(&id)
    {
        let message = format!(
            "`{}` keeps upstream's value where it sizes an array, labels a `case` or sets a layout",
            rewriter.module[id].name
        );
        rewriter.warn(
            rewriter.module[id].origin.span,
            &message,
            (place, "this does not change"),
        );
    }
    if holes.iter().any(|(_, value)| is_shared_beyond(value, site)) {
        let message =
            "this matches part of what upstream's text stands for, and cannot be taken apart";
        let problem = rewriter.error(span, message);
        return rewriter.report(problem.help("match the operator or call as it is written"));
    }
    let mut visible = scope.to_vec();
    let mut filled = Vec::new();
    for (name, value) in holes {
        let stem = name.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
        let id = rewriter.module.temporary(
            if stem.is_empty() { "value" } else { stem },
            value.ty.clone(),
        );
        visible.push((name, id));
        filled.push((id, value));
    }
    let mut new = match with.expression(rewriter.module, &visible) {
        Ok(new) => new,
        Err(problems) => return rewriter.report_at(span, problems),
    };
    if new.ty != site.ty {
        let (found, wanted) = (
            new.ty.spelling(rewriter.module),
            site.ty.spelling(rewriter.module),
        );
        let Some(converted) = rewriter.module.language.coerce(new, &site.ty) else {
            let problem = rewriter.error(
                span,
                format!("this is a `{wanted}`, but its replacement is a `{found}`"),
            );
            return rewriter.report(problem.label(with.span, "the replacement"));
        };
        new = converted;
    }
    rewriter.adopt(&mut new, span);

    // Each hole is evaluated once, and in upstream's order if the order can matter.
    let module = &*rewriter.module;
    let written = effects.writes(module, &new);
    let has_effects = |value: &Expr| !effects.writes(module, value).is_empty();
    let ordered = filled.iter().any(|(_, value)| has_effects(value));
    let before_store = if matches!(new.op, Op::Assign(_)) {
        effects.writes(module, &new.args[1])
    } else {
        written.clone()
    };
    let mut bound = Vec::new();
    for (at, &(id, value)) in filled.iter().enumerate() {
        let uses = count_uses(&new, id);
        let is_lazy = is_conditional(site, &|node| std::ptr::eq(node, value));
        // The holes that always run are evaluated before the replacement.
        let mut overtaking = filled[at + 1..]
            .iter()
            .map(|later| later.1)
            .filter(|later| !is_conditional(site, &|node| std::ptr::eq(node, *later)));
        let is_overtaken = overtaking.any(|later| {
            Effects::disturbs(module, &effects.writes(module, later), value)
                || Effects::disturbs(module, &effects.writes(module, value), later)
        });
        let stays_lazy = uses == 1 && is_conditional(&new, &|node| node.op == Op::Var(id));
        if is_lazy && ((has_effects(value) && !stays_lazy) || (uses > 0 && is_overtaken)) {
            let problem = rewriter.error(value.origin.span, "upstream evaluates this hole only under a condition, and the replacement would change when its side effects happen");
            let help =
                "name it once, in a branch of `?:` or on the right of `&&` or `||`, or match less";
            return rewriter.report(problem.label(with.span, "the replacement").help(help));
        }
        if written.vars.contains(&id) || value.ty.innermost().is_opaque() {
            if has_effects(value) && uses != 1
                || written.vars.contains(&id) && !is_assignable(module, value)
            {
                let problem = rewriter.error(
                    value.origin.span,
                    "the replacement cannot assign to this hole, or must name it exactly once",
                );
                return rewriter.report(problem.label(with.span, "the replacement"));
            }
            substitute(&mut new, id, value);
        } else if uses == 0 && !has_effects(value) {
            rewriter
                .dropped
                .extend((!is_plain(value)).then_some(value.origin.span));
        } else if !is_lazy
            && fold::value(module, value).is_none()
            && (ordered
                || (uses > 1 && !is_plain(value))
                || (uses > 0 && Effects::disturbs(module, &before_store, value)))
        {
            bound.push((id, value.clone()));
        } else {
            substitute(&mut new, id, value);
        }
    }
    if new.any(&|node| is_index_outside(module, node)) {
        let problem = rewriter.error(span, "the replacement has an index out of range here");
        return rewriter.report(problem.label(with.span, "the replacement"));
    }
    Some(
        bound
            .into_iter()
            .rev()
            .fold(new, |body, (id, value)| Expr::bind(id, value, body)),
    )
}

/// Whether a hole sets a temporary that the rest of the site reads, as the index of HLSL's `ints[i++] *= 0.5` does.
fn is_shared_beyond(hole: &Expr, site: &Expr) -> bool {
    hole.any(&|node| matches!(node.op, Op::Bind(id) if count_uses(site, id) > count_uses(hole, id)))
}

/// The checker cannot see this, as a hole is no constant until it is filled.
fn is_index_outside(module: &Module, node: &Expr) -> bool {
    if let (Op::Index, [base, index]) = (&node.op, &node.args[..])
        && let Some((_, count @ 1..)) = base.ty.element()
    {
        return fold::integer(module, index).is_some_and(|at| !(0..count.into()).contains(&at));
    }
    false
}

/// Whether a node that is `wanted` stands where `&&`, `||` or `?:` may skip it.
fn is_conditional(expr: &Expr, wanted: &impl Fn(&Expr) -> bool) -> bool {
    expr.any(&|node| {
        matches!(node.op, Op::Ternary | Op::Binary(Binary::And | Binary::Or))
            && node.args[1..].iter().any(|side| side.any(wanted))
    })
}

fn is_assignable(module: &Module, value: &Expr) -> bool {
    value.root().is_some_and(|id| {
        let fixed = matches!(
            module[id].class,
            Class::Constant
                | Class::Override(_)
                | Class::Input(_)
                | Class::LooseUniform
                | Class::Block(Space::Uniform | Space::PushConstant, _)
        );
        !fixed && !module[id].read_only
    })
}
