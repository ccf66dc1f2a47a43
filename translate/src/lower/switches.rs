//! WGSL's cases never fall through, have scopes of their own and need a `default`.

use crate::diagnostic::Problem;
use crate::limits;
use crate::tree::*;
use itertools::Itertools;
use rustc_hash::FxHashSet;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let mut copied = 0;
    module.each_block_mut(|module, block| {
        for stmt in block {
            let StmtKind::Switch(_, cases) = &mut stmt.kind else {
                continue;
            };
            let mut carried = hoist_carried(module, cases);
            if copied <= limits::COPIED_STATEMENTS && !copy_fall_through(cases, &mut copied) {
                problems.push(limits::exceeded(
                    stmt.origin.span,
                    "the code copied for cases that fall through, in statements,",
                    limits::COPIED_STATEMENTS,
                ));
            }
            cases
                .iter_mut()
                .for_each(|case| drop_final_break(&mut case.body));
            if !cases
                .iter()
                .any(|case| case.labels.iter().any(Option::is_none))
            {
                cases.push(Case {
                    labels: vec![None],
                    body: Block::new(),
                });
            }
            if !carried.is_empty() {
                carried.push(std::mem::replace(&mut stmt.kind, StmtKind::Break).at(stmt.origin));
                stmt.kind = StmtKind::Block(carried);
            }
        }
    });
}

/// Takes out the declarations that a later case uses.
fn hoist_carried(module: &mut Module, cases: &mut [Case]) -> Block {
    let (mut used_later, mut hoisted) = (FxHashSet::default(), Block::new());
    for case in cases.iter_mut().rev() {
        case.body.retain_mut(|stmt| match &mut stmt.kind {
            StmtKind::Declare(id, init) if used_later.contains(id) => {
                let (id, constant) = (*id, module[*id].class == Class::Constant);
                let value = module[id]
                    .value
                    .as_deref()
                    .filter(|_| constant)
                    .map(|value| fold::literal(module, &module[id].ty, value));
                hoisted.insert(0, StmtKind::Declare(id, value).at(stmt.origin));
                let init = init.take().filter(|_| !constant);
                let store = init.map(|init| StmtKind::assign(module.var(id), init));
                store.map(|kind| stmt.kind = kind).is_some()
            }
            _ => true,
        });
        each_expr(&case.body, &mut |expr| used_later.extend(expr.as_var()));
    }
    hoisted
}

/// Gives false once the count of copied statements exceeds its limit.
fn copy_fall_through(cases: &mut [Case], copied: &mut usize) -> bool {
    for index in (1..cases.len()).rev() {
        if always_leaves(&cases[index - 1].body) {
            continue;
        }
        let mut next = cases[index].body.clone();
        each_block_mut(&mut next, &mut |block| {
            block.retain(|stmt| !stmt.is_note());
            *copied += block.len();
        });
        if *copied > limits::COPIED_STATEMENTS {
            return false;
        }
        cases[index - 1].body.append(&mut next);
    }
    true
}

fn always_leaves(block: &Block) -> bool {
    block.iter().any(|stmt| match &stmt.kind {
        StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) | StmtKind::Discard => true,
        StmtKind::Block(inner) => always_leaves(inner),
        StmtKind::If(_, then, otherwise) => always_leaves(then) && always_leaves(otherwise),
        _ => false,
    })
}

fn drop_final_break(body: &mut Block) {
    let mut code = body.iter().positions(|stmt| !stmt.is_note()).rev();
    let (Some(last), previous) = (code.next(), code.next()) else {
        return;
    };
    match &mut body[last].kind {
        StmtKind::Break => {
            body.remove(last);
            drop_final_break(body);
        }
        // The case has braces of its own in WGSL.
        StmtKind::Block(inner) if previous.is_none() => {
            let inner = std::mem::take(inner);
            body.splice(last..=last, inner);
            drop_final_break(body);
        }
        _ => {}
    }
}
