//! Two signs of a link that is missing between passes: an output that nothing reads, and an input that should be one.

use heck::ToSnakeCase;
use shaderport_manifest::Pass;
use shaderport_plan::interface::Slot;
use shaderport_plan::resources::{Resource, ResourceKind};
use shaderport_webgpu::layout::Access;

use super::fault;
use crate::Check;
use crate::backend::side::Port;

/// The words by which shaders tell a texture's binding for reading from the one for writing.
const WORDS_FOR_ACCESS: &str = "g image img r ro rw s sampler srv t tex texture u uav wo";

pub(super) fn faults(port: &Port<'_>) -> Vec<Check> {
    let of_kind = |kind| (port.resources.iter().enumerate()).filter(move |own| own.1.kind == kind);
    let unread = of_kind(ResourceKind::Texture).filter_map(|(index, _)| unread_output(port, index));
    let inputs = of_kind(ResourceKind::Input).filter_map(|(index, _)| mistaken_input(port, index));
    unread.chain(inputs).collect()
}

/// Whether a pass, a copy or a swap takes anything from the texture.
fn is_read(port: &Port<'_>, index: usize) -> bool {
    let (manifest, name) = (port.manifest, &port.resources[index].name);
    let is_wired = |pass: &Pass| {
        let sources = pass.write.values().flat_map(|write| write.sources());
        (pass.read.values().map(|read| &read.resource).chain(sources)).any(|own| own == name)
    };
    // An image under `write` may be read as well.
    let is_read_back = port.passes.iter().any(|(wiring, program)| {
        let is_it = |at: &usize| wiring.textures[*at].resource == index;
        program.slots().any(|slot| match slot {
            Slot::Image(at, access) => is_it(at) && *access != Access::WriteOnly,
            Slot::Images(images) => images.indexes.iter().any(is_it),
            _ => false,
        })
    });
    is_read_back
        || manifest.passes.iter().any(is_wired)
        || manifest.swapped().flatten().any(|own| own == name)
}

/// In a port with no result, and in the passes that end a frame, every output is taken to be the host's.
fn unread_output(port: &Port<'_>, index: usize) -> Option<Check> {
    let (
        manifest,
        Resource {
            name,
            format,
            counterpart,
            ..
        },
    ) = (port.manifest, &port.resources[index]);
    let (result, declared) = (manifest.result()?, &manifest.textures[name]);
    let writer = manifest.passes.iter().rfind(|pass| pass.writes(name))?;
    let is_the_hosts = declared.exported
        || declared.in_place.is_some()
        || (manifest.target.runner_textures.iter()).any(|names| names.contains(name))
        || manifest.expectations.iter().any(|own| own.of == *name)
        || writer.writes(result)
        || manifest.passes.last()?.name == writer.name;
    let mut twins =
        (0..port.resources.len()).filter(|&at| port.resources[at].counterpart == *counterpart);
    if is_the_hosts || format.is_depth() || twins.any(|twin| is_read(port, twin)) {
        return None;
    }
    let summary = "no pass reads it, and it is not the result".into();
    let hint = format!(
        "wire it to the pass that needs it, or give `{name}` `exported = true` if the host reads it"
    );
    Some(fault(&writer.name, name, summary, hint))
}

/// A name without the words that only tell how it is bound.
fn stem(name: &str) -> String {
    let words = name.to_snake_case();
    let tells_access = |word: &&str| WORDS_FOR_ACCESS.split(' ').any(|own| own == *word);
    words
        .split('_')
        .filter(|word| !tells_access(word))
        .collect()
}

/// An input that is first read after a pass has written a texture of the same name.
fn mistaken_input(port: &Port<'_>, index: usize) -> Option<Check> {
    let (manifest, input) = (port.manifest, &port.resources[index].name);
    let binds = |pass: usize, resource| {
        port.passes[pass]
            .0
            .links()
            .any(|own| own.resource == resource)
    };
    let reader = (0..port.passes.len()).find(|&pass| binds(pass, index))?;
    let wanted = Some(stem(input)).filter(|own| !own.is_empty())?;
    let (writer, texture) = manifest.passes[..reader].iter().find_map(|pass| {
        let mut written = pass
            .write
            .values()
            .filter(|own| own.sources().all(|it| it != input));
        let namesake = written.find(|own| {
            stem(&own.resource) == wanted && manifest.textures.contains_key(&own.resource)
        });
        Some((&pass.name, &namesake?.resource))
    })?;
    // A pass that has both tells them apart.
    if binds(reader, port.resources.index(texture)?) {
        return None;
    }
    let summary =
        format!("it is taken from the host, although pass `{writer}` has just written `{texture}`");
    let hint = format!(
        "read `{texture}` in its place, or rename one of them if they hold different things"
    );
    Some(fault(&manifest.passes[reader].name, input, summary, hint))
}
