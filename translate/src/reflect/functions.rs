//! The functions that a library offers.

use crate::tree::{Class, Direction, Field, FunctionId, Module, Type};
use crate::wgsl::type_name;

/// A function of a library.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Function {
    /// Its GLSL name, which overloads share.
    pub glsl_name: String,
    /// Its WGSL name.
    pub name: String,
    /// Its parameters in the WGSL.
    pub parameters: Vec<Parameter>,
    /// What it returns.
    pub result: Option<ValueType>,
}

/// A parameter of a library's function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its WGSL name.
    pub name: String,
    /// Its type, or the type that it points to.
    pub ty: ValueType,
    /// Whether it is `out` or `inout`, and so a pointer in the WGSL.
    pub is_written: bool,
    /// Whether the function is given its value, as it is of all but `out`.
    pub is_read: bool,
    /// Whether it is the sampler of the texture before it, which the GLSL passes as one.
    pub is_split_sampler: bool,
}

/// A type in both languages.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ValueType {
    /// As GLSL spells it.
    pub glsl: String,
    /// As WGSL spells it.
    pub wgsl: String,
    /// What a test needs to build a value of it.
    #[doc(hidden)]
    pub shape: Composition,
}

#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Composition {
    Bool,
    Int,
    Uint,
    Float,
    /// A vector, a matrix or an array.
    Repeated(Box<ValueType>, u32),
    /// Each field's GLSL name, WGSL name and type.
    Struct(Vec<(String, String, ValueType)>),
    /// A texture or a sampler.
    Opaque,
}

pub(super) fn of(module: &Module, id: FunctionId) -> Function {
    let function = &module[id];
    let parameter = |&param: &_| {
        let variable: &crate::tree::Variable = &module[param];
        Parameter {
            name: variable.name.to_string(),
            ty: value_type(module, &variable.ty),
            is_written: variable.class != Class::Parameter(Direction::In),
            is_read: variable.class != Class::Parameter(Direction::Out),
            is_split_sampler: variable.split_from.is_some(),
        }
    };
    Function {
        glsl_name: super::collect::glsl_name(module, &function.name),
        name: function.name.to_string(),
        parameters: function.params.iter().map(parameter).collect(),
        result: (function.result != Type::Void).then(|| value_type(module, &function.result)),
    }
}

fn value_type(module: &Module, ty: &Type) -> ValueType {
    let glsl_name = |name: &str| super::collect::glsl_name(module, name);
    let field = |Field { name, ty, .. }: &Field| {
        (glsl_name(name), name.to_string(), value_type(module, ty))
    };
    let shape = match (ty, ty.element()) {
        (_, Some((element, count))) => {
            Composition::Repeated(Box::new(value_type(module, &element)), count)
        }
        (Type::Struct(id), _) => {
            Composition::Struct(module[*id].fields.iter().map(field).collect())
        }
        (&Type::BOOL, _) => Composition::Bool,
        (&Type::INT, _) => Composition::Int,
        (&Type::UINT, _) => Composition::Uint,
        (Type::Scalar(_), _) => Composition::Float,
        _ => Composition::Opaque,
    };
    let glsl = match ty.innermost() {
        Type::Struct(id) => {
            ty.spelling(module)
                .replacen(&*module[*id].name, &glsl_name(&module[*id].name), 1)
        }
        _ => ty.spelling(module),
    };
    ValueType {
        glsl,
        wgsl: type_name(module, &ty.with_plain_lengths()),
        shape,
    }
}
