//! The layers, levels and samples of an input or a texture.

use shaderport_webgpu::{Dimension, Limit};

use crate::{Input, Text, Texture};

/// WebGPU's only count of samples besides one.
pub const SAMPLES: u32 = 4;
/// Core WebGPU's most layers of an array, and slices of a volume.
const MAX_LAYERS: u32 = 256;
const MAX_SLICES: u32 = 2048;

/// The keys that inputs and textures share, with their defaults.
#[derive(Clone, Copy, Debug)]
pub struct DeclaredShape<'a> {
    pub size: Option<&'a Text>,
    pub dimension: Dimension,
    /// Layers of an array, with six to a cube, or slices of a volume.
    pub layers: u32,
    pub levels: Option<&'a Text>,
    pub generates_levels: bool,
    pub samples: u32,
    pub count: u32,
}

macro_rules! shaped {
    ($($resource:ty),*) => {$(
        impl $resource {
            pub fn shape(&self) -> DeclaredShape<'_> {
                let layered = self.layers.map_or(Dimension::D2, |_| Dimension::D2Array);
                let dimension = self.dimension.unwrap_or(layered);
                DeclaredShape {
                    size: self.size.as_ref(),
                    dimension,
                    layers: match dimension {
                        Dimension::D1 | Dimension::D2 => 1,
                        Dimension::D2Array => self.layers.unwrap_or(4),
                        Dimension::Cube => 6,
                        Dimension::CubeArray => self.layers.unwrap_or(2).saturating_mul(6),
                        Dimension::D3 => self.layers.unwrap_or(8),
                    },
                    levels: self.levels.as_ref().filter(|levels| levels.as_str() != "1"),
                    generates_levels: self.generate_levels,
                    samples: self.samples.unwrap_or(1),
                    count: self.count.unwrap_or(1),
                }
            }
        }
    )*};
}

shaped!(Input, Texture);

/// The array and the index in `maps[2]`, or in `maps_2`, which is that element's name in WGSL.
pub fn element_of(name: &str) -> Option<(&str, u32)> {
    let (array, index) = match name.strip_suffix(']') {
        Some(open) => open.rsplit_once('[')?,
        None => name.rsplit_once('_')?,
    };
    Some((array.trim_end_matches('_'), index.parse().ok()?))
}

impl DeclaredShape<'_> {
    pub(crate) fn problem(&self, names_layers: bool) -> Option<String> {
        let dimension = self.dimension;
        let most_layers = if dimension == Dimension::D3 {
            MAX_SLICES
        } else {
            MAX_LAYERS
        };
        let most_elements = Limit::BindingsPerBindGroup.default_value();
        Some(match dimension {
            Dimension::D1 | Dimension::D2 | Dimension::Cube if names_layers => {
                format!("is `{dimension}`, which takes no `layers`")
            }
            _ if !(1..=most_layers).contains(&self.layers) => {
                format!(
                    "would have {} layers; it must have from 1 to {most_layers}",
                    self.layers
                )
            }
            _ if !(1..=most_elements).contains(&self.count) => {
                format!("needs a `count` from 1 to {most_elements}")
            }
            _ if ![1, SAMPLES].contains(&self.samples) => {
                format!("can have 1 or {SAMPLES} `samples`")
            }
            _ if self.samples > 1 && (dimension != Dimension::D2 || self.levels.is_some()) => {
                "has several samples, so it must be `2d` with one level".into()
            }
            Dimension::D1 if self.levels.is_some() => {
                "is `1d`, which has one level in WebGPU".into()
            }
            _ if self.generates_levels && self.levels.is_none() => {
                "has `generate-levels` and no `levels`".into()
            }
            _ => return None,
        })
    }
}
