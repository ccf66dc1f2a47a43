//! Prints statements.

use super::{Printer, type_name};
use crate::tree::*;

impl Printer<'_> {
    /// Prints ` { .. }`.
    pub fn block(&mut self, block: &Block) {
        self.out.open();
        block.iter().for_each(|stmt| self.statement(stmt));
        self.out.close();
    }

    fn statement(&mut self, stmt: &Stmt) {
        if let StmtKind::Note(note) = &stmt.kind {
            return self.out.note(note);
        }
        self.out.line(stmt.origin);
        match &stmt.kind {
            StmtKind::Block(block) => {
                self.out.push("{");
                self.out.depth += 1;
                block.iter().for_each(|stmt| self.statement(stmt));
                self.out.close();
            }
            StmtKind::If(..) => self.branches(stmt),
            StmtKind::Loop(repeat) => self.repeat(repeat),
            StmtKind::Switch(selector, cases) => self.switch(selector, cases),
            _ => {
                self.simple(stmt);
                self.out.push(";");
            }
        }
    }

    /// A statement that has no block, without its `;`.
    fn simple(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Declare(id, init) => {
                let variable = &self.module[*id];
                let is_constant = variable.class == Class::Constant;
                self.out.push(match init {
                    _ if is_constant => "const ",
                    Some(_) if !variable.assigned => "let ",
                    _ => "var ",
                });
                let typed = init.is_none() || (is_constant && variable.ty.is_scalar());
                self.declarator(variable, typed, init.as_ref());
            }
            StmtKind::Expr(expr) => self.effect(expr),
            StmtKind::Return(value) => {
                self.out.push("return");
                value.iter().for_each(|value| self.operand(value, false));
            }
            StmtKind::Break => self.out.push("break"),
            StmtKind::Continue => self.out.push("continue"),
            _ => self.out.push("discard"),
        }
    }

    pub fn declarator(&mut self, variable: &Variable, typed: bool, init: Option<&Expr>) {
        self.out.push(&variable.name);
        if typed {
            write!(self.out, ": {}", type_name(self.module, &variable.ty));
        }
        if let Some(init) = init {
            self.out.push(" =");
            self.operand(init, false);
        }
    }

    fn effect(&mut self, expr: &Expr) {
        let (Op::Assign(op), [target, value]) = (&expr.op, &expr.args[..]) else {
            if matches!(expr.op, Op::Native { .. }) && expr.ty != Type::Void {
                self.out.push("_ = ");
            }
            return self.expr(expr);
        };
        self.out.mark(expr.origin);
        self.expr(target);
        // A literal 1 with no spelling comes from `++` or `--`.
        let is_step = matches!(
            &value.op,
            Op::Literal(Number::Int(1) | Number::Uint(1), Spelling(None))
        ) && target.ty.is_scalar()
            && !self.is_pointer(target);
        match op {
            Some(Binary::Add) if is_step => self.out.push("++"),
            Some(Binary::Subtract) if is_step => self.out.push("--"),
            _ => {
                write!(self.out, " {}=", op.map_or("", Binary::symbol));
                self.operand(value, false);
            }
        }
    }

    fn branches(&mut self, mut stmt: &Stmt) {
        while let StmtKind::If(condition, then, otherwise) = &stmt.kind {
            self.out.mark(stmt.origin);
            self.out.push("if");
            self.condition(condition);
            self.block(then);
            match &otherwise[..] {
                [] => return,
                [chained] if is_else_if(otherwise) => stmt = chained,
                _ => {
                    self.out.push(" else");
                    return self.block(otherwise);
                }
            }
            self.out.push(" else ");
        }
    }

    fn repeat(&mut self, repeat: &Loop) {
        let Loop {
            kind,
            init,
            condition,
            body,
            step,
        } = repeat;
        let has_continuing = *kind == LoopKind::DoWhile || !repeat.step_fits_header();
        match condition {
            _ if has_continuing => {
                self.out.push("loop");
                self.out.open();
                body.iter().for_each(|stmt| self.statement(stmt));
                self.out.line(Origin::default());
                self.out.push("continuing");
                self.out.open();
                step.iter().for_each(|stmt| self.statement(stmt));
                if let Some(condition) = condition {
                    self.out.line(condition.origin);
                    self.out.push("break if");
                    self.condition(condition);
                    self.out.push(";");
                }
                self.out.close();
                return self.out.close();
            }
            None if init.is_empty() && step.is_empty() => self.out.push("loop"),
            Some(condition) if *kind == LoopKind::While => {
                self.out.push("while");
                self.condition(condition);
            }
            _ => {
                self.out.push("for (");
                init.iter().for_each(|stmt| self.simple(stmt));
                self.out.push(";");
                condition
                    .iter()
                    .for_each(|condition| self.operand(condition, false));
                self.out.push(if step.is_empty() { ";" } else { "; " });
                step.iter().for_each(|stmt| self.simple(stmt));
                self.out.push(")");
            }
        }
        self.block(body);
    }

    fn switch(&mut self, selector: &Expr, cases: &[Case]) {
        self.out.push("switch");
        self.condition(selector);
        self.out.open();
        for case in cases {
            self.out.line(Origin::default());
            if !matches!(case.labels[..], [None]) {
                self.out.push("case ");
            }
            for (index, label) in case.labels.iter().enumerate() {
                self.out.push(if index > 0 { ", " } else { "" });
                match label {
                    Some(label) => self.expr(label),
                    None => self.out.push("default"),
                }
            }
            self.out.push(":");
            self.block(&case.body);
        }
        self.out.close();
    }
}
