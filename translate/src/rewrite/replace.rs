//! `replace`: swaps each match of a pattern for an expression that is type-checked at the site.

use super::matching::{self, Holes};
use super::pattern::Pattern;
use super::rewriter::{Rewriter, Scope, Snippet, count_uses, is_plain, substitute};
use crate::glsl;
use crate::tree::effects::Effects;
use crate::tree::*;

pub(super) fn run(rewriter: &mut Rewriter, pattern: &str, with: &str) -> Option<()> {
    let pattern = Pattern::parse(rewriter, "replace", pattern)?;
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
    with: &Snippet,
    site: &Expr,
    holes: Holes,
    scope: &Scope,
) -> Option<Expr> {
    let span = site.origin.span;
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
    let mut new = match rewriter.check(with, &visible) {
        Ok(new) => new,
        Err(problems) => return rewriter.report_at(span, problems),
    };
    if new.ty != site.ty {
        let (found, wanted) = (new.ty.glsl(rewriter.module), site.ty.glsl(rewriter.module));
        let Some(converted) = glsl::coerce(new, &site.ty) else {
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
    for (id, value) in filled {
        let uses = count_uses(&new, id);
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
        } else if fold::value(module, value).is_none()
            && (ordered
                || (uses > 1 && !is_plain(value))
                || (uses > 0 && Effects::disturbs(module, &before_store, value)))
        {
            bound.push((id, value.clone()));
        } else {
            substitute(&mut new, id, value);
        }
    }
    Some(
        bound
            .into_iter()
            .rev()
            .fold(new, |body, (id, value)| Expr::bind(id, value, body)),
    )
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
