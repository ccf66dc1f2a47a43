//! Shortens a conversion of a literal to its own type, as in `float(1.0)`, which type macros leave everywhere.

use crate::tree::*;

/// The literal in such a conversion, with its minus sign if it has one.
fn operand(cast: &mut Expr) -> Option<&mut Expr> {
    let [operand] = &mut cast.args[..] else {
        return None;
    };
    let is_cast = cast.op == Op::Construct && operand.ty == cast.ty && operand.lead.is_none();
    (is_cast && matches!(unsigned(operand).op, Op::Literal(..))).then_some(operand)
}

fn unsigned(value: &mut Expr) -> &mut Expr {
    match value.op {
        Op::Unary(Unary::Negate) => &mut value.args[0],
        _ => value,
    }
}

/// The author's conversions of this kind have no effect, so they go.
pub(super) fn drop_authors(module: &mut Module) {
    module.each_expr_mut(|_, expr| {
        if let Some(literal) = operand(expr).map(Expr::take) {
            expr.replace(literal);
        }
    });
}

/// The conversions that lowerings add keep WGSL from treating the literal as abstract. A suffix does the same.
pub(super) fn suffix_ours(module: &mut Module) {
    module.each_expr_mut(|_, expr| {
        let is_float = expr.ty == Type::FLOAT;
        let Some(value) = operand(expr) else { return };
        let Op::Literal(number, Spelling(spelling)) = &mut unsigned(value).op else {
            return;
        };
        *spelling = match *number {
            Number::Int(value @ 0..) => Some(format!("{value}i").into()),
            Number::Float(value) if is_float && value.abs() < f32::MAX && !value.is_subnormal() => {
                Some(format!("{value:?}f").into())
            }
            Number::Uint(_) | Number::Bool(_) => {
                spelling.take().filter(|text| text.ends_with(['u', 'U']))
            }
            _ => return,
        };
        let literal = value.take();
        expr.replace(literal);
    });
}
