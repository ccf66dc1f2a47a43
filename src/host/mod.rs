//! What a port or a shader binds, reads and writes. `inspect --json` is this, serialised.

mod binding;
pub mod bindings;
pub mod limits;
mod text;

use std::collections::BTreeSet;

use serde::Serialize;
use shaderport_manifest::{self as manifest, Frame, Manifest, Text};
use shaderport_translate::{Attribute, Translation};

pub use binding::{Binding, Layout};

use crate::generate::site_count;
use crate::import::interface::Interface;
use crate::project::port::{Port, Translated};

#[derive(Serialize)]
pub struct Census {
    format: u32,
    pub name: String,
    /// The optional features that any pass needs.
    pub features: BTreeSet<String>,
    /// In running order.
    pub passes: Vec<Pass>,
    pub textures: Vec<Texture>,
    pub rewrites: Vec<Rewrite>,
}

#[derive(Serialize)]
pub struct Pass {
    pub name: String,
    pub stage: String,
    pub workgroup_size: Option<[u32; 3]>,
    /// Whether upstream has a vertex shader for it. Otherwise a full-screen triangle is generated.
    pub own_vertex_shader: bool,
    /// Per pixel or invocation, in live code, on the costliest path.
    pub fetches: Fetches,
    pub bindings: Vec<Binding>,
    /// What the first stage takes at each location.
    pub inputs: Vec<Slot>,
    pub targets: Vec<Target>,
    pub overrides: Vec<Override>,
    pub renamed: Vec<Rename>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Fetches {
    /// Absent if upstream does not translate without its rewrites.
    pub upstream: Option<usize>,
    pub port: usize,
    /// Some are in a loop of unknown length, which is counted once.
    pub in_open_loop: bool,
}

#[derive(Serialize)]
pub struct Slot {
    pub name: String,
    pub location: u32,
    #[serde(rename = "type")]
    pub ty: String,
}

#[derive(Serialize)]
pub struct Target {
    #[serde(flatten)]
    pub slot: Slot,
    pub texture: Option<String>,
    pub format: Option<&'static str>,
    pub blend: Option<Blend>,
}

/// By WebGPU's names.
#[derive(Serialize)]
pub struct Blend {
    pub operation: String,
    pub source: String,
    pub destination: String,
    pub source_alpha: String,
    pub destination_alpha: String,
}

#[derive(Serialize)]
pub struct Override {
    pub name: String,
    pub id: u32,
}

#[derive(PartialEq, Serialize)]
pub struct Rename {
    pub glsl: String,
    pub wgsl: String,
}

#[derive(Serialize)]
pub struct Texture {
    pub name: String,
    pub role: Option<String>,
    pub format: &'static str,
    pub size: String,
    /// Empty for an input from the host.
    pub written_by: Vec<String>,
    /// The passes whose live code reads it in the same frame.
    pub read_by: Vec<String>,
    /// The passes that read it as history.
    pub read_next_frame_by: Vec<String>,
}

#[derive(Serialize)]
pub struct Rewrite {
    pub name: String,
    pub sites: usize,
}

/// Where a pass stands in a manifest.
type Declared<'a> = Option<(&'a Manifest, &'a manifest::Pass)>;

impl Census {
    pub fn of_file(name: &str, translation: &Translation) -> Self {
        let interface = [Interface::of(translation)];
        Self::new(
            name,
            vec![Pass::of(name, &interface, Some(&interface), None)],
            [translation],
        )
    }

    pub fn of_port(port: &Port, translated: &[Translated]) -> Self {
        let manifest = &port.manifest;
        let interfaces = |pass: &Translated| pass.modules().map(Interface::of).collect::<Vec<_>>();
        let passes = manifest
            .passes
            .iter()
            .zip(translated)
            .map(|(declared, pass)| {
                let upstream = port
                    .translate_pass(declared, &[])
                    .ok()
                    .map(|plain| interfaces(&plain));
                Pass::of(
                    &pass.name,
                    &interfaces(pass),
                    upstream.as_deref(),
                    Some((manifest, declared)),
                )
            });
        let mut census = Self::new(
            &port.name,
            passes.collect(),
            translated.iter().flat_map(Translated::modules),
        );

        let inputs = manifest
            .inputs
            .iter()
            .map(|(name, input)| (name, input.role.map(word), input.format(), &input.size));
        let written = manifest.textures.iter().map(|(name, texture)| {
            (
                name,
                texture.role.map(word),
                texture.format(),
                &texture.size,
            )
        });
        let textures = inputs.chain(written).map(|(name, role, format, size)| {
            let writers = manifest
                .passes
                .iter()
                .filter(|pass| pass.write.values().any(|write| write.resource == *name));
            Texture {
                name: name.to_string(),
                role,
                format: format.name(),
                size: size.as_ref().map_or("render".to_owned(), Text::to_string),
                written_by: writers.map(|pass| pass.name.to_string()).collect(),
                read_by: census.readers(name, Frame::Current),
                read_next_frame_by: census.readers(name, Frame::Previous),
            }
        });
        census.textures = textures.collect();
        let counted = |rewrite: &manifest::Rewrite| Rewrite {
            name: rewrite.name.to_string(),
            sites: site_count(translated, &rewrite.name),
        };
        census.rewrites = manifest.rewrites.iter().map(counted).collect();
        census
    }

    fn new<'a>(
        name: &str,
        passes: Vec<Pass>,
        modules: impl IntoIterator<Item = &'a Translation>,
    ) -> Self {
        let features = modules
            .into_iter()
            .flat_map(|module| &module.reflection.features)
            .map(ToString::to_string)
            .collect();
        Self {
            format: 1,
            name: name.to_owned(),
            features,
            passes,
            textures: Vec::new(),
            rewrites: Vec::new(),
        }
    }

    fn readers(&self, texture: &str, frame: Frame) -> Vec<String> {
        let reads_it = |binding: &Binding| {
            let is_it = binding.resource.as_deref() == Some(texture)
                && binding.previous_frame == (frame == Frame::Previous);
            is_it && binding.fetches.is_some_and(|fetches| fetches.port > 0)
        };
        self.passes
            .iter()
            .filter(|pass| pass.bindings.iter().any(reads_it))
            .map(|pass| pass.name.clone())
            .collect()
    }
}

impl Pass {
    /// `stages` and `upstream` are in pipeline order.
    fn of(
        name: &str,
        stages: &[Interface],
        upstream: Option<&[Interface]>,
        declared: Declared,
    ) -> Self {
        let (first, last) = (&stages[0].reflection, &stages[stages.len() - 1].reflection);
        let slot = |attribute: &Attribute| Slot {
            name: attribute.glsl_name.clone(),
            location: attribute.location,
            ty: attribute.ty.clone(),
        };
        let target = |output: &Attribute| {
            let write = declared.and_then(|(manifest, pass)| {
                Some((manifest, pass.write.get(output.glsl_name.as_str())?))
            });
            Target {
                slot: slot(output),
                texture: write.map(|(_, write)| write.resource.to_string()),
                format: write.and_then(|(manifest, write)| {
                    Some(manifest.textures.get(&write.resource)?.format().name())
                }),
                blend: write.and_then(|(_, write)| write.blend).map(Blend::from),
            }
        };
        let reflections = || stages.iter().map(|stage| &stage.reflection);
        let renamed: BTreeSet<&(String, String)> = reflections()
            .flat_map(|reflection| &reflection.renames)
            .collect();
        let overrides: BTreeSet<&(String, u32)> = reflections()
            .flat_map(|reflection| &reflection.overrides)
            .collect();
        Self {
            name: name.to_owned(),
            stage: last.stage.to_string(),
            workgroup_size: last.workgroup_size,
            own_vertex_shader: stages.len() > 1,
            fetches: Fetches::of(
                &stages[stages.len() - 1..],
                upstream.map(|stages| &stages[stages.len() - 1..]),
                |_| true,
            ),
            bindings: binding::all(stages, upstream, declared),
            inputs: first.inputs.iter().map(slot).collect(),
            targets: last.outputs.iter().map(target).collect(),
            overrides: overrides
                .into_iter()
                .map(|(name, id)| Override {
                    name: name.clone(),
                    id: *id,
                })
                .collect(),
            renamed: renamed
                .into_iter()
                .map(|(glsl, wgsl)| Rename {
                    glsl: glsl.clone(),
                    wgsl: wgsl.clone(),
                })
                .collect(),
        }
    }
}

impl Fetches {
    /// Of the textures whose WGSL name `counts`.
    fn of(
        port: &[Interface],
        upstream: Option<&[Interface]>,
        counts: impl Fn(&str) -> bool,
    ) -> Self {
        let total = |stages: &[Interface]| {
            let fetches = stages.iter().flat_map(|stage| &stage.flow.fetches);
            fetches
                .filter(|(texture, _)| counts(texture))
                .map(|(_, fetches)| fetches)
                .sum()
        };
        let in_open_loop = port
            .iter()
            .flat_map(|stage| &stage.flow.fetched_in_open_loop)
            .any(|texture| counts(texture));
        Self {
            upstream: upstream.map(total),
            port: total(port),
            in_open_loop,
        }
    }
}

impl From<manifest::Blend> for Blend {
    fn from(blend: manifest::Blend) -> Self {
        Self {
            operation: word(blend.operation.unwrap_or(manifest::BlendOperation::Add)),
            source: word(blend.source),
            destination: word(blend.destination),
            source_alpha: word(blend.source_alpha.unwrap_or(blend.source)),
            destination_alpha: word(blend.destination_alpha.unwrap_or(blend.destination)),
        }
    }
}

/// One of the manifest's words, as it is written there.
fn word(variant: impl std::fmt::Debug) -> String {
    heck::ToKebabCase::to_kebab_case(format!("{variant:?}").as_str())
}
