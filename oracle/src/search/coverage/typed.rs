//! What naga knows of a text's expressions that its tokens do not show.

use naga::valid::{Capabilities, FunctionInfo, ValidationFlags, Validator};
use naga::{ArraySize, BinaryOperator, Expression, Module, ScalarKind, TypeInner};
use std::collections::HashMap;

/// What only types can tell about the text. An expression that naga folds is not here.
#[derive(Default)]
pub(super) struct Typed {
    /// By the byte at which a `select` starts: how many components its condition has.
    pub selects: HashMap<usize, usize>,
    /// The bytes of each `a | b` and `a & b` of two booleans, by where they start.
    pub eager: HashMap<usize, usize>,
    /// By the byte at which `base[index]` ends: where it starts, and the length unless it is a buffer's.
    pub indexes: HashMap<usize, (usize, Option<u32>)>,
}

impl Typed {
    pub fn all(module: &Module) -> Self {
        let mut typed = Self::default();
        let mut validator = Validator::new(ValidationFlags::empty(), Capabilities::all());
        if let Ok(info) = validator.validate(module) {
            for (handle, function) in module.functions.iter() {
                typed.add(module, function, &info[handle]);
            }
            for (index, point) in module.entry_points.iter().enumerate() {
                typed.add(module, &point.function, info.get_entry_point(index));
            }
        }
        typed
    }

    pub fn add(&mut self, module: &Module, function: &naga::Function, info: &FunctionInfo) {
        let inner = |handle: naga::Handle<Expression>| info[handle].ty.inner_with(&module.types);
        for (handle, expression) in function.expressions.iter() {
            let Some(bytes) = function.expressions.get_span(handle).to_range() else {
                continue;
            };
            match *expression {
                Expression::Select { condition, .. } => {
                    let components = match *inner(condition) {
                        TypeInner::Vector { size, .. } => size as usize,
                        _ => 1,
                    };
                    self.selects.insert(bytes.start, components);
                }
                Expression::Binary {
                    op: BinaryOperator::And | BinaryOperator::InclusiveOr,
                    ..
                } if matches!(inner(handle), TypeInner::Scalar(scalar) if scalar.kind == ScalarKind::Bool) =>
                {
                    // The last of a chain is the whole of it.
                    self.eager.insert(bytes.start, bytes.end);
                }
                Expression::Access { base, .. } => {
                    let pointee = inner(base).pointer_base_type();
                    let pointee = pointee.as_ref().map(|ty| ty.inner_with(&module.types));
                    let length = match *pointee.unwrap_or(inner(base)) {
                        TypeInner::Vector { size, .. }
                        | TypeInner::Matrix { columns: size, .. } => Some(size as u32),
                        TypeInner::Array { size, .. } => match size {
                            ArraySize::Constant(length) => Some(length.get()),
                            ArraySize::Dynamic => None,
                            ArraySize::Pending(_) => continue,
                        },
                        _ => continue,
                    };
                    self.indexes.insert(bytes.end, (bytes.start, length));
                }
                _ => {}
            }
        }
    }
}
