//! Where each number of a block or a buffer lies.

use naga::{ArraySize, Handle, TypeInner};

use super::entry::{Entry, number};
use crate::interface::{Field, Number, WordTypes};

/// Only this much of a type is walked, so that a huge array costs no more than the largest real block.
const MAX_WALKED_BYTES: u32 = 1 << 22;

impl Entry {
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
