//! One side of the comparison, compiled and wired, and how it runs a frame by itself.

use std::sync::{Arc, LazyLock};

use shaderport_manifest::{DEPTH_OUTPUT, Manifest, Pass};

use crate::backend::Written;
use crate::backend::vulkan::Vulkan;
use crate::backend::wgpu::reflect::reflect;
use crate::backend::wgpu::{Gpu, WgpuProgram};
use crate::error::Stop;
use crate::expr::facts::Facts;
use crate::expr::mentions;
use crate::plan::call::{Call, Caller, Fetch};
use crate::plan::contents::FrameStart;
use crate::plan::interface::WordTypes;
use crate::plan::resources::{Contents, Resources};
use crate::plan::stimulus::Stimulus;
use crate::plan::uniforms::Values;
use crate::plan::variation::{cover_targets, reseed_buffers};
use crate::plan::view::assemble;
use crate::plan::wiring::Wiring;
use crate::upstream::shim::TARGET_HEIGHT;
use crate::upstream::{Clamping, Source};
use crate::{Edit, Error, Job, Wgsl};

pub(crate) struct Side<'a> {
    pub manifest: &'a Manifest,
    pub resources: Resources,
    /// Parallel to the manifest's passes.
    pub passes: Vec<(Wiring, WgpuProgram)>,
    pub values: Values<'a>,
}

pub(crate) type Upstream<'a> = Side<'a>;
pub(crate) type Port<'a> = Side<'a>;

/// Everything that a side held during one frame.
#[derive(Clone)]
pub(crate) struct FrameRecord {
    /// At the end of the previous frame.
    pub previous: Contents,
    /// Before each pass, and then at the end.
    pub moments: Vec<Contents>,
    /// Each pass and resource that it draws to with no alpha.
    pub without_alpha: Vec<(usize, usize)>,
}

impl FrameRecord {
    /// What pass `pass` sees of this frame or, with `old`, of the previous one.
    pub fn held(&self, pass: usize, old: bool) -> &Contents {
        if old {
            &self.previous
        } else {
            &self.moments[pass]
        }
    }

    pub fn end(&self) -> &Contents {
        &self.moments[self.moments.len() - 1]
    }
}

/// The uniforms that the shim may add to upstream, with their values.
static SHIM_UNIFORMS: LazyLock<[(String, String); 1]> =
    LazyLock::new(|| [(TARGET_HEIGHT.into(), "target_size.y".into())]);

impl<'a> Side<'a> {
    /// Upstream, and how its text was changed.
    pub fn upstream(
        vulkan: &Vulkan,
        job: &'a Job,
        clamping: Clamping,
    ) -> Result<(Self, Vec<Edit>), Stop> {
        let Job { manifest, glsl, .. } = job;
        let resources = Resources::upstream(manifest);
        let (mut passes, mut edits) = (Vec::new(), Vec::new());
        let source = |pass| Source {
            manifest,
            pass,
            glsl,
            clamping,
        };
        let sources: Vec<_> = manifest.passes.iter().map(source).collect();
        for (source, compiled) in sources.iter().zip(vulkan.compile(&sources)) {
            let cannot_run = |cause| source.cannot_run(cause);
            let mut compiled = compiled.map_err(cannot_run)?;
            compiled.edits.retain(|edit| !edits.contains(edit));
            edits.extend(compiled.edits);
            let interface = compiled.interface;
            interface.check_single_source().map_err(cannot_run)?;
            let wiring = Wiring::new(manifest, source.pass, &resources, interface)?;
            let program = vulkan.load(compiled.stages, compiled.bindings, &wiring);
            passes.push((wiring, program.map_err(cannot_run)?));
        }
        let upstream = Self {
            manifest,
            resources,
            passes,
            values: Values {
                overrides: &*SHIM_UNIFORMS,
                ..Values::default()
            },
        };
        Ok((upstream, edits))
    }

    pub fn port(
        gpu: &Gpu,
        manifest: &'a Manifest,
        wgsl: &Wgsl,
        upstream: Option<&Upstream<'_>>,
    ) -> Result<Self, Stop> {
        let resources = Resources::host(manifest, wgsl.hand_written);
        let mut wired = Vec::new();
        for (index, pass) in manifest.passes.iter().enumerate() {
            let theirs = upstream.map(|upstream| &upstream.passes[index].0.interface);
            let reflection = reflect(manifest, pass, wgsl, theirs)?;
            let wiring = Wiring::new(manifest, pass, &resources, reflection.interface)?;
            wired.push((wiring, reflection.entries, reflection.bindings));
        }
        Wiring::widen_textures(wired.iter_mut().map(|pass| &mut pass.0));
        let mut passes = Vec::new();
        for (pass, (wiring, entries, bindings)) in manifest.passes.iter().zip(wired) {
            gpu.check_support(&bindings, &wiring)
                .map_err(Stop::Unavailable)?;
            let refused = |cause| Stop::Refused {
                pass: pass.name.to_string(),
                cause,
            };
            let shipped = wgsl.layouts.get(pass.name.as_str()).map(Vec::as_slice);
            let program = WgpuProgram::of_wgsl(gpu, entries, bindings, &wiring, shipped);
            passes.push((wiring, program.map_err(refused)?));
        }
        let values = Values {
            is_port: true,
            hand_written: wgsl.hand_written,
            overrides: &[],
        };
        Ok(Self {
            manifest,
            resources,
            passes,
            values,
        })
    }

    /// Every uniform that the port reads has a value.
    pub fn check_uniforms(&self) -> Result<(), Error> {
        for (pass, (wiring, _)) in self.manifest.passes.iter().zip(&self.passes) {
            self.values
                .check_declared(self.manifest, pass, &wiring.interface.blocks)?;
        }
        Ok(())
    }

    /// How each buffer's words are typed, by resource: as the manifest says, or upstream declares, or else the port.
    pub fn words(&self, upstream: Option<&Upstream<'_>>) -> Vec<WordTypes> {
        use crate::plan::interface::Number;
        use shaderport_manifest::Element;
        let words = |(index, resource): (usize, &crate::plan::resources::Resource)| {
            let theirs = upstream.iter().flat_map(|upstream| &upstream.passes);
            let ours = self.passes.iter().map(|(wiring, _)| wiring);
            let wirings = theirs.map(|(wiring, _)| wiring).chain(ours);
            let mut slots =
                wirings.flat_map(|wiring| wiring.buffers.iter().zip(&wiring.interface.buffers));
            let declared = slots
                .find(|(link, _)| link.resource == index)
                .map(|(_, slot)| slot.words.clone());
            let all = |number| WordTypes {
                head: Vec::new(),
                repeat: vec![number],
            };
            match self
                .manifest
                .buffers
                .get(&resource.name)
                .and_then(|buffer| buffer.element)
            {
                Some(Element::F32) => all(Number::Float),
                Some(Element::I32) => all(Number::Sint),
                Some(_) => all(Number::Uint),
                None => declared.unwrap_or_default(),
            }
        };
        self.resources.iter().enumerate().map(words).collect()
    }
}

/// Every key under `read`, `write` and `attribute` is a name that one of the pass's shaders has.
pub(crate) fn check_binding_names(job: &Job) -> Result<(), Error> {
    let manifest = &job.manifest;
    for pass in &manifest.passes {
        let glsl = pass
            .files()
            .filter_map(|file| job.glsl.files.get(file.as_str()));
        let texts: Vec<&String> = glsl
            .chain(job.wgsl.files.get(&job.wgsl.file_names(manifest, pass).0))
            .collect();
        let is_added = |name: &str| {
            pass.write
                .get(name)
                .and_then(|write| manifest.textures.get(&write.resource))
                .is_some_and(|texture| texture.from.is_some())
        };
        let is_known = |name: &str| {
            let array = name.split('[').next().unwrap_or(name);
            name == DEPTH_OUTPUT || is_added(name) || texts.iter().any(|text| mentions(text, array))
        };
        let mut names = pass
            .read
            .keys()
            .chain(pass.write.keys())
            .chain(pass.attributes.keys());
        if let Some(name) = names.find(|name| !is_known(name)) {
            let words = texts
                .iter()
                .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
            let error = manifest.error(
                name.span(),
                format!(
                    "the shaders of pass `{}` have no binding `{name}`",
                    pass.name
                ),
            );
            let near = words
                .filter(|word| strsim::jaro_winkler(word, name) > 0.85)
                .take(1);
            return Err(error.suggest(name, near).into());
        }
    }
    Ok(crate::plan::keys::check_keys(job)?)
}

impl Side<'_> {
    fn caller(&self, index: usize) -> Caller<'_> {
        Caller {
            manifest: self.manifest,
            pass: &self.manifest.passes[index],
            resources: &self.resources,
            wiring: &self.passes[index].0,
            values: self.values,
        }
    }

    /// Each value of the fact `level` that a pass runs with.
    pub fn levels(&self, index: usize, facts: &Facts) -> Result<Vec<Option<u32>>, Error> {
        Ok(self.caller(index).levels(facts)?)
    }

    /// Of a pass with `each-level`, the call at `facts.level`, or else the first.
    pub fn call(&self, index: usize, facts: &Facts, fetch: Fetch<'_>) -> Result<Call, Error> {
        Ok(self.caller(index).call(facts, fetch)?)
    }

    /// Runs the pass at each of its levels, then generates the levels that the host would.
    pub fn run_pass(&self, index: usize, facts: &Facts, fetch: Fetch<'_>) -> Result<Written, Stop> {
        let (wiring, program) = &self.passes[index];
        let stop = |cause| {
            let pass = self.manifest.passes[index].name.to_string();
            match self.values.is_port {
                true => Stop::Refused { pass, cause },
                false => Stop::Unavailable(format!("pass `{pass}`: {cause}")),
            }
        };
        let mut written = Written::new();
        for level in self.levels(index, facts)? {
            let so_far: Vec<_> = written
                .into_iter()
                .map(|(resource, texels)| (resource, Arc::new(texels)))
                .collect();
            let fetch =
                |resource, old: bool| match so_far.iter().find(|own| own.0 == resource && !old) {
                    Some((_, texels)) => texels.clone(),
                    None => fetch(resource, old),
                };
            let call = self.call(
                index,
                &Facts {
                    level,
                    ..facts.clone()
                },
                &fetch,
            )?;
            written = assemble(program.run(wiring, &call).map_err(stop)?, &call.written);
        }
        for (resource, texels) in &mut written {
            let texture = self.manifest.textures.get(&self.resources[*resource].name);
            if texture.is_some_and(|texture| texture.generate_levels) {
                texels.generate_levels();
            }
        }
        Ok(written)
    }

    /// A pass is left out with the optional textures that it writes.
    pub fn is_left_out(&self, pass: &Pass, absent: bool) -> bool {
        let mut written = pass
            .write
            .values()
            .filter_map(|write| self.resources.index(&write.resource));
        absent && written.any(|index| self.resources[index].optional)
    }

    /// Runs a frame for each stimulus, on this side's own history.
    pub fn frames<'s>(
        &'s self,
        stimuli: impl Iterator<Item = Result<Stimulus, Error>> + 's,
        words: &'s [WordTypes],
    ) -> impl Iterator<Item = Result<(Stimulus, FrameRecord), Stop>> + 's {
        let mut last = None;
        stimuli.map(move |stimulus| {
            let stimulus = stimulus?;
            let record = self.run_frame(&stimulus, words, last.as_ref())?;
            last = Some(self.resources.lasting(self.manifest, record.end()));
            Ok((stimulus, record))
        })
    }

    /// `last` is the end of the previous frame.
    pub fn run_frame(
        &self,
        stimulus: &Stimulus,
        words: &[WordTypes],
        last: Option<&Contents>,
    ) -> Result<FrameRecord, Stop> {
        let Stimulus { facts, absent, .. } = stimulus;
        let inputs = if self.values.is_port {
            &stimulus.host
        } else {
            &stimulus.upstream
        };
        let start = FrameStart {
            manifest: self.manifest,
            facts,
            absent: *absent,
            words,
        };
        let mut current = self.resources.begin_frame(&start, inputs, last)?;
        reseed_buffers(&self.resources, &start, &mut current);
        let previous = last.unwrap_or(&current).clone();
        cover_targets(&self.resources, &start, &mut current);
        let mut moments = vec![current.clone()];
        for (index, pass) in self.manifest.passes.iter().enumerate() {
            if !self.is_left_out(pass, *absent) {
                let fetch = |resource: usize, old: bool| {
                    (if old { &previous } else { &current })[resource].clone()
                };
                for (resource, texels) in self.run_pass(index, facts, &fetch)? {
                    current[resource] = Arc::new(texels);
                }
            }
            moments.push(current.clone());
        }
        let without_alpha = self
            .passes
            .iter()
            .enumerate()
            .flat_map(|(pass, (wiring, _))| {
                let outputs = wiring.interface.outputs.iter().zip(&wiring.outputs);
                outputs
                    .filter(|(output, _)| output.components == 3)
                    .map(move |(_, link)| (pass, link.resource))
            });
        Ok(FrameRecord {
            previous,
            moments,
            without_alpha: without_alpha.collect(),
        })
    }
}
