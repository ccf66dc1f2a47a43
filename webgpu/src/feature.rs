//! What a target may have beyond core WebGPU.

use std::collections::BTreeSet;

use crate::named::named;

macro_rules! features {
    ($($(#[$doc:meta])* $variant:ident $name:literal $browser:expr, [$($wgpu:ident),*];)*) => {
        named! {
            /// Something beyond core WebGPU that the WGSL may use.
            #[non_exhaustive]
            Feature { $($(#[$doc])* $variant $name,)* }
        }

        impl Feature {
            /// The `GPUFeatureName` that a browser needs for it, unless only wgpu has it.
            #[doc(hidden)]
            pub fn browser_name(self) -> Option<&'static str> {
                match self { $(Self::$variant => $browser),* }
            }

            /// The constants of `wgpu::Features` that a device needs for it.
            #[doc(hidden)]
            pub fn wgpu_names(self) -> &'static [&'static str] {
                match self { $(Self::$variant => &[$(stringify!($wgpu)),*]),* }
            }
        }
    };
}

features! {
    /// 16-bit floats.
    F16 "f16" Some("shader-f16"), [SHADER_F16];
    /// Subgroup operations.
    Subgroups "subgroups" Some("subgroups"), [SUBGROUP];
    /// `gl_ClipDistance`.
    ClipDistances "clip-distances" Some("clip-distances"), [CLIP_DISTANCES];
    /// Atomic operations on images.
    TextureAtomics "texture-atomics" None, [TEXTURE_ATOMIC];
    /// Arrays of textures, samplers and buffers.
    BindingArrays "binding-arrays" None, [TEXTURE_BINDING_ARRAY];
    /// `16unorm` and `16snorm` textures, drawing into `snorm` ones, and more formats for images that are only read or only written.
    TextureFormatsTier1 "texture-formats-tier1" Some("texture-formats-tier1"), [TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES];
    /// The first tier, and more formats for images that are both read and written.
    TextureFormatsTier2 "texture-formats-tier2" Some("texture-formats-tier2"), [TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES];
    /// Both tiers, under the name that stored manifests have.
    StorageFormats "storage-formats" Some("texture-formats-tier2"), [TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES];
    /// Both tiers, and whatever else the adapter can store or filter.
    AdapterFormats "adapter-formats" None, [TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES];
    /// `gl_PrimitiveID` in a fragment shader.
    PrimitiveIndex "primitive-index" Some("primitive-index"), [PRIMITIVE_INDEX];
    /// `gl_BaryCoordEXT`.
    Barycentrics "barycentrics" None, [SHADER_BARYCENTRICS];
    /// `gl_ViewIndex`.
    Multiview "multiview" None, [MULTIVIEW];
    /// A fragment output with `index = 1`.
    DualSourceBlending "dual-source-blending" Some("dual-source-blending"), [DUAL_SOURCE_BLENDING];
    /// Push constants as `var<immediate>`. A browser has it through a limit and a language extension, and not as a feature.
    Immediates "immediates" None, [IMMEDIATES];
    /// Linear filters on 32-bit float textures. It changes no WGSL, only what a host may bind.
    Float32Filterable "float32-filterable" Some("float32-filterable"), [FLOAT32_FILTERABLE];
    /// Blending into 32-bit float targets. It changes no WGSL.
    Float32Blendable "float32-blendable" Some("float32-blendable"), [FLOAT32_BLENDABLE];
    /// Drawing into `rg11b10ufloat`. It changes no WGSL.
    Rg11b10UfloatRenderable "rg11b10ufloat-renderable" Some("rg11b10ufloat-renderable"), [RG11B10UFLOAT_RENDERABLE];
}

impl Feature {
    /// Whether any browser can have it.
    #[doc(hidden)]
    pub fn is_in_browsers(self) -> bool {
        self.browser_name().is_some() || self == Self::Immediates
    }

    /// `features`, and those that a device with them also has.
    pub fn with_implied(features: &[Self]) -> Vec<Self> {
        let implied = |feature: &Self| match feature {
            Self::AdapterFormats | Self::StorageFormats => Some(Self::TextureFormatsTier2),
            Self::TextureFormatsTier2 => Some(Self::TextureFormatsTier1),
            Self::TextureFormatsTier1 => Some(Self::Rg11b10UfloatRenderable),
            _ => None,
        };
        let chain = |feature: &Self| std::iter::successors(Some(*feature), implied);
        let all: BTreeSet<_> = features.iter().flat_map(chain).collect();
        all.into_iter().collect()
    }
}
