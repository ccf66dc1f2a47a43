//! The limits that a target may raise.

use std::ops::Index;

use crate::Feature;
use crate::named::named;

macro_rules! limits {
    ($($variant:ident $name:literal $default:expr,)*) => {
        named! {
            /// One of a device's limits. With `_` for `-`, its name is the field of `wgpu::Limits`.
            Limit { $($variant $name,)* }
        }

        impl Limit {
            /// What every WebGPU device has.
            pub fn default_value(self) -> u32 {
                match self { $(Self::$variant => $default),* }
            }
        }
    };
}

limits! {
    BindGroups "max-bind-groups" 4,
    BindingsPerBindGroup "max-bindings-per-bind-group" 1000,
    SampledTexturesPerShaderStage "max-sampled-textures-per-shader-stage" 16,
    SamplersPerShaderStage "max-samplers-per-shader-stage" 16,
    StorageTexturesPerShaderStage "max-storage-textures-per-shader-stage" 4,
    StorageTexturesInVertexStage "max-storage-textures-in-vertex-stage" 4,
    StorageTexturesInFragmentStage "max-storage-textures-in-fragment-stage" 4,
    StorageBuffersPerShaderStage "max-storage-buffers-per-shader-stage" 8,
    StorageBuffersInVertexStage "max-storage-buffers-in-vertex-stage" 8,
    StorageBuffersInFragmentStage "max-storage-buffers-in-fragment-stage" 8,
    UniformBuffersPerShaderStage "max-uniform-buffers-per-shader-stage" 12,
    UniformBufferBindingSize "max-uniform-buffer-binding-size" 65536,
    ComputeWorkgroupStorageSize "max-compute-workgroup-storage-size" 16384,
    ComputeInvocationsPerWorkgroup "max-compute-invocations-per-workgroup" 256,
    ComputeWorkgroupSizeX "max-compute-workgroup-size-x" 256,
    ComputeWorkgroupSizeY "max-compute-workgroup-size-y" 256,
    ComputeWorkgroupSizeZ "max-compute-workgroup-size-z" 64,
    VertexAttributes "max-vertex-attributes" 16,
    InterStageShaderVariables "max-inter-stage-shader-variables" 16,
    ColorAttachments "max-color-attachments" 8,
    ColorAttachmentBytesPerSample "max-color-attachment-bytes-per-sample" 32,
    BindingArrayElementsPerShaderStage "max-binding-array-elements-per-shader-stage" 0,
    BindingArraySamplerElementsPerShaderStage "max-binding-array-sampler-elements-per-shader-stage" 0,
    ImmediateSize "max-immediate-size" 0,
    TextureDimension1d "max-texture-dimension-1d" 8192,
    TextureDimension2d "max-texture-dimension-2d" 8192,
    TextureDimension3d "max-texture-dimension-3d" 2048,
    TextureArrayLayers "max-texture-array-layers" 256,
    StorageBufferBindingSize "max-storage-buffer-binding-size" 128 << 20,
    BufferSize "max-buffer-size" 256 << 20,
    ComputeWorkgroupsPerDimension "max-compute-workgroups-per-dimension" 65535,
}

impl Limit {
    /// The limit that a manifest calls `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    /// The member of `GPUSupportedLimits`.
    pub fn browser_name(self) -> String {
        let name = format!("max{self:?}");
        match self {
            Self::TextureDimension1d | Self::TextureDimension2d | Self::TextureDimension3d => {
                name.replace('d', "D")
            }
            _ => name,
        }
    }

    /// Whether a port's need of it depends on the sizes that a host runs it at, so that only a runner can count it.
    pub fn depends_on_sizes(self) -> bool {
        use Limit::*;
        matches!(
            self,
            TextureDimension1d
                | TextureDimension2d
                | TextureDimension3d
                | TextureArrayLayers
                | StorageBufferBindingSize
                | BufferSize
                | ComputeWorkgroupsPerDimension
        )
    }

    /// The limit on every stage, of which this one is a single stage's.
    #[doc(hidden)]
    pub fn of_every_stage(self) -> Option<Self> {
        match self {
            Self::StorageTexturesInVertexStage | Self::StorageTexturesInFragmentStage => {
                Some(Self::StorageTexturesPerShaderStage)
            }
            Self::StorageBuffersInVertexStage | Self::StorageBuffersInFragmentStage => {
                Some(Self::StorageBuffersPerShaderStage)
            }
            _ => None,
        }
    }
}

/// A value for every limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits([u32; Limit::ALL.len()]);

impl Limits {
    /// What a device has that was asked for `features` and `asked`.
    pub fn new(features: &[Feature], asked: &[(Limit, u32)]) -> Self {
        let given = |limit| asked.iter().find(|one| one.0 == limit).map(|one| one.1);
        let has_arrays = features.contains(&Feature::BindingArrays);
        let unasked = |limit: Limit| match limit {
            // The least that wgpu promises along with the feature.
            Limit::BindingArrayElementsPerShaderStage if has_arrays => 500_000,
            Limit::BindingArraySamplerElementsPerShaderStage if has_arrays => 1000,
            Limit::ImmediateSize if features.contains(&Feature::Immediates) => 64,
            // A binding is a whole buffer.
            Limit::BufferSize => {
                (limit.default_value()).max(given(Limit::StorageBufferBindingSize).unwrap_or(0))
            }
            // As in WebGPU, a single stage's limit and that on every stage follow each other.
            _ => limit.of_every_stage().and_then(given).unwrap_or_else(|| {
                let stages = asked
                    .iter()
                    .filter(|one| one.0.of_every_stage() == Some(limit));
                stages
                    .map(|one| one.1)
                    .fold(limit.default_value(), u32::max)
            }),
        };
        Self(std::array::from_fn(|index| {
            given(Limit::ALL[index]).unwrap_or_else(|| unasked(Limit::ALL[index]))
        }))
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::new(&[], &[])
    }
}

impl Index<Limit> for Limits {
    type Output = u32;

    fn index(&self, limit: Limit) -> &u32 {
        &self.0[limit as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_single_stage_and_every_stage_follow_each_other() {
        let all = Limits::new(&[], &[(Limit::StorageBuffersPerShaderStage, 10)]);
        assert_eq!(all[Limit::StorageBuffersInFragmentStage], 10);
        assert_eq!(all[Limit::StorageTexturesInFragmentStage], 4);
        let one = Limits::new(&[], &[(Limit::StorageTexturesInFragmentStage, 6)]);
        assert_eq!(one[Limit::StorageTexturesPerShaderStage], 6);
    }
}
