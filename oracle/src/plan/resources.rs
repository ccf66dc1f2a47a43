//! The inputs, textures and buffers of a manifest as one list, as one side sees them.

use std::sync::Arc;

use glam::UVec2;
use shaderport_manifest::{Convention, Format, Manifest, Role, Text};

use crate::encode::codec::Codec;
use crate::encode::texels::Texels;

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
            clamps: false,
            optional: false,
            counterpart: 0,
        };
        let inputs = manifest.inputs.iter().map(|(name, input)| Resource {
            convention: input.upstream.clone(),
            role: input.role,
            clamps: input.outside.is_some(),
            optional: input.optional,
            ..blank(name, Kind::Input, input.format())
        });
        let textures = manifest.textures.iter().map(|(name, texture)| Resource {
            convention: texture.upstream.clone(),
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
}
