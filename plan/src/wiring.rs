//! Matches what a compiled pass asks for with what the manifest gives it.

use serde::Serialize;
use shaderport_manifest::{
    Blend, Compare, DEPTH_OUTPUT, Dimension, Error, Filter, Format, Manifest, Pass, Read, Sampler,
    Sampling, Text, Wrap, Write, element_of,
};

use crate::Expression;
use crate::interface::{
    ConstantSlot, Interface, Number, SamplerSlot, TextureSlot, Varying, look_up,
};
use crate::resources::{ResourceKind, Resources, SideKind};
use crate::vertices::VertexLink;

/// How a pass binds a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoundAs {
    Sampled,
    Image,
    Buffer,
    Attachment,
}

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

impl Part {
    /// Which of `count` textures is bound, and which level of it if not all.
    /// The elements of an array of images that is wired to a single texture are that one's levels.
    pub fn select(&self, count: u32, is_sampled: bool) -> (u32, Option<Expression>) {
        let (element, level) = match self.element.unwrap_or(0) {
            element if is_sampled => (element, None),
            element if count == 1 => (0, Some(element)),
            element => (element, Some(0)),
        };
        (element, self.level.clone().or(level.map(Expression::new)))
    }

    /// Whether it is an element of an array of images that stands for a level which the chain lacks.
    pub fn is_past_the_end(&self, count: u32, levels: u32) -> bool {
        count == 1 && self.level.is_none() && self.element >= Some(levels)
    }
}

/// A binding and the resource behind it.
#[derive(Clone, Debug)]
pub struct Link {
    /// The key under `read` or `write`, or else the name of the input or buffer that is the binding's namesake.
    pub key: Text,
    pub resource: usize,
    pub usage: BoundAs,
    /// What the binding gets it as.
    pub format: Format,
    /// What a port's host creates the texture as: `format`, unless an image was lowered.
    pub stored: Format,
    pub is_multisampled: bool,
    /// How many frames ago: 0 for this frame.
    pub age: u32,
    pub written: bool,
    pub part: Part,
    /// The manifest gives the level, so it must exist. Any other past the end of a chain stands for the last.
    pub is_level_given: bool,
    /// How a combined sampler reads it.
    pub sampler: Sampler,
    pub blend: Option<Blend>,
    /// The test of a depth attachment.
    pub depth_test: Compare,
}

/// A pass with everything wired. Each list runs parallel to the interface's own.
#[derive(Clone, Debug)]
pub struct Wiring {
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
    /// Fails on the first thing that is not wired, or not to something that fits it.
    pub fn new(
        manifest: &Manifest,
        pass: &Pass,
        resources: &Resources,
        mut interface: Interface,
    ) -> Result<Self, Error> {
        let wirer = Wirer::new(manifest, pass, resources);
        let textures = each(&interface.textures, |slot| wirer.texture(slot))?;
        wirer.check_levels_apart(&textures)?;
        let constants = each(&interface.constants, |slot| wirer.constant(slot))?;
        interface.workgroup = interface.workgroup_with(&constants);
        for (slot, link) in interface.textures.iter_mut().zip(&textures) {
            slot.stored = Some(link.stored);
        }
        let has_depth = interface.writes_depth || pass.write.contains_key(DEPTH_OUTPUT);
        let sampling = |slot| wirer.sampling(slot, &interface);
        let wiring = Self {
            samplers: interface.samplers.iter().map(sampling).collect(),
            buffers: each(&interface.buffers, |slot| {
                wirer.link(&slot.names, BoundAs::Buffer, slot.writes)
            })?,
            outputs: each(&interface.outputs, |output| wirer.output(output))?,
            depth: has_depth.then(|| wirer.depth()).transpose()?,
            attributes: each(&interface.attributes, |input| {
                VertexLink::checked(manifest, pass, input)
            })?,
            textures,
            constants,
            interface,
        };
        wiring
            .links()
            .try_for_each(|link| wirer.check_not_overwritten(link.resource, link.age))?;
        let sources = pass.write.values().flat_map(Write::sources);
        (sources.filter_map(|name| resources.index(name)))
            .try_for_each(|source| wirer.check_not_overwritten(source, 0))?;
        Ok(wiring)
    }

    /// Textures, buffers, outputs, then depth.
    pub fn links(&self) -> impl Iterator<Item = &Link> {
        let bound = self.textures.iter().chain(&self.buffers);
        bound.chain(&self.outputs).chain(&self.depth)
    }
}

/// Gives each texture that `pass` has as a lowered image the format that it is stored in, for every pass.
pub fn widen(resources: &mut Resources, manifest: &Manifest, pass: &Pass, interface: &Interface) {
    for slot in &interface.textures {
        let wirer = Wirer::new(manifest, pass, resources);
        if let Some(stored) = slot.stored.filter(|_| slot.stored != slot.format)
            && let Some(link) = wirer.find(&slot.names, BoundAs::Image)
        {
            let name = resources[link.resource].name.clone();
            let pairs = manifest.interchanged().filter(|pair| pair.contains(&&name));
            for name in pairs.flatten().chain([&name]) {
                let index = resources.index(name).expect("the manifest has it");
                resources.all[index].stored = stored;
            }
        }
    }
}

/// Finds what the manifest gives each name in one pass. Its public methods also work on a draft that leaves names unwired.
#[derive(Clone, Copy)]
pub struct Wirer<'a> {
    pub manifest: &'a Manifest,
    pub pass: &'a Pass,
    pub resources: &'a Resources,
}

impl<'a> Wirer<'a> {
    pub fn new(manifest: &'a Manifest, pass: &'a Pass, resources: &'a Resources) -> Self {
        Self {
            manifest,
            pass,
            resources,
        }
    }

    /// What is behind a binding or an output of one of these names, or behind the array that it is an element of.
    pub fn find(&self, names: &[String], usage: BoundAs) -> Option<Link> {
        let mut elements = names.iter().filter_map(|name| element_of(name));
        self.find_exactly(names, None, usage).or_else(|| {
            elements.find_map(|(array, index)| {
                let spellings = [format!("{array}[{index}]"), format!("{array}_{index}")];
                (self.find_exactly(&spellings, None, usage))
                    .or_else(|| self.find_exactly(&[array.to_owned()], Some(index), usage))
            })
        })
    }

    fn find_exactly(&self, names: &[String], element: Option<u32>, usage: BoundAs) -> Option<Link> {
        let (read, write) = (
            look_up(&self.pass.read, names),
            look_up(&self.pass.write, names),
        );
        let mut namesakes = names.iter().filter_map(|name| self.resources.named(name));
        let namesake = namesakes.find(|own| own.kind != ResourceKind::Texture);
        let (key, name, level, layer) = match (read, write) {
            (Some((key, own)), _) => (key, &own.resource, &own.level, &own.layer),
            (_, Some((key, own))) => (key, &own.resource, &own.level, &own.layer),
            _ => (&namesake?.name, &namesake?.name, &None, &None),
        };
        let (read, write) = (read.map(|(_, read)| read), write.map(|(_, write)| write));
        let index = self.resources.index(name)?;
        let resource = &self.resources[index];
        // An array of images already has a level for each element.
        let is_chain = element.is_some() && resource.shape.count == 1;
        let follows_pass = write.is_some()
            && self.pass.each_level.is_some()
            && resource.shape.levels.is_some()
            && !is_chain;
        let of_pass = follows_pass.then(|| Expression::new("level"));
        Some(Link {
            key: key.clone(),
            resource: index,
            usage,
            format: resource.format,
            stored: resource.stored,
            is_multisampled: resource.shape.samples > 1,
            age: read.map_or(0, Read::age),
            written: write.is_some(),
            part: Part {
                level: level.as_ref().map(Expression::of).or(of_pass),
                layer: layer.as_ref().map(Expression::of),
                element,
            },
            is_level_given: level.is_some(),
            sampler: self.manifest.combined_sampler(name, read),
            blend: write.and_then(|write| write.blend),
            depth_test: write
                .and_then(|write| write.compare)
                .unwrap_or(Compare::LessEqual),
        })
    }

    /// The state of one of the interface's samplers. One that several textures share is linear if any of them is read so.
    pub fn sampling(&self, slot: &SamplerSlot, interface: &Interface) -> Sampling {
        let declared = look_up(&self.manifest.samplers, &slot.names).map(|(name, _)| name.as_str());
        let own = slot.names.first().filter(|_| slot.is_separate);
        let sampler = match declared.or(own.map(String::as_str)) {
            Some(name) => self.manifest.sampler(name),
            None => (slot.textures.iter())
                .filter_map(|&index| self.find(&interface.textures[index].names, BoundAs::Sampled))
                .map(|link| link.sampler)
                .max_by_key(|sampler| sampler.filter == Some(Filter::Linear))
                .unwrap_or_default(),
        };
        let mut sampling = sampler.sampling(slot.compares);
        // WebGPU has no border, so a port's WGSL makes it of a sampler that clamps.
        if sampling.wrap == Wrap::Border && self.resources.side != SideKind::Upstream {
            sampling.wrap = Wrap::Clamp;
        }
        sampling
    }

    /// `None` leaves it at its default.
    pub fn constant(&self, slot: &ConstantSlot) -> Result<Option<f64>, Error> {
        let tables = [&self.pass.constants, &self.manifest.constants];
        let Some((name, text)) = tables.iter().find_map(|table| look_up(table, &slot.names)) else {
            return Ok(None);
        };
        let value = text.number();
        let kind = match slot.number {
            Number::Float if !(value as f32).is_finite() => "a number",
            Number::Sint if f64::from(value as i32) != value => "a whole number",
            Number::Uint if f64::from(value as u32) != value => {
                "a boolean or a whole number from 0"
            }
            _ => return Ok(Some(value)),
        };
        let message = format!("constant `{name}` must be {kind}");
        Err(self.manifest.error(text.span(), message))
    }

    /// An error at the line that wires `names`, or else at the pass.
    fn error(&self, names: &[String], problem: String) -> Error {
        let read = look_up(&self.pass.read, names).map(|(key, _)| key);
        let key = read.or(look_up(&self.pass.write, names).map(|(key, _)| key));
        let message = format!("pass `{}`: {problem}", self.pass.name);
        self.manifest
            .error(key.unwrap_or(&self.pass.name).span(), message)
    }

    fn link(&self, names: &[String], usage: BoundAs, writes: bool) -> Result<Link, Error> {
        let name = &names[0];
        let what = match usage {
            BoundAs::Sampled => "sampler",
            BoundAs::Image => "image",
            BoundAs::Buffer => "storage block",
            BoundAs::Attachment => "output",
        };
        let Some(link) = self
            .find(names, usage)
            .filter(|link| link.written || !writes)
        else {
            let key = if writes { "write" } else { "read" };
            let problem = format!("the shader {key}s {what} `{name}`, which has no `{key}`");
            let array = name.split('[').next().unwrap_or(name);
            let help = format!("add `{key}.{array} = \"..\"` to the pass");
            return Err(self.error(names, problem).help(help));
        };
        let resource = &self.resources[link.resource];
        let (theirs, count) = (&resource.name, resource.shape.count);
        let is_chain = usage == BoundAs::Image && count == 1 && resource.shape.levels.is_some();
        let is_buffer = resource.kind == ResourceKind::Buffer;
        let problem = if is_buffer != (usage == BoundAs::Buffer) {
            let kind = if is_buffer { "buffer" } else { "texture" };
            format!("{what} `{name}` cannot be wired to {kind} `{theirs}`")
        } else if link.part.element >= Some(count) && !is_chain {
            format!("`{name}` is past the end of `{theirs}`, whose `count` is {count}")
        } else {
            return Ok(link);
        };
        Err(self.error(names, problem))
    }

    /// An input that is written in place has lost its own contents from the first such pass on, and has no history.
    fn check_not_overwritten(&self, resource: usize, age: u32) -> Result<(), Error> {
        let (manifest, input) = (self.manifest, &self.resources[resource].name);
        let mut textures = manifest.textures.iter();
        let Some((texture, _)) = textures.find(|own| own.1.in_place.as_ref() == Some(input)) else {
            return Ok(());
        };
        let at = manifest
            .passes
            .iter()
            .position(|pass| pass.name == self.pass.name)
            .unwrap_or(0);
        let end = manifest
            .repeat_of(at)
            .map_or(at + 1, |own| manifest.passes_of(own.1).end);

        if age == 0 && !manifest.is_written_before(end, texture) {
            return Ok(());
        }
        let problem = format!("it reads `{input}`, which is overwritten in place as `{texture}`");
        Err(self.error(&[input.to_string()], problem).help(format!(
            "read `{texture}`, or give it a texture of its own with `onto`"
        )))
    }

    /// WebGPU cannot bind one level as two written images, and of two lowered ones the last copy back would undo the other.
    fn check_levels_apart(&self, links: &[Link]) -> Result<(), Error> {
        let written = || links.iter().filter(|link| link.written);
        for chain in written().filter(|link| {
            link.part.level.is_none() && self.resources[link.resource].shape.count == 1
        }) {
            let Some(element) = chain.part.element else {
                continue;
            };
            let may_be_it =
                |level: &Expression| !level.text.parse().is_ok_and(|own: u32| own != element);
            let mut others = written().filter(|other| other.resource == chain.resource);
            if let Some(other) =
                others.find(|other| other.part.level.as_ref().is_some_and(may_be_it))
            {
                let (name, array) = (&other.key, &chain.key);
                let problem = format!("`{name}` and `{array}[{element}]` may write the same level");
                let help = format!("wire `write.\"{array}[{element}]\"` to a texture of its own");
                return Err(self.error(&[name.to_string()], problem).help(help));
            }
        }
        Ok(())
    }

    /// The shader's declaration can be bound to what the link gives it.
    fn check_shape(&self, slot: &TextureSlot, link: &Link) -> Result<(), Error> {
        let resource = &self.resources[link.resource];
        let given = (link.part.layer.as_ref()).map_or(resource.shape.dimension, |_| Dimension::D2);
        let fits = match (slot.dimension, given) {
            (Dimension::D2Array, Dimension::Cube | Dimension::CubeArray) => true,
            (declared, given) => declared == given,
        };
        if fits && slot.is_multisampled == link.is_multisampled {
            return Ok(());
        }
        let spell = |is_multisampled, dimension| match is_multisampled {
            true => format!("multisampled `{dimension}`"),
            false => format!("`{dimension}`"),
        };
        let declared = spell(slot.is_multisampled, slot.dimension);
        let given = spell(link.is_multisampled, given);
        let (name, theirs) = (&slot.names[0], &resource.name);
        let problem = format!("`{name}` is declared {declared}, but `{theirs}` is {given}");
        let help = "set its `dimension` and `samples`";
        Err(self.error(&slot.names, problem).help(help))
    }

    fn check_number(&self, names: &[String], number: Number, link: &Link) -> Result<(), Error> {
        let (resource, format) = (&self.resources[link.resource].name, link.format);
        if Number::of(format) == number {
            return Ok(());
        }
        let (name, numbers) = (&names[0], number.plural());
        let problem = format!("`{name}` holds {numbers}, but `{resource}` is {format}");
        Err(self.error(names, problem))
    }

    fn depth(&self) -> Result<Link, Error> {
        let names = [DEPTH_OUTPUT.to_owned()];
        let link = self.link(&names, BoundAs::Attachment, true)?;
        let (resource, format) = (&self.resources[link.resource].name, link.format);
        if format.is_depth() {
            return Ok(link);
        }
        let error = self.error(&names, format!("`{resource}` is {format}, and holds depth"));
        Err(error.help("give it `format = \"depth32float\"`"))
    }

    fn texture(&self, slot: &TextureSlot) -> Result<Link, Error> {
        let usage = match slot.is_image {
            true => BoundAs::Image,
            false => BoundAs::Sampled,
        };
        let mut link = self.link(&slot.names, usage, slot.writes)?;
        self.check_number(&slot.names, slot.number, &link)?;
        self.check_shape(slot, &link)?;
        if slot.is_depth && !link.format.is_depth() {
            (link.format, link.stored) = (Format::Depth32Float, Format::Depth32Float);
        }
        let (name, format) = (&slot.names[0], link.format);
        let resource = &self.resources[link.resource].name;
        let problem = match slot.format {
            Some(declared) if declared != format => {
                format!("image `{name}` is declared {declared}, but `{resource}` is {format}")
            }
            _ if link.written && !slot.is_image => {
                format!("sampler `{name}` is under `write`, but a sampler only reads")
            }
            _ if link.blend.is_some() => format!("image `{name}` cannot be blended"),
            _ if link.sampler.filter == Some(Filter::Linear) && format.is_integer() => {
                format!("`{name}` asks for a linear filter, but `{resource}` is {format}")
            }
            _ => return Ok(link),
        };
        Err(self.error(&slot.names, problem))
    }

    fn output(&self, output: &Varying) -> Result<Link, Error> {
        let link = self.link(&output.names, BoundAs::Attachment, true)?;
        self.check_number(&output.names, output.number, &link)?;
        let (name, components) = (&output.names[0], output.components);
        let (resource, format) = (&self.resources[link.resource].name, link.format);
        // No target has three channels, so GLSL's `vec3` goes to one of four and leaves alpha undefined.
        if components >= format.channels().min(3) {
            return Ok(link);
        }
        let problem = format!(
            "output `{name}` has {components} components, too few for `{resource}`, which is {format}"
        );
        Err(self.error(&output.names, problem))
    }
}
