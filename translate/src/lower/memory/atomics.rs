//! Atomic functions on buffers and workgroup memory.

use super::stored::Atomics;

use crate::diagnostic::Problem;
use crate::tree::*;

/// What the atomic functions of the module change.
pub(super) fn targets(module: &Module, problems: &mut Vec<Problem>) -> Atomics {
    let mut found = Atomics::default();
    module.each_expr(|_, expr| {
        if !matches!(expr.op, Op::Builtin(Builtin::Atomic(_))) {
            return;
        }
        let mut place = &expr.args[0];
        if !module.is_in_memory(place) {
            return problems.push(Problem::error(
                expr.origin.span,
                "an atomic function needs a buffer's member or a `shared` variable",
            ));
        }
        while matches!(place.op, Op::Index | Op::Swizzle(_)) {
            place = &place.args[0];
        }
        match place.as_field() {
            Some((id, field)) => drop(found.fields.insert((id, field as u32))),
            None => found.vars.extend(place.root()),
        }
    });
    found
}

/// Lowers a call whose first argument is already the stored place.
pub(super) fn lower(module: &mut Module, atomic: Atomic, call: &mut Expr) {
    let mut args = std::mem::take(&mut call.args);
    if atomic == Atomic::CompSwap {
        return call.replace(compare_and_swap(module, args));
    }
    args[0] = args[0].take().address();
    let name = format!("atomic{atomic:?}");
    call.replace(Expr::native_effect(name, args, call.ty.clone()));
}

/// WGSL's exchange may fail although the values are equal, so a function of its own repeats it.
/// No function can take a pointer to memory: it takes the place's indexes.
fn compare_and_swap(module: &mut Module, mut args: Vec<Expr>) -> Expr {
    let (mut place, ty) = (args.remove(0), args[0].ty.clone());
    let [expected, value] = ["expected", "value"].map(|name| module.parameter(name, &ty));
    let mut params = vec![expected, value];
    let mut step = &mut place;
    while step.is_access() {
        if let Some(index) = step.args.get_mut(1) {
            params.insert(0, module.parameter("index", &index.ty));
            args.insert(0, std::mem::replace(index, module.var(params[0])));
        }
        step = &mut step.args[0];
    }
    let known = module
        .swaps
        .iter()
        .find(|(known, _)| same_but_for_indexes(known, &place));
    if let Some(&(_, function)) = known {
        return Expr::new(Op::Call(function), args, ty);
    }
    let (served, stem) = (place.clone(), module.name_of_place(&place));
    let field = |name, ty: &Type| Field::new(name, ty.clone(), Origin::default());
    let outcome = Type::Struct(module.add_struct(Struct {
        fields: vec![field("old_value", &ty), field("exchanged", &Type::BOOL)],
        ..Struct::default()
    }));
    let attempt = module.temporary("attempt", outcome.clone());
    let old = || module.member(module.var(attempt), 0);
    let differed = Expr::binary(Binary::NotEqual, old(), module.var(expected));
    let settled = Expr::binary(Binary::Or, module.member(module.var(attempt), 1), differed);
    let operands = vec![place.address(), module.var(expected), module.var(value)];
    let exchange = Expr::native_effect("atomicCompareExchangeWeak", operands, outcome);
    let body = vec![
        StmtKind::Declare(attempt, Some(exchange)).into(),
        StmtKind::when(settled, vec![StmtKind::Return(Some(old())).into()]).into(),
    ];
    let repeat = Loop {
        kind: LoopKind::While,
        init: Block::new(),
        condition: None,
        body,
        step: Block::new(),
    };
    let body = vec![
        StmtKind::Loop(Box::new(repeat)).into(),
        StmtKind::Return(Some(module.var(expected))).into(),
    ];
    let name = format!("compare_and_swap_{stem}");
    let function = module.append_function(Function::new(name, params, ty.clone(), body));
    module.swaps.push((served, function));
    Expr::new(Op::Call(function), args, ty)
}

fn same_but_for_indexes(a: &Expr, b: &Expr) -> bool {
    a.op == b.op
        && (a.op != Op::Index || a.args[1].ty == b.args[1].ty)
        && (!a.is_access() || same_but_for_indexes(&a.args[0], &b.args[0]))
}
