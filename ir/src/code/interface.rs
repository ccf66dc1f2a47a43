//! What a shader takes from its host and from the stage before it, and what it hands on.

use super::op::Kind;
use super::types::Type;
use super::{Register, Site};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    Vertex,
    Fragment,
    #[default]
    Compute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum BuiltIn {
    Position,
    VertexIndex,
    InstanceIndex,
    ViewIndex,
    PointSize,
    ClipDistance,
    FrontFacing,
    PointCoord,
    PrimitiveIndex,
    SampleIndex,
    SampleMask,
    Depth,
    GlobalId,
    LocalId,
    LocalIndex,
    GroupId,
    Groups,
    SubgroupSize,
    /// An invocation's place in its subgroup.
    Lane,
    SubgroupId,
    Subgroups,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Interpolation {
    Perspective,
    Linear,
    Flat,
}

/// Where in a pixel a varying is interpolated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sampling {
    Center,
    Centroid,
    Sample,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Slot {
    BuiltIn(BuiltIn),
    Location(u32),
    /// The second colour of dual-source blending.
    SecondSource,
}

/// One scalar of a stage's inputs or outputs.
#[derive(Clone, Debug)]
pub struct Wire {
    pub slot: Slot,
    pub component: u32,
    pub kind: Kind,
    pub interpolation: Interpolation,
    pub sampling: Sampling,
    /// Of the variable, or of the member if it is one.
    pub name: String,
    /// Of its declaration. SPIR-V has no line for one.
    pub site: Site,
    pub register: Register,
}

impl Wire {
    pub fn built_in(name: BuiltIn, component: u32, kind: Kind, register: Register) -> Self {
        Self {
            slot: Slot::BuiltIn(name),
            component,
            kind,
            interpolation: Interpolation::Flat,
            sampling: Sampling::Center,
            name: String::new(),
            site: Site::default(),
            register,
        }
    }
}

/// A buffer, a texture or a sampler.
#[derive(Clone, Debug)]
pub struct Binding {
    /// [`Self::PUSH_CONSTANTS`] for those.
    pub group: u32,
    pub binding: u32,
    /// In an array of textures.
    pub element: u32,
    /// Empty for a GLSL block with no instance name.
    pub name: String,
    /// Of the block or struct, if it is one.
    pub type_name: String,
    /// Of its declaration, in WGSL alone.
    pub site: Site,
    /// A [`Type::Handle`], or what the buffer holds.
    pub ty: Type,
    /// A storage buffer, and not a uniform block.
    pub is_storage: bool,
    /// The entry point names it, or a function that it calls.
    pub is_used: bool,
    /// A storage buffer or image that is not declared read-only.
    pub is_writable: bool,
    /// Other workgroups see its stores in the same dispatch: it is `coherent`, or has atomics.
    pub is_coherent: bool,
}

impl Binding {
    pub const PUSH_CONSTANTS: u32 = u32::MAX;
}

/// A specialization constant or an `override`.
#[derive(Clone, Debug)]
pub struct Override {
    pub id: Option<u32>,
    pub name: String,
    pub site: Site,
    pub kind: Kind,
    /// The host's value, or else its default.
    pub value: f64,
    /// It sizes an array or the workgroup, so this code holds for `value` alone.
    pub is_fixed: bool,
}
