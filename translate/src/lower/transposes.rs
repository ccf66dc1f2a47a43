//! Removes the `transpose` that `memory` puts around each read of a matrix which is stored the other way round.
//!
//! It moves outwards through arithmetic, and vanishes in a product with a vector, whose sides change places. A
//! local, a parameter or a result that only ever gets such matrices holds them as they are stored.

use crate::tree::effects::Effects;
use crate::tree::share::may_write;
use crate::tree::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// How many variables and calls a matrix is followed through.
const MOST_ROUNDS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Variable(VarId),
    Result(FunctionId),
}

pub(super) fn run(module: &mut Module) {
    if !module.any_expr(is_transposed) {
        return;
    }
    let effects = Effects::of(module);
    module.each_expr_mut(|module, expr| move_out(module, &effects, expr));
    for _ in 0..MOST_ROUNDS {
        let turned = holders_of_transposes(module);
        if turned.is_empty() {
            break;
        }
        turn(module, &turned);
        module.each_expr_mut(|module, expr| move_out(module, &effects, expr));
    }
}

fn is_transposed(expr: &Expr) -> bool {
    matches!(&expr.op, Op::Native { name, .. } if name == "transpose")
}

/// Puts a `transpose` around a node whose value has just become its own transpose.
fn turn_around(expr: &mut Expr) {
    let turned = Expr {
        ty: expr.ty.transposed(),
        ..expr.take()
    };
    expr.replace(Expr::native("transpose", vec![turned], expr.ty.clone()));
}

fn is_zero(expr: &Expr) -> bool {
    expr.op == Op::Construct && expr.args.is_empty()
}

/// Takes the `transpose` off, if there is one.
fn strip(expr: &mut Expr) {
    if is_transposed(expr) {
        let [matrix] = expr.take_args();
        expr.replace(matrix);
    }
}

/// Whether it picks one number of a matrix's vector.
fn is_cell(expr: &Expr) -> bool {
    let vector = expr
        .args
        .first()
        .filter(|_| expr.is_access() && expr.ty.is_scalar());
    vector.is_some_and(|vector| vector.op == Op::Index && vector.args[0].ty.is_matrix())
}

fn move_out(module: &Module, effects: &Effects, expr: &mut Expr) {
    let may_swap = |expr: &Expr| effects.writes(module, expr).is_empty();
    if is_cell(expr) && is_transposed(&expr.args[0].args[0]) && may_swap(expr) {
        let inner = match expr.op {
            Op::Swizzle(swizzle) => Expr::int(swizzle.components()[0].into()),
            _ => expr.args.remove(1),
        };
        let [mut matrix, outer] = expr.args[0].take_args();
        strip(&mut matrix);
        return expr.replace(matrix.index(inner).index(outer));
    }
    if matches!(expr.op, Op::Comma | Op::Bind(_))
        && let Some(last) = expr.args.last_mut().filter(|last| is_transposed(last))
    {
        strip(last);
        return turn_around(expr);
    }
    let mut matrices = expr.args.iter().filter(|arg| arg.ty.is_matrix()).peekable();
    if matrices.peek().is_none() || !matrices.all(is_transposed) {
        return;
    }
    let scales = expr.args.iter().any(|arg| arg.ty.is_scalar());
    let swaps = match expr.op {
        Op::Binary(Binary::Multiply) if !scales && may_swap(expr) => true,
        Op::Binary(Binary::Multiply) if !scales => return,
        Op::Binary(_) | Op::Unary(_) | Op::Construct if expr.ty.is_matrix() => false,
        Op::Builtin(Builtin::Transpose) => false,
        _ if is_transposed(expr) => false,
        _ => return,
    };
    expr.args.iter_mut().for_each(strip);
    if let (true, [left, right]) = (swaps, &mut expr.args[..]) {
        std::mem::swap(&mut left.lead, &mut right.lead);
        std::mem::swap(left, right);
    }
    if is_transposed(expr) || expr.op == Op::Builtin(Builtin::Transpose) {
        let [matrix] = expr.take_args();
        expr.replace(matrix);
    } else if expr.ty.is_matrix() {
        turn_around(expr);
    }
}

/// Visits each value that a local, a parameter or a result is given whole.
fn each_given(module: &mut Module, mut visit: impl FnMut(Holder, &mut Expr)) {
    module.each_body(|module, function, body| {
        each_stmt_mut(body, &mut |stmt| {
            match &mut stmt.kind {
                StmtKind::Declare(id, Some(value)) => visit(Holder::Variable(*id), value),
                StmtKind::Return(Some(value)) => visit(Holder::Result(function), value),
                _ => {}
            }
            let Some(root) = stmt.expr_mut() else { return };
            root.walk_mut(&mut |expr| match (&expr.op, &mut expr.args[..]) {
                (Op::Bind(id), [value, _]) => visit(Holder::Variable(*id), value),
                (Op::Call(id), args) => {
                    let params = module[*id]
                        .params
                        .iter()
                        .map(|&param| Holder::Variable(param));
                    params.zip(args).for_each(|(param, arg)| visit(param, arg));
                }
                (
                    Op::Assign(_),
                    [
                        Expr {
                            op: Op::Var(id), ..
                        },
                        value,
                    ],
                ) => visit(Holder::Variable(*id), value),
                _ => {}
            });
        })
    });
}

/// The holders that get nothing but transposes, and whose vectors nothing needs.
fn holders_of_transposes(module: &mut Module) -> FxHashSet<Holder> {
    let mut found: FxHashMap<Holder, bool> = FxHashMap::default();
    each_given(module, |holder, value| {
        if !is_zero(value) {
            *found.entry(holder).or_insert(true) &= is_transposed(value)
        }
    });
    let mut vectors: FxHashMap<VarId, i32> = FxHashMap::default();
    module.each_expr(|_, expr| {
        for target in effects::targets(module, expr) {
            let is_whole = matches!(
                expr.op,
                Op::Assign(None | Some(Binary::Add | Binary::Subtract))
            ) && !target.is_access();
            let is_fixed_cell =
                is_cell(target) && !may_write(target) && matches!(expr.op, Op::Assign(_));
            if let Some(id) = target.root().filter(|_| !is_whole && !is_fixed_cell) {
                found.insert(Holder::Variable(id), false);
            }
        }
        if let (true, Some(id)) = (expr.is_access(), expr.root()) {
            *vectors.entry(id).or_default() +=
                i32::from(expr.args[0].ty.is_matrix()) - i32::from(is_cell(expr));
        }
    });
    for &id in &module.exports {
        found.remove(&Holder::Result(id));
        module[id]
            .params
            .iter()
            .for_each(|&param| _ = found.remove(&Holder::Variable(param)));
    }
    let is_free = |holder: &Holder| match *holder {
        Holder::Variable(id) => {
            matches!(
                module[id].class,
                Class::Local | Class::Parameter(Direction::In)
            ) && vectors.get(&id).is_none_or(|&count| count == 0)
        }
        Holder::Result(_) => true,
    };
    let all = found
        .into_iter()
        .filter_map(|(holder, is_transposed)| is_transposed.then_some(holder));
    all.filter(is_free).collect()
}

/// Makes the holders keep the transposes of their values.
fn turn(module: &mut Module, holders: &FxHashSet<Holder>) {
    each_given(module, |holder, value| match holders.contains(&holder) {
        true if is_zero(value) => value.ty = value.ty.transposed(),
        true => strip(value),
        false => {}
    });
    for holder in holders {
        let ty = match *holder {
            Holder::Variable(id) => &mut module[id].ty,
            Holder::Result(id) => &mut module[id].result,
        };
        *ty = ty.transposed();
    }
    module.each_expr_mut(|_, expr| {
        let holder = match expr.op {
            Op::Var(id) => Holder::Variable(id),
            Op::Call(id) => Holder::Result(id),
            Op::Assign(_) => return strip(&mut expr.args[0]),
            _ => return,
        };
        if holders.contains(&holder) {
            turn_around(expr);
        }
    });
}
