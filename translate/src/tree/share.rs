//! Lets a pass use a value or a place twice while it is evaluated once.

use crate::tree::*;

/// A value with several uses. The first use must be evaluated first, and always.
pub struct Shared {
    first: Option<Expr>,
    again: Expr,
}

impl Shared {
    /// A value that is evaluated again at each use.
    pub fn repeated(expr: Expr) -> Shared {
        Shared {
            again: expr.again(),
            first: Some(expr),
        }
    }

    pub fn get(&mut self) -> Expr {
        self.first.take().unwrap_or_else(|| self.again.clone())
    }
}

/// Whether evaluating it might change something. Any call of the author's might.
pub fn may_write(expr: &Expr) -> bool {
    expr.any(&|node| match &node.op {
        Op::Assign(_)
        | Op::Step { .. }
        | Op::Call(_)
        | Op::AddressOf
        | Op::Native { effects: true, .. } => true,
        Op::Builtin(builtin) => {
            builtin.synchronises()
                || (0..node.args.len()).any(|at| builtin.direction(at) != Direction::In)
        }
        _ => false,
    })
}

fn is_cheap(expr: &Expr) -> bool {
    !expr.any(&|node| {
        !(node.is_access()
            || matches!(
                node.op,
                Op::Var(_) | Op::Literal(..) | Op::Convert | Op::Unary(_)
            ))
    })
}

/// Shares a value, through a temporary called `name` unless it is cheap to repeat.
/// `disturbed` says that something between its uses may change it.
pub fn share(module: &mut Module, expr: Expr, name: &str, disturbed: bool) -> Shared {
    if is_cheap(&expr) && (!disturbed || fold::value(module, &expr).is_some()) {
        return Shared::repeated(expr);
    }
    let local = module.temporary(name, expr.ty.clone());
    Shared {
        first: Some(Expr::bind(local, expr, module.var(local))),
        again: module.var(local),
    }
}

/// Shares the two operands of an operation.
pub fn share_both(module: &mut Module, left: Expr, right: Expr) -> [Shared; 2] {
    let left = share(module, left, "left", may_write(&right));
    [left, share(module, right, "right", false)]
}

/// Puts the place's indexes in temporaries, and gives the same place for later uses.
pub fn pin(module: &mut Module, place: &mut Expr, disturbed: bool) -> Expr {
    let disturbed = disturbed || may_write(place);
    let mut again = place.again();
    let (mut first, mut later) = (place, &mut again);
    while first.is_access() {
        if first.op == Op::Index {
            let index = std::mem::take(&mut first.args[1]);
            let mut index = share(module, index, "index", disturbed);
            (first.args[1], later.args[1]) = (index.get(), index.get());
        }
        (first, later) = (&mut first.args[0], &mut later.args[0]);
    }
    again
}

/// The components of a vector in groups of the given widths.
pub fn divide(
    module: &mut Module,
    vector: Expr,
    widths: &[u8],
    name: &str,
    disturbed: bool,
) -> Vec<Expr> {
    let scalar = vector.ty.scalar().unwrap_or(Scalar::Float);
    let given = vector.args.iter().map(|arg| arg.ty.width());
    if vector.op == Op::Construct && given.eq(widths.iter().copied().map(Some)) {
        return Vec::from_iter(vector.args.into_iter().map(|arg| arg.cast(scalar)));
    }
    if widths.len() == 1 {
        return vec![vector];
    }
    let mut whole = share(module, vector, name, disturbed);
    let mut components = 0..;
    let mut group = |&width: &u8| {
        let chosen = Vec::from_iter(components.by_ref().take(width.into()));
        whole.get().swizzle(&chosen)
    };
    widths.iter().map(&mut group).collect()
}

/// `target++` as `target += 1`.
pub fn expand_step(step: &mut Expr) {
    if let Op::Step { op, .. } = step.op {
        let scalar = step.ty.scalar().unwrap_or(Scalar::Int);
        step.args.push(Expr::number(Number::Int(1), scalar));
        step.op = Op::Assign(Some(op));
    }
}

/// `target op= value` as `target = target op value`.
pub fn expand_compound(module: &mut Module, assignment: &mut Expr) {
    let Op::Assign(Some(op)) = assignment.op else {
        return;
    };
    let [mut target, value] = assignment.take_args();
    let again = pin(module, &mut target, may_write(&value));
    assignment.replace(Expr::assign(target, Expr::binary(op, again, value)));
}
