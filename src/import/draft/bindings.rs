//! The samplers, images and outputs through which a shader reads and writes textures.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use itertools::Itertools;
use naga::{ImageClass, ImageDimension, ScalarKind, StorageAccess, TypeInner};
use shaderport_ir::code::Slot;
use shaderport_manifest::{Format, element_of};
use shaderport_translate::{Attribute, Resource, ResourceKind};

use super::words::Words;
use crate::import::flow::{ReadKind, TextureUse};
use crate::import::interface::{self, ShaderAnalysis};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BindingKind {
    Output,
    Image,
    Sampled,
    /// A texture that is read through a shadow sampler.
    Shadow,
}

pub struct TextureBinding {
    /// Its GLSL name, which for an array is that of the whole.
    pub name: String,
    pub words: Words,
    /// Its name in the shader's [`Flow`](crate::import::flow::Flow), or that of each element. An output has none.
    pub keys: Vec<String>,
    pub bound_as: BindingKind,
    pub kind: ScalarKind,
    /// What an image declares.
    pub declared_format: Option<Format>,
    /// Of an `RWTexture`, which declares none: the one that holds its element.
    pub lossless_format: Option<Format>,
    pub channels: usize,
    pub shape: BindingShape,
    /// What live code does with it.
    pub usage: TextureUse,
    /// The GLSL names of the separate samplers that it is sampled through.
    pub samplers: Vec<String>,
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

    /// Whether it is a 2D picture, or layers of those.
    pub fn is_flat(self) -> bool {
        self.dimension == ImageDimension::D2
    }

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
    pub fn is_read_by(&self, kind: ReadKind) -> bool {
        self.usage.reads.iter().any(|read| read.kind == kind)
    }

    /// Whether it is filtered, if at all, by a sampler of its own.
    pub fn has_own_sampler(&self) -> bool {
        self.samplers.is_empty() && self.is_read_by(ReadKind::Sample)
    }

    /// For a texture that is written: whether live code also loads from it, and uses no atomic on it.
    pub fn is_updated(&self) -> bool {
        self.usage.atomic.is_none() && !self.usage.reads.is_empty()
    }

    /// The one number that is stored to it, if it is an image and nothing else is done to it.
    pub fn constant(&self) -> Option<f64> {
        let is_plain = self.bound_as == BindingKind::Image
            && self.usage.atomic.is_none()
            && !self.is_updated();
        self.usage.written.first()?.known().filter(|_| is_plain)
    }

    /// Takes in another element of the same array, or the same texture as another stage uses it.
    fn join(&mut self, other: Self) {
        if self.bound_as == BindingKind::Sampled {
            self.bound_as = other.bound_as;
        }
        self.keys.extend(other.keys);
        self.samplers.extend(other.samplers);
        self.usage.reads.extend(other.usage.reads);
        self.usage.stores.extend(other.usage.stores);
        self.shape.count = self.shape.count.max(other.shape.count);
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

/// What a pass only reads, and what it writes. `spelt` has every identifier of the GLSL.
pub fn of(
    shader: &ShaderAnalysis,
    vertex: Option<&ShaderAnalysis>,
    spelt: &BTreeSet<String>,
) -> (Vec<TextureBinding>, Vec<TextureBinding>) {
    let mut found = IndexMap::<String, (TextureBinding, bool)>::new();
    for interface in [shader].into_iter().chain(vertex) {
        let resources = interface.reflection.resources.iter();
        for (binding, is_written) in resources.filter_map(|one| of_resource(interface, one, spelt))
        {
            // Access is narrowed for each element, so an array is written if any of them is.
            if let Some((whole, is_any_written)) = found.get_mut(&binding.name) {
                whole.join(binding);
                *is_any_written |= is_written;
            } else {
                found.insert(binding.name.clone(), (binding, is_written));
            }
        }
    }
    let outputs = shader.reflection.outputs.iter();
    let (mut reads, mut writes) = (
        Vec::new(),
        Vec::from_iter(outputs.map(|one| of_output(shader, one))),
    );
    for (binding, is_written) in found.into_values() {
        let mut used = [shader]
            .into_iter()
            .chain(vertex)
            .flat_map(ShaderAnalysis::resources);
        if used.any(|resource| binding.keys.contains(&resource.name)) {
            if is_written { &mut writes } else { &mut reads }.push(binding);
        }
    }
    (reads, writes)
}

/// The GLSL name of each separate sampler in use, by its name in the flow or that of each element.
pub fn separate_samplers<'a>(
    interface: &'a ShaderAnalysis,
    spelt: &BTreeSet<String>,
) -> IndexMap<&'a str, &'a str> {
    let is_separate = |resource: &&Resource| {
        let mut namesakes = (interface.reflection.resources.iter())
            .filter(|other| other.glsl_name == resource.glsl_name);
        namesakes.all(|other| matches!(other.kind, ResourceKind::Sampler { .. }))
    };
    let samplers = interface.resources().filter(is_separate);
    samplers
        .map(|sampler| (sampler.name.as_str(), whole(sampler, spelt).0))
        .collect()
}

/// The GLSL name of `resource`; or of the array that it is an element of, with the least length of that array.
fn whole<'a>(resource: &'a Resource, spelt: &BTreeSet<String>) -> (&'a str, Option<u32>) {
    let name = &resource.glsl_name;
    match element_of(name) {
        Some((array, index)) if spelt.contains(array) && !spelt.contains(name) => {
            (array, Some(index + 1))
        }
        _ => (name, None),
    }
}

fn of_output(shader: &ShaderAnalysis, output: &Attribute) -> TextureBinding {
    let (kind, channels) = interface::shape(&output.ty);
    let written = shader.flow.outputs.get(&Slot::Location(output.location));
    TextureBinding {
        name: output.glsl_name.clone(),
        words: Words::of(&output.glsl_name),
        keys: Vec::new(),
        bound_as: BindingKind::Output,
        kind,
        declared_format: None,
        lossless_format: None,
        channels,
        shape: BindingShape::PLAIN,
        usage: TextureUse {
            written: written.cloned().unwrap_or_default(),
            ..TextureUse::default()
        },
        samplers: Vec::new(),
    }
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
    let (name, length) = whole(resource, spelt);
    let usage = interface.flow.textures.get(resource.name.as_str());
    let usage = usage.cloned().unwrap_or_default();
    let separate = separate_samplers(interface, spelt);
    let samplers = (usage.reads.iter()).filter_map(|read| separate.get(read.sampler.as_deref()?));
    let (bound_as, kind) = match class {
        ImageClass::Storage { format, .. } => (BindingKind::Image, naga::Scalar::from(format).kind),

        ImageClass::Sampled { kind, .. } => (BindingKind::Sampled, kind),
        _ => (BindingKind::Shadow, ScalarKind::Float),
    };
    let declared_format = match &resource.kind {
        ResourceKind::Image { format, .. } => Some(*format),
        _ => None,
    };
    let binding = TextureBinding {
        name: name.to_owned(),
        words: Words::of(name),
        keys: vec![resource.name.clone()],
        bound_as,
        kind,
        declared_format,
        lossless_format: None,
        channels: declared_format.map_or(4, Format::channels),
        shape: BindingShape {
            dimension: dim,
            has_layers: arrayed,
            is_multisampled: class.is_multisampled(),
            count: length.or(interface.type_of(resource).1),
        },
        samplers: samplers.unique().map(ToString::to_string).collect(),
        usage,
    };
    let is_written =
        matches!(class, ImageClass::Storage { access, .. } if access != StorageAccess::LOAD);
    Some((binding, is_written))
}
