//! Finds the keys under `[uniforms]` that name nothing: most are typing mistakes.

use std::collections::BTreeSet;

use shaderport_manifest::Text;
use shaderport_translate::ResourceKind;
use shaderport_translate::placement::Placement;

use crate::error::Warning;
use crate::host::Description;
use crate::project::port::{Port, Translated};

type NamesByPass = Vec<BTreeSet<String>>;

/// `translated` is the port, then each of its variants, with their passes.
pub fn warnings(translated: &[(&Port, &[Translated])]) -> Vec<Warning> {
    let manifest = &translated[0].0.manifest;
    let of_port = manifest.uniforms.keys().map(|key| (key, None));
    let of_passes = (manifest.passes.iter().enumerate())
        .flat_map(|(index, pass)| pass.uniforms.keys().map(move |key| (key, Some(index))));
    let mut unused: Vec<(&Text, Option<usize>)> = of_port.chain(of_passes).collect();

    let mut remove_used = |names: fn(&Port, &[Translated]) -> NamesByPass| {
        for (port, passes) in translated {
            if !unused.is_empty() {
                let names = names(port, passes);
                unused.retain(|(key, pass)| {
                    let within =
                        pass.map_or(&names[..], |at| names.get(at..=at).unwrap_or_default());
                    !(within.iter()).any(|names| parts(key).all(|part| names.contains(part)))
                });
            }
        }
    };
    // From the cheapest look to the costliest: most keys are members of a block.
    remove_used(|_, passes| passes.iter().map(block_names).collect());
    remove_used(nested_names);
    remove_used(|port, _| {
        port.translate(&[])
            .map_or(Vec::new(), |upstream| nested_names(port, &upstream))
    });

    let warn = |(key, pass): (&Text, Option<usize>)| {
        let line = manifest.line_of(key);
        let owner = pass.map_or("no pass has a".to_owned(), |pass| {
            format!("pass `{}` has no", manifest.passes[pass].name)
        });
        Warning::new(format_args!(
            "{}:{line}: {owner} uniform `{key}`, so its value is not used",
            manifest.path()
        ))
    };
    unused.into_iter().map(warn).collect()
}

/// The names in a key such as `Lights.spots[1].color`.
fn parts(key: &str) -> impl Iterator<Item = &str> {
    let parts = key.split(['.', '[', ']']);
    parts.filter(|part| !part.chars().all(|c| c.is_ascii_digit()))
}

fn block_names(pass: &Translated) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for resource in pass.modules().flat_map(|own| &own.reflection.resources) {
        if let ResourceKind::Buffer { members, .. } = &resource.kind {
            names.extend([resource.glsl_name.clone(), resource.name.clone()]);
            for member in members {
                names.extend([member.glsl_name.clone(), member.name.clone()]);
                // WGSL has no struct for one that it cannot place.
                if let Some(Placement::Struct(parts)) = &member.placement {
                    names.extend(parts.iter().map(|(name, ..)| name.clone()));
                }
            }
        }
    }
    names
}

fn nested_names(port: &Port, passes: &[Translated]) -> NamesByPass {
    let described = Description::of_port(port, passes).passes;
    let names = std::iter::zip(described, passes).map(|(pass, translated)| {
        let mut names = block_names(translated);
        let members = pass.structs.into_iter().flat_map(|own| own.members);
        names.extend(members.map(|member| member.name));
        names.extend(pass.renamed.into_iter().map(|rename| rename.glsl));
        names
    });
    names.collect()
}
