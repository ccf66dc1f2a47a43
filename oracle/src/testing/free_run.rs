//! A port run on its own history, with all that it held in each frame.

use std::sync::Arc;

use glam::DVec4;
use indexmap::IndexMap;
use shaderport_plan::interface::Interface;
use shaderport_plan::resources::ResourceKind;

use crate::backend::call::Call;
use crate::backend::devices::Devices;
use crate::run::agenda::Agenda;
use crate::run::guard::LoopGuard;
use crate::scene::encode::texels::{Texels, from_bits};
use crate::scene::stimulus::episode::Episode;
use crate::scene::{Grid, Image, Scene};
use crate::{Error, Job};

/// What a port held at the end of one frame of a free run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rendered {
    /// The result in linear radiance.
    pub result: Image,
    /// Each input and texture by name, as the host stores it.
    pub textures: IndexMap<String, Grid<DVec4>>,
    /// Each input, texture and buffer by name, with all its levels and layers.
    pub stored: IndexMap<String, Arc<Texels>>,
    /// The same before the first pass.
    pub start: IndexMap<String, Arc<Texels>>,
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
}

/// Runs the port on its own history through a scene. With `absent`, optional inputs are left out.
pub fn free_run(job: &Job, scene: &Scene, absent: bool) -> Result<Vec<Rendered>, Error> {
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
            stored: names.zip(end.iter().cloned()).collect(),
            facts: stimulus.facts.all(&job.manifest),
            calls,
            result: port.radiance(end, stimulus.facts.exposure)?,
            textures: textures.collect(),
        });
    }
    Ok(frames)
}
