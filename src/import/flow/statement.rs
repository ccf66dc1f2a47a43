//! Control flow: both sides of an undecided branch are run, and their states merged.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use naga::{
    AddressSpace, Binding, Block, BuiltIn, Expression, Function, Handle, Module, Statement,
    SwitchCase, SwitchValue, Type, TypeInner,
};

use super::slices::{self, Carried};
use super::slots::Slots;
use super::value::{Locations, Root, Value};
use super::{Flow, Form, Number, Symbol};

/// Past this many expressions, loops are no longer unrolled; past twice as many, calls are not followed.
const STEP_BUDGET: usize = 300_000;
/// A longer array is tracked as one number.
const MAX_PARTS: usize = 64;

#[derive(Clone, Default)]
pub(super) struct State {
    pub slots: Slots,
    pub fetches: BTreeMap<Rc<str>, usize>,
}

/// `None` where no invocation gets.
type Reach = Option<State>;

fn merge(first: Reach, second: Reach) -> Reach {
    let (Some(first), Some(second)) = (&first, &second) else {
        return first.or(second);
    };
    let mut fetches = first.fetches.clone();
    for (texture, count) in &second.fetches {
        let most = fetches.entry(texture.clone()).or_default();
        *most = (*most).max(*count);
    }
    let slots = first.slots.either(&second.slots);
    Some(State { slots, fetches })
}

/// One call of a function.
pub(super) struct Frame<'a> {
    pub function: &'a Function,
    pub arguments: Vec<Value>,
    pub first_slot: usize,
    pub values: Vec<Option<Value>>,
    result: Option<Value>,
    returned: Reach,
    broken: Reach,
    continued: Reach,
    /// In this turn, the innermost loop's exit condition was a known number, so the loop can be unrolled.
    counted: bool,
}

pub(super) struct Interpreter<'a> {
    pub module: &'a Module,
    pub flow: Flow,
    pub state: Reach,
    /// The type of each slot. Every global has the slot of its own index.
    pub slot_types: Vec<Handle<Type>>,
    pub steps: usize,
    pub open_loops: usize,
    slices: HashMap<&'a str, Vec<&'a Function>>,
    discarded: Reach,
    vertex_index: Option<u32>,
}

impl<'a> Interpreter<'a> {
    pub fn run(module: &'a Module, vertex_index: Option<u32>) -> Flow {
        let Some(entry) = module.entry_points.first() else {
            return Flow::default();
        };
        let mut this = Self {
            module,
            flow: Flow::default(),
            state: Some(State::default()),
            slot_types: Vec::new(),
            steps: 0,
            open_loops: 0,
            slices: slices::of(module),
            discarded: None,
            vertex_index,
        };
        for (_, global) in module.global_variables.iter() {
            let initial = global.init.map(|init| this.constant(init));
            this.declare(global.ty, initial);
        }
        let inputs = entry.function.arguments.iter();
        let inputs = inputs
            .map(|input| this.stage_input(input.name.as_deref(), input.ty, input.binding.as_ref()));
        let inputs = inputs.collect();
        let result = this.call(&entry.function, inputs);
        match entry
            .function
            .result
            .as_ref()
            .map(|result| &module.types[result.ty].inner)
        {
            Some(TypeInner::Struct { members, .. }) => {
                for (index, member) in members.iter().enumerate() {
                    this.write_output(
                        output_key(member.binding.as_ref()),
                        &result.part(Some(index)),
                    );
                }
            }
            Some(_) => {
                let binding = entry
                    .function
                    .result
                    .as_ref()
                    .and_then(|result| result.binding.as_ref());
                this.write_output(output_key(binding), &result);
            }
            None => {}
        }
        this.flow.fetches = merge(this.state, this.discarded)
            .unwrap_or_default()
            .fetches;
        this.flow
    }

    fn stage_input(
        &self,
        name: Option<&str>,
        ty: Handle<Type>,
        binding: Option<&Binding>,
    ) -> Value {
        let inputs = match binding {
            Some(Binding::Location { location, .. }) => Locations::only(*location),
            _ => Locations::default(),
        };
        let vector = |symbol: &dyn Fn(usize) -> Symbol| {
            let number = |index| Number {
                inputs,
                ..Number::of(Form::symbol(symbol(index)))
            };
            let mut components = (0..).map(|index| Value::from(number(index)));
            match self.module.types[ty].inner {
                TypeInner::Vector { size, .. } => components.take(size as usize).collect(),
                _ => components.next().unwrap_or_else(Value::unknown),
            }
        };
        match (binding, &self.module.types[ty].inner) {
            (Some(Binding::BuiltIn(BuiltIn::Position { .. } | BuiltIn::GlobalInvocationId)), _) => {
                vector(&Symbol::Pixel)
            }
            (Some(Binding::BuiltIn(BuiltIn::WorkGroupId)), _) => vector(&Symbol::Group),
            (Some(Binding::BuiltIn(BuiltIn::VertexIndex)), _) => {
                self.vertex_index.map_or_else(Value::unknown, |index| {
                    Number::constant(index.into()).into()
                })
            }
            (Some(Binding::Location { .. }), _) => {
                vector(&|index| Symbol::Varying(name.unwrap_or_default().into(), index))
            }
            (None, TypeInner::Struct { members, .. }) => (members.iter())
                .map(|member| {
                    self.stage_input(member.name.as_deref(), member.ty, member.binding.as_ref())
                })
                .collect(),
            _ => Value::unknown(),
        }
    }

    fn write_output(&mut self, name: String, value: &Value) {
        let mut channels: Vec<Number> = (0..4)
            .flat_map(|index| value.part(Some(index)).numbers())
            .collect();
        for (channel, earlier) in channels
            .iter_mut()
            .zip(self.flow.outputs.get(&name).into_iter().flatten())
        {
            *channel = channel.either(earlier);
        }
        self.flow.outputs.insert(name, channels);
    }

    fn declare(&mut self, ty: Handle<Type>, initial: Option<Value>) {
        self.slot_types.push(ty);
        if let Some(state) = &mut self.state {
            state
                .slots
                .push(initial.unwrap_or_else(|| Number::constant(0.0).into()));
        }
    }

    fn call(&mut self, function: &'a Function, arguments: Vec<Value>) -> Value {
        if self.steps > 2 * STEP_BUDGET {
            self.flow
                .fetched_in_open_loop
                .extend(self.flow.reads.iter().map(|read| read.texture.clone()));
            return Value::blend(&arguments);
        }
        self.steps += 1;
        let mut frame = Frame {
            function,
            arguments,
            first_slot: self.slot_types.len(),
            values: Vec::new(),
            result: None,
            returned: None,
            broken: None,
            continued: None,
            counted: false,
        };
        let mut carried = Carried::default();
        let slices = (function.name.as_deref()).and_then(|name| self.slices.get(name).cloned());
        if let Some(slices) = slices {
            for (parameter, value) in function.arguments.iter().zip(&frame.arguments) {
                carried.keep(parameter.name.as_deref(), value);
            }
            for slice in slices {
                self.run_slice(&mut frame, slice, &mut carried);
            }
        }
        self.enter(&mut frame, function, &carried);
        self.block(&mut frame, &function.body);
        self.state = merge(self.state.take(), frame.returned);
        self.leave(frame.first_slot);
        frame.result.unwrap_or_else(Value::unknown)
    }

    fn run_slice(&mut self, frame: &mut Frame<'a>, slice: &'a Function, carried: &mut Carried<'a>) {
        self.enter(frame, slice, carried);
        // The last statement is a `return` that the whole function does not have.
        self.block(frame, &slice.body[..slice.body.len().saturating_sub(1)]);
        for (handle, name) in &slice.named_expressions {
            (frame.values[handle.index()].as_ref())
                .inspect(|value| carried.keep(Some(name), value));
        }
        if let Some(state) = &self.state {
            // Of two locals with one name, the first is the one that was declared again.
            for (handle, local) in slice.local_variables.iter().rev() {
                let value = state.slots.get(frame.first_slot + handle.index());
                carried.keep(local.name.as_deref(), value);
            }
        }
        self.leave(frame.first_slot);
    }

    fn enter(&mut self, frame: &mut Frame<'a>, function: &'a Function, carried: &Carried) {
        frame.function = function;
        frame.values = vec![None; function.expressions.len()];
        for (_, local) in function.local_variables.iter() {
            let initial = local.init.map(|init| self.value(frame, init));
            self.declare(
                local.ty,
                initial.or_else(|| carried.get(local.name.as_deref())),
            );
        }
    }

    fn leave(&mut self, first_slot: usize) {
        self.slot_types.truncate(first_slot);
        if let Some(state) = &mut self.state {
            state.slots.truncate(first_slot);
        }
    }

    fn block(&mut self, frame: &mut Frame<'a>, block: &'a [Statement]) {
        for statement in block {
            if self.state.is_none() {
                return;
            }
            self.statement(frame, statement);
        }
    }

    fn statement(&mut self, frame: &mut Frame<'a>, statement: &'a Statement) {
        match statement {
            Statement::Emit(range) => {
                for handle in range.clone() {
                    frame.values[handle.index()] = Some(self.evaluate(frame, handle));
                }
            }
            Statement::Block(block) => self.block(frame, block),
            Statement::If {
                condition,
                accept,
                reject,
            } => self.branch(frame, *condition, accept, reject),
            Statement::Switch { selector, cases } => self.switch(frame, *selector, cases),
            Statement::Loop {
                body,
                continuing,
                break_if,
            } => self.repeat(frame, body, continuing, *break_if),
            Statement::Break => frame.broken = merge(frame.broken.take(), self.state.take()),
            Statement::Continue => {
                frame.continued = merge(frame.continued.take(), self.state.take())
            }
            Statement::Kill => self.discarded = merge(self.discarded.take(), self.state.take()),
            Statement::Return { value } => {
                if let Some(value) = value.map(|value| self.value(frame, value)) {
                    frame.result = Some(
                        frame
                            .result
                            .take()
                            .map_or(value.clone(), |earlier| earlier.either(&value)),
                    );
                }
                frame.returned = merge(frame.returned.take(), self.state.take());
            }
            Statement::Store { pointer, value } => {
                let (pointer, value) = (self.value(frame, *pointer), self.value(frame, *value));
                self.store(&pointer, &value);
            }
            Statement::Atomic { pointer, .. } => {
                let pointer = self.value(frame, *pointer);
                self.store(&pointer, &Value::unknown());
            }
            Statement::ImageStore {
                image,
                coordinate,
                value,
                ..
            }
            | Statement::ImageAtomic {
                image,
                coordinate,
                value,
                ..
            } => {
                let [image, coordinate, value] =
                    [image, coordinate, value].map(|operand| self.value(frame, *operand));
                let image = self.resource_name(&image);
                if let Statement::ImageAtomic { fun, .. } = statement {
                    self.flow.atomics.insert(image.clone(), *fun);
                } else if value
                    .part(Some(0))
                    .numbers()
                    .first()
                    .and_then(Number::known)
                    == Some(0.0)
                {
                    self.flow.zeroed.insert(image.clone());
                }
                self.write_output(image.to_string(), &value);
                self.note_store(image, &coordinate);
            }
            Statement::Call {
                function,
                arguments,
                result,
            } => {
                let arguments = arguments
                    .iter()
                    .map(|argument| self.value(frame, *argument))
                    .collect();
                let value = self.call(&self.module.functions[*function], arguments);
                if let Some(result) = result {
                    frame.values[result.index()] = Some(value);
                }
            }
            _ => {}
        }
    }

    fn branch(
        &mut self,
        frame: &mut Frame<'a>,
        condition: Handle<Expression>,
        accept: &'a Block,
        reject: &'a Block,
    ) {
        if let Some(known) = self.value(frame, condition).known() {
            let (taken, passed) = if known != 0.0 {
                (accept, reject)
            } else {
                (reject, accept)
            };
            frame.counted |= matches!(passed.last(), Some(Statement::Break));
            return self.block(frame, taken);
        }
        let before = self.state.clone();
        self.block(frame, accept);
        let accepted = std::mem::replace(&mut self.state, before);
        self.block(frame, reject);
        self.state = merge(accepted, self.state.take());
    }

    fn switch(
        &mut self,
        frame: &mut Frame<'a>,
        selector: Handle<Expression>,
        cases: &'a [SwitchCase],
    ) {
        let label = |case: &SwitchCase| match case.value {
            SwitchValue::I32(value) => Some(f64::from(value)),
            SwitchValue::U32(value) => Some(f64::from(value)),
            SwitchValue::Default => None,
        };
        let known = self.value(frame, selector).known();
        let chosen = known.filter(|_| cases.iter().any(|case| label(case) == known));
        let outer = (frame.broken.take(), frame.counted);
        let before = self.state.take();
        for case in cases {
            if known.is_none() || label(case) == chosen {
                self.state = merge(self.state.take(), before.clone());
            }
            self.block(frame, &case.body);
            if !case.fall_through {
                frame.broken = merge(frame.broken.take(), self.state.take());
            }
        }
        self.state = frame.broken.take();
        (frame.broken, frame.counted) = outer;
    }

    fn repeat(
        &mut self,
        frame: &mut Frame<'a>,
        body: &'a Block,
        continuing: &'a Block,
        break_if: Option<Handle<Expression>>,
    ) {
        let outer = (frame.broken.take(), frame.continued.take(), frame.counted);
        while let Some(before) = self.state.clone() {
            let exits_before = (frame.broken.clone(), frame.returned.clone());
            self.turn(frame, body, continuing, break_if);
            let Some(after) = self
                .state
                .as_mut()
                .filter(|_| !frame.counted || self.steps > STEP_BUDGET)
            else {
                continue;
            };
            // Its length is unknown: forget the variables' values, and let one turn stand for all.
            after.slots = after.slots.roughened();
            if self.steps <= STEP_BUDGET {
                after.fetches = before.fetches;
                (frame.broken, frame.returned) = exits_before;
                self.open_loops += 1;
                self.turn(frame, body, continuing, break_if);
                self.open_loops -= 1;
            } else {
                self.flow
                    .fetched_in_open_loop
                    .extend(after.fetches.keys().cloned());
            }
            break;
        }
        self.state = merge(self.state.take(), frame.broken.take());
        (frame.broken, frame.continued, frame.counted) = outer;
    }

    fn turn(
        &mut self,
        frame: &mut Frame<'a>,
        body: &'a Block,
        continuing: &'a Block,
        break_if: Option<Handle<Expression>>,
    ) {
        self.steps += 1;
        frame.counted = false;
        self.block(frame, body);
        self.state = merge(self.state.take(), frame.continued.take());
        self.block(frame, continuing);
        if let Some(condition) = break_if.filter(|_| self.state.is_some()) {
            match self.value(frame, condition).known() {
                Some(0.0) => frame.counted = true,
                Some(_) => frame.broken = merge(frame.broken.take(), self.state.take()),
                None => frame.broken = merge(frame.broken.take(), self.state.clone()),
            }
        }
    }

    fn store(&mut self, pointer: &Value, value: &Value) {
        let Value::Pointer(place) = pointer else {
            return;
        };
        match place.root {
            Root::Slot(slot) => {
                let widths = self.widths(self.slot_types[slot], &place.path);
                if let Some(state) = &mut self.state {
                    let stored = state.slots.get(slot).with(&place.path, &widths, value);
                    state.slots.set(slot, stored);
                }
            }
            Root::Resource(global) => {
                if matches!(
                    self.module.global_variables[global].space,
                    AddressSpace::Storage { .. }
                ) {
                    self.flow
                        .buffers_written
                        .insert(self.resource_name(pointer));
                }
            }
        }
    }

    /// How many parts a value of type `ty` has at each step of `path`.
    fn widths(&self, ty: Handle<Type>, path: &[Option<usize>]) -> Vec<Option<usize>> {
        let deeper = |width: usize, inner: Handle<Type>| {
            let mut widths = vec![Some(width).filter(|width| *width <= MAX_PARTS)];
            widths.extend(self.widths(inner, &path[1..]));
            widths
        };
        match (&self.module.types[ty].inner, path.first()) {
            (TypeInner::Vector { size, .. }, _) => vec![Some(*size as usize)],
            (TypeInner::Matrix { columns, rows, .. }, _) => {
                vec![Some(*columns as usize), Some(*rows as usize)]
            }
            (
                TypeInner::Array {
                    base,
                    size: naga::ArraySize::Constant(size),
                    ..
                },
                Some(_),
            ) => deeper(size.get() as usize, *base),
            (TypeInner::Struct { members, .. }, Some(Some(index))) => {
                deeper(members.len(), members[*index].ty)
            }
            _ => Vec::new(),
        }
    }

    pub fn resource_name(&self, resource: &Value) -> Rc<str> {
        match resource {
            Value::Pointer(place) => match place.root {
                Root::Resource(global) => self.module.global_variables[global]
                    .name
                    .as_deref()
                    .unwrap_or_default()
                    .into(),
                Root::Slot(_) => "".into(),
            },
            _ => "".into(),
        }
    }
}

/// The key of a vertex's position in [`Flow::outputs`].
pub const POSITION_KEY: &str = "@position";

/// The key of a fragment's depth in [`Flow::outputs`].
pub const DEPTH_KEY: &str = "@depth";

/// The key of the stage output at `location` in [`Flow::outputs`].
pub fn location_key(location: u32) -> String {
    format!("@{location}")
}

fn output_key(binding: Option<&Binding>) -> String {
    match binding {
        Some(Binding::Location { location, .. }) => location_key(*location),
        Some(Binding::BuiltIn(naga::BuiltIn::Position { .. })) => POSITION_KEY.to_owned(),
        Some(Binding::BuiltIn(BuiltIn::FragDepth)) => DEPTH_KEY.to_owned(),
        _ => "@builtin".to_owned(),
    }
}
