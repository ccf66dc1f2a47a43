//! Bind group layouts as plain data. Each `name` is WebGPU's own spelling.

use std::ops::BitOr;

use crate::Format;
use crate::named::named;

/// The group and binding that stand for a pipeline's immediates, which are in no bind group.
pub const IMMEDIATES: (u32, u32) = (u32::MAX, 0);

named! {
    /// How a shader addresses a texture.
    Dimension { D1 "1d", D2 "2d", D2Array "2d-array", Cube "cube", CubeArray "cube-array", D3 "3d", }
}

named! {
    /// What a shader does with a buffer.
    BufferType { Uniform "uniform", Storage "storage", ReadOnlyStorage "read-only-storage", }
}

named! {
    /// What a shader reads from a texture.
    SampleType { Float "float", UnfilterableFloat "unfilterable-float", Depth "depth", Sint "sint", Uint "uint", }
}

named! {
    /// What a sampler may do.
    SamplerType { Filtering "filtering", NonFiltering "non-filtering", Comparison "comparison", }
}

named! {
    /// What a shader does with a storage texture. Only wgpu has `atomic`.
    Access { ReadOnly "read-only", WriteOnly "write-only", ReadWrite "read-write", Atomic "atomic", }
}

/// The stages that see a binding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Visibility(u32);

impl Visibility {
    pub const VERTEX: Self = Self(1);
    pub const FRAGMENT: Self = Self(2);
    pub const COMPUTE: Self = Self(4);

    /// As `GPUShaderStage` and `wgpu::ShaderStages` number them.
    pub fn bits(self) -> u32 {
        self.0
    }

    /// Whether it has every stage of `other`.
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// The stages' names, in the pipeline's order.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let all = [
            (Self::VERTEX, "vertex"),
            (Self::FRAGMENT, "fragment"),
            (Self::COMPUTE, "compute"),
        ];
        all.into_iter()
            .filter_map(move |(stage, name)| self.contains(stage).then_some(name))
    }
}

impl BitOr for Visibility {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What a host binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(tag = "kind", rename_all = "kebab-case")
)]
pub enum BindingType {
    Buffer {
        #[cfg_attr(feature = "serde", serde(rename = "type"))]
        ty: BufferType,
        /// 0 leaves the size to be checked at each draw.
        min_binding_size: u32,
    },
    Texture {
        sample_type: SampleType,
        view_dimension: Dimension,
        multisampled: bool,
    },
    StorageTexture {
        access: Access,
        format: Format,
        view_dimension: Dimension,
    },
    Sampler {
        #[cfg_attr(feature = "serde", serde(rename = "type"))]
        ty: SamplerType,
    },
}

/// One binding of a pipeline's layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct LayoutEntry {
    pub group: u32,
    pub binding: u32,
    pub visibility: Visibility,
    pub ty: BindingType,
    /// The length of an array of bindings.
    pub count: Option<u32>,
}
