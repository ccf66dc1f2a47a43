//! Textures of several planes: layers, faces, slices, samples and levels.
//!
//! Their bytes run element by element, then level by level, then layer by layer.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use glam::UVec2;
use shaderport_ir::texel::{is_irregular, pack, to_bits};
use shaderport_manifest::Format;
pub use shaderport_manifest::SAMPLES;
use shaderport_webgpu::Dimension;

use super::texels::{Texel, Texels};

/// The plan's shape of a texture, in numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MeasuredShape {
    pub dimension: Dimension,
    /// Layers of an array, with six to a cube, or slices of a volume's first level.
    pub layers: u32,
    pub levels: u32,
    pub samples: u32,
    /// The length of an array of textures.
    pub elements: u32,
}

/// One two-dimensional picture in a texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Plane {
    pub element: u32,
    pub level: u32,
    /// A layer, a face, a slice or a sample.
    pub layer: u32,
}

/// What one binding sees of a texture: one element, and in it one level or layer, or all.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Subresource {
    pub element: u32,
    pub level: Option<u32>,
    pub layer: Option<u32>,
}

impl MeasuredShape {
    /// A single picture.
    pub const FLAT: Self = Self {
        dimension: Dimension::D2,
        layers: 1,
        levels: 1,
        samples: 1,
        elements: 1,
    };

    pub fn array(layers: u32) -> Self {
        Self {
            dimension: Dimension::D2Array,
            layers,
            ..Self::FLAT
        }
    }

    fn layers_at(self, level: u32) -> u32 {
        match self.dimension {
            Dimension::D3 => (self.layers >> level).max(1),
            _ => self.layers,
        }
    }

    pub fn planes_at(self, level: u32) -> u32 {
        self.layers_at(level) * self.samples
    }

    /// In the order of their bytes.
    pub fn planes(self) -> impl Iterator<Item = Plane> {
        (0..self.elements).flat_map(move |element| {
            (0..self.levels).flat_map(move |level| {
                (0..self.planes_at(level)).map(move |layer| Plane {
                    element,
                    level,
                    layer,
                })
            })
        })
    }

    /// The texels of all planes together, if the first has this size.
    pub(crate) fn texels(self, size: UVec2) -> usize {
        self.texels_before(size, self.levels) * self.elements as usize
    }

    fn texels_before(self, size: UVec2, level: u32) -> usize {
        let of_level = |level| area(level_size(size, level)) * self.planes_at(level) as usize;
        (0..level).map(of_level).sum()
    }

    /// Names a plane in a message, by what tells it from the others.
    pub(crate) fn describe(self, plane: Plane) -> String {
        let layer = match self.dimension {
            Dimension::Cube | Dimension::CubeArray => "face",
            Dimension::D3 => "slice",
            _ if self.samples > 1 => "sample",
            _ => "layer",
        };
        let axes = [
            (self.elements, "element", plane.element),
            (self.levels, "level", plane.level),
            (self.planes_at(0), layer, plane.layer),
        ];
        let told = axes.iter().filter(|(count, ..)| *count > 1);
        told.map(|(_, name, index)| format!("{name} {index}"))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn of_part(self, part: Subresource) -> Self {
        let first = part.level.unwrap_or(0);
        Self {
            dimension: part.layer.map_or(self.dimension, |_| Dimension::D2),
            layers: part.layer.map_or(self.layers_at(first), |_| 1),
            levels: part.level.map_or(self.levels, |_| 1),
            samples: self.samples,
            elements: 1,
        }
    }
}

impl fmt::Display for MeasuredShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let samples = if self.samples > 1 {
            "multisampled "
        } else {
            ""
        };
        write!(f, "{samples}{}", self.dimension)
    }
}

impl Subresource {
    /// Where a plane of this part is in the whole.
    fn locate(self, plane: Plane) -> Plane {
        Plane {
            element: self.element,
            level: self.level.unwrap_or(0) + plane.level,
            layer: self.layer.unwrap_or(0) + plane.layer,
        }
    }
}

pub(crate) fn level_size(size: UVec2, level: u32) -> UVec2 {
    (size >> level.min(31)).max(UVec2::ONE)
}

fn area(size: UVec2) -> usize {
    size.x as usize * size.y as usize
}

impl Texels {
    /// `plane` gives each picture, of the size that it is told and in `format`.
    pub fn from_planes(
        size: UVec2,
        format: Format,
        shape: MeasuredShape,
        mut plane: impl FnMut(Plane, UVec2) -> Texels,
    ) -> Self {
        if shape == MeasuredShape::FLAT {
            return plane(Plane::default(), size);
        }
        let mut bytes = Vec::new();
        for at in shape.planes() {
            bytes.extend(plane(at, level_size(size, at.level)).bytes);
        }
        Self::new(size, format, shape, bytes)
    }

    /// `first` has the planes of the first level, and the other levels are generated.
    pub(crate) fn with_levels(
        size: UVec2,
        format: Format,
        shape: MeasuredShape,
        first: impl Fn(Plane) -> Texels,
    ) -> Self {
        let mut whole = Self::from_planes(size, format, shape, |plane, size| match plane.level {
            0 => first(plane),
            _ => Self::zeroed(size, format, MeasuredShape::FLAT),
        });
        whole.generate_levels();
        whole
    }

    pub fn level_size(&self, level: u32) -> UVec2 {
        level_size(self.size, level)
    }

    fn range(&self, plane: Plane, planes: u32) -> Range<usize> {
        let (shape, area) = (self.shape, area(self.level_size(plane.level)));
        let start = shape.texels_before(self.size, shape.levels) * plane.element as usize
            + shape.texels_before(self.size, plane.level)
            + area * plane.layer as usize;
        start * self.format.bytes()..(start + area * planes as usize) * self.format.bytes()
    }

    pub(crate) fn level_bytes(&self, level: u32) -> &[u8] {
        let first = Plane {
            level,
            ..Plane::default()
        };
        &self.bytes[self.range(first, self.shape.planes_at(level))]
    }

    /// One texel of any plane.
    pub(crate) fn get_in(&self, plane: Plane, x: u32, y: u32) -> Texel {
        let first = self.range(plane, 1).start / self.format.bytes();
        self.get(first as u32 + y * self.level_size(plane.level).x + x, 0)
    }

    /// Stores one channel of a texel of the first level, whose last coordinate is its layer.
    pub(crate) fn set(&mut self, [x, y, layer]: [u32; 3], channel: usize, value: f64) {
        let (format, index) = (self.format, (layer * self.size.y + y) * self.size.x + x);
        let (start, length, bits) = match is_irregular(format) {
            true => {
                let mut texel = self.get(index, 0);
                texel[channel] = value;
                (0, format.bytes(), pack(texel, format))
            }
            false if channel >= format.channels() => return,
            false => {
                let length = format.bytes() / format.channels();
                (channel * length, length, to_bits(value, format))
            }
        };
        let bytes = &mut self.bytes[index as usize * format.bytes() + start..][..length];
        bytes.copy_from_slice(&bits.to_le_bytes()[..length]);
    }

    /// A buffer.
    pub(crate) fn of_words(bytes: Vec<u8>) -> Self {
        let size = UVec2::new(bytes.len() as u32 / 4, 1);
        Self::new(size, Format::R32Uint, MeasuredShape::FLAT, bytes)
    }

    pub fn plane(&self, plane: Plane) -> Cow<'_, Self> {
        if self.shape == MeasuredShape::FLAT {
            return Cow::Borrowed(self);
        }
        let (size, bytes) = (
            self.level_size(plane.level),
            &self.bytes[self.range(plane, 1)],
        );
        Cow::Owned(Self::new(
            size,
            self.format,
            MeasuredShape::FLAT,
            bytes.to_vec(),
        ))
    }

    /// A texture of the same shape, each plane of which `change` makes from this one's.
    pub(crate) fn map_planes(&self, format: Format, change: impl Fn(&Self) -> Self) -> Self {
        Self::from_planes(self.size, format, self.shape, |plane, _| {
            change(&self.plane(plane))
        })
    }

    pub fn in_format(&self, format: Format) -> Cow<'_, Self> {
        let convert = |plane: &Self| Self::from_fn(plane.size, format, |x, y| plane.get(x, y));
        match self.format == format {
            true => Cow::Borrowed(self),
            false => Cow::Owned(self.map_planes(format, convert)),
        }
    }

    /// A flat texture at another size, with the nearest texel for each. A runner resamples its history so.
    pub(crate) fn resampled(&self, size: UVec2) -> Self {
        let texels = (0..size.y).flat_map(|y| (0..size.x).map(move |x| UVec2::new(x, y)));
        let nearest = texels.map(|at| (2 * at + 1) * self.size / (2 * size));
        let bytes = nearest.flat_map(|at| self.raw(at.x, at.y)).copied();
        Self::new(size, self.format, self.shape, bytes.collect())
    }

    /// `None` if the part is the whole.
    pub(crate) fn cut(&self, part: Subresource) -> Option<Self> {
        let shape = self.shape.of_part(part);
        let size = self.level_size(part.level.unwrap_or(0));
        let plane = |plane, _| self.plane(part.locate(plane)).into_owned();
        (shape != self.shape).then(|| Self::from_planes(size, self.format, shape, plane))
    }

    /// Puts back what [`Self::cut`] gave.
    pub(crate) fn paste(&mut self, part: Subresource, piece: &Self) {
        for plane in piece.shape.planes() {
            let range = self.range(part.locate(plane), 1);
            self.bytes[range].copy_from_slice(&piece.bytes[piece.range(plane, 1)]);
        }
    }

    /// Makes each level after the first the mean of the two by two texels above it, by two slices in a volume.
    pub(crate) fn generate_levels(&mut self) {
        let shape = self.shape;
        for plane in shape.planes().filter(|plane| plane.level > 0) {
            let level = plane.level - 1;
            let layers = match shape.dimension {
                Dimension::D3 => 2 * plane.layer..(2 * plane.layer + 2).min(shape.layers_at(level)),
                _ => plane.layer..plane.layer + 1,
            };
            let of_layer = |layer| Plane {
                level,
                layer,
                ..plane
            };
            let above = Vec::from_iter(layers.map(|layer| self.plane(of_layer(layer))));
            let last = self.level_size(level) - 1;
            let mean = Self::from_fn(self.level_size(plane.level), self.format, |x, y| {
                let corners =
                    [0, 1, 2, 3].map(|n| UVec2::new(2 * x + n % 2, 2 * y + n / 2).min(last));
                let texels = above
                    .iter()
                    .flat_map(|above| corners.map(|at| above.get(at.x, at.y)));
                let sum: glam::DVec4 = texels.map(glam::DVec4::from).sum();
                (sum / (4 * above.len()) as f64).to_array()
            });
            let range = self.range(plane, 1);
            self.bytes[range].copy_from_slice(&mean.bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_generated_level_is_the_mean_of_the_texels_above_it() {
        let shape = MeasuredShape {
            dimension: Dimension::D3,
            layers: 2,
            levels: 3,
            ..MeasuredShape::FLAT
        };
        let mut volume =
            Texels::from_planes(UVec2::new(4, 2), Format::R32Float, shape, |plane, size| {
                Texels::from_fn(size, Format::R32Float, |x, y| {
                    [f64::from(x + 10 * y + 100 * plane.layer); 4]
                })
            });
        volume.generate_levels();
        let at = |level, x| {
            volume
                .plane(Plane {
                    level,
                    ..Plane::default()
                })
                .get(x, 0)[0]
        };
        assert_eq!([at(1, 0), at(1, 1), at(2, 0)], [55.5, 57.5, 56.5]);
    }
}
