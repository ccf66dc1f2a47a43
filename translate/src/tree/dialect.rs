//! What the passes may ask about the language that a shader was written in.

use super::{BuiltinValue, Expr, Module, Type};

pub(crate) trait Dialect: std::fmt::Debug {
    /// As messages name it.
    fn name(&self) -> &'static str;

    /// The type as an author would write it.
    fn type_name(&self, module: &Module, ty: &Type) -> String;

    /// The name for a built-in input or output that a lowering adds.
    fn variable_name(&self, module: &Module, builtin: BuiltinValue) -> &'static str;

    /// Whether an author may not declare this name.
    fn is_reserved(&self, name: &str) -> bool;

    /// Whether a load out of range gives zero, and a store out of range does nothing.
    fn checks_bounds(&self) -> bool;

    /// Whether `expr` is a call of the built-in function or the constructor of this name.
    fn is_call_of(&self, module: &Module, name: &str, expr: &Expr) -> bool;

    /// The value as a `ty`, if the language converts it unasked.
    fn coerce(&self, expr: Expr, ty: &Type) -> Option<Expr>;
}
