//! What a manifest says of a pass's samplers, for the translator.

use std::collections::HashMap;

use shaderport_manifest::{Format, Manifest, Pass, Sampler, element_of};
use shaderport_translate::{SamplerState, Samplers};

pub fn of(manifest: &Manifest, pass: &Pass) -> Samplers {
    let unwired = manifest.inputs.keys().map(|name| (name, name, None));
    let reads = (pass.read.iter()).map(|(name, read)| (name, &read.resource, Some(read)));
    let textures: HashMap<String, (Sampler, bool)> = (unwired.chain(reads))
        .map(|(name, resource, read)| {
            let input = manifest.inputs.get(resource).map(|input| input.format());
            let texture = manifest
                .textures
                .get(resource)
                .map(|texture| texture.format());
            let unorm = input.or(texture) == Some(Format::Depth16Unorm);
            (
                binding_name(name),
                (manifest.combined_sampler(resource, read), unorm),
            )
        })
        .collect();
    let separate: HashMap<String, Sampler> = (manifest.samplers.keys())
        .map(|name| (binding_name(name), manifest.sampler(name)))
        .collect();
    Samplers::new(move |texture, sampler| {
        let (combined, unorm) = look_up(&textures, texture)?;
        let sampling = match sampler {
            Some(name) => look_up(&separate, name).unwrap_or_else(|| Sampler::guess(name)),
            None => combined,
        }
        .sampling(true);
        let mut state = SamplerState::default();
        (state.filter, state.mip_filter) = (sampling.filter, sampling.mip_filter);
        (state.wrap, state.compare, state.unorm) = (sampling.wrap, sampling.compare?, unorm);
        Some(state)
    })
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
