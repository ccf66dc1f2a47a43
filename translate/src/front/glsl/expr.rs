//! Checks expressions other than operators and calls.

use super::literal::{self, Literal};
use super::*;
use crate::diagnostic::closest;
use crate::front::preprocess::TokenKind;
use ast::ExprData as E;

/// The elements of a built-in array that is indexed by a variable and has no declared size.
const BUILTIN_ARRAY_LENGTH: u32 = 8;

impl Checker<'_> {
    pub fn expr(&mut self, source: &ast::Expr) -> Checked<Expr> {
        let range = tokens_of(source);
        let mut expr = match &source.content {
            E::Variable(name) => self.variable(&name.0, &range),
            E::BoolConst(value) => Ok(Expr::number(Number::Bool(*value), Scalar::Bool)),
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
            E::Dot(base, name) => self.field(base, name),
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

    pub fn expr_as(&mut self, source: &ast::Expr, ty: &Type) -> Checked<Expr> {
        let expr = self.expr(source)?;
        self.convert(expr, ty, &tokens_of(source))
    }

    pub fn convert(&mut self, expr: Expr, ty: &Type, range: &Tokens) -> Checked<Expr> {
        if *ty == Type::Error {
            return Err(Reported);
        }
        let found = expr.ty.clone();
        coerce(expr, ty).map_or_else(
            || {
                self.error(
                    range,
                    format!(
                        "expected `{}`, found `{}`",
                        self.show(ty),
                        self.show(&found)
                    ),
                )
            },
            Ok,
        )
    }

    /// The range with the parentheses that only group it. The grammar's tree leaves them out.
    pub fn with_parentheses(&self, mut range: Tokens) -> Tokens {
        let tokens = &self.unit.tokens;
        while range.start > 0
            && tokens[range.start - 1].text == "("
            && tokens.get(range.end).is_some_and(|token| token.text == ")")
        {
            let belongs_to_name = range
                .start
                .checked_sub(2)
                .map(|at| &tokens[at])
                .is_some_and(|before| {
                    before.text == "]"
                        || (before.kind == TokenKind::Word
                            && !matches!(before.text.as_str(), "return" | "case" | "else" | "do"))
                });
            if belongs_to_name {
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
                Ok(Expr::new(
                    Op::Literal(value, Spelling(Some(token.text.clone()))),
                    Vec::new(),
                    ty,
                ))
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
            return self.error(
                &range,
                format!(
                    "an index must be an `int` or a `uint`, not `{}`",
                    self.show(&index.ty)
                ),
            );
        }
        let constant = fold::integer(self.module, &index);
        if let (Op::Var(id), Some((element, count))) = (&base.op, base.ty.element())
            && self.sized_by_use.contains(id)
        {
            let needed = constant.map_or(BUILTIN_ARRAY_LENGTH, |index| {
                index.clamp(0, u16::MAX.into()) as u32 + 1
            });
            base.ty = Type::array(element, count.max(needed));
            self.module[*id].ty = base.ty.clone();
        }
        let Some((_, count)) = base.ty.element() else {
            return self.error(
                &base_range,
                format!("`{}` cannot be indexed", self.show(&base.ty)),
            );
        };
        match constant {
            Some(at)
                if at < 0
                    || at
                        >= if count > 0 {
                            count.into()
                        } else {
                            crate::limits::COMPONENTS as i64 * 16
                        } =>
            {
                self.error(
                    &range,
                    format!("index {at} is outside `{}`", self.show(&base.ty)),
                )
            }
            _ => Ok(base.index(index)),
        }
    }

    fn field(&mut self, base: &ast::Expr, name: &ast::Identifier) -> Checked<Expr> {
        let (base, range, name) = (self.expr(base)?, tokens_of(name), name.0.as_str());
        if let Type::Struct(id) = base.ty {
            let fields = &self.module[id].fields;
            if let Some(index) = fields.iter().position(|field| field.name == name) {
                return if fields[index].ty == Type::Error {
                    Err(Reported)
                } else {
                    Ok(self.module.member(base, index as u32))
                };
            }
            let problem = self.problem(
                &range,
                format!("`{}` has no member `{name}`", self.module[id].name),
            );
            let near = closest(name, fields.iter().map(|field| field.name.as_str()))
                .map(|near| format!("did you mean `{near}`?"));
            return self.report(near.into_iter().fold(problem, Problem::help));
        }
        let width = base.ty.width().unwrap_or(0);
        let chosen = |letters: &str| {
            name.chars()
                .map(|letter| {
                    letters
                        .find(letter)
                        .map(|at| at as u8)
                        .filter(|&at| at < width)
                })
                .collect::<Option<Vec<u8>>>()
        };
        let found = ["xyzw", "rgba", "stpq"]
            .iter()
            .find_map(|letters| Some((chosen(letters)?, *letters == "rgba")));
        match (found, base.ty.scalar()) {
            (Some((components, _)), _) if width == 1 && components.len() <= 4 => {
                Ok(base.splat(components.len() as u8))
            }
            (Some((components, colors)), Some(scalar)) if components.len() <= 4 => {
                let ty = Type::of_width(scalar, components.len() as u8);
                Ok(Expr::new(
                    Op::Swizzle(Swizzle::new(&components, colors)),
                    vec![base],
                    ty,
                ))
            }
            _ => self.error(
                &range,
                format!("`{}` has no components `{name}`", self.show(&base.ty)),
            ),
        }
    }

    /// Reports a target that cannot be written.
    pub fn writable(&mut self, target: &Expr, range: &Tokens) -> Checked<()> {
        match target.op {
            Op::Var(id) => {
                let variable = &self.module[id];
                let kind = match variable.class {
                    Class::Input(_) => "an input",
                    Class::LooseUniform
                    | Class::Handle
                    | Class::Block(Space::Uniform | Space::PushConstant, _) => "a uniform",
                    Class::Block(..) if variable.read_only => "`readonly`",
                    _ if variable.read_only => "`const`",
                    _ => return Ok(()),
                };
                self.error(
                    range,
                    format!("cannot assign to `{}`, which is {kind}", variable.name),
                )
            }
            Op::Swizzle(swizzle)
                if (1..swizzle.components().len())
                    .any(|at| swizzle.components()[..at].contains(&swizzle.components()[at])) =>
            {
                self.error(
                    range,
                    "cannot assign to a swizzle that names a component twice",
                )
            }
            Op::Swizzle(_) | Op::Index | Op::Member(_) => self.writable(&target.args[0], range),
            _ => self.error(range, "cannot assign to this expression"),
        }
    }

    /// The value of an expression that must be a constant integer, and the expression.
    pub fn constant_integer(&mut self, source: &ast::Expr) -> Checked<(i64, Expr)> {
        let expr = self.expr(source)?;
        if fold::default_value(self.module, &expr).is_some() {
            self.freeze(&expr);
            expr.walk(&mut |node| {
                if let Op::Var(id) = node.op {
                    self.module
                        .built_in_constants
                        .entry(id)
                        .or_insert(expr.origin.span);
                }
            });
        }
        match fold::integer(self.module, &expr) {
            Some(value) => Ok((value, expr)),
            None => self.error(&tokens_of(source), "this must be a constant integer"),
        }
    }

    /// Fixes the specialization constants in an expression, where WGSL allows no `override`.
    fn freeze(&mut self, expr: &Expr) {
        let module = &mut *self.module;
        let (mut pending, mut frozen) = (vec![expr.clone()], Vec::new());
        while let Some(next) = pending.pop() {
            next.walk(&mut |node| {
                if let Op::Var(id) = node.op
                    && let Class::Override(number) = module[id].class
                {
                    module[id].class = Class::Constant;
                    pending.extend(module[id].init.clone());
                    frozen.push((id, number.is_some()));
                }
            });
        }
        // In order of declaration, so that each is computed from values that are settled.
        frozen.sort();
        for (id, is_settable) in frozen {
            let given = module
                .given_constants
                .iter()
                .find(|(name, _)| *name == module[id].name);
            match (given, module[id].ty.scalar()) {
                (Some(&(_, value)), Some(scalar)) if is_settable => {
                    let (number, fits) = match scalar {
                        _ if scalar.is_float() => {
                            (Number::Float(value as f32), (value as f32).is_finite())
                        }
                        Scalar::Int => {
                            (Number::Int(value as i32), f64::from(value as i32) == value)
                        }
                        _ => (Number::Uint(value as u32), f64::from(value as u32) == value),
                    };
                    if fits {
                        module[id].init = Some(Expr::number(number, scalar));
                    } else {
                        let (name, ty) = (&module[id].name, module[id].ty.spelling(module));
                        let message = format!("the value that is given to `{name}` is no `{ty}`");
                        self.problems
                            .push(Problem::error(module[id].origin.span, message));
                    }
                }
                _ if is_settable => module.fixed_constants.push((id, expr.origin.span)),
                _ => {}
            }
            let value = module[id]
                .init
                .as_ref()
                .and_then(|init| fold::value(module, init));
            module[id].value = value.map(Into::into);
        }
    }
}
