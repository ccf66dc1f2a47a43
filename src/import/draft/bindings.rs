//! The samplers, images and outputs through which a shader reads and writes textures.

use std::collections::BTreeSet;

use naga::{ImageClass, ImageDimension, ScalarKind, StorageAccess, TypeInner};
use shaderport_manifest::{Format, element_of};
use shaderport_translate::{Resource, ResourceKind};

use crate::import::interface::{self, ShaderAnalysis};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BindingKind {
    /// By its location.
    Output(u32),
    Image,
    /// A texture with its own sampler, or one that is only loaded.
    Combined,
    /// A texture that is sampled through a separate sampler.
    Separate,
    /// A texture that is read through a shadow sampler.
    Shadow,
}

pub struct TextureBinding {
    /// Its GLSL name, which for an array is that of the whole.
    pub name: String,
    /// Its name in the shader's [`Flow`](crate::import::flow::Flow), or that of each element. An output has none.
    pub keys: Vec<String>,
    pub bound_as: BindingKind,
    pub kind: ScalarKind,
    /// What an image declares.
    pub declared_format: Option<Format>,
    pub channels: usize,
    pub shape: BindingShape,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct BindingShape {
    dimension: ImageDimension,
    has_layers: bool,
    is_multisampled: bool,
    /// The length of an array of bindings.
    pub count: Option<u32>,
}

impl BindingShape {
    pub const PLAIN: Self = Self {
        dimension: ImageDimension::D2,
        has_layers: false,
        is_multisampled: false,
        count: None,
    };

    pub fn can_have_levels(self) -> bool {
        self.dimension != ImageDimension::D1 && !self.is_multisampled
    }

    /// Whether a texture that is written as `self` can be read as `read`. An array of images may be its levels.
    pub fn serves(self, read: Self) -> bool {
        Self {
            count: read.count.and(self.count),
            ..self
        } == read
    }
}

impl TextureBinding {
    pub fn key(&self) -> &str {
        self.keys.first().map_or("", String::as_str)
    }

    /// What it declares, or else 16-bit floats or 32-bit integers.
    pub fn format(&self) -> Format {
        self.declared_format
            .unwrap_or(match (self.kind, self.channels) {
                _ if self.bound_as == BindingKind::Shadow => Format::Depth32Float,
                (ScalarKind::Uint, 1) => Format::R32Uint,
                (ScalarKind::Uint, 2) => Format::Rg32Uint,
                (ScalarKind::Uint, _) => Format::Rgba32Uint,
                (ScalarKind::Sint, 1) => Format::R32Sint,
                (ScalarKind::Sint, 2) => Format::Rg32Sint,
                (ScalarKind::Sint, _) => Format::Rgba32Sint,
                (_, 1) => Format::R16Float,
                (_, 2) => Format::Rg16Float,
                _ => Format::Rgba16Float,
            })
    }

    pub fn is_filterable(&self) -> bool {
        self.bound_as == BindingKind::Shadow
            || (self.kind == ScalarKind::Float && self.format().bits() < 32)
    }
}

/// What a shader only reads, and what it writes. `spelt` has every identifier of the GLSL.
pub fn of(
    interface: &ShaderAnalysis,
    spelt: &BTreeSet<String>,
) -> (Vec<TextureBinding>, Vec<TextureBinding>) {
    let (mut reads, mut writes) = (Vec::<TextureBinding>::new(), Vec::new());
    for output in &interface.reflection.outputs {
        let (kind, channels) = interface::shape(&output.ty);
        writes.push(TextureBinding {
            name: output.glsl_name.clone(),
            keys: Vec::new(),
            bound_as: BindingKind::Output(output.location),
            kind,
            declared_format: None,
            channels,
            shape: BindingShape::PLAIN,
        });
    }
    for resource in &interface.reflection.resources {
        let Some((binding, is_written)) = of_resource(interface, resource, spelt) else {
            continue;
        };
        // Access is narrowed for each element, so an array is written if any of them is.
        let take = |list: &mut Vec<TextureBinding>| {
            Some(list.remove(list.iter().position(|other| other.name == binding.name)?))
        };
        let (earlier, is_written) = match take(&mut writes) {
            Some(earlier) => (Some(earlier), true),
            None => (take(&mut reads), is_written),
        };
        let binding = earlier.into_iter().fold(binding, |mut binding, earlier| {
            binding.keys.splice(0..0, earlier.keys);
            if earlier.bound_as != BindingKind::Combined {
                binding.bound_as = earlier.bound_as;
            }
            binding
        });
        if is_written { &mut writes } else { &mut reads }.push(binding);
    }
    let is_used = |binding: &TextureBinding| {
        matches!(binding.bound_as, BindingKind::Output(_))
            || binding
                .keys
                .iter()
                .any(|key| interface.reach.globals.contains(key))
    };
    reads.retain(is_used);
    writes.retain(is_used);
    (reads, writes)
}

/// The GLSL name of the array that `resource` is an element of, and the least length of that array.
pub fn array_of<'a>(resource: &'a Resource, spelt: &BTreeSet<String>) -> Option<(&'a str, u32)> {
    let (array, index) = element_of(&resource.glsl_name)?;
    (spelt.contains(array) && !spelt.contains(&resource.glsl_name)).then_some((array, index + 1))
}

/// Whether `resource` is a sampler that GLSL declares on its own.
pub fn is_separate_sampler(interface: &ShaderAnalysis, resource: &Resource) -> bool {
    let mut namesakes = (interface.reflection.resources.iter())
        .filter(|other| other.glsl_name == resource.glsl_name);
    namesakes.all(|other| matches!(other.kind, ResourceKind::Sampler { .. }))
}

fn of_resource(
    interface: &ShaderAnalysis,
    resource: &Resource,
    spelt: &BTreeSet<String>,
) -> Option<(TextureBinding, bool)> {
    let TypeInner::Image {
        dim,
        arrayed,
        class,
    } = *interface.inner(resource)
    else {
        return None;
    };
    let array = array_of(resource, spelt);
    let has_separate_sampler = interface.flow.reads_of(&resource.name).any(|read| {
        (interface.reflection.resources.iter()).any(|sampler| {
            read.sampler.as_deref() == Some(&sampler.name)
                && is_separate_sampler(interface, sampler)
        })
    });
    let (bound_as, kind) = match class {
        ImageClass::Storage { format, .. } => (BindingKind::Image, naga::Scalar::from(format).kind),
        ImageClass::Sampled { kind, .. } if has_separate_sampler => (BindingKind::Separate, kind),
        ImageClass::Sampled { kind, .. } => (BindingKind::Combined, kind),
        _ => (BindingKind::Shadow, ScalarKind::Float),
    };
    let declared_format = match &resource.kind {
        ResourceKind::Image { format, .. } => Some(*format),
        _ => None,
    };
    let binding = TextureBinding {
        name: array
            .map_or(resource.glsl_name.as_str(), |(array, _)| array)
            .to_owned(),
        keys: vec![resource.name.clone()],
        bound_as,
        kind,
        declared_format,
        channels: declared_format.map_or(4, Format::channels),
        shape: BindingShape {
            dimension: dim,
            has_layers: arrayed,
            is_multisampled: class.is_multisampled(),
            count: array
                .map(|(_, length)| length)
                .or(interface.type_of(resource).1),
        },
    };
    let is_written =
        matches!(class, ImageClass::Storage { access, .. } if access != StorageAccess::LOAD);
    Some((binding, is_written))
}
