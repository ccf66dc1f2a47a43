//! `Resources`: the textures and buffers that a runner makes when its sizes change.

use std::collections::{BTreeSet, HashMap};

use shaderport_manifest::Element;
use shaderport_webgpu::{Feature, Scalar, Usage};

use super::arithmetic::apply;
use super::code::Statement::Do;
use super::code::{
    Code, Kind, array, call, construct, frame, gpu, literal, name, optional, record_over,
    resources, string,
};
use super::draws::attachments;
use super::facts::{FieldType, Scope};
use super::interface::{FrameKey, PublicField};
use super::{Generator, webgpu};
use crate::host::{
    self, Access, BindingType, Buffer, Contents, Dimension, Format, Step, Texture, Type,
};

/// Which of the textures or buffers that stand for one resource of the manifest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Version {
    Current,
    /// So many frames ago.
    Earlier(u32),
    /// What it starts as, where it cannot be cleared by a command.
    Cleared,
}

impl Version {
    pub fn of(age: u32) -> Self {
        match age {
            0 => Self::Current,
            _ => Self::Earlier(age),
        }
    }
}

/// The generated names for what the manifest names.
#[derive(Default)]
pub struct ResourceFields {
    /// The fields of `Resources`: one for each element of an array of textures.
    fields: HashMap<(String, Version), Vec<String>>,
    /// The field of `Frame` that says whether an optional texture is made.
    flags: HashMap<String, String>,
    /// The callback in `Inputs` of each pass that has one.
    pub draws: HashMap<String, String>,
    /// The components of each parameter.
    pub parameters: HashMap<String, Vec<Code>>,
    /// The facts that count the turns of repeated groups.
    pub turns: Vec<String>,
}

impl ResourceFields {
    pub fn elements(&self, resource: &str, version: Version) -> &[String] {
        let found = self.fields.get(&(resource.into(), version));
        found.map_or(&[], Vec::as_slice)
    }

    /// Whether `field` is one of those for `resource`.
    pub fn has(&self, resource: &str, field: &str) -> bool {
        let mut all = self.fields.iter();
        all.any(|(key, fields)| key.0 == resource && fields.iter().any(|own| own == field))
    }

    pub fn first(&self, resource: &str) -> Option<&str> {
        Some(self.elements(resource, Version::Current).first()?)
    }

    /// Each element, as a frame's code refers to it.
    pub fn each(&self, resource: &str, version: Version) -> Vec<Code> {
        let fields = self.elements(resource, version).iter();
        fields.map(|field| resources().field(field)).collect()
    }

    pub fn flag(&self, resource: &str) -> Option<Code> {
        Some(frame().field(self.flags.get(resource)?))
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
    let given = |index: usize| parts.get(if parts.len() == 1 { 0 } else { index });
    let channel = |index: usize| match given(index).filter(|_| index < declared.channels()) {
        Some(part) if texture.widened_from.is_some() => rounded(part, declared, index),
        Some(part) => part.clone(),
        None => f64::from(index == 3 && texture.format.channels() == 4).into(),
    };
    Ok((0..4).map(channel).collect())
}

/// To the nearest value that a `unorm` or `snorm` channel holds.
fn rounded(value: &Code, format: Format, channel: usize) -> Code {
    let bits = format.channel_bits()[channel];
    let (low, top) = match format.scalar() {
        Scalar::Unorm => (0.0, (1u32 << bits) - 1),
        Scalar::Snorm => (-1.0, (1u32 << (bits - 1)) - 1),
        _ => return value.clone(),
    };
    let top = f64::from(top).into();
    let within = apply("clamp", [value, &low.into(), &1.0.into()]);
    apply("/", [&apply("round", [&apply("*", [&within, &top])]), &top])
}

pub fn is_zero(parts: &[Code]) -> bool {
    parts.iter().all(|part| *part == 0.0.into())
}

/// Whether it is one 2D picture with no levels.
pub fn is_flat(Texture { shape, .. }: &Texture) -> bool {
    shape.dimension == Dimension::D2 && shape.count == 1 && shape.levels.is_none()
}

impl Generator<'_> {
    pub(super) fn add_resources(&mut self) -> Result<(), String> {
        let description = self.description;
        (description.textures.iter()).try_for_each(|texture| self.add_texture(texture))?;
        self.share_from_the_start();
        (description.buffers.iter()).try_for_each(|buffer| self.add_buffer(buffer))
    }

    pub(super) fn can_draw_into(&self, texture: &Texture) -> bool {
        let features = Feature::with_implied(&self.description.features);
        texture.format.support(Usage::Draw).is_in(&features)
            && texture.shape.dimension != Dimension::D1
    }

    /// The versions that the steps need. `can_clear` is whether a command can give the resource its contents again.
    fn versions(&self, resource: &str, can_clear: bool) -> Vec<Version> {
        let planned = self.planned(resource);
        let is_cleared = self.description.plan.may_clear(resource)
            || (planned.is_cleared_on_reset && !self.is_only_in_buffers(resource));
        let frames = (0..=planned.history).map(Version::of);
        frames
            .chain((is_cleared && !can_clear).then_some(Version::Cleared))
            .collect()
    }

    /// `resource`, and each that may come to be the same texture or buffer.
    pub(super) fn with_stand_ins<'n>(&'n self, resource: &'n str) -> Vec<&'n str> {
        let (mut all, mut next) = (vec![resource], 0);
        while let Some(&name) = all.get(next) {
            let pairs = self
                .manifest
                .interchanged()
                .map(|pair| pair.map(|own| own.as_str()));
            for other in pairs.filter(|pair| pair.contains(&name)).flatten() {
                all.extend((!all.contains(&other)).then_some(other));
            }
            next += 1;
        }
        all
    }

    /// `element` is an index in an array of textures, or empty.
    fn add_field(
        &mut self,
        key: (&str, Version),
        element: &str,
        ty: &'static str,
        value: Code,
    ) -> String {
        let (resource, version) = key;
        let prefix = match version {
            Version::Current => String::new(),
            Version::Earlier(1) => "previous".into(),
            Version::Earlier(age) => format!("earlier {age}"),
            Version::Cleared => "cleared".into(),
        };
        let field = (self.resources).add(&format!("{prefix} {resource} {element}"), ty, value);
        let elements = self
            .resource_fields
            .fields
            .entry((resource.into(), version));
        elements.or_default().push(field.clone());
        field
    }

    fn add_texture(&mut self, texture: &Texture) -> Result<(), String> {
        let (resource, count) = (&texture.name, texture.shape.count);
        let versions = self.versions(resource, self.can_draw_into(texture));
        if texture.shape.samples > 1 && versions.len() > 1 {
            return Err(format!(
                "`{resource}` is multisampled, so it cannot be copied"
            ));
        }
        for &version in &versions {
            if let (Contents::Input { input }, Version::Current) = (&texture.contents, version) {
                let same = self.resource_fields.elements(input, version).to_vec();
                self.resource_fields
                    .fields
                    .insert((resource.clone(), version), same);
                continue;
            }
            let is_input = texture.contents.is_from_host() && version == Version::Current;
            let shape = self.shape(texture, is_input)?;
            let has_memory =
                version != Version::Current || self.description.plan.storage.has_memory(resource);
            let function = if is_input || !has_memory {
                "input"
            } else {
                "own"
            };
            let made = construct("Texture", function, [gpu(), string(resource), shape]).tried();
            for element in 0..count {
                let index = String::from_iter((count > 1).then(|| element.to_string()));
                let field = self.add_field((resource, version), &index, "Texture", made.clone());
                match is_input {
                    true => self.add_input(&field, texture),
                    false if has_memory => self.fill_texture(texture, &field, element)?,
                    false => {}
                }
            }
        }
        if texture.optional && !texture.contents.is_from_host() {
            let field = self.resource_fields.first(resource).unwrap_or_default();
            let doc = format!(
                "Whether `{field}` is made. Otherwise its passes are left out, and it is one texel of zeros."
            );
            let key = FrameKey::With(resource.clone());
            let flag = self
                .frame
                .field(key, &format!("with {resource}"), FieldType::Bool, doc);
            self.resource_fields.flags.insert(resource.clone(), flag);
        }
        Ok(())
    }

    /// A `Shape` of the shared code, with only the fields that differ from its defaults.
    fn shape(&self, texture: &Texture, is_input: bool) -> Result<Code, String> {
        let (shape, scope) = (&texture.shape, Scope::of_resize(&self.resource_fields));
        let [width, height, layers] = shape.sides(&texture.name, &scope.eval(&shape.extent)?)?;
        let levels = shape.most_levels(|levels| scope.number(levels))?;
        let is_2d = !matches!(shape.dimension, Dimension::D1 | Dimension::D3);
        let dimension = webgpu::variant("TextureDimension", shape.dimension, shape.dimension);
        let same = self.with_stand_ins(&texture.name).into_iter();
        let same = same.chain(self.guests_of(&texture.name));
        let mut usage = BTreeSet::from_iter(
            same.filter_map(|own| self.texture(own))
                .flat_map(|own| self.usage(own)),
        );
        if !is_input {
            let mut same = self.with_stand_ins(&texture.name).into_iter();
            usage.extend(
                same.any(|own| self.is_resampled(own))
                    .then_some("RENDER_ATTACHMENT"),
            );
            // A runner's own textures have these anyway.
            usage.retain(|own| !["TEXTURE_BINDING", "COPY_SRC", "COPY_DST"].contains(own));
        }
        let is_only_sampled = usage.iter().all(|flag| *flag == "TEXTURE_BINDING");
        let fields = [
            ("format", false, webgpu::format(texture.format)),
            ("size", false, array([width, height])),
            ("layers", layers == 1.0.into(), layers),
            ("levels", shape.levels.is_none(), levels),
            ("samples", shape.samples == 1, literal(shape.samples)),
            ("dimension", is_2d, dimension),
            ("usage", is_only_sampled, webgpu::usage("Texture", usage)),
        ];
        let given = fields.into_iter().filter(|(_, is_default, _)| !is_default);
        let given = given.map(|(name, _, value)| (name, value));
        let given = given.chain(self.host_shape(texture, is_input));
        Ok(record_over("Shape", given, Some("DEFAULT_SHAPE")))
    }

    /// The usages that the frame needs of the texture.
    pub(super) fn usage(&self, texture: &Texture) -> BTreeSet<&'static str> {
        let is_it = |resource: &Option<String>| resource.as_ref() == Some(&texture.name);
        let (mut usage, passes) = (BTreeSet::new(), &self.description.passes);
        for binding in passes.iter().flat_map(|pass| &pass.bindings) {
            for image in binding.images.iter().filter(|image| is_it(&image.resource)) {
                let [read, written] = match self.is_copied_by_shaders(binding) {
                    true => ["TEXTURE_BINDING", "STORAGE_BINDING"],
                    false => ["COPY_SRC", "COPY_DST"],
                };
                usage.insert(read);
                usage.extend(image.copied_back.then_some(written));
            }
            match binding.layout {
                _ if !is_it(&binding.resource) => {}
                BindingType::Texture { .. } => usage.extend(["TEXTURE_BINDING"]),
                BindingType::StorageTexture { access, .. } => {
                    usage.insert("STORAGE_BINDING");
                    usage.extend((access == Access::Atomic).then_some("STORAGE_ATOMIC"));
                }
                _ => {}
            }
        }
        usage.extend(self.usage_in_steps(&texture.name));
        let mut targets = passes.iter().flat_map(attachments);
        let is_cleared =
            matches!(texture.contents, Contents::Cleared { .. }) && self.can_draw_into(texture);
        if is_cleared || texture.shape.samples > 1 || targets.any(|target| target.0 == texture.name)
        {
            usage.insert("RENDER_ATTACHMENT");
        }
        usage
    }

    /// The usages that the steps need of a texture or a buffer, beside those of its bindings.
    fn usage_in_steps(&self, resource: &str) -> Vec<&'static str> {
        let steps = self.description.plan.steps.iter();
        let own = steps.filter(|step| step.resources().contains(&resource));
        let usages = own.flat_map(|step| match step {
            Step::Copy { to, .. } if to == resource => &["COPY_DST"][..],
            Step::Copy { .. } | Step::Swap { .. } => &["COPY_SRC"],
            Step::GenerateLevels { .. } => &["RENDER_ATTACHMENT", "TEXTURE_BINDING"],
            Step::Draw { .. } | Step::Dispatch { .. } => &["INDIRECT"],
            _ => &[],
        });
        usages.copied().collect()
    }

    /// Writes the contents that no command can give the texture, texel by texel.
    fn fill_texture(&mut self, texture: &Texture, field: &str, element: u32) -> Result<(), String> {
        let value = match &texture.contents {
            Contents::Computed { value } => value,
            Contents::Cleared { value } if !self.can_draw_into(texture) => value,
            _ => return Ok(()),
        };
        let scope = Scope::of_resize(&self.resource_fields)
            .with("texel", name("texel").components(2))
            .with("uv", name("uv").components(2))
            .with("layer", vec![name("layer")])
            .with("level", vec![name("level")])
            .with("element", vec![f64::from(element).into()]);
        let (mut channels, format) = (texel(texture, scope.eval(value)?)?, texture.format);
        match format {
            _ if is_zero(&channels) => return Ok(()),
            Format::Bgra8Unorm => channels.swap(0, 2),
            _ if format.is_srgb() || (format.is_depth() && format.bits() > 16) => {
                let resource = &texture.name;
                return Err(format!(
                    "a runner cannot fill `{resource}`, which is {format}"
                ));
            }
            _ => {}
        }
        let closure = Kind::Closure(&["texel", "uv", "layer", "level"]);
        let arguments = [
            gpu(),
            name(field).borrowed(),
            webgpu::encoding(format.scalar()),
            array(format.channel_bits().iter().map(literal)).borrowed(),
            Code::new(closure, [array(channels)]),
        ];
        (self.resources.constructor).push(Do(call("fill_texture", arguments)));
        Ok(())
    }

    fn add_buffer(&mut self, buffer: &Buffer) -> Result<(), String> {
        let resource = &buffer.name;
        let scope = Scope::of_resize(&self.resource_fields).with("index", vec![name("index")]);
        let bytes = buffer.bytes.as_ref().map(|bytes| scope.number(bytes));
        let bytes = bytes.transpose()?;
        let word = match &buffer.contents {
            Contents::Cleared { value } | Contents::Computed { value } => {
                scope.eval(value)?.remove(0)
            }
            _ => 0.0.into(),
        };
        let is_filled = word != 0.0.into();
        let (ty, label) = ("StorageBuffer", || string(resource));
        let same = self.with_stand_ins(resource).into_iter();
        let usage = same
            .flat_map(|own| self.usage_in_steps(own))
            .chain(["STORAGE"]);
        let usage = webgpu::usage("Buffer", BTreeSet::from_iter(usage));
        for version in self.versions(resource, !is_filled) {
            if buffer.contents.is_from_host() && version == Version::Current {
                let made = construct(
                    ty,
                    "input",
                    [gpu(), label(), optional(bytes.clone()), usage.clone()],
                );
                let field = self.add_field((resource, version), "", ty, made);
                let arguments = vec![gpu(), name("inputs").field(&field)];
                let take = resources().field(&field).method("take", arguments);
                self.checks.push(Do(take.tried()));
                self.inputs.push(PublicField::buffer(&field, buffer));
                continue;
            }
            let bytes = (bytes.clone()).ok_or(format!("`{resource}` needs its `bytes`"))?;
            let made = construct(ty, "own", [gpu(), label(), bytes, usage.clone()]).tried();
            let field = self.add_field((resource, version), "", ty, made);
            if is_filled {
                let encoding = webgpu::encoding(self.word_type(buffer)?);
                let value = Code::new(Kind::Closure(&["index"]), [word.clone()]);
                let arguments = [gpu(), name(&field).borrowed(), encoding, value];
                (self.resources.constructor).push(Do(call("fill_buffer", arguments)));
            }
        }
        Ok(())
    }

    /// What every word of the buffer is: as the manifest says, or else as the shaders declare.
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
        let (mut found, mut has_float_bits) = (Vec::new(), false);
        for pass in &self.description.passes {
            let bindings = pass.bindings.iter();
            for binding in bindings.filter(|own| own.resource.as_ref() == Some(&buffer.name)) {
                (binding.data_type.iter()).for_each(|ty| gather(ty, pass, &mut found));
                // The WGSL declares a `coherent` float as an atomic integer.
                has_float_bits |= binding.fields.iter().any(|field| {
                    field.wgsl_type.contains("atomic") && !field.glsl_type.contains("int")
                });
            }
        }
        found.dedup();
        let element = self.manifest.buffers[buffer.name.as_str()].element;
        match (element, &found[..], has_float_bits) {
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
