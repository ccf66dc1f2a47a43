//! The inputs, textures and buffers of a manifest as one list, as one side sees them.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use shaderport_manifest::eval::{Names, Value};
use shaderport_manifest::{
    Convention, DeclaredShape, Dimension, Error, Format, Input, Manifest, Role, Text,
};

use crate::Expression;

/// The side of a cube, a volume or a 1D texture whose size the manifest leaves out.
const DEFAULT_SIDE: u32 = 32;

/// Whose shaders run. Conventions, formats and uniform values may differ between them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SideKind {
    Upstream,
    #[default]
    Port,
    /// A port that the manifest's `[wgsl]` table describes.
    HandWrittenPort,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceKind {
    Input,
    Texture,
    Buffer,
}

#[derive(Clone, Debug)]
pub struct Resource {
    pub name: Text,
    pub kind: ResourceKind,
    /// `r32uint` for a buffer.
    pub format: Format,
    /// What a host creates it as: `format`, unless a lowered image needs a wider one.
    pub stored: Format,
    /// A buffer's is flat, and its extent means nothing.
    pub shape: Shape,
    /// The size of a buffer.
    pub bytes: Option<Expression>,
    pub contents: Contents,
    /// It keeps what a frame leaves in it for the next.
    pub is_kept: bool,
    /// How many earlier frames of it are kept beside it.
    pub history: u32,
    /// A frame with `reset` finds it and its history as the first frame does.
    pub is_cleared_on_reset: bool,
    pub is_written: bool,
    pub convention: Convention,
    pub role: Option<Role>,
    /// Upstream expects a load past the edge to give the nearest texel.
    pub clamps: bool,
    pub optional: bool,
    /// The resource of upstream's that holds the same facts: itself, unless only the port has it.
    pub counterpart: usize,
}

/// How many texels a texture has, and how they are arranged.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Shape {
    /// Its width and height, and perhaps a volume's depth. Each is rounded up.
    pub extent: Expression,
    /// How shaders address it.
    pub dimension: Dimension,
    /// The layers of an array, with six to a cube, or the slices of a volume whose `extent` has no depth.
    pub layers: u32,
    /// Its mip levels, if it has more than one. The name `all` stands for a full chain.
    pub levels: Option<Expression>,
    /// The samples in each texel.
    pub samples: u32,
    /// How many such textures there are, for an array of them.
    pub count: u32,
}

/// What a texture or a buffer holds before any pass writes it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Contents {
    /// Whatever the host has for it.
    Host,
    /// One value all over.
    Cleared { value: Expression },
    /// A value for each texel or word.
    Computed { value: Expression },
    /// What a file holds, by its path from the project's root.
    File { path: String },
    /// What this input holds. The texture is that input itself, which passes write in place.
    Input { input: String },
}

/// The sizes of the smallest frame.
struct OnePixel;

impl Names for OnePixel {
    type Component = f64;

    fn get(&self, name: &str) -> Option<Value<f64>> {
        let is_size = ["render", "render_size", "output", "output_size"].contains(&name);
        is_size.then(|| vec![1.0; 2].into())
    }
}

impl Shape {
    fn new(name: &Text, declared: DeclaredShape<'_>) -> Self {
        let default = match declared.dimension {
            Dimension::D2 | Dimension::D2Array => "render".to_owned(),
            Dimension::D1 => format!("vec2({DEFAULT_SIDE}, 1)"),
            _ => format!("vec2({DEFAULT_SIDE})"),
        };
        Self {
            extent: (declared.size)
                .map_or_else(|| Expression::new(default).at(name), Expression::of),
            dimension: declared.dimension,
            layers: declared.layers,
            levels: declared.levels.map(Expression::of),
            samples: declared.samples,
            count: declared.count,
        }
    }

    /// Whether its layers are the faces of cubes.
    pub fn is_cube(&self) -> bool {
        matches!(self.dimension, Dimension::Cube | Dimension::CubeArray)
    }

    /// The width, the height and the layers or slices, from the components of `extent`.
    /// `name` is the texture's, for the error.
    pub fn sides<P: Clone + From<f64>>(&self, name: &str, extent: &[P]) -> Result<[P; 3], String> {
        let (one, layers) = (&1.0.into(), &f64::from(self.layers).into());
        let sides = match (self.dimension, extent) {
            (Dimension::D1, [width] | [width, _]) => [width, one, layers],
            (Dimension::D3, [width, height, depth]) => [width, height, depth],
            (_, [side]) if self.is_cube() => [side, side, layers],
            (_, [width, height]) => [width, height, layers],
            _ => return Err(format!("the size of `{name}` needs a width and a height")),
        };
        Ok(sides.map(P::clone))
    }

    /// The levels that it has even in a frame of one pixel, as far as its own expressions tell.
    pub fn least_levels(&self) -> u32 {
        let parts = |own: &Expression| own.eval(&OnePixel).map(|value| value.parts);
        let longest =
            parts(&self.extent).map_or(1.0, |sides| sides.into_iter().take(2).fold(1.0, f64::max));
        let most = self.most_levels(|levels| parts(levels).map(|own| own[0]));
        (most.unwrap_or(1.0) as u32).clamp(1, (longest as u32).ilog2() + 1)
    }

    /// The most levels that it has. A size that has room for fewer has all that fit.
    pub fn most_levels<P: From<f64>, E>(
        &self,
        eval: impl FnOnce(&Expression) -> Result<P, E>,
    ) -> Result<P, E> {
        match &self.levels {
            None => Ok(1.0.into()),
            Some(levels) if levels.text == "all" => Ok(f64::INFINITY.into()),
            Some(levels) => eval(levels),
        }
    }
}

impl Contents {
    /// Whether a runner takes it from its caller.
    pub fn is_from_host(&self) -> bool {
        matches!(self, Self::Host | Self::File { .. } | Self::Input { .. })
    }

    fn given(file: &Option<Text>, value: &Option<Text>) -> Option<Self> {
        let path = file.as_ref().map(Text::to_string);
        let value = value.as_ref().map(Expression::of);
        (path.map(|path| Self::File { path })).or(value.map(|value| Self::Computed { value }))
    }

    fn cleared(value: &Option<Text>, format: Format) -> Self {
        let default = || Expression::new(u8::from(format.is_depth()));
        let value = value.as_ref().map_or_else(default, Expression::of);
        Self::Cleared { value }
    }
}

/// Inputs, then textures, then buffers.
#[derive(Clone, Debug, Default)]
pub struct Resources {
    pub side: SideKind,
    pub(crate) all: Vec<Resource>,
    indexes: HashMap<Text, usize>,
}

impl std::ops::Deref for Resources {
    type Target = [Resource];
    fn deref(&self) -> &[Resource] {
        &self.all
    }
}

impl Resources {
    pub fn new(manifest: &Manifest, side: SideKind) -> Self {
        let names =
            (manifest.inputs.keys().chain(manifest.textures.keys())).chain(manifest.buffers.keys());
        let indexes: HashMap<_, _> = names.cloned().zip(0..).collect();
        let writes = manifest.passes.iter().flat_map(|pass| pass.write.values());
        let written = writes.map(|write| &write.resource);
        let written: HashSet<_> = written.chain(manifest.swapped().flatten()).collect();
        let plain = |name: &Text, kind, format, shape| Resource {
            name: name.clone(),
            kind,
            format,
            stored: format,
            shape: Shape::new(name, shape),
            bytes: None,
            contents: Contents::Host,
            is_kept: false,
            history: manifest.history_of(name),
            is_cleared_on_reset: false,
            is_written: written.contains(name),
            convention: Convention::default(),
            role: None,
            clamps: false,
            optional: false,
            counterpart: indexes[name],
        };
        let convention = |upstream: &Convention, host: Option<&Convention>| {
            host.filter(|_| side != SideKind::Upstream)
                .unwrap_or(upstream)
                .clone()
        };
        let inputs = manifest.inputs.iter().map(|(name, input)| Resource {
            contents: Contents::given(&input.file, &input.value).unwrap_or(Contents::Host),
            convention: convention(&input.upstream, input.host.as_ref()),
            role: input.role,
            clamps: input.outside.is_some(),
            optional: input.optional,
            ..plain(name, ResourceKind::Input, input.format(), input.shape())
        });
        let textures = manifest.textures.iter().map(|(name, texture)| {
            let by_hand = manifest.hand_written.textures.get(name);
            let by_hand = by_hand.filter(|_| side == SideKind::HandWrittenPort);
            let host = by_hand.and_then(|own| own.host.as_ref());
            let format = by_hand
                .and_then(|own| own.format)
                .unwrap_or(texture.format());
            let counterpart = texture.from.as_ref().unwrap_or(name);
            let mut shape = manifest.textures[counterpart].shape();
            shape.size = texture.size.as_ref().or(shape.size);
            Resource {
                contents: match &texture.in_place {
                    Some(input) => Contents::Input {
                        input: input.to_string(),
                    },
                    None => Contents::cleared(&texture.clear_value, format),
                },
                is_kept: texture.keep,
                is_cleared_on_reset: texture.clear_on_reset
                    || manifest.textures[counterpart].clear_on_reset,
                convention: convention(&texture.upstream, host.or(texture.host.as_ref())),
                clamps: texture.outside.is_some(),
                optional: texture.optional,
                counterpart: indexes[counterpart],
                ..plain(name, ResourceKind::Texture, format, shape)
            }
        });
        let flat = Input::default();
        let buffers = manifest.buffers.iter().map(|(name, buffer)| {
            let resource = plain(name, ResourceKind::Buffer, Format::R32Uint, flat.shape());
            let starts_cleared = buffer.clear
                || buffer.clear_value.is_some()
                || buffer.clear_on_reset
                || (resource.is_written && buffer.range.is_none() && !buffer.in_place);
            let cleared =
                starts_cleared.then(|| Contents::cleared(&buffer.clear_value, resource.format));
            let contents = Contents::given(&buffer.file, &buffer.value).or(cleared);
            Resource {
                bytes: buffer.bytes.as_ref().map(Expression::of),
                contents: contents.unwrap_or(Contents::Host),
                is_kept: !buffer.clear && !buffer.in_place,
                is_cleared_on_reset: buffer.clear_on_reset,
                ..resource
            }
        });
        let all = inputs.chain(textures).chain(buffers).collect();
        Self { side, all, indexes }
    }

    /// Fails unless the resources that take each other's place are alike. No comparison with upstream sees those steps.
    pub fn check_interchanged(&self, manifest: &Manifest) -> Result<(), Error> {
        let upstream = Self::new(manifest, SideKind::Upstream);
        let conventions =
            |name: &Text| [self, &upstream].map(|side| &side[side.indexes[name]].convention);
        for names @ [first, second] in manifest.interchanged() {
            let [a, b] = names.map(|name| &self[self.indexes[name]]);
            if (a.format, &a.shape, &a.bytes) != (b.format, &b.shape, &b.bytes)
                || conventions(first) != conventions(second)
            {
                let message = format!(
                    "`{first}` and `{second}` take each other's place, so they need the same format, conventions and expression for their size"
                );
                return Err(manifest.error(second.span(), message));
            }
        }
        for write in manifest.passes.iter().flat_map(|pass| pass.write.values()) {
            let (Some(from), to) = (&write.otherwise, &write.resource) else {
                continue;
            };
            let [a, b] = [from, to].map(conventions);
            let has_twin = (manifest.textures.iter())
                .any(|(name, own)| own.from.as_ref().is_some_and(|it| it == to || name == to));
            if has_twin || (a != b && (a[0] != a[1] || b[0] != b[1])) {
                let message = format!(
                    "a copy cannot convert, and the port stores `{to}` in another way than `{from}`"
                );
                return Err(manifest.error(from.span(), message));
            }
        }
        Ok(())
    }

    pub fn index(&self, name: &str) -> Option<usize> {
        self.indexes.get(name).copied()
    }

    pub fn named(&self, name: &str) -> Option<&Resource> {
        Some(&self[self.index(name)?])
    }
}
