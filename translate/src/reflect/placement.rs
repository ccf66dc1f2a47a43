//! Where the numbers of a uniform lie, in the order in which GLSL counts them.
#![allow(missing_docs)]

/// The kind of number that GLSL declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Float,
    Half,
    Int,
    Uint,
    Bool,
}

/// A type's numbers, by their distance from its start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placement {
    Number(Number),
    /// A vector's components, a matrix's columns or an array's elements: their count and their stride.
    Repeated(u32, u32, Box<Placement>),
    /// Each member's name and offset.
    Struct(Vec<(String, u32, Placement)>),
}

/// A scalar, a vector, a matrix or an array of one of them.
#[derive(Clone, Debug)]
pub struct Leaf {
    /// As a manifest names it: `lights[1].color`.
    pub path: String,
    pub number: Number,
    /// In bytes.
    pub offsets: Vec<u32>,
}

impl Placement {
    /// The leaves of the uniform `path`, which starts at `offset`.
    pub fn leaves(&self, path: &str, offset: u32) -> Vec<Leaf> {
        match self {
            &Self::Number(number) => vec![Leaf {
                path: path.to_owned(),
                number,
                offsets: vec![offset],
            }],
            Self::Struct(members) => (members.iter())
                .flat_map(|(name, at, own)| own.leaves(&format!("{path}.{name}"), offset + at))
                .collect(),
            Self::Repeated(count, stride, item) if item.has_members() => (0..*count)
                .flat_map(|index| item.leaves(&format!("{path}[{index}]"), offset + index * stride))
                .collect(),
            Self::Repeated(count, stride, item) => {
                let mut leaves = item.leaves(path, offset);
                let first = std::mem::take(&mut leaves[0].offsets);
                let moved = |index: u32| first.iter().map(move |at| at + index * stride);
                leaves[0].offsets = (0..*count).flat_map(moved).collect();
                leaves
            }
        }
    }

    fn has_members(&self) -> bool {
        match self {
            Self::Number(_) => false,
            Self::Repeated(_, _, item) => item.has_members(),
            Self::Struct(_) => true,
        }
    }
}
