//! The one machine: what each instruction does, whatever a value is.
//!
//! [`crate::replay`] runs it on numbers, and [`crate::symbolic`] on terms. They differ in control
//! alone: a replay follows one path of many invocations, and a symbolic run all paths of one.

use crate::code::op::{Kind, Operation};
use crate::code::{Address, Atomic, Control, ImageAccess, Instruction, Modelled, Register};

pub trait Machine {
    type Value: Copy;

    fn get(&mut self, register: Register) -> Self::Value;
    fn set(&mut self, register: Register, value: Self::Value);
    fn compute(&mut self, operation: Operation, args: &[Self::Value]) -> Self::Value;
    /// A value that the author chose as the component or element `index`.
    fn pick(&mut self, value: Self::Value, index: u32) -> Self::Value;
    /// The address of one of `count` elements.
    fn index(&mut self, of: Address, index: Self::Value, stride: u32, count: u32) -> Self::Value;
    fn load(&mut self, at: Address, kind: Kind) -> Modelled<Self::Value>;
    fn store(&mut self, at: Address, kind: Kind, value: Self::Value) -> Modelled<()>;
    /// Gives the old value.
    fn atomic(&mut self, at: Address, kind: Kind, atomic: Atomic) -> Modelled<Self::Value>;
    fn length(&mut self, of: Address, stride: u32) -> Modelled<Self::Value>;
    /// Gives a value for each register of `access.to`.
    fn image(&mut self, access: &ImageAccess) -> Modelled<Vec<Self::Value>>;

    /// Executes an instruction, or hands it back if it is one of control.
    #[inline]
    fn step(&mut self, instruction: &Instruction) -> Modelled<Option<Control>> {
        let (to, value) = match *instruction {
            Instruction::Control(control) => return Ok(Some(control)),
            Instruction::Compute {
                operation,
                to,
                args,
                count,
            } => {
                let mut values = [self.get(args[0]); 4];
                for at in 1..count.into() {
                    values[at] = self.get(args[at]);
                }
                (to, self.compute(operation, &values[..count.into()]))
            }
            Instruction::Move { to, from } => (to, self.get(from)),
            Instruction::Fill { to, count, from } => {
                let filler = self.get(from);
                (to..to + count).for_each(|to| self.set(to, filler));
                return Ok(None);
            }
            Instruction::Pick {
                to, from, index, ..
            } => {
                let value = self.get(from);
                (to, self.pick(value, index))
            }
            Instruction::Index {
                to,
                of,
                index,
                stride,
                count,
            } => {
                let index = self.get(index);
                (to, self.index(of, index, stride, count))
            }
            Instruction::Load { to, at, kind } => (to, self.load(at, kind)?),
            Instruction::Store { from, at, kind } => {
                let value = self.get(from);
                return self.store(at, kind, value).map(|()| None);
            }
            Instruction::Atomic {
                to,
                at,
                kind,
                atomic,
            } => (to, self.atomic(at, kind, atomic)?),
            Instruction::Length { to, of, stride } => (to, self.length(of, stride)?),
            Instruction::Image(ref access) => {
                for (&to, value) in access.to.iter().zip(self.image(access)?) {
                    self.set(to, value);
                }
                return Ok(None);
            }
        };
        self.set(to, value);
        Ok(None)
    }
}
