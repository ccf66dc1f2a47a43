//! Executes one invocation until it ends or has to wait for others.

use super::graph::What;
use super::{Arithmetic, Here, Run, Value};
use crate::code::op::{Kind, Op, Operation, Undefined};
use crate::code::{
    Address, Atomic, Control, Grain, ImageAccess, Instruction, Modelled, Register, Slot, Space,
    Wire,
};
use crate::machine::Machine;

pub(super) struct Invocation {
    pub stage: usize,
    /// Within its workgroup.
    pub index: u32,
    pub registers: Vec<Value>,
    pub next: usize,
    /// Where each open call goes on, and the call that it was made in.
    returns: Vec<(usize, u32)>,
    call: u32,
    pub is_done: bool,
    pub is_at_barrier: bool,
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
            is_at_barrier: false,
            is_helper: false,
            has_neighbours: false,
            undefined: None,
        }
    }

    pub(super) fn output(&self, of: &Invocation, slot: Slot, component: u32) -> Option<Value> {
        let mut outputs = self.inputs.stages[of.stage].shader.outputs.iter();
        let wire = outputs.find(|wire| wire.slot == slot && wire.component == component)?;
        Some(of.registers[wire.register as usize].after(of.undefined))
    }

    pub(super) fn output_or_zero(&self, of: &Invocation, slot: Slot, component: u32) -> Value {
        self.output(of, slot, component).unwrap_or_default()
    }

    /// Stops before what needs its quad or its subgroup, and after a barrier.
    pub(super) fn resume(&mut self, it: &mut Invocation) -> Modelled<()> {
        let shader = self.inputs.stages[it.stage].shader;
        let code = &shader.code;
        it.is_at_barrier = false;
        let is_rounded = self.arithmetic.is_correctly_rounded();
        let is_plain = self.graph.is_none()
            && self.races.is_none()
            && (is_rounded || matches!(self.arithmetic, Arithmetic::Exact));
        while !it.is_done {
            while is_plain && step_plainly(&code[it.next], &mut it.registers, is_rounded).is_some()
            {
                self.steps += 1;
                it.next += 1;
            }
            self.here = it.here();
            self.steps += 1;
            it.next += 1;
            let instruction = &code[self.here.instruction];
            if let Instruction::Fill { count, .. } = instruction {
                self.steps += u64::from(count / 8);
            }
            let Some(control) = (Numeric { run: self, it }).step(instruction)? else {
                continue;
            };
            if let Some(loops) = &mut self.loops {
                loops.note(self.here, control, self.steps);
            }
            let registers = &mut it.registers;
            match control {
                Control::Derivative { to, .. } if !it.has_neighbours => {
                    registers[to as usize] = Value::default()
                }
                Control::Loop { .. } => {}
                Control::Repeat(to) if !shader.uses_subgroups => {
                    it.next = to as usize;
                    self.check_limits()?;
                }
                // A subgroup's lanes also meet at the end of each turn, so that none runs ahead.
                Control::Derivative { .. } | Control::Subgroup { .. } | Control::Repeat(_) => {
                    it.next -= 1;
                    return Ok(());
                }
                Control::Jump(to) => it.next = to as usize,
                Control::Branch {
                    condition,
                    otherwise,
                } => {
                    let condition = registers[condition as usize];
                    let taken = self.make(What::Branch, condition.number, false, &[condition]);
                    it.undefined = it.undefined.max(taken.undefined);
                    self.undefined_steering = self.undefined_steering.max(taken.undefined);
                    if taken.number == 0.0 {
                        it.next = otherwise as usize;
                        self.check_limits()?;
                    }
                }
                Control::Call(start) => {
                    it.returns.push((it.next, it.call));
                    it.next = start as usize;
                    let site = self.site();
                    if let Some(graph) = &mut self.graph {
                        it.call = graph.enter(site, it.call);
                    }
                    self.check_limits()?;
                }
                Control::Return => match it.returns.pop() {
                    Some(caller) => (it.next, it.call) = caller,
                    None => it.is_done = true,
                },
                Control::Discard { demotes } => {
                    it.is_helper = true;
                    it.is_done = !(demotes && it.has_neighbours);
                }
                Control::Barrier { waits, fences, .. } => {
                    let site = self.site();
                    if let Some(races) = &mut self.races {
                        races.fence(it.index, fences, waits.then_some(site));
                    }
                    if waits {
                        it.is_at_barrier = true;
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
            let Instruction::Control(Control::Derivative {
                to,
                from,
                axis,
                grain,
            }) = code[position[position.len() - 1]]
            else {
                return Err("a barrier outside a compute shader".into());
            };
            let values: Vec<Value> = quad.iter().map(|it| it.registers[from as usize]).collect();
            let is_coarse = match grain {
                Grain::Fine => false,
                Grain::Coarse => true,
                Grain::Either | Grain::ForLevel => self.arithmetic.chooses(),
            };
            for lane in (0..quad.len()).filter(|&lane| present[lane]) {
                let it = &mut quad[lane];
                let low = if is_coarse { 0 } else { lane & !(1 << axis) };
                let high = low | 1 << axis;
                self.here = it.here();
                it.registers[to as usize] = match present[low] && present[high] {
                    true => {
                        let ends = [values[high], values[low]];
                        let change = ends[0].number - ends[1].number;
                        let change = self.arithmetic.settle(Kind::Float, change, 0.0);
                        self.make(What::Derivative(axis), change, true, &ends)
                    }
                    false => self.open_value(Undefined::Derivative, Kind::Float),
                };
                it.next += 1;
                self.resume(it)?;
            }
        }
        Ok(())
    }
}

/// The machine on numbers: one invocation of a run.
struct Numeric<'r, 'a> {
    run: &'r mut Run<'a>,
    it: &'r mut Invocation,
}

impl Machine for Numeric<'_, '_> {
    type Value = Value;

    fn get(&mut self, register: Register) -> Value {
        self.it.registers[register as usize]
    }

    fn set(&mut self, register: Register, value: Value) {
        self.it.registers[register as usize] = value;
    }

    fn compute(&mut self, operation: Operation, args: &[Value]) -> Value {
        let Operation { op, kind, .. } = operation;
        if !operation.is_precise || kind != Kind::Float {
            return self.run.compute(op, kind, args);
        }
        // Its rounding is part of what it computes, so even a replay in 64 bits keeps it.
        let rounding = Op::Bitcast(kind);
        let rounded = args
            .iter()
            .map(|&arg| self.run.compute(rounding, kind, &[arg]));
        let rounded: Vec<Value> = rounded.collect();
        let result = self.run.compute(op, kind, &rounded);
        self.run.compute(rounding, kind, &[result])
    }

    fn pick(&mut self, value: Value, index: u32) -> Value {
        self.run
            .make(What::Pick(index), value.number, false, &[value])
    }

    fn index(&mut self, of: Address, index: Value, stride: u32, count: u32) -> Value {
        let base = self.get(of.base);
        self.run.index(base, of.offset, index, stride, count)
    }

    fn load(&mut self, at: Address, kind: Kind) -> Modelled<Value> {
        self.run.load(self.it, at, kind)
    }

    fn store(&mut self, at: Address, kind: Kind, value: Value) -> Modelled<()> {
        self.run.store(self.it, at, kind, value)
    }

    fn atomic(&mut self, at: Address, kind: Kind, atomic: Atomic) -> Modelled<Value> {
        self.run.atomic(self.it, at, kind, atomic)
    }

    fn length(&mut self, of: Address, stride: u32) -> Modelled<Value> {
        self.run.array_length(self.it, of, stride)
    }

    fn image(&mut self, access: &ImageAccess) -> Modelled<Vec<Value>> {
        self.run.access(self.it, access)
    }
}

/// Does most of an exact or correctly rounded run that is not recorded, in a fraction of the time. `None`
/// leaves the instruction to [`Run::resume`].
#[inline]
fn step_plainly(
    instruction: &Instruction,
    registers: &mut [Value],
    is_rounded: bool,
) -> Option<()> {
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
            operation,
            to,
            args,
            ..
        } if operation.kind == Kind::Float && !operation.is_precise => {
            let (a, b) = (registers[args[0] as usize], registers[args[1] as usize]);
            let number = match operation.op {
                Op::Add => a.number + b.number,
                Op::Subtract => a.number - b.number,
                Op::Multiply => a.number * b.number,
                _ => return None,
            };
            let is_in_range = number == 0.0
                || (f64::from(f32::MIN_POSITIVE)..=f32::MAX.into()).contains(&number.abs());
            let number = match is_rounded {
                true => f64::from(number as f32),
                false => number,
            };
            let value = Value { number, ..a }.after(b.undefined);
            (to as usize, is_in_range.then_some(value)?)
        }
        _ => return None,
    };
    *registers.get_mut(to)? = value;
    Some(())
}

impl Invocation {
    pub fn here(&self) -> Here {
        Here {
            stage: self.stage,
            instruction: self.next,
            call: self.call,
        }
    }

    /// Its open calls from the outermost on, and then its next instruction.
    pub fn position(&self) -> Vec<usize> {
        let calls = self.returns.iter().map(|call| call.0 - 1);
        calls.chain([self.next]).collect()
    }
}
