//! What a manifest says of a pass's samplers, for the translator.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use shaderport_manifest::{Format, Manifest, Pass, Sampler, Wrap, element_of};
use shaderport_plan::resources::{Resources, SideKind};
use shaderport_translate::{SamplerState, Samplers};

use super::port::Port;

pub fn of(port: &Port, pass: &Pass) -> Samplers {
    let manifest = &port.manifest;
    let written =
        (pass.read.iter()).filter(|(_, read)| manifest.textures.contains_key(&read.resource));
    let written: HashSet<String> = written.map(|(name, _)| binding_name(name)).collect();
    let as_stated = combined(manifest, pass);
    // Whether an input has levels takes a reading of all upstream, so it waits until a shader samples one.
    let (port, pass) = (port.clone(), pass.clone());
    let textures = LazyLock::new(move || {
        combined(
            &shaderport_plan::complete_levels(&port.manifest, &port.pasted_upstream()),
            &pass,
        )
    });
    let separate: HashMap<String, Sampler> = (manifest.samplers.keys())
        .map(|name| (binding_name(name), manifest.sampler(name)))
        .collect();
    Samplers::new(move |texture, sampler| {
        let (combined, format) = match written.contains(texture) {
            true => look_up(&as_stated, texture)?,
            false => look_up(&textures, texture)?,
        };
        let sampling = match sampler {
            Some(name) => look_up(&separate, name).unwrap_or_else(|| Sampler::guess(name)),
            None => combined,
        }
        .sampling(true);
        let mut state = SamplerState::default();
        (state.filter, state.mip_filter) = (sampling.filter, sampling.mip_filter);
        (state.wrap, state.compare) = (sampling.wrap, sampling.compare?);
        state.unorm = format == Format::Depth16Unorm;
        state.opaque = state.wrap == Wrap::Border && format.channels() < 4;
        Some(state)
    })
}

/// By binding, its combined sampler and its texture's format.
fn combined(manifest: &Manifest, pass: &Pass) -> HashMap<String, (Sampler, Format)> {
    let unwired = manifest.inputs.keys().map(|name| (name, name, None));
    let reads = (pass.read.iter()).map(|(name, read)| (name, &read.resource, Some(read)));
    let resources = Resources::new(manifest, SideKind::Port);
    let states = unwired.chain(reads).map(|(name, resource, read)| {
        let format = resources
            .named(resource)
            .expect("the manifest has it")
            .format;
        let sampler = manifest.combined_sampler(resource, read);
        (binding_name(name), (sampler, format))
    });
    states.collect()
}

/// `lights_1_map` for `lights[1].map`.
fn binding_name(key: &str) -> String {
    key.replace(']', "").replace(['[', '.'], "_")
}

/// An element of an array may go by the array's entry.
fn look_up<T: Clone>(table: &HashMap<String, T>, name: &str) -> Option<T> {
    table
        .get(name)
        .or_else(|| table.get(element_of(name)?.0))
        .cloned()
}
