//! `runner.rs` and `runner.ts`: the host code that runs a port as the oracle did.
//!
//! A [`Generator`] turns the description into statements of a small language that is neither Rust nor TypeScript (`code`).
//!
//! 1. `resources` writes the struct `Resources`, which holds what depends on the sizes.
//! 2. `pipelines` writes the struct `Passes`, which holds what is made once.
//! 3. `steps` writes `encode`. For each pass it calls a function that `passes` writes.
//! 4. `file` prints all that into a template, and adds what it uses of the code that every runner shares (`support`).
//!
//! `inputs` and `target` take the host's textures, `resizing` writes `set_render_size`, and `choice` puts two forms into one file.

mod arithmetic;
mod choice;
mod code;
mod draws;
mod facts;
#[cfg(feature = "cli")]
pub mod fields;
mod file;
mod images;
mod inputs;
mod interface;
mod names;
mod parameters;
mod passes;
mod pipelines;
mod print;
mod resizing;
mod resources;
mod steps;
mod storage;
mod support;
mod target;
mod uniforms;
mod webgpu;

use std::collections::HashMap;

use shaderport_manifest::{Capabilities, Error, Manifest};
use shaderport_webgpu::Support;

use self::code::{Code, Statement};
use self::interface::{FrameFields, PublicField};
use self::names::Names;
use self::parameters::DefaultSetting;
use self::print::Language;
use self::resizing::Resizing;
use self::resources::ResourceFields;
use self::target::TargetFields;
use super::{Binding, Description, Pass, Sampling, Texture};
use crate::project::port::Texts;

/// A port or a variant of it, as a runner holds it.
#[derive(Clone, Copy)]
pub struct Form<'a> {
    pub description: &'a Description,
    pub manifest: &'a Manifest,
    pub wgsl: &'a Texts,
    /// Where its WGSL files are: nothing for beside the runner, or a folder's name and a `/`.
    pub folder: &'a str,
}

/// The runners that the manifest asks for, by their file names. They hold `faster` too, for the devices that allow it.
pub fn files(form: Form<'_>, faster: Option<Form<'_>>) -> Result<Texts, Error> {
    let Form {
        description,
        manifest,
        ..
    } = form;
    let listed = manifest.target.runner_textures.iter();
    for name in listed.flat_map(|names| names.iter()) {
        if description.textures.iter().all(|own| own.name != **name) {
            return Err(manifest.error(name.span(), format!("there is no texture `{name}`")));
        }
    }
    let mut files = Texts::new();
    for asked in manifest.target.runner.iter() {
        let error = |message| manifest.error(asked.span(), message);
        let (language, file) = match asked.as_str() {
            "rust" => (Language::Rust, "runner.rs"),
            "typescript" => (Language::TypeScript, "runner.ts"),
            _ => {
                let help = "the choices are \"rust\" and \"typescript\"";
                return Err(error(format!("there is no runner in `{asked}`")).help(help));
            }
        };
        let refusal = |cause| error(format!("{file} cannot be generated: {cause}"));
        if language == Language::TypeScript {
            check_browser_features(description).map_err(refusal)?;
        }
        description.plan.resources.check_interchanged(manifest)?;
        let with_limits = |form| {
            let generator = Generator::new(form).map_err(refusal)?;
            Ok::<_, Error>((generator, form.manifest.capabilities()?.limits))
        };
        let ((core, limits), faster) = (with_limits(form)?, faster.map(with_limits).transpose()?);
        (faster
            .iter()
            .try_for_each(|own| core.check_stands_in(&own.0)))
        .map_err(refusal)?;
        files.insert(file.into(), core.file(language, &limits, faster.as_ref()));
    }
    Ok(files)
}

fn check_browser_features(description: &Description) -> Result<(), String> {
    let mut features = description.features.iter();
    let Some(&feature) = features.find(|own| !own.is_in_browsers()) else {
        return Ok(());
    };
    for (name, format, usage) in description.passes.iter().flat_map(Pass::texture_uses) {
        if format.support(usage) == Support::With(feature) {
            let in_core = Capabilities::default().allows(name, format, usage);
            in_core.map_err(|cause| cause + ", and no browser has that")?;
        }
    }
    Err(format!("no browser has the feature `{feature}`"))
}

/// `Resources` or `Passes`.
#[derive(Default)]
struct PrivateStruct {
    names: Names,
    /// Each with its type.
    fields: Vec<(String, &'static str)>,
    /// It gives each field a variable of the same name.
    constructor: Vec<Statement>,
}

impl PrivateStruct {
    /// Adds a field whose name is as near to `wanted` as it can be, and gives that name.
    fn add(&mut self, wanted: &str, ty: &'static str, value: Code) -> String {
        let field = self.names.take(wanted);
        self.define(&field, ty, value);
        field
    }

    /// Adds a field whose name is taken already.
    fn define(&mut self, field: &str, ty: &'static str, value: Code) {
        self.fields.push((field.into(), ty));
        self.constructor.push(Statement::Let(field.into(), value));
    }
}

/// A function of the generated file.
struct Function {
    name: String,
    body: Vec<Statement>,
}

/// The parts of one runner, as they are gathered.
struct Generator<'a> {
    description: &'a Description,
    manifest: &'a Manifest,
    wgsl: &'a Texts,
    folder: &'a str,
    frame: FrameFields,
    defaults: Vec<DefaultSetting>,
    inputs: Vec<PublicField>,
    resources: PrivateStruct,
    resource_fields: ResourceFields,
    resizing: Resizing<'a>,
    /// The body of `set_render_size`.
    set_render_size: Vec<Statement>,
    /// Absent if the result cannot go into a texture of the host's.
    target: Option<TargetFields>,
    /// The field of each buffer of lowered images, by its number in the plan's storage.
    image_buffers: HashMap<usize, (&'a Binding, String)>,
    passes: PrivateStruct,
    /// Parallel to the description's passes.
    pass_fields: Vec<String>,
    samplers: Vec<(Sampling, String)>,
    constant_names: Names,
    /// Each constant that holds WGSL, and whether only `runner.ts` has it.
    shaders: Vec<(String, String, bool)>,
    vertex_layouts: Vec<(String, Code)>,
    /// The start of `encode`, which may fail and so records nothing.
    checks: Vec<Statement>,
    /// What follows the checks, before the plan's steps.
    prologue: Vec<Statement>,
    encode: Vec<Statement>,
    functions: Vec<Function>,
}

impl<'a> Generator<'a> {
    fn new(form: Form<'a>) -> Result<Self, String> {
        let Form {
            description,
            manifest,
            wgsl,
            folder,
        } = form;
        let mut generator = Self {
            description,
            manifest,
            wgsl,
            folder,
            frame: FrameFields::new(),
            defaults: Vec::new(),
            inputs: Vec::new(),
            resources: PrivateStruct::default(),
            resource_fields: ResourceFields::default(),
            resizing: Resizing::default(),
            set_render_size: Vec::new(),
            target: None,
            image_buffers: HashMap::new(),
            passes: PrivateStruct::default(),
            pass_fields: Vec::new(),
            samplers: Vec::new(),
            constant_names: Names::default(),
            shaders: Vec::new(),
            vertex_layouts: Vec::new(),
            checks: Vec::new(),
            prologue: Vec::new(),
            encode: Vec::new(),
            functions: Vec::new(),
        };
        generator.add_parameters();
        generator.plan_resizing();
        generator.add_resources()?;
        generator.add_resampling();
        generator.add_target();
        generator.add_pipelines();
        generator.add_steps()?;
        generator.add_size_fields();
        generator.set_render_size = generator.resizing_body()?;
        Ok(generator)
    }

    fn texture(&self, resource: &str) -> Option<&'a Texture> {
        self.description.texture(resource)
    }
}
