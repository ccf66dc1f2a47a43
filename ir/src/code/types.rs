//! The shapes of values, as both front ends describe them.

use std::sync::Arc;

use shaderport_webgpu::{Dimension, Format};

use super::op::Kind;

#[derive(Clone, Debug)]
pub enum Type {
    Scalar(Kind),
    /// A vector, a matrix's columns or an array. A `count` of 0 is as long as its buffer.
    Sequence {
        item: Arc<Type>,
        count: u32,
        /// In bytes, where it lies in a buffer.
        stride: u32,
    },
    Struct(Arc<[Member]>),
    /// A texture, or with `None` a sampler.
    Handle(Option<Texture>),
}

#[derive(Clone, Debug)]
pub struct Member {
    pub name: String,
    /// In bytes.
    pub offset: u32,
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Texture {
    pub dimension: Dimension,
    /// Of its texels.
    pub kind: Kind,
    pub is_depth: bool,
    pub is_multisampled: bool,
    /// A storage image.
    pub is_storage: bool,
    /// That of a storage image which declares one.
    pub format: Option<Format>,
}

impl Texture {
    pub fn is_layered(self) -> bool {
        matches!(self.dimension, Dimension::D2Array | Dimension::CubeArray)
    }

    /// The coordinates that place a point in one layer.
    pub fn axes(self) -> usize {
        match self.dimension {
            Dimension::D1 => 1,
            Dimension::D2 | Dimension::D2Array => 2,
            _ => 3,
        }
    }
}

impl Type {
    pub fn sequence(item: Self, count: u32, stride: u32) -> Self {
        Self::Sequence {
            item: Arc::new(item),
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
                .fold(0, |sum, member| sum.saturating_add(member.ty.width())),
        }
    }

    /// That of its first scalar.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Scalar(kind) => *kind,
            Self::Sequence { item, .. } => item.kind(),
            Self::Struct(members) => members.first().map_or(Kind::Uint, |first| first.ty.kind()),
            Self::Handle(_) => Kind::Uint,
        }
    }

    /// The texture that it is, or is an array of.
    pub fn texture(&self) -> Option<Texture> {
        match self {
            Self::Handle(texture) => *texture,
            Self::Sequence { item, .. } => item.texture(),
            _ => None,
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
                let member = members.get(index as usize)?;
                let before = members[..index as usize].iter();
                let start = before.map(|member| member.ty.width()).sum();
                Some((member.ty.clone(), start, member.offset))
            }
            _ => None,
        }
    }

    /// The scalar that starts `offset` bytes into a buffer of this type: its path, such as
    /// `.lights[2].color.x`, and its kind.
    pub fn scalar_at(&self, offset: u32) -> Option<(String, Kind)> {
        let mut steps = Vec::new();
        let kind = self.find(offset, &mut |whole, index| {
            steps.push(match whole {
                Self::Struct(members) if members[index as usize].name.is_empty() => String::new(),
                Self::Struct(members) => format!(".{}", members[index as usize].name),
                Self::Sequence {
                    item,
                    count: 2..=4,
                    stride: ..=4,
                } if item.width() == 1 => {
                    format!(".{}", ["x", "y", "z", "w"][index as usize])
                }
                _ => format!("[{index}]"),
            })
        })?;
        steps.reverse();
        Some((steps.concat(), kind))
    }

    pub fn kind_at(&self, offset: u32) -> Option<Kind> {
        self.find(offset, &mut |_, _| {})
    }

    /// Tells `passed` each part on the way to the scalar, the innermost first.
    fn find(&self, offset: u32, passed: &mut dyn FnMut(&Self, u32)) -> Option<Kind> {
        let (index, kind) = match self {
            Self::Scalar(kind) => return (offset == 0).then_some(*kind),
            Self::Struct(members) => {
                let index = members.iter().rposition(|member| member.offset <= offset)?;
                let Member {
                    ty, offset: start, ..
                } = &members[index];
                (index as u32, ty.find(offset - start, passed)?)
            }
            Self::Sequence {
                item,
                count,
                stride,
            } => {
                let last = offset.checked_div(*stride)?.min(count.wrapping_sub(1));
                // The columns of a row-major matrix interleave, so an earlier one may hold it.
                let mut near = (last.saturating_sub(3)..=last).rev();
                near.find_map(|index| Some((index, item.find(offset - index * stride, passed)?)))?
            }
            Self::Handle(_) => return None,
        };
        passed(self, index);
        Some(kind)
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
                    .for_each(|member| walk(&member.ty, start + member.offset, all)),
                _ => all.push((of.kind(), start)),
            }
        }
        let mut all = Vec::new();
        walk(self, 0, &mut all);
        all
    }
}
