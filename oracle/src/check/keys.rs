//! Finds the manifest's keys that name nothing in any shader. Most are typing mistakes.

use std::cell::LazyCell;

use indexmap::IndexSet;
use shaderport_manifest::{DEPTH_OUTPUT, Error, Pass, Text};
use shaderport_plan::interface::{Aliases, Block};
use shaderport_plan::lex::{self, is_word};
use shaderport_plan::uniforms::keys;

use crate::scene::stimulus::choices::last_part;
use crate::{Job, upstream};

/// Refuses a binding, a vertex input, a sampler or a constant that no shader has.
pub(crate) fn check_keys(job: &Job) -> Result<(), Error> {
    let manifest = &job.manifest;
    let is_in =
        |words: &IndexSet<&str>, key: &Text| words.contains(key.split('[').next().unwrap_or(key));
    let has_keys = |pass: &&Pass| pass.read.len() + pass.write.len() + pass.attributes.len() > 0;
    // The oracle has made the keys of a hand port's own passes, and those of what they hand on.
    let is_upstreams = |pass: &&Pass| manifest.whole_of(pass).is_none();
    for pass in manifest.passes.iter().filter(is_upstreams).filter(has_keys) {
        let mut words = upstream::words(&job.glsl, std::slice::from_ref(pass));
        let (main, vertex) = job.wgsl.file_names(manifest, pass);
        let wgsl = vertex
            .into_iter()
            .chain([main])
            .filter_map(|file| job.wgsl.files.get(&file));
        words.extend(wgsl.flat_map(|text| lex::words(text)));
        let is_added_by_rewrite = |key: &Text| {
            let texture = pass
                .write
                .get(key)
                .and_then(|write| manifest.textures.get(&write.resource));
            texture.is_some_and(|texture| texture.from.is_some())
        };
        let is_known = |key: &Text| {
            let is_handed_on =
                (manifest.parts_of(pass).iter()).any(|own| own.1.writes.contains_key(key));
            key.as_str() == DEPTH_OUTPUT
                || is_handed_on
                || is_added_by_rewrite(key)
                || is_in(&words, key)
        };
        // A key with a dot is of a pass that is merged into this one, and was checked there.
        let mut own = (pass
            .read
            .keys()
            .filter(|key| !(job.wgsl.hand_written && key.contains('.')))
            .chain(pass.write.keys()))
        .chain(pass.attributes.keys());
        if let Some(key) = own.find(|key| !is_known(key)) {
            let near = words
                .into_iter()
                .find(|word| strsim::jaro_winkler(word, key) > 0.85);
            let name = &pass.name;
            let message = format!("the shaders of pass `{name}` have no binding `{key}`");
            return Err(manifest.error(key.span(), message).suggest(key, near));
        }
    }
    let mut words = upstream::words(&job.glsl, &manifest.passes);
    words.extend(job.wgsl.files.values().flat_map(|text| lex::words(text)));
    let tables = manifest.passes.iter().map(|pass| &pass.constants);
    let constants = tables
        .chain([&manifest.constants])
        .flat_map(|table| table.keys());
    let samplers = manifest.samplers.keys().map(|key| (key, "sampler"));
    let mut shared = samplers.chain(constants.map(|key| (key, "constant")));
    match shared.find(|(key, _)| !is_in(&words, key)) {
        Some((key, kind)) => {
            Err(manifest.error(key.span(), format!("no shader has a {kind} `{key}`")))
        }
        None => Ok(()),
    }
}

/// A warning for each key under `uniforms` that names no field. `blocks` gives both sides' blocks in a pass.
pub(crate) fn unused_keys<'a>(job: &Job, blocks: impl Fn(usize) -> Vec<&'a Block>) -> Vec<String> {
    let manifest = &job.manifest;
    let all = 0..manifest.passes.len();
    let own = manifest.passes.iter().enumerate();
    let own = own.map(|(index, pass)| (&pass.uniforms, index..index + 1));
    let by_hand = job
        .wgsl
        .hand_written
        .then_some(&manifest.hand_written.uniforms);
    let shared = by_hand.into_iter().chain([&manifest.uniforms]);
    let mut warnings = Vec::new();
    for (table, passes) in own.chain(shared.map(|table| (table, all.clone()))) {
        let blocks = passes.clone().flat_map(&blocks);
        let known: Aliases = blocks
            .flat_map(|block| {
                block
                    .fields
                    .iter()
                    .flat_map(|field| keys(&block.name, &field.names))
            })
            .collect();
        // Most tables have no such key, and a library has a pass for each function.
        let in_source = LazyCell::new(|| upstream::words(&job.glsl, &manifest.passes[passes]));
        for key in table
            .keys()
            .filter(|key| !known.iter().any(|name| name == key.as_str()))
        {
            // A compiler leaves out a uniform that nothing reads, so a key that is in the text is accepted.
            let mut words = key.split(['.', '[', ']']).filter(|word| is_word(word));
            if words.all(|word| in_source.contains(word)) && !has_namesake(key, &known) {
                continue;
            }
            let near = known
                .iter()
                .find(|name| strsim::jaro_winkler(name, key) > 0.85);
            let near = near.map_or(String::new(), |name| format!("; did you mean `{name}`?"));
            warnings.push(format!("`{key}` under `uniforms` matches no uniform{near}"));
        }
    }
    warnings
}

/// Whether the field that `key` ends in is there under another path, such as its block's name for its variable's.
fn has_namesake(key: &str, known: &Aliases) -> bool {
    let (start, _) = key.split_once(['.', '[']).unwrap_or((key, ""));
    let is_known_start = known
        .iter()
        .any(|name| name.split(['.', '[']).next() == Some(start));
    !is_known_start && known.iter().any(|name| name == last_part(key))
}
