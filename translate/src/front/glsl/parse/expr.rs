//! The grammar of expressions.

use super::*;
use crate::tree::{Binary, binary_named};
use ast::ExprData as E;

impl Parser<'_> {
    pub fn expr(&mut self) -> Parsed<ast::Expr> {
        let start = self.start();
        let mut left = self.assignment()?;
        while self.eat(",") {
            let right = self.assignment()?;
            left = self.node(start, E::Comma(left.into(), right.into()));
        }
        Ok(left)
    }

    pub fn assignment(&mut self) -> Parsed<ast::Expr> {
        let start = self.start();
        let first = self.unary()?;
        let Some(op) = self.one_of(assignment_operator) else {
            return self.conditional_from(start, first);
        };
        let value = self.assignment()?;
        Ok(self.node(start, E::Assignment(first.into(), op, value.into())))
    }

    pub fn conditional(&mut self) -> Parsed<ast::Expr> {
        let start = self.start();
        let first = self.unary()?;
        self.conditional_from(start, first)
    }

    fn conditional_from(&mut self, start: u32, first: ast::Expr) -> Parsed<ast::Expr> {
        let condition = self.binary_from(start, first, 0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let (yes, no) = (self.expr_before(":")?, self.assignment()?);
        Ok(self.node(start, E::Ternary(condition.into(), yes.into(), no.into())))
    }

    /// Takes the operators that bind at least as tightly as `loosest`.
    fn binary_from(
        &mut self,
        start: u32,
        mut left: ast::Expr,
        loosest: usize,
    ) -> Parsed<ast::Expr> {
        while let Some((level, op)) = binary_named(self.peek()).filter(|own| own.0 >= loosest) {
            let op = self.token(binary_operator(op));
            let (right_start, first) = (self.start(), self.unary()?);
            let right = self.binary_from(right_start, first, level + 1)?;
            left = self.node(start, E::Binary(op, left.into(), right.into()));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<ast::Expr> {
        let start = self.start();
        let Some(op) = self.one_of(unary_operator) else {
            return self.postfix();
        };
        let operand = self.unary()?;
        Ok(self.node(start, E::Unary(op, operand.into())))
    }

    fn postfix(&mut self) -> Parsed<ast::Expr> {
        let start = self.start();
        let mut base = self.primary()?;
        loop {
            let longer = if self.is_at("(") {
                self.call(start, ast::FunIdentifierData::Expr(base.into()))?
            } else if self.eat("[") {
                E::Bracket(base.into(), self.expr_before("]")?.into())
            } else if self.eat(".") {
                E::Dot(base.into(), self.name()?)
            } else if self.eat("++") {
                E::PostInc(base.into())
            } else if self.eat("--") {
                E::PostDec(base.into())
            } else {
                return Ok(base);
            };
            base = self.node(start, longer);
        }
    }

    fn primary(&mut self) -> Parsed<ast::Expr> {
        let start = self.start();
        let primary = match self.peek() {
            NAME => E::Variable(self.name()?),
            // The checker reads the value from the spelling.
            NUMBER => return Ok(self.token(E::IntConst(0))),
            word @ ("true" | "false") => return Ok(self.token(E::BoolConst(word == "true"))),
            TYPE | "struct" => {
                let ty = self.type_specifier()?;
                self.call(start, ast::FunIdentifierData::TypeSpecifier(ty.into()))?
            }
            _ => {
                self.expect("(")?;
                return self.expr_before(")");
            }
        };
        Ok(self.node(start, primary))
    }

    fn call(&mut self, start: u32, callee: ast::FunIdentifierData) -> Parsed<E> {
        let callee = self.node(start, callee);
        self.expect("(")?;
        Ok(E::FunCall(callee, self.list(")", Self::assignment)?))
    }

    /// An expression and the token that ends it.
    pub fn expr_before(&mut self, end: &str) -> Parsed<ast::Expr> {
        let expr = self.expr()?;
        self.expect(end)?;
        Ok(expr)
    }
}

fn unary_operator(symbol: &str) -> Option<ast::UnaryOpData> {
    use ast::UnaryOpData::*;
    #[rustfmt::skip]
    let op = match symbol {
        "+" => Add, "-" => Minus, "!" => Not, "~" => Complement, "++" => Inc, "--" => Dec,
        _ => return None,
    };
    Some(op)
}

fn binary_operator(op: Binary) -> ast::BinaryOpData {
    use {Binary as B, ast::BinaryOpData::*};
    #[rustfmt::skip]
    let op = match op {
        B::Add => Add, B::Subtract => Sub, B::Multiply => Mult, B::Divide => Div, B::Remainder => Mod,
        B::ShiftLeft => LShift, B::ShiftRight => RShift, B::BitAnd => BitAnd, B::BitOr => BitOr, B::BitXor => BitXor,
        B::And => And, B::Or => Or, B::Xor => Xor, B::Equal => Equal, B::NotEqual => NonEqual,
        B::Less => Lt, B::LessEqual => Lte, B::Greater => Gt, B::GreaterEqual => Gte,
    };
    op
}

pub fn assignment_operator(symbol: &str) -> Option<ast::AssignmentOpData> {
    use ast::AssignmentOpData::*;
    #[rustfmt::skip]
    let op = match symbol {
        "=" => Equal, "+=" => Add, "-=" => Sub, "*=" => Mult, "/=" => Div, "%=" => Mod,
        "<<=" => LShift, ">>=" => RShift, "&=" => And, "|=" => Or, "^=" => Xor,
        _ => return None,
    };
    Some(op)
}
