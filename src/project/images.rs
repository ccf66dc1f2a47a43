//! What a whole port knows about its images, and the translation of one pass cannot.

use std::collections::{BTreeMap, HashMap};

use shaderport_manifest::{Manifest, Pass};
use shaderport_plan::resources::{Resources, SideKind};
use shaderport_translate::ResourceKind;

use super::port::Translated;
use crate::host::savings::is_shown;

/// The bindings of the pass that are wired to a mip chain, each with the levels that it has even in the smallest frame.
pub(super) fn chain_levels(manifest: &Manifest, pass: &Pass) -> Vec<(String, u32)> {
    let resources = Resources::new(manifest, SideKind::Port);
    let chains = pass.write.iter().filter_map(|(name, write)| {
        let shape = &resources.named(&write.resource)?.shape;
        let is_whole = write.level.is_none() && shape.count == 1 && shape.levels.is_some();
        is_whole.then(|| (name.to_string(), shape.least_levels()))
    });
    chains.collect()
}

/// By pass, the storage textures that would better be buffers: those that another pass has in a buffer, where no
/// pass and no host needs a texture. They then need neither a texture nor a copy.
pub(super) fn better_in_buffers(
    manifest: &Manifest,
    translated: &[Translated],
) -> BTreeMap<usize, Vec<String>> {
    #[derive(Default)]
    struct Uses<'a> {
        has_buffer: bool,
        needs_texture: bool,
        /// Each pass, and the image's name there.
        images: Vec<(usize, &'a str)>,
    }
    let mut by_texture = HashMap::<&str, Uses<'_>>::new();
    for (index, (pass, own)) in manifest.passes.iter().zip(translated).enumerate() {
        let reads = pass
            .read
            .iter()
            .map(|(name, read)| (name, &read.resource, read.age() > 0));
        let writes = (pass.write.iter())
            .map(|(name, write)| (name, &write.resource, write.sources().count() > 0));
        for (name, texture, is_copied) in reads.chain(writes) {
            let uses = by_texture.entry(texture).or_default();
            let mut resources = own.shader.reflection.resources.iter();
            let resource = resources.find(|resource| resource.glsl_name == **name);
            uses.needs_texture |= is_copied || pass.compute.is_none();
            match resource.map(|own| (&own.kind, own.lowered.as_ref().and_then(|it| it.buffer()))) {
                Some((_, Some(_))) => uses.has_buffer = true,
                Some((ResourceKind::Image { .. }, _)) => uses.images.push((index, name)),
                _ => uses.needs_texture = true,
            }
        }
    }
    let mut all = BTreeMap::<usize, Vec<String>>::new();
    for (name, texture) in &manifest.textures {
        let is_private = texture.in_place.is_none() && !is_shown(manifest, name);
        let uses = by_texture.get(name.as_str());
        for uses in uses
            .iter()
            .filter(|own| is_private && own.has_buffer && !own.needs_texture)
        {
            for &(pass, image) in &uses.images {
                all.entry(pass).or_default().push(image.into());
            }
        }
    }
    all
}
