//! Statements.

use super::modifiers::Modifiers;
use super::types::Declarator;
use super::*;

impl Checker<'_> {
    /// The statements and notes between two braces, in the current scope.
    pub fn statements(&mut self, block: &mut Block) {
        let end = self.partner(self.at());
        self.advance();
        while self.at() < end {
            self.statement(block);
        }
        self.push_notes(end, block);
        self.go_to(end + 1);
    }

    /// The body of a branch or a loop, with or without braces.
    fn body(&mut self) -> Block {
        let mut block = Block::new();
        self.push_notes(self.at(), &mut block);
        self.scoped(|checker| match checker.peek() {
            "{" => checker.statements(&mut block),
            _ => {
                checker.statement(&mut block);
                checker.push_trailing_notes(checker.at(), &mut block);
            }
        });
        block
    }

    /// After an error it moves on to the next statement, which may show more.
    fn statement(&mut self, block: &mut Block) {
        let start = self.at();
        self.push_notes(start, block);
        match self.statement_kind(block) {
            Ok(kind) => block.extend(kind.map(|kind| Stmt {
                kind,
                origin: self.origin(&self.since(start)),
            })),
            Err(Reported) => {
                self.skip_statement(start);
                self.note_failure(self.since(start), None);
            }
        }
    }

    /// A declaration adds its own statements to `block`.
    fn statement_kind(&mut self, block: &mut Block) -> Checked<Option<StmtKind>> {
        while self.peek() == "[" {
            self.attributes(&mut Modifiers::default())?;
        }
        let (keyword, range) = (self.peek(), self.here());
        let read: fn(&mut Self) -> Checked<StmtKind> = match keyword {
            "{" => return Ok(Some(StmtKind::Block(self.body()))),
            "if" => Self::selection,
            "switch" => Self::switch,
            "for" => Self::for_loop,
            "while" => Self::while_loop,
            "do" => Self::do_loop,
            "break" | "continue" | "discard" | "return" => Self::jump,
            "clip" if self.text(range.end) == "(" && self.resolve(&keyword.into()).is_none() => {
                Self::clip
            }
            "case" | "default" => {
                return self.error(&range, "a `case` must stand directly in a `switch`");
            }
            "typedef" => {
                return self
                    .expect(keyword)
                    .and_then(|()| self.type_definition())
                    .map(|()| None);
            }
            "using" => {
                return self
                    .expect(keyword)
                    .and_then(|()| self.using())
                    .map(|()| None);
            }
            _ => return self.simple_statement(block),
        };
        self.advance();
        read(self).map(Some)
    }

    /// A declaration, an expression or nothing, with its `;`.
    fn simple_statement(&mut self, block: &mut Block) -> Checked<Option<StmtKind>> {
        if self.eat(";") {
            return Ok(None);
        }
        let start = self.at();
        let next = self.name_at(start).map(|(_, end)| end);
        let declares = next.is_some_and(|next| match self.text(next) {
            "(" => false,
            "<" => {
                self.is_type_at(start)
                    || self.resolve(&self.peek().into()).is_none()
                        && spelling::missing_feature(self.peek()).is_some()
            }
            // Two names in a row on one line declare, even if the type is unknown.
            _ => {
                self.is_type_at(start)
                    || (self.is_word(next) && !self.unit.tokens[next].newline_before)
            }
        });
        if !declares {
            let expr = self.expression()?;
            return self.expect(";").map(|()| Some(StmtKind::Expr(expr)));
        }
        let (modifiers, base) = self.modified_type()?;
        self.declarators(&modifiers, &base, |checker, declarator| {
            let is_first = checker.text(declarator.range.start - 1) != ",";
            let first = if is_first {
                start
            } else {
                declarator.range.start
            };
            checker.push_notes(first, block);
            let kind = checker.local(declarator)?;
            block.extend(kind.map(|kind| Stmt {
                kind,
                origin: checker.origin(&checker.since(first)),
            }));
            Ok(())
        })?;
        Ok(None)
    }

    fn local(&mut self, mut declarator: Declarator) -> Checked<Option<StmtKind>> {
        let Modifiers {
            is_static,
            constant,
            precise,
            ..
        } = declarator.modifiers;
        if self.is_resource(&declarator.declared.ty) {
            return self.resource_alias(declarator).map(|()| None);
        } else if is_static && !constant {
            return self.private(declarator, true).map(|()| None);
        }
        let init = self.initial_value(&mut declarator)?;
        let Declarator {
            name,
            range,
            declared,
            ..
        } = declarator;
        let id = self.module.add_var(Variable {
            origin: self.origin(&range),
            precise,
            precision: declared.precision,
            ..self.local_variable(&name, declared.ty, constant, init.as_ref())
        });
        if self.has_ended(&name) {
            self.locals.insert(name, Symbol::Var(id));
        } else {
            self.declare(&name, &range, Symbol::Var(id))?;
        }
        Ok(Some(StmtKind::Declare(id, init)))
    }

    /// `(condition)`
    fn condition(&mut self) -> Checked<Expr> {
        self.expect("(")?;
        let condition = self.expression_as(&Type::BOOL)?;
        self.expect(")").map(|()| condition)
    }

    fn selection(&mut self) -> Checked<StmtKind> {
        let condition = self.condition()?;
        let (mut then, mut otherwise) = (self.body(), Block::new());
        if self.peek() == "else" {
            self.push_trailing_notes(self.at(), &mut then);
            self.advance();
            let mut next = self.at();
            while self.text(next) == "[" {
                next = self.after(next);
            }
            otherwise = self.body();
            if self.text(next) == "if" {
                check::chain_else_if(&mut otherwise);
            }
        }
        Ok(StmtKind::If(condition, then, otherwise))
    }

    /// `clip(x)` discards if any component is negative.
    fn clip(&mut self) -> Checked<StmtKind> {
        let range = self.at() - 1..self.at();
        self.expect("(")?;
        let value = self.assignment()?;
        self.expect(")").and_then(|()| self.expect(";"))?;
        let mut negative = self.combine(Binary::Less, value, Expr::int(0), &range)?;
        if negative.ty.is_vector() {
            negative = Expr::builtin(Builtin::Any, vec![negative], Type::BOOL);
        }
        let discard = Stmt {
            kind: self.permit_jump(StmtKind::Discard, &range)?,
            origin: self.origin(&range),
        };
        Ok(StmtKind::If(negative, vec![discard], Block::new()))
    }

    fn switch(&mut self) -> Checked<StmtKind> {
        self.expect("(")?;
        let (start, selector) = (self.at(), self.expression()?);
        let scalar = if selector.ty == Type::UINT {
            Scalar::Uint
        } else {
            Scalar::Int
        };
        let selector = self.convert(selector, &Type::Scalar(scalar), &self.since(start))?;
        self.expect(")").and_then(|()| self.expect("{"))?;
        self.function.switches += 1;
        let cases = self.scoped(|checker| checker.cases(scalar));
        self.function.switches -= 1;
        Ok(StmtKind::Switch(selector, cases?))
    }

    fn cases(&mut self, scalar: Scalar) -> Checked<Vec<Case>> {
        let mut cases = check::Cases::default();
        while !self.eat("}") {
            let range = self.here();
            let label = if self.eat("case") {
                Some(self.constant_integer()?)
            } else if self.eat("default") {
                None
            } else {
                let body = self.open_case(&mut cases, &range)?;
                self.statement(body);
                continue;
            };
            self.expect(":")?;
            self.add_label(&mut cases, label, scalar, &range)?;
        }
        Ok(self.close_cases(cases, self.at() - 1))
    }

    fn loop_body(&mut self) -> Block {
        self.function.loops += 1;
        let body = self.body();
        self.function.loops -= 1;
        body
    }

    /// Before HLSL 2021 its variables outlive it. They do here, unless they would hide another.
    fn for_loop(&mut self) -> Checked<StmtKind> {
        let repeat = self.scoped(Self::for_clauses)?;
        for id in locals_of(&repeat.init) {
            let name = self.module[id].name.clone();
            if self.resolve(&name).is_none() || self.has_ended(&name) {
                self.locals.insert(name, Symbol::Var(id));
                self.own.ended.insert(id, false);
            }
        }
        Ok(StmtKind::Loop(Box::new(repeat)))
    }

    fn has_ended(&self, name: &str) -> bool {
        matches!(self.locals.get(name), Some(Symbol::Var(id)) if self.own.ended.contains_key(id))
    }

    /// Declares above its loop each variable that is used after it.
    pub fn hoist_loop_variables(&mut self, body: &mut Block) {
        let ended = std::mem::take(&mut self.own.ended);
        let is_used = |id: &VarId| ended.get(id) == Some(&true);
        if !ended.keys().any(is_used) {
            return;
        }
        each_block_mut(body, &mut |block| {
            for mut stmt in std::mem::take(block) {
                if let StmtKind::Loop(repeat) = &mut stmt.kind
                    && locals_of(&repeat.init).iter().any(is_used)
                {
                    block.append(&mut repeat.init);
                }
                block.push(stmt);
            }
        });
    }

    fn for_clauses(&mut self) -> Checked<Loop> {
        self.expect("(")?;
        let mut init = Block::new();
        if let Some(StmtKind::Expr(first)) = self.simple_statement(&mut init)? {
            init.push(first.into());
        }
        let condition = (self.peek() != ";")
            .then(|| self.expression_as(&Type::BOOL))
            .transpose()?;
        self.expect(";")?;
        let step = (self.peek() != ")")
            .then(|| self.expression())
            .transpose()?;
        self.expect(")")?;
        let (step, body) = (Vec::from_iter(step.map(Stmt::from)), self.loop_body());
        Ok(Loop {
            kind: LoopKind::For,
            init,
            condition,
            body,
            step,
        })
    }

    fn while_loop(&mut self) -> Checked<StmtKind> {
        let condition = self.condition()?;
        Ok(conditional_loop(
            LoopKind::While,
            condition,
            self.loop_body(),
        ))
    }

    fn do_loop(&mut self) -> Checked<StmtKind> {
        let body = self.loop_body();
        self.expect("while")?;
        let condition = self.condition()?;
        self.expect(";")
            .map(|()| conditional_loop(LoopKind::DoWhile, condition, body))
    }

    fn jump(&mut self) -> Checked<StmtKind> {
        let range = self.at() - 1..self.at();
        let kind = match self.text(range.start) {
            "break" => StmtKind::Break,
            "continue" => StmtKind::Continue,
            "discard" => StmtKind::Discard,
            _ if self.peek() == ";" => StmtKind::Return(None),
            _ => StmtKind::Return(Some(self.expression_as(&self.function.result.clone())?)),
        };
        self.expect(";")?;
        self.permit_jump(kind, &range)
    }
}

fn conditional_loop(kind: LoopKind, condition: Expr, body: Block) -> StmtKind {
    StmtKind::Loop(Box::new(Loop {
        kind,
        init: Block::new(),
        condition: Some(condition),
        body,
        step: Block::new(),
    }))
}
