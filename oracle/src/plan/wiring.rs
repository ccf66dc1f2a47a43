//! Matches what a compiled pass asks for with what the manifest gives it.

use indexmap::IndexMap;
use shaderport_manifest::{
    Blend, Error, Filter, Format, Frame, Manifest, Pass, Text, VertexFormat, Wrap,
};

use super::interface::{Aliases, Interface, Number, TextureSlot, Varying};
use super::resources::{Kind, Resources};
use crate::encode::texels::is_integer;
use crate::expr::Expr;

/// A binding and the resource behind it.
#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub resource: usize,
    pub format: Format,
    pub previous: bool,
    pub filter: Filter,
    pub wrap: Wrap,
    pub written: bool,
    /// What it holds before the pass, if not its own contents.
    pub onto: Option<usize>,
    pub blend: Option<Blend>,
}

#[derive(Clone, Debug)]
pub(crate) struct VertexLink {
    pub value: Expr,
    /// As the one-texel format with the same bytes; three floats are padded to four.
    pub format: Format,
    pub components: usize,
}

/// Each list runs parallel to the interface's own.
#[derive(Clone, Debug)]
pub(crate) struct Wiring {
    pub interface: Interface,
    pub textures: Vec<Link>,
    pub buffers: Vec<Link>,
    pub outputs: Vec<Link>,
    pub attributes: Vec<VertexLink>,
}

impl Wiring {
    pub fn new(
        manifest: &Manifest,
        pass: &Pass,
        resources: &Resources,
        interface: Interface,
    ) -> Result<Self, Error> {
        let wirer = Wirer {
            manifest,
            pass,
            resources,
        };
        let buffers = interface
            .buffers
            .iter()
            .map(|slot| wirer.link(&slot.names, "storage block", slot.writes));
        Ok(Self {
            textures: interface
                .textures
                .iter()
                .map(|slot| wirer.texture(slot))
                .collect::<Result<_, _>>()?,
            buffers: buffers.collect::<Result<_, _>>()?,
            outputs: interface
                .outputs
                .iter()
                .map(|output| wirer.output(output))
                .collect::<Result<_, _>>()?,
            attributes: interface
                .attributes
                .iter()
                .map(|input| wirer.attribute(input))
                .collect::<Result<_, _>>()?,
            interface,
        })
    }

    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.textures
            .iter()
            .chain(&self.buffers)
            .chain(&self.outputs)
    }
}

pub(crate) fn look_up<'a, T>(
    table: &'a IndexMap<Text, T>,
    names: &Aliases,
) -> Option<(&'a Text, &'a T)> {
    names
        .iter()
        .find_map(|name| table.get_key_value(name.as_str()))
}

struct Wirer<'a> {
    manifest: &'a Manifest,
    pass: &'a Pass,
    resources: &'a Resources,
}

impl Wirer<'_> {
    /// An error at the line that wires `names`, or else at the pass.
    fn error(&self, names: &Aliases, problem: String) -> Error {
        let read = look_up(&self.pass.read, names).map(|(key, _)| key);
        let key = read.or(look_up(&self.pass.write, names).map(|(key, _)| key));
        let message = format!("pass `{}`: {problem}", self.pass.name);
        self.manifest
            .error(key.unwrap_or(&self.pass.name).span(), message)
    }

    fn link(&self, names: &Aliases, what: &str, writes: bool) -> Result<Link, Error> {
        let name = &names[0];
        let read = look_up(&self.pass.read, names).map(|(_, read)| read);
        let write = look_up(&self.pass.write, names).map(|(_, write)| write);
        let wired = read
            .map(|read| &read.resource)
            .or(write.map(|write| &write.resource));
        let namesake = || {
            let mut found = names.iter().filter_map(|name| self.resources.index(name));
            found.find(|&index| self.resources[index].kind != Kind::Texture)
        };
        let index = wired
            .and_then(|wired| self.resources.index(wired))
            .or_else(namesake);
        let Some(index) = index.filter(|_| write.is_some() || !writes) else {
            let (verb, key) = if writes {
                ("writes", "write")
            } else {
                ("reads", "read")
            };
            let problem = format!("the shader {verb} {what} `{name}`, which has no `{key}`");
            return Err(self
                .error(names, problem)
                .help(format!("add `{key}.{name} = \"..\"` to the pass")));
        };
        let resource = &self.resources[index];
        if (resource.kind == Kind::Buffer) != (what == "storage block") {
            let kind = if resource.kind == Kind::Buffer {
                "buffer"
            } else {
                "texture"
            };
            return Err(self.error(
                names,
                format!(
                    "{what} `{name}` cannot be wired to {kind} `{}`",
                    resource.name
                ),
            ));
        }
        let onto = write
            .and_then(|write| write.onto.as_ref())
            .and_then(|onto| self.resources.index(onto));
        Ok(Link {
            resource: index,
            format: resource.format,
            previous: read.is_some_and(|read| read.frame == Some(Frame::Previous))
                || onto == Some(index),
            filter: read
                .and_then(|read| read.filter)
                .or(resource.filter)
                .unwrap_or(Filter::Nearest),
            wrap: read.and_then(|read| read.wrap).unwrap_or(Wrap::Clamp),
            written: write.is_some(),
            onto,
            blend: write.and_then(|write| write.blend),
        })
    }

    fn check_number(&self, names: &Aliases, number: Number, link: &Link) -> Result<(), Error> {
        let (resource, format) = (&self.resources[link.resource].name, link.format);
        match Number::of(format) == number {
            true => Ok(()),
            false => Err(self.error(
                names,
                format!(
                    "`{}` holds {}, but `{resource}` is {format}",
                    names[0],
                    number.plural()
                ),
            )),
        }
    }

    fn texture(&self, slot: &TextureSlot) -> Result<Link, Error> {
        let link = self.link(
            &slot.names,
            if slot.is_image { "image" } else { "sampler" },
            slot.writes,
        )?;
        self.check_number(&slot.names, slot.number, &link)?;
        let (name, resource, format) = (
            &slot.names[0],
            &self.resources[link.resource].name,
            link.format,
        );
        let problem = match slot.format {
            Some(declared) if declared != format => {
                format!("image `{name}` is declared {declared}, but `{resource}` is {format}")
            }
            _ if link.written && !slot.is_image => {
                format!("sampler `{name}` is under `write`, but a sampler only reads")
            }
            _ if link.blend.is_some() => format!("image `{name}` cannot be blended"),
            _ if link.filter == Filter::Linear && is_integer(format) => {
                format!("`{name}` asks for a linear filter, but `{resource}` is {format}")
            }
            _ => return Ok(link),
        };
        Err(self.error(&slot.names, problem))
    }

    fn output(&self, output: &Varying) -> Result<Link, Error> {
        let link = self.link(&output.names, "output", true)?;
        self.check_number(&output.names, output.number, &link)?;
        // No target has three channels, so GLSL's `vec3` goes to one of four and leaves alpha undefined.
        if output.components < link.format.channels().min(3) {
            let resource = &self.resources[link.resource].name;
            let problem = format!(
                "output `{}` has {} components, too few for `{resource}`, which is {}",
                output.names[0], output.components, link.format
            );
            return Err(self.error(&output.names, problem));
        }
        Ok(link)
    }

    fn attribute(&self, input: &Varying) -> Result<VertexLink, Error> {
        let name = &input.names[0];
        let Some((key, attribute)) = look_up(&self.pass.attributes, &input.names) else {
            let help = format!(
                "add `attribute.{name} = \"..\"`, of `clip_position`, `pixel_position`, `uv` or `color`"
            );
            return Err(self
                .error(&input.names, format!("vertex input `{name}` has no data"))
                .help(help));
        };
        let (format, components) = match (attribute.format, input.number) {
            (None, Number::Float) => (Format::Rgba32Float, input.components),
            (None, Number::Sint) => (Format::Rgba32Sint, input.components),
            (None, Number::Uint) => (Format::Rgba32Uint, input.components),
            (Some(VertexFormat::Unorm8x4), Number::Float) => (Format::Rgba8Unorm, 4),
            (Some(VertexFormat::Float32), Number::Float) => (Format::Rgba32Float, 1),
            (Some(VertexFormat::Float32x2), Number::Float) => (Format::Rgba32Float, 2),
            (Some(VertexFormat::Float32x3), Number::Float) => (Format::Rgba32Float, 3),
            (Some(_), Number::Float) => (Format::Rgba32Float, 4),
            (Some(_), _) => {
                return Err(self.manifest.error(
                    key.span(),
                    format!("`{name}` is an integer, so it takes no `format`"),
                ));
            }
        };
        Ok(VertexLink {
            value: Expr::parse(self.manifest, &attribute.value)?,
            format,
            components,
        })
    }
}
