//! The types of what a host puts in buffers, with their layouts.

use naga::{ArraySize, Handle, Module, ScalarKind, TypeInner};
use serde::Serialize;

/// The translator's name for a member that only holds space.
const PADDING: &str = "_padding";

/// A number as a buffer stores it. A GLSL `bool` is a `u32` there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scalar {
    F16,
    F32,
    I32,
    U32,
}

/// A WGSL type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Type {
    Scalar {
        scalar: Scalar,
    },
    Vector {
        scalar: Scalar,
        size: u32,
    },
    /// A column of three takes the room of four.
    Matrix {
        scalar: Scalar,
        columns: u32,
        rows: u32,
    },
    /// With no `length`, it fills the rest of its buffer.
    Array {
        element: Box<Type>,
        length: Option<u32>,
        stride: u32,
    },
    /// One of the pass's `structs`.
    Struct {
        name: String,
    },
}

/// A struct in a buffer.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Struct {
    /// In the WGSL, with `_` added where two stages disagree on a struct of one name.
    pub name: String,
    /// In bytes, without any array that has no length.
    pub size: u32,
    /// By offset, without padding.
    pub members: Vec<Member>,
}

/// A member of a struct.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Member {
    /// In the WGSL.
    pub name: String,
    /// In bytes.
    pub offset: u32,
    /// In bytes; one element's for an array with no length.
    pub size: u32,
    /// Its type.
    pub data_type: Type,
}

impl Type {
    /// Adds each struct in `ty` to `structs`, innermost first.
    pub(crate) fn of(module: &Module, ty: Handle<naga::Type>, structs: &mut Vec<Struct>) -> Self {
        match module.types[ty].inner {
            TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => Self::Scalar {
                scalar: Scalar::of(scalar),
            },
            TypeInner::Vector { size, scalar } => Self::Vector {
                scalar: Scalar::of(scalar),
                size: size as u32,
            },
            TypeInner::Matrix {
                columns,
                rows,
                scalar,
            } => Self::Matrix {
                scalar: Scalar::of(scalar),
                columns: columns as u32,
                rows: rows as u32,
            },
            TypeInner::Array { base, size, stride } => Self::Array {
                element: Box::new(Self::of(module, base, structs)),
                length: match size {
                    ArraySize::Constant(length) => Some(length.get()),
                    _ => None,
                },
                stride,
            },
            TypeInner::Struct { ref members, span } => {
                let members = members
                    .iter()
                    .filter(|member| member.name.as_deref() != Some(PADDING));
                let members: Vec<_> = members
                    .map(|member| Member {
                        name: member.name.clone().unwrap_or_default(),
                        offset: member.offset,
                        size: module.types[member.ty].inner.size(module.to_ctx()),
                        data_type: Self::of(module, member.ty, structs),
                    })
                    .collect();
                let open_end = members.last().filter(|last| last.data_type.is_open());
                let found = Struct {
                    name: module.types[ty].name.clone().unwrap_or_default(),
                    size: open_end.map_or(span, |last| last.offset),
                    members,
                };
                Self::Struct {
                    name: found.join(structs),
                }
            }
            _ => unreachable!("only data is in a buffer or at a location"),
        }
    }

    /// Whether it is an array with no length.
    pub fn is_open(&self) -> bool {
        matches!(self, Self::Array { length: None, .. })
    }
}

impl Scalar {
    fn of(scalar: naga::Scalar) -> Self {
        match (scalar.kind, scalar.width) {
            (ScalarKind::Float, 2) => Self::F16,
            (ScalarKind::Float, _) => Self::F32,
            (ScalarKind::Sint, _) => Self::I32,
            _ => Self::U32,
        }
    }
}

impl Struct {
    /// Gives its name among `structs`. Two stages that share a buffer each declare only their own members of it.
    fn join(mut self, structs: &mut Vec<Self>) -> String {
        while let Some(known) = structs.iter_mut().find(|known| known.name == self.name) {
            if known.agrees_with(&self) {
                known.size = known.size.max(self.size);
                known.members.extend(self.members);
                known.members.sort_by_key(|member| member.offset);
                known.members.dedup();
                return self.name;
            }
            self.name.push('_');
        }
        let name = self.name.clone();
        structs.push(self);
        name
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.members == other.members
            || self.members.iter().all(|ours| {
                other.members.iter().all(|theirs| {
                    let apart = ours.offset + ours.size <= theirs.offset
                        || theirs.offset + theirs.size <= ours.offset;
                    ours == theirs || (apart && ours.name != theirs.name)
                })
            })
    }
}
