//! The inputs, textures and buffers of a manifest as one list, as one side sees them.

use std::sync::Arc;

use glam::UVec2;
use shaderport_manifest::{
    Convention, Error, Filter, Format, MAX_TEXTURE_SIDE, Manifest, Role, Text,
};

use super::interface::{Number, Words};
use crate::encode::codec::Codec;
use crate::encode::pattern::{Seeded, within};
use crate::encode::texels::{Texels, texel_bytes, to_bits};
use crate::expr::Expr;
use crate::expr::facts::{Facts, Scope};

/// Core WebGPU's largest storage binding.
const MAX_BUFFER_BYTES: f64 = (128 << 20) as f64;
/// Both sides hold a few copies of each frame's resources in main memory.
const MAX_FRAME_BYTES: usize = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Input,
    Texture,
    Buffer,
}

#[derive(Clone, Debug)]
pub(crate) struct Resource {
    pub name: Text,
    pub kind: Kind,
    pub format: Format,
    pub convention: Convention,
    pub role: Option<Role>,
    pub filter: Option<Filter>,
    pub clamps: bool,
    pub optional: bool,
    /// The resource of upstream's that holds the same facts: itself, unless only the port has it.
    pub counterpart: usize,
}

impl Resource {
    pub fn codec(&self, size: UVec2, exposure: f64) -> Codec {
        Codec::new(&self.convention, self.role, size, exposure)
    }
}

/// What every resource holds at one moment, in the order of [`Resources`].
pub(crate) type Contents = Vec<Arc<Texels>>;

/// Inputs, then textures, then buffers.
#[derive(Clone, Debug)]
pub(crate) struct Resources(Vec<Resource>);

impl std::ops::Deref for Resources {
    type Target = [Resource];
    fn deref(&self) -> &[Resource] {
        &self.0
    }
}

impl Resources {
    pub fn upstream(manifest: &Manifest) -> Self {
        let blank = |name: &Text, kind, format| Resource {
            name: name.clone(),
            kind,
            format,
            convention: Convention::default(),
            role: None,
            filter: None,
            clamps: false,
            optional: false,
            counterpart: 0,
        };
        let inputs = manifest.inputs.iter().map(|(name, input)| Resource {
            convention: input.upstream.clone(),
            role: input.role,
            filter: input.filter,
            clamps: input.outside.is_some(),
            optional: input.optional,
            ..blank(name, Kind::Input, input.format())
        });
        let textures = manifest.textures.iter().map(|(name, texture)| Resource {
            convention: texture.upstream.clone(),
            filter: texture.filter,
            clamps: texture.outside.is_some(),
            optional: texture.optional,
            ..blank(name, Kind::Texture, texture.format())
        });
        let buffers = manifest
            .buffers
            .keys()
            .map(|name| blank(name, Kind::Buffer, Format::R32Uint));
        let mut all: Vec<Resource> = inputs.chain(textures).chain(buffers).collect();
        for (index, resource) in all.iter_mut().enumerate() {
            let from = manifest
                .textures
                .get(&resource.name)
                .and_then(|texture| texture.from.as_ref());
            let from = from.and_then(|from| manifest.textures.get_index_of(from));
            resource.counterpart = from.map_or(index, |from| manifest.inputs.len() + from);
        }
        Self(all)
    }

    pub fn host(manifest: &Manifest, hand_written: bool) -> Self {
        let mut all = Self::upstream(manifest);
        for resource in &mut all.0 {
            let input = manifest
                .inputs
                .get(&resource.name)
                .and_then(|input| input.host.as_ref());
            let texture = manifest
                .textures
                .get(&resource.name)
                .and_then(|texture| texture.host.as_ref());
            let own = manifest
                .hand_written
                .textures
                .get(&resource.name)
                .filter(|_| hand_written);
            if let Some(host) = own.and_then(|own| own.host.as_ref()).or(input).or(texture) {
                resource.convention = host.clone();
            }
            resource.format = own.and_then(|own| own.format).unwrap_or(resource.format);
        }
        all
    }

    pub fn index(&self, name: &str) -> Option<usize> {
        self.iter()
            .position(|resource| resource.name.as_str() == name)
    }

    /// What a frame starts with: its inputs, cleared textures, and buffers kept, cleared or seeded.
    pub fn begin_frame(
        &self,
        start: &FrameStart<'_>,
        inputs: &[Arc<Texels>],
        last: Option<&Contents>,
    ) -> Contents {
        let FrameStart {
            manifest,
            facts,
            absent,
            words,
        } = *start;
        let rest = self
            .iter()
            .enumerate()
            .skip(inputs.len())
            .map(|(index, resource)| {
                let size = if resource.optional && absent {
                    UVec2::ONE
                } else {
                    facts.sizes[index]
                };
                let zeros = || Arc::new(Texels::zeroed(size, resource.format));
                let Some(buffer) = manifest.buffers.get(&resource.name) else {
                    return zeros();
                };
                let mut writes = manifest.passes.iter().flat_map(|pass| pass.write.values());
                let is_written = writes.any(|write| write.resource == resource.name);
                match last {
                    _ if buffer.clear => zeros(),
                    Some(last) if is_written => last[index].clone(),
                    _ if is_written && buffer.range.is_none() => zeros(),
                    _ => {
                        let seeded = Seeded::new(facts.seed, &resource.name, facts.frame);
                        Arc::new(seeded_buffer(size, &words[index], buffer.range, seeded))
                    }
                }
            });
        inputs.iter().cloned().chain(rest).collect()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct FrameStart<'a> {
    pub manifest: &'a Manifest,
    pub facts: &'a Facts,
    pub absent: bool,
    /// By resource.
    pub words: &'a [Words],
}

fn seeded_buffer(size: UVec2, words: &Words, range: Option<[f64; 2]>, seeded: Seeded) -> Texels {
    Texels::from_fn(size, Format::R32Uint, |index, _| {
        let number = words.at(index as usize);
        let whole = number != Number::Float;
        let range = range.unwrap_or([0.0, if whole { 255.0 } else { 1.0 }]);
        [to_bits(
            within(range, seeded.at(index as usize), whole),
            number.format(),
        )
        .into(); 4]
    })
}

/// Rounds up, but not for the sake of a rounding error.
pub(crate) fn whole(extent: f64) -> f64 {
    (extent - 1e-6).ceil()
}

/// Works out the size of every resource, in order, into `facts.sizes`.
pub(crate) fn measure(manifest: &Manifest, facts: &mut Facts) -> Result<(), Error> {
    let inputs = manifest
        .inputs
        .iter()
        .map(|(name, input)| (name, &input.size, input.format()));
    let textures = manifest.textures.iter().map(|(name, texture)| {
        let counterpart = texture
            .from
            .as_ref()
            .map_or(texture, |from| &manifest.textures[from]);
        (
            name,
            if texture.size.is_some() {
                &texture.size
            } else {
                &counterpart.size
            },
            texture.format(),
        )
    });
    let mut bytes = 0;
    for (name, size, format) in inputs.chain(textures) {
        let at = size.as_ref().unwrap_or(name).span();
        let parts = match size {
            Some(size) => {
                Expr::parse(manifest, size)?
                    .eval(&Scope::new(manifest, facts))?
                    .parts
            }
            None => facts.render_size.as_dvec2().to_array().to_vec(),
        };
        let [width, height] = parts[..] else {
            return Err(manifest.error(
                at,
                format!("the size of `{name}` needs a width and a height"),
            ));
        };
        let (width, height) = (whole(width), whole(height));
        if ![width, height]
            .iter()
            .all(|side| (1.0..=MAX_TEXTURE_SIDE.into()).contains(side))
        {
            let limit =
                format!("each side must be from 1 to the texture size limit of {MAX_TEXTURE_SIDE}");
            return Err(manifest.error(at, format!("`{name}` would be {width}x{height}; {limit}")));
        }
        bytes += (width * height) as usize * texel_bytes(format);
        if bytes > MAX_FRAME_BYTES {
            return Err(manifest.error(at, "a frame's textures together pass the limit of 1 GiB"));
        }
        facts
            .sizes
            .insert(name.to_string(), UVec2::new(width as u32, height as u32));
    }
    for (name, texture) in &manifest.textures {
        if let Some(from) = texture
            .from
            .as_ref()
            .filter(|from| facts.sizes[from.as_str()] != facts.sizes[name.as_str()])
        {
            return Err(manifest.error(
                from.span(),
                format!("`{name}` must be the size of `{from}`"),
            ));
        }
    }
    for (name, buffer) in &manifest.buffers {
        let expr = Expr::parse(manifest, buffer.bytes.as_ref().unwrap_or(name))?;
        match expr.eval(&Scope::new(manifest, facts))?.parts[..] {
            [bytes] if (1.0..=MAX_BUFFER_BYTES).contains(&bytes) => {
                facts
                    .sizes
                    .insert(name.to_string(), UVec2::new(whole(bytes / 4.0) as u32, 1));
            }
            _ => {
                return Err(expr.error(
                    manifest,
                    "`bytes` must be one number, from 1 to the limit of 128 MiB",
                ));
            }
        }
    }
    Ok(())
}
