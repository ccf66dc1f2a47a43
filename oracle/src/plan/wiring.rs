//! Matches what a compiled pass asks for with what the manifest gives it.

use indexmap::IndexMap;
use shaderport_manifest::{
    Blend, DEPTH_OUTPUT, DeclaredShape, Dimension, Error, Filter, Format, Frame, Manifest, Pass,
    Read, Sampler, Sampling, Text, Write, element_of,
};

use super::geometry::VertexLink;
use super::interface::{
    Aliases, ConstantSlot, Interface, Number, SamplerSlot, TextureSlot, Varying,
};
use super::resources::{Kind, Resources};
use crate::encode::texels::is_integer;

/// What a pass has a resource as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Use {
    Sampled,
    Image,
    Buffer,
    Attachment,
}

/// A binding and the resource behind it.
#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub resource: usize,
    pub usage: Use,
    /// What the binding gets it as.
    pub format: Format,
    /// What a port's host creates the texture as: `format`, unless an image was lowered.
    pub stored: Format,
    pub is_multisampled: bool,
    pub previous: bool,
    /// How a combined sampler reads it, and a depth attachment's test.
    pub sampler: Sampler,
    pub written: bool,
    /// What it holds before the pass, if not its own contents.
    pub onto: Option<usize>,
    pub blend: Option<Blend>,
    pub level: Option<Text>,
    pub layer: Option<Text>,
    /// Its index in an array of bindings.
    pub element: u32,
    /// The array's elements are the levels of one texture.
    pub element_is_level: bool,
}

/// Each list runs parallel to the interface's own.
#[derive(Clone, Debug)]
pub(crate) struct Wiring {
    pub interface: Interface,
    pub textures: Vec<Link>,
    pub samplers: Vec<Sampling>,
    pub buffers: Vec<Link>,
    pub outputs: Vec<Link>,
    pub depth: Option<Link>,
    pub attributes: Vec<VertexLink>,
    /// `None` leaves a constant at its default.
    pub constants: Vec<Option<f64>>,
}

fn each<S, T>(slots: &[S], wire: impl Fn(&S) -> Result<T, Error>) -> Result<Vec<T>, Error> {
    slots.iter().map(wire).collect()
}

impl Wiring {
    pub fn new(
        manifest: &Manifest,
        pass: &Pass,
        resources: &Resources,
        mut interface: Interface,
    ) -> Result<Self, Error> {
        let wirer = Wirer {
            manifest,
            pass,
            resources,
        };
        let textures = each(&interface.textures, |slot| wirer.texture(slot))?;
        let constants = each(&interface.constants, |slot| wirer.constant(slot))?;
        for (size, constant) in interface
            .workgroup
            .iter_mut()
            .zip(interface.workgroup_constants)
        {
            *size = constant
                .and_then(|index| constants[index])
                .map_or(*size, |value| value as u32);
        }
        let has_depth = interface.writes_depth || pass.write.contains_key(DEPTH_OUTPUT);
        Ok(Self {
            samplers: each(&interface.samplers, |slot| {
                Ok(wirer.sampler(slot, &textures))
            })?,
            buffers: each(&interface.buffers, |slot| {
                wirer.link(&slot.names, Use::Buffer, slot.writes)
            })?,
            outputs: each(&interface.outputs, |output| wirer.output(output))?,
            depth: has_depth.then(|| wirer.depth()).transpose()?,
            attributes: each(&interface.attributes, |input| {
                VertexLink::new(manifest, pass, input)
            })?,
            textures,
            constants,
            interface,
        })
    }

    /// A texture that one pass needs in a wider format has that format in every pass.
    pub fn widen_textures<'w>(all: impl Iterator<Item = &'w mut Self>) {
        let mut links: Vec<_> = all.flat_map(|wiring| &mut wiring.textures).collect();
        let widened = links.iter().filter(|link| link.stored != link.format);
        let widened: IndexMap<_, _> = widened.map(|link| (link.resource, link.stored)).collect();
        for link in links.iter_mut().filter(|link| !link.format.is_depth()) {
            link.stored = *widened.get(&link.resource).unwrap_or(&link.stored);
        }
    }

    /// Textures, buffers, outputs, then depth.
    pub fn links(&self) -> impl Iterator<Item = &Link> {
        let bound = self.textures.iter().chain(&self.buffers);
        bound.chain(&self.outputs).chain(&self.depth)
    }
}

/// What the manifest says of a binding.
pub(crate) struct Wired<'a> {
    /// The key under `read` or `write`, or the name of the input or buffer that is its namesake.
    pub name: &'a Text,
    pub resource: usize,
    /// The binding's index, where `name` is its whole array.
    pub element: Option<u32>,
    read: Option<&'a Read>,
    write: Option<&'a Write>,
}

impl<'a> Wired<'a> {
    pub fn find(pass: &'a Pass, resources: &'a Resources, names: &Aliases) -> Option<Self> {
        let named = |names: &Aliases, element| {
            let (read, write) = (look_up(&pass.read, names), look_up(&pass.write, names));
            let wired = read.map(|(key, read)| (key, &read.resource));
            let wired = wired.or(write.map(|(key, write)| (key, &write.resource)));
            let namesake = || {
                let mut found = names.iter().filter_map(|name| resources.index(name));
                let index = found.find(|&index| resources[index].kind != Kind::Texture)?;
                Some((&resources[index].name, &resources[index].name))
            };
            let (name, resource) = wired.or_else(namesake)?;
            Some(Self {
                name,
                resource: resources.index(resource)?,
                element,
                read: read.map(|(_, read)| read),
                write: write.map(|(_, write)| write),
            })
        };
        let mut elements = names.iter().filter_map(|name| element_of(name));
        named(names, None).or_else(|| {
            elements.find_map(|(array, index)| {
                let spellings = vec![format!("{array}[{index}]"), format!("{array}_{index}")];
                named(&spellings, None).or_else(|| named(&vec![array.to_owned()], Some(index)))
            })
        })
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

    fn link(&self, names: &Aliases, usage: Use, writes: bool) -> Result<Link, Error> {
        let name = &names[0];
        let what = match usage {
            Use::Sampled => "sampler",
            Use::Image => "image",
            Use::Buffer => "storage block",
            Use::Attachment => "output",
        };
        let wired = Wired::find(self.pass, self.resources, names);
        let Some(Wired {
            resource: index,
            element,
            read,
            write,
            ..
        }) = wired.filter(|wired| wired.write.is_some() || !writes)
        else {
            let (verb, key) = if writes {
                ("writes", "write")
            } else {
                ("reads", "read")
            };
            let problem = format!("the shader {verb} {what} `{name}`, which has no `{key}`");
            let array = name.split('[').next().unwrap_or(name);
            return Err(self
                .error(names, problem)
                .help(format!("add `{key}.{array} = \"..\"` to the pass")));
        };
        let resource = &self.resources[index];
        if (resource.kind == Kind::Buffer) != (usage == Use::Buffer) {
            let kind = if resource.kind == Kind::Buffer {
                "buffer"
            } else {
                "texture"
            };
            let problem = format!(
                "{what} `{name}` cannot be wired to {kind} `{}`",
                resource.name
            );
            return Err(self.error(names, problem));
        }
        let shape = self.shape(index);
        let count = shape.map_or(1, |shape| shape.count);
        let element_is_level = element.is_some()
            && usage == Use::Image
            && count == 1
            && shape.is_some_and(|shape| shape.levels.is_some());
        if element.is_some_and(|element| element >= count) && !element_is_level {
            let problem = format!(
                "`{name}` is past the end of `{}`, whose `count` is {count}",
                resource.name
            );
            return Err(self.error(names, problem));
        }
        let onto = write.and_then(|write| self.resources.index(write.onto.as_ref()?));
        let mut sampler = self.manifest.combined_sampler(&resource.name, read);
        sampler.compare = sampler.compare.or(write.and_then(|write| write.compare));
        let part = read.map(|read| (&read.level, &read.layer));
        let (level, layer) = part
            .or(write.map(|write| (&write.level, &write.layer)))
            .unwrap_or((&None, &None));
        Ok(Link {
            resource: index,
            usage,
            format: resource.format,
            stored: resource.format,
            is_multisampled: shape.is_some_and(|shape| shape.samples > 1),
            previous: read.is_some_and(|read| read.frame == Some(Frame::Previous))
                || onto == Some(index),
            sampler,
            written: write.is_some(),
            onto,
            blend: write.and_then(|write| write.blend),
            level: level.clone(),
            layer: layer.clone(),
            element: element.unwrap_or(0),
            element_is_level,
        })
    }

    /// `None` for a buffer.
    fn shape(&self, resource: usize) -> Option<DeclaredShape<'_>> {
        let name = &self.resources[self.resources[resource].counterpart].name;
        let input = self.manifest.inputs.get(name).map(|input| input.shape());
        input.or(self
            .manifest
            .textures
            .get(name)
            .map(|texture| texture.shape()))
    }

    /// The shader's declaration can be bound to what the link gives it.
    fn check_shape(&self, slot: &TextureSlot, link: &Link) -> Result<(), Error> {
        let whole = self
            .shape(link.resource)
            .map_or(Dimension::D2, |shape| shape.dimension);
        let given = link.layer.as_ref().map_or(whole, |_| Dimension::D2);
        let fits = match (slot.dimension, given) {
            (Dimension::D2Array, Dimension::Cube | Dimension::CubeArray) => true,
            (declared, given) => declared == given,
        };
        if fits && slot.is_multisampled == link.is_multisampled {
            return Ok(());
        }
        let spell = |is_multisampled, dimension| {
            format!(
                "{}`{dimension}`",
                if is_multisampled { "multisampled " } else { "" }
            )
        };
        let problem = format!(
            "`{}` is declared {}, but `{}` is {}",
            slot.names[0],
            spell(slot.is_multisampled, slot.dimension),
            self.resources[link.resource].name,
            spell(link.is_multisampled, given),
        );
        Err(self
            .error(&slot.names, problem)
            .help("set its `dimension` and `samples`"))
    }

    /// A sampler that several textures share is linear if any of them is read so.
    fn sampler(&self, slot: &SamplerSlot, textures: &[Link]) -> Sampling {
        let declared = look_up(&self.manifest.samplers, &slot.names).map(|(name, _)| name.as_str());
        let own = declared.or(slot
            .names
            .first()
            .filter(|_| slot.is_separate)
            .map(String::as_str));
        let of_textures = slot
            .textures
            .iter()
            .map(|&index| textures[index].sampler.clone());
        let sampler = match own {
            Some(name) => self.manifest.sampler(name),
            None => of_textures
                .max_by_key(|sampler| sampler.filter == Some(Filter::Linear))
                .unwrap_or_default(),
        };
        sampler.sampling(slot.compares)
    }

    fn constant(&self, slot: &ConstantSlot) -> Result<Option<f64>, Error> {
        let tables = [&self.pass.constants, &self.manifest.constants];
        let Some((name, text)) = tables.iter().find_map(|table| look_up(table, &slot.names)) else {
            return Ok(None);
        };
        let value = text
            .parse()
            .ok()
            .or(text.parse::<bool>().ok().map(f64::from));
        let (fits, kind): (fn(f64) -> bool, _) = match slot.number {
            Number::Float => (|value| (value as f32).is_finite(), "a number"),
            Number::Sint => (|value| f64::from(value as i32) == value, "a whole number"),
            Number::Uint => (
                |value| f64::from(value as u32) == value,
                "a boolean or a whole number from 0",
            ),
        };
        let wrong = || {
            self.manifest
                .error(text.span(), format!("constant `{name}` must be {kind}"))
        };
        value
            .filter(|&value| fits(value))
            .map(Some)
            .ok_or_else(wrong)
    }

    fn depth(&self) -> Result<Link, Error> {
        let names = vec![DEPTH_OUTPUT.to_owned()];
        let link = self.link(&names, Use::Attachment, true)?;
        if link.format.is_depth() {
            return Ok(link);
        }
        let problem = format!(
            "`{}` is {}, and holds depth",
            self.resources[link.resource].name, link.format
        );
        Err(self
            .error(&names, problem)
            .help("give it `format = \"depth32float\"`"))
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
        let usage = if slot.is_image {
            Use::Image
        } else {
            Use::Sampled
        };
        let mut link = self.link(&slot.names, usage, slot.writes)?;
        self.check_number(&slot.names, slot.number, &link)?;
        self.check_shape(slot, &link)?;
        if slot.is_depth && !link.format.is_depth() {
            link.format = Format::Depth32Float;
        }
        link.stored = slot.stored.unwrap_or(link.format);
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
            _ if link.sampler.filter == Some(Filter::Linear) && is_integer(format) => {
                format!("`{name}` asks for a linear filter, but `{resource}` is {format}")
            }
            _ => return Ok(link),
        };
        Err(self.error(&slot.names, problem))
    }

    fn output(&self, output: &Varying) -> Result<Link, Error> {
        let link = self.link(&output.names, Use::Attachment, true)?;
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
}
