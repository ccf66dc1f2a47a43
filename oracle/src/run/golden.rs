//! A port run on its own history, with all that it held in each frame: the golden frames that a runner must repeat.

use std::sync::Arc;

use glam::DVec4;
use indexmap::IndexMap;
use shaderport_manifest::{Parameter, Setting};
use shaderport_plan::interface::{Interface, WordTypes};
use shaderport_plan::resources::ResourceKind;
use shaderport_plan::vertices::VertexBuffer;

use crate::backend::call::Call;
use crate::backend::devices::Devices;
use crate::error::Stop;
use crate::run::agenda::Agenda;
use crate::run::guard::LoopGuard;
use crate::scene::encode::texels::{Texels, from_bits};
use crate::scene::stimulus::episode::Episode;
use crate::scene::{Grid, Image, Kind, Scene};
use crate::{Error, Job};

/// One frame of [`golden_frames`].
#[derive(Clone, Debug)]
pub struct GoldenFrame {
    pub render_size: [u32; 2],
    pub output_size: [u32; 2],
    /// Optional inputs and textures are left out.
    pub absent: bool,
    /// The first at its size. A runner must know that without being told.
    pub is_first: bool,
    pub oracle: Rendered,
}

/// What a port held at the end of one frame of a free run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rendered {
    /// The result in linear radiance. It is empty if the port has none.
    pub result: Image,
    /// Each input and texture by name, as the host stores it.
    pub textures: IndexMap<String, Grid<DVec4>>,
    /// Each input, texture and buffer by name, with all its levels and layers.
    pub stored: IndexMap<String, Arc<Texels>>,
    /// The same before the first pass.
    pub start: IndexMap<String, Arc<Texels>>,
    /// How the words of each buffer are typed.
    pub words: IndexMap<String, WordTypes>,
    /// The facts of the frame.
    pub facts: IndexMap<String, Vec<f64>>,
    /// By pass.
    pub calls: IndexMap<String, Given>,
}

/// What the oracle made up for a pass, and a host would bring itself.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Given {
    /// The components of each uniform.
    pub uniforms: IndexMap<String, Vec<f64>>,
    /// By location, one texel for each vertex or instance.
    pub attributes: IndexMap<u32, Texels>,
    pub vertices: u32,
    pub instances: u32,
}

impl Given {
    fn new(interface: &Interface, call: Call) -> Self {
        let blocks = interface.blocks.iter().zip(&call.blocks);
        let uniforms = blocks.flat_map(|(block, bytes)| {
            block.fields.iter().map(move |field| {
                let word = |&at: &usize| {
                    from_bits(
                        bytemuck::pod_read_unaligned(&bytes[at..at + 4]),
                        field.number.format(),
                    )
                };
                (
                    field.names[0].clone(),
                    field.offsets.iter().map(word).collect(),
                )
            })
        });
        let locations = interface.attributes.iter().map(|input| input.location);
        Self {
            uniforms: uniforms.collect(),
            attributes: locations.zip(call.geometry.attributes).collect(),
            vertices: call.geometry.vertices,
            instances: call.geometry.instances,
        }
    }

    /// The bytes of one vertex buffer.
    pub fn vertex_bytes(&self, layout: &VertexBuffer) -> Vec<u8> {
        let count = match layout.per_instance {
            true => self.instances,
            false => self.vertices,
        };
        let mut bytes = Vec::new();
        for row in 0..count {
            let starts = layout.attributes.iter().map(|next| next.offset);
            let ends = starts.skip(1).chain([layout.stride]);
            for (attribute, end) in layout.attributes.iter().zip(ends) {
                let raw = self.attributes[&attribute.location].raw(row, 0);
                bytes.extend(&raw[..(end - attribute.offset) as usize]);
            }
        }
        bytes
    }
}

pub(crate) fn frames_of(job: &Job, scene: &Scene, absent: bool) -> Result<Vec<GoldenFrame>, Stop> {
    let frame = |(index, oracle)| GoldenFrame {
        render_size: scene.render_size_at(index).into(),
        output_size: scene.output_size.into(),
        absent,
        is_first: index == 0,
        oracle,
    };
    Ok((0..)
        .zip(free_run(job, scene, absent)?)
        .map(frame)
        .collect())
}

/// Eight frames with a cut, then three at other sizes, with other parameters and without what is optional.
/// The inner `Err` says why this machine cannot run them.
pub fn golden_frames(mut job: Job) -> Result<Result<Vec<GoldenFrame>, String>, Error> {
    let declared = job.manifest.verify.ratios.iter().flatten();
    let declared = declared.map(|ratio| *ratio.get_ref());
    let largest = declared.clone().reduce(f64::max).unwrap_or(2.0);
    let smallest = declared.reduce(f64::min).unwrap_or(1.5);
    let cut = Scene::new(Kind::Cut, largest, 0).with_frames(8);
    let resized = Scene::new(Kind::Orbit, smallest, 1).with_frames(3);
    let resized = resized.with_render_size([75, 101].into());
    let mut frames = Vec::new();
    let ran = [(cut, false), (resized, true)]
        .into_iter()
        .try_for_each(|(scene, absent)| {
            frames.extend(frames_of(&job, &scene, absent)?);
            job.manifest.parameters.values_mut().for_each(set_otherwise);
            Ok(())
        });
    Stop::sort(ran.map(|()| frames))
}

/// Flips a switch, and puts numbers in the middle of their range.
fn set_otherwise(parameter: &mut Parameter) {
    let middle = parameter.range.map(|[low, high]| (low + high) / 2.0);
    let middle = middle.map(|own| if parameter.whole { own.round() } else { own });
    match (&mut parameter.default, middle) {
        (Setting::Switch(is_on), _) => *is_on = !*is_on,
        (Setting::Number(number), Some(middle)) => *number = middle,
        (Setting::Vector(parts), Some(middle)) => parts.fill(middle),
        (_, None) => {}
    }
}

/// Runs the port on its own history through a scene. With `absent`, optional inputs are left out.
pub(crate) fn free_run(job: &Job, scene: &Scene, absent: bool) -> Result<Vec<Rendered>, Stop> {
    Agenda::new(job)?;
    let devices = Devices::new(job, LoopGuard::boxed)?;
    let port = devices.port(&job.wgsl)?;
    port.check_uniforms()?;
    let (words, episode) = (
        port.words(devices.upstream.as_ref().ok()),
        Episode {
            absent,
            ..Episode::of(*scene)
        },
    );
    let mut frames = Vec::new();
    for frame in port.frames(episode.stimuli(job.inputs()), &words) {
        let (stimulus, record) = frame?;
        let end = &record.end;
        let textures = port
            .resources
            .iter()
            .zip(end)
            .filter(|(resource, _)| resource.kind != ResourceKind::Buffer)
            .map(|(resource, texels)| {
                (
                    resource.name.to_string(),
                    Grid::from_fn(texels.size.x, texels.size.y, |x, y| texels.get(x, y).into()),
                )
            });
        let mut calls = IndexMap::new();
        for (index, pass) in job.manifest.passes.iter().enumerate() {
            let before = record.runs_of(index).next().map_or(end, |run| &run.before);
            let fetch = record.earlier.beside(before);
            let call = port.call(index, &stimulus.facts, &fetch)?;
            calls.insert(
                pass.name.to_string(),
                Given::new(&port.passes[index].0.interface, call),
            );
        }
        let names = port
            .resources
            .iter()
            .map(|resource| resource.name.to_string());
        frames.push(Rendered {
            start: names.clone().zip(record.start.iter().cloned()).collect(),
            words: names.clone().zip(words.iter().cloned()).collect(),
            stored: names.zip(end.iter().cloned()).collect(),
            facts: stimulus.facts.all(&job.manifest),
            calls,
            result: (port.radiance(end, stimulus.facts.exposure)).unwrap_or_default(),
            textures: textures.collect(),
        });
    }
    Ok(frames)
}
