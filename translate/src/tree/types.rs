//! Types.

use super::{BufferKind, Module, StructId, TextureKind, TextureType, VarId};
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scalar {
    Bool,
    Int,
    Uint,
    Float,
    Half,
}

impl Scalar {
    pub fn is_float(self) -> bool {
        matches!(self, Scalar::Float | Scalar::Half)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Scalar::Int | Scalar::Uint)
    }

    /// Whether it widens to `target`.
    pub fn converts_to(self, target: Scalar) -> bool {
        use Scalar::*;
        self == target || matches!((self, target), (Int, Uint) | (Int | Uint | Half, Float))
    }
}

/// How few bits a number may have. It tells overloads apart, and changes no value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precision {
    Minimum,
    Half,
    #[default]
    Full,
}

/// A type with all that its declaration says of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Declared {
    pub ty: Type,
    pub precision: Precision,
    /// Whether a matrix is stored as its transpose, if it says.
    pub transposed: Option<bool>,
}

/// An array's length. Only the count tells two types apart.
#[derive(Clone, Copy, Debug, Eq)]
pub(crate) struct Length {
    /// Zero when the array has no declared size.
    pub count: u32,
    /// The global constant that spells it.
    pub name: Option<VarId>,
}

impl PartialEq for Length {
    fn eq(&self, other: &Self) -> bool {
        self.count == other.count
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Type {
    #[default]
    Void,
    Scalar(Scalar),
    Vector(Scalar, u8),
    /// Columns, then rows.
    Matrix(Scalar, u8, u8),
    Array(Rc<Type>, Length),
    Struct(StructId),
    Texture(TextureType),
    Sampler {
        comparison: bool,
    },
    /// Only in WGSL.
    Atomic(Scalar),
    /// The type of an expression that has been reported already.
    Error,
}

impl Type {
    pub const BOOL: Type = Type::Scalar(Scalar::Bool);
    pub const INT: Type = Type::Scalar(Scalar::Int);
    pub const UINT: Type = Type::Scalar(Scalar::Uint);
    pub const FLOAT: Type = Type::Scalar(Scalar::Float);

    /// A scalar for width 1, else a vector.
    pub fn of_width(scalar: Scalar, width: u8) -> Type {
        if width == 1 {
            Type::Scalar(scalar)
        } else {
            Type::Vector(scalar, width)
        }
    }

    pub fn array(element: Type, count: u32) -> Type {
        Type::Array(Rc::new(element), Length { count, name: None })
    }

    /// The component type of a scalar, vector or matrix.
    pub fn scalar(&self) -> Option<Scalar> {
        match *self {
            Type::Scalar(scalar) | Type::Vector(scalar, _) | Type::Matrix(scalar, ..) => {
                Some(scalar)
            }
            _ => None,
        }
    }

    /// The number of components of a scalar or vector.
    pub fn width(&self) -> Option<u8> {
        match *self {
            Type::Scalar(_) => Some(1),
            Type::Vector(_, width) => Some(width),
            _ => None,
        }
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Type::Scalar(_))
    }

    pub fn is_vector(&self) -> bool {
        matches!(self, Type::Vector(..))
    }

    pub fn is_matrix(&self) -> bool {
        matches!(self, Type::Matrix(..))
    }

    pub fn is_opaque(&self) -> bool {
        matches!(self, Type::Texture(_) | Type::Sampler { .. })
    }

    pub fn is_image(&self) -> bool {
        matches!(self, Type::Texture(texture) if texture.kind == TextureKind::Image)
    }

    /// What it is, if it is a bare block.
    pub fn buffer_kind(&self, module: &Module) -> Option<BufferKind> {
        match self {
            Type::Struct(id) => module[*id].bare,
            _ => None,
        }
    }

    /// Whether WGSL cannot pass it, so that a parameter of it is replaced by its argument.
    pub fn is_bound_early(&self, module: &Module) -> bool {
        self.is_image() || (!self.is_opaque() && self.contains(module, &Type::is_opaque))
    }

    /// The same type with its array lengths spelt as numbers.
    pub fn with_plain_lengths(&self) -> Type {
        match self {
            Type::Array(element, length) => Type::array(element.with_plain_lengths(), length.count),
            _ => self.clone(),
        }
    }

    /// The same shape with other components.
    pub fn with_scalar(&self, scalar: Scalar) -> Type {
        match *self {
            Type::Scalar(_) => Type::Scalar(scalar),
            Type::Vector(_, width) => Type::Vector(scalar, width),
            Type::Matrix(_, columns, rows) => Type::Matrix(scalar, columns, rows),
            _ => self.clone(),
        }
    }

    /// What indexing gives, and how many there are.
    pub fn element(&self) -> Option<(Type, u32)> {
        match self {
            Type::Vector(scalar, width) => Some((Type::Scalar(*scalar), u32::from(*width))),
            Type::Matrix(scalar, columns, rows) => {
                Some((Type::Vector(*scalar, *rows), u32::from(*columns)))
            }
            Type::Array(element, length) => Some(((**element).clone(), length.count)),
            _ => None,
        }
    }

    /// The type under all array dimensions.
    pub fn innermost(&self) -> &Type {
        match self {
            Type::Array(element, _) => element.innermost(),
            _ => self,
        }
    }

    pub fn change_innermost(&mut self, change: impl FnOnce(&mut Type)) {
        match self {
            Type::Array(element, _) => Rc::make_mut(element).change_innermost(change),
            _ => change(self),
        }
    }

    /// The constants that spell its array lengths.
    pub fn length_names(&self) -> Vec<VarId> {
        let Type::Array(element, length) = self else {
            return Vec::new();
        };
        length
            .name
            .into_iter()
            .chain(element.length_names())
            .collect()
    }

    pub fn transposed(&self) -> Type {
        if let Type::Matrix(scalar, columns, rows) = *self {
            Type::Matrix(scalar, rows, columns)
        } else {
            self.clone()
        }
    }

    /// The index and type of each field or element.
    pub fn parts(&self, module: &Module) -> Vec<(u32, Type)> {
        match (self, self.element()) {
            (Type::Struct(id), _) => (0..)
                .zip(&module[*id].fields)
                .filter(|(_, field)| !field.removed)
                .map(|(index, field)| (index, field.ty.clone()))
                .collect(),
            (_, Some((element, count))) => {
                (0..count).map(|index| (index, element.clone())).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn converts_to(&self, target: &Type) -> bool {
        match (self.scalar(), target.scalar()) {
            (Some(from), Some(to)) => from.converts_to(to) && self.with_scalar(to) == *target,
            _ => self == target,
        }
    }

    /// Whether it, or any element or field of it, passes the test.
    pub fn contains(&self, module: &Module, test: &impl Fn(&Type) -> bool) -> bool {
        test(self)
            || match self {
                Type::Array(element, _) => element.contains(module, test),
                Type::Struct(id) => module[*id]
                    .fields
                    .iter()
                    .any(|field| !field.removed && field.ty.contains(module, test)),
                _ => false,
            }
    }

    /// How many scalars a value of it holds.
    pub fn components(&self, module: &Module) -> usize {
        match self {
            Type::Struct(id) => module[*id].fields.iter().fold(0, |sum, field| {
                field.ty.components(module).saturating_add(sum)
            }),
            _ => self.element().map_or(1, |(element, count)| {
                element.components(module).saturating_mul(count as usize)
            }),
        }
    }

    /// How many locations a varying of it takes.
    pub fn locations(&self, module: &Module) -> u32 {
        match self {
            Type::Struct(id) => module[*id]
                .fields
                .iter()
                .map(|field| field.ty.locations(module))
                .sum(),
            Type::Array(element, length) => element.locations(module) * length.count,
            Type::Matrix(_, columns, _) => u32::from(*columns),
            _ => 1,
        }
    }

    /// As the source language spells it, for messages.
    pub fn spelling(&self, module: &Module) -> String {
        module.language.type_name(module, self)
    }
}
