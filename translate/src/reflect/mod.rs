//! What a host needs to know about a translated shader.

mod collect;
mod functions;
pub mod placement;

pub(crate) use collect::of;
pub use functions::{Composition, Function, Parameter, ValueType};

use crate::image::LoweredImage;
use crate::{Feature, Format, Stage};

/// The interface of a translated shader.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reflection {
    /// The stage that it runs in.
    pub stage: Stage,
    /// The name of the entry point. A library has none.
    pub entry_point: Option<String>,
    /// What a library offers.
    pub functions: Vec<Function>,
    /// The function that a library's user must call before the others, if there is one.
    pub setup: Option<String>,
    /// The GLSL names of the inputs that a library's user must set.
    #[doc(hidden)]
    pub library_inputs: Vec<String>,
    /// Everything with a binding, in the WGSL's order.
    pub resources: Vec<Resource>,
    /// The inputs that have a location.
    pub inputs: Vec<Attribute>,
    /// The outputs that have a location.
    pub outputs: Vec<Attribute>,
    /// A compute shader's workgroup size, with overrides at their defaults.
    pub workgroup_size: Option<[u32; 3]>,
    /// The WGSL name and id of each specialization constant that the host can still set.
    pub overrides: Vec<(String, u32)>,
    /// The optional features that the WGSL needs.
    pub features: Vec<Feature>,
    /// The GLSL and WGSL names of everything that had to be renamed.
    pub renames: Vec<(String, String)>,
}

/// A buffer, texture or sampler.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resource {
    /// The GLSL name: a block's own name, and for a split sampler its texture's. An element of
    /// an array of textures or storage blocks has its variable's: `lists_1`.
    pub glsl_name: String,
    /// The variable's name in the WGSL.
    pub name: String,
    /// Its bind group.
    pub group: u32,
    /// Its binding in the WGSL.
    pub binding: u32,
    /// The binding that the GLSL asks for.
    pub declared_binding: Option<u32>,
    /// Its WGSL type.
    pub ty: String,
    /// What the host binds there.
    pub kind: ResourceKind,
    /// What it stands for, if the GLSL has an image here that the target cannot bind.
    pub lowered: Option<LoweredImage>,
}

/// What a host binds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResourceKind {
    /// A uniform or storage buffer.
    #[non_exhaustive]
    Buffer {
        /// Whether it is a storage buffer.
        storage: bool,
        /// Whether upstream has it as uniforms or push constants, whose layout may need a storage buffer.
        holds_uniforms: bool,
        /// Whether the shader may change it.
        written: bool,
        /// The least size in bytes, with one element of an array that has no declared size.
        size: u32,
        /// The block's members.
        members: Vec<Member>,
    },
    /// A texture that is only read.
    #[non_exhaustive]
    Texture {
        /// Whether a read filters it. If none does, an unfilterable format will do.
        filterable: bool,
    },
    /// A storage texture.
    #[non_exhaustive]
    Image {
        /// Its format in the WGSL.
        format: Format,
        /// Whether the shader reads it.
        read: bool,
        /// Whether the shader writes it.
        written: bool,
    },
    /// A sampler.
    #[non_exhaustive]
    Sampler {
        /// Whether it compares depths.
        comparison: bool,
        /// Whether a read filters through it.
        filtering: bool,
    },
}

/// A member of a block.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// Its GLSL name.
    pub glsl_name: String,
    /// Its WGSL name.
    pub name: String,
    /// Its GLSL type.
    pub glsl_type: String,
    /// Its WGSL type.
    pub ty: String,
    /// Where it starts, in bytes.
    pub offset: u32,
    /// Its size in bytes; one element's for an array that has no declared size.
    pub size: u32,
    /// Where its numbers lie, if the block is a uniform one.
    #[doc(hidden)]
    pub placement: Option<placement::Placement>,
}

/// A vertex attribute, a varying or a colour target. A matrix, array or struct has one for each location.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attribute {
    /// Its GLSL name.
    pub glsl_name: String,
    /// Its WGSL name.
    pub name: String,
    /// Its location.
    pub location: u32,
    /// Its WGSL type.
    pub ty: String,
    /// Its WGSL `@interpolate` attribute, or nothing.
    pub interpolation: String,
    /// How many 32-bit floats it holds, if it is of floats.
    pub(crate) floats: Option<u8>,
}
