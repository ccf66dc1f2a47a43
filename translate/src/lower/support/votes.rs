//! When a subgroup operation gives the same result to a whole workgroup.

use crate::tree::*;

/// The subgroup sizes that WebGPU allows.
const SIZES: [u32; 6] = [4, 8, 16, 32, 64, 128];

/// Whether the WGSL function gives one result to a whole subgroup. A shuffle does if all name the same lane.
pub fn is_vote(name: &str) -> bool {
    matches!(
        name.strip_prefix("subgroup"),
        Some(
            "All" | "Any" | "Ballot" | "BroadcastFirst" | "Shuffle" | "Min" | "Max" | "And" | "Or"
        ) | Some("Add" | "Mul" | "Xor")
    )
}

/// The side of an `if`, 0 or 1, that runs only if the workgroup is one subgroup.
pub fn side_with_one_subgroup(module: &Module, stmt: &Stmt) -> Option<usize> {
    let (StmtKind::If(..), Op::Binary(op)) = (&stmt.kind, &stmt.expr()?.op) else {
        return None;
    };
    let args = &stmt.expr()?.args;
    let (at, constant) = (0..2).find_map(|at| Some((at, fold::integer(module, &args[1 - at])?)))?;
    let constant = u32::try_from(constant).ok()?;
    let mut invocations = 1;
    for size in module.workgroup_size.iter().flatten() {
        invocations = fold::integer(module, size)?.saturating_mul(invocations);
    }
    // Each value that the built-in can have, and whether it means one subgroup.
    let values: Vec<(u32, bool)> = match input(module, &args[at])? {
        BuiltinValue::SubgroupSize => SIZES
            .map(|size| (size, i64::from(size) >= invocations))
            .into(),
        BuiltinValue::NumSubgroups => (1..=256).map(|count| (count, count == 1)).collect(),
        _ => return None,
    };
    let outcome = |value: u32| {
        let mut operands = [Number::Uint(constant); 2];
        operands[at] = Number::Uint(value);
        fold::scalar(*op, operands[0], operands[1], &mut false)
    };
    let avoids = |taken: bool| {
        (values.iter())
            .all(|&(value, is_one)| is_one || outcome(value) == Some(Number::Bool(!taken)))
    };
    [true, false].into_iter().position(avoids)
}

/// The built-in that the expression is, perhaps through a conversion, a getter or a copy.
fn input(module: &Module, expr: &Expr) -> Option<BuiltinValue> {
    let mut source = expr;
    // A bound on the steps, since two variables may be copies of each other.
    for _ in 0..8 {
        source = match source.op {
            Op::Construct if source.args.len() == 1 => &source.args[0],
            Op::Call(id) => match &module[id].body.iter().find(|stmt| !stmt.is_note())?.kind {
                StmtKind::Return(value) => value.as_ref()?,
                _ => return None,
            },
            Op::Var(id) => match module[id].varying {
                Some(varying) => return varying.builtin,
                None => only_value(module, id)?,
            },
            _ => return None,
        };
    }
    None
}

/// The value of a variable that is given just one.
fn only_value(module: &Module, id: VarId) -> Option<&Expr> {
    if matches!(module[id].class, Class::Parameter(_)) {
        return None;
    }
    let declared = module.initialised_locals().into_iter();
    let mut values = Vec::from_iter(declared.filter(|own| own.0 == id).map(|own| Some(own.1)));
    module.each_expr(|_, expr| {
        if expr.stored_to() == Some(id) {
            values.push(expr.args.get(1).filter(|_| expr.op == Op::Assign(None)));
        }
    });
    values.pop().filter(|_| values.is_empty())?
}
