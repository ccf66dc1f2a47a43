//! The textures and buffers that a host creates, with what the manifest leaves to the shaders filled in.

use serde::Serialize;
use shaderport_manifest::{Manifest, Text};

use super::{
    Binding, BindingType, Description, Dimension, Expression, Format, SampleType, Texture,
};

/// The side of a cube, a volume or a 1D texture whose size the manifest leaves out.
const DEFAULT_SIDE: u32 = 32;
/// WebGPU's only count of samples besides one.
const SAMPLES: u32 = 4;

/// How many texels a texture has, and how they are arranged.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Shape {
    /// Its width and height, and perhaps a volume's depth. Each is rounded up.
    pub extent: Expression,
    /// How shaders address it.
    pub dimension: Dimension,
    /// The layers of an array, with six to a cube, or the slices of a volume whose `extent` has no depth.
    pub layers: u32,
    /// Its mip levels, if the manifest gives it more than one. The name `all` stands for a full chain.
    pub levels: Option<Expression>,
    /// The samples in each texel.
    pub samples: u32,
    /// How many such textures there are, for an array of them.
    pub count: u32,
}

/// What a texture or a buffer holds before any pass writes it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Contents {
    /// Whatever the host has for it.
    Host,
    /// One value all over.
    Cleared { value: Expression },
    /// A value for each texel or word.
    Computed { value: Expression },
    /// What a file holds, by its path from the project's root.
    File { path: String },
}

/// A storage buffer of the manifest.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Buffer {
    /// In the manifest.
    pub name: String,
    /// Its size. Absent where it is that of its file.
    pub bytes: Option<Expression>,
    /// Who fills it.
    pub contents: Contents,
}

impl Shape {
    pub(super) fn declared(manifest: &Manifest, name: &str) -> Self {
        Self::with_dimension(manifest, name, None)
    }

    /// `of_shaders` counts where the manifest names no dimension.
    fn with_dimension(manifest: &Manifest, name: &str, of_shaders: Option<Dimension>) -> Self {
        // An input and a texture have the same keys for this, and no type in common.
        let mut input = manifest.inputs.get(name).cloned().unwrap_or_default();
        if let Some(own) = manifest.textures.get(name) {
            let texture = own
                .from
                .as_ref()
                .map_or(own, |from| &manifest.textures[from]);
            input.size = own.size.clone().or(texture.size.clone());
            (input.dimension, input.layers, input.levels) =
                (texture.dimension, texture.layers, texture.levels.clone());
            (input.samples, input.count) = (texture.samples, texture.count);
        }
        input.dimension = input.dimension.or(of_shaders);
        let shape = input.shape();
        let default_size = match shape.dimension {
            Dimension::D2 | Dimension::D2Array => "render".to_owned(),
            Dimension::D1 => format!("vec2({DEFAULT_SIDE}, 1)"),
            _ => format!("vec2({DEFAULT_SIDE})"),
        };
        Self {
            extent: Expression::new(shape.size.map_or(default_size, Text::to_string)),
            dimension: shape.dimension,
            layers: shape.layers,
            levels: shape.levels.map(Expression::new),
            samples: shape.samples,
            count: shape.count,
        }
    }
}

impl Contents {
    pub(super) fn of_texture(manifest: &Manifest, name: &str) -> Self {
        match manifest.textures.get(name) {
            Some(texture) => Self::cleared(&texture.clear_value, texture.format().is_depth()),
            None => Self::given(&manifest.inputs[name].file, &manifest.inputs[name].value)
                .unwrap_or(Self::Host),
        }
    }

    fn given(file: &Option<Text>, value: &Option<Text>) -> Option<Self> {
        let file = file.as_ref().map(|path| Self::File {
            path: path.to_string(),
        });
        file.or_else(|| {
            Some(Self::Computed {
                value: Expression::new(value.as_ref()?),
            })
        })
    }

    fn cleared(value: &Option<Text>, is_depth: bool) -> Self {
        let default = if is_depth { "1" } else { "0" };
        Self::Cleared {
            value: Expression::new(value.as_deref().unwrap_or(default)),
        }
    }
}

impl Description {
    pub(super) fn add_resources(&mut self, manifest: &Manifest) {
        for pass in &mut self.passes {
            for binding in &mut pass.bindings {
                let bound = self
                    .textures
                    .iter_mut()
                    .find(|texture| Some(&texture.name) == binding.resource.as_ref());
                if let Some(texture) = bound {
                    texture.follow(binding, manifest);
                    binding.format = Some(texture.format);
                }
            }
            for binding in &pass.bindings {
                let buffered = self.textures.iter_mut().filter(|texture| {
                    (binding.images.iter())
                        .any(|image| image.resource.as_ref() == Some(&texture.name))
                });
                buffered.for_each(|texture| texture.follow(binding, manifest));
            }
            if let Some(depth) = &pass.depth
                && self
                    .textures
                    .iter()
                    .all(|texture| texture.name != depth.texture)
            {
                let first = pass
                    .targets
                    .iter()
                    .find_map(|target| Some((target.texture.as_ref()?, &target.part.level)));
                let size = first.map_or("render".to_owned(), |(texture, level)| match level {
                    Some(level) => format!("size({texture}, {level})"),
                    None => format!("size({texture})"),
                });
                self.textures.push(Texture::own_depth(
                    &depth.texture,
                    size,
                    &pass.name,
                    pass.samples,
                ));
            }
        }
        let buffers = manifest.buffers.iter().map(|(name, buffer)| {
            let mut writes = manifest.passes.iter().flat_map(|pass| pass.write.values());
            let starts_cleared = buffer.clear
                || buffer.clear_value.is_some()
                || (buffer.range.is_none() && writes.any(|write| write.resource == *name));
            let otherwise = match starts_cleared {
                true => Contents::cleared(&buffer.clear_value, false),
                false => Contents::Host,
            };
            Buffer {
                name: name.to_string(),
                bytes: buffer.bytes.as_ref().map(Expression::new),
                contents: Contents::given(&buffer.file, &buffer.value).unwrap_or(otherwise),
            }
        });
        self.buffers = buffers.collect();
    }
}

impl Texture {
    /// Takes from a shader's declaration what the manifest leaves out.
    fn follow(&mut self, binding: &Binding, manifest: &Manifest) {
        let input = manifest.inputs.get(self.name.as_str());
        let (format, dimension, multisampled) = match binding.layout {
            BindingType::StorageTexture {
                format,
                view_dimension,
                ..
            } => (Some(format), view_dimension, false),
            BindingType::Texture {
                sample_type,
                view_dimension,
                multisampled,
            } => {
                let format = match sample_type {
                    SampleType::Depth => Some(Format::Depth32Float),
                    SampleType::Sint => Some(Format::Rgba32Sint),
                    SampleType::Uint => Some(Format::Rgba32Uint),
                    _ => None,
                };
                (
                    format.filter(|_| input.is_some()),
                    view_dimension,
                    multisampled,
                )
            }
            _ => match &binding.lowered {
                Some(image) => (Some(image.stored), image.dimension, false),
                None => return,
            },
        };
        let is_open = match input {
            Some(input) => input.format.is_none() && input.role.is_none(),
            None => manifest
                .textures
                .get(self.name.as_str())
                .is_some_and(|texture| texture.format.is_none()),
        };
        self.format = format.filter(|_| is_open).unwrap_or(self.format);
        if dimension != Dimension::D2 {
            let count = self.shape.count;
            self.shape = Shape {
                count,
                ..Shape::with_dimension(manifest, &self.name, Some(dimension))
            };
        }
        if multisampled {
            self.shape.samples = SAMPLES;
        }
        // An array of images that is wired to one mip chain has its levels.
        if matches!(binding.layout, BindingType::Texture { .. }) || self.shape.levels.is_none() {
            let elements = binding
                .count
                .or(binding.part.element.map(|element| element + 1));
            self.shape.count = self.shape.count.max(elements.unwrap_or(1));
        }
    }

    /// For a pass that needs a depth attachment and is given none.
    fn own_depth(name: &str, size: String, pass: &str, samples: u32) -> Self {
        Self {
            name: name.to_owned(),
            role: None,
            format: Format::Depth32Float,
            widened_from: None,
            shape: Shape {
                extent: Expression::new(&size),
                dimension: Dimension::D2,
                layers: 1,
                levels: None,
                samples,
                count: 1,
            },
            size,
            contents: Contents::cleared(&None, true),
            optional: false,
            written_by: vec![pass.to_owned()],
            read_by: Vec::new(),
            read_next_frame_by: Vec::new(),
        }
    }
}
