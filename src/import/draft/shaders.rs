//! Finds the passes among an upstream's files, and what each one reads and writes.

use std::collections::BTreeSet;
use std::path::Path;

use naga::common::wgsl::ToWgsl;
use naga::{ImageClass, ImageDimension, ScalarKind, StorageAccess, TypeInner};
use shaderport_manifest::Format;
use shaderport_manifest::lock::plain_text;
use shaderport_translate::{Feature, Options, ResourceKind, Source, Stage, Translation};

use super::entries::{self, Entry, identifiers};
use super::words::plain_name;
use crate::error::{Error, Result, Warning};
use crate::import::flow::{Number, location_key};
use crate::import::interface::{self, Interface};
use crate::import::upstream::paths::{file_name, join, parent};
use crate::import::upstream::{self, Snapshot};

pub struct Shader {
    pub file: String,
    pub text: String,
    pub stage: Stage,
    /// The macro that picks this stage, in a file that holds two.
    pub guard: Option<String>,
    pub interface: Interface,
}

/// A fragment or compute shader, with upstream's vertex shader for it if there is one.
pub struct Pass {
    pub name: String,
    pub shader: Shader,
    pub vertex: Option<Shader>,
    pub reads: Vec<End>,
    pub writes: Vec<End>,
}

/// Where a texture enters or leaves a pass.
pub struct End {
    pub name: String,
    /// Its name in the pass's [`Flow`](crate::import::flow::Flow).
    pub key: String,
    pub kind: ScalarKind,
    /// What an image declares.
    pub declared_format: Option<Format>,
    pub channels: usize,
}

impl End {
    /// What it declares, or else 16-bit floats or 32-bit integers.
    pub fn format(&self) -> Format {
        self.declared_format
            .unwrap_or(match (self.kind, self.channels) {
                (ScalarKind::Uint, 1) => Format::R32Uint,
                (ScalarKind::Uint, 2) => Format::Rg32Uint,
                (ScalarKind::Uint, _) => Format::Rgba32Uint,
                (ScalarKind::Sint, 1) => Format::R32Sint,
                (ScalarKind::Sint, 2) => Format::Rg32Sint,
                (ScalarKind::Sint, _) => Format::Rgba32Sint,
                (_, 1) => Format::R16Float,
                (_, 2) => Format::Rg16Float,
                _ => Format::Rgba16Float,
            })
    }

    pub fn is_filterable(&self) -> bool {
        self.kind == ScalarKind::Float && self.format().bits() < 32
    }
}

impl Pass {
    pub fn written(&self, output: usize) -> &[Number] {
        self.shader
            .interface
            .flow
            .outputs
            .get(&self.writes[output].key)
            .map_or(&[], Vec::as_slice)
    }

    pub fn shaders(&self) -> impl Iterator<Item = &Shader> {
        self.vertex.iter().chain([&self.shader])
    }
}

/// `dir` holds the snapshot's files.
pub fn find_passes(
    snapshot: &Snapshot,
    dir: &Path,
    defines: &[(String, String)],
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Pass>> {
    let entries = entries::find(snapshot);
    let (vertices, mains): (Vec<_>, Vec<_>) = entries
        .iter()
        .partition(|entry| entry.stage == Stage::Vertex);
    if mains.is_empty() {
        return Err(no_main(snapshot, dir));
    }
    let in_source: Vec<String> = mains
        .iter()
        .map(|main| join(&snapshot.base, &main.file))
        .collect();
    refuse_variants(in_source.iter().map(String::as_str))?;
    let mut options = Options::default();
    options.defines = defines.to_vec();
    options.include_dirs = snapshot
        .include_dirs
        .iter()
        .map(|include| dir.join(include))
        .collect();
    options.include_root = Some(dir.to_owned());
    options.image_formats = snapshot
        .files
        .values()
        .flat_map(|bytes| default_formats(&plain_text(bytes)))
        .collect();
    let load = |entry: &Entry| {
        let Entry {
            file,
            text,
            stage,
            guard,
        } = entry.clone();
        let mut source = Source::new(dir.join(&file), snapshot.files[&file].clone(), stage);
        source
            .defines
            .extend(guard.clone().map(|name| (name, "1".to_owned())));
        let translation = translate(&source, &options)?;
        Ok::<_, Error>(Shader {
            file,
            text,
            stage,
            guard,
            interface: Interface::of(&translation),
        })
    };

    let has_partner = |vertex: &str| mains.iter().any(|main| stem(&main.file) == stem(vertex));
    let spare: Vec<_> = vertices
        .iter()
        .filter(|vertex| !has_partner(&vertex.file))
        .collect();
    let mut passes: Vec<Pass> = Vec::new();
    for main in &mains {
        let namesake = vertices
            .iter()
            .find(|vertex| stem(&vertex.file) == stem(&main.file));
        let shared = spare
            .first()
            .copied()
            .filter(|_| spare.len() == 1)
            .or(vertices.first().filter(|_| vertices.len() == 1));
        let vertex = namesake
            .or(shared)
            .filter(|_| main.stage == Stage::Fragment);
        let shader = load(main)?;
        let mut name = Some(plain_name(stem(&main.file)))
            .filter(|name| !name.is_empty())
            .unwrap_or("pass".to_owned());
        while passes
            .iter()
            .any(|earlier| earlier.name.to_lowercase() == name.to_lowercase())
        {
            name = format!("{name}-{}", shader.stage);
        }
        let (mut reads, writes) = ends(&shader);
        warnings.extend(beyond_the_oracle(&shader));
        let mut resources = shader.interface.reflection.resources.iter();
        if writes.is_empty()
            && !resources
                .any(|resource| matches!(resource.kind, ResourceKind::Buffer { written: true, .. }))
        {
            warnings.push(Warning::new(format_args!(
                "{} writes no colour, image or buffer, so it is not made a pass",
                shader.file
            )));
            continue;
        }
        let vertex = vertex.map(|vertex| load(vertex)).transpose()?;
        if let Some(vertex) = vertex
            .as_ref()
            .filter(|vertex| !vertex.interface.flow.reads.is_empty())
        {
            let mut own = ends(vertex).0;
            own.retain(|end| reads.iter().all(|read| read.name != end.name));
            reads.extend(own);
        }
        passes.push(Pass {
            name,
            shader,
            vertex,
            reads,
            writes,
        });
    }
    if passes.is_empty() {
        return Err(
            Error::input("no shader in the source writes anything that could be verified")
                .help("`shaderport translate` takes one file with no manifest"),
        );
    }
    Ok(passes)
}

/// HLSL's entry points are not `void main`, and its files may be named as GLSL's are.
fn no_main(snapshot: &Snapshot, dir: &Path) -> Error {
    let mut options = Options::default();
    options.include_root = Some(dir.to_owned());
    let mut failures = snapshot.files.iter().filter_map(|(file, bytes)| {
        let source = Source::new(dir.join(file), bytes.clone(), Stage::Fragment);
        shaderport_translate::translate(&source, &options).err()
    });
    let hlsl = failures.find(|errors| errors.iter().any(|error| error.message().contains("HLSL")));
    hlsl.map(Error::from).unwrap_or_else(|| {
        Error::input("the source has no fragment or compute shader with a `main`").help(
            "for one file with no manifest, such as a Shadertoy shader, use `shaderport translate`",
        )
    })
}

/// For core WebGPU if it can be, else with whatever features it needs.
fn translate(source: &Source, options: &Options) -> Result<Translation> {
    let mut permissive = options.clone();
    permissive.features = Feature::ALL.to_vec();
    let translation = shaderport_translate::translate(source, options)
        .or_else(|_| shaderport_translate::translate(source, &permissive));
    translation.map_err(|errors| {
        Error::from(errors).help("nothing was added; -D gives a macro that the shaders expect, and --path picks one folder or file")
    })
}

/// A format for every image, which counts only for those that declare none.
fn default_formats(glsl: &str) -> Vec<(String, String)> {
    let format = |ty: &str| {
        let (prefix, shape) = ty.split_once("image")?;
        let format = [("", "rgba16f"), ("u", "r32ui"), ("i", "r32i")]
            .into_iter()
            .find(|(known, _)| *known == prefix)?
            .1;
        shape.starts_with(['1', '2', '3', 'C']).then_some(format)
    };
    identifiers(glsl)
        .windows(2)
        .filter_map(|pair| Some((pair[1].to_owned(), format(pair[0])?.to_owned())))
        .collect()
}

/// `blur` for `effects/blur.frag.glsl`.
fn stem(file: &str) -> &str {
    let mut name = file_name(file);
    while let Some((shorter, _)) = name.rsplit_once('.').filter(|_| upstream::is_shader(name)) {
        name = shorter;
    }
    name
}

/// Folders that each have a pass of one name are alternatives, not parts of one effect.
fn refuse_variants<'a>(files: impl Iterator<Item = &'a str> + Clone) -> Result<()> {
    let is_twin = |file: &str| {
        files
            .clone()
            .any(|other| stem(other) == stem(file) && parent(other) != parent(file))
    };
    if !files.clone().any(is_twin) {
        return Ok(());
    }
    let folders: BTreeSet<&str> = files
        .map(parent)
        .map(|folder| if folder.is_empty() { "." } else { folder })
        .collect();
    Err(Error::input(format_args!(
        "the source holds several variants, in {}",
        Vec::from_iter(folders).join(", ")
    ))
    .help("a port is one of them: pick its folder with --path"))
}

/// Said now, so that nobody answers a page of questions first.
fn beyond_the_oracle(shader: &Shader) -> Option<Warning> {
    let resources = &shader.interface.reflection.resources;
    let obstacle = resources.iter().find_map(|resource| {
        let is_alone = resources
            .iter()
            .filter(|other| other.glsl_name == resource.glsl_name)
            .count()
            == 1;
        let what = match shader.interface.inner(resource) {
            TypeInner::Sampler { .. } if is_alone => "a separate sampler, which OpenGL lacks",
            TypeInner::Image {
                dim,
                arrayed,
                class,
            } if *dim != ImageDimension::D2 || *arrayed || class.is_multisampled() => {
                "not a plain 2D texture"
            }
            _ => return None,
        };
        Some(format!("`{}` is {what}", resource.glsl_name))
    });
    Some(Warning::new(format_args!(
        "{} translates, but `verify` cannot compare it with upstream: {}",
        shader.file, obstacle?
    )))
}

fn ends(shader: &Shader) -> (Vec<End>, Vec<End>) {
    let interface = &shader.interface;
    let (mut reads, mut writes) = (Vec::new(), Vec::new());
    for output in &interface.reflection.outputs {
        let (kind, channels) = interface::shape(&output.ty);
        writes.push(End {
            name: output.glsl_name.clone(),
            key: location_key(output.location),
            kind,
            declared_format: None,
            channels,
        });
    }
    for resource in &interface.reflection.resources {
        let end = |kind, declared_format| End {
            name: resource.glsl_name.clone(),
            key: resource.name.clone(),
            kind,
            declared_format,
            channels: 4,
        };
        match interface.image_class(resource) {
            Some(ImageClass::Storage { format, access }) => {
                let declared = Format::ALL
                    .iter()
                    .copied()
                    .find(|known| known.name() == format.to_wgsl());
                let list = if access == StorageAccess::LOAD {
                    &mut reads
                } else {
                    &mut writes
                };
                list.push(end(naga::Scalar::from(format).kind, declared));
            }
            Some(ImageClass::Sampled { kind, .. }) => reads.push(end(kind, None)),
            Some(_) => reads.push(end(ScalarKind::Float, None)),
            None => {}
        }
    }
    (reads, writes)
}
