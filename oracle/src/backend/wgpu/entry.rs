//! One entry point of a WGSL file as naga reads it, and the layout of its types.

use std::collections::HashSet;
use std::sync::Arc;

use naga::valid::ModuleInfo;
use naga::{AddressSpace, ArraySize, Expression, Handle, ScalarKind, ShaderStage, TypeInner};

use super::runner::{Code, Module};
use crate::plan::interface::{Field, Number, WordTypes};
use crate::wgsl::Parsed;
use crate::{Error, Wgsl};

/// Only this much of a type is walked, so that a huge array costs no more than the largest real block.
const MAX_WALKED_BYTES: u32 = 1 << 22;

/// One entry point and the module around it.
pub(crate) struct Entry {
    pub file: String,
    pub text: Arc<str>,
    pub name: String,
    pub stage: ShaderStage,
    pub module: Arc<naga::Module>,
    pub info: Arc<ModuleInfo>,
    pub index: usize,
}

impl Entry {
    pub(super) fn new(
        wgsl: &Wgsl,
        file: &str,
        stage: ShaderStage,
        name: Option<&str>,
    ) -> Result<Self, Error> {
        // The device holds the module to the target's features when it makes the pipeline.
        let Parsed { text, module, info } = wgsl.parsed(file)?;
        let points = module.entry_points.iter().enumerate();
        let found: Vec<_> = points
            .filter(|(_, point)| point.stage == stage && name.is_none_or(|name| name == point.name))
            .collect();
        let kind = format!("{stage:?}").to_lowercase();
        let (index, name) = match (&found[..], name) {
            ([(index, point)], _) => (*index, point.name.clone()),
            ([], Some(name)) => {
                return Err(Error::in_file(
                    file,
                    format!("no {kind} entry point is named `{name}`"),
                ));
            }
            ([], None) => {
                return Err(Error::in_file(
                    file,
                    format!("there is no {kind} entry point"),
                ));
            }
            _ => {
                return Err(Error::in_file(
                    file,
                    format!("there are several {kind} entry points; name one under `[wgsl.pass]`"),
                ));
            }
        };
        Ok(Self {
            file: file.to_owned(),
            text,
            name,
            stage,
            module,
            info,
            index,
        })
    }

    pub(super) fn point(&self) -> &naga::EntryPoint {
        &self.module.entry_points[self.index]
    }

    pub(super) fn code(&self) -> Module {
        Module {
            label: self.file.clone(),
            entry: self.name.clone(),
            code: Code::Wgsl(self.text.clone()),
        }
    }

    /// Along each axis, the workgroup's size by default, and the constant that gives it.
    pub(super) fn workgroup(&self) -> [(u32, Option<Handle<naga::Override>>); 3] {
        let module = &self.module;
        [0, 1, 2].map(|axis| {
            let (mut size, mut constant) = (self.point().workgroup_size[axis], None);
            let mut next = self
                .point()
                .workgroup_size_overrides
                .and_then(|sizes| sizes[axis]);
            while let Some(expression) = next.take() {
                match module.global_expressions[expression] {
                    Expression::Override(handle) => {
                        constant.get_or_insert(handle);
                        next = module.overrides[handle].init;
                    }
                    Expression::As { expr, .. } => next = Some(expr),
                    Expression::Literal(naga::Literal::U32(literal)) => size = literal,
                    Expression::Literal(naga::Literal::I32(literal)) => size = literal as u32,
                    _ => {}
                }
            }
            (size, constant)
        })
    }

    /// What its arguments and its result are bound to.
    pub(super) fn stage_bindings(&self) -> Vec<&naga::Binding> {
        let function = &self.point().function;
        let arguments = function
            .arguments
            .iter()
            .map(|input| (input.ty, &input.binding));
        let all = arguments.chain(
            function
                .result
                .iter()
                .map(|result| (result.ty, &result.binding)),
        );
        let bindings = all.flat_map(|(ty, binding)| match self.inner(ty) {
            TypeInner::Struct { members, .. } => {
                members.iter().map(|member| &member.binding).collect()
            }
            _ => vec![binding],
        });
        bindings.flatten().collect()
    }

    pub(super) fn inner(&self, ty: Handle<naga::Type>) -> &TypeInner {
        &self.module.types[ty].inner
    }

    /// The bytes of workgroup memory that it uses, as WebGPU counts them.
    pub fn workgroup_bytes(&self) -> u64 {
        let uses = self.info.get_entry_point(self.index);
        let used = self
            .module
            .global_variables
            .iter()
            .filter(|(handle, global)| {
                global.space == AddressSpace::WorkGroup && !uses[*handle].is_empty()
            });
        used.map(|(_, global)| {
            u64::from(self.inner(global.ty).size(self.module.to_ctx())).next_multiple_of(16)
        })
        .sum()
    }

    /// The members of a uniform that any function reads; `None` when it is read whole.
    pub(super) fn members_read(
        &self,
        global: Handle<naga::GlobalVariable>,
    ) -> Option<HashSet<usize>> {
        let mut read = HashSet::new();
        let functions = self.module.functions.iter().map(|(_, function)| function);
        for function in functions.chain([&self.point().function]) {
            let is_it = |base: Handle<Expression>| {
                function.expressions[base] == Expression::GlobalVariable(global)
            };
            for (_, expression) in function.expressions.iter() {
                match *expression {
                    Expression::AccessIndex { base, index } if is_it(base) => {
                        read.extend([index as usize])
                    }
                    Expression::Load { pointer: base } | Expression::Access { base, .. }
                        if is_it(base) =>
                    {
                        return None;
                    }
                    _ => {}
                }
            }
        }
        Some(read)
    }

    /// Appends the fields of a value, named as GL names them: `a`, `b.c`, `d[1].e`.
    pub(super) fn flatten(
        &self,
        ty: Handle<naga::Type>,
        path: &str,
        offset: u32,
        fields: &mut Vec<Field>,
    ) {
        let mut leaf = |scalar: naga::Scalar, columns: u32, rows: u32| {
            let column_stride = 4 * rows.next_power_of_two();
            let offsets = (0..columns * rows)
                .map(|at| (offset + at / rows * column_stride + at % rows * 4) as usize);
            if scalar.width == 4 {
                fields.push(Field {
                    names: vec![path.to_owned()],
                    number: number(scalar.kind),
                    offsets: offsets.collect(),
                    read: true,
                });
            }
        };
        match *self.inner(ty) {
            TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => leaf(scalar, 1, 1),
            TypeInner::Vector { size, scalar } => leaf(scalar, 1, size as u32),
            TypeInner::Matrix {
                columns,
                rows,
                scalar,
            } => leaf(scalar, columns as u32, rows as u32),
            TypeInner::Struct { ref members, .. } => {
                for member in members {
                    let name = member.name.as_deref().unwrap_or_default();
                    self.flatten(
                        member.ty,
                        &format!("{path}.{name}"),
                        offset + member.offset,
                        fields,
                    );
                }
            }
            TypeInner::Array {
                base,
                size: ArraySize::Constant(count),
                stride,
            } => {
                let mut elements = Vec::new();
                for index in 0..count.get().min(MAX_WALKED_BYTES / stride) {
                    self.flatten(
                        base,
                        &format!("{path}[{index}]"),
                        offset + index * stride,
                        &mut elements,
                    );
                }
                // A struct of one member is how WGSL pads the elements of a plain array.
                let is_plain = !matches!(self.inner(base), TypeInner::Array { .. })
                    && elements.len() == count.get() as usize;
                match elements.first() {
                    Some(first) if is_plain => {
                        let offsets = elements
                            .iter()
                            .flat_map(|element| element.offsets.clone())
                            .collect();
                        fields.push(Field {
                            names: vec![path.to_owned(), first.names[0].replace("[0]", "")],
                            offsets,
                            ..first.clone()
                        });
                    }
                    _ => fields.extend(elements),
                }
            }
            _ => {}
        }
    }

    pub(super) fn words(&self, ty: Handle<naga::Type>) -> WordTypes {
        let numbers = |ty, bytes: u32| {
            let mut fields = Vec::new();
            self.flatten(ty, "", 0, &mut fields);
            let mut numbers = vec![Number::Uint; bytes.min(MAX_WALKED_BYTES) as usize / 4];
            for field in &fields {
                let inside = field
                    .offsets
                    .iter()
                    .filter(|&&offset| offset < bytes.min(MAX_WALKED_BYTES) as usize);
                inside.for_each(|offset| numbers[offset / 4] = field.number);
            }
            numbers
        };
        let (last, start) = match self.inner(ty) {
            TypeInner::Struct { members, .. } => members
                .last()
                .map_or((ty, 0), |member| (member.ty, member.offset)),
            _ => (ty, 0),
        };
        match *self.inner(last) {
            TypeInner::Array { base, stride, .. } => WordTypes {
                head: if start == 0 {
                    Vec::new()
                } else {
                    numbers(ty, start)
                },
                repeat: numbers(base, stride),
            },
            _ => WordTypes {
                head: numbers(ty, self.inner(ty).size(self.module.to_ctx())),
                repeat: Vec::new(),
            },
        }
    }
}

pub(super) fn number(kind: ScalarKind) -> Number {
    match kind {
        ScalarKind::Float => Number::Float,
        ScalarKind::Sint => Number::Sint,
        _ => Number::Uint,
    }
}
