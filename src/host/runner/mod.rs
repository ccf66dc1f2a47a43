//! `runner.rs` and `runner.ts`: the host code that runs a port as the oracle did.
//!
//! The description becomes a few functions in a language that is neither Rust nor TypeScript (`code`).
//! `file` prints them in each, and adds what they use of the code that all runners share (`support`).

mod arithmetic;
mod code;
mod facts;
mod file;
mod images;
mod names;
mod passes;
mod pipelines;
mod print;
mod resources;
mod steps;
mod support;
mod uniforms;
mod words;

use std::cell::RefCell;

use shaderport_manifest::{Capabilities, Error, Manifest};
use shaderport_webgpu::copier::Spared;
use shaderport_webgpu::{Limits, Support};

use self::code::{Code, Statement};
use self::facts::FACTS;
use self::names::Names;
use self::print::Language;
use self::resources::Slots;
use self::uniforms::Parameters;
use super::{Binding, Buffer, Contents, Description, Pass, Sampling, Texture, copies};
use crate::project::port::Texts;

/// By `[target] runner`'s word for it, each language and its file.
const LANGUAGES: [(&str, Language, &str); 2] = [
    ("rust", Language::Rust, "runner.rs"),
    ("typescript", Language::TypeScript, "runner.ts"),
];

/// The runners that the manifest asks for, by their file names. `wgsl` has the port's shaders.
pub fn files(description: &Description, manifest: &Manifest, wgsl: &Texts) -> Result<Texts, Error> {
    let mut files = Texts::new();
    let mut listed = manifest
        .target
        .runner_textures
        .iter()
        .flat_map(|names| names.iter());
    if let Some(name) =
        listed.find(|name| description.textures.iter().all(|own| own.name != ***name))
    {
        return Err(manifest.error(name.span(), format!("there is no texture `{name}`")));
    }
    for asked in manifest.target.runner.iter() {
        let (_, language, file) = LANGUAGES
            .iter()
            .find(|known| known.0 == asked.as_str())
            .ok_or_else(|| {
                let error =
                    manifest.error(asked.span(), format!("there is no runner in `{asked}`"));
                error.help("the choices are \"rust\" and \"typescript\"")
            })?;
        let mut native = description
            .features
            .iter()
            .filter(|own| own.browser_name().is_none());
        let runner = match native.next().filter(|_| *language == Language::TypeScript) {
            Some(feature) => {
                let mut uses = description.passes.iter().flat_map(Pass::texture_uses);
                let cause = uses.find(|own| own.1.support(own.2) == Support::With(*feature));
                let cause = cause.and_then(|(name, format, usage)| {
                    Capabilities::default().allows(name, format, usage).err()
                });
                Err(match cause {
                    Some(cause) => format!("{cause}, and no browser has that"),
                    None => format!("no browser has the feature `{feature}`"),
                })
            }
            None => Runner::new(description, manifest, wgsl, manifest.capabilities()?.limits),
        };
        let runner = runner.map_err(|cause| {
            manifest.error(asked.span(), format!("{file} cannot be generated: {cause}"))
        })?;
        files.insert((*file).to_owned(), runner.file(*language));
    }
    Ok(files)
}

/// A field of one of a runner's private structs.
struct Member {
    name: String,
    ty: &'static str,
}

impl Member {
    fn new(name: &str, ty: &'static str) -> Self {
        Self {
            name: name.to_owned(),
            ty,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Given {
    Texture,
    OptionalTexture,
    Buffer,
    Draw,
}

/// A field of `Inputs`.
struct Input {
    name: String,
    given: Given,
    doc: String,
}

fn file_note(contents: &Contents) -> String {
    match contents {
        Contents::File { path } => format!(", holding {path:?}"),
        _ => String::new(),
    }
}

impl Input {
    fn texture(name: &str, texture: &Texture) -> Self {
        let Texture {
            format,
            shape,
            role,
            ..
        } = texture;
        let role = role
            .as_ref()
            .map_or(String::new(), |role| format!("The frame's {role}. "));
        let levels = shape
            .levels
            .as_ref()
            .map_or(String::new(), |levels| format!(", levels `{levels}`"));
        let file = file_note(&texture.contents);
        Self {
            name: name.to_owned(),
            given: if texture.optional {
                Given::OptionalTexture
            } else {
                Given::Texture
            },
            doc: format!(
                "{role}`{format}`, {}, size `{}`{levels}{file}.",
                shape.dimension, shape.extent
            ),
        }
    }

    fn buffer(name: &str, buffer: &Buffer) -> Self {
        let bytes = buffer
            .bytes
            .as_ref()
            .map_or(String::new(), |bytes| format!(" of `{bytes}` bytes"));
        Self {
            name: name.to_owned(),
            given: Given::Buffer,
            doc: format!("A storage buffer{bytes}{}.", file_note(&buffer.contents)),
        }
    }

    fn draw(name: &str, pass: &Pass, field: &str) -> Self {
        let vertices = match pass.vertex_buffers.is_empty() {
            true => String::new(),
            false => format!(
                " Its vertex buffers are laid out as `{}`.",
                pipelines::vertices_constant(field)
            ),
        };
        Self {
            name: name.to_owned(),
            given: Given::Draw,
            doc: format!(
                "Draws in the pass `{}`, whose pipeline and bind groups are set.{vertices}",
                pass.name
            ),
        }
    }
}

/// A private method of the runner.
struct Function {
    name: String,
    parameters: Vec<&'static str>,
    body: Vec<Statement>,
}

struct Runner<'a> {
    description: &'a Description,
    manifest: &'a Manifest,
    wgsl: &'a Texts,
    limits: Limits,
    inputs: Vec<Input>,
    parameters: RefCell<Parameters>,
    /// The fields of `Resources`, and the statements that make them.
    resources: Vec<Member>,
    slots: Slots,
    allocate: Vec<Statement>,
    /// The fields of `Passes`, and the statements that make them.
    passes: Vec<Member>,
    pass_names: Names,
    create: Vec<Statement>,
    /// Parallel to the description's passes.
    pass_fields: Vec<String>,
    samplers: Vec<(Sampling, String)>,
    /// Constants: each shader's with its WGSL for a browser, and each pass's vertex layouts.
    constant_names: Names,
    shaders: Vec<(String, String)>,
    spared: Vec<Spared>,
    /// The field of each buffer of images, by the first binding that it stands at.
    image_buffers: Vec<(&'a Binding, String)>,
    /// The WGSL that copies lowered images, by its constant.
    copiers: Vec<(String, String)>,
    vertex_layouts: Vec<(String, Code)>,
    /// What `encode` makes sure of before it records anything.
    checks: Vec<Statement>,
    encode: Vec<Statement>,
    functions: Vec<Function>,
}

impl<'a> Runner<'a> {
    fn new(
        description: &'a Description,
        manifest: &'a Manifest,
        wgsl: &'a Texts,
        limits: Limits,
    ) -> Result<Self, String> {
        let mut runner = Self {
            description,
            manifest,
            wgsl,
            limits,
            inputs: Vec::new(),
            parameters: RefCell::new(Parameters {
                all: Vec::new(),
                names: Names::of_fields(FACTS.iter().map(|fact| fact.0)),
            }),
            resources: Vec::new(),
            slots: Slots::default(),
            allocate: Vec::new(),
            passes: Vec::new(),
            pass_names: Names::default(),
            create: Vec::new(),
            pass_fields: Vec::new(),
            samplers: Vec::new(),
            constant_names: Names::default(),
            shaders: Vec::new(),
            spared: copies::spared(description, manifest),
            image_buffers: Vec::new(),
            copiers: Vec::new(),
            vertex_layouts: Vec::new(),
            checks: Vec::new(),
            encode: Vec::new(),
            functions: Vec::new(),
        };
        runner.add_resources()?;
        (description.passes.iter()).for_each(|pass| runner.add_pipeline(pass));
        runner.add_steps()?;
        Ok(runner)
    }
}
