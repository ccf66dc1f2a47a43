//! The grammar of expressions, from the comma down to a name.

use super::*;
use crate::Loss;

impl Checker<'_> {
    /// The one expression that is all of the unit.
    pub fn whole_expression(&mut self) -> Checked<Expr> {
        self.start()?;
        let expr = self.expression()?;
        match self.peek() {
            "" => Ok(expr),
            _ => self.unexpected("the end of the expression"),
        }
    }

    pub fn expression(&mut self) -> Checked<Expr> {
        let (start, mut parts) = (self.at(), vec![self.assignment()?]);
        while self.eat(",") {
            parts.push(self.assignment()?);
        }
        Ok(match parts.len() {
            1 => parts.remove(0),
            _ => self.finish(Expr::comma(parts), start),
        })
    }

    pub fn expression_as(&mut self, ty: &Type) -> Checked<Expr> {
        let (start, expr) = (self.at(), self.expression()?);
        self.convert(expr, ty, &self.since(start))
    }

    pub fn constant_integer(&mut self) -> Checked<(i64, Expr)> {
        let (start, mut expr) = (self.at(), self.assignment()?);
        if expr.ty == Type::BOOL {
            expr = expr.cast(Scalar::Int);
        }
        self.integer_of(expr, &self.since(start))
    }

    /// Gives a node the place of its tokens, and its macro's name if it is the whole of one.
    fn finish(&mut self, mut expr: Expr, start: usize) -> Expr {
        let range = self.since(start);
        expr.origin = self.origin(&range);
        self.name_macro(&mut expr, range.clone(), range);
        expr
    }

    /// An operand that keeps the line break and comments before it, or before the `joiner` tokens that precede it.
    pub fn operand(
        &mut self,
        joiner: usize,
        read: impl FnOnce(&mut Self) -> Checked<Expr>,
    ) -> Checked<Expr> {
        let lead = self.lead_at(self.at(), joiner);
        let expr = read(self)?;
        Ok(Expr {
            lead: lead.or(expr.lead),
            ..expr
        })
    }

    /// An expression with no comma.
    pub fn assignment(&mut self) -> Checked<Expr> {
        let (start, left) = (self.at(), self.binary(0)?);
        let expr = if self.eat("?") {
            let yes = self.operand(1, Self::assignment)?;
            self.expect(":")?;
            let no = self.operand(1, Self::assignment)?;
            self.choice(left, yes, no, &self.since(start))?
        } else if let Some(symbol) = self.peek().strip_suffix('=') {
            self.advance();
            let value = self.operand(1, Self::assignment)?;
            self.assign(
                left,
                binary_named(symbol).map(|(_, op)| op),
                value,
                &self.since(start),
            )?
        } else {
            return Ok(left);
        };
        Ok(self.finish(expr, start))
    }

    /// An expression with nothing looser than `+`.
    pub fn sum(&mut self) -> Checked<Expr> {
        self.binary(binary_named("+").map_or(0, |(level, _)| level))
    }

    fn binary(&mut self, lowest: usize) -> Checked<Expr> {
        let (start, mut left) = (self.at(), self.unary()?);
        while let Some((level, op)) =
            binary_named(self.peek()).filter(|&(level, op)| level >= lowest && op != Binary::Xor)
        {
            self.advance();
            let right = self.operand(1, |checker| checker.binary(level + 1))?;
            let combined = self.combine(op, left, right, &self.since(start))?;
            left = self.finish(combined, start);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Checked<Expr> {
        let (start, symbol) = (self.at(), self.peek());
        let expr = if matches!(symbol, "+" | "-" | "!" | "~" | "++" | "--") {
            self.advance();
            let operand = self.unary()?;
            self.prefixed(symbol, operand, &self.since(start))?
        } else if self.is_cast_next() {
            self.advance();
            let (_, mut declared) = self.modified_type()?;
            declared.ty = self.arrayed(declared.ty)?;
            self.expect(")")?;
            let operand = self.unary()?;
            self.cast(operand, &declared, &self.since(start))?
        } else {
            return self.postfix();
        };
        Ok(self.finish(expr, start))
    }

    /// `(float3)` is a cast, and `(float3(1, 2, 3))` is not.
    fn is_cast_next(&self) -> bool {
        let start = self.at();
        let is_missing = || {
            self.text(start + 2) == ")"
                && self.resolve(&self.text(start + 1).into()).is_none()
                && spelling::missing_feature(self.text(start + 1)).is_some()
        };
        self.peek() == "("
            && (self.is_type_at(start + 1) || is_missing())
            && !(start + 1..self.partner(start))
                .take_while(|&at| self.text(at) != "[")
                .any(|at| self.text(at) == "(")
    }

    fn postfix(&mut self) -> Checked<Expr> {
        let (start, mut expr) = (self.at(), self.primary()?);
        loop {
            expr = self.finish(expr, start);
            expr = match self.peek() {
                "." => self.member(expr, start)?,
                "[" => {
                    let (base, index) = (self.since(start), self.subscript()?);
                    self.indexed(expr, index, &base)?
                }
                symbol @ ("++" | "--") => {
                    self.advance();
                    self.step(symbol, false, expr, &self.since(start))?
                }
                _ => return Ok(expr),
            };
        }
    }

    /// `[index]`
    pub fn subscript(&mut self) -> Checked<Expr> {
        self.expect("[")?;
        let index = self.expression()?;
        self.expect("]").map(|()| index)
    }

    fn indexed(&mut self, base: Expr, index: Expr, base_range: &Tokens) -> Checked<Expr> {
        let (range, precision) = (base_range.end..self.at(), base.precision);
        match (&base.ty, base.ty.buffer_kind(self.module)) {
            (Type::Texture(_), _) => return self.load(base, index, None, None, &range),
            (_, Some(BufferKind::Structured { .. })) => {
                return self.buffer_element(base, index, &range);
            }
            (Type::Scalar(_), _) if fold::is_zero(self.module, &index) => return Ok(base),
            _ => {}
        }
        let ty = if index.ty.scalar() == Some(Scalar::Int) {
            Type::INT
        } else {
            Type::UINT
        };
        let index = self.convert(index, &ty, &range)?;
        let element = self.element(base, index, base_range, &range)?;
        Ok(match element.ty.buffer_kind(self.module) {
            Some(BufferKind::Constants) => self.module.member(element, 0),
            _ => Expr {
                precision,
                ..element
            },
        })
    }

    /// What follows a `.`.
    fn member(&mut self, base: Expr, start: usize) -> Checked<Expr> {
        self.advance();
        let (range, name) = (self.here(), self.word()?);
        if let Type::Texture(texture) = base.ty {
            return self.texture_method(base, texture, &name, &range);
        } else if let Some(kind) = base.ty.buffer_kind(self.module) {
            return self.buffer_method(base, kind, &name, &range);
        } else if self.peek() == "(" {
            return self.method_call(base, &name, start);
        } else if base.ty.is_matrix() {
            return self.cells(base, &name, &range);
        }
        let picked = self.field(base, &name, &range)?;
        Ok(match (&picked.op, picked.args.first()) {
            // A texel with fewer than four components is a swizzle already.
            (Op::Swizzle(swizzle), Some(texel)) if texel.is_texel() => {
                texel.clone().swizzle(swizzle.components())
            }
            _ => self.with_precision(picked),
        })
    }

    /// A variable, a member or a swizzle, with the precision that it is declared with.
    fn with_precision(&self, expr: Expr) -> Expr {
        let precision = match (&expr.op, expr.args.first()) {
            (Op::Var(id), _) => self.module[*id].precision,
            (
                Op::Member(field),
                Some(Expr {
                    ty: Type::Struct(id),
                    ..
                }),
            ) => self.module[*id].fields[*field as usize].precision,
            (_, base) => base.map_or(expr.precision, |base| base.precision),
        };
        Expr { precision, ..expr }
    }

    /// `._m01` or `._12`, or several of them.
    fn cells(&mut self, matrix: Expr, name: &str, range: &Tokens) -> Checked<Expr> {
        let Type::Matrix(scalar, rows, columns) = matrix.ty else {
            return Err(Reported);
        };
        let cell = |text: &str| {
            let (row, column) = match *text.as_bytes() {
                [b'm', row, column] => (row.wrapping_sub(b'0'), column.wrapping_sub(b'0')),
                [row, column] => (row.wrapping_sub(b'1'), column.wrapping_sub(b'1')),
                _ => return None,
            };
            (row < rows && column < columns).then_some((row, column))
        };
        let cells: Option<Vec<(u8, u8)>> = name
            .strip_prefix('_')
            .and_then(|rest| rest.split('_').map(cell).collect());
        let Some(cells) = cells.filter(|cells| cells.len() <= 4) else {
            return self.error(
                range,
                format!("`{}` has no components `{name}`", self.show(&matrix.ty)),
            );
        };
        let (row, columns) = (cells[0].0, Vec::from_iter(cells.iter().map(|cell| cell.1)));
        if cells.iter().all(|cell| cell.0 == row) {
            return Ok(matrix.nth(row).swizzle(&columns));
        }
        let mut matrix = self.reused(matrix, "matrix", range)?;
        let parts = cells
            .iter()
            .map(|&(row, column)| matrix.get().nth(row).swizzle(&[column]));
        Ok(Expr::construct(
            Type::Vector(scalar, cells.len() as u8),
            parts.collect(),
        ))
    }

    fn primary(&mut self) -> Checked<Expr> {
        let start = self.at();
        match (
            self.unit.tokens.get(start).map(|token| token.kind),
            self.peek(),
        ) {
            (Some(TokenKind::Int | TokenKind::Float), _) => return self.literal(),
            (Some(TokenKind::Quoted), _) => return self.lacks(&self.here(), "strings"),
            (_, word @ ("true" | "false")) => {
                self.advance();
                return Ok(Expr::boolean(word == "true"));
            }
            (_, "(") => {
                self.advance();
                let inner = self.expression()?;
                return self.expect(")").map(|()| Expr {
                    parens: true,
                    ..inner
                });
            }
            (_, "sizeof") => return self.size_of(),
            _ if self.name_at(start).is_none() => return self.unexpected("an expression"),
            _ => {}
        }
        if self.is_type_at(start) {
            let declared = self.type_specifier()?;
            let args = self.arguments()?;
            return self.constructor(&declared, args, &self.since(start));
        }
        let name = self.qualified_name()?;
        if self.peek() == "(" || (self.peek() == "<" && !self.templates_named(&name).is_empty()) {
            return self.call(&name, start);
        }
        self.variable(&name, &self.since(start))
    }

    fn size_of(&mut self) -> Checked<Expr> {
        let range = self.here();
        self.advance();
        self.expect("(")?;
        let ty = match self.is_type_at(self.at()) {
            true => self.modified_type()?.1.ty,
            false => self.expression()?.ty,
        };
        self.expect(")")?;
        self.bytes_of(&ty, &range).map(Expr::uint)
    }

    fn variable(&mut self, name: &SmolStr, range: &Tokens) -> Checked<Expr> {
        let Some(symbol) = self.resolve(name).cloned() else {
            return self.undeclared(name, range, "name");
        };
        match symbol {
            Symbol::Var(id) if self.own.ended.contains_key(&id) => {
                _ = self.own.ended.insert(id, true)
            }
            Symbol::Var(id)
                if self.module[id].class == Class::Shared
                    && self.module.stage != Stage::Compute =>
            {
                return self.lacks(
                    range,
                    &format!("`groupshared` in a {} shader", self.module.stage),
                );
            }
            Symbol::Member(block, field)
                if Some(block) == self.own.loose
                    && self.own.initialised.contains(&field)
                    && !self.module.given_uniforms.iter().any(|given| given == name) =>
            {
                let message = format!(
                    "a WGSL uniform has no initial value: `{name}` is zero unless the host sets it"
                );
                let loss = Problem::loss(self.span(range), Loss::UniformDefault, message);
                self.problems.push(loss.help(
                    "in HLSL a global that is not `static` is a uniform, even if it is `const`",
                ));
            }
            _ => {}
        }
        let value = self.value_of(&symbol, name, range)?;
        Ok(self.with_precision(value))
    }
}
