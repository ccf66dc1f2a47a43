//! Checks expressions other than operators and calls.

use super::literal::{self, Literal};
use super::*;
use crate::front::preprocess::{Token, TokenKind};
use ast::ExprData as E;

/// The elements of a built-in array that is indexed by a variable and has no declared size.
const BUILTIN_ARRAY_LENGTH: u32 = 8;

impl Checker<'_> {
    pub fn expr(&mut self, source: &ast::Expr) -> Checked<Expr> {
        let range = tokens_of(source);
        let mut expr = match &source.content {
            E::Variable(name) => self.variable(&name.0, &range),
            E::BoolConst(value) => Ok(Expr::boolean(*value)),
            E::IntConst(_) | E::UIntConst(_) | E::FloatConst(_) | E::DoubleConst(_) => {
                self.number(&range)
            }
            E::Unary(op, operand) => self.unary(op, operand, &range),
            E::PostInc(target) => self.step(Binary::Add, false, target),
            E::PostDec(target) => self.step(Binary::Subtract, false, target),
            E::Binary(op, left, right) => self.binary(op, left, right, &range),
            E::Ternary(condition, yes, no) => self.ternary(condition, yes, no, &range),
            E::Assignment(target, op, value) => self.assignment(target, op, value, &range),
            E::Bracket(base, index) => self.index(base, index),
            E::FunCall(callee, args) => self.call(callee, args, &range),
            E::Dot(base, name) => {
                (self.expr(base)).and_then(|base| self.field(base, &name.0, &tokens_of(name)))
            }
            E::Comma(first, second) => self.comma(first, second),
        }?;
        let outer = self.with_parentheses(range.clone());
        expr.origin = self.origin(&range);
        expr.parens = outer != range;
        self.name_macro(&mut expr, range, outer);
        Ok(expr)
    }

    /// An operand that keeps the line break and comments before it.
    pub fn operand(&mut self, source: &ast::Expr, joiner: usize) -> Checked<Expr> {
        let lead = self.lead(source, joiner);
        Ok(Expr {
            lead,
            ..self.expr(source)?
        })
    }

    fn lead(&mut self, operand: &ast::Expr, joiner: usize) -> Option<Box<Lead>> {
        let first = self.with_parentheses(tokens_of(operand)).start;
        self.lead_at(first, joiner)
    }

    pub fn expr_as(&mut self, source: &ast::Expr, ty: &Type) -> Checked<Expr> {
        let expr = self.expr(source)?;
        self.convert(expr, ty, &tokens_of(source))
    }

    pub fn convert(&mut self, expr: Expr, ty: &Type, range: &Tokens) -> Checked<Expr> {
        if *ty == Type::Error {
            return Err(Reported);
        }
        let found = expr.ty.clone();
        match coerce(expr, ty) {
            Some(converted) => Ok(converted),
            None => self.type_error(range, "expected {}, found {}", &[ty, &found]),
        }
    }

    /// The range with the parentheses that only group it. The grammar's tree leaves them out.
    pub fn with_parentheses(&self, mut range: Tokens) -> Tokens {
        let tokens = &self.unit.tokens;
        let takes_arguments = |before: &Token| {
            let is_keyword = matches!(&*before.text, "return" | "case" | "else" | "do");
            before.text == "]" || (before.kind == TokenKind::Word && !is_keyword)
        };
        while range.start > 0
            && tokens[range.start - 1].text == "("
            && tokens.get(range.end).is_some_and(|token| token.text == ")")
        {
            if tokens[..range.start - 1]
                .last()
                .is_some_and(takes_arguments)
            {
                break;
            }
            range = range.start - 1..range.end + 1;
        }
        range
    }

    fn number(&mut self, range: &Tokens) -> Checked<Expr> {
        let token = &self.unit.tokens[range.start];
        match literal::read(token) {
            Some(Literal::Value(value, scalar)) => {
                let ty = Type::Scalar(scalar);
                self.require_type(&ty, range)?;
                let spelling = Spelling(Some(token.text.clone()));
                Ok(Expr::leaf(Op::Literal(value, spelling), ty))
            }
            Some(Literal::Wide(feature)) => self.lacks(range, feature),
            None => self.error(range, format!("`{}` is not a 32-bit number", token.text)),
        }
    }

    fn comma(&mut self, first: &ast::Expr, second: &ast::Expr) -> Checked<Expr> {
        let first = self.expr(first)?;
        let mut parts = if first.op == Op::Comma {
            first.args
        } else {
            vec![first]
        };
        parts.push(self.expr(second)?);
        Ok(Expr::comma(parts))
    }

    fn index(&mut self, base: &ast::Expr, source: &ast::Expr) -> Checked<Expr> {
        let (base_range, range) = (tokens_of(base), tokens_of(source));
        let (mut base, index) = (self.expr(base)?, self.expr(source)?);
        if !matches!(index.ty, Type::INT | Type::UINT) {
            let message = "an index must be an `int` or a `uint`, not {}";
            return self.type_error(&range, message, &[&index.ty]);
        }
        let constant = fold::integer(self.module, &index);
        if let (Op::Var(id), Some((element, count))) = (&base.op, base.ty.element())
            && self.own.sized_by_use.contains(id)
        {
            let needed = constant.map_or(BUILTIN_ARRAY_LENGTH, |index| {
                index.clamp(0, u16::MAX.into()) as u32 + 1
            });
            base.ty = Type::array(element, count.max(needed));
            self.module[*id].ty = base.ty.clone();
        }
        self.element(base, index, &base_range, &range)
    }

    pub fn constant_integer(&mut self, source: &ast::Expr) -> Checked<(i64, Expr)> {
        let expr = self.expr(source)?;
        self.integer_of(expr, &tokens_of(source))
    }
}
