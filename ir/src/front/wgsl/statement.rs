//! WGSL's statements.

use naga::{AtomicFunction, Barrier, Expression, Handle, Literal, Statement, SwitchValue};

use super::{Lowering, Scope};
use crate::code::op::{Kind, Op};
use crate::code::types::Type;
use crate::code::{Action, Atomic, Collective, Control, Fences, Modelled};
use crate::front::item::{Item, Value};
use crate::front::library::pair;
use crate::front::subgroups::Lookup;

/// `&&` or `||`, which naga spells as an `if` that sets a variable with no name.
struct ShortCircuit {
    op: Op,
    left: Handle<Expression>,
    right: Handle<Expression>,
    result: Handle<Expression>,
}

fn short_circuit(
    scope: &Scope<'_>,
    condition: Handle<Expression>,
    accept: &[Statement],
    reject: &[Statement],
) -> Option<ShortCircuit> {
    let (
        [
            ..,
            Statement::Store {
                pointer,
                value: right,
            },
        ],
        [Statement::Store { value: settled, .. }],
    ) = (accept, reject)
    else {
        return None;
    };
    let expressions = scope.expressions;
    // The author's own variable has a span apart from the value that it is given.
    if expressions.get_span(*pointer) != expressions.get_span(*settled) {
        return None;
    }
    let (op, left) = match (&expressions[*settled], &expressions[condition]) {
        (Expression::Literal(Literal::Bool(false)), _) => (Op::And, condition),
        (Expression::Literal(Literal::Bool(true)), &Expression::Unary { expr, .. }) => {
            (Op::Or, expr)
        }
        _ => return None,
    };
    Some(ShortCircuit {
        op,
        left,
        right: *right,
        result: *pointer,
    })
}

impl Lowering<'_> {
    pub(super) fn block(&mut self, scope: &mut Scope<'_>, block: &naga::Block) -> Modelled<()> {
        for (statement, span) in block.span_iter() {
            if span.is_defined() {
                self.builder.site = self.lines.start(*span);
            }
            self.statement(scope, statement)?;
        }
        self.builder.check_size(0)
    }

    fn statement(&mut self, scope: &mut Scope<'_>, statement: &Statement) -> Modelled<()> {
        match *statement {
            Statement::Emit(ref range) => {
                for handle in range.clone() {
                    let item = self.evaluate(scope, handle)?;
                    scope.items.insert(handle, item);
                }
            }
            Statement::Block(ref block) => self.block(scope, block)?,
            Statement::If {
                condition,
                ref accept,
                ref reject,
            } => {
                let (otherwise, end) = (self.builder.label(), self.builder.label());
                let chain = short_circuit(scope, condition, accept, reject);
                let condition = self.value(scope, condition)?;
                self.builder.branch(&condition, otherwise);
                self.block(scope, accept)?;
                self.builder.control(Control::Jump(end));
                self.builder.place(otherwise);
                self.block(scope, reject)?;
                self.builder.place(end);
                if let Some(ShortCircuit {
                    op,
                    left,
                    right,
                    result,
                }) = chain
                {
                    let spans = [result, right].map(|handle| scope.expressions.get_span(handle));
                    self.builder.site = self.lines.operator(spans[0], spans[1]);
                    let result = self.item(scope, result)?.pointer()?;
                    let operands = [self.value(scope, left)?, self.builder.load(&result)?];
                    let joined = self.builder.op(op, &operands.each_ref());
                    self.builder.store(&result, &joined);
                }
            }
            Statement::Switch {
                selector,
                ref cases,
            } => self.switch(scope, selector, cases)?,
            Statement::Loop {
                ref body,
                ref continuing,
                break_if,
            } => {
                let [start, next, again, end] = [(); 4].map(|()| self.builder.label());
                let outer = std::mem::replace(&mut scope.exits, [end, next]);
                self.builder.control(Control::Loop { end });
                self.builder.place(start);
                self.block(scope, body)?;
                self.builder.place(next);
                self.block(scope, continuing)?;
                if let Some(done) = break_if {
                    let done = self.value(scope, done)?;
                    self.builder.branch(&done, again);
                    self.builder.control(Control::Jump(end));
                }
                self.builder.place(again);
                self.builder.control(Control::Repeat(start));
                self.builder.place(end);
                scope.exits = outer;
            }
            Statement::Break => self.builder.control(Control::Jump(scope.exits[0])),
            Statement::Continue => self.builder.control(Control::Jump(scope.exits[1])),
            Statement::Return { value } => {
                if let Some((value, result)) = value.zip(scope.result.clone()) {
                    let value = self.value(scope, value)?;
                    self.builder.copy(&result, &value);
                }
                self.builder.control(Control::Return);
            }
            Statement::Kill => self.builder.control(Control::Discard { demotes: true }),
            Statement::ControlBarrier(barrier) => self.barrier(true, barrier)?,
            Statement::MemoryBarrier(barrier) => self.barrier(false, barrier)?,
            Statement::WorkGroupUniformLoad { pointer, result } => {
                let fences = Fences {
                    workgroup: true,
                    ..Fences::default()
                };
                let implied = Control::Barrier {
                    waits: true,
                    is_implied: true,
                    fences,
                };
                let pointer = self.item(scope, pointer)?.pointer()?;
                self.builder.control(implied);
                scope
                    .items
                    .insert(result, Item::Value(self.builder.load(&pointer)?));
                self.builder.control(implied);
            }
            Statement::Store { pointer, value } => {
                let (pointer, value) = (self.item(scope, pointer)?, self.value(scope, value)?);
                self.builder.store(&pointer.pointer()?, &value);
            }
            Statement::Atomic {
                pointer,
                fun,
                value,
                result,
            } => {
                let pointer = self.item(scope, pointer)?.pointer()?;
                let atomic = self.atomic(scope, fun, value)?;
                let mut old = self.builder.atomic(&pointer, atomic);
                if let Some(expected) = atomic.expected {
                    let expected = Value::vector(old.kind(), vec![expected]);
                    let exchanged = self.builder.map(Op::Equal, Kind::Bool, &[&old, &expected]);
                    old = pair([old, exchanged]);
                }
                scope
                    .items
                    .extend(result.map(|result| (result, Item::Value(old))));
            }
            Statement::ImageStore {
                image,
                coordinate,
                array_index,
                value,
            } => {
                let texel = self.value(scope, value)?;
                let place = self.place(scope, coordinate, array_index, None)?;
                let (image, nothing) = (self.value(scope, image)?, Type::vector(texel.kind(), 0));
                self.builder
                    .image(&image, place, Action::Store(texel.registers), nothing)?;
            }
            Statement::ImageAtomic {
                image,
                coordinate,
                array_index,
                fun,
                value,
            } => {
                let old = self.value(scope, value)?.ty;
                let action = Action::Atomic(self.atomic(scope, fun, value)?);
                let place = self.place(scope, coordinate, array_index, None)?;
                let image = self.value(scope, image)?;
                self.builder.image(&image, place, action, old)?;
            }
            Statement::Call {
                function,
                ref arguments,
                result,
            } => {
                let callee = self.callee(function)?;
                let arguments = arguments.iter().map(|&argument| self.item(scope, argument));
                let arguments = arguments.collect::<Modelled<_>>()?;
                let value = self.builder.call(&callee, arguments)?;
                scope.items.extend(result.zip(value.map(Item::Value)));
            }
            Statement::SubgroupBallot { result, .. }
            | Statement::SubgroupGather { result, .. }
            | Statement::SubgroupCollectiveOperation { result, .. } => {
                let value = self.subgroup(scope, statement)?;
                scope.items.insert(result, Item::Value(value));
            }
            _ => return Err("ray queries and cooperative matrices".into()),
        }
        Ok(())
    }

    fn subgroup(&mut self, scope: &mut Scope<'_>, statement: &Statement) -> Modelled<Value> {
        use naga::{CollectiveOperation, GatherMode, SubgroupOperation as Fold};
        match *statement {
            Statement::SubgroupBallot { predicate, .. } => {
                let votes = match predicate {
                    Some(predicate) => self.value(scope, predicate)?,
                    None => self.builder.constant(Kind::Bool, 1.0),
                };
                Ok(self.builder.ballot(&votes))
            }
            Statement::SubgroupGather { mode, argument, .. } => {
                let of = self.value(scope, argument)?;
                let (source, operand) = match mode {
                    GatherMode::BroadcastFirst => {
                        return Ok(self.builder.collective(Collective::First, &of));
                    }
                    GatherMode::QuadSwap(way) => {
                        return Ok(self.builder.quad_swap(&of, way as u32));
                    }
                    GatherMode::Broadcast(lane) | GatherMode::Shuffle(lane) => (Lookup::Lane, lane),
                    GatherMode::ShuffleDown(by) => (Lookup::Relative(Op::Add), by),
                    GatherMode::ShuffleUp(by) => (Lookup::Relative(Op::Subtract), by),
                    GatherMode::ShuffleXor(mask) => (Lookup::Relative(Op::Xor), mask),
                    GatherMode::QuadBroadcast(lane) => (Lookup::InQuad, lane),
                };
                let operand = self.value(scope, operand)?;
                Ok(self.builder.shuffle(&of, source, &operand))
            }
            Statement::SubgroupCollectiveOperation {
                op,
                collective_op,
                argument,
                ..
            } => {
                let op = match op {
                    Fold::All | Fold::And => Op::And,
                    Fold::Any | Fold::Or => Op::Or,
                    Fold::Add => Op::Add,
                    Fold::Mul => Op::Multiply,
                    Fold::Min => Op::Min,
                    Fold::Max => Op::Max,
                    Fold::Xor => Op::Xor,
                };
                let op = match collective_op {
                    CollectiveOperation::Reduce => Collective::Reduce(op),
                    CollectiveOperation::InclusiveScan => Collective::InclusiveScan(op),
                    CollectiveOperation::ExclusiveScan => Collective::ExclusiveScan(op),
                };
                let of = self.value(scope, argument)?;
                Ok(self.builder.collective(op, &of))
            }
            _ => Err("this subgroup operation".into()),
        }
    }

    fn switch(
        &mut self,
        scope: &mut Scope<'_>,
        selector: Handle<Expression>,
        cases: &[naga::SwitchCase],
    ) -> Modelled<()> {
        let selector = self.value(scope, selector)?;
        let end = self.builder.label();
        let starts: Vec<_> = cases.iter().map(|_| self.builder.label()).collect();
        let mut default = end;
        for (case, &start) in cases.iter().zip(&starts) {
            let number = match case.value {
                SwitchValue::I32(number) => number.into(),
                SwitchValue::U32(number) => number.into(),
                SwitchValue::Default => {
                    default = start;
                    continue;
                }
            };
            let number = self.builder.like(&selector, number);
            let differs = self
                .builder
                .map(Op::NotEqual, Kind::Bool, &[&selector, &number]);
            self.builder.branch(&differs, start);
        }
        self.builder.control(Control::Jump(default));
        let outer = std::mem::replace(&mut scope.exits[0], end);
        for (case, start) in cases.iter().zip(starts) {
            self.builder.place(start);
            self.block(scope, &case.body)?;
            if !case.fall_through {
                self.builder.control(Control::Jump(end));
            }
        }
        scope.exits[0] = outer;
        self.builder.place(end);
        Ok(())
    }

    fn barrier(&mut self, waits: bool, barrier: Barrier) -> Modelled<()> {
        if barrier.contains(Barrier::SUB_GROUP) {
            // A subgroup's lanes run together between its operations.
            return Ok(());
        }
        let fences = Fences {
            workgroup: barrier.contains(Barrier::WORK_GROUP),
            buffers: barrier.contains(Barrier::STORAGE),
            images: barrier.contains(Barrier::TEXTURE),
        };
        self.builder.control(Control::Barrier {
            waits,
            is_implied: false,
            fences,
        });
        Ok(())
    }

    fn atomic(
        &mut self,
        scope: &mut Scope<'_>,
        function: AtomicFunction,
        value: Handle<Expression>,
    ) -> Modelled<Atomic> {
        let (op, expected) = match function {
            AtomicFunction::Add => (Some(Op::Add), None),
            AtomicFunction::Subtract => (Some(Op::Subtract), None),
            AtomicFunction::And => (Some(Op::And), None),
            AtomicFunction::ExclusiveOr => (Some(Op::Xor), None),
            AtomicFunction::InclusiveOr => (Some(Op::Or), None),
            AtomicFunction::Min => (Some(Op::Min), None),
            AtomicFunction::Max => (Some(Op::Max), None),
            AtomicFunction::Exchange { compare } => (None, compare),
        };
        Ok(Atomic {
            op,
            value: self.value(scope, value)?.first(),
            expected: self.scalar(scope, expected)?,
        })
    }
}
