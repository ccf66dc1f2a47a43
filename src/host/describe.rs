//! Builds the description from a manifest and its translated passes.

use std::collections::BTreeSet;

use itertools::{Itertools, izip};
use shaderport_manifest::{DEPTH_OUTPUT, Manifest, Text};
use shaderport_plan::resources::{Resource, ResourceKind, SideKind};
use shaderport_plan::vertices::{self, VertexLink};
use shaderport_plan::wgsl::{Entry, Io, Reflection};
use shaderport_plan::wiring::{Wirer, widen};
use shaderport_plan::{Plan, data};
use shaderport_translate::{Attribute, Translation};
use shaderport_webgpu::layout::IMMEDIATES;
use shaderport_webgpu::{Support, Usage};

use super::bindings::{self, Wired};
use super::savings::{self, Survey};
use super::shader::reflect;
use super::{
    BindingType, Blend, BlendOperation, Buffer, Depth, Description, Format, Override, Parameter,
    Pass, Rename, Rewrite, SampleType, Slot, Target, Texture, limits,
};
use crate::project::port::{Port, Translated, site_count};
use crate::text::word;

impl Description {
    /// Without what only the data flow tells: fetch counts and which uniforms and textures are read.
    pub(crate) fn of_port(port: &Port, translated: &[Translated]) -> Self {
        let written = &port.manifest;
        if written.library().is_some() {
            return Self::of_passes(&port.name, Vec::new());
        }
        let stages = Vec::from_iter(translated.iter().map(|own| Vec::from_iter(own.modules())));
        let reflections = written.passes.iter().zip(&stages);
        let reflections =
            Vec::from_iter(reflections.map(|(pass, own)| reflect(own, Some((written, pass)))));
        let manifest = &completed(port, &reflections);
        let mut plan = Plan::new(manifest, SideKind::Port);
        for (pass, reflection) in manifest.passes.iter().zip(&reflections) {
            widen(&mut plan.resources, manifest, pass, &reflection.interface);
        }
        let resources = &plan.resources;
        let passes = izip!(&manifest.passes, &plan.steps.passes, stages, reflections);
        let passes = passes.map(|(pass, steps, stages, mut reflection)| {
            let wirer = Wirer::new(manifest, pass, resources);
            let pass = Pass::of(&pass.name, &stages, &mut reflection, Some(wirer));
            let survey = Survey::of(&pass, steps, &reflection.entries[0]);
            (pass, survey)
        });
        let (passes, surveys): (_, Vec<_>) = passes.unzip();
        let described = Self::of_passes(&port.name, passes);
        let (textures, buffers) = resources.split_at(resources.len() - manifest.buffers.len());
        let buffers = buffers.iter().map(|buffer| Buffer {
            name: buffer.name.to_string(),
            bytes: buffer.bytes.clone(),
            contents: buffer.contents.clone(),
        });
        let rewrites = manifest.rewrites.iter().map(|rewrite| Rewrite {
            name: rewrite.name.to_string(),
            sites: site_count(translated, &rewrite.name),
        });
        let parameters = manifest.parameters.iter().map(|(name, own)| Parameter {
            name: name.to_string(),
            default: own.default.clone(),
            range: own.range,
            whole: own.whole,
            about: own.about.clone(),
        });
        let mut described = Self {
            textures: textures.iter().map(|own| texture(own, manifest)).collect(),
            buffers: buffers.collect(),
            parameters: parameters.collect(),
            rewrites: rewrites.collect(),
            variants: manifest.variants.keys().map(Text::to_string).collect(),
            plan,
            ..described
        };
        described.plan = savings::plan(&described, manifest, &surveys);
        described.steps = described.plan.steps.nested();
        described
    }

    /// A library has no pass.
    pub(super) fn of_shader(name: &str, translation: &Translation) -> Self {
        if translation.reflection.entry_point.is_none() {
            return Self::of_passes(name, Vec::new());
        }
        let (stages, mut reflection) = ([translation], reflect(&[translation], None));
        Self::of_passes(name, vec![Pass::of(name, &stages, &mut reflection, None)])
    }

    #[cfg(feature = "cli")]
    pub(crate) fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.plan.resources.iter()
    }

    pub(crate) fn texture(&self, name: &str) -> Option<&Texture> {
        self.textures.get(self.plan.resources.index(name)?)
    }

    fn of_passes(name: &str, passes: Vec<Pass>) -> Self {
        let features = passes.iter().flat_map(|pass| pass.features.clone());
        Self {
            format: 1,
            name: name.to_owned(),
            features: features.sorted_by_key(|own| own.name()).dedup().collect(),
            parameters: Vec::new(),
            passes,
            textures: Vec::new(),
            buffers: Vec::new(),
            steps: Vec::new(),
            rewrites: Vec::new(),
            variants: Vec::new(),
            plan: Plan::default(),
        }
    }
}

/// The port's manifest with the plan's defaults. A file that cannot be read is left for `verify` to report.
fn completed(port: &Port, reflections: &[Reflection]) -> Manifest {
    let data = data::load(port.project_dir(), &port.manifest).unwrap_or_default();
    let interfaces = Vec::from_iter(reflections.iter().map(|own| Some(&own.interface)));
    shaderport_plan::complete(&port.manifest, &interfaces, &port.pasted_upstream(), &data)
}

fn texture(resource: &Resource, manifest: &Manifest) -> Texture {
    let (name, format, stored) = (&resource.name, resource.format, resource.stored);
    let writers = (manifest.passes.iter()).filter(|pass| pass.writes(name));
    Texture {
        name: name.to_string(),
        role: match resource.kind {
            ResourceKind::Input => resource.role.map(word),
            _ => manifest.textures[name].role.map(word),
        },
        format: stored,
        widened_from: (stored != format).then_some(format),
        size: resource.shape.extent.to_string(),
        shape: resource.shape.clone(),
        contents: resource.contents.clone(),
        optional: resource.optional,
        written_by: writers.map(|pass| pass.name.to_string()).collect(),
        read_by: Vec::new(),
        read_next_frame_by: Vec::new(),
    }
}

impl Pass {
    /// `stages` are in the pipeline's order. `wirer` is absent for a shader with no manifest.
    fn of(
        name: &str,
        stages: &[&Translation],
        reflection: &mut Reflection,
        wirer: Option<Wirer<'_>>,
    ) -> Self {
        let mut structs = Vec::new();
        let mut bindings = bindings::of_pass(stages, reflection, wirer, &mut structs);
        let immediates = bindings.pop_if(|own| (own.group, own.binding) == IMMEDIATES);
        let Reflection {
            entries, interface, ..
        } = &*reflection;
        let all = || stages.iter().map(|stage| &stage.reflection);
        let (first, last) = (&stages[0].reflection, &stages[stages.len() - 1].reflection);
        let (first_entry, last_entry) = (&entries[entries.len() - 1], &entries[0]);
        let renames = all().flat_map(|own| own.renames.clone()).sorted().dedup();
        let constants = &interface.constants;
        let values = Vec::from_iter(constants.iter().map(|own| wirer?.constant(own).ok()?));
        let overrides = BTreeSet::from_iter(all().flat_map(|own| own.overrides.clone()));
        let overrides = overrides.into_iter().map(|(name, id)| {
            let index = constants.iter().position(|own| own.key == id.to_string());
            let value = index.and_then(|index| values[index]);
            Override { name, id, value }
        });
        let targets = slots(last_entry, &last.outputs, &last_entry.outputs());
        let targets = Vec::from_iter(targets.into_iter().map(|slot| target(slot, wirer)));
        let depth = Wired::new(wirer, &[DEPTH_OUTPUT.to_owned()]);
        let colors = targets.iter().flat_map(|own| &own.texture);
        let attached =
            (colors.chain(&depth.resource)).find_map(|name| wirer?.resources.named(name));
        let vertex_link = |input| VertexLink::new(wirer.map(|own| own.pass), input);
        let mut pass = Self {
            name: name.to_owned(),
            stage: last.stage,
            workgroup_size: last
                .workgroup_size
                .map(|_| interface.workgroup_with(&values)),
            own_vertex_shader: stages.len() > 1,
            fetches: None,
            bindings,
            immediates,
            inputs: slots(first_entry, &first.inputs, &first_entry.inputs()),
            vertex_buffers: vertices::buffers(&Vec::from_iter(
                interface.attributes.iter().map(vertex_link),
            )),
            samples: attached.map_or(1, |texture| texture.shape.samples),
            targets,
            depth: depth.resource.zip(depth.link).map(|(texture, link)| Depth {
                texture,
                format: link.stored,
                part: link.part,
                compare: link.depth_test,
            }),
            overrides: overrides.collect(),
            renamed: renames.map(|(glsl, wgsl)| Rename { glsl, wgsl }).collect(),
            structs,
            features: all().flat_map(|own| own.features.clone()).collect(),
            limits: Default::default(),
        };
        let of_textures: Vec<_> = (pass.texture_uses())
            .filter_map(|(_, format, usage)| match format.support(usage) {
                Support::With(feature) => Some(feature),
                _ => None,
            })
            .collect();
        pass.features.extend(of_textures);
        pass.features.sort();
        pass.features.dedup();
        pass.limits = limits::needed(&pass, entries);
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
        let multisampled = drawn.clone().filter(|_| self.samples > 1);
        let multisampled = multisampled.map(|(name, format, _)| (name, format, Usage::Multisample));
        sampled.chain(drawn).chain(multisampled)
    }
}

fn slots(entry: &Entry, attributes: &[Attribute], typed: &[Io<'_>]) -> Vec<Slot> {
    let slots = attributes.iter().filter_map(|attribute| {
        let location = attribute.location;
        Some(Slot {
            name: attribute.glsl_name.clone(),
            location,
            wgsl_type: attribute.ty.clone(),
            data_type: entry.io_type(typed.iter().find(|io| io.location() == Some(location))?),
        })
    });
    slots.collect()
}

fn target(slot: Slot, wirer: Option<Wirer<'_>>) -> Target {
    let wired = Wired::new(wirer, std::slice::from_ref(&slot.name));
    let link = wired.link.filter(|link| link.written);
    let blend = link
        .as_ref()
        .and_then(|link| link.blend)
        .map(|blend| Blend {
            operation: blend.operation.unwrap_or(BlendOperation::Add),
            source: blend.source,
            destination: blend.destination,
            source_alpha: blend.source_alpha.unwrap_or(blend.source),
            destination_alpha: blend.destination_alpha.unwrap_or(blend.destination),
        });
    Target {
        texture: wired.resource.filter(|_| link.is_some()),
        format: wired.format.filter(|_| link.is_some()),
        part: wired.part,
        blend,
        slot,
    }
}
