//! Emits the code that declares memory, points into it, and reads and writes it.

use super::builder::Builder;
use super::item::{Pointer, Value};
use crate::code::op::Kind;
use crate::code::types::Type;
use crate::code::{Address, Atomic, BUFFER_SPAN, Binding, Instruction, Modelled, Register, Space};

impl Builder {
    /// A pointer to a value's registers, which are copied if they are not consecutive.
    pub fn addressed(&mut self, value: &Value) -> Modelled<Pointer> {
        let mut start = value.registers.first().copied().unwrap_or(0);
        if !value.registers.iter().zip(start..).all(|(a, b)| *a == b) {
            let copy = self.fresh(value.ty.clone())?;
            self.copy(&copy, value);
            start = copy.first();
        }
        let base = self.register(start.into());
        Ok(Pointer::new(Space::Private, base, value.ty.clone()))
    }

    /// A variable that holds `initial`, or else `filler` in every scalar, from this instruction on.
    pub fn variable(
        &mut self,
        ty: Type,
        initial: Option<&Value>,
        filler: Register,
    ) -> Modelled<(Pointer, Value)> {
        let storage = self.fresh(ty)?;
        match (initial, storage.registers.first()) {
            (Some(initial), _) => self.copy(&storage, initial),
            (None, Some(&to)) => self.emit(Instruction::Fill {
                to,
                count: storage.ty.width(),
                from: filler,
            }),
            (None, None) => {}
        }
        Ok((self.addressed(&storage)?, storage))
    }

    pub fn shared(&mut self, ty: Type) -> Modelled<Pointer> {
        self.check_size(self.shader.shared.saturating_add(ty.width()))?;
        let base = self.register(self.shader.shared.into());
        self.shader.shared_variables.push(self.shader.shared);
        self.shader.shared += ty.width();
        Ok(Pointer::new(Space::Workgroup, base, ty))
    }

    /// An array of textures takes a binding for each element.
    pub fn resource(&mut self, space: Space, declared: Binding) -> Pointer {
        let (whole, mut each) = (declared.ty.clone(), declared);
        let (count, span) = match space {
            Space::Handle => (whole.width().max(1), 1),
            _ => (1, BUFFER_SPAN),
        };
        while let (Space::Handle, Type::Sequence { item, .. }) = (space, &each.ty) {
            each.ty = (**item).clone();
        }
        let base = self.register((self.shader.bindings.len() as u64 * span) as f64);
        let elements = (0..count).map(|element| Binding {
            element,
            ..each.clone()
        });
        self.shader.bindings.extend(elements);
        Pointer::new(space, base, whole)
    }

    pub fn member(&mut self, mut of: Pointer, index: u32) -> Modelled<Pointer> {
        let Some((ty, start, bytes)) = of.ty.part(index) else {
            let index = self.constant(Kind::Uint, index.into());
            return self.element(of, &index);
        };
        if matches!(of.ty, Type::Sequence { .. }) && of.at.space != Space::Handle {
            of.picks.push(index);
        }
        let offset = of.at.offset.checked_add(of.at.space.distance(bytes, start));
        of.at.offset = offset.ok_or("an index past 4 GiB")?;
        Ok(Pointer { ty, ..of })
    }

    pub fn element(&mut self, of: Pointer, index: &Value) -> Modelled<Pointer> {
        let Type::Sequence {
            item,
            count,
            stride,
        } = &of.ty
        else {
            return Err("a computed index into a struct".into());
        };
        let space = of.at.space;
        let to = self.register(0.0);
        self.emit(Instruction::Index {
            to,
            of: of.at,
            index: index.first(),
            stride: space.distance(*stride, item.width()),
            count: *count,
        });
        Ok(Pointer {
            picks: of.picks,
            ..Pointer::new(space, to, (**item).clone())
        })
    }

    /// A pointer as one register.
    pub fn flattened(&mut self, of: Address) -> Register {
        if of.offset == 0 {
            return of.base;
        }
        let (to, index) = (self.register(0.0), self.register(0.0));
        self.emit(Instruction::Index {
            to,
            of,
            index,
            stride: 0,
            count: 1,
        });
        to
    }

    pub fn load(&mut self, from: &Pointer) -> Modelled<Value> {
        self.check_size(from.ty.width())?;
        let mut registers = Vec::new();
        for (kind, at) in from.scalars() {
            if at.space == Space::Handle {
                registers.push(self.flattened(at));
                continue;
            }
            let to = self.register(0.0);
            self.emit(Instruction::Load { to, at, kind });
            let picks = from.picks.iter();
            registers.push(picks.fold(to, |from, &index| self.picked(from, index)));
        }
        let ty = from.ty.clone();
        Ok(Value { registers, ty })
    }

    pub fn store(&mut self, to: &Pointer, value: &Value) {
        for ((kind, at), &from) in to.scalars().into_iter().zip(&value.registers) {
            let picks = to.picks.iter();
            let from = picks.fold(from, |from, &index| self.pick(from, index, true));
            self.emit(Instruction::Store { from, at, kind });
        }
    }

    pub fn atomic(&mut self, on: &Pointer, atomic: Atomic) -> Value {
        let (to, at, kind) = (self.register(0.0), on.at, on.ty.kind());
        self.emit(Instruction::Atomic {
            to,
            at,
            kind,
            atomic,
        });
        Value::vector(kind, vec![to])
    }

    pub fn array_length(&mut self, array: &Pointer) -> Modelled<Value> {
        let Type::Sequence { stride, .. } = array.ty else {
            return Err("the length of what is no array".into());
        };
        let (to, of) = (self.register(0.0), array.at);
        self.emit(Instruction::Length { to, of, stride });
        Ok(Value::vector(Kind::Uint, vec![to]))
    }
}
