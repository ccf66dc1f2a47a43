//! Builds the description from a manifest and its translated passes.

use std::collections::BTreeSet;

use shaderport_manifest::{Manifest, Text};
use shaderport_translate::{Attribute, Translation};
use shaderport_webgpu::{Support, Usage};

use super::shader::{Io, Shader, location};
use super::{
    BindingType, Blend, BlendOperation, Contents, Description, Feature, Format, Override, Pass,
    Rename, Rewrite, SampleType, Shape, Slot, Target, Texture, Type, frame, images, layout, limits,
};
use crate::project::port::{Port, Translated, site_count};
use crate::text::word;

use super::wiring::Declared;

impl Description {
    /// Without what only the data flow tells: fetch counts and which uniforms and textures are read.
    pub(crate) fn of_port(port: &Port, translated: &[Translated]) -> Self {
        let manifest = &port.manifest;
        if manifest.library().is_some() {
            return Self::of_passes(&port.name, Vec::new());
        }
        let widened = &images::widened(manifest, translated);
        let passes = manifest
            .passes
            .iter()
            .zip(translated)
            .map(|(pass, translated)| {
                let shaders: Vec<_> = translated.modules().map(Shader::of).collect();
                Pass::of(
                    &pass.name,
                    &shaders,
                    Some(Declared {
                        manifest,
                        pass,
                        widened,
                    }),
                )
            });
        let rewrites = manifest.rewrites.iter().map(|rewrite| Rewrite {
            name: rewrite.name.to_string(),
            sites: site_count(translated, &rewrite.name),
        });
        let mut description = Self {
            textures: textures(manifest, widened),
            rewrites: rewrites.collect(),
            variants: manifest.variants.keys().map(Text::to_string).collect(),
            ..Self::of_passes(&port.name, passes.collect())
        };
        description.add_resources(manifest);
        description.steps = frame::steps(manifest, &description);
        description
    }

    pub(super) fn of_shader(name: &str, translation: &Translation) -> Self {
        Self::of_passes(name, vec![Pass::of(name, &[Shader::of(translation)], None)])
    }

    fn of_passes(name: &str, passes: Vec<Pass>) -> Self {
        let mut features: Vec<Feature> = passes
            .iter()
            .flat_map(|pass| pass.features.clone())
            .collect();
        features.sort_by_key(|feature| feature.name());
        features.dedup();
        Self {
            format: 1,
            name: name.to_owned(),
            features,
            passes,
            textures: Vec::new(),
            buffers: Vec::new(),
            steps: Vec::new(),
            rewrites: Vec::new(),
            variants: Vec::new(),
        }
    }
}

fn textures(manifest: &Manifest, widened: &images::Widened) -> Vec<Texture> {
    let inputs = (manifest.inputs.iter())
        .map(|(name, input)| (name, input.role.map(word), input.format(), &input.size));
    let written = (manifest.textures.iter()).map(|(name, texture)| {
        (
            name,
            texture.role.map(word),
            texture.format(),
            &texture.size,
        )
    });
    let textures = inputs.chain(written).map(|(name, role, format, size)| {
        let writers = (manifest.passes.iter())
            .filter(|pass| pass.write.values().any(|write| write.resource == *name));
        let widening = widened.get(name.as_str()).copied();
        Texture {
            name: name.to_string(),
            role,
            format: widening.map_or(format, |(_, stored)| stored),
            widened_from: widening.map(|(upstream, _)| upstream),
            size: size.as_ref().map_or("render".to_owned(), Text::to_string),
            shape: Shape::declared(manifest, name),
            contents: Contents::of_texture(manifest, name),
            optional: manifest
                .inputs
                .get(name)
                .map_or_else(|| manifest.textures[name].optional, |input| input.optional),
            written_by: writers.map(|pass| pass.name.to_string()).collect(),
            read_by: Vec::new(),
            read_next_frame_by: Vec::new(),
        }
    });
    textures.collect()
}

impl Pass {
    /// `shaders` are in the pipeline's order.
    fn of(name: &str, shaders: &[Shader<'_>], declared: Option<Declared<'_>>) -> Self {
        let (first, last) = (&shaders[0], &shaders[shaders.len() - 1]);
        let reflections = || shaders.iter().map(|shader| shader.reflection);
        let renamed: BTreeSet<_> = reflections()
            .flat_map(|stage| stage.renames.clone())
            .collect();
        let overrides: BTreeSet<_> = reflections()
            .flat_map(|stage| stage.overrides.clone())
            .collect();
        let outputs = slots(last, &last.reflection.outputs, &last.outputs());
        let mut structs = Vec::new();
        let mut pass = Self {
            name: name.to_owned(),
            stage: last.reflection.stage,
            workgroup_size: last.reflection.workgroup_size,
            own_vertex_shader: shaders.len() > 1,
            fetches: None,
            bindings: layout::bindings(shaders, declared, &mut structs),
            inputs: slots(first, &first.reflection.inputs, &first.inputs()),
            targets: outputs
                .into_iter()
                .map(|slot| target(slot, declared))
                .collect(),
            overrides: overrides
                .into_iter()
                .map(|(name, id)| Override {
                    name,
                    id,
                    value: None,
                })
                .collect(),
            renamed: renamed
                .into_iter()
                .map(|(glsl, wgsl)| Rename { glsl, wgsl })
                .collect(),
            structs,
            vertex_buffers: Vec::new(),
            depth: None,
            samples: 1,
            features: reflections()
                .flat_map(|stage| stage.features.clone())
                .collect(),
            limits: Default::default(),
        };
        pass.add_pipeline_state(shaders, declared);
        let of_textures: Vec<_> = (pass.texture_uses())
            .filter_map(|(_, format, usage)| match format.support(usage) {
                Support::With(feature) => Some(feature),
                _ => None,
            })
            .collect();
        pass.features.extend(of_textures);
        pass.features.sort();
        pass.features.dedup();
        pass.limits = limits::needed(&pass, shaders);
        pass
    }

    /// The uses of textures that the WGSL alone does not show, each with its name in the GLSL.
    pub(super) fn texture_uses(&self) -> impl Iterator<Item = (&str, Format, Usage)> {
        let sampled = self.bindings.iter().filter_map(|binding| {
            let usage = match binding.layout {
                BindingType::Texture {
                    sample_type: SampleType::Float,
                    ..
                } => Usage::Filter,
                BindingType::Texture { .. } => Usage::Sample,
                _ => return None,
            };
            Some((binding.name.as_str(), binding.format?, usage))
        });
        let drawn = self.targets.iter().filter_map(|target| {
            let usage = target.blend.map_or(Usage::Draw, |_| Usage::Blend);
            Some((target.slot.name.as_str(), target.format?, usage))
        });
        let multisampled =
            (self.targets.iter().filter(|_| self.samples > 1)).filter_map(|target| {
                Some((
                    target.slot.name.as_str(),
                    target.format?,
                    Usage::Multisample,
                ))
            });
        sampled.chain(drawn).chain(multisampled)
    }
}

fn slots(shader: &Shader<'_>, attributes: &[Attribute], typed: &[Io<'_>]) -> Vec<Slot> {
    let slots = attributes.iter().filter_map(|attribute| {
        let (_, ty) = typed
            .iter()
            .find(|io| location(io) == Some(attribute.location))?;
        Some(Slot {
            name: attribute.glsl_name.clone(),
            location: attribute.location,
            wgsl_type: attribute.ty.clone(),
            data_type: Type::of(&shader.module, *ty, &mut Vec::new()),
        })
    });
    slots.collect()
}

fn target(slot: Slot, declared: Option<Declared<'_>>) -> Target {
    let wired = declared.and_then(|declared| declared.wired(&slot.name));
    let write = wired.as_ref().and_then(|wired| wired.write);
    let blend = write.and_then(|write| write.blend).map(|blend| Blend {
        operation: blend.operation.unwrap_or(BlendOperation::Add),
        source: blend.source,
        destination: blend.destination,
        source_alpha: blend.source_alpha.unwrap_or(blend.source),
        destination_alpha: blend.destination_alpha.unwrap_or(blend.destination),
    });
    Target {
        texture: write.map(|write| write.resource.to_string()),
        format: write
            .and(declared)
            .and_then(|declared| declared.format(&slot.name)),
        part: wired.map(|wired| wired.part()).unwrap_or_default(),
        blend,
        slot,
    }
}
