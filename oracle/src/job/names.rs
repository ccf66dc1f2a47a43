//! The names of a hand port that are upstream's in another style, and so need no line under `names`.

use indexmap::IndexMap;
use itertools::Itertools;
use naga::{Module, TypeInner};
use shaderport_manifest::{Manifest, Pass, Text};

/// A name as it is in any style.
pub(crate) fn letters(name: &str) -> String {
    let letters = name.chars().filter(|c| c.is_alphanumeric());
    String::from_iter(letters.flat_map(char::to_lowercase)).replace("texture", "tex")
}

/// For each binding and uniform of `pass` that `module` lacks, the one name there that differs only in case,
/// in underscores, or by `tex` for `texture`. Names that the manifest speaks of are left alone.
pub fn implied_names(manifest: &Manifest, pass: &Pass, module: &Module) -> IndexMap<Text, Text> {
    let members = module.types.iter().flat_map(|(_, ty)| match &ty.inner {
        TypeInner::Struct { members, .. } => &members[..],
        _ => &[],
    });
    let fields = members
        .filter(|member| member.binding.is_none())
        .map(|member| &member.name);
    let globals = module
        .global_variables
        .iter()
        .map(|(_, global)| &global.name);
    let declared = globals
        .chain(fields)
        .flatten()
        .unique()
        .into_group_map_by(|name| letters(name));
    let uniforms = pass.uniforms.keys().chain(manifest.uniforms.keys());
    let keys = pass.read.keys().chain(pass.write.keys()).chain(uniforms);
    let keys = keys.unique().into_group_map_by(|key| letters(key));
    let table = manifest.hand_written.passes.get(&pass.name);
    let stated = table
        .into_iter()
        .flat_map(|table| &table.names)
        .flat_map(<[_; 2]>::from);
    let stated = Vec::from_iter(stated.chain(manifest.hand_written.uniforms.keys()));
    let implied =
        keys.iter().filter_map(
            |(letters, keys)| match (&keys[..], &declared.get(letters)?[..]) {
                (&[key], &[own]) => Some((key.clone(), Text::from(own.as_str()))),
                _ => None,
            },
        );
    let is_open =
        |(key, own): &(Text, Text)| key != own && !stated.contains(&key) && !stated.contains(&own);
    implied
        .filter(is_open)
        .sorted_by_key(|(key, _)| key.to_string())
        .collect()
}
