//! Dissolves the structs that an entry point takes and returns into its inputs and outputs, so that none is copied.
//!
//! `entry` makes a struct of those again, under the author's names. A struct that the code uses whole stays a copy.

use super::support::{items, unnamed};
use crate::tree::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) fn run(module: &mut Module) {
    let Some(main) = module.entry else { return };
    let is_signature = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Declare(id, init) if matches!(module[*id].block, Some(BlockRole::Signature)) => {
            (init.iter().all(|init| init.op == Op::Construct)).then_some(*id)
        }
        _ => None,
    };
    for holder in Vec::from_iter(module[main].body.iter().filter_map(is_signature)) {
        let mut body = std::mem::take(&mut module[main].body);
        let wired = dissolve(module, &mut body, holder);
        module[main].body = body;
        hand_over_names(module, holder, &wired);
    }
}

/// The field, if `expr` is one of the holder's.
fn field_of(holder: VarId, expr: &Expr) -> Option<u32> {
    match expr.op {
        Op::Member(field) if expr.args[0].op == Op::Var(holder) => Some(field),
        _ => None,
    }
}

/// The field and the output, if the statement copies the one to the other.
fn copy_out(module: &Module, holder: VarId, stmt: &Stmt) -> Option<(u32, VarId)> {
    let copy = stmt.expr().filter(|expr| expr.op == Op::Assign(None))?;
    match copy.args[0].op {
        Op::Var(id) if matches!(module[id].class, Class::Output(_)) => {
            Some((field_of(holder, &copy.args[1])?, id))
        }
        _ => None,
    }
}

/// Gives the input or output that each field has become or is filled from. There are none if the holder must stay.
fn dissolve(module: &mut Module, body: &mut Block, holder: VarId) -> FxHashMap<u32, VarId> {
    let (mut whole_uses, mut used, mut written) = (0, FxHashSet::default(), FxHashSet::default());
    each_expr(body, &mut |expr| {
        whole_uses += i32::from(expr.op == Op::Var(holder));
        whole_uses -= i32::from(field_of(holder, expr).is_some());
        used.extend(field_of(holder, expr));
        for target in effects::targets(module, expr) {
            let mut steps = std::iter::successors(Some(target), |step| step.args.first());
            written.extend(steps.find_map(|step| field_of(holder, step)));
        }
    });
    let mut wired = FxHashMap::default();
    let declares = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Declare(id, _) if id == holder);
    let (0, Some(at), Type::Struct(id)) = (
        whole_uses,
        body.iter().position(declares),
        &module[holder].ty,
    ) else {
        return wired;
    };
    let (fields, origin) = (module[*id].fields.clone(), body[at].origin);
    each_stmt(body, &mut |stmt| {
        wired.extend(copy_out(module, holder, stmt))
    });
    let mut values = body[at]
        .expr_mut()
        .map(|init| std::mem::take(&mut init.args))
        .unwrap_or_default()
        .into_iter();
    let (mut parts, mut start) = (FxHashMap::default(), Block::new());
    for (field, index) in fields.into_iter().zip(0..) {
        let (value, output) = (values.next(), wired.get(&index).copied());
        let input = value
            .as_ref()
            .and_then(Expr::root)
            .filter(|&id| matches!(module[id].class, Class::Input(_)));
        wired.extend(input.filter(|_| output.is_none()).map(|id| (index, id)));
        let is_input = value
            .as_ref()
            .is_some_and(|value| Some(&value.op) == input.map(Op::Var).as_ref());
        let part = match (input, output) {
            (_, Some(output)) => {
                start.extend(value.map(|value| Expr::assign(module.var(output), value).into()));
                output
            }
            (Some(input), _) if is_input && !written.contains(&index) => input,
            _ if !used.contains(&index) => continue,
            _ => {
                let local = module.add_var(Variable::new(field.name, field.ty, Class::Local));
                start.push(Stmt {
                    kind: StmtKind::Declare(local, value),
                    origin,
                });
                local
            }
        };
        module[part].precise |= field.precise;
        parts.insert(index, part);
    }
    body.splice(at..=at, start);
    each_block_mut(body, &mut |block| {
        block.retain(|stmt| copy_out(module, holder, stmt).is_none())
    });
    each_root_mut(body, &mut |root| {
        root.walk_mut(&mut |expr| {
            if let Some(field) = field_of(holder, expr) {
                expr.replace(module.var(parts[&field]));
            }
        })
    });
    wired
}

/// Gives the holder's name to its side, and its struct's name and comments too if nothing else needs the struct.
fn hand_over_names(module: &mut Module, holder: VarId, wired: &FxHashMap<u32, VarId>) {
    let (false, &Type::Struct(id)) = (wired.is_empty(), &module[holder].ty) else {
        return;
    };
    let is_output = wired
        .values()
        .any(|&id| matches!(module[id].class, Class::Output(_)));
    let side = if is_output {
        Side::Outputs
    } else {
        Side::Inputs
    } as usize;
    let name = module[holder].name.clone();
    module.interface_names[side].1.get_or_insert(name);
    if unnamed::unneeded(module, FxHashSet::from_iter([id])).is_empty() {
        return;
    }
    let Struct {
        name,
        fields,
        closing,
        ..
    } = module[id].clone();
    module.interface_names[side].0.get_or_insert(name);
    items::remove(module, true, |_, item| *item == Item::Struct(id));
    let mut after = wired
        .values()
        .filter_map(|&id| module.place_of(Item::Var(id)))
        .min()
        .unwrap_or(0);
    let notes = fields.into_iter().map(|field| field.notes).chain([closing]);
    for (notes, index) in notes.zip(0..) {
        let place = wired
            .get(&index)
            .and_then(|&id| module.place_of(Item::Var(id)));
        let (at, count) = (place.unwrap_or(after), notes.len());
        module
            .items
            .splice(at..at, notes.into_iter().map(Item::Note));
        after = at + count + usize::from(place.is_some());
    }
}
