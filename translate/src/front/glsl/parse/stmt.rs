//! The grammar of statements.

use super::*;
use ast::{IterationStatementData as I, JumpStatementData as J, StatementData as S};

impl Parser<'_> {
    pub fn compound(&mut self) -> Parsed<ast::CompoundStatement> {
        self.spanning(|own| {
            let statement_list = own.braced(Self::statement)?;
            Ok(ast::CompoundStatementData { statement_list })
        })
    }

    fn statement(&mut self) -> Parsed<ast::Statement> {
        self.spanning(|own| match own.peek() {
            "{" => own.compound().map(S::Compound),
            "if" => own.spanning(Self::selection).map(S::Selection),
            "switch" => own.spanning(Self::switch).map(S::Switch),
            "case" | "default" => own.spanning(Self::label).map(S::CaseLabel),
            "while" | "do" | "for" => own.spanning(Self::iteration).map(S::Iteration),
            "break" | "continue" | "discard" | "return" => own.spanning(Self::jump).map(S::Jump),
            _ if own.is_at_declaration() => own.declaration().map(S::Declaration),
            _ => (own.spanning(|own| own.optional_expr(";").map(ast::ExprStatementData)))
                .map(S::Expression),
        })
    }

    fn body(&mut self) -> Parsed<Box<ast::Statement>> {
        self.statement().map(Box::new)
    }

    fn optional_expr(&mut self, end: &str) -> Parsed<Option<ast::Expr>> {
        (!self.eat(end)).then(|| self.expr_before(end)).transpose()
    }

    /// A keyword, and the expression in parentheses after it.
    fn header(&mut self, keyword: &str) -> Parsed<Box<ast::Expr>> {
        self.expect(keyword)?;
        self.expect("(")?;
        self.expr_before(")").map(Box::new)
    }

    fn selection(&mut self) -> Parsed<ast::SelectionStatementData> {
        let cond = self.header("if")?;
        let (start, then) = (self.start(), self.body()?);
        let rest = match self.eat("else") {
            true => ast::SelectionRestStatementData::Else(then, self.body()?),
            false => ast::SelectionRestStatementData::Statement(then),
        };
        let rest = self.node(start, rest);
        Ok(ast::SelectionStatementData { cond, rest })
    }

    fn switch(&mut self) -> Parsed<ast::SwitchStatementData> {
        let (head, body) = (self.header("switch")?, self.braced(Self::statement)?);
        Ok(ast::SwitchStatementData { head, body })
    }

    fn label(&mut self) -> Parsed<ast::CaseLabelData> {
        match self.advance() {
            "case" => Ok(ast::CaseLabelData::Case(self.expr_before(":")?.into())),
            _ => self.expect(":").map(|()| ast::CaseLabelData::Def),
        }
    }

    fn iteration(&mut self) -> Parsed<I> {
        let keyword = self.advance();
        if keyword == "do" {
            let (body, condition) = (self.body()?, self.header("while")?);
            return self.expect(";").map(|()| I::DoWhile(body, condition));
        }
        self.expect("(")?;
        if keyword == "while" {
            let condition = self.spanning(Self::condition)?;
            self.expect(")")?;
            return Ok(I::While(condition, self.body()?));
        }
        let (init, rest) = (
            self.spanning(Self::for_init)?,
            self.spanning(Self::for_rest)?,
        );
        self.expect(")")?;
        Ok(I::For(init, rest, self.body()?))
    }

    fn for_init(&mut self) -> Parsed<ast::ForInitStatementData> {
        Ok(match self.is_at_declaration() {
            true => ast::ForInitStatementData::Declaration(self.declaration()?.into()),
            false => ast::ForInitStatementData::Expression(self.optional_expr(";")?),
        })
    }

    fn for_rest(&mut self) -> Parsed<ast::ForRestStatementData> {
        let condition = (!self.is_at(";"))
            .then(|| self.spanning(Self::condition))
            .transpose()?;
        self.expect(";")?;
        let post_expr = (!self.is_at(")"))
            .then(|| self.expr().map(Box::new))
            .transpose()?;
        Ok(ast::ForRestStatementData {
            condition,
            post_expr,
        })
    }

    fn condition(&mut self) -> Parsed<ast::ConditionData> {
        if !self.is_at_declaration() {
            return self.expr().map(ast::ConditionData::Expr);
        }
        let (start, qualifier) = (self.start(), self.qualifiers()?);
        let (ty, name) = (self.qualified_type(start, qualifier)?, self.name()?);
        self.expect("=")?;
        Ok(ast::ConditionData::Assignment(
            ty.into(),
            name,
            self.initialiser()?,
        ))
    }

    fn jump(&mut self) -> Parsed<J> {
        let jump = match self.advance() {
            "return" => return Ok(J::Return(self.optional_expr(";")?.map(Box::new))),
            "break" => J::Break,
            "continue" => J::Continue,
            _ => J::Discard,
        };
        self.expect(";").map(|()| jump)
    }
}
