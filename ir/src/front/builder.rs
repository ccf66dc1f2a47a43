//! Emits scalar code for operations on whole values.

use std::collections::HashMap;

use super::item::{Item, Value};
use crate::code::op::{Kind, Op, Operation};
use crate::code::types::Type;
use crate::code::{
    Action, Constant, Control, Grain, ImageAccess, Instruction, Label, Level, Modelled, Named,
    Override, Register, Shader, Site, Space,
};

/// Every invocation copies the registers, so more would make a replay too slow to be of use.
const MAX_REGISTERS: usize = 1 << 20;
const MAX_INSTRUCTIONS: usize = 1 << 21;

/// Where a function takes its arguments and leaves its result.
#[derive(Clone)]
pub(super) struct Signature {
    pub start: Label,
    pub parameters: Vec<Item>,
    pub result: Option<Value>,
}

#[derive(Default)]
pub(super) struct Builder {
    pub shader: Shader,
    /// Of the code that is emitted now.
    pub site: Site,
    pub named: Option<Named>,
    /// Operations are done at once, as outside functions.
    pub folds: bool,
    /// The operations that are emitted now are `precise`.
    pub is_precise: bool,
    labels: Vec<u32>,
    /// The overrides that each value computed from them at compile time depends on.
    derived: HashMap<Register, Vec<usize>>,
}

impl Builder {
    pub fn emit(&mut self, instruction: Instruction) {
        let shader = &mut self.shader;
        match &instruction {
            Instruction::Load { at, .. } | Instruction::Store { at, .. } => {
                shader.is_cooperative |= at.space == Space::Workgroup;
            }
            Instruction::Atomic { at, .. } if at.space == Space::Buffer => {
                shader.has_device_atomics = true
            }
            Instruction::Atomic { .. }
            | Instruction::Control(Control::Barrier { waits: true, .. }) => {
                shader.is_cooperative = true
            }
            Instruction::Image(access) => {
                shader.has_device_atomics |= matches!(access.action, Action::Atomic(_))
            }
            Instruction::Control(Control::Derivative { grain, .. }) => match grain {
                Grain::ForLevel => shader.chooses_levels = true,
                _ => shader.takes_derivatives = true,
            },
            Instruction::Control(Control::Subgroup { .. }) => {
                (shader.uses_subgroups, shader.is_cooperative) = (true, true)
            }
            _ => {}
        }
        shader.code.push(instruction);
        shader.sites.push(self.site);
    }

    pub fn control(&mut self, control: Control) {
        self.emit(Instruction::Control(control));
    }

    pub fn check_size(&self, more: u32) -> Modelled<()> {
        let Shader {
            code, registers, ..
        } = &self.shader;
        match registers.len() + more as usize > MAX_REGISTERS || code.len() > MAX_INSTRUCTIONS {
            true => Err("a shader of this size".into()),
            false => Ok(()),
        }
    }

    pub fn register(&mut self, number: f64) -> Register {
        self.shader.registers.push(number);
        self.shader.registers.len() as Register - 1
    }

    /// Consecutive registers for a value.
    pub fn fresh(&mut self, ty: Type) -> Modelled<Value> {
        self.check_size(ty.width())?;
        let registers = (0..ty.width()).map(|_| self.register(0.0)).collect();
        Ok(Value { registers, ty })
    }

    pub fn constant(&mut self, kind: Kind, number: f64) -> Value {
        let register = self.register(number);
        self.shader.constants.push(Constant {
            register,
            kind,
            site: self.site,
            named: self.named,
            overridden: None,
        });
        Value::vector(kind, vec![register])
    }

    /// `value`, with its constants made anew on the current line. SPIR-V's own are on none.
    pub fn placed(&mut self, mut value: Value) -> Value {
        for register in &mut value.registers {
            if let Some(index) = self.constant_index(*register) {
                let number = self.shader.registers[*register as usize];
                let original = self.shader.constants[index];
                *register = self.constant(original.kind, number).first();
                let last = self.shader.constants.len() - 1;
                self.shader.constants[last].overridden = original.overridden;
            }
        }
        value
    }

    pub fn zero(&mut self, ty: Type) -> Modelled<Value> {
        self.check_size(ty.width())?;
        let registers = vec![self.constant(ty.kind(), 0.0).first(); ty.width() as usize];
        Ok(Value { registers, ty })
    }

    /// What a constant holds, unless the host can change it.
    pub fn known(&self, register: Register) -> Option<f64> {
        let constant = self.shader.constants[self.constant_index(register)?];
        (constant.overridden.is_none()).then(|| self.shader.registers[register as usize])
    }

    /// Lets the host set a constant.
    pub fn make_overridable(&mut self, value: &Value, id: Option<u32>, name: &str) {
        let Some(constant) = self.constant_index(value.first()) else {
            return;
        };
        let overrides = &mut self.shader.overrides;
        let known = (overrides.iter()).position(|known| known.id == id && known.name == name);
        self.shader.constants[constant].overridden = Some(known.unwrap_or(overrides.len()));
        overrides.extend(known.is_none().then(|| Override {
            id,
            name: name.to_owned(),
            site: self.site,
            kind: value.kind(),
            value: self.shader.registers[value.first() as usize],
            is_fixed: false,
        }));
    }

    fn overrides_behind(&self, register: Register) -> Vec<usize> {
        match self.constant_index(register) {
            Some(index) => Vec::from_iter(self.shader.constants[index].overridden),
            None => self.derived.get(&register).cloned().unwrap_or_default(),
        }
    }

    /// A constant that the code's shape rests on, which fixes the overrides behind it.
    pub fn size(&mut self, register: Register) -> u32 {
        for index in self.overrides_behind(register) {
            self.shader.overrides[index].is_fixed = true;
        }
        self.shader.registers[register as usize] as u32
    }

    fn constant_index(&self, register: Register) -> Option<usize> {
        let constants = &self.shader.constants;
        (constants.binary_search_by_key(&register, |constant| constant.register)).ok()
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(0);
        self.labels.len() as Label - 1
    }

    pub fn place(&mut self, label: Label) {
        self.labels[label as usize] = self.shader.code.len() as u32;
    }

    pub fn branch(&mut self, condition: &Value, otherwise: Label) {
        let condition = condition.first();
        self.control(Control::Branch {
            condition,
            otherwise,
        });
    }

    pub fn finish(mut self) -> Shader {
        for instruction in &mut self.shader.code {
            if let Instruction::Control(
                Control::Jump(label)
                | Control::Repeat(label)
                | Control::Call(label)
                | Control::Loop { end: label }
                | Control::Branch {
                    otherwise: label, ..
                },
            ) = instruction
            {
                *label = self.labels[*label as usize];
            }
        }
        self.shader
    }

    /// Applies `op` component by component. A scalar goes with every component.
    pub fn map(&mut self, op: Op, kind: Kind, operands: &[&Value]) -> Value {
        let widths = operands.iter().map(|operand| operand.registers.len());
        let lanes = (0..widths.max().unwrap_or(1)).map(|lane| {
            let mut args = [0; 4];
            for (arg, operand) in args.iter_mut().zip(operands) {
                *arg = operand.registers[lane % operand.registers.len()];
            }
            let (mut number, mut behind) = (0.0, Vec::new());
            if self.folds {
                let result = op.apply(kind, args.map(|arg| self.shader.registers[arg as usize]));
                number = kind.number(kind.bits(result));
                let used = args[..operands.len()].iter();
                behind.extend(used.flat_map(|&arg| self.overrides_behind(arg)));
                if behind.is_empty() {
                    return self.constant(kind, number).first();
                }
            }
            let (to, count) = (self.register(number), operands.len() as u8);
            behind.sort_unstable();
            behind.dedup();
            self.derived.extend(self.folds.then_some((to, behind)));
            let operation = Operation {
                op,
                kind,
                from: operands[0].kind(),
                is_precise: self.is_precise,
            };
            self.emit(Instruction::Compute {
                operation,
                to,
                args,
                count,
            });
            to
        });
        let mut result = Value::vector(kind, lanes.collect());
        if let Some((columns, rows)) = operands.iter().find_map(|operand| operand.ty.grid()) {
            result.ty = Type::matrix(kind, columns, rows);
        }
        result
    }

    /// The same, where the result is of the first operand's kind.
    pub fn op(&mut self, op: Op, operands: &[&Value]) -> Value {
        self.map(op, operands[0].kind(), operands)
    }

    pub fn copy(&mut self, to: &Value, from: &Value) {
        for (&to, &from) in to.registers.iter().zip(&from.registers) {
            self.emit(Instruction::Move { to, from });
        }
    }

    pub fn picked(&mut self, from: Register, index: u32) -> Register {
        if self.folds {
            return from;
        }
        self.pick(from, index, false)
    }

    pub fn pick(&mut self, from: Register, index: u32, is_stored: bool) -> Register {
        let to = self.register(0.0);
        self.emit(Instruction::Pick {
            to,
            from,
            index,
            is_stored,
        });
        to
    }

    pub fn part(&mut self, whole: &Value, index: u32) -> Modelled<Value> {
        let (ty, start, _) = whole.ty.part(index).ok_or("an index past its array")?;
        let mut registers = whole.registers[start as usize..][..ty.width() as usize].to_vec();
        if matches!(whole.ty, Type::Sequence { .. }) {
            for register in &mut registers {
                *register = self.picked(*register, index);
            }
        }
        Ok(Value { registers, ty })
    }

    pub fn swizzle(&mut self, vector: &Value, pattern: impl Iterator<Item = u32>) -> Value {
        let lanes = pattern.map(|index| self.picked(vector.registers[index as usize], index));
        Value::vector(vector.kind(), lanes.collect())
    }

    pub fn derivative(&mut self, of: &Value, axis: usize, grain: Grain) -> Value {
        let lanes = of.registers.iter().map(|&from| {
            let to = self.register(0.0);
            self.control(Control::Derivative {
                to,
                from,
                axis,
                grain,
            });
            to
        });
        Value::vector(of.kind(), lanes.collect())
    }

    /// The level that the derivatives of `coordinates` choose.
    pub fn implicit_level(&mut self, coordinates: &[Register], bias: Option<Register>) -> Level {
        let coordinates = Value::vector(Kind::Float, coordinates.to_vec());
        let along = [0, 1].map(|axis| {
            self.derivative(&coordinates, axis, Grain::ForLevel)
                .registers
        });
        Level::Gradients { along, bias }
    }

    /// `place` is the coordinates and the offset.
    pub fn image(
        &mut self,
        image: &Value,
        place: [Vec<Register>; 2],
        action: Action,
        result: Type,
    ) -> Modelled<Value> {
        let ([coordinates, offset], result) = (place, self.fresh(result)?);
        self.emit(Instruction::Image(Box::new(ImageAccess {
            image: image.first(),
            coordinates,
            offset,
            action,
            kind: result.kind(),
            to: result.registers.clone(),
        })));
        Ok(result)
    }

    pub fn call(&mut self, callee: &Signature, arguments: Vec<Item>) -> Modelled<Option<Value>> {
        for (parameter, argument) in callee.parameters.iter().zip(arguments) {
            match parameter {
                Item::Value(parameter) => self.copy(parameter, &argument.value()?),
                Item::Pointer(parameter) => {
                    let from = self.flattened(argument.pointer()?.at);
                    let to = parameter.at.base;
                    self.emit(Instruction::Move { to, from });
                }
            }
        }
        self.control(Control::Call(callee.start));
        let Some(result) = &callee.result else {
            return Ok(None);
        };
        // The next call of the same function overwrites its result.
        let kept = self.fresh(result.ty.clone())?;
        self.copy(&kept, result);
        Ok(Some(kept))
    }
}
