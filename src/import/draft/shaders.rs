//! Finds the passes among an upstream's files, and what each one reads and writes.

use std::collections::BTreeSet;

use itertools::Itertools;
use shaderport_manifest::UNCONFIRMED;

use shaderport_translate::{
    Feature, Format, Loss, Options, ResourceKind, Source, Stage, Translation,
};

use super::DraftRequest;
use super::bindings::{self, TextureBinding};
use super::main_files::{self, MainFile, identifiers, stem};
use super::words::{Words, plain_name};
use crate::error::{Error, Result, Warning};
use crate::import::flow::{DEPTH, Flow};
use crate::import::interface::ShaderAnalysis;
use crate::import::upstream::paths::{file_name, join, parent};

pub const NOTHING_ADDED: &str = "nothing was added; -D gives a macro that the shaders expect, -I a folder to include from, and --path or --pass picks among them";

pub struct UpstreamShader {
    pub file: String,
    pub text: String,
    pub stage: Stage,
    /// The macro that picks this stage, in a file that holds two.
    pub guard: Option<String>,
    /// In HLSL, the function that is the entry point.
    pub entry: Option<String>,
    pub interface: ShaderAnalysis,
}

/// A fragment or compute shader, with upstream's vertex shader for it if there is one.
pub struct UpstreamPass {
    pub name: String,
    pub shader: UpstreamShader,
    pub vertex: Option<UpstreamShader>,
    pub reads: Vec<TextureBinding>,
    pub writes: Vec<TextureBinding>,
    /// The GLSL name of each separate sampler in use.
    pub samplers: Vec<String>,
}

impl UpstreamPass {
    /// `spelt` has every identifier of the GLSL.
    fn new(
        name: String,
        shader: UpstreamShader,
        vertex: Option<UpstreamShader>,
        spelt: &BTreeSet<String>,
    ) -> Self {
        let first = vertex.as_ref().map(|vertex| &vertex.interface);
        let (mut reads, mut writes) = bindings::of(&shader.interface, first, spelt);
        if shader.entry.is_some() && !spelt.contains("image_format") {
            for binding in reads.iter_mut().chain(&mut writes) {
                binding.lossless_format = binding.declared_format.take();
            }
        }
        let samplers = (first.into_iter().chain([&shader.interface]))
            .flat_map(|interface| bindings::separate_samplers(interface, spelt).into_values());
        Self {
            samplers: samplers.unique().map(str::to_owned).collect(),
            name,
            shader,
            vertex,
            reads,
            writes,
        }
    }

    /// Of its fragment or compute shader.
    pub fn flow(&self) -> &Flow {
        &self.shader.interface.flow
    }

    pub fn shaders(&self) -> impl Iterator<Item = &UpstreamShader> {
        self.vertex.iter().chain([&self.shader])
    }

    pub fn writes_depth(&self) -> bool {
        self.flow().outputs.contains_key(&DEPTH)
    }

    /// A pass with no output still counts if it draws upstream's own vertices, since that fills a depth attachment.
    fn has_an_effect(&self) -> bool {
        let mut resources = self.shader.interface.reflection.resources.iter();
        !self.writes.is_empty()
            || self.writes_depth()
            || (self.vertex.as_ref())
                .is_some_and(|vertex| !vertex.interface.reflection.inputs.is_empty())
            || resources
                .any(|resource| matches!(resource.kind, ResourceKind::Buffer { written: true, .. }))
    }
}

/// With none picked, every fragment and compute shader is a pass, and one that is refused gets a line in `notes`.
pub fn find_passes(
    request: &DraftRequest,
    notes: &mut Vec<String>,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<UpstreamPass>> {
    let (snapshot, picked) = (request.snapshot, request.asked.passes);
    let entries = main_files::find(request);
    let (vertices, all): (Vec<_>, Vec<_>) = entries
        .iter()
        .partition(|entry| entry.stage == Stage::Vertex);
    if all.is_empty() {
        return Err(Error::input("the source has no fragment or compute shader with an entry point").help(
"--library takes a file of functions, and a Shadertoy effect is added from its exported .json",
));
    }
    let mains = match picked {
        [] => all.clone(),
        _ => {
            let files = all.iter().map(|main| main.title()).collect_vec();
            picked
                .iter()
                .map(|name| pick(&files, name).map(|at| all[at]))
                .try_collect()?
        }
    };
    let in_source = mains.iter().map(|main| join(&snapshot.base, &main.file));
    refuse_variants(&in_source.collect_vec())?;

    let texts = snapshot.texts();
    let spelt = texts.values().flat_map(|text| identifiers(text));
    let spelt = spelt.map(str::to_owned).collect();
    let mut options = request.options();
    options.native_images = true;
    options.image_formats = texts.values().flat_map(default_formats).collect();
    let load = |files: &[&MainFile]| {
        let sources = files.iter().map(|main| main.source(request));
        let sources = sources.collect_vec();
        let mut shaders = Vec::new();
        for (main, source) in files.iter().zip(&sources) {
            let MainFile {
                file,
                text,
                stage,
                guard,
                entry,
                ..
            } = (*main).clone();
            let interface = ShaderAnalysis::of(&translate(source, &options)?);
            shaders.push(UpstreamShader {
                file,
                text,
                stage,
                guard,
                entry,
                interface,
            });
        }
        if mains.len() > 1 {
            try_as_a_pass(&sources, &shaders, &options, request)?;
        }
        Ok::<_, Error>(shaders)
    };

    let (mut passes, mut refused) = (Vec::<UpstreamPass>::new(), Vec::new());
    for main in &mains {
        let mut name = Some(plain_name(&main.name))
            .filter(|name| !name.is_empty())
            .unwrap_or("pass".to_owned());
        while (passes.iter()).any(|earlier| earlier.name.to_lowercase() == name.to_lowercase()) {
            name = format!("{name}-{}", main.stage);
        }
        let files = Vec::from_iter(partner(main, &vertices, &all).into_iter().chain([*main]));
        let mut shaders = match load(&files) {
            Ok(shaders) => shaders,
            Err(error) if picked.is_empty() => {
                refused.push((main.title(), error));
                continue;
            }
            Err(error) => return Err(error.help(NOTHING_ADDED)),
        };
        let shader = shaders.pop().expect("each file gives a shader");
        let pass = UpstreamPass::new(name, shader, shaders.pop(), &spelt);
        for shader in pass.shaders() {
            warnings.extend(shader.interface.not_followed.iter().map(|cause| {
                Warning::new(format_args!(
                    "{} is drafted from its names alone, since data flow cannot follow {cause}",
                    shader.file
                ))
            }));
        }
        if pass.has_an_effect() {
            passes.push(pass);
        } else {
            warnings.push(Warning::new(format_args!(
                "{} writes no colour, depth, image or buffer, so it is not made a pass",
                main.title()
            )));
        }
    }
    if passes.is_empty() && !refused.is_empty() {
        return Err(refused.swap_remove(0).1.help(NOTHING_ADDED));
    }
    for (file, error) in refused {
        let error = request.staged.relabel_error(&error);
        let cause = error.cause().lines().next().unwrap_or_default();
        notes.push(format!(
            "{UNCONFIRMED} the port works without {file}, which is refused: {cause}"
        ));
        warnings.push(Warning::new(format_args!(
            "{file} is left out of the port: {}",
            error.cause()
        )));
    }
    if passes.is_empty() {
        return Err(
            Error::input("no shader in the source writes anything that could be verified")
                .help("`shaderport translate` takes one file with no manifest"),
        );
    }
    Ok(passes)
}

/// Fails as generating the port would, on stages that do not match or on a loss that the user has not accepted.
fn try_as_a_pass(
    sources: &[Source],
    shaders: &[UpstreamShader],
    options: &Options,
    request: &DraftRequest,
) -> Result<()> {
    let mut options = options.clone();
    options.native_images = false;
    options.host_is_described = true;
    // The manifest will give constants, uniforms and samplers their values.
    options.allow = [
        request.asked.allow,
        &[Loss::FixedConstant, Loss::UniformDefault],
    ]
    .concat();
    options.samplers = Some(shaderport_translate::Samplers::new(|_, _| {
        Some(Default::default())
    }));
    for shader in shaders {
        options
            .features
            .extend(&shader.interface.reflection.features);
    }
    let is_left_out = matches!(shaders, [vertex, _] if !super::vertex::is_needed(vertex));
    shaderport_translate::translate_pass(&sources[usize::from(is_left_out)..], &options)?;
    Ok(())
}

/// The index of the shader of this path or name, or else of the only one whose name has these words.
pub fn pick(files: &[&str], name: &str) -> Result<usize> {
    let path = name.replace('\\', "/");
    let is_named = |file: &&str| [file, file_name(file), stem(file)].contains(&path.as_str());
    let has_words = |file: &&str| Words::of(stem(file)).contains(&Words::of(name));
    let mut found = files.iter().positions(is_named).collect_vec();
    if found.is_empty() {
        found.extend(files.iter().positions(has_words));
    }
    let (problem, choices) = match &found[..] {
        [only] => return Ok(*only),
        [] => ("no", files.to_vec()),
        several => (
            "more than one",
            several.iter().map(|at| files[*at]).collect(),
        ),
    };
    Err(Error::input(format_args!(
        "--pass `{name}` names {problem} fragment or compute shader"
    ))
    .help(format_args!("the choices are {}", choices.join(", "))))
}

/// The vertex shader of the same name; or the only one, or the only one that no other shader is named like.
fn partner<'a>(
    main: &MainFile,
    vertices: &[&'a MainFile],
    mains: &[&MainFile],
) -> Option<&'a MainFile> {
    let namesakes = vertices.iter().filter(|vertex| vertex.is_namesake(main));
    let spare: Vec<_> = (vertices.iter())
        .filter(|vertex| !mains.iter().any(|main| vertex.is_namesake(main)))
        .collect();
    let shared = match (&spare[..], vertices) {
        (&[only], _) | (_, [only]) => Some(only),
        _ => None,
    };
    let beside = vertices.iter().filter(|vertex| vertex.file == main.file);
    let namesake = namesakes.min_by_key(|vertex| parent(&vertex.file) != parent(&main.file));
    namesake
        .or(beside.exactly_one().ok())
        .or(shared)
        .copied()
        .filter(|_| main.stage == Stage::Fragment)
}

/// For core WebGPU if it can be, else with whatever features it needs.
///
/// This only reads the shader, so every loss is accepted. The drafted manifest refuses them when the port is generated.
pub fn translate(source: &Source, options: &Options) -> Result<Translation> {
    let mut options = options.clone();
    options.allow = Loss::ALL.to_vec();
    let mut permissive = options.clone();
    permissive.features = Feature::ALL.to_vec();
    // Lowering does without these, and keeps the port fit for any browser.
    let spared = [Feature::AdapterFormats, Feature::Immediates];
    (permissive.features).retain(|feature| !spared.contains(feature));
    let translation = shaderport_translate::translate(source, &options)
        .or_else(|_| shaderport_translate::translate(source, &permissive));
    Ok(translation?)
}

/// A format for every image, which counts only for those that declare none.
fn default_formats(glsl: impl AsRef<str>) -> Vec<(String, Format)> {
    let format = |ty: &str| {
        let (prefix, shape) = ty.split_once("image")?;
        let format = match prefix {
            "" => Format::Rgba16Float,
            "u" => Format::R32Uint,
            "i" => Format::R32Sint,
            _ => return None,
        };
        shape.starts_with(['1', '2', '3', 'C']).then_some(format)
    };
    identifiers(glsl.as_ref())
        .windows(2)
        .filter_map(|pair| Some((pair[1].to_owned(), format(pair[0])?)))
        .collect()
}

/// Folders that each have a pass of one name are alternatives, not parts of one effect.
fn refuse_variants(files: &[String]) -> Result<()> {
    let mut pairs = files.iter().tuple_combinations();
    if !pairs.any(|(a, b)| stem(a) == stem(b) && parent(a) != parent(b)) {
        return Ok(());
    }
    let folders = files.iter().map(|file| parent(file));
    let folders = folders.map(|folder| if folder.is_empty() { "." } else { folder });
    let folders = folders.sorted().dedup().join(", ");
    Err(Error::input(format_args!(
        "the source holds several variants, in {folders}"
    ))
    .help("a port is one of them: pick its folder with --path"))
}
