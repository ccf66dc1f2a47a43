//! Sizes, alignments and offsets in std140, std430, the scalar layout and Direct3D's registers.

use crate::placement::{Number, Placement};
use crate::tree::*;

/// Sizes stop growing here, far past any buffer, so that sums cannot overflow.
pub const LARGEST: u32 = 1 << 30;

#[derive(Clone, Copy)]
pub struct Measure {
    pub size: u32,
    pub align: u32,
}

/// The bytes of one register of a constant buffer.
const REGISTER: u32 = 16;

fn padded(align: u32, packing: Packing) -> u32 {
    if matches!(packing, Packing::Std140 | Packing::Registers) {
        align.max(16)
    } else {
        align
    }
}

pub fn stride(element: Measure, packing: Packing) -> u32 {
    element
        .size
        .next_multiple_of(padded(element.align, packing))
}

/// An array with no declared size measures as one element.
pub fn repeated(element: Measure, count: u32, packing: Packing) -> Measure {
    let stride = stride(element, packing);
    // The next member may share the register of the last element.
    let last = if packing == Packing::Registers {
        element.size
    } else {
        stride
    };
    let size = stride.saturating_mul(count.max(1) - 1).saturating_add(last);
    Measure {
        size: size.min(LARGEST),
        align: padded(element.align, packing),
    }
}

/// WGSL's own rules are std430's.
pub fn measure(module: &Module, ty: &Type, packing: Packing, row_major: bool) -> Measure {
    let array = |element, count| repeated(element, count, packing);
    let bytes = if ty.scalar() == Some(Scalar::Half) {
        2
    } else {
        4
    };
    let vector = |width: u8| Measure {
        size: bytes * u32::from(width),
        align: if matches!(packing, Packing::Scalar | Packing::Registers) {
            bytes
        } else {
            bytes * u32::from(width).next_power_of_two()
        },
    };
    match *ty {
        Type::Matrix(_, columns, rows) if row_major => array(vector(columns), rows.into()),
        Type::Matrix(_, columns, rows) => array(vector(rows), columns.into()),
        Type::Array(ref element, length) => {
            array(measure(module, element, packing, row_major), length.count)
        }
        Type::Struct(id) => place_fields(module, id, packing, row_major).1,
        _ => vector(ty.width().unwrap_or(1)),
    }
}

/// Each field's offset and measure, and the struct's measure.
pub fn place_fields(
    module: &Module,
    id: StructId,
    packing: Packing,
    row_major: bool,
) -> (Vec<(u32, Measure)>, Measure) {
    let (mut end, mut align) = (0u32, padded(1, packing));
    let place = |field: &Field| {
        let own = if field.removed {
            Measure { size: 0, align: 1 }
        } else {
            measure(module, &field.ty, packing, row_major || field.row_major)
        };
        let mut next = end.next_multiple_of(own.align);
        if packing == Packing::Registers && next % REGISTER + own.size > REGISTER {
            next = next.next_multiple_of(REGISTER);
        }
        let offset = field
            .offset
            .unwrap_or(next)
            .next_multiple_of(field.align.unwrap_or(1));
        (end, align) = (
            offset.saturating_add(own.size).clamp(end, LARGEST),
            align.max(own.align),
        );
        (offset, own)
    };
    let places = module[id].fields.iter().map(place).collect();
    (
        places,
        Measure {
            size: if packing == Packing::Registers {
                end
            } else {
                end.next_multiple_of(align)
            },
            align,
        },
    )
}

/// The struct's fields as a host must fill them: each with its offset, its size and, if `placed`, its numbers' places.
pub fn described(module: &Module, id: StructId, packing: Packing, placed: bool) -> Vec<Field> {
    let (places, _) = place_fields(module, id, packing, false);
    let describe = |(field, (offset, own)): (&Field, (u32, Measure))| Field {
        offset: Some(offset),
        bytes: own.size,
        declared: Some(field.ty.clone()),
        placement: (placed && !field.removed)
            .then(|| placement(module, &field.ty, packing, field.row_major).into()),
        ..field.clone()
    };
    module[id].fields.iter().zip(places).map(describe).collect()
}

fn placement(module: &Module, ty: &Type, packing: Packing, row_major: bool) -> Placement {
    let step = |ty: &Type| stride(measure(module, ty, packing, row_major), packing);
    let repeated =
        |count: u8, stride, item| Placement::Repeated(count.into(), stride, Box::new(item));
    let (number, bytes) = match ty.scalar() {
        Some(Scalar::Half) => (Number::Half, 2),
        Some(Scalar::Int) => (Number::Int, 4),
        Some(Scalar::Uint) => (Number::Uint, 4),
        Some(Scalar::Bool) => (Number::Bool, 4),
        _ => (Number::Float, 4),
    };
    let number = Placement::Number(number);
    match *ty {
        Type::Vector(_, width) => repeated(width, bytes, number),
        Type::Matrix(scalar, columns, rows) if row_major => {
            let column = repeated(rows, step(&Type::Vector(scalar, columns)), number);
            repeated(columns, bytes, column)
        }
        Type::Matrix(scalar, columns, rows) => {
            let column = repeated(rows, bytes, number);
            repeated(columns, step(&Type::Vector(scalar, rows)), column)
        }
        Type::Array(ref element, length) => {
            let item = placement(module, element, packing, row_major);
            Placement::Repeated(length.count.max(1), step(element), Box::new(item))
        }
        Type::Struct(id) => {
            let (places, _) = place_fields(module, id, packing, row_major);
            let fields = module[id].fields.iter().zip(places);
            let members = fields
                .filter(|(field, _)| !field.removed)
                .map(|(field, (offset, _))| {
                    let own = placement(module, &field.ty, packing, row_major || field.row_major);
                    (field.name.to_string(), offset, own)
                });
            Placement::Struct(members.collect())
        }
        _ => number,
    }
}
