//! The values that an integer can take, as far as constants and counted loops tell.

use super::*;

/// The least and the greatest value.
pub(crate) type Range = (i64, i64);

/// The counter of a `for` that moves by a constant step towards a bound, and that the body leaves alone.
pub(crate) struct Counter<'a> {
    pub id: VarId,
    first: &'a Expr,
    bound: &'a Expr,
    /// What to add to the bound for the last value.
    slack: i64,
}

impl Loop {
    pub fn counter(&self, module: &Module) -> Option<Counter<'_>> {
        let ([step], Some(condition)) = (&self.step[..], &self.condition) else {
            return None;
        };
        let step = step.as_expr()?;
        let id = step.args.first()?.as_var()?;
        let (Op::Step { op, .. } | Op::Assign(Some(op))) = step.op else {
            return None;
        };
        let is_steady = step.args.get(1).is_none_or(|amount| {
            fold::value(module, amount).is_some_and(|value| value[0].as_f64() > 0.0)
        });
        let (Op::Binary(test), [counter, bound]) = (&condition.op, &condition.args[..]) else {
            return None;
        };
        let slack = match (op, test) {
            (Binary::Add, Binary::Less) => -1,
            (Binary::Subtract, Binary::Greater) => 1,
            (Binary::Add, Binary::LessEqual) | (Binary::Subtract, Binary::GreaterEqual) => 0,
            _ => return None,
        };
        let first = self.init.iter().find_map(|stmt| match &stmt.kind {
            StmtKind::Declare(declared, first) if *declared == id => first.as_ref(),
            StmtKind::Expr(set) if set.op == Op::Assign(None) && set.args[0].op == Op::Var(id) => {
                set.args.get(1)
            }
            _ => None,
        })?;
        let writes_it =
            |expr: &Expr| effects::targets(module, expr).any(|own| own.root() == Some(id));
        let is_written = module[id].global || any_expr(&self.body, writes_it);
        let counter = if counter.op == Op::Convert {
            &counter.args[0]
        } else {
            counter
        };
        (is_steady && !is_written && counter.op == Op::Var(id)).then_some(Counter {
            id,
            first,
            bound,
            slack,
        })
    }
}

/// Visits every expression node with the ranges of the counters around it.
pub(crate) fn each_expr_in_loops(
    module: &Module,
    block: &[Stmt],
    counters: &mut Vec<(VarId, Range)>,
    visit: &mut impl FnMut(&Expr, &[(VarId, Range)]),
) {
    for stmt in block {
        stmt.expr()
            .into_iter()
            .for_each(|root| root.walk(&mut |expr| visit(expr, counters)));
        for inner in stmt.blocks() {
            let outer = counters.len();
            if let StmtKind::Loop(repeat) = &stmt.kind
                && std::ptr::eq(inner, &repeat.body)
                && let Some(counter) = repeat.counter(module)
                && let Some(first) = of(module, counter.first, counters)
                && let Some(bound) = of(module, counter.bound, counters)
            {
                let last = (bound.0 + counter.slack, bound.1 + counter.slack);
                counters.push((counter.id, union(first, last)));
            }
            each_expr_in_loops(module, inner, counters, visit);
            counters.truncate(outer);
        }
    }
}

fn union(a: Range, b: Range) -> Range {
    (a.0.min(b.0), a.1.max(b.1))
}

pub(crate) fn of(module: &Module, expr: &Expr, counters: &[(VarId, Range)]) -> Option<Range> {
    if let Some(value) = fold::integer(module, expr) {
        return Some((value, value));
    }
    let arg = |at: usize| of(module, &expr.args[at], counters);
    let natural = |at: usize| arg(at).filter(|range| range.0 >= 0);
    let range = match expr.op {
        Op::Var(id) => counters.iter().find(|counter| counter.0 == id)?.1,
        Op::Convert | Op::Construct if expr.args.len() == 1 => natural(0)?,
        Op::Ternary => union(arg(1)?, arg(2)?),
        Op::Binary(Binary::Add) => arg(0).zip(arg(1)).map(|(a, b)| (a.0 + b.0, a.1 + b.1))?,
        Op::Binary(Binary::Subtract) => arg(0).zip(arg(1)).map(|(a, b)| (a.0 - b.1, a.1 - b.0))?,
        Op::Binary(Binary::Multiply) => (0, natural(0)?.1.checked_mul(natural(1)?.1)?),
        Op::Binary(Binary::BitAnd) => (0, natural(1).or_else(|| natural(0))?.1),
        Op::Binary(Binary::Remainder) => (0, natural(1)?.1 - 1),
        _ => return None,
    };
    (range.0 >= i32::MIN.into() && range.1 <= i32::MAX.into()).then_some(range)
}
