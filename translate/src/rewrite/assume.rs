//! `assume`: settles a condition, and drops the code that it rules out.

use std::mem::take;

use super::matching;
use super::prune;
use super::rewriter::Rewriter;
use crate::tree::effects::Effects;
use crate::tree::*;

pub(super) fn run(rewriter: &mut Rewriter, condition: &str, is: bool) -> Option<()> {
    let pattern = rewriter.pattern("assume", condition)?;
    let effects = Effects::of(rewriter.module);
    if !matching::survey(rewriter, &pattern, &effects) {
        return Some(());
    }
    matching::each_match(
        rewriter,
        &pattern,
        &effects,
        None,
        |rewriter, site, _, _| {
            let fault = if site.ty != Type::BOOL {
                format!(
                    "only a `bool` can be assumed, and this is a `{}`",
                    site.ty.spelling(rewriter.module)
                )
            } else if !effects.writes(rewriter.module, site).is_empty() {
                "this condition has side effects, which assuming it would lose".to_owned()
            } else {
                return Some(Expr::boolean(is));
            };
            rewriter.report(
                rewriter
                    .error(site.origin.span, fault)
                    .help("use `replace`"),
            )
        },
    );
    rewriter.each_root(None, |rewriter, root, _| {
        root.walk_mut(&mut |expr| simplify(rewriter, &effects, expr))
    });
    for id in rewriter.live_functions() {
        let mut body = take(&mut rewriter.module[id].body);
        each_block_mut(&mut body, &mut |block| choose_branches(rewriter, block));
        rewriter.module[id].body = body;
    }
    Some(())
}

/// The value of a condition that this rewrite has settled. Upstream's own `true` is left alone.
fn settled(rewriter: &Rewriter, expr: &Expr) -> Option<bool> {
    match expr.op {
        Op::Literal(Number::Bool(value), _) if expr.origin.cause == rewriter.cause => Some(value),
        _ => None,
    }
}

fn simplify(rewriter: &mut Rewriter, effects: &Effects, expr: &mut Expr) {
    let known = |index: usize| settled(rewriter, expr.args.get(index)?);
    let (kept, dropped) = match (&expr.op, known(0), known(1)) {
        (Op::Unary(Unary::Not), Some(value), _) => {
            return rewriter.put(expr, Expr::boolean(!value));
        }
        (Op::Ternary, Some(true), _) => (1, Some(2)),
        (Op::Ternary, Some(false), _) => (2, Some(1)),
        (Op::Binary(op @ (Binary::And | Binary::Or)), left, right) => {
            let decisive = *op == Binary::Or;
            match (left, right) {
                (Some(left), _) if left == decisive => (0, Some(1)),
                (Some(_), _) => (1, None),
                (_, Some(right)) if right != decisive => (0, None),
                (_, Some(_)) if effects.writes(rewriter.module, &expr.args[0]).is_empty() => {
                    (1, Some(0))
                }
                _ => return,
            }
        }
        _ => return,
    };
    rewriter
        .dropped
        .extend(dropped.map(|index| expr.args[index].origin.span));
    let kept = expr.args.swap_remove(kept);
    rewriter.put(expr, kept);
}

fn choose_branches(rewriter: &mut Rewriter, block: &mut Block) {
    let mut rest = take(block).into_iter();
    while let Some(mut stmt) = rest.next() {
        let value = stmt.expr().and_then(|expr| settled(rewriter, expr));
        let (mut kept, dropped) = match (&mut stmt.kind, value) {
            (StmtKind::If(_, then, otherwise), Some(true)) => (take(then), take(otherwise)),
            (StmtKind::If(_, then, otherwise), Some(false)) => (take(otherwise), take(then)),
            (StmtKind::Loop(repeat), Some(false)) if repeat.kind != LoopKind::DoWhile => {
                repeat.body.append(&mut repeat.step);
                (take(&mut repeat.init), take(&mut repeat.body))
            }
            _ => {
                block.push(stmt);
                continue;
            }
        };
        rewriter.dropped.extend(prune::extent(&dropped));
        let last = kept
            .iter()
            .rfind(|stmt| !stmt.is_note())
            .map(|stmt| &stmt.kind);
        let leaves = matches!(
            last,
            Some(StmtKind::Return(_) | StmtKind::Break | StmtKind::Continue | StmtKind::Discard)
        );
        match kept.iter_mut().find(|stmt| !stmt.is_note()) {
            Some(first) => first.origin.cause = rewriter.cause,
            None => kept.push(rewriter.heading().into()),
        }
        // A comment that ended the line of the `if` would now end the line above.
        if let StmtKind::Note(Note::Comment { trailing, .. }) = &mut kept[0].kind {
            *trailing = false;
        }
        block.append(&mut kept);
        if leaves {
            rewriter.dropped.extend(prune::extent(rest.as_slice()));
            return;
        }
    }
}
