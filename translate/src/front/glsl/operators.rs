//! Checks operators, and makes their implicit conversions explicit.

use super::*;
use ast::{AssignmentOpData as A, BinaryOpData as B, UnaryOpData as U};

/// The expression as a value of `ty`, when GLSL converts it unasked.
pub(crate) fn coerce(expr: Expr, ty: &Type) -> Option<Expr> {
    if expr.ty == *ty {
        return Some(expr);
    }
    expr.ty.converts_to(ty).then(|| Expr {
        origin: expr.origin,
        ..expr.wrapped(Op::Convert, ty.clone())
    })
}

pub(super) fn binary_operator(op: &B) -> Binary {
    #[rustfmt::skip]
    let op = match op {
        B::Add => Binary::Add, B::Sub => Binary::Subtract, B::Mult => Binary::Multiply, B::Div => Binary::Divide, B::Mod => Binary::Remainder,
        B::LShift => Binary::ShiftLeft, B::RShift => Binary::ShiftRight,
        B::BitAnd => Binary::BitAnd, B::BitOr => Binary::BitOr, B::BitXor => Binary::BitXor,
        B::And => Binary::And, B::Or => Binary::Or, B::Xor => Binary::Xor,
        B::Equal => Binary::Equal, B::NonEqual => Binary::NotEqual,
        B::Lt => Binary::Less, B::Lte => Binary::LessEqual, B::Gt => Binary::Greater, B::Gte => Binary::GreaterEqual,
    };
    op
}

pub(super) fn assignment_operator(op: &A) -> Option<Binary> {
    #[rustfmt::skip]
    let op = match op {
        A::Equal => return None,
        A::Add => Binary::Add, A::Sub => Binary::Subtract, A::Mult => Binary::Multiply, A::Div => Binary::Divide, A::Mod => Binary::Remainder,
        A::LShift => Binary::ShiftLeft, A::RShift => Binary::ShiftRight, A::And => Binary::BitAnd, A::Or => Binary::BitOr, A::Xor => Binary::BitXor,
    };
    Some(op)
}

/// Both sides converted to the component type that they can share.
fn unified(left: Expr, right: Expr) -> Option<(Expr, Expr)> {
    let (Some(a), Some(b)) = (left.ty.scalar(), right.ty.scalar()) else {
        return Some((left, right));
    };
    let common = if a.converts_to(b) { b } else { a };
    let (left_ty, right_ty) = (left.ty.with_scalar(common), right.ty.with_scalar(common));
    Some((coerce(left, &left_ty)?, coerce(right, &right_ty)?))
}

fn typed_binary(op: Binary, left: Expr, right: Expr) -> Option<Expr> {
    if op.is_shift() {
        let fits = left.ty.is_integer()
            && right.ty.is_integer()
            && (right.ty.is_scalar() || left.ty.width() == right.ty.width());
        return fits.then(|| Expr::binary(op, left, right));
    }
    let (left, right) = unified(left, right)?;
    let same = left.ty == right.ty;
    let by_component = left.ty.is_numeric()
        && right.ty.is_numeric()
        && (same || left.ty.is_scalar() || right.ty.is_scalar());
    let fits = match (op, &left.ty, &right.ty) {
        (Binary::Equal | Binary::NotEqual, ty, _) => {
            let comparable = same && *ty != Type::Void && !ty.innermost().is_opaque();
            return comparable.then(|| Expr::new(Op::Binary(op), vec![left, right], Type::BOOL));
        }
        (Binary::And | Binary::Or | Binary::Xor, ty, _) => same && *ty == Type::BOOL,
        (_, ty, _) if op.is_comparison() => same && ty.is_scalar() && ty.is_numeric(),
        (
            Binary::Multiply,
            Type::Matrix(_, columns, _),
            Type::Matrix(_, _, rows) | Type::Vector(_, rows),
        ) => columns == rows,
        (Binary::Multiply, Type::Vector(_, width), Type::Matrix(_, _, rows)) => width == rows,
        _ if op.is_bitwise() || op == Binary::Remainder => by_component && left.ty.is_integer(),
        _ => by_component,
    };
    fits.then(|| Expr::binary(op, left, right))
}

impl Checker<'_> {
    fn does_not_take<T>(&mut self, range: &Tokens, symbol: &str, types: &[&Type]) -> Checked<T> {
        let operands = vec!["{}"; types.len()].join(" and ");
        self.type_error(
            range,
            &format!("`{symbol}` does not take {operands}"),
            types,
        )
    }

    pub fn unary(&mut self, op: &U, source: &ast::Expr, range: &Tokens) -> Checked<Expr> {
        let unary = match op {
            U::Inc => return self.step(Binary::Add, true, source),
            U::Dec => return self.step(Binary::Subtract, true, source),
            U::Add => return self.expr(source),
            U::Minus => Unary::Negate,
            U::Not => Unary::Not,
            U::Complement => Unary::Complement,
        };
        let operand = self.expr(source)?;
        let ty = operand.ty.clone();
        let fits = match unary {
            Unary::Negate => ty.is_numeric(),
            Unary::Not => ty == Type::BOOL,
            Unary::Complement => ty.is_integer(),
        };
        if !fits {
            return self.does_not_take(range, unary.symbol(), &[&ty]);
        }
        Ok(Expr::new(Op::Unary(unary), vec![operand], ty))
    }

    pub fn step(&mut self, op: Binary, prefix: bool, source: &ast::Expr) -> Checked<Expr> {
        let (target, range) = (self.expr(source)?, tokens_of(source));
        self.writable(&target, &range)?;
        let ty = target.ty.clone();
        if !ty.is_numeric() {
            return self.does_not_take(&range, &op.symbol().repeat(2), &[&ty]);
        }
        Ok(Expr::new(Op::Step { op, prefix }, vec![target], ty))
    }

    pub fn binary(
        &mut self,
        op: &B,
        left: &ast::Expr,
        right: &ast::Expr,
        range: &Tokens,
    ) -> Checked<Expr> {
        let (left, right) = (self.expr(left), self.operand(right, 1));
        let left = left?;
        self.sized(&left, range)?;
        self.combine(binary_operator(op), left, right?, range)
    }

    /// Reports a whole value that has no size.
    fn sized(&mut self, value: &Expr, range: &Tokens) -> Checked<()> {
        match value.ty.contains(self.module, &Type::is_unsized) {
            true => self.error(range, "an array with no size can only be indexed"),
            false => Ok(()),
        }
    }

    fn combine(&mut self, op: Binary, left: Expr, right: Expr, range: &Tokens) -> Checked<Expr> {
        let (a, b) = (left.ty.clone(), right.ty.clone());
        match typed_binary(op, left, right) {
            Some(combined) => Ok(combined),
            None => self.does_not_take(range, op.symbol(), &[&a, &b]),
        }
    }

    pub fn ternary(
        &mut self,
        condition: &ast::Expr,
        yes: &ast::Expr,
        no: &ast::Expr,
        range: &Tokens,
    ) -> Checked<Expr> {
        let condition = self.expr_as(condition, &Type::BOOL);
        let (yes, no) = (self.operand(yes, 1), self.operand(no, 1));
        let (condition, yes, no) = (condition?, yes?, no?);
        self.sized(&yes, range)?;
        let (a, b) = (yes.ty.clone(), no.ty.clone());
        match unified(yes, no).filter(|(yes, no)| yes.ty == no.ty && !yes.ty.is_opaque()) {
            Some((yes, no)) => {
                let ty = yes.ty.clone();
                Ok(Expr::new(Op::Ternary, vec![condition, yes, no], ty))
            }
            None => self.type_error(range, "`?:` cannot choose between {} and {}", &[&a, &b]),
        }
    }

    pub fn assignment(
        &mut self,
        place: &ast::Expr,
        op: &A,
        source: &ast::Expr,
        range: &Tokens,
    ) -> Checked<Expr> {
        let (target, value) = (self.expr(place), self.operand(source, 1));
        let (target, value) = (target?, value?);
        self.writable(&target, &tokens_of(place))?;
        self.sized(&target, range)?;
        let (op, ty) = (assignment_operator(op), target.ty.clone());
        let args = match op {
            None => vec![target, self.convert(value, &ty, &tokens_of(source))?],
            Some(op) => {
                let combined = self.combine(op, target, value, range)?;
                if combined.ty != ty {
                    let message = format!("`{}=` gives {{}}, which does not fit {{}}", op.symbol());
                    return self.type_error(range, &message, &[&combined.ty, &ty]);
                }
                combined.args
            }
        };
        Ok(Expr::new(Op::Assign(op), args, ty))
    }
}
