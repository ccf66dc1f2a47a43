//! What a host sees of a runner: its requirements, the types `Frame` and `Inputs`, and its accessors.

use std::collections::BTreeMap;

use shaderport_webgpu::Limits;

use super::Generator;
use super::code::{Code, frame, uses, verbatim};
use super::facts::{FACTS, FieldType};
use super::names::Names;
use super::print::Language;
use crate::host::rust::wgpu;
use crate::host::savings::is_shown;
use crate::host::{Buffer, Contents, Limit, Texture};

/// A field of `Frame` or of `Inputs`.
#[derive(Clone)]
pub struct PublicField {
    name: String,
    ty: Code,
    is_texture: bool,
    is_optional: bool,
    doc: String,
}

fn file_note(contents: &Contents) -> String {
    match contents {
        Contents::File { path } => format!(", holding {path:?}"),
        _ => String::new(),
    }
}

impl PublicField {
    fn new(name: &str, ty: Code, doc: String) -> Self {
        Self {
            name: name.into(),
            ty,
            is_texture: false,
            is_optional: false,
            doc,
        }
    }

    pub fn texture(name: &str, texture: &Texture) -> Self {
        let (format, shape) = (texture.format, &texture.shape);
        let role = texture.role.iter();
        let mut doc = String::from_iter(role.map(|role| format!("The frame's {role}. ")));
        doc += &format!("`{format}`, {}, size `{}`", shape.dimension, shape.extent);
        doc.extend(shape.levels.iter().map(|own| format!(", levels `{own}`")));
        doc += &format!("{}.", file_note(&texture.contents));
        let ty = verbatim("&'a wgpu::Texture", "GPUTexture");
        Self {
            is_texture: true,
            is_optional: texture.optional,
            ..Self::new(name, ty, doc)
        }
    }

    pub fn buffer(name: &str, buffer: &Buffer) -> Self {
        let bytes = String::from_iter(buffer.bytes.iter().map(|own| format!(" of `{own}` bytes")));
        let doc = format!("A storage buffer{bytes}{}.", file_note(&buffer.contents));
        Self::new(name, verbatim("&'a wgpu::Buffer", "GPUBuffer"), doc)
    }

    /// `layouts` is the constant that holds the pass's vertex layouts.
    pub fn draw(name: &str, pass: &str, layouts: Option<String>, is_indirect: bool) -> Self {
        let mut doc = match is_indirect {
            true => format!(
                "Sets the vertex buffers of the pass `{pass}`, which the runner then draws."
            ),
            false => format!("Draws in the pass `{pass}`, whose pipeline and bind groups are set."),
        };
        doc.extend(layouts.map(|own| format!(" Its vertex buffers are laid out as `{own}`.")));
        let rust = "&'a dyn Fn(&mut wgpu::RenderPass<'_>)";
        let ty = verbatim(rust, "(pass: GPURenderPassEncoder) => void");
        Self::new(name, ty, doc)
    }

    /// Its like in `Views`.
    pub fn viewed(&self) -> Self {
        let view = verbatim("View<'a>", "GPUTexture | View");
        Self {
            ty: if self.is_texture {
                view
            } else {
                self.ty.clone()
            },
            ..self.clone()
        }
    }

    /// The line that gives it its value in Rust's `Views`.
    pub fn conversion(&self) -> String {
        let conversion = match (self.is_texture, self.is_optional) {
            (false, _) => "",
            (true, false) => ".into()",
            (true, true) => ".map(View::from)",
        };
        format!("            {0}: inputs.{0}{conversion},\n", self.name)
    }

    fn text(&self, language: Language) -> String {
        let (name, ty) = (language.name(&self.name), language.flat(&self.ty));
        let line = match (language, self.is_optional) {
            (Language::Rust, false) => format!("    pub {name}: {ty},\n"),
            (Language::Rust, true) => format!("    pub {name}: Option<{ty}>,\n"),
            (Language::TypeScript, false) => format!("  {name}: {ty};\n"),
            (Language::TypeScript, true) => format!("  {name}?: {ty};\n"),
        };
        language.field_doc(&self.doc) + &line
    }
}

/// The declaration of `Frame`, `Inputs` or `Views`.
pub fn declaration(language: Language, ty: &str, lifetime: &str, fields: &[PublicField]) -> String {
    let fields: String = fields.iter().map(|field| field.text(language)).collect();
    match (language, fields.is_empty()) {
        (Language::Rust, true) => format!("pub struct {ty} {{}}"),
        (Language::Rust, false) => format!("pub struct {ty}{lifetime} {{\n{fields}}}"),
        (Language::TypeScript, true) => format!("export type {ty} = Record<string, never>;"),
        (Language::TypeScript, false) => format!("export interface {ty} {{\n{fields}}}"),
    }
}

/// What a field of `Frame` stands for.
#[derive(Clone, PartialEq)]
pub enum FrameKey {
    /// A fact or a parameter.
    Fact(String),
    /// Whether an optional texture is made.
    With(String),
    /// A uniform of one pass, or of each that has it.
    Uniform { path: String, pass: Option<String> },
}

#[derive(Clone)]
pub struct FrameField {
    /// Fields of one key and type are one.
    pub key: FrameKey,
    pub name: String,
    pub ty: FieldType,
    doc: String,
}

impl FrameField {
    pub fn public(&self) -> PublicField {
        PublicField::new(&self.name, self.ty.code(), self.doc.clone())
    }
}

/// The fields of `Frame` beside the facts: what the manifest leaves to the host.
pub struct FrameFields {
    all: Vec<FrameField>,
    names: Names,
}

impl FrameFields {
    pub fn new() -> Self {
        Self {
            all: Vec::new(),
            names: Names::of_fields(FACTS.iter().map(|fact| fact.0)),
        }
    }

    /// The name of the field with this key and type, which is added if there is none.
    pub fn field(&mut self, key: FrameKey, wanted: &str, ty: FieldType, doc: String) -> String {
        if let Some(known) = self.all.iter().find(|own| own.key == key && own.ty == ty) {
            return known.name.clone();
        }
        let field = self.names.take(wanted);
        let name = field.clone();
        self.all.push(FrameField { key, name, ty, doc });
        field
    }
}

impl Generator<'_> {
    /// Whether any code that runs in a frame has `wanted` in it.
    pub(super) fn frame_uses(&self, wanted: &Code) -> bool {
        let functions = self.functions.iter().map(|function| &function.body);
        (functions.chain([&self.checks, &self.encode])).any(|body| uses(body, wanted))
    }

    /// The facts in use, then the other fields.
    pub(super) fn frame_fields(&self) -> Vec<FrameField> {
        let facts = (FACTS.iter()).filter(|fact| self.frame_uses(&frame().field(fact.0)));
        let facts = facts.map(|&(name, ty, doc)| FrameField {
            key: FrameKey::Fact(name.into()),
            name: name.into(),
            ty,
            doc: doc.into(),
        });
        facts.chain(self.frame.all.iter().cloned()).collect()
    }

    /// A method for each texture and buffer that the runner owns and shows.
    /// `body` gives the lines of the one of a name.
    pub(super) fn accessors(&self, language: Language, body: impl Fn(&str) -> String) -> String {
        let accessor = |resource: &str| {
            let ty = match self.texture(resource) {
                Some(texture) => is_shown(self.manifest, &texture.name).then_some("Texture")?,
                None => "Buffer",
            };
            let field = language.name(self.resource_fields.first(resource)?);
            let body = body(&field);
            Some(language.either(
                format!("\n    pub fn {field}(&self) -> &wgpu::{ty} {{\n{body}    }}\n"),
                format!("\n  get {field}(): GPU{ty} {{\n{body}  }}\n"),
            ))
        };
        let all = self.description.plan.resources.iter();
        let owned = all.filter(|resource| !resource.contents.is_from_host());
        owned.filter_map(|own| accessor(&own.name)).collect()
    }

    /// The features and the limits to request the device with. `target` has the manifest's limits.
    pub(super) fn requirements(&self, language: Language, target: &Limits) -> [String; 2] {
        let of_sizes = Limit::ALL.iter().filter(|limit| limit.depends_on_sizes());
        let mut limits = BTreeMap::from_iter(of_sizes.map(|limit| (*limit, target[*limit])));
        for (limit, needed) in self.description.passes.iter().flat_map(|pass| &pass.limits) {
            let most = limits.entry(*limit).or_default();
            *most = (*most).max(*needed);
        }
        limits.retain(|limit, needed| *needed > limit.default_value());
        let features = &self.description.features;
        if language == Language::Rust {
            let formats = self.description.textures.iter().map(|own| own.format);
            let limits = wgpu::raised_limits(&limits).unwrap_or("wgpu::Limits::defaults()".into());
            return [wgpu::features(features, formats), limits];
        }
        let features = Vec::from_iter(features.iter().filter_map(|own| own.browser_name()));
        let entry = |(limit, needed): (&Limit, &u32)| format!("{}: {needed}", limit.browser_name());
        let limits = match Vec::from_iter(limits.iter().map(entry)).join(", ") {
            none if none.is_empty() => "{}".into(),
            entries => format!("{{ {entries} }}"),
        };
        [format!("{features:?}"), limits]
    }
}
