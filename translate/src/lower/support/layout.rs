//! Sizes, alignments and offsets in std140, std430 and the scalar layout.

use crate::placement::{Number, Placement};
use crate::tree::*;

/// Sizes stop growing here, far past any buffer, so that sums cannot overflow.
pub const LARGEST: u32 = 1 << 30;

#[derive(Clone, Copy)]
pub struct Measure {
    pub size: u32,
    pub align: u32,
}

fn padded(align: u32, packing: Packing) -> u32 {
    if packing == Packing::Std140 {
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
    let size = stride(element, packing).saturating_mul(count.max(1));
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
        align: if packing == Packing::Scalar {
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
        let offset = field
            .offset
            .unwrap_or(end.next_multiple_of(own.align))
            .next_multiple_of(field.align.unwrap_or(1));
        (end, align) = (
            offset.saturating_add(own.size).min(LARGEST),
            align.max(own.align),
        );
        (offset, own)
    };
    let places = module[id].fields.iter().map(place).collect();
    (
        places,
        Measure {
            size: end.next_multiple_of(align),
            align,
        },
    )
}

pub fn placement(module: &Module, ty: &Type, packing: Packing, row_major: bool) -> Placement {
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
