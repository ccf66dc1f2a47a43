//! The textures and buffers that a runner makes when its sizes change, and how it clears and copies them.

use std::collections::BTreeSet;

use shaderport_manifest::Element;
use shaderport_webgpu::{Feature, Scalar, Usage};

use super::arithmetic::apply;
use super::code::{
    Code, Kind, Statement, array, call, call_on, literal, name, optional, record, string,
};
use super::facts::Scope;
use super::names::Names;
use super::{Input, Member, Runner, words};
use crate::host::{
    self, Access, BindingType, Buffer, Contents, Dimension, Format, Step, Texture, Type,
};

/// Which of the things that are kept under one name in the manifest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    Current,
    Previous,
    /// What it starts as, where it cannot be cleared by a command.
    Cleared,
}

/// The fields of a runner's `Resources`, by the manifest's name, the element of an array, and the version.
#[derive(Default)]
pub struct Slots {
    all: Vec<((String, u32, Version), String)>,
    pub names: Names,
}

impl Slots {
    pub fn get(&self, resource: &str, element: u32, version: Version) -> Option<&str> {
        let mut all = self.all.iter();
        let found = all.find(|(key, _)| (&*key.0, key.1, key.2) == (resource, element, version));
        found.map(|(_, field)| field.as_str())
    }

    pub fn first(&self, resource: &str) -> Option<&str> {
        self.get(resource, 0, Version::Current)
    }

    /// Each element's, in a frame.
    pub fn each(&self, resource: &str, version: Version) -> Vec<Code> {
        let fields = (0..).map_while(|element| self.get(resource, element, version));
        fields.map(|field| name("resources").field(field)).collect()
    }

    fn add(&mut self, resource: &str, element: Option<u32>, version: Version) -> String {
        let prefix = match version {
            Version::Current => "",
            Version::Previous => "previous",
            Version::Cleared => "cleared",
        };
        let index = element.map_or(String::new(), |element| element.to_string());
        let field = self.names.take(&format!("{prefix} {resource} {index}"));
        let key = (resource.to_owned(), element.unwrap_or(0), version);
        self.all.push((key, field.clone()));
        field
    }
}

/// What the texture holds where upstream's would hold `parts`.
pub fn texel(texture: &Texture, parts: Vec<Code>) -> Result<Vec<Code>, String> {
    if parts.len() > 4 {
        return Err(format!(
            "a texel of `{}` has up to four components",
            texture.name
        ));
    }
    let declared = texture.widened_from.unwrap_or(texture.format);
    let channel = |index: usize| match parts
        .get(index)
        .or(parts.first().filter(|_| parts.len() == 1))
    {
        Some(part) if index < declared.channels() => match texture.widened_from {
            Some(narrow) => rounded(part, narrow, index),
            None => part.clone(),
        },
        _ => f64::from(index == 3 && texture.format.channels() == 4).into(),
    };
    Ok((0..4).map(channel).collect())
}

/// To the steps of a fraction's format.
fn rounded(value: &Code, format: Format, channel: usize) -> Code {
    let bits = format.channel_bits()[channel];
    let (low, top) = match format.scalar() {
        Scalar::Unorm => (0.0, (1u32 << bits) - 1),
        Scalar::Snorm => (-1.0, (1u32 << (bits - 1)) - 1),
        _ => return value.clone(),
    };
    let (top, within) = (
        f64::from(top).into(),
        apply("clamp", [value, &low.into(), &1.0.into()]),
    );
    apply("/", [&apply("round", [&apply("*", [&within, &top])]), &top])
}

pub fn is_zero(parts: &[Code]) -> bool {
    parts.iter().all(|part| *part == 0.0.into())
}

impl Runner<'_> {
    pub(super) fn add_resources(&mut self) -> Result<(), String> {
        let description = self.description;
        (description.textures.iter()).try_for_each(|texture| self.add_texture(texture))?;
        (description.buffers.iter()).try_for_each(|buffer| self.add_buffer(buffer))
    }

    pub(super) fn can_draw_into(&self, texture: &Texture) -> bool {
        let features = Feature::with_implied(&self.description.features);
        texture.format.support(Usage::Draw).is_in(&features)
            && texture.shape.dimension != Dimension::D1
    }

    /// `can_clear` is whether a command can give it its contents again.
    fn versions(&self, resource: &str, can_clear: bool) -> Vec<Version> {
        let steps = &self.description.plan.steps;
        let previous = steps.has_history(resource).then_some(Version::Previous);
        let cleared = (steps.clears(resource) && !can_clear).then_some(Version::Cleared);
        Vec::from_iter(
            [Version::Current]
                .into_iter()
                .chain(previous)
                .chain(cleared),
        )
    }

    pub(super) fn declare(&mut self, field: &str, ty: &'static str, value: Code) {
        self.resources.push(Member::new(field, ty));
        self.allocate.push(Statement::Let(field.into(), value));
    }

    fn add_texture(&mut self, texture: &Texture) -> Result<(), String> {
        let count = texture.shape.count;
        let elements = (0..count).map(|element| (count > 1).then_some(element));
        let versions = self.versions(&texture.name, self.can_draw_into(texture));
        if texture.shape.samples > 1 && versions.iter().any(|own| *own != Version::Current) {
            return Err(format!(
                "`{}` is multisampled, so it cannot be copied",
                texture.name
            ));
        }
        for (version, element) in versions
            .iter()
            .flat_map(|&own| elements.clone().map(move |element| (own, element)))
        {
            let is_input = texture.contents.is_from_host() && version == Version::Current;
            let shape = self.shape(texture, is_input, versions.len() > 1)?;
            let field = self.slots.add(&texture.name, element, version);
            let function = if is_input { "input" } else { "own" };
            let made = call_on(
                "Texture",
                function,
                [name("gpu"), string(&texture.name), shape],
            );
            self.declare(&field, "Texture", made.tried());
            if is_input {
                self.inputs.push(Input::texture(&field, texture));
            } else {
                self.fill_texture(texture, &field, element.unwrap_or(0))?;
            }
        }
        Ok(())
    }

    fn shape(&self, texture: &Texture, is_input: bool, is_copied: bool) -> Result<Code, String> {
        let (shape, scope) = (&texture.shape, Scope::of_resize(&self.slots));
        let [width, height, layers] = shape.sides(&texture.name, &scope.eval(&shape.extent)?)?;
        let levels = shape.most_levels(|levels| scope.number(levels))?;
        let is_layered = !matches!(shape.dimension, Dimension::D1 | Dimension::D3);
        let dimension = words::variant("TextureDimension", shape.dimension, shape.dimension);
        let mut usage = self.usage(texture);
        match is_input {
            true => usage.extend(is_copied.then_some("COPY_SRC")),
            // A runner's own textures have these anyway.
            false => {
                usage.retain(|flag| !matches!(*flag, "TEXTURE_BINDING" | "COPY_SRC" | "COPY_DST"))
            }
        }
        let is_default = usage.iter().all(|flag| *flag == "TEXTURE_BINDING");
        let fields = [
            ("format", Some(words::format(texture.format))),
            ("size", Some(array([width, height]))),
            (
                "layers",
                Some(layers).filter(|layers| *layers != 1.0.into()),
            ),
            ("levels", shape.levels.as_ref().map(|_| levels)),
            (
                "samples",
                (shape.samples > 1).then(|| literal(shape.samples)),
            ),
            ("dimension", (!is_layered).then_some(dimension)),
            (
                "usage",
                (!is_default).then(|| words::usage("Texture", usage.iter().copied())),
            ),
        ];
        let given = fields
            .into_iter()
            .filter_map(|(name, value)| Some((name.into(), value?)));
        Ok(record("Shape", given, Some("FLAT")))
    }

    fn usage(&self, texture: &Texture) -> BTreeSet<&'static str> {
        let is_it = |resource: &Option<String>| resource.as_ref() == Some(&texture.name);
        let mut usage = BTreeSet::new();
        for binding in self
            .description
            .passes
            .iter()
            .flat_map(|pass| &pass.bindings)
        {
            for image in binding.images.iter().filter(|image| is_it(&image.resource)) {
                let [read, written] = match self.is_copied_by_shaders(binding) {
                    true => ["TEXTURE_BINDING", "STORAGE_BINDING"],
                    false => ["COPY_SRC", "COPY_DST"],
                };
                usage.extend(
                    [read]
                        .into_iter()
                        .chain(image.copied_back.then_some(written)),
                );
            }
            match binding.layout {
                _ if !is_it(&binding.resource) => false,
                BindingType::Texture { .. } => usage.insert("TEXTURE_BINDING"),
                BindingType::StorageTexture { access, .. } => {
                    usage.extend((access == Access::Atomic).then_some("STORAGE_ATOMIC"));
                    usage.insert("STORAGE_BINDING")
                }
                _ => false,
            };
        }
        for step in &self.description.steps {
            match step {
                Step::Copy { from, .. } if *from == texture.name => usage.extend(["COPY_SRC"]),
                Step::GenerateLevels { texture: own } if *own == texture.name => {
                    usage.extend(["RENDER_ATTACHMENT", "TEXTURE_BINDING"])
                }
                _ => {}
            }
        }
        let mut targets = self
            .description
            .passes
            .iter()
            .flat_map(|pass| &pass.targets);
        let is_cleared =
            matches!(texture.contents, Contents::Cleared { .. }) && self.can_draw_into(texture);
        if is_cleared || texture.shape.samples > 1 || targets.any(|target| is_it(&target.texture)) {
            usage.insert("RENDER_ATTACHMENT");
        }
        usage
    }

    /// What no command can give it.
    fn fill_texture(&mut self, texture: &Texture, field: &str, element: u32) -> Result<(), String> {
        let value = match &texture.contents {
            Contents::Computed { value } => value,
            Contents::Cleared { value } if !self.can_draw_into(texture) => value,
            _ => return Ok(()),
        };
        let scope = Scope::of_resize(&self.slots)
            .with("texel", name("texel").components(2))
            .with("uv", name("uv").components(2))
            .with("layer", vec![name("layer")])
            .with("level", vec![name("level")])
            .with("element", vec![f64::from(element).into()]);
        let mut channels = texel(texture, scope.eval(value)?)?;
        if is_zero(&channels) {
            return Ok(());
        }
        let format = texture.format;
        match format {
            Format::Bgra8Unorm => channels.swap(0, 2),
            Format::Depth32Float => {
                return Err(format!(
                    "WebGPU cannot fill `{}`, which is {format}",
                    texture.name
                ));
            }
            _ => {}
        }
        let arguments = [
            name("gpu"),
            name(field).borrowed(),
            words::encoding(format.scalar()),
            array(format.channel_bits().iter().map(literal)).borrowed(),
            Code::new(
                Kind::Closure(&["texel", "uv", "layer", "level"]),
                [array(channels)],
            ),
        ];
        (self.allocate).push(Statement::Do(call("fill_texture", arguments)));
        Ok(())
    }

    fn add_buffer(&mut self, buffer: &Buffer) -> Result<(), String> {
        let scope = Scope::of_resize(&self.slots).with("index", vec![name("index")]);
        let bytes = buffer
            .bytes
            .as_ref()
            .map(|bytes| scope.number(bytes))
            .transpose()?;
        let word = match &buffer.contents {
            Contents::Cleared { value } | Contents::Computed { value } => {
                scope.eval(value)?.remove(0)
            }
            _ => 0.0.into(),
        };
        let is_filled = word != 0.0.into();
        for version in self.versions(&buffer.name, !is_filled) {
            let field = self.slots.add(&buffer.name, None, version);
            let made = |function, bytes| {
                call_on(
                    "StorageBuffer",
                    function,
                    [name("gpu"), string(&buffer.name), bytes],
                )
            };
            if buffer.contents.is_from_host() && version == Version::Current {
                self.declare(
                    &field,
                    "StorageBuffer",
                    made("input", optional(bytes.clone())),
                );
                self.inputs.push(Input::buffer(&field, buffer));
                continue;
            }
            let bytes = bytes
                .clone()
                .ok_or(format!("`{}` needs its `bytes`", buffer.name))?;
            self.declare(&field, "StorageBuffer", made("own", bytes).tried());
            if is_filled {
                let arguments = [
                    name("gpu"),
                    name(&field).borrowed(),
                    words::encoding(self.word_type(buffer)?),
                    Code::new(Kind::Closure(&["index"]), [word.clone()]),
                ];
                (self.allocate).push(Statement::Do(call("fill_buffer", arguments)));
            }
        }
        Ok(())
    }

    fn word_type(&self, buffer: &Buffer) -> Result<Scalar, String> {
        fn gather(ty: &Type, pass: &host::Pass, found: &mut Vec<host::Scalar>) {
            match ty {
                Type::Scalar { scalar }
                | Type::Vector { scalar, .. }
                | Type::Matrix { scalar, .. } => found.push(*scalar),
                Type::Array { element, .. } => gather(element, pass, found),
                Type::Struct { name } => {
                    let own = pass.structs.iter().filter(|own| own.name == *name);
                    own.flat_map(|own| &own.members)
                        .for_each(|member| gather(&member.data_type, pass, found));
                }
            }
        }
        let mut found = Vec::new();
        // A `coherent` float is declared as its bits.
        let mut is_disguised = false;
        for pass in &self.description.passes {
            for binding in pass
                .bindings
                .iter()
                .filter(|own| own.resource.as_ref() == Some(&buffer.name))
            {
                binding
                    .data_type
                    .iter()
                    .for_each(|ty| gather(ty, pass, &mut found));
                is_disguised |= binding.fields.iter().any(|field| {
                    field.wgsl_type.contains("atomic") && !field.glsl_type.contains("int")
                });
            }
        }
        found.dedup();
        match (
            self.manifest.buffers[buffer.name.as_str()].element,
            &found[..],
            is_disguised,
        ) {
            (Some(Element::F32), ..) | (None, [host::Scalar::F32], _) => Ok(Scalar::Float),
            (Some(Element::I32), ..) | (None, [host::Scalar::I32], false) => Ok(Scalar::Sint),
            (Some(_), ..) | (None, [host::Scalar::U32] | [], false) => Ok(Scalar::Uint),
            _ => Err(format!(
                "the words of `{}` are of several types, so it needs an `element`",
                buffer.name
            )),
        }
    }
}
