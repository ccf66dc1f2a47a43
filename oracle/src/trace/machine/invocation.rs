//! Executes one invocation until it ends or has to wait for others.

use super::graph::What;
use super::{Arithmetic, Here, Run, Value};
use crate::trace::code::op::{Kind, Op, Undefined};
use crate::trace::code::{Address, Grain, Instruction, Modelled, Slot, Space, Wire};

pub(super) struct Invocation {
    pub stage: usize,
    /// Within its workgroup.
    pub index: u32,
    pub registers: Vec<Value>,
    next: usize,
    /// Where each open call goes on, and the call that it was made in.
    returns: Vec<(usize, u32)>,
    call: u32,
    pub is_done: bool,
    /// It runs only for its neighbours' derivatives, and writes nothing.
    pub is_helper: bool,
    pub has_neighbours: bool,
    /// The worst thing that it has branched on.
    pub undefined: Option<Undefined>,
}

impl Run<'_> {
    /// `input` gives each component of each input.
    pub(super) fn invocation(
        &mut self,
        stage: usize,
        mut input: impl FnMut(&mut Self, &Wire) -> Value,
    ) -> Invocation {
        let mut registers = self.starts[stage].clone();
        self.steps += 20 + registers.len() as u64 / 8;
        self.leave_shader();
        for wire in &self.inputs.stages[stage].shader.inputs {
            registers[wire.register as usize] = input(self, wire);
        }
        Invocation {
            stage,
            index: 0,
            registers,
            next: 0,
            returns: Vec::new(),
            call: 0,
            is_done: false,
            is_helper: false,
            has_neighbours: false,
            undefined: None,
        }
    }

    pub(super) fn output(&self, of: &Invocation, slot: Slot, component: u32) -> Option<Value> {
        let mut outputs = self.inputs.stages[of.stage].shader.outputs.iter();
        let wire = outputs.find(|wire| wire.slot == slot && wire.component == component)?;
        let value = of.registers[wire.register as usize];
        Some(Value {
            undefined: value.undefined.max(of.undefined),
            ..value
        })
    }

    /// Stops before a derivative that needs its neighbours, and after a barrier.
    pub(super) fn resume(&mut self, it: &mut Invocation) -> Modelled<()> {
        let code = &self.inputs.stages[it.stage].shader.code;
        let is_plain = self.graph.is_none()
            && self.races.is_none()
            && matches!(self.arithmetic, Arithmetic::Exact);
        while !it.is_done {
            while is_plain && step_plainly(&code[it.next], &mut it.registers).is_some() {
                self.steps += 1;
                it.next += 1;
            }
            self.here = it.here();
            self.steps += 1;
            it.next += 1;
            let registers = &mut it.registers;
            match code[self.here.instruction] {
                Instruction::Compute {
                    op,
                    kind,
                    to,
                    args: [a, b, c, d],
                    count,
                } => {
                    let args = [
                        registers[a as usize],
                        registers[b as usize],
                        registers[c as usize],
                        registers[d as usize],
                    ];
                    registers[to as usize] = self.compute(op, kind, &args[..count.into()]);
                }
                Instruction::Move { to, from } => registers[to as usize] = registers[from as usize],
                Instruction::Fill { to, count, from } => {
                    let filler = registers[from as usize];
                    registers[to as usize..][..count as usize].fill(filler);
                    self.steps += u64::from(count / 8);
                }
                Instruction::Pick { to, from, index } => {
                    let value = registers[from as usize];
                    registers[to as usize] =
                        self.make(What::Pick(index), value.number, false, &[value]);
                }
                Instruction::Index {
                    to,
                    of,
                    index,
                    stride,
                    count,
                } => {
                    let (base, index) = (registers[of.base as usize], registers[index as usize]);
                    registers[to as usize] = self.index(base, of.offset, index, stride, count);
                }
                Instruction::Load { to, at, kind } => {
                    it.registers[to as usize] = self.load(it, at, kind)?
                }
                Instruction::Store { from, at, kind } => {
                    let value = registers[from as usize];
                    self.store(it, at, kind, value)?;
                }
                Instruction::Atomic {
                    to,
                    at,
                    kind,
                    atomic,
                } => it.registers[to as usize] = self.atomic(it, at, kind, atomic)?,
                Instruction::Length { to, of, stride } => {
                    it.registers[to as usize] = self.array_length(it, of, stride)?;
                }
                Instruction::Image(ref access) => self.access(it, access)?,
                Instruction::Derivative { .. } if it.has_neighbours => {
                    it.next -= 1;
                    return Ok(());
                }
                Instruction::Derivative { to, .. } => registers[to as usize] = Value::default(),
                Instruction::Jump(to) => {
                    it.next = to as usize;
                    self.check_limits()?;
                }
                Instruction::Branch {
                    condition,
                    otherwise,
                } => {
                    let condition = registers[condition as usize];
                    let taken = self.make(What::Branch, condition.number, false, &[condition]);
                    it.undefined = it.undefined.max(taken.undefined);
                    if taken.number == 0.0 {
                        it.next = otherwise as usize;
                        self.check_limits()?;
                    }
                }
                Instruction::Call(start) => {
                    it.returns.push((it.next, it.call));
                    it.next = start as usize;
                    let site = self.site();
                    if let Some(graph) = &mut self.graph {
                        it.call = graph.enter(site, it.call);
                    }
                    self.check_limits()?;
                }
                Instruction::Return => match it.returns.pop() {
                    Some(caller) => (it.next, it.call) = caller,
                    None => it.is_done = true,
                },
                Instruction::Discard { demotes } => {
                    it.is_helper = true;
                    it.is_done = !(demotes && it.has_neighbours);
                }
                Instruction::Barrier { waits, fences } => {
                    let site = self.site();
                    if let Some(races) = &mut self.races {
                        races.fence(it.index, fences, waits.then_some(site));
                    }
                    if waits {
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
    }

    /// Runs the four pixels of a quad, row by row, and lets them meet at each derivative.
    pub(super) fn run_quad(&mut self, quad: &mut [Invocation]) -> Modelled<()> {
        let code = &self.inputs.shader().code;
        quad.iter_mut().try_for_each(|it| self.resume(it))?;
        // Structured code runs forwards, so those that lag go first and may catch up.
        let lagging = |quad: &[Invocation]| {
            let waiting = quad.iter().filter(|it| !it.is_done);
            waiting.map(Invocation::position).min()
        };
        while let Some(position) = lagging(quad) {
            let present: Vec<bool> = quad
                .iter()
                .map(|it| !it.is_done && it.position() == position)
                .collect();
            let Instruction::Derivative {
                to,
                from,
                axis,
                grain,
            } = code[position[position.len() - 1]]
            else {
                return Err("a barrier outside a compute shader".into());
            };
            let values: Vec<Value> = quad.iter().map(|it| it.registers[from as usize]).collect();
            let is_coarse = match grain {
                Grain::Fine => false,
                Grain::Coarse => true,
                Grain::Either | Grain::ForLevel => self.arithmetic.chooses(),
            };
            for (lane, it) in quad
                .iter_mut()
                .enumerate()
                .filter(|(lane, _)| present[*lane])
            {
                let low = if is_coarse { 0 } else { lane & !(1 << axis) };
                let high = low | 1 << axis;
                self.here = it.here();
                it.registers[to as usize] = match present[low] && present[high] {
                    true => {
                        let ends = [values[high], values[low]];
                        let change = Op::Subtract
                            .apply(Kind::Float, [ends[0].number, ends[1].number, 0.0, 0.0]);
                        let change = self.arithmetic.settle(Kind::Float, change, 0.0);
                        self.make(What::Derivative(axis), change, true, &ends)
                    }
                    false => Value {
                        undefined: Some(Undefined::Derivative),
                        ..Value::default()
                    },
                };
                it.next += 1;
                self.resume(it)?;
            }
        }
        Ok(())
    }
}

/// Does most of an exact run that is not recorded, in a fraction of the time. `None` leaves the
/// instruction to [`Run::resume`].
fn step_plainly(instruction: &Instruction, registers: &mut [Value]) -> Option<()> {
    let private = |at: Address| {
        let base = registers[at.base as usize];
        (at.space == Space::Private && base.undefined.is_none())
            .then_some(base.number as usize + at.offset as usize)
    };
    let (to, value) = match *instruction {
        Instruction::Move { to, from } | Instruction::Pick { to, from, .. } => {
            (to as usize, registers[from as usize])
        }
        Instruction::Load { to, at, .. } => (to as usize, *registers.get(private(at)?)?),
        Instruction::Store { from, at, .. } => (private(at)?, registers[from as usize]),
        Instruction::Compute {
            op,
            kind: Kind::Float,
            to,
            args: [a, b, ..],
            ..
        } => {
            let (a, b) = (registers[a as usize], registers[b as usize]);
            let number = match op {
                Op::Add => a.number + b.number,
                Op::Subtract => a.number - b.number,
                Op::Multiply => a.number * b.number,
                _ => return None,
            };
            let is_in_range = number == 0.0
                || (f64::from(f32::MIN_POSITIVE)..=f32::MAX.into()).contains(&number.abs());
            let undefined = a.undefined.max(b.undefined);
            (
                to as usize,
                is_in_range.then_some(Value {
                    number,
                    undefined,
                    ..a
                })?,
            )
        }
        _ => return None,
    };
    *registers.get_mut(to)? = value;
    Some(())
}

impl Invocation {
    fn here(&self) -> Here {
        Here {
            stage: self.stage,
            instruction: self.next,
            call: self.call,
        }
    }

    /// Its open calls from the outermost on, and then its next instruction.
    fn position(&self) -> Vec<usize> {
        let calls = self.returns.iter().map(|call| call.0 - 1);
        calls.chain([self.next]).collect()
    }
}
