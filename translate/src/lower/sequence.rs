//! Moves out of expressions what WGSL only has as statements, and keeps the order of evaluation.
//!
//! Lowering an expression gives statements to run first, and a value. An operand is put in a
//! temporary only when the statements of a later one could change it, or must not overtake it.

use crate::tree::effects::{Effects, Writes};
use crate::tree::*;

/// More choices than this in one expression become branches.
const MOST_SELECTS: usize = 16;

struct Sequence<'a> {
    module: &'a mut Module,
    effects: &'a Effects,
    /// The statement being lowered.
    origin: Origin,
}

pub(super) fn run(module: &mut Module) {
    let effects = Effects::of(module);
    module.each_body(|module, _, body| {
        *body = Sequence {
            module,
            effects: &effects,
            origin: Origin::default(),
        }
        .block(std::mem::take(body))
    });
}

fn is_statement(expr: &Expr) -> bool {
    matches!(
        expr.op,
        Op::Assign(_) | Op::Comma | Op::Bind(_) | Op::Ternary
    )
}

/// `select` evaluates both sides, so each must be harmless and cheap.
fn is_selectable(choice: &Expr) -> bool {
    let is_costly = |node: &Expr| match &node.op {
        Op::Native { name, effects } => {
            let reads = ["texture", "load_clamped", "gather_offset"];
            *effects || reads.iter().any(|start| name.starts_with(start))
        }
        Op::Ternary => node.ty.width().is_none(),
        other => matches!(other, Op::Call(_)) || is_statement(node),
    };
    let mut choices = 0;
    choice.walk(&mut |node| choices += usize::from(node.op == Op::Ternary));
    choices <= MOST_SELECTS
        && choice.ty.width().is_some()
        && !choice.args[1..].iter().any(|side| side.any(&is_costly))
}

/// The opposite condition. Comparisons of floats are not turned round, because of NaN.
fn negated(mut condition: Expr) -> Expr {
    use Binary::*;
    condition.op = Op::Binary(match condition.op {
        Op::Unary(Unary::Not) => return condition.args.remove(0),
        Op::Binary(op) if op.is_comparison() && condition.args[0].ty.is_integer() => match op {
            Equal => NotEqual,
            NotEqual => Equal,
            Less => GreaterEqual,
            GreaterEqual => Less,
            Greater => LessEqual,
            _ => Greater,
        },
        _ => return condition.inverted(),
    });
    condition
}

impl Sequence<'_> {
    fn emit(&self, kind: StmtKind, out: &mut Block) {
        out.push(kind.at(self.origin));
    }

    /// Saves the comments and the rewrite mark of a node that is about to be taken apart.
    fn dissolve(&mut self, expr: &mut Expr, out: &mut Block) {
        let notes = expr.lead.take().into_iter().flat_map(|lead| lead.notes);
        out.extend(notes.map(|note| Stmt::from(note.on_own_line())));
        if let Cause::Rewrite(_) = expr.origin.cause {
            self.origin.cause = expr.origin.cause;
        }
    }

    fn block(&mut self, block: Block) -> Block {
        let mut out = Block::with_capacity(block.len());
        block
            .into_iter()
            .for_each(|stmt| self.statement(stmt, &mut out));
        out
    }

    fn statement(&mut self, stmt: Stmt, out: &mut Block) {
        self.origin = stmt.origin;
        let kind = match stmt.kind {
            StmtKind::Declare(id, Some(value)) => return self.declare(id, value, out),
            StmtKind::Expr(expr) => return self.effect(expr, out),
            StmtKind::Return(Some(value)) => {
                return self.deliver(value, &|value| StmtKind::Return(Some(value)), out);
            }
            StmtKind::Block(inner) => StmtKind::Block(self.block(inner)),
            StmtKind::If(condition, then, otherwise) => StmtKind::If(
                self.value(condition, out),
                self.block(then),
                self.block(otherwise),
            ),
            StmtKind::Switch(selector, mut cases) => {
                let selector = self.value(selector, out);
                for case in &mut cases {
                    case.body = self.block(std::mem::take(&mut case.body));
                }
                StmtKind::Switch(selector, cases)
            }
            StmtKind::Loop(repeat) => self.repeat(*repeat, stmt.origin, out),
            other => other,
        };
        out.push(kind.at(stmt.origin));
    }

    fn repeat(&mut self, mut repeat: Loop, origin: Origin, out: &mut Block) -> StmtKind {
        let (kind, mut test) = (repeat.kind, Block::new());
        repeat.condition = repeat.condition.map(|own| self.value(own, &mut test));
        for block in [&mut repeat.init, &mut repeat.body, &mut repeat.step] {
            *block = self.block(std::mem::take(block));
        }
        if kind == LoopKind::DoWhile {
            (repeat.step, repeat.condition) = (test, repeat.condition.map(negated));
        } else if !test.is_empty() || !repeat.step_fits_header() {
            if let Some(condition) = repeat.condition.take() {
                let leave = vec![StmtKind::Break.into()];
                test.push(StmtKind::when(negated(condition), leave).at(origin));
            }
            repeat.body.splice(..0, test);
        }
        let init_fits = kind == LoopKind::For
            && repeat.step_fits_header()
            && matches!(&repeat.init[..], [only] if only.is_simple());
        if !init_fits
            && !repeat
                .init
                .iter()
                .any(|stmt| matches!(stmt.kind, StmtKind::Declare(..)))
        {
            out.append(&mut repeat.init);
        }
        if repeat.init.is_empty() || init_fits {
            return StmtKind::Loop(Box::new(repeat));
        }
        let mut scope = std::mem::take(&mut repeat.init);
        scope.push(StmtKind::Loop(Box::new(repeat)).at(origin));
        StmtKind::Block(scope)
    }

    fn needs_branches(&self, expr: &Expr) -> bool {
        expr.op == Op::Ternary
            && !(is_selectable(expr) && self.effects.writes(self.module, &expr.args[0]).is_empty())
    }

    fn declare(&mut self, id: VarId, mut value: Expr, out: &mut Block) {
        if self.needs_branches(&value) {
            self.emit(StmtKind::Declare(id, None), out);
            let target = self.module.var(id);
            return self.deliver(value, &|value| StmtKind::assign(target.clone(), value), out);
        }
        value = self.value(value, out);
        let is_zero = value.op == Op::Construct && value.args.is_empty();
        self.emit(StmtKind::Declare(id, (!is_zero).then_some(value)), out);
    }

    /// Hands a value to the statement that `sink` makes, in each branch if it has branches.
    fn deliver(&mut self, mut value: Expr, sink: &dyn Fn(Expr) -> StmtKind, out: &mut Block) {
        if !self.needs_branches(&value) {
            let value = self.value(value, out);
            return self.emit(sink(value), out);
        }
        self.dissolve(&mut value, out);
        let [condition, yes, no] = value.take_args();
        let condition = self.value(condition, out);
        let [yes, no] = [yes, no].map(|mut side| {
            let mut branch = Block::new();
            self.dissolve(&mut side, &mut branch);
            self.deliver(side, sink, &mut branch);
            branch
        });
        self.emit(StmtKind::If(condition, yes, no), out);
    }

    /// Lowers an expression whose value is not used.
    fn effect(&mut self, mut expr: Expr, out: &mut Block) {
        match expr.op {
            Op::Assign(None)
                if expr.args[0].root().is_some()
                    && !expr.args[0].any(&|node| node.op == Op::Index)
                    && self.needs_branches(&expr.args[1]) =>
            {
                self.dissolve(&mut expr, out);
                let [target, value] = expr.take_args();
                self.deliver(value, &|value| StmtKind::assign(target.clone(), value), out);
            }
            Op::Assign(_) | Op::Call(_) | Op::Builtin(_) | Op::Native { effects: true, .. } => {
                self.operands(&mut expr, out);
                self.emit(StmtKind::Expr(expr), out);
            }
            Op::Ternary | Op::Binary(Binary::And | Binary::Or) => {
                self.dissolve(&mut expr, out);
                let mut sides = expr.args.into_iter();
                let mut condition = self.value(sides.next().unwrap_or_default(), out);
                if expr.op == Op::Binary(Binary::Or) {
                    condition = negated(condition);
                }
                let [then, otherwise] = [sides.next(), sides.next()].map(|side| {
                    let mut branch = Block::new();
                    side.into_iter()
                        .for_each(|side| self.effect(side, &mut branch));
                    branch
                });
                self.emit(StmtKind::If(condition, then, otherwise), out);
            }
            Op::Bind(id) => {
                self.dissolve(&mut expr, out);
                let [value, body] = expr.take_args();
                self.declare(id, value, out);
                self.effect(body, out);
            }
            _ => {
                self.dissolve(&mut expr, out);
                expr.args.into_iter().for_each(|arg| self.effect(arg, out));
            }
        }
    }

    fn value(&mut self, mut expr: Expr, out: &mut Block) -> Expr {
        let lowered = match expr.op {
            Op::Bind(id) => {
                let [mut value, body] = expr.take_args();
                self.dissolve(&mut value, out);
                self.declare(id, value, out);
                self.value(body, out)
            }
            Op::Comma => {
                let last = expr.args.pop().unwrap_or_default();
                expr.args.drain(..).for_each(|arg| self.effect(arg, out));
                self.value(last, out)
            }
            Op::Ternary if self.needs_branches(&expr) => {
                let chosen = self.module.temporary("chosen", expr.ty.clone());
                self.declare(chosen, expr.take(), out);
                self.module.var(chosen)
            }
            Op::Ternary => {
                let [condition, yes, no] = expr.take_args().map(|arg| self.value(arg, out));
                Expr::native("select", vec![no, yes, condition], expr.ty.clone())
            }
            Op::Binary(op @ (Binary::And | Binary::Or)) => {
                self.short_circuit(op, expr.take_args(), out)
            }
            _ => {
                self.operands(&mut expr, out);
                return expr;
            }
        };
        expr.replace(lowered);
        expr
    }

    fn short_circuit(&mut self, op: Binary, [left, right]: [Expr; 2], out: &mut Block) -> Expr {
        let mut branch = Block::new();
        let (left, right) = (self.value(left, out), self.value(right, &mut branch));
        if branch.is_empty() {
            return Expr::binary(op, left, right);
        }
        let holds = self.module.temporary("holds", Type::BOOL);
        let test = self.module.var(holds);
        self.emit(StmtKind::Declare(holds, Some(left)), out);
        self.emit(StmtKind::assign(test.clone(), right), &mut branch);
        let goes_on = match op {
            Binary::And => test.clone(),
            _ => test.clone().inverted(),
        };
        self.emit(StmtKind::when(goes_on, branch), out);
        test
    }

    fn operands(&mut self, expr: &mut Expr, out: &mut Block) {
        let mut hoisted: Vec<(usize, Block)> = Vec::new();
        for (index, arg) in expr.args.iter_mut().enumerate() {
            let mut own = Block::new();
            *arg = self.value(std::mem::take(arg), &mut own);
            hoisted.extend((!own.is_empty()).then_some((index, own)));
        }
        let Some(last) = hoisted.last().map(|entry| entry.0) else {
            return;
        };
        // From the last operand back, so that each knows what runs after it.
        let (mut later, mut steps) = (Writes::default(), Vec::new());
        let first_is_place = expr.is_access() || matches!(expr.op, Op::Assign(_) | Op::AddressOf);
        for index in (0..=last).rev() {
            let mut step = hoisted
                .pop_if(|entry| entry.0 == index)
                .map_or_else(Block::new, |entry| entry.1);
            if index < last {
                let is_place = index == 0 && first_is_place;
                self.protect(&mut expr.args[index], is_place, &later, &mut step);
            }
            each_stmt(&step, &mut |stmt| {
                stmt.expr()
                    .into_iter()
                    .for_each(|root| self.effects.collect(self.module, root, &mut later))
            });
            steps.push(step);
        }
        out.extend(steps.into_iter().rev().flatten());
    }

    /// Evaluates an operand now if it must come before statements that write `later`. For a place, only its indexes are evaluated.
    fn protect(&mut self, operand: &mut Expr, is_place: bool, later: &Writes, out: &mut Block) {
        if (is_place || operand.op == Op::AddressOf || operand.ty.is_opaque())
            && operand.root().is_some()
        {
            let mut later = later.clone();
            self.effects.collect(self.module, operand, &mut later);
            operand
                .args
                .iter_mut()
                .enumerate()
                .for_each(|(index, arg)| self.protect(arg, index == 0, &later, out));
        } else if Effects::disturbs(self.module, later, operand)
            || !self.effects.writes(self.module, operand).is_empty()
        {
            let name = if let Op::Var(id) = operand.op {
                format!("{}_before", self.module[id].name)
            } else {
                "operand".into()
            };
            let kept = self.module.temporary(&name, operand.ty.clone());
            self.emit(StmtKind::Declare(kept, Some(operand.take())), out);
            operand.replace(self.module.var(kept));
        }
    }
}
