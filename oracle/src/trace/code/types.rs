//! The shapes of values, as both front ends describe them.

use std::rc::Rc;

use super::op::Kind;

#[derive(Clone, Debug)]
pub(super) enum Type {
    Scalar(Kind),
    /// A vector, a matrix's columns or an array. A `count` of 0 is as long as its buffer.
    Sequence {
        item: Rc<Type>,
        count: u32,
        /// In bytes, where it lies in a buffer.
        stride: u32,
    },
    /// Each member with its byte offset.
    Struct(Rc<[(u32, Type)]>),
    /// A texture or a sampler, with the number of coordinates that place a point in one layer.
    Handle(usize),
}

impl Type {
    pub fn sequence(item: Self, count: u32, stride: u32) -> Self {
        Self::Sequence {
            item: Rc::new(item),
            count,
            stride,
        }
    }

    /// A scalar if `count` is 1.
    pub fn vector(kind: Kind, count: usize) -> Self {
        let stride = if kind == Kind::Half { 2 } else { 4 };
        match count {
            1 => Self::Scalar(kind),
            _ => Self::sequence(Self::Scalar(kind), count as u32, stride),
        }
    }

    pub fn matrix(kind: Kind, columns: usize, rows: usize) -> Self {
        let stride = rows.next_power_of_two() * if kind == Kind::Half { 2 } else { 4 };
        Self::sequence(Self::vector(kind, rows), columns as u32, stride as u32)
    }

    /// The registers that a value takes.
    pub fn width(&self) -> u32 {
        match self {
            Self::Scalar(_) | Self::Handle(_) => 1,
            Self::Sequence { item, count, .. } => item.width().saturating_mul(*count),
            Self::Struct(members) => members
                .iter()
                .fold(0, |sum, (_, member)| sum.saturating_add(member.width())),
        }
    }

    /// That of its first scalar.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Scalar(kind) => *kind,
            Self::Sequence { item, .. } => item.kind(),
            Self::Struct(members) => members.first().map_or(Kind::Uint, |first| first.1.kind()),
            Self::Handle(_) => Kind::Uint,
        }
    }

    /// The columns and rows of a matrix.
    pub fn grid(&self) -> Option<(usize, usize)> {
        let Self::Sequence { item, count, .. } = self else {
            return None;
        };
        matches!(**item, Self::Sequence { .. }).then(|| (*count as usize, item.width() as usize))
    }

    /// A part's type, its first register and its byte offset.
    pub fn part(&self, index: u32) -> Option<(Self, u32, u32)> {
        match self {
            Self::Sequence {
                item,
                count,
                stride,
            } if index < *count || *count == 0 => Some((
                (**item).clone(),
                index.checked_mul(item.width())?,
                index.checked_mul(*stride)?,
            )),
            Self::Struct(members) => {
                let (offset, member) = members.get(index as usize)?;
                let before = members[..index as usize].iter();
                let start = before.map(|(_, member)| member.width()).sum();
                Some((member.clone(), start, *offset))
            }
            _ => None,
        }
    }

    /// Each scalar's kind and byte offset, in the order of its registers.
    pub fn scalars(&self) -> Vec<(Kind, u32)> {
        fn walk(of: &Type, start: u32, all: &mut Vec<(Kind, u32)>) {
            match of {
                Type::Sequence {
                    item,
                    count,
                    stride,
                } => (0..*count).for_each(|index| walk(item, start + index * stride, all)),
                Type::Struct(members) => members
                    .iter()
                    .for_each(|(offset, member)| walk(member, start + offset, all)),
                _ => all.push((of.kind(), start)),
            }
        }
        let mut all = Vec::new();
        walk(self, 0, &mut all);
        all
    }
}
