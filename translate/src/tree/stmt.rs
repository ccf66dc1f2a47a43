//! Statements, and the ways to walk them.

use super::*;

pub(crate) type Block = Vec<Stmt>;

#[derive(Clone, Debug)]
pub(crate) struct Stmt {
    pub kind: StmtKind,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LoopKind {
    For,
    While,
    /// The condition is tested after the body.
    DoWhile,
}

#[derive(Clone, Debug)]
pub(crate) struct Loop {
    pub kind: LoopKind,
    pub init: Block,
    /// Once lowered, a do-while's condition says when to leave.
    pub condition: Option<Expr>,
    pub body: Block,
    /// Runs after the body, also on `continue`.
    pub step: Block,
}

impl Loop {
    /// Whether the step can stand in the header of a WGSL `for`.
    pub fn step_fits_header(&self) -> bool {
        let is_simple = |stmt: &Stmt| stmt.as_expr().is_some() && stmt.is_simple();
        self.step.len() <= 1 && self.step.iter().all(is_simple)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Case {
    /// `None` is `default`.
    pub labels: Vec<Option<Expr>>,
    /// Falls into the next case until `lower::switches` has run.
    pub body: Block,
}

#[derive(Clone, Debug)]
pub(crate) enum StmtKind {
    Note(Note),
    Declare(VarId, Option<Expr>),
    Expr(Expr),
    Block(Block),
    /// The second block is empty when there is no `else`.
    If(Expr, Block, Block),
    Loop(Box<Loop>),
    Switch(Expr, Vec<Case>),
    Break,
    Continue,
    Return(Option<Expr>),
    Discard,
    /// The invocation runs on as a helper, which is what `discard` means in WGSL.
    Demote,
}

impl From<StmtKind> for Stmt {
    fn from(kind: StmtKind) -> Stmt {
        kind.at(Origin::default())
    }
}

impl From<Note> for Stmt {
    fn from(note: Note) -> Stmt {
        StmtKind::Note(note).into()
    }
}

impl From<Expr> for Stmt {
    fn from(expr: Expr) -> Stmt {
        Stmt {
            origin: expr.origin,
            kind: StmtKind::Expr(expr),
        }
    }
}

impl Stmt {
    pub fn note(&self) -> Option<&Note> {
        match &self.kind {
            StmtKind::Note(note) => Some(note),
            _ => None,
        }
    }

    pub fn as_expr(&self) -> Option<&Expr> {
        match &self.kind {
            StmtKind::Expr(expr) => Some(expr),
            _ => None,
        }
    }

    pub fn is_note(&self) -> bool {
        self.note().is_some()
    }

    pub fn is_trailing(&self) -> bool {
        self.note().is_some_and(Note::is_trailing)
    }

    pub fn is_return(&self) -> bool {
        matches!(self.kind, StmtKind::Return(_))
    }

    /// Whether it is one declaration or expression in WGSL. A barrier may become several.
    pub fn is_simple(&self) -> bool {
        match &self.kind {
            StmtKind::Expr(expr) => !matches!(expr.op, Op::Builtin(_)),
            kind => matches!(kind, StmtKind::Declare(..)),
        }
    }

    /// The statement's own expression. Case labels are constants and are not walked.
    #[inline]
    pub fn expr(&self) -> Option<&Expr> {
        match &self.kind {
            StmtKind::Declare(_, expr) | StmtKind::Return(expr) => expr.as_ref(),
            StmtKind::Expr(expr) | StmtKind::If(expr, ..) | StmtKind::Switch(expr, _) => Some(expr),
            StmtKind::Loop(repeat) => repeat.condition.as_ref(),
            _ => None,
        }
    }

    #[inline]
    pub fn expr_mut(&mut self) -> Option<&mut Expr> {
        match &mut self.kind {
            StmtKind::Declare(_, expr) | StmtKind::Return(expr) => expr.as_mut(),
            StmtKind::Expr(expr) | StmtKind::If(expr, ..) | StmtKind::Switch(expr, _) => Some(expr),
            StmtKind::Loop(repeat) => repeat.condition.as_mut(),
            _ => None,
        }
    }

    /// The labels of a `switch`.
    pub fn labels(&self) -> impl Iterator<Item = &Expr> {
        let cases = if let StmtKind::Switch(_, cases) = &self.kind {
            &cases[..]
        } else {
            &[]
        };
        cases.iter().flat_map(|case| &case.labels).flatten()
    }

    /// Visits the blocks directly inside it. Each lowering walks the tree, so this allocates nothing.
    #[inline]
    fn each_block<'a>(&'a self, mut visit: impl FnMut(&'a Block)) {
        match &self.kind {
            StmtKind::Block(block) => visit(block),
            StmtKind::If(_, then, otherwise) => [then, otherwise].into_iter().for_each(visit),
            StmtKind::Loop(repeat) => [&repeat.init, &repeat.body, &repeat.step]
                .into_iter()
                .for_each(visit),
            StmtKind::Switch(_, cases) => cases.iter().for_each(|case| visit(&case.body)),
            _ => {}
        }
    }

    #[inline]
    fn each_block_mut<'a>(&'a mut self, mut visit: impl FnMut(&'a mut Block)) {
        match &mut self.kind {
            StmtKind::Block(block) => visit(block),
            StmtKind::If(_, then, otherwise) => [then, otherwise].into_iter().for_each(visit),
            StmtKind::Loop(repeat) => [&mut repeat.init, &mut repeat.body, &mut repeat.step]
                .into_iter()
                .for_each(visit),
            StmtKind::Switch(_, cases) => cases.iter_mut().for_each(|case| visit(&mut case.body)),
            _ => {}
        }
    }

    /// The blocks directly inside it.
    pub fn blocks(&self) -> Vec<&Block> {
        let mut blocks = Vec::new();
        self.each_block(|block| blocks.push(block));
        blocks
    }

    pub fn blocks_mut(&mut self) -> Vec<&mut Block> {
        let mut blocks = Vec::new();
        self.each_block_mut(|block| blocks.push(block));
        blocks
    }
}

/// Visits every statement, outer ones first.
pub(crate) fn each_stmt<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.each_block(|inner| each_stmt(inner, visit));
    }
}

pub(crate) fn any_stmt(block: &[Stmt], test: &impl Fn(&Stmt) -> bool) -> bool {
    block.iter().any(|stmt| {
        let mut found = test(stmt);
        stmt.each_block(|inner| found = found || any_stmt(inner, test));
        found
    })
}

pub(crate) fn any_expr(block: &[Stmt], test: impl Fn(&Expr) -> bool) -> bool {
    any_stmt(block, &|stmt| {
        stmt.expr().is_some_and(|root| root.any(&test))
    })
}

pub(crate) fn each_stmt_mut(block: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.each_block_mut(|inner| each_stmt_mut(inner, visit));
    }
}

/// Visits every block, inner ones first.
pub(crate) fn each_block_mut(block: &mut Block, visit: &mut impl FnMut(&mut Block)) {
    for stmt in block.iter_mut() {
        stmt.each_block_mut(|inner| each_block_mut(inner, visit));
    }
    visit(block);
}

/// Visits every outermost expression.
pub(crate) fn each_root_mut(block: &mut [Stmt], visit: &mut impl FnMut(&mut Expr)) {
    each_stmt_mut(block, &mut |stmt| {
        stmt.expr_mut().into_iter().for_each(&mut *visit)
    });
}

/// Visits every expression node, operands last.
pub(crate) fn each_expr<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Expr)) {
    each_stmt(block, &mut |stmt| {
        stmt.expr().into_iter().for_each(|root| root.walk(visit))
    });
}

/// Puts statements at the start of a block. A comment on the line of its opening brace stays there.
pub(crate) fn prepend(block: &mut Block, first: Block) {
    let heading = block.iter().take_while(|stmt| stmt.is_trailing()).count();
    block.splice(heading..heading, first);
}
