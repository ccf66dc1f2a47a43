//! What an expression stands for while it is compiled: a value in registers, or a pointer.

use crate::code::op::Kind;
use crate::code::types::Type;
use crate::code::{Address, Modelled, Register, Space};

#[derive(Clone, Debug)]
pub(super) struct Value {
    pub registers: Vec<Register>,
    pub ty: Type,
}

impl Value {
    pub fn vector(kind: Kind, registers: Vec<Register>) -> Self {
        let ty = Type::vector(kind, registers.len());
        Self { registers, ty }
    }

    pub fn compose(ty: Type, parts: &[Self]) -> Self {
        let registers = parts.iter().flat_map(|part| &part.registers);
        Self {
            registers: registers.copied().collect(),
            ty,
        }
    }

    pub fn kind(&self) -> Kind {
        self.ty.kind()
    }

    pub fn first(&self) -> Register {
        self.registers[0]
    }

    pub fn lane(&self, index: usize) -> Self {
        Self::vector(self.kind(), vec![self.registers[index]])
    }

    pub fn lanes(&self) -> Vec<Self> {
        (0..self.registers.len()).map(|at| self.lane(at)).collect()
    }
}

#[derive(Clone, Debug)]
pub(super) struct Pointer {
    pub at: Address,
    pub ty: Type,
    /// The constant indices that the author wrote on the way here.
    pub picks: Vec<u32>,
}

impl Pointer {
    pub fn new(space: Space, base: Register, ty: Type) -> Self {
        let at = Address {
            space,
            base,
            offset: 0,
        };
        let picks = Vec::new();
        Self { at, ty, picks }
    }

    pub fn scalars(&self) -> Vec<(Kind, Address)> {
        let scalars = (0..).zip(self.ty.scalars());
        let placed = scalars.map(|(order, (kind, bytes))| {
            let offset = self.at.offset + self.at.space.distance(bytes, order);
            (kind, Address { offset, ..self.at })
        });
        placed.collect()
    }
}

/// What an expression stands for.
#[derive(Clone, Debug)]
pub(super) enum Item {
    Value(Value),
    Pointer(Pointer),
}

impl Item {
    pub fn value(self) -> Modelled<Value> {
        match self {
            Self::Value(value) => Ok(value),
            Self::Pointer(_) => Err("a pointer used as a value".into()),
        }
    }

    pub fn pointer(self) -> Modelled<Pointer> {
        match self {
            Self::Pointer(pointer) => Ok(pointer),
            Self::Value(_) => Err("a value used as a pointer".into()),
        }
    }
}
