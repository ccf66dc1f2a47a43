//! Checks statements.

use super::qualifiers::{Keyword, Qualifiers};
use super::types::{Declarator, declarators};
use super::*;
use ast::StatementData as S;

impl Checker<'_> {
    /// The statements and notes between two braces, in the current scope.
    pub fn statements(&mut self, compound: &ast::CompoundStatement, block: &mut Block) {
        for statement in &compound.statement_list {
            self.statement(statement, block);
        }
        self.push_notes(tokens_of(compound).end.saturating_sub(1), block);
    }

    /// The body of a branch or a loop, with or without braces.
    fn body(&mut self, statement: &ast::Statement) -> Block {
        let (mut block, range) = (Block::new(), tokens_of(statement));
        self.push_notes(range.start, &mut block);
        self.scoped(|checker| match &statement.content {
            S::Compound(compound) => checker.statements(compound, &mut block),
            _ => {
                checker.statement(statement, &mut block);
                checker.push_trailing_notes(range.end, &mut block);
            }
        });
        block
    }

    fn statement(&mut self, statement: &ast::Statement, block: &mut Block) {
        let range = tokens_of(statement);
        self.push_notes(range.start, block);
        let kind = match &statement.content {
            S::Declaration(declaration) => return self.local_declaration(declaration, block),
            S::Expression(expression) => match &expression.0 {
                Some(source) => self.expr(source).map(StmtKind::Expr),
                None => return,
            },
            S::Selection(selection) => self.selection(selection),
            S::Switch(switch) => self.switch(switch, &range),
            S::CaseLabel(_) => self.error(&range, "a `case` must stand directly in a `switch`"),
            S::Iteration(iteration) => self.scoped(|checker| checker.iteration(iteration)),
            S::Jump(jump) => self.jump(jump, &range),
            S::Compound(_) => Ok(StmtKind::Block(self.body(statement))),
        };
        block.extend(kind.ok().map(|kind| kind.at(self.origin(&range))));
    }

    fn local_declaration(&mut self, declaration: &ast::Declaration, block: &mut Block) {
        let range = tokens_of(declaration);
        // An error has been recorded, and later statements may show more.
        let _ = match &declaration.content {
            ast::DeclarationData::InitDeclaratorList(list) => {
                self.local_variables(list, &range, block)
            }
            ast::DeclarationData::FunctionPrototype(prototype) => {
                self.prototype(prototype).map(|_| ())
            }
            _ => self.error(&range, "this cannot be declared inside a function"),
        };
    }

    fn local_variables(
        &mut self,
        list: &ast::InitDeclaratorList,
        range: &Tokens,
        block: &mut Block,
    ) -> Checked<()> {
        let qualifiers = self.qualifiers(list.head.ty.qualifier.as_ref())?;
        if qualifiers.keyword != Keyword::None {
            return self.error(range, "a local variable can only be qualified by `const`");
        }
        if self.redeclares_precise(list, &qualifiers)? {
            return Ok(());
        }
        let base = self.type_of(&list.head.ty.ty).unwrap_or(Type::Error);
        for (index, declarator) in declarators(list).enumerate() {
            let name = tokens_of(declarator.name);
            if index > 0 {
                self.push_notes(name.start, block);
            }
            let own = name.start..declarator.init.map_or(name.end, |init| tokens_of(init).end);
            let origin = self.origin(if list.tail.is_empty() { range } else { &own });
            block.push(self.local(&base, &declarator, &qualifiers)?.at(origin));
        }
        Ok(())
    }

    fn local(
        &mut self,
        base: &Type,
        declarator: &Declarator,
        qualifiers: &Qualifiers,
    ) -> Checked<StmtKind> {
        let constant = qualifiers.constant;
        let (name, range) = (&declarator.name.0, tokens_of(declarator.name));
        let (mut ty, init) = self.declared(base, declarator);
        if ty.contains(self.module, &|ty| ty.is_opaque() || ty.is_unsized()) {
            ty = (self.type_error(&range, "a local variable cannot be {}", &[&ty]))
                .unwrap_or(Type::Error);
        } else if constant && declarator.init.is_none() {
            ty = self
                .error(&range, format!("the constant `{name}` has no value"))
                .unwrap_or(Type::Error);
        }
        let id = self.module.add_var(Variable {
            origin: self.origin(&range),
            precise: qualifiers.precise,
            ..self.local_variable(name, ty, constant, init.as_ref())
        });
        self.declare(declarator.name, Symbol::Var(id))?;
        Ok(StmtKind::Declare(id, init))
    }

    fn selection(&mut self, selection: &ast::SelectionStatement) -> Checked<StmtKind> {
        let condition = self.expr_as(&selection.cond, &Type::BOOL);
        let (then, otherwise) = match &selection.rest.content {
            ast::SelectionRestStatementData::Statement(then) => (self.body(then), Block::new()),
            ast::SelectionRestStatementData::Else(source, otherwise) => {
                let mut then = self.body(source);
                self.push_trailing_notes(tokens_of(source).end, &mut then);
                let mut block = self.body(otherwise);
                if matches!(otherwise.content, S::Selection(_)) {
                    check::chain_else_if(&mut block);
                }
                (then, block)
            }
        };
        Ok(StmtKind::If(condition?, then, otherwise))
    }

    fn switch(&mut self, switch: &ast::SwitchStatement, range: &Tokens) -> Checked<StmtKind> {
        let selector = self.expr(&switch.head)?;
        let Type::Scalar(scalar @ (Scalar::Int | Scalar::Uint)) = selector.ty else {
            let message = "`switch` takes an `int` or a `uint`, not {}";
            return self.type_error(&tokens_of(&switch.head), message, &[&selector.ty]);
        };
        self.function.switches += 1;
        let cases = self.scoped(|checker| checker.cases(&switch.body, scalar, range));
        self.function.switches -= 1;
        Ok(StmtKind::Switch(selector, cases?))
    }

    fn cases(
        &mut self,
        statements: &[ast::Statement],
        scalar: Scalar,
        range: &Tokens,
    ) -> Checked<Vec<Case>> {
        let mut cases = check::Cases::default();
        for statement in statements {
            let own = tokens_of(statement);
            let S::CaseLabel(label) = &statement.content else {
                let body = self.open_case(&mut cases, &own)?;
                self.statement(statement, body);
                continue;
            };
            let label = match &label.content {
                ast::CaseLabelData::Case(source) => Some(self.constant_integer(source)?),
                ast::CaseLabelData::Def => None,
            };
            self.add_label(&mut cases, label, scalar, &own)?;
        }
        Ok(self.close_cases(cases, range.end.saturating_sub(1)))
    }

    fn iteration(&mut self, iteration: &ast::IterationStatement) -> Checked<StmtKind> {
        let mut repeat = Loop {
            kind: LoopKind::For,
            init: Block::new(),
            condition: None,
            body: Block::new(),
            step: Block::new(),
        };
        let mut header = Ok(());
        let body = match &iteration.content {
            ast::IterationStatementData::While(condition, body) => {
                repeat.kind = LoopKind::While;
                header = self.loop_condition(condition, &mut repeat);
                body
            }
            ast::IterationStatementData::DoWhile(body, _) => body,
            ast::IterationStatementData::For(init, rest, body) => {
                match &init.content {
                    ast::ForInitStatementData::Declaration(declaration) => {
                        self.local_declaration(declaration, &mut repeat.init)
                    }
                    ast::ForInitStatementData::Expression(source) => {
                        repeat.init = self.header_expr(source.as_ref())
                    }
                }
                if let Some(condition) = &rest.condition {
                    header = self.loop_condition(condition, &mut repeat);
                }
                repeat.step = self.header_expr(rest.post_expr.as_deref());
                body
            }
        };
        self.function.loops += 1;
        repeat.body.extend(self.body(body));
        self.function.loops -= 1;
        if let ast::IterationStatementData::DoWhile(_, condition) = &iteration.content {
            repeat.kind = LoopKind::DoWhile;
            repeat.condition = Some(self.expr_as(condition, &Type::BOOL)?);
        }
        header.map(|()| StmtKind::Loop(Box::new(repeat)))
    }

    /// The first or the last part of a `for`, if it has one and that has no error.
    fn header_expr(&mut self, source: Option<&ast::Expr>) -> Block {
        Block::from_iter(source.and_then(|source| self.expr(source).ok().map(Stmt::from)))
    }

    fn loop_condition(&mut self, condition: &ast::Condition, repeat: &mut Loop) -> Checked<()> {
        let (ty, name, init) = match &condition.content {
            ast::ConditionData::Expr(source) => {
                return self
                    .expr_as(source, &Type::BOOL)
                    .map(|expr| repeat.condition = Some(expr));
            }
            ast::ConditionData::Assignment(ty, name, init) => (self.type_of(&ty.ty)?, name, init),
        };
        // The variable is declared before the loop, where the step can see it too.
        let declarator = Declarator {
            name,
            dimensions: None,
            init: Some(init),
        };
        let declared = self.local(&ty, &declarator, &Qualifiers::default())?;
        let StmtKind::Declare(id, Some(value)) = declared else {
            return Err(Reported);
        };
        let origin = self.origin(&tokens_of(condition));
        repeat.init.push(StmtKind::Declare(id, None).at(origin));
        let assignment = Expr {
            origin,
            ..Expr::new(Op::Assign(None), vec![self.module.var(id), value], ty)
        };
        repeat.condition = Some(self.convert(assignment, &Type::BOOL, &tokens_of(condition))?);
        Ok(())
    }

    fn jump(&mut self, jump: &ast::JumpStatement, range: &Tokens) -> Checked<StmtKind> {
        let kind = match &jump.content {
            ast::JumpStatementData::Continue => StmtKind::Continue,
            ast::JumpStatementData::Break => StmtKind::Break,
            ast::JumpStatementData::Discard if self.unit.tokens[range.start].text == "demote" => {
                StmtKind::Demote
            }
            ast::JumpStatementData::Discard => StmtKind::Discard,
            ast::JumpStatementData::Return(None) => StmtKind::Return(None),
            ast::JumpStatementData::Return(Some(source)) => {
                StmtKind::Return(Some(self.expr_as(source, &self.function.result.clone())?))
            }
        };
        self.permit_jump(kind, range)
    }
}
