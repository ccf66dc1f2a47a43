//! What the manifest puts behind a name in the GLSL.

use serde::Serialize;
use shaderport_manifest::{self as manifest, Frame, Manifest, Read, Text, Write, element_of};
use shaderport_webgpu::Usage;

use super::images::Widened;
use super::{Expression, Format};

/// The part of a texture that a binding or an attachment has.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Part {
    /// One level. Otherwise a sampled texture has all, and an image or an attachment the first.
    pub level: Option<Expression>,
    /// One layer, face or slice. Otherwise an attachment has the first, and a binding all.
    pub layer: Option<Expression>,
    /// Its index, where the manifest wires a whole array of textures.
    pub element: Option<u32>,
}

/// A pass as its manifest declares it.
#[derive(Clone, Copy)]
pub(super) struct Declared<'a> {
    pub manifest: &'a Manifest,
    pub pass: &'a manifest::Pass,
    pub widened: &'a Widened,
}

pub(super) struct Wired<'a> {
    pub resource: &'a Text,
    pub previous_frame: bool,
    pub read: Option<&'a Read>,
    pub write: Option<&'a Write>,
    element: Option<u32>,
    declared: Declared<'a>,
}

impl<'a> Declared<'a> {
    /// `name` is that of a binding or an output in the GLSL, or of one element of an array of them.
    pub fn wired(self, name: &str) -> Option<Wired<'a>> {
        self.wired_as(name, None).or_else(|| {
            let (array, index) = element_of(name)?;
            (self.wired_as(&format!("{array}[{index}]"), None))
                .or_else(|| self.wired_as(array, Some(index)))
        })
    }

    fn wired_as(self, key: &str, element: Option<u32>) -> Option<Wired<'a>> {
        let (read, write) = (self.pass.read.get(key), self.pass.write.get(key));
        let resource = (read.map(|read| &read.resource))
            .or(write.map(|write| &write.resource))
            .or_else(|| Some(self.manifest.inputs.get_key_value(key)?.0))
            .or_else(|| Some(self.manifest.buffers.get_key_value(key)?.0))?;
        Some(Wired {
            resource,
            previous_frame: read.is_some_and(|read| read.frame == Some(Frame::Previous)),
            read,
            write,
            element,
            declared: self,
        })
    }

    /// Of the texture behind the binding `name`.
    pub fn format(self, name: &str) -> Option<Format> {
        let resource = self.wired(name)?.resource;
        if let Some(&(_, stored)) = self.widened.get(resource.as_str()) {
            return Some(stored);
        }
        let input = self
            .manifest
            .inputs
            .get(resource)
            .map(|input| input.format());
        input.or_else(|| Some(self.manifest.textures.get(resource)?.format()))
    }

    /// Whether the target can filter the texture behind the binding `name`.
    pub fn can_filter(self, name: &str) -> bool {
        let target = self.manifest.capabilities().unwrap_or_default();
        self.format(name)
            .is_none_or(|format| target.allows(name, format, Usage::Filter).is_ok())
    }
}

impl Wired<'_> {
    pub fn part(&self) -> Part {
        let (level, layer) = match (self.read, self.write) {
            (Some(read), _) => (&read.level, &read.layer),
            (_, Some(write)) => (&write.level, &write.layer),
            _ => (&None, &None),
        };
        let Declared { manifest, pass, .. } = self.declared;
        let follows_pass = self.write.is_some()
            && pass.each_level.is_some()
            && manifest.textures.contains_key(self.resource);
        Part {
            level: level
                .as_deref()
                .or(follows_pass.then_some("level"))
                .map(Expression::new),
            layer: layer.as_ref().map(Expression::new),
            element: self.element,
        }
    }
}
